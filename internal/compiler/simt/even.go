package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// evenness finds what may differ between the work-items of a group.
type evenness struct {
	*lowering
	joins   []*ir.Block // of each block: the first that all paths from it pass through
	differs []bool      // by value
	apart   []bool      // by block: not all of a group need be in it together
	spread  []bool      // by block: its branch differs, and that has been followed up
}

// barriersAreEven reports whether each barrier is proved to be reached by a whole group or by none of it.
func (l *lowering) barriersAreEven() bool {
	f := l.Func
	build.Normalize(f)
	e := &evenness{lowering: l, joins: postdominators(f), differs: make([]bool, f.NumValues()),
		apart: make([]bool, f.NumBlocks()), spread: make([]bool, f.NumBlocks())}
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				if !e.differs[v.ID] && e.mayDiffer(v) {
					e.differs[v.ID], changed = true, true
				}
			}
			if b.Cond != nil && e.differs[b.Cond.ID] && !e.spread[b.ID] && !e.apart[b.ID] {
				e.separate(b)
				changed = true
			}
		}
	}
	return !slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return e.apart[b.ID] && slices.ContainsFunc(b.Values, isBarrier) })
}

func isBarrier(v *ir.Value) bool { return v.Suspends() }

func (e *evenness) mayDiffer(v *ir.Value) bool {
	switch v.Op {
	case ir.OpLocalID, ir.OpGlobalID:
		return e.Block[v.Imm] > 1
	case ir.OpAtomic:
		return true
	case ir.OpLoad:
		if !e.IsSteady(v) {
			return true
		}
	}
	return slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return e.differs[arg.ID] })
}

// separate marks the blocks between a branch that differs and its join, and the phis there and at the join.
func (e *evenness) separate(branch *ir.Block) {
	e.spread[branch.ID] = true
	seen := map[*ir.Block]bool{}
	for work := slices.Clone(branch.Succs); len(work) > 0; {
		b := work[len(work)-1]
		if work = work[:len(work)-1]; seen[b] {
			continue
		}
		seen[b] = true
		for _, phi := range b.Phis() {
			e.differs[phi.ID] = true
		}
		if b != e.joins[branch.ID] {
			e.apart[b.ID], work = true, append(work, b.Succs...)
		}
	}
}

// postdominators gives each block's immediate one, by the dominators of a function with the edges reversed.
func postdominators(f *ir.Func) []*ir.Block {
	reversed, mirror, original := &ir.Func{}, make([]*ir.Block, f.NumBlocks()), []*ir.Block{nil}
	entry := reversed.NewBlock()
	for _, b := range f.Blocks {
		mirror[b.ID], original = reversed.NewBlock(), append(original, b)
	}
	link := func(from, to *ir.Block) { from.Succs, to.Preds = append(from.Succs, to), append(to.Preds, from) }
	for _, b := range f.Blocks {
		if b.Kind == ir.Return {
			link(entry, mirror[b.ID])
		}
		for _, next := range b.Succs {
			link(mirror[next.ID], mirror[b.ID])
		}
	}
	tree, joins := ir.Dominators(reversed), make([]*ir.Block, f.NumBlocks())
	for _, b := range tree.Order[1:] {
		joins[original[b.ID].ID] = original[tree.Parent(b).ID]
	}
	return joins
}
