package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// stop is a barrier, or a place where a work-item yields.
type stop struct {
	number int      // in cut.stops
	site   *ir.Site // nil for a yield
	resume *ir.Block
	live   []*saved
}

// saved is a value that is needed after a stop. The kernel's blocks reach it through a variable.
type saved struct {
	value    *ir.Value
	shape    shape
	variable int
	// It is kept in one of these.
	held  int
	array *ir.Access
}

// cut is a kernel whose blocks end, as if it returned, at each of its stops.
type cut struct {
	stops []*stop
	after map[*ir.Block]*stop
	// together says that the work-items of a group reach each stop all at once.
	together bool
}

func cutAtBarriers(f *ir.Func, shapes *uniformity, fromIDs []bool) *cut {
	c := &cut{after: map[*ir.Block]*stop{}, together: true}
	for _, b := range slices.Clone(f.Blocks) {
		apart := len(shapes.flows[b.ID].waiting) > 0
		if !slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Suspends() }) {
			continue
		}
		values := b.Values
		b.Values = nil
		for _, v := range values {
			if !v.Suspends() {
				b.Append(v)
				continue
			}
			site, _ := v.Aux.(*ir.Site)
			s := &stop{number: len(c.stops), site: site, resume: b.SplitAt(len(b.Values))}
			b.JumpTo(s.resume)
			c.stops, c.after[b] = append(c.stops, s), s
			c.together = c.together && !apart && site != nil
			b = s.resume
		}
	}
	if c.stops == nil {
		return c
	}
	c.findLive(f, shapes, fromIDs)
	for _, s := range c.stops {
		s.resume.Preds[0].ReturnWith()
		s.resume.Preds = nil
	}
	return c
}

// findLive walks back from each use to its value's definition, noting the stops on the way.
func (c *cut) findLive(f *ir.Func, shapes *uniformity, fromIDs []bool) {
	uses := make([][]*ir.Block, f.NumValues())
	var values []*ir.Value
	f.EachUse(func(v *ir.Value, usedIn *ir.Block) {
		if usedIn != v.Block && !fromIDs[v.ID] {
			if uses[v.ID] == nil {
				values = append(values, v)
			}
			uses[v.ID] = append(uses[v.ID], usedIn)
		}
	})

	resumes := make([]*stop, f.NumBlocks())
	for _, s := range c.stops {
		resumes[s.resume.ID] = s
	}
	demotion := build.NewDemotion(f)
	seenFor := make([]*ir.Value, f.NumBlocks())
	for _, v := range values {
		var kept *saved
		for work := uses[v.ID]; len(work) > 0; {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; b == v.Block || seenFor[b.ID] == v {
				continue
			}
			seenFor[b.ID] = v
			work = append(work, b.Preds...)
			if s := resumes[b.ID]; s != nil {
				if kept == nil {
					kept = &saved{value: v, shape: shapes.of(v), variable: demotion.Var(v), held: -1}
				}
				s.live = append(s.live, kept)
			}
		}
	}
	demotion.Apply(build.DefinedElsewhere)
}

// region is the blocks that can run between one stop, or the start, and the next.
func region(entry *ir.Block) []*ir.Block {
	blocks, seen := []*ir.Block{entry}, map[*ir.Block]bool{entry: true}
	for i := 0; i < len(blocks); i++ {
		for _, next := range blocks[i].Succs {
			if !seen[next] {
				blocks, seen[next] = append(blocks, next), true
			}
		}
	}
	return blocks
}
