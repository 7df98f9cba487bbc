package kiln_test

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/testdata/library"
)

// This file is not embedded, so kernels have only the layouts of its types.
type (
	celsius float32
	reading struct {
		at    time.Time
		place image.Point
		next  *reading
		heat  celsius
	}
	box[T any] struct{ value T }
	negation   struct{}
)

func (negation) Apply(x int32) int32 { return -x }

func swapped[T any](t *testing.T, q *kiln.Queue, a, b T) (T, T) {
	t.Helper()
	k := library.Swap[T]{A: []T{a}, B: []T{b}}
	succeed(t, q.Run(t.Context(), kiln.Range1(1), k))
	return k.A[0], k.B[0]
}

func TestGenericKernelsServeTheCallersTypes(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		heat := []celsius{1.5, -2}
		succeed(t, q.Run(t.Context(), kiln.Range1(2), library.Scale[celsius]{By: 2, Data: heat}))
		equal(t, heat, 3+4, -4+4)

		type table int16 // unlike the one at the top level
		small := []table{3}
		succeed(t, q.Run(t.Context(), kiln.Range1(1), library.Scale[table]{By: 5, Data: small}))
		equal(t, small, 15+2)

		a, b := swapped(t, q, box[[2]celsius]{[2]celsius{1, 2}}, box[[2]celsius]{})
		equal(t, append(a.value[:], b.value[:]...), 0, 0, 1, 2)
		c, _ := swapped(t, q, struct{ x, Y table }{}, struct{ x, Y table }{1, 2})
		equal(t, []table{c.x, c.Y}, 1, 2)

		count, readings := 0, []reading{{at: time.Now(), place: image.Pt(1, 2)}, {next: &reading{heat: 3}}, {}}
		succeed(t, q.Run(t.Context(), kiln.Range1(1), library.Count[reading]{Data: readings, Count: &count}))
		equal(t, []int{count}, 3)

		data := []int32{4}
		succeed(t, q.Run(t.Context(), kiln.Range1(1), library.Map[doubling]{Data: data}))
		equal(t, data, 8)
	})
	err := must(kiln.NewQueue()).Run(t.Context(), kiln.Range1(1), library.Map[negation]{})
	failWith(t, err, "negation.Apply is missing", "//go:embed")
}

func TestPackageLevelVariables(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		tables := library.Tables{Out: make([]float32, 44)}
		succeed(t, q.Run(t.Context(), kiln.Range1(44), tables))
		for i, got := range tables.Out {
			if want := library.FromTables(i); math.Abs(float64(got-want)) > 1e-6*float64(want) {
				t.Errorf("%d: got %v, want %v", i, got, want)
			}
		}

		k, calls := library.Variables{Out: make([]int32, 3)}, library.Calls.Load()
		library.Gain, library.Offsets, library.Mesh.Rows = 1, []int32{10, 20, 30}, [][]int32{{100}, {200}, {300}}
		succeed(t, q.Run(t.Context(), kiln.Range1(3), k))
		equal(t, append(k.Out, library.Offsets...), 110, 221, 334, 11, 21, 31)
		library.Gain, library.Offsets, library.Mesh.Rows[1] = 2, make([]int32, 3), []int32{7}
		succeed(t, q.Run(t.Context(), kiln.Range1(3), k))
		equal(t, append(k.Out, int32(library.Calls.Load()-calls)), 100, 9, 308, 6)

		library.Offsets = nil
		failWith(t, q.Run(t.Context(), kiln.Range1(1), k), "out of range", "with length 0")
	})
}

type unoffered struct{ image.Image }

func (unoffered) At(int, int) color.Color { return color.White }

func TestInterfaceFields(t *testing.T) {
	bounds := image.Rect(1, 2, 9, 7)
	photo, deep := image.NewYCbCr(bounds, image.YCbCrSubsampleRatio420), image.NewNRGBA64(bounds)
	for _, plane := range [][]uint8{photo.Y, photo.Cb, photo.Cr, deep.Pix} {
		for i := range plane {
			plane[i] = uint8(37*i + len(plane))
		}
	}
	all := kiln.Range2(10, 10)
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		ramp := library.Ramp{Slope: []uint8{3}, Start: 5}
		for _, from := range []image.Image{photo, deep, ramp, library.Blank{}, bounds, photo} {
			for _, to := range []draw.Image{image.NewGray(bounds), image.NewRGBA(bounds)} {
				succeed(t, q.Run(t.Context(), all, library.Convert{From: from, To: to}))
				for i := range bounds.Dx() * bounds.Dy() {
					p := bounds.Min.Add(image.Pt(i%bounds.Dx(), i/bounds.Dx()))
					equal(t, []color.Color{to.At(p.X, p.Y)}, to.ColorModel().Convert(from.At(p.X, p.Y)))
				}
			}
		}
	})
	convert := func(from image.Image) error {
		return must(kiln.NewQueue()).Run(t.Context(), all, library.Convert{From: from, To: image.NewGray(bounds)})
	}
	failWith(t, convert(nil), "From is nil")
	failWith(t, convert((*image.Gray)(nil)), "Convert.From is nil")
	failWith(t, convert(image.NewPaletted(bounds, nil)), "cannot use image.Paletted.At", "ColorIndexAt")
	failWith(t, convert(unoffered{photo}), "unoffered.At is missing")
}

func TestFieldsCompareAsInGo(t *testing.T) {
	a, b, got := image.NewGray(image.Rect(0, 0, 2, 2)), image.NewGray(image.Rect(0, 0, 2, 2)), new([3]bool)
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		for _, other := range []*image.Gray{a, b} {
			succeed(t, q.Run(t.Context(), kiln.Range1(1), twins{a, other, got}))
			equal(t, got[:], a == other, a == other, false)
		}
	})
	run := func(k kiln.Kernel) error { return must(kiln.NewQueue()).Run(t.Context(), kiln.Range1(1), k) }
	failWith(t, run(twins{color.GrayModel, color.GrayModel, got}), "cannot compare a color.Model")
	failWith(t, run(isTwin{errTwin, new(bool)}), "only a copy of that error")
}

func TestAnAccessorInAnInterface(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		to := filled[int32](0)
		err := q.Run(t.Context(), kiln.Range1(1), boxed{step{7, filled[int32](0).Reader(), to.Writer()}})
		if q.Device().ID == "go" {
			failWith(t, err, "make it a field of the kernel")
			return
		}
		succeed(t, err)
		equal(t, contents(t, to), 7)
	})
}

func TestGeneratorsAreNotShared(t *testing.T) {
	q, out := must(kiln.NewQueue()), make([]uint64, 1)
	states, shared := []rand.PCG{*rand.NewPCG(1, 2)}, rand.New(rand.NewPCG(1, 2))
	for range 2 {
		succeed(t, q.Run(t.Context(), kiln.Range1(1), library.Draw{States: states, Unused: shared, Out: out}))
		equal(t, out, shared.Uint64())
	}
	failWith(t, q.Run(t.Context(), kiln.Range1(1), library.DrawShared{From: shared, Out: out}), "rand.NewPCG")
}
