package lower

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

// A subroutine is a function of ir.StageCore that is compiled once and called. It takes and gives only values, reads no
// memory but constant tables, cannot fault, and soon returns. So the other passes treat a call as one large operation,
// and it never leaves for Go. A function that works on its caller's private memory at constant offsets, as the rounds
// of a hash do, gets the elements as values instead (argument promotion).

const (
	// maxExtent bounds the offsets from a pointer argument that are promoted.
	maxExtent = 1 << 16
	// minSizePerValue is how many operations a subroutine must have for each value that goes in or out.
	minSizePerValue = 3
)

type subroutine struct {
	*ir.Func
	cost    uint64
	inputs  []element // for each parameter
	outputs []element // for each result after the original function's
	extents []extent
}

// subroutineKey names a function, and the constant tables that its pointer arguments point into.
type subroutineKey struct {
	callee *body
	tables string
}

// element is an argument of the original function or, if it has a form in memory, something that one points to.
type element struct {
	arg     int
	offset  int64
	mem     ir.Mem
	written bool
}

func (e element) end() int64 { return e.offset + int64(e.mem.Bytes()) }

// extent is the range of elements that are used through a pointer argument.
type extent struct {
	first, last element
	written     bool
}

// computes reports whether an operation of ir.StageFront leaves a function the chance to be a subroutine.
func computes(v *ir.Value) bool {
	switch v.Op {
	case ir.OpLoad, ir.OpStore:
		return v.Mem != ir.MemPtr && v.Flags&ir.Volatile == 0
	case ir.OpAddress:
		object := v.Aux.(*ir.Object)
		return !object.IsParam && object.Space != ir.Local && object.Space != ir.Global && len(object.Pointers) == 0 &&
			object.Address == 0
	case ir.OpPhi, ir.OpSelect, ir.OpParam, ir.OpCall, ir.OpExtract, ir.OpPtrAdd, ir.OpPtrField:
		return true
	}
	return v.Op.Info().Class != ir.Special
}

// staysWithin reports whether a subroutine may hold an operation of ir.StageCore.
func staysWithin(v *ir.Value) bool {
	switch v.Op {
	case ir.OpLoad:
		return v.Flags == 0 && v.Access().Object.Space == ir.Constant
	case ir.OpPhi, ir.OpExtract, ir.OpParam, ir.OpReturn, ir.OpPureCall, ir.OpResult:
		return true
	}
	return v.Effect() == ir.Pure
}

// makeSubroutine returns nil if callee cannot be one, or would not repay the passing of its values.
func (l *lowering) makeSubroutine(callee *body, targets []target) *subroutine {
	if slices.Contains(callee.Params, ir.Bool) || slices.Contains(callee.Results, ir.Bool) ||
		slices.Contains(callee.Results, ir.Ptr) {
		return nil
	}
	s := &subroutine{Func: &ir.Func{Name: callee.Name, Results: slices.Clone(callee.Results), Pos: callee.Pos}}
	own := l.forFunc(s.Func)
	standIns := s.copy(own.newInliner(callee), callee, targets)
	isVariable := func(v *ir.Value) bool { return v.IsAccess() && !v.Args[0].IsConst() && standIns[v.Access().Object] > 0 }
	if failed(toCore.Run(own)) || ir.ContainsFunc(s.Blocks, isVariable) && failed(l.Subroutine(own.Unit)) ||
		ir.ContainsFunc(s.Blocks, isVariable) || !ir.Contains(s.Blocks, ir.OpReturn) || !s.promote(standIns) {
		return nil
	}
	own.Invalidate()
	if failed(l.Subroutine(own.Unit)) || ir.ContainsFunc(s.Blocks, func(v *ir.Value) bool { return !staysWithin(v) }) {
		return nil
	}
	s.dropUnusedParams()
	s.cost = own.LikelyWork()
	if s.Size() < minSizePerValue*(len(s.Params)+len(s.Results)) && s.cost < minSavedSize && !l.AsIfLarge {
		return nil
	}
	return s
}

// failed passes on a refusal, which the caller would meet too, and an internal error. After a cancellation, the
// kernel's next pass ends the work.
func failed(err error) bool {
	if refusal, ok := errors.AsType[launch.Refusal](err); ok {
		panic(refusal)
	} else if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		panic(err)
	}
	return err != nil
}

