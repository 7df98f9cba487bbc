package acc_test

import (
	"embed"
	"image"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed kernels_test.go
var source embed.FS

func init() {
	kiln.Register[Sweep](source)
	kiln.Register[solverSweep](source)
	kiln.Register[mix](source)
	kiln.Register[increment](source)
	kiln.Register[visit](source)
	kiln.Register[move](source)
	kiln.Register[shade](source)
	kiln.Register[mark](source)
}

type mark struct{ To kiln.Writer[uint8] }

func (k mark) Run(it work.Item) { k.To.Set(it.Global(0), 1) }

// Sweep is one step of Jacobi's method.
type Sweep struct{ From, To [][]float32 }

func (k Sweep) Run(it work.Item) { k.cell(it.Global(0), it.Global(1)) }

func (k Sweep) cell(x, y int) {
	k.To[y][x] = (k.From[y-1][x] + k.From[y+1][x] + k.From[y][x-1] + k.From[y][x+1]) / 4
}

type solver struct {
	name      string
	now, next [][]float32
	unused    []float64
	notes     map[string]int
	sweeps    int
	last      float32
}

type solverSweep struct{ *solver }

func (k solverSweep) Run(it work.Item) {
	Sweep{k.now, k.next}.cell(it.Global(0), it.Global(1))
	if it.Global(0) == 1 && it.Global(1) == 1 {
		k.last = k.next[1][1]
	}
}

// mix stirs all of From into all of To, in one work-item.
type mix struct {
	From, To [][]int32
	Flat     []int32
}

func (k mix) Run(work.Item) {
	sum := int32(1)
	for _, row := range k.From {
		for _, x := range row {
			sum = 3*sum + x
		}
	}
	for _, row := range k.To {
		for i := range row {
			row[i] += sum
		}
	}
	for i := range k.Flat {
		k.Flat[i] ^= sum
	}
}

type increment struct{ Data, Other []uint8 }

func (k increment) Run(it work.Item) { k.Data[it.Global(0)] += 1 + uint8(len(k.Other)) }

type node struct {
	label   string
	next    *node
	weights []int16
	visits  int64
	same    *node
}

// visit goes around a ring, so the compiler cannot tell where its pointers lead.
type visit struct {
	Start *node
	Out   *[2]int64
}

func (k visit) Run(work.Item) {
	for n := k.Start.next; ; n = n.next {
		for _, w := range n.weights {
			n.visits += int64(w)
		}
		k.Out[0]++
		if n.same == n {
			k.Out[1]++
		}
		if n == k.Start {
			return
		}
	}
}

type particle struct {
	x    float32
	name string
	v    float32
}

type move struct{ Particles []particle }

func (k move) Run(it work.Item) {
	p := k.Particles[it.Global(0)]
	k.Particles[it.Global(0)].x = p.x + p.v
}

// shade has a picture that could share its pixels with nested data.
type shade struct {
	Picture *image.Gray
	Rows    [][]uint8
}

func (k shade) Run(work.Item) {
	k.Rows[0][0] = 7
	k.Picture.Pix[k.Picture.Stride] = k.Picture.GrayAt(1, 0).Y + 1
}
