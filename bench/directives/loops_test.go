package directives

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
)

func random[T uint8 | float32 | float64](n int, low, high T) []T {
	all, source := make([]T, n), rand.New(rand.NewPCG(uint64(n), uint64(high)))
	for i := range all {
		all[i] = low + T(float64(high-low)*source.Float64())
	}
	return all
}

func rows(flat []float32, w int) (all [][]float32) {
	for row := range slices.Chunk(flat, w) {
		all = append(all, slices.Clone(row))
	}
	return all
}

const warmUp = 100 * time.Millisecond

// measure leaves out the first runs, which compile the loop and time both ways to run it.
func measure(b *testing.B, run func()) {
	for start := time.Now(); time.Since(start) < warmUp; {
		run()
	}
	for b.Loop() {
		run()
	}
}

// side is that of grids which stay in the cache.
const side = 600

func benchmarkStencil(b *testing.B, side int) {
	to, from := make([]float32, side*side), random[float32](side*side, 0, 1)
	measure(b, func() { Stencil(to, from, side, side) })
}

func BenchmarkStencil(b *testing.B)      { benchmarkStencil(b, side) }
func BenchmarkStencilLarge(b *testing.B) { benchmarkStencil(b, 4000) }

func BenchmarkStencilRows(b *testing.B) {
	to, from := rows(make([]float32, side*side), side), rows(random[float32](side*side, 0, 1), side)
	measure(b, func() { StencilRows(to, from) })
}

func BenchmarkNBody(b *testing.B) {
	s := &System{Pull: make([][3]float32, 4096), Softening: 0.01}
	for v := range slices.Chunk(random[float32](4*len(s.Pull), 0, 1), 4) {
		s.Bodies = append(s.Bodies, Body{v[0], v[1], v[2], v[3]})
	}
	measure(b, s.Attract)
}

func BenchmarkOptions(b *testing.B) {
	const n = 1 << 20
	calls, spots, strikes, years := make([]float64, n), random(n, 5.0, 30), random(n, 1.0, 100), random(n, 0.25, 10)
	measure(b, func() { Price(calls, spots, strikes, years, 0.02, 0.3) })
}

// kept takes results, so that the compiler cannot drop the loops.
var kept float32

func benchmarkDots(b *testing.B, length int) {
	all, query := rows(random[float32](1<<16, 0, 1), length), random[float32](length, 0, 1)
	measure(b, func() {
		for _, row := range all {
			kept += Dot(row, query)
		}
	})
}

func BenchmarkDots8(b *testing.B)     { benchmarkDots(b, 8) }
func BenchmarkDots128(b *testing.B)   { benchmarkDots(b, 128) }
func BenchmarkDots16384(b *testing.B) { benchmarkDots(b, 16384) }

func BenchmarkMultiply(b *testing.B) {
	y, matrix, x := make([]float32, 1024), rows(random[float32](1024*768, 0, 1), 768), random[float32](768, 0, 1)
	measure(b, func() { Multiply(y, matrix, x) })
}

func BenchmarkHistogram(b *testing.B) {
	pixels := random[uint8](1<<21, 0, 255)
	measure(b, func() { kept += float32(Histogram(pixels)[0]) })
}

func BenchmarkSumByKey(b *testing.B) {
	sums, keys, values := make([]float64, 256), random[uint8](1<<21, 0, 255), random(1<<21, 0.0, 1)
	measure(b, func() { SumByKey(sums, keys, values) })
}

func BenchmarkPrefixes(b *testing.B) {
	var names []string
	for _, id := range random(1<<18, 0.0, 1<<24) {
		names = append(names, "user"+strconv.Itoa(int(id)))
	}
	measure(b, func() { kept += float32(CountPrefixed(names, names[0][:5])) })
}

// TestLoops holds for either build.
func TestLoops(t *testing.T) {
	from, to := []float32{0, 1, 0, 2, 9, 3, 0, 4, 0}, make([]float32, 9)
	Stencil(to, from, 3, 3)
	if to[4] != 2.5 {
		t.Errorf("the stencil gave %v", to)
	}
	if change := StencilRows(rows(to, 3), rows(from, 3)); change != 6.5 {
		t.Errorf("the largest change is %v", change)
	}
	s := &System{Bodies: []Body{{Mass: 1}, {X: 3, Mass: 125}}, Pull: make([][3]float32, 2), Softening: 16}
	s.Attract()
	if s.Pull[0] != [3]float32{3, 0, 0} {
		t.Errorf("the pulls are %v", s.Pull)
	}
	y, sums := make([]float32, 3), make([]float64, 2)
	Multiply(y, rows(from, 3), from[3:6])
	SumByKey(sums, []uint8{1, 0, 1}, []float64{1, 2, 4})
	if !slices.Equal(y, []float32{9, 94, 36}) || Dot(y, from) != 94 || !slices.Equal(sums, []float64{2, 5}) {
		t.Errorf("the product is %v, and the sums are %v", y, sums)
	}
	if Histogram([]uint8{7, 1, 7})[7] != 2 || CountPrefixed([]string{"ab", "a", "abc"}, "ab") != 2 {
		t.Error("a count is wrong")
	}
	call := []float64{0}
	Price(call, []float64{100}, []float64{100}, []float64{1}, 0.05, 0.2)
	if math.Abs(call[0]-10.450584) > 1e-6 {
		t.Errorf("the call costs %v", call[0])
	}
}
