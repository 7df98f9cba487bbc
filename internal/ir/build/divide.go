package build

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
)

// DivideByConstant builds a division or remainder out of shifts and a multiplication by the divisor's reciprocal,
// by the method of Granlund and Montgomery.
func (f *Folder) DivideByConstant(op ir.Op, x *ir.Value, divisor uint64) *ir.Value {
	if op == ir.OpRemU && bits.OnesCount64(divisor) == 1 {
		return f.With(ir.OpAnd, x, int64(divisor-1))
	}
	var quotient *ir.Value
	switch {
	case divisor == 0:
		quotient = f.Like(x, 0)
	case op == ir.OpDivU || op == ir.OpRemU:
		quotient = f.divideUnsigned(x, divisor)
	default:
		quotient = f.divideSigned(x, ir.Signed(x.Type, divisor))
	}
	if op == ir.OpDivS || op == ir.OpDivU {
		return quotient
	}
	return f.Op(ir.OpSub, x, f.With(ir.OpMul, quotient, int64(divisor)))
}

// reciprocal is 2^power / d rounded up, in its low 64 bits, and what the rounding added to 2^power.
func reciprocal(power int64, d uint64) (multiplier, excess uint64) {
	var high, low uint64
	switch {
	case power < 64:
		low = 1 << power
	case power < 128:
		high = 1 << (power - 64) % d
	default:
		high = -d % d
	}
	quotient, remainder := bits.Div64(high, low, d)
	return quotient + 1, d - remainder
}

func (f *Folder) divideUnsigned(x *ir.Value, d uint64) *ir.Value {
	shift := int64(bits.Len64(d) - 1)
	if d&(d-1) == 0 {
		return f.With(ir.OpShrU, x, shift)
	}
	if multiplier, excess := reciprocal(x.Type.Bits()+shift, d); excess <= 1<<shift {
		return f.With(ir.OpShrU, f.With(ir.OpMulHiU, x, int64(multiplier)), shift)
	}
	// The multiplier needs one more bit than the type has, so x is added back without overflowing.
	multiplier, _ := reciprocal(x.Type.Bits()+shift+1, d)
	high := f.With(ir.OpMulHiU, x, int64(multiplier))
	return f.With(ir.OpShrU, f.Op(ir.OpAdd, f.With(ir.OpShrU, f.Op(ir.OpSub, x, high), 1), high), shift)
}

func (f *Folder) divideSigned(x *ir.Value, divisor int64) *ir.Value {
	d, size := uint64(divisor), x.Type.Bits()
	if divisor < 0 {
		d = -d
	}
	shift := int64(bits.Len64(d) - 1)
	sign := f.With(ir.OpShrS, x, size-1)
	quotient := x
	switch {
	case d == 1:
	case d&(d-1) == 0:
		quotient = f.With(ir.OpShrS, f.Op(ir.OpAdd, x, f.With(ir.OpShrU, sign, size-shift)), shift)
	default:
		multiplier, _ := reciprocal(size+shift, d)
		high := f.Op(ir.OpAdd, f.With(ir.OpMulHiS, x, int64(multiplier)), x)
		quotient = f.Op(ir.OpSub, f.With(ir.OpShrS, high, shift), sign)
	}
	if divisor < 0 {
		return f.Op(ir.OpSub, f.Like(x, 0), quotient)
	}
	return quotient
}
