package arm64

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// The uses of an access.
const (
	slotBase = iota
	slotIndex
	slotBits
	slotData
	slotExpected
)

// access handles what touches memory, once shareAddresses has been over it.
func (s *selector) access(v *ir.Value) variable {
	t := transferFor(v)
	if t == nil {
		return s.laneByLane(v)
	}
	var uses [slotData + 1]variable
	if v.Args[0].Op != ir.OpFrame {
		uses[slotBase] = s.Use(v.Args[0])
	}
	if !isel.IsZero(v.Args[1]) {
		uses[slotIndex] = s.Use(v.Args[1])
	}
	r := none
	switch v.Op {
	case ir.OpWrite:
		uses[slotData] = s.narrow(v, s.Use(v.Args[2]))
	case ir.OpRead:
		r = [...]result{regalloc.Integer: toInteger, regalloc.Vector: toVector}[s.InfoFor(v).Class]
	}
	x := s.add(instr{transfer: t, expand: (*emitter).access}, r, uses[:]...).Def
	if v.Op != ir.OpRead || v.Lanes == 0 {
		return x
	}
	return s.extend(v.Mem, x)
}

// narrow packs the lanes of x as a write has them in memory.
func (s *selector) narrow(write *ir.Value, x variable) variable {
	switch size := write.Mem.Bytes(); {
	case write.Lanes == 0 || size >= 4:
		return x
	case size == 1:
		return s.op(xtn8.plain(), s.op(xtn16.plain(), x))
	}
	return s.op(xtn16.plain(), x)
}

// extend spreads packed elements over the lanes.
func (s *selector) extend(mem ir.Mem, x variable) variable {
	switch mem {
	case ir.MemS8:
		return s.op(sxtl16.plain(), s.op(sxtl8.plain(), x))
	case ir.MemU8:
		return s.op(tbl.plain(), x, s.Table(vectorBytes, 4, func(i int) uint64 { return 0xffffff00 | uint64(i) }))
	case ir.MemS16:
		return s.op(sxtl16.plain(), x)
	case ir.MemU16:
		return s.op(uxtl16[0].plain(), x)
	case ir.MemU8Pair:
		return s.op(uxtl8.plain(), x)
	}
	return x
}

func (e *emitter) access(in *instr, at *regalloc.Assignment) {
	r, base := min(at.Def, at.Uses[slotData]), at.Uses[slotBase]
	if base == noReg {
		base = frame
	}
	if index := at.Uses[slotIndex]; index != noReg {
		e.transferIndexed(in.transfer, r, base, index, in.value.Scale > 1)
	} else {
		e.transfer(in.transfer, r, base, int32(in.value.Imm))
	}
}

// laneByLane handles an access as one scalar access for each lane of its mask. The others touch no memory.
func (s *selector) laneByLane(v *ir.Value) variable {
	uses := [slotExpected + 1]variable{slotBase: s.Use(v.Args[0])}
	if !isel.IsContiguous(v) {
		uses[slotIndex] = s.Use(v.Args[1])
	}
	if mask := isel.MaskOf(v); mask != nil {
		uses[slotBits] = s.maskBits(mask)
	}
	r := toVector
	switch v.Op {
	case ir.OpWrite, ir.OpScatter:
		uses[slotData], r = s.narrow(v, s.Use(v.Args[2])), none
	case ir.OpUpdate:
		uses[slotData], uses[slotExpected] = s.Use(v.Args[len(v.Args)-1]), s.Use(v.Args[3])
		if !s.IsUsed(v) {
			r = none
		} else if v.Lanes == 0 {
			r = toInteger
		}
	}
	needs := s.add(instr{expand: (*emitter).eachLane}, r, uses[:]...)
	needs.Early = true
	if v.Op == ir.OpUpdate {
		needs.Temps[regalloc.Integer], needs.Temps[regalloc.Vector] = 3, 2*uint8(bit(v.Atomic == ir.AtomicAddFloat))
	}
	if r == none {
		return 0
	}
	return s.extend(v.Mem, needs.Def)
}

// eachLane leaves what it reads packed, as it is in memory.
func (e *emitter) eachLane(in *instr, at *regalloc.Assignment) {
	v, bits := in.value, at.Uses[slotBits]
	if v.Lanes == 0 {
		e.oneLane(v, at, 0)
		return
	} else if !isel.IsContiguous(v) {
		e.someLanes(v, at)
		return
	}
	all := int64(1)<<v.Lanes - 1
	e.put(cmpImm.plain().with(all, uint32(all)<<10), noReg, bits)
	some := e.jumpAhead(e.jumpIf(ne), '1')
	whole, store := transfers(v0, v.Lanes*uint8(v.Mem.Bytes()))
	if v.Op == ir.OpWrite {
		whole = store
	}
	e.transfer(whole, min(at.Def, at.Uses[slotData]), at.Uses[slotBase], 0)
	done := e.jumpAhead(always, '2')
	e.land(some)
	e.someLanes(v, at)
	e.land(done)
}

