package lower

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

type inliner struct {
	*lowering
	b      *ir.Builder
	bodies map[*ir.Func]*body
}

// body is what is worked out once for each function.
type body struct {
	order    []*ir.Block // those that can be reached, each after the blocks that dominate it
	size     int         // with its calls inlined; -1 while that is being added up
	barriers int         // with its calls inlined
}

// instance is one copy of a function.
type instance struct {
	args     []*ir.Value
	call     source.Pos // for a library function, the place of the call in the user's code
	library  bool
	cold     bool // the call is rarely made
	firstVar uint64
	values   []*ir.Value // copies, by the original's ID
	heads    []*ir.Block // where each block's copy starts and, after the calls in it, ends
	tails    []*ir.Block
	tuples   map[*ir.Value][]*ir.Value // the results of calls
	lastLoad source.Pos
}

// inline copies the kernel into the unit's function, and each callee in place of its call. The size is added up first,
// so a program that would grow exponentially is refused before any of it is copied.
//
//	y = square(x);
//	=>
//	y = x * x;
func (l *lowering) inline() {
	in := &inliner{lowering: l, bodies: map[*ir.Func]*body{}}
	in.measure(l.kernel.Entry)
	in.b = ir.NewBuilder(l.Func.NewBlock())
	in.copyFunc(l.kernel.Entry, &instance{})
	in.b.Block.ReturnWith()
	l.Func.SortBlocks()
}

func (in *inliner) measure(f *ir.Func) {
	if known := in.bodies[f]; known != nil {
		if known.size < 0 {
			pass.Refuse("%s: function %q calls itself, which a kernel may not", f.Pos, f.Name)
		}
		return
	}
	if len(f.Blocks) == 0 {
		pass.Refuse("%s: function %q is called but never defined", f.Pos, f.Name)
	}
	order, _ := f.ReversePostorder()
	this := &body{order: order, size: -1}
	in.bodies[f] = this
	size := len(f.Vars)
	for _, b := range this.order {
		size += 1 + len(b.Values)
		for _, v := range b.Values {
			if v.Op == ir.OpBarrier {
				this.barriers++
			}
			if v.Op != ir.OpCall {
				continue
			}
			in.measure(v.Aux.(*ir.Func))
			callee := in.bodies[v.Aux.(*ir.Func)]
			size, this.barriers = size+callee.size, this.barriers+callee.barriers
		}
	}
	if this.barriers > maxBarriers {
		pass.Refuse("%s: function %q has more than %d barriers once its calls are inlined: use a loop", f.Pos, f.Name,
			maxBarriers)
	}
	this.size = size
	if size > MaxValues {
		pass.Refuse("%s: function %q has more than %d operations once its calls are inlined", f.Pos, f.Name, MaxValues)
	}
}

// copyFunc copies f to the end of the builder's block, leaves the builder where f returns to, and gives its results.
func (in *inliner) copyFunc(f *ir.Func, it *instance) []*ir.Value {
	order := in.bodies[f].order
	it.firstVar = uint64(len(in.Func.Vars))
	in.Func.Vars = append(in.Func.Vars, f.Vars...)
	it.values = make([]*ir.Value, f.NumValues())
	blocks := make([]*ir.Block, 2*f.NumBlocks())
	it.heads, it.tails = blocks[:f.NumBlocks()], blocks[f.NumBlocks():]
	var returns []*ir.Block
	for i, b := range order {
		if i > 0 {
			in.b.Block = in.Func.NewBlock()
			in.b.Block.Cold, in.b.Block.Unroll, in.b.Block.Pos = b.Cold || it.cold, b.Unroll, it.place(b.Pos)
		}
		it.heads[b.ID] = in.b.Block
		for _, v := range b.Values {
			it.values[v.ID] = in.copyValue(v, it)
		}
		it.tails[b.ID] = in.b.Block
		if b.Kind == ir.Return {
			returns = append(returns, b)
		}
	}
	for _, b := range order {
		in.connect(b, it)
	}
	return in.joinReturns(f, returns, it)
}

func (it *instance) place(pos source.Pos) source.Pos {
	if it.library {
		return it.call
	}
	return pos
}

func (in *inliner) mapped(v *ir.Value, it *instance) *ir.Value {
	for v.Op == ir.OpCopy {
		v = v.Args[0]
	}
	if v.IsFloating() {
		return in.Func.Const(v.Type, v.Imm)
	}
	return it.values[v.ID]
}

