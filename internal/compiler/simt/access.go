package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxPending bounds the values that wait in registers, for the details of faults that are tested for together.
const maxPending = 16

// Guard is the Bool on which an access of a Program depends, or nil. Where it is false, the access touches no
// memory, and reads zero.
func Guard(v *ir.Value) *ir.Value {
	if len(v.Args) > 1+len(Operands(v)) {
		return v.Args[len(v.Args)-1]
	}
	return nil
}

// Operands are the arguments of an access between its offset and its guard.
func Operands(v *ir.Value) []*ir.Value {
	switch {
	case v.Op == ir.OpStore:
		return v.Args[1 : 1+v.Count]
	case v.Op == ir.OpLoad:
		return nil
	case v.Atomic == ir.AtomicCmpXchg:
		return v.Args[1:3]
	}
	return v.Args[1:2]
}

func guarded(access, guard *ir.Value) *ir.Value {
	if guard != nil {
		access.Args = append(access.Args, guard)
	}
	return access
}

func accessTo(object *ir.Object, mem ir.Mem) *ir.Access {
	return &ir.Access{Object: object, Align: int64(mem.Bytes())}
}

func load(b *ir.Builder, object *ir.Object, mem ir.Mem, offset *ir.Value, flags ir.Flags) *ir.Value {
	return b.Load(mem, 1, offset, accessTo(object, mem), flags)[0]
}

func store(b *ir.Builder, object *ir.Object, mem ir.Mem, offset, x *ir.Value, flags ir.Flags) *ir.Value {
	return b.Store(mem, offset, []*ir.Value{x}, accessTo(object, mem), flags)
}

// effects lowers what a function does besides arithmetic and barriers. Checked accesses are guarded, not branched
// around, so that loads can be in flight together; one test for a run of them leads to the code that reports.
type effects struct {
	bounds
	used    analysis.Used
	results map[*ir.Value][]*ir.Value // of the loads that were replaced
	pending []fault
	outer   map[*ir.Value]bool // the polls whose loops have others inside
	// A load that may straddle is behind a branch, and a driver moves no load above one. So the arithmetic on its
	// results is delayed, which lets later loads start before it has ended.
	delayed  []*ir.Value
	inFlight map[*ir.Value]bool // such loads, and what is delayed
}

// lowerEffects takes the function to ir.StageThread.
//
//	x = checked load(a, i);
//	=>
//	ok = i < size; x = load(a, i) if ok; if (!ok) log the fault;
func (l *lowering) lowerEffects() {
	f := l.Func
	l.planLog()
	l.declarePollVars()
	e := &effects{
		bounds: l.newBounds(), used: l.Used(), outer: outerPolls(f),
		results: map[*ir.Value][]*ir.Value{}, inFlight: map[*ir.Value]bool{},
	}
	l.interval, l.spent = f.NewVar("interval", ir.I32), f.NewVar("spent", ir.I32)
	l.faulted = f.NewVar("faulted", ir.Bool)
	last := make([]*ir.Value, f.NumBlocks())
	for _, b := range f.Blocks {
		if len(b.Values) > 0 {
			last[b.ID] = b.Values[len(b.Values)-1]
		}
	}
	if l.Independent || l.barrierMode != hardwareBarriers {
		l.stop = f.NewBlock()
		l.stop.Cold = true
		l.stop.ReturnWith()
	}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		ends := v == last[v.Block.ID]
		e.lowerOrDelay(b, v)
		if ends || e.isPendingFull() {
			e.catchUp(b)
			e.reportPending(b)
		}
	})
	if l.Log.Deferred {
		for _, end := range returns(f) {
			if end != l.stop {
				l.askForReplay(ir.NewBuilder(end))
			}
		}
	}
	f.Stage = ir.StageThread
	f.Cleanup()
}

func (e *effects) lowerOrDelay(b *ir.Builder, v *ir.Value) {
	if slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return e.inFlight[arg] }) {
		if v.Op == ir.OpExtract || v.Effect() == ir.Pure {
			e.delayed, e.inFlight[v] = append(e.delayed, v), true
			return
		}
		e.catchUp(b)
	}
	e.lower(b, v)
	if v.Op == ir.OpLoad && v.MayStraddle() {
		e.inFlight[v] = true
	}
}

func (e *effects) catchUp(b *ir.Builder) {
	for _, v := range e.delayed {
		e.lower(b, v)
	}
	e.delayed = e.delayed[:0]
	clear(e.inFlight)
}

