package golang

import (
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kiln/kiln"
	_ "github.com/kiln/kiln/gpu"
)

// twin is one computation in four forms.
type twin struct {
	over     kiln.Range
	kernel   kiln.Kernel
	buffered kiln.Kernel
	args     kiln.Args // of the OpenCL C kernel
	plain    func()
	// results gives what has been written, to the slice and to the buffer, since it was last called.
	results func() (inSlice, inBuffer []float64)
}

// makers build the twins, at the sizes in suite.json when shrink is 1.
var makers = []struct {
	name string
	make func(t testing.TB, shrink int) twin
}{
	{"conv11", func(t testing.TB, shrink int) twin {
		n := 2048 / shrink
		k := Conv11{random(n*n, func(x float32) uint8 { return uint8(256 * x) }), make([]uint8, n*n), n, n}
		src, dst, weights := buffer(t, k.Src), buffer(t, k.Dst), emboss()
		return twin{kiln.Range2(n, n), k, buffered(k, src, src, dst),
			kiln.Args{"src": src.Reader(), "dst": dst.Writer(), "width": n, "height": n},
			rows(n, n, func(x, y int) { k.pixel(x, y, &weights) }), results(t, k.Dst, dst, number)}
	}},
	{"heat3d", func(t testing.TB, shrink int) twin {
		n := 256 / shrink
		k := Heat3D{floats(n * n * n), make([]float32, n*n*n), n}
		src, dst := buffer(t, k.Src), buffer(t, k.Dst)
		return twin{kiln.Range3(n, n, n).Group(32, 4, 2), k, buffered(k, src, src, dst),
			kiln.Args{"src": src.Reader(), "dst": dst.Writer(), "n": n},
			spread(n*n, func(row int) {
				for x, y, z := 0, row%n, row/n; x < n; x++ {
					k.cell(x, y, z)
				}
			}), results(t, k.Dst, dst, number)}
	}},
	{"sgemm", func(t testing.TB, shrink int) twin {
		n := 768 / shrink
		k := Sgemm{floats(n * n), floats(n * n), make([]float32, n*n), n}
		a, b, c := buffer(t, k.A), buffer(t, k.B), buffer(t, k.C)
		return twin{kiln.Range2(n, n).Group(tile, tile), k, buffered(k, a, b, c),
			kiln.Args{"a": a.Reader(), "b": b.Reader(), "c": c.Writer(), "n": n},
			rows(n/tile, n/tile, func(x, y int) { k.group(x*tile, y*tile) }), results(t, k.C, c, number)}
	}},
	{"nbody", func(t testing.TB, shrink int) twin {
		n := 8192 / shrink
		k := NBody{random(n, func(x float32) Body { return Body{x, x * x, 1 - x*x*x, x / 64} }), make([]Body, n)}
		bodies, accel := buffer(t, k.Bodies), buffer(t, k.Accel)
		return twin{kiln.Range1(n).Group(64), k, buffered(k, bodies, bodies, accel),
			kiln.Args{"body": bodies.Reader(), "accel": accel.Writer(), "n": n},
			spread(n, k.pull), results(t, k.Accel, accel, func(b Body) float64 { return float64(b.X + 2*b.Y + 5*b.Z) })}
	}},
	{"mandelbrot", func(t testing.TB, shrink int) twin {
		n := 1024 / shrink
		k := Mandelbrot{make([]int32, n*n), n, 256}
		steps := buffer(t, k.Steps)
		return twin{kiln.Range2(n, n), k, buffered(k, steps, steps, steps),
			kiln.Args{"steps": steps.Writer(), "side": n, "limit": k.Limit},
			rows(n, n, k.point), results(t, k.Steps, steps, number)}
	}},
	{"reduce", func(t testing.TB, shrink int) twin {
		n := 1 << 24 / (shrink * shrink)
		k := Reduce{floats(n), make([]float32, n/groupSize)}
		src, sums := buffer(t, k.Src), buffer(t, k.Sums)
		return twin{kiln.Range1(n).Group(groupSize), k, buffered(k, src, src, sums),
			kiln.Args{"src": src.Reader(), "sums": sums.Writer(), "part": kiln.LocalBytes(4 * groupSize)},
			spread(n/groupSize, k.group), results(t, k.Sums, sums, number)}
	}},
}

