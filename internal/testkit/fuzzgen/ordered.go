package fuzzgen

// The atomics of OpenCL C 2.0. Other runtimes are given only OpenCL C 1.2, so portable programs have none.

// The elements of the lock buffer that are used here. All start as zero.
const (
	orderedLockCell = 2 + iota
	guardedCell
	floatSumCell
	floatMaxCell
	lockCells
)

func (s *scope) order(choices ...string) string { return "memory_order_" + oneOf(s.rng, choices...) }

func (s *scope) anyOrder() string {
	return s.order("relaxed", "relaxed", "acquire", "release", "acq_rel", "seq_cst")
}

// atomicCall gives any of a function's three forms. Its scope is the group's only if no other group shares the place.
func (s *scope) atomicCall(name string, args *node, orders string, isShared bool) *node {
	switch s.IntN(3) {
	case 0:
		return code("atomic_$($)", name, args)
	case 1:
		return code("atomic_$_explicit($, $)", name, args, orders)
	}
	return code("atomic_$_explicit($, $, memory_scope_$)", name, args, orders,
		oneOf(s.rng, "device", "all_devices", either(isShared, "device", "work_group")))
}

// orderedAtomic works on one of the work-item's own cells, or else leaves the same value in whatever order all come.
func orderedAtomic(s *scope) *node {
	if s.traits.Portable {
		return nil
	}
	if o := oneOf(s.rng, s.outputs...); (typ{o.scalar, 1}).bytes() >= 4 && s.chance(60) {
		return s.ownAtomic(o)
	}
	name, args := "fetch_add", code("(global atomic_uint *)&sums[$], $", s.IntN(atomicCells), s.value(uintType))
	switch s.IntN(4) {
	case 0:
		return line("atomic_work_item_fence(CLK_$_MEM_FENCE, $, memory_scope_$);", oneOf(s.rng, "LOCAL", "GLOBAL"),
			s.anyOrder(), oneOf(s.rng, "work_group", "device"))
	case 1: // Sums of small whole numbers are exact.
		args = code("(global atomic_float *)&lock[$], $ & 1", floatSumCell, s.value(uintType))
	case 2:
		name, args = "fetch_max", code("(global atomic_float *)&lock[$], $", floatMaxCell, s.value(uintType))
	}
	return line("$;", s.atomicCall(name, args, s.anyOrder(), true))
}

func (s *scope) ownAtomic(o *output) *node {
	t, cell := typ{o.scalar, 1}, s.cell(o)
	place := code("(global atomic_$ *)&$", t, cell)
	kinds := []string{"load", "store", "exchange", "swap", "fetch_add", "fetch_sub"}
	if !t.isFloat() { // The minimum of two zeros may be either.
		kinds = append(kinds, "fetch_min", "fetch_max", "fetch_and", "fetch_or", "fetch_xor")
	}
	switch kind := oneOf(s.rng, kinds...); kind {
	case "load":
		return s.checksum(t, s.atomicCall(kind, place, s.order("relaxed", "acquire", "seq_cst"), false))
	case "store":
		order := s.order("relaxed", "release", "seq_cst")
		return line("$;", s.atomicCall(kind, code("$, $", place, s.value(t)), order, false))
	case "swap":
		guess := s.name("guess")
		call := s.atomicCall("compare_exchange_strong", code("$, &$, $", place, guess, s.value(t)),
			s.anyOrder()+", memory_order_relaxed", false)
		return line("{\n$ $ = $;\nh += $;\n$}", t, guess, oneOf(s.rng, cell, t.small(1)), call, s.checksum(t, code(guess)))
	default:
		return s.checksum(t, s.atomicCall(kind, code("$, $", place, s.value(t)), s.anyOrder(), false))
	}
}

// sharedAtomic has a group work on one place in local memory, of any type, perhaps through a generic pointer. Small
// whole numbers give one result in any order.
func sharedAtomic(s *scope) *node {
	if s.traits.Portable || !s.barriers || !s.converged || s.faulty && len(s.tiles) == 0 {
		return nil
	}
	t, cell := typ{oneOf(s.rng, signed32, unsigned32, long, ulong, float, double), 1}, s.name("cell")
	kind := oneOf(s.rng, []string{"add", "sub", "min", "max", "and", "or", "xor"}[:either(t.isFloat(), 4, 7)]...)
	place, amount := code("($ atomic_$ *)&$", oneOf(s.rng, "local", ""), t, cell), code("($ & 255) + 1", s.value(uintType))
	const barrier = "barrier(CLK_LOCAL_MEM_FENCE);"
	return line("{\nlocal atomic_$ $;\nif (lid == 0) atomic_init(&$2, 77);\n$\nif ($) $;\n$3\n$$3\n}", t, cell, barrier,
		s.condition(0, false), s.atomicCall("fetch_"+kind, code("$, ($)($)", place, t, amount), s.anyOrder(), false),
		s.checksum(t, code("atomic_load($)", place)))
}

// orderedLock guards a plain sum, which the race check must then leave alone.
func orderedLock(s *scope) *node {
	if s.traits.Portable || s.traits.Racy || s.trips > 5 {
		return nil
	}
	lock, amount := code("(global atomic_flag *)&lock[$]", orderedLockCell), s.name("amount")
	take := code("while ($) {}", s.atomicCall("flag_test_and_set", lock, s.order("acquire", "acq_rel"), true))
	give := code("$;", s.atomicCall("flag_clear", lock, s.order("release"), true))
	fence := "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_$, memory_scope_device);"
	if s.chance(30) {
		take = code("while (atomic_exchange_explicit($, 1, memory_order_relaxed)) {}\n"+fence, lock, "acquire")
	}
	if s.chance(30) {
		give = code(fence+"\natomic_store_explicit($, 0, memory_order_relaxed);", "release", lock)
	}
	return line("{\nconst uint $ = $;\n$\nlock[$] += $1;\n$\n}", amount, s.value(uintType), take, guardedCell, give)
}
