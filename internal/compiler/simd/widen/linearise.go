package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// Partial linearisation. The blocks run in the order that analysis.Uniformity gives. A uniform branch stays a branch.
// At a divergent one, each successor is given the mask of its lanes, and control goes on to the first block that may
// have any. A block with much to do tests its mask first, and is skipped if that is empty.
//
//	before:  if c { A } else { B };  C
//	after:   m = c;  if any(m) { A under m };  if any(!m) { B under !m }
//	         C, with each phi a select on m
//
// Masks and phis travel in variables, which are turned back into SSA form afterwards.

// lineariser builds the control flow of the widened function.
type lineariser struct {
	*builder
	u      *analysis.Uniformity
	values *values
	memory *memory
	host   *host
	traps  map[*ir.Block]trap
	blocks []linearBlock // by the scalar block's ID
}

// linearBlock is what a block of the scalar function has become.
type linearBlock struct {
	start   *ir.Block
	phiVars []int // the first variable of each phi

	// If other lanes may be waiting elsewhere, the block's mask comes from one of these three.
	equivalent *ir.Block   // an earlier block that runs with the same lanes
	maskVar    int         // the first of the variables in which its predecessors collect its lanes, or -1
	given      mask        // its lanes, straight from its one predecessor
	guards     []*ir.Value // with given: scalar tests without which it has no lanes

	// These are as at its end.
	active     mask
	enabled    mask // the lanes that hold work-items, by the latest ir.OpEnable
	mayBeEmpty bool
}

func (l *lineariser) run() {
	entry := &l.blocks[l.u.Order[0].ID]
	if entry.enabled = l.half; l.u.Scalar {
		entry.enabled = mask{l.firstLanes(1, l.lanes)}
	}
	reached := slices.DeleteFunc(slices.Clone(l.u.Order), func(b *ir.Block) bool { return !l.u.Flow(b).Reached })
	for _, b := range reached {
		l.declare(b)
	}
	l.Block.JumpTo(entry.start)
	for _, b := range reached {
		l.enter(b)
		l.body(b)
		l.leave(b)
	}
}

func (l *lineariser) newVars(count int, t ir.Type, lanes int) (first int) {
	l.Vars = append(l.Vars, slices.Repeat([]ir.Var{{Type: t, Lanes: uint8(lanes)}}, count)...)
	return len(l.Vars) - count
}

func (l *lineariser) getVars(first, count int) []*ir.Value {
	return tabulate(count, func(i int) *ir.Value { return l.Get(first + i) })
}

func (l *lineariser) setVars(first int, registers []*ir.Value) {
	for i, v := range registers {
		l.Set(first+i, v)
	}
}

// declare makes the variables through which the edges into b pass lanes and the values of phis.
func (l *lineariser) declare(b *ir.Block) {
	block, above := &l.blocks[b.ID], l.u.Loops.Parent(b)
	block.start, block.maskVar = l.NewBlock(), -1
	// The test for whether a cold block has any lanes is not itself cold.
	block.start.Cold = b.Cold && above != nil && above.Cold
	if !l.u.IsConvergent(b) {
		block.equivalent = l.u.ControlEquivalent(b)
		if block.equivalent == nil && !l.isArm(b) {
			block.maskVar = l.newVars(l.parts, ir.Bool, l.lanes)
		}
	}
	for _, phi := range b.Phis() {
		count, lanes := l.values.registers(phi)
		block.phiVars = append(block.phiVars, l.newVars(count, phi.Type, lanes))
	}
}

// isArm reports whether b gets its lanes only from one side of a divergent branch in its own loop.
func (l *lineariser) isArm(b *ir.Block) bool {
	pred := b.Preds[0]
	return len(b.Preds) == 1 && l.u.Loops.Of(pred) == l.u.Loops.Of(b) && len(l.u.Outcomes(pred)[0]) == 2 &&
		!l.followsTrap(b)
}

