package analysis

import "github.com/kiln/kiln/internal/ir"

// NarrowLimit bounds the ids and sizes of a launch that Facts calls narrow.
const NarrowLimit = 1 << 28

// Facts are what holds for every launch that a function is being compiled for.
type Facts struct {
	Inputs map[ir.Input]uint64 // those that are the same in all of them
	Narrow bool                // every id and size of the range is below NarrowLimit
	// NegativeIDs says that, in a narrow range, offsets and global ids may go down to -NarrowLimit.
	NegativeIDs bool
	// Buffers describes each buffer or image argument, by the number of its parameter.
	Buffers    []Buffer
	Threads    int  // the most that share a launch
	OneAtATime bool // as in ir.Kernel
	OnGPU      bool // each work-item is a GPU's thread, not a vector's lane

	SubGroup         [3]int // if not zero, the shape of a sub-group, which is to be one gang
	MasksSubGroups   bool   // some of its lanes may be off at a collective
	GathersSubGroups bool   // some may be suspended while others come to one, so they must wait for each other there
	FlatGroups       bool   // the code takes each group as one row, as do the local sizes in Inputs
	Fitted           bool   // as in ir.Kernel
}

// Buffer is what is known of the memory behind a parameter.
type Buffer struct {
	Overlap int  // the same number for arguments whose memory overlaps
	Slack   int  // readable bytes on both sides
	Small   bool // under 2^30 bytes
	// Unbounded memory has no size: only the pages that a work-item touches are known to exist.
	Unbounded bool
}

// Input returns an input's value, if it is known.
func (facts *Facts) Input(kind ir.InputKind, index int) (value int64, known bool) {
	bits, known := facts.Inputs[ir.Input{Kind: kind, Index: uint16(index)}]
	return int64(bits), known
}

// Size returns the bytes in an object, if that is known.
func (facts *Facts) Size(object *ir.Object) (size int64, known bool) {
	if !object.IsParam {
		return object.Size, true
	}
	size, known = facts.Input(ir.InputSize, object.Param)
	return size, known && !facts.IsUnbounded(object)
}

// IsUnbounded reports whether an object's offsets are plain addresses.
func (facts *Facts) IsUnbounded(object *ir.Object) bool {
	return object.IsParam && object.Param < len(facts.Buffers) && facts.Buffers[object.Param].Unbounded
}

// MayOverlap reports whether two objects may share memory.
func (facts *Facts) MayOverlap(a, b *ir.Object) bool {
	if a == b || !a.IsParam || !b.IsParam {
		return a == b
	}
	// Unbounded memory may be any of the caller's, but none that kiln allocated with slack around it.
	x, y := facts.Buffers[a.Param], facts.Buffers[b.Param]
	return x.Overlap == y.Overlap || (x.Unbounded || y.Unbounded) && x.Slack+y.Slack == 0 && a.Space == b.Space
}

// intervalOf bounds an id or an input.
func (facts *Facts) intervalOf(v *ir.Value) Interval {
	counts := anyOf(v.Type)
	if facts.Narrow {
		counts = Interval{0, NarrowLimit}
	}
	if facts.NegativeIDs && (v.Op == ir.OpGlobalID || ir.UnpackInput(v.Imm).Kind == ir.InputGlobalOffset) {
		counts.Lo = -NarrowLimit
	}
	below := func(kind ir.InputKind, start int64) Interval {
		if count, known := facts.Input(kind, int(v.Imm)); known && start+count > start {
			return Interval{start, start + count - 1}
		}
		return counts
	}
	switch v.Op {
	case ir.OpLocalID:
		return below(ir.InputLocalSize, 0)
	case ir.OpGroupID:
		return below(ir.InputNumGroups, 0)
	case ir.OpGlobalID:
		if offset, known := facts.Input(ir.InputGlobalOffset, int(v.Imm)); known {
			return below(ir.InputGlobalSize, offset)
		}
		return counts
	}
	if ir.UnpackInput(v.Imm).Kind.DescribesRange() {
		return counts
	}
	return anyOf(v.Type)
}

// SubGroupBox is the shape of each sub-group of a group, if all are full and have the same.
func SubGroupBox(size int, group [3]int) (box [3]int, ok bool) {
	for d, extent := range group {
		box[d] = min(size, extent)
		if extent == 0 || size%box[d] != 0 || extent%box[d] != 0 {
			return box, false
		}
		size /= box[d]
	}
	return box, size == 1
}
