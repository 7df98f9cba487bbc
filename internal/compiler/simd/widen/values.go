package widen

import (
	"math"

	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// values knows what each value of the scalar function has become, and widens those that touch no memory. An affine
// value stays scalar: only its first lane is computed, and vectors are made from that if a user needs them.
type values struct {
	*builder
	u         *analysis.Uniformity
	constants *objects
	table     []widened // by the scalar value's ID
}

// widened is the forms in which a value is at hand. Those that nothing uses are removed as dead code.
type widened struct {
	scalars  []*ir.Value // the first lane of the gang, or of each part
	vectors  []*ir.Value
	packed   packedSum
	narrow   narrow
	elements []widened // of a load
}

// registers is how many machine values stand for v, and their lanes, which are 0 for scalars.
func (w *values) registers(v *ir.Value) (count, lanes int) {
	switch w.u.Of(v).Kind {
	case analysis.Varying:
		return w.parts * vectorsPerPart(v.Type), w.lanes / vectorsPerPart(v.Type)
	case analysis.PartAffine:
		return w.parts, 0
	}
	return 1, 0
}

// define records the machine values that stand for v.
func (w *values) define(v *ir.Value, registers ...*ir.Value) {
	if w.u.IsVarying(v) {
		if w.half != nil && len(registers) == 2 {
			registers = repeat(registers[0], 2) // Whatever computes the lanes that are never on is then dead.
		}
		w.table[v.ID].vectors = registers
	} else {
		w.table[v.ID].scalars = registers
	}
}

// inFormOf gives v in the form of model, whose variation is at least as general.
func (w *values) inFormOf(model, v *ir.Value) []*ir.Value {
	switch w.u.Of(model).Kind {
	case analysis.Varying:
		return w.vectors(v)
	case analysis.PartAffine:
		return w.firsts(v)
	}
	return []*ir.Value{w.first(v, 0)}
}

// first is an affine value in the first lane of a part.
func (w *values) first(v *ir.Value, part int) *ir.Value {
	if v.IsFloating() {
		return w.Floating(v.Op, v.Type, 0, v.Imm)
	}
	variation, scalars := w.u.Of(v), w.table[v.ID].scalars
	if variation.Kind == analysis.PartAffine {
		return scalars[part]
	}
	if offset := w.u.Gang.Offset(variation.Stride, part*w.lanes); offset != 0 {
		return w.With(ir.OpAdd, scalars[0], offset)
	}
	return scalars[0]
}

// firsts is an affine value in the first lane of each part.
func (w *values) firsts(v *ir.Value) []*ir.Value {
	return tabulate(w.parts, func(part int) *ir.Value { return w.first(v, part) })
}

// vectors is any value as vectors.
func (w *values) vectors(v *ir.Value) []*ir.Value {
	if !v.IsFloating() && w.table[v.ID].vectors != nil {
		return w.table[v.ID].vectors
	}
	variation, perPart := w.u.Of(v), vectorsPerPart(v.Type)
	if variation.Kind == analysis.PartAffine && v.Op.Info().Class == ir.IntCompare &&
		w.u.Of(v.Args[0]).Kind == analysis.GangAffine && w.u.Of(v.Args[1]).Kind == analysis.GangAffine {
		return w.onVectors(v) // One comparison of vectors is less work than a mask made from each part's answer.
	}
	if v.Op == ir.OpFMul && v.Args[0].Op == ir.OpExtract && v.Args[1].IsConst() {
		return w.onVectors(v) // A load is broadcast for nothing, but a scalar product would need a shuffle.
	}
	lanes := w.lanes / perPart
	vectors := tabulate(w.parts*perPart, func(i int) *ir.Value {
		part, firstLane := 0, i*lanes
		if variation.Kind == analysis.PartAffine {
			part, firstLane = i/perPart, firstLane%w.lanes
		}
		if variation.Stride == (ir.Stride{}) {
			return w.splat(w.first(v, part))
		}
		root, constant := match.PlusConstant(w.first(v, part))
		ramp := w.Vector(v.Type, tabulate(lanes, func(lane int) uint64 {
			return uint64(constant + w.u.Gang.Offset(variation.Stride, firstLane+lane))
		}))
		if root == nil {
			return ramp
		}
		return w.Op(ir.OpAdd, w.splat(root), ramp)
	})
	if !v.IsFloating() {
		w.table[v.ID].vectors = vectors
	}
	return vectors
}

// activeWhere is the active lanes in which a condition is as wanted.
func (w *values) activeWhere(cond *ir.Value, wanted bool) mask {
	return w.where(w.active, w.vectors(cond), wanted)
}

// widen builds an operation that has no effect.
func (w *values) widen(v *ir.Value) {
	switch v.Op {
	case ir.OpLane, ir.OpNever:
		w.define(v, w.Const(v.Type, 0))
	case ir.OpFixed:
		w.define(v, w.Make(ir.OpFixed, v.Type, 0, v.Imm))
	case ir.OpAny:
		if cond := v.Args[0]; w.u.IsUniform(cond) {
			w.define(v, w.Op(ir.OpAnd, w.any(w.active), w.first(cond, 0)))
		} else {
			w.define(v, w.any(w.activeWhere(cond, true)))
		}
	case ir.OpEvery:
		if cond := v.Args[0]; w.u.IsUniform(cond) {
			w.define(v, w.Op(ir.OpAnd, w.isWhole(w.active), w.first(cond, 0)))
		} else {
			w.define(v, w.isWhole(w.activeWhere(cond, true)))
		}
	case ir.OpActive:
		w.define(v, w.combine(ir.OpAdd, tabulate(w.parts, func(part int) *ir.Value {
			return w.Op(ir.OpPopcount, w.Make(ir.OpMaskBits, ir.I32, 0, 0, w.explicit(w.active)[part]))
		})))
	case ir.OpFirst:
		if x := v.Args[0]; w.u.IsVarying(x) {
			w.define(v, w.lane(w.vectors(x)[0], 0))
		} else {
			w.define(v, w.first(x, 0))
		}
	case ir.OpReduce:
		w.define(v, w.lane(w.reduce(ir.Op(v.Imm), w.vectors(v.Args[0])), 0))
	case ir.OpSubGroupShuffle, ir.OpSubGroupBallot, ir.OpSubGroupPartition:
		w.collective(v)
	case ir.OpSubGroupBarrier: // lanes keep in step
	case ir.OpExtract:
		w.table[v.ID] = w.table[v.Args[0].ID].elements[v.Imm]
	default:
		if w.u.IsVarying(v) {
			w.define(v, w.onVectors(v)...)
		} else {
			w.define(v, w.onScalars(v)...)
		}
	}
}

// onScalars builds arithmetic for only the first lane of the gang, or of each part.
func (w *values) onScalars(v *ir.Value) []*ir.Value {
	count, _ := w.registers(v)
	return tabulate(count, func(part int) *ir.Value {
		var args [3]*ir.Value
		for i, arg := range v.Args {
			args[i] = w.first(arg, part)
		}
		switch {
		case v.Op == ir.OpSExt && v.Flags&ir.Narrow != 0:
			return w.Widen(args[0])
		case v.Op == ir.OpRsqrt:
			return w.rsqrt(args[:1])[0]
		}
		return w.Make(v.Op, v.Type, 0, 0, args[:len(v.Args)]...)
	})
}

// onVectors builds arithmetic for every lane.
func (w *values) onVectors(v *ir.Value) []*ir.Value {
	if v.Op == ir.OpTrunc && !v.Args[0].AddsWideProduct() {
		return w.truncated(v.Args[0], maxTruncatedDepth)
	}
	if x := v.Args[0]; v.Op == ir.OpZExt && x.Op == ir.OpTrunc && x.Args[0].Op != ir.OpMul && w.u.IsVarying(x) {
		wide := w.vectors(x.Args[0])
		return w.each(ir.OpAnd, wide, w.constant(wide, math.MaxUint32))
	}
	if w.traits.Packs && (v.Type == ir.I32 || v.Type == ir.Bool) && w.enabled(Narrow) {
		w.table[v.ID].narrow = w.narrowed(v)
		if vectors := w.reassembled(v); vectors != nil {
			return vectors
		}
	}
	if vectors := w.onPackedSums(v); vectors != nil {
		return vectors
	}
	args, wide := make([][]*ir.Value, len(v.Args)), v.Type.Bytes() == 8
	for i, arg := range v.Args {
		args[i], wide = w.vectors(arg), wide || arg.Type.Bytes() == 8
	}
	switch v.Op {
	case ir.OpRsqrt:
		return w.rsqrt(args[0])
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		loop := w.u.Loops.Of(v.Block)
		return w.divide(v.Op, args[0], args[1], loop != nil && !w.u.Loops.Holds(loop, v.Args[1].Block))
	}
	for i, arg := range v.Args {
		if wide && arg.Type.Bytes() == 4 {
			args[i] = w.halves(args[i])
		}
	}
	results := w.eachAs(v.Op, v.Type, args...)
	if wide && v.Type.Bytes() == 4 {
		return w.wholes(results)
	}
	return results
}

// maxTruncatedDepth is how many operations back a 64-bit computation is redone in 32 bits.
const maxTruncatedDepth = 4

// truncated is the low 32 bits of an I64. Computing them in 32 bits takes half as many registers.
func (w *values) truncated(v *ir.Value, depth int) []*ir.Value {
	switch {
	case !w.u.IsVarying(v):
		ramp := tabulate(w.lanes, func(lane int) uint64 { return uint64(w.u.Gang.Offset(w.u.Of(v).Stride, lane)) })
		firsts := w.firsts(v)
		return tabulate(w.parts, func(part int) *ir.Value {
			return w.Op(ir.OpAdd, w.splat(w.Convert(ir.OpTrunc, ir.I32, firsts[part])), w.Vector(ir.I32, ramp))
		})
	case v.Op == ir.OpSExt || v.Op == ir.OpZExt:
		return w.vectors(v.Args[0])
	case depth > 0 && (v.Op == ir.OpAdd || v.Op == ir.OpSub || v.Op == ir.OpMul):
		return w.each(v.Op, w.truncated(v.Args[0], depth-1), w.truncated(v.Args[1], depth-1))
	}
	return w.wholes(w.eachAs(ir.OpTrunc, ir.I32, w.vectors(v)))
}
