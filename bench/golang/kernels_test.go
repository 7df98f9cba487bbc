package golang

import (
	"embed"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed kernels_test.go
var source embed.FS

func init() {
	kiln.Register[Conv11](source)
	kiln.Register[Heat3D](source)
	kiln.Register[Sgemm](source)
	kiln.Register[NBody](source)
	kiln.Register[Mandelbrot](source)
	kiln.Register[Reduce](source)
	kiln.Register[Buffered[uint8, uint8, Conv11]](source)
	kiln.Register[Buffered[float32, float32, Heat3D]](source)
	kiln.Register[Buffered[float32, float32, Sgemm]](source)
	kiln.Register[Buffered[Body, Body, NBody]](source)
	kiln.Register[Buffered[int32, int32, Mandelbrot]](source)
	kiln.Register[Buffered[float32, float32, Reduce]](source)
}

// Buffered runs a kernel on the buffers that its twin uses, in place of its own slices.
type Buffered[In, Out any, K movable[In, Out, K]] struct {
	Kernel K
	A, B   kiln.ReadWriter[In]
	Out    kiln.ReadWriter[Out]
}

type movable[In, Out, K any] interface {
	Run(it work.Item)
	On(a, b []In, out []Out) K
}

func (k Buffered[In, Out, K]) Run(it work.Item) {
	k.Kernel.On(k.A.Slice(), k.B.Slice(), k.Out.Slice()).Run(it)
}

func (k Conv11) On(a, _, out []uint8) Conv11         { return Conv11{a, out, k.Width, k.Height} }
func (k Heat3D) On(a, _, out []float32) Heat3D       { return Heat3D{a, out, k.N} }
func (k Sgemm) On(a, b, out []float32) Sgemm         { return Sgemm{a, b, out, k.N} }
func (NBody) On(a, _, out []Body) NBody              { return NBody{a, out} }
func (k Mandelbrot) On(_, _, out []int32) Mandelbrot { return Mandelbrot{out, k.Side, k.Limit} }
func (Reduce) On(a, _, out []float32) Reduce         { return Reduce{a, out} }

type Conv11 struct {
	Src, Dst      []uint8
	Width, Height int
}

func (k Conv11) Run(it work.Item) {
	weights := emboss()
	k.pixel(it.Global(0), it.Global(1), &weights)
}

const side, halo = 11, 5

func emboss() [side * side]int32 {
	return [...]int32{
		-2, -2, -2, -2, -2, -2, -2, -2, -2, -2, 0,
		-2, -2, -2, -2, -2, -2, -2, -2, -2, 0, 2,
		-2, -2, -2, -2, -2, -2, -2, -2, 0, 2, 2,
		-2, -2, -2, -2, -2, -2, -2, 0, 2, 2, 2,
		-2, -2, -2, -2, -2, -2, 0, 2, 2, 2, 2,
		-2, -2, -2, -2, -2, 0, 2, 2, 2, 2, 2,
		-2, -2, -2, -2, 0, 2, 2, 2, 2, 2, 2,
		-2, -2, -2, 0, 2, 2, 2, 2, 2, 2, 2,
		-2, -2, 0, 2, 2, 2, 2, 2, 2, 2, 2,
		-2, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2,
		0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2,
	}
}

func (k *Conv11) pixel(x, y int, weights *[side * side]int32) {
	if x < halo || x >= k.Width-halo || y < halo || y >= k.Height-halo {
		return
	}
	var sum int32
	for row := range side {
		at := x - halo + (y-halo+row)*k.Width
		for col := range side {
			sum += weights[row*side+col] * int32(k.Src[at+col])
		}
	}
	k.Dst[y*k.Width+x] = uint8(min(max(sum, 0), 255))
}

type Heat3D struct {
	Src, Dst []float32
	N        int
}

func (k Heat3D) Run(it work.Item) { k.cell(it.Global(0), it.Global(1), it.Global(2)) }

func (k *Heat3D) cell(x, y, z int) {
	n := k.N
	i := (z*n+y)*n + x
	c := k.Src[i]
	beside := func(inside bool, step int) float32 {
		if inside {
			return k.Src[i+step]
		}
		return c
	}
	around := beside(x > 0, -1) + beside(x < n-1, 1) + beside(y > 0, -n) + beside(y < n-1, n) + beside(z > 0, -n*n) +
		beside(z < n-1, n*n)
	k.Dst[i] = 0.4*c + 0.1*around
}

type Sgemm struct {
	A, B, C []float32
	N       int
}

const tile = 16

func (k Sgemm) Run(it work.Item) {
	ta, tb := work.Local[[tile][tile]float32](it), work.Local[[tile][tile]float32](it)
	lx, ly, col, row := it.Local(0), it.Local(1), it.Global(0), it.Global(1)
	var sum float32
	for t := 0; t < k.N; t += tile {
		ta[ly][lx] = k.A[row*k.N+t+lx]
		tb[ly][lx] = k.B[(t+ly)*k.N+col]
		it.Barrier()
		for i := range tile {
			sum += ta[ly][i] * tb[i][lx]
		}
		it.Barrier()
	}
	k.C[row*k.N+col] = sum
}

// group is Run for a whole group, as plain loops over the same tiles.
func (k *Sgemm) group(left, top int) {
	var ta, tb, sums [tile][tile]float32
	for t := 0; t < k.N; t += tile {
		for ly := range tile {
			copy(ta[ly][:], k.A[(top+ly)*k.N+t:])
			copy(tb[ly][:], k.B[(t+ly)*k.N+left:])
		}
		for ly := range tile {
			for lx := range tile {
				sum := sums[ly][lx]
				for i := range tile {
					sum += ta[ly][i] * tb[i][lx]
				}
				sums[ly][lx] = sum
			}
		}
	}
	for ly := range tile {
		copy(k.C[(top+ly)*k.N+left:], sums[ly][:])
	}
}

type Body struct{ X, Y, Z, Mass float32 }

type NBody struct{ Bodies, Accel []Body }

func (k NBody) Run(it work.Item) { k.pull(it.Global(0)) }

func (k *NBody) pull(i int) {
	here := k.Bodies[i]
	var x, y, z float32
	for _, other := range k.Bodies {
		dx, dy, dz := other.X-here.X, other.Y-here.Y, other.Z-here.Z
		inverse := work.Rsqrt(dx*dx + dy*dy + dz*dz + 0.01)
		scale := other.Mass * inverse * inverse * inverse
		x, y, z = x+dx*scale, y+dy*scale, z+dz*scale
	}
	k.Accel[i] = Body{X: x, Y: y, Z: z}
}

type Mandelbrot struct {
	Steps       []int32
	Side, Limit int
}

func (k Mandelbrot) Run(it work.Item) { k.point(it.Global(0), it.Global(1)) }

func (k *Mandelbrot) point(x, y int) {
	cr, ci := 3*float32(x)/float32(k.Side)-2, 3*float32(y)/float32(k.Side)-1.5
	var zr, zi float32
	n := 0
	for ; n < k.Limit && zr*zr+zi*zi <= 4; n++ {
		zr, zi = zr*zr-zi*zi+cr, 2*zr*zi+ci
	}
	k.Steps[y*k.Side+x] = int32(n)
}

type Reduce struct{ Src, Sums []float32 }

const groupSize = 256

func (k Reduce) Run(it work.Item) {
	part, lane := work.Local[[groupSize]float32](it), it.Local(0)
	part[lane] = k.Src[it.Global(0)]
	it.Barrier()
	for step := it.GroupSize(0) / 2; step > 0; step /= 2 {
		if lane < step {
			part[lane] += part[lane+step]
		}
		it.Barrier()
	}
	if lane == 0 {
		k.Sums[it.Group(0)] = part[0]
	}
}

// group is Run for a whole group, as plain loops.
func (k *Reduce) group(number int) {
	part := [groupSize]float32(k.Src[number*groupSize:])
	for step := groupSize / 2; step > 0; step /= 2 {
		for lane := range step {
			part[lane] += part[lane+step]
		}
	}
	k.Sums[number] = part[0]
}
