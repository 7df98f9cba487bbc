// Package algorithms is what the public package algo does: it checks the arguments, and then runs either a plain loop
// or some of the kernels in its folder kernels.
package algorithms

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/runtime/deepcopy"
	"github.com/kiln/kiln/internal/runtime/queue"
)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is any type of element.
type Number interface{ Integer | Float }

// Queue is a *kiln.Queue, which this package cannot name.
type Queue any

// Buffer is a kiln.Buffer of any type.
type Buffer struct {
	Owner  any           // for package kiln
	Memory *queue.Memory // nil if the buffer was never made
}

// Use is what an algorithm does with a buffer, besides reading it.
type Use struct {
	*Buffer
	Writes bool
}

// Package kiln sets these as the program starts.
var (
	// BufferOf takes a *kiln.Buffer.
	BufferOf func(buffer any) *Buffer
	// TargetFor gives a queue's target.
	TargetFor func(q Queue) (*Target, error)
	// InTurn calls run in its place among the other work on the buffers.
	InTurn func(ctx context.Context, uses []Use, run func() error) error
)

// ErrNoBuffer is the error of using a buffer that is nil or was never made.
var ErrNoBuffer = errors.New("kiln: there is no buffer: make one with NewBuffer or NewImage")

// Array is a slice, or a buffer.
type Array[T any] struct {
	elements []T // a buffer's are the host's copy, which only a job may touch
	buffer   *Buffer
}

// OfSlice returns the array that is a slice.
func OfSlice[T any](x []T) Array[T] { return Array[T]{elements: x} }

// OfBuffer returns the array that is a *kiln.Buffer[T].
func OfBuffer[T any](buffer any) Array[T] {
	b := BufferOf(buffer)
	if b.Memory == nil {
		return Array[T]{buffer: b}
	}
	return Array[T]{elementsIn[T](b.Memory.Bytes), b}
}

// Len is the number of elements.
func (a Array[T]) Len() int { return len(a.elements) }

func (a Array[T]) isMissing() bool { return a.buffer != nil && a.buffer.Memory == nil }

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func bytesOf[T any](x []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*sizeOf[T]())
}

func elementsIn[T any](bytes []byte) []T {
	if len(bytes) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/sizeOf[T]())
}

func addressOf[T any](x []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(x))) }

func overlap[A, B any](a []A, b []B) bool {
	size := uintptr(len(a)) * unsafe.Sizeof(a[0])
	past := uintptr(unsafe.Pointer(unsafe.SliceData(a))) + size - uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return past-1 < size+uintptr(len(b))*unsafe.Sizeof(b[0])-1 && len(a) > 0 && len(b) > 0
}

// overlapPartly reports whether two slices overlap, other than by starting together.
func overlapPartly[T any](a, b []T) bool { return overlap(a, b) && &a[0] != &b[0] }

func errOverlap(a, b string) error { return fmt.Errorf("algo: %s overlaps %s", a, b) }

func errOverlapPartly(a, b string) error {
	return fmt.Errorf("%w: they must start at the same element, or lie apart", errOverlap(a, b))
}

func errLengths[A, B any](nameA string, a Array[A], nameB string, b Array[B]) error {
	if a.isMissing() || b.isMissing() {
		return ErrNoBuffer
	}
	return fmt.Errorf("algo: %s has %d elements and %s has %d: the lengths must be equal", nameA, a.Len(), nameB, b.Len())
}

// eager has even the shortest input go to kernels, in many spans, on any device. It is for tests.
var eager bool

// The helpers of short inputs are generic, since Go inlines no others into the instances in a caller's package.

// isAtHand reports whether a plain loop may start at once: a is a slice, and no data region can hold a newer copy.
func (a Array[T]) isAtHand() bool {
	return a.buffer == nil && atomic.LoadUint32(&deepcopy.Entered) == 0 && !eager
}

func flag[B ~bool](holds B) (n int) {
	if holds {
		n = 1
	}
	return n
}

// maxCounted is the most elements for the kernels that count in 32 bits.
const maxCounted = math.MaxInt32

// kind is a type of element, as kernels know it.
type kind struct {
	bytes             uint8
	isSigned, isFloat bool
}

func isFloat[T Number]() bool { return T(1)/2 != 0 }

func kindOf[T Number]() kind { return kind{uint8(unsafe.Sizeof(T(0))), T(0)-1 < 0, isFloat[T]()} }

var countKind = kindOf[uint32]()

// String is the type's name in OpenCL C.
func (k kind) String() string {
	name := map[uint8]string{1: "char", 2: "short", 4: "int", 8: "long"}[k.bytes]
	switch {
	case k.isFloat:
		return map[uint8]string{4: "float", 8: "double"}[k.bytes]
	case k.isSigned:
		return name
	}
	return "u" + name
}

// operand is an algorithm's argument.
type operand struct {
	array
	buffer *Buffer
	slice  reflect.Type
	writes bool
}

func input[T Number](a Array[T]) operand {
	o := operand{array: array{kind: kindOf[T]()}, buffer: a.buffer, slice: reflect.TypeFor[[]T]()}
	o.Bytes = bytesOf(a.elements)
	return o
}

func output[T Number](a Array[T]) operand {
	o := input(a)
	o.writes = true
	return o
}
