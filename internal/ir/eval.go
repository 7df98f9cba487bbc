package ir

import (
	gomath "math"
	"math/bits"

	"github.com/x448/float16"
)

// Eval gives the meaning of every operation whose Class is not Special: the bits of its result, of type result,
// for arguments of type operand. Arguments that it does not have are ignored.
func Eval(op Op, result, operand Type, a, b, c uint64) uint64 {
	switch ops[op].Class {
	case IntMath, Bitwise:
		return evalInt(op, operand, a, b) & result.Ones()
	case IntCompare:
		return boolBits(compareInts(op, operand, a, b))
	case FloatMath:
		return evalFloat(op, operand, a, b, c)
	case FloatCompare:
		return boolBits(compareFloats(op, FloatOf(operand, a), FloatOf(operand, b)))
	case Conversion:
		return convert(op, result, operand, a) & result.Ones()
	}
	panic("ir: Eval of " + op.String())
}

// FloatBits returns the bits of x rounded to the float type t.
func FloatBits(t Type, x float64) uint64 {
	if t == F32 {
		return uint64(gomath.Float32bits(float32(x)))
	}
	return gomath.Float64bits(x)
}

// FloatOf returns the number that these bits are in the float type t.
func FloatOf(t Type, x uint64) float64 {
	if t == F32 {
		return float64(gomath.Float32frombits(uint32(x)))
	}
	return gomath.Float64frombits(x)
}

// Signed returns the number that these bits are in the integer type t.
func Signed(t Type, x uint64) int64 {
	if t == I32 {
		return int64(int32(x))
	}
	return int64(x)
}

// SignBit is the highest bit of a number type.
func (t Type) SignBit() uint64 { return 1 << (8*t.Bytes() - 1) }

func boolBits(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func evalInt(op Op, t Type, a, b uint64) uint64 {
	width := uint64(8 * t.Bytes())
	sa, sb, count := Signed(t, a), Signed(t, b), b&(width-1)
	switch op {
	case OpAdd:
		return a + b
	case OpSub:
		return a - b
	case OpMul:
		return a * b
	case OpMulWideU:
		return uint64(uint32(a)) * uint64(uint32(b))
	case OpMulHiS, OpMulHiU:
		hi, lo := bits.Mul64(a, b)
		if t == I32 {
			hi = lo >> 32
		}
		if op == OpMulHiS {
			hi -= b&uint64(sa>>63) + a&uint64(sb>>63)
		}
		return hi
	case OpDivS, OpDivU, OpRemS, OpRemU:
		var quotient uint64
		if b != 0 && (op == OpDivS || op == OpRemS) {
			quotient = uint64(sa / sb)
		} else if b != 0 {
			quotient = a / b
		}
		if op == OpDivS || op == OpDivU {
			return quotient
		}
		return a - quotient*b
	case OpAnd:
		return a & b
	case OpAndNot:
		return a &^ b
	case OpOr:
		return a | b
	case OpXor:
		return a ^ b
	case OpNot:
		return ^a
	case OpShl:
		return a << count
	case OpShrS:
		return uint64(sa >> count)
	case OpShrU:
		return a >> count
	case OpRotl:
		return a<<count | a>>(width-count)
	case OpMinS:
		return uint64(min(sa, sb))
	case OpMinU:
		return min(a, b)
	case OpMaxS:
		return uint64(max(sa, sb))
	case OpMaxU:
		return max(a, b)
	case OpAbs:
		return uint64(max(sa, -sa))
	case OpClz:
		return width - uint64(bits.Len64(a))
	case OpPopcount:
		return uint64(bits.OnesCount64(a))
	case OpSExt8:
		return uint64(int8(a))
	default: // OpSExt16
		return uint64(int16(a))
	}
}

func compareInts(op Op, t Type, a, b uint64) bool {
	switch op {
	case OpEq:
		return a == b
	case OpNe:
		return a != b
	case OpLtS:
		return Signed(t, a) < Signed(t, b)
	case OpLeS:
		return Signed(t, a) <= Signed(t, b)
	case OpLtU:
		return a < b
	default: // OpLeU
		return a <= b
	}
}

func compareFloats(op Op, x, y float64) bool {
	switch op {
	case OpFEq:
		return x == y
	case OpFNe:
		return x != y
	case OpFLt:
		return x < y
	default: // OpFLe
		return x <= y
	}
}

// evalFloat works in float64, which is wide enough for a second rounding to F32 to do no harm, except in OpFma.
func evalFloat(op Op, t Type, a, b, c uint64) uint64 {
	x, y := FloatOf(t, a), FloatOf(t, b)
	var r float64
	switch op {
	case OpFNeg:
		return a ^ t.SignBit()
	case OpFAbs:
		return a &^ t.SignBit()
	case OpFMin, OpFMax:
		if op == OpFMin && x < y || op == OpFMax && x > y {
			return a
		}
		return b
	case OpFAdd:
		r = x + y
	case OpFSub:
		r = x - y
	case OpFMul:
		r = x * y
	case OpFDiv:
		r = x / y
	case OpFma:
		if t == F32 {
			r = sumRoundedToOdd(float64(x*y), FloatOf(t, c))
		} else {
			r = gomath.FMA(x, y, FloatOf(t, c))
		}
	case OpSqrt:
		r = gomath.Sqrt(x)
	case OpRsqrt, OpRsqrtEstimate:
		r = 1 / gomath.Sqrt(x)
	case OpFloor:
		r = gomath.Floor(x)
	case OpCeil:
		r = gomath.Ceil(x)
	case OpFTrunc:
		r = gomath.Trunc(x)
	case OpRint:
		r = gomath.RoundToEven(x)
	}
	return FloatBits(t, r)
}

// sumRoundedToOdd adds so that rounding the sum again, to fewer bits, equals rounding the exact sum once.
func sumRoundedToOdd(x, y float64) float64 {
	sum := x + y
	fromY := sum - x
	lost := (x - (sum - fromY)) + (y - fromY)
	if lost == 0 || gomath.IsNaN(lost) || gomath.Float64bits(sum)&1 == 1 {
		return sum
	}
	return gomath.Nextafter(sum, gomath.Copysign(gomath.Inf(1), lost))
}

func convert(op Op, to, from Type, a uint64) uint64 {
	switch op {
	case OpSExt:
		return uint64(int32(a))
	case OpSToF:
		if to == F32 {
			return uint64(gomath.Float32bits(float32(Signed(from, a))))
		}
		return gomath.Float64bits(float64(Signed(from, a)))
	case OpUToF:
		if to == F32 {
			return uint64(gomath.Float32bits(float32(a)))
		}
		return gomath.Float64bits(float64(a))
	case OpFToS:
		return floatToSigned(to, FloatOf(from, a))
	case OpFToU:
		x, half := FloatOf(from, a), float64(to.SignBit())
		if x >= half {
			return floatToSigned(to, x-half) ^ to.SignBit()
		}
		return floatToSigned(to, x)
	case OpFConvert:
		return FloatBits(to, FloatOf(from, a))
	case OpHalfToFloat:
		return uint64(gomath.Float32bits(float16.Frombits(uint16(a)).Float32()))
	case OpFloatToHalf:
		return uint64(float16.Fromfloat32(gomath.Float32frombits(uint32(a))).Bits())
	default: // OpZExt, OpTrunc, OpBitcast
		return a
	}
}

func floatToSigned(to Type, x float64) uint64 {
	if gomath.Abs(x) < float64(to.SignBit()) {
		return uint64(int64(x))
	}
	return to.SignBit()
}
