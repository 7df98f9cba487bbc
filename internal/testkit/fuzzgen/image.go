package fuzzgen

import (
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// imageParam is what is fixed about an image parameter.
type imageParam struct {
	launch.Format
	kind  ir.ImageKind
	sides func(*launchPlan, rng) [3]int // the third is its depth or its layers
}

func (s *scope) addImage(kind ArgKind, p *imageParam) *param {
	if s.chance(40) {
		return s.addImageOf(kind, p, launch.Format{Order: launch.OrderRGBA, Type: launch.TypeUNormInt8})
	}
	return s.addImageOf(kind, p, oneOf(s.rng, launch.Formats()...))
}

func (s *scope) addImageOf(kind ArgKind, p *imageParam, format launch.Format) *param {
	p.Format = format
	channel := [...]scalar{1: uchar, 2: ushort, 4: unsigned32}[p.ChannelBytes()]
	switch {
	case p.Type == launch.TypeFloat:
		channel = float
	case p.Texel() == ir.TexelInt, strings.HasPrefix(launch.TypeName(p.Type), "SNORM"):
		channel--
	}
	q := s.addBuffer(s.name("image"), kind, either(kind == Input, "read_only", "write_only"), channel)
	q.image = p
	return q
}

// texel gives the type of a pixel, and the ending of the functions for it.
func (s *scope) texel(p *imageParam) (typ, string) {
	texel := p.Texel()
	if s.injectsFault() && s.chance(20) {
		texel = ir.Texel(s.IntN(3))
	}
	return typ{[...]scalar{float, signed32, unsigned32}[texel], 4}, [...]string{"f", "i", "ui"}[texel]
}

// fill gives arg an image's layout and pixels.
func (p *imageParam) fill(arg *Arg, channel scalar, plan *launchPlan, d rng) {
	sides := p.sides(plan, d)
	arg.Image = launch.NewImage(p.kind, p.Format, sides[:p.kind.Coordinates()])
	for len(arg.Data) < int(arg.Image.SlicePitch)*sides[2] {
		arg.Data = appendBits(arg.Data, channel, d.bits(channel))
	}
	if p.Type == launch.TypeHalfFloat {
		arg.Scalar = "half"
	}
}

// readImage reads a pixel of a new image, through a sampler of any kind.
func readImage(s *scope) *node {
	if s.traits.Portable {
		return nil
	}
	p := &imageParam{kind: oneOf(s.rng, ir.Image2D, ir.Image2D, ir.Image2D, ir.Image1D, ir.Image2DArray, ir.Image3D)}
	count := p.kind.Coordinates()
	p.sides = func(plan *launchPlan, d rng) [3]int {
		sides := [3]int{oneOf(d, plan.side(0), plan.width, 1), oneOf(d, min(plan.side(1), 20), 1, 5), d.between(1, 3)}
		copy(sides[count:], []int{1, 1})
		return sides
	}
	name := s.addImage(Input, p).name
	sampler, at := sampling(s, name, p)
	if count == 3 {
		at = append(at, code("0"))
	}
	t, ending := s.texel(p)
	return s.checksum(t,
		code("read_image$($, $, ($)($))", ending, name, sampler.text, typ{sampler.coordinate, len(at)}, join(", ", at)))
}

type sampler struct {
	text       string
	coordinate scalar
}

// sampling chooses a sampler, and coordinates that suit it unless a fault is injected.
func sampling(s *scope, image string, p *imageParam) (sampler, []*node) {
	mode := oneOf(s.rng, "NONE", "CLAMP", "CLAMP_TO_EDGE", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT")
	normalized := strings.HasSuffix(mode, "REPEAT") || mode != "NONE" && s.chance(20)
	chosen := sampler{"CLK_ADDRESS_" + mode + " | CLK_NORMALIZED_COORDS_" + either(normalized, "TRUE", "FALSE"), signed32}
	filter := " | CLK_FILTER_NEAREST"
	if normalized || s.chance(30) {
		chosen.coordinate = float
		if p.Texel() == ir.TexelFloat && s.chance(50) {
			filter = " | CLK_FILTER_LINEAR"
		}
	}
	chosen.text += filter
	var at []*node
	sides := []string{"width", "height", either(p.kind == ir.Image3D, "depth", "array_size")}
	for _, side := range sides[:p.kind.Coordinates()] {
		x := s.anyIndex(intType, s.chance(30))
		switch {
		case mode == "NONE" && !s.injectsFault():
			x = code("(int)((uint)$ % (uint)get_image_$($))", x, side, image)
		case chosen.coordinate == float:
			x = oneOf(s.rng, s.value(typ{float, 1}), code("($ * 0.375f)", x))
		}
		at = append(at, typ{chosen.coordinate, 1}.cast(x))
	}
	return chosen, at
}

// sidesOfCells gives an image a pixel for each work-item.
func sidesOfCells(plan *launchPlan, _ rng) [3]int {
	return [3]int{plan.pitch(), plan.cells() / plan.pitch(), 1}
}

// writeImage writes the work-item's own pixel of a new image, or, as an injected fault, one outside it.
func writeImage(s *scope) *node {
	if s.traits.Portable {
		return nil
	}
	p := &imageParam{kind: ir.Image2D, sides: sidesOfCells}
	name, x := s.addImage(Output, p).name, code("(int)(own % pitch)")
	if s.injectsFault() {
		x = s.anyIndex(intType, false)
		if !s.traits.Racy {
			x = oneOf(s.rng, code("(min($, 0) - 1)", x), code("max($, pitch)", x))
		}
	}
	t, ending := s.texel(p)
	return line("write_image$($, (int2)($, (int)(own / pitch)), $);", ending, name, x, s.value(t))
}

// halfPrecision rounds a float to a half in memory, or computes in halves.
func halfPrecision(s *scope) *node {
	t := typ{float, 1}
	if !s.traits.Portable && s.chance(50) {
		operator := oneOf(s.rng, "+", "-", "*", "/")
		t.n = oneOf(s.rng, 1, 1, 2, 3)
		width := strings.TrimPrefix(t.String(), "float")
		halves := func() *node { return code("convert_half$($)", width, t.cast(s.value(t))) }
		result := code("$ $ $", halves(), operator, halves())
		if s.chance(30) {
			result = code("$ ? $ : $($, $) + (half)0", s.condition(0, false), halves(), oneOf(s.rng, "fmin", "fmax"),
				result, halves())
		} else if s.chance(40) {
			result = code("fma($, $, $)", result, halves(), halves())
		}
		return s.checksum(t, code("convert_$($)", t, result))
	}
	t.n = oneOf(s.rng, 1, 1, 2, 4)
	out, width := s.ownBuffer(Output, ushort, t.n, fixed(0)), strings.TrimPrefix(t.String(), "float")
	rounding := oneOf(s.rng, "", "_rte", "_rtz", "_rtp", "_rtn")
	return line("vstore_half$$($, own, (global half *)$);", width, rounding, s.withoutNaN(t, s.value(t)), out.name)
}
