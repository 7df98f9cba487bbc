package spirv

// Atomics, fences and barriers. Without optimisation, scopes and semantics are computed, so they are converted by
// operations that fold once calls are inlined.

import "github.com/kiln/kiln/internal/ir"

const (
	scopeCrossDevice, scopeDevice, scopeWorkgroup, scopeSubgroup = 0, 1, 2, 3

	semanticsAcquire, semanticsRelease, semanticsAcquireRelease, semanticsSequential = 2, 4, 8, 0x10
	semanticsLocal, semanticsGlobal                                                  = 0x100, 0x200
)

var atomicKinds = map[opcode]ir.AtomicKind{
	opAtomicLoad: ir.AtomicLoad, opAtomicStore: ir.AtomicStore, opAtomicFlagClear: ir.AtomicStore,
	opAtomicExchange: ir.AtomicXchg, opAtomicFlagTestAndSet: ir.AtomicXchg,
	opAtomicCompareExchange: ir.AtomicCmpXchg, opAtomicCompareExchangeWeak: ir.AtomicCmpXchg,
	opAtomicIIncrement: ir.AtomicAdd, opAtomicIDecrement: ir.AtomicAdd, opAtomicIAdd: ir.AtomicAdd,
	opAtomicISub: ir.AtomicAdd, opAtomicAnd: ir.AtomicAnd, opAtomicOr: ir.AtomicOr, opAtomicXor: ir.AtomicXor,
	opAtomicSMin: ir.AtomicMinS, opAtomicUMin: ir.AtomicMinU, opAtomicSMax: ir.AtomicMaxS, opAtomicUMax: ir.AtomicMaxU,
}

var floatAtomics = map[opcode]string{opAtomicFAdd: "add", opAtomicFMin: "min", opAtomicFMax: "max"}

func (f *function) word(in instruction, i int) *ir.Value {
	return f.index(intType, false, in, i).parts[0]
}

func (f *function) memoryScope(in instruction, i int) *ir.Value {
	given, scope := f.word(in, i), f.Int(ir.I32, int64(ir.Unscoped))
	for number, own := range [...]ir.Scope{
		scopeCrossDevice: ir.SystemScope, scopeDevice: ir.DeviceScope, scopeWorkgroup: ir.GroupScope,
		scopeSubgroup: ir.SubGroupScope,
	} {
		scope = f.op(ir.OpSelect, f.opImm(ir.OpEq, given, int64(number)), f.Int(ir.I32, int64(own)), scope)
	}
	return scope
}

func (f *function) order(in instruction, i int) *ir.Value {
	semantics, order := f.word(in, i), f.Int(ir.I32, int64(ir.Relaxed))
	for _, choice := range [][2]int64{
		{semanticsAcquire, int64(ir.Acquire)}, {semanticsRelease, int64(ir.Release)},
		{semanticsAcquire | semanticsRelease, int64(ir.AcquireRelease)},
		{semanticsAcquireRelease, int64(ir.AcquireRelease)}, {semanticsSequential, int64(ir.Sequential)},
	} {
		isChosen := f.opImm(ir.OpEq, f.opImm(ir.OpAnd, semantics, choice[0]), choice[0])
		order = f.op(ir.OpSelect, isChosen, f.Int(ir.I32, choice[1]), order)
	}
	return order
}

// fenceFlags reads the memory that semantics name. Local, global and image memory are bits 8, 9 and 11.
func (f *function) fenceFlags(in instruction, i int) *ir.Value {
	semantics := f.word(in, i)
	spaces := f.opImm(ir.OpAnd, f.opImm(ir.OpShrU, semantics, 8), ir.FenceLocal|ir.FenceGlobal)
	return f.op(ir.OpOr, spaces, f.opImm(ir.OpAnd, f.opImm(ir.OpShrU, semantics, 9), ir.FenceImage))
}

// isOpenCLC reports whether the source was OpenCL C of a version before this one.
func (u *Unit) isOpenCLC(before uint32) bool {
	return u.language == languageOpenCLC && u.languageVersion < before
}

