package fuzzgen

// The statements here are idioms of real kernels, which a compiler is likely to treat specially.

// window reads around the work-item's place in an image, whose edges are handled in one of the usual ways.
func window(s *scope) *node {
	if s.trips > 8 {
		return nil
	}
	m, reach := s.inputs[0], s.between(1, 2)
	m.param.needs = append(m.param.needs, func(plan *launchPlan) int { return plan.pitch() * plan.side(1) })
	y, rise := "(int)y", reach
	if s.dims == 1 {
		y, rise = "0", s.IntN(2)
	}
	pixel := func(row, column string) *node {
		return s.checksum(m.typ, code("$[$ * pitch + $]", m.name, row, column))
	}
	last := oneOf(s.rng, "pitch - 1", "pitch - 1", "min(n, pitch) - 1")
	if s.injectsFault() {
		last = oneOf(s.rng, "pitch", "n")
	}
	outer := "1"
	var inner *node
	switch s.IntN(5) {
	case 0:
		inner = pixel("clamp(row, 0, rows - 1)", "clamp(column, 0, "+last+")")
	case 1:
		inner = pixel("min(max(row, 0), rows - 1)", "(column < 0 ? 0 : column > "+last+" ? "+last+" : column)")
	case 2:
		inner = code("if (row < 0 || row >= rows || column < 0 || column > $) continue;\n$", last, pixel("row", "column"))
	case 3:
		inner = pixel("(row + 2 * rows) % rows", "(column + 2 * pitch) % pitch")
	default:
		outer = code("(int)x >= $ && (int)x <= $ - $1 && $ >= $ && $3 < rows - $4", reach, last, y, rise).String()
		inner = pixel("row", "column")
	}
	return line("if ($) {\nfor (int dy = -$; dy <= $2; dy++) {\nfor (int dx = -$; dx <= $3; dx++) {\n"+
		"const int row = $ + dy, column = (int)x + dx;\n$}\n}\n}", outer, rise, reach, y, inner)
}

// barrierLoop is a loop of barriers that carries a value for the whole group. Its length comes from memory, so it stays
// a loop.
func barrierLoop(s *scope) *node {
	if !s.barriers || !s.converged || s.trips > 8 {
		return nil
	}
	t, total, i := s.anyInteger(), s.name("v"), s.name("i")
	first, m := s.expression(t, 0, true), s.inputs[0]
	count := s.convert(intType, m.typ, code("$[$]", m.name, s.index(m, 1, true)))
	s.add(&place{typ: t, text: named(total), uniform: true, writable: true})
	in := s.inner(true)
	in.loop = &target{converged: true}
	in.breakTo, in.trips = in.loop, s.trips*4
	in.add(&place{typ: intType, text: named(i), uniform: true, isID: true, most: fixed(3)})
	barrier := func() *node { return oneOf(s.rng, line("barrier(CLK_LOCAL_MEM_FENCE);"), exchange(in)) }
	body := []*node{line("$ = $;", total, s.wrapping(t, code(total), oneOf(s.rng, "+", "*"), in.expression(t, 1, true)))}
	for range s.between(1, 2) {
		body = append(body, in.statements(s.IntN(2)), oneOf(s.rng, branch, guardedStore)(in), barrier())
	}
	return line("$ $ = $;\nfor (int $ = 0; $4 <= ($ & 3); $4++) {\n$}\n$", t, total, first, i, count, join("", body),
		oneOf(s.rng, &node{}, line("barrier(CLK_LOCAL_MEM_FENCE);")))
}

// guardedStore is a branch that changes no variable, so that nothing but control flow joins after it.
func guardedStore(s *scope) *node {
	return line("if ($) {\n$}", s.condition(s.IntN(2), false), store(s.inner(false)))
}

// spinLock guards a sum that is not atomic as a whole. Other runtimes need not finish it.
func spinLock(s *scope) *node {
	if s.traits.Portable || s.traits.Racy || s.trips > 5 {
		return nil
	}
	add := code("atomic_xchg(&lock[1], atomic_or(&lock[1], 0) + $);\natomic_xchg(&lock[0], 0);", s.value(uintType))
	if s.chance(50) {
		return line("{\nwhile (atomic_cmpxchg(&lock[0], 0, 1) != 0) {}\n$\n}", add)
	}
	return line("for (bool done = false; !done;) {\nif (atomic_xchg(&lock[0], 1) == 0) {\n$\ndone = true;\n}\n}", add)
}

// printfCall makes a call out of the generated code. The order of its lines is not fixed.
func printfCall(s *scope) *node {
	if s.traits.Portable || s.trips > 5 {
		return nil
	}
	return line(`if (own % 7 == 3) printf("%d: %u %ld\n", (int)own, h, $);`, s.value(longType))
}
