package opt

import (
	"maps"
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// The most work that a loop may come to when unrolled, and that unrolling may bring a kernel to.
const (
	unrollPlain = 320
	// unrollUseful applies under a pragma, and where unrolling may make the indices of an array, or the strides
	// between barriers, constant.
	unrollUseful = 1600
	unrollKernel = 6000
	maxTrips     = 256
	// gpuScale enlarges the share of a loop that loads on a GPU, whose many registers can hold a whole row.
	gpuScale = 3
	// maxBoundedTrips is for a loop of which only the most trips are known.
	maxBoundedTrips = 16
	// typicalInnerTrips stands in for the trips of a loop that can be unrolled once the one around it is.
	typicalInnerTrips = 4
)

// unrollLoops replaces each innermost loop that has a small constant trip count with copies of its body.
//
//	for (i = 0; i < 2; i++) f(i);
//	=>
//	f(0); f(1);
func unrollLoops(u *pass.Unit) bool {
	f := u.Func
	loops := ir.FindLoops(f)
	if !slices.ContainsFunc(loops.All, func(loop *ir.Loop) bool { return loop.Inner && loop.Header.Unroll != 1 }) {
		return false
	}
	loops = u.Loops()
	room := unrollKernel - analysis.BlocksCost(f.Blocks)
	var plans []unrolling
	consider := func(loop *ir.Loop, cost int) {
		budget := unrollBudget(loop)
		if u.Facts.OnGPU && ir.Contains(loop.Blocks, ir.OpLoad) && !breaks(loop, loops) {
			budget *= gpuScale
		}
		if budget = min(room, budget); u.Facts.Fitted && loop.Header.Unroll != 0 {
			budget = maxTrips * cost
		}
		plan, ok := countTrips(loop, loops, min(maxTrips, budget/cost))
		if !ok && u.Facts.OnGPU {
			plan, ok = boundTrips(u, loop, min(maxBoundedTrips, min(room, unrollBudget(loop))/cost))
		}
		if ok && loop.Header.Unroll != 1 {
			plans = append(plans, plan)
			room -= plan.repeats * cost
		}
	}
	for _, loop := range loops.All {
		if loop.Inner {
			consider(loop, analysis.BlocksCost(loop.Blocks))
		}
	}
	for i := 0; i < len(loops.All) && plans == nil; i++ {
		if loop := loops.All[i]; loop.Inner && isTriangular(loop, loops) {
			consider(loop.Parent, typicalInnerTrips*analysis.BlocksCost(loop.Parent.Blocks))
		}
	}
	return unroll(f, loops, plans)
}

// unroll carries out plans for loops of which none holds another.
func unroll(f *ir.Func, loops *ir.Loops, plans []unrolling) bool {
	if plans == nil {
		return false
	}
	build.CloseLoops(f, loops)
	copier := ir.NewCopier(f, f)
	for _, plan := range plans {
		plan.apply(copier)
	}
	return true
}

// isTriangular reports whether only the counter of the loop around it keeps a loop's trips from being known.
func isTriangular(loop *ir.Loop, loops *ir.Loops) bool {
	if loop.Parent == nil || loop.Header.Unroll == 1 || breaks(loop, loops) {
		return false
	}
	outer, counters := loop.Parent, map[*ir.Value]uint64{}
	for _, phi := range outer.Header.Phis() {
		if start := phi.Args[outer.Header.PredIndex(outer.Preheader())]; start.IsConst() {
			counters[phi] = start.Imm
		}
	}
	_, known := countTripsGiven(loop, loops, maxTrips, counters)
	_, knownAnyway := countTrips(loop, loops, maxTrips)
	return known && !knownAnyway
}

func unrollBudget(loop *ir.Loop) int {
	if loop.Header.Unroll != 0 {
		return unrollUseful
	}
	for v := range ir.Values(loop.Blocks) {
		if v.Op == ir.OpBarrier && !loop.Inner {
			return unrollUseful
		}
		if v.Op == ir.OpLoad || v.Op == ir.OpStore {
			if object := v.Access().Object; object.Space == ir.Private || object.Data != nil {
				return unrollUseful
			}
		}
	}
	return unrollPlain
}

// unrolling says that a loop jumps back repeats times, and then leaves along edge side of block test.
type unrolling struct {
	loop    *ir.Loop
	repeats int
	test    *ir.Block
	side    int
}

// countTrips runs the loop's constant counters until a test that every iteration makes says to leave.
func countTrips(loop *ir.Loop, loops *ir.Loops, limit int) (unrolling, bool) {
	return countTripsGiven(loop, loops, limit, map[*ir.Value]uint64{})
}

// breaks reports whether a loop has a way out besides its header's.
func breaks(loop *ir.Loop, loops *ir.Loops) bool {
	return slices.ContainsFunc(loop.Blocks[1:], func(b *ir.Block) bool { return loops.Leaves(loop, b) })
}

// boundTrips plans for a counted loop that is only known to be short, such as a group's stride through a tile.
func boundTrips(u *pass.Unit, loop *ir.Loop, limit int) (unrolling, bool) {
	counted, ok := analysis.FindCounted(loop, u.Loops())
	if !ok || !loop.Inner || breaks(loop, u.Loops()) || u.MaxTrips(loop)-1 > uint64(max(limit, 0)) {
		return unrolling{}, false
	}
	return unrolling{loop, int(u.MaxTrips(loop) - 1), loop.Header, 1 - counted.Stay}, true
}

// exitTests gives the ways out of a loop that every iteration comes to.
func exitTests(loop *ir.Loop, loops *ir.Loops) (tests []unrolling) {
	for b := loop.Latch(); loops.Holds(loop, b); b = loops.Parent(b) {
		if side := slices.IndexFunc(b.Succs, func(s *ir.Block) bool { return !loops.Holds(loop, s) }); side >= 0 {
			tests = append(tests, unrolling{loop: loop, test: b, side: side})
		}
	}
	return tests
}

// countTripsGiven is countTrips where some values outside the loop are known.
func countTripsGiven(loop *ir.Loop, loops *ir.Loops, limit int, outside map[*ir.Value]uint64) (unrolling, bool) {
	tests, back := exitTests(loop, loops), loop.Header.PredIndex(loop.Latch())
	counters := maps.Clone(outside)
	for _, phi := range loop.Header.Phis() {
		if start, known := analysis.Evaluate(phi.Args[1-back], outside, 8); known {
			counters[phi] = start
		}
	}
	for repeats := 0; repeats <= limit; repeats++ {
		decidable := false
		for _, plan := range tests {
			holds, known := analysis.Evaluate(plan.test.Cond, counters, 8)
			if known && int(holds) != plan.side {
				plan.repeats = repeats
				return plan, true
			}
			decidable = decidable || known
		}
		if !decidable {
			break
		}
		next := maps.Clone(outside)
		for _, phi := range loop.Header.Phis() {
			if bits, known := analysis.Evaluate(phi.Args[back], counters, 8); known {
				next[phi] = bits
			}
		}
		counters = next
	}
	return unrolling{}, false
}

// apply puts the copies before the loop, whose own blocks become the last iteration.
func (u unrolling) apply(copier *ir.Copier) {
	header, latch := u.loop.Header, u.loop.Latch()
	back := header.PredIndex(latch)
	phis := header.Phis()
	for range u.repeats {
		copier.Copy(u.loop.Blocks)
		first, last, before := copier.Block(header), copier.Block(latch), header.Preds[1-back]
		before.Succs[0], first.Preds[0] = first, before
		last.Succs[0], header.Preds[1-back] = header, last
		first.Unroll = 0
		for _, phi := range phis {
			copied := copier.Value(phi)
			copied.Args[0], phi.Args[1-back] = phi.Args[1-back], copied.Args[0]
		}
	}
	copier.Forget(u.loop.Blocks)
	header.Unroll = 0
	u.test.TakeOnly(u.side)
}
