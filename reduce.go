package kiln

import (
	"context"
	"errors"
	"reflect"

	"github.com/kiln/kiln/internal/front/golang"
	"github.com/kiln/kiln/internal/reduce"
)

// Number is the types of element that can be reduced.
type Number interface {
	int | int32 | int64 | uint | uint32 | uint64 | float32 | float64
}

// Sum adds up a buffer on a queue's device, after the earlier work that writes it. Integers wrap. Floats are added
// as a tree whose shape depends only on the length, so the result is the same on every run and device.
//
// Within a kernel, [work.GroupSum] reduces values that were never stored.
func Sum[T Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return reduceBuffer(ctx, q, b, reduce.Sum)
}

// Min is like [Sum], but gives what the built-in min would. An empty buffer is an error.
func Min[T Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return reduceBuffer(ctx, q, b, reduce.Min)
}

// Max is like [Sum], but gives what the built-in max would. An empty buffer is an error.
func Max[T Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return reduceBuffer(ctx, q, b, reduce.Max)
}

// fewElements is how many the host finishes by itself.
const fewElements = 1024

func reduceBuffer[T Number](ctx context.Context, q *Queue, b *Buffer[T], operation reduce.Operation) (result T, err error) {
	err = b.access(ctx, use{reads: true}, false, func(left []T) error {
		for len(left) > fewElements {
			step := reduce.Step[T]{Operation: operation, From: left, To: make([]T, reduce.Remaining(len(left)))}
			if err := q.reduceStep(ctx, len(step.To), reflect.ValueOf(step)); err != nil {
				return err
			}
			left = step.To
		}
		if len(left) > 0 {
			result = reduceOnHost(operation, left)
		} else if operation != reduce.Sum {
			return errors.New("kiln: an empty buffer has no least or greatest element")
		}
		return nil
	})
	return result, err
}

func (q *Queue) reduceStep(ctx context.Context, items int, step reflect.Value) error {
	c, err := callUnregistered(step.Type(), func() (*golang.Kernel, diagnostics) { return golang.NewSource(reduce.Source).Compile(step.Type()) }, step)
	if err != nil {
		return err
	}
	return q.launch(ctx, Range1(items), c)
}

func reduceOnHost[T Number](operation reduce.Operation, elements []T) T {
	half := len(elements) / 2
	if half == 0 {
		return elements[0]
	}
	return reduce.Combine(operation, reduceOnHost(operation, elements[:half]), reduceOnHost(operation, elements[half:]))
}
