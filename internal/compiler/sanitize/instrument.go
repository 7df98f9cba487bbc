package sanitize

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

// Cells that threads share are changed with atomics, so a race between those is seen whatever their timing. On a CPU,
// local cells belong to one thread and take plain vector stores; lanes that stored to one cell find that out by reading
// it back.

// instrumenter appends the code for one granule of one access, which is "this access" below.
type instrumenter struct {
	*sanitizer
	*tagFormat
	*sharedAccess
	*cells
	b        *ir.Builder
	granule  int64     // which of the access's granules
	at       *ir.Value // the offset of its cells
	now, own *ir.Value // the tag without and with the item and site
}

func (r *raceChecker) instrumentAccess(b *ir.Builder, access *sharedAccess) {
	v, format := access.value, r.formats[spaceOf(access.value)]
	w := &instrumenter{sanitizer: r.sanitizer, tagFormat: format, sharedAccess: access, cells: r.cellsOf(access, format),
		b: b, now: b.Get(format.epoch)}
	site := access.number
	if r.lowered.AsyncCopies[v.Pos] {
		site |= format.severalItems() // any work-item may be the one to copy an element
	}
	if isNarrow(v) {
		site |= 1 << format.siteBits
	}
	w.own = w.op(ir.OpOr, w.imm(ir.OpOr, w.now, site), format.item)
	if format.hasPhase() {
		w.own = w.op(ir.OpOr, w.own, b.Get(format.phase))
	}
	if format.history != nil {
		w.own = w.op(ir.OpOr, w.own, format.history.stamp(b))
	}
	size, cell := access.aliasSet.granule, int64(format.t.Bytes())
	first := rescale(b, v.Args[0], size, cell)
	tags := slices.Repeat([]*ir.Value{w.own}, int(v.AccessBytes()/size))
	for i := 0; w.mayBeHarmless() && w.digestBits > 0 && i < len(tags); i++ {
		tags[i] = w.op(ir.OpOr, w.own, w.digest(int64(i)))
	}
	eachGranule := func(do func()) {
		for w.granule = 0; w.granule < v.AccessBytes()/size; w.granule++ {
			w.at, w.own = w.imm(ir.OpAdd, first, w.granule*cell), tags[w.granule]
			do()
		}
	}
	if w.looksAtMemory() {
		eachGranule(w.compareWithEarlierWrite)
	}
	r.perform(b, v)
	if w.looksAtMemory() {
		w.fence()
	}
	switch access.kind {
	case read, atomicRead:
		eachGranule(w.afterRead)
	case atomicUpdate:
		eachGranule(w.afterAtomic)
	default:
		// One lane's first granule may be another's last, and both must see that before they compare values.
		var replaced []*ir.Value
		eachGranule(func() { replaced = append(replaced, w.swap(w.writer)) })
		w.fenceWrite(replaced)
		eachGranule(func() { w.afterWrite(replaced[w.granule]) })
	}
}

// rescale gives offset / granule * cell, in a form whose steps from lane to lane stay plain to see.
func rescale(b *ir.Builder, offset *ir.Value, granule, cell int64) *ir.Value {
	if !analysis.IsMultiple(offset, granule) {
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
	case x.Op == ir.OpAdd && depth > 0 && analysis.IsMultiple(x.Args[0], power):
		return build.Arith(b, ir.OpAdd, divide(b, x.Args[0], power, depth-1), divide(b, x.Args[1], power, depth-1))
	}
	for ; power > 1; power /= 2 {
		x = build.ArithImm(b, ir.OpShrS, x, 1)
	}
	return x
}

func (w *instrumenter) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return build.Arith(w.b, op, args...)
}

func (w *instrumenter) imm(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return build.ArithImm(w.b, op, x, n)
}

// sharesCells reports whether other threads may use the cells at the same time.
func (w *instrumenter) sharesCells() bool { return w.space == ir.Global || w.onGPU }

// load reads a cell. again says that other lanes may just have stored to it.
func (w *instrumenter) load(cell *shadow, again bool) *ir.Value {
	access, flags := w.accessFor(w.value, cell)
	if again || w.sharesCells() {
		flags |= ir.Volatile
	}
	return w.b.Load(ir.MemOf(w.t), 1, w.at, access, flags)[0]
}

// loadSoon returns a function that gives a cell's tag. A GPU reads it now, so as to wait for several at once.
func (w *instrumenter) loadSoon(cell *shadow) func() *ir.Value {
	if !w.onGPU {
		return func() *ir.Value { return w.load(cell, false) }
	}
	tag := w.load(cell, false)
	return func() *ir.Value { return tag }
}

