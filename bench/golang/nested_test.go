package golang

import (
	"embed"
	"slices"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed nested_test.go
var nestedSource embed.FS

func init() {
	kiln.Register[RowStencil](nestedSource)
	kiln.Register[FieldStencil](nestedSource)
}

// RowStencil works on slices of rows.
type RowStencil struct{ Src, Dst [][]float32 }

func (k RowStencil) Run(it work.Item) { k.cell(it.Global(0), it.Global(1)) }

func (k *RowStencil) cell(x, y int) {
	k.Dst[y][x] = 0.25 * (k.Src[y-1][x] + k.Src[y+1][x] + k.Src[y][x-1] + k.Src[y][x+1])
}

// Grid is reached through a pointer, so that its sizes are not known when the kernel is compiled.
type Grid struct {
	Src, Dst []float32
	Width    int
	Weight   float32
}

type FieldStencil struct{ *Grid }

func (k FieldStencil) Run(it work.Item) { k.cell(it.Global(0), it.Global(1)) }

func (g *Grid) cell(x, y int) {
	i := y*g.Width + x
	g.Dst[i] = g.Weight * (g.Src[i-g.Width] + g.Src[i+g.Width] + g.Src[i-1] + g.Src[i+1])
}

// BenchmarkNested compares kernels over nested data with the same loops on one core.
func BenchmarkNested(b *testing.B) {
	const n = 514
	q, err := kiln.NewQueue()
	must(b, err)
	src, dst := floats(n*n), make([]float32, n*n)
	rows := RowStencil{slices.Collect(slices.Chunk(src, n)), slices.Collect(slices.Chunk(dst, n))}
	fields := FieldStencil{&Grid{src, dst, n, 0.25}}
	inside := kiln.Range2(n-2, n-2).Offset(1, 1)
	compare := func(name string, k kiln.Kernel, row func(y int)) {
		b.Run(name, func(b *testing.B) {
			best := bestTimes(b, func() { must(b, q.Run(b.Context(), inside, k)) }, func() {
				for y := 1; y < n-1; y++ {
					row(y)
				}
			})
			b.ReportMetric(best[0], "kernel-ms")
			b.ReportMetric(best[1], "serial-ms")
		})
	}
	compare("rows", rows, func(y int) {
		for x := 1; x < n-1; x++ {
			rows.cell(x, y)
		}
	})
	compare("fields", fields, func(y int) {
		for x := 1; x < n-1; x++ {
			fields.cell(x, y)
		}
	})
}
