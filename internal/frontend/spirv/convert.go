package spirv

// Conversions and bit casts.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

var roundingSuffixes = []string{"_rte", "_rtz", "_rtp", "_rtn"}

func roundingSuffix(in instruction, mode uint32) string {
	in.require(mode < uint32(len(roundingSuffixes)), "a rounding mode")
	return roundingSuffixes[mode]
}

// conversion is the kinds that an instruction converts between, and whether each is signed if it is an integer.
type conversion struct {
	from, to             kind
	fromSigned, toSigned bool
}

var conversions = map[opcode]conversion{
	opConvertFToU: {floatKind, intKind, true, false}, opConvertFToS: {floatKind, intKind, true, true},
	opConvertSToF: {intKind, floatKind, true, true}, opConvertUToF: {intKind, floatKind, false, true},
	opUConvert: {intKind, intKind, false, false}, opSConvert: {intKind, intKind, true, true},
	opSatConvertSToU: {intKind, intKind, true, false}, opSatConvertUToS: {intKind, intKind, false, true},
	opFConvert:      {floatKind, floatKind, true, true},
	opConvertPtrToU: {from: pointerKind, to: intKind}, opConvertUToPtr: {from: intKind, to: pointerKind},
	opConvertFToBF16: {from: floatKind, to: intKind}, opConvertBF16ToF: {from: intKind, to: floatKind},
}

type narrowInteger struct {
	bits     int
	isSigned bool
}

var narrowIntegers = map[narrowInteger]ir.Mem{
	{8, true}: ir.MemS8, {8, false}: ir.MemU8, {16, true}: ir.MemS16, {16, false}: ir.MemU16,
}

func (f *function) convert(in instruction, t *typ) []*ir.Value {
	if in.op == opBitcast {
		return f.bitcast(in, f.operand(in, 0), t)
	}
	c, found := conversions[in.op]
	if !found {
		in.refuse()
	}
	v := f.operandOf(c.from, in, 0)
	from, to := v.component(), t.component()
	in.require(to.kind == c.to, "a result of another type")
	suffix := ""
	if in.op == opSatConvertSToU || in.op == opSatConvertUToS ||
		c.to == intKind && f.isDecorated(f.result, decorationSaturated) {
		suffix = "_sat"
	}
	if mode, isGiven := f.decoration(f.result, decorationRounding); isGiven {
		suffix += roundingSuffix(in, mode.word(0))
	}
	if suffix != "" || to.isHalf() && from.kind == floatKind && from.bits == 64 {
		return f.builtin(in, "convert_"+to.spell(c.toSigned)+suffix, c.fromSigned, t, v)
	}
	return f.each(in, t, func(x ...*ir.Value) *ir.Value {
		if in.op == opConvertFToBF16 || in.op == opConvertBF16ToF {
			in.require(min(from.bits, to.bits) == 16 && max(from.bits, to.bits) == 32, "a float and 16 bits")
			return f.convertBrainFloat(x[0])
		}
		return f.convertScalar(x[0], from, to, c)
	}, v)
}

func (f *function) convertScalar(x *ir.Value, from, to *typ, c conversion) *ir.Value {
	switch {
	case c.from == pointerKind:
		return f.resize(f.pointerBits(x), longType, to, false)
	case c.to == pointerKind:
		return f.pointerFromBits(f.resize(x, from, longType, false))
	case c.from == intKind && c.to == intKind:
		return f.resize(x, from, to, c.fromSigned)
	}
	x = f.widen(x, from, c.fromSigned)
	op, target := ir.OpFConvert, to.carrier()
	if to.isHalf() {
		target = ir.F32 // An integer that this must round is far beyond the range of half.
	}
	switch { // A narrow unsigned integer fits in a signed one, whose conversions are quicker.
	case c.from == intKind && (c.fromSigned || int64(from.bits) < x.Type.Bits()):
		op = ir.OpSToF
	case c.from == intKind:
		op = ir.OpUToF
	case c.to == intKind && (c.toSigned || int64(to.bits) < target.Bits()):
		op = ir.OpFToS
	case c.to == intKind:
		op = ir.OpFToU
	case x.Type == target:
		return f.narrow(x, to)
	}
	if x = build.Convert(f.Builder, op, target, x); c.to == intKind {
		f.mustFit(x, narrowIntegers[narrowInteger{to.bits, c.toSigned}])
	}
	return f.narrow(x, to)
}

