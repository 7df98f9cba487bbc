package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	// maxUnpolled is the most work, in the units of analysis.Cost, that a loop may do without looking for a cancellation.
	maxUnpolled = 1 << 15
	// maxUnpolledItem is the same for a whole work-item, of which thousands run between returns to Go.
	maxUnpolledItem = 1 << 8
	// guessedTrips stands in, when work is estimated, for a number of rounds that is not known.
	guessedTrips = 1 << 10
	// retriesBeforeYield is how often a compare-and-swap loop goes round before it lets others run. Some lane wins
	// each round, so it needs no help unless it is really a lock.
	retriesBeforeYield = 64
)

// yieldSite marks a barrier that waits for nobody: the work-item steps aside, and goes on in the next round.
var yieldSite = &ir.Site{Kind: "yield"}

// addPolls makes the loops that may run long look for a cancellation, and those that may wait for another work-item
// yield to it. It returns an estimate of a work-item's work, whether each batch must poll as well, and an estimate
// of a work-item's atomic updates to each object.
func addPolls(f *ir.Func, facts *analysis.Facts) (estimate uint64, pollBatches bool, updates map[*ir.Object]uint64) {
	loops := build.Normalize(f)
	trips := analysis.Trips(f, loops, facts)
	// By loop, with the function itself last: the work of one round that no poll interrupts, and all of it.
	unpolled, work := make([]uint64, len(loops.All)+1), make([]uint64, len(loops.All)+1)
	index := func(loop *ir.Loop) int {
		if loop == nil {
			return len(loops.All)
		}
		return loop.Index
	}
	updates = map[*ir.Object]uint64{}
	used := analysis.FindUsed(f)
	for _, b := range f.Blocks {
		cost := uint64(1)
		for _, v := range b.Values {
			if cost += uint64(analysis.Cost(v)); v.Op == ir.OpAtomic {
				times := uint64(1)
				for loop := loops.Of(b); loop != nil; loop = loop.Parent {
					times = min(times*likelyTrips(trips[loop.Index]), 1<<32)
				}
				updates[v.Access().Object] += times
			}
		}
		unpolled[index(loops.Of(b))] += cost
		work[index(loops.Of(b))] += cost
	}
	var yields []func()
	for _, loop := range slices.Backward(loops.All) {
		rounds, round := min(trips[loop.Index], 1<<30), unpolled[loop.Index]
		if rounds != 0 && rounds*round <= maxUnpolled {
			round *= rounds
		} else {
			b := ir.NewBuilder(loop.Latches[0])
			if b.At = b.Block.Pos; !b.At.IsKnown() {
				b.At = loop.Header.Pos
			}
			b.EmitImm(ir.OpPoll, ir.Void, uint64(loop.Depth))
		}
		if rounds == 0 {
			if watches := used.Watches(loop); watches != nil {
				retries := slices.ContainsFunc(watches, func(v *ir.Value) bool {
					return v.Atomic == ir.AtomicCmpXchg && loops.Holds(loop, v.Args[1].Block)
				})
				yields = append(yields, func() { addYield(loop, retries) })
			}
		}
		unpolled[index(loop.Parent)] += round
		work[index(loop.Parent)] += min(likelyTrips(rounds)*work[loop.Index], 1<<32)
	}
	for _, add := range yields {
		add()
	}
	if len(f.Vars) > 0 {
		ir.PromoteVars(f)
	}
	return work[len(loops.All)], unpolled[len(loops.All)] > maxUnpolledItem, updates
}

// likelyTrips turns a bound on a loop's trips into an estimate. A huge bound only reflects the counter's type.
func likelyTrips(bound uint64) uint64 {
	if bound == 0 || bound >= 1<<27 {
		return guessedTrips
	}
	return min(bound, 1<<20)
}

func addYield(loop *ir.Loop, retries bool) {
	b := ir.NewBuilder(loop.Latches[0])
	if retries {
		tries := b.NewVar("tries", ir.I32)
		ir.NewBuilder(loop.Header.Preds[1-loop.Header.PredIndex(b.Block)]).Set(tries, b.Int(ir.I32, 0))
		rest, pause := b.Block.SplitAt(len(b.Block.Values)), b.NewBlock()
		count := b.Op(ir.OpAdd, b.Get(tries), b.Int(ir.I32, 1))
		b.Set(tries, count)
		b.Block.BranchTo(b.Op(ir.OpLtU, count, b.Int(ir.I32, retriesBeforeYield)), rest, pause)
		pause.JumpTo(rest)
		b.Block = pause
	}
	b.Emit(ir.OpBarrier, ir.Void, b.Int(ir.I32, 0)).Aux = yieldSite
}
