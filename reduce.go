package kiln

import (
	"context"
	"errors"
	"reflect"
	"unsafe"

	"github.com/kiln/kiln/internal/runtime/kernels"
	"github.com/kiln/kiln/work"
)

// Sum adds up a buffer on a queue's device, after the earlier work that writes it. Integers wrap. Floats are added
// as a tree whose shape depends only on the length, so the result is the same on every run and device.
//
// Within a kernel, [work.GroupSum] reduces values that were never stored.
func Sum[T work.Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return reduceBuffer(ctx, q, b, kernels.Sum)
}

// Min is like [Sum], but gives what the built-in min would. An empty buffer is an error.
func Min[T work.Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return reduceBuffer(ctx, q, b, kernels.Min)
}

// Max is like [Sum], but gives what the built-in max would. An empty buffer is an error.
func Max[T work.Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return reduceBuffer(ctx, q, b, kernels.Max)
}

func reduceBuffer[T work.Number](ctx context.Context, q *Queue, b *Buffer[T], op kernels.Operation) (T, error) {
	if b.isMissing() {
		return 0, errNoBuffer
	}
	// The kernel's source knows none of the caller's named types.
	as := map[reflect.Kind]func(context.Context, *Queue, *storage, kernels.Operation, unsafe.Pointer) error{
		reflect.Int: reduceAs[int], reflect.Int32: reduceAs[int32], reflect.Int64: reduceAs[int64],
		reflect.Uint: reduceAs[uint], reflect.Uint32: reduceAs[uint32], reflect.Uint64: reduceAs[uint64],
		reflect.Float32: reduceAs[float32], reflect.Float64: reduceAs[float64],
	}[b.owner.element.Kind()]
	var result T
	err := perform(ctx, false, []use{b.owner.use(true, false)}, func() error {
		return as(ctx, q, b.owner.storage, op, unsafe.Pointer(&result))
	})
	return result, err
}

// fewElements is how many the host finishes by itself.
const fewElements = 1024

func reduceAs[T work.Number](ctx context.Context, q *Queue, s *storage, op kernels.Operation, to unsafe.Pointer) error {
	left, from := elementsOf[T](s), []*storage{s}
	if len(left) <= fewElements {
		if err := s.whole().OnHost(true, false); err != nil {
			return err
		}
	}
	for ; len(left) > fewElements; from = nil {
		step := kernels.Step[T]{Operation: op, From: left, To: make([]T, kernels.Remaining(len(left)))}
		if err := q.launchOwn(ctx, len(step.To), step, from...); err != nil {
			return err
		}
		left = step.To
	}
	if len(left) > 0 {
		*(*T)(to) = reduceOnHost(op, left)
	} else if op != kernels.Sum {
		return errors.New("kiln: an empty buffer has no least or greatest element")
	}
	return nil
}

func reduceOnHost[T work.Number](op kernels.Operation, elements []T) T {
	half := len(elements) / 2
	if half == 0 {
		return elements[0]
	}
	return kernels.Combine(op, reduceOnHost(op, elements[:half]), reduceOnHost(op, elements[half:]))
}
