package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/algo"
)

var benchmarks = []benchmark{
	{"sum/float32", sum[float32]}, {"sum/int32", sum[int32]}, {"max/float32", maximum[float32]},
	{"argmin/float32", argMin[float32]},
	{"scan/float32", scan[float32]}, {"scan/int32", scan[int32]}, {"scan/int64", scan[int64]},
	{"filter/float32", filter[float32]}, {"filter/int64", filter[int64]}, {"between/float32", between},
	{"histogram/uint8", histogram}, {"histogram/float32", histogramBetween},
	{"reducebykey/runs-of-8", reduceByKey(8)}, {"reducebykey/runs-of-1", reduceByKey(1)},
	{"reducebykey/runs-of-1000", reduceByKey(1000)},
	{"sort/float32", sort[float32]}, {"sort/int32", sort[int32]}, {"sort/float64", sort[float64]},
	{"sort/int64", sort[int64]},
	{"sortbykey/float32", sortByKey[float32]}, {"sortbykey/int64", sortByKey[int64]},
	{"top100/float32", topK},
	{"matmul/float32", matMul(algo.MatMul[float32], false, false)},
	{"matmul/float32-at", matMul(algo.MatMul[float32], true, false)},
	{"matmul/float32-bt", matMul(algo.MatMul[float32], false, true)},
	{"matmul/float64", matMul(algo.MatMul[float64], false, false)},
	{"matmul/int8", matMul(algo.MatMulInt8[int32, int8], false, true)},
}

// Sink keeps the plain loops' results alive.
var Sink int

// data is random numbers: floats with the normal distribution, and integers of any value. Unless the device is the CPU,
// the buffer has them too.
func data[T algo.Number](n int) ([]T, *kiln.Buffer[T]) {
	r, x := rand.New(rand.NewPCG(uint64(n), 1)), make([]T, n)
	for i := range x {
		if x[i] = T(r.Uint64()); T(1)/2 != 0 {
			x[i] = T(r.NormFloat64())
		}
	}
	return x, bufferOf(x)
}

func bufferOf[T any](x []T) *kiln.Buffer[T] {
	if onCPU {
		return nil
	}
	b := must(kiln.NewBuffer[T](len(x)))
	check(b.Write(ctx, x))
	return b
}

func either(onSlices, onBuffers func()) func() {
	if onCPU {
		return onSlices
	}
	return onBuffers
}

func reduce[T algo.Number](op algo.Op, x []T, b *kiln.Buffer[T]) func() {
	return either(func() { must(algo.Reduce(ctx, q, op, x)) }, func() { must(algo.ReduceBuffer(ctx, q, op, b)) })
}

func sum[T algo.Number](n int) contest {
	x, b := data[T](n)
	return contest{kiln: reduce(algo.Sum, x, b), plain: func() {
		var total T
		for _, element := range x {
			total += element
		}
		Sink = int(total)
	}}
}

func maximum[T algo.Number](n int) contest {
	x, b := data[T](n)
	return contest{kiln: reduce(algo.Max, x, b), plain: func() { Sink = int(slices.Max(x)) }}
}

func argMin[T algo.Number](n int) contest {
	x, b := data[T](n)
	return contest{
		kiln: either(func() { must(algo.ArgMin(ctx, q, x)) }, func() { must(algo.ArgMinBuffer(ctx, q, b)) }),
		plain: func() {
			least, index := x[0], 0
			for i, element := range x {
				if element < least {
					least, index = element, i
				}
			}
			Sink = index
		},
	}
}

