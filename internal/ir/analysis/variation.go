package analysis

import (
	"cmp"
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
)

// The data-flow half of the uniformity analysis: its lattice and its transfer function.

// Variation is how a value differs between the lanes of a gang. A uniform value is GangAffine with no stride.
type Variation struct {
	Kind   VariationKind
	Stride ir.Stride
}

// VariationKind says how many scalars describe all the lanes of a value. Later kinds are more general.
type VariationKind uint8

// The kinds of variation.
const (
	unreached  VariationKind = iota
	GangAffine               // one scalar, plus the stride times the lane's place in the gang
	PartAffine               // a scalar for each part, plus the stride times the lane's place in the part
	Varying                  // no pattern is known
)

// MaxStride keeps sums of strides from overflowing.
const MaxStride = 1 << 40

var uniform, varying = Variation{Kind: GangAffine}, Variation{Kind: Varying}

// Domain bounds the variables of AffineOf's forms. The first three are a lane's place in the gang along x, y and z, so
// their Affine.Steps are the strides.
func (u *Uniformity) Domain() Domain {
	return Domain{int64(u.Gang.Size[0] - 1), int64(u.Gang.Size[1] - 1), int64(u.Gang.Size[2] - 1)}
}

// AffineOf is the form, over Domain, of an integer that is not varying.
func (u *Uniformity) AffineOf(v *ir.Value) Affine {
	if v.IsConst() {
		return Affine{Constant: v.Int()}
	}
	stride := u.Of(v).Stride
	return Affine{Steps: [MaxVariables]int64{stride[0], stride[1], stride[2]}, Symbolic: true}
}

// withinPart keeps a stride in only the dimensions along which the lanes of one part differ.
func (u *Uniformity) withinPart(stride ir.Stride) ir.Stride {
	covered := 1
	for d, size := range u.Gang.Size {
		if u.Gang.PartLanes != 0 && covered >= u.Gang.PartLanes {
			stride[d] = 0
		}
		covered *= size
	}
	return stride
}

// affine returns the normal form of an affine variation, for a value of type t.
func (u *Uniformity) affine(kind VariationKind, stride ir.Stride, t ir.Type) Variation {
	for d := range stride {
		stride[d] = ir.Signed(t, uint64(stride[d]))
		if stride[d] > MaxStride || stride[d] < -MaxStride {
			return varying
		}
	}
	if kind == GangAffine || u.Gang.PartLanes == 0 || u.Gang.Parts() == 1 {
		return Variation{GangAffine, stride}
	}
	return Variation{PartAffine, u.withinPart(stride)}
}

// join is the least general variation that covers both x and y.
func (u *Uniformity) join(x, y Variation) Variation {
	switch {
	case x == y || y.Kind == unreached:
		return x
	case x.Kind == unreached:
		return y
	case x.Kind == Varying || y.Kind == Varying || u.withinPart(x.Stride) != u.withinPart(y.Stride):
		return varying
	}
	return u.affine(PartAffine, x.Stride, ir.I64)
}

func (u *Uniformity) transfer(v *ir.Value) Variation {
	switch v.Op {
	case ir.OpPhi:
		return u.transferPhi(v)
	case ir.OpLane, ir.OpLocalID, ir.OpGlobalID:
		id := uniform
		id.Stride[v.Imm] = int64(min(u.Gang.Size[v.Imm]-1, 1))
		return id
	case ir.OpAny, ir.OpEvery, ir.OpActive, ir.OpFirst, ir.OpReduce:
		return uniform
	case ir.OpSubGroupShuffle, ir.OpSubGroupBallot, ir.OpSubGroupPartition:
		return u.transferCollective(v)
	case ir.OpAtomic, ir.OpParam:
		if u.Scalar {
			return uniform
		}
		return varying
	case ir.OpLoad:
		// A gang loads in lock step. The work-items of a whole group do not, so they may see memory differently.
		isGroup := u.mayChange != nil
		if isGroup && (v.Access().Object.Space == ir.Private || v.Flags&ir.Volatile != 0 || u.mayChange(v)) {
			return varying
		}
	}
	kind, partUniform := GangAffine, true
	for _, arg := range v.Args {
		x := u.Of(arg)
		if x.Kind == unreached || x.Kind == Varying {
			return x
		}
		kind, partUniform = max(kind, x.Kind), partUniform && u.IsPartUniform(arg)
	}
	if u.AreUniform(v.Args) {
		return uniform
	}
	if stride, ok := u.affineStride(v); ok {
		return u.affine(kind, stride, v.Type)
	}
	if aligned := u.transferAligned(v); aligned.Kind == GangAffine || !partUniform {
		return aligned
	}
	return u.affine(PartAffine, ir.Stride{}, v.Type)
}

