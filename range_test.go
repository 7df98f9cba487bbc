package kiln_test

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln"
)

// After the first few launches, the code reads the origin at run time.
func TestOriginsMayBeNegative(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		for _, origin := range []image.Point{{-37, -2}, {-5, 3}, {4, 4}, {9, 1}, {-20, -9}, {math.MinInt, -3}} {
			bounds := image.Rect(0, 0, 70, 5).Add(origin)
			got, want := image.NewRGBA(bounds), image.NewRGBA(bounds)
			for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
				for x := bounds.Min.X; x < bounds.Max.X; x++ {
					want.Pix[want.PixOffset(x, y)] = shade(x, y, origin.X)
				}
			}
			succeed(t, q.Run(t.Context(), kiln.RangeOver(bounds), plot{got}))
			equal(t, got.Pix, want.Pix...)
		}
		succeed(t, q.Run(t.Context(), kiln.RangeOver(image.Rectangle{image.Pt(3, 3), image.Pt(1, 9)}), plot{new(image.RGBA)}))
	})
}

func TestNegativeIDsAreOutOfBounds(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		for first := -3; first > -7; first-- {
			x, y := make([]float32, 100), make([]float32, 100)
			x[10] = 4
			err := q.Run(t.Context(), kiln.Range1(50).Offset(first), Saxpy{2, x, y})
			if f, ok := errors.AsType[*kiln.Finding](err); !ok || f.WorkItem[0] != first || f.Count != -first || y[10] != 8 {
				t.Fatalf("from %d: y[10] is %v, and the error is %v", first, y[10], err)
			}
			failWith(t, err, "work-item -")
		}
	})
}

func TestGroupsNeedNotDivideARange(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		for _, size := range []image.Point{{1021, 1}, {3, 331}, {275, 2}} {
			w, h, k := size.X, size.Y, census{new(int)}
			succeed(t, q.Run(t.Context(), kiln.Range2(w, h).Offset(-9, 4), k))
			equal(t, []int{*k.Sum}, w*h*(w-1+3*(h-1))/2+w*h*(5*-9+7*w+11*h))
		}
		k := strider{new(int)}
		succeed(t, q.Run(t.Context(), kiln.Range1(263), k))
		equal(t, []int{*k.Sum}, 263*263)
	})
}

// The columns that are left over from large groups are many enough for groups of their own width.
func TestLargePicturesOfAnyWidthAreSummed(t *testing.T) {
	q, x := must(kiln.NewQueue()), make([]int32, 500*400)
	for i := range x {
		x[i] = int32(i % 1009)
	}
	for _, w := range []int{307, 331, 101, 307, 499} {
		k, want := area{x[:w*397], new(int32)}, int32(0)
		for _, value := range k.X {
			want += value
		}
		succeed(t, q.Run(t.Context(), kiln.Range2(w, 397), k))
		equal(t, []int32{*k.Sum}, want)
		failWith(t, q.Run(t.Context(), kiln.Range2(w, 397), area{k.X[1:], k.Sum}), "out-of-bounds")
	}
}

// After the first few lengths the code reads them at run time, and must still test an index unless it is in range.
func TestFaultsInUnevenGroupsAreOneFinding(t *testing.T) {
	q := must(kiln.NewQueue())
	for n := 1000; n < 1006; n++ {
		k := &total{slices.Repeat([]int32{2}, n), new(int32)}
		succeed(t, q.Run(t.Context(), kiln.Range1(n), k))
		equal(t, []int32{*k.Sum}, int32(2*n))
		for _, extra := range []int{1, 45} {
			err := q.Run(t.Context(), kiln.Range1(n+extra), k)
			f, ok := errors.AsType[*kiln.Finding](err)
			if !ok || f.Kind != "out-of-bounds" || f.WorkItem[0] != n || f.Count != extra {
				t.Fatalf("%d work-items past %d: got %#v", extra, n, f)
			} else if extra > 1 {
				failWith(t, f, "45 work-items in all")
			}
		}
		failWith(t, q.Run(t.Context(), kiln.Range1(n+1), k), fmt.Sprintf("work-item %d in group %[1]d", n))
		failWith(t, q.Run(t.Context(), kiln.Range1(n-20).Offset(-1), k), "index -1")
	}
}

func BenchmarkGroupSum(b *testing.B) {
	q := must(kiln.NewQueue())
	for _, n := range []int{1 << 20, 1_000_000, 1_048_573, 1024, 1021} {
		k := &total{make([]int32, n), new(int32)}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			benchmarkLaunch(b, func() error { return q.Run(b.Context(), kiln.Range1(n), k) })
		})
	}
}
