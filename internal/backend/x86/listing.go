package x86

import (
	"fmt"
	"strconv"
	"strings"
)

// text is the instruction in the Intel syntax of GNU as.
func (f *fields) text(isEVEX bool) string {
	op := f.op
	name := op.name
	if isEVEX && op.evexName != "" {
		name = op.evexName
	}
	if f.lock {
		name = "lock " + name
	}
	order := [...]field{inReg, inVVVV, inRM}
	if op.result == inRM || op.has(rmFirst) {
		order = [...]field{inRM, inVVVV, inReg}
	} else if op.has(vvvvLast) {
		order = [...]field{inReg, inRM, inVVVV}
	}
	var operands []string
	for _, which := range order {
		switch {
		case which == inReg && op.reg != absent:
			operands = append(operands, registerName(f.reg, op.reg, f.width))
		case which == inVVVV && op.vvvv != absent:
			operands = append(operands, registerName(f.vvvv, op.vvvv, f.width))
		case which == inRM:
			operands = append(operands, f.rmText())
		}
	}
	if f.mask != 0 {
		operands[0] += fmt.Sprintf("{k%d}", f.mask)
	}
	if f.zeroing {
		operands[0] += "{z}"
	}
	if op.has(fourth) {
		operands = append(operands, registerName(xmm0+reg(f.imm>>4), full, f.width))
	} else if op.has(imm8 | imm32) {
		operands = append(operands, hex(int64(f.imm)))
	}
	return name + " " + strings.Join(operands, ", ")
}

var sizeNames = [...]string{1: "byte", 2: "word", 4: "dword", 8: "qword", 16: "xmmword", 32: "ymmword", 64: "zmmword"}

func (f *fields) rmText() string {
	o := f.rm
	if o.reg != noReg {
		return registerName(o.reg, f.op.rm, f.width)
	}
	text := "rip+pool"
	if o.base != rip {
		text = registerName(o.base, r64, 0)
	}
	if o.index != noReg {
		text += fmt.Sprintf("+%s*%d", registerName(o.index, max(f.op.index, r64), f.width), o.scale)
	}
	if o.disp != 0 {
		text += fmt.Sprintf("%+d", o.disp)
	}
	text = "[" + text + "]"
	if o.broadcast {
		text += fmt.Sprintf("{1to%d}", f.op.rm.bytes(f.width)/f.op.laneBytes())
	}
	if f.op.rm == pointer {
		return text
	}
	return sizeNames[f.memoryBytes()] + " ptr " + text
}

func registerName(r reg, k kind, width uint8) string {
	size, n := k.bytes(width), strconv.Itoa(int(number(r)))
	if k == r32m8 || k == r32m16 {
		size = 4
	}
	switch {
	case r >= xmm0:
		return [...]string{"xmm", "ymm", "zmm"}[size/32] + n
	case r >= k0:
		return "k" + n
	case r >= 8:
		return "r" + n + [...]string{1: "b", 2: "w", 4: "d", 8: ""}[size]
	}
	name := [...]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}[r]
	if size == 1 {
		return strings.TrimSuffix(name, "x") + "l"
	}
	return [...]string{4: "e", 8: "r"}[size] + name
}

// hex gives small numbers in decimal and the others in hexadecimal.
func hex(n int64) string {
	if n > -4096 && n <= 4096 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%#x", n)
}