// transferCollective knows of a uniform result only where the gang is a single sub-group.
func (u *Uniformity) transferCollective(v *ir.Value) Variation {
	switch {
	case u.Gang.Lanes() > int(v.Imm) || v.Op == ir.OpSubGroupPartition:
		return varying
	case v.Op == ir.OpSubGroupBallot:
		return uniform
	}
	// A fixed lane other than the first would have to be moved to be a scalar, and is mostly wanted in every lane anyway.
	from := v.Args[1]
	if lane := u.Of(from); lane == uniform && (!from.IsConst() || from.Imm == 0) || lane.Kind == unreached {
		return lane
	}
	return varying
}

func (u *Uniformity) transferPhi(phi *ir.Value) (joined Variation) {
	if u.Flow(phi.Block).Joins {
		return varying
	}
	for i, arg := range phi.Args {
		if arg.Op != ir.OpUndef && !isNeverTaken(phi.Block.Preds[i], phi.Block) {
			joined = u.join(joined, u.Of(arg))
		}
	}
	return cmp.Or(joined, uniform)
}

// affineStride gives v's stride, if its operation takes affine arguments to an affine result.
func (u *Uniformity) affineStride(v *ir.Value) (ir.Stride, bool) {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	if v.Op == ir.OpSelect {
		return u.Of(y).Stride, v.Type.IsInt() && u.IsUniform(x) && u.Of(v.Args[1]).Stride == u.Of(y).Stride
	}
	form, ok := u.Domain().Apply(v, u.AffineOf(x), u.AffineOf(y))
	return ir.Stride(form.Steps[:3]), ok
}

// transferAligned handles shifts, masks, divisions and comparisons of an affine value whose lanes differ only in low
// bits that are zero in the first lane. If x is a multiple of 8 and the lanes hold x to x+7, then x/8 is uniform.
func (u *Uniformity) transferAligned(v *ir.Value) Variation {
	if u.gangAlignment == nil || len(v.Args) != 2 {
		return varying
	}
	if u.Of(v.Args[0]).Kind == GangAffine && u.IsUniform(v.Args[1]) {
		if stride, ok := u.alignedStride(v, u.gangAlignment, u.Gang.Lanes()); ok {
			return u.affine(GangAffine, stride, v.Type)
		}
	}
	if stride, ok := u.alignedStride(v, u.partAlignment, u.Gang.PartLanes); ok && u.IsPartUniform(v.Args[1]) {
		return u.affine(PartAffine, u.withinPart(stride), v.Type)
	}
	return varying
}

// alignedStride gives v's stride within runs of so many lanes, given the alignment in the first lane of each.
func (u *Uniformity) alignedStride(v *ir.Value, alignment Alignment, lanes int) (stride ir.Stride, ok bool) {
	x, y := v.Args[0], v.Args[1]
	least, most := u.Gang.OffsetBounds(u.Of(x).Stride, lanes)
	low := uint8(bits.Len64(uint64(most))) // the bits in which the lanes of x differ
	if least < 0 || low > 30 || alignment.Of(x) < low {
		return stride, false
	}
	lowBits, yIsAligned := uint64(1)<<low-1, alignment.Of(y) >= low
	switch v.Op {
	case ir.OpDivU, ir.OpLtS, ir.OpLtU:
		return stride, yIsAligned
	case ir.OpShrS, ir.OpShrU:
		return stride, y.IsConst() && y.Imm >= uint64(low) && y.Imm < 32
	case ir.OpRemU, ir.OpXor, ir.OpOr:
		return u.Of(x).Stride, yIsAligned
	case ir.OpAnd:
		if yIsAligned {
			return stride, true
		}
		return u.Of(x).Stride, y.IsConst() && y.Imm&lowBits == lowBits
	}
	return stride, false
}
