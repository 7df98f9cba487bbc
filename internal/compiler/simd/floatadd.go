package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// Kernels add to a float atomically by retrying a compare-and-swap. Lanes that aim at one place would need a round
// each, and the loop would have to yield. As one update it is the execution in which the first guess was right.

// maxRetryValues bounds the loops that are looked at.
const maxRetryValues = 64

// retry is such a loop.
type retry struct {
	header      *ir.Block
	swap, guess *ir.Value
	addend      *ir.Value
	leave       int // the side of the header's branch
}

// addFloatsAtOnce reports whether it changed f.
func addFloatsAtOnce(f *ir.Func) bool {
	var found []retry
	for _, loop := range build.Normalize(f).All {
		if r, ok := findRetry(loop); ok && r.guessesAfresh(loop) && r.doesNothingElse() {
			found = append(found, r)
		}
	}
	for _, r := range found {
		r.replace()
	}
	return found != nil
}

// bitsOf looks through a change of type.
func bitsOf(v *ir.Value) *ir.Value {
	if v.Op == ir.OpBitcast {
		return v.Args[0]
	}
	return v
}

func findRetry(loop *ir.Loop) (r retry, ok bool) {
	r.header = loop.Header
	test := r.header.Cond
	if len(loop.Blocks) != 2 || len(loop.Latches[0].Values) > 1 || len(r.header.Values) > maxRetryValues ||
		test == nil || test.Op != ir.OpEq && test.Op != ir.OpNe {
		return r, false
	}
	if r.leave = 1 - slices.Index(r.header.Succs, loop.Latches[0]); (test.Op == ir.OpEq) != (r.leave == 0) {
		return r, false
	}
	for side, swap := range test.Args {
		if swap.Op != ir.OpAtomic || swap.Atomic != ir.AtomicCmpXchg || swap.Block != r.header || swap.Args[1] != test.Args[1-side] {
			continue
		}
		r.swap, r.guess = swap, bitsOf(swap.Args[1])
		if sum := bitsOf(swap.Args[2]); sum.Op == ir.OpFAdd {
			if i := slices.IndexFunc(sum.Args, func(x *ir.Value) bool { return bitsOf(x) == r.guess }); i >= 0 {
				r.addend = sum.Args[1-i]
			}
		}
	}
	return r, r.addend != nil && r.guess.Block == r.header &&
		!slices.ContainsFunc(loop.Latches[0].Values, func(v *ir.Value) bool { return v.Effect() != ir.Pure })
}

// guessesAfresh reports whether each guess is what was last seen at the place. If the place is outside its object,
// the first guess must be zero, so that there is just one round's fault.
func (r retry) guessesAfresh(loop *ir.Loop) bool {
	if r.guess.Op != ir.OpPhi {
		return r.isReading(r.guess)
	}
	back := r.header.PredIndex(loop.Latches[0])
	first := bitsOf(r.guess.Args[1-back])
	return bitsOf(r.guess.Args[back]) == r.swap && (!isChecked(r.swap) || first.IsConst() && first.Imm == 0 || r.isReading(first))
}

// isReading reports whether v was loaded from the place.
func (r retry) isReading(v *ir.Value) bool {
	if v.Op != ir.OpExtract {
		return false
	}
	load := v.Args[0]
	return load.Args[0] == r.swap.Args[0] && load.Access().Object == r.swap.Access().Object && load.AccessBytes() == r.swap.AccessBytes()
}

// doesNothingElse reports whether a round leaves no other trace, and would have the same operands whatever the guess.
func (r retry) doesNothingElse() bool {
	follows := map[*ir.Value]bool{r.guess: true, r.swap: true}
	for _, v := range r.header.Values {
		switch {
		case v == r.guess || v == r.swap:
		case slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return follows[arg] }):
			if follows[v] = true; v.Effect() != ir.Pure {
				return false
			}
		case v.Op == ir.OpPhi, v.Effect() == ir.Writes && (r.guess.Op == ir.OpPhi || v != r.guess.Args[0]):
			return false
		}
	}
	return !follows[r.addend] && !follows[r.swap.Args[0]]
}

// replace leaves the pure values in no block, since those that follow from the guess now come after the update.
func (r retry) replace() {
	f := r.header.Func
	r.header.TakeOnly(r.leave)
	r.header.Values = slices.DeleteFunc(r.header.Values, func(v *ir.Value) bool { return v == r.guess || v.Effect() == ir.Pure })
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
