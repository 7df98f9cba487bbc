package simd

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// laneValue is what a value of the scalar function has become.
type laneValue struct {
	scalars  []*ir.Value // the first lane of the batch, or of each chunk
	parts    []*ir.Value // its vectors: one for each chunk, or two if the type has 64 bits
	pairs    paired
	elements []laneValue // of a load
}

// partsOf is how many values stand for v, and their lanes.
func (z *vectorizer) partsOf(v *ir.Value) (count, lanes int) {
	switch z.of(v).kind {
	case varying:
		halves := v.Type.Bytes() / 4
		return z.chunks * halves, z.chunk / halves
	case chunked:
		return z.chunks, 0
	}
	return 1, 0
}

func (z *vectorizer) define(v *ir.Value, parts []*ir.Value) {
	if z.of(v).kind == varying {
		z.values[v.ID].parts = parts
	} else {
		z.values[v.ID].scalars = parts
	}
}

// inShapeOf gives v in the form of model, whose shape is at least as general.
func (z *vectorizer) inShapeOf(model, v *ir.Value) []*ir.Value {
	switch z.of(model).kind {
	case varying:
		return z.vector(v)
	case chunked:
		return z.firsts(v)
	}
	return []*ir.Value{z.first(v, 0)}
}

// first is v in the first lane of a chunk. v is not varying.
func (z *vectorizer) first(v *ir.Value, chunk int) *ir.Value {
	if v.IsFloating() {
		return z.Floating(v.Op, v.Type, 0, v.Imm)
	}
	s, scalars := z.of(v), z.values[v.ID].scalars
	if s.kind == chunked {
		return scalars[chunk]
	}
	if offset := z.batch.offset(s.step, chunk*z.chunk); offset != 0 {
		return z.With(ir.OpAdd, scalars[0], offset)
	}
	return scalars[0]
}

func (z *vectorizer) firsts(v *ir.Value) []*ir.Value {
	firsts := make([]*ir.Value, z.chunks)
	for chunk := range firsts {
		firsts[chunk] = z.first(v, chunk)
	}
	return firsts
}

func (z *vectorizer) splat(x *ir.Value) *ir.Value {
	return z.Make(ir.OpSplat, x.Type, z.chunk*4/x.Type.Bytes(), 0, x)
}

// vector is v in vectors, whatever its shape.
func (z *vectorizer) vector(v *ir.Value) []*ir.Value {
	if !v.IsFloating() && z.values[v.ID].parts != nil {
		return z.values[v.ID].parts
	}
	s, halves := z.of(v), v.Type.Bytes()/4
	if s.kind == chunked && v.Op.Info().Class == ir.IntCompare && z.of(v.Args[0]).kind == linear && z.of(v.Args[1]).kind == linear {
		// One comparison of vectors is less work than making a mask of each chunk's answer.
		return z.onVectors(v)
	}
	if v.Op == ir.OpFMul && v.Args[0].Op == ir.OpExtract && v.Args[1].IsConst() {
		// Memory can be read into every lane for nothing, but a product would need a shuffle.
		return z.onVectors(v)
	}
	parts, lanes := make([]*ir.Value, z.chunks*halves), z.chunk/halves
	for i := range parts {
		chunk, firstLane := 0, i*lanes
		if s.kind == chunked {
			chunk, firstLane = i/halves, firstLane%z.chunk
		}
		base := z.first(v, chunk)
		if s.step == [3]int64{} {
			parts[i] = z.splat(base)
			continue
		}
		root, constant := splitConstant(base)
		offsets := make([]uint64, lanes)
		for lane := range offsets {
			offsets[lane] = uint64(constant + z.batch.offset(s.step, firstLane+lane))
		}
		if parts[i] = z.Vector(v.Type, offsets); root != nil {
			parts[i] = z.Op(ir.OpAdd, z.splat(root), parts[i])
		}
	}
	if !v.IsFloating() {
		z.values[v.ID].parts = parts
	}
	return parts
}

// splitConstant splits an integer into a small constant and the rest, which is nil if there is none.
func splitConstant(v *ir.Value) (root *ir.Value, constant int64) {
	small := func(v *ir.Value) bool { return v.IsConst() && v.Int() > -maxReach && v.Int() < maxReach }
	switch {
	case small(v):
		return nil, v.Int()
	case v.Op == ir.OpAdd && small(v.Args[1]):
		return v.Args[0], v.Args[1].Int()
	}
	return v, 0
}

