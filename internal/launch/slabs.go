package launch

import (
	"iter"
	"math/bits"
)

const (
	// slabRatio is how much larger one slab's groups are than the next one's.
	slabRatio = 16
	// manyItems repay compiling for a group size of their own.
	manyItems = 1 << 14
)

// Slabs cuts a valid range along one dimension into at most three, each with a group size that divides it. Most of it
// so gets large groups, whatever its length, and a few sizes of group serve all lengths. If aligned, each slab starts
// at a multiple of its group size.
func (r Range) Slabs(aligned bool) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		r.Local = [3]uint64{1, 1, 1}
		d := 0
		for ; d+1 < r.Dims && r.Global[d] < slabRatio && r.Global[d+1] > r.Global[d]; d++ {
			r.Local[d] = r.Global[d]
		}
		below, left := r.GroupSize(), r.Global[d]
		layer := r.Global[0] * r.Global[1] * r.Global[2] / left
		largest := powerOfTwoWithin(preferredGroupSize / below)
		for size := largest; left > 0; size = max(size/slabRatio, 1) {
			if !aligned && left < largest && left*layer >= manyItems {
				size = left
			}
			r.Local[d], r.Global[d] = size, left/size*size
			for above, room := d+1, preferredGroupSize/(below*size); above < r.Dims; above++ {
				r.Local[above] = min(powerOfTwoWithin(room), 1<<bits.TrailingZeros64(r.Global[above]))
				room /= r.Local[above]
			}
			if r.Global[d] > 0 && !yield(r) {
				return
			}
			r.Offset[d], left = r.Offset[d]+r.Global[d], left-r.Global[d]
		}
	}
}

func powerOfTwoWithin(n uint64) uint64 { return 1 << (bits.Len64(n) - 1) }
