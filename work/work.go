// Package work is what a kernel written in Go may call: its work-item's ids, barriers, local memory, atomics,
// reductions over a group, and float32 maths.
//
// The functions also work in ordinary Go code, so a helper can serve both a kernel and the rest of a program.
// There the zero Item is the only work-item of its launch.
package work

// Item is one work-item: one call of a kernel's Run method. A dimension is 0, 1 or 2, and dimension 0 varies
// fastest. In dimensions that the range does not have, ids are 0 and sizes are 1.
type Item struct{ _ struct{} }

// Global is the work-item's place in the whole range, with the range's offset added.
func (Item) Global(dim int) int { return along(dim, 0) }

// Local is the work-item's place in its group.
func (Item) Local(dim int) int { return along(dim, 0) }

// Group is the place of the work-item's group among the groups.
func (Item) Group(dim int) int { return along(dim, 0) }

// GlobalSize is the number of work-items across the range.
func (Item) GlobalSize(dim int) int { return along(dim, 1) }

// GroupSize is the number of work-items across a group.
func (Item) GroupSize(dim int) int { return along(dim, 1) }

// Offset is the range's offset, which is the lowest value of Global.
func (Item) Offset(dim int) int { return along(dim, 0) }

func along(dim, answer int) int {
	if dim < 0 || dim > 2 {
		panic("a dimension is 0, 1 or 2")
	}
	return answer
}

// Barrier waits until every work-item of the group has reached it, and makes what they have written visible to
// each other. It is a finding if some never do.
func (Item) Barrier() {}

// Local returns memory that the work-items of a group share. Each call in the source has its own, which is the
// same in each iteration of a loop. It is zero when the group starts, and T may hold no pointers or slices.
func Local[T any](it Item) *T { return new(T) }

// Integer is the types that atomic operations take.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Number is the types that can be added atomically, or reduced over a group.
type Number interface{ Integer | ~float32 | ~float64 }

// GroupSum gives every work-item of a group the sum of their values of x. Like a barrier, it must be reached by
// all of them. Floats are added in an order that depends only on the size of the group.
func GroupSum[T Number](it Item, x T) T { return x }

// GroupMin is like [GroupSum], but gives what the built-in min would.
func GroupMin[T Number](it Item, x T) T { return x }

// GroupMax is like [GroupSum], but gives what the built-in max would.
func GroupMax[T Number](it Item, x T) T { return x }