// enter starts b: it finds the active lanes, and builds the test that skips b if there are none.
func (l *lineariser) enter(b *ir.Block) {
	block, flow := &l.blocks[b.ID], l.u.Flow(b)
	l.Block, l.At = block.start, b.Pos
	if above := l.u.Loops.Parent(b); above != nil {
		block.enabled = l.blocks[above.ID].enabled
	}
	switch {
	case l.hasEveryLane(b):
		l.active, block.enabled = l.half, l.half
	case l.u.IsConvergent(b):
		l.active = block.enabled
	case block.equivalent != nil:
		l.active, block.mayBeEmpty = l.blocks[block.equivalent.ID].active, l.blocks[block.equivalent.ID].mayBeEmpty
	case block.maskVar < 0:
		l.active, block.mayBeEmpty = block.given, true
	default:
		l.active = l.getVars(block.maskVar, l.parts)
		block.mayBeEmpty = flow.MayBeEmpty && !l.followsTrap(b) ||
			slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return l.blocks[p.ID].mayBeEmpty })
	}
	if block.mayBeEmpty && l.needsLanes(b) {
		block.mayBeEmpty = false
		skip := l.newBlock()
		l.require(append(block.guards, l.any(l.active)), skip)
		body := l.Block
		l.Block = skip
		l.jumpToFirst(flow.Pending)
		l.Block = body
	}
	if b.Cold && !l.Block.Cold {
		body := l.newBlock()
		l.Block.JumpTo(body)
		l.Block, body.Cold = body, true
	}
}

// hasEveryLane reports whether b runs only straight after a block that had every lane on, and gets them all.
func (l *lineariser) hasEveryLane(b *ir.Block) bool {
	if len(b.Preds) != 1 || l.u.Flow(b).MayBeEmpty {
		return false
	}
	pred := b.Preds[0]
	if pred.Kind == ir.Branch && pred.Cond.Op == ir.OpEvery && pred.Cond.Block == pred && pred.Succs[0] == b {
		return true
	}
	return l.blocks[pred.ID].active == nil && len(l.u.Outcomes(pred)[0]) == 1 && l.u.Loops.Left(pred, b) == nil
}

// needsLanes reports whether b must be skipped when it has no lanes. Every form of access relies on there being one.
func (l *lineariser) needsLanes(b *ir.Block) bool {
	cost := 0
	for _, v := range b.Values {
		if v.Op != ir.OpPhi && v.Effect() != ir.Pure {
			return true
		}
		cost += analysis.Cost(v)
	}
	return cost > plan.MaxUnskippedCost || b.Kind != ir.Jump || l.u.Loops.HeadedBy(b.Succs[0]) != nil
}

// body widens the values of b.
func (l *lineariser) body(b *ir.Block) {
	block := &l.blocks[b.ID]
	for i, v := range b.Values {
		l.At = v.Pos
		switch {
		case v.Op == ir.OpPhi:
			count, _ := l.values.registers(v)
			l.values.define(v, l.getVars(block.phiVars[i], count)...)
		case v.Op == ir.OpEnable:
			block.enabled = l.where(l.half, l.values.vectors(v.Args[0]), true)
			if isOn(v.Args[0]) {
				block.enabled = l.half
			}
			l.active = block.enabled
		case v.Op != ir.OpFault || !slices.Contains(l.traps[b].faults, v):
			l.value(v)
		}
	}
	block.active, l.At = l.active, b.Pos
}

// leave builds the end of b.
func (l *lineariser) leave(b *ir.Block) {
	outcomes := l.u.Outcomes(b)
	switch t, isTrap := l.traps[b]; {
	case isTrap:
		l.leaveByTrap(b, t)
	case len(outcomes) == 0:
		l.Block.ReturnWith()
	case len(outcomes) == 1:
		l.leaveTo(b, outcomes[0])
	default:
		sides := [2]*ir.Block{l.newBlock(), l.newBlock()}
		l.Block.BranchTo(l.values.first(b.Cond, 0), sides[0], sides[1])
		for i, side := range sides {
			l.Block, side.Cold = side, side.Cold || b.Succs[i].Cold
			l.leaveTo(b, outcomes[i])
		}
	}
}