// resize converts between integers.
func (f *function) resize(x *ir.Value, from, to *typ, signed bool) *ir.Value {
	if !signed || to.bits <= from.bits {
		if x = build.Resize(f.Builder, to.carrier(), x); to.bits >= from.bits {
			return x
		}
	} else if x = f.extend(x, from); x.Type != to.carrier() {
		x = build.Convert(f.Builder, ir.OpSExt, ir.I64, x)
	}
	return f.wrap(x, to)
}

// convertBrainFloat converts between a float and the 16 bits of a bfloat16, rounding to nearest even.
func (f *function) convertBrainFloat(x *ir.Value) *ir.Value {
	if x.Type == ir.I32 {
		return build.Bitcast(f.Builder, ir.F32, f.opImm(ir.OpShl, x, 16))
	}
	bits := build.Bitcast(f.Builder, ir.I32, x)
	high := f.opImm(ir.OpShrU, bits, 16)
	rounded := f.op(ir.OpAdd, f.opImm(ir.OpAdd, bits, 0x7fff), f.opImm(ir.OpAnd, high, 1))
	return f.op(ir.OpSelect, f.op(ir.OpFNe, x, x), f.opImm(ir.OpOr, high, 0x40), f.opImm(ir.OpShrU, rounded, 16))
}

// bitcast regroups the bits of a scalar or vector.
func (f *function) bitcast(in instruction, v value, t *typ) []*ir.Value {
	from, to := v.component(), t.component()
	if from.kind == to.kind && from.kind > floatKind && from.isScalar() {
		return v.parts
	}
	fromWord, toWord := wordFor(in, from), wordFor(in, to)
	in.require(int64(fromWord.bits)*v.count == int64(toWord.bits)*t.count, "types of one size")
	results := make([]*ir.Value, t.count)
	for i := range results {
		start := i * toWord.bits
		var word *ir.Value
		for at := start / fromWord.bits * fromWord.bits; at < start+toWord.bits; at += fromWord.bits {
			piece := f.opImm(ir.OpShrU, f.toBits(v.parts[at/fromWord.bits]), int64(max(start-at, 0)))
			piece = f.opImm(ir.OpShl, build.Resize(f.Builder, toWord.carrier(), piece), int64(max(at-start, 0)))
			if word != nil {
				piece = f.op(ir.OpOr, word, piece)
			}
			word = piece
		}
		if toWord.bits%fromWord.bits != 0 {
			word = f.wrap(word, toWord)
		}
		results[i] = f.fromBits(word, to.carrier())
	}
	return results
}

// wordFor is the integer type that has a scalar's bits.
func wordFor(in instruction, t *typ) *typ {
	if in.require(t.kind <= pointerKind, "numbers or pointers"); t.kind == pointerKind {
		return longType
	}
	return numberType(intKind, t.bits)
}

func (f *function) toBits(x *ir.Value) *ir.Value {
	switch x.Type {
	case ir.Bool:
		return f.fromBool(x)
	case ir.Ptr:
		return f.pointerBits(x)
	}
	return build.Bitcast(f.Builder, wordOf(int64(x.Type.Bytes())).Type(), x)
}

func (f *function) fromBits(x *ir.Value, t ir.Type) *ir.Value {
	switch t {
	case ir.Bool:
		return f.opImm(ir.OpNe, x, 0)
	case ir.Ptr:
		return f.pointerFromBits(x)
	}
	return build.Bitcast(f.Builder, t, x)
}
