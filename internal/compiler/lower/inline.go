package lower

import (
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

// inliner copies functions into its unit's.
type inliner struct {
	*lowering
	b *ir.Builder
	// shallow leaves calls as they are, to prepare a body.
	shallow bool
	copies  map[*body]copies // nil unless some calls may stay calls
	copied  int              // operations
	called  uint64           // the cost of the calls that stay

	standIns map[*ir.Object]int // of the subroutine that is being made
}

// instance is one copy of a function.
type instance struct {
	args     []*ir.Value
	call     source.Pos       // for a library function, the place of the call in the user's code
	inlining *source.Inlining // for the user's own functions, other than the kernel
	library  bool
	meeting  string // what findings call its barriers, if not that
	cold     bool   // the call is rarely made
	inLoop   bool
	converts bool // it is a built-in conversion that does not saturate
	isNamed  bool // it is, or is within, a built-in whose results get an ir.OpReturned
	firstVar uint64
	values   []*ir.Value // copies, by the original's ID
	heads    []*ir.Block // where each block's copy starts and, after the calls in it, ends
	tails    []*ir.Block
	tuples   map[*ir.Value][]*ir.Value // the results of calls
	reads    readRun
}

// inline copies the kernel into the unit's function, and each callee in place of its call.
//
//	y = square(x);
//	=>
//	y = x * x;
func (l *lowering) inline() {
	l.bodies, l.prepares = map[*ir.Func]*body{}, l.AsIfLarge || FrontSize(l.kernel) >= minPreparedSize
	entry := l.bodyOf(l.kernel.Entry)
	in := l.newInliner(entry)
	in.copyFunc(entry, &instance{})
	in.b.Block.ReturnWith()
	l.Func.SortBlocks()
	l.describeRange()
}

// newInliner is for copying root. If every call is to be inlined, the size is known, so a program that would grow
// exponentially is refused before any of it is copied.
func (l *lowering) newInliner(root *body) *inliner {
	in := &inliner{lowering: l, b: ir.NewBuilder(l.Func.NewBlock())}
	if l.subroutines != nil && (l.AsIfLarge || root.size >= minCallerSize) {
		in.copies = countCopies(root)
	} else if root.size > MaxValues {
		l.refuseSize()
	}
	return in
}

func (l *lowering) refuseSize() {
	pass.Refuse("%s: function %q has more than %d operations once its calls are inlined", l.Func.Pos, l.Func.Name,
		MaxValues)
}

// copyFunc copies a body to the end of the builder's block, leaves the builder where it returns, and gives its results.
func (in *inliner) copyFunc(from *body, it *instance) []*ir.Value {
	f, order := from.Func, from.order
	if in.copied += from.ownSize; in.copied > MaxValues && in.copies != nil {
		in.refuseSize()
	}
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
			if v.Op == ir.OpCall {
				in.copyCall(v, it, from.isInLoop(b))
			} else {
				it.values[v.ID] = in.copyValue(v, it)
			}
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
	return it.inlining.Place(pos)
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
		if input := ir.UnpackInput(v.Imm); input.Kind == ir.InputValue && in.launch != nil &&
			in.kernel.Params[input.Index].Kind == ir.ParamSampler {
			return in.Func.Const(v.Type, in.launch.Input(in.kernel, input))
		} else if input.Kind == ir.InputSubGroupSize {
			return in.Func.Const(v.Type, uint64(in.kernel.SubGroupLanes()))
		} else if input.Kind == ir.InputRequiredSubGroupSize {
			return in.Func.Const(v.Type, uint64(in.kernel.SubGroupSize))
		}
	}
	c := in.Func.CopyValue(v)
	c.Pos = in.b.At
	for i, arg := range c.Args {
		c.Args[i] = in.mapped(arg, it)
	}
	if c.Flags&ir.Fits != 0 {
		in.checkFit(c, v, it)
	}
	in.adjust(c, v, it)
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
func (in *inliner) adjust(v, original *ir.Value, it *instance) {
	switch v.Op {
	case ir.OpVarGet, ir.OpVarSet:
		v.Imm += it.firstVar
	case ir.OpAddress:
		if object := v.Aux.(*ir.Object); object.Address != 0 {
			v.Aux = lists.Find(in.kernel.Params, func(p ir.Param) bool { return p.Variable == object }).Object
		}
	case ir.OpBarrier:
		v.Aux = &ir.Site{Kind: check.BarrierDivergence, Pos: v.Pos, Note: it.meeting}
	case ir.OpSubGroupShuffle, ir.OpSubGroupBallot, ir.OpSubGroupPartition, ir.OpSubGroupBarrier:
		v.Imm = uint64(in.kernel.SubGroupLanes())
	case ir.OpLoad:
		if in.level != check.Off && in.shallow == in.prepares {
			it.reads.keep(v, original)
		}
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		if in.level == check.All && !it.library && in.shallow == in.prepares { // a prepared body has it already
			isZero := in.b.Op(ir.OpEq, v.Args[1], in.Func.Const(v.Type, 0))
			build.Fault(in.b, isZero, &ir.Site{Kind: check.DivisionByZero, Pos: v.Pos})
		}
	}
}

// readRun is the latest of the reads that one place in the source makes at rising offsets from one pointer.
type readRun struct {
	base, original *ir.Value
	offset         int64
	end            *ir.Value // the latest read's copy, unless it is also the first
}

// keep has a read checked even if its value is not used. Of the many that copy one struct, the two ends will do.
func (r *readRun) keep(load, original *ir.Value) {
	load.Flags |= ir.Checked
	base, offset := original.Args[0], int64(0)
	for ; base.Op == ir.OpPtrField || base.Op == ir.OpPtrAdd && base.Args[1].IsConst(); base = base.Args[0] {
		if base.Op == ir.OpPtrAdd {
			offset += base.Args[1].Int()
		}
	}
	next := readRun{base: base, original: original, offset: offset}
	if next.base == r.base && next.offset > r.offset && original.Pos == r.original.Pos &&
		original.Block == r.original.Block {
		if next.end = load; r.end != nil {
			r.end.Flags &^= ir.Checked
		}
	}
	*r = next
}

func (in *inliner) copyCall(call *ir.Value, it *instance, inLoop bool) {
	in.b.At = it.place(call.Pos)
	callee := call.Aux.(*ir.Func)
	inner := &instance{call: in.b.At, library: callee.Library || it.library, cold: in.b.Block.Cold,
		inLoop: it.inLoop || inLoop, args: make([]*ir.Value, len(call.Args))}
	if !inner.library {
		inner.inlining = &source.Inlining{Call: source.Call{Func: callee.Name, Pos: in.b.At}}
	} else if inner.meeting = it.meeting; strings.HasPrefix(callee.Name, "work_group_") {
		inner.meeting = check.AtCollective
	}
	for i, arg := range call.Args {
		inner.args[i] = in.mapped(arg, it)
	}
	if it.tuples == nil {
		it.tuples = map[*ir.Value][]*ir.Value{}
	}
	if callee.Library && !it.library && !in.shallow && in.level != check.Off {
		in.checkSubGroupCall(callee, inner.args)
	}
	if callee.Library && !in.shallow && in.isStrict() {
		in.checkBuiltinCall(callee, it, inner)
	}
	switch {
	case in.shallow:
		it.tuples[call] = emitCall(in.b, ir.OpCall, ir.OpExtract, callee, 0, inner.args)
	case in.level == check.All && isAsync(callee) && !it.library:
		it.tuples[call] = in.noteAsync(callee, inner.args)
		in.copyFunc(in.bodies[callee], inner)
	default:
		results, called := in.callSubroutine(in.bodies[callee], inner)
		if !called {
			results = in.copyFunc(in.bodies[callee], inner)
		}
		if callee.Library && callee.Name == "__value_in" && in.level == check.All {
			results[0] = in.unsetIfAbsent(results[0], inner.args[1])
		}
		if inner.isNamed && !it.isNamed {
			in.nameResults(callee, inner, results)
		}
		it.tuples[call] = results
	}
}

// emitCall appends a call, and an operation that takes each of its results.
func emitCall(b *ir.Builder, op, take ir.Op, callee *ir.Func, imm uint64, args []*ir.Value) []*ir.Value {
	call, results := b.EmitImm(op, ir.Tuple, imm, args...), make([]*ir.Value, len(callee.Results))
	call.Aux = callee
	for i, t := range callee.Results {
		results[i] = b.EmitImm(take, t, uint64(i), call)
	}
	return results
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
