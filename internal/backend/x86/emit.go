package x86

import (
	"math/bits"
	"strings"

	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/link"
	"github.com/kiln/kiln/internal/backend/regalloc"
)

// emitter writes instructions once the allocator has placed their operands.
type emitter struct {
	assembler
	*selector
	flagsLive bool

	// The current instruction's operands, by slot, and which of them is in memory.
	operands [3]operand
	inMemory int8
	variant  opcode // a row of the table, adjusted for the current instruction
}

func newEmitter(s *selector, withListing bool) *emitter {
	e := &emitter{selector: s}
	e.Code = make([]byte, 0, 8*len(s.Instrs)+256)
	if withListing {
		e.Listing = &link.Listing{Heading: "\t.intel_syntax noprefix\n", Comment: "#"}
	}
	return e
}

func (e *emitter) table(recipe *isel.Recipe) operand {
	return memory(rip, e.Pool.Add(e.Tables[recipe.Bits]))
}

func (e *emitter) repeated(pattern uint64, size uint8) operand {
	return memory(rip, e.Pool.Repeat(pattern, size))
}

func (e *emitter) Instr(needs *regalloc.Instr, at *regalloc.Assignment) {
	in := &e.instrs[needs.Tag]
	e.Note(in.value)
	e.flagsLive = in.flagsLive
	for slot := range e.operands {
		e.operands[slot] = direct(at.Uses[slot])
	}
	e.inMemory = at.Memory
	if at.Memory >= 0 {
		e.operands[at.Memory] = e.memoryOperand(needs.Uses[at.Memory], at.Slot, in)
	} else if e.inMemory = in.memorySlot; in.memorySlot >= 0 {
		e.operands[in.memorySlot] = in.address(at)
	}
	if in.op.expand != nil {
		in.op.expand(e, in, at)
		return
	}
	cond := in.cond
	switch {
	case !in.op.has(commutes):
	case in.op.has(tied) && in.op.vvvv != absent:
		e.ternaryLogic(in, at)
		return
	case in.op.vvvv != absent && e.inMemory == slotVVVV:
		e.operands[slotVVVV], e.operands[slotRM] = e.operands[slotRM], e.operands[slotVVVV]
	case in.op.vvvv == absent && (at.Tied == slotRM || e.inMemory == slotReg):
		e.operands[slotReg], e.operands[slotRM] = e.operands[slotRM], e.operands[slotReg]
		cond = cond.not()
	}
	e.plain(e.conditioned(in.op, cond), in, at, in.imm)
}

// address is the memory that the instruction names.
func (in *instr) address(at *regalloc.Assignment) operand {
	o := memory(at.Uses[slotBase], in.disp).plus(at.Uses[slotIndex], in.scale)
	if o.base == noReg {
		o.base = in.base
	}
	o.broadcast = in.broadcast
	return o
}

// plain encodes op with e.operands as they stand.
func (e *emitter) plain(op *opcode, in *instr, at *regalloc.Assignment, imm int32) {
	f := fields{op: op, width: in.width, imm: imm, zeroing: in.zeroing,
		reg: e.operands[slotReg].reg, vvvv: e.operands[slotVVVV].reg, rm: e.operands[slotRM]}
	switch {
	case at.Def == noReg:
	case op.result == inReg:
		f.reg = at.Def
	case op.result == inVVVV:
		f.vvvv = at.Def
	default:
		f.rm = direct(at.Def)
	}
	if mask := at.Uses[slotMask]; op.has(fourth) {
		f.imm = int32(number(mask)) << 4
	} else if mask != noReg {
		f.mask = number(mask)
	}
	if op.has(falseOutput) && e.falseOutputs && at.Tied < 0 && f.vvvv != f.reg && f.rm.reg != f.reg {
		e.zero(f.reg)
	}
	e.encode(&f)
}

// conditioned returns op for condition c, if it takes one.
func (e *emitter) conditioned(op *opcode, c condition) *opcode {
	if !op.has(conditional) {
		return op
	}
	e.variant = *op
	e.variant.code += byte(c)
	if e.Listing != nil {
		e.variant.name += conditionNames[c]
	}
	return &e.variant
}

// arrange orders three operands so that the tied one is first and any in memory is last. It returns the slots that
// they came from.
func (e *emitter) arrange(at *regalloc.Assignment) [3]int8 {
	order := [...][3]int8{{0, 1, 2}, {1, 2, 0}, {2, 1, 0}}[at.Tied]
	if order[1] == e.inMemory {
		order[1], order[2] = order[2], order[1]
	}
	e.operands = [3]operand{e.operands[order[0]], e.operands[order[1]], e.operands[order[2]]}
	return order
}

// multiplyAdd chooses among the three forms. The addend is in the first slot.
func (e *emitter) multiplyAdd(in *instr, at *regalloc.Assignment) {
	order, digits := e.arrange(at), "231"
	e.variant = *in.op
	if order[1] == 0 {
		e.variant.code, digits = in.op.code-0x20, "132"
	} else if order[2] == 0 {
		e.variant.code, digits = in.op.code-0x10, "213"
	}
	if e.Listing != nil {
		e.variant.name = strings.Replace(in.op.name, "231", digits, 1)
	}
	e.plain(&e.variant, in, at, 0)
}

// truthColumns are the truth tables of vpternlog's three operands.
var truthColumns = [3]uint8{0xf0, 0xcc, 0xaa}

