package lower

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

// Image operations are expanded for the format and sampler that the launch has, by the formulas of the OpenCL
// specification. Every coordinate is clamped before it is used, so their accesses need no check.

// isLarge reports whether an image's pixels need 64-bit indices.
func isLarge(image *launch.Arg) bool { return len(image.Bytes) > 1<<30 }

// imageExpander expands one operation on one image.
type imageExpander struct {
	*lowering
	b      *ir.Builder
	v      *ir.Value
	object *ir.Object
	arg    *launch.Arg
	format launch.Format
	texel  ir.Texel
}

// tap is one of the pixels that a read takes along a coordinate.
type tap struct {
	index  *ir.Value // within the image
	inside *ir.Value // false where the border's colour stands in for the pixel
}

// axis is what a read takes along a coordinate: one tap, or two and the weight of the second.
type axis struct {
	taps    []tap
	weight  *ir.Value
	wanted  *ir.Value // the coordinate before it was clamped
	outside *ir.Value // whether that is a fault
}

func (l *lowering) imageOperation(b *ir.Builder, v *ir.Value, object *ir.Object) []*ir.Value {
	arg := &l.launch.Args[object.Param]
	e := &imageExpander{lowering: l, b: b, v: v, object: object, arg: arg, format: arg.Image.Format()}
	if v.Op == ir.OpImageInfo {
		return []*ir.Value{e.info(ir.InputKind(v.Imm))}
	}
	e.texel = v.Aux.(*ir.ImageAccess).Texel
	if e.texel.Bytes() != 0 {
		return e.accessBits()
	}
	if e.texel != e.format.Texel() {
		e.fault(check.ImageType, b.Bool(true), check.ImageFunction(v.Op == ir.OpImageWrite, e.texel))
	}
	// Signed and unsigned channels can still be taken for each other.
	possible := texelType(e.texel) == texelType(e.format.Texel())
	if v.Op == ir.OpImageWrite {
		if possible {
			e.write()
		}
		return nil
	}
	if !possible {
		return zeros(l.Func, texelType(e.texel), 4)
	}
	return choose(b, v.Args[1], samplersOf(v.Args[1]), e.read)
}

func texelType(texel ir.Texel) ir.Type {
	if texel == ir.TexelFloat {
		return ir.F32
	}
	return ir.I32
}

// samplersOf lists the values that a sampler may have.
func samplersOf(sampler *ir.Value) []int32 {
	var found []int32
	seen := map[*ir.Value]bool{}
	for work := []*ir.Value{sampler}; len(work) > 0; work = work[1:] {
		switch v := work[0]; {
		case seen[v]:
		case v.IsConst():
			found = append(found, int32(v.Imm))
		case v.Op == ir.OpPhi:
			work = append(work, v.Args...)
		case v.Op == ir.OpSelect:
			work = append(work, v.Args[1:]...)
		default:
			return everySampler()
		}
		seen[work[0]] = true
	}
	return found
}

func everySampler() []int32 {
	var all []int32
	for bits := int32(ir.SamplerMirroredRepeat | ir.SamplerNormalized); bits >= 0; bits-- {
		all = append(all, bits|ir.SamplerLinear, bits|ir.SamplerNearest)
	}
	return all
}

func (e *imageExpander) fault(kind string, cond *ir.Value, note string, details ...*ir.Value) {
	if e.level != check.Off {
		site := siteOf(kind, e.v, e.object)
		site.Note = note
		build.Fault(e.b, cond, site, details...)
	}
}

func (e *imageExpander) info(kind ir.InputKind) *ir.Value {
	input := ir.Input{Kind: kind, Index: uint16(e.object.Param)}
	switch kind {
	case ir.InputImageOrder, ir.InputImageType:
		return e.b.Const(ir.I32, e.launch.Input(e.kernel, input))
	case ir.InputImageRowPitch, ir.InputImageSlicePitch:
		return e.b.Input(ir.I64, input)
	}
	return e.b.Input(ir.I32, input)
}

func (e *imageExpander) isLayer(coordinate int) bool {
	kind := e.arg.Image.Kind
	return (kind == ir.Image1DArray || kind == ir.Image2DArray) && coordinate == kind.Coordinates()-1
}

