package algo

import (
	"context"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/runtime/algorithms"
)

func buffer[T any](b *kiln.Buffer[T]) algorithms.Array[T] { return algorithms.OfBuffer[T](b) }

// ReduceBuffer is [Reduce] on a buffer.
func ReduceBuffer[T Number](ctx context.Context, q *kiln.Queue, op Op, x *kiln.Buffer[T]) (T, error) {
	return algorithms.Reduce(ctx, q, algorithms.Op(op), buffer(x))
}

// ArgMinBuffer is [ArgMin] on a buffer.
func ArgMinBuffer[T Number](ctx context.Context, q *kiln.Queue, x *kiln.Buffer[T]) (int, error) {
	return algorithms.ArgExtreme(ctx, q, algorithms.Min, buffer(x))
}

// ArgMaxBuffer is [ArgMax] on a buffer.
func ArgMaxBuffer[T Number](ctx context.Context, q *kiln.Queue, x *kiln.Buffer[T]) (int, error) {
	return algorithms.ArgExtreme(ctx, q, algorithms.Max, buffer(x))
}

// ScanBuffer is [Scan] on buffers.
func ScanBuffer[T Number](ctx context.Context, q *kiln.Queue, op Op, dst, src *kiln.Buffer[T]) error {
	return algorithms.Scan(ctx, q, algorithms.Op(op), false, buffer(dst), buffer(src))
}

// OffsetsBuffer is [Offsets] on buffers.
func OffsetsBuffer[T Number](ctx context.Context, q *kiln.Queue, dst, src *kiln.Buffer[T]) error {
	return algorithms.Scan(ctx, q, algorithms.Sum, true, buffer(dst), buffer(src))
}

// FilterBuffer is [Filter] on buffers.
func FilterBuffer[T Number](
	ctx context.Context, q *kiln.Queue, dst, src *kiln.Buffer[T], keep *kiln.Buffer[bool],
) (int, error) {
	return algorithms.Filter(ctx, q, buffer(dst), buffer(src), buffer(keep))
}

// FilterBetweenBuffer is [FilterBetween] on buffers.
func FilterBetweenBuffer[T Number](
	ctx context.Context, q *kiln.Queue, dst, src *kiln.Buffer[T], low, high T,
) (int, error) {
	return algorithms.FilterBetween(ctx, q, buffer(dst), buffer(src), low, high)
}

// HistogramBuffer is [Histogram] on a buffer.
func HistogramBuffer[T Integer](ctx context.Context, q *kiln.Queue, counts []int, x *kiln.Buffer[T]) error {
	return algorithms.Histogram(ctx, q, counts, buffer(x))
}

// HistogramBetweenBuffer is [HistogramBetween] on a buffer.
func HistogramBetweenBuffer[T Float](
	ctx context.Context, q *kiln.Queue, counts []int, x *kiln.Buffer[T], low, high T,
) error {
	return algorithms.HistogramBetween(ctx, q, counts, buffer(x), low, high)
}

// ReduceByKeyBuffer is [ReduceByKey] on buffers.
func ReduceByKeyBuffer[K, V Number](
	ctx context.Context, q *kiln.Queue, op Op, dstKeys *kiln.Buffer[K], dstValues *kiln.Buffer[V],
	keys *kiln.Buffer[K], values *kiln.Buffer[V],
) (int, error) {
	return algorithms.ReduceByKey(ctx, q, algorithms.Op(op), buffer(dstKeys), buffer(dstValues),
		buffer(keys), buffer(values))
}

// SortBuffer is [Sort] on a buffer.
func SortBuffer[T Number](ctx context.Context, q *kiln.Queue, x *kiln.Buffer[T]) error {
	return algorithms.Sort(ctx, q, buffer(x))
}

// SortByKeyBuffer is [SortByKey] on buffers.
func SortByKeyBuffer[K, V Number](
	ctx context.Context, q *kiln.Queue, keys *kiln.Buffer[K], values *kiln.Buffer[V],
) error {
	return algorithms.SortByKey(ctx, q, buffer(keys), buffer(values))
}

// TopKBuffer is [TopK] on a buffer.
func TopKBuffer[T Number, I Integer](
	ctx context.Context, q *kiln.Queue, values []T, indices []I, x *kiln.Buffer[T],
) error {
	return algorithms.TopK(ctx, q, values, indices, buffer(x))
}
