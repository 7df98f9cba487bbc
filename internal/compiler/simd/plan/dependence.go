package plan

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The dependence test for inner-loop vectorisation: whether the iterations of a loop may run side by side in lanes.

const (
	// MaxScalarLoopCost bounds the loops that get a fast copy when one work-item runs at a time. In a costlier loop,
	// the checks and polls hardly show.
	MaxScalarLoopCost = 200
	// maxContiguousStep is the most elements that an iteration may move an access by, for it to need no gather.
	maxContiguousStep = 4
	// maxGuardedPairs bounds the run-time tests for overlap before one loop.
	maxGuardedPairs = 24
)

// Independence is the question whether a loop's iterations may run side by side, and would gain by it.
type Independence struct {
	Loop  *ir.Loop
	Nest  *ir.Loops
	Facts *analysis.Facts
	Lanes int
	// StepOf is how much each iteration adds to an integer, if that is known.
	StepOf func(*ir.Value) (step int64, known bool)
}

// Terms are those on which they may.
type Terms struct {
	Partials []Partials
	Apart    [][2]*ir.Value // a store and another access, which must not overlap from one iteration to another
}

// hasOnlyIndependentLoops reports whether the kernel has inner loops, and all are likely to be vectorised.
func (k *Kernel) hasOnlyIndependentLoops() bool {
	return len(k.Loops.All) > 0 && !slices.ContainsFunc(k.Loops.All, func(loop *ir.Loop) bool {
		_, counted := analysis.FindCounted(loop, k.Loops)
		stepOf := func(v *ir.Value) (int64, bool) { return analysis.IterationStep(v, loop, k.Loops) }
		if !loop.Inner || !counted || analysis.BlocksCost(loop.Blocks) > MaxScalarLoopCost {
			return loop.Inner
		}
		terms, ok := Independence{loop, k.Loops, k.Facts, k.Target.Lanes, stepOf}.Test()
		return !ok || terms.Apart != nil
	})
}

// Test lets a loop carry only counters, integer reductions and partial results from one iteration to the next.
func (in Independence) Test() (terms Terms, ok bool) {
	var accesses []*ir.Value
	for v := range ir.Values(in.Loop.Blocks) {
		switch {
		case v.Op == ir.OpPhi:
			if v.Block == in.Loop.Header && analysis.Step(v, in.Loop) == 0 && ReductionOp(v, in.Loop) == ir.OpInvalid {
				return terms, false
			}
		case (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Flags&ir.Volatile == 0:
			accesses = append(accesses, v)
		case v.Effect() != ir.Pure && v.Op != ir.OpExtract && v.Op != ir.OpPoll:
			return terms, false
		}
	}
	for _, v := range slices.Clone(accesses) {
		if v.Op != ir.OpStore {
			continue
		} else if p, found := findPartials(v, accesses, in); found {
			terms.Partials = append(terms.Partials, p)
			accesses = slices.DeleteFunc(accesses, func(v *ir.Value) bool { return v == p.Load || v == p.Store })
		}
	}
	gathers := 0
	for i, v := range accesses {
		if step, known := in.StepOf(v.Args[0]); !known || abs(step) > maxContiguousStep*v.AccessBytes() {
			gathers += int(v.Count)
		}
		for j := 0; v.Op == ir.OpStore && j < len(accesses); j++ {
			if (j >= i || accesses[j].Op == ir.OpLoad) && !in.keepApart(v, accesses[j], &terms) {
				return terms, false
			}
		}
	}
	return terms, gathers*costPerGather <= analysis.BlocksCost(in.Loop.Blocks) && len(terms.Apart) <= maxGuardedPairs
}

// keepApart reports whether an access can be kept from touching, in another iteration, what a store writes. It cannot
// touch that if both stay within one step's worth of bytes from a common base. Walks from two bases can be tested.
func (in Independence) keepApart(store, other *ir.Value, terms *Terms) bool {
	if other.Access().Invariant || !in.Facts.MayOverlap(store.Access().Object, other.Access().Object) {
		return true
	}
	step, known := in.StepOf(store.Args[0])
	if !known || other.Access().Object != store.Access().Object {
		return false
	}
	base, at := match.PlusConstant(store.Args[0])
	if otherBase, otherAt := match.PlusConstant(other.Args[0]); otherBase == base {
		return max(at+store.AccessBytes(), otherAt+other.AccessBytes())-min(at, otherAt) <= abs(step)
	}
	otherStep, known := in.StepOf(other.Args[0])
	terms.Apart = append(terms.Apart, [2]*ir.Value{store, other})
	return known && step > 0 && otherStep >= 0
}

// ReductionOp returns the associative and commutative operation by which a loop accumulates integers into a phi of its
// header. It is ir.OpInvalid if the loop does anything else with the phi or with a partial result.
func ReductionOp(phi *ir.Value, loop *ir.Loop) ir.Op {
	op, partial := ir.OpInvalid, map[*ir.Value]bool{phi: true}
	for v := range ir.Values(loop.Blocks) {
		partials := 0
		for _, arg := range v.Args {
			if partial[arg] {
				partials++
			}
		}
		accumulates := v.Op
		if v.Op == ir.OpSub && partial[v.Args[0]] {
			accumulates = ir.OpAdd
		}
		switch {
		case partials == 0 || v == phi:
			continue
		case v.Op == ir.OpPhi && v.Block != loop.Header && partials == len(v.Args), v.Op == ir.OpSelect && partials == 2:
			// A choice among partial results is one too.
		case partials == 1 && (op == ir.OpInvalid || op == accumulates) &&
			(accumulates == ir.OpAdd || v.Op == ir.OpAnd || v.Op == ir.OpOr || v.Op == ir.OpXor || match.IsClamp(v)):
			op = accumulates
		default:
			return ir.OpInvalid
		}
		partial[v] = true
	}
	keepsPartial := func(other *ir.Value) bool {
		return slices.ContainsFunc(other.Args, func(arg *ir.Value) bool { return partial[arg] })
	}
	if !phi.Type.IsInt() || slices.ContainsFunc(loop.Header.Phis(), func(other *ir.Value) bool {
		return keepsPartial(other) != (other == phi)
	}) {
		return ir.OpInvalid
	}
	return op
}
