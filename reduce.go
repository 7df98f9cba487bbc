package kiln

import (
	"context"

	"github.com/kiln/kiln/internal/runtime/algorithms"
	"github.com/kiln/kiln/work"
)

// Sum adds up a buffer on a queue's device, after the earlier work that writes it. Integers wrap. Floats are added
// as a tree whose shape depends only on the length, so the result is the same on every run and device.
//
// Within a kernel, [work.GroupSum] reduces values that were never stored. Package algo has more, and for slices.
func Sum[T work.Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return algorithms.Reduce(ctx, q, algorithms.Sum, algorithms.OfBuffer[T](b))
}

// Min is like [Sum], but gives what the built-in min would. An empty buffer is an error.
func Min[T work.Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return algorithms.Reduce(ctx, q, algorithms.Min, algorithms.OfBuffer[T](b))
}

// Max is like [Sum], but gives what the built-in max would. An empty buffer is an error.
func Max[T work.Number](ctx context.Context, q *Queue, b *Buffer[T]) (T, error) {
	return algorithms.Reduce(ctx, q, algorithms.Max, algorithms.OfBuffer[T](b))
}
