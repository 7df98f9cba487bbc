package simt

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// maxPredicated is the most work, in the units of analysis.Cost, that is done in vain to save a branch.
const maxPredicated = 24

// predicate replaces short branches within loops by guards. Where a warp's threads disagree it runs both arms anyway,
// and parting and rejoining take as long as a dozen instructions.
//
//	if (c) { stack[n] = x; n++; }
//	=>
//	stack[n] = x if c; n = c ? n + 1 : n;
func (l *lowering) predicate() (changed bool) {
	loops := ir.FindLoops(l.Func)
	for _, b := range slices.Backward(loops.Order) {
		if b.Kind != ir.Branch || b.Cold || loops.Of(b) == nil || !l.Independent {
			continue
		}
		var ends [2]*ir.Block // from which each side reaches the join
		var joins [2]*ir.Block
		cost := 0
		for side, arm := range b.Succs {
			ends[side], joins[side] = b, arm
			if len(arm.Preds) == 1 && arm.Kind == ir.Jump && !arm.Cold && !slices.ContainsFunc(arm.Values, needsBranch) {
				ends[side], joins[side] = arm, arm.Succs[0]
				cost += analysis.BlocksCost([]*ir.Block{arm})
			}
		}
		if joins[0] == joins[1] && cost <= maxPredicated && loops.HeadedBy(joins[0]) == nil {
			flatten(b, ends, joins[0])
			changed = true
		}
	}
	l.Func.SortBlocks()
	return changed
}

func needsBranch(v *ir.Value) bool {
	return analysis.Synchronises(v) || v.Op == ir.OpPhi || v.Op == ir.OpFDiv || v.Op == ir.OpSqrt
}

// flatten moves the arms of a block's branch into it.
func flatten(block *ir.Block, ends [2]*ir.Block, join *ir.Block) {
	b, cond := ir.NewBuilder(block), block.Cond
	// A load that is not made gives zero, so none need be selected. That would wait for the load before starting the next.
	var loaded [2][]*ir.Value
	isZero := func(v *ir.Value) bool { return v.IsConst() && v.Imm == 0 }
	for side, arm := range ends {
		if arm == block {
			continue
		}
		taken := cond
		if side == 1 {
			taken = b.Op(ir.OpNot, cond)
		}
		for _, v := range arm.Values {
			if v.IsAccess() {
				guard := b.Op(ir.OpAnd, taken, cmp.Or(Guard(v), b.Bool(true)))
				v.Args = append(v.Args[:1+len(Operands(v))], guard)
			}
			if v.Op == ir.OpExtract && v.Args[0].Op == ir.OpLoad {
				loaded[side] = append(loaded[side], v)
			}
			block.Append(v)
		}
		arm.Values, arm.Succs = nil, nil
	}
	then, otherwise := join.PredIndex(ends[0]), join.PredIndex(ends[1])
	for _, phi := range join.Phis() {
		switch x, y := phi.Args[then], phi.Args[otherwise]; {
		case slices.Contains(loaded[0], x) && isZero(y):
		case slices.Contains(loaded[1], y) && isZero(x):
			phi.Args[then] = y
		default:
			phi.Args[then] = b.Op(ir.OpSelect, cond, x, y)
		}
	}
	join.RemovePred(ends[1])
	join.Preds[join.PredIndex(ends[0])] = block
	block.Kind, block.Cond, block.Succs = ir.Jump, nil, []*ir.Block{join}
}
