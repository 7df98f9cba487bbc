package build

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Normalize gives a reducible function one returning block, and each loop a way out, one preheader and one latch,
// which both end in a jump. It returns the loops.
func Normalize(f *ir.Func) *ir.Loops {
	f.SortBlocks()
	exit := joinReturns(f)
	loops := ir.FindLoops(f)
	if openEndlessLoops(f, loops, exit) {
		loops = ir.FindLoops(f)
	}
	blocks := f.NumBlocks()
	for _, loop := range loops.All {
		entering := slices.DeleteFunc(slices.Clone(loop.Header.Preds), func(p *ir.Block) bool {
			return slices.Contains(loop.Latches, p)
		})
		JoinEdges(loop.Header, entering)
		JoinEdges(loop.Header, loop.Latches)
	}
	if f.NumBlocks() > blocks {
		loops = ir.FindLoops(f)
	}
	f.Blocks = loops.Order
	return loops
}

func joinReturns(f *ir.Func) *ir.Block {
	var returns []*ir.Block
	for _, b := range f.Blocks {
		if b.Kind == ir.Return {
			returns = append(returns, b)
		}
	}
	if len(returns) == 1 {
		return returns[0]
	}
	exit := f.NewBlock()
	exit.ReturnWith()
	for _, b := range returns {
		b.JumpTo(exit)
	}
	return exit
}

// openEndlessLoops gives each loop that cannot be left an edge that is never taken, and reports whether there was
// any. The edge goes to the exit; in a group's code, to the header of the loop around, which keeps it in its gang.
func openEndlessLoops(f *ir.Func, loops *ir.Loops, exit *ir.Block) bool {
	ends := make([]bool, f.NumBlocks())
	markEnding := func(from *ir.Block) {
		for work := []*ir.Block{from}; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if !ends[b.ID] {
				ends[b.ID] = true
				work = append(work, b.Preds...)
			}
		}
	}
	markEnding(exit)
	var headers, targets []*ir.Block
	for _, loop := range loops.All {
		if ends[loop.Header.ID] {
			continue
		}
		above, target := loop.Header, exit
		for above != nil && !ends[above.ID] {
			above = loops.Parent(above)
		}
		if around := loops.Of(above); around != nil && f.Stage == ir.StageGroup {
			target = around.Header
		}
		headers, targets = append(headers, loop.Header), append(targets, target)
		markEnding(loop.Header)
	}
	if headers == nil {
		return false
	}
	DemoteAll(f)
	for i, header := range headers {
		rest := header.SplitAt(0)
		header.BranchTo(ir.NewBuilder(header).Emit(ir.OpNever, ir.Bool), targets[i], rest)
	}
	ir.PromoteVars(f)
	return true
}

// JoinEdges makes the edges from preds reach b through one block that ends in a jump.
func JoinEdges(b *ir.Block, preds []*ir.Block) {
	if len(preds) == 1 && preds[0].Kind == ir.Jump {
		return
	}
	joint := b.Func.NewBlock()
	joint.Pos, joint.Preds = preds[0].Pos, slices.Clone(preds)
	builder := ir.NewBuilder(joint)
	var merged []*ir.Value
	for _, phi := range b.Phis() {
		args := make([]*ir.Value, len(preds))
		for i, p := range preds {
			args[i] = phi.Args[b.PredIndex(p)]
		}
		if len(args) > 1 {
			args[0] = builder.Emit(ir.OpPhi, phi.Type, args...)
			args[0].Lanes = phi.Lanes
		}
		merged = append(merged, args[0])
	}
	for _, p := range preds {
		p.Succs[slices.Index(p.Succs, b)] = joint
	}
	b.RemovePreds(func(p *ir.Block) bool { return !slices.Contains(p.Succs, b) })
	joint.JumpTo(b)
	for i, phi := range b.Phis() {
		phi.Args = append(phi.Args, merged[i])
	}
}
