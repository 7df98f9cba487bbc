package build

import (
	"math"

	"github.com/kiln/kiln/internal/ir"
)

// fold returns a simpler value equal to n, or nil. Operations that commute have any constant second.
func (f *Folder) fold(n *node) *ir.Value {
	if simpler := simplified(f.Func, n); simpler != nil {
		return simpler
	}
	class := n.op.Info().Class
	if class != ir.Special {
		if constant := f.evaluateLanes(n); constant != nil {
			return constant
		}
		if chosen := f.foldOverChoice(n); chosen != nil {
			return chosen
		}
	}
	switch class {
	case ir.IntMath:
		return f.foldInt(n)
	case ir.Bitwise:
		return f.foldBits(n)
	case ir.IntCompare:
		return f.foldCompare(n)
	case ir.FloatMath:
		return f.foldFloat(n)
	case ir.Conversion:
		return f.foldConversion(n)
	case ir.Special:
		if n.op == ir.OpSelect {
			return f.foldSelect(n)
		}
		return f.foldLanes(n)
	}
	return nil
}

// evaluateLanes works out an arithmetic operation on constants that differ between lanes, or returns nil.
func (f *Folder) evaluateLanes(n *node) *ir.Value {
	for _, arg := range [...]*ir.Value{n.a, n.b, n.c} {
		if arg != nil && !arg.IsConst() && arg.Op != ir.OpVector {
			return nil
		}
	}
	lanes := make([]uint64, n.lanes)
	for lane := range lanes {
		lanes[lane] = evaluate(n, lane)
	}
	return f.Vector(n.typ, lanes)
}

// choosesConstants reports whether v selects between two constants, as C's comparisons do.
func choosesConstants(v *ir.Value) bool {
	return v.Op == ir.OpSelect && v.Args[1].IsConst() && v.Args[2].IsConst()
}

// foldOverChoice applies an operation to both constants that its argument chooses between.
func (f *Folder) foldOverChoice(n *node) *ir.Value {
	if n.lanes != 0 || n.c != nil || !choosesConstants(n.a) || n.b != nil && !n.b.IsConst() {
		return nil
	}
	then, otherwise := *n, *n
	then.a, otherwise.a = n.a.Args[1], n.a.Args[2]
	return f.Op(ir.OpSelect, n.a.Args[0], simplified(f.Func, &then), simplified(f.Func, &otherwise))
}

func isFloat(v *ir.Value, x float64) bool { return v.Is(ir.FloatBits(v.Type, x)) }

func (f *Folder) foldSelect(n *node) *ir.Value {
	cond, then, otherwise := n.a, n.b, n.c
	switch {
	case otherwise.Op == ir.OpUndef:
		return then
	case then.Op == ir.OpUndef:
		return otherwise
	case cond.Op == ir.OpNot:
		return f.Op(ir.OpSelect, cond.Args[0], otherwise, then)
	case then.Op == ir.OpSelect && then.Args[0] == cond:
		return f.Op(ir.OpSelect, cond, then.Args[1], otherwise)
	case otherwise.Op == ir.OpSelect && otherwise.Args[0] == cond:
		return f.Op(ir.OpSelect, cond, then, otherwise.Args[2])
	case n.typ == ir.Bool:
		return f.selectBool(cond, then, otherwise)
	}
	var least, greatest ir.Op
	switch cond.Op {
	case ir.OpLtS, ir.OpLeS:
		least, greatest = ir.OpMinS, ir.OpMaxS
	case ir.OpLtU, ir.OpLeU:
		least, greatest = ir.OpMinU, ir.OpMaxU
	case ir.OpFLt:
		least, greatest = ir.OpFMin, ir.OpFMax
	default:
		return nil
	}
	switch x, y := cond.Args[0], cond.Args[1]; {
	case then == x && otherwise == y:
		return f.Op(least, then, otherwise)
	case then == y && otherwise == x:
		return f.Op(greatest, then, otherwise)
	}
	return nil
}

func (f *Folder) selectBool(cond, then, otherwise *ir.Value) *ir.Value {
	switch {
	case then.Is(1):
		return f.Op(ir.OpOr, cond, otherwise)
	case otherwise.Is(1):
		return f.Op(ir.OpOr, f.Op(ir.OpNot, cond), then)
	}
	return f.Op(ir.OpOr, f.Op(ir.OpAnd, cond, then), f.Op(ir.OpAnd, f.Op(ir.OpNot, cond), otherwise))
}

func (f *Folder) foldFloat(n *node) *ir.Value {
	a, b := n.a, n.b
	switch n.op {
	case ir.OpFNeg:
		if a.Op == ir.OpFNeg {
			return a.Args[0]
		}
	case ir.OpFAbs:
		if a.Op == ir.OpFNeg || a.Op == ir.OpFAbs {
			return f.Op(ir.OpFAbs, a.Args[0])
		}
	case ir.OpFAdd:
		if b.Is(n.typ.SignBit()) {
			return a
		}
	case ir.OpFSub:
		if b.Is(0) {
			return a
		}
	case ir.OpFMul:
		if isFloat(b, 1) {
			return a
		}
		if a.Op == ir.OpFNeg && b.IsConst() {
			return f.Op(ir.OpFMul, a.Args[0], f.Op(ir.OpFNeg, b))
		}
	case ir.OpFma:
		if isFloat(b, 1) {
			return f.Op(ir.OpFAdd, a, n.c)
		}
	case ir.OpFDiv:
		// The reciprocal of a power of two is exact.
		if fraction, exponent := math.Frexp(ir.FloatOf(n.typ, b.Imm)); b.IsConst() && math.Abs(fraction) == 0.5 &&
			exponent > -120 && exponent < 120 {
			return f.Op(ir.OpFMul, a, f.Op(ir.OpFDiv, f.Like(b, ir.FloatBits(n.typ, 1)), b))
		}
	}
	return nil
}

