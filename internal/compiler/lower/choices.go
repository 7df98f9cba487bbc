package lower

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

const (
	maxChoices  = 8   // the pointers that one access is spread over
	maxDistance = 500 // the operations that a load is moved past
)

// spreadChoices turns an access through a choice of pointers into one through each, if one is to a fixed place in
// private memory. That place can then become a value. Unoptimised C++ makes such a choice in each std::min.
//
//	x = *(c ? &a : p);
//	=>
//	if (c) x = a; else x = *p;
func spreadChoices(f *ir.Func) (changed bool) {
	if !ir.ContainsFunc(f.Blocks, isChoice) {
		return false
	}
	dom := ir.Dominators(f)
	choices, spread := map[*ir.Value][]*ir.Value{}, map[*ir.Value]bool{}
	var early []*ir.Value
	for v := range ir.Values(f.Blocks) {
		if isChoice(v) {
			choices[v] = choicesOf(v, choices, dom)
		} else if v.Op == ir.OpLoad || v.Op == ir.OpStore {
			pointers := choices[baseOf(v.Args[0])]
			isAtHand := func(p *ir.Value) bool { return p.IsConst() || isFixed(p) || dom.Dominates(p.Block, v.Block) }
			if mayLoadEarly(v, pointers) {
				early = append(early, v)
			} else if slices.ContainsFunc(pointers, isFixed) && lists.All(pointers, isAtHand) {
				spread[v] = true
			}
		}
	}
	if early != nil {
		loadEarly(f, early)
	} else if len(spread) > 0 {
		branchAtAccesses(f, choices, spread)
	}
	return early != nil || len(spread) > 0
}

// mayLoadEarly reports whether a load through a phi gives the same, and cannot fault, if it is made before the phi.
func mayLoadEarly(load *ir.Value, pointers []*ir.Value) bool {
	isWhole := func(p *ir.Value) bool {
		object, _ := p.Aux.(*ir.Object)
		return p.Op == ir.OpAddress && object.Space == ir.Private && object.Size == load.AccessBytes()
	}
	phi, block := load.Args[0], load.Block
	if load.Op != ir.OpLoad || load.Count > 1 || load.Flags&ir.Volatile != 0 || phi.Op != ir.OpPhi || pointers == nil ||
		!lists.All(pointers, isWhole) {
		return false
	}
	mayWrite := func(v *ir.Value) bool {
		if v.Op != ir.OpStore {
			return v.Op != ir.OpLoad && v.Effect() == ir.Writes
		}
		to := baseOf(v.Args[0])
		return to.Op != ir.OpAddress || slices.ContainsFunc(pointers, func(p *ir.Value) bool { return p.Aux == to.Aux })
	}
	for left := maxDistance; ; block = block.Preds[0] {
		if left -= 1 + len(block.Values); left < 0 {
			return false
		}
		between := block.Values
		if block == load.Block {
			between = between[:slices.Index(between, load)]
		}
		if slices.ContainsFunc(between, mayWrite) || block != phi.Block && len(block.Preds) != 1 {
			return false
		} else if block == phi.Block {
			return true
		}
	}
}

// loadEarly moves loads into the predecessors of their phis. Unlike a branch at the load, that keeps the shape in which
// the optimiser sees a minimum.
func loadEarly(f *ir.Func, loads []*ir.Value) {
	merged := map[*ir.Value]*ir.Value{}
	for _, load := range loads {
		phi := load.Args[0]
		own := f.NewValue(ir.OpPhi, load.Mem.Type())
		for i, pred := range phi.Block.Preds {
			b := ir.NewBuilder(pred)
			b.At = load.Pos
			own.Args = append(own.Args, b.Load(load.Mem, 1, phi.Args[i], load.Access(), 0)[0])
		}
		own.Block, own.Pos, merged[load], load.Flags = phi.Block, load.Pos, own, 0
		phi.Block.Values = slices.Insert(phi.Block.Values, 0, own)
	}
	for v := range ir.Values(f.Blocks) {
		if v.Op == ir.OpExtract && merged[v.Args[0]] != nil {
			v.ReplaceWith(merged[v.Args[0]])
		}
	}
	f.Cleanup()
}

