package golang

import (
	"embed"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed standard_test.go
var standardSource embed.FS

func init() { kiln.Offer(standardSource) }

const photoWidth, photoHeight = 1024, 512

type decode struct {
	From *image.YCbCr
	To   *image.RGBA
}

func (k decode) Run(it work.Item) { k.at(it.Global(0), it.Global(1)) }

func (k decode) at(x, y int) {
	c := k.From.YCbCrAt(x, y)
	r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
	k.To.SetRGBA(x, y, color.RGBA{r, g, b, 255})
}

type convert struct {
	From image.Image
	To   draw.Image
}

func (k convert) Run(it work.Item) { k.at(it.Global(0), it.Global(1)) }
func (k convert) at(x, y int)      { k.To.Set(x, y, k.From.At(x, y)) }

type median struct{ From, To *image.Gray }

func (k median) Run(it work.Item) { k.at(it.Global(0), it.Global(1)) }

func (k median) at(x, y int) {
	window := make([]uint8, 0, 9)
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			window = append(window, k.From.GrayAt(x+dx, y+dy).Y)
		}
	}
	slices.Sort(window)
	k.To.SetGray(x, y, color.Gray{window[4]})
}

type darts struct{ Hits []int32 }

func (k darts) Run(it work.Item) { k.at(it.Global(0), it.Global(1)) }

func (k darts) at(x, y int) {
	r, hits := rand.New(rand.NewPCG(uint64(x), uint64(y))), int32(0)
	for range 8 {
		if a, b := r.Float32(), r.Float32(); a*a+b*b < 1 {
			hits++
		}
	}
	k.Hits[y*photoWidth+x] = hits
}

type unpack struct {
	From []byte
	To   []uint32
}

func (k unpack) Run(it work.Item) { k.at(it.Global(0), it.Global(1)) }
func (k unpack) at(x, y int)      { i := y*photoWidth + x; k.To[i] = binary.BigEndian.Uint32(k.From[4*i:]) }

// compareWithLoop takes a function, so that the loop is compiled for its one kernel.
func compareWithLoop(b *testing.B, name string, k kiln.Kernel, row func(y int)) {
	q, err := kiln.NewQueue()
	b.Run(name+"/kernel", func(b *testing.B) {
		for i := 0; i < 3 && err == nil; i++ {
			err = q.Run(b.Context(), kiln.Range2(photoWidth, photoHeight), k)
		}
		for err == nil && b.Loop() {
			err = q.Run(b.Context(), kiln.Range2(photoWidth, photoHeight), k)
		}
		if err != nil {
			b.Fatal(err)
		}
	})
	b.Run(name+"/loop", func(b *testing.B) {
		for b.Loop() {
			for y := range photoHeight {
				row(y)
			}
		}
	})
}

// BenchmarkStandard compares kernels that call the standard library with the same code in a loop on one core.
func BenchmarkStandard(b *testing.B) {
	bounds := image.Rect(0, 0, photoWidth, photoHeight)
	photo, rgba, gray := image.NewYCbCr(bounds, image.YCbCrSubsampleRatio420), image.NewRGBA(bounds), image.NewGray(bounds)
	for _, plane := range [][]byte{photo.Y, photo.Cb, photo.Cr, rgba.Pix, gray.Pix} {
		_, _ = rand.NewChaCha8([32]byte{byte(len(plane) >> 16)}).Read(plane)
	}
	d, c, m := decode{photo, rgba}, convert{photo, gray}, median{gray, image.NewGray(bounds)}
	r, u := darts{make([]int32, len(gray.Pix))}, unpack{rgba.Pix, make([]uint32, len(gray.Pix))}
	compareWithLoop(b, "decode", d, func(y int) {
		for x := range photoWidth {
			d.at(x, y)
		}
	})
	compareWithLoop(b, "convert", c, func(y int) {
		for x := range photoWidth {
			c.at(x, y)
		}
	})
	compareWithLoop(b, "median", m, func(y int) {
		for x := range photoWidth {
			m.at(x, y)
		}
	})
	compareWithLoop(b, "darts", r, func(y int) {
		for x := range photoWidth {
			r.at(x, y)
		}
	})
	compareWithLoop(b, "unpack", u, func(y int) {
		for x := range photoWidth {
			u.at(x, y)
		}
	})
}
