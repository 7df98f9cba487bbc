package x86

import "github.com/kiln/kiln/internal/backend/regalloc"

type (
	reg      = regalloc.Reg
	variable = regalloc.Var
)

// The registers, as the allocator numbers them. The low five bits are what is encoded, except for masks.
const (
	rax   reg = 0
	rcx   reg = 1
	rdx   reg = 2
	rsp   reg = 4
	rbp   reg = 5 // holds the frame
	k0    reg = 16
	xmm0  reg = 32
	rip   reg = 64 // as a base, stands for the start of the constant pool
	noReg     = regalloc.NoReg
)

// kind is what an operand may be. Sizes that it does not fix follow from the instruction's width.
type kind uint8

const (
	absent kind = iota
	gpr
	r8
	r16
	r32
	r64
	r32m8 // a 32-bit register, or a byte of memory
	r32m16
	pointer // memory that is not read
	kreg
	full // a vector of the instruction's width
	half
	quarter
	x1 // an xmm register, or this many bytes of memory
	x2
	x4
	x8
	x16
	y32
)

var kindBytes = [...]uint8{
	r8: 1, r16: 2, r32: 4, r64: 8, r32m8: 1, r32m16: 2, kreg: 2, x1: 1, x2: 2, x4: 4, x8: 8, x16: 16, y32: 32,
}

// bytes is the operand's size in memory.
func (k kind) bytes(width uint8) uint8 {
	switch k {
	case gpr, full:
		return width
	case half:
		return width / 2
	case quarter:
		return width / 4
	}
	return kindBytes[k]
}

func (k kind) class() regalloc.Class {
	switch {
	case k == kreg:
		return regalloc.Mask
	case k > kreg:
		return regalloc.Vector
	}
	return regalloc.Integer
}

// field is a place for an operand in the encoding.
type field uint8

const (
	nowhere field = iota
	inReg
	inVVVV
	inRM
)

// form gives the operands of an instruction.
type form struct {
	reg, vvvv, rm kind
	result        field
	index         kind // of a gather or scatter
}

func rvm(k kind) form             { return form{reg: k, vvvv: k, rm: k, result: inReg} }
func rm(to, from kind) form       { return form{reg: to, rm: from, result: inReg} }
func mr(to, from kind) form       { return form{reg: from, rm: to, result: inRM} }
func vm(k kind) form              { return form{vvvv: k, rm: k, result: inVVVV} }
func three(to, a, b kind) form    { return form{reg: to, vvvv: a, rm: b, result: inReg} }
func compares(first, b kind) form { return form{reg: first, rm: b} }

func (f *form) resultKind() kind { return [...]kind{absent, f.reg, f.vvvv, f.rm}[f.result] }

// attrs say how an instruction is encoded and how its operands behave.
type attrs uint32

const (
	p66 attrs = 1 // the low two bits are the prefix, as VEX encodes it
	pF3 attrs = 2
	pF2 attrs = 3

	m0F   attrs = 1 << 2 // the next two are the opcode map
	m0F38 attrs = 2 << 2
	m0F3A attrs = 3 << 2
)

const (
	vex attrs = 1 << (4 + iota) // without this or evex, the encoding is the legacy one
	evex
	w1     // W is set
	evexW1 // W is set under EVEX only
	l1     // L is set although no operand is a ymm register
	lane4  // under EVEX, memory may be one 32-bit element for all lanes, and masks have a bit for each 32
	lane8
	imm8
	imm32       // of the operand's size but at most 32 bits
	shortImm    // the opcode has a twin, two above it, for an immediate that fits a byte
	fourth      // a register in the immediate's high bits
	tied        // the result's register is also the first operand
	commutes    // the operands may change places; a conditional instruction then takes the opposite condition
	conditional // the condition is added to the opcode and to the name
	registers   // no operand may be memory
	vvvvLast    // assembly text has vvvv after r/m
	rmFirst     // assembly text has r/m first although it is no result
	falseOutput // see tuning.falseOutputs

	both   = vex | evex
	dwords = lane4
	qwords = lane8 | evexW1
)

// opcode is a row of the instruction table, or stands for a fixed sequence if it has expand.
type opcode struct {
	name     string
	evexName string // if it differs
	attrs
	form
	code   byte
	digit  uint8 // fills the reg field when no operand does
	expand func(e *emitter, in *instr, at *regalloc.Assignment)
}

func (a attrs) has(b attrs) bool { return a&b != 0 }

// laneBytes is the size of a broadcast element, or zero.
func (a attrs) laneBytes() uint8 { return uint8(a / lane4 & 3 * 4) }

func def(name string, a attrs, code byte, f form) *opcode {
	return &opcode{name: name, attrs: a, code: code, form: f}
}

func (o *opcode) slash(digit uint8) *opcode {
	o.digit = digit
	return o
}

func (o *opcode) renamed(evexName string) *opcode {
	o.evexName = evexName
	return o
}

// condition is a test of the flags, as it is encoded.
type condition uint8

const (
	below condition = iota + 2
	aboveOrEqual
	equal
	notEqual
	belowOrEqual
	above
	negative
	notNegative
	unordered
	ordered
	less
	greaterOrEqual
	lessOrEqual
	greater
	always
)

var conditionNames = [...]string{
	"o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g", "mp",
}

func (c condition) not() condition { return c ^ 1 }

// swapped is the condition for the same comparison with its operands the other way around.
func (c condition) swapped() condition {
	switch c {
	case below, aboveOrEqual, belowOrEqual, above:
		return below + above - c
	case less, greaterOrEqual, lessOrEqual, greater:
		return less + greater - c
	}
	return c
}
