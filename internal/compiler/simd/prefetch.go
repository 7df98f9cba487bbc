package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

const (
	// minPrefetched is the size below which a buffer soon sits in the caches anyway.
	minPrefetched = 1 << 20
	// prefetchLead is how far ahead of a load, in the units of analysis.Cost, its memory is asked for.
	prefetchLead = 96
	// followedStride is the longest stride that processors follow by themselves.
	followedStride = 512
)

// planPrefetches finds the loads that a loop moves through a large buffer in strides that the processor will not
// foresee: long ones, or any between barriers, where the other batches' loads come in between. It returns how many
// bytes ahead each should look, by the load's Access.
func planPrefetches(plan *plan) map[*ir.Access]int64 {
	ahead := map[*ir.Access]int64{}
	for _, loop := range plan.shapes.loops.All {
		if !loop.Inner || !plan.Enabled(passPrefetch) {
			continue
		}
		cost, meets := 1, false
		var loads []*ir.Value
		for _, b := range loop.Blocks {
			for _, v := range b.Values {
				if cost, meets = cost+analysis.Cost(v), meets || v.Suspends(); v.Op == ir.OpLoad && !inFrame(v.Access().Object) {
					loads = append(loads, v)
				}
			}
		}
		for _, load := range loads {
			stride, steady := strideIn(load.Args[0], loop, plan.shapes.loops, 8)
			size, known := plan.Facts.Size(load.Access().Object)
			if !steady || known && size < minPrefetched || abs(stride) < cacheLine || abs(stride) > maxReach/16 ||
				!meets && abs(stride) <= followedStride {
				continue
			}
			if !meets {
				stride *= int64(min(max(prefetchLead/cost, 1), 8))
			}
			own := *load.Access()
			load.Aux, ahead[&own] = &own, stride
		}
	}
	return ahead
}

// strideIn is how much an integer grows in each round of a loop, if that is a constant. Wrapping is ignored.
func strideIn(v *ir.Value, loop *ir.Loop, loops *ir.Loops, depth int) (stride int64, steady bool) {
	switch {
	case !loops.Holds(loop, v.Block):
		return 0, true
	case v.Op == ir.OpPhi && v.Block == loop.Header:
		root, step := splitConstant(v.Args[loop.Header.PredIndex(loop.Latches[0])])
		return step, root == v
	case depth == 0 || v.Effect() != ir.Pure || len(v.Args) == 0:
		return 0, false
	}
	x, steadyX := strideIn(v.Args[0], loop, loops, depth-1)
	if len(v.Args) == 1 {
		return x, steadyX && (v.Op == ir.OpSExt || v.Op == ir.OpZExt)
	}
	y, steadyY := strideIn(v.Args[1], loop, loops, depth-1)
	step, linear := combineSteps(v, [3]int64{x}, [3]int64{y})
	return step[0], steadyX && steadyY && linear
}

// prefetch asks for the lines that an access will touch in a later round or tile, if that was planned.
func (z *vectorizer) prefetch(v *ir.Value, l line, p *pattern) {
	ahead := z.program.prefetches[v.Access()]
	if z.program.prefetchesTiles {
		ahead = z.toNextTile(v)
	}
	if ahead == 0 {
		return
	}
	places := []int64{p.least}
	if p.apart {
		places = l.distances
	}
	for !p.apart && len(places) < 5 && places[len(places)-1]+cacheLine <= p.most {
		places = append(places, places[len(places)-1]+cacheLine)
	}
	var asked []address
	for _, first := range l.firsts {
		for _, at := range places {
			next := z.addressOf(v.Access().Object, first).plus(at + ahead)
			if !slices.ContainsFunc(asked, func(a address) bool {
				return a.base == next.base && a.index == next.index && abs(a.displacement-next.displacement) < cacheLine
			}) {
				asked = append(asked, next)
				z.access(ir.OpPrefetch, ir.Void, next, ir.MemNone, 0)
			}
		}
	}
}

// toNextTile is how far on an access to a large buffer will be in the next tile. No processor foresees that jump.
func (z *vectorizer) toNextTile(v *ir.Value) int64 {
	object, step := v.Access().Object, z.of(v.Args[0]).step[0]
	size, known := z.unit.Facts.Size(object)
	if inFrame(object) || known && size < minPrefetched || abs(step) > maxReach/TileSide {
		return 0
	}
	return step * TileSide
}
