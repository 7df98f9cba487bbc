// Package algo has building blocks that run on any of kiln's devices: reductions, scans, filters, histograms, sorts and
// matrix products.
//
//	q, err := kiln.NewQueue()
//	total, err := algo.Reduce(ctx, q, algo.Sum, prices)
//	err = algo.SortByKey(ctx, q, prices, rows)
//
// Each function takes slices. Its twin, whose name ends in Buffer, takes buffers, which stay on a GPU between calls.
// Both return when they are done, after the earlier work on their buffers. Short inputs are left to a plain loop on the
// calling goroutine. A context that has ended keeps longer work from starting. Work that has started runs to its end,
// so that no data is lost, except that a matrix product stops.
//
// Lengths that do not match are an error, and nothing is then written. So are outputs that overlap inputs, except where
// a function says that it works in place.
package algo

import (
	"context"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/runtime/algorithms"
)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is any type of element.
type Number interface{ Integer | Float }

// Op says how two elements are combined.
type Op uint8

// The operations give what Go's +, min and max do: integers wrap, and a NaN spreads. But floats are not added from left
// to right, so the last bits of their sums differ from a loop's.
const (
	Sum Op = iota
	Min
	Max
)

func slice[T any](x []T) algorithms.Array[T] { return algorithms.OfSlice(x) }

// Reduce combines all the elements of x. The sum of none is zero, and their least or greatest an error. The order in
// which floats are added depends only on their number, so a sum is the same on every run and device.
func Reduce[T Number](ctx context.Context, q *kiln.Queue, op Op, x []T) (T, error) {
	return algorithms.Reduce(ctx, q, algorithms.Op(op), slice(x))
}

// ArgMin returns the index of the first least element, or of the first NaN if there is one. An empty x is an error.
func ArgMin[T Number](ctx context.Context, q *kiln.Queue, x []T) (int, error) {
	return algorithms.ArgExtreme(ctx, q, algorithms.Min, slice(x))
}

// ArgMax is like [ArgMin], for the greatest element.
func ArgMax[T Number](ctx context.Context, q *kiln.Queue, x []T) (int, error) {
	return algorithms.ArgExtreme(ctx, q, algorithms.Max, slice(x))
}

// Scan sets dst[i] to the combination of src[:i+1]. dst may be src. A sum of floats is the same on every run with the
// same device and number of threads.
func Scan[T Number](ctx context.Context, q *kiln.Queue, op Op, dst, src []T) error {
	return algorithms.Scan(ctx, q, algorithms.Op(op), false, slice(dst), slice(src))
}

// Offsets sets dst[i] to the sum of src[:i], which is an exclusive scan. dst may be src.
func Offsets[T Number](ctx context.Context, q *kiln.Queue, dst, src []T) error {
	return algorithms.Scan(ctx, q, algorithms.Sum, true, slice(dst), slice(src))
}

// Filter copies each src[i] for which keep[i] is true to the start of dst, in order, and returns how many there are.
// The rest of dst is left alone. dst may start where src does. If it is too short, nothing is written.
func Filter[T Number](ctx context.Context, q *kiln.Queue, dst, src []T, keep []bool) (int, error) {
	return algorithms.Filter(ctx, q, slice(dst), slice(src), slice(keep))
}

// FilterBetween is like [Filter], but keeps each x for which low <= x && x <= high.
func FilterBetween[T Number](ctx context.Context, q *kiln.Queue, dst, src []T, low, high T) (int, error) {
	return algorithms.FilterBetween(ctx, q, slice(dst), slice(src), low, high)
}

// Histogram sets counts[v] to the number of elements that equal v. An element that is no index of counts is an error,
// though the others are counted.
func Histogram[T Integer](ctx context.Context, q *kiln.Queue, counts []int, x []T) error {
	return algorithms.Histogram(ctx, q, counts, slice(x))
}

// HistogramBetween cuts the range from low to high into len(counts) equal bins, and counts the elements in each. An
// element's bin is int((x-low) * len(counts) / (high-low)), worked out in T, but high is in the last. NaNs and elements
// outside the range are left out.
func HistogramBetween[T Float](ctx context.Context, q *kiln.Queue, counts []int, x []T, low, high T) error {
	return algorithms.HistogramBetween(ctx, q, counts, slice(x), low, high)
}

// ReduceByKey writes a key and the combination of its values for each run of adjacent equal keys, and returns the
// number of runs. To have each key once, call [SortByKey] first. A NaN equals no key, so each is a run. Where a run
// has both 0 and -0, its last key is written.
//
// The rest of the outputs is left alone. They may start where their inputs do. If they are too short, nothing is
// written.
func ReduceByKey[K, V Number](
	ctx context.Context, q *kiln.Queue, op Op, dstKeys []K, dstValues []V, keys []K, values []V,
) (int, error) {
	return algorithms.ReduceByKey(ctx, q, algorithms.Op(op), slice(dstKeys), slice(dstValues), slice(keys), slice(values))
}

// Sort sorts x in ascending order. As with [slices.Sort], NaNs come first.
func Sort[T Number](ctx context.Context, q *kiln.Queue, x []T) error {
	return algorithms.Sort(ctx, q, slice(x))
}

// SortByKey sorts the keys as [Sort] does, and moves each value with its key. Keys that [cmp.Compare] finds equal keep
// their order. To sort anything else, let the values be its indices.
func SortByKey[K, V Number](ctx context.Context, q *kiln.Queue, keys []K, values []V) error {
	return algorithms.SortByKey(ctx, q, slice(keys), slice(values))
}

// TopK fills values with the greatest elements of x, in descending order, and indices with their places. Of equal
// elements the earlier comes first, and NaNs come last. It is an error to ask for more than x has.
func TopK[T Number, I Integer](ctx context.Context, q *kiln.Queue, values []T, indices []I, x []T) error {
	return algorithms.TopK(ctx, q, values, indices, slice(x))
}