// scan's plain loop is unrolled, since a short one runs at half the speed if it happens to be badly aligned.
func scan[T algo.Number](n int) contest {
	x, b := data[T](n)
	y, c := data[T](n)
	return contest{
		kiln: either(func() { check(algo.Scan(ctx, q, algo.Sum, y, x)) },
			func() { check(algo.ScanBuffer(ctx, q, algo.Sum, c, b)) }),
		plain: func() {
			total, x, y := T(0), x, y
			for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
				first := total + x[0]
				second := first + x[1]
				third := second + x[2]
				total = third + x[3]
				y[0], y[1], y[2], y[3] = first, second, third, total
			}
			for i, element := range x {
				total += element
				y[i] = total
			}
		},
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// filter keeps half. The plain loop is unrolled and has no branch.
func filter[T algo.Number](n int) contest {
	x, b := data[T](n)
	y, c := data[T](n)
	keep := make([]bool, n)
	for i := range keep {
		keep[i] = x[i] > 0
	}
	mask := bufferOf(keep)
	return contest{
		kiln: either(func() { must(algo.Filter(ctx, q, y, x, keep)) },
			func() { must(algo.FilterBuffer(ctx, q, c, b, mask)) }),
		plain: func() {
			kept, i, x, y, keep := 0, 0, x, y, keep[:len(x)]
			for ; i < len(x)-3; i += 4 {
				from, holds := (*[4]T)(x[i:]), (*[4]bool)(keep[i:])
				y[kept], kept = from[0], kept+oneIf(holds[0])
				y[kept], kept = from[1], kept+oneIf(holds[1])
				y[kept], kept = from[2], kept+oneIf(holds[2])
				y[kept], kept = from[3], kept+oneIf(holds[3])
			}
			for ; i < len(x); i++ {
				y[kept], kept = x[i], kept+oneIf(keep[i])
			}
		},
	}
}

func between(n int) contest {
	x, b := data[float32](n)
	y, c := data[float32](n)
	return contest{
		kiln: either(func() { must(algo.FilterBetween(ctx, q, y, x, -0.7, 0.7)) },
			func() { must(algo.FilterBetweenBuffer(ctx, q, c, b, -0.7, 0.7)) }),
		plain: func() {
			kept, y := 0, y
			for _, element := range x {
				y[kept] = element
				kept += oneIf(element >= -0.7) & oneIf(element <= 0.7)
			}
		},
	}
}

func histogram(n int) contest {
	x, b := data[uint8](n)
	counts := make([]int, 256)
	return contest{
		kiln: either(func() { check(algo.Histogram(ctx, q, counts, x)) },
			func() { check(algo.HistogramBuffer(ctx, q, counts, b)) }),
		plain: func() {
			counts := counts[:256]
			clear(counts)
			for _, element := range x {
				counts[element]++
			}
		},
	}
}

func histogramBetween(n int) contest {
	x, b := data[float32](n)
	counts := make([]int, 100)
	return contest{
		kiln: either(func() { check(algo.HistogramBetween(ctx, q, counts, x, -5, 5)) },
			func() { check(algo.HistogramBetweenBuffer(ctx, q, counts, b, -5, 5)) }),
		plain: func() {
			counts := counts
			clear(counts)
			for _, element := range x {
				if element >= -5 && element <= 5 {
					counts[min(int((element+5)*10), 99)]++
				}
			}
		},
	}
}

func reduceByKey(meanRun int) func(int) contest {
	return func(n int) contest {
		x, b := data[float32](n)
		y, c := data[float32](n)
		keys, distinct, r := make([]int32, n), make([]int32, n), rand.New(rand.NewPCG(2, 3))
		for i := 1; i < n; i++ {
			keys[i] = keys[i-1] + int32(oneIf(r.IntN(meanRun) == 0))
		}
		from, to := bufferOf(keys), bufferOf(distinct)
		return contest{
			kiln: either(func() { must(algo.ReduceByKey(ctx, q, algo.Sum, distinct, y, keys, x)) },
				func() { must(algo.ReduceByKeyBuffer(ctx, q, algo.Sum, to, c, from, b)) }),
			plain: func() {
				runs, key, total, x := 0, keys[0], float32(0), x[:len(keys)]
				for i, next := range keys {
					if next != key {
						distinct[runs], y[runs] = key, total
						runs, key, total = runs+1, next, 0
					}
					total += x[i]
				}
				distinct[runs], y[runs] = key, total
			},
		}
	}
}

// unsorted is data, with a function that makes it anew. Short inputs differ each time, or the branch predictor would
// learn them.
func unsorted[T algo.Number](n int) ([]T, *kiln.Buffer[T], func()) {
	x, b := data[T](n)
	all, _ := data[T](max(n, 1<<18))
	original, at := bufferOf(x), 0
	return x, b, func() {
		at = (at + n) % (len(all) - n + 1)
		if copy(x, all[at:]); !onCPU {
			check(kiln.Copy(ctx, q, b, original).Wait())
		}
	}
}

func sort[T algo.Number](n int) contest {
	x, b, reset := unsorted[T](n)
	return contest{
		reset: reset, plain: func() { slices.Sort(x) },
		kiln: either(func() { check(algo.Sort(ctx, q, x)) }, func() { check(algo.SortBuffer(ctx, q, b)) }),
	}
}

func sortByKey[T algo.Number](n int) contest {
	keys, b, reset := unsorted[T](n)
	values, c := data[int32](n)
	type pair struct {
		key   T
		value int32
	}
	pairs := make([]pair, n)
	return contest{
		reset: reset,
		kiln: either(func() { check(algo.SortByKey(ctx, q, keys, values)) },
			func() { check(algo.SortByKeyBuffer(ctx, q, b, c)) }),
		plain: func() {
			for i, key := range keys {
				pairs[i] = pair{key, values[i]}
			}
			slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
		},
	}
}

// topK's plain loop inserts into a sorted list, which few elements of random data get as far as.
func topK(n int) contest {
	x, b := data[float32](n)
	values, indices := make([]float32, min(n, 100)), make([]int32, min(n, 100))
	return contest{
		kiln: either(func() { check(algo.TopK(ctx, q, values, indices, x)) },
			func() { check(algo.TopKBuffer(ctx, q, values, indices, b)) }),
		plain: func() {
			values, indices, worst := values, indices[:len(values)], float32(0)
			for i, element := range x {
				if i >= len(values) && element <= worst {
					continue
				}
				at := min(i, len(values)-1)
				for ; at > 0 && values[at-1] < element; at-- {
					values[at], indices[at] = values[at-1], indices[at-1]
				}
				values[at], indices[at] = element, int32(i)
				worst = values[len(values)-1]
			}
		},
	}
}

func matrix[T algo.Number](n int, transposed bool) ([]T, algo.Matrix[T]) {
	x, b := data[T](n * n)
	m := algo.NewMatrix(x, n, n)
	if !onCPU {
		m = algo.NewMatrixBuffer(b, n, n)
	}
	if transposed {
		m = m.T()
	}
	return x, m
}

// matMul's plain loop takes nothing as transposed, and is left out where it would take minutes.
func matMul[C, T algo.Number](
	multiply func(context.Context, *kiln.Queue, algo.Matrix[C], algo.Matrix[T], algo.Matrix[T]) error, at, bt bool,
) func(int) contest {
	return func(n int) contest {
		x, a := matrix[T](n, at)
		y, b := matrix[T](n, bt)
		z, c := matrix[C](n, false)
		both := contest{kiln: func() { check(multiply(ctx, q, c, a, b)) }, plain: func() {
			clear(z)
			for i := range n {
				row := z[i*n:][:n]
				for p, factor := range x[i*n:][:n] {
					for j, element := range y[p*n:][:n] {
						row[j] += C(factor) * C(element)
					}
				}
			}
		}}
		if n > 1024 {
			both.plain = nil
		}
		return both
	}
}