// halves splits each vector of 32-bit lanes, or each mask, in two.
func (z *vectorizer) halves(parts []*ir.Value) []*ir.Value {
	split := make([]*ir.Value, 2*len(parts))
	for i := range split {
		split[i] = z.Make(ir.OpHalf, parts[0].Type, z.chunk/2, uint64(i%2), parts[i/2])
	}
	return split
}

// wholes is the reverse of halves.
func (z *vectorizer) wholes(parts []*ir.Value) []*ir.Value {
	joined := make([]*ir.Value, len(parts)/2)
	for i := range joined {
		joined[i] = z.Make(ir.OpConcat, parts[0].Type, z.chunk, 0, parts[2*i], parts[2*i+1])
	}
	return joined
}

// maskFor gives a mask with as many parts as a value of type t has.
func (z *vectorizer) maskFor(m mask, t ir.Type) mask {
	if m == nil || t.Bytes() == 4 {
		return m
	}
	return z.halves(m)
}

// each applies an operation to the parts of its arguments, one part of each at a time.
func (z *vectorizer) each(op ir.Op, args ...[]*ir.Value) []*ir.Value {
	var firstParts [3]*ir.Value
	for i, arg := range args {
		firstParts[i] = arg[0]
	}
	return z.eachAs(op, ir.ResultType(op, firstParts[:len(args)]), args...)
}

func (z *vectorizer) eachAs(op ir.Op, t ir.Type, args ...[]*ir.Value) []*ir.Value {
	results := make([]*ir.Value, len(args[0]))
	for i := range results {
		var parts [3]*ir.Value
		for j, arg := range args {
			parts[j] = arg[i]
		}
		results[i] = z.operation(op, t, parts[:len(args)]...)
	}
	return results
}

// constant has these bits in every lane of as many parts as like has.
func (z *vectorizer) constant(like []*ir.Value, bits uint64) []*ir.Value {
	return slices.Repeat([]*ir.Value{z.Like(like[0], bits)}, len(like))
}

// operation builds an operation on single vectors, lane by lane if the target has no better way.
func (z *vectorizer) operation(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	lanes := int(args[0].Lanes)
	if lanes == 0 || op == ir.OpSelect || args[0].Type == ir.Bool || z.target.Supports(op, t, args[0].Type) {
		return z.Make(op, t, lanes, 0, args...)
	}
	results := make([]*ir.Value, lanes)
	for lane := range results {
		var scalars [3]*ir.Value
		for i, arg := range args {
			scalars[i] = z.Make(ir.OpGetLane, arg.Type, 0, uint64(lane), arg)
		}
		results[lane] = z.Make(op, t, 0, 0, scalars[:len(args)]...)
	}
	built := z.Emit(ir.OpBuild, t, results...)
	built.Lanes = uint8(lanes)
	return built
}