func (e *emitter) someLanes(v *ir.Value, at *regalloc.Assignment) {
	if at.Def != noReg {
		e.put(movi0.plain(), at.Def)
	}
	for i := range int(v.Lanes) {
		if bits := at.Uses[slotBits]; bits == noReg {
			e.oneLane(v, at, i)
		} else {
			off := e.jumpAhead(e.jumpOnClearBit(bits, i), '3')
			e.oneLane(v, at, i)
			e.land(off)
		}
	}
}

func (e *emitter) oneLane(v *ir.Value, at *regalloc.Assignment, i int) {
	size := v.Mem.Bytes()
	if isel.IsContiguous(v) {
		e.offset(x16, at.Uses[slotBase], int64(i*size))
	} else {
		t, scale := v.Args[1].Type, log2(int(v.Scale))
		e.put([...]*opcode{&smov, &umov}[t.Bytes()/8].of(t).lane(i), x16, at.Uses[slotIndex])
		e.put(addLSL.of(ir.I64).with(int64(scale), uint32(scale)<<10), x16, at.Uses[slotBase], x16)
	}
	// The lane's first byte is encoded in two parts.
	place := uint32(i*size)&7<<10 | uint32(i*size)>>3<<30
	switch v.Op {
	case ir.OpRead, ir.OpGather:
		e.put(loadLane[log2(size)].plain().with(int64(i), place), at.Def, x16)
	case ir.OpWrite, ir.OpScatter:
		e.put(storeLane[log2(size)].plain().with(int64(i), place), at.Uses[slotData], x16)
	default:
		e.update(v, at, i)
	}
}

// update changes the element at x16. On shared memory it both acquires and releases, which kernels that build
// locks from atomics count on.
func (e *emitter) update(v *ir.Value, at *regalloc.Assignment, i int) {
	t, old, expected := v.Mem.Type(), at.Temps[0], at.Temps[2]
	take := func(to, from reg) {
		if v.Lanes == 0 {
			e.Move(to, from, 0)
		} else {
			e.put(umov.of(t).lane(i), to, from)
		}
	}
	if take(x17, at.Uses[slotData]); v.Atomic == ir.AtomicCmpXchg {
		take(expected, at.Uses[slotExpected])
	}
	if load, store := transfers(old, uint8(t.Bytes())); v.Flags&ir.Unshared != 0 {
		e.transfer(load, old, x16, 0)
		e.transfer(store, e.combine(v, at), x16, 0)
	} else {
		retry := e.here('4')
		e.put(ldaxr.of(t), old, x16)
		// The link register is free to take the status, since the return address is in the link.
		e.put(stlxr.of(t), e.combine(v, at), x16, lr)
		e.jumpBack(e.jumpOnZero(ne, lr, false), retry)
	}
	if at.Def != noReg && v.Lanes == 0 {
		e.Move(at.Def, old, 0)
	} else if at.Def != noReg {
		e.put(ins.of(t).lane(i), at.Def, old)
	}
}

// combine works out the new value from the old one and x17, and returns the register that has it.
func (e *emitter) combine(v *ir.Value, at *regalloc.Assignment) reg {
	t, old, changed, expected := v.Mem.Type(), at.Temps[0], at.Temps[1], at.Temps[2]
	switch {
	case v.Atomic == ir.AtomicAddFloat:
		sum, addend := at.Temps[3], at.Temps[4]
		e.put(fmovIn.of(t), sum, old)
		e.put(fmovIn.of(t), addend, x17)
		e.put(scalarOps[ir.OpFAdd].of(t), sum, sum, addend)
		e.put(fmovOut.of(t), changed, sum)
		return changed
	case v.Atomic == ir.AtomicXchg:
		return x17
	case v.Atomic <= ir.AtomicXor:
		e.put([...]*opcode{&add, &and, &orr, &eor}[v.Atomic].of(t), changed, old, x17)
		return changed
	case v.Atomic != ir.AtomicCmpXchg:
		expected = x17
	}
	keepOld := [...]condition{
		ir.AtomicMinS: lt, ir.AtomicMinU: lo, ir.AtomicMaxS: gt, ir.AtomicMaxU: hi, ir.AtomicCmpXchg: ne,
	}
	e.put(cmp.of(t), noReg, old, expected)
	e.put(csel.of(t).when(keepOld[v.Atomic]), changed, old, x17)
	return changed
}
