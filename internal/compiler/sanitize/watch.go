package sanitize

import (
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// Global cells are changed with atomics, so a race between threads is seen whatever their timing. Local cells
// belong to one thread and take plain vector stores; lanes that stored to one cell find that out by reading it back.

// watcher appends the code for one granule of one access.
type watcher struct {
	*sanitizer
	*stamps
	*watched
	*cells
	b       *ir.Builder
	granule int64     // which of the access's granules
	at      *ir.Value // the offset of its cells
	now, me *ir.Value // the stamp without and with the item and site
}

func (r *raceChecker) watch(b *ir.Builder, access *watched) {
	v, st := access.value, r.stamps[spaceOf(access.value)]
	w := &watcher{sanitizer: r.sanitizer, stamps: st, watched: access, cells: r.cellsOf(access, st), b: b, now: b.Get(st.epoch)}
	site := access.number
	if r.lowered.AsyncCopies[v.Pos] {
		site |= st.severalItems() // any work-item may be the one to copy an element
	}
	w.me = w.op(ir.OpOr, w.imm(ir.OpOr, w.now, site), st.item)
	size, cell := access.region.granule, int64(st.t.Bytes())
	first := rescale(b, v.Args[0], size, cell)
	eachGranule := func(do func()) {
		for w.granule = 0; w.granule < v.AccessBytes()/size; w.granule++ {
			w.at = w.imm(ir.OpAdd, first, w.granule*cell)
			do()
		}
	}
	if w.mayBeHarmless() {
		eachGranule(w.compareWithEarlierWrite)
	}
	b.Block.Append(v)
	if w.mayBeHarmless() {
		w.fence()
	}
	switch access.kind {
	case read:
		eachGranule(w.afterRead)
	case atomicUpdate:
		eachGranule(w.afterAtomic)
	default:
		// One lane's first granule may be another's last, and both must see that before they compare values.
		var replaced []*ir.Value
		eachGranule(func() { replaced = append(replaced, w.exchange(w.writer)) })
		eachGranule(func() { w.afterWrite(replaced[w.granule]) })
	}
}

// rescale gives offset / granule * cell, in a form whose steps from lane to lane stay plain to see.
func rescale(b *ir.Builder, offset *ir.Value, granule, cell int64) *ir.Value {
	if !lower.IsMultiple(offset, granule) {
		offset = build.ArithImm(b, ir.OpAnd, offset, -granule)
	}
	if cell >= granule {
		return build.ArithImm(b, ir.OpMul, offset, cell/granule)
	}
	return divide(b, offset, granule/cell, 8)
}

// divide divides a multiple of a power of two by it.
func divide(b *ir.Builder, x *ir.Value, power int64, depth int) *ir.Value {
	switch {
	case x.Op == ir.OpMul && x.Args[1].IsConst() && x.Args[1].Int()%power == 0:
		return build.ArithImm(b, ir.OpMul, x.Args[0], x.Args[1].Int()/power)
	case x.Op == ir.OpAdd && depth > 0 && lower.IsMultiple(x.Args[0], power):
		return build.Arith(b, ir.OpAdd, divide(b, x.Args[0], power, depth-1), divide(b, x.Args[1], power, depth-1))
	}
	for ; power > 1; power /= 2 {
		x = build.ArithImm(b, ir.OpShrS, x, 1)
	}
	return x
}

func (w *watcher) op(op ir.Op, args ...*ir.Value) *ir.Value { return build.Arith(w.b, op, args...) }

func (w *watcher) imm(op ir.Op, x *ir.Value, n int64) *ir.Value { return build.ArithImm(w.b, op, x, n) }

// load reads a cell. again says that other lanes may just have stored to it.
func (w *watcher) load(cell *shadow, again bool) *ir.Value {
	access, flags := w.accessFor(w.value, cell)
	if again || w.space == ir.Global {
		flags |= ir.Volatile
	}
	return w.b.Load(ir.MemOf(w.t), 1, w.at, access, flags)[0]
}

func (w *watcher) store(cell *shadow, stamp *ir.Value) {
	access, flags := w.accessFor(w.value, cell)
	w.b.Store(ir.MemOf(w.t), w.at, []*ir.Value{stamp}, access, flags|ir.Volatile)
}

// fence keeps the accesses to global memory on either side of it in order, which atomics alone do not on a weakly
// ordered processor. There, two threads could each put a stamp in one cell and then miss the other's in another.
func (w *watcher) fence() {
	if w.space == ir.Global {
		w.b.Emit(ir.OpFence, ir.Void)
	}
}

// exchange puts my stamp in a cell and returns what was there.
func (w *watcher) exchange(cell *shadow) *ir.Value {
	if w.space == ir.Global {
		access, flags := w.accessFor(w.value, cell)
		defer w.fence()
		return atomic(w.b, ir.AtomicXchg, access, flags, w.at, w.me)
	}
	old := w.load(cell, false)
	w.store(cell, w.me)
	return old
}

// claim puts my stamp in a cell that was seen to hold old. It returns a rival's stamp if one got there instead.
func (w *watcher) claim(cell *shadow, old *ir.Value) *ir.Value {
	if w.space == ir.Global {
		access, flags := w.accessFor(w.value, cell)
		defer w.fence()
		return atomic(w.b, ir.AtomicCmpXchg, access, flags, w.at, old, w.me)
	}
	w.store(cell, w.me)
	return w.load(cell, true)
}

// isLive reports whether a stamp may still race with anything. It is the same for all lanes that share a cell.
func (w *watcher) isLive(stamp *ir.Value) *ir.Value {
	if w.space == ir.Global {
		return w.imm(ir.OpNe, stamp, 0)
	}
	return w.op(ir.OpLeU, w.now, stamp)
}

// isCurrent reports whether a stamp is of my group and epoch.
func (w *watcher) isCurrent(stamp *ir.Value) *ir.Value {
	if w.space == ir.Global {
		return w.imm(ir.OpLtU, w.op(ir.OpXor, stamp, w.now), 1<<w.epochShift)
	}
	return w.isLive(stamp)
}

// groupsDiffer reports whether two live stamps are of different groups.
func (w *watcher) groupsDiffer(a, b *ir.Value) *ir.Value {
	if w.space == ir.Global {
		return w.imm(ir.OpNe, w.imm(ir.OpShrU, w.op(ir.OpXor, a, b), w.groupShift), 0)
	}
	return w.b.Bool(false)
}

// isRival reports whether a stamp is another work-item's, with no barrier between it and me.
func (w *watcher) isRival(stamp *ir.Value) *ir.Value {
	otherItem := w.imm(ir.OpNe, w.imm(ir.OpShrU, w.op(ir.OpXor, stamp, w.me), w.itemShift), 0)
	return w.op(ir.OpOr, w.op(ir.OpAnd, w.isCurrent(stamp), otherItem), w.op(ir.OpAnd, w.isLive(stamp), w.groupsDiffer(stamp, w.now)))
}

func (w *watcher) ifRival(stamp *ir.Value, then func()) {
	build.If(w.b, w.isLive(stamp), false, func() { build.If(w.b, w.isRival(stamp), true, then) })
}

func (w *watcher) report(cond, rival *ir.Value) {
	field := func(from, to int64) *ir.Value { return w.imm(ir.OpAnd, w.imm(ir.OpShrU, rival, from), 1<<(to-from)-1) }
	group := w.b.Int(ir.I64, 0)
	if w.space == ir.Global {
		group = field(w.groupShift, 63)
	}
	isSure := w.op(ir.OpOr, w.op(ir.OpNe, w.now, w.lastEpoch), w.groupsDiffer(rival, w.now))
	offset := w.imm(ir.OpAdd, w.value.Args[0], w.granule*w.region.granule)
	build.Fault(w.b, w.op(ir.OpAnd, cond, isSure), w.site, offset, group, field(w.itemShift, w.epochShift-1), field(0, w.itemShift))
}

// look reports the rival in each of some cells, which may be nil.
func (w *watcher) look(cells ...*shadow) {
	for _, cell := range cells {
		if cell != nil {
			stamp := w.load(cell, false)
			w.ifRival(stamp, func() {
				w.report(w.op(ir.OpOr, w.b.Bool(w.kind != atomicUpdate), w.op(ir.OpNot, w.isAtMost(stamp, failedSwap))), stamp)
			})
		}
	}
}

// settle follows an exchange that gave old. If I met a rival there, it calls met and leaves the higher stamp, flagged as
// one of several. It is mostly the first work-item that comes back to race with it, so the finding can name both.
func (w *watcher) settle(cell *shadow, old *ir.Value, met func(rival *ir.Value)) {
	latest := w.load(cell, true)
	build.If(w.b, w.op(ir.OpOr, w.isLive(old), w.op(ir.OpNe, latest, w.me)), false, func() {
		rival := w.op(ir.OpSelect, w.isRival(old), old, latest)
		build.If(w.b, w.isRival(rival), true, func() {
			met(rival)
			several := w.op(ir.OpSelect, w.groupsDiffer(rival, w.now), w.b.Int(w.t, severalGroups), w.b.Int(w.t, w.severalItems()))
			w.store(cell, w.op(ir.OpOr, w.op(ir.OpMaxU, rival, w.me), several))
		})
	})
}

// join enters me among the accesses of a cell that do not race with each other, unless it already stands for me.
func (w *watcher) join(cell *shadow) {
	old := w.load(cell, false)
	covered := w.op(ir.OpAnd, w.isCurrent(old), w.imm(ir.OpNe, w.imm(ir.OpAnd, old, w.severalItems()), 0))
	if w.space == ir.Global {
		covered = w.op(ir.OpOr, covered, w.imm(ir.OpLtS, old, 0))
	}
	build.If(w.b, w.op(ir.OpNot, covered), false, func() { w.settle(cell, w.exchange(cell), func(*ir.Value) {}) })
}

// joinReaders keeps two readers such that whoever writes later is a rival of one, if of any: readers from two
// groups if there are such, and else two of the latest epoch.
func (w *watcher) joinReaders() {
	b, second := w.b, w.load(w.otherReader, false)
	build.If(b, w.op(ir.OpNot, w.isCurrent(second)), false, func() {
		first := w.load(w.reader, false)
		isSettled := w.op(ir.OpOr, w.op(ir.OpAnd, w.isLive(second), w.groupsDiffer(first, second)), w.op(ir.OpEq, first, w.me))
		build.If(b, w.op(ir.OpNot, isSettled), false, func() {
			holder := b.NewVar("reader", w.t)
			b.Set(holder, first)
			build.If(b, w.op(ir.OpNot, w.isRival(first)), false, func() { b.Set(holder, w.claim(w.reader, first)) })
			first = b.Get(holder)
			build.If(b, w.isRival(first), false, func() {
				isForeign := w.groupsDiffer(first, w.now)
				build.If(b, isForeign, false, func() { w.exchange(w.otherReader) })
				build.If(b, w.op(ir.OpNot, isForeign), false, func() { w.claim(w.otherReader, second) })
			})
		})
	})
}

func (w *watcher) afterRead() {
	if w.otherReader != nil {
		w.joinReaders()
	} else {
		w.join(w.reader)
	}
	if w.look(w.writer); w.kind == read {
		w.look(w.atomic)
	}
}

func (w *watcher) afterAtomic() {
	changed := w.b.Bool(true)
	if w.failed != nil {
		changed = w.op(ir.OpEq, w.value, w.value.Args[1])
	}
	if w.failed != nil && w.writer != nil {
		failure := *w
		failure.watched, failure.me = w.failed, w.imm(ir.OpXor, w.me, w.number^w.failed.number)
		build.If(w.b, w.op(ir.OpNot, changed), false, failure.afterRead)
	}
	build.If(w.b, changed, false, func() {
		w.join(w.atomic)
		w.look(w.writer, w.reader, w.otherReader)
	})
}

func (w *watcher) afterWrite(replaced *ir.Value) {
	w.settle(w.writer, replaced, func(rival *ir.Value) {
		isRace := w.b.Bool(true)
		if w.mayBeHarmless() {
			isRace = w.op(ir.OpOr, w.op(ir.OpNot, w.isAtMost(rival, write)), w.differsFromMemory())
		}
		w.report(isRace, rival)
	})
	w.look(w.reader, w.otherReader, w.atomic)
}

// mayBeHarmless reports whether the access is excused for racing with a write of the same value.
func (w *watcher) mayBeHarmless() bool { return w.kind == write && !w.launch.Strict }

// isAtMost reports whether a stamp is of an access of this kind or an earlier one.
func (w *watcher) isAtMost(stamp *ir.Value, kind accessKind) *ir.Value {
	return w.imm(ir.OpLtU, w.imm(ir.OpAnd, stamp, 1<<w.itemShift-1), w.ends[kind])
}

// compareWithEarlierWrite looks at a rival's value while it is still in memory. A write stores its data before its
// stamp, so the data is there if the stamp is.
func (w *watcher) compareWithEarlierWrite() {
	stamp := w.load(w.writer, false)
	w.ifRival(stamp, func() {
		w.fence()
		w.report(w.op(ir.OpAnd, w.isAtMost(stamp, write), w.differsFromMemory()), stamp)
	})
}

// differsFromMemory reports whether memory holds other bits than the store's, in the elements that touch the granule.
func (w *watcher) differsFromMemory() *ir.Value {
	b, v, size := w.b, w.value, int64(w.value.Mem.Bytes())
	access, flags := w.accessLike(v, v.Access().Object, 1)
	differs := b.Bool(false)
	for i := w.granule * w.region.granule / size; i*size < (w.granule+1)*w.region.granule; i++ {
		held, x := b.Load(markMem(v.Mem), 1, w.imm(ir.OpAdd, v.Args[0], i*size), access, flags|ir.Volatile)[0], v.Args[1+i]
		if x.Type.IsFloat() {
			x = build.Convert(b, ir.OpBitcast, held.Type, x)
		} else if size < 4 {
			x = w.imm(ir.OpAnd, x, 1<<(8*size)-1)
		}
		differs = w.op(ir.OpOr, differs, w.op(ir.OpNe, held, x))
	}
	return differs
}
