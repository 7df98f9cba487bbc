package taint

// Control dependence.

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// followBranch passes the class of a block's condition to the blocks that are control dependent on it.
func (a *analysis) followBranch(b *ir.Block) {
	if b.Kind != ir.Branch || len(successors(b)) < 2 {
		return
	}
	c := a.of(b.Cond)
	arm, _ := a.election(b)
	isStride := a.strideTested(b.Cond) != 0
	if isStride {
		if a.of(b.Cond.Args[1]) > uniform { // the loop's bound
			arm = nil
		}
		c = tainted
	}
	if c.isPartial() && a.elected[b.ID] == 0 {
		c = tainted
	}
	if c <= uniform || c.isPartial() || c <= a.spread[b.ID] && !isStride {
		return
	}
	a.spread[b.ID] = c
	walk(b.Succs, func(inside *ir.Block) bool {
		isBarrier := func(v *ir.Value) bool { return v.Op == ir.OpBarrier }
		if inside == a.joins[b.ID] || c == perItem && slices.ContainsFunc(inside.Values, isBarrier) {
			return false // all of a group's work-items get here, or none
		}
		if c > a.control[inside.ID] && (arm == nil || !a.dominators.Dominates(arm, inside)) {
			a.control[inside.ID], a.changed = c, true
		}
		return true
	})
}

// walk visits the blocks that can be reached from some, and goes on from those for which visit returns true.
func walk(from []*ir.Block, visit func(*ir.Block) bool) {
	seen := map[*ir.Block]bool{}
	for work := slices.Clone(from); len(work) > 0; work = work[1:] {
		if b := work[0]; !seen[b] {
			seen[b] = true
			if visit(b) {
				work = append(work, b.Succs...)
			}
		}
	}
}

// successors leaves out the blocks that end a work-item with a fault: it is reported, so nothing is lost in silence.
func successors(b *ir.Block) []*ir.Block {
	return slices.DeleteFunc(slices.Clone(b.Succs), faults)
}

func faults(b *ir.Block) bool {
	if b.Kind == ir.Jump && !ir.Contains([]*ir.Block{b}, ir.OpStore, ir.OpAtomic, ir.OpBarrier) {
		b = b.Succs[0]
	}
	return b.Cold
}

// postDominators gives each block's immediate one by its ID, or nil. Paths that end in a fault do not count.
func postDominators(f *ir.Func) []*ir.Block {
	reversed, originals := &ir.Func{}, append([]*ir.Block{nil}, f.Blocks...)
	exit, twins := reversed.NewBlock(), make([]*ir.Block, f.NumBlocks())
	for _, b := range f.Blocks {
		twins[b.ID] = reversed.NewBlock()
	}
	for _, b := range f.Blocks {
		from := []*ir.Block{exit}
		if next := successors(b); len(next) > 0 {
			from = []*ir.Block{twins[next[0].ID], twins[next[len(next)-1].ID]}[:len(next)]
		}
		for _, source := range from {
			source.Succs = append(source.Succs, twins[b.ID])
		}
		twins[b.ID].Preds = from
	}
	tree, joins := ir.Dominators(reversed), make([]*ir.Block, f.NumBlocks())
	for _, twin := range tree.Order[1:] {
		joins[originals[twin.ID].ID] = originals[tree.Parent(twin).ID]
	}
	return joins
}
