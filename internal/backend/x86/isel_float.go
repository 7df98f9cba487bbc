package x86

import (
	"math"

	"github.com/kiln/kiln/internal/ir"
)

// The immediates of vround, which also keep it from reporting an inexact result.
const (
	roundToEven = 8 + iota
	roundDown
	roundUp
	roundToZero
)

// An integer below 2^52 in the low bits of these doubles adds itself, or 2^32 times itself.
const (
	twoTo52 = 0x4330000000000000
	twoTo84 = 0x4530000000000000
)

// selectFloatMath handles arithmetic on floats, both scalars and vectors.
func selectFloatMath(s *selector, v *ir.Value) variable {
	u, t := s.unitOf(v), v.Type
	switch v.Op {
	case ir.OpFAdd:
		return u.direct(vadd.of(v), v)
	case ir.OpFSub:
		return u.direct(vsub.of(v), v)
	case ir.OpFMul:
		return u.direct(vmul.of(v), v)
	case ir.OpFDiv:
		return u.direct(vdiv.of(v), v)
	case ir.OpFMin:
		return u.direct(vmin.of(v), v)
	case ir.OpFMax:
		return u.direct(vmax.of(v), v)
	case ir.OpFma:
		return selectFma(u, v)
	case ir.OpFNeg:
		return u.op(vxor.of(t), s.useOnce(v.Args[0]), u.each(t, t.SignBit()))
	case ir.OpFAbs:
		return u.op(vand.of(t), s.useOnce(v.Args[0]), u.each(t, t.SignBit()-1))
	case ir.OpSqrt:
		return u.unary(vsqrt.of(v), 0, v.Args[0])
	case ir.OpFloor, ir.OpCeil, ir.OpFTrunc, ir.OpRint:
		return u.unary(vround.of(v), [...]int32{roundDown, roundUp, roundToZero, roundToEven}[v.Op-ir.OpFloor], v.Args[0])
	}
	switch {
	case v.Op != ir.OpRsqrtEstimate || t != ir.F32:
		return s.Refuse(v)
	case s.avx512:
		return u.unary(vrsqrt14.of(v), 0, v.Args[0])
	}
	return u.unary(vrsqrt.of(v), 0, v.Args[0])
}

// unary gives a scalar instruction its operand twice, so that the lanes it passes through wait for nothing else.
func (u unit) unary(op *opcode, imm int32, x *ir.Value) variable {
	if op.vvvv != absent {
		return u.opImm(op, imm, u.Use(x), u.Use(x))
	}
	return u.opImm(op, imm, u.useOnce(x))
}

func selectFma(u unit, v *ir.Value) variable {
	var args [3]variable
	var negated [3]bool
	for i, arg := range v.Args {
		if negated[i] = arg.Op == ir.OpFNeg; !negated[i] {
			args[i] = u.useOnce(arg)
		} else if u.Foldable(arg) {
			args[i] = u.useOnce(arg.Args[0])
		} else {
			args[i] = u.Use(arg.Args[0])
		}
	}
	return u.op(vfma[bit(negated[2])+2*bit(negated[0] != negated[1])].of(v), args[2], args[0], args[1])
}

func selectConversion(s *selector, v *ir.Value) variable {
	if v.Lanes == 0 {
		return selectScalarConversion(s, v)
	}
	x := v.Args[0]
	u, from := s.wide(max(s.unitOf(v).width, s.unitOf(x).width)), x.Type.Bytes()/8
	switch v.Op {
	case ir.OpSExt:
		return u.direct(vpmovsxdq, v)
	case ir.OpZExt:
		return u.direct(vpmovzxdq, v)
	case ir.OpTrunc:
		return u.truncate(s.Use(x))
	case ir.OpFToS:
		if x.Op == ir.OpRint && x.Type == ir.F32 && v.Type == ir.I32 {
			return u.op(vtoNearest, s.Use(x.Args[0]))
		}
		return u.direct(vtoSigned[from].of(v.Type), v)
	case ir.OpFConvert:
		return u.direct(vconvert.packed[from], v)
	case ir.OpHalfToFloat:
		if s.Is(x, ir.OpRead) && (x.Mem == ir.MemU16 || x.Mem == ir.MemS16) && len(x.Args) == 2 && s.UnchangedSince(x) {
			return u.op(vcvtph2ps, s.at(s.foldRead(x)))
		}
		return u.op(vcvtph2ps, u.narrow(s.Use(x), 2))
	case ir.OpFloatToHalf:
		return u.op(vextend[ir.MemU16], u.op(vcvtps2ph, s.Use(x)))
	}
	signed, op := v.Op == ir.OpSToF, vfromUnsigned[from].of(v.Type)
	if signed {
		op = vfromSigned[from].of(v.Type)
	}
	switch {
	case u.has(op):
		return u.direct(op, v)
	case x.Type == ir.I64 && v.Type == ir.F64:
		return u.doublesFrom64(s.Use(x), signed)
	case x.Type == ir.I64:
		return u.op(vconvert.packed[1], u.doublesFrom64(u.roundToOdd(s.Use(x), signed), signed))
	case v.Type == ir.F64:
		return u.doublesFrom32(s.Use(x), false)
	}
	high := u.op(vfromSigned[0][0], u.opImm(vpsrl[0], 16, s.Use(x)))
	low := u.op(vfromSigned[0][0], u.op(vpand[0], s.Use(x), u.each(ir.I32, 0xffff)))
	return u.op(vfma[0].packed[0], low, high, u.each(ir.F32, ir.FloatBits(ir.F32, 1<<16)))
}