// ternaryLogic rewrites the truth table for the order that the operands end up in.
func (e *emitter) ternaryLogic(in *instr, at *regalloc.Assignment) {
	order, table := e.arrange(at), int32(0)
	for row := range 8 {
		old := 0
		for place, slot := range order {
			old |= row >> (2 - place) & 1 << (2 - slot)
		}
		table |= in.imm >> old & 1 << row
	}
	e.plain(in.op, in, at, table)
}

// memoryOperand is the memory from which in can read v.
func (e *emitter) memoryOperand(v variable, slot int32, in *instr) operand {
	if !e.Vars[v].Rematerialized {
		return memory(rsp, slot)
	}
	recipe, size := e.Recipe(v), in.op.rm.bytes(in.width)
	lane := in.op.laneBytes()
	broadcast := e.canBroadcast(in.op)
	switch recipe.Kind {
	case isel.InTable:
		return e.table(recipe)
	case isel.InFrame:
		o := memory(rbp, int32(recipe.Bits))
		o.broadcast = size > recipe.Bytes
		return o
	}
	if broadcast && (lane == 8 || recipe.Bits == bits.RotateLeft64(recipe.Bits, 32)) {
		o := e.repeated(recipe.Bits, lane)
		o.broadcast = true
		return o
	}
	return e.repeated(recipe.Bits, size)
}

func (e *emitter) Move(to, from reg, v variable) { e.move(to, from, e.Vars[v].Bytes) }

func (e *emitter) move(to, from reg, size uint8) {
	switch {
	case to == from:
	case to >= xmm0:
		e.put(vmovaps, max(size, 16), to, direct(from))
	case to >= k0:
		e.put(kmov, 0, to, direct(from))
	default:
		e.put(mov, size, to, direct(from))
	}
}

// transfer chooses the instruction that loads or stores size bytes of a register of this class.
func transfer(class regalloc.Class, size uint8) (load, store *opcode) {
	switch {
	case class == regalloc.Integer:
		return mov, movStore
	case class == regalloc.Mask:
		return kmov, kmovStore
	case size < 16:
		return vloadScalar[size/8], vstoreScalar[size/8]
	}
	return vload[0], vstore[0]
}

func (e *emitter) Store(from reg, v variable, slot int32) {
	info := e.Vars[v]
	_, store := transfer(info.Class, info.Bytes)
	e.put(store, info.Bytes, from, memory(rsp, slot))
}

func (e *emitter) Load(to reg, v variable, slot int32) {
	info := e.Vars[v]
	load, _ := transfer(info.Class, info.Bytes)
	if !info.Rematerialized {
		e.put(load, info.Bytes, to, memory(rsp, slot))
		return
	}
	switch recipe := e.Recipe(v); {
	case recipe.Kind == isel.FrameAddress:
		e.put(lea, 8, to, memory(rbp, int32(recipe.Bits)))
	case recipe.Kind == isel.InTable:
		e.put(load, info.Bytes, to, e.table(recipe))
	case recipe.Kind == isel.InFrame && info.Bytes >= 16:
		e.put(vbroadcast[recipe.Bytes/8], info.Bytes, to, memory(rbp, int32(recipe.Bits)))
	case recipe.Kind == isel.InFrame:
		e.put(load, recipe.Bytes, to, memory(rbp, int32(recipe.Bits)))
	default:
		e.constant(to, recipe.Bits, info.Bytes, load)
	}
}

func (e *emitter) constant(to reg, pattern uint64, size uint8, load *opcode) {
	switch {
	case to < k0 && pattern == 0 && !e.flagsLive:
		e.put(xor.reg, 4, to, direct(to))
	case to < k0:
		e.moveImmediate(to, pattern)
	case pattern == 0:
		e.zero(to)
	case to < xmm0 && pattern == 0xffff || to >= xmm0 && pattern == allOnes && !e.avx512:
		e.ones(to, max(size, 16))
	case size < 16:
		e.put(load, size, to, e.repeated(pattern, size))
	default:
		e.put(vbroadcast[1], size, to, e.repeated(pattern, 8))
	}
}

// zero clears a vector or mask register.
func (e *emitter) zero(r reg) {
	if r < xmm0 {
		e.put3(kxor[0], 0, r, k0, direct(k0))
	} else {
		e.put3(vpxor[0], 16, r, r, direct(r))
	}
}

// ones makes a mask with every lane on.
func (e *emitter) ones(r reg, width uint8) {
	if r < xmm0 {
		e.put3(kxnor[0], 0, r, k0, direct(k0))
	} else {
		e.put3(vpcmpeq[0], width, r, r, direct(r))
	}
}

// returnAddressBytes lie between the link and rsp on entry.
const returnAddressBytes = 8

func (e *emitter) Enter(stackBytes int) {
	e.StackBytes = link.AlignUp(int32(stackBytes)+returnAddressBytes, 64)
	e.putImm(sub.imm, 8, direct(rsp), e.StackBytes-returnAddressBytes)
}

// fenceStreams makes non-temporal stores visible before Go goes on.
func (e *emitter) fenceStreams() {
	if e.streams {
		e.raw("sfence", 0x0f, 0xae, 0xf8)
	}
}

func (e *emitter) Leave(int) {
	e.fenceStreams()
	e.put(lea, 8, rcx, memory(rsp, e.StackBytes))
	e.putImm(add.imm, 8, direct(rsp), e.StackBytes-returnAddressBytes)
	e.put(xor.reg, 4, rax, direct(rax))
	e.raw("ret", 0xc3)
}
