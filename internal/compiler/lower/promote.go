package lower

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// promote turns variables into SSA values.
//
//	int x = 1; if (c) x = 2; use(x);
//	=>
//	use(phi(1, 2));
func promote(f *ir.Func) {
	ir.PromoteVars(f)
	foldConstants(f)
}

// foldConstants works out what is constant, in one walk, and cleans f up. It does just enough for constant indices and
// samplers to be seen as such; the rest is the optimiser's.
func foldConstants(f *ir.Func) {
	reached, dead := make([]bool, f.NumBlocks()), make([]bool, f.NumBlocks())
	reached[f.Entry().ID] = true
	for _, b := range f.Blocks {
		b.RemovePreds(func(pred *ir.Block) bool { return dead[pred.ID] })
		// A block that only a later one leads to cannot be told from a dead one yet, and is merely not folded.
		if !reached[b.ID] {
			dead[b.ID] = len(b.Preds) == 0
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
	case ir.OpIntToPtr, ir.OpPtrToInt: // as when a struct is copied by words
		if inner := v.Args[0]; inner.Op == ir.OpIntToPtr || inner.Op == ir.OpPtrToInt {
			return inner.Args[0]
		}
		return nil
	case ir.OpFault:
		if v.Args[0].IsConst() && v.Args[0].Imm == 0 {
			return v.Args[0]
		}
		return nil
	}
	if v.Flags&ir.Fits != 0 {
		return nil // It is in a prepared body, and its check is still to come.
	}
	simpler := build.Simplified(f, v.Op, v.Type, v.Args)
	if simpler != nil && v.Op.Info().Class == ir.FloatMath &&
		ir.Eval(ir.OpFNe, ir.Bool, v.Type, simpler.Imm, simpler.Imm, 0) != 0 {
		return nil // The check for NaNs must see where one is made.
	}
	return simpler
}