func (u unit) doublesFrom32(x variable, signed bool) variable {
	switch {
	case signed:
		return u.op(vfromSigned[0][1], x)
	case u.avx512:
		return u.op(vfromUnsigned[0][1], x)
	}
	return u.op(vsub.packed[1], u.op(vpor[1], u.op(vpmovzxdq, x), u.repeat(twoTo52)), u.repeat(twoTo52))
}

// doublesFrom64 makes an exact double of each half, and rounds only in adding them.
func (u unit) doublesFrom64(x variable, signed bool) variable {
	highBits := twoTo84 | uint64(bit(signed))<<31
	high := u.op(vpxor[1], u.high32(x), u.repeat(highBits))
	low := u.opImm(vpblendd, 0xaa, x, u.repeat(twoTo52))
	bias := math.Float64bits(math.Float64frombits(highBits) + 1<<52)
	return u.op(vadd.packed[1], u.op(vsub.packed[1], high, u.repeat(bias)), low)
}

// roundToOdd folds the bits that a double cannot hold into one that it can, so that a second rounding is harmless.
func (u unit) roundToOdd(x variable, signed bool) variable {
	const exactBits = 53
	biased, shift, lost := x, int32(exactBits), u.repeat(1<<(64-exactBits)-1)
	if signed {
		biased, shift = u.op(vpadd[1], x, u.repeat(1<<exactBits)), exactBits+1
	}
	exact := u.op(vpcmpeq[1], u.opImm(vpsrl[1], shift, biased), u.repeat(0))
	sticky := u.op(vpadd[1], u.op(vpand[1], x, lost), lost)
	return u.op(vblendvps, u.op(vpandn[1], lost, u.op(vpor[1], x, sticky)), x, exact)
}

func selectScalarConversion(s *selector, v *ir.Value) variable {
	x, u := v.Args[0], s.wide(16)
	from := x.Type.Bytes() / 8
	switch v.Op {
	case ir.OpSExt, ir.OpZExt:
		return s.widen(x, v.Op == ir.OpSExt)
	case ir.OpSToF:
		return u.op(fromSigned[from].of(v.Type), u.repeat(0), s.useOnce(x))
	case ir.OpUToF:
		return selectScalarUToF(u, v)
	case ir.OpFToS:
		return u.direct(toSigned[from].of(v.Type), v)
	case ir.OpFConvert:
		return u.unary(vconvert.scalar[from], 0, x)
	case ir.OpHalfToFloat:
		return u.op(vcvtph2ps, u.op(vmovIn[0], s.useOnce(x)))
	case ir.OpFloatToHalf:
		return s.wide(4).op(movzx16, u.op(vmovOut[0], u.op(vcvtps2ph, s.Use(x))))
	case ir.OpBitcast:
		if v.Type.IsFloat() {
			return u.direct(vmovIn[from], v)
		}
		if s.foldableRead(x) {
			return s.unitOf(v).direct(mov, v)
		}
		return u.op(vmovOut[from], s.Use(x))
	}
	return s.Refuse(v)
}

// selectScalarUToF halves a number too large to be signed, keeping its lowest bit for the rounding.
func selectScalarUToF(u unit, v *ir.Value) variable {
	convert, q := fromSigned[1].of(v.Type), u.wide(8)
	if v.Args[0].Type == ir.I32 {
		return u.op(convert, u.repeat(0), u.widen(v.Args[0], false))
	}
	x := u.Use(v.Args[0])
	halved := q.op(or.reg, q.opImm(shr, 1, x), q.opImm(and.imm, 1, x))
	q.op(test, x, x)
	f := u.op(convert, u.repeat(0), q.opIf(cmov, notNegative, halved, x))
	return u.opIf(moveIf, negative, f, u.op(vadd.scalar.of(v.Type), f, f))
}
