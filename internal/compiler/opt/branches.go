package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The most work that is done unasked: to save a branch, and to join two tests into one.
const (
	maxSpeculation = 10
	maxJoinedTest  = 16
)

// maxAbsorbed keeps a long run of branches from moving its tail once for each. A longer block is no cheap arm anyway.
const maxAbsorbed = 64

// JoinBlocks joins each block to the one that alone leads to it, and takes edges past empty blocks.
func JoinBlocks(f *ir.Func) {
	loops := ir.FindLoops(f)
	for _, b := range loops.Order {
		for b.Kind == ir.Jump && len(b.Succs[0].Preds) == 1 {
			absorb(b, b.Succs[0])
		}
	}
	// Backwards, so that an edge passes a whole chain of empty blocks in one move.
	for _, b := range slices.Backward(loops.Order[1:]) {
		if b.Kind != ir.Jump || len(b.Values) > 0 || loops.HeadedBy(b.Succs[0]) != nil {
			continue
		}
		// Where lanes come together again must stay apart from the phis beyond, or those would seem to differ by lane.
		if len(b.Preds) == 1 || len(b.Succs[0].Phis()) == 0 || b.Func.Stage == ir.StageMachine {
			bypass(b)
		}
	}
	f.SortBlocks()
}

// absorb appends next, whose only predecessor is b, to b.
func absorb(b, next *ir.Block) {
	for _, v := range next.Values {
		if v.Op == ir.OpPhi {
			v.ReplaceWith(v.Args[0])
		}
		b.Append(v)
	}
	// What follows a branch is cold if the rest of it is.
	b.Cold = b.Cold || next.Cold && len(b.Preds) == 1 && b.Preds[0].Kind == ir.Branch
	next.Values, next.Preds = nil, nil
	next.MoveEndTo(b)
}

// bypass sends the predecessors of an empty block straight on, except those that have an edge there already.
func bypass(empty *ir.Block) {
	target := empty.Succs[0]
	from := target.PredIndex(empty)
	empty.Preds = slices.DeleteFunc(empty.Preds, func(p *ir.Block) bool {
		if slices.Contains(p.Succs, target) {
			return false
		}
		p.Succs[slices.Index(p.Succs, empty)] = target
		target.Preds = append(target.Preds, p)
		for _, phi := range target.Phis() {
			phi.Args = append(phi.Args, phi.Args[from])
		}
		return true
	})
}

// convertIfs replaces branches round a little pure work with selections, and joins the tests of && and ||.
func convertIfs(u *pass.Unit) bool {
	f := u.Func
	changed := false
	for _, b := range slices.Backward(f.Blocks) {
		for b.Kind == ir.Branch && b.Cond.Op != ir.OpNever &&
			(flattenDiamond(b) || flattenArm(b, 0) || flattenArm(b, 1)) {
			changed = true
			for b.Kind == ir.Jump && len(b.Succs[0].Preds) == 1 && len(b.Succs[0].Values) <= maxAbsorbed {
				absorb(b, b.Succs[0])
			}
		}
	}
	return changed
}

// isCheapArm reports whether arm can run whenever the one block that leads to it does.
func isCheapArm(arm *ir.Block) bool {
	cost, limit := 0, maxSpeculation
	if arm.Kind == ir.Branch {
		limit = maxJoinedTest
	}
	for _, v := range arm.Values {
		if cost += analysis.Cost(v); v.Effect() != ir.Pure || cost > limit {
			return false
		}
	}
	return len(arm.Preds) == 1 && (!arm.Cold || arm.Preds[0].Cold)
}

func flattenDiamond(b *ir.Block) bool {
	then, otherwise := b.Succs[0], b.Succs[1]
	if then.Kind != ir.Jump || otherwise.Kind != ir.Jump || then.Succs[0] != otherwise.Succs[0] ||
		!isCheapArm(then) || !isCheapArm(otherwise) {
		return false
	}
	join := otherwise.Succs[0]
	hoistValues(b, otherwise)
	join.Preds[join.PredIndex(otherwise)], b.Succs[1] = b, join
	otherwise.Preds, otherwise.Succs, otherwise.Kind = nil, nil, ir.Open
	return flattenArm(b, 0)
}

// flattenArm moves b's successor number side into b, if it leads to b's other successor.
func flattenArm(b *ir.Block, side int) bool {
	arm, join := b.Succs[side], b.Succs[1-side]
	toJoin := slices.Index(arm.Succs, join)
	if toJoin < 0 || !isCheapArm(arm) {
		return false
	}
	builder := ir.NewBuilder(b)
	builder.At = b.Pos
	holds := func(cond *ir.Value, side int) *ir.Value {
		if side == 1 {
			return builder.Op(ir.OpNot, cond)
		}
		return cond
	}
	hoistValues(b, arm)
	direct, through := join.PredIndex(b), join.PredIndex(arm)
	for _, phi := range join.Phis() {
		choices := [2]*ir.Value{phi.Args[through], phi.Args[direct]}
		if choices[0] != choices[1] {
			phi.Args[direct] = builder.Op(ir.OpSelect, b.Cond, choices[side], choices[1-side])
		}
	}
	join.RemovePred(arm)
	if arm.Kind == ir.Jump {
		b.Kind, b.Cond, b.Succs = ir.Jump, nil, []*ir.Block{join}
	} else {
		beyond := arm.Succs[1-toJoin]
		beyond.Preds[beyond.PredIndex(arm)] = b
		b.Cond = builder.Op(ir.OpAnd, holds(b.Cond, side), holds(arm.Cond, 1-toJoin))
		b.Succs = []*ir.Block{beyond, join}
	}
	arm.Preds, arm.Succs, arm.Cond, arm.Kind = nil, nil, nil, ir.Open
	return true
}

func hoistValues(b, arm *ir.Block) {
	for _, v := range arm.Values {
		b.Append(v)
	}
	arm.Values = nil
}