func (e *imageExpander) size(coordinate int) *ir.Value {
	if e.isLayer(coordinate) {
		return e.info(ir.InputImageLayers)
	}
	return e.info(ir.InputImageWidth + ir.InputKind(coordinate))
}

// offset gives the place of the pixel at coordinates within the image.
func (e *imageExpander) offset(at []*ir.Value) *ir.Value {
	b, pixelBytes, t := e.b, int64(e.format.PixelBytes()), ir.I32
	if isLarge(e.arg) {
		t = ir.I64
	}
	index := b.Const(t, 0)
	for c, x := range slices.Backward(at) {
		x = build.Resize(b, t, x)
		if c > 0 {
			pitch := ir.InputImageRowPitch
			if c == 2 || e.isLayer(c) {
				pitch = ir.InputImageSlicePitch
			}
			pixels := build.ArithImm(b, ir.OpShrU, e.info(pitch), int64(bits.TrailingZeros64(uint64(pixelBytes))))
			x = build.Arith(b, ir.OpMul, x, build.Resize(b, t, pixels))
		}
		index = build.Arith(b, ir.OpAdd, index, x)
	}
	if t == ir.I32 {
		index = b.Emit(ir.OpSExt, ir.I64, index)
		index.Flags = ir.Narrow
	}
	return build.ArithImm(b, ir.OpMul, index, pixelBytes)
}

func (e *imageExpander) write() {
	b, n := e.b, len(e.v.Args)-4
	at, inside := e.v.Args[1:n], b.Bool(true)
	for c, x := range at {
		inside = build.Arith(b, ir.OpAnd, inside, build.Arith(b, ir.OpLtU, x, e.size(c)))
	}
	e.fault(check.ImageBounds, build.Arith(b, ir.OpNot, inside), "", at...)
	build.If(b, inside, false, func() { e.storePixel(e.offset(at), e.v.Args[n:]) })
}

func (e *imageExpander) read(sampler int32) []*ir.Value {
	b, outside := e.b, e.b.Bool(false)
	var axes []axis
	var wanted []*ir.Value
	for c, x := range e.v.Args[2:] {
		a := e.axis(c, x, sampler)
		axes, wanted, outside = append(axes, a), append(wanted, a.wanted), build.Arith(b, ir.OpOr, outside, a.outside)
	}
	e.fault(check.ImageBounds, outside, e.v.Aux.(*ir.ImageAccess).Sampler, wanted...)
	colour := e.filter(axes, make([]*ir.Value, len(axes)), b.Bool(true))
	if e.level != check.Off {
		for i, x := range colour {
			colour[i] = build.Arith(b, ir.OpSelect, outside, b.Const(x.Type, 0), x)
		}
	}
	return colour
}

// filter blends the pixels that axes give. The coordinates past those axes are already in at.
func (e *imageExpander) filter(axes []axis, at []*ir.Value, inside *ir.Value) []*ir.Value {
	b, last := e.b, len(axes)-1
	if last < 0 {
		colour, border := e.loadPixel(e.offset(at)), e.border()
		for i, x := range colour {
			colour[i] = build.Arith(b, ir.OpSelect, inside, x, border[i])
		}
		return colour
	}
	var colour []*ir.Value
	for _, t := range axes[last].taps {
		at[last] = t.index
		next := e.filter(axes[:last], at, build.Arith(b, ir.OpAnd, inside, t.inside))
		if colour == nil {
			colour = next
			continue
		}
		weight := axes[last].weight
		rest := build.Arith(b, ir.OpFSub, b.Float(ir.F32, 1), weight)
		for i, x := range next {
			if x != colour[i] {
				colour[i] = build.Arith(b, ir.OpFma, weight, x, build.Arith(b, ir.OpFMul, rest, colour[i]))
			}
		}
	}
	return colour
}

