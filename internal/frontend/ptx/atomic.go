package ptx

// Atomics, fences and barriers.

import (
	"cmp"

	"github.com/kiln/kiln/internal/ir"
)

const allMemory = ir.FenceLocal | ir.FenceGlobal

var (
	orders = map[string]ir.Order{"acquire": ir.Acquire, "release": ir.Release, "acq_rel": ir.AcquireRelease}
	scopes = map[string]ir.Scope{"cta": ir.GroupScope, "gpu": ir.DeviceScope, "sys": ir.SystemScope}
)

// ordering takes an access's order and scope, as the last arguments of an atomic. It is nil if neither is given.
func (t *translator) ordering() []*ir.Value {
	order, scope := t.take("relaxed", "acquire", "release", "acq_rel"), t.take("cta", "gpu", "sys")
	if order == "" && scope == "" {
		return nil
	}
	failure := ir.Relaxed
	if orders[order].Acquires() {
		failure = ir.Acquire
	}
	return t.orderArguments(orders[order], failure, scopes[cmp.Or(scope, "gpu")])
}

func (t *translator) orderArguments(order, failure ir.Order, scope ir.Scope) []*ir.Value {
	return []*ir.Value{t.Int(ir.I32, int64(order)), t.Int(ir.I32, int64(failure)), t.Int(ir.I32, int64(scope))}
}

func (t *translator) update(kind ir.AtomicKind, pointer *ir.Value, ordering []*ir.Value, x ...*ir.Value) *ir.Value {
	v := t.Emit(ir.OpAtomic, x[0].Type, append(append([]*ir.Value{pointer}, x...), ordering...)...)
	v.Atomic, v.Mem, v.Aux = kind, ir.MemOf(v.Type), &ir.Access{Align: int64(v.Type.Bytes())}
	return v
}

func (t *translator) atomicTransfer(pointer *ir.Value, s scalar, count int, stored, ordering []*ir.Value) []*ir.Value {
	loaded := make([]*ir.Value, count)
	for i := range loaded {
		if at := t.offset(pointer, int64(i)*s.bytes()); stored != nil {
			t.update(ir.AtomicStore, at, ordering, t.toBits(stored[i]))
		} else {
			loaded[i] = t.fromBits(t.update(ir.AtomicLoad, at, ordering, t.Int(wordFor(s.bits), 0)), s.carrier())
		}
	}
	return loaded
}

var atomicKinds = map[string][2]ir.AtomicKind{ // signed and unsigned
	"add": {ir.AtomicAdd, ir.AtomicAdd}, "and": {ir.AtomicAnd, ir.AtomicAnd}, "or": {ir.AtomicOr, ir.AtomicOr},
	"xor": {ir.AtomicXor, ir.AtomicXor}, "min": {ir.AtomicMinS, ir.AtomicMinU}, "max": {ir.AtomicMaxS, ir.AtomicMaxU},
	"exch": {ir.AtomicXchg, ir.AtomicXchg}, "cas": {ir.AtomicCmpXchg, ir.AtomicCmpXchg},
}

func (t *translator) atomic(hasResult bool) {
	name := t.need("add", "and", "or", "xor", "min", "max", "exch", "cas", "inc", "dec")
	space, ordering, s, first, count := t.space(), t.ordering(), t.number(), 0, 2
	if s.bits < 32 {
		t.unsupported("atomics of 16 bits")
	} else if ordering == nil {
		ordering = t.orderArguments(ir.Relaxed, ir.Relaxed, ir.DeviceScope)
	}
	if hasResult {
		first = 1
	}
	if name == "cas" {
		count++
	}
	o := t.dropCacheHints(first + count)[first:]
	pointer, x := t.pointer(t.inside(o[0]), space), []*ir.Value{t.read(o[1], s)}
	if name == "cas" {
		x = append(x, t.read(o[2], s))
	}
	var old *ir.Value
	switch kinds, isDirect := atomicKinds[name]; {
	case s.isFloat():
		t.require(name == "add" && s.isHalf() == t.has("noftz"), "another type")
		old = t.retry(pointer, s, ordering, func(old *ir.Value) *ir.Value {
			sums := t.unpack(old, s, false)
			for i, term := range t.unpack(x[0], s, false) {
				sums[i] = t.toFormat(t.op(ir.OpFAdd, sums[i], term), s.lane(), "rn")
			}
			return t.pack(sums, s, false)
		})
	case isDirect && s.kind == signed:
		old = t.update(kinds[0], pointer, ordering, x...)
	case isDirect:
		old = t.update(kinds[1], pointer, ordering, x...)
	default:
		old = t.retry(pointer, s, ordering, func(old *ir.Value) *ir.Value {
			if name == "inc" {
				return t.pick(t.op(ir.OpLtU, old, x[0]), t.opImm(ir.OpAdd, old, 1), t.Int(old.Type, 0))
			}
			return t.op(ir.OpMinU, t.opImm(ir.OpSub, old, 1), x[0])
		})
	}
	if hasResult {
		t.result(s, old)
	}
}