func (f *Folder) foldConversion(n *node) *ir.Value {
	a := n.a
	switch n.op {
	case ir.OpBitcast:
		if a.Op == ir.OpBitcast {
			return a.Args[0]
		}
	case ir.OpSExt:
		if x, c := a.SplitOffset(); n.flags&ir.Narrow != 0 && c != 0 {
			return f.With(ir.OpAdd, f.Widen(x), c)
		}
	case ir.OpZExt:
		if a.Op == ir.OpTrunc && fitsHalf(a.Args[0]) {
			return a.Args[0]
		}
		if a.Op == ir.OpTrunc && n.lanes != 0 {
			return f.With(ir.OpAnd, a.Args[0], math.MaxUint32)
		}
	case ir.OpTrunc:
		if a.IsExtension() {
			return a.Args[0]
		}
		if n.lanes == 0 && truncatesFreely(a, 5) {
			return f.Op(a.Op, f.Convert(ir.OpTrunc, ir.I32, a.Args[0]), f.Convert(ir.OpTrunc, ir.I32, a.Args[1]))
		}
	case ir.OpSToF:
		if a.Op == ir.OpSExt && n.lanes == 0 {
			return f.Convert(ir.OpSToF, n.typ, a.Args[0])
		}
	case ir.OpFConvert:
		if n.typ == ir.F32 && n.lanes == 0 {
			return f.narrowFloat(a)
		}
	}
	return nil
}

// truncatesFreely reports whether the low half of v can be computed from 32-bit values alone.
func truncatesFreely(v *ir.Value, depth int) bool {
	switch v.Op {
	case ir.OpConst, ir.OpSExt, ir.OpZExt:
		return true
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor:
		return depth > 0 && !v.IsWideProduct() && truncatesFreely(v.Args[0], depth-1) && truncatesFreely(v.Args[1], depth-1)
	}
	return false
}

// narrowFloat rounds a double to a float without computing it. One basic operation on floats gives the same
// result whether or not it goes through a double, which it does wherever a literal lacks its f.
func (f *Folder) narrowFloat(wide *ir.Value) *ir.Value {
	single := func(v *ir.Value) *ir.Value {
		if v.Op == ir.OpFConvert {
			return v.Args[0]
		}
		if x := ir.FloatOf(ir.F64, v.Imm); v.IsConst() && float64(float32(x)) == x {
			return f.Float(ir.F32, x)
		}
		return nil
	}
	switch wide.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		if a, b := single(wide.Args[0]), single(wide.Args[1]); a != nil && b != nil {
			return f.Op(wide.Op, a, b)
		}
	case ir.OpSqrt, ir.OpFAbs, ir.OpFloor, ir.OpCeil: // Go's package math has these only for doubles
		if a := single(wide.Args[0]); a != nil {
			return f.Op(wide.Op, a)
		}
	}
	return single(wide)
}

// foldLanes folds the operations that make and take apart vectors.
func (f *Folder) foldLanes(n *node) *ir.Value {
	a := n.a
	switch n.op {
	case ir.OpSplat, ir.OpHalf, ir.OpGetLane, ir.OpAny, ir.OpAll:
		switch {
		case a.IsFloating():
			return f.Floating(a.Op, n.typ, n.lanes, a.Imm)
		case a.Op == ir.OpVector && (n.op == ir.OpAny || n.op == ir.OpAll):
			return f.Bool(n.op == ir.OpAny) // its lanes are not all the same
		case a.Op == ir.OpVector && n.op == ir.OpHalf:
			return f.Vector(n.typ, a.Aux.([]uint64)[n.imm*uint64(n.lanes):][:n.lanes])
		case a.Op == ir.OpSplat && n.lanes == 0:
			return a.Args[0]
		case a.Op == ir.OpSplat && n.typ == ir.Bool:
			return f.Make(ir.OpSplat, n.typ, int(n.lanes), 0, a.Args[0])
		case a.Op == ir.OpNot && a.Args[0].Op == ir.OpConcat && n.op == ir.OpHalf:
			return f.Op(ir.OpNot, a.Args[0].Args[n.imm])
		case a.Op == ir.OpConcat && n.op == ir.OpHalf:
			return a.Args[n.imm]
		}
	case ir.OpConcat:
		if a == n.b && a.IsFloating() {
			return f.Floating(a.Op, n.typ, n.lanes, a.Imm)
		}
		if a.Op == ir.OpHalf && n.b.Op == ir.OpHalf && a.Args[0] == n.b.Args[0] && a.Imm == 0 && n.b.Imm == 1 {
			return a.Args[0]
		}
	case ir.OpShuffle:
		for i, pick := range n.list {
			if pick != uint64(i) {
				return nil
			}
		}
		return a
	}
	return nil
}
