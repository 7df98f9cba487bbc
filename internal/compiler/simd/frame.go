package simd

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// The frame is one thread's memory for one program, and all that Go and generated code share. These are the fields
// at its start; the rest is laid out for each program.
const (
	FrameCancel   = 0   // uint32, set by Go to stop the code at its next poll
	FrameBoxStart = 64  // [3]uint64, set by Go: the box's first group, or its first work-item in units of the batch
	FrameBoxEnd   = 88  // [3]uint64, set by Go: one past its last group or work-item
	FramePlace    = 112 // [3]uint64, for a request: the group, or the batch's first work-item without the offset
	FrameBatch    = 136 // [3]uint64, for a request in a group: the local id of the batch's first work-item
	FrameInterval = 160 // uint64, for a request in a group: the barriers passed
	FrameMask     = 168 // [maxChunks]uint32, for a request: a bit for each lane that makes it

	// frameSlack bytes around all that is laid out may be read, and written back unchanged.
	frameSlack    = 4096
	maxFrameBytes = 1 << 30
)

// Frame is the layout of a program's frame.
type Frame struct {
	Bytes    int
	Inputs   []InputSlot
	Buffers  []ObjectSlot // where each argument's address goes
	Tables   []ObjectSlot // where each constant object's contents go
	Requests []Request    // by their number less one
	// Details is where a request's values are: for each, Batch.DetailBytes holding the lanes side by side.
	Details int
	// States is where a kernel whose work-items can be parked keeps an int32 for each, batch after batch:
	// 0 once it has returned, or one more than the index in Barriers of where it waits.
	States   int
	Barriers []*ir.Site

	places map[*ir.Object]int
}

// InputSlot is where the 8 bytes of an input go.
type InputSlot struct {
	Input ir.Input
	At    int
}

// ObjectSlot is where something of an object's goes.
type ObjectSlot struct {
	Object *ir.Object
	At     int
}

// RequestKind says why generated code has returned to Go.
type RequestKind uint8

// The kinds of request.
const (
	RequestFault    RequestKind = iota // the lanes in the mask met a fault at Site
	RequestPrint                       // they print with Format
	RequestCancel                      // they were at Pos when the code saw that it was cancelled
	RequestAccess                      // they make Access, and those that are not wholly inside meet a fault at Site
	RequestDiverged                    // the group's work-items are not all at one barrier
)

// Request is one place where generated code returns to Go.
type Request struct {
	Kind   RequestKind
	Site   *ir.Site
	Format *ir.Format
	Access *Access
	Types  []ir.Type // of the details
	Pos    source.Pos
	Depth  int // of the loop that polls
}

// Access is a load or store that Go makes. The first detail has the offsets, and those after it the elements.
// A load's elements are wanted in every lane.
type Access struct {
	Store bool
	Mem   ir.Mem
	Count int
	Grain int64
	// The object is Size bytes of the frame from At on, or if At is zero, the memory of argument Param.
	At, Param int
	Size      int64
}

func (frame *Frame) start() {
	frame.Bytes, frame.places = frameSlack+256, map[*ir.Object]int{}
}

func (frame *Frame) finish() error {
	frame.Bytes, frame.places = frame.Bytes+frameSlack, nil
	if frame.Bytes > maxFrameBytes {
		return launch.Refusef("a group needs %d MiB for its private and local memory, and the limit is %d MiB: use a smaller group",
			frame.Bytes>>20, maxFrameBytes>>20)
	}
	return nil
}

func (frame *Frame) allocate(bytes, align int64) int {
	at := (int64(frame.Bytes) + align - 1) / align * align
	frame.Bytes = int(at + bytes)
	return int(at)
}

func (frame *Frame) request(r Request) uint64 {
	frame.Requests = append(frame.Requests, r)
	return uint64(len(frame.Requests))
}

func (frame *Frame) input(in ir.Input) int {
	for _, slot := range frame.Inputs {
		if slot.Input == in {
			return slot.At
		}
	}
	frame.Inputs = append(frame.Inputs, InputSlot{in, frame.allocate(8, 8)})
	return frame.Inputs[len(frame.Inputs)-1].At
}

// inFrame reports whether an object's memory is part of the frame, where no other thread sees it.
func inFrame(object *ir.Object) bool {
	return object.Space == ir.Local || object.Space == ir.Constant && !object.IsParam
}

// place is where an object of this size lies in the frame, or else where its address does.
func (frame *Frame) place(object *ir.Object, size int64) int {
	at, ok := frame.places[object]
	if ok {
		return at
	}
	if !inFrame(object) {
		at = frame.allocate(8, 8)
		frame.Buffers = append(frame.Buffers, ObjectSlot{object, at})
	} else if at = frame.allocate(size, 64); object.Data != nil {
		frame.Tables = append(frame.Tables, ObjectSlot{object, at})
	}
	frame.places[object] = at
	return at
}