func buffered[In, Out any, K movable[In, Out, K]](k K, a, b *kiln.Buffer[In], out *kiln.Buffer[Out]) kiln.Kernel {
	return Buffered[In, Out, K]{k, a.ReadWriter(), b.ReadWriter(), out.ReadWriter()}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func random[T any](n int, from func(float32) T) []T {
	data, numbers := make([]T, n), rand.New(rand.NewPCG(1, uint64(n)))
	for i := range data {
		data[i] = from(numbers.Float32())
	}
	return data
}

func floats(n int) []float32 { return random(n, func(x float32) float32 { return x }) }

func number[T uint8 | int32 | float32](x T) float64 { return float64(x) }

func buffer[T any](t testing.TB, data []T) *kiln.Buffer[T] {
	b, err := kiln.NewBuffer[T](len(data))
	must(t, err)
	t.Cleanup(b.Close)
	must(t, b.Write(t.Context(), data))
	return b
}

func results[T any](t testing.TB, slice []T, b *kiln.Buffer[T], convert func(T) float64) func() (inSlice,
	inBuffer []float64) {
	take := func() (numbers []float64) {
		for _, x := range slice {
			numbers = append(numbers, convert(x))
		}
		clear(slice)
		return numbers
	}
	return func() (inSlice, inBuffer []float64) {
		inSlice = take()
		must(t, b.Read(t.Context(), slice))
		inBuffer = take()
		must(t, b.Write(t.Context(), slice))
		return inSlice, inBuffer
	}
}

// spread makes a loop that runs on all cores, each taking a share at a time.
func spread(count int, body func(i int)) func() {
	return func() {
		var next atomic.Int64
		var cores sync.WaitGroup
		share := max(count/(64*runtime.GOMAXPROCS(0)), 1)
		for range runtime.GOMAXPROCS(0) {
			cores.Go(func() {
				for first := 0; first < count; {
					first = int(next.Add(int64(share))) - share
					for i := first; i < min(first+share, count); i++ {
						body(i)
					}
				}
			})
		}
		cores.Wait()
	}
}

func rows(width, height int, body func(x, y int)) func() {
	return spread(height, func(y int) {
		for x := range width {
			body(x, y)
		}
	})
}

// forms returns functions that run the Go kernel on slices, the OpenCL C kernel, the plain loops, and the Go kernel on
// buffers.
func (w twin) forms(t testing.TB, name string) []func() {
	text, err := os.ReadFile("../" + name + ".cl")
	must(t, err)
	program, err := kiln.BuildOpenCL(name+".cl", string(text))
	must(t, err)
	foreign, err := program.Kernel(name, w.args)
	must(t, err)
	q, err := kiln.NewQueue()
	must(t, err)
	return []func(){
		func() { must(t, q.Run(t.Context(), w.over, w.kernel)) },
		func() { must(t, q.Run(t.Context(), w.over, foreign)) },
		w.plain,
		func() { must(t, q.Run(t.Context(), w.over, w.buffered)) },
	}
}

func TestTwinsAgree(t *testing.T) {
	for _, maker := range makers {
		t.Run(maker.name, func(t *testing.T) {
			w := maker.make(t, 8)
			forms := w.forms(t, maker.name)
			forms[0]()
			forms[1]()
			fromKernel, fromC := w.results()
			forms[2]()
			forms[3]()
			fromLoops, fromBuffers := w.results()
			// OpenCL C fuses products and sums, which moves a few points across the edge of the Mandelbrot set.
			for name, other := range map[string][]float64{"OpenCL C": fromC, "plain Go": fromLoops, "buffers": fromBuffers} {
				differing := 0
				for i, x := range other {
					if !(math.Abs(x-fromKernel[i]) <= 1e-3*max(math.Abs(x), 1)) {
						differing++
					}
				}
				if differing > 0 && (maker.name != "mandelbrot" || differing > len(other)/200) || slices.Max(other) == 0 {
					t.Errorf("%d of %d results differ from %s, whose greatest is %v", differing, len(other), name, slices.Max(other))
				}
			}
		})
	}
}

// bestTimes takes some functions in turn, and returns each one's best time in milliseconds.
func bestTimes(b *testing.B, forms ...func()) []float64 {
	best := slices.Repeat([]float64{math.Inf(1)}, len(forms))
	for b.Loop() {
		for i, form := range forms {
			for range 3 {
				start := time.Now()
				form()
				best[i] = min(best[i], time.Since(start).Seconds()*1000)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	return best
}

// BenchmarkTwins reports each form's best time. The geometric means come last.
func BenchmarkTwins(b *testing.B) {
	var logs [4]float64
	count := 0.0
	for _, maker := range makers {
		b.Run(maker.name, func(b *testing.B) {
			for i, best := range bestTimes(b, maker.make(b, 1).forms(b, maker.name)...) {
				b.ReportMetric(best, [...]string{"slices-ms", "opencl-ms", "plain-ms", "buffers-ms"}[i])
				logs[i] += math.Log(best)
			}
			count++
		})
	}
	b.Run("geomean", func(b *testing.B) {
		ratio := func(i, j int) float64 { return math.Exp((logs[i] - logs[j]) / count) }
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ratio(3, 1), "buffers/opencl")
		b.ReportMetric(ratio(0, 1), "slices/opencl")
		b.ReportMetric(ratio(2, 3), "plain/buffers")
		b.ReportMetric(ratio(2, 0), "plain/slices")
	})
}
