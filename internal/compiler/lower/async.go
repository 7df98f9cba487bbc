package lower

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

// Async copies are carried out at once, so a kernel that misuses them works here and fails elsewhere. With every
// check on, their calls stay beside the inlined code until pointers are removed, and then become bookkeeping: each
// work-item numbers the events, and keeps a bit for each that it has not waited for.

const waitName = "wait_group_events"

func isAsync(f *ir.Func) bool {
	return f.Library && (f.Name == "async_work_group_copy" || f.Name == "async_work_group_strided_copy" ||
		f.Name == waitName)
}

// asyncCopy is a call that starts a copy. Its variables describe the latest copy that it started.
type asyncCopy struct {
	call          *ir.Value
	element       int64 // bytes
	event, events int   // the bit of its event, and of all that it ever had
	count         int
	sides         [2]struct{ number, offset, stride int } // to, from
}

type asyncChecker struct {
	*pointerRemover
	copies []*asyncCopy
	// pending has the bit of each event that is still to be waited for. Once two such share a bit, crowded is true.
	issued, pending, crowded int
	first                    *ir.Object // where a group's first work-item leaves its arguments
}

// newAsyncChecker returns nil if the kernel has no calls to check.
func newAsyncChecker(r *pointerRemover) *asyncChecker {
	if r.asyncCopies == nil {
		return nil
	}
	f := r.Func
	a := &asyncChecker{
		pointerRemover: r, issued: f.NewVar("issued", ir.I64), pending: f.NewVar("pending", ir.I64),
		crowded: f.NewVar("crowded", ir.Bool),
	}
	a.first = &ir.Object{Name: "async.arguments", Space: ir.Local, Size: 5 * 8, Align: 8, IsShadow: true}
	for v := range ir.Values(f.Blocks) {
		if v.Op != ir.OpCall || v.Aux.(*ir.Func).Name == waitName {
			continue
		}
		c := &asyncCopy{call: v, element: storedBytes(v.Aux.(*ir.Func))}
		c.event, c.events, c.count = f.NewVar("event", ir.I64), f.NewVar("events", ir.I64), f.NewVar("count", ir.I64)
		for i := range c.sides {
			side := &c.sides[i]
			side.number, side.offset, side.stride = f.NewVar("number", ir.I32), f.NewVar("offset", ir.I64),
				f.NewVar("stride", ir.I64)
		}
		a.copies = append(a.copies, c)
	}
	return a
}

// storedBytes is the size of the first store in f or what it calls, or 0.
func storedBytes(f *ir.Func) int64 {
	for v := range ir.Values(f.Blocks) {
		if v.Op == ir.OpStore {
			return v.AccessBytes()
		} else if v.Op == ir.OpCall && storedBytes(v.Aux.(*ir.Func)) > 0 {
			return storedBytes(v.Aux.(*ir.Func))
		}
	}
	return 0
}

func (a *asyncChecker) call(v *ir.Value) {
	for _, c := range a.copies {
		if c.call == v {
			a.results[v] = []*ir.Value{a.start(c)}
			return
		}
	}
	a.wait(v)
}

func (a *asyncChecker) bit(event *ir.Value) *ir.Value {
	return build.Arith(a.b, ir.OpShl, a.Func.Int(ir.I64, 1), event)
}

func (a *asyncChecker) isPending(bits *ir.Value) *ir.Value {
	return build.ArithImm(a.b, ir.OpNe, build.Arith(a.b, ir.OpAnd, a.b.Get(a.pending), bits), 0)
}

// checkEvent reports an event that no copy gave, or that has been waited for.
func (a *asyncChecker) checkEvent(event *ir.Value) {
	b := a.b
	isLive := build.Arith(b, ir.OpAnd, build.Arith(b, ir.OpLtU, build.ArithImm(b, ir.OpSub, event, 1), b.Get(a.issued)),
		build.Arith(b, ir.OpOr, a.isPending(a.bit(event)), b.Get(a.crowded)))
	build.Fault(b, build.Arith(b, ir.OpNot, isLive), &ir.Site{Kind: check.AsyncCopy, Pos: b.At, Note: check.BadEvent})
}

// start notes a copy, and returns its event.
func (a *asyncChecker) start(c *asyncCopy) *ir.Value {
	b, args := a.b, c.call.Args
	given, event := args[len(args)-1], b.NewVar("event", ir.I64)
	b.Set(event, given)
	build.If(b, build.ArithImm(b, ir.OpNe, given, 0), false, func() { a.checkEvent(given) })
	build.If(b, build.ArithImm(b, ir.OpEq, given, 0), false, func() {
		b.Set(a.issued, build.ArithImm(b, ir.OpAdd, b.Get(a.issued), 1))
		b.Set(event, b.Get(a.issued))
		b.Set(a.crowded, build.Arith(b, ir.OpOr, b.Get(a.crowded), a.isPending(a.bit(b.Get(event)))))
	})
	bit := a.bit(b.Get(event))
	b.Set(a.pending, build.Arith(b, ir.OpOr, b.Get(a.pending), bit))
	b.Set(c.event, bit)
	b.Set(c.events, build.Arith(b, ir.OpOr, b.Get(c.events), bit))
	b.Set(c.count, args[2])
	for i, side := range c.sides {
		p, stride := a.pointerOf(args[i]), b.Int(ir.I64, c.element)
		if n := a.candidates(args[i])[0]; len(args) == 5 && n > null && a.objects[n].Space != ir.Local {
			stride = build.Arith(b, ir.OpMul, stride, args[3])
		}
		b.Set(side.number, p.number)
		b.Set(side.offset, p.offset)
		b.Set(side.stride, stride)
	}
	a.checkAgreement(check.AtCopy, append([]*ir.Value{a.encode(args[0]), a.encode(args[1])}, args[2:]...))
	return b.Get(event)
}

