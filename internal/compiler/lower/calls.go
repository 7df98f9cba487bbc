package lower

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// Which calls stay calls. Inlining gives the best code, so a call stays only where the copies would make a kernel slow
// to compile, and never where it is one of a few in a loop.

// Subroutines is the name by which real calls are switched off, as if they were a pass.
const Subroutines = "subroutines"

// Sizes are in the operations of prepared bodies.
const (
	minCallerSize = 50_000 // of a kernel or subroutine with all its calls inlined
	minCalleeSize = 30
	minSavedSize  = 4000 // of all the copies of a callee but one
	// So many copies in loops, of so much in all, are inlined all the same.
	maxHotCopies, maxHotSize = 16, 250_000
	// maxCalledCost bounds what the calls in one function stand for, since nothing polls between them.
	maxCalledCost = 1 << 28
)

// copies counts how often a function would be inlined, in all and within loops.
type copies struct{ all, inLoops int }

func countCopies(root *body) map[*body]copies {
	counts := map[*body]copies{}
	var postorder []*body
	var visit func(*body)
	visit = func(f *body) {
		counts[f] = copies{}
		for _, call := range f.calls {
			if _, seen := counts[call.callee]; !seen {
				visit(call.callee)
			}
		}
		postorder = append(postorder, f)
	}
	visit(root)
	counts[root] = copies{all: 1}
	for _, f := range slices.Backward(postorder) {
		for _, call := range f.calls {
			own, sum := counts[f], counts[call.callee]
			if call.inLoop {
				own.inLoops = own.all
			}
			counts[call.callee] = copies{min(sum.all+own.all, hugeSize), min(sum.inLoops+own.inLoops, hugeSize)}
		}
	}
	return counts
}

func (in *inliner) prefersCall(callee *body, it *instance) bool {
	if in.copies == nil || !callee.computes || in.level == check.All && !isMaths(callee) {
		return false
	} else if in.AsIfLarge {
		return true
	}
	count := in.copies[callee]
	isHot := it.inLoop && !it.cold && count.inLoops <= min(maxHotCopies, maxHotSize/callee.size)
	return callee.size >= minCalleeSize && count.all > 1+minSavedSize/callee.size && !isHot
}

// isMaths reports whether f is a built-in whose result is uninitialised if any of its arguments is.
func isMaths(f *body) bool {
	return f.Library && f.size >= minCalleeSize && len(f.Results) == 1 && len(f.Params) <= 2 &&
		lists.All(slices.Concat(f.Params, f.Results), ir.Type.IsFloat)
}

// target is a constant place in an object, to which a pointer argument points.
type target struct {
	object       *ir.Object
	offset, size int64
}

// targetOf finds the targets in private memory and in constant tables.
func (in *inliner) targetOf(p *ir.Value) (t target, known bool) {
	for ; p.Op == ir.OpPtrField || p.Op == ir.OpPtrAdd && p.Args[1].IsConst(); p = p.Args[0] {
		if p.Op == ir.OpPtrAdd {
			t.offset += p.Args[1].Int()
		}
	}
	if p.Op != ir.OpAddress || !computes(p) {
		return t, false
	}
	t.object = p.Aux.(*ir.Object)
	if in.standIns[t.object] > 0 {
		t.size = maxExtent
		return t, true
	}
	t.size = t.object.Size
	return t, !t.object.IsWatched
}

// callSubroutine appends a call in place of a copy of callee, if that is better and does the same.
//
//	mix(state, x);
//	=>
//	state[0], state[1] = mix(x, state[0], state[1], state[2]);
func (in *inliner) callSubroutine(callee *body, it *instance) (results []*ir.Value, called bool) {
	if !in.prefersCall(callee, it) {
		return nil, false
	}
	targets, key := make([]target, len(it.args)), subroutineKey{callee: callee}
	for i, arg := range it.args {
		if arg.Type != ir.Ptr {
			continue
		}
		t, known := in.targetOf(arg)
		if !known {
			return nil, false
		} else if t.object.Space == ir.Constant {
			key.tables += fmt.Sprintf("%d %p %d,", i, t.object, t.offset)
		}
		targets[i] = t
	}
	s, tried := in.subroutines[key]
	if !tried {
		s = in.makeSubroutine(callee, targets)
		in.subroutines[key] = s
	}
	if s == nil || !s.suits(targets) {
		return nil, false
	}
	if in.called += s.cost; in.called > maxCalledCost {
		pass.Refuse("%s: function %q has more than %d operations, counting those of each call", in.Func.Pos, in.Func.Name,
			maxCalledCost)
	}
	in.copied += 3*(len(s.Params)+len(s.Results)) + 1
	return s.call(in.b, it.args), true
}

// suits reports whether all that a subroutine uses through its pointers is within their objects, and whether each
// pointer is the only way to what is written through it.
func (s *subroutine) suits(targets []target) bool {
	for i, a := range s.extents {
		t := targets[a.first.arg]
		if t.offset < -a.first.offset || t.offset > t.size-a.last.end() {
			return false
		}
		for _, b := range s.extents[:i] {
			u := targets[b.first.arg]
			if t.object == u.object && (a.written || b.written) &&
				t.offset+a.first.offset < u.offset+b.last.end() && u.offset+b.first.offset < t.offset+a.last.end() {
				return false
			}
		}
	}
	return true
}

// call appends a call with the arguments of the original function, and returns that function's results.
func (s *subroutine) call(b *ir.Builder, args []*ir.Value) []*ir.Value {
	access := &ir.Access{Align: 1}
	address := func(e element) *ir.Value { return b.Emit(ir.OpPtrAdd, ir.Ptr, args[e.arg], b.Int(ir.I64, e.offset)) }
	for _, used := range s.extents { // If the caller is a subroutine too, its own extents must cover these.
		b.Load(used.first.mem, 1, address(used.first), access, ir.Checked)
		b.Load(used.last.mem, 1, address(used.last), access, ir.Checked)
	}
	inputs := make([]*ir.Value, len(s.inputs))
	for i, e := range s.inputs {
		if inputs[i] = args[e.arg]; e.mem != ir.MemNone {
			inputs[i] = b.Load(e.mem, 1, address(e), access, 0)[0]
		}
	}
	results := emitCall(b, ir.OpPureCall, ir.OpResult, s.Func, s.cost, inputs)
	own := len(results) - len(s.outputs)
	for i, e := range s.outputs {
		b.Store(e.mem, address(e), results[own+i:][:1], access, 0)
	}
	return results[:own]
}
