package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// useBounds drops the checks that cannot fail, decides the comparisons that go one way, and does in 32 bits or
// without signs what needs no more.
func useBounds(f *ir.Func, facts *Facts) bool {
	// The changes wait until the end, so that the analysis sees the function as it was.
	var changes []func()
	walkRanges(f, Normalize(f), facts, func(r *ranges, v *ir.Value) {
		switch {
		case v.Op == ir.OpLoad || v.Op == ir.OpStore || v.Op == ir.OpAtomic:
			size, known := facts.Size(v.Access().Object)
			if known && r.at(v.Args[0]).within(span{0, size - v.AccessBytes()}) {
				v.Flags &^= ir.Checked
				noteMargin(v, r.at(v.Args[0]), size)
			}
			if offset := r.narrowed(f, v.Args[0], 6); offset != v.Args[0] {
				changes = append(changes, func() { v.Args[0] = offset })
			}
		case v.Op == ir.OpFault:
			if r.at(v.Args[0]) == exactly(0) {
				changes = append(changes, func() { v.Args[0] = f.Bool(false) })
			}
		case v.Op == ir.OpPhi:
			if v.Type == ir.I64 && r.at(v).within(narrow) {
				changes = append(changes, func() { narrowPhi(f, v) })
			}
		case v.Effect() == ir.Pure:
			if cheaper := r.cheaper(f, v); cheaper != nil {
				changes = append(changes, func() { v.ReplaceWith(cheaper) })
			}
		}
		if b := v.Block; b.Cond != nil && v == b.Values[len(b.Values)-1] {
			if truth := r.at(b.Cond); truth.lo == truth.hi {
				changes = append(changes, func() { b.Cond = f.Int(ir.Bool, truth.lo) })
			}
		}
	})
	for _, change := range changes {
		change()
	}
	return true
}

// noteMargin records how far a load stays from the ends of an argument. Memory without slack can then still be
// read in whole registers.
func noteMargin(v *ir.Value, offsets span, size int64) {
	if access := *v.Access(); v.Op == ir.OpLoad && access.Object.IsParam {
		if access.Margin = min(offsets.lo, size-v.AccessBytes()-offsets.hi); access.Margin > v.Access().Margin {
			v.Aux = &access
		}
	}
}

func withoutMargin(load *ir.Value) *ir.Access {
	access := *load.Access()
	access.Margin = 0
	return &access
}

// like makes an operation in the place of v.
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

// narrowed returns an offset like v in which the extensions that are narrow at this point say so.
func (r *ranges) narrowed(f *ir.Func, v *ir.Value, depth int) *ir.Value {
	switch v.Op {
	case ir.OpSExt, ir.OpZExt:
		if v.Flags&ir.Narrow == 0 && r.at(v).within(narrow) {
			return widened(f, v.Args[0])
		}
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		if depth == 0 {
			break
		}
		if a, b := r.narrowed(f, v.Args[0], depth-1), r.narrowed(f, v.Args[1], depth-1); a != v.Args[0] || b != v.Args[1] {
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
func (r *ranges) cheaper(f *ir.Func, v *ir.Value) *ir.Value {
	if result := r.at(v); isBounded(v.Type) && result.lo == result.hi {
		return f.Int(v.Type, result.lo)
	}
	if v.Op == ir.OpSelect {
		if truth := r.at(v.Args[0]); truth.lo == truth.hi {
			return v.Args[2-truth.lo]
		}
	}
	if v.Op.Info().Class == ir.Special || !isBounded(v.Args[0].Type) {
		return nil
	}
	a, b := r.at(v.Args[0]), r.at(v.Args[len(v.Args)-1])
	if same := unchangedArg(v, a, b); same != nil {
		return same
	}
	if IsExtension(v) && v.Flags&ir.Narrow == 0 && r.at(v).within(narrow) {
		return widened(f, v.Args[0])
	}
	op := v.Op
	if a.lo >= 0 && b.lo >= 0 {
		op = onNaturals(op)
	}
	if v.Args[0].Type == ir.I64 && a.within(narrow) && b.within(narrow) && worksOnHalves(op, a, b) &&
		!slices.ContainsFunc(v.Args, isWideByNature) {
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

// isWideByNature reports whether v is a few bits of a number that really has 64, which are best left in its lanes.
func isWideByNature(v *ir.Value) bool {
	return (v.Op == ir.OpAnd || v.Op == ir.OpShrU) && v.Args[0].Op == ir.OpPhi
}

// unchangedArg returns the argument that v equals when its arguments are within a and b, or nil.
func unchangedArg(v *ir.Value, a, b span) *ir.Value {
	natural := a.lo >= 0 && b.lo >= 0
	var first, second bool
	switch v.Op {
	case ir.OpMinS, ir.OpMinU:
		first, second = a.hi <= b.lo, b.hi <= a.lo
	case ir.OpMaxS, ir.OpMaxU:
		first, second = a.lo >= b.hi, b.lo >= a.hi
	case ir.OpRemS, ir.OpRemU:
		first = natural && a.hi < b.lo
	case ir.OpAnd:
		covers := func(mask, x span) bool { return mask.lo == mask.hi && mask.lo&(mask.lo+1) == 0 && x.hi <= mask.lo }
		first, second = natural && covers(b, a), natural && covers(a, b)
	case ir.OpOr:
		first, second = b == exactly(0), a == exactly(0)
	case ir.OpAbs:
		first = natural
	case ir.OpSExt8, ir.OpSExt16:
		first = a.within(extendedSpan(v.Op))
	}
	switch {
	case (v.Op == ir.OpMinU || v.Op == ir.OpMaxU) && !natural:
	case first:
		return v.Args[0]
	case second:
		return v.Args[1]
	}
	return nil
}

// onNaturals is the cheaper of op and its twin of the other signedness, for arguments that are not negative.
func onNaturals(op ir.Op) ir.Op {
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

// worksOnHalves reports whether op gives the same number in 32 bits as in 64, for narrow arguments within a and b.
// Sums and products are left out: they are how offsets are made.
func worksOnHalves(op ir.Op, a, b span) bool {
	switch op {
	case ir.OpEq, ir.OpNe, ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU, ir.OpMinS, ir.OpMaxS, ir.OpMinU, ir.OpMaxU,
		ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpDivS, ir.OpRemS, ir.OpSToF:
		return true
	case ir.OpDivU, ir.OpRemU:
		return a.lo >= 0 && b.lo >= 0
	case ir.OpShrU:
		return a.lo >= 0 && b.within(span{0, 31})
	}
	return false
}
