package golang

// What is worked out about a function's SSA form before it is lowered.

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// ssaCache keeps what has been worked out, since a function may be inlined many times.
type ssaCache struct {
	flows    map[*ssa.Function]*flow
	readOnly map[ssa.Value]bool
}

// flow is the shape of a function's control flow. Its tables go by a block's index.
type flow struct {
	order    []*ssa.BasicBlock // each after those that lead to it, but for the ways back in loops
	isHeader []bool
	depths   []int // how many loops each block is in
}

func (c *ssaCache) flowOf(function *ssa.Function) *flow {
	if known := c.flows[function]; known != nil {
		return known
	}
	count := len(function.Blocks)
	f := &flow{isHeader: make([]bool, count), depths: make([]int, count)}
	seen, open, latches := make([]bool, count), make([]bool, count), make([][]*ssa.BasicBlock, count)
	var visit func(b *ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		seen[b.Index], open[b.Index] = true, true
		for _, next := range slices.Backward(b.Succs) {
			if open[next.Index] {
				f.isHeader[next.Index], latches[next.Index] = true, append(latches[next.Index], b)
			} else if !seen[next.Index] {
				visit(next)
			}
		}
		open[b.Index], f.order = false, append(f.order, b)
	}
	visit(function.Blocks[0])
	slices.Reverse(f.order)
	for header, ends := range latches {
		if ends != nil {
			f.deepen(function.Blocks[header], ends)
		}
	}
	c.flows[function] = f
	return f
}

// deepen counts one loop, which is the blocks that reach its latches without passing its header.
func (f *flow) deepen(header *ssa.BasicBlock, work []*ssa.BasicBlock) {
	inside := map[*ssa.BasicBlock]bool{header: true}
	f.depths[header.Index]++
	for ; len(work) > 0; work = work[1:] {
		if b := work[0]; !inside[b] {
			inside[b], work = true, append(work, b.Preds...)
			f.depths[b.Index]++
		}
	}
}

// onlyStore returns the store that gives a variable the value which it then keeps, or nil. Such a variable needs no
// memory. Most receivers, parameters and captured variables are of this sort.
func (c *ssaCache) onlyStore(variable *ssa.Alloc) *ssa.Store {
	var first *ssa.Store
	for _, use := range *variable.Referrers() {
		if store, ok := use.(*ssa.Store); ok && first == nil && store.Addr == variable && store.Block() == variable.Block() {
			first = store
		} else if !c.onlyReads(use, variable) {
			return nil
		}
	}
	if first == nil {
		return nil
	}
	instructions := variable.Block().Instrs
	for _, in := range instructions[slices.Index(instructions, ssa.Instruction(variable)):] {
		if in == first {
			break
		} else if slices.Contains(*variable.Referrers(), in) {
			return nil
		}
	}
	return first
}

// isOnlyRead reports whether an address is neither written through nor kept.
func (c *ssaCache) isOnlyRead(address ssa.Value) bool {
	answer, known := c.readOnly[address]
	if !known {
		c.readOnly[address] = false // for a recursion, which is refused later
		answer = !slices.ContainsFunc(*address.Referrers(),
			func(use ssa.Instruction) bool { return !c.onlyReads(use, address) })
		c.readOnly[address] = answer
	}
	return answer
}

func (c *ssaCache) onlyReads(use ssa.Instruction, address ssa.Value) bool {
	switch use := use.(type) {
	case *ssa.UnOp:
		return use.Op == token.MUL
	case *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Slice:
		return c.isOnlyRead(use.(ssa.Value))
	case *ssa.MakeClosure:
		for i, bound := range use.Bindings {
			if bound == address && !c.isOnlyRead(use.Fn.(*ssa.Function).FreeVars[i]) {
				return false
			}
		}
		return true
	case *ssa.Call:
		if builtin, ok := use.Call.Value.(*ssa.Builtin); ok {
			return builtin.Name() == "len" || builtin.Name() == "cap" || builtin.Name() == "copy" && use.Call.Args[0] != address
		}
		callee := use.Call.StaticCallee()
		for i, arg := range use.Call.Args {
			if arg == address && (callee == nil || len(callee.Blocks) == 0 || !c.isOnlyRead(callee.Params[i])) {
				return false
			}
		}
		return true
	}
	return false
}
