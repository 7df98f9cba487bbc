package prepare

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// WidenLimbs keeps the limbs and carries of long multiplication in 64 bits from one product to the next. To pack
// vectors of them into 32-bit lanes, and to unpack them again, costs as much as the arithmetic.
//
//	before:  t = phi(0, u);  s = a*b + zext t;  u = trunc s + c
//	after:   w = phi(0, x);  s = a*b + zext trunc w;  x = s + zext c          zext trunc is one AND
func WidenLimbs(f *ir.Func) bool {
	l := limbs{Func: f, fromProduct: findFromProducts(f), twins: map[*ir.Value]*ir.Value{}}
	var extensions []*ir.Value
	for v := range ir.Values(f.Blocks) {
		if v.Op == ir.OpZExt && l.isLimb(v.Args[0]) && v.Args[0].Op != ir.OpTrunc {
			extensions = append(extensions, v)
		}
	}
	for _, v := range extensions {
		l.twin(v.Args[0])
	}
	for _, v := range l.widened {
		if v.Op == ir.OpPhi {
			v.Block.Values = slices.Insert(v.Block.Values, 0, l.twins[v])
		}
		v.ReplaceWith(f.NewValue(ir.OpTrunc, ir.I32, l.twins[v]))
	}
	return l.widened != nil
}

type limbs struct {
	*ir.Func
	fromProduct []bool                  // by a value's ID
	twins       map[*ir.Value]*ir.Value // an I64 for an I32, with the same low half
	widened     []*ir.Value
}

func (l *limbs) isLimb(v *ir.Value) bool {
	return int(v.ID) < len(l.fromProduct) && l.fromProduct[v.ID]
}

// findFromProducts marks the halves of sums of wide products, and what plain arithmetic makes of those.
func findFromProducts(f *ir.Func) []bool {
	marked := make([]bool, f.NumValues())
	isMarked := func(v *ir.Value) bool { return marked[v.ID] }
	for again := true; again; {
		again = false
		for v := range ir.Values(f.Blocks) {
			follows := false
			switch v.Op {
			case ir.OpTrunc:
				sum := v.Args[0]
				follows = sum.AddsWideProduct() || sum.Op == ir.OpShrU && sum.Args[0].AddsWideProduct()
			case ir.OpPhi, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpSelect:
				follows = v.Type == ir.I32 && slices.ContainsFunc(v.Args, isMarked)
			case ir.OpLtU, ir.OpLeU:
				follows = isMarked(v.Args[0]) && isMarked(v.Args[1])
			}
			if follows && !marked[v.ID] {
				marked[v.ID], again = true, true
			}
		}
	}
	return marked
}

func (l *limbs) twin(v *ir.Value) *ir.Value {
	exact := func(i int) *ir.Value {
		return l.NewValue(ir.OpZExt, ir.I64, l.NewValue(ir.OpTrunc, ir.I32, l.twin(v.Args[i])))
	}
	switch {
	case l.twins[v] != nil:
		return l.twins[v]
	case !l.isLimb(v) && v.Type == ir.Bool:
		return v
	case !l.isLimb(v):
		return l.NewValue(ir.OpZExt, ir.I64, v)
	case v.Op == ir.OpTrunc:
		return v.Args[0]
	case v.Op == ir.OpLtU: // Signed comparisons are the cheaper.
		return l.NewValue(ir.OpLtS, ir.Bool, exact(0), exact(1))
	case v.Op == ir.OpLeU:
		return l.NewValue(ir.OpLeS, ir.Bool, exact(0), exact(1))
	}
	w := l.NewValue(v.Op, ir.I64, v.Args...)
	w.Block, w.Pos, l.twins[v], l.widened = v.Block, v.Pos, w, append(l.widened, v)
	for i, arg := range v.Args {
		if w.Args[i] = l.twin(arg); v.Op == ir.OpMul {
			w.Args[i] = exact(i)
		}
	}
	return w
}
