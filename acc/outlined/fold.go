package outlined

// Combining the copies of a reduction, number by number, and in order.

import (
	"math"
	"reflect"
	"unsafe"
)

// numbers describes memory that repeats one record of numbers.
type numbers struct {
	size   uintptr
	fields []number
}

type number struct {
	kind   reflect.Kind
	offset uintptr
}

func numbersOf(t reflect.Type) numbers {
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	n := numbers{size: t.Size()}
	n.add(t, 0)
	return n
}

func (n *numbers) add(t reflect.Type, offset uintptr) {
	switch t.Kind() {
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			n.add(t.Elem(), offset+i*t.Elem().Size())
		}
	case reflect.Struct:
		for field := range t.Fields() {
			n.add(field.Type, offset+field.Offset)
		}
	default:
		n.fields = append(n.fields, number{t.Kind(), offset})
	}
}

// column is one field of each record, in each copy. The distances are in bytes.
type column struct {
	operator      string
	first         unsafe.Pointer
	step, length  uintptr // from one record to the next, and to the end of a copy
	stride, total uintptr // from one copy to the next, and to the end of the last
}

// fold combines all the copies into the first. It reports whether zeros of both signs have met in a minimum or maximum.
func (n *numbers) fold(operator string, all []byte, length, stride int) (isTied bool) {
	for i := 0; i < len(n.fields) && length > 0; i++ {
		first := unsafe.Pointer(&all[n.fields[i].offset])
		c := column{operator, first, n.size, uintptr(length), uintptr(stride), uintptr(len(all))}
		isTied = folders[n.fields[i].kind](c) || isTied
	}
	return isTied
}

var folders = [...]func(column) bool{
	reflect.Bool: foldIntegers[uint8], reflect.Uintptr: foldIntegers[uintptr],
	reflect.Int: foldIntegers[int], reflect.Int8: foldIntegers[int8], reflect.Int16: foldIntegers[int16],
	reflect.Int32: foldIntegers[int32], reflect.Int64: foldIntegers[int64],
	reflect.Uint: foldIntegers[uint], reflect.Uint8: foldIntegers[uint8], reflect.Uint16: foldIntegers[uint16],
	reflect.Uint32: foldIntegers[uint32], reflect.Uint64: foldIntegers[uint64],
	reflect.Float32: foldFloats[float32], reflect.Float64: foldFloats[float64],
	reflect.Complex64: foldArithmetic[complex64], reflect.Complex128: foldArithmetic[complex128],
}

func foldIntegers[T integer](c column) (isTied bool) {
	switch c.operator {
	case "&", "&&":
		fold(c, func(a, b T) T { return a & b })
	case "|", "||":
		fold(c, func(a, b T) T { return a | b })
	case "^":
		fold(c, func(a, b T) T { return a ^ b })
	case "min":
		fold(c, func(a, b T) T { return min(a, b) })
	case "max":
		fold(c, func(a, b T) T { return max(a, b) })
	default:
		foldArithmetic[T](c)
	}
	return false
}

func foldFloats[T float32 | float64](c column) (isTied bool) {
	if c.operator != "min" && c.operator != "max" {
		return foldArithmetic[T](c)
	}
	isLeast := c.operator == "min"
	fold(c, func(a, b T) T {
		isTied = isTied || a == b && math.Signbit(float64(a)) != math.Signbit(float64(b))
		if isLeast {
			return min(a, b)
		}
		return max(a, b)
	})
	return isTied
}

func foldArithmetic[T integer | float32 | float64 | complex64 | complex128](c column) (isTied bool) {
	switch c.operator {
	case "+":
		add[T](c)
	case "*":
		fold(c, func(a, b T) T { return a * b })
	case "one": // which sets the first copy
		for at := uintptr(0); at < c.length; at += c.step {
			*(*T)(unsafe.Add(c.first, at)) = 1
		}
	}
	return false
}

func fold[T any](c column, combine func(a, b T) T) {
	for from := c.stride; from < c.total; from += c.stride {
		for at := uintptr(0); at < c.length; at += c.step {
			into := (*T)(unsafe.Add(c.first, at))
			*into = combine(*into, *(*T)(unsafe.Add(c.first, from+at)))
		}
	}
}

// add is fold for the usual operator, without a call for each number.
func add[T integer | float32 | float64 | complex64 | complex128](c column) {
	if c.length == c.step {
		sum := *(*T)(c.first)
		for from := c.stride; from < c.total; from += c.stride {
			sum += *(*T)(unsafe.Add(c.first, from))
		}
		*(*T)(c.first) = sum
		return
	}
	for from := c.stride; from < c.total; from += c.stride {
		for at := uintptr(0); at < c.length; at += c.step {
			*(*T)(unsafe.Add(c.first, at)) += *(*T)(unsafe.Add(c.first, from+at))
		}
	}
}
