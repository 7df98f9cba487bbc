package loops

import (
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// VectoriseInner is classic inner-loop vectorisation, for a launch with too few work-items to fill the lanes. Each
// work-item runs by itself in the first lane. In the fast copy of an inner loop, all the lanes are switched on, and
// each takes one iteration. The original loop takes those that are left over.
//
//	before:  for (k = 0; k < n; k++) sum += a[k]
//	after:   s = 0;  repeat n/8 times { s += a[k + lane];  k += 8 }
//	         sum += s, added across the lanes
//
// It takes a function of ir.StageGroup. opt.Tidy must follow if it reports a change.
func VectoriseInner(f *ir.Func, p *plan.Plan, facts *analysis.Facts) bool {
	return p.IsScalar() && eachInterior(f, p, facts, func(in *interior, copier *ir.Copier) bool {
		if !isVectorisable(in) {
			return false
		}
		spreadOverLanes(in, copier, int64(p.Gang.PartLanes))
		return true
	})
}

// isVectorisable reports whether lanes can take the iterations of a loop's interior.
func isVectorisable(in *interior) bool {
	r := in.recurrences
	// An exit to Go would take each lane for another work-item.
	exits := func(v *ir.Value) bool { return v.Op == ir.OpPoll || v.IsChecked() && !r.of(v.Args[0]).affine }
	stepOf := func(offset *ir.Value) (int64, bool) {
		if !r.of(offset).affine {
			return 0, false
		}
		return r.operand(offset).step(), true // The step holds only under the predicates that operand adds.
	}
	can := !ir.ContainsFunc(in.loop.Blocks, exits) && plan.IsVectorisable(in.loop, in.facts, stepOf)
	in.predicates.flush()
	return can
}

func spreadOverLanes(in *interior, copier *ir.Copier, lanes int64) {
	iterations := in.With(ir.OpDivU, in.predicates.safeIterations(), lanes)
	in.require(in.With(ir.OpNe, iterations, 0))
	in.Emit(ir.OpEnable, ir.Void, in.Bool(true))
	lane := in.Make(ir.OpLane, ir.I32, 0, 0)
	copied := in.build(copier, iterations)
	for i, phi := range in.loop.Header.Phis() {
		own := copier.Value(phi)
		if step := analysis.Step(phi, in.loop); step != 0 {
			own.Args[1], copied.ends[i] = in.counterAfter(phi, lane, step), in.counterAfter(phi, iterations, lanes*step)
			own.Args[0] = in.With(ir.OpAdd, own, lanes*step)
			continue
		}
		op := plan.ReductionOp(phi, in.loop)
		copied.ends[i] = in.EmitImm(ir.OpReduce, phi.Type, uint64(op), copied.ends[i])
		if op == ir.OpAdd || op == ir.OpXor { // The others are idempotent, so every lane may begin with the start value.
			own.Args[1], copied.ends[i] = in.Int(phi.Type, 0), in.Op(op, copied.ends[i], in.starts[phi])
		}
	}
	in.Emit(ir.OpEnable, ir.Void, in.With(ir.OpEq, lane, 0))
	in.insert(copied.ends)
}
