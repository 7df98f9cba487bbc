package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// propagateRanges drops the checks that cannot fail, decides the comparisons that go one way, and does in 32 bits or
// without signs what needs no more.
//
//	if (i < 64) checked(a[i / 2]);
//	=>
//	if (i < 64) a[(unsigned)i / 2];  // where i >= 0, and a has 32 elements
func propagateRanges(u *pass.Unit) bool {
	f, facts := u.Func, u.Facts
	// The changes wait until the end, so that the analysis sees the function as it was.
	var changes []func()
	analysis.WalkRanges(f, u.Loops(), facts, func(r *analysis.Ranges, v *ir.Value) {
		switch {
		case v.Op == ir.OpLoad || v.Op == ir.OpStore || v.Op == ir.OpAtomic:
			size, known := facts.Size(v.Access().Object)
			if known && r.At(v.Args[0]).Within(analysis.Interval{Lo: 0, Hi: size - v.AccessBytes()}) {
				v.Flags &^= ir.Checked
				noteMargin(v, r.At(v.Args[0]), size)
			}
			if offset := narrowed(r, f, v.Args[0], 6); offset != v.Args[0] {
				changes = append(changes, func() { v.Args[0] = offset })
			}
		case v.Op == ir.OpFault:
			if r.At(v.Args[0]) == analysis.Exactly(0) {
				changes = append(changes, func() { v.Args[0] = f.Bool(false) })
			}
		case v.Op == ir.OpPhi:
			if v.Type == ir.I64 && r.At(v).Within(analysis.Narrow) {
				changes = append(changes, func() { narrowPhi(f, v) })
			}
		case v.Effect() == ir.Pure:
			if cheaper := cheaper(r, f, v); cheaper != nil {
				changes = append(changes, func() { v.ReplaceWith(cheaper) })
			}
		}
		if b := v.Block; b.Cond != nil && v == b.Values[len(b.Values)-1] {
			if truth := r.At(b.Cond); truth.Lo == truth.Hi {
				changes = append(changes, func() { b.Cond = f.Int(ir.Bool, truth.Lo) })
			}
		}
	})
	for _, change := range changes {
		change()
	}
	return true
}

// noteMargin records how far a load stays from the ends of its buffer, so that the vectoriser may read whole registers
// around it even where the buffer has no slack.
func noteMargin(v *ir.Value, offsets analysis.Interval, size int64) {
	if access := *v.Access(); v.Op == ir.OpLoad && access.Object.IsParam {
		if access.Margin = min(offsets.Lo, size-v.AccessBytes()-offsets.Hi); access.Margin > v.Access().Margin {
			v.Aux = &access
		}
	}
}

func withoutMargin(load *ir.Value) *ir.Access {
	access := *load.Access()
	access.Margin = 0
	return &access
}

// like makes an operation that has the source position of v, and is in no block yet.
func like(f *ir.Func, v *ir.Value, op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	made := f.NewValue(op, t, args...)
	made.Pos = v.Pos
	return made
}

// widened extends an I32 that keeps the promise of ir.Narrow.
func widened(f *ir.Func, x *ir.Value) *ir.Value {
	wide := like(f, x, ir.OpSExt, ir.I64, x)
	wide.Flags = ir.Narrow
	return wide
}

// narrowed rebuilds an offset so that each extension whose value is small at this point is flagged ir.Narrow.
func narrowed(r *analysis.Ranges, f *ir.Func, v *ir.Value, depth int) *ir.Value {
	switch v.Op {
	case ir.OpSExt, ir.OpZExt:
		if v.Flags&ir.Narrow == 0 && r.At(v).Within(analysis.Narrow) {
			return widened(f, v.Args[0])
		}
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		if depth == 0 {
			break
		}
		if a, b := narrowed(r, f, v.Args[0], depth-1), narrowed(r, f, v.Args[1], depth-1); a != v.Args[0] || b != v.Args[1] {
			return like(f, v, v.Op, ir.I64, a, b)
		}
	}
	return v
}

func narrowPhi(f *ir.Func, phi *ir.Value) {
	half := like(f, phi, ir.OpPhi, ir.I32, phi.Args...)
	for i, arg := range half.Args {
		half.Args[i] = like(f, arg, ir.OpTrunc, ir.I32, arg)
	}
	half.Block = phi.Block
	half.Block.Values = append([]*ir.Value{half}, half.Block.Values...)
	phi.ReplaceWith(widened(f, half))
}

