package opt

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
)

// span is the signed integers from lo to hi, both included. A Bool is within 0 and 1.
type span struct{ lo, hi int64 }

// narrow is where an integer must be to be flagged ir.Narrow. The promise is wider, to leave room for the constants
// that folding takes out of it.
var narrow = span{-1 << 29, 1 << 29}

func anyOf(t ir.Type) span {
	switch t {
	case ir.Bool:
		return span{0, 1}
	case ir.I32:
		return span{math.MinInt32, math.MaxInt32}
	}
	return span{math.MinInt64, math.MaxInt64}
}

func exactly(n int64) span { return span{n, n} }

func (s span) within(other span) bool { return s.lo >= other.lo && s.hi <= other.hi }

func (s span) union(other span) span { return span{min(s.lo, other.lo), max(s.hi, other.hi)} }

// intersect returns s itself if nothing is in both, which happens only in code that never runs.
func (s span) intersect(other span) span {
	if both := (span{max(s.lo, other.lo), min(s.hi, other.hi)}); both.lo <= both.hi {
		return both
	}
	return s
}

// aligned drops the numbers at both ends whose low bits are not zero.
func (s span) aligned(zeros uint8) span {
	low := int64(1)<<min(zeros, 30) - 1
	if s.lo > math.MaxInt64-low {
		return s
	}
	return s.intersect(span{(s.lo + low) &^ low, s.hi &^ low})
}

// The arithmetic below is exact, and says whether its result fits in 64 bits.

func (s span) plus(other span) (span, bool) {
	sum := span{s.lo + other.lo, s.hi + other.hi}
	return sum, (sum.lo < s.lo) == (other.lo < 0) && (sum.hi < s.hi) == (other.hi < 0)
}

func (s span) minus(other span) (span, bool) {
	difference, ok := s.plus(span{-other.hi, -other.lo})
	return difference, ok && other.lo != math.MinInt64
}

func (s span) times(other span) (span, bool) {
	if bits.Len64(s.magnitude())+bits.Len64(other.magnitude()) > 63 {
		return s, false
	}
	a, b, c, d := s.lo*other.lo, s.lo*other.hi, s.hi*other.lo, s.hi*other.hi
	return span{min(a, b, c, d), max(a, b, c, d)}, true
}

func (s span) magnitude() uint64 {
	abs := func(n int64) uint64 { return uint64(max(n, -n)) }
	return max(abs(s.lo), abs(s.hi))
}

func memSpan(mem ir.Mem) span {
	switch mem {
	case ir.MemS8:
		return span{math.MinInt8, math.MaxInt8}
	case ir.MemU8:
		return span{0, math.MaxUint8}
	case ir.MemS16:
		return span{math.MinInt16, math.MaxInt16}
	case ir.MemU16:
		return span{0, math.MaxUint16}
	}
	return anyOf(mem.Type())
}

// spanOf bounds the result of an integer or Bool operation of type t whose arguments are within a and b.
func spanOf(op ir.Op, t ir.Type, a, b span) span {
	if result, ok := spanUnwrapped(op, t, a, b); ok && result.within(anyOf(t)) {
		return result
	}
	return anyOf(t)
}

func spanUnwrapped(op ir.Op, t ir.Type, a, b span) (span, bool) {
	natural := a.lo >= 0 && b.lo >= 0
	switch op {
	case ir.OpAdd:
		return a.plus(b)
	case ir.OpSub:
		return a.minus(b)
	case ir.OpMul:
		return a.times(b)
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return divisionSpan(op, a, b)
	case ir.OpShl, ir.OpShrS, ir.OpShrU:
		return shiftSpan(op, t, a, b)
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpNot:
		return bitwiseSpan(op, t, a, b)
	case ir.OpMinS:
		return span{min(a.lo, b.lo), min(a.hi, b.hi)}, true
	case ir.OpMinU:
		if !natural {
			return bitwiseSpan(ir.OpAnd, t, a, b)
		}
		return span{min(a.lo, b.lo), min(a.hi, b.hi)}, true
	case ir.OpMaxS, ir.OpMaxU:
		return span{max(a.lo, b.lo), max(a.hi, b.hi)}, op == ir.OpMaxS || natural
	case ir.OpAbs:
		return span{0, int64(a.magnitude())}, a.lo != math.MinInt64
	case ir.OpClz, ir.OpPopcount:
		return span{0, width(t)}, true
	case ir.OpSExt8, ir.OpSExt16:
		if limit := extendedSpan(op); !a.within(limit) {
			return limit, true
		}
		return a, true
	case ir.OpSExt, ir.OpTrunc:
		return a, true
	case ir.OpZExt:
		if a.lo < 0 {
			return span{0, math.MaxUint32}, true
		}
		return a, true
	case ir.OpFloatToHalf:
		return memSpan(ir.MemU16), true
	case ir.OpEq, ir.OpNe, ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU:
		return comparisonSpan(op, a, b)
	}
	return a, false
}

