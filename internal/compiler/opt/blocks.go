package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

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
		// A block where lanes reconverge must not merge with later phis, which would then seem divergent.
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
