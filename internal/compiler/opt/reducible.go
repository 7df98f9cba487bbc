package opt

import (
	"maps"
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxIrreducible bounds the blocks of all regions, each counted once for each way in. The code grows with that product.
const maxIrreducible = 200_000

// MakeReducible gives each cycle one way in. Where goto made several, they meet at a new header, which passes
// control on according to a variable.
//
//	if (c) goto b; a: f(); b: g(); goto a;
//	=>
//	to = c; for (;; to = 0) { if (!to) f(); g(); }
func MakeReducible(f *ir.Func) {
	f.SortBlocks()
	loops := ir.FindLoops(f)
	if !loops.Irreducible {
		return
	}
	build.DemoteAll(f)
	setIn, original := make([][]*ir.Block, len(f.Vars)), f.NumBlocks()
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op == ir.OpVarSet {
				setIn[v.Imm] = append(setIn[v.Imm], b)
			}
		}
	}
	for size := 0; loops.Irreducible; loops = ir.FindLoops(f) {
		for _, r := range findRegions(loops.DomTree) {
			if size += len(r.entries) * len(r.blocks); size > maxIrreducible {
				pass.Refuse("its loops are entered at too many places, by goto or after a barrier: use a switch in one loop")
			}
			for int(r.above.ID) >= original {
				r.above = loops.Parent(r.above)
			}
			resetBefore(r.above, r.blocks, setIn, loops.DomTree)
			joinEntries(f, r.entries)
		}
	}
	ir.PromoteVars(f)
}

// resetBefore clears, at the start of above, the variables that blocks set and that are not in use there. The new
// header will have paths, never taken, on which they are read first; those must not keep older values alive.
func resetBefore(above *ir.Block, blocks []*ir.Block, setIn [][]*ir.Block, dom *ir.DomTree) {
	f, values, done := above.Func, above.Values, map[uint64]bool{}
	var unused []int
	for v := range ir.Values(blocks) {
		if v.Op == ir.OpVarSet && int(v.Imm) < len(setIn) && !done[v.Imm] {
			done[v.Imm] = true
			if !slices.ContainsFunc(setIn[v.Imm], func(set *ir.Block) bool { return !dom.Dominates(above, set) }) {
				unused = append(unused, int(v.Imm))
			}
		}
	}
	above.Values = nil
	for _, variable := range unused {
		ir.NewBuilder(above).Set(variable, f.Const(f.Vars[variable].Type, 0))
	}
	above.Values = append(above.Values, values...)
}

// region is an irreducible loop: a set of cycles with several entries.
type region struct {
	above           *ir.Block // the last block that dominates it
	blocks, entries []*ir.Block
}

// findRegions returns regions that share no block. There is one at least if the function is irreducible.
func findRegions(dom *ir.DomTree) (regions []region) {
	taken := map[*ir.Block]bool{}
	for _, b := range dom.Order {
		for _, p := range b.Preds {
			if taken[b] || dom.Rank(p) <= dom.Rank(b) || dom.Dominates(b, p) {
				continue
			}
			r := regionAround(b, dom.Common(b, p), dom)
			if !slices.ContainsFunc(r.blocks, func(b *ir.Block) bool { return taken[b] }) {
				regions = append(regions, r)
			}
			for _, b := range r.blocks {
				taken[b] = true
			}
		}
	}
	return regions
}

// regionAround finds the cycles through start that stay below above.
func regionAround(start, above *ir.Block, dom *ir.DomTree) region {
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
	r := region{above: above,
		blocks: slices.SortedFunc(maps.Keys(inside), func(a, b *ir.Block) int { return dom.Rank(a) - dom.Rank(b) })}
	for _, b := range r.blocks {
		if slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return !inside[p] }) {
			r.entries = append(r.entries, b)
		}
	}
	return r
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
	build.Dispatch(b, b.Get(target), entries, nil)
}
