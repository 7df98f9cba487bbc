package opt

import "github.com/kiln/kiln/internal/ir"

// NarrowLimit bounds the ids and sizes of a launch that Facts calls narrow.
const NarrowLimit = 1 << 28

// Facts are what holds for every launch that a function is being compiled for.
type Facts struct {
	Inputs map[ir.Input]uint64 // those that are the same in all of them
	Narrow bool                // every id and size of the range is below NarrowLimit
	// Buffers describes each buffer or image argument, by the number of its parameter.
	Buffers    []Buffer
	Threads    int  // the most that share a launch
	OwnThreads bool // each work-item is a GPU's thread, not a vector's lane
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
	return a == b || a.IsParam && b.IsParam && facts.Buffers[a.Param].Overlap == facts.Buffers[b.Param].Overlap
}

// spanOf bounds an id or an input.
func (facts *Facts) spanOf(v *ir.Value) span {
	counts := anyOf(v.Type)
	if facts.Narrow {
		counts = span{0, NarrowLimit}
	}
	below := func(kind ir.InputKind, start int64) span {
		if count, known := facts.Input(kind, int(v.Imm)); known && start >= 0 && start+count > start {
			return span{start, start + count - 1}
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
	if describesRange(ir.UnpackInput(v.Imm).Kind) {
		return counts
	}
	return anyOf(v.Type)
}

func describesRange(kind ir.InputKind) bool {
	return kind >= ir.InputGlobalSize && kind <= ir.InputGlobalOffset
}

// specialise replaces the inputs that are known with constants, and tells the rest of the optimiser which ids
// and sizes fit in 32 bits.
func specialise(f *ir.Func, facts *Facts) bool {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			in := ir.UnpackInput(v.Imm)
			isID := v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op == ir.OpGroupID
			if bits, known := facts.Inputs[in]; known && v.Op == ir.OpInput {
				v.ReplaceWith(f.Const(v.Type, bits))
			} else if facts.Narrow && (isID || v.Op == ir.OpInput && describesRange(in.Kind)) {
				half := like(f, v, v.Op, ir.I32)
				half.Imm = v.Imm
				v.ReplaceWith(widened(f, half))
			}
		}
	}
	return true
}

// ReadStructArguments turns loads from fixed places in the structs that a kernel takes by value into inputs, so that
// their fields can be specialised on like other arguments.
func ReadStructArguments(f *ir.Func, kernel *ir.Kernel) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op != ir.OpExtract {
				continue
			}
			load := v.Args[0]
			object, offset := load.Access().Object, load.Args[0]
			if !object.IsParam || kernel.Params[object.Param].Kind != ir.ParamValue || !offset.IsConst() || offset.Int() < 0 ||
				offset.Int() > kernel.Params[object.Param].Data.Size-load.AccessBytes() || load.Mem.Bytes() < 4 {
				continue
			}
			load.Flags = 0
			v.Op, v.Args = ir.OpInput, nil
			v.Imm = ir.Input{Kind: ir.InputValue, Bytes: uint8(load.Mem.Bytes()), Index: uint16(object.Param),
				Offset: uint32(offset.Imm + v.Imm*uint64(load.Mem.Bytes()))}.Pack()
		}
	}
}
