package outlined

// Variables of which each work-item has a copy in memory: reductions, and private slices.

import (
	"reflect"
	"unsafe"

	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/internal/directive/depend"
)

// Own describes such a variable.
type Own struct {
	// Operator combines the copies into the variable after the launch. If it is empty, they are dropped.
	Operator string
	// Variable points to a slice, or to anything else, which is taken as a slice of one element.
	Variable any
	// IsResliced says that the copies of a slice need its capacity.
	IsResliced bool
	// IsShared says that the loop could also reach a reduction's variable through another slice or pointer.
	IsShared bool
}

// copies are the work-items' copies of a variable. The first starts with its value, and ends with the result.
type copies struct {
	Own
	variable []byte // its elements
	used     int    // how many of those are in its length
	all      []byte
	stride   int // the bytes from one copy to the next

	// These last from one launch to the next.
	element reflect.Type
	numbers numbers
	room    []uint64
}

// padding keeps the copies that different threads update in different cache lines.
const padding = 128

// Own fills three fields: a slice of the work-items' copies, the elements from each to the next, and each one's length.
func (c *Call) Own(o Own) {
	v := reflect.ValueOf(o.Variable).Elem()
	if c.usedCopies == len(c.copies) {
		element := v.Type()
		if v.Kind() == reflect.Slice {
			element = element.Elem()
		}
		c.copies = append(c.copies, &copies{element: element, numbers: numbersOf(element)})
	}
	own := c.copies[c.usedCopies]
	c.usedCopies++
	start, length, size := v.Addr().UnsafePointer(), 1, int(own.element.Size())
	if own.Own, own.used = o, 1; v.Kind() == reflect.Slice {
		start, length, own.used = v.UnsafePointer(), v.Len(), v.Len()
		if o.IsResliced {
			length = v.Cap()
		}
	}
	own.variable = unsafe.Slice((*byte)(start), length*size)
	if !c.setting.SharesMemory() {
		c.noteData(own.elements())
	}
	if c.iterations == 0 {
		c.Skip(3)
		return
	}
	if c.loop.Scatters && c.items() > 1 && c.items() <= 4*c.setting.Threads && o.Operator != "" {
		length += divideUp(padding, max(size, 1))
	}
	raise(own.update(c, execute.Written))
	own.multiply(length*size, c.items())
	type header struct {
		start            unsafe.Pointer
		length, capacity int
	}
	*(*header)(c.take()) = header{unsafe.Pointer(unsafe.SliceData(own.all)), c.items() * length, c.items() * length}
	c.putInts(length, own.used)
	if o.IsShared {
		c.launch.Reduced = append(c.launch.Reduced, own.span())
	}
}

func (c *copies) elements() reflect.Value {
	return reflect.SliceAt(c.element, unsafe.Pointer(unsafe.SliceData(c.variable)), c.used)
}

// update moves the variable, if a data clause has put it on the device. None puts a scalar there.
func (c *copies) update(call *Call, motion execute.Motion) error {
	kind := reflect.TypeOf(c.Variable).Elem().Kind()
	if call.setting.SharesMemory() || kind != reflect.Slice && kind != reflect.Array && kind != reflect.Struct {
		return nil
	}
	variable := execute.Clause{Motion: motion, Name: "the reduction's variable", Value: c.elements().Interface()}
	return execute.At(call.loop.Place, variable).Update()
}

// multiply makes the copies.
func (c *copies) multiply(stride, items int) {
	if words := stride*items/8 + 1; len(c.room) < words {
		c.room = make([]uint64, words)
	}
	c.all, c.stride = unsafe.Slice((*byte)(unsafe.Pointer(&c.room[0])), stride*items), stride
	c.reset()
}

// reset starts the copies after the first with the identity. Where the operator is idempotent, the variable serves.
func (c *copies) reset() {
	copy(c.all, c.variable)
	others := c.all[c.stride:]
	if c.Operator == "+" || c.Operator == "^" {
		clear(others)
		return
	}
	if copy(others, c.variable) > 0 && c.Operator == "*" {
		c.numbers.fold("one", others[:len(c.variable)], len(c.variable), c.stride)
	}
	for filled := c.stride; filled < len(others); filled *= 2 {
		copy(others[filled:], others[:filled])
	}
}

// span is the variable's memory.
func (c *copies) span() depend.Span {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(c.variable)))
	return depend.Span{Start: start, Size: int64(c.used) * int64(c.element.Size())}
}

// combine works out a reduction's result. It reports whether the sign of a zero could depend on the order.
func (c *copies) combine() (isTied bool) {
	return c.Operator != "" && c.numbers.fold(c.Operator, c.all, len(c.variable), c.stride)
}

// store gives the variable that result.
func (c *copies) store(call *Call) error {
	if c.Operator == "" {
		return nil
	}
	copy(c.variable, c.all)
	return c.update(call, execute.Device)
}

// forget lets go of what is the user's.
func (c *copies) forget() { c.Variable, c.variable = nil, nil }
