package kiln_test

import (
	"errors"
	"image"
	"math"
	"testing"

	"github.com/kiln/kiln"
)

// After the first few launches, the code reads the origin at run time.
func TestOriginsMayBeNegative(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		for _, origin := range []image.Point{{-37, -2}, {-5, 3}, {4, 4}, {9, 1}, {-20, -9}, {-1 << 40, -3}, {math.MinInt, 0}} {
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
			failWith(t, err, "index -", "work-item -")
		}
	})
}
