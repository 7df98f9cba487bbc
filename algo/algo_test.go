package algo_test

// What lies between the API and the kernels: buffers, data regions and bad input. Package algorithms tests the results.

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/acc"
	"github.com/kiln/kiln/algo"
	_ "github.com/kiln/kiln/gpu"
	_ "github.com/kiln/kiln/internal/testkit/nocache"
)

var ctx = context.Background()

func must[T any](x T, err error) T {
	check(err)
	return x
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// onEachDevice leaves out a vendor's device that is no GPU, unless the test compiles few kernels.
func onEachDevice(t *testing.T, compilesFew bool, test func(*testing.T, *kiln.Queue)) {
	for _, d := range must(kiln.Devices()) {
		isIt := func(other kiln.Device) int { return -strings.Compare(other.ID, d.ID) * strings.Compare(other.ID, d.ID) }
		if compilesFew || kiln.GPU(d) > 0 || !strings.HasPrefix(d.ID, "opencl") {
			t.Run(d.ID, func(t *testing.T) { test(t, must(kiln.NewQueue(kiln.Select(isIt)))) })
		}
	}
}

type metres float32

func randomMetres(n int) []metres {
	r, x := rand.New(rand.NewPCG(1, uint64(n))), make([]metres, n)
	for i := range x {
		x[i] = metres(r.IntN(201) - 100)
	}
	return x
}

func bufferOf[T any](x []T) *kiln.Buffer[T] {
	b := must(kiln.NewBuffer[T](len(x)))
	check(b.Write(ctx, x))
	return b
}

func contents[T any](b *kiln.Buffer[T]) []T {
	x := make([]T, b.Len())
	check(b.Read(ctx, x))
	return x
}

func equal[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got[:min(len(got), 8)], want[:min(len(want), 8)])
	}
}

// Each step takes what the one before has left on the device, and must agree with the same step on slices on the CPU.
func TestBuffers(t *testing.T) {
	host := must(kiln.NewQueue())
	onEachDevice(t, false, func(t *testing.T, q *kiln.Queue) {
		for _, n := range []int{20, 30_000} {
			x, y, keep := randomMetres(n), make([]metres, n), make([]bool, n)
			for i := range keep {
				keep[i] = i%3 == 0
			}
			a, b := bufferOf(x), bufferOf(y)
			check(errors.Join(algo.Scan(ctx, host, algo.Sum, y, x), algo.ScanBuffer(ctx, q, algo.Sum, b, a)))
			check(errors.Join(algo.SortByKey(ctx, host, x, y), algo.SortByKeyBuffer(ctx, q, a, b)))
			equal(t, "the extremes", []int{must(algo.ArgMinBuffer(ctx, q, b)), must(algo.ArgMaxBuffer(ctx, q, b))},
				slices.Index(y, slices.Min(y)), slices.Index(y, slices.Max(y)))
			counts := []int{
				must(algo.FilterBuffer(ctx, q, b, b, bufferOf(keep))), must(algo.FilterBetweenBuffer(ctx, q, b, a, -9, 9)),
				must(algo.ReduceByKeyBuffer(ctx, q, algo.Max, a, b, a, b)),
			}
			equal(t, "the counts", counts, must(algo.Filter(ctx, host, y, y, keep)),
				must(algo.FilterBetween(ctx, host, y, x, -9, 9)), must(algo.ReduceByKey(ctx, host, algo.Max, x, y, x, y)))
			check(errors.Join(algo.Sort(ctx, host, y), algo.SortBuffer(ctx, q, b)))
			check(errors.Join(algo.Offsets(ctx, host, x, x), algo.OffsetsBuffer(ctx, q, a, a)))
			equal(t, "the greatest", []metres{must(algo.ReduceBuffer(ctx, q, algo.Max, b))}, y[n-1])

			best, places, bins := make([]metres, 3), make([]uint32, 3), make([]int, 1)
			check(errors.Join(algo.TopKBuffer(ctx, q, best, places, b), algo.HistogramBetweenBuffer(ctx, q, bins, b, -1e9, 1e9)))
			equal(t, "the top three", best, y[n-1], y[n-2], y[n-3])
			equal(t, "one bin", bins, n)
			check(algo.HistogramBuffer(ctx, q, bins, must(kiln.NewBuffer[uint8](n+1))))
			equal(t, "the zeros", bins, n+1)
			equal(t, "a", contents(a), x...)
			equal(t, "b", contents(b), y...)

			z, left := make([]metres, 100), algo.NewMatrix(randomMetres(n), 10, n/10)
			c, right := bufferOf(z), algo.NewMatrixBuffer(bufferOf(randomMetres(n)), 10, n/10)
			check(algo.MatMul(ctx, host, algo.NewMatrix(z, 10, 10), left, left.T()))
			check(algo.MatMul(ctx, q, algo.NewMatrixBuffer(c, 10, 10), left, right.T()))
			equal(t, "the product", contents(c), z...)
		}
	})
}

func TestDataRegions(t *testing.T) {
	onEachDevice(t, true, func(t *testing.T, q *kiln.Queue) {
		for _, n := range []int{1, 20, 30_000} {
			x := randomMetres(n)
			want := slices.Sorted(slices.Values(x))
			region := must(acc.Begin(q, acc.Copy(x)))
			check(algo.Sort(ctx, q, x))
			equal(t, "a part that is short", []metres{must(algo.Reduce(ctx, q, algo.Sum, x[:1]))}, want[0])
			check(region.End())
			equal(t, "the slice", x, want...)
		}
	})
}

