package simt

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// legalise gives the IR's results to the operations that GPUs leave undefined for some arguments.
//
//	x / y
//	=>
//	y == 0 ? 0 : x / (y == 0 || overflows ? 1 : y)
func legalise(f *ir.Func) {
	folder := build.NewFolder(f.Entry())
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		folder.Builder = *b
		if replacement := legal(folder, v); replacement != nil {
			v.ReplaceWith(replacement)
		}
		b.Block.Append(v)
	})
}

func legal(f *build.Folder, v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		if v.Args[1].IsConst() {
			return f.DivideByConstant(v.Op, v.Args[0], v.Args[1].Imm)
		}
		return divide(f, v.Op, v.Args[0], v.Args[1])
	case ir.OpFToS:
		return toSigned(f, v.Type, v.Args[0])
	case ir.OpFToU:
		x := v.Args[0]
		half := f.Float(x.Type, float64(v.Type.SignBit()))
		high := f.Op(ir.OpFLe, half, x)
		low := toSigned(f, v.Type, f.Op(ir.OpSelect, high, f.Op(ir.OpFSub, x, half), x))
		return f.Op(ir.OpXor, low, f.Op(ir.OpSelect, high, f.Const(v.Type, v.Type.SignBit()), f.Int(v.Type, 0)))
	case ir.OpBitcast:
		if v.Type.IsInt() && changesSign(v.Args[0]) {
			return bitsOf(f, v.Type, v.Args[0])
		}
	}
	return nil
}

func divide(f *build.Folder, op ir.Op, x, y *ir.Value) *ir.Value {
	zero, one := f.Like(y, 0), f.Like(y, 1)
	byZero := f.Op(ir.OpEq, y, zero)
	traps := byZero
	if op == ir.OpDivS || op == ir.OpRemS {
		traps = f.Op(ir.OpOr, traps, f.Op(ir.OpAnd, f.With(ir.OpEq, y, -1), f.Op(ir.OpEq, x, f.Like(x, x.Type.SignBit()))))
	}
	result := f.Op(op, x, f.Op(ir.OpSelect, traps, one, y))
	if op == ir.OpRemS || op == ir.OpRemU {
		return f.Op(ir.OpSelect, byZero, x, result)
	}
	return f.Op(ir.OpSelect, byZero, zero, result)
}

func toSigned(f *build.Folder, t ir.Type, x *ir.Value) *ir.Value {
	fits := f.Op(ir.OpFLt, f.Op(ir.OpFAbs, x), f.Float(x.Type, float64(t.SignBit())))
	return f.Op(ir.OpSelect, fits, f.Convert(ir.OpFToS, t, x), f.Const(t, t.SignBit()))
}

func changesSign(x *ir.Value) bool { return x.Op == ir.OpFAbs || x.Op == ir.OpFNeg }

// bitsOf changes a float's sign among the integers, since a GPU's own operations need not keep a NaN's other bits.
func bitsOf(f *build.Folder, t ir.Type, x *ir.Value) *ir.Value {
	switch x.Op {
	case ir.OpFAbs:
		return f.Op(ir.OpAnd, bitsOf(f, t, x.Args[0]), f.Const(t, t.SignBit()-1))
	case ir.OpFNeg:
		return f.Op(ir.OpXor, bitsOf(f, t, x.Args[0]), f.Const(t, t.SignBit()))
	}
	return f.Convert(ir.OpBitcast, t, x)
}
