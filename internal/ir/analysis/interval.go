package analysis

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
)

// interval is the signed integers from Lo to Hi, both included. A Bool is within 0 and 1.
type Interval struct{ Lo, Hi int64 }

// Narrow is where an integer must be to be flagged ir.Narrow. The promise is wider, to leave room for the constants
// that folding takes out of it.
var Narrow = Interval{-1 << 29, 1 << 29}

func anyOf(t ir.Type) Interval {
	switch t {
	case ir.Bool:
		return Interval{0, 1}
	case ir.I32:
		return Interval{math.MinInt32, math.MaxInt32}
	}
	return Interval{math.MinInt64, math.MaxInt64}
}

// Exactly is the interval of n alone.
func Exactly(n int64) Interval { return Interval{n, n} }

// Within reports whether other holds all of s.
func (s Interval) Within(other Interval) bool { return s.Lo >= other.Lo && s.Hi <= other.Hi }

func (s Interval) union(other Interval) Interval {
	return Interval{min(s.Lo, other.Lo), max(s.Hi, other.Hi)}
}

// intersect returns s itself if nothing is in both, which happens only in code that never runs.
func (s Interval) intersect(other Interval) Interval {
	if both := (Interval{max(s.Lo, other.Lo), min(s.Hi, other.Hi)}); both.Lo <= both.Hi {
		return both
	}
	return s
}

// aligned drops the numbers at both ends whose low bits are not zero.
func (s Interval) aligned(zeros uint8) Interval {
	low := int64(1)<<min(zeros, 30) - 1
	if s.Lo > math.MaxInt64-low {
		return s
	}
	return s.intersect(Interval{(s.Lo + low) &^ low, s.Hi &^ low})
}

// The arithmetic below is exact, and says whether its result fits in 64 bits.

func (s Interval) plus(other Interval) (Interval, bool) {
	sum := Interval{s.Lo + other.Lo, s.Hi + other.Hi}
	return sum, (sum.Lo < s.Lo) == (other.Lo < 0) && (sum.Hi < s.Hi) == (other.Hi < 0)
}

func (s Interval) minus(other Interval) (Interval, bool) {
	difference, ok := s.plus(Interval{-other.Hi, -other.Lo})
	return difference, ok && other.Lo != math.MinInt64
}

func (s Interval) times(other Interval) (Interval, bool) {
	if bits.Len64(s.magnitude())+bits.Len64(other.magnitude()) > 63 {
		return s, false
	}
	a, b, c, d := s.Lo*other.Lo, s.Lo*other.Hi, s.Hi*other.Lo, s.Hi*other.Hi
	return Interval{min(a, b, c, d), max(a, b, c, d)}, true
}

func (s Interval) magnitude() uint64 {
	abs := func(n int64) uint64 { return uint64(max(n, -n)) }
	return max(abs(s.Lo), abs(s.Hi))
}

func memInterval(mem ir.Mem) Interval {
	switch mem {
	case ir.MemS8:
		return Interval{math.MinInt8, math.MaxInt8}
	case ir.MemU8:
		return Interval{0, math.MaxUint8}
	case ir.MemS16:
		return Interval{math.MinInt16, math.MaxInt16}
	case ir.MemU16:
		return Interval{0, math.MaxUint16}
	}
	return anyOf(mem.Type())
}

// intervalOf bounds the result of an integer or Bool operation of type t whose arguments are within a and b.
func intervalOf(op ir.Op, t ir.Type, a, b Interval) Interval {
	if result, ok := unwrapped(op, t, a, b); ok && result.Within(anyOf(t)) {
		return result
	}
	return anyOf(t)
}

func unwrapped(op ir.Op, t ir.Type, a, b Interval) (Interval, bool) {
	natural := a.Lo >= 0 && b.Lo >= 0
	switch op {
	case ir.OpAdd:
		return a.plus(b)
	case ir.OpSub:
		return a.minus(b)
	case ir.OpMul:
		return a.times(b)
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return divisionInterval(op, a, b)
	case ir.OpShl, ir.OpShrS, ir.OpShrU:
		return shiftInterval(op, t, a, b)
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpNot:
		return bitwiseInterval(op, t, a, b)
	case ir.OpMinS:
		return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}, true
	case ir.OpMinU:
		if !natural {
			return bitwiseInterval(ir.OpAnd, t, a, b)
		}
		return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}, true
	case ir.OpMaxS, ir.OpMaxU:
		return Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}, op == ir.OpMaxS || natural
	case ir.OpAbs:
		return Interval{0, int64(a.magnitude())}, a.Lo != math.MinInt64
	case ir.OpClz, ir.OpPopcount:
		return Interval{0, t.Bits()}, true
	case ir.OpSExt8, ir.OpSExt16:
		if limit := ExtendedInterval(op); !a.Within(limit) {
			return limit, true
		}
		return a, true
	case ir.OpSExt, ir.OpTrunc:
		return a, true
	case ir.OpZExt:
		if a.Lo < 0 {
			return Interval{0, math.MaxUint32}, true
		}
		return a, true
	case ir.OpFloatToHalf:
		return memInterval(ir.MemU16), true
	case ir.OpEq, ir.OpNe, ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU:
		return comparisonInterval(op, a, b)
	}
	return a, false
}

