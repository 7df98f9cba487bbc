package x86

import (
	"slices"

	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

func isComparison(v *ir.Value) bool {
	class := v.Op.Info().Class
	return class == ir.FloatCompare || class == ir.IntCompare && v.Args[0].Type != ir.Bool
}

// maskSize picks from a maskOp.
func maskSize(mask *ir.Value) int { return int(bit(mask.Lanes < 16)) }

// selectMaskMath handles what gives a mask: comparisons, and logic on masks.
func selectMaskMath(s *selector, v *ir.Value) variable {
	u, size := s.unitOf(v), maskSize(v)
	switch {
	case isComparison(v):
		return selectComparison(s, v, false, 0)
	case !s.avx512:
		return selectBitwise(u, v)
	case v.Op == ir.OpNot && isComparison(v.Args[0]) && s.Foldable(v.Args[0]):
		return selectComparison(s, v.Args[0], true, 0)
	case v.Op == ir.OpNot:
		return u.direct(knot[size], v)
	case v.Op == ir.OpOr:
		return u.direct(kor[size], v)
	case v.Op == ir.OpXor || v.Op == ir.OpNe:
		return u.direct(kxor[size], v)
	case v.Op == ir.OpEq:
		return u.direct(kxnor[size], v)
	}
	a, b, negated := s.Conjunction(v)
	switch {
	case isComparison(b) && s.Foldable(b) && foldableNot(s, v, b):
		return selectComparison(s, b, negated, s.Use(a))
	case negated:
		return u.op(kandn[size], s.Use(b), s.Use(a))
	case isComparison(a) && s.Foldable(a):
		return selectComparison(s, a, false, s.Use(b))
	}
	return u.op(kand[size], s.Use(a), s.Use(b))
}

// foldableNot reports whether user reaches inner directly, or else through an OpNot that nothing else needs.
func foldableNot(s *selector, user, inner *ir.Value) bool {
	return !slices.ContainsFunc(user.Args, func(arg *ir.Value) bool {
		return arg.Op == ir.OpNot && arg.Args[0] == inner && !s.Foldable(arg)
	})
}

// predicates are the immediates of vcmp and vpcmp, for the operands in order and exchanged.
var predicates = [...][2]int32{
	ir.OpEq: {0, 0}, ir.OpNe: {4, 4}, ir.OpLtS: {1, 6}, ir.OpLeS: {2, 5}, ir.OpLtU: {1, 6}, ir.OpLeU: {2, 5},
	ir.OpFEq: {0, 0}, ir.OpFNe: {4, 4}, ir.OpFLt: {1, 14}, ir.OpFLe: {2, 13},
}

// selectComparison makes a mask, even from scalar floats. Only AVX-512 can negate it or confine it to another mask.
func selectComparison(s *selector, v *ir.Value, negated bool, within variable) variable {
	a, b := v.Args[0], v.Args[1]
	u, t := s.unitOf(a), a.Type
	if !s.avx512 && t.IsInt() {
		return u.widenMask(v, selectAVX2Comparison(u, v))
	}
	predicate := predicates[v.Op][0]
	if _, known := isel.ConstantOf(a); known || s.foldableRead(a) {
		a, b, predicate = b, a, predicates[v.Op][1]
	}
	predicate ^= 4 * int32(bit(negated))
	var op *opcode
	switch {
	case !s.avx512:
		return u.widenMask(v, u.opImm(vcmp.of(a), predicate, s.Use(a), s.useOnce(b)))
	case t.IsFloat():
		op = vcmpK.of(a)
	case predicate&3 == 0 && isel.IsZero(b) && s.Is(a, ir.OpAnd):
		return u.op([...]*sized{&vptestn, &vptestm}[predicate/4].of(t), s.useOnce(a.Args[0]), s.useOnce(a.Args[1]), within)
	case v.Op == ir.OpLtU || v.Op == ir.OpLeU:
		op = vpcmpuK.of(t)
	default:
		op = vpcmpK.of(t)
	}
	return u.opImm(op, predicate, s.Use(a), s.useOnce(b), within)
}

// selectAVX2Comparison takes the comparisons that rewriteForAVX2 leaves.
func selectAVX2Comparison(u unit, v *ir.Value) variable {
	a, b := v.Args[0], v.Args[1]
	switch v.Op {
	case ir.OpEq:
		return u.direct(vpcmpeq.of(a.Type), v)
	case ir.OpLeU:
		return u.op(vpcmpeq[0], u.op(vpminu[0], u.Use(a), u.Use(b)), u.Use(a))
	case ir.OpLtS:
		return u.op(vpcmpgt.of(a.Type), u.Use(b), u.useOnce(a))
	}
	return u.less(a, b, false)
}

// less compares 64-bit lanes on AVX2.
func (u unit) less(a, b *ir.Value, signed bool) variable {
	ordered := func(v *ir.Value) variable {
		if signed {
			return u.Use(v)
		}
		if n, known := isel.ConstantOf(v); known {
			return u.repeat(n ^ 1<<63)
		}
		return u.op(vpxor[1], u.Use(v), u.repeat(1<<63))
	}
	return u.op(vpcmpgt[1], ordered(b), ordered(a))
}

// widenMask makes an AVX2 mask fill its register, if it came from comparing half vectors.
func (u unit) widenMask(v *ir.Value, mask variable) variable {
	if v.Lanes != 0 && u.width == 16 {
		return u.wide(32).op(vpmovsxdq, mask)
	}
	return mask
}

// maskFor returns the mask in the form that goes with vectors of this unit's width.
func (u unit) maskFor(mask *ir.Value) variable {
	if !u.avx512 && u.width == 16 {
		return u.wide(32).truncate(u.Use(mask))
	}
	return u.Use(mask)
}

// testMask sets the flags from a mask, and returns the condition under which any or all of its lanes are on.
func testMask(s *selector, mask *ir.Value, all bool) condition {
	inner, negated := isel.Strip(mask, ir.OpNot)
	all = all != negated
	u, size := s.unitOf(inner), maskSize(inner)
	testBoth, testOne, c := vtestps, vtestps, notEqual
	if s.avx512 {
		testBoth, testOne = ktest[size], kortest[size]
	}
	conjoined := !all && inner == mask && (s.Is(inner, ir.OpAnd) || s.Is(inner, ir.OpAndNot))
	takesMask := func(v *ir.Value) bool { return s.avx512 && isComparison(v) && s.Foldable(v) }
	switch {
	case conjoined && !slices.ContainsFunc(inner.Args, takesMask):
		a, b, without := s.Conjunction(inner)
		u.op(testBoth, s.Use(b), s.Use(a))
		if without {
			c = aboveOrEqual
		}
	case s.avx512 && inner == mask && s.Is(inner, ir.OpOr):
		u.op(testOne, s.Use(inner.Args[0]), s.Use(inner.Args[1]))
	case all && !s.avx512:
		u.op(vtestps, s.Use(inner), u.repeat(allOnes))
	default:
		u.op(testOne, s.Use(inner), s.Use(inner))
	}
	if all {
		c = below
	}
	return c ^ condition(bit(negated))
}

// maskBits has a bit for each lane of a mask.
func (s *selector) maskBits(mask *ir.Value) variable {
	if s.avx512 {
		return s.wide(4).op(kmovOut[maskSize(mask)], s.Use(mask))
	}
	return s.wide(32).op(vmovmsk[bit(mask.Lanes == 4)], s.Use(mask))
}
