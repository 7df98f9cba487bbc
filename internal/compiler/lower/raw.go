package lower

// The accesses through raw pointers.

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

// accessRaw appends an access through a raw pointer.
//
//	x = *p;
//	=>
//	if (p >= first && p + 4 <= last) x = load(heap, p - address of heap); else { fault(); x = 0; }
func (r *pointerRemover) accessRaw(v *ir.Value, p *pointer) []*ir.Value {
	b, from := r.b, r.provenanceOf(v.Args[0])
	address := p.address(b)
	switch {
	case r.heap != nil && v.IsAccess() && r.level == check.Off:
		return r.accessHeap(v, p, address)
	case r.level == check.Off:
		return r.nothing(v)
	case r.heap == nil || !v.IsAccess():
		r.reportRaw(b.Bool(true), v, p, address, from)
		return r.nothing(v)
	case from.isNear && v.Op == ir.OpLoad && v.Flags&ir.Volatile == 0 && !v.IsAtomic() && r.level == check.Safe:
		return r.loadNear(v, p, address, from)
	}
	if own := *p; from.isNear {
		base, distance := r.fieldsBase(v.Args[0])
		own.room, p = build.ArithImm(b, ir.OpSub, r.roomOf(base, v.Block), distance), &own
	}
	return unlessFaulty(b, p.covers(b, address, 0, v.AccessBytes(), from.isNear),
		func() []*ir.Value { return r.accessHeap(v, p, address) },
		func() []*ir.Value {
			r.reportRaw(b.Bool(true), v, p, address, from)
			return r.accessElementsInside(v, p, address, from.isNear)
		})
}

// address gives the bits of a pointer that names no object.
func (p *pointer) address(b *ir.Builder) *ir.Value {
	high := build.ArithImm(b, ir.OpShl, build.Resize(b, ir.I64, p.number), launch.AddressShift)
	return build.Arith(b, ir.OpAdd, p.offset, high)
}

// fieldsBase takes the last steps off a pointer, as far as they are constant.
func (r *pointerRemover) fieldsBase(v *ir.Value) (base *pointer, distance int64) {
	for ; v.Op == ir.OpPtrField || v.Op == ir.OpPtrAdd && v.Args[1].IsConst(); v = v.Args[0] {
		if v.Op == ir.OpPtrAdd {
			distance += v.Args[1].Int()
		}
	}
	return r.pointerOf(v), distance
}

// loadNear loads before it knows whether it may, so that following a pointer need not wait for the lookup.
//
//	x = p->field;
//	=>
//	x = load(heap, clamped(p) + offset); if (p.room < offset + 4) fault(); x = p.room < offset + 4 ? 0 : x;
func (r *pointerRemover) loadNear(v *ir.Value, p *pointer, address *ir.Value, from provenance) []*ir.Value {
	b := r.b
	base, distance := r.fieldsBase(v.Args[0])
	access := &ir.Access{Align: v.Access().Align, Object: r.heap, Clamped: true}
	results := b.Load(v.Mem, int(v.Count), build.ArithImm(b, ir.OpAdd, r.clamped(base.address(b)), distance), access, 0)
	room := r.roomOf(base, v.Block)
	r.reportRaw(build.ArithImm(b, ir.OpLtS, room, distance+v.AccessBytes()), v, p, address, from)
	for i, x := range results {
		isOutside := build.ArithImm(b, ir.OpLtS, room, distance+int64((i+1)*v.Mem.Bytes()))
		results[i] = build.Arith(b, ir.OpSelect, isOutside, b.Const(x.Type, 0), x)
	}
	return results
}

// covers appends the test that bytes at a distance from the pointer, which is at address, lie in its allocation.
func (p *pointer) covers(b *ir.Builder, address *ir.Value, distance, bytes int64, isNear bool) *ir.Value {
	if isNear {
		return build.Arith(b, ir.OpLtS, b.Int(ir.I32, distance+bytes-1), p.room)
	}
	limit := build.ArithImm(b, ir.OpSub, build.Arith(b, ir.OpSub, p.last, p.first), bytes-1)
	offset := build.Arith(b, ir.OpSub, build.ArithImm(b, ir.OpAdd, address, distance), p.first)
	return build.Arith(b, ir.OpLtU, offset, build.ArithImm(b, ir.OpMaxS, limit, 0))
}

func (r *pointerRemover) accessHeap(v *ir.Value, p *pointer, address *ir.Value) []*ir.Value {
	within := *p
	within.offset = r.heapOffset(address)
	if p.hasField() { // Where pointers have merged, the start may be the least integer.
		within.start, within.end = r.heapOffset(build.ArithImm(r.b, ir.OpMaxS, p.start, 0)), r.heapOffset(p.end)
	}
	return r.accessObject(v, r.heap, &within)
}

// accessElementsInside moves those elements of a faulty access that lie in the allocation, as a Checked one does.
func (r *pointerRemover) accessElementsInside(v *ir.Value, p *pointer, address *ir.Value,
	isNear bool) (results []*ir.Value) {
	if v.Count <= 1 {
		return r.nothing(v)
	}
	size, access := int64(v.Mem.Bytes()), *v.Access()
	access.Align, access.Grain = 1, 0
	for i := range int64(v.Count) {
		element, at := r.b.CopyValue(v), build.ArithImm(r.b, ir.OpAdd, address, i*size)
		own := access
		own.Padding >>= i
		if element.Count, element.Aux = 1, &own; v.Op == ir.OpStore {
			element.SetArgs(v.Args[0], v.Args[1+i])
		}
		results = append(results, unlessFaulty(r.b, p.covers(r.b, address, i*size, size, isNear),
			func() []*ir.Value { return r.accessHeap(element, r.newPointer(p.number, at), at) },
			func() []*ir.Value { return r.nothing(element) })...)
	}
	return results
}

// unlessFaulty appends a check's branch, and returns the results of the arm that ran.
func unlessFaulty(b *ir.Builder, isRight *ir.Value, right, faulty func() []*ir.Value) []*ir.Value {
	arms, join := [...]*ir.Block{build.NewBlock(b), build.NewBlock(b)}, build.NewBlock(b)
	arms[1].Cold, b.Block.Library = true, true
	b.Block.BranchTo(isRight, arms[0], arms[1])
	var phis []*ir.Value
	for i, arm := range [...]func() []*ir.Value{right, faulty} {
		b.Block = arms[i]
		phis = joinWith(b, join, phis, arm())
	}
	b.Block = join
	return phis
}