// ExtendedInterval holds the results of ir.OpSExt8 or ir.OpSExt16.
func ExtendedInterval(op ir.Op) Interval {
	if op == ir.OpSExt8 {
		return memInterval(ir.MemS8)
	}
	return memInterval(ir.MemS16)
}

func divisionInterval(op ir.Op, a, b Interval) (Interval, bool) {
	switch {
	case b.Lo <= 0:
		return Interval{0, a.Hi}, a.Lo >= 0 && (b.Lo == 0 || op != ir.OpDivS)
	case op == ir.OpDivS, op == ir.OpDivU && a.Lo >= 0:
		return Interval{min(a.Lo/b.Lo, a.Lo/b.Hi), max(a.Hi/b.Lo, a.Hi/b.Hi)}, true
	case op == ir.OpRemS, op == ir.OpRemU && a.Lo >= 0:
		return Interval{min(0, max(a.Lo, 1-b.Hi)), max(0, min(a.Hi, b.Hi-1))}, true
	}
	return Interval{0, b.Hi - 1}, op == ir.OpRemU
}

func shiftInterval(op ir.Op, t ir.Type, a, count Interval) (Interval, bool) {
	if every := (Interval{0, t.Bits() - 1}); !count.Within(every) {
		count = every
	}
	switch {
	case op == ir.OpShl:
		product, ok := a.times(Interval{1 << count.Lo, 1 << count.Hi})
		return product, ok && count.Hi < 63
	case op == ir.OpShrS || a.Lo >= 0:
		return Interval{min(a.Lo>>count.Lo, a.Lo>>count.Hi), max(a.Hi>>count.Lo, a.Hi>>count.Hi)}, true
	}
	return Interval{0, int64(t.Ones() >> count.Lo)}, count.Lo > 0
}

func bitwiseInterval(op ir.Op, t ir.Type, a, b Interval) (Interval, bool) {
	switch {
	case op == ir.OpNot && t == ir.Bool:
		return Interval{1 - a.Hi, 1 - a.Lo}, true
	case op == ir.OpNot:
		return Interval{^a.Hi, ^a.Lo}, true
	case op == ir.OpAnd && t == ir.Bool:
		return Interval{a.Lo & b.Lo, a.Hi & b.Hi}, true
	case op == ir.OpAnd && a.Lo >= 0 && (b.Lo < 0 || a.Hi < b.Hi):
		return Interval{0, a.Hi}, true
	case op == ir.OpAnd:
		return Interval{0, b.Hi}, b.Lo >= 0
	}
	result := Interval{0, int64(uint64(1)<<bits.Len64(uint64(a.Hi|b.Hi)) - 1)}
	if op == ir.OpOr {
		result.Lo = max(a.Lo, b.Lo)
	}
	return result, a.Lo >= 0 && b.Lo >= 0
}

func comparisonInterval(op ir.Op, a, b Interval) (Interval, bool) {
	var always, never bool
	switch op {
	case ir.OpEq, ir.OpNe:
		always, never = a == b && a.Lo == a.Hi, a.Hi < b.Lo || b.Hi < a.Lo
		if op == ir.OpNe {
			always, never = never, always
		}
	case ir.OpLtS, ir.OpLtU:
		always, never = a.Hi < b.Lo, a.Lo >= b.Hi
	default:
		always, never = a.Hi <= b.Lo, a.Lo > b.Hi
	}
	if (op == ir.OpLtU || op == ir.OpLeU) && (a.Lo < 0 || b.Lo < 0) {
		return a, false
	}
	if always {
		return Exactly(1), true
	}
	return Exactly(0), never
}

// given narrows a and b to where the comparison op holds between them.
func given(op ir.Op, a, b Interval) (Interval, Interval) {
	switch op {
	case ir.OpEq:
		return a.intersect(b), b.intersect(a)
	case ir.OpNe:
		return a.without(b), b.without(a)
	case ir.OpLtU, ir.OpLeU:
		if b.Lo < 0 {
			return a, b
		}
		a = a.intersect(Interval{0, b.Hi})
	}
	var gap int64
	if op == ir.OpLtS || op == ir.OpLtU {
		gap = 1
	}
	if b.Hi == math.MinInt64 || a.Lo == math.MaxInt64 {
		return a, b
	}
	return a.intersect(Interval{a.Lo, b.Hi - gap}), b.intersect(Interval{a.Lo + gap, b.Hi})
}

// without takes a single number off either end of s.
func (s Interval) without(other Interval) Interval {
	switch {
	case other.Lo != other.Hi || s.Lo == s.Hi:
	case other.Lo == s.Lo:
		s.Lo++
	case other.Hi == s.Hi:
		s.Hi--
	}
	return s
}
