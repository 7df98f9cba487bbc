package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// A trap is a branch on which a work-item reports a fault and leaves, as at a failed index test in Go. Lanes hardly
// ever take it, so one scalar test stands for the whole gang, and all the work on masks is off the hot path.
//
//	before:  if i >= n { fault; goto end };  A
//	after:   if i0+7 < n { A }                                           i0 is i in the first of 8 lanes
//	         else        { m = i >= n;  fault under m;  A under !m }     cold

// trap describes the branch at the end of a block.
type trap struct {
	side   int         // the successor that failing lanes go to
	faults []*ir.Value // they are in the block, but are only for the failing lanes
}

// foldTraps moves the contents of each trap's cold block into the block that branches to it, so that no lanes have to
// wait there. After that, the function means the same only together with the result.
func foldTraps(f *ir.Func) map[*ir.Block]trap {
	traps := map[*ir.Block]trap{}
	for _, b := range f.Blocks {
		for side, cold := range b.Succs {
			if b.Kind != ir.Branch || b.Cold || b.Cond.Op == ir.OpNever || !onlyReports(cold) || b.Succs[1-side].Cold ||
				slices.Contains(b.Succs, cold.Succs[0]) {
				continue
			}
			t, beyond := trap{side: side}, cold.Succs[0]
			for _, v := range cold.Values {
				b.Append(v)
				if v.Op == ir.OpFault {
					t.faults = append(t.faults, v)
				}
			}
			traps[b] = t
			b.Succs[side], beyond.Preds[beyond.PredIndex(cold)] = beyond, b
			cold.Kind, cold.Values, cold.Preds, cold.Succs = ir.Open, nil, nil, nil
			if len(b.Succs[1-side].Preds) > 1 {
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

// onlyReports reports whether b is a cold block whose only effects are faults.
func onlyReports(b *ir.Block) bool {
	return b.Cold && b.Kind == ir.Jump && len(b.Preds) == 1 && len(b.Succs[0].Preds) > 1 &&
		slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpFault }) &&
		!slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op != ir.OpFault && v.Effect() != ir.Pure })
}

// followsTrap reports whether b runs straight after a divergent trap, with the lanes that passed it.
func (l *lineariser) followsTrap(b *ir.Block) bool {
	if len(b.Preds) != 1 {
		return false
	}
	pred := b.Preds[0]
	t, found := l.traps[pred]
	return found && pred.Succs[1-t.side] == b && !l.u.IsUniform(pred.Cond) && l.u.Flow(pred).Reached &&
		!l.u.Loops.Dominates(pred.Succs[t.side], pred) && l.u.PendingAfter(pred, pred.Succs)[0] == l.u.Flow(b).Rank
}

// report builds a trap's faults for some lanes, of which there is one at least.
func (l *lineariser) report(t trap, lanes mask) {
	active, at := l.active, l.At
	for _, fault := range t.faults {
		l.active, l.At = lanes, fault.Pos
		l.host.widen(fault)
	}
	l.active, l.At = active, at
}

// leaveByTrap builds the end of a block that has a trap.
func (l *lineariser) leaveByTrap(b *ir.Block, t trap) {
	onward, isUniform := b.Succs[1-t.side], l.u.IsUniform(b.Cond)
	failing := func() mask { return l.values.activeWhere(b.Cond, t.side == 0) }
	reportIfAny := func() { l.ifRarely(l.any(failing()), func() { l.report(t, failing()) }) }
	if !isUniform && !l.followsTrap(onward) {
		reportIfAny()
		l.leaveTo(b, b.Succs)
		return
	}
	slow := l.newBlock()
	slow.Cold = true
	tests := l.holdsInEveryLane(b.Cond, t.side == 1)
	if tests == nil {
		tests = []*ir.Value{l.Op(ir.OpNot, l.any(failing()))}
	}
	l.require(tests, slow)
	l.leaveTo(b, []*ir.Block{onward})

	l.Block = slow
	if isUniform {
		l.report(t, l.active)
		l.leaveTo(b, b.Succs[t.side:][:1])
		return
	}
	reportIfAny()
	l.passLanes(b, b.Succs)
	somePass, nonePass := l.newBlock(), l.newBlock()
	l.Block.BranchTo(l.any(l.values.activeWhere(b.Cond, t.side == 1)), somePass, nonePass)
	l.Block = somePass
	l.jumpToFirst(l.u.PendingAfter(b, b.Succs))
	l.Block = nonePass
	l.jumpToFirst(l.u.Flow(onward).Pending)
}

// holdsInEveryLane returns scalar tests that imply that cond is as wanted in every lane, or nil if it knows of none.
func (l *lineariser) holdsInEveryLane(cond *ir.Value, wanted bool) []*ir.Value {
	if l.u.IsUniform(cond) {
		return []*ir.Value{l.Op(ir.OpEq, l.values.first(cond, 0), l.Bool(wanted))}
	}
	larger := ir.OpMaxU
	if cond.Op == ir.OpLtS || cond.Op == ir.OpLeS {
		larger = ir.OpMaxS
	} else if cond.Op != ir.OpLtU && cond.Op != ir.OpLeU {
		return nil
	}
	low, high := cond.Args[0], cond.Args[1]
	if !wanted {
		low, high = high, low
	}
	s := speculation{builder: l.builder, values: l.values}
	index, ok := s.index(low, maxSpeculationDepth)
	if !ok || !l.u.IsPartUniform(high) {
		return nil
	}
	// An index that is not negative and is below its bound passes any of the four comparisons.
	least, most := index.bounds()
	bounds := l.values.firsts(high)
	for first, end := 0, 0; first < l.parts; first = end {
		for end < l.parts && bounds[end] == bounds[first] {
			end++
		}
		for _, lanes := range cover(index.firsts[first:end], least, most) {
			limit := l.With(ir.OpAdd, l.With(larger, bounds[first], lanes.span()), -lanes.span())
			s.guard(l.Op(ir.OpLtU, lanes.lowest(l.builder, low.Type), limit))
		}
	}
	return s.guards
}
