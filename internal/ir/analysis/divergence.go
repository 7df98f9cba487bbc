package analysis

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// The control-flow half of the uniformity analysis. It follows Moll and Hack's partial linearisation: blocks run in
// layout order; at a divergent branch, the lanes bound for a later block wait there; and control always moves to the
// first block that may have lanes. A uniform branch stays a branch.

// maxPending bounds the sum of the sizes of all Flow.Pending sets. Compile time grows with it.
const maxPending = 5_000_000

// Flow describes a block in the linearised function.
type Flow struct {
	Rank       int      // in Uniformity.Order
	Reached    bool     // false if only an ir.OpNever leads here
	Pending    BlockSet // the later blocks at which lanes may be waiting while this one runs
	MayBeEmpty bool     // control may come here with no lanes
	Joins      bool     // its lanes may have come by different edges, or at different times
}

// BlockSet is the ranks of some blocks, in rising order. It is never changed in place.
type BlockSet []int

// Has reports whether the block of a rank is in the set.
func (s BlockSet) Has(rank int) bool {
	_, found := slices.BinarySearch(s, rank)
	return found
}

func (s BlockSet) with(ranks ...int) BlockSet {
	if len(s) == 0 && len(ranks) == 1 {
		return ranks
	}
	for _, rank := range ranks {
		if i, found := slices.BinarySearch(s, rank); !found {
			s = slices.Insert(slices.Clip(s), i, rank)
		}
	}
	return s
}

// propagate goes through the blocks once, updating the variations of their values and the flows of later blocks.
func (u *Uniformity) propagate() {
	for i := range u.flows {
		u.flows[i].Pending, u.flows[i].Reached, u.flows[i].MayBeEmpty = nil, false, false
	}
	u.Flow(u.Order[0]).Reached = true
	pending := 0
	for _, b := range u.Order {
		flow := u.Flow(b)
		if !flow.Reached {
			continue
		}
		if loop := u.Loops.HeadedBy(b); loop != nil && u.IsDivergent(loop) {
			flow.Pending = flow.Pending.with(u.exitRanks(loop)...)
		}
		pending += len(flow.Pending)
		if pending > maxPending {
			panic(launch.Refusef("its work-items can be at too many places at once, in nested branches, " +
				"cases that fall through, conditional barriers or waiting loops: split the kernel"))
		}
		for _, v := range b.Values {
			if joined := u.join(u.variations[v.ID], u.transfer(v)); joined != u.variations[v.ID] {
				u.variations[v.ID], u.changed = joined, true
			}
		}
		if len(flow.Pending) > 0 {
			u.enterFirst(flow.Pending) // b is skipped when it has no lanes
		}
		for _, targets := range u.Outcomes(b) {
			u.follow(b, targets)
		}
	}
}

func isNeverTaken(from, to *ir.Block) bool {
	return from.Kind == ir.Branch && from.Cond.Op == ir.OpNever && from.Succs[0] == to
}

func (u *Uniformity) exitRanks(loop *ir.Loop) (ranks []int) {
	for _, b := range loop.Blocks {
		for _, s := range b.Succs {
			if !u.Loops.Holds(loop, s) && !isNeverTaken(b, s) {
				ranks = append(ranks, u.Flow(s).Rank)
			}
		}
	}
	return ranks
}

// Outcomes lists the ways in which b can end, each as the successors that get lanes. A uniform branch has two outcomes
// of one successor each, and a divergent branch has one outcome with both.
func (u *Uniformity) Outcomes(b *ir.Block) [][]*ir.Block {
	switch {
	case b.Kind == ir.Return:
		return nil
	case b.Kind == ir.Branch && b.Cond.Op == ir.OpNever:
		return [][]*ir.Block{b.Succs[1:]}
	case b.Kind == ir.Branch && u.IsUniform(b.Cond):
		return [][]*ir.Block{b.Succs[:1], b.Succs[1:]}
	}
	return [][]*ir.Block{b.Succs}
}

// PendingAfter is the blocks that may have lanes once b has sent its own to targets.
func (u *Uniformity) PendingAfter(b *ir.Block, targets []*ir.Block) BlockSet {
	set := u.Flow(b).Pending
	for _, target := range targets {
		set = set.with(u.Flow(target).Rank)
	}
	return set
}

// follow records what one outcome of b implies for its targets, and for the loops that it leaves.
func (u *Uniformity) follow(b *ir.Block, targets []*ir.Block) {
	if u.Loops.Dominates(targets[0], b) {
		return // a back edge
	}
	pending := u.PendingAfter(b, targets)
	next := u.Order[pending[0]]
	for _, target := range targets {
		flow := u.Flow(target)
		flow.MayBeEmpty = flow.MayBeEmpty || len(targets) > 1 || target != next
		if u.Flow(b).Pending.Has(flow.Rank) && !flow.Joins {
			flow.Joins, u.changed = true, true
		}
		for loop := u.Loops.Of(b); loop != nil && !u.Loops.Holds(loop, target); loop = loop.Parent {
			if u.Loops.Holds(loop, next) && !u.IsDivergent(loop) {
				u.divergent[loop.Index], u.changed = true, true
			}
		}
	}
	u.enterFirst(pending)
}

// enterFirst passes control to the first of the blocks that may have lanes. The others stay pending.
func (u *Uniformity) enterFirst(pending BlockSet) {
	flow := u.Flow(u.Order[pending[0]])
	flow.Reached = true
	if len(flow.Pending) == 0 {
		flow.Pending = pending[1:]
	} else {
		flow.Pending = flow.Pending.with(pending[1:]...)
	}
	for _, rank := range pending[1:] {
		u.Flow(u.Order[rank]).MayBeEmpty = true
	}
}

// ControlEquivalent returns an earlier block that always runs with the same lanes as b, or nil.
func (u *Uniformity) ControlEquivalent(b *ir.Block) *ir.Block {
	if loop := u.Loops.HeadedBy(b); loop != nil {
		if u.IsDivergent(loop) {
			return nil
		}
		return loop.Preheader()
	}
	above := u.Loops.Parent(b)
	if left := u.Loops.Left(above, b); left != nil {
		above = left.Preheader()
	}
	first, last := u.Flow(above).Rank, u.Flow(b).Rank
	for _, between := range u.Order[first:last] {
		for _, s := range between.Succs {
			if rank := u.Flow(s).Rank; rank <= first || rank > last {
				return nil
			}
		}
	}
	return above
}
