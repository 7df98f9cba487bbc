package spirv

// Images and samplers.

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
)

// What OpenCL's numbers for channel orders and types are greater than SPIR-V's by.
const firstChannelOrder, firstChannelType = 0x10b0, 0x10d0

func imageType(in instruction) *typ {
	const readOnly, writeOnly = 0, 1
	type shape struct{ dimensions, isArray uint32 }
	t := handleType(imageKind)
	t.image = map[shape]ir.ImageKind{
		{0, 0}: ir.Image1D, {0, 1}: ir.Image1DArray, {1, 0}: ir.Image2D, {1, 1}: ir.Image2DArray, {2, 0}: ir.Image3D,
		{5, 0}: ir.Image1DBuffer,
	}[shape{in.word(2), in.word(4)}]
	if t.image == ir.NoImage || in.word(3) == 1 || in.word(5) != 0 {
		unsupported("a depth, cube or multi-sample image")
	}
	t.name, t.canRead, t.canWrite = launch.KindName(t.image), in.optional(8) != writeOnly, in.optional(8) != readOnly
	return t
}

func samplerBits(in instruction) int64 {
	in.require(in.word(0) <= 4 && in.word(1) <= 1 && in.word(2) <= 1, "the modes of a sampler")
	return int64(in.word(0)<<1 | in.word(1) | ir.SamplerNearest<<in.word(2))
}

func (f *function) image(in instruction, t *typ) []*ir.Value {
	if in.op == opImageSampleExplicitLod {
		pair := f.operand(in, 0)
		in.require(len(pair.fields) == 2 && pair.fields[0].kind == imageKind && pair.fields[1].kind == samplerKind,
			"a sampled image")
		image := scalar(pair.fields[0].typ, pair.parts[0])
		return f.readImage(in, t, image, pair.parts[1], "(unnamed)")
	}
	image := f.scalarOf(imageKind, in, 0)
	ask := func(what ir.InputKind) *ir.Value {
		return f.EmitImm(ir.OpImageInfo, ir.I32, uint64(what), image.parts[0])
	}
	var answers []*ir.Value
	switch in.op {
	case opImageRead:
		return f.readImage(in, t, image, f.Int(ir.I32, 0), "")
	case opImageQueryFormat:
		answers = one(f.opImm(ir.OpSub, ask(ir.InputImageType), firstChannelType))
	case opImageQueryOrder:
		answers = one(f.opImm(ir.OpSub, ask(ir.InputImageOrder), firstChannelOrder))
	case opImageQuerySize, opImageQuerySizeLod:
		sides := []ir.InputKind{ir.InputImageWidth, ir.InputImageHeight, ir.InputImageDepth}[:image.image.Coordinates()]
		if image.image == ir.Image1DArray || image.image == ir.Image2DArray {
			sides[len(sides)-1] = ir.InputImageLayers
		}
		answers = lists.Map(sides, ask)
	case opImageQueryLevels:
		answers = one(f.Int(ir.I32, 1))
	default:
		in.refuse()
	}
	in.require(t.component().kind == intKind, "an integer result")
	return lists.Map(answers, func(x *ir.Value) *ir.Value { return f.resize(x, intType, t.component(), false) })
}

func (f *function) coordinates(in instruction, image value) []*ir.Value {
	given, count := f.operand(in, 1), image.image.Coordinates()
	in.require(len(given.parts) >= count && given.component().bits == 32, "32-bit coordinates for its image")
	return given.parts[:count]
}

func (f *function) readImage(in instruction, t *typ, image value, sampler *ir.Value, name string) []*ir.Value {
	in.require(t.count == 4 && t.kind == vectorKind && image.canRead, "four channels, and an image that may be read")
	args := slices.Concat(image.parts, one(sampler), f.coordinates(in, image))
	carrier := ir.I32
	if t.elem.kind == floatKind {
		carrier = ir.F32
	}
	first := len(f.Vars)
	for range 4 {
		f.NewVar("", carrier)
	}
	f.withTexel(image, t.elem, in.optional(2), func(texel ir.Texel) {
		read := f.Emit(ir.OpImageRead, ir.Tuple, args...)
		read.Aux = &ir.ImageAccess{Kind: image.image, Texel: texel, Sampler: name}
		for i := range 4 {
			f.Set(first+i, f.EmitImm(ir.OpExtract, carrier, uint64(i), read))
		}
	})
	return lists.Map([]int{0, 1, 2, 3}, func(i int) *ir.Value { return f.narrow(f.Get(first+i), t.elem) })
}

func (f *function) writeImage(in instruction) {
	image, pixel := f.scalarOf(imageKind, in, 0), f.operand(in, 2)
	in.require(pixel.kind == vectorKind && image.canWrite, "a vector, and an image that may be written")
	channels := lists.Map(pixel.parts, func(x *ir.Value) *ir.Value { return f.widen(x, pixel.elem, false) })
	args := slices.Concat(image.parts, f.coordinates(in, image), channels)
	f.withTexel(image, pixel.elem, in.optional(3), func(texel ir.Texel) {
		f.Emit(ir.OpImageWrite, ir.Void, args...).Aux = &ir.ImageAccess{Kind: image.image, Texel: texel}
	})
}

// withTexel emits an access for the type of a pixel. Before version 1.4, only the image says if integers are signed.
func (f *function) withTexel(image value, channel *typ, operands uint32, emit func(ir.Texel)) {
	const signExtend, zeroExtend, signedInt8, unsignedInt8 = 0x1000, 0x2000, 7, 10
	switch {
	case channel.kind == floatKind:
		emit(ir.TexelFloat)
	case operands&signExtend != 0:
		emit(ir.TexelInt)
	case operands&zeroExtend != 0:
		emit(ir.TexelUint)
	default:
		format := f.EmitImm(ir.OpImageInfo, ir.I32, uint64(ir.InputImageType), image.parts[0])
		isSigned := f.opImm(ir.OpLtU, f.opImm(ir.OpSub, format, firstChannelType+signedInt8), unsignedInt8-signedInt8)
		build.If(f.Builder, isSigned, false, func() { emit(ir.TexelInt) })
		build.If(f.Builder, f.op(ir.OpNot, isSigned), false, func() { emit(ir.TexelUint) })
	}
}