// checkAgreement reports a call that not all of a group's work-items make, or not with the same arguments.
func (a *asyncChecker) checkAgreement(call string, args []*ir.Value) {
	b, access := a.b, &ir.Access{Align: 8, Object: a.first}
	build.Meet(b, &ir.Site{Kind: check.BarrierDivergence, Pos: b.At, Note: call})
	build.If(b, build.ArithImm(b, ir.OpEq, build.LocalNumber(b), 0), false,
		func() { b.Store(ir.MemI64, b.Int(ir.I64, 0), args, access, 0) })
	build.Meet(b, &ir.Site{Kind: check.BarrierDivergence, Pos: b.At, Note: call})
	differs := b.Bool(false)
	for i, first := range b.Load(ir.MemI64, len(args), b.Int(ir.I64, 0), access, 0) {
		differs = build.Arith(b, ir.OpOr, differs, build.Arith(b, ir.OpNe, first, args[i]))
	}
	build.Fault(b, differs, &ir.Site{Kind: check.AsyncCopy, Pos: b.At, Note: call})
}

func (a *asyncChecker) wait(call *ir.Value) {
	b, list := a.b, call.Args[1]
	left := b.NewVar("left", ir.I64) // an event may be listed twice, so none is released until all are checked
	b.Set(left, b.Get(a.pending))
	build.Loop(b, call.Args[0], b.Int(ir.I32, 1), func(i *ir.Value) {
		p := *a.pointerOf(list)
		p.offset = build.Arith(b, ir.OpAdd, p.offset, build.ArithImm(b, ir.OpMul, build.Resize(b, ir.I64, i), 8))
		load := b.NewValue(ir.OpLoad, ir.Tuple, list)
		load.Mem, load.Count, load.Aux, load.Pos = ir.MemI64, 1, &ir.Access{Align: 1}, call.Pos
		event := a.accessThrough(load, &p)[0]
		a.checkEvent(event)
		b.Set(left, build.Arith(b, ir.OpAnd, b.Get(left), build.Arith(b, ir.OpNot, a.bit(event))))
	})
	a.checkAgreement(check.AtWait, []*ir.Value{b.Get(left)})
	b.Set(a.pending, b.Get(left))
	for _, c := range a.copies { // a released bit may serve a later event
		b.Set(c.event, build.Arith(b, ir.OpAnd, b.Get(c.event), b.Get(left)))
		b.Set(c.events, build.Arith(b, ir.OpAnd, b.Get(c.events), b.Get(left)))
	}
}

// checkAccess reports touching what an unfinished copy writes, or writing what it reads.
func (a *asyncChecker) checkAccess(v *ir.Value, number int32, offset *ir.Value) {
	b := a.b
	for _, c := range a.copies {
		for i, side := range c.sides {
			if a.asyncCopies[v.Pos] || i == 1 && v.Op == ir.OpLoad || !a.mayPointTo(c.call.Args[i], number) {
				continue
			}
			site := siteOf(check.UnfinishedCopy, v, a.objects[number])
			site.Peers = []*ir.Site{{Pos: c.call.Pos, Write: i == 0}}
			into, stride := build.Arith(b, ir.OpSub, offset, b.Get(side.offset)), b.Get(side.stride)
			isOpen := build.Arith(b, ir.OpAnd, build.ArithImm(b, ir.OpNe, b.Get(c.event), 0),
				build.ArithImm(b, ir.OpEq, b.Get(side.number), int64(number)))
			build.If(b, build.Arith(b, ir.OpAnd, isOpen,
				build.Arith(b, ir.OpLtU, into, build.Arith(b, ir.OpMul, b.Get(c.count), stride))), true, func() {
				build.Fault(b, build.ArithImm(b, ir.OpLtU, build.Arith(b, ir.OpRemU, into, stride), c.element), site, offset)
			})
		}
	}
}

// checkReturns reports the copies that were never waited for.
func (a *asyncChecker) checkReturns() {
	for _, block := range a.Func.Blocks {
		if block.Kind != ir.Return {
			continue
		}
		b := ir.NewBuilder(block)
		for _, c := range a.copies {
			b.At = c.call.Pos
			build.Fault(b, build.ArithImm(b, ir.OpNe, b.Get(c.events), 0),
				&ir.Site{Kind: check.AsyncCopy, Pos: b.At, Note: check.NeverAwaited})
		}
	}
}

// noteAsync keeps the call of an async function beside its inlined code, and returns the call's results.
func (in *inliner) noteAsync(callee *ir.Func, args []*ir.Value) []*ir.Value {
	call := in.b.Emit(ir.OpCall, ir.Tuple, args...)
	call.Aux = callee
	if in.asyncCopies == nil {
		in.asyncCopies = map[source.Pos]bool{}
	}
	if callee.Name == waitName {
		return nil
	}
	in.asyncCopies[call.Pos] = true
	return []*ir.Value{in.b.Emit(ir.OpExtract, ir.I64, call)}
}
