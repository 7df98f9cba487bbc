package lower

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// minFlattenedJoins is the length from which a chain of joins is merged. A shorter one is better left: where the lanes
// of an inner branch meet again first, the outer join's phis may stay uniform.
const minFlattenedJoins = 32

// flattenJoins makes all the arms of a long else-if, or of nested ifs, meet in one block. Otherwise lanes could be
// waiting at each of the joins, and the vectoriser's work would grow with the square of their number.
//
//	if (a) x = 1; else { if (b) x = 2; else x = 3; x = phi(2, 3); } x = phi(1, x);
//	=>
//	if (a) x = 1; else if (b) x = 2; else x = 3; x = phi(1, 2, 3);
func (l *lowering) flattenJoins() {
	f, least, joins := l.Func, minFlattenedJoins, 0
	if l.AsIfLarge {
		least = 2
	}
	for _, b := range f.Blocks {
		if len(b.Preds) > 1 && isEmpty(b) {
			joins++
		}
	}
	if joins < least {
		return
	}
	passes := findPassingBlocks(f)
	// For each block, the most joins in a chain of passing blocks that ends in it.
	length := make([]int, f.NumBlocks())
	for _, b := range f.Blocks {
		for _, p := range b.Preds {
			if passes[p.ID] {
				length[b.ID] = max(length[b.ID], length[p.ID]+min(len(p.Preds)-1, 1))
			}
		}
	}
	changed := false
	for _, b := range f.Blocks {
		if length[b.ID] >= least && !passes[b.ID] {
			absorbPassing(b, passes)
			changed = true
		}
	}
	if changed {
		f.Cleanup()
	}
}

func isEmpty(b *ir.Block) bool { return b.Kind == ir.Jump && len(b.Phis()) == len(b.Values) }

// findPassingBlocks marks the blocks that only pass the values of their phis on to those of a later block.
func findPassingBlocks(f *ir.Func) []bool {
	passes, dom := make([]bool, f.NumBlocks()), ir.Dominators(f)
	for _, b := range f.Blocks[1:] {
		// The check for uninitialised values must still see which phis a built-in's branch decides.
		passes[b.ID] = isEmpty(b) && !dom.Parent(b).Library
	}
	for _, b := range f.Blocks {
		if slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return dom.Rank(p) >= dom.Rank(b) }) {
			passes[b.ID] = false // It heads a loop, whose edges stay as they are.
			for _, p := range b.Preds {
				passes[p.ID] = false
			}
		}
	}
	// A phi's value may go on through blocks that have no other way in.
	last := make([]*ir.Block, f.NumBlocks())
	for _, b := range slices.Backward(f.Blocks) {
		if last[b.ID] = b; passes[b.ID] && len(b.Succs[0].Preds) == 1 {
			last[b.ID] = last[b.Succs[0].ID]
		}
	}
	usedElsewhere := func(v *ir.Value) {
		if v.Block != nil {
			passes[v.Block.ID] = false
		}
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			for i, arg := range v.Args {
				if v.Op != ir.OpPhi || arg.Block != nil && (last[arg.Block.ID] != b.Preds[i] || !passes[b.Preds[i].ID]) {
					usedElsewhere(arg)
				}
			}
		}
		if b.Cond != nil {
			usedElsewhere(b.Cond)
		}
	}
	return passes
}

// absorbPassing gives join the edges into each passing block that leads to it.
func absorbPassing(join *ir.Block, passes []bool) {
	type edge struct {
		from, to *ir.Block
		args     []*ir.Value
	}
	phis := join.Phis()
	var work []edge
	for i, p := range slices.Backward(join.Preds) {
		e := edge{p, join, make([]*ir.Value, len(phis))}
		for k, phi := range phis {
			e.args[k] = phi.Args[i]
		}
		work = append(work, e)
	}
	join.Preds = nil
	for _, phi := range phis {
		phi.Args = nil
	}
	for len(work) > 0 {
		e := work[len(work)-1]
		work = work[:len(work)-1]
		if passes[e.from.ID] {
			for i, p := range slices.Backward(e.from.Preds) {
				args := slices.Clone(e.args)
				for k, arg := range args {
					if arg.Block == e.from {
						args[k] = arg.Args[i]
					}
				}
				work = append(work, edge{p, e.from, args})
			}
			continue
		}
		from, side := e.from, slices.Index(e.from.Succs, e.to)
		if from.Kind == ir.Branch { // both its sides may lead here
			from = join.Func.NewBlock()
			from.Kind, from.Preds, from.Succs, from.Cold = ir.Jump, []*ir.Block{e.from}, []*ir.Block{join}, e.to.Cold
			e.from.Succs[side] = from
		} else {
			from.Succs[side] = join
		}
		join.Preds = append(join.Preds, from)
		for k, phi := range phis {
			phi.Args = append(phi.Args, e.args[k])
		}
	}
}
