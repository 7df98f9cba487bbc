package launch

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/kiln/kiln/internal/ir"
)

// AddressShift is where an object's number, plus one, lies in the 64 bits of a pointer.
const AddressShift = 48

// Validate reports everything that keeps l from being a launch of kernel.
func (l *Launch) Validate(kernel *ir.Kernel) error {
	if l.Whole != nil {
		return nil // the whole has been validated
	}
	err := l.Range.Validate(kernel)
	if len(l.Args) != len(kernel.Params) {
		return errors.Join(err, fmt.Errorf("kernel %q takes %d arguments, not %d", kernel.Name, len(kernel.Params),
			len(l.Args)))
	}
	if l.ArgsAreValid || kernel.Entry.Stage != ir.StageFront {
		return err // the arguments were validated before checks added their own, which no limit binds
	}
	var localBytes int64
	for i := range l.Args {
		param, arg := &kernel.Params[i], &l.Args[i]
		if problem := arg.validate(param); problem != nil {
			err = errors.Join(err, fmt.Errorf("argument %q: %w", param.Name, problem))
		} else if param.Kind == ir.ParamLocal {
			localBytes += arg.LocalBytes
		}
	}
	if localBytes > MaxLocalBytes {
		err = errors.Join(err, fmt.Errorf("the arguments take %d bytes of local memory; a group may have %d", localBytes,
			MaxLocalBytes))
	}
	return err
}

// Prepare validates l and chooses its group size, if it has none.
func (l *Launch) Prepare(kernel *ir.Kernel) error {
	err := l.Validate(kernel)
	if err == nil {
		l.chooseLocal(kernel)
	}
	return err
}

// Prepared is Prepare on a copy of l.
func (l *Launch) Prepared(kernel *ir.Kernel) (*Launch, error) {
	own := *l
	if err := own.Prepare(kernel); err != nil {
		return nil, err
	}
	return &own, nil
}

func (a *Arg) validate(param *ir.Param) error {
	switch param.Kind {
	case ir.ParamValue:
		if param.Data != nil && int64(len(a.Bytes)) != param.Data.Size {
			return fmt.Errorf("a value of type %s has %d bytes, not %d", param.TypeName, param.Data.Size, len(a.Bytes))
		}
	case ir.ParamSampler:
		if len(a.Bytes) != 4 {
			return fmt.Errorf("a sampler has 4 bytes, not %d", len(a.Bytes))
		}
	case ir.ParamLocal:
		if a.LocalBytes <= 0 || a.LocalBytes > MaxLocalBytes {
			return fmt.Errorf("local memory needs a size from 1 to %d bytes, not %d", MaxLocalBytes, a.LocalBytes)
		}
	case ir.ParamBuffer:
		if param.Variable != nil && int64(len(a.Bytes)) != param.Variable.Size {
			return fmt.Errorf("the program's variable has %d bytes, not %d", param.Variable.Size, len(a.Bytes))
		}
		if int64(len(a.Bytes)) > MaxBufferBytes {
			return fmt.Errorf("a buffer may have %d bytes, not %d", int64(MaxBufferBytes), len(a.Bytes))
		}
		if a.Unset != nil && len(a.Unset) != len(a.Bytes) {
			return fmt.Errorf("the buffer has %d bytes, but the record of what was written has %d", len(a.Bytes), len(a.Unset))
		}
	case ir.ParamImage:
		if a.Image.Kind != param.Image {
			return fmt.Errorf("the kernel takes %s, not %s", KindName(param.Image), KindName(a.Image.Kind))
		}
		return a.Image.validate(int64(len(a.Bytes)))
	}
	return nil
}