func (e *effects) lower(b *ir.Builder, v *ir.Value) {
	switch v.Op {
	case ir.OpLoad, ir.OpStore, ir.OpAtomic:
		e.access(b, v)
		return
	case ir.OpExtract:
		v.ReplaceWith(e.results[v.Args[0]][v.Imm])
	case ir.OpNever:
		v.ReplaceWith(b.Bool(false))
	case ir.OpFault:
		e.expect(b, v.Args[0], v.Aux.(*ir.Site), v.Args[1:]...)
		return
	case ir.OpPrint:
		e.print(b, v)
		return
	case ir.OpPoll:
		e.reportPending(b)
		e.poll(b, v, e.outer[v])
		return
	case ir.OpBarrier, ir.OpYield:
		e.reportPending(b)
	}
	b.Block.Append(v)
}

func (e *effects) expect(b *ir.Builder, happens *ir.Value, site *ir.Site, details ...*ir.Value) {
	switch {
	case isReported(site) && e.Silenced(site):
	case e.Log.Deferred:
		b.Set(e.faulted, b.Op(ir.OpOr, b.Get(e.faulted), happens))
	default:
		e.pending = append(e.pending, fault{happens, site, details})
	}
}

func (e *effects) isPendingFull() bool {
	if len(e.pending) < maxPending {
		return false
	}
	waiting := map[*ir.Value]bool{}
	for _, f := range e.pending {
		for _, detail := range f.details {
			waiting[root(detail)] = true
		}
	}
	return len(waiting) >= maxPending || len(e.pending) >= 2*maxReported
}

// root is the value that an integer is made from with constants alone.
func root(v *ir.Value) *ir.Value {
	for v = v.Resolve(); v.IsExtension() || v.Effect() == ir.Pure && len(v.Args) == 2 && v.Args[1].IsConst(); {
		v = v.Args[0].Resolve()
	}
	return v
}

func (e *effects) reportPending(b *ir.Builder) {
	for faults := range slices.Chunk(e.pending, maxReported) {
		e.report(b, faults)
	}
	e.pending = e.pending[:0]
}

// transfer is an access as it is to be made.
type transfer struct {
	*ir.Value
	object *ir.Object
	offset *ir.Value
	base   int64                    // the alignment of the object
	guard  func(at int64) *ir.Value // for the bytes at this distance from the offset; it may give nil
	flags  ir.Flags
}

func (e *effects) access(b *ir.Builder, v *ir.Value) {
	e.alignment.SettleGrain(v, e.Facts)
	t := transfer{Value: v, object: v.Access().Object, offset: e.narrowed(b, v), flags: v.Flags & ir.Volatile}
	t.base = e.alignmentOf(t.object)
	align, grain := min(t.base, 1<<min(e.alignment.Of(v.Args[0]), 8)), v.Grain()
	reported := v.Args[0]
	if v.Op == ir.OpAtomic && align < grain {
		t.offset = build.ArithImm(b, ir.OpAnd, reported, -grain)
		reported = t.offset
	}
	var inside *ir.Value
	if v.Flags&ir.Checked != 0 {
		inside = e.inside(b, t.object, t.offset, v.AccessBytes())
		if site := v.Access().Site; isReported(site) {
			e.expect(b, b.Op(ir.OpNot, inside), site, reported)
		}
	}
	if e.mayStray && v.Op == ir.OpStore && t.object.Space != ir.Private {
		inside, v.Flags = b.Op(ir.OpNot, b.Get(e.faulted)), v.Flags&^ir.Checked
	}
	t.guard = func(int64) *ir.Value { return inside }
	switch {
	case v.Op == ir.OpLoad && t.flags == 0 && !e.used[v.ID]: // only its check was wanted
	case v.Op == ir.OpAtomic:
		v.ReplaceWith(t.update(b, inside))
		b.Block.Append(v)
	case v.MayStraddle():
		e.results[v] = either(b, inside, func() []*ir.Value {
			t.guard = func(int64) *ir.Value { return nil }
			return t.move(b, align)
		}, func() []*ir.Value {
			t.guard = func(at int64) *ir.Value {
				return e.inside(b, t.object, displaced(b, t.offset, at-at%grain), grain)
			}
			t.base = min(t.base, grain)
			return t.move(b, min(align, grain))
		})
	default:
		e.results[v] = t.move(b, align)
	}
}

// move makes a load or store whose offset has an alignment. If that is too small it looks at the offset, since a
// misaligned access would end every launch on the device.
func (t transfer) move(b *ir.Builder, align int64) []*ir.Value {
	size := int64(t.Mem.Bytes())
	switch {
	case align >= size:
		return t.whole(b, align)
	case t.base < size:
		return t.byBytes(b)
	}
	excess := build.ArithImm(b, ir.OpAnd, build.Resize(b, ir.I32, t.offset), size-1)
	return either(b, build.ArithImm(b, ir.OpEq, excess, 0),
		func() []*ir.Value { return t.whole(b, size) }, func() []*ir.Value { return t.byBytes(b) })
}

