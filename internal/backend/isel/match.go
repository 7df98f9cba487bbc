package isel

import "github.com/kiln/kiln/internal/ir"

// ConstantOf returns the bits in every lane of v, if they are known.
func ConstantOf(v *ir.Value) (uint64, bool) {
	if v.Op == ir.OpSplat {
		v = v.Args[0]
	}
	return v.Imm, v.IsConst()
}

// IsZero reports whether every bit of v is known to be zero.
func IsZero(v *ir.Value) bool {
	bits, known := ConstantOf(v)
	return known && bits == 0
}

// Immediate returns a scalar integer constant that fits 32 bits.
func Immediate(v *ir.Value) (int32, bool) {
	return int32(v.Imm), v.IsConst() && v.Lanes == 0 && v.Int() == int64(int32(v.Imm))
}

// ConstantLast returns the arguments of v, with a constant second if the order is free.
func ConstantLast(v *ir.Value) (a, b *ir.Value) {
	if _, known := ConstantOf(v.Args[0]); known && v.Op.Info().Commutes {
		return v.Args[1], v.Args[0]
	}
	return v.Args[0], v.Args[1]
}

// Strip takes off any number of op, which undoes itself.
func Strip(v *ir.Value, op ir.Op) (inner *ir.Value, odd bool) {
	for i := 0; i < reach && v.Op == op; i++ {
		v, odd = v.Args[0], !odd
	}
	return v, odd
}

// FrameOffset recognises an address at a constant distance from the frame.
func FrameOffset(v *ir.Value) (int32, bool) {
	if v.Op == ir.OpAdd {
		if a, b := ConstantLast(v); a.Op == ir.OpFrame {
			return Immediate(b)
		}
	}
	return 0, v.Op == ir.OpFrame
}

// MaskOf is the mask of an access, or nil if there is none or it is all on.
func MaskOf(v *ir.Value) *ir.Value {
	i := 2
	if v.Op == ir.OpWrite || v.Op == ir.OpScatter {
		i = 3
	}
	if i < len(v.Args) {
		if on, known := ConstantOf(v.Args[i]); !known || on == 0 {
			return v.Args[i]
		}
	}
	return nil
}

// IsContiguous reports whether the lanes of an access are side by side.
func IsContiguous(v *ir.Value) bool { return v.Args[1].Lanes == 0 }

// LastShift is the greatest count, and the mask that takes a count modulo the width.
func LastShift(t ir.Type) uint64 { return uint64(8*t.Bytes() - 1) }

// AtMost reports whether v is plainly masked to no more than limit.
func AtMost(v *ir.Value, limit uint64) bool {
	if v.Op == ir.OpSplat {
		v = v.Args[0]
	}
	if v.Op != ir.OpAnd {
		return false
	}
	_, mask := ConstantLast(v)
	n, known := ConstantOf(mask)
	return known && n <= limit
}

// Conjunction gives an OpAnd or OpAndNot as a&b or, if negated, a&^b, taking in what OpNot it can.
func (w *Walk) Conjunction(v *ir.Value) (a, b *ir.Value, negated bool) {
	a, b, negated = v.Args[0], v.Args[1], v.Op == ir.OpAndNot
	if a.Op == ir.OpNot && !negated {
		a, b = b, a
	}
	if b.Op == ir.OpNot && (b.Type == ir.Bool || w.Foldable(b)) {
		b, negated = b.Args[0], !negated
	}
	return a, b, negated
}
