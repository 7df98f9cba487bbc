package x86

import (
	"github.com/kiln/kiln/internal/back/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// Vectors that are worked on lane by lane pass through these places at the bottom of the stack.
const (
	scratchIndex int32 = 64 * iota
	scratchValue
	scratchExpected
	scratchResult
	scratchBytes
)

// scalarLoad and scalarStore move one element of each form between memory and a general register.
var (
	scalarLoad = [...]*opcode{
		ir.MemS8: movsx8, ir.MemU8: movzx8, ir.MemS16: movsx16, ir.MemU16: movzx16,
		ir.MemI32: mov, ir.MemI64: mov, ir.MemF32: mov, ir.MemF64: mov,
	}
	scalarStore = [...]*opcode{1: mov8, 2: mov16, 4: movStore, 8: movStore}
)

// laneLoop is the state of an eachLane while its body is emitted.
type laneLoop struct {
	*emitter
	access     *ir.Value
	width      uint8
	lane, temp reg
	old        reg // rax, if there is a cmpxchg
	element    operand
}

// scratch is this lane of a vector in the scratch area.
func (l *laneLoop) scratch(at int32) operand { return memory(rsp, at).plus(l.lane, l.width) }

// eachLane does a memory operation for each set bit of its operand. Its immediate says whether results are wanted.
func (e *emitter) eachLane(in *instr, at *regalloc.Assignment) {
	v, left := in.value, at.Temps[0]
	l := laneLoop{emitter: e, access: v, width: uint8(v.Mem.Type().Bytes()), lane: at.Temps[1], temp: at.Temps[2]}
	e.move(left, at.Uses[slotReg], 4)
	e.put(test, 4, left, direct(left))
	done := e.jumpAhead(equal, '1')
	top := e.here('2')
	e.put(tzcnt, 4, l.lane, direct(left))
	if v.Op == ir.OpRead || v.Op == ir.OpWrite {
		l.element = in.address(at).plus(l.lane, uint8(v.Mem.Bytes()))
	} else {
		size := uint8(v.Args[1].Type.Bytes())
		e.put(indexLoad.of(v.Args[1].Type), 8, at.Temps[3], memory(rsp, scratchIndex).plus(l.lane, size))
		l.element = in.address(at).plus(at.Temps[3], in.scale)
	}
	switch v.Op {
	case ir.OpRead, ir.OpGather:
		e.put(scalarLoad[v.Mem], l.width, l.temp, l.element)
		e.put(movStore, l.width, l.temp, l.scratch(scratchResult))
	case ir.OpWrite, ir.OpScatter:
		e.put(mov, l.width, l.temp, l.scratch(scratchValue))
		e.put(scalarStore[v.Mem.Bytes()], l.width, l.temp, l.element)
	default:
		if l.old = rax; !retries(v, in.imm != 0) {
			l.old = at.Temps[4]
		}
		if old := l.update(in.imm != 0); in.imm != 0 {
			e.put(movStore, l.width, old, l.scratch(scratchResult))
		}
	}
	e.put3(blsr, 4, noReg, left, direct(left))
	e.jumpBack(notEqual, top)
	e.land(done)
}

var indexLoad = sized{movsxd, mov}

var atomicALU = [...]*alu{ir.AtomicAdd: &add, ir.AtomicAnd: &and, ir.AtomicOr: &or, ir.AtomicXor: &xor}

// singleUpdate is the one instruction that does an OpUpdate to a lane, or nil.
func singleUpdate(v *ir.Value, wanted bool) *opcode {
	switch shared := v.Flags&ir.Unshared == 0; {
	case v.Atomic <= ir.AtomicXor && !wanted:
		return atomicALU[v.Atomic].mem
	case v.Atomic == ir.AtomicAdd && shared:
		return xadd
	case v.Atomic == ir.AtomicXchg && shared:
		return xchg
	}
	return nil
}

// retries reports whether an OpUpdate is a loop round cmpxchg.
func retries(v *ir.Value, wanted bool) bool {
	return v.Flags&ir.Unshared == 0 && singleUpdate(v, wanted) == nil
}

// update emits one lane of an OpUpdate, and returns the register with the old value.
func (l *laneLoop) update(wanted bool) reg {
	shared := l.access.Flags&ir.Unshared == 0
	if single := singleUpdate(l.access, wanted); single != nil {
		l.put(mov, l.width, l.temp, l.scratch(scratchValue))
		l.encode(&fields{op: single, width: l.width, reg: l.temp, rm: l.element, lock: shared && single != xchg})
		return l.temp
	}
	l.put(mov, l.width, l.old, l.element)
	if !shared {
		l.combine()
		l.put(movStore, l.width, l.temp, l.element)
		return l.old
	}
	// An update that changes nothing only reads, so threads that wait or lose do not fight over the line.
	retry := l.here('3')
	l.combine()
	l.put(cmp, l.width, l.temp, direct(l.old))
	unchanged := l.jumpAhead(equal, '4')
	l.encode(&fields{op: cmpxchg, width: l.width, reg: l.temp, rm: l.element, lock: true})
	l.jumpBack(notEqual, retry)
	l.land(unchanged)
	return l.old
}

// combine works out the new value in l.temp from the old one.
func (l *laneLoop) combine() {
	l.put(mov, l.width, l.temp, l.scratch(scratchValue))
	switch kind := l.access.Atomic; kind {
	case ir.AtomicXchg:
	case ir.AtomicAdd, ir.AtomicAnd, ir.AtomicOr, ir.AtomicXor:
		l.put(atomicALU[kind].reg, l.width, l.temp, direct(l.old))
	default:
		other := direct(l.temp)
		if kind == ir.AtomicCmpXchg {
			other = l.scratch(scratchExpected)
		}
		keepOld := [...]condition{
			ir.AtomicMinS: less, ir.AtomicMinU: below, ir.AtomicMaxS: greater, ir.AtomicMaxU: above, ir.AtomicCmpXchg: notEqual,
		}[kind]
		l.put(cmp, l.width, l.old, other)
		l.put(l.conditioned(cmov, keepOld), l.width, l.temp, direct(l.old))
	}
}