// either builds usual where cond holds and rare elsewhere, and merges their results.
func either(b *ir.Builder, cond *ir.Value, usual, rare func() []*ir.Value) []*ir.Value {
	first, second, join := b.NewBlock(), b.NewBlock(), b.NewBlock()
	first.Cold, second.Cold, join.Cold = b.Block.Cold, true, b.Block.Cold
	b.Block.BranchTo(cond, first, second)
	b.Block = first
	results := usual()
	b.Block.JumpTo(join)
	b.Block = second
	others := rare()
	b.Block.JumpTo(join)
	b.Block = join
	for i, x := range results {
		results[i] = b.Emit(ir.OpPhi, x.Type, x, others[i])
	}
	return results
}

// whole moves the elements in the widest pieces that an alignment allows.
func (t transfer) whole(b *ir.Builder, align int64) (results []*ir.Value) {
	size := t.Mem.Bytes()
	for done := 0; done < int(t.Count); {
		count := min(4, int(align)/size)
		for count > int(t.Count)-done {
			count /= 2
		}
		offset, guard := build.ArithImm(b, ir.OpAdd, t.offset, int64(done*size)), t.guard(int64(done*size))
		access := &ir.Access{Object: t.object, Align: int64(count * size), Invariant: t.Access().Invariant}
		if t.Op == ir.OpStore {
			guarded(b.Store(t.Mem, offset, t.Args[1+done:][:count], access, t.flags), guard)
		} else {
			results = append(results, b.Load(t.Mem, count, offset, access, t.flags)...)
			guarded(results[done].Args[0], guard)
		}
		done += count
	}
	return results
}

func (t transfer) byBytes(b *ir.Builder) (results []*ir.Value) {
	size, word := t.Mem.Bytes(), integerLike(t.Mem.Type())
	for element := range int(t.Count) {
		x := b.Int(word, 0)
		if t.Op == ir.OpStore {
			x = build.Bitcast(b, word, t.Args[1+element])
		}
		for i := range size {
			at := int64(element*size + i)
			offset, guard := build.ArithImm(b, ir.OpAdd, t.offset, at), t.guard(at)
			if t.Op == ir.OpStore {
				part := build.Resize(b, ir.I32, build.ArithImm(b, ir.OpShrU, x, int64(8*i)))
				guarded(store(b, t.object, ir.MemU8, offset, part, t.flags), guard)
				continue
			}
			part := load(b, t.object, ir.MemU8, offset, t.flags)
			guarded(part.Args[0], guard)
			x = b.Op(ir.OpOr, x, build.ArithImm(b, ir.OpShl, build.Resize(b, word, part), int64(8*i)))
		}
		if t.Op == ir.OpLoad && t.Mem == ir.MemS16 {
			x = b.Op(ir.OpSExt16, x)
		}
		if t.Op == ir.OpLoad {
			results = append(results, build.Bitcast(b, t.Mem.Type(), x))
		}
	}
	return results
}

// update makes an atomic operation. Private memory has none, and needs none.
func (t transfer) update(b *ir.Builder, guard *ir.Value) *ir.Value {
	if t.object.Space != ir.Private {
		return guarded(atomic(b, t.object, t.Atomic, t.offset, t.Args[1:]...), guard)
	}
	old, next := load(b, t.object, t.Mem, t.offset, 0), t.Args[1]
	guarded(old.Args[0], guard)
	if t.Atomic == ir.AtomicCmpXchg {
		next = b.Op(ir.OpSelect, b.Op(ir.OpEq, old, t.Args[1]), t.Args[2], old)
	} else if t.Atomic != ir.AtomicXchg {
		next = b.Op(t.Atomic.Op(), old, next)
	}
	guarded(store(b, t.object, t.Mem, t.offset, next, 0), guard)
	return old
}

func atomic(b *ir.Builder, object *ir.Object, kind ir.AtomicKind, offset *ir.Value, operands ...*ir.Value) *ir.Value {
	v := b.Emit(ir.OpAtomic, operands[0].Type, append([]*ir.Value{offset}, operands...)...)
	v.Atomic, v.Mem = kind, ir.MemOf(v.Type)
	v.Aux = accessTo(object, v.Mem)
	return v
}

func integerLike(t ir.Type) ir.Type {
	if t.Bytes() == 8 {
		return ir.I64
	}
	return ir.I32
}
