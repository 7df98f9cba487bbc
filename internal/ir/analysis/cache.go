// Package analysis works out what holds of a function: its loops' trip counts, the ranges, alignment, affine forms and
// uniformity of its integers, what it reads and writes, and what it costs. Passes ask a Cache.
package analysis

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// Cache computes each analysis of a function on first use. The pass manager invalidates it after a pass that changed
// the function; a pass that asks again after its own changes must call Invalidate first.
type Cache struct {
	Func  *ir.Func
	Facts *Facts

	loops   *ir.Loops
	ranges  *Ranges
	used    Used
	writers *Writers
}

// Invalidate forgets every result.
func (c *Cache) Invalidate() { *c = Cache{Func: c.Func, Facts: c.Facts} }

// Loops returns the loop nest. It first normalizes the function (see build.Normalize), which must be reducible.
func (c *Cache) Loops() *ir.Loops {
	if c.loops == nil {
		c.Invalidate()
		c.loops = build.Normalize(c.Func)
	}
	return c.loops
}

// Ranges bounds each integer where it is defined. Like Loops, it normalizes the function.
func (c *Cache) Ranges() *Ranges {
	if c.ranges == nil {
		c.ranges = WalkRanges(c.Func, c.Loops(), c.Facts, func(*Ranges, *ir.Value) {})
	}
	return c.ranges
}

// MaxTrips is the most times that the header of one of Loops can run, or 0 if that is unknown.
func (c *Cache) MaxTrips(loop *ir.Loop) uint64 { return c.Ranges().trips[loop.Index] }

// Used says which values have a use.
func (c *Cache) Used() Used {
	if c.used == nil {
		c.used = FindUsed(c.Func)
	}
	return c.used
}

// Writers is what the whole function writes.
func (c *Cache) Writers() *Writers {
	if c.writers == nil {
		c.writers = FindWriters(c.Func.Blocks, c.Facts)
	}
	return c.writers
}