func (f *function) atomic(in instruction, t *typ) []*ir.Value {
	pointer, scope, order := f.scalarOf(pointerKind, in, 0), f.memoryScope(in, 1), f.order(in, 2)
	if name, found := floatAtomics[in.op]; found {
		return f.builtin(in, "atomic_fetch_"+name+"_explicit", true, t, pointer, f.scalarOf(floatKind, in, 3),
			scalar(intType, order), scalar(intType, scope))
	}
	kind, failure := atomicKinds[in.op], f.Int(ir.I32, 0)
	data, operands := f.atomicOperands(in, t)
	if data.size < 4 {
		unsupported("an atomic of %d bits", 8*data.size)
	} else if kind == ir.AtomicCmpXchg {
		failure = f.order(in, 3)
	}
	args := append(pointer.parts[:1:1], operands...)
	// Compilers give OpenCL C 1.2's atomics the scope of a group, though they are atomic for the whole device.
	isOld := f.language == languageOpenCLC && pointer.class != classGeneric && order.Is(uint64(ir.Relaxed)) &&
		scope.Is(uint64(ir.GroupScope)) && kind < ir.AtomicLoad
	if !isOld {
		args = append(args, order, failure, scope)
	}
	v := f.Emit(ir.OpAtomic, operands[0].Type, args...)
	v.Atomic, v.Mem, v.Aux = kind, wordOf(data.size), &ir.Access{Align: data.size}
	switch {
	case kind == ir.AtomicStore:
		return nil
	case in.op == opAtomicFlagTestAndSet:
		return one(f.opImm(ir.OpNe, v, 0))
	}
	return one(f.fromBits(v, data.carrier()))
}

// atomicOperands gives the type that is in memory, and the operands as its bits.
func (f *function) atomicOperands(in instruction, t *typ) (data *typ, operands []*ir.Value) {
	switch in.op {
	case opAtomicFlagClear:
		return intType, one(f.Int(ir.I32, 0))
	case opAtomicFlagTestAndSet:
		return intType, one(f.Int(ir.I32, 1))
	case opAtomicStore:
		t = f.operand(in, 3).typ
	}
	word := wordFor(in, t).carrier()
	operand := func(i int) *ir.Value {
		f.requireType(in, f.operand(in, i), t)
		return f.toBits(f.operand(in, i).parts[0])
	}
	switch in.op {
	case opAtomicLoad:
		return t, one(f.Int(word, 0))
	case opAtomicIIncrement:
		return t, one(f.Int(word, 1))
	case opAtomicIDecrement:
		return t, one(f.Int(word, -1))
	case opAtomicISub:
		return t, one(f.op(ir.OpSub, f.Int(word, 0), operand(3)))
	case opAtomicCompareExchange, opAtomicCompareExchangeWeak:
		return t, []*ir.Value{operand(5), operand(4)}
	}
	return t, one(operand(3))
}

func (f *function) barrier(in instruction) {
	if in.op == opMemoryBarrier {
		if flags := scalar(intType, f.fenceFlags(in, 1)); f.isOpenCLC(200000) {
			f.builtin(in, "mem_fence", false, voidType, flags)
		} else {
			f.builtin(in, "atomic_work_item_fence", false, voidType, flags, scalar(intType, f.order(in, 1)),
				scalar(intType, f.memoryScope(in, 0)))
		}
		return
	}
	flags, scope := f.fenceFlags(in, 2), f.memoryScope(in, 1)
	if f.groupPrefix(in) == subGroup {
		f.builtin(in, "sub_group_barrier", false, voidType, scalar(intType, flags), scalar(intType, scope))
		return
	}
	isWide := f.op(ir.OpAnd, f.opImm(ir.OpNe, f.opImm(ir.OpAnd, flags, ir.FenceGlobal), 0),
		f.opImm(ir.OpLeU, f.word(in, 1), scopeDevice))
	fence := func(order ir.Order) {
		if !isWide.Is(0) {
			chosen := f.op(ir.OpSelect, isWide, f.Int(ir.I32, int64(order)), f.Int(ir.I32, int64(ir.Relaxed)))
			f.Emit(ir.OpFence, ir.Void, flags, chosen, f.Int(ir.I32, int64(ir.DeviceScope)))
		}
	}
	fence(ir.Release)
	f.Emit(ir.OpBarrier, ir.Void, flags)
	fence(ir.Acquire)
}