// copy gives the subroutine the code of callee. It returns the object that stands in for the private memory behind
// each pointer argument, with one more than the argument's number.
func (s *subroutine) copy(in *inliner, callee *body, targets []target) map[*ir.Object]int {
	it, standIns := &instance{library: callee.Library}, map[*ir.Object]int{}
	in.standIns = standIns
	for i, t := range callee.Params {
		if t != ir.Ptr {
			it.args = append(it.args, s.addParam(in.b, t, element{arg: i}))
			continue
		}
		to := targets[i]
		if to.object.Space == ir.Private {
			// With no size its accesses keep their checks, and so even those whose results are unused stay to be seen.
			to = target{object: &ir.Object{Name: to.object.Name, Space: ir.Private, Align: 1, IsWatched: true}}
			standIns[to.object] = i + 1
		}
		start := in.b.Emit(ir.OpAddress, ir.Ptr)
		start.Aux = to.object
		it.args = append(it.args, in.b.Emit(ir.OpPtrAdd, ir.Ptr, start, s.Int(ir.I64, to.offset)))
	}
	results := in.copyFunc(callee, it)
	in.b.Emit(ir.OpReturn, ir.Void, results...)
	in.b.Block.ReturnWith()
	s.SortBlocks()
	return standIns
}

func (s *subroutine) addParam(b *ir.Builder, t ir.Type, e element) *ir.Value {
	s.Params, s.inputs = append(s.Params, t), append(s.inputs, e)
	return b.EmitImm(ir.OpParam, t, uint64(len(s.Params)-1))
}

// promote makes a parameter of each element of the stand-ins that is used, and a result of each that is written.
func (s *subroutine) promote(standIns map[*ir.Object]int) bool {
	elements, ok := elementsOf(s.Func, standIns)
	if !ok {
		return false
	}
	accesses := map[int]*ir.Access{}
	for object, arg := range standIns {
		object.Size, object.IsWatched, accesses[arg-1] = maxExtent, false, &ir.Access{Align: 1, Object: object}
	}
	entry := ir.NewBuilder(s.Entry())
	rest := entry.Block.Values
	entry.Block.Values = nil
	for _, e := range elements {
		entry.Store(e.mem, s.Int(ir.I64, e.offset), []*ir.Value{s.addParam(entry, e.mem.Type(), e)}, accesses[e.arg], 0)
		if n := len(s.extents); n == 0 || s.extents[n-1].first.arg != e.arg {
			s.extents = append(s.extents, extent{first: e})
		}
		used := &s.extents[len(s.extents)-1]
		used.last, used.written = e, used.written || e.written
		if e.written {
			s.outputs, s.Results = append(s.outputs, e), append(s.Results, e.mem.Type())
		}
	}
	entry.Block.Values = append(entry.Block.Values, rest...)
	build.Rewrite(s.Func, func(b *ir.Builder, v *ir.Value) {
		if v.IsAccess() && standIns[v.Access().Object] > 0 {
			v.Flags = 0
		}
		for i := 0; v.Op == ir.OpReturn && i < len(s.outputs); i++ {
			e := s.outputs[i]
			v.Args = append(v.Args, b.Load(e.mem, 1, s.Int(ir.I64, e.offset), accesses[e.arg], 0)...)
		}
		b.Block.Append(v)
	})
	SplitPrivate(s.Func)
	return true
}

// elementsOf lists what f accesses in the stand-ins, in order. It fails if two elements overlap in part.
func elementsOf(f *ir.Func, standIns map[*ir.Object]int) (elements []element, ok bool) {
	found := map[element]element{}
	for v := range ir.Values(f.Blocks) {
		if !v.IsAccess() || standIns[v.Access().Object] == 0 {
			continue
		}
		if at := v.Args[0].Int(); at < 0 || at > maxExtent-v.AccessBytes() {
			return nil, false
		}
		for i := range int64(v.Count) {
			place := element{arg: standIns[v.Access().Object] - 1, offset: v.Args[0].Int() + i*int64(v.Mem.Bytes())}
			other := found[place]
			if other.mem != ir.MemNone && other.mem.Bytes() != v.Mem.Bytes() {
				return nil, false
			}
			found[place] = element{place.arg, place.offset, v.Mem, other.written || v.Op == ir.OpStore}
		}
	}
	elements = slices.SortedFunc(maps.Values(found), func(a, b element) int {
		return cmp.Or(cmp.Compare(a.arg, b.arg), cmp.Compare(a.offset, b.offset))
	})
	for i := 1; i < len(elements); i++ {
		if a, b := elements[i-1], elements[i]; a.arg == b.arg && a.end() > b.offset {
			return nil, false
		}
	}
	return elements, true
}

func (s *subroutine) dropUnusedParams() {
	inputs := s.inputs
	s.Params, s.inputs = nil, nil
	for _, v := range s.Entry().Values {
		if v.Op == ir.OpParam {
			s.Params, s.inputs = append(s.Params, v.Type), append(s.inputs, inputs[v.Imm])
			v.Imm = uint64(len(s.Params) - 1)
		}
	}
}
