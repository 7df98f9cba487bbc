// Package workitem is what lies behind a work.Item while a kernel runs as ordinary Go.
package workitem

import "unsafe"

// State is one work-item.
type State struct {
	Global, Local [3]int
	Number        int // within its group, with dimension 0 varying fastest
	*Group
}

// Group is what the work-items of a group have in common.
type Group struct {
	ID, Size, GlobalSize, Offset [3]int
	Lanes                        int // of a full sub-group
	Meeting
}

// Items is how many work-items the group has.
func (g *Group) Items() int { return g.Size[0] * g.Size[1] * g.Size[2] }

// Meeting is how the work-items of a group meet. Its methods tell places apart by the calls that led there.
type Meeting interface {
	// Barrier returns when each other work-item has called it or has ended.
	Barrier(number int)
	// Shared returns what create gave for the first work-item that came to this place.
	Shared(create func() any) any
	// Trade returns what the work-items of the caller's sub-group offer at this place, once none of them is running.
	Trade(number int, purpose Purpose, offer uint64) Lanes
}

// Lanes is a number for each lane of a sub-group, and zero for one that is absent.
type Lanes [32]uint64

// Purpose is that of a trade.
type Purpose uint8

// The purposes.
const (
	Call  Purpose = iota // starts a function that the whole sub-group must call
	Step                 // is within such a function
	Fence                // is a Call that also orders memory
)

// Bits gives a number's bytes as an offer.
func Bits[T any](x T) (bits uint64) {
	*(*T)(unsafe.Pointer(&bits)) = x
	return bits
}

// FromBits is the reverse of Bits.
func FromBits[T any](bits uint64) T { return *(*T)(unsafe.Pointer(&bits)) }
