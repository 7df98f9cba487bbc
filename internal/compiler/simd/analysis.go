package simd

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// maxWaiting bounds the pairs of a block and a later one where lanes may be waiting. Compiling grows with their number.
const maxWaiting = 2_500_000

// uniformity finds how each value differs between lanes, and where lanes can be waiting while each block runs.
//
// It follows Moll and Hack's partial linearisation. Blocks run in layout order. When lanes part, those bound for
// later blocks wait there, and control always moves to the first block that has lanes. A branch that all lanes take
// the same way stays a branch.
type uniformity struct {
	batch     Batch // without a Chunk, it is a whole group
	isOneItem bool  // the batch is one work-item, and its lanes serve only for the rounds of loops
	loops     *ir.Loops
	order     []*ir.Block
	flows     []flow // by block
	shapes    []shape
	divergent []bool // by loop: lanes may leave it at different times
	// These are of the first lane of each chunk, and of the batch.
	alignment, batchAlignment analysis.Alignment
	writers                   *analysis.Writers // only for a whole group
	changed                   bool
}

type flow struct {
	rank    int
	reached bool
	waiting blockSet // the later blocks where lanes may be waiting while this one runs
	awaited bool     // it may come to run with no lanes
	merges  bool     // its lanes may have come by different edges, or at different times
}

// blockSet is the ranks of some blocks, in order. It is never changed in place.
type blockSet []int

func (s blockSet) has(rank int) bool {
	_, found := slices.BinarySearch(s, rank)
	return found
}

func (s blockSet) with(ranks ...int) blockSet {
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

// analyse takes a normalized function whose loops are closed.
func analyse(f *ir.Func, loops *ir.Loops, batch Batch, writers *analysis.Writers) *uniformity {
	a := &uniformity{batch: batch, loops: loops, order: loops.Layout(), writers: writers, flows: make([]flow, f.NumBlocks()),
		shapes: make([]shape, f.NumValues()), divergent: make([]bool, len(loops.All))}
	for rank, b := range a.order {
		a.flows[b.ID].rank = rank
	}
	if a.isOneItem = batch.Lanes() == 1 && writers == nil; a.isOneItem && batch.Chunk != 0 {
		a.batch.Size[0] = batch.Chunk
	}
	if batch.Chunk != 0 {
		var firstLanes [3]int
		for chunk := range batch.Chunks() {
			for d, at := range batch.Place(chunk * batch.Chunk) {
				firstLanes[d] |= at
			}
		}
		zeros := func(d int) uint8 { return uint8(bits.TrailingZeros64(uint64(firstLanes[d]))) }
		a.alignment = analysis.FindAlignment(f, [3]uint8{zeros(0), zeros(1), zeros(2)})
		a.batchAlignment = analysis.FindAlignment(f, [3]uint8{64, 64, 64})
	}
	for a.changed = true; a.changed; {
		a.changed = false
		a.sweep()
	}
	return a
}

func (a *uniformity) sweep() {
	for i := range a.flows {
		a.flows[i].waiting, a.flows[i].reached, a.flows[i].awaited = nil, false, false
	}
	a.flows[a.order[0].ID].reached = true
	waiting := 0
	for _, b := range a.order {
		flow := &a.flows[b.ID]
		if !flow.reached {
			continue
		}
		if loop := a.loops.HeadedBy(b); loop != nil && a.divergent[loop.Index] {
			flow.waiting = flow.waiting.with(a.exitRanks(loop)...)
		}
		if waiting += len(flow.waiting); waiting > maxWaiting {
			pass.Refuse("its work-items can be at too many places at once, in nested branches, cases that fall through, " +
				"conditional barriers or waiting loops: split the kernel")
		}
		for _, v := range b.Values {
			if s := a.join(a.shapes[v.ID], a.transfer(v)); s != a.shapes[v.ID] {
				a.shapes[v.ID], a.changed = s, true
			}
		}
		if len(flow.waiting) > 0 {
			a.arrive(flow.waiting)
		}
		for _, targets := range a.ways(b) {
			a.follow(b, targets)
		}
	}
}

func isNeverTaken(from, to *ir.Block) bool {
	return from.Kind == ir.Branch && from.Cond.Op == ir.OpNever && from.Succs[0] == to
}

func (a *uniformity) exitRanks(loop *ir.Loop) []int {
	var ranks []int
	for _, b := range loop.Blocks {
		for _, s := range b.Succs {
			if !a.loops.Holds(loop, s) && !isNeverTaken(b, s) {
				ranks = append(ranks, a.flows[s.ID].rank)
			}
		}
	}
	return ranks
}

// ways lists the ways in which b can end. Each is the successors that get lanes.
func (a *uniformity) ways(b *ir.Block) [][]*ir.Block {
	switch {
	case b.Kind == ir.Return:
		return nil
	case b.Kind == ir.Branch && b.Cond.Op == ir.OpNever:
		return [][]*ir.Block{b.Succs[1:]}
	case b.Kind == ir.Branch && a.of(b.Cond).isUniform():
		return [][]*ir.Block{b.Succs[:1], b.Succs[1:]}
	}
	return [][]*ir.Block{b.Succs}
}

// holders is the blocks that may have lanes once b has sent its own to targets.
func (a *uniformity) holders(b *ir.Block, targets []*ir.Block) blockSet {
	set := a.flows[b.ID].waiting
	for _, target := range targets {
		set = set.with(a.flows[target.ID].rank)
	}
	return set
}

func (a *uniformity) follow(b *ir.Block, targets []*ir.Block) {
	if a.loops.Dominates(targets[0], b) {
		return
	}
	holders := a.holders(b, targets)
	next := a.order[holders[0]]
	for _, target := range targets {
		flow := &a.flows[target.ID]
		flow.awaited = flow.awaited || len(targets) > 1 || target != next
		if a.flows[b.ID].waiting.has(flow.rank) && !flow.merges {
			flow.merges, a.changed = true, true
		}
		for loop := a.loops.Of(b); loop != nil && !a.loops.Holds(loop, target); loop = loop.Parent {
			if a.loops.Holds(loop, next) && !a.divergent[loop.Index] {
				a.divergent[loop.Index], a.changed = true, true
			}
		}
	}
	a.arrive(holders)
}

// arrive passes control to the first of the blocks that may have lanes.
func (a *uniformity) arrive(holders blockSet) {
	flow := &a.flows[a.order[holders[0]].ID]
	if flow.reached = true; len(flow.waiting) == 0 {
		flow.waiting = holders[1:]
	} else {
		flow.waiting = flow.waiting.with(holders[1:]...)
	}
	for _, rank := range holders[1:] {
		a.flows[a.order[rank].ID].awaited = true
	}
}

// sameLanesAs returns an earlier block that always runs with the same lanes as b, or nil.
func (a *uniformity) sameLanesAs(b *ir.Block) *ir.Block {
	if loop := a.loops.HeadedBy(b); loop != nil {
		if a.divergent[loop.Index] {
			return nil
		}
		return loop.Preheader()
	}
	above := a.loops.Parent(b)
	if left := a.loops.Left(above, b); left != nil {
		above = left.Preheader()
	}
	first, last := a.flows[above.ID].rank, a.flows[b.ID].rank
	for _, between := range a.order[first:last] {
		for _, s := range between.Succs {
			if rank := a.flows[s.ID].rank; rank <= first || rank > last {
				return nil
			}
		}
	}
	return above
}
