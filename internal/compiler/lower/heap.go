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

// heapAccess is what removing pointers keeps for the raw ones. It is empty unless the kernel has the heap.
type heapAccess struct {
	heap, directory, rooms *ir.Object

	dominators *ir.DomTree
	lastPhis   map[*ir.Value]bool
	headers    map[*ir.Block]bool // of loops
	pending    []*pointer         // the current block's phis that are to be looked up after the last
	chases     map[*pointer]*chase
}

func (l *lowering) newHeapAccess() (h heapAccess) {
	if h.heap = l.paramWith(ir.WholeHeap); h.heap == nil {
		return h
	}
	h.directory, h.rooms, h.dominators = l.paramWith(ir.HeapDirectory), l.paramWith(ir.HeapRooms), ir.Dominators(l.Func)
	h.lastPhis, h.headers, h.chases = map[*ir.Value]bool{}, map[*ir.Block]bool{}, map[*pointer]*chase{}
	for _, b := range l.Func.Blocks {
		if phis := b.Phis(); len(phis) > 0 {
			h.lastPhis[phis[len(phis)-1]] = true
			h.headers[b] = slices.ContainsFunc(b.Preds, func(pred *ir.Block) bool { return h.dominators.Dominates(b, pred) })
		}
	}
	return h
}

// merged has a pointer that a phi or a select has made looked up by its root.
func (r *pointerRemover) merged(v *ir.Value, p *pointer) {
	if v.Op == ir.OpSelect {
		r.lookUp(p, p.root)
		return
	}
	if r.pending = append(r.pending, p); r.level == check.Safe && r.headers[v.Block] {
		r.chases[p] = &chase{}
	}
}

// lookUpMerged follows the rewriting of each value.
func (r *pointerRemover) lookUpMerged(v *ir.Value) {
	if r.lastPhis[v] {
		for _, p := range r.pending {
			r.lookUp(p, p.root)
		}
		r.pending = nil
	}
}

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
	} else if param.Role == ir.WholeHeap && isLarge(arg) {
		form = 1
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
	offset = build.Arith(b, ir.OpSelect, build.Arith(b, ir.OpLtU, offset, r.heapEnd()), offset, origin)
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
	load := func(table *ir.Object, mem ir.Mem, size, at int64) *ir.Value {
		where := build.ArithImm(b, ir.OpAdd, build.ArithImm(b, ir.OpMul, entry, size), at)
		access := &ir.Access{Align: int64(mem.Bytes()), Object: table, Invariant: true, Clamped: true}
		return b.Load(mem, 1, where, access, 0)[0]
	}
	p.first = load(r.directory, ir.MemI64, launch.EntryBytes, launch.EntryStart)
	p.last = load(r.directory, ir.MemI64, launch.EntryBytes, launch.EntryEnd)
	mask := build.Arith(b, ir.OpSelect, build.Arith(b, ir.OpLtS, byPage, granule), b.Int(ir.I32, 1<<launch.PageShift-1),
		b.Int(ir.I32, 1<<launch.GranuleShift-1))
	p.room = build.Arith(b, ir.OpSub, load(r.rooms, ir.MemI32, launch.RoomBytes, 0),
		build.Arith(b, ir.OpAnd, build.Resize(b, ir.I32, offset), mask))
	return p
}

// heapEnd is the offset of the heap's last page.
func (r *pointerRemover) heapEnd() *ir.Value {
	return build.ArithImm(r.b, ir.OpSub, Size(r.b, r.heap), 1<<launch.PageShift)
}

// clamped gives an address's offset if it lies in the heap, and otherwise any from which a page can be read.
func (r *pointerRemover) clamped(address *ir.Value) *ir.Value {
	b, t := r.b, ir.I32
	if isLarge(&r.launch.Args[r.heap.Param]) {
		t = ir.I64
	}
	return build.Resize(b, ir.I64,
		build.Arith(b, ir.OpMinU, build.Resize(b, t, r.heapOffset(address)), build.Resize(b, t, r.heapEnd())))
}

// chase is a raw pointer that a loop moves from node to node, with the lookups that have been made for it.
type chase struct {
	blocks []*ir.Block
	rooms  []*ir.Value
}

// roomOf gives a pointer's room for an access in a block. One that is chased first tries the launch's shortcut, which
// takes no load.
//
//	room = rooms[entry of p];
//	=>
//	room = limit - ((p - base) & mask); if (p - base >= length) room = rooms[entry of p];
func (r *pointerRemover) roomOf(p *pointer, block *ir.Block) *ir.Value {
	c, b := r.chases[p], r.b
	if c == nil {
		return p.room
	}
	dominates := func(above *ir.Block) bool { return r.dominators.Dominates(above, block) }
	if i := slices.IndexFunc(c.blocks, dominates); i >= 0 {
		return c.rooms[i]
	}
	shortcut := slices.IndexFunc(r.kernel.Params, func(p ir.Param) bool { return p.Role == ir.HeapShortcut })
	field := func(t ir.Type, at uint32) *ir.Value {
		return b.Input(t, ir.Input{Kind: ir.InputValue, Bytes: uint8(t.Bytes()), Index: uint16(shortcut), Offset: at})
	}
	distance, room := build.Arith(b, ir.OpSub, p.root, field(ir.I64, launch.ShortcutBase)), b.NewVar("room", ir.I32)
	b.Set(room, build.Arith(b, ir.OpSub, field(ir.I32, launch.ShortcutLimit),
		build.Arith(b, ir.OpAnd, build.Resize(b, ir.I32, distance), field(ir.I32, launch.ShortcutMask))))
	build.If(b, build.Arith(b, ir.OpLeU, field(ir.I64, launch.ShortcutLength), distance), false, func() {
		b.Set(room, r.lookUp(&pointer{}, p.root).room)
	})
	c.blocks, c.rooms = append(c.blocks, block), append(c.rooms, b.Get(room))
	return c.rooms[len(c.rooms)-1]
}

func (r *pointerRemover) heapOffset(address *ir.Value) *ir.Value {
	return build.Arith(r.b, ir.OpSub, address, inputOf(r.b, ir.InputAddress, r.heap))
}

// merging gives the form that pointer v has where it flows into another. Arguments in the heap become raw pointers if
// that one may be, so that following a list takes no branch on whether it is at its head.
func (r *pointerRemover) merging(v, into *ir.Value) *pointer {
	b, p := r.b, *r.pointerOf(v)
	for _, n := range r.of(v) {
		if r.of(into)[0] != anywhere || !r.hasAddress(n) {
			continue
		}
		is, start := build.ArithImm(b, ir.OpEq, p.number, int64(n)), inputOf(b, ir.InputAddress, r.objects[n])
		raw := r.newPointer(b.Int(ir.I32, null), build.Arith(b, ir.OpAdd, start, p.offset))
		root := raw.offset
		if v.Op != ir.OpAddress { // One that has strayed must not take the bounds of a neighbour.
			root = build.Arith(b, ir.OpSelect, build.Arith(b, ir.OpLeU, p.offset, Size(b, r.objects[n])), root,
				build.ArithImm(b, ir.OpXor, start, check.Strayed))
		}
		r.lookUp(raw, root)
		for i, part := range p.parts() {
			*part = build.Arith(b, ir.OpSelect, is, *raw.parts()[i], *part)
		}
	}
	return &p
}
