package opt

import (
	"maps"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// maxTangled bounds the blocks of all tangles, each counted once for each way in. The code grows with that product.
const maxTangled = 200_000

// MakeReducible gives each cycle one way in. Where goto made several, they meet at a new header, which passes
// control on according to a variable.
func MakeReducible(f *ir.Func) {
	f.SortBlocks()
	loops := ir.FindLoops(f)
	if !loops.Irreducible {
		return
	}
	DemoteAll(f)
	setIn, original := make([][]*ir.Block, len(f.Vars)), f.NumBlocks()
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op == ir.OpVarSet {
				setIn[v.Imm] = append(setIn[v.Imm], b)
			}
		}
	}
	for size := 0; loops.Irreducible; loops = ir.FindLoops(f) {
		for _, t := range findTangles(loops.DomTree) {
			if size += len(t.entries) * len(t.blocks); size > maxTangled {
				panic(Refusal("its loops are entered at too many places, by goto or after a barrier: use a switch in one loop"))
			}
			for int(t.above.ID) >= original {
				t.above = loops.Parent(t.above)
			}
			resetBefore(t.above, t.blocks, setIn, loops.DomTree)
			joinEntries(f, t.entries)
		}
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

// tangle is a set of cycles with several entries.
type tangle struct {
	above           *ir.Block // the last block that dominates it
	blocks, entries []*ir.Block
}

// findTangles returns tangles that share no block. There is one at least if the function is irreducible.
func findTangles(dom *ir.DomTree) (tangles []tangle) {
	taken := map[*ir.Block]bool{}
	for _, b := range dom.Order {
		for _, p := range b.Preds {
			if taken[b] || dom.Rank(p) <= dom.Rank(b) || dom.Dominates(b, p) {
				continue
			}
			t := tangleAround(b, dom.Common(b, p), dom)
			if !slices.ContainsFunc(t.blocks, func(b *ir.Block) bool { return taken[b] }) {
				tangles = append(tangles, t)
			}
			for _, b := range t.blocks {
				taken[b] = true
			}
		}
	}
	return tangles
}

// tangleAround finds the cycles through start that stay below above.
func tangleAround(start, above *ir.Block, dom *ir.DomTree) tangle {
	reach := func(edges func(*ir.Block) []*ir.Block, allowed func(*ir.Block) bool) map[*ir.Block]bool {
		seen := map[*ir.Block]bool{}
		for work := []*ir.Block{start}; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if !seen[b] && allowed(b) {
				seen[b] = true
				work = append(work, edges(b)...)
			}
		}
		return seen
	}
	before := reach(func(b *ir.Block) []*ir.Block { return b.Preds }, func(b *ir.Block) bool { return b != above })
	inside := reach(func(b *ir.Block) []*ir.Block { return b.Succs }, func(b *ir.Block) bool { return before[b] })
	t := tangle{above: above, blocks: slices.SortedFunc(maps.Keys(inside), func(a, b *ir.Block) int { return dom.Rank(a) - dom.Rank(b) })}
	for _, b := range t.blocks {
		if slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return !inside[p] }) {
			t.entries = append(t.entries, b)
		}
	}
	return t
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
	if openEndlessLoops(f, loops, exit) {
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

// openEndlessLoops gives each loop that cannot be left an edge that is never taken, and reports whether there was
// any. The edge goes to the exit; in a group's code, to the header of the loop around, which keeps it in its batch.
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
