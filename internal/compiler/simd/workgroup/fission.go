package workgroup

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// Barrier fission, for a group whose work-items reach each barrier all together. Each parallel region becomes a loop
// over the gangs. All the gangs end it at the same barrier, which chooses the region that runs next.
//
//	before:  A;  do { barrier;  B } while (c);  C
//	after:   for each gang { A }
//	         do { for each gang { B;  if (!c) C } } while (the gangs stopped at the barrier)

// fission builds the code for one group.
type fission struct {
	*copier
	shared map[*liveValue]int // the variable in which the whole group keeps a value
}

func runFission(c *copier, regions []region) {
	f := &fission{c, map[*liveValue]int{}}
	f.Set(f.interval, f.Int(ir.I64, 0))
	starts := []*ir.Block{f.Block} // of each region, and then of what follows the group
	for range regions {
		starts = append(starts, f.NewBlock())
	}
	next := f.NewVar("next", ir.I32)
	for i, r := range regions {
		f.Block = starts[i]
		if len(regions) > 1 {
			f.startInterval()
			f.endInterval()
		}
		var keys []int
		var targets []*ir.Block
		f.runRegion(r, func(point *suspendPoint) {
			key := len(regions)
			if point != nil {
				key = point.number + 1
			}
			f.Set(next, f.Int(ir.I32, int64(key)))
			keys, targets = append(keys, key), append(targets, starts[key])
		})
		build.Dispatch(f.Builder, f.Get(next), targets, keys)
	}
	f.Block = starts[len(regions)]
}

// runRegion builds a region's gang loop. It calls reach wherever a gang gets to a barrier, or returns (with nil).
func (f *fission) runRegion(r region, reach func(*suspendPoint)) {
	// Each gang must start from what the shared variables held before the first gang changed them.
	before := make([]*ir.Value, len(r.live))
	for i, live := range r.live {
		if f.isShared(live) {
			before[i] = f.Get(f.sharedVar(live))
		}
	}
	busy := f.findBusyGangs(r)
	f.overGangs(busy.count, func() {
		for i, live := range r.live {
			if before[i] == nil {
				f.restore(live)
			} else {
				f.Set(live.variable, f.withLaneOffset(ir.OpAdd, before[i], live))
			}
		}
		f.copyRegion(r.blocks, func(point *suspendPoint) {
			for _, live := range r.changedAt(point) {
				if f.isShared(live) {
					f.Set(f.sharedVar(live), f.withLaneOffset(ir.OpSub, f.Get(live.variable), live))
				} else {
					f.save(live)
				}
			}
			reach(point)
		})
		if busy.everyLane {
			f.copies.Block(r.blocks[0]).Cond = f.Bool(busy.side == 0)
		}
	})
}

// changedAt is the values that are live at one of the region's ends, and that the region defines.
func (r region) changedAt(point *suspendPoint) []*liveValue {
	if point == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(point.live), func(live *liveValue) bool { return !r.has[live.value.Block] })
}

// isShared reports whether one variable can keep a value for the whole group, so that it needs no array. An affine
// value is kept as it is in the group's first work-item.
func (f *fission) isShared(live *liveValue) bool {
	return live.variation.Kind == analysis.GangAffine || f.plan.IsOneGang()
}

func (f *fission) sharedVar(live *liveValue) int {
	if _, found := f.shared[live]; !found {
		f.shared[live] = f.NewVar("", live.value.Type)
	}
	return f.shared[live]
}

// withLaneOffset adds or subtracts how much more a shared value is in this lane than in the group's first work-item.
func (f *fission) withLaneOffset(op ir.Op, x *ir.Value, live *liveValue) *ir.Value {
	if live.variation.Stride == (ir.Stride{}) || f.plan.IsOneGang() {
		return x
	}
	id := [3]*ir.Value{f.as(x.Type, f.localID[0]), f.as(x.Type, f.localID[1]), f.as(x.Type, f.localID[2])}
	return f.Op(op, x, f.dot(id, live.variation.Stride))
}
