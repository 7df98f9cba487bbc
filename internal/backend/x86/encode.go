package x86

import (
	"encoding/binary"

	"github.com/kiln/kiln/internal/backend/link"
)

// operand is what goes in the r/m field: a register, or memory if reg is noReg.
type operand struct {
	reg, base, index reg
	scale            uint8
	broadcast        bool
	disp             int32
}

func direct(r reg) operand { return operand{reg: r, base: noReg, index: noReg} }

func memory(base reg, disp int32) operand {
	return operand{reg: noReg, base: base, index: noReg, disp: disp}
}

func (o operand) plus(index reg, scale uint8) operand {
	o.index, o.scale = index, scale
	return o
}

// fields is an instruction with its registers chosen.
type fields struct {
	op        *opcode
	rm        operand
	imm       int32
	width     uint8 // in bytes: 4 or 8 for general registers; 16, 32 or 64 for vectors
	reg, vvvv reg   // ignored if the form has none
	mask      uint8 // the number of a k register, or zero
	zeroing   bool
	lock      bool
}

// assembler encodes instructions.
type assembler struct{ link.Buffer }

// number is how r is encoded.
func number(r reg) byte {
	if r < xmm0 {
		return byte(r) & 15
	}
	return byte(r) & 31
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func (a *assembler) encode(f *fields) {
	op, start := f.op, len(a.Code)
	r, v, b, x := op.digit, byte(0), byte(0), byte(0)
	if op.reg != absent {
		r = number(f.reg)
	}
	if op.vvvv != absent {
		v = number(f.vvvv)
	}
	if f.rm.reg != noReg {
		b = number(f.rm.reg)
		x = b >> 4 << 3
	} else {
		b = number(f.rm.base)
		if f.rm.index != noReg {
			x = number(f.rm.index)
		}
	}
	w := bit(op.has(w1) || f.width == 8 && (op.rm == gpr || op.reg == gpr))
	isEVEX := op.has(evex) && (!op.has(vex) || (r|v|b|x) >= 16 || f.mask != 0 || f.rm.broadcast || f.length() == 2)
	scale := int32(1)
	prefix, space := byte(op.attrs&3), byte(op.attrs>>2&3)
	inverted := ^(r>>3&1<<7 | x>>3&1<<6 | b>>3&1<<5) & 0xe0
	switch {
	case isEVEX:
		w |= bit(op.has(evexW1))
		a.Code = append(a.Code, 0x62, inverted|^r&16|space, w<<7|^v&15<<3|4|prefix,
			bit(f.zeroing)<<7|f.length()<<5|bit(f.rm.broadcast)<<4|^(v|x)&16>>1|f.mask)
		scale = int32(f.memoryBytes())
	case op.has(vex) && inverted&0x60 == 0x60 && w == 0 && space == 1:
		a.Code = append(a.Code, 0xc5, inverted&0x80|^v&15<<3|f.length()<<2|prefix)
	case op.has(vex):
		a.Code = append(a.Code, 0xc4, inverted|space, w<<7|^v&15<<3|f.length()<<2|prefix)
	default:
		a.legacyPrefixes(f, w<<3|^inverted>>5)
	}
	short := op.has(shortImm) && f.imm == int32(int8(f.imm))
	a.Code = append(a.Code, op.code+2*bit(short))
	a.modRM(r&7<<3, &f.rm, scale)
	end := len(a.Code)
	if short || op.has(imm8|fourth) {
		a.Code = append(a.Code, byte(f.imm))
	} else if op.has(imm32) {
		a.int32(f.imm)
	}
	if f.rm.base == rip {
		a.Refer(int32(end-4), a.Position(), f.rm.disp)
	}
	if a.Listing != nil {
		a.Listing.Add(start, f.text(isEVEX))
	}
}

// length is the vector length field.
func (f *fields) length() byte {
	if f.op.reg == full || f.op.rm == full || f.op.index == full {
		return f.width >> 5
	}
	return bit(f.op.has(l1))
}

func (f *fields) memoryBytes() uint8 {
	if f.rm.broadcast {
		return f.op.laneBytes()
	}
	return f.op.rm.bytes(f.width)
}

func (a *assembler) legacyPrefixes(f *fields, rex byte) {
	if f.lock {
		a.Code = append(a.Code, 0xf0)
	}
	if prefix := f.op.attrs & 3; prefix != 0 {
		a.Code = append(a.Code, [...]byte{p66: 0x66, pF3: 0xf3, pF2: 0xf2}[prefix])
	}
	// Without REX, byte registers 4 to 7 would be the high bytes of the first four.
	if rex != 0 || f.op.reg == r8 && f.reg >= rsp || f.op.rm == r8 && f.rm.reg != noReg && f.rm.reg >= rsp {
		a.Code = append(a.Code, 0x40|rex)
	}
	if f.op.has(m0F) {
		a.Code = append(a.Code, 0x0f)
	}
}

// modRM writes the bytes that name an operand. A one-byte displacement counts in units of scale.
func (a *assembler) modRM(regField byte, o *operand, scale int32) {
	const withSIB, noIndex, needsDisp = 4, 4, 5
	if o.reg != noReg {
		a.Code = append(a.Code, 0xc0|regField|number(o.reg)&7)
		return
	}
	if o.base == rip {
		a.Code = append(a.Code, regField|needsDisp, 0, 0, 0, 0)
		return
	}
	base, mod, units := number(o.base)&7, byte(0x80), o.disp
	if scale > 1 {
		units /= scale
	}
	if o.disp == 0 && base != needsDisp {
		mod = 0
	} else if units*scale == o.disp && units == int32(int8(units)) {
		mod = 0x40
	}
	switch {
	case o.index != noReg:
		log := [...]byte{2: 1, 4: 2, 8: 3}[o.scale]
		a.Code = append(a.Code, mod|regField|withSIB, log<<6|number(o.index)&7<<3|base)
	case base == withSIB:
		a.Code = append(a.Code, mod|regField|withSIB, noIndex<<3|base)
	default:
		a.Code = append(a.Code, mod|regField|base)
	}
	switch mod {
	case 0x40:
		a.Code = append(a.Code, byte(units))
	case 0x80:
		a.int32(o.disp)
	}
}

func (a *assembler) int32(n int32) { a.Code = binary.LittleEndian.AppendUint32(a.Code, uint32(n)) }

// put encodes an instruction of two operands.
func (a *assembler) put(op *opcode, width uint8, r reg, rm operand) {
	a.encode(&fields{op: op, width: width, reg: r, rm: rm})
}

// put3 encodes an instruction that has a vvvv operand.
func (a *assembler) put3(op *opcode, width uint8, r, vvvv reg, rm operand) {
	a.encode(&fields{op: op, width: width, reg: r, vvvv: vvvv, rm: rm})
}

func (a *assembler) putImm(op *opcode, width uint8, rm operand, imm int32) {
	a.encode(&fields{op: op, width: width, rm: rm, imm: imm})
}

// raw writes an instruction that the table cannot describe.
func (a *assembler) raw(text string, code ...byte) {
	a.Listing.Add(len(a.Code), text)
	a.Code = append(a.Code, code...)
}

// moveImmediate sets a general register in the shortest way that leaves the flags alone.
func (a *assembler) moveImmediate(to reg, n uint64) {
	start, width := len(a.Code), uint8(4)
	switch {
	case n>>32 == 0:
		if to >= 8 {
			a.Code = append(a.Code, 0x41)
		}
		a.Code = append(a.Code, 0xb8|byte(to)&7)
		a.int32(int32(n))
	case int64(n) == int64(int32(n)):
		a.putImm(movImm, 8, direct(to), int32(n))
		return
	default:
		width = 8
		a.Code = binary.LittleEndian.AppendUint64(append(a.Code, 0x48|byte(to)>>3, 0xb8|byte(to)&7), n)
	}
	if a.Listing != nil {
		a.Listing.Add(start, "mov "+registerName(to, gpr, width)+", "+hex(int64(n)))
	}
}

// label is a place within one expanded instruction.
type label struct {
	at   int
	far  bool
	name byte // a digit, as GNU as has them for local labels
}

func shortJump(c condition) byte {
	if c == always {
		return 0xeb
	}
	return 0x70 | byte(c)
}

func (a *assembler) localJump(c condition, name, direction byte, distance int) {
	if a.Listing != nil {
		a.Listing.Add(len(a.Code), "j"+conditionNames[c]+" "+string([]byte{name, direction}))
	}
	a.Code = append(a.Code, shortJump(c), byte(distance))
}

// jumpAhead starts a jump that land ends.
func (a *assembler) jumpAhead(c condition, name byte) label {
	a.localJump(c, name, 'f', 0)
	return label{at: len(a.Code), name: name}
}

// jumpFarAhead is jumpAhead, on a condition, over more than 127 bytes.
func (a *assembler) jumpFarAhead(c condition, name byte) label {
	a.raw("j"+conditionNames[c]+" "+string(name)+"f", 0x0f, 0x80|byte(c), 0, 0, 0, 0)
	return label{at: len(a.Code), far: true, name: name}
}

func (a *assembler) land(l label) {
	if distance := len(a.Code) - l.at; l.far {
		binary.LittleEndian.PutUint32(a.Code[l.at-4:], uint32(distance))
	} else {
		a.Code[l.at-1] = byte(distance)
	}
	a.here(l.name)
}

// here marks a place for jumpBack.
func (a *assembler) here(name byte) label {
	a.Listing.Label(name)
	return label{at: len(a.Code), name: name}
}

func (a *assembler) jumpBack(c condition, l label) { a.localJump(c, l.name, 'b', l.at-len(a.Code)-2) }
