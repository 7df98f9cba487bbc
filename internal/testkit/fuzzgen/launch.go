package fuzzgen

import "github.com/kiln/kiln/internal/launch"

// The greatest values of the kernel's small scalar parameters.
const (
	maxStride = 4
	maxTrips  = 6
)

// launchPlan is a launch before its buffers are sized and filled.
type launchPlan struct {
	launch.Range
	rawIDs                              bool // the kernel does not take the offset off its ids
	padding                             int  // between rows
	n, width, stride, trips             int
	a, b, f                             uint64
	seed                                uint64
	aliased, shortBuffers, blankOutputs bool
}

// side is one more than the greatest of the kernel's coordinates in a dimension.
func (s *launchPlan) side(dimension int) int {
	if s.rawIDs {
		return int(s.Global[dimension] + s.Offset[dimension])
	}
	return int(s.Global[dimension])
}

func (s *launchPlan) pitch() int { return s.side(0) + s.padding }

// cells is above every work-item's own cell.
func (s *launchPlan) cells() int { return s.pitch() * s.side(1) * s.side(2) }

func (s *launchPlan) groupSize() int { return int(s.GroupSize()) }

func (s *launchPlan) groups() int { return int(s.NumGroups()) }

// newPlans returns launches that differ from one to the next in their scalars, their ranges or both, since a
// device may keep code that it specialised for an earlier one.
func (g *generator) newPlans() []launchPlan {
	s := launchPlan{rawIDs: g.chance(50)}
	var plans []launchPlan
	for i := range oneOf(g.rng, 1, 2, 2, 3, 3, 4, 7) {
		if i == 0 || g.chance(50) {
			g.chooseRange(&s)
		}
		if i == 0 || g.chance(70) {
			g.chooseScalars(&s, i == 0)
		}
		s.seed, s.aliased, s.shortBuffers = g.Uint64(), g.chance(50), g.faulty && g.chance(50)
		plans = append(plans, s)
	}
	return plans
}

func (g *generator) chooseRange(s *launchPlan) {
	limit := oneOf[uint64](g.rng, 40, 70, 70, 140, 140, 300)
	if g.isPlain && g.chance(50) || g.budget < 8 && g.chance(12) {
		limit = 3000
	}
	least, leastRow := either(g.isPlain, limit/10, 0), uint64(0)
	if g.budget < 8 && g.chance(25) { // long enough for a run of work-items with no edge in it
		limit, leastRow = max(limit, 1300), 400
	}
	fits := func(items uint64) bool { return items >= least && items <= limit && s.Global[0] >= leastRow }
	for s.Range = g.anyRange(s.rawIDs); !fits(s.Global[0]*s.Global[1]*s.Global[2]) || s.GroupSize() > 256; {
		s.Range = g.anyRange(s.rawIDs)
	}
	if !g.grouped && g.chance(50) {
		s.Local = [3]uint64{}
	}
	s.padding = oneOf(g.rng, 0, 0, 0, 1, 3)
}

func (g *generator) anyRange(rawIDs bool) launch.Range {
	r := launch.Range{Dims: g.dims, Global: [3]uint64{1, 1, 1}, Local: [3]uint64{1, 1, 1}}
	hasOffset := g.chance(40)
	for d := range r.Dims {
		r.Local[d] = oneOf[uint64](g.rng, 1, 1, 2, 2, 3, 4, 4, 5, 8)
		if d == 0 && g.chance(75) {
			r.Local[d] = oneOf[uint64](g.rng, 7, 8, 8, 12, 16, 16, 17, 24, 31, 32, 32, 33, 48, 64, 100, 128, 256)
		}
		r.Global[d] = r.Local[d] * oneOf[uint64](g.rng, 1, 1, 2, 2, 3, 4, 5, 9, 20)
		if g.uneven && g.chance(70) {
			r.Global[d] -= g.Uint64N(r.Local[d])
		}
		if hasOffset {
			r.Offset[d] = uint64(g.IntN(9 / (1 + d)))
		}
		if hasOffset && !rawIDs && g.chance(50) {
			boundary := oneOf[uint64](g.rng, 1<<8, 1<<15, 1<<30, 1<<31, 1<<32, 1<<40)
			r.Offset[d] = boundary - uint64(g.IntN(int(min(r.Global[d], 200))+2))
		}
	}
	return r
}

func (g *generator) chooseScalars(s *launchPlan, all bool) {
	for _, choose := range []func(){
		func() {
			s.n = max(1, oneOf(g.rng, s.side(0), s.side(0)-g.IntN(9), s.cells(), s.cells()-g.IntN(9), g.IntN(100)))
		},
		func() { s.width = oneOf(g.rng, 1, 2, 3, 4, 7, 8, 10, 16, 19, 32) },
		func() { s.stride = oneOf(g.rng, 0, 1, 1, 1, 2, 3, maxStride) },
		func() { s.trips = g.IntN(maxTrips + 1) },
		func() { s.a, s.b, s.f = g.bits(unsigned32), g.bits(long), g.bits(float) },
	} {
		if all || g.chance(50) {
			choose()
		}
	}
}