func TestManyGoroutines(t *testing.T) {
	onEachDevice(t, true, func(t *testing.T, q *kiln.Queue) {
		var all sync.WaitGroup
		for i := range 6 {
			all.Go(func() {
				x := randomMetres(20_000 + 9000*i)
				b := bufferOf(x)
				check(algo.SortBuffer(ctx, q, b))
				equal(t, "the result", contents(b), slices.Sorted(slices.Values(x))...)
			})
		}
		all.Wait()
	})
}

// Only the plain loop adds a scan's floats from left to right.
func TestOrdinaryGoRunsPlainLoops(t *testing.T) {
	t.Setenv("KILN_DEVICE", "go")
	x := slices.Repeat([]float32{0.1}, 20_000)
	want := slices.Clone(x)
	for i := 1; i < len(want); i++ {
		want[i] += want[i-1]
	}
	check(algo.Scan(ctx, must(kiln.NewQueue()), algo.Sum, x, x))
	equal(t, "the last sum", x[len(x)-1:], want[len(x)-1])
}

func second[T any](_ T, err error) error { return err }

func TestBadInput(t *testing.T) {
	q := must(kiln.NewQueue())
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for _, n := range []int{8, 20_000} {
		x, y, bytes, closed := randomMetres(n), make([]metres, n), make([]int8, n), must(kiln.NewBuffer[metres](n))
		closed.Close()
		var missing *kiln.Buffer[metres]
		m, out := algo.NewMatrix(x, 2, n/2), algo.NewMatrix(y[:4], 2, 2)
		for i, c := range []struct {
			err  error
			want string
		}{
			{second(algo.Reduce(ctx, q, algo.Min, x[:0])), "an empty slice or buffer has no least"},
			{second(algo.ArgMax(ctx, q, x[:0])), "an empty slice or buffer has no least"},
			{second(algo.Reduce(ctx, q, 9, x)), "9 is no operation"},
			{algo.Scan(ctx, q, algo.Sum, y[:3], x[:4]), "dst has 3 elements and src has 4"},
			{algo.Offsets(ctx, q, x[1:], x[:n-1]), "dst overlaps src: they must start at the same element"},
			{second(algo.Filter(ctx, q, y, x, nil)), "keep has 0 elements"},
			{second(algo.FilterBetween(ctx, q, x[1:], x, 0, 1)), "dst overlaps src"},
			{second(algo.FilterBetween(ctx, q, y[:2], x, -200, 200)), "dst has room for 2 elements"},
			{algo.Histogram(ctx, q, nil, bytes), "are negative or not below 0"},
			{algo.HistogramBetween(ctx, q, make([]int, 4), x, 1, 1), "cannot cut the range from 1 to 1 into 4 bins"},
			{algo.HistogramBetween(ctx, q, make([]int, 4), x, 0, metres(math.Inf(1))), "cannot cut the range"},
			{second(algo.ReduceByKey(ctx, q, algo.Sum, y, y, x, x)), "dstKeys overlaps dstValues"},
			{second(algo.ReduceByKey(ctx, q, algo.Sum, y, bytes, x, bytes[1:])), "the lengths must be equal"},
			{algo.SortByKey(ctx, q, x, x), "keys overlaps values"},
			{algo.SortByKey(ctx, q, x, bytes[1:]), "the lengths must be equal"},
			{algo.TopK(ctx, q, y[:3], bytes[:3], x[:2]), "cannot take the greatest 3 of 2"},
			{algo.TopK(ctx, q, x[:1], make([]int, 1), x), "values overlaps x"},
			{algo.TopK(ctx, q, y[:1], bytes[:1], make([]metres, 129)), "an index of type int8 cannot hold 128"},
			{algo.MatMul(ctx, q, out, m, m), "must be m by k, k by n and m by n"},
			{algo.MatMul(ctx, q, out, m, algo.NewMatrix(x, -2, -n/2)), "b is to be -2 by"},
			{algo.MatMul(ctx, q, algo.NewMatrix(x[:4], 2, 2), m, m.T()), "c overlaps a"},
			{algo.MatMul(ctx, q, out, m, algo.NewMatrixBuffer(missing, n/2, 2)), "there is no buffer"},
			{algo.ScanBuffer(ctx, q, algo.Sum, missing, bufferOf(x)), "there is no buffer"},
			{second(algo.ArgMinBuffer(ctx, q, missing)), "there is no buffer"},
			{algo.SortBuffer(ctx, q, closed), "the buffer is closed"},
			{algo.SortBuffer(ctx, nil, bufferOf(x)), "the queue has no device"},
			{algo.SortBuffer(cancelled, q, bufferOf(x)), "context canceled"},
		} {
			if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
				t.Errorf("length %d, case %d: got %v, want %q", n, i, c.err, c.want)
			}
		}
		equal(t, "the input", x, randomMetres(n)...)
		equal(t, "the output", y, make([]metres, n)...)
	}
	equal(t, "the sum of none", []int{must(algo.Reduce[int](ctx, q, algo.Sum, nil))}, 0)
}