func (w *instrumenter) store(cell *shadow, tag *ir.Value) {
	access, flags := w.accessFor(w.value, cell)
	w.b.Store(ir.MemOf(w.t), w.at, []*ir.Value{tag}, access, flags|ir.Volatile)
}

// fence keeps the accesses to shared cells on either side of it in order, which atomics alone do not on a weakly
// ordered processor. There, two threads could each put a tag in one cell and then miss the other's in another.
func (w *instrumenter) fence() {
	if w.space == ir.Global {
		w.b.Emit(ir.OpFence, ir.Void)
	} else if w.onGPU {
		w.b.Fence(ir.Fence{Order: ir.Sequential, Scope: ir.GroupScope, Flags: ir.FenceLocal})
	}
}

// fenceWrite follows the swaps of a write. It is needless if there are no other cells to look at, or if the work-item's
// tags were there already.
func (w *instrumenter) fenceWrite(replaced []*ir.Value) {
	switch {
	case !w.looksAtMemory() && *w.cells == cells{writer: w.writer}:
	case w.looksAtMemory() || !w.onGPU:
		w.fence()
	default:
		wasEntered := w.b.Bool(true)
		for _, tag := range replaced {
			wasEntered = w.op(ir.OpAnd, wasEntered, w.isOwn(tag))
		}
		build.If(w.b, w.op(ir.OpNot, wasEntered), false, w.fence)
	}
}

// isOwn reports whether a tag is this work-item's, with nothing that orders accesses between it and this one.
func (w *instrumenter) isOwn(tag *ir.Value) *ir.Value {
	return w.imm(ir.OpLtU, w.op(ir.OpXor, tag, w.own), 1<<w.phaseShift)
}

// exchange puts the tag of this access in a cell, and returns what was there.
func (w *instrumenter) exchange(cell *shadow) *ir.Value {
	defer w.fence()
	return w.swap(cell)
}

// swap is exchange without its fence.
func (w *instrumenter) swap(cell *shadow) *ir.Value {
	if w.sharesCells() {
		access, flags := w.accessFor(w.value, cell)
		return atomic(w.b, ir.AtomicXchg, access, flags, w.at, w.own)
	}
	old := w.load(cell, false)
	w.store(cell, w.own)
	return old
}

// claim puts the tag of this access in a cell that was seen to hold old. If another got there first, it returns that.
func (w *instrumenter) claim(cell *shadow, old *ir.Value) *ir.Value {
	if w.sharesCells() {
		access, flags := w.accessFor(w.value, cell)
		defer w.fence()
		return atomic(w.b, ir.AtomicCmpXchg, access, flags, w.at, old, w.own)
	}
	w.store(cell, w.own)
	return w.load(cell, true)
}

// isLive reports whether a tag may still race with anything. It is the same for all lanes that share a cell.
func (w *instrumenter) isLive(tag *ir.Value) *ir.Value {
	if w.space == ir.Global {
		return w.imm(ir.OpNe, tag, 0)
	}
	return w.op(ir.OpLeU, w.now, tag)
}

// isCurrent reports whether a tag has the group and epoch of this access, with no sub-group barrier between them.
func (w *instrumenter) isCurrent(tag *ir.Value) (current *ir.Value) {
	if w.space == ir.Global {
		current = w.imm(ir.OpLtU, w.op(ir.OpXor, tag, w.now), 1<<w.epochShift)
	} else {
		current = w.isLive(tag)
	}
	if !w.hasPhase() {
		return current
	}
	differences, phase := w.op(ir.OpXor, tag, w.own), w.imm(ir.OpAnd, w.own, w.lastPhase())
	otherSubGroup := w.imm(ir.OpNe, field(w.b, differences, w.itemShift+w.subGroupBits, w.epochShift-1), 0)
	samePhase := w.op(ir.OpAnd, w.op(ir.OpEq, w.imm(ir.OpAnd, tag, w.lastPhase()), phase),
		w.imm(ir.OpNe, phase, w.lastPhase()))
	return w.op(ir.OpAnd, current, w.op(ir.OpOr, otherSubGroup, samePhase))
}

// groupsDiffer reports whether two live stamps are of different groups.
func (w *instrumenter) groupsDiffer(a, b *ir.Value) *ir.Value {
	if w.space == ir.Global {
		return w.imm(ir.OpNe, w.imm(ir.OpShrU, w.op(ir.OpXor, a, b), w.groupShift), 0)
	}
	return w.b.Bool(false)
}

