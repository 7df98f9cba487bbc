package sanitize

import (
	"cmp"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// Most accesses cannot race, and are not instrumented. A conflict set is the accesses to one buffer and its aliases
// that no barrier orders: in local memory those between the same two fences, and in global memory all of them. If, for
// the launch at hand, their offsets are affine in the ids and disjoint between work-items, the set is proved free of
// races.

// maxSearch bounds the values that are visited in following barriers. Past it, they are ignored.
const maxSearch = 1 << 22

type conflictSet []*sharedAccess

// findConflictSets lists the conflict sets in which something writes what another access may touch.
func (r *raceChecker) findConflictSets() []conflictSet {
	var conflictSets []conflictSet
	add := func(accesses []*sharedAccess, space ir.Space) {
		var aliasSets []*aliasSet
		bySet := map[*aliasSet]conflictSet{}
		for _, w := range accesses {
			if spaceOf(w.value) != space {
				continue
			}
			if bySet[w.aliasSet] == nil {
				aliasSets = append(aliasSets, w.aliasSet)
			}
			bySet[w.aliasSet] = append(bySet[w.aliasSet], w)
		}
		for _, g := range aliasSets {
			if bySet[g].mayRace() {
				conflictSets = append(conflictSets, bySet[g])
			}
		}
	}
	add(r.all, ir.Global)
	starts := []point{{r.Func.Entry(), 0}}
	for _, b := range r.Func.Blocks {
		for i, v := range b.Values {
			if v.Op == ir.OpBarrier {
				starts = append(starts, point{b, i + 1})
			}
		}
	}
	if len(starts)*r.Func.NumValues() > maxSearch {
		add(r.all, ir.Local)
		return conflictSets
	}
	for _, start := range starts {
		add(r.untilFence(start), ir.Local)
	}
	return conflictSets
}

func (c conflictSet) mayRace() bool {
	var has [accessKinds]bool
	hasNarrow := false
	for _, w := range c {
		has[w.kind], hasNarrow = true, hasNarrow || isNarrow(w.value)
	}
	return has[write] || has[update] || has[atomicUpdate] && (has[read] || hasNarrow)
}

// point is the place before a value.
type point struct {
	block *ir.Block
	index int
}

// untilFence lists the accesses that can run from start on without passing a barrier that surely fences local memory.
func (r *raceChecker) untilFence(start point) []*sharedAccess {
	var found []*sharedAccess
	seen := make([]bool, r.Func.NumBlocks())
next:
	for work := []point{start}; len(work) > 0; work = work[1:] {
		for _, v := range work[0].block.Values[work[0].index:] {
			if v.Op == ir.OpBarrier && v.Args[0].IsConst() && v.Args[0].Imm&ir.FenceLocal != 0 {
				continue next
			}
			if w := r.byValue[v]; w != nil {
				found = append(found, w)
			}
		}
		for _, s := range work[0].block.Succs {
			if !seen[s.ID] {
				seen[s.ID], work = true, append(work, point{s, 0})
			}
		}
	}
	return found
}

// prover finds offsets as affine forms for one launch. The variables are the local ids, then the group ids.
type prover struct {
	*Layout
	analysis.AffineSolver
}

func newProver(kernel *ir.Kernel, s *Layout) *prover {
	p, l := &prover{Layout: s}, s.launch
	for d, groups := range l.Groups() {
		p.Domain[d], p.Domain[3+d] = int64(l.Local[d])-1, int64(groups)-1
	}
	p.Leaf = func(v *ir.Value) (form analysis.Affine, ok bool) {
		switch d := v.Imm; v.Op {
		case ir.OpInput:
			in := ir.UnpackInput(v.Imm)
			if in.Kind == ir.InputLocalSize && l.Global[in.Index]%l.Local[in.Index] != 0 {
				return form, false // the last group has another
			}
			form.Constant = ir.Signed(v.Type, l.Input(kernel, in))
		case ir.OpLocalID:
			form.Steps[d] = 1
		case ir.OpGroupID:
			form.Steps[3+d] = 1
		case ir.OpGlobalID:
			form.Constant, form.Steps[d], form.Steps[3+d] = int64(l.Offset[d]), 1, int64(l.Local[d])
		default:
			return form, false
		}
		for id, last := range p.Domain {
			if last == 0 {
				form.Steps[id] = 0
			}
		}
		return form, true
	}
	return p
}

// provesDisjoint reports whether no two work-items can touch one byte through the accesses of a conflict set.
func (p *prover) provesDisjoint(c conflictSet) bool {
	var steps [analysis.MaxVariables]int64
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, w := range c {
		offset, isAffine := p.Of(w.value.Args[0])
		bounds, isExact := p.NoWrap(offset, ir.I64)
		if !isAffine || !isExact || !bounds.Within(plausibleOffsets) || i > 0 && offset.Steps != steps {
			return false
		}
		start := offset.Constant
		if object := w.value.Access().Object; object.IsParam {
			start += p.args[object.Param].start
		}
		steps, low, high = offset.Steps, min(low, start), max(high, start+w.value.AccessBytes())
	}
	ids := []int{0, 1, 2, 3, 4, 5}
	if spaceOf(c[0].value) == ir.Local {
		ids = ids[:3]
	}
	// Like the digits of a number, each id must step over all that the lesser ones cover.
	distance := func(id int) int64 { return max(steps[id], -steps[id]) }
	slices.SortFunc(ids, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	covered := high - low
	for _, id := range ids {
		if p.Domain[id] > 0 && distance(id) < covered {
			return false
		}
		covered += distance(id) * p.Domain[id]
	}
	return true
}

// plausibleOffsets holds those of any buffer, and keeps sums of them from overflowing.
var plausibleOffsets = analysis.Interval{Lo: -1 << 50, Hi: 1 << 50}

// ProofsFor says which of the program's conflict sets are free of races in a launch that has the program's key.
// Launches with equal proofs can share code.
func (p *Program) ProofsFor(s *Layout) string {
	prover, proofs := newProver(p.Kernel, s), make([]byte, len(p.conflictSets))
	for i, c := range p.conflictSets {
		proofs[i] = flag(prover.provesDisjoint(c))
	}
	return string(proofs)
}
