package ir

import "slices"

// Cleanup brings f back to its plain form after a change: blocks that cannot be reached are gone and the rest
// are in reverse postorder, replaced values are gone, and so are unused values that have no effect.
func (f *Func) Cleanup() {
	f.SortBlocks()
	live := make([]bool, f.NumValues())
	var work []*Value
	use := func(v *Value) *Value {
		if v.Op == OpCopy {
			v = v.Resolve()
		}
		if !live[v.ID] {
			live[v.ID] = true
			work = append(work, v)
		}
		return v
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Effect() == Writes {
				use(v)
			}
		}
		if b.Cond != nil {
			b.Cond = use(b.Cond)
		}
		for i, v := range b.Results {
			b.Results[i] = use(v)
		}
		for len(work) > 0 {
			v := work[len(work)-1]
			work = work[:len(work)-1]
			for i, arg := range v.Args {
				if used := use(arg); used != arg {
					v.Args[i] = used
				}
			}
		}
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return !live[v.ID] })
	}
}

// SortBlocks drops the blocks that cannot be reached and puts the rest in reverse postorder, with a branch's
// first target before its second, unless only the first is cold.
func (f *Func) SortBlocks() {
	order, seen := f.ReversePostorder()
	if len(order) < len(f.Blocks) {
		for _, b := range order {
			b.RemovePreds(func(p *Block) bool { return !seen[p.ID] })
		}
	}
	f.Blocks = order
}

// ReversePostorder lists the blocks that can be reached, and marks them by their IDs. It does not change f.
func (f *Func) ReversePostorder() (order []*Block, seen []bool) {
	type visit struct {
		block *Block
		left  int
	}
	seen = make([]bool, f.NumBlocks())
	order = make([]*Block, 0, len(f.Blocks))
	stack := []visit{{f.Entry(), len(f.Entry().Succs)}}
	seen[f.Entry().ID] = true
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			order = append(order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		top.left--
		next := top.block.Succs[top.left]
		if succs := top.block.Succs; len(succs) == 2 && succs[0].Cold && !succs[1].Cold {
			next = succs[1-top.left]
		}
		if !seen[next.ID] {
			seen[next.ID] = true
			stack = append(stack, visit{next, len(next.Succs)})
		}
	}
	slices.Reverse(order)
	return order, seen
}