// conflictsWith reports whether a tag is another work-item's, and nothing orders its access and this one.
func (w *instrumenter) conflictsWith(tag *ir.Value) *ir.Value {
	conflicts, h := w.isUnfenced(tag), w.history
	if h == nil {
		return conflicts
	}
	// Of several accesses, only the one that the tag names is known. The others may have been acquired, if any has.
	named := w.imm(ir.OpAnd, tag, ^(severalGroups | w.severalItems()))
	isOrdered := w.op(ir.OpAnd, h.hasAcquired(w.b),
		w.op(ir.OpOr, w.op(ir.OpNot, w.isUnfenced(named)), h.covers(w.b, named)))
	if w.kind < write && w.value.Op != ir.OpLoad && w.value.Access().Order.Releases() {
		// Another thread may have acquired this very access, and made its own, before this one's tag is stored.
		next := h.saturated(w.b, w.imm(ir.OpAdd, h.timeIn(w.b, w.own), 1))
		isOrdered = w.op(ir.OpOr, isOrdered, w.op(ir.OpLeU, next, h.timeIn(w.b, tag)))
	}
	return w.op(ir.OpAnd, conflicts, w.op(ir.OpNot, isOrdered))
}

// isUnfenced reports whether a tag is another work-item's, with no barrier between its access and this one.
func (w *instrumenter) isUnfenced(tag *ir.Value) *ir.Value {
	otherItem := w.imm(ir.OpNe, w.imm(ir.OpShrU, w.op(ir.OpXor, tag, w.own), w.itemShift), 0)
	return w.op(ir.OpOr, w.op(ir.OpAnd, w.isCurrent(tag), otherItem),
		w.op(ir.OpAnd, w.isLive(tag), w.groupsDiffer(tag, w.now)))
}

func (w *instrumenter) ifConflicting(tag *ir.Value, then func()) {
	build.If(w.b, w.isLive(tag), false, func() { build.If(w.b, w.conflictsWith(tag), true, then) })
}

func (w *instrumenter) report(cond, other *ir.Value) {
	group := w.b.Int(ir.I64, 0)
	if w.space == ir.Global {
		group = field(w.b, other, w.groupShift, 63)
	}
	isSure := w.op(ir.OpOr, w.op(ir.OpNe, w.now, w.lastEpoch), w.groupsDiffer(other, w.now))
	offset := w.imm(ir.OpAdd, w.value.Args[0], w.granule*w.aliasSet.granule)
	build.Fault(w.b, w.op(ir.OpAnd, cond, isSure), w.site, offset, group,
		field(w.b, other, w.itemShift, w.epochShift-1), field(w.b, other, 0, w.siteBits))
}

// reportConflicts reports the conflicting access, if there is one, in each of the cells that is not nil.
func (w *instrumenter) reportConflicts(cells ...*shadow) {
	cells = slices.DeleteFunc(cells, func(cell *shadow) bool { return cell == nil })
	for i, load := range lists.Map(cells, w.loadSoon) {
		cell, tag := cells[i], load()
		w.ifConflicting(tag, func() {
			areAtomic := w.b.Bool(w.value.IsAtomic() && cell == w.atomic)
			if w.kind == atomicUpdate && cell != w.atomic {
				areAtomic = w.isAtMost(tag, atomicRead)
			}
			w.report(w.op(ir.OpOr, w.op(ir.OpNot, areAtomic), w.isOutOfScope(tag)), tag)
		})
	}
}

// isOutOfScope reports whether a tag is another group's, and it or this access is atomic only towards its own.
func (w *instrumenter) isOutOfScope(tag *ir.Value) *ir.Value {
	if !w.aliasSet.hasNarrow {
		return w.b.Bool(false)
	}
	narrow := w.imm(ir.OpAnd, w.op(ir.OpOr, tag, w.own), 1<<w.siteBits)
	return w.op(ir.OpAnd, w.groupsDiffer(tag, w.now), w.imm(ir.OpNe, narrow, 0))
}

// afterExchange deals with a conflicting tag that an exchange replaced, or that has replaced this one since. It calls
// met, and leaves the higher tag flagged as one of several. The lower work-item is the likelier to come back and race
// with it, so a finding can then name both.
func (w *instrumenter) afterExchange(cell *shadow, old *ir.Value, met func(other *ir.Value)) {
	latest := w.load(cell, true)
	build.If(w.b, w.op(ir.OpOr, w.isLive(old), w.op(ir.OpNe, latest, w.own)), false, func() {
		other := w.op(ir.OpSelect, w.conflictsWith(old), old, latest)
		build.If(w.b, w.conflictsWith(other), true, func() {
			met(other)
			several := w.op(ir.OpSelect, w.groupsDiffer(other, w.now), w.b.Int(w.t, severalGroups),
				w.b.Int(w.t, w.severalItems()))
			flagged := w.op(ir.OpOr, w.op(ir.OpMaxU, other, w.own), several)
			if access, flags := w.accessFor(w.value, cell); w.onGPU { // or a slow thread could take another group's flag away
				atomic(w.b, ir.AtomicMaxU, access, flags, w.at, flagged)
			} else {
				w.store(cell, flagged)
			}
		})
	})
}

