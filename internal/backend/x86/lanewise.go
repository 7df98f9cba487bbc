package x86

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/regalloc"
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

// laneTemps is how many general registers eachLane needs. Some updates need one more, and a read a vector.
const laneTemps = 4

// laneLoop is the state of an eachLane while it is emitted.
type laneLoop struct {
	*emitter
	access           *ir.Value
	wanted           bool // its results
	width            uint8
	lane             reg // or noReg, and then the lane is number
	number           int32
	index, temp, old reg
	floats           []reg // two vector registers, to add floats in
	base, element    operand
}

// writtenConstant is the operand of a scatter or update, if it is the same small number in every lane.
func writtenConstant(v *ir.Value) (int32, bool) {
	x := v.Args[len(v.Args)-1]
	switch v.Op {
	case ir.OpRead, ir.OpGather:
		return 0, false
	case ir.OpWrite, ir.OpScatter:
		x = v.Args[2]
	}
	n, known := isel.ConstantOf(x)
	return int32(n), known && (x.Type.Bytes() == 4 || n == uint64(int32(n)))
}

// inLane is this lane's element of an array.
func (l *laneLoop) inLane(array operand, size uint8) operand {
	if l.lane == noReg {
		array.disp += l.number * int32(size)
		return array
	}
	return array.plus(l.lane, size)
}

// scratch is this lane of a vector in the scratch area.
func (l *laneLoop) scratch(at int32) operand { return l.inLane(memory(rsp, at), l.width) }

// eachLane does a memory operation for each set bit of its operand, or for all lanes if it has none. Its immediate
// says whether results are wanted.
func (e *emitter) eachLane(in *instr, at *regalloc.Assignment) {
	v, bits := in.value, at.Uses[slotReg]
	l := laneLoop{emitter: e, access: v, wanted: in.imm != 0, width: uint8(v.Mem.Type().Bytes()), base: in.address(at),
		index: at.Temps[0], temp: at.Temps[1], old: at.Temps[laneTemps]}
	if v.Op == ir.OpUpdate && retries(v, l.wanted) {
		l.old, l.floats = rax, at.Temps[laneTemps:]
	} else {
		l.floats = at.Temps[laneTemps+1:]
	}
	all := int32(1)<<v.Lanes - 1
	// Beside a locked instruction, the loop costs nothing.
	locked := v.Op == ir.OpUpdate && v.Flags&ir.Unshared == 0
	// No load passes a locked instruction, so the lanes would miss the cache one after another.
	for l.lane, l.number = noReg, 0; locked && l.number < int32(v.Lanes); l.number++ {
		l.findElement()
		l.put(prefetch, 0, noReg, l.element)
	}
	switch {
	case v.Lanes == 0:
		l.oneLane()
	case locked && bits == noReg:
		e.moveImmediate(at.Temps[2], uint64(all))
		l.someLanes(at.Temps[2], at)
	case locked:
		l.someLanes(bits, at)
	case bits == noReg:
		l.allLanes(at)
	default:
		e.putImm(cmpImm, 4, direct(bits), all)
		some := e.jumpFarAhead(notEqual, '5')
		l.allLanes(at)
		done := e.jumpAhead(always, '6')
		e.land(some)
		l.someLanes(bits, at)
		e.land(done)
	}
}

func (l *laneLoop) allLanes(at *regalloc.Assignment) {
	switch v := l.access; v.Op {
	case ir.OpRead:
		l.put(vextend[v.Mem], 4*v.Lanes, at.Temps[laneTemps], l.base)
		l.put(vstore[0], 4*v.Lanes, at.Temps[laneTemps], memory(rsp, scratchResult))
	case ir.OpWrite:
		size := v.Lanes * uint8(v.Mem.Bytes())
		_, store := transfer(regalloc.Vector, size)
		l.put(store, size, at.Uses[slotVVVV], l.base)
	default:
		for l.lane, l.number = noReg, 0; l.number < int32(v.Lanes); l.number++ {
			l.oneLane()
		}
	}
}

func (l *laneLoop) someLanes(bits reg, at *regalloc.Assignment) {
	left := at.Temps[2]
	l.lane = at.Temps[3]
	l.move(left, bits, 4)
	l.put(test, 4, left, direct(left))
	done := l.jumpAhead(equal, '1')
	top := l.here('2')
	l.put(tzcnt, 4, l.lane, direct(left))
	l.oneLane()
	l.put3(blsr, 4, noReg, left, direct(left))
	l.jumpBack(notEqual, top)
	l.land(done)
}

func (l *laneLoop) findElement() {
	if v := l.access; isel.IsContiguous(v) {
		l.element = l.inLane(l.base, uint8(v.Mem.Bytes()))
	} else {
		t := v.Args[1].Type
		l.put(indexLoad.of(t), 8, l.index, l.inLane(memory(rsp, scratchIndex), uint8(t.Bytes())))
		l.element = l.base.plus(l.index, l.base.scale)
	}
}

func (l *laneLoop) oneLane() {
	v, result := l.access, l.temp
	switch l.findElement(); v.Op {
	case ir.OpRead, ir.OpGather:
		l.put(scalarLoad[v.Mem], l.width, l.temp, l.element)
	case ir.OpWrite, ir.OpScatter:
		l.loadValue()
		l.put(scalarStore[v.Mem.Bytes()], l.width, l.temp, l.element)
	default:
		result = l.update()
	}
	if l.wanted {
		l.put(movStore, l.width, result, l.scratch(scratchResult))
	}
}

func (l *laneLoop) loadValue() {
	if n, known := writtenConstant(l.access); known {
		l.putImm(movImm, l.width, direct(l.temp), n)
	} else {
		l.put(mov, l.width, l.temp, l.scratch(scratchValue))
	}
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

// retries reports whether an OpUpdate is a loop around cmpxchg.
func retries(v *ir.Value, wanted bool) bool {
	return v.Flags&ir.Unshared == 0 && singleUpdate(v, wanted) == nil
}

// update emits one lane of an OpUpdate, and returns the register with the old value.
func (l *laneLoop) update() reg {
	shared := l.access.Flags&ir.Unshared == 0
	if n, known := writtenConstant(l.access); known && !l.wanted && l.access.Atomic <= ir.AtomicXor {
		l.encode(&fields{op: atomicALU[l.access.Atomic].imm, width: l.width, imm: n, rm: l.element, lock: shared})
		return noReg
	}
	if single := singleUpdate(l.access, l.wanted); single != nil {
		l.loadValue()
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
	l.loadValue()
	switch kind := l.access.Atomic; kind {
	case ir.AtomicXchg:
	case ir.AtomicAddFloat:
		t, sum, addend := l.access.Mem.Type(), l.floats[0], l.floats[1]
		l.put(vmovIn.of(t), 16, sum, direct(l.old))
		l.put(vmovIn.of(t), 16, addend, direct(l.temp))
		l.put3(vadd.scalar.of(t), 16, sum, sum, direct(addend))
		l.put(vmovOut.of(t), 16, sum, direct(l.temp))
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
