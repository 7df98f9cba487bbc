package prepare

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxRetryValues bounds the loops that are looked at.
const maxRetryValues = 64

// retryLoop is a loop that adds to a float by retrying a compare-and-swap.
type retryLoop struct {
	header *ir.Block
	swap   *ir.Value
	guess  *ir.Value // what the place is expected to hold, as a float or as its bits
	addend *ir.Value
	exit   int // the side of the header's branch that leaves the loop
}

// AtomicFloatAdd replaces a compare-and-swap loop that adds to a float with one atomic addition. That is legal because
// it equals a run in which the first compare-and-swap succeeds. Lanes that aim at one place would otherwise need an
// iteration each, and the loop would have to yield.
//
//	before:  do { old = *p; } while (cmpxchg(p, old, old + x) != old)
//	after:   old = atomic_add_float(p, x)
func AtomicFloatAdd(f *ir.Func) bool {
	if !analysis.FindFeatures(f).MayWait {
		return false
	}
	var found []retryLoop
	for _, loop := range build.Normalize(f).All {
		if r, ok := asRetryLoop(loop); ok && r.guessesLatestValue(loop) && r.hasNoOtherEffect() && r.keepsOrder() {
			found = append(found, r)
		}
	}
	for _, r := range found {
		r.replace()
	}
	return found != nil
}

// asRetryLoop matches a loop of one block that ends when a swap of guess for guess+addend has found the guess.
func asRetryLoop(loop *ir.Loop) (r retryLoop, ok bool) {
	header, latch, test := loop.Header, loop.Latch(), loop.Header.Cond
	if len(loop.Blocks) != 2 || len(latch.Values) > 1 || len(header.Values) > maxRetryValues ||
		test == nil || test.Op != ir.OpEq && test.Op != ir.OpNe {
		return r, false
	}
	r = retryLoop{header: header, exit: 1 - slices.Index(header.Succs, latch)}
	for side, swap := range test.Args {
		if swap.Op != ir.OpAtomic || swap.Atomic != ir.AtomicCmpXchg || swap.Block != header ||
			swap.Args[1] != test.Args[1-side] {
			continue
		}
		r.swap, r.guess = swap, swap.Args[1].Uncast()
		if sum := swap.Args[2].Uncast(); sum.Op == ir.OpFAdd {
			if i := slices.IndexFunc(sum.Args, func(x *ir.Value) bool { return x.Uncast() == r.guess }); i >= 0 {
				r.addend = sum.Args[1-i]
			}
		}
	}
	return r, r.addend != nil && r.guess.Block == header && (test.Op == ir.OpEq) == (r.exit == 0) &&
		(len(latch.Values) == 0 || latch.Values[0].Effect() == ir.Pure)
}

// guessesLatestValue reports whether each guess is what was last seen at the place. A place that is out of bounds reads
// as zero, and the first guess must then be zero too, so that the loop meets only one iteration's fault.
func (r retryLoop) guessesLatestValue(loop *ir.Loop) bool {
	if r.guess.Op != ir.OpPhi {
		return r.guess.IsLoadedFrom(r.swap)
	}
	first := loop.Start(r.guess).Uncast()
	return loop.Next(r.guess).Uncast() == r.swap &&
		(!r.swap.IsChecked() || first.Is(0) || first.IsLoadedFrom(r.swap))
}

// hasNoOtherEffect reports whether a failed iteration leaves no trace, and its operands do not depend on the guess.
func (r retryLoop) hasNoOtherEffect() bool {
	dependent := map[*ir.Value]bool{r.guess: true, r.swap: true}
	for _, v := range r.header.Values {
		switch {
		case v == r.guess || v == r.swap:
		case slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return dependent[arg] }):
			if v.Effect() != ir.Pure {
				return false
			}
			dependent[v] = true
		case v.Op == ir.OpPhi, v.Effect() == ir.Writes && (r.guess.Op == ir.OpPhi || v != r.guess.Args[0]):
			return false
		}
	}
	return !dependent[r.addend] && !dependent[r.swap.Args[0]]
}

// keepsOrder reports whether the swap has the order of the read that it is to stand for too.
func (r retryLoop) keepsOrder() bool {
	read := r.guess
	if read.Op == ir.OpExtract {
		read = read.Args[0]
	}
	if read.Op == ir.OpPhi || read.Access().Order == ir.Relaxed {
		return true
	}
	given, kept := read.Access(), r.swap.Access()
	return (kept.Order == given.Order || kept.Order == ir.Sequential) && kept.Scope >= given.Scope
}

// replace turns the swap into the addition, whose result becomes the guess. What depends on the guess must now come
// after it, so the pure values are left in no block, for opt.Tidy to place.
func (r retryLoop) replace() {
	f := r.header.Func
	r.header.TakeOnly(r.exit)
	if r.guess.Op == ir.OpAtomic { // A load is enough to meet its fault.
		whole := ir.NewBuilder(r.header).Int(ir.I64, -r.guess.AccessBytes())
		load := f.NewValue(ir.OpLoad, ir.Tuple, f.NewValue(ir.OpAnd, ir.I64, r.guess.Args[0], whole))
		load.Mem, load.Count, load.Aux, load.Flags = r.guess.Mem, 1, r.guess.Aux, r.guess.Flags&ir.Checked
		load.Block, load.Pos = r.header, r.guess.Pos
		r.header.Values = slices.Insert(r.header.Values, slices.Index(r.header.Values, r.guess), load)
	}
	r.header.Values = slices.DeleteFunc(r.header.Values, func(v *ir.Value) bool {
		return v == r.guess || v.Effect() == ir.Pure
	})
	r.swap.Atomic = ir.AtomicAddFloat
	r.swap.SetArgs(r.swap.Args[0], f.NewValue(ir.OpBitcast, r.swap.Type, r.addend))
	if r.guess.Op == ir.OpExtract {
		r.guess.Args[0].Flags &^= ir.Volatile
	}
	if r.guess.Type == r.swap.Type {
		r.guess.ReplaceWith(r.swap)
	} else {
		r.guess.ReplaceWith(f.NewValue(ir.OpBitcast, r.guess.Type, r.swap))
	}
}