func (z *vectorizer) value(v *ir.Value) {
	switch v.Op {
	case ir.OpLane, ir.OpNever:
		z.define(v, []*ir.Value{z.Const(v.Type, 0)})
	case ir.OpFixed:
		z.define(v, []*ir.Value{z.Make(ir.OpFixed, v.Type, 0, v.Imm)})
	case ir.OpInput:
		z.define(v, []*ir.Value{z.input(v.Type, ir.UnpackInput(v.Imm))})
	case ir.OpAny:
		z.define(v, []*ir.Value{z.any(z.where(z.active, z.vector(v.Args[0]), true))})
	case ir.OpEvery:
		if cond := v.Args[0]; z.of(cond).isUniform() {
			z.define(v, []*ir.Value{z.Op(ir.OpAnd, z.all(z.active), z.first(cond, 0))})
		} else {
			z.define(v, []*ir.Value{z.all(z.where(z.active, z.vector(cond), true))})
		}
	case ir.OpFirst:
		if x := v.Args[0]; z.of(x).kind == varying {
			z.define(v, []*ir.Value{z.Make(ir.OpGetLane, v.Type, 0, 0, z.vector(x)[0])})
		} else {
			z.define(v, []*ir.Value{z.first(x, 0)})
		}
	case ir.OpAcross:
		z.define(v, []*ir.Value{z.Make(ir.OpGetLane, v.Type, 0, 0, z.acrossLanes(ir.Op(v.Imm), z.vector(v.Args[0])))})
	case ir.OpExtract:
		z.values[v.ID] = z.values[v.Args[0].ID].elements[v.Imm]
	case ir.OpLoad:
		z.values[v.ID].elements = z.load(v)
	case ir.OpStore:
		z.store(v)
	case ir.OpAtomic:
		old := z.atomic(v)
		if z.of(v).isUniform() && old != nil {
			old = []*ir.Value{z.Make(ir.OpGetLane, v.Type, 0, 0, old[0])}
		}
		z.define(v, old)
	case ir.OpExpect:
		z.access(ir.OpPrefetch, ir.Void, z.addressOf(v.Access().Object, z.first(v.Args[0], 0)), ir.MemNone, 0)
	case ir.OpFence, ir.OpHost:
		z.EmitImm(v.Op, ir.Void, v.Imm)
	case ir.OpFault, ir.OpPrint, ir.OpPoll:
		z.callHost(v)
	default:
		if z.of(v).kind == varying {
			z.define(v, z.onVectors(v))
		} else {
			z.define(v, z.onScalars(v))
		}
	}
}

func (z *vectorizer) input(t ir.Type, in ir.Input) *ir.Value {
	if bits, known := z.unit.Facts.Inputs[in]; known {
		return z.Const(t, bits)
	}
	return z.Make(ir.OpFixed, t, 0, uint64(z.program.input(in)))
}

// onScalars builds an operation for just the first lane of the batch or of each chunk.
func (z *vectorizer) onScalars(v *ir.Value) []*ir.Value {
	count, _ := z.partsOf(v)
	results := make([]*ir.Value, count)
	for chunk := range results {
		var args [3]*ir.Value
		for i, arg := range v.Args {
			args[i] = z.first(arg, chunk)
		}
		results[chunk] = z.scalar(v, args[:len(v.Args)]...)
	}
	return results
}

// scalar builds v's operation on other, scalar, arguments.
func (z *vectorizer) scalar(v *ir.Value, args ...*ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpSExt && v.Flags&ir.Narrow != 0:
		return z.Widen(args[0])
	case v.Op == ir.OpRsqrt:
		return z.exactRsqrt(args)[0]
	}
	return z.Make(v.Op, v.Type, 0, 0, args...)
}

func (z *vectorizer) onVectors(v *ir.Value) []*ir.Value {
	if v.Op == ir.OpTrunc {
		return z.lowHalves(v.Args[0], 4)
	}
	if parts := z.onPairs(v); parts != nil {
		return parts
	}
	args, wide := make([][]*ir.Value, len(v.Args)), v.Type.Bytes() == 8
	for i, arg := range v.Args {
		args[i], wide = z.vector(arg), wide || arg.Type.Bytes() == 8
	}
	switch v.Op {
	case ir.OpRsqrt:
		return z.rsqrt(args[0])
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return z.divide(v.Op, args[0], args[1])
	}
	for i, arg := range v.Args {
		if wide && arg.Type.Bytes() == 4 {
			args[i] = z.halves(args[i])
		}
	}
	results := z.eachAs(v.Op, v.Type, args...)
	if wide && v.Type.Bytes() == 4 {
		return z.wholes(results)
	}
	return results
}

// lowHalves is the low 32 bits of an I64, worked out in 32 bits as far back as that is possible.
func (z *vectorizer) lowHalves(v *ir.Value, depth int) []*ir.Value {
	if s := z.of(v); s.kind != varying {
		offsets := make([]uint64, z.chunk)
		for lane := range offsets {
			offsets[lane] = uint64(z.batch.offset(s.step, lane))
		}
		parts := z.firsts(v)
		for i, first := range parts {
			parts[i] = z.Op(ir.OpAdd, z.splat(z.Convert(ir.OpTrunc, ir.I32, first)), z.Vector(ir.I32, offsets))
		}
		return parts
	}
	switch v.Op {
	case ir.OpSExt, ir.OpZExt:
		return z.vector(v.Args[0])
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		if depth > 0 {
			return z.each(v.Op, z.lowHalves(v.Args[0], depth-1), z.lowHalves(v.Args[1], depth-1))
		}
	}
	return z.wholes(z.eachAs(ir.OpTrunc, ir.I32, z.vector(v)))
}

