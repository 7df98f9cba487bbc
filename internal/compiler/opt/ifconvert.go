package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The most work, in the units of analysis.Cost, that is speculated to save a branch, and to join two tests into one.
const (
	maxSpeculation = 10
	maxJoinedTest  = 16
)

// maxAbsorbed bounds the blocks that are merged after each conversion, so that a long run of branches does not move
// its tail once for each. A longer block is no cheap arm anyway.
const maxAbsorbed = 64

// convertIfs replaces branches around a little pure work with selections, and joins the tests of && and ||.
//
//	if (c) x += 5;
//	=>
//	x = c ? x + 5 : x;
func convertIfs(u *pass.Unit) bool {
	f := u.Func
	changed := false
	for _, b := range slices.Backward(f.Blocks) {
		for b.Kind == ir.Branch && b.Cond.Op != ir.OpNever &&
			(convertDiamond(b) || convertArm(b, 0) || convertArm(b, 1)) {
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

func convertDiamond(b *ir.Block) bool {
	then, otherwise := b.Succs[0], b.Succs[1]
	if then.Kind != ir.Jump || otherwise.Kind != ir.Jump || then.Succs[0] != otherwise.Succs[0] ||
		!isCheapArm(then) || !isCheapArm(otherwise) {
		return false
	}
	join := otherwise.Succs[0]
	hoistValues(b, otherwise)
	join.Preds[join.PredIndex(otherwise)], b.Succs[1] = b, join
	otherwise.Preds, otherwise.Succs, otherwise.Kind = nil, nil, ir.Open
	return convertArm(b, 0)
}

// convertArm moves b's successor number side into b, if it leads to b's other successor.
func convertArm(b *ir.Block, side int) bool {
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
