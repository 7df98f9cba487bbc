package depend

// Whether linear constraints can have an integer solution: equalities are solved exactly, and inequalities go through
// Fourier-Motzkin elimination, with each rounded to the integers. It may say yes wrongly, but never no.

import (
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

// row is a constraint's constant, and then its factor of each unknown.
type row []int64

type system struct{ equalities, inequalities []row }

const (
	// maxRows ends an elimination that is growing out of hand.
	maxRows = 400
	// maxEffort bounds the time of all the systems of a launch. The rest are taken to be solvable.
	maxEffort = 1 << 23
	// maxInequations are heeded. Each doubles the work.
	maxInequations = 4
)

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return abs(a)
}

// combined returns a*r + b*s, or nil if that overflows.
func combined(a int64, r row, b int64, s row) row {
	sum := make(row, len(r))
	for i := range sum {
		x, y := saturatedProduct(a, r[i]), saturatedProduct(b, s[i])
		sum[i] = x + y
		if max(abs(x), abs(y)) >= infinity/2 {
			return nil
		}
	}
	return sum
}

// divisor is that of all the factors.
func (r row) divisor() (d int64) {
	for _, factor := range r[1:] {
		d = gcd(d, factor)
	}
	return d
}

// divide rounds the constant down, which keeps just the integer solutions of an inequality.
func (r row) divide(d int64) {
	if r[0] < 0 {
		r[0] -= d - 1
	}
	for i := range r {
		r[i] /= d
	}
}

// isSolvable uses up the system. It adds about how many numbers it works on to effort.
func (s *system) isSolvable(effort *int) bool {
	for {
		if len(s.inequalities) > 0 {
			*effort += (1 + len(s.equalities)) * len(s.inequalities) * len(s.inequalities[0])
		}
		if *effort > maxEffort {
			return true
		}
		for len(s.equalities) > 0 {
			if !s.solveEquality() {
				return false
			}
		}
		if !s.tidy() {
			return false
		} else if len(s.equalities) > 0 {
			continue
		} else if len(s.inequalities) == 0 || len(s.inequalities) > maxRows {
			return true
		}
		s.eliminate()
	}
}

// solveEquality takes a step of Euclid's algorithm on the first equality, and removes it once it has a factor of 1.
func (s *system) solveEquality() bool {
	e := s.equalities[0]
	d := e.divisor()
	if d == 0 || e[0]%d != 0 {
		s.equalities = s.equalities[1:]
		return d == 0 && e[0] == 0
	}
	e.divide(d)
	pivot := 0
	for i := 1; i < len(e); i++ {
		if e[i] != 0 && (pivot == 0 || abs(e[i]) < abs(e[pivot])) {
			pivot = i
		}
	}
	// The unknown at the pivot becomes a new one, less these multiples of the others.
	multiples := make(row, len(e))
	for i := range e {
		multiples[i] = e[i] / e[pivot]
	}
	if abs(e[pivot]) > 1 {
		multiples[pivot] = 0
	}
	for _, rows := range []*[]row{&s.equalities, &s.inequalities} {
		for i, r := range *rows {
			if r[pivot] != 0 {
				(*rows)[i] = combined(1, r, -r[pivot], multiples)
			}
		}
		*rows = slices.DeleteFunc(*rows, func(r row) bool { return r == nil })
	}
	return true
}

// tidy rounds the inequalities and keeps the tightest of those that are parallel. It reports whether they agree.
func (s *system) tidy() bool {
	kept := s.inequalities[:0]
next:
	for _, r := range s.inequalities {
		d := r.divisor()
		if d == 0 && r[0] < 0 {
			return false
		} else if d == 0 {
			continue
		} else if d > 1 {
			r.divide(d)
		}
		for _, other := range kept {
			if slices.Equal(r[1:], other[1:]) && other[0] <= r[0] {
				continue next
			}
		}
		kept = slices.DeleteFunc(kept, func(other row) bool { return slices.Equal(r[1:], other[1:]) })
		for _, other := range kept {
			if r[0] == -other[0] && slices.EqualFunc(r, other, func(a, b int64) bool { return a == -b }) {
				s.equalities = append(s.equalities, slices.Clone(r))
			}
		}
		kept = append(kept, r)
	}
	s.inequalities = kept
	return true
}

