package simd

// A trap is a branch on which a work-item reports a fault and ends, as Go's index tests do. Lanes hardly ever take it,
// so where it can be, the test is made on scalars for the whole batch, and all the work on masks is off the usual path.

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// trap describes the branch at the end of a block.
type trap struct {
	side   int         // the successor that those who fail go on to
	faults []*ir.Value // they are in the block, but are only for those
}

// gatherTraps moves what each trap does into the block that leads to it, so that no lanes have to wait there.
func gatherTraps(f *ir.Func) map[*ir.Block]trap {
	traps := map[*ir.Block]trap{}
	for _, b := range f.Blocks {
		for side, cold := range b.Succs {
			if b.Kind != ir.Branch || b.Cold || b.Cond.Op == ir.OpNever || !onlyReports(cold) || b.Succs[1-side].Cold ||
				slices.Contains(b.Succs, cold.Succs[0]) {
				continue
			}
			t, beyond := trap{side: side}, cold.Succs[0]
			for _, v := range cold.Values {
				if b.Append(v); v.Op == ir.OpFault {
					t.faults = append(t.faults, v)
				}
			}
			b.Succs[side], beyond.Preds[beyond.PredIndex(cold)] = beyond, b
			cold.Kind, cold.Values, cold.Preds, cold.Succs = ir.Open, nil, nil, nil
			if traps[b] = t; len(b.Succs[1-side].Preds) > 1 {
				b.SplitEdge(1 - side)
			}
			break
		}
	}
	if len(traps) > 0 {
		f.SortBlocks()
	}
	return traps
}

func onlyReports(b *ir.Block) bool {
	return b.Cold && b.Kind == ir.Jump && len(b.Preds) == 1 && len(b.Succs[0].Preds) > 1 &&
		slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpFault }) &&
		!slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op != ir.OpFault && v.Effect() != ir.Pure })
}

// followsTrap reports whether b runs straight after a trap that its lanes may take apart, with those that are left.
func (z *vectorizer) followsTrap(b *ir.Block) bool {
	if len(b.Preds) != 1 {
		return false
	}
	pred := b.Preds[0]
	t, found := z.traps[pred]
	return found && pred.Succs[1-t.side] == b && !z.of(pred.Cond).isUniform() && z.flows[pred.ID].reached &&
		!z.loops.Dominates(pred.Succs[t.side], pred) && z.holders(pred, pred.Succs)[0] == z.flows[b.ID].rank
}

// report builds a trap's faults for some lanes, of which there is one at least.
func (z *vectorizer) report(t trap, lanes mask) {
	outside, at := z.active, z.At
	for _, fault := range t.faults {
		z.active, z.At = lanes, fault.Pos
		z.callHost(fault)
	}
	z.active, z.At = outside, at
}

func (z *vectorizer) endInTrap(b *ir.Block, t trap) {
	onward := b.Succs[1-t.side]
	failing := func() mask { return z.where(z.active, z.vector(b.Cond), t.side == 0) }
	if !z.of(b.Cond).isUniform() && !z.followsTrap(onward) {
		z.rarely(z.any(failing()), func() { z.report(t, failing()) })
		z.send(b, b.Succs)
		return
	}
	rare := z.newBlock()
	rare.Cold = true
	tests := z.allPass(b.Cond, t.side == 1)
	if tests == nil {
		tests = []*ir.Value{z.Op(ir.OpNot, z.any(failing()))}
	}
	for _, test := range tests {
		next := z.newBlock()
		z.Block.BranchTo(test, next, rare)
		z.Block = next
	}
	z.send(b, []*ir.Block{onward})
	if z.Block = rare; z.of(b.Cond).isUniform() {
		z.report(t, z.active)
		z.send(b, b.Succs[t.side:][:1])
		return
	}
	z.rarely(z.any(failing()), func() { z.report(t, failing()) })
	z.handOver(b, b.Succs)
	some, none := z.newBlock(), z.newBlock()
	z.Block.BranchTo(z.any(z.where(z.active, z.vector(b.Cond), t.side == 1)), some, none)
	z.Block = some
	z.goTo(z.holders(b, b.Succs))
	z.Block = none
	z.goTo(z.flows[onward.ID].waiting)
}

// allPass returns scalar tests under which cond is as wanted in every lane, or nil if it knows of none.
func (z *vectorizer) allPass(cond *ir.Value, wanted bool) []*ir.Value {
	if z.of(cond).isUniform() {
		return []*ir.Value{z.Op(ir.OpEq, z.first(cond, 0), z.Bool(wanted))}
	}
	signed := cond.Op == ir.OpLtS || cond.Op == ir.OpLeS
	if !signed && cond.Op != ir.OpLtU && cond.Op != ir.OpLeU {
		return nil
	}
	low, high := cond.Args[0], cond.Args[1]
	if !wanted {
		low, high = high, low
	}
	s := speculation{vectorizer: z}
	index, ok := s.line(low, 10)
	if !ok || !z.isFlat(z.of(high)) {
		return nil
	}
	// An index that is natural and below its bound passes any of the four comparisons.
	larger := ir.OpMaxU
	if signed {
		larger = ir.OpMaxS
	}
	least, most := index.reach()
	bounds, tests := z.firsts(high), s.guards
	for first := 0; first < z.chunks; {
		end := first + 1
		for end < z.chunks && bounds[end] == bounds[first] {
			end++
		}
		for _, run := range stretches(index.firsts[first:end], least, most) {
			room := z.With(ir.OpAdd, z.With(larger, bounds[first], run.most-run.least), run.least-run.most)
			tests = append(tests, z.Op(ir.OpLtU, z.lowest(run, low.Type), room))
		}
		first = end
	}
	return tests
}
