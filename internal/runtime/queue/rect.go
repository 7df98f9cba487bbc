package queue

import (
	"math"
	"math/bits"
)

// Rect is, as in OpenCL, a run of bytes, or rows or slices of such runs, within a piece of memory. Its rows lie in
// rising order and do not overlap.
type Rect struct {
	Offset               uint64
	Size                 [3]uint64 // bytes in a row, rows and slices; none is 0 but perhaps the first
	RowPitch, SlicePitch uint64
}

// Run is the rect of size bytes from offset on.
func Run(offset, size uint64) Rect { return Rect{Offset: offset, Size: [3]uint64{size, 1, 1}} }

// At returns r moved by origin, which is in bytes, rows and slices.
func (r Rect) At(origin [3]uint64) Rect {
	for d, pitch := range [3]uint64{1, r.RowPitch, r.SlicePitch} {
		r.Offset = MultiplyAdd(origin[d], pitch, r.Offset)
	}
	return r
}

// End is the offset just past the rect's last byte, or the largest number if that does not fit.
func (r Rect) End() uint64 { return r.At([3]uint64{r.Size[0], r.Size[1] - 1, r.Size[2] - 1}).Offset }

// MultiplyAdd is a*b + c, or the largest number if that does not fit, so that a size can be checked once at the end.
func MultiplyAdd(a, b, c uint64) uint64 {
	high, low := bits.Mul64(a, b)
	sum, carry := bits.Add64(low, c, 0)
	if high|carry != 0 {
		return math.MaxUint64
	}
	return sum
}

// row is the offset of the rect's nth row, counting through all slices.
func (r Rect) row(n uint64) uint64 {
	return r.Offset + n/r.Size[1]*r.SlicePitch + n%r.Size[1]*r.RowPitch
}

func (r Rect) rowCount() uint64 { return r.Size[1] * r.Size[2] }

func (r Rect) byteCount() uint64 { return r.Size[0] * r.rowCount() }

// Overlaps reports whether two rects in the same memory share a byte.
func (r Rect) Overlaps(other Rect) bool {
	for i, j := uint64(0), uint64(0); i < r.rowCount() && j < other.rowCount(); {
		switch mine, theirs := r.row(i), other.row(j); {
		case mine+r.Size[0] <= theirs:
			i++
		case theirs+other.Size[0] <= mine:
			j++
		default:
			return true
		}
	}
	return false
}
