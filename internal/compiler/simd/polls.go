package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
)

const (
	// maxUnpolled is the most work, in the units of analysis.Cost, that a loop may do without looking for a cancellation.
	maxUnpolled = 1 << 15
	// maxUnpolledItem is the same for a whole work-item, of which thousands run between returns to Go.
	maxUnpolledItem = 1 << 8
	// retriesBeforeYield is how often a compare-and-swap loop goes round before it lets others run. Some lane wins
	// each round, so it needs no help unless it is really a lock.
	retriesBeforeYield = 64
)

// addPolls makes the loops that may run long look for a cancellation, and those that may wait for another work-item
// yield to it. It returns an estimate of a work-item's work, whether each batch must poll as well, and an estimate
// of a work-item's atomic updates to each object.
func addPolls(u *pass.Unit) (estimate uint64, pollBatches bool, updates map[*ir.Object]uint64) {
	loops := u.Loops()
	estimate, updates = u.LikelyWork(), map[*ir.Object]uint64{}
	for v := range ir.Values(u.Func.Blocks) {
		if v.Op == ir.OpAtomic {
			times := uint64(1)
			for loop := loops.Of(v.Block); loop != nil; loop = loop.Parent {
				times = min(times*u.LikelyTrips(loop), 1<<32)
			}
			updates[v.Access().Object] += times
		}
	}
	_, unpolled := opt.AddPolls(u, maxUnpolled)
	var yields []func()
	for _, loop := range slices.Backward(loops.All) {
		if watches := u.WaitsOn(loop); watches != nil {
			retries := slices.ContainsFunc(watches, func(v *ir.Value) bool {
				return v.Atomic == ir.AtomicCmpXchg && loops.Holds(loop, v.Args[1].Block)
			})
			yields = append(yields, func() { addYield(loop, retries) })
		}
	}
	for _, add := range yields {
		add()
	}
	if len(u.Func.Vars) > 0 {
		ir.PromoteVars(u.Func)
	}
	return estimate, unpolled > maxUnpolledItem, updates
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
	b.Emit(ir.OpYield, ir.Void)
}