// enter records this access in a cell whose accesses do not race with each other, unless the cell covers it already.
func (w *instrumenter) enter(cell *shadow, met func(other *ir.Value)) {
	old := w.load(cell, false)
	covered := w.op(ir.OpAnd, w.isCurrent(old), w.imm(ir.OpNe, w.imm(ir.OpAnd, old, w.severalItems()), 0))
	if w.space == ir.Global {
		covered = w.op(ir.OpOr, covered, w.imm(ir.OpLtS, old, 0))
	}
	build.If(w.b, w.op(ir.OpNot, covered), false, func() { w.afterExchange(cell, w.exchange(cell), met) })
}

// enterReader keeps two readers, such that a later writer which conflicts with any reader conflicts with one of them:
// readers from two groups if there are such, and otherwise two of the latest epoch.
func (w *instrumenter) enterReader() {
	b, second, loadFirst := w.b, w.load(w.otherReader, false), w.loadSoon(w.reader)
	build.If(b, w.op(ir.OpNot, w.isCurrent(second)), false, func() {
		first := loadFirst()
		isCovered := w.op(ir.OpAnd, w.isLive(second), w.groupsDiffer(first, second))
		if w.onGPU && !w.aliasSet.has[atomicRead] { // naming its latest read is not worth a fence
			isCovered = w.op(ir.OpOr, isCovered, w.isOwn(first))
		} else {
			isCovered = w.op(ir.OpOr, isCovered, w.op(ir.OpEq, first, w.own))
		}
		build.If(b, w.op(ir.OpNot, isCovered), false, func() {
			holder := b.NewVar("reader", w.t)
			b.Set(holder, first)
			build.If(b, w.op(ir.OpNot, w.conflictsWith(first)), false, func() { b.Set(holder, w.claim(w.reader, first)) })
			first = b.Get(holder)
			build.If(b, w.conflictsWith(first), false, func() {
				isForeign := w.groupsDiffer(first, w.now)
				build.If(b, isForeign, false, func() { w.exchange(w.otherReader) })
				build.If(b, w.op(ir.OpNot, isForeign), false, func() { w.claim(w.otherReader, second) })
			})
		})
	})
}

// mayRaceAsAtomicRead reports whether there is anything with which an atomic read of this place could race.
func (w *instrumenter) mayRaceAsAtomicRead() bool { return w.writer != nil || w.aliasSet.hasNarrow }

func (w *instrumenter) afterRead() {
	if w.kind == atomicRead && !w.mayRaceAsAtomicRead() {
		return
	}
	if w.otherReader != nil {
		w.enterReader()
	} else {
		w.enter(w.reader, func(*ir.Value) {})
	}
	w.reportConflicts(w.writer)
	if w.kind == read || w.aliasSet.hasNarrow {
		w.reportConflicts(w.atomic)
	}
}

func (w *instrumenter) afterAtomic() {
	changed := w.b.Bool(true)
	if w.failed != nil {
		changed = w.op(ir.OpEq, w.value, w.value.Args[1])
	}
	if w.failed != nil && w.mayRaceAsAtomicRead() {
		failure := *w
		failure.sharedAccess, failure.own = w.failed, w.imm(ir.OpXor, w.own, w.number^w.failed.number)
		build.If(w.b, w.op(ir.OpNot, changed), false, failure.afterRead)
	}
	build.If(w.b, changed, false, func() {
		if w.aliasSet.hasNarrow {
			w.reportConflicts(w.atomic) // since enter passes over a cell that covers this access
		}
		w.enter(w.atomic, func(other *ir.Value) { w.report(w.isOutOfScope(other), other) })
		w.reportConflicts(w.writer, w.reader, w.otherReader)
	})
}

func (w *instrumenter) afterWrite(replaced *ir.Value) {
	w.afterExchange(w.writer, replaced, func(other *ir.Value) {
		isRace := w.b.Bool(true)
		if w.mayBeHarmless() {
			isRace = w.op(ir.OpOr, w.op(ir.OpNot, w.isAtMost(other, write)), w.differsFrom(other))
		}
		w.report(isRace, other)
	})
	w.reportConflicts(w.reader, w.otherReader, w.atomic)
}

// isAtMost reports whether a tag is of an access of this kind or an earlier one.
func (w *instrumenter) isAtMost(tag *ir.Value, kind accessKind) *ir.Value {
	return w.imm(ir.OpLtU, w.imm(ir.OpAnd, tag, 1<<w.siteBits-1), w.ends[kind])
}
