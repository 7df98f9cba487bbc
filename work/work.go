// Package work is what a kernel written in Go may call: its work-item's ids, barriers, local memory, atomics,
// reductions over a group, sub-groups, and float32 maths.
//
// The functions also work in ordinary Go code, so a helper can serve both a kernel and the rest of a program.
// There the zero Item is the only work-item of its launch. With KILN_DEVICE=go, whole launches run as ordinary Go.
package work

import "github.com/kiln/kiln/internal/workitem"

// Item is one work-item: one call of a kernel's Run method. A dimension is 0, 1 or 2, and dimension 0 varies
// fastest. In dimensions that the range does not have, ids are 0 and sizes are 1.
type Item struct{ state *workitem.State }

var (
	ones  = [3]int{1, 1, 1}
	alone = workitem.State{Group: &workitem.Group{Size: ones, GlobalSize: ones, Lanes: 32}}
)

// along gives the work-item's state, once it has tested a dimension.
func (it Item) along(dim int) *workitem.State {
	if dim < 0 || dim > 2 {
		panic("a dimension is 0, 1 or 2")
	} else if it.state == nil {
		return &alone
	}
	return it.state
}

// Global is the work-item's place in the whole range, with the range's offset added.
func (it Item) Global(dim int) int { return it.along(dim).Global[dim] }

// Local is the work-item's place in its group.
func (it Item) Local(dim int) int { return it.along(dim).Local[dim] }

// Group is the place of the work-item's group among the groups.
func (it Item) Group(dim int) int { return it.along(dim).ID[dim] }

// GlobalSize is the number of work-items across the range.
func (it Item) GlobalSize(dim int) int { return it.along(dim).GlobalSize[dim] }

// GroupSize is the number of work-items across a group.
func (it Item) GroupSize(dim int) int { return it.along(dim).Size[dim] }

// Offset is the range's offset, which is the lowest value of Global.
func (it Item) Offset(dim int) int { return it.along(dim).Offset[dim] }

// Barrier waits until every work-item of the group has reached it, and makes what they have written visible to
// each other. It is a finding if some never do.
func (it Item) Barrier() {
	if it.state != nil {
		it.state.Barrier(it.state.Number)
	}
}

// Local returns memory that the work-items of a group share. Each call in the source has its own, which is the
// same in each iteration of a loop. It is zero when the group starts, and T may hold no pointers or slices.
func Local[T any](it Item) *T {
	if it.state == nil {
		return new(T)
	}
	return it.state.Shared(func() any { return new(T) }).(*T)
}

// Integer is the types that atomic operations take.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Number is the types that can be added atomically, or reduced over a group.
type Number interface{ Integer | ~float32 | ~float64 }

// GroupSum gives every work-item of a group the sum of their values of x. Like a barrier, it must be reached by
// all of them. Floats are added in an order that depends only on the size of the group.
func GroupSum[T Number](it Item, x T) T { return reduce(it, x, func(a, b T) T { return a + b }) }

// GroupMin is like [GroupSum], but gives what the built-in min would.
func GroupMin[T Number](it Item, x T) T { return reduce(it, x, func(a, b T) T { return min(a, b) }) }

// GroupMax is like [GroupSum], but gives what the built-in max would.
func GroupMax[T Number](it Item, x T) T { return reduce(it, x, func(a, b T) T { return max(a, b) }) }

// reduce folds the upper half of what is left onto the lower, as a compiled kernel does.
func reduce[T any](it Item, x T, combine func(a, b T) T) T {
	s := it.state
	if s == nil {
		return x
	}
	parts := s.Shared(func() any { return make([]T, s.Items()) }).([]T)
	parts[s.Number] = x
	it.Barrier()
	for left := len(parts); left > 1 && s.Number == 0; left = (left + 1) / 2 {
		for i := range left / 2 {
			parts[i] = combine(parts[i], parts[i+(left+1)/2])
		}
	}
	it.Barrier()
	x = parts[0]
	it.Barrier()
	return x
}
