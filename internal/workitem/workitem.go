// Package workitem is what lies behind a work.Item while a kernel runs as ordinary Go.
package workitem

// State is one work-item.
type State struct {
	Global, Local [3]int
	Number        int // within its group, with dimension 0 varying fastest
	*Group
}

// Group is what the work-items of a group have in common.
type Group struct {
	ID, Size, GlobalSize, Offset [3]int
	Meeting
}

// Meeting is how the work-items of a group meet. Its methods tell places apart by the calls that led there.
type Meeting interface {
	// Barrier returns when each other work-item has called it or has ended.
	Barrier(number int)
	// Shared returns what create gave for the first work-item that came to this place.
	Shared(create func() any) any
}
