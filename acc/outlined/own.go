package outlined

// Variables of which each work-item has a copy in memory: reductions, and private slices.

import (
	"math"
	"reflect"
	"unsafe"

	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/internal/directive/depend"
)

// Own is an argument that fills three fields: a slice of the work-items' copies, and one's capacity and length.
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

// room is elements, to the length that each copy has in memory.
func (o Own) room() reflect.Value {
	v := o.elements()
	if o.IsResliced {
		return v.Slice(0, v.Cap())
	}
	return v
}

func (o Own) elements() reflect.Value {
	v := reflect.ValueOf(o.Variable)
	if v.Elem().Kind() == reflect.Slice {
		return v.Elem()
	}
	return reflect.SliceAt(v.Type().Elem(), v.UnsafePointer(), 1)
}

// ownBytes is the size of one work-item's copies.
func ownBytes(args []any) (size int) {
	for _, arg := range args {
		if own, ok := arg.(Own); ok {
			v := own.room()
			size += v.Len() * int(v.Type().Elem().Size())
		}
	}
	return size
}

// update moves the variable, if a data clause has put it on the device. None puts a scalar there.
func (o Own) update(place string, motion execute.Motion) error {
	kind := reflect.TypeOf(o.Variable).Elem().Kind()
	if kind != reflect.Slice && kind != reflect.Array && kind != reflect.Struct {
		return nil
	}
	variable := execute.Clause{Motion: motion, Name: "the reduction's variable", Value: o.elements().Interface()}
	return execute.At(place, variable).Update()
}

type copies struct {
	Own
	one, all reflect.Value
	used     int           // of one's elements
	result   reflect.Value // like one
}

// multiply makes the copies.
func (o Own) multiply(place string, items int) *copies {
	c := &copies{Own: o, one: o.room(), used: o.elements().Len()}
	c.all = reflect.MakeSlice(c.one.Type(), items*c.one.Len(), items*c.one.Len())
	raise(o.update(place, execute.Written))
	c.start()
	return c
}

// span is the variable's memory.
func (c *copies) span() depend.Span {
	return depend.Span{Start: c.one.Pointer(), Size: int64(c.used) * int64(c.one.Type().Elem().Size())}
}

// start fills copies that are zero. Where the operator is idempotent, the variable's value serves as its identity.
func (c *copies) start() {
	n := c.one.Len()
	switch c.Operator {
	case "+", "^":
		return
	case "*":
		foldNumbers("one", c.all.Slice(0, n), c.one)
	default:
		reflect.Copy(c.all, c.one)
	}
	for filled := n; filled < c.all.Len(); filled *= 2 {
		reflect.Copy(c.all.Slice(filled, c.all.Len()), c.all.Slice(0, filled))
	}
}

func (c *copies) reset() {
	c.all.Clear()
	c.start()
}

// combine works out a reduction's result. It reports whether the sign of a zero could depend on the order.
func (c *copies) combine() (isTied bool) {
	if c.Operator == "" {
		return false
	}
	c.result = reflect.MakeSlice(c.one.Type(), c.one.Len(), c.one.Len())
	reflect.Copy(c.result, c.one)
	return foldNumbers(c.Operator, c.result, c.all)
}

// store gives the variable that result.
func (c *copies) store(place string) error {
	if c.Operator == "" {
		return nil
	}
	reflect.Copy(c.one, c.result)
	return c.update(place, execute.Device)
}

// column is one number of a variable, and the same one in each of its copies.
type column struct {
	operator      string
	into, from    unsafe.Pointer
	stride, total uintptr
	isTied        *bool // zeros of both signs have met in a minimum or maximum
}

// foldNumbers combines each number in one with its counterparts in all, which is many times as long.
func foldNumbers(operator string, one, all reflect.Value) (isTied bool) {
	element := one.Type().Elem()
	c := column{
		operator, one.UnsafePointer(), all.UnsafePointer(),
		uintptr(one.Len()) * element.Size(), uintptr(all.Len()) * element.Size(), &isTied,
	}
	for i := range uintptr(one.Len()) {
		c.within(element, i*element.Size())
	}
	return isTied
}

func (c column) within(t reflect.Type, offset uintptr) {
	switch t.Kind() {
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			c.within(t.Elem(), offset+i*t.Elem().Size())
		}
	case reflect.Struct:
		for field := range t.Fields() {
			c.within(field.Type, offset+field.Offset)
		}
	default:
		c.into, c.from = unsafe.Add(c.into, offset), unsafe.Add(c.from, offset)
		folders[t.Kind()](c)
	}
}

var folders = [...]func(column){
	reflect.Bool: foldIntegers[uint8], reflect.Uintptr: foldIntegers[uintptr],
	reflect.Int: foldIntegers[int], reflect.Int8: foldIntegers[int8], reflect.Int16: foldIntegers[int16],
	reflect.Int32: foldIntegers[int32], reflect.Int64: foldIntegers[int64],
	reflect.Uint: foldIntegers[uint], reflect.Uint8: foldIntegers[uint8], reflect.Uint16: foldIntegers[uint16],
	reflect.Uint32: foldIntegers[uint32], reflect.Uint64: foldIntegers[uint64],
	reflect.Float32: foldOrdered[float32], reflect.Float64: foldOrdered[float64],
	reflect.Complex64: foldArithmetic[complex64], reflect.Complex128: foldArithmetic[complex128],
}

func foldIntegers[T integer](c column) {
	switch c.operator {
	case "&", "&&":
		fold(c, func(a, b T) T { return a & b })
	case "|", "||":
		fold(c, func(a, b T) T { return a | b })
	case "^":
		fold(c, func(a, b T) T { return a ^ b })
	default:
		foldOrdered[T](c)
	}
}

type ordered interface{ integer | float32 | float64 }

func foldOrdered[T ordered](c column) {
	if c.operator != "min" && c.operator != "max" {
		foldArithmetic[T](c)
		return
	}
	isLeast := c.operator == "min"
	fold(c, func(a, b T) T {
		if a == b && math.Signbit(float64(a)) != math.Signbit(float64(b)) {
			*c.isTied = true
		}
		if isLeast {
			return min(a, b)
		}
		return max(a, b)
	})
}

func foldArithmetic[T ordered | complex64 | complex128](c column) {
	switch c.operator {
	case "+":
		fold(c, func(a, b T) T { return a + b })
	case "*":
		fold(c, func(a, b T) T { return a * b })
	case "one":
		*(*T)(c.into) = 1
	}
}

func fold[T any](c column, combine func(a, b T) T) {
	result := *(*T)(c.into)
	for offset := uintptr(0); offset < c.total; offset += c.stride {
		result = combine(result, *(*T)(unsafe.Add(c.from, offset)))
	}
	*(*T)(c.into) = result
}
