package depend

// Affine forms over unknown integers, and linear constraints on them.

import (
	"cmp"
	"go/types"
	"math/bits"
	"slices"
)

const (
	// infinity stands for any bound that is too far out to matter.
	infinity = 1 << 62
	// maxCount is more than the length of any slice, and the iterations of any loop that ends.
	maxCount = 1 << 44
)

// atom is an unknown integer.
type atom struct {
	id        int
	low, high int64
	facts     []constraint
}

// form is a constant plus multiples of atoms. It equals its term modulo 2^64.
type form struct {
	constant int64
	addends  []addend // in the order of their atoms
}

type addend struct {
	*atom
	factor int64
}

// constraint says what a form is.
type constraint struct {
	form
	sign sign
}

type sign uint8

const (
	natural sign = iota
	zero
	nonzero
)

func constantForm(n int64) form { return form{constant: n} }

func (f form) isConstant() bool { return len(f.addends) == 0 }

func (f form) plus(factor int64, g form) form {
	sum := form{f.constant + factor*g.constant, slices.Clip(f.addends)}
	for _, a := range g.addends {
		i, found := slices.BinarySearchFunc(sum.addends, a.id, func(b addend, id int) int { return cmp.Compare(b.id, id) })
		a.factor *= factor
		if found {
			a.factor += sum.addends[i].factor
			sum.addends = slices.Concat(sum.addends[:i], sum.addends[i+1:])
		}
		if a.factor != 0 {
			sum.addends = slices.Insert(slices.Clip(sum.addends), i, a)
		}
	}
	return sum
}

func (f form) offset(n int64) form { return form{f.constant + n, f.addends} }

// atMost is the constraint f <= g.
func (f form) atMost(g form) constraint { return constraint{form: g.plus(-1, f)} }

func abs(n int64) int64 { return max(n, -n) }

func saturatedProduct(a, b int64) int64 {
	if high, low := bits.Mul64(uint64(abs(a)), uint64(abs(b))); high == 0 && low < infinity {
		return a * b
	} else if a < 0 == (b < 0) {
		return infinity
	}
	return -infinity
}

func (f form) bounds() (low, high int64) {
	add := func(sum, n, limit int64) int64 {
		if abs(sum) >= infinity || abs(n) >= infinity || abs(sum+n) >= infinity {
			return limit
		}
		return sum + n
	}
	low, high = add(0, f.constant, -infinity), add(0, f.constant, infinity)
	for _, a := range f.addends {
		x, y := saturatedProduct(a.factor, a.low), saturatedProduct(a.factor, a.high)
		low, high = add(low, min(x, y), -infinity), add(high, max(x, y), infinity)
	}
	return low, high
}

func (f form) isBounded() bool {
	low, high := f.bounds()
	return -infinity < low && high < infinity
}

func rangeOf(kind types.BasicKind) (low, high int64) {
	switch size := sizeOf(kind); {
	case kind == types.Bool:
		return 0, 1
	case size == 8 && has(kind, types.IsUnsigned):
		return 0, infinity
	case size == 8:
		return -infinity, infinity
	case has(kind, types.IsUnsigned):
		return 0, 1<<(8*size) - 1
	default:
		return -1 << (8*size - 1), 1<<(8*size-1) - 1
	}
}

// isExact reports whether a form is its term's value, which has not wrapped.
func (f form) isExact(kind types.BasicKind) bool {
	low, high := f.bounds()
	least, most := rangeOf(kind)
	isBare := f.constant == 0 && len(f.addends) == 1 && f.addends[0].factor == 1
	return least <= low && high <= most && (isBare || f.isBounded())
}

func (e *evaluator) newAtom(low, high int64) form {
	if low == high && abs(low) < infinity {
		return constantForm(low)
	}
	e.atoms++
	return form{addends: []addend{{&atom{id: e.atoms, low: low, high: high}, 1}}}
}

// state attaches facts to a form that newAtom has made.
func (f form) state(facts ...constraint) form {
	for _, a := range f.addends {
		a.facts = append(a.facts, facts...)
	}
	return f
}
