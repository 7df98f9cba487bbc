package lower

import (
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// access appends a copy of an access or image operation for each object that its pointer may point into, and
// returns its results.
func (r *pointerRemover) access(v *ir.Value) []*ir.Value {
	r.encodeAll(v.Args[1:])
	// A pointer that may come from elsewhere too must have the same form when it comes from linked memory.
	r.encodesLinks = v.Op == ir.OpLoad && v.Mem == ir.MemPtr && !r.isAllLinked(r.of(v.Args[0]))
	if v.Mem == ir.MemPtr {
		v.Mem = ir.MemI64
	}
	return r.accessThrough(v, r.pointerOf(v.Args[0]))
}

func (r *pointerRemover) accessThrough(v *ir.Value, p *pointer) []*ir.Value {
	candidates := r.candidates(v.Args[0])
	r.alternatives += len(candidates) - 1
	return choose(r.b, p.number, candidates, func(number int32) []*ir.Value {
		switch {
		case number > null && v.IsAccess():
			if r.async != nil {
				r.async.checkAccess(v, number, p.offset)
			}
			results := r.accessObject(v, r.objects[number], p)
			if number == r.linked && r.encodesLinks {
				results[0] = r.encodeLinked(results[0])
			}
			return results
		case number > null && r.suitsImage(v, r.objects[number]):
			return r.imageOperation(r.b, v, r.objects[number])
		case number == anywhere:
			return r.accessRaw(v, p)
		}
		return r.accessNothing(v, number, p)
	})
}

// suitsImage reports whether an object is an image of the shape that an operation is for.
func (r *pointerRemover) suitsImage(v *ir.Value, object *ir.Object) bool {
	if !object.IsParam || r.kernel.Params[object.Param].Kind != ir.ParamImage {
		return false
	}
	access, isAccess := v.Aux.(*ir.ImageAccess)
	return !isAccess || access.Kind == r.kernel.Params[object.Param].Image
}

func siteOf(kind string, v *ir.Value, object *ir.Object) *ir.Site {
	write := v.Op == ir.OpStore || v.Op == ir.OpAtomic || v.Op == ir.OpImageWrite
	return &ir.Site{Kind: kind, Pos: v.Pos, Object: object, Write: write, Bytes: v.AccessBytes()}
}

// accessNothing stands for an access through a pointer that is null, or an image operation on a buffer.
func (r *pointerRemover) accessNothing(v *ir.Value, number int32, p *pointer) []*ir.Value {
	if r.level != check.Off {
		kind := check.OutOfBounds
		if number == null {
			kind = check.NullPointer
		}
		build.Fault(r.b, r.Func.Bool(true), siteOf(kind, v, nil), p.offset)
	}
	return r.nothing(v)
}

// nothing gives the results of an access that is left out.
func (r *pointerRemover) nothing(v *ir.Value) []*ir.Value {
	switch v.Op {
	case ir.OpLoad:
		return zeros(r.Func, v.Mem.Type(), int(v.Count))
	case ir.OpImageRead:
		return zeros(r.Func, texelType(v.Aux.(*ir.ImageAccess).Texel), 4)
	case ir.OpStore, ir.OpImageWrite:
		return nil
	}
	return zeros(r.Func, v.Type, 1)
}

func (r *pointerRemover) accessObject(v *ir.Value, object *ir.Object, p *pointer) []*ir.Value {
	b := r.b
	given, flags := v.Access(), v.Flags&^ir.Checked
	access := &ir.Access{
		Align: given.Align, Grain: given.Grain, Padding: given.Padding, Ordering: given.Ordering, Object: object,
	}
	if object == r.objects[r.linked] {
		access.Invariant = v.Access().Invariant
	} else if object == r.heap {
		if r.level == check.All { // The host may allocate past the end of the shadows while the kernel runs.
			access.Site, flags = siteOf(check.Quiet, v, object), flags|ir.Checked
		}
	} else if r.level != check.Off && !r.isPlainlyInside(object, p.offset, v.AccessBytes()) {
		access.Site, flags = siteOf(check.OutOfBounds, v, object), flags|ir.Checked
	}
	if r.level == check.All {
		r.checkStrictly(v, object, p)
	}
	switch {
	case v.Op == ir.OpLoad:
		return b.Load(v.Mem, int(v.Count), p.offset, access, flags)
	case object.Space == ir.Constant && v.Op == ir.OpAtomic:
		return b.Load(v.Mem, 1, p.offset, access, flags)
	case object.Space == ir.Constant:
		return nil
	}
	c := b.Block.Append(b.CopyValue(v))
	c.Args[0], c.Aux, c.Flags = p.offset, access, flags
	if v.Op == ir.OpAtomic {
		return []*ir.Value{c}
	}
	return nil
}

func (r *pointerRemover) isPlainlyInside(object *ir.Object, offset *ir.Value, bytes int64) bool {
	size := object.Size
	if object.IsParam {
		param := &r.kernel.Params[object.Param]
		if param.Kind != ir.ParamValue || param.Data == nil {
			return false
		}
		size = param.Data.Size
	}
	return offset.IsConst() && offset.Int() >= 0 && offset.Int() <= size-bytes
}

// Size appends the size of an object, an I64.
func Size(b *ir.Builder, object *ir.Object) *ir.Value {
	if object.IsParam {
		return inputOf(b, ir.InputSize, object)
	}
	return b.Int(ir.I64, object.Size)
}

// Inside appends the test that bytes at offset lie within an object.
func Inside(b *ir.Builder, object *ir.Object, offset *ir.Value, bytes int64) *ir.Value {
	room := build.ArithImm(b, ir.OpMaxS, build.ArithImm(b, ir.OpSub, Size(b, object), bytes-1), 0)
	return build.Arith(b, ir.OpLtU, offset, room)
}

// checkStrictly reports the accesses that are wrong but still carried out. One that leaves its object is
// reported for that alone.
func (r *pointerRemover) checkStrictly(v *ir.Value, object *ir.Object, p *pointer) {
	b := r.b
	report := func(wrong *ir.Value, site *ir.Site, details ...*ir.Value) {
		build.If(b, wrong, true, func() { build.Fault(b, Inside(b, object, p.offset, site.Bytes), site, details...) })
	}
	if align := v.Access().Align; align > 1 && !analysis.IsMultiple(p.offset, align) {
		excess := build.ArithImm(b, ir.OpAnd, build.Resize(b, ir.I32, p.offset), align-1)
		report(build.ArithImm(b, ir.OpNe, excess, 0), siteOf(check.Misaligned, v, object), p.offset, b.Int(ir.I64, align))
	}
	if p.hasField() {
		site := siteOf(check.OutOfField, v, object)
		site.Note = p.field
		report(p.leavesField(b, site.Bytes), site, p.offset, p.start, p.end)
	}
	if v.Op != ir.OpLoad && object.Space == ir.Constant {
		build.Fault(b, b.Bool(true), siteOf(check.Access, v, object), p.offset)
	}
}

func (p *pointer) leavesField(b *ir.Builder, bytes int64) *ir.Value {
	if p.within != nil {
		return build.Arith(b, ir.OpLeU, b.Int(ir.I64, max(p.size-bytes+1, 0)), p.within)
	}
	after := build.Arith(b, ir.OpLtS, p.end, build.ArithImm(b, ir.OpAdd, p.offset, bytes))
	return build.Arith(b, ir.OpOr, build.Arith(b, ir.OpLtS, p.offset, p.start), after)
}

// choose appends a branch to arm(key) for each of keys, the last of which also stands for any other value of the
// I32 selector. It returns the results of the arm that ran.
func choose(b *ir.Builder, selector *ir.Value, keys []int32, arm func(key int32) []*ir.Value) []*ir.Value {
	if len(keys) == 1 {
		return arm(keys[0])
	}
	if selector.IsConst() && slices.Contains(keys, int32(selector.Imm)) {
		return arm(int32(selector.Imm))
	}
	join := build.NewBlock(b)
	var phis []*ir.Value
	for i, key := range keys {
		next := join
		if i < len(keys)-1 {
			matched := build.NewBlock(b)
			next = build.NewBlock(b)
			b.Block.BranchTo(b.Op(ir.OpEq, selector, b.Int(ir.I32, int64(key))), matched, next)
			b.Block = matched
		}
		phis, b.Block = joinWith(b, join, phis, arm(key)), next
	}
	return phis
}

// joinWith ends the builder's block with a jump to join, and adds results to its phis, which the first arm makes.
func joinWith(b *ir.Builder, join *ir.Block, phis, results []*ir.Value) []*ir.Value {
	for n, result := range results {
		if n == len(phis) {
			phis = append(phis, join.Append(b.NewValue(ir.OpPhi, result.Type)))
			phis[n].Pos = b.At
		}
		phis[n].Args = append(phis[n].Args, result)
	}
	b.Block.JumpTo(join)
	return phis
}

// zeros returns count zeros of type t.
func zeros(f *ir.Func, t ir.Type, count int) []*ir.Value {
	return slices.Repeat([]*ir.Value{f.Const(t, 0)}, count)
}
