package lower

import (
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

// A pixel is accessed as whole words, from which its channels are shifted: one load serves all four of RGBA8.

// channel is where one channel lies in a pixel.
type channel struct {
	name               byte
	word, shift, width int64 // shift and width are in bits
}

func channelsOf(format launch.Format) []channel {
	switch format.Type {
	case launch.TypeUNormShort565:
		return []channel{{'R', 0, 11, 5}, {'G', 0, 5, 6}, {'B', 0, 0, 5}}
	case launch.TypeUNormShort555:
		return []channel{{'R', 0, 10, 5}, {'G', 0, 5, 5}, {'B', 0, 0, 5}}
	case launch.TypeUNormInt101010:
		return []channel{{'R', 0, 20, 10}, {'G', 0, 10, 10}, {'B', 0, 0, 10}}
	}
	var channels []channel
	width := 8 * int64(format.ChannelBytes())
	for i, name := range []byte(format.Channels()) {
		channels = append(channels, channel{name, int64(i) * width / 32, int64(i) * width % 32, width})
	}
	return channels
}

// component is the channel's place in a colour; intensity and luminance come first.
func (c channel) component() int { return max(strings.IndexByte("RGBA", c.name), 0) }

// words gives the form and number of a pixel's words.
func (e *imageExpander) words() (ir.Mem, int) {
	switch size := e.format.PixelBytes(); {
	case e.format.Type == launch.TypeFloat:
		return ir.MemF32, size / 4
	case size == 1:
		return ir.MemU8, 1
	case size == 2:
		return ir.MemU16, 1
	default:
		return ir.MemI32, size / 4
	}
}

func (e *imageExpander) isSigned() bool {
	return e.format.Texel() == ir.TexelInt || e.format.Type == launch.TypeSNormInt8 ||
		e.format.Type == launch.TypeSNormInt16
}

// largest is the greatest integer that a channel holds.
func (e *imageExpander) largest(c channel) int64 {
	if e.isSigned() {
		return 1<<(c.width-1) - 1
	}
	return 1<<c.width - 1
}

func (e *imageExpander) pixelAccess(mem ir.Mem) *ir.Access {
	return &ir.Access{Align: int64(mem.Bytes()), Object: e.object}
}

// opaqueBlack is the colour whose components stand in for missing channels.
func (e *imageExpander) opaqueBlack() []*ir.Value {
	colour := zeros(e.Func, texelType(e.texel), 4)
	colour[3] = e.b.Int(ir.I32, 1)
	if e.texel == ir.TexelFloat {
		colour[3] = e.b.Float(ir.F32, 1)
	}
	return colour
}

// border is the colour outside the image.
func (e *imageExpander) border() []*ir.Value {
	switch e.format.Order {
	case launch.OrderR, launch.OrderRG, launch.OrderRGB, launch.OrderLuminance:
		return e.opaqueBlack()
	}
	return zeros(e.Func, texelType(e.texel), 4)
}

func (e *imageExpander) loadPixel(offset *ir.Value) []*ir.Value {
	mem, count := e.words()
	words, colour := e.b.Load(mem, count, offset, e.pixelAccess(mem), 0), e.opaqueBlack()
	for _, c := range channelsOf(e.format) {
		x := e.unpack(words[c.word], c, 8*int64(mem.Bytes()))
		colour[c.component()] = x
		switch c.name {
		case 'I':
			colour[1], colour[2], colour[3] = x, x, x
		case 'L':
			colour[1], colour[2] = x, x
		}
	}
	return colour
}

func (e *imageExpander) unpack(word *ir.Value, c channel, wordWidth int64) *ir.Value {
	b, x := e.b, word
	switch {
	case c.width == 32:
		return word
	case e.isSigned():
		x = build.ArithImm(b, ir.OpShrS, build.ArithImm(b, ir.OpShl, x, 32-c.shift-c.width), 32-c.width)
	case c.shift+c.width == wordWidth:
		x = build.ArithImm(b, ir.OpShrU, x, c.shift)
	default:
		x = build.ArithImm(b, ir.OpAnd, build.ArithImm(b, ir.OpShrU, x, c.shift), e.largest(c))
	}
	if e.format.Type == launch.TypeHalfFloat {
		return build.Convert(b, ir.OpHalfToFloat, ir.F32, x)
	}
	if e.format.Texel() != ir.TexelFloat {
		return x
	}
	// The largest value must give exactly 1, which a product does for most widths.
	x = build.Convert(b, ir.OpSToF, ir.F32, x)
	if largest := float32(e.largest(c)); largest*(1/largest) == 1 {
		x = build.Arith(b, ir.OpFMul, x, b.Float(ir.F32, float64(1/largest)))
	} else {
		x = build.Arith(b, ir.OpFDiv, x, b.Float(ir.F32, float64(largest)))
	}
	if e.isSigned() {
		return build.Arith(b, ir.OpFMax, x, b.Float(ir.F32, -1))
	}
	return x
}

func (e *imageExpander) storePixel(offset *ir.Value, colour []*ir.Value) {
	b := e.b
	mem, count := e.words()
	words := zeros(e.Func, ir.I32, count)
	for _, c := range channelsOf(e.format) {
		if x := colour[c.component()]; c.width == 32 {
			words[c.word] = x
		} else {
			words[c.word] = build.Arith(b, ir.OpOr, words[c.word], build.ArithImm(b, ir.OpShl, e.pack(x, c), c.shift))
		}
	}
	b.Store(mem, offset, words, e.pixelAccess(mem), 0)
}

// pack gives the bits of a channel that is narrower than a word. Values saturate, and a NaN is zero.
func (e *imageExpander) pack(x *ir.Value, c channel) *ir.Value {
	b, low, high := e.b, int64(0), e.largest(c)
	if e.isSigned() {
		low = -high - 1
	}
	switch {
	case e.format.Type == launch.TypeHalfFloat:
		return build.Convert(b, ir.OpFloatToHalf, ir.I32, x)
	case x.Type == ir.F32:
		if e.isSigned() {
			x = build.Arith(b, ir.OpSelect, build.Arith(b, ir.OpFEq, x, x), x, b.Float(ir.F32, 0))
		}
		x = e.clampFloat(build.Arith(b, ir.OpFMul, x, b.Float(ir.F32, float64(high))), float64(low), float64(high))
		x = build.Convert(b, ir.OpFToS, ir.I32, build.Arith(b, ir.OpRint, x))
	case e.isSigned():
		x = build.ArithImm(b, ir.OpMinS, build.ArithImm(b, ir.OpMaxS, x, low), high)
	default:
		x = build.ArithImm(b, ir.OpMinU, x, high)
	}
	if e.isSigned() {
		return build.ArithImm(b, ir.OpAnd, x, 1<<c.width-1)
	}
	return x
}