func (in *inliner) copyValue(v *ir.Value, it *instance) *ir.Value {
	in.b.At = it.place(v.Pos)
	switch v.Op {
	case ir.OpCopy:
		return nil
	case ir.OpPhi:
		return in.b.Emit(ir.OpPhi, v.Type)
	case ir.OpParam:
		return in.passed(it.args[v.Imm])
	case ir.OpCall:
		in.copyCall(v, it)
		return nil
	case ir.OpExtract:
		if v.Args[0].Op == ir.OpCall {
			return in.passed(it.tuples[v.Args[0]][v.Imm])
		}
	case ir.OpUninit:
		if in.level != check.All || it.library {
			return in.Func.Const(v.Type, 0)
		}
	case ir.OpForget:
		if in.level != check.All || it.library {
			return nil
		}
	case ir.OpInput:
		if input := ir.UnpackInput(v.Imm); input.Kind == ir.InputValue &&
			in.kernel.Params[input.Index].Kind == ir.ParamSampler {
			return in.Func.Const(v.Type, in.launch.Input(in.kernel, input))
		}
	}
	c := in.Func.CopyValue(v)
	c.Pos = in.b.At
	for i, arg := range c.Args {
		c.Args[i] = in.mapped(arg, it)
	}
	in.adjust(c, it)
	return in.b.Block.Append(c)
}

// passed keeps a product that goes into or out of a function from being fused, as it is in another expression.
func (in *inliner) passed(v *ir.Value) *ir.Value {
	if v.Op == ir.OpFMul {
		v.Flags &^= ir.Fusable
	}
	return v
}

// adjust makes a copied value belong to its instance, and adds the checks that must precede the removal of dead code.
func (in *inliner) adjust(v *ir.Value, it *instance) {
	switch v.Op {
	case ir.OpVarGet, ir.OpVarSet:
		v.Imm += it.firstVar
	case ir.OpBarrier:
		v.Aux = &ir.Site{Kind: check.BarrierDivergence, Pos: v.Pos}
	case ir.OpLoad:
		// A read whose value is not used is still checked. Of the many that copy one struct, the first will do.
		if in.level != check.Off && v.Pos != it.lastLoad {
			v.Flags |= ir.Checked
		}
		it.lastLoad = v.Pos
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		if in.level == check.All && !it.library {
			isZero := in.b.Op(ir.OpEq, v.Args[1], in.Func.Const(v.Type, 0))
			build.Fault(in.b, isZero, &ir.Site{Kind: check.DivisionByZero, Pos: v.Pos})
		}
	}
}

func (in *inliner) copyCall(call *ir.Value, it *instance) {
	callee := call.Aux.(*ir.Func)
	inner := &instance{call: in.b.At, library: callee.Library ||
		it.library, cold: in.b.Block.Cold, args: make([]*ir.Value, len(call.Args))}
	for i, arg := range call.Args {
		inner.args[i] = in.mapped(arg, it)
	}
	if it.tuples == nil {
		it.tuples = map[*ir.Value][]*ir.Value{}
	}
	if in.level == check.All && isAsync(callee) && !it.library {
		it.tuples[call] = in.noteAsync(callee, inner.args)
		in.copyFunc(callee, inner)
		return
	}
	it.tuples[call] = in.copyFunc(callee, inner)
}

// connect gives the copy of b its edges and its phis' arguments.
func (in *inliner) connect(b *ir.Block, it *instance) {
	head, tail := it.heads[b.ID], it.tails[b.ID]
	for i, pred := range b.Preds {
		if it.tails[pred.ID] == nil {
			continue
		}
		head.Preds = append(head.Preds, it.tails[pred.ID])
		for _, phi := range b.Phis() {
			c := it.values[phi.ID]
			c.Args = append(c.Args, in.mapped(phi.Args[i], it))
		}
	}
	if b.Kind == ir.Return {
		return
	}
	// An entry block's copy continues the caller's block, which may head a loop and so must keep its place.
	if tail != head || !tail.Pos.IsKnown() {
		tail.Pos = it.place(b.Pos)
	}
	tail.Kind, tail.Library, tail.Succs = b.Kind, it.library, make([]*ir.Block, len(b.Succs))
	for i, s := range b.Succs {
		tail.Succs[i] = it.heads[s.ID]
	}
	if b.Cond != nil {
		tail.Cond = in.mapped(b.Cond, it)
	}
}

func (in *inliner) joinReturns(f *ir.Func, returns []*ir.Block, it *instance) []*ir.Value {
	results := make([]*ir.Value, len(f.Results))
	if len(returns) == 1 {
		in.b.Block = it.tails[returns[0].ID]
		in.b.Block.Cold = it.cold
		for i := range results {
			results[i] = in.mapped(returns[0].Results[i], it)
		}
		return results
	}
	in.b.Block, in.b.At = in.Func.NewBlock(), it.call
	in.b.Block.Cold = it.cold
	for i, t := range f.Results {
		results[i] = in.b.Emit(ir.OpPhi, t)
	}
	for _, b := range returns {
		it.tails[b.ID].JumpTo(in.b.Block)
		for i, phi := range results {
			phi.Args = append(phi.Args, in.mapped(b.Results[i], it))
		}
	}
	return results
}
