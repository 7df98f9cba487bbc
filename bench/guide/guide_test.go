package guide

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln"
)

// section is some ways to one result. The first is plain Go.
type section struct {
	name   string
	forms  []form
	result func() float64 // of the latest form; it clears the output
}

type form struct {
	name string
	run  func() error
}

func plain(run func()) form { return form{"plain", func() error { run(); return nil }} }

func numbers[T int32 | int | float32 | float64](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i * 7 % 3)
	}
	return all
}

// digest sums an output, giving each place its own weight, and clears it.
func digest[T int32 | int | float32 | float64](y []T) (sum float64) {
	for i, x := range y {
		sum += float64(x) * float64(1+i%5)
	}
	clear(y)
	return sum
}

type launcher struct {
	ctx context.Context
	*kiln.Queue
}

func (l launcher) form(name string, n int, k kiln.Kernel) form {
	return form{name, func() error { return l.Run(l.ctx, kiln.Range1(n), k) }}
}

func sections(tb testing.TB) []section {
	q, err := kiln.NewQueue()
	if err != nil {
		tb.Fatal(err)
	}
	l := launcher{tb.Context(), q}
	all := []section{l.matrix(), l.particles(), l.polynomial(), l.exponential(), l.sum(), l.picks(), l.division()}
	for _, n := range []int{1 << 8, 1 << 11, 1 << 14, 1 << 24} {
		all = append(all, l.launches(n))
	}
	return all
}

func (l launcher) matrix() section {
	const height, width = 1000, 100
	rows, columns := numbers[float32](height*width), make([]float32, height*width)
	for i, x := range rows {
		columns[i%width*height+i/width] = x
	}
	nested, x, y := slices.Collect(slices.Chunk(rows, width)), numbers[float32](width), make([]float32, height)
	return section{"matrix", []form{
		plain(func() {
			for i, row := range nested {
				sum := float32(0)
				for j, a := range row {
					sum += a * x[j]
				}
				y[i] = sum
			}
		}),
		l.form("nested", height, byNestedRows{nested, x, y}),
		l.form("rows", height, byRows{rows, x, y}),
		l.form("columns", height, byColumns{columns, x, y}),
	}, func() float64 { return digest(y) }}
}

// inCache is a length for which the data stays in a core's own cache.
const inCache = 1 << 13

func (l launcher) particles() section {
	all, x, vx := make([]particle, inCache), make([]float32, inCache), numbers[float32](inCache)
	for i := range all {
		all[i].VX = vx[i]
	}
	return section{"particles", []form{
		plain(func() {
			for i := range all {
				all[i].X += all[i].VX
			}
		}),
		l.form("structs", inCache, moveStructs{all}),
		l.form("slices", inCache, moveSlices{x, vx}),
	}, func() float64 {
		for i := range all {
			x[i], all[i].X = x[i]+all[i].X, 0
		}
		return digest(x)
	}}
}

func (l launcher) polynomial() section {
	a := horner[int]{make([]int, inCache), make([]int, inCache)}
	b := horner[int32]{make([]int32, inCache), make([]int32, inCache)}
	c := horner[float64]{make([]float64, inCache), make([]float64, inCache)}
	d := horner[float32]{make([]float32, inCache), make([]float32, inCache)}
	for i := 0; i < inCache; i += 3 {
		a.X[i], b.X[i], c.X[i], d.X[i] = 1, 1, 1, 1
	}
	return section{"polynomial", []form{
		plain(func() {
			for i, x := range d.X {
				y := float32(1)
				for range 32 {
					y = y*x + 1
				}
				d.Y[i] = y
			}
		}),
		l.form("int", inCache, a), l.form("int32", inCache, b), l.form("float64", inCache, c), l.form("float32", inCache, d),
		l.form("fused", inCache, fusedHorner(d)),
	}, func() float64 { return digest(a.Y) + digest(b.Y) + digest(c.Y) + digest(d.Y) }}
}

func (l launcher) exponential() section {
	x, y := numbers[float32](inCache), make([]float32, inCache)
	return section{"exp", []form{
		plain(func() {
			for i := range x {
				y[i] = float32(math.Exp(float64(x[i])))
			}
		}),
		l.form("math", inCache, exp64{x, y}), l.form("work", inCache, exp32{x, y}),
	}, func() float64 { return digest(y) }}
}

const summed = 1 << 16

func (l launcher) sum() section {
	x, total := numbers[float32](summed), make([]float32, 1)
	k := atomicSum{x, &total[0]}
	return section{"sum", []form{
		plain(func() {
			sum := float32(0)
			for _, a := range x {
				sum += a
			}
			total[0] = sum
		}),
		l.form("atomic", summed, k), l.form("group", summed, groupSum(k)), l.form("strided", 1024, stridedSum(k)),
	}, func() float64 { return digest(total) }}
}

func (l launcher) picks() section {
	x, picks, total := numbers[float32](inCache), make([]int32, summed), make([]float32, 1)
	for i := range picks {
		picks[i] = int32(i * 1237 % inCache)
	}
	k := pickedSum{x, picks, &total[0]}
	return section{"picks", []form{
		plain(func() {
			sum := float32(0)
			for _, i := range picks {
				sum += x[i]
			}
			total[0] = sum
		}),
		l.form("group", summed, k), l.form("strided", 1024, stridedPickedSum(k)),
	}, func() float64 { return digest(total) }}
}

func (l launcher) division() section {
	x, y, by := make([]int32, inCache), make([]int32, inCache), new(int32(7))
	for i := range x {
		x[i] = int32(i)
	}
	return section{"division", []form{
		plain(func() {
			for i := range x {
				y[i] = x[i] / *by
			}
		}),
		l.form("pointer", inCache, divideByPointer{x, y, by}), l.form("field", inCache, divideByField{x, y, *by}),
	}, func() float64 { return digest(y) }}
}

func (l launcher) launches(n int) section {
	x, y := numbers[float32](n), make([]float32, n)
	first, second := l.form("", n, scale{x, y}), l.form("", n, shift{y})
	return section{fmt.Sprint("launches", n), []form{
		plain(func() {
			for i := range x {
				y[i] = 2*x[i] + 1
			}
		}),
		{"two", func() error { return errors.Join(first.run(), second.run()) }},
		l.form("one", n, scaleAndShift{x, y}),
	}, func() float64 { return digest(y) }}
}

func TestFormsAgree(t *testing.T) {
	for _, s := range sections(t) {
		var want float64
		for i, f := range s.forms {
			err := f.run()
			if got := s.result(); i == 0 {
				want = got
			} else if err != nil || want == 0 || math.Abs(got-want) > 1e-6*want {
				t.Errorf("%s/%s gives %v, and plain Go %v; the error is %v", s.name, f.name, got, want, err)
			}
		}
	}
}

func BenchmarkGuide(b *testing.B) {
	for _, s := range sections(b) {
		for _, f := range s.forms {
			b.Run(s.name+"/"+f.name, func(b *testing.B) {
				for err := f.run(); b.Loop(); err = f.run() {
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
