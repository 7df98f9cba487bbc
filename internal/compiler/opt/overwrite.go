package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// maxOverwriteSearch bounds the operations through which an overwritten store is looked for.
const maxOverwriteSearch = 128

// eliminateStores removes the stores that are overwritten before anything reads them. If only the arm of a branch
// overwrites one, a single store follows the branch, and the arm may be left cheap enough to if-convert.
//
//	*p = x; if (x < 0) *p = -x;
//	=>
//	if (x < 0) x = -x; *p = x;
func eliminateStores(u *pass.Unit) bool {
	gone := map[*ir.Value]bool{}
	for _, b := range ir.FindLoops(u.Func).Order {
		values := slices.Clone(b.Values)
		for i, store := range values {
			if store.Op != ir.OpStore || store.Flags != 0 {
				continue
			}
			search := overwriteSearch{store, u.Facts, gone, maxOverwriteSearch}
			earlier, isClear := search.within(values[:i])
			if isClear {
				earlier = search.before(b)
			}
			if earlier != nil {
				gone[earlier] = true
			} else if isClear && len(b.Preds) == 1 && b.Kind == ir.Jump && forkOf(b.Succs[0]) == b.Preds[0] &&
				search.passesArms(b, values[i+1:]) {
				search.mergeAtJoin(b)
			}
		}
	}
	for _, b := range u.Func.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return gone[v] })
	}
	return len(gone) > 0
}

// forkOf returns the block whose branch leads only to join, by arms of at most one block, or nil.
func forkOf(join *ir.Block) *ir.Block {
	if len(join.Preds) != 2 {
		return nil
	}
	var forks [2]*ir.Block
	for i, pred := range join.Preds {
		if forks[i] = pred; pred.Kind == ir.Jump && len(pred.Preds) == 1 {
			forks[i] = pred.Preds[0]
		}
	}
	if forks[0] != forks[1] || forks[0] == join {
		return nil
	}
	return forks[0]
}

// overwriteSearch looks back from a store for an earlier one to its place.
type overwriteSearch struct {
	store *ir.Value
	facts *analysis.Facts
	gone  map[*ir.Value]bool // stores that are passed over
	left  int
}

// within returns the last store to the place among values, or else whether they leave it alone.
func (s *overwriteSearch) within(values []*ir.Value) (earlier *ir.Value, isClear bool) {
	for _, v := range slices.Backward(values) {
		switch s.left--; {
		case s.left < 0:
			return nil, false
		case s.gone[v]:
		case v.Op == ir.OpStore && v.Flags == 0 && placeOf(v) == placeOf(s.store):
			return v, false
		case analysis.Synchronises(v) || v.IsAccess() && s.facts.MayClash(v, s.store):
			return nil, false
		}
	}
	return nil, true
}

// before searches the blocks that run exactly when b does.
func (s *overwriteSearch) before(b *ir.Block) *ir.Value {
	fork := forkOf(b)
	if fork == nil {
		return nil
	}
	for _, arm := range b.Preds {
		if arm == fork {
			continue
		} else if _, isClear := s.within(arm.Values); !isClear {
			return nil
		}
	}
	return s.from(fork)
}

// from searches back from the end of b.
func (s *overwriteSearch) from(b *ir.Block) *ir.Value {
	if earlier, isClear := s.within(b.Values); !isClear {
		return earlier
	}
	return s.before(b)
}

// passesArms reports whether the rest of the store's arm, and the other arm, leave its place alone.
func (s *overwriteSearch) passesArms(arm *ir.Block, rest []*ir.Value) bool {
	join := arm.Succs[0]
	_, isClear := s.within(rest)
	if other := join.Preds[1-join.PredIndex(arm)]; isClear && other != arm.Preds[0] {
		_, isClear = s.within(other.Values)
	}
	return isClear
}

func (s *overwriteSearch) mergeAtJoin(arm *ir.Block) {
	earlier, join := s.from(arm.Preds[0]), arm.Succs[0]
	if earlier != nil {
		stores := []*ir.Value{earlier, earlier}
		stores[join.PredIndex(arm)] = s.store
		s.store.Aux = earlier.Aux // whose margin does not rest on the branch
		sinkInto(join, stores)
		s.gone[s.store] = true
	}
}
