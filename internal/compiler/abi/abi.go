// Package abi is all that Go and the CPU's generated code must agree on. It is plain data with no pointers into the IR,
// so a Manifest can be stored beside its machine code.
//
// Each thread has a frame: a block of memory with the fixed fields below at its start, and the rest laid out for the
// kernel. Go fills in the arguments and a subrange of the launch, and calls the code with the frame's address. The code
// returns the exit code 0 when it has run the subrange. Any other is one more than an index in Manifest.Exits, and Go
// may resume the code once it has served that exit.
package abi

import "github.com/kiln/kiln/internal/ir"

// The fixed fields of a frame. Go sets the first three, and generated code sets the others before an exit.
const (
	FrameCancel   = 0   // uint32: if not zero, the code stops at its next poll
	FrameStart    = 64  // [3]uint64: the subrange's first group, or else its first gang
	FrameEnd      = 88  // [3]uint64: one past the subrange's last group, or else its last work-item
	FramePosition = 112 // [3]uint64: the current group, or else the gang's first work-item, less the global offset
	FrameLocalID  = 136 // [3]uint64: in a group, the local id of the gang's first work-item
	FrameInterval = 160 // uint64: in a group, the barriers passed so far
	FrameMask     = 168 // [MaxParts]uint32: a bit for each lane that takes the exit

	FrameHeaderBytes = 256 // the room for the fixed fields
)

const (
	// MaxParts is the most registers that a gang's lanes take.
	MaxParts = 8
	// TileSide is the width and height of a subrange, in work-items, for a kernel that is Tiled.
	TileSide = 32
)

// Manifest describes a compiled kernel: how to call it, and what its exits mean.
type Manifest struct {
	Gang    ir.Gang
	Grouped bool   // subranges count groups; otherwise the kernel has no use for groups, and they count work-items
	Flat    bool   // the code takes a group as one row, so its local id is the linear one
	Tiled   bool   // subranges should be squares of TileSide, not rows
	Waits   bool   // a work-item may wait for one of an earlier group, so groups must start in order
	Work    uint64 // an estimate of one work-item's cost, in the units of analysis.Cost
	Frame   Frame
	Exits   []Exit
	// Barriers has the site of each barrier or yield, if the frame has States.
	Barriers   []int
	Reductions []Reduction
	// Alternatives is the other strategies that might be quicker, the likeliest first. They give the same results.
	Alternatives []Strategy
}

// Strategy is a way to put work-items in lanes.
type Strategy struct {
	Parts     int  // the most registers that a gang's lanes take; 0 runs one work-item at a time
	Dimension int  // along which the lanes of a part lie
	Scalars   int  // if not 0, a gang is so many work-items in scalar registers, and Parts is 0
	Half      bool // a gang fills half of one register, so that a 64-bit value takes only one; Parts is 1
	Refills   bool // a lane whose work-item has finished takes another, while the other lanes go on
}

// Copies is how many times the code has each operation of the kernel.
func (s Strategy) Copies() int { return max(s.Parts, s.Scalars, 1) }

// Frame is the part of the frame's layout that differs between kernels. Places are offsets in bytes.
type Frame struct {
	Bytes   int
	Inputs  []InputSlot
	Buffers []BufferSlot
	Tables  []Table
	// Details is where an exit's values are. Each takes Manifest.DetailBytes, and has its lanes side by side.
	Details int
	// States is where a kernel whose barriers may diverge keeps an int32 for each lane, gang after gang. At an
	// ExitDivergence it is 0 for a work-item that has returned, or else one more than an index in Manifest.Barriers.
	States int
	// Items is where a kernel that refills its lanes keeps an int32 for each: its work-item's place along x, which
	// stands in for FramePosition's. It is 0 for any other kernel.
	Items int
}

// InputSlot is where Go puts the 8 bytes of one of the launch's numbers.
type InputSlot struct {
	Input ir.Input
	At    int
}

// BufferSlot is where Go puts the address of a parameter's memory.
type BufferSlot struct{ Param, At int }

// Table is constant data that Go copies into the frame.
type Table struct {
	Data []byte
	At   int
}

// Reduction is a privatised reduction: a buffer that the kernel only adds to, such as a histogram. Its updates take no
// lock, so each thread but one must be given a zeroed copy, which Go adds to the buffer after the launch.
type Reduction struct {
	Param        int
	ElementBytes int // 4 or 8
}

// ExitKind says why generated code has returned to Go.
type ExitKind uint8

// The kinds of exit.
const (
	ExitFault      ExitKind = iota // the lanes in the mask met a fault
	ExitPrint                      // the lanes in the mask print
	ExitCancelled                  // a poll found FrameCancel set
	ExitAccess                     // they make an Access, and those that are not wholly in bounds meet a fault
	ExitDivergence                 // the group's work-items are not all at one barrier
)

// Exit is one place where generated code returns to Go. Sites and formats are numbered by the compiler, which gives
// the lists of both beside the manifest.
type Exit struct {
	Kind    ExitKind
	Site    int       // of a fault, an access or a poll
	Format  int       // of a print
	Details []ir.Type // of the values in Frame.Details
	Depth   int       // of the loop that polls
	Access  Access
}

// Access is a load or store that Go makes, because it may straddle an end of its object. The exit's first detail has
// the offsets, and those after it the elements. A load's elements are wanted in every lane.
type Access struct {
	Store bool
	Mem   ir.Mem
	Count int
	Grain int64
	// The object is Size bytes of the frame from At on or, if At is zero, the memory of argument Param.
	At, Param int
	Size      int64
}

// DetailBytes is the room that one value of an exit takes in the frame.
func (m *Manifest) DetailBytes() int { return 8 * m.Gang.Parts() * m.Gang.PartLanes }

// Refills reports whether the lanes take work-items one by one, and not as a gang.
func (m *Manifest) Refills() bool { return m.Frame.Items != 0 }
