package queue

import (
	"math"
	"math/bits"
)

// Box is a run of bytes, or rows or slices of such runs, within a piece of memory. Its rows lie in rising order and
// do not overlap.
type Box struct {
	Offset               uint64
	Size                 [3]uint64 // bytes in a row, rows and slices; none is 0 but perhaps the first
	RowPitch, SlicePitch uint64
}

// Run is the box of size bytes from offset on.
func Run(offset, size uint64) Box { return Box{Offset: offset, Size: [3]uint64{size, 1, 1}} }

// At returns b moved by origin, which is in bytes, rows and slices.
func (b Box) At(origin [3]uint64) Box {
	for d, pitch := range [3]uint64{1, b.RowPitch, b.SlicePitch} {
		b.Offset = MultiplyAdd(origin[d], pitch, b.Offset)
	}
	return b
}

// End is the offset just past the box's last byte, or the largest number if that does not fit.
func (b Box) End() uint64 { return b.At([3]uint64{b.Size[0], b.Size[1] - 1, b.Size[2] - 1}).Offset }

// MultiplyAdd is a*b + c, or the largest number if that does not fit, so that a size can be checked once at the end.
func MultiplyAdd(a, b, c uint64) uint64 {
	high, low := bits.Mul64(a, b)
	sum, carry := bits.Add64(low, c, 0)
	if high|carry != 0 {
		return math.MaxUint64
	}
	return sum
}

// row is the offset of the box's nth row, counting through all slices.
func (b Box) row(n uint64) uint64 {
	return b.Offset + n/b.Size[1]*b.SlicePitch + n%b.Size[1]*b.RowPitch
}

func (b Box) rowCount() uint64 { return b.Size[1] * b.Size[2] }

// Overlaps reports whether two boxes in the same memory share a byte.
func (b Box) Overlaps(other Box) bool {
	for i, j := uint64(0), uint64(0); i < b.rowCount() && j < other.rowCount(); {
		switch mine, theirs := b.row(i), other.row(j); {
		case mine+b.Size[0] <= theirs:
			i++
		case theirs+other.Size[0] <= mine:
			j++
		default:
			return true
		}
	}
	return false
}
