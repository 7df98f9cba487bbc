package lower

import (
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

const (
	// minPreparedSize is the FrontSize from which it pays to prepare each function before it is copied.
	minPreparedSize = 20_000
	// hugeSize is where sizes and counts stop growing, so that their sums cannot wrap.
	hugeSize = 1 << 29
)

// body is what is worked out once for each function.
type body struct {
	*ir.Func             // the function itself, or its prepared copy
	order    []*ir.Block // those that can be reached, each after the blocks that dominate it
	loops    *ir.Loops   // of a prepared copy
	calls    []callSite
	ownSize  int
	size     int  // with its calls inlined
	barriers int  // likewise
	computes bool // it and its callees only compute, and use memory that is private, constant or given by pointer
}

type callSite struct {
	callee *body
	inLoop bool
}

func (f *body) isInLoop(b *ir.Block) bool { return f.loops != nil && f.loops.Of(b) != nil }

func (l *lowering) bodyOf(f *ir.Func) *body {
	if known, found := l.bodies[f]; found && known == nil {
		pass.Refuse("%s: function %q calls itself, which a kernel may not", f.Pos, f.Name)
	} else if found {
		return known
	}
	if len(f.Blocks) == 0 {
		pass.Refuse("%s: function %q is called but never defined", f.Pos, f.Name)
	}
	l.bodies[f] = nil
	this := &body{Func: f, computes: l.prepares && l.subroutines != nil}
	this.order, _ = f.ReversePostorder()
	if l.prepares {
		l.prepare(this)
	}
	this.ownSize = len(this.Vars) + this.Size()
	this.size = this.ownSize
	for v := range ir.Values(this.order) {
		this.computes = this.computes && computes(v)
		switch v.Op {
		case ir.OpBarrier:
			this.barriers++
		case ir.OpCall:
			callee := l.bodyOf(v.Aux.(*ir.Func))
			this.size, this.barriers = min(this.size+callee.size, hugeSize), this.barriers+callee.barriers
			this.computes = this.computes && callee.computes
			this.calls = append(this.calls, callSite{callee, this.isInLoop(v.Block)})
		}
	}
	if this.barriers > maxBarriers {
		pass.Refuse("%s: function %q has more than %d barriers once its calls are inlined: use a loop", f.Pos, f.Name,
			maxBarriers)
	}
	l.bodies[f] = this
	return this
}

// prepare gives a body a copy of its function in SSA form, with its calls still in it. That is about a third as large,
// and the work is not repeated for each call.
func (l *lowering) prepare(this *body) {
	f := &ir.Func{Name: this.Name, Params: this.Params, Results: this.Results, Library: this.Library, Pos: this.Pos}
	in := &inliner{lowering: l.forFunc(f), b: ir.NewBuilder(f.NewBlock()), shallow: true}
	it := &instance{library: f.Library, call: source.Pos{Line: 1}} // Each copy of a library function gets its own place.
	for i, t := range f.Params {
		it.args = append(it.args, in.b.EmitImm(ir.OpParam, t, uint64(i)))
	}
	results := in.copyFunc(this, it)
	in.b.Block.ReturnWith(results...)
	f.SortBlocks()
	fuse(f)
	promote(f)
	this.Func, this.order, this.loops = f, f.Blocks, ir.FindLoops(f)
}

// FrontSize is about how many operations of ir.StageFront a kernel has with all its calls inlined, up to a bound far
// past MaxValues.
func FrontSize(kernel *ir.Kernel) int { return sizeOf(kernel.Entry, map[*ir.Func]int{}) }

func sizeOf(f *ir.Func, known map[*ir.Func]int) int {
	size, found := known[f]
	if found {
		return size
	}
	size, known[f] = f.Size(), 0 // in case it calls itself
	for v := range ir.Values(f.Blocks) {
		if v.Op == ir.OpCall {
			size = min(size+sizeOf(v.Aux.(*ir.Func), known), hugeSize)
		}
	}
	known[f] = size
	return size
}
