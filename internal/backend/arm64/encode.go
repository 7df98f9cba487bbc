package arm64

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/backend/link"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

type (
	reg      = regalloc.Reg
	variable = regalloc.Var
)

// The registers that are not given out. Besides these, x18 is the platform's, x28 is Go's and x29 stays a valid
// frame pointer.
const (
	x16   reg = 16 // this and the next are scratch, within one instruction's expansion
	x17   reg = 17
	pool  reg = 26
	frame reg = 27
	lr    reg = 30
	sp    reg = 31
	v0    reg = 32
	noReg     = regalloc.NoReg

	freeIntegers regalloc.Set = 0xffff | 0x7f<<19
)

// condition is a test of the flags, as it is encoded.
type condition uint8

const (
	eq condition = iota
	ne
	hs
	lo
	mi
	_
	_
	_
	hi
	ls
	ge
	lt
	gt
	le
)

var conditionNames = [...]string{"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"}

func (c condition) not() condition { return c ^ 1 }

// form is an instruction without its registers.
type form struct {
	op   *opcode
	word uint32
	i    int64 // for the text, as is j
	j    uint8
	wide bool
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func log2(n int) uint8 { return uint8(bits.TrailingZeros(uint(n))) }

// of is the instruction for elements of type t.
func (op *opcode) of(t ir.Type) form {
	return form{op: op, word: op.word ^ op.wide*uint32(t.Bytes()/8), wide: t.Bytes() == 8}
}

// plain is an instruction that has one size.
func (op *opcode) plain() form { return op.of(ir.I32) }

// with adds an immediate, given as the text has it and as it is encoded.
func (f form) with(i int64, encoded uint32) form {
	f.i, f.word = i, f.word|encoded
	return f
}

func (f form) when(c condition) form { return f.with(int64(c), uint32(c)<<12) }

// lane picks an element of the instruction's size.
func (f form) lane(i int) form { return f.with(int64(i), uint32(i)<<(19+bit(f.wide))) }

// shift is a vector shift by a constant, which is not zero if it is to the right.
func shift(op *opcode, t ir.Type, count int) form {
	width, f := 8*t.Bytes(), op.of(t)
	if op == &shl {
		return f.with(int64(count), uint32(width+count)<<16)
	}
	return f.with(int64(count), uint32(2*width-count)<<16)
}

// arithmeticImmediate encodes n, or else its negation, for an addition or comparison.
func arithmeticImmediate(op, opposite *opcode, t ir.Type, n int64) (form, bool) {
	if n < 0 {
		op, n = opposite, -n
	}
	if n&^0xfff == 0 {
		return op.of(t).with(n, uint32(n)<<10), true
	}
	return op.of(t).with(n, uint32(n>>12)<<10|1<<22), n&^0xfff000 == 0
}

// logicalImmediate encodes a run of ones, which may wrap around.
func logicalImmediate(op *opcode, t ir.Type, n uint64) (form, bool) {
	width, ones := 8*t.Bytes(), bits.OnesCount64(n)
	start := bits.TrailingZeros64(n &^ ir.Eval(ir.OpRotl, t, t, n, 1, 0))
	ok := ones > 0 && ones < width && ir.Eval(ir.OpRotl, t, t, 1<<ones-1, uint64(start), 0) == n
	return op.of(t).with(int64(n), uint32(-start&(width-1))<<16|uint32(ones-1)<<10), ok
}

// assembler encodes instructions.
type assembler struct {
	link.Buffer
	// last is the previous instruction if that moved a whole vector, and so may become half of a pair.
	last struct {
		end     int
		op      *transfer
		r, base reg
		disp    int32
	}
}

// operands are the registers in the d, n, m and a fields, or noReg.
type operands [4]reg

func (a *assembler) word(w uint32) { a.Code = binary.LittleEndian.AppendUint32(a.Code, w) }

func (a *assembler) encode(f form, regs operands) {
	if a.Listing != nil {
		a.Listing.Add(len(a.Code), f.text(regs))
	}
	for k, r := range regs {
		if r != noReg {
			f.word |= uint32(r&31) << [...]int{0, 5, 16, 10}[k]
		}
	}
	a.word(f.word)
}

// put encodes an instruction with these registers from the d field on.
func (a *assembler) put(f form, regs ...reg) {
	all := operands{noReg, noReg, noReg, noReg}
	copy(all[:], regs)
	a.encode(f, all)
}

// raw writes an instruction that the table cannot describe.
func (a *assembler) raw(text string, word uint32) {
	a.Listing.Add(len(a.Code), text)
	a.word(word)
}

func (f form) text(regs operands) string {
	var out strings.Builder
	size := bit(f.wide)
	for text := f.op.text; text != ""; text = text[1:] {
		switch c := text[0]; c {
		case 'T':
			out.WriteString([...]string{"4s", "2d"}[size])
		case 'E':
			out.WriteByte("sd"[size])
		case 'C':
			out.WriteString(conditionNames[f.i])
		case 'I':
			out.WriteString(strconv.FormatInt(f.i, 10))
		case 'J':
			out.WriteString(strconv.Itoa(int(f.j)))
		case 'R', 'F', 'W', 'X', 'B', 'H', 'S', 'D', 'Q', 'V':
			switch c {
			case 'R':
				c = "WX"[size]
			case 'F':
				c = "SD"[size]
			}
			text = text[1:]
			out.WriteString(registerName(c, regs[strings.IndexByte("dnma", text[0])]))
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

func registerName(letter byte, r reg) string {
	if r == sp {
		return "sp"
	}
	return string(letter+'a'-'A') + strconv.Itoa(int(r&31))
}

// moveImmediate sets a general register, sixteen bits at a time.
func (a *assembler) moveImmediate(to reg, n uint64) {
	op, background := &movz, uint16(0)
	if int64(n) < 0 && int64(n) >= -1<<32 {
		op, background = &movn, 0xffff
	}
	for at := 0; at < 64; at += 16 {
		part := uint16(n >> at)
		if part == background && (op == &movk || at < 48) {
			continue
		}
		if op == &movn {
			part = ^part
		}
		f := op.plain().with(int64(part), uint32(part)<<5|uint32(at/16)<<21)
		f.j, op = uint8(at), &movk
		a.put(f, to)
	}
}

// offset sets to to base+n. Either may be sp. It may use x16.
func (a *assembler) offset(to, base reg, n int64) {
	if f, ok := arithmeticImmediate(&addImm, &subImm, ir.I64, n); ok {
		a.put(f, to, base)
		return
	}
	a.moveImmediate(x16, uint64(n))
	a.put(addToSP.plain(), to, base, x16)
}

// reaches reports whether a transfer can hold this displacement.
func (t *transfer) reaches(disp int64) bool { return t.isScaled(disp) || disp >= -256 && disp < 256 }

func (t *transfer) isScaled(disp int64) bool {
	return disp >= 0 && disp&(1<<t.log-1) == 0 && disp>>t.log < 4096
}

func (a *assembler) transferText(t *transfer, unscaled, address string) string {
	if a.Listing == nil {
		return ""
	}
	return t.verb + unscaled + t.rest + ", " + address
}

// transfer loads or stores r at any displacement. It may use x16.
func (a *assembler) transfer(t *transfer, r, base reg, disp int32) {
	if t.log == 4 && a.pair(t, r, base, disp) {
		return
	}
	if !t.reaches(int64(disp)) {
		a.offset(x16, base, int64(disp))
		base, disp = x16, 0
	}
	op := opcode{text: a.transferText(t, "", "[Xn, I]"), word: t.word | 1<<24 | uint32(disp>>t.log)<<10}
	if !t.isScaled(int64(disp)) {
		op = opcode{text: a.transferText(t, "u", "[Xn, I]"), word: t.word | uint32(disp&511)<<12}
	}
	a.put(op.plain().with(int64(disp), 0), r, base)
	a.last.end, a.last.op, a.last.r, a.last.base, a.last.disp = len(a.Code), t, r, base, disp
}

// transferIndexed loads or stores r at base plus index, which is scaled by the size if scaled is set.
func (a *assembler) transferIndexed(t *transfer, r, base, index reg, scaled bool) {
	const registerOffset = 0x206800
	op := opcode{text: a.transferText(t, "", "[Xn, Xm]"), word: t.word | registerOffset}
	if scaled {
		op = opcode{text: a.transferText(t, "", "[Xn, Xm, lsl I]"), word: op.word | 1<<12}
	}
	a.put(op.plain().with(int64(t.log), 0), r, base, index)
}

// pair merges a transfer of a vector with the one before it, if they are neighbours in memory.
func (a *assembler) pair(t *transfer, r, base reg, disp int32) bool {
	last := &a.last
	if last.end != len(a.Code) || last.op != t || last.base != base || last.r == r || disp != last.disp+16 ||
		last.disp%16 != 0 || last.disp < -1024 || last.disp > 1008 {
		return false
	}
	op := &ldp
	if t.verb == "st" {
		op = &stp
	}
	a.Code = a.Code[:len(a.Code)-4]
	a.Listing.Retract()
	a.encode(op.plain().with(int64(last.disp), uint32(last.disp/16&127)<<15), operands{last.r, base, noReg, r})
	last.op = nil
	return true
}

// jump is a conditional branch without its distance: b.cond, cbz, cbnz or tbz.
type jump struct {
	word uint32
	text string // up to its label; only for a listing
}

const (
	wordB     = 0x14000000
	wordBCond = 0x54000000
	wordCBZ   = 0x34000000
	wordTBZ   = 0x36000000
)

func (a *assembler) jumpIf(c condition) jump {
	if a.Listing == nil {
		return jump{word: wordBCond | uint32(c)}
	}
	return jump{wordBCond | uint32(c), "b." + conditionNames[c] + " "}
}

// jumpOnZero is taken if r is zero, for eq, or if it is not, for ne.
func (a *assembler) jumpOnZero(c condition, r reg, wide bool) jump {
	j := jump{word: wordCBZ | uint32(c)<<24 | uint32(bit(wide))<<31 | uint32(r)}
	if a.Listing != nil {
		j.text = [...]string{"cbz ", "cbnz "}[c] + registerName("WX"[bit(wide)], r) + ", "
	}
	return j
}

func (a *assembler) jumpOnClearBit(r reg, i int) jump {
	j := jump{word: wordTBZ | uint32(i)<<19 | uint32(r)}
	if a.Listing != nil {
		j.text = "tbz " + registerName('W', r) + ", " + strconv.Itoa(i) + ", "
	}
	return j
}

var always = jump{wordB, "b "}

// at completes the jump. A tbz only ever goes a little way forwards.
func (j jump) at(distance int32) uint32 {
	if j.word == wordB {
		return wordB | uint32(distance/4)&(1<<26-1)
	}
	return j.word | uint32(distance/4)&(1<<19-1)<<5
}

// label is a place within one expanded instruction.
type label struct {
	jump
	at   int
	name byte // a digit, as GNU as has them for local labels
}

// jumpAhead starts a jump that land ends.
func (a *assembler) jumpAhead(j jump, name byte) label {
	a.localJump(j, name, 'f', 0)
	return label{j, len(a.Code) - 4, name}
}

func (a *assembler) localJump(j jump, name, direction byte, distance int) {
	if a.Listing != nil {
		j.text += string([]byte{name, direction})
	}
	a.raw(j.text, j.at(int32(distance)))
}

func (a *assembler) land(l label) {
	binary.LittleEndian.PutUint32(a.Code[l.at:], l.jump.at(int32(len(a.Code)-l.at)))
	a.here(l.name)
}

// here marks a place for jumpBack.
func (a *assembler) here(name byte) label {
	a.last.op = nil
	a.Listing.Label(name)
	return label{at: len(a.Code), name: name}
}

func (a *assembler) jumpBack(j jump, l label) { a.localJump(j, l.name, 'b', l.at-len(a.Code)) }
