package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// MakeReducible gives each cycle one way in. Where goto made several, they meet at a new header, which passes
// control on according to a variable.
func MakeReducible(f *ir.Func) {
	f.SortBlocks()
	loops := ir.FindLoops(f)
	if !loops.Irreducible {
		return
	}
	demoteAll(f)
	setIn, original := make([][]*ir.Block, len(f.Vars)), f.NumBlocks()
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op == ir.OpVarSet {
				setIn[v.Imm] = append(setIn[v.Imm], b)
			}
		}
	}
	for ; loops.Irreducible; loops = ir.FindLoops(f) {
		above, blocks, entries := findTangle(f, loops.DomTree)
		for int(above.ID) >= original {
			above = loops.Parent(above)
		}
		resetBefore(above, blocks, setIn, loops.DomTree)
		joinEntries(f, entries)
	}
	ir.PromoteVars(f)
}

// resetBefore clears, at the start of above, the variables that blocks set and that are not in use there. The new
// header will have paths, never taken, on which they are read first; those must not keep older values alive.
func resetBefore(above *ir.Block, blocks []*ir.Block, setIn [][]*ir.Block, dom *ir.DomTree) {
	f, values, done := above.Func, above.Values, map[uint64]bool{}
	var unused []int
	for _, b := range blocks {
		for _, v := range b.Values {
			if v.Op == ir.OpVarSet && int(v.Imm) < len(setIn) && !done[v.Imm] {
				done[v.Imm] = true
				if !slices.ContainsFunc(setIn[v.Imm], func(set *ir.Block) bool { return !dom.Dominates(above, set) }) {
					unused = append(unused, int(v.Imm))
				}
			}
		}
	}
	above.Values = nil
	for _, variable := range unused {
		ir.NewBuilder(above).Set(variable, f.Const(f.Vars[variable].Type, 0))
	}
	above.Values = append(above.Values, values...)
}

// findTangle returns the first tangle of cycles that has several entries, and the last block that dominates it.
func findTangle(f *ir.Func, dom *ir.DomTree) (above *ir.Block, blocks, entries []*ir.Block) {
	var start *ir.Block
	for _, b := range dom.Order {
		for _, p := range b.Preds {
			if start == nil && dom.Rank(p) > dom.Rank(b) && !dom.Dominates(b, p) {
				start, above = b, dom.Common(b, p)
			}
		}
	}
	reach := func(edges func(*ir.Block) []*ir.Block) []bool {
		seen := make([]bool, f.NumBlocks())
		for work := []*ir.Block{start}; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if !seen[b.ID] && b != above && dom.Dominates(above, b) {
				seen[b.ID] = true
				work = append(work, edges(b)...)
			}
		}
		return seen
	}
	forward := reach(func(b *ir.Block) []*ir.Block { return b.Succs })
	backward := reach(func(b *ir.Block) []*ir.Block { return b.Preds })
	outside := func(b *ir.Block) bool { return !forward[b.ID] || !backward[b.ID] }
	for _, b := range dom.Order {
		if outside(b) {
			continue
		}
		if blocks = append(blocks, b); slices.ContainsFunc(b.Preds, outside) {
			entries = append(entries, b)
		}
	}
	return above, blocks, entries
}

func joinEntries(f *ir.Func, entries []*ir.Block) {
	target := f.NewVar("", ir.I32)
	header := f.NewBlock()
	header.Pos = entries[0].Pos
	for i, entry := range entries {
		for _, pred := range slices.Clone(entry.Preds) {
			edge := pred.SplitEdge(slices.Index(pred.Succs, entry))
			ir.NewBuilder(edge).Set(target, f.Int(ir.I32, int64(i)))
			edge.JumpTo(header)
		}
		entry.Preds = nil
	}
	b := ir.NewBuilder(header)
	Dispatch(b, b.Get(target), entries, nil)
}

// Dispatch ends b's block with branches to the target whose key equals key, or else to the last.
// Without keys, they count from 0.
func Dispatch(b *ir.Builder, key *ir.Value, targets []*ir.Block, keys []int) {
	last := len(targets) - 1
	for i, target := range targets[:last] {
		if keys != nil {
			i = keys[i]
		}
		rest := b.NewBlock()
		rest.Pos = b.Block.Pos
		b.Block.BranchTo(b.Op(ir.OpEq, key, b.Int(ir.I32, int64(i))), target, rest)
		b.Block = rest
	}
	b.Block.JumpTo(targets[last])
}

// Normalize gives a reducible function one returning block, and each loop a way out, one preheader and one latch,
// which both end in a jump. It returns the loops.
func Normalize(f *ir.Func) *ir.Loops {
	f.SortBlocks()
	exit := joinReturns(f)
	loops := ir.FindLoops(f)
	for openEndlessLoop(f, loops, exit) {
		loops = ir.FindLoops(f)
	}
	blocks := f.NumBlocks()
	for _, loop := range loops.All {
		entering := slices.DeleteFunc(slices.Clone(loop.Header.Preds), func(p *ir.Block) bool {
			return slices.Contains(loop.Latches, p)
		})
		joinEdges(loop.Header, entering)
		joinEdges(loop.Header, loop.Latches)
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

// openEndlessLoop gives one loop that cannot be left an edge that is never taken, back to where control would have
// gone had it passed the loop by. That keeps the loop among its neighbours in the layout.
func openEndlessLoop(f *ir.Func, loops *ir.Loops, exit *ir.Block) bool {
	ends := make([]bool, f.NumBlocks())
	for work := []*ir.Block{exit}; len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if !ends[b.ID] {
			ends[b.ID] = true
			work = append(work, b.Preds...)
		}
	}
	i := slices.IndexFunc(loops.All, func(loop *ir.Loop) bool { return !ends[loop.Header.ID] })
	if i < 0 {
		return false
	}
	header, target := loops.All[i].Header, exit
	for b := header; b != nil; b = loops.Parent(b) {
		if i := slices.IndexFunc(b.Succs, func(s *ir.Block) bool { return ends[s.ID] }); i >= 0 {
			target = b.Succs[i]
			break
		}
	}
	rest := header.SplitAt(len(header.Phis()))
	header.BranchTo(ir.NewBuilder(header).Emit(ir.OpNever, ir.Bool), target, rest)
	for _, phi := range target.Phis() {
		phi.Args = append(phi.Args, f.Const(phi.Type, 0))
	}
	return true
}

// joinEdges makes the edges from preds reach b through one block that ends in a jump.
func joinEdges(b *ir.Block, preds []*ir.Block) {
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

// Preheader is the block that leads into a loop of a normalized function.
func Preheader(loop *ir.Loop) *ir.Block {
	return loop.Header.Preds[1-loop.Header.PredIndex(loop.Latches[0])]
}
