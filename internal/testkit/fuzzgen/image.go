package fuzzgen

import (
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// picture is what is fixed about an image parameter.
type picture struct {
	launch.Format
	kind  ir.ImageKind
	sides func(*shape, dice) [3]int // the third is its depth or its layers
}

func (s *scope) addImage(kind ArgKind, p *picture) *param {
	p.Format = oneOf(s.dice, launch.Formats()...)
	if s.chance(40) {
		p.Format = launch.Format{Order: launch.OrderRGBA, Type: launch.TypeUNormInt8}
	}
	channel := [...]scalar{1: uchar, 2: ushort, 4: unsigned32}[p.ChannelBytes()]
	switch {
	case p.Type == launch.TypeFloat:
		channel = float
	case p.Texel() == ir.TexelInt, strings.HasPrefix(launch.TypeName(p.Type), "SNORM"):
		channel--
	}
	q := s.addBuffer(s.name("image"), kind, map[ArgKind]string{Input: "read_only", Output: "write_only"}[kind], channel)
	q.picture = p
	return q
}

func (p *picture) typeName() string {
	return map[ir.ImageKind]string{ir.Image1D: "image1d_t", ir.Image2D: "image2d_t", ir.Image2DArray: "image2d_array_t", ir.Image3D: "image3d_t"}[p.kind]
}

// texel gives the type of a pixel, and the ending of the functions for it.
func (s *scope) texel(p *picture) (typ, string) {
	texel := p.Texel()
	if s.slips() && s.chance(20) {
		texel = ir.Texel(s.IntN(3))
	}
	return typ{[...]scalar{float, signed32, unsigned32}[texel], 4}, [...]string{"f", "i", "ui"}[texel]
}

// fill gives arg an image's layout and pixels.
func (p *picture) fill(arg *Arg, channel scalar, sh *shape, d dice) {
	sides := p.sides(sh, d)
	m := launch.Image{Kind: p.kind, Order: p.Order, Type: p.Type, Width: sides[0], Height: sides[1], Depth: sides[2], Layers: 1}
	if p.kind == ir.Image2DArray {
		m.Depth, m.Layers = 1, m.Depth
	}
	m.RowPitch = int64(m.Width * p.PixelBytes())
	m.SlicePitch = m.RowPitch * int64(m.Height)
	for arg.Image = m; len(arg.Data) < int(m.SlicePitch)*sides[2]; {
		arg.Data = appendBits(arg.Data, channel, d.bits(channel))
	}
	if p.Type == launch.TypeHalfFloat {
		arg.Scalar = half
	}
}

// readImage reads a pixel of a new image, through a sampler of any kind.
func (s *scope) readImage() *node {
	if s.traits.Portable {
		return nil
	}
	p := &picture{kind: oneOf(s.dice, ir.Image2D, ir.Image2D, ir.Image2D, ir.Image1D, ir.Image2DArray, ir.Image3D)}
	count := p.kind.Coordinates()
	p.sides = func(sh *shape, d dice) [3]int {
		sides := [3]int{oneOf(d, sh.side(0), sh.width, 1), oneOf(d, min(sh.side(1), 20), 1, 5), d.between(1, 3)}
		copy(sides[count:], []int{1, 1})
		return sides
	}
	name := s.addImage(Input, p).name
	sampler, at := s.sampling(name, p)
	if count == 3 {
		at = append(at, code("0"))
	}
	t, ending := s.texel(p)
	return s.mix(t, code("read_image$($, $, ($)($))", ending, name, sampler.text, typ{sampler.coordinate, len(at)}, join(", ", at)))
}

type sampler struct {
	text       string
	coordinate scalar
}

// sampling chooses a sampler, and coordinates that suit it unless by a slip.
func (s *scope) sampling(image string, p *picture) (sampler, []*node) {
	mode := oneOf(s.dice, "NONE", "CLAMP", "CLAMP_TO_EDGE", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT")
	normalized := strings.HasSuffix(mode, "REPEAT") || mode != "NONE" && s.chance(20)
	chosen := sampler{"CLK_ADDRESS_" + mode + " | CLK_NORMALIZED_COORDS_" + map[bool]string{true: "TRUE", false: "FALSE"}[normalized], signed32}
	filter := " | CLK_FILTER_NEAREST"
	if normalized || s.chance(30) {
		if chosen.coordinate = float; p.Texel() == ir.TexelFloat && s.chance(50) {
			filter = " | CLK_FILTER_LINEAR"
		}
	}
	chosen.text += filter
	var at []*node
	for _, side := range []string{"width", "height", map[bool]string{true: "depth", false: "array_size"}[p.kind == ir.Image3D]}[:p.kind.Coordinates()] {
		x := s.anyIndex(intType, s.chance(30))
		switch {
		case mode == "NONE" && !s.slips():
			x = code("(int)((uint)$ % (uint)get_image_$($))", x, side, image)
		case chosen.coordinate == float:
			x = oneOf(s.dice, s.value(typ{float, 1}), code("($ * 0.375f)", x))
		}
		at = append(at, typ{chosen.coordinate, 1}.cast(x))
	}
	return chosen, at
}

// writeImage writes the work-item's own pixel of a new image, or by a slip one outside it.
func (s *scope) writeImage() *node {
	if s.traits.Portable {
		return nil
	}
	p := &picture{kind: ir.Image2D, sides: func(sh *shape, _ dice) [3]int { return [3]int{sh.pitch(), sh.cells() / sh.pitch(), 1} }}
	name, x := s.addImage(Output, p).name, code("(int)(own % pitch)")
	if s.slips() {
		if x = s.anyIndex(intType, false); !s.traits.Racy {
			x = oneOf(s.dice, code("(min($, 0) - 1)", x), code("max($, pitch)", x))
		}
	}
	t, ending := s.texel(p)
	return line("write_image$($, (int2)($, (int)(own / pitch)), $);", ending, name, x, s.value(t))
}

// halfPrecision rounds a float to a half in memory, or computes in halves.
func (s *scope) halfPrecision() *node {
	t := typ{float, 1}
	if !s.traits.Portable && s.chance(50) {
		operator := oneOf(s.dice, "+", "-", "*", "/")
		return s.mix(t, code("(float)((half)$ $ (half)$)", s.value(t), operator, s.value(t)))
	}
	t.n = oneOf(s.dice, 1, 1, 2, 4)
	out, width := s.ownBuffer(Output, ushort, t.n, fixed(0)), strings.TrimPrefix(t.String(), "float")
	rounding := oneOf(s.dice, "", "_rte", "_rtz", "_rtp", "_rtn")
	return line("vstore_half$$($, own, (global half *)$);", width, rounding, s.tidy(t, s.value(t)), out.name)
}
