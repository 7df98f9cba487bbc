package x86

import (
	"math"

	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// The roles of an instruction's uses.
const (
	slotReg = iota // the tied operand, or the reg field if it is read
	slotVVVV
	slotRM
	slotMask // or the fourth operand
	slotBase
	slotIndex
)

// instr is what the emitter needs beyond the regalloc.Instr whose Tag names it.
type instr struct {
	op         *opcode
	value      *ir.Value // that it was made for
	imm, disp  int32
	width      uint8
	scale      uint8
	base       reg  // if no variable is the base
	memorySlot int8 // the slot that the address stands in, or -1
	cond       condition
	broadcast  bool
	zeroing    bool
	flagsLive  bool // after it
}

// address is memory, from base or else from the pinned register.
type address struct {
	base, index variable
	pinned      reg
	scale       uint8
	disp        int32
}

// deferred is an operand in memory. A negative variable names one, and only one instruction may take it.
type deferred struct {
	read *ir.Value // a read that is folded in if the instruction allows; if nil, the address must be
	address
}

const allOnes = math.MaxUint64

func (s *selector) canBroadcast(op *opcode) bool {
	return s.avx512 && op.has(evex) && op.laneBytes() != 0
}

// unit appends instructions of one width. Its other methods, in the isel*.go files, are sequences that rules share.
type unit struct {
	*selector
	width uint8
}

func (s *selector) wide(width uint8) unit { return unit{s, width} }

// repeat is the vector with these 64 bits throughout.
func (u unit) repeat(pattern uint64) variable { return u.each(ir.I64, pattern) }

func (u unit) each(t ir.Type, n uint64) variable { return u.Splat(u.width, t, n) }

func (u unit) tableOfLanes(size int, lane func(i int) uint64) variable {
	return u.Table(u.width, size, lane)
}

// op appends an instruction and returns its result. The arguments are the operands that it reads, in the order of
// the slots; one more than it has is a mask.
func (u unit) op(op *opcode, args ...variable) variable { return u.opImm(op, 0, args...) }

func (u unit) opImm(op *opcode, imm int32, args ...variable) variable {
	needs := u.begin(op, imm, args)
	if op.result != nowhere {
		k := op.resultKind()
		info := regalloc.VarInfo{Class: k.class(), Bytes: k.bytes(u.width)}
		if info.Class == regalloc.Integer {
			info.Bytes = 8
		}
		needs.Def = u.NewVar(info)
	}
	return needs.Def
}

// opIf appends an instruction that reads the flags.
func (u unit) opIf(op *opcode, c condition, args ...variable) variable {
	result := u.op(op, args...)
	_, in := u.last()
	in.cond = c
	return result
}

// store appends an instruction whose result goes to memory.
func (u unit) store(op *opcode, to address, args ...variable) {
	u.begin(op, 0, args)
	u.setAddress(slotRM, to)
}

// at is an operand in memory.
func (s *selector) at(a address) variable { return s.deferOperand(deferred{address: a}) }

func (s *selector) deferOperand(d deferred) variable {
	s.deferred = append(s.deferred, d)
	return variable(-len(s.deferred))
}

func (s *selector) last() (*regalloc.Instr, *instr) {
	return &s.Instrs[len(s.Instrs)-1], &s.instrs[len(s.instrs)-1]
}

func (s *selector) setAddress(slot int8, a address) {
	needs, in := s.last()
	needs.Uses[slotBase], needs.Uses[slotIndex] = a.base, a.index
	in.memorySlot, in.base, in.scale, in.disp = slot, a.pinned, a.scale, a.disp
}

// readSlots has a bit for each slot that op reads.
func (op *opcode) readSlots() uint8 {
	return bit(op.has(tied) || op.reg != absent && op.result != inReg)<<slotReg |
		bit(op.vvvv != absent && op.result != inVVVV)<<slotVVVV |
		bit(op.rm != absent && op.result != inRM)<<slotRM
}

func (u unit) begin(op *opcode, imm int32, args []variable) *regalloc.Instr {
	u.Instrs = append(u.Instrs, regalloc.Instr{Tag: int32(len(u.instrs))})
	u.instrs = append(u.instrs, instr{op: op, value: u.Current, imm: imm, width: u.width, memorySlot: -1})
	needs, in := u.last()
	slots := op.readSlots()
	for slot := 0; len(args) > 0; slot++ {
		if slots>>slot&1 != 0 || slot == slotMask {
			needs.Uses[slot], args = args[0], args[1:]
		}
	}
	mayBeMemory := slots & (1 << slotRM)
	if op.has(tied) {
		needs.Tie = 1 << slotReg
	}
	if op.has(commutes) {
		mayBeMemory = slots
		needs.Tie *= slots
	}
	if op.has(registers) {
		mayBeMemory = 0
	}
	for slot := int8(slotRM); slot >= 0; slot-- {
		may := mayBeMemory>>slot&1 != 0 && in.memorySlot < 0
		if v := needs.Uses[slot]; v < 0 {
			needs.Uses[slot] = u.foldOperand(&u.deferred[-v-1], slot, may)
		}
		if v := needs.Uses[slot]; v == 0 {
			needs.Tie &^= 1 << slot
		} else if may && u.readableInMemory(v, op) {
			needs.Memory |= 1 << slot
		}
	}
	if in.memorySlot >= 0 {
		needs.Memory = 0
	}
	return needs
}

// foldOperand makes d the last instruction's memory operand if it can be, and otherwise returns its variable.
func (u unit) foldOperand(d *deferred, slot int8, may bool) variable {
	_, in := u.last()
	if read := d.read; read != nil {
		size := uint8(read.Mem.Bytes())
		if read.Op == ir.OpReadSplat {
			may = may && u.canBroadcast(in.op) && in.op.laneBytes() == size
		} else {
			may = may && size*max(read.Lanes, 1) == in.op.rm.bytes(u.width)
		}
		if !may {
			return u.Use(read)
		}
		d.address, in.broadcast = u.foldRead(read), read.Op == ir.OpReadSplat
	}
	u.setAddress(slot, d.address)
	return 0
}

// readableInMemory reports whether op could take v from where it is when it is in no register.
func (u unit) readableInMemory(v variable, op *opcode) bool {
	info, size := u.Vars[v], op.rm.bytes(u.width)
	if !info.Rematerialized {
		return info.Bytes >= size
	}
	switch recipe := u.Recipe(v); recipe.Kind {
	case isel.InFrame:
		return size <= recipe.Bytes || info.Bytes >= 16 && u.canBroadcast(op) && op.laneBytes() == recipe.Bytes
	case isel.InTable:
		return info.Bytes >= size
	default:
		return recipe.Kind == isel.Repeated
	}
}