func (z *vectorizer) divide(op ir.Op, x, y []*ir.Value) []*ir.Value {
	t, signed := x[0].Type, op == ir.OpDivS || op == ir.OpRemS
	if divisor := y[0]; divisor.IsConst() && !slices.ContainsFunc(y, func(v *ir.Value) bool { return v != divisor }) &&
		(bits.OnesCount64(divisor.Imm) == 1 || z.target.Supports(ir.OpMulHiS, t, t) && z.target.Supports(ir.OpMulHiU, t, t)) {
		results := make([]*ir.Value, len(x))
		for i := range results {
			results[i] = z.DivideByConstant(op, x[i], divisor.Imm)
		}
		return results
	}
	if t == ir.I64 {
		return z.each(op, x, y)
	}
	// Doubles divide 32-bit integers exactly enough. An unsigned quotient with its top bit set has the divisor 1.
	toFloat := ir.OpUToF
	if signed {
		toFloat = ir.OpSToF
	}
	exact := z.quotients(z.eachAs(toFloat, ir.F64, z.halves(x)), z.eachAs(toFloat, ir.F64, z.halves(y)), y[0].Op == ir.OpSplat)
	quotient, zero := z.wholes(z.eachAs(ir.OpFToS, ir.I32, exact)), z.constant(x, 0)
	if !signed {
		quotient = z.each(ir.OpSelect, z.each(ir.OpEq, y, z.constant(y, 1)), x, quotient)
	}
	if op == ir.OpRemS || op == ir.OpRemU {
		return z.each(ir.OpSub, x, z.each(ir.OpMul, quotient, y))
	}
	return z.each(ir.OpSelect, z.each(ir.OpEq, y, zero), zero, quotient)
}

// quotients divides doubles that hold 32-bit integers, to be truncated. Lanes that share a divisor share one division:
// its reciprocal is raised by more than rounding can lose, and by far less than would reach the next integer.
func (z *vectorizer) quotients(x, y []*ir.Value, isShared bool) []*ir.Value {
	if !isShared {
		return z.each(ir.OpFDiv, x, y)
	}
	return z.each(ir.OpFMul, x, z.each(ir.OpFDiv, z.floats(y, 1+0x1p-48), y))
}

func (z *vectorizer) floats(like []*ir.Value, x float64) []*ir.Value {
	return z.constant(like, ir.FloatBits(like[0].Type, x))
}

func (z *vectorizer) exactRsqrt(x []*ir.Value) []*ir.Value {
	return z.each(ir.OpFDiv, z.floats(x, 1), z.each(ir.OpSqrt, x))
}

// rsqrt refines the target's estimate. Zeros, infinities and denormals spoil the correction, and go the exact way.
func (z *vectorizer) rsqrt(x []*ir.Value) []*ir.Value {
	if z.target.Traits().EstimateBits == 0 {
		return z.exactRsqrt(x)
	}
	estimate := z.each(ir.OpRsqrtEstimate, x)
	residual := z.each(ir.OpFma, z.each(ir.OpFNeg, z.each(ir.OpFMul, x, estimate)), estimate, z.floats(x, 1))
	slope := z.floats(x, 0.5)
	if z.target.Traits().EstimateBits < 14 {
		slope = z.each(ir.OpFma, residual, z.floats(x, 0.375), slope)
	}
	correction := z.each(ir.OpFMul, estimate, residual)
	refined := z.each(ir.OpFma, correction, slope, estimate)
	sound := z.each(ir.OpFLt, z.floats(x, math.Inf(-1)), correction)
	unneeded := z.each(ir.OpNot, z.everyChunk(z.active))
	return z.choose([]*ir.Value{z.all(z.each(ir.OpOr, sound, unneeded))}, true,
		func() []*ir.Value { return refined },
		func() []*ir.Value { return z.each(ir.OpSelect, sound, refined, z.exactRsqrt(x)) })
}