// Input returns the bits of a number that the launch gives. l must be valid and have its group size.
func (l *Launch) Input(kernel *ir.Kernel, in ir.Input) uint64 {
	switch in.Kind {
	case ir.InputWorkDim:
		return uint64(l.Dims)
	case ir.InputGlobalSize:
		return l.Global[in.Index]
	case ir.InputLocalSize:
		return l.Local[in.Index]
	case ir.InputNumGroups:
		return l.Global[in.Index] / l.Local[in.Index]
	case ir.InputGlobalOffset:
		return l.Offset[in.Index]
	case ir.InputWholeSize:
		return l.WholeRange().Global[in.Index]
	case ir.InputWholeGroups:
		return l.WholeRange().groupsAlong(int(in.Index))
	case ir.InputWholeOffset:
		return l.WholeRange().Offset[in.Index]
	case ir.InputEnqueuedSize:
		return l.WholeRange().Local[in.Index]
	case ir.InputFirstGroup:
		return l.firstGroup(int(in.Index))
	case ir.InputValue:
		return littleEndian(l.Args[in.Index].Bytes[in.Offset:], int(in.Bytes))
	case ir.InputSize:
		if kernel.Params[in.Index].Kind == ir.ParamLocal {
			return uint64(l.Args[in.Index].LocalBytes)
		}
		return uint64(len(l.Args[in.Index].Bytes))
	case ir.InputAddress:
		return l.address(kernel, int(in.Index))
	case ir.InputStart:
		return uint64(l.Args[in.Index].Start)
	default:
		return l.Args[in.Index].Image.input(in.Kind)
	}
}

// ReadInputs is Input for each of a list, and quicker for the usual ones.
func (l *Launch) ReadInputs(kernel *ir.Kernel, inputs []ir.Input, values []uint64) {
	values = values[:len(inputs)]
	for i := range inputs {
		switch in := &inputs[i]; {
		case in.Kind == ir.InputValue && in.Bytes == 8:
			values[i] = littleEndian(l.Args[in.Index].Bytes[in.Offset:], 8)
		case in.Kind == ir.InputGlobalSize:
			values[i] = l.Global[in.Index]
		case in.Kind == ir.InputGlobalOffset:
			values[i] = l.Offset[in.Index]
		default:
			values[i] = l.Input(kernel, *in)
		}
	}
}

// littleEndian reads a number of up to 8 bytes. Those that are missing count as zeros.
func littleEndian(bytes []byte, size int) (number uint64) {
	if len(bytes) >= 8 {
		return binary.LittleEndian.Uint64(bytes) & (1<<(8*size) - 1)
	}
	for i, b := range bytes[:min(size, len(bytes))] {
		number |= uint64(b) << (8 * i)
	}
	return number
}

// ObjectSize is the number of bytes that an object of kernel has in this launch.
func (l *Launch) ObjectSize(kernel *ir.Kernel, object *ir.Object) int64 {
	if object.IsParam {
		return int64(l.Input(kernel, ir.Input{Kind: ir.InputSize, Index: uint16(object.Param)}))
	}
	return object.Size
}

// DistanceTo is how many bytes after the start of a's memory that of other starts. They have one Storage, or none.
func (a *Arg) DistanceTo(other *Arg) int64 {
	if a.Storage != nil {
		return other.StorageOffset - a.StorageOffset
	}
	start := func(arg *Arg) int64 { return int64(uintptr(unsafe.Pointer(unsafe.SliceData(arg.Bytes)))) }
	return start(other) - start(a)
}

// Overlaps reports whether two buffers or images share a byte.
func (a *Arg) Overlaps(other *Arg) bool {
	distance := a.DistanceTo(other)
	return distance < int64(len(a.Bytes)) && -distance < int64(len(other.Bytes)) && a.Storage == other.Storage
}

func (l *Launch) address(kernel *ir.Kernel, index int) uint64 {
	param, memory := &kernel.Params[index], l.Args[index].Bytes
	if param.Variable != nil {
		return cmp.Or(l.Args[index].Address, param.Variable.Address) // It has the first if it is in the heap.
	} else if address := l.Args[index].Address; address != 0 || param.Kind == ir.ParamBuffer && memory == nil {
		return address
	}
	if param.Kind == ir.ParamBuffer && len(memory) > 0 {
		for n := range index {
			other := l.Args[n].Bytes
			if kernel.Params[n].Kind == ir.ParamBuffer && kernel.Params[n].Object.Space == param.Object.Space &&
				len(other) == len(memory) && &other[0] == &memory[0] {
				return uint64(n+1) << AddressShift
			}
		}
	}
	return uint64(index+1) << AddressShift
}
