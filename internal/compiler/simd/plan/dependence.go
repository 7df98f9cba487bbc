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
)

// StepOf is how many bytes each iteration of a loop moves an offset, if that is known.
type StepOf func(offset *ir.Value) (step int64, known bool)

// hasOnlyIndependentLoops reports whether the kernel has inner loops, and all are likely to be vectorised.
func (k *Kernel) hasOnlyIndependentLoops() bool {
	return len(k.Loops.All) > 0 && !slices.ContainsFunc(k.Loops.All, func(loop *ir.Loop) bool {
		_, counted := analysis.FindCounted(loop, k.Loops)
		stepOf := func(offset *ir.Value) (int64, bool) { return analysis.IterationStep(offset, loop, k.Loops) }
		return loop.Inner &&
			(!counted || analysis.BlocksCost(loop.Blocks) > MaxScalarLoopCost || !IsVectorisable(loop, k.Facts, stepOf))
	})
}

// IsVectorisable reports whether a loop's iterations may run side by side, and would gain by it. The loop may carry
// only counters and integer reductions from one iteration to the next.
func IsVectorisable(loop *ir.Loop, facts *analysis.Facts, stepOf StepOf) bool {
	var accesses []*ir.Value
	gathers := 0
	for v := range ir.Values(loop.Blocks) {
		switch {
		case v.Op == ir.OpPhi:
			if v.Block == loop.Header && analysis.Step(v, loop) == 0 && ReductionOp(v, loop) == ir.OpInvalid {
				return false
			}
		case (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Flags&ir.Volatile == 0:
			if step, known := stepOf(v.Args[0]); !known || abs(step) > maxContiguousStep*v.AccessBytes() {
				gathers += int(v.Count)
			}
			accesses = append(accesses, v)
		case v.Effect() != ir.Pure && v.Op != ir.OpExtract && v.Op != ir.OpPoll:
			return false
		}
	}
	return gathers*costPerGather <= analysis.BlocksCost(loop.Blocks) &&
		!slices.ContainsFunc(accesses, func(v *ir.Value) bool {
			return v.Op == ir.OpStore && carriesDependence(v, accesses, facts, stepOf)
		})
}

// carriesDependence reports whether one of accesses may touch, in another iteration, what a store writes. It cannot if
// both stay within one step's worth of bytes from a common base.
func carriesDependence(store *ir.Value, accesses []*ir.Value, facts *analysis.Facts, stepOf StepOf) bool {
	step, known := stepOf(store.Args[0])
	base, at := match.PlusConstant(store.Args[0])
	return !known || slices.ContainsFunc(accesses, func(other *ir.Value) bool {
		if other.Access().Invariant || !facts.MayOverlap(store.Access().Object, other.Access().Object) {
			return false
		}
		otherBase, otherAt := match.PlusConstant(other.Args[0])
		return other.Access().Object != store.Access().Object || otherBase != base ||
			max(at+store.AccessBytes(), otherAt+other.AccessBytes())-min(at, otherAt) > abs(step)
	})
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
