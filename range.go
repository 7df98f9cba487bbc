package kiln

import (
	"errors"
	"fmt"
	"math"

	"github.com/kiln/kiln/internal/launch"
)

// Range is the work-items of a launch: a [Range1D], a [Range2D] or a [Range3D]. The first dimension varies fastest.
// A range with a size of zero runs nothing. Without a group size kiln chooses one, and refuses a Go kernel whose
// result can depend on the choice.
type Range interface{ extents() box }

// box is a range of any number of dimensions.
type box struct {
	dims                int
	size, offset, group [3]int
	hasGroup            bool
}

// Range1D is a row of work-items.
type Range1D struct{ box box }

// Range2D is a rectangle of work-items.
type Range2D struct{ box box }

// Range3D is a box of work-items.
type Range3D struct{ box box }

// Range1 returns a row of n work-items.
func Range1(n int) Range1D { return Range1D{box{size: [3]int{n}}} }

// Range2 returns a rectangle of work-items.
func Range2(width, height int) Range2D { return Range2D{box{size: [3]int{width, height}}} }

// Range3 returns a box of work-items.
func Range3(width, height, depth int) Range3D {
	return Range3D{box{size: [3]int{width, height, depth}}}
}

// Offset returns the range with its global ids starting at x.
func (r Range1D) Offset(x int) Range1D { return Range1D{r.box.from(x, 0, 0)} }

// Offset returns the range with its global ids starting at (x, y).
func (r Range2D) Offset(x, y int) Range2D { return Range2D{r.box.from(x, y, 0)} }

// Offset returns the range with its global ids starting at (x, y, z).
func (r Range3D) Offset(x, y, z int) Range3D { return Range3D{r.box.from(x, y, z)} }

// Group returns the range cut into groups of n work-items, which must divide its size.
func (r Range1D) Group(n int) Range1D { return Range1D{r.box.grouped(n, 1, 1)} }

// Group returns the range cut into groups, whose sizes must divide its own.
func (r Range2D) Group(width, height int) Range2D { return Range2D{r.box.grouped(width, height, 1)} }

// Group returns the range cut into groups, whose sizes must divide its own.
func (r Range3D) Group(width, height, depth int) Range3D {
	return Range3D{r.box.grouped(width, height, depth)}
}

func (r Range1D) extents() box { return r.box.in(1) }
func (r Range2D) extents() box { return r.box.in(2) }
func (r Range3D) extents() box { return r.box.in(3) }

func (b box) from(x, y, z int) box {
	b.offset = [3]int{x, y, z}
	return b
}

func (b box) grouped(x, y, z int) box {
	b.group, b.hasGroup = [3]int{x, y, z}, true
	return b
}

func (b box) in(dims int) box {
	for b.dims = dims; dims < 3; dims++ {
		b.size[dims] = 1
	}
	return b
}

// launchRange converts r. What is wrong with it in any language is left for the device to find.
func launchRange(r Range) (converted launch.Range, empty bool, err error) {
	if r == nil {
		return converted, false, errors.New("kiln: the range is nil")
	}
	b := r.extents()
	converted.Dims = b.dims
	for d, size := range b.size {
		switch {
		case size < 0:
			err = fmt.Errorf("kiln: the range's size %v is negative", b.size[:b.dims])
		case b.offset[d] < 0 || b.offset[d] > math.MaxInt-size:
			err = fmt.Errorf("kiln: the range's offset %v gives ids that are negative or too large for an int", b.offset[:b.dims])
		case b.hasGroup && b.group[d] < 1:
			err = fmt.Errorf("kiln: the group size %v must be at least 1 in each dimension", b.group[:b.dims])
		}
		converted.Global[d], converted.Offset[d], converted.Local[d] = uint64(size), uint64(b.offset[d]), uint64(b.group[d])
		empty = empty || size == 0
	}
	return converted, empty, err
}
