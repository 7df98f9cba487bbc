package kiln

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/escape"
)

// Range is the work-items of a launch: a [Range1D], a [Range2D] or a [Range3D]. The first dimension varies fastest.
// A range with a size of zero runs nothing. Without a group size kiln chooses one, and refuses a Go kernel whose
// result can depend on the choice.
type Range interface{ convert(to *launch.Range) error }

// extent is a range of any number of dimensions.
type extent struct {
	size, offset, group [3]int
	hasGroup            bool
}

// Range1D is a row of work-items.
type Range1D struct{ e extent }

// Range2D is a rectangle of work-items.
type Range2D struct{ e extent }

// Range3D is a box of work-items.
type Range3D struct{ e extent }

// Range1 returns a row of n work-items.
func Range1(n int) Range1D { return Range1D{extent{size: [3]int{n}}} }

// Range2 returns a rectangle of work-items.
func Range2(width, height int) Range2D { return Range2D{extent{size: [3]int{width, height}}} }

// Range3 returns a box of work-items.
func Range3(width, height, depth int) Range3D {
	return Range3D{extent{size: [3]int{width, height, depth}}}
}

// RangeOver returns a work-item for each point of a rectangle, with that point's coordinates as its global ids.
func RangeOver(r image.Rectangle) Range2D {
	if r.Empty() {
		return Range2(0, 0)
	}
	return Range2(r.Dx(), r.Dy()).Offset(r.Min.X, r.Min.Y)
}

// Offset returns the range with its global ids starting at x, which may be negative.
func (r Range1D) Offset(x int) Range1D { return Range1D{r.e.from(x, 0, 0)} }

// Offset returns the range with its global ids starting at (x, y).
func (r Range2D) Offset(x, y int) Range2D { return Range2D{r.e.from(x, y, 0)} }

// Offset returns the range with its global ids starting at (x, y, z).
func (r Range3D) Offset(x, y, z int) Range3D { return Range3D{r.e.from(x, y, z)} }

// Group returns the range cut into groups of n work-items, which must divide its size. Only a kernel in OpenCL C 2.0
// or later may have a smaller last group.
func (r Range1D) Group(n int) Range1D { return Range1D{r.e.grouped(n, 1, 1)} }

// Group returns the range cut into groups, whose sizes must divide its own as for [Range1D.Group].
func (r Range2D) Group(width, height int) Range2D { return Range2D{r.e.grouped(width, height, 1)} }

// Group returns the range cut into groups, whose sizes must divide its own as for [Range1D.Group].
func (r Range3D) Group(width, height, depth int) Range3D {
	return Range3D{r.e.grouped(width, height, depth)}
}

func (r Range1D) convert(to *launch.Range) error { return r.e.convert(1, to) }
func (r Range2D) convert(to *launch.Range) error { return r.e.convert(2, to) }
func (r Range3D) convert(to *launch.Range) error { return r.e.convert(3, to) }

func (e extent) from(x, y, z int) extent {
	e.offset = [3]int{x, y, z}
	return e
}

func (e extent) grouped(x, y, z int) extent {
	e.group, e.hasGroup = [3]int{x, y, z}, true
	return e
}

// convert leaves what is wrong with a range in any language for the device to find.
func (e *extent) convert(dims int, to *launch.Range) (err error) {
	to.Dims, to.Signed = dims, true
	for d := range to.Global {
		size := 1
		if d < dims {
			size = e.size[d]
		}
		switch {
		case size < 0:
			err = fmt.Errorf("kiln: the range's size %v is negative", slices.Clone(e.size[:dims]))
		case e.offset[d] > math.MaxInt-size:
			err = fmt.Errorf("kiln: the range's offset %v gives ids that are too large for an int",
				slices.Clone(e.offset[:dims]))
		case e.hasGroup && e.group[d] < 1:
			err = fmt.Errorf("kiln: the group size %v must be at least 1 in each dimension", slices.Clone(e.group[:dims]))
		}
		to.Global[d], to.Offset[d], to.Local[d] = uint64(size), uint64(e.offset[d]), uint64(e.group[d])
	}
	return err
}

// setRange gives a call its range, or the error that its launch is to return.
func (c *call) setRange(r Range) {
	if r == nil {
		c.wrongRange = errors.New("kiln: the range is nil")
	} else {
		c.wrongRange = (*escape.Hide(&r)).convert(&c.launch.Range) // which keeps no reference to r
	}
}
