// Package match recognises the patterns of index arithmetic that several parts of the vectoriser look for.
package match

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// NoWrapLimit is the bound that run-time guards put on an I32 before treating its extension as affine. Between it and
// the ±2^30 of ir.Narrow, there is room for all the lanes and iterations that one guard stands for.
const NoWrapLimit = 1 << 29

// PlusConstant splits an integer into root + constant, for a small constant. The root is nil if there is none.
func PlusConstant(v *ir.Value) (root *ir.Value, constant int64) {
	isSmall := func(v *ir.Value) bool {
		return v.IsConst() && -analysis.MaxNarrowSpread < v.Int() && v.Int() < analysis.MaxNarrowSpread
	}
	switch {
	case isSmall(v):
		return nil, v.Int()
	case v.Op == ir.OpAdd && isSmall(v.Args[1]):
		return v.Args[0], v.Args[1].Int()
	}
	return v, 0
}

// ScaledIndex splits an offset into extension*unit + constant, where the extension is of a 32-bit index. The extension
// is nil if the offset has another form.
func ScaledIndex(offset *ir.Value) (extension *ir.Value, unit, constant int64) {
	root, constant := PlusConstant(offset)
	unit = 1
	if root != nil && root.Op == ir.OpMul && root.Args[1].IsConst() {
		root, unit = root.Args[0], root.Args[1].Int()
	}
	if root == nil || !root.IsExtension() || unit <= 0 || unit > analysis.MaxNarrowSpread {
		return nil, 0, 0
	}
	return root, unit, constant
}

// IsClamp reports whether v is the minimum or maximum of two integers.
func IsClamp(v *ir.Value) bool {
	return v.Op == ir.OpMinS || v.Op == ir.OpMinU || v.Op == ir.OpMaxS || v.Op == ir.OpMaxU
}

// ClampOrder returns the "less or equal" by which a minimum or maximum compares, and which of the two it is.
func ClampOrder(clamp ir.Op) (order ir.Op, isMin bool) {
	if clamp == ir.OpMinU || clamp == ir.OpMaxU {
		return ir.OpLeU, clamp == ir.OpMinU
	}
	return ir.OpLeS, clamp == ir.OpMinS
}

// Divisor reports whether an operation with the second argument by is a quotient or a remainder, counting the shifts
// and masks that divide by a power of two. If by is a constant, it also returns the divisor.
func Divisor(op ir.Op, by *ir.Value) (constant int64, divides bool) {
	switch op {
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return by.Int(), true
	case ir.OpShrS, ir.OpShrU:
		return ir.Signed(by.Type, 1<<(by.Imm%uint64(8*by.Type.Bytes()))), by.IsConst()
	case ir.OpAnd:
		return ir.Signed(by.Type, by.Imm+1), by.IsConst() && by.Type.IsInt() && bits.OnesCount64(by.Imm+1) == 1
	}
	return 0, false
}

// IsRemainder tells the remainders from the quotients, among the values that Divisor accepts.
func IsRemainder(v *ir.Value) bool { return v.Op == ir.OpRemS || v.Op == ir.OpRemU || v.Op == ir.OpAnd }
