package workgroup

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxRematerialisedCost is the most that a varying value may cost to be computed again after a barrier, and not saved.
const maxRematerialisedCost = 24

// suspendPoint is a barrier or a yield, where a gang stops so that the group's other gangs can run. Or it lies before
// a collective, where lanes stop so that the gang's other lanes can.
type suspendPoint struct {
	number int      // in split.points
	site   *ir.Site // of a barrier
	rank   int      // before a collective, from 1: of the lanes that wait at those, the ones at the lowest go on first
	resume *ir.Block
	live   []*liveValue
}

// liveValue is a value that is needed after a suspend point. The kernel's blocks now reach it through a variable.
type liveValue struct {
	value     *ir.Value
	variation analysis.Variation
	variable  int
}

// split is a kernel that has been taken apart at its suspend points. The block before each ends as if it returned, and
// the block after it has no predecessor.
//
//	before:  b0: x = ...;  barrier;  use x
//	after:   b0: x = ...;  set X, x;  return
//	         b1: use get X
type split struct {
	*plan.Kernel
	points []*suspendPoint
	ranks  int // how many of those have one
	endsAt map[*ir.Block]*suspendPoint
	// convergent says that the work-items of a group reach each suspend point all together.
	convergent bool
	// fromIDs marks, by ID, the cheap values that follow from ids and inputs alone. They have been taken out of their
	// blocks, and each gang loop rematerialises those that it needs.
	fromIDs []bool
}

func splitKernel(k *plan.Kernel) *split {
	s := &split{Kernel: k, endsAt: map[*ir.Block]*suspendPoint{}, convergent: true}
	s.takeOutIDs()
	blocks := k.Func.Blocks
	if k.Facts.GathersSubGroups {
		blocks = k.Order
	}
	for _, b := range slices.Clone(blocks) {
		s.splitBlock(b)
	}
	if s.points != nil {
		s.findLiveValues()
	}
	for _, point := range s.points {
		point.resume.Preds[0].ReturnWith()
		point.resume.Preds = nil
	}
	return s
}

func (s *split) splitBlock(b *ir.Block) {
	convergent, areGathered := s.IsConvergent(b), !s.Facts.GathersSubGroups
	for {
		i := slices.IndexFunc(b.Values, func(v *ir.Value) bool { return v.Suspends() || v.IsCollective() && !areGathered })
		if i < 0 {
			return
		}
		point := &suspendPoint{number: len(s.points)}
		if v := b.Values[i]; v.IsCollective() {
			s.ranks++
			point.rank, point.resume = s.ranks, b.SplitAt(i)
		} else {
			point.site, _ = v.Aux.(*ir.Site)
			point.resume = b.SplitAt(i + 1)
			b.Values = b.Values[:i]
		}
		b.JumpTo(point.resume)
		s.points, s.endsAt[b] = append(s.points, point), point
		s.convergent = s.convergent && convergent && point.site != nil
		b, areGathered = point.resume, point.rank != 0 || !s.Facts.GathersSubGroups
	}
}

func (s *split) takeOutIDs() {
	s.fromIDs = make([]bool, s.Func.NumValues())
	costs := make([]int, s.Func.NumValues()) // of varying values, with all that goes into them
	for _, b := range s.Func.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			if v.Effect() != ir.Pure {
				return false
			}
			cost := analysis.Cost(v)
			for _, arg := range v.Args {
				if !arg.IsFloating() && !s.fromIDs[arg.ID] {
					return false
				}
				cost += costs[arg.ID]
			}
			if s.IsVarying(v) {
				costs[v.ID] = cost
			}
			s.fromIDs[v.ID] = costs[v.ID] <= maxRematerialisedCost
			return s.fromIDs[v.ID]
		})
	}
}

// findLiveValues walks back from each use to its definition, and notes the value at the suspend points on the way.
func (s *split) findLiveValues() {
	f := s.Func
	var values []*ir.Value
	usedIn := make([][]*ir.Block, f.NumValues())
	f.EachUse(func(v *ir.Value, b *ir.Block) {
		if b != v.Block && !s.fromIDs[v.ID] {
			if usedIn[v.ID] == nil {
				values = append(values, v)
			}
			usedIn[v.ID] = append(usedIn[v.ID], b)
		}
	})
	resumes := make([]*suspendPoint, f.NumBlocks())
	for _, point := range s.points {
		resumes[point.resume.ID] = point
	}
	demotion, visitedFor := build.NewDemotion(f), make([]*ir.Value, f.NumBlocks())
	for _, v := range values {
		var live *liveValue
		for work := usedIn[v.ID]; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if b == v.Block || visitedFor[b.ID] == v {
				continue
			}
			visitedFor[b.ID], work = v, append(work, b.Preds...)
			if point := resumes[b.ID]; point != nil {
				if live == nil {
					live = &liveValue{v, s.Of(v), demotion.Var(v)}
				}
				point.live = append(point.live, live)
			}
		}
	}
	demotion.Apply(build.DefinedElsewhere)
}

// region is a parallel region: the blocks that can run from the kernel's start, or a barrier, to the next barrier.
type region struct {
	blocks []*ir.Block // its entry is the first
	has    map[*ir.Block]bool
	live   []*liveValue // at its entry
}

func newRegion(entry *ir.Block, live []*liveValue) region {
	r := region{[]*ir.Block{entry}, map[*ir.Block]bool{entry: true}, live}
	for i := 0; i < len(r.blocks); i++ {
		for _, next := range r.blocks[i].Succs {
			if !r.has[next] {
				r.blocks, r.has[next] = append(r.blocks, next), true
			}
		}
	}
	return r
}

// regions returns the region at the kernel's start, and then the one after each barrier. It returns nil if barrier
// fission is not legal, or if it would copy too much: a block is copied for every region that it is in.
func (s *split) regions() []region {
	if !s.convergent {
		return nil
	}
	regions, budget := []region{newRegion(s.Func.Entry(), nil)}, 4*len(s.Func.Blocks)+100
	for _, point := range s.points {
		r := newRegion(point.resume, point.live)
		regions, budget = append(regions, r), budget-len(r.blocks)
		if budget < 0 {
			return nil
		}
	}
	return regions
}

// remarks explains, at the kernel's first barrier, why barrier fission was not legal.
func (s *split) remarks() []plan.Remark {
	i := slices.IndexFunc(s.points, func(point *suspendPoint) bool { return point.site != nil })
	if i < 0 || s.convergent {
		return nil
	}
	return []plan.Remark{{Pos: s.points[i].site.Pos, Text: "has a barrier that could not be proved uniform, " +
		"so each work-item keeps a resume point: make the conditions around it the same for the whole group"}}
}
