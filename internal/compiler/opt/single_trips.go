package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/lists"
)

// flattenSingleTrips turns a loop whose body cannot run twice into a test. A stride through the data is such a loop
// in a launch that has a work-item for each element.
//
//	for (i = id; i < 1000; i += 1024) f(i);
//	=>
//	if (id < 1000) f(id);
func flattenSingleTrips(u *pass.Unit) bool {
	if len(ir.FindLoops(u.Func).All) == 0 {
		return false
	}
	loops := u.Loops()
	var plans []unrolling
	for _, loop := range loops.All {
		overlaps := func(p unrolling) bool { return loops.Holds(p.loop, loop.Header) || loops.Holds(loop, p.loop.Header) }
		if plan, ok := planSingleTrip(loop, loops, u.Facts); ok && !slices.ContainsFunc(plans, overlaps) {
			plans = append(plans, plan)
		}
	}
	return unroll(u.Func, loops, plans)
}

func planSingleTrip(loop *ir.Loop, loops *ir.Loops, facts *analysis.Facts) (unrolling, bool) {
	first := analysis.FirstTrip(loop, loops, facts)
	isPure := func(v *ir.Value) bool { return v.Op == ir.OpPhi || v.Effect() == ir.Pure }
	for _, plan := range exitTests(loop, loops) {
		if loops.Of(plan.test) == loop && first.Takes(plan.test, plan.side) {
			return plan, true
		}
		if plan.test == loop.Header && lists.All(loop.Header.Values, isPure) && first.Next().Takes(plan.test, plan.side) {
			plan.repeats = 1
			return plan, true
		}
	}
	return unrolling{}, false
}
