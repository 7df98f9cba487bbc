package args

// This file makes data from pictures, and pictures from data.

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

func (d *Data) loadPicture(path string) error {
	picture, err := array.LoadPicture(path)
	if err != nil {
		return err
	}
	if d.layout.size == 0 {
		if d.layout, err = parseImageFormat(fmt.Sprint("rgba", picture.Depth)); err != nil {
			return err
		}
	}
	if !d.layout.holdsPicture() {
		return fmt.Errorf("a picture gives grey levels or RGBA as uchar, ushort or float, which does not suit %s: "+
			"use a .npy file", d.describe())
	}
	if d.Array, err = picture.Array(d.layout.component, int(d.layout.channels)); err != nil {
		return fmt.Errorf("%w: take it as %s or float", err, map[int]string{8: "uchar", 16: "ushort"}[picture.Depth])
	}
	d.Extent, d.isDeep = reversed(d.Shape[:2]), picture.Depth == 16
	d.layout.reorder(d.Bytes, "RGBA", d.layout.order())
	return nil
}

func (l layout) holdsPicture() bool {
	isPacked := l.format.Order == launch.OrderRGB || l.format.Order == launch.OrderRGBx
	isSignedNorm := l.format.Type == launch.TypeSNormInt8 || l.format.Type == launch.TypeSNormInt16
	return l.component.HoldsSamples() && slices.Contains([]int64{1, 3, 4}, l.channels) && !isPacked && !isSignedNorm
}

// order gives the channels of a colour as they lie in memory.
func (l layout) order() string {
	if l.format.Order == launch.OrderBGRA || l.format.Order == launch.OrderARGB {
		return launch.OrderName(l.format.Order)
	}
	return "RGBA"
}

// reorder changes the order of each pixel's channels.
func (l layout) reorder(pixels []byte, from, to string) {
	if from == to {
		return
	}
	size, old := int(l.component.Size), make([]byte, l.size)
	for pixel := range slices.Chunk(pixels, len(old)) {
		copy(old, pixel)
		for i, channel := range to {
			copy(pixel[i*size:][:size], old[strings.IndexRune(from, channel)*size:])
		}
	}
}

func (d *Data) checkIsPicture() error {
	switch {
	case !d.layout.holdsPicture():
		return fmt.Errorf("a PNG holds grey levels or RGBA from uchar, ushort or float, not %s: save it as .npy",
			d.describe())
	case len(d.Extent) != 2 || len(d.Bytes) == 0:
		return fmt.Errorf("a picture needs a width and a height, and %q has the size %s: "+
			"give it as WxH, as in %s=zeros:640x480", d.Name, words.Join(d.Extent, "x"), d.Name)
	}
	return nil
}

// writePNG tells messages of the numbers that it clamps, since a picture has nothing darker than black.
func (d *Data) writePNG(w, messages io.Writer) error {
	pixels, outside, slots := d.Bytes, 0, d.slots()
	for pixel := range slices.Chunk(pixels, int(d.layout.size)) {
		for _, s := range slots {
			if from := pixel[s.offset:]; s.IsNegative(from) {
				return fmt.Errorf("%q holds %s, and a picture has no negative samples: save it as .npy",
					d.Name, s.Spell(from))
			} else if s.Kind == array.Float && !(0 <= s.Float(from) && s.Float(from) <= 1) {
				outside++
			}
		}
	}
	if outside > 0 {
		fmt.Fprintf(messages, "kiln: warning: %q has %s outside 0 to 1, which a picture clamps and .npy would keep\n",
			d.Name, words.Counted(outside, "sample"))
	}
	if d.layout.order() != "RGBA" {
		pixels = bytes.Clone(pixels)
		d.layout.reorder(pixels, d.layout.order(), "RGBA")
	}
	return array.Raster{
		Bytes: pixels, Type: d.layout.component, IsDeep: d.isDeep,
		Width: int(d.Extent[0]), Height: int(d.Extent[1]), Channels: int(d.layout.channels),
	}.WritePNG(w)
}