// retry changes memory by compare-and-swap, and gives what it held. The first guess is zero and not a load, so that a
// place out of bounds is reported once.
func (t *translator) retry(pointer *ir.Value, s scalar, ordering []*ir.Value,
	changed func(old *ir.Value) *ir.Value) *ir.Value {
	variable, head := t.NewVar("guess", wordFor(s.bits)), t.NewBlock()
	t.Set(variable, t.Int(wordFor(s.bits), 0))
	t.goOnAt(head)
	guess := t.Get(variable)
	seen := t.update(ir.AtomicCmpXchg, pointer, ordering, guess, t.toBits(changed(t.fromBits(guess, s.carrier()))))
	t.Set(variable, seen)
	t.leaveIf(t.op(ir.OpNe, seen, guess), head)
	return t.fromBits(seen, s.carrier())
}

func (t *translator) fence() {
	t.operands(0)
	t.take("sc", "acq_rel", "acquire", "release")
	t.fullFence(cmp.Or(scopes[t.need("cta", "gl", "gpu", "sys")], ir.DeviceScope))
}

// acquireByAtomics serves the pattern of NVIDIA's guide, in which the last block to count itself reads what the others
// wrote before their fences, and has no fence of its own.
func acquireByAtomics(f *ir.Func) {
	if !ir.Contains(f.Blocks, ir.OpFence) {
		return
	}
	for v := range ir.Values(f.Blocks) {
		if order := len(v.Args) - 3; v.Op == ir.OpAtomic && v.Atomic < ir.AtomicLoad && v.Args[order].Is(uint64(ir.Relaxed)) {
			v.Args[order] = f.Int(ir.I32, int64(ir.Acquire))
		}
	}
}

func (t *translator) fullFence(scope ir.Scope) {
	t.Emit(ir.OpFence, ir.Void, t.Int(ir.I32, allMemory), t.Int(ir.I32, int64(ir.Sequential)), t.Int(ir.I32, int64(scope)))
}

func (t *translator) barrier() {
	meet := func() { t.Emit(ir.OpBarrier, ir.Void, t.Int(ir.I32, allMemory)) }
	if t.has("warp") {
		t.need("sync")
		t.read(t.operands(1)[0], b32)
		t.Emit(ir.OpSubGroupBarrier, ir.Void, t.Int(ir.I32, allMemory))
		return
	}
	t.take("cta")
	t.take("aligned")
	switch form, o := t.take("sync", "red"), t.in.operands; {
	case t.has("cluster"):
		t.unsupported("clusters")
	case form == "sync" && len(o) == 1:
		t.read(o[0], b32)
		meet()
	case form == "red" && len(o) == 3:
		t.countAtBarrier(meet, t.read(o[2], pred))
	default:
		t.unsupported("barriers for a part of a block")
	}
}

// countAtBarrier translates bar.red. Its first barrier keeps the tally from being cleared while the last is still read.
func (t *translator) countAtBarrier(meet func(), holds *ir.Value) {
	if t.tally == nil {
		t.tally = &ir.Object{Name: "barrier's count", Space: ir.Local, Size: 4, Align: 4, Pos: t.At}
	}
	how, s, tally := t.need("popc", "and", "or"), t.scalar(), t.addressOf(t.tally)
	t.require(s == pred == (how != "popc") && s.bits <= 32, "another type")
	if how == "and" {
		holds = t.op(ir.OpNot, holds)
	}
	relaxed := t.orderArguments(ir.Relaxed, ir.Relaxed, ir.GroupScope)
	meet()
	t.update(ir.AtomicStore, tally, relaxed, t.Int(ir.I32, 0))
	meet()
	t.update(ir.AtomicAdd, tally, relaxed, t.toBits(holds))
	meet()
	count := t.Load(ir.MemI32, 1, tally, &ir.Access{Align: 4}, 0)[0]
	if how != "popc" {
		count = t.opImm(map[string]ir.Op{"and": ir.OpEq, "or": ir.OpNe}[how], count, 0)
	}
	t.result(s, count)
}
