package prepare

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// minStrandRun is the fewest operations in a row that are worth putting in another order.
const minStrandRun = 128

// SeparateStrands reorders long runs of arithmetic that would not fit in the registers. Code on a wide vector type
// takes each step for all the components before the next, so all their values are live at once. Each component is
// better taken to its end by itself.
//
//	before:  x0 = f(a0);  x1 = f(a1);  y0 = g(x0);  y1 = g(x1)
//	after:   x1 = f(a1);  y1 = g(x1);  x0 = f(a0);  y0 = g(x0)
func SeparateStrands(f *ir.Func, registers int) (changed bool) {
	s := make(lastTouched, f.NumValues())
	for _, b := range f.Blocks {
		for start, end := 0, 0; start+minStrandRun <= len(b.Values); start = end + 1 {
			for end = start; end < len(b.Values) && b.Values[end].Effect() == ir.Pure; {
				end++
			}
			if end-start < minStrandRun {
				continue
			}
			changed = s.separate(b.Values[start:end], registers) || changed
		}
	}
	return changed
}

// lastTouched has, by a value's ID, one more than the place in the run at hand where it was last made or used, or 0.
type lastTouched []int

// separate sorts a run by the last value that needs each, if that spills much less.
func (s lastTouched) separate(run []*ir.Value, registers int) bool {
	before := s.overflow(run, registers)
	if before == 0 {
		return false
	}
	last := make(map[*ir.Value]int, len(run))
	for i, v := range slices.Backward(run) {
		last[v] = max(last[v], i)
		for _, arg := range v.Args {
			last[arg] = max(last[arg], last[v])
		}
	}
	sorted := slices.Clone(run)
	slices.SortStableFunc(sorted, func(x, y *ir.Value) int { return last[y] - last[x] })
	return 2*s.overflow(sorted, registers) < before && copy(run, sorted) > 0
}

// overflow counts the operands that are computed in a run, and that are used so long after they were last touched
// that they would have left the registers.
func (s lastTouched) overflow(run []*ir.Value, registers int) (count int) {
	for i, v := range run {
		for _, arg := range v.Args {
			if touched := s[arg.ID]; touched != 0 {
				if i-touched > 4*registers {
					count++
				}
				s[arg.ID] = i + 1
			}
		}
		s[v.ID] = i + 1
	}
	for _, v := range run {
		s[v.ID] = 0
	}
	return count
}