// axis works out the taps for one coordinate. Where the specification leaves a sampler's meaning undefined, the
// filter is the nearest pixel and the addressing clamps to the edge.
func (e *imageExpander) axis(coordinate int, x *ir.Value, sampler int32) axis {
	b, size, mode := e.b, e.size(coordinate), sampler&ir.SamplerAddressMask
	a := axis{wanted: x, outside: b.Bool(false)}
	normalized := x.Type == ir.F32 && sampler&ir.SamplerNormalized != 0
	if mode > ir.SamplerClamp && !normalized || e.isLayer(coordinate) && sampler != 0 {
		mode = ir.SamplerClampToEdge
	}
	if x.Type == ir.F32 && e.isLayer(coordinate) {
		a.wanted = e.toInt(build.Arith(b, ir.OpRint, x))
	} else if x.Type == ir.F32 {
		extent := build.Convert(b, ir.OpSToF, ir.F32, size)
		if normalized {
			x = build.Arith(b, ir.OpFMul, e.wrap(x, mode), extent)
		}
		a.wanted = e.toInt(build.Arith(b, ir.OpFloor, x))
		if sampler&ir.SamplerLinear != 0 && e.texel == ir.TexelFloat {
			return e.linear(a, x, size, extent, mode)
		}
	}
	if mode == ir.SamplerAddressNone {
		a.outside = build.Arith(b, ir.OpLeU, size, a.wanted)
	}
	a.taps = []tap{e.tap(a.wanted, size, mode)}
	return a
}

func (e *imageExpander) linear(a axis, x, size, extent *ir.Value, mode int32) axis {
	b := e.b
	if mode == ir.SamplerAddressNone {
		a.outside = build.Arith(b, ir.OpNot,
			build.Arith(b, ir.OpAnd, build.Arith(b, ir.OpFLe, b.Float(ir.F32, 0), x), build.Arith(b, ir.OpFLe, x, extent)))
	}
	x = e.clampFloat(build.Arith(b, ir.OpFSub, x, b.Float(ir.F32, 0.5)), -2, launch.MaxImageSide)
	whole := build.Arith(b, ir.OpFloor, x)
	first := build.Convert(b, ir.OpFToS, ir.I32, whole)
	a.weight, a.taps = build.Arith(b, ir.OpFSub, x, whole),
		[]tap{e.tap(first, size, mode), e.tap(build.ArithImm(b, ir.OpAdd, first, 1), size, mode)}
	return a
}

// wrap brings a normalized coordinate into [0, 1] for the modes that repeat.
func (e *imageExpander) wrap(s *ir.Value, mode int32) *ir.Value {
	b := e.b
	switch mode {
	case ir.SamplerRepeat:
		return build.Arith(b, ir.OpFSub, s, build.Arith(b, ir.OpFloor, s))
	case ir.SamplerMirroredRepeat:
		half := build.Arith(b, ir.OpRint, build.Arith(b, ir.OpFMul, s, b.Float(ir.F32, 0.5)))
		return build.Arith(b, ir.OpFAbs, build.Arith(b, ir.OpFSub, s, build.Arith(b, ir.OpFAdd, half, half)))
	}
	return s
}

func (e *imageExpander) tap(index, size *ir.Value, mode int32) tap {
	b, inside := e.b, e.b.Bool(true)
	last := build.ArithImm(b, ir.OpSub, size, 1)
	switch mode {
	case ir.SamplerClamp:
		inside = build.Arith(b, ir.OpLtU, index, size)
	case ir.SamplerRepeat:
		index = build.Arith(b, ir.OpSelect, build.Arith(b, ir.OpLtS, last, index), b.Int(ir.I32, 0), index)
		index = build.Arith(b, ir.OpSelect, build.ArithImm(b, ir.OpLtS, index, 0), last, index)
	}
	return tap{build.Arith(b, ir.OpMinS, build.ArithImm(b, ir.OpMaxS, index, 0), last), inside}
}

// toInt converts a whole number, keeping one that is too large on the right side of the image.
func (e *imageExpander) toInt(x *ir.Value) *ir.Value {
	return build.Convert(e.b, ir.OpFToS, ir.I32, build.Arith(e.b, ir.OpFMin, x, e.b.Float(ir.F32, launch.MaxImageSide)))
}

// clampFloat takes a NaN to low.
func (e *imageExpander) clampFloat(x *ir.Value, low, high float64) *ir.Value {
	return build.Arith(e.b, ir.OpFMin, build.Arith(e.b, ir.OpFMax, x, e.b.Float(ir.F32, low)), e.b.Float(ir.F32, high))
}