// cheaper returns a value that equals v wherever v is used and costs less, or nil.
func cheaper(r *analysis.Ranges, f *ir.Func, v *ir.Value) *ir.Value {
	if result := r.At(v); analysis.IsBounded(v.Type) && result.Lo == result.Hi {
		return f.Int(v.Type, result.Lo)
	}
	if v.Op == ir.OpSelect {
		if truth := r.At(v.Args[0]); truth.Lo == truth.Hi {
			return v.Args[2-truth.Lo]
		}
	}
	if v.Op.Info().Class == ir.Special || !analysis.IsBounded(v.Args[0].Type) {
		return nil
	}
	a, b := r.At(v.Args[0]), r.At(v.Args[len(v.Args)-1])
	if same := unchangedArg(v, a, b); same != nil {
		return same
	}
	if v.IsExtension() && v.Flags&ir.Narrow == 0 && r.At(v).Within(analysis.Narrow) {
		return widened(f, v.Args[0])
	}
	op := v.Op
	if a.Lo >= 0 && b.Lo >= 0 {
		op = onNonNegatives(op)
	}
	if v.Args[0].Type == ir.I64 && a.Within(analysis.Narrow) && b.Within(analysis.Narrow) && fitsIn32Bits(op, a, b) &&
		!slices.ContainsFunc(v.Args, isBitField) {
		half := like(f, v, op, v.Type)
		for _, arg := range v.Args {
			half.Args = append(half.Args, like(f, v, ir.OpTrunc, ir.I32, arg))
		}
		if v.Type != ir.I64 {
			return half
		}
		half.Type = ir.I32
		return widened(f, half)
	}
	if op != v.Op {
		return like(f, v, op, v.Type, v.Args...)
	}
	return nil
}

// isBitField reports whether v is a few bits of a loop-carried 64-bit number, which are best left in 64-bit lanes.
func isBitField(v *ir.Value) bool {
	return (v.Op == ir.OpAnd || v.Op == ir.OpShrU) && v.Args[0].Op == ir.OpPhi
}

// unchangedArg returns the argument that v equals when its arguments are within a and b, or nil.
func unchangedArg(v *ir.Value, a, b analysis.Interval) *ir.Value {
	nonNegative := a.Lo >= 0 && b.Lo >= 0
	var first, second bool
	switch v.Op {
	case ir.OpMinS, ir.OpMinU:
		first, second = a.Hi <= b.Lo, b.Hi <= a.Lo
	case ir.OpMaxS, ir.OpMaxU:
		first, second = a.Lo >= b.Hi, b.Lo >= a.Hi
	case ir.OpRemS, ir.OpRemU:
		first = nonNegative && a.Hi < b.Lo
	case ir.OpAnd:
		covers := func(mask, x analysis.Interval) bool {
			return mask.Lo == mask.Hi && mask.Lo&(mask.Lo+1) == 0 && x.Hi <= mask.Lo
		}
		first, second = nonNegative && covers(b, a), nonNegative && covers(a, b)
	case ir.OpOr:
		first, second = b == analysis.Exactly(0), a == analysis.Exactly(0)
	case ir.OpAbs:
		first = nonNegative
	case ir.OpSExt8, ir.OpSExt16:
		first = a.Within(analysis.ExtendedInterval(v.Op))
	}
	switch {
	case (v.Op == ir.OpMinU || v.Op == ir.OpMaxU) && !nonNegative:
	case first:
		return v.Args[0]
	case second:
		return v.Args[1]
	}
	return nil
}

// onNonNegatives is the cheaper of op and its twin of the other signedness, for arguments that are not negative.
func onNonNegatives(op ir.Op) ir.Op {
	switch op {
	case ir.OpDivS:
		return ir.OpDivU
	case ir.OpRemS:
		return ir.OpRemU
	case ir.OpShrS:
		return ir.OpShrU
	case ir.OpLtU:
		return ir.OpLtS
	case ir.OpLeU:
		return ir.OpLeS
	case ir.OpUToF:
		return ir.OpSToF
	case ir.OpZExt:
		return ir.OpSExt
	}
	return op
}

// fitsIn32Bits reports whether op gives the same number in 32 bits as in 64, for narrow arguments within a and b.
// Sums and products are left out: they are how offsets are made.
func fitsIn32Bits(op ir.Op, a, b analysis.Interval) bool {
	switch op {
	case ir.OpEq, ir.OpNe, ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU, ir.OpMinS, ir.OpMaxS, ir.OpMinU, ir.OpMaxU,
		ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpDivS, ir.OpRemS, ir.OpSToF:
		return true
	case ir.OpDivU, ir.OpRemU:
		return a.Lo >= 0 && b.Lo >= 0
	case ir.OpShrU:
		return a.Lo >= 0 && b.Within(analysis.Interval{Lo: 0, Hi: 31})
	}
	return false
}