// leaveTo passes b's lanes to targets, and goes on with the first block that may have any.
func (l *lineariser) leaveTo(b *ir.Block, targets []*ir.Block) {
	l.passLanes(b, targets)
	if l.u.Loops.Dominates(targets[0], b) {
		l.Block.JumpTo(l.blocks[targets[0].ID].start) // a back edge
	} else {
		l.jumpToFirst(l.u.PendingAfter(b, targets))
	}
}

// passLanes gives each of targets its share of b's active lanes, and their values for its phis.
func (l *lineariser) passLanes(b *ir.Block, targets []*ir.Block) {
	for side, target := range targets {
		lanes, block := l.active, &l.blocks[target.ID]
		if len(targets) == 2 && l.isArm(target) && l.needsLanes(target) {
			// The uniform terms of the condition decide whether the arm runs at all, and stay out of its mask.
			analysis.EachPart(b.Cond, side == 0, func(term *ir.Value, holds bool) {
				if l.u.IsUniform(term) {
					block.guards = append(block.guards, l.Op(ir.OpEq, l.values.first(term, 0), l.Bool(holds)))
				} else {
					lanes = l.where(lanes, l.values.vectors(term), holds)
				}
			})
		} else if len(targets) == 2 {
			lanes = l.values.activeWhere(b.Cond, side == 0)
		}
		block.given = lanes
		joins := l.u.Flow(b).Pending.Has(l.u.Flow(target).Rank) // other lanes may already be waiting there
		if block.maskVar >= 0 {
			lanes = l.explicit(lanes)
			if joins {
				lanes = l.each(ir.OpOr, l.getVars(block.maskVar, l.parts), lanes)
			}
			l.setVars(block.maskVar, lanes)
		}
		if pass := func() { l.passValues(b, target, joins) }; joins && len(targets) == 2 && l.seldomLeaves(b, target) {
			l.ifRarely(l.any(block.given), pass)
		} else {
			pass()
		}
	}
}

// seldomLeaves reports whether the edge from b to target leaves a loop with so many values that it is quicker to test
// for lanes that take it than to keep those up to date.
func (l *lineariser) seldomLeaves(b, target *ir.Block) bool {
	const many = 8 // or twice that, if the test is hard to predict
	loop, values := l.u.Loops.Left(b, target), len(target.Phis())
	return loop != nil && (values >= 2*many || values >= many && !l.u.IsUneven(loop))
}

// passValues sets target's phis in the active lanes of b. The lanes that go elsewhere need not be left out: they will
// be set again if they ever come here.
func (l *lineariser) passValues(b, target *ir.Block, joins bool) {
	from, phiVars := target.PredIndex(b), l.blocks[target.ID].phiVars
	for i, phi := range target.Phis() {
		registers := l.values.inFormOf(phi, phi.Args[from])
		if joins && l.active != nil {
			registers = l.each(ir.OpSelect, l.maskFor(l.active, phi.Type), registers, l.getVars(phiVars[i], len(registers)))
		}
		l.setVars(phiVars[i], registers)
	}
}

// jumpToFirst jumps to the first of the blocks that may have lanes. That block may be reached in other ways too, with
// more blocks pending, so it clears the masks of those that are not pending here.
func (l *lineariser) jumpToFirst(pending analysis.BlockSet) {
	next := l.u.Order[pending[0]]
	for _, rank := range l.u.Flow(next).Pending {
		if pending.Has(rank) {
			continue
		}
		block := &l.blocks[l.u.Order[rank].ID]
		if block.maskVar >= 0 {
			l.setVars(block.maskVar, repeat(l.Floating(ir.OpConst, ir.Bool, uint8(l.lanes), 0), l.parts))
		}
		for i, phi := range l.u.Order[rank].Phis() {
			count, lanes := l.values.registers(phi)
			l.setVars(block.phiVars[i], repeat(l.Floating(ir.OpUndef, phi.Type, uint8(lanes), 0), count))
		}
	}
	l.Block.JumpTo(l.blocks[next.ID].start)
}