// eliminate removes one unknown. It prefers one with small factors, whose removal loses nothing.
func (s *system) eliminate() {
	best, bestCost := 0, 0
	for i := 1; i < len(s.inequalities[0]); i++ {
		var count [2]int
		var isLarge [2]bool
		for _, r := range s.inequalities {
			if side := int(uint64(r[i]) >> 63); r[i] != 0 {
				count[side]++
				isLarge[side] = isLarge[side] || abs(r[i]) > 1
			}
		}
		cost := count[0]*count[1] - count[0] - count[1]
		if isLarge[0] && isLarge[1] {
			cost += maxRows * maxRows
		}
		if count != [2]int{} && (best == 0 || cost < bestCost) {
			best, bestCost = i, cost
		}
	}
	var left []row
	for _, r := range s.inequalities {
		if r[best] == 0 {
			left = append(left, r)
		}
		for _, other := range s.inequalities {
			if r[best] <= 0 || other[best] >= 0 {
				continue
			}
			d := gcd(r[best], other[best])
			if sum := combined(-other[best]/d, r, r[best]/d, other); sum != nil {
				left = append(left, sum)
			}
		}
	}
	s.inequalities = left
}

// relation is a constraint on two iterations: each has its own value of every atom.
type relation struct {
	sides [2]form
	sign  sign
}

// isPossible reports whether some relations may hold, with all that is known of their atoms.
func (e *evaluator) isPossible(relations []relation) bool {
	type unknown struct {
		*atom
		side int
	}
	columns := map[unknown]int{}
	relations = slices.Clip(relations)
	for i := 0; i < len(relations); i++ {
		for side, f := range relations[i].sides {
			for _, a := range f.addends {
				if columns[unknown{a.atom, side}] != 0 {
					continue
				}
				columns[unknown{a.atom, side}] = len(columns) + 1
				own := form{addends: []addend{{a.atom, 1}}}
				if a.low > -maxCount {
					relations = onSide(side, relations, constantForm(a.low).atMost(own))
				}
				if a.high < maxCount {
					relations = onSide(side, relations, own.atMost(constantForm(a.high)))
				}
				relations = onSide(side, relations, a.facts...)
			}
		}
	}
	var s system
	var inequations []row
	for _, given := range relations {
		r := make(row, len(columns)+1)
		for side, f := range given.sides {
			r[0] += f.constant
			for _, a := range f.addends {
				r[columns[unknown{a.atom, side}]] = a.factor
			}
		}
		switch {
		case slices.ContainsFunc(r, func(n int64) bool { return n <= -infinity/2 || n >= infinity/2 }):
		case given.sign == zero:
			s.equalities = append(s.equalities, r)
		case given.sign == nonzero:
			inequations = append(inequations, r)
		default:
			s.inequalities = append(s.inequalities, r)
		}
	}
	return s.isSolvableWith(inequations[:min(len(inequations), maxInequations)], &e.effort)
}

// isSolvableWith also needs some rows not to be zero, so it tries each as positive and as negative.
func (s *system) isSolvableWith(inequations []row, effort *int) bool {
	if len(inequations) == 0 {
		return s.isSolvable(effort)
	}
	return slices.ContainsFunc([]int64{1, -1}, func(factor int64) bool {
		r := combined(factor, inequations[0], 0, inequations[0])
		r[0]--
		half := system{lists.Map(s.equalities, slices.Clone), append(lists.Map(s.inequalities, slices.Clone), r)}
		return half.isSolvableWith(inequations[1:], effort)
	})
}

func onSide(side int, relations []relation, facts ...constraint) []relation {
	for _, fact := range facts {
		r := relation{sign: fact.sign}
		r.sides[side] = fact.form
		relations = append(relations, r)
	}
	return relations
}