func branchAtAccesses(f *ir.Func, choices map[*ir.Value][]*ir.Value, spread map[*ir.Value]bool) {
	tags := map[*ir.Value]*ir.Value{} // the ID of the pointer that was chosen
	tagOf := func(p *ir.Value) *ir.Value {
		if p.Type == ir.Bool {
			return p
		}
		return cmp.Or(tags[p], f.Int(ir.I32, int64(p.ID)))
	}
	build.Replace(f, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		if choices[v] != nil {
			tags[v] = b.Emit(v.Op, ir.I32, lists.Map(v.Args, tagOf)...)
		}
		if !spread[v] {
			return nil, false
		}
		choice := baseOf(v.Args[0])
		keys := lists.Map(choices[choice], func(p *ir.Value) int32 { return p.ID })
		return choose(b, tags[choice], keys, func(key int32) []*ir.Value {
			pointer := choices[choice][slices.Index(keys, key)]
			if isFixed(pointer) {
				start := b.Block.Append(b.CopyValue(baseOf(pointer)))
				pointer = rebase(b, pointer, start)
			}
			if pointer = rebase(b, v.Args[0], pointer); v.Op == ir.OpLoad {
				return b.Load(v.Mem, int(v.Count), pointer, v.Access(), v.Flags)
			}
			b.Store(v.Mem, pointer, v.Args[1:], v.Access(), v.Flags)
			return nil
		}), true
	})
	f.Cleanup()
}

func isChoice(v *ir.Value) bool { return v.Type == ir.Ptr && (v.Op == ir.OpPhi || v.Op == ir.OpSelect) }

// choicesOf lists the pointers that v chooses among, or gives nil if they are many or come from another iteration.
func choicesOf(v *ir.Value, known map[*ir.Value][]*ir.Value, dom *ir.DomTree) (pointers []*ir.Value) {
	isLater := func(pred *ir.Block) bool { return dom.Rank(pred) >= dom.Rank(v.Block) }
	if v.Op == ir.OpPhi && (len(v.Args) > maxChoices || slices.ContainsFunc(v.Block.Preds, isLater)) {
		return nil
	}
	for _, arg := range v.Args {
		if known[arg] != nil {
			pointers = append(pointers, known[arg]...)
		} else if arg.Type == ir.Ptr {
			pointers = append(pointers, arg)
		}
	}
	if pointers = lists.Unique(pointers); len(pointers) > maxChoices {
		return nil
	}
	return pointers
}

func isFixedStep(v *ir.Value) bool {
	return v.Op == ir.OpPtrField || v.Op == ir.OpPtrAdd && v.Args[1].IsConst()
}

// baseOf takes up to a few fixed steps off a pointer.
func baseOf(pointer *ir.Value) *ir.Value {
	for steps := 0; steps < 16 && isFixedStep(pointer); steps++ {
		pointer = pointer.Args[0]
	}
	return pointer
}

// isFixed reports whether a pointer is to a fixed place in private memory.
func isFixed(pointer *ir.Value) bool {
	base := baseOf(pointer)
	return base.Op == ir.OpAddress && base.Aux.(*ir.Object).Space == ir.Private
}

// rebase appends the steps that baseOf takes off a pointer, from another start.
func rebase(b *ir.Builder, pointer, start *ir.Value) *ir.Value {
	var steps []*ir.Value
	for base := baseOf(pointer); pointer != base; pointer = pointer.Args[0] {
		steps = append(steps, pointer)
	}
	for _, step := range slices.Backward(steps) {
		c := b.Block.Append(b.CopyValue(step))
		c.Args[0], start = start, c
	}
	return start
}
