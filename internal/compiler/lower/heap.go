package lower

// Raw pointers: those that are loaded or made from an integer, and name no object of the kernel. Their number is null
// and their offset is an address. In a kernel that has the heap, the directory gives each the bounds of its allocation
// where it is loaded, and it keeps those through arithmetic. Every other access through one is a fault.

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

const (
	maxAncestors = 256 // of a pointer, that are visited in looking for its sources
	maxSources   = 3   // that a finding names
	maxStep      = 1 << 20
)

// startAlignment divides an argument's Start. It takes few values, since the kernel is lowered for each.
func startAlignment(param *ir.Param, arg *launch.Arg) int64 {
	most := int64(4)
	if param.Data != nil {
		most = max(param.Data.Align, 1)
	}
	return 1 << bits.TrailingZeros64(uint64(arg.Start|most))
}

// appendPointerKey appends what lowering needs to know of an argument that has an address.
func appendPointerKey(key []byte, number int, param *ir.Param, arg *launch.Arg) []byte {
	form := byte(0)
	if namesObject(arg) {
		form = 0xff
	} else if arg.Start != 0 && param.Role != ir.WholeHeap {
		form = byte(bits.Len64(uint64(startAlignment(param, arg))))
	}
	return append(key, '*', byte(number), byte(number>>8), form)
}

// addressOf gives the pointer that an object's name stands for, which an argument may have set anywhere in it.
func (r *pointerRemover) addressOf(number int32) *pointer {
	p := r.startOf(number)
	if i := int(number) - 1; r.hasAddress(number) && r.launch.Args[i].Start != 0 {
		alignment := startAlignment(&r.kernel.Params[i], &r.launch.Args[i])
		p.offset = build.ArithImm(r.b, ir.OpAnd, inputOf(r.b, ir.InputStart, r.objects[number]), -alignment)
	}
	return p
}

func inputOf(b *ir.Builder, kind ir.InputKind, object *ir.Object) *ir.Value {
	return b.Input(ir.I64, ir.Input{Kind: kind, Index: uint16(object.Param)})
}

// lookUp gives a pointer that has just been made from its bits the bounds of its allocation.
func (r *pointerRemover) lookUp(p *pointer, address *ir.Value) *pointer {
	if p.root = address; r.heap == nil || r.level == check.Off {
		return p
	}
	b := r.b
	origin, offset := inputOf(b, ir.InputStart, r.heap), r.heapOffset(address)
	offset = build.Arith(b, ir.OpSelect, build.Arith(b, ir.OpLtU, offset, Size(b, r.heap)), offset, origin)
	granuleOf := func(x *ir.Value) *ir.Value {
		return build.Resize(b, ir.I32, build.ArithImm(b, ir.OpShrU, x, launch.GranuleShift))
	}
	pageOf := func(granule *ir.Value) *ir.Value {
		return build.ArithImm(b, ir.OpShrU, granule, launch.PageShift-launch.GranuleShift)
	}
	// Counted by granules and by pages, the entry's number is the same at the origin, and the lesser one is right.
	granule, below := granuleOf(offset), granuleOf(origin)
	byPage := build.Arith(b, ir.OpAdd, pageOf(granule), build.Arith(b, ir.OpSub, below, pageOf(below)))
	entry := build.Resize(b, ir.I64, build.Arith(b, ir.OpMinU, granule, byPage))
	load := func(at int64) *ir.Value {
		where := build.ArithImm(b, ir.OpAdd, build.ArithImm(b, ir.OpMul, entry, launch.EntryBytes), at)
		return b.Load(ir.MemI64, 1, where, &ir.Access{Align: 8, Object: r.directory, Invariant: true}, 0)[0]
	}
	p.first, p.last = load(launch.EntryStart), load(launch.EntryEnd)
	return p
}

func (r *pointerRemover) heapOffset(address *ir.Value) *ir.Value {
	return build.Arith(r.b, ir.OpSub, address, inputOf(r.b, ir.InputAddress, r.heap))
}

// merging gives the form that pointer v has where it flows into another. Arguments in the heap become raw pointers if
// that one may be, so that following a list takes no branch on whether it is at its head.
func (r *pointerRemover) merging(b *ir.Builder, v, into *ir.Value) *pointer {
	p := *r.pointerOf(v)
	for _, n := range r.of(v) {
		if r.of(into)[0] != anywhere || !r.hasAddress(n) {
			continue
		}
		is, start := build.ArithImm(b, ir.OpEq, p.number, int64(n)), inputOf(b, ir.InputAddress, r.objects[n])
		raw := r.newPointer(b.Int(ir.I32, null), build.Arith(b, ir.OpAdd, start, p.offset))
		raw.root, raw.first = start, start
		raw.last = build.Arith(b, ir.OpSelect, build.ArithImm(b, ir.OpLtS, p.offset, 0), raw.last,
			build.Arith(b, ir.OpAdd, start, Size(b, r.objects[n])))
		for i, part := range p.parts() {
			*part = build.Arith(b, ir.OpSelect, is, *raw.parts()[i], *part)
		}
	}
	return &p
}

