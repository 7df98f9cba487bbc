package widen

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Expansions of the arithmetic for which vector units have no instruction.

// divide builds an integer quotient or remainder. A divisor that the lanes share, or that is invariant in the loop,
// repays its reciprocal.
func (b *builder) divide(op ir.Op, x, y []*ir.Value, isInvariant bool) []*ir.Value {
	t, divisor := x[0].Type, y[0]
	if b.scalars {
		return b.each(op, x, y)
	}
	if divisor.IsConst() && allEqual(y) && (bits.OnesCount64(divisor.Imm) == 1 ||
		b.target.Supports(ir.OpMulHiS, t, t) && b.target.Supports(ir.OpMulHiU, t, t)) {
		return tabulate(len(x), func(i int) *ir.Value { return b.DivideByConstant(op, x[i], divisor.Imm) })
	}
	isShared := divisor.Op == ir.OpSplat && allEqual(y)
	if t == ir.I64 && (isShared || isInvariant) && b.target.Supports(ir.OpMulHiU, t, t) {
		if isShared {
			y = repeat(divisor.Args[0], len(y))
		}
		return tabulate(len(x), func(i int) *ir.Value { return b.divideByReciprocal(op, x[i], y[i]) })
	} else if t == ir.I64 {
		return b.each(op, x, y)
	}
	// A quotient of doubles that hold 32-bit integers truncates to the exact one.
	toFloat := ir.OpUToF
	if op == ir.OpDivS || op == ir.OpRemS {
		toFloat = ir.OpSToF
	}
	wideX, wideY := b.eachAs(toFloat, ir.F64, b.halves(x)), b.eachAs(toFloat, ir.F64, b.halves(y))
	var ratio []*ir.Value
	if divisor.Op == ir.OpSplat || isInvariant {
		// The reciprocal is raised by more than rounding can lose, and by far less than would reach the next integer.
		ratio = b.each(ir.OpFMul, wideX, b.each(ir.OpFDiv, b.floats(wideY, 1+0x1p-48), wideY))
	} else {
		ratio = b.each(ir.OpFDiv, wideX, wideY)
	}
	quotient, zero := b.wholes(b.eachAs(ir.OpFToS, ir.I32, ratio)), b.constant(x, 0)
	if toFloat == ir.OpUToF {
		// The signed conversion fails for a quotient with its top bit set, which only the divisor 1 gives.
		quotient = b.each(ir.OpSelect, b.each(ir.OpEq, y, b.constant(y, 1)), x, quotient)
	}
	if op == ir.OpRemS || op == ir.OpRemU {
		return b.each(ir.OpSub, x, b.each(ir.OpMul, quotient, y))
	}
	return b.each(ir.OpSelect, b.each(ir.OpEq, y, zero), zero, quotient)
}

// divideByReciprocal divides 64-bit lanes by a scalar or a vector. A product with its reciprocal, rounded down, is at
// most one short.
func (b *builder) divideByReciprocal(op ir.Op, x, by *ir.Value) *ir.Value {
	inLanes := func(v *ir.Value) *ir.Value {
		if v.Lanes == 0 {
			return b.splat(v)
		}
		return v
	}
	dividend, size, sign := x, by, b.Like(x, 0)
	if op == ir.OpDivS || op == ir.OpRemS {
		dividend, size, sign = b.Op(ir.OpAbs, x), b.Op(ir.OpAbs, by), b.With(ir.OpShrS, x, 63)
	}
	divisor := inLanes(size)
	result := b.Op(ir.OpMulHiU, dividend, inLanes(b.operation(ir.OpDivU, ir.I64, b.Like(size, math.MaxUint64), size)))
	rest := b.Op(ir.OpSub, dividend, b.Op(ir.OpMul, result, divisor))
	if isShort := b.Op(ir.OpLeU, divisor, rest); op == ir.OpRemS || op == ir.OpRemU {
		result = b.Op(ir.OpSelect, isShort, b.Op(ir.OpSub, rest, divisor), rest)
	} else {
		one := inLanes(b.With(ir.OpMinU, size, 1)) // A quotient by zero is zero.
		result = b.Op(ir.OpSelect, isShort, b.Op(ir.OpAdd, result, one), result)
	}
	if op == ir.OpDivS {
		sign = b.Op(ir.OpXor, sign, inLanes(b.With(ir.OpShrS, by, 63)))
	}
	return b.Op(ir.OpSub, b.Op(ir.OpXor, result, sign), sign)
}

func allEqual(list []*ir.Value) bool {
	return !slices.ContainsFunc(list, func(v *ir.Value) bool { return v != list[0] })
}

func (b *builder) floats(like []*ir.Value, x float64) []*ir.Value {
	return b.constant(like, ir.FloatBits(like[0].Type, x))
}

func (b *builder) exactRsqrt(x []*ir.Value) []*ir.Value {
	return b.each(ir.OpFDiv, b.floats(x, 1), b.each(ir.OpSqrt, x))
}

// rsqrt refines the target's estimate by a Newton step, with a second-order term if the estimate is coarse. Zeros,
// infinities and denormals spoil the correction, and take the exact way.
func (b *builder) rsqrt(x []*ir.Value) []*ir.Value {
	if b.traits.EstimateBits == 0 {
		return b.exactRsqrt(x)
	}
	estimate := b.each(ir.OpRsqrtEstimate, x)
	residual := b.each(ir.OpFma, b.each(ir.OpFNeg, b.each(ir.OpFMul, x, estimate)), estimate, b.floats(x, 1))
	slope := b.floats(x, 0.5)
	if b.traits.EstimateBits < 14 {
		slope = b.each(ir.OpFma, residual, b.floats(x, 0.375), slope)
	}
	correction := b.each(ir.OpFMul, estimate, residual)
	refined := b.each(ir.OpFma, correction, slope, estimate)
	valid := b.each(ir.OpFLt, b.floats(x, math.Inf(-1)), correction)
	if x[0].Lanes == 0 { // It must equal a vector's, or results would depend on the strategy.
		return b.each(ir.OpSelect, valid, refined, b.exactRsqrt(x))
	}
	inactive := b.each(ir.OpNot, b.explicit(b.active))
	return b.choose([]*ir.Value{b.all(b.each(ir.OpOr, valid, inactive))},
		func() []*ir.Value { return refined },
		func() []*ir.Value { return b.each(ir.OpSelect, valid, refined, b.exactRsqrt(x)) })
}
