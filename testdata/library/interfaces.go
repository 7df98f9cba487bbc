package library

import (
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"

	"github.com/kiln/kiln/work"
)

type Convert struct {
	From image.Image
	To   draw.Image
}

func (k Convert) Run(it work.Item) {
	x, y := it.Global(0), it.Global(1)
	k.To.Set(x, y, k.From.At(x, y))
}

type Blank struct{}

func (Blank) Bounds() image.Rectangle { return image.Rect(0, 0, 10, 10) }
func (Blank) ColorModel() color.Model { return color.GrayModel }
func (Blank) At(int, int) color.Color { return color.White }

type Ramp struct {
	Blank
	Start uint8
	Slope []uint8
}

func (r Ramp) At(x, _ int) color.Color { return color.Gray{Y: r.Start + r.Slope[0]*uint8(x)} }

type Draw struct {
	States []rand.PCG
	Unused *rand.Rand
	Out    []uint64
}

func (k Draw) Run(it work.Item) { k.Out[it.Global(0)] = rand.New(&k.States[it.Global(0)]).Uint64() }

type DrawShared struct {
	From *rand.Rand
	Out  []uint64
}

func (k DrawShared) Run(it work.Item) { k.Out[it.Global(0)] = k.From.Uint64() }