// provenance is where a raw pointer comes from.
type provenance struct {
	sources []*ir.Value // the loads' OpExtracts, and the OpIntToPtrs
	isMixed bool        // it may have other sources too
	// isForward says that only small steps up lead from those to it, so it cannot lie before its allocation.
	isForward bool
}

func (r *pointerRemover) provenanceOf(v *ir.Value) provenance {
	from, seen := provenance{isForward: true}, map[*ir.Value]bool{}
	for work := []*ir.Value{v}; len(work) > 0; work = work[1:] {
		switch v = work[0]; {
		case v.Type != ir.Ptr || seen[v]:
		case len(seen) == maxAncestors:
			return provenance{sources: from.sources, isMixed: true}
		case r.of(v)[0] != anywhere:
			from.isMixed = true
		case v.Op == ir.OpExtract || v.Op == ir.OpIntToPtr:
			seen[v], from.sources = true, append(from.sources, v)
		default:
			seen[v], work = true, append(work, v.Args...)
			from.isForward = from.isForward && (v.Op != ir.OpPtrAdd || v.Args[1].IsConst() && v.Args[1].Imm < maxStep)
		}
	}
	return from
}

// describe gives a source as a site, and the offset in its object, or else the address, that it was loaded from.
func (r *pointerRemover) describe(source *ir.Value) (site *ir.Site, at func() *ir.Value) {
	site = &ir.Site{Kind: check.RawAccess, Pos: source.Pos, Note: check.FromInteger}
	for source.Op == ir.OpIntToPtr || source.Op == ir.OpPtrToInt {
		source = source.Args[0]
	}
	if source.Op != ir.OpExtract || source.Args[0].Op != ir.OpLoad {
		return site, nil
	}
	load := source.Args[0]
	site.Pos, site.Note, site.Bytes = load.Pos, check.FromMemory, 8
	switch holders := r.candidates(load.Args[0]); {
	case len(holders) > 1:
		return site, nil
	case holders[0] > null:
		site.Object = r.objects[holders[0]]
	}
	return site, func() *ir.Value {
		return build.ArithImm(r.b, ir.OpAdd, r.pointerOf(load.Args[0]).offset, 8*int64(source.Imm))
	}
}

// reportRaw appends the fault of an access through a raw pointer.
func (r *pointerRemover) reportRaw(v *ir.Value, p *pointer, address *ir.Value, from provenance) {
	site, loadedAt := siteOf(check.RawAccess, v, nil), r.Func.Int(ir.I64, check.UnknownPlace)
	for _, source := range from.sources {
		peer, at := r.describe(source)
		if at != nil && len(from.sources) == 1 && !from.isMixed { // so the load dominates the access
			loadedAt = at()
		}
		isKnown := slices.ContainsFunc(site.Peers, func(other *ir.Site) bool { return other.Pos == peer.Pos })
		if !isKnown && len(site.Peers) < maxSources {
			site.Peers = append(site.Peers, peer)
		}
	}
	build.Fault(r.b, r.Func.Bool(true), site, address, p.root, loadedAt)
}

// accessRaw appends an access through a raw pointer.
//
//	x = *p;
//	=>
//	if (p >= first && p + 4 <= last) x = load(heap, p - address of heap); else { fault(); x = 0; }
func (r *pointerRemover) accessRaw(v *ir.Value, p *pointer) []*ir.Value {
	b, from := r.b, r.provenanceOf(v.Args[0])
	high := build.ArithImm(b, ir.OpShl, build.Resize(b, ir.I64, p.number), launch.AddressShift)
	address := build.Arith(b, ir.OpAdd, p.offset, high)
	switch {
	case r.heap != nil && v.IsAccess() && r.level == check.Off:
		return r.accessHeap(v, p, address)
	case r.level == check.Off:
		return r.nothing(v)
	case r.heap == nil || !v.IsAccess():
		r.reportRaw(v, p, address, from)
		return r.nothing(v)
	}
	return unlessFaulty(b, p.covers(b, address, v.AccessBytes(), from.isForward),
		func() []*ir.Value { return r.accessHeap(v, p, address) },
		func() []*ir.Value {
			r.reportRaw(v, p, address, from)
			return r.accessElementsInside(v, p, address)
		})
}

// covers appends the test that bytes at an address lie in the pointer's allocation.
func (p *pointer) covers(b *ir.Builder, address *ir.Value, bytes int64, isForward bool) *ir.Value {
	if isForward {
		return build.Arith(b, ir.OpLtU, build.ArithImm(b, ir.OpAdd, address, bytes-1), p.last)
	}
	room := build.ArithImm(b, ir.OpSub, build.Arith(b, ir.OpSub, p.last, p.first), bytes-1)
	return build.Arith(b, ir.OpLtU, build.Arith(b, ir.OpSub, address, p.first), build.ArithImm(b, ir.OpMaxS, room, 0))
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
func (r *pointerRemover) accessElementsInside(v *ir.Value, p *pointer, address *ir.Value) (results []*ir.Value) {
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
		results = append(results, unlessFaulty(r.b, p.covers(r.b, at, size, false),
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
