package ir

// InputKind names a number that is fixed for a launch.
type InputKind uint8

// The inputs. Index is a dimension for those of a range, and a parameter's number for the rest.
const (
	InputWorkDim      InputKind = iota // I32
	InputGlobalSize                    // I64, as are the next three
	InputLocalSize                     //
	InputNumGroups                     //
	InputGlobalOffset                  //
	InputValue                         // the Bytes bytes at Offset of a value or sampler, zero-extended to any number type
	InputSize                          // I64: the bytes in the parameter's object; 0 for null
	// InputAddress is the I64 that OpPtrToInt gives for the start of a buffer: (n+1)<<48, where n is the first
	// parameter of the same space that was given the same memory, or 0 for null. A Param.Variable has its own Address,
	// and so has an argument in the heap.
	InputAddress
	InputImageWidth      // I32, as are the next five
	InputImageHeight     //
	InputImageDepth      //
	InputImageLayers     //
	InputImageOrder      // CL_R, CL_RGBA, ... by their numbers in the OpenCL API
	InputImageType       // CL_UNORM_INT8, ...
	InputImageRowPitch   // I64, in bytes
	InputImageSlicePitch // I64: the bytes between slices or layers

	// These I64s tell a part of a non-uniform range of all of it. Any other range is its own whole.
	InputWholeSize
	InputWholeGroups
	InputWholeOffset
	InputEnqueuedSize // of all groups but the last
	InputFirstGroup   // the id, in the whole, of the part's group 0

	InputSubGroupSize         // I32: Kernel.SubGroupLanes, which lowering puts in its place
	InputRequiredSubGroupSize // I32: likewise, Kernel.SubGroupSize
	InputStart                // I64: the offset in its object that a buffer argument points to
)

// Input names a number that is fixed for a launch. Specialising a kernel is replacing inputs with constants.
type Input struct {
	Kind   InputKind
	Bytes  uint8
	Index  uint16
	Offset uint32
}

// Pack returns the Imm of the OpInput that reads in.
func (in Input) Pack() uint64 {
	return uint64(in.Kind) | uint64(in.Bytes)<<8 | uint64(in.Index)<<16 | uint64(in.Offset)<<32
}

// UnpackInput is the reverse of Input.Pack.
func UnpackInput(imm uint64) Input {
	return Input{InputKind(imm), uint8(imm >> 8), uint16(imm >> 16), uint32(imm >> 32)}
}

// DescribesRange reports whether the input is a size, a count of groups or an offset of the launch's range.
func (kind InputKind) DescribesRange() bool {
	return kind >= InputGlobalSize && kind <= InputGlobalOffset
}