func extendedSpan(op ir.Op) span {
	if op == ir.OpSExt8 {
		return memSpan(ir.MemS8)
	}
	return memSpan(ir.MemS16)
}

func divisionSpan(op ir.Op, a, b span) (span, bool) {
	switch {
	case b.lo <= 0:
		return span{0, a.hi}, a.lo >= 0 && (b.lo == 0 || op != ir.OpDivS)
	case op == ir.OpDivS, op == ir.OpDivU && a.lo >= 0:
		return span{min(a.lo/b.lo, a.lo/b.hi), max(a.hi/b.lo, a.hi/b.hi)}, true
	case op == ir.OpRemS, op == ir.OpRemU && a.lo >= 0:
		return span{min(0, max(a.lo, 1-b.hi)), max(0, min(a.hi, b.hi-1))}, true
	}
	return span{0, b.hi - 1}, op == ir.OpRemU
}

func shiftSpan(op ir.Op, t ir.Type, a, count span) (span, bool) {
	if every := (span{0, width(t) - 1}); !count.within(every) {
		count = every
	}
	switch {
	case op == ir.OpShl:
		product, ok := a.times(span{1 << count.lo, 1 << count.hi})
		return product, ok && count.hi < 63
	case op == ir.OpShrS || a.lo >= 0:
		return span{min(a.lo>>count.lo, a.lo>>count.hi), max(a.hi>>count.lo, a.hi>>count.hi)}, true
	}
	return span{0, int64(t.Ones() >> count.lo)}, count.lo > 0
}

func bitwiseSpan(op ir.Op, t ir.Type, a, b span) (span, bool) {
	switch {
	case op == ir.OpNot && t == ir.Bool:
		return span{1 - a.hi, 1 - a.lo}, true
	case op == ir.OpNot:
		return span{^a.hi, ^a.lo}, true
	case op == ir.OpAnd && t == ir.Bool:
		return span{a.lo & b.lo, a.hi & b.hi}, true
	case op == ir.OpAnd && a.lo >= 0 && (b.lo < 0 || a.hi < b.hi):
		return span{0, a.hi}, true
	case op == ir.OpAnd:
		return span{0, b.hi}, b.lo >= 0
	}
	result := span{0, int64(uint64(1)<<bits.Len64(uint64(a.hi|b.hi)) - 1)}
	if op == ir.OpOr {
		result.lo = max(a.lo, b.lo)
	}
	return result, a.lo >= 0 && b.lo >= 0
}

func comparisonSpan(op ir.Op, a, b span) (span, bool) {
	var always, never bool
	switch op {
	case ir.OpEq, ir.OpNe:
		always, never = a == b && a.lo == a.hi, a.hi < b.lo || b.hi < a.lo
		if op == ir.OpNe {
			always, never = never, always
		}
	case ir.OpLtS, ir.OpLtU:
		always, never = a.hi < b.lo, a.lo >= b.hi
	default:
		always, never = a.hi <= b.lo, a.lo > b.hi
	}
	if (op == ir.OpLtU || op == ir.OpLeU) && (a.lo < 0 || b.lo < 0) {
		return a, false
	}
	if always {
		return exactly(1), true
	}
	return exactly(0), never
}

// given narrows a and b to where the comparison op holds between them.
func given(op ir.Op, a, b span) (span, span) {
	switch op {
	case ir.OpEq:
		return a.intersect(b), b.intersect(a)
	case ir.OpNe:
		return a.without(b), b.without(a)
	case ir.OpLtU, ir.OpLeU:
		if b.lo < 0 {
			return a, b
		}
		a = a.intersect(span{0, b.hi})
	}
	var gap int64
	if op == ir.OpLtS || op == ir.OpLtU {
		gap = 1
	}
	if b.hi == math.MinInt64 || a.lo == math.MaxInt64 {
		return a, b
	}
	return a.intersect(span{a.lo, b.hi - gap}), b.intersect(span{a.lo + gap, b.hi})
}

// without takes a single number off either end of s.
func (s span) without(other span) span {
	switch {
	case other.lo != other.hi || s.lo == s.hi:
	case other.lo == s.lo:
		s.lo++
	case other.hi == s.hi:
		s.hi--
	}
	return s
}
