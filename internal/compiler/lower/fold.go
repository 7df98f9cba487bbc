package lower

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// fuse turns a*b+c into one operation where the product and the sum are in one expression, preferring the left
// product, as Clang does. It leaves nothing Fusable.
func fuse(f *ir.Func) {
	isProduct := func(v *ir.Value) bool {
		return v.Op == ir.OpFMul && v.Flags&ir.Fusable != 0 && (!v.Args[0].IsConst() || !v.Args[1].IsConst())
	}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		if v.Flags&ir.Fusable != 0 && (v.Op == ir.OpFAdd || v.Op == ir.OpFSub) {
			signed := func(x *ir.Value) *ir.Value {
				if v.Op == ir.OpFSub {
					return build.Arith(b, ir.OpFNeg, x)
				}
				return x
			}
			if left, right := v.Args[0], v.Args[1]; isProduct(left) {
				v.SetArgs(left.Args[0], left.Args[1], signed(right))
				v.Op = ir.OpFma
			} else if isProduct(right) {
				v.SetArgs(signed(right.Args[0]), right.Args[1], left)
				v.Op = ir.OpFma
			}
		}
		b.Block.Append(v)
	})
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			v.Flags &^= ir.Fusable
		}
	}
}

func promote(f *ir.Func) {
	ir.PromoteVars(f)
	Fold(f)
}

// Fold works out what is constant, in one walk, and cleans f up. It does just enough for constant indices and
// samplers to be seen as such; the rest is the optimiser's.
func Fold(f *ir.Func) {
	reached := make([]bool, f.NumBlocks())
	reached[f.Entry().ID] = true
	for _, b := range f.Blocks {
		// A block that only a later one leads to cannot be told from a dead one yet, and is merely not folded.
		if !reached[b.ID] {
			continue
		}
		for _, v := range b.Values {
			for i, arg := range v.Args {
				v.Args[i] = arg.Resolve()
			}
			if simpler := folded(f, v); simpler != nil {
				v.ReplaceWith(simpler)
			}
		}
		if b.Cond != nil && b.Cond.Resolve().IsConst() {
			b.TakeOnly(int(1 - b.Cond.Resolve().Imm))
		}
		for _, s := range b.Succs {
			reached[s.ID] = true
		}
	}
	f.Cleanup()
	if ir.RemoveTrivialPhis(f) {
		f.Cleanup()
	}
}

func folded(f *ir.Func, v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpPhi:
		return v.OnlyInput()
	case ir.OpFault:
		if v.Args[0].IsConst() && v.Args[0].Imm == 0 {
			return v.Args[0]
		}
		return nil
	}
	return build.Simplified(f, v.Op, v.Type, v.Args)
}
