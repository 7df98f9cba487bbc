package simt

import (
	"cmp"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

// The log's header: 32-bit words, by their offsets.
const (
	headerStopped  = 0  // not zero once threads are to stop
	headerRanAway  = 4  // not zero if that is because one reached check.FaultBudget
	headerLowest   = 8  // the inverse of the least key that recordStop has made
	headerCounts   = 12 // of each region's records
	headerReplay   = 24 // not zero once a thread has met a fault that it does not report
	LogHeaderBytes = 32
)

const (
	maxStops = 1024
	// recordWords is what a record has before its values: its event's number with the interval above it, and its
	// work-item's position in the range, with x varying fastest.
	recordWords = 2
)

// Log describes the memory in which threads tell the host what happened to them: a header, a table of counts, and three
// regions of records. Each thread takes its records from a region's counter, so its own are in order.
type Log struct {
	Faults, Stops Region
	Prints        Region // the last; its capacity is SettingPrints
	Events        []Event
	Sites         []*ir.Site // whose faults the table counts; first the barriers at which a group may fail to meet
	// MaxPrints is the most records that one work-item adds to Prints, or Unbounded.
	MaxPrints uint64
	// Deferred says that threads ask for a replay in place of reporting their faults.
	Deferred bool
}

// Unbounded stands for a number of printf calls that is not known, or is at least this.
const Unbounded = 1 << 30

// Region is the room for one kind of record.
type Region struct {
	Counter  int64 // the offset of the number of records, which may pass the capacity
	Start    int64
	Words    int // in each record; zero if the program makes none
	Capacity int
}

// Event is a place in the program that makes records.
type Event struct {
	Site   *ir.Site // of a fault; nil among the faults for a group that did not meet
	Format *ir.Format
	Types  []ir.Type  // of the values
	Pos    source.Pos // of a loop that was stopped
	Depth  int        // of that loop, 1 for the outermost
}

// IsUsed reports whether the program needs a log.
func (log *Log) IsUsed() bool {
	return log.Deferred || log.Faults.Words+log.Stops.Words+log.Prints.Words > 0
}

// ZeroBytes is the size of the header and the table, which must be zero when a grid starts.
func (log *Log) ZeroBytes() int64 { return log.Faults.Start }

// boundPrints sets Log.MaxPrints.
func (l *lowering) boundPrints() {
	if !ir.Contains(l.Func.Blocks, ir.OpPrint) {
		return
	}
	loops := l.Loops()
	for v := range ir.Values(l.Func.Blocks) {
		if v.Op == ir.OpPrint {
			calls := uint64(1)
			for loop := loops.Of(v.Block); loop != nil; loop = loop.Parent {
				calls = min(calls*min(cmp.Or(l.MaxTrips(loop), Unbounded), Unbounded), Unbounded)
			}
			l.Log.MaxPrints = min(l.Log.MaxPrints+calls, Unbounded)
		}
	}
}

func (l *lowering) planLog() {
	log := &l.Log
	needs := func(r *Region, values int) { r.Words = max(r.Words, recordWords+values) }
	l.siteNumbers = map[*ir.Site]int64{}
	counts := func(site *ir.Site, values int) {
		if _, known := l.siteNumbers[site]; !known {
			l.siteNumbers[site], log.Sites = int64(len(log.Sites)), append(log.Sites, site)
		}
		needs(&log.Faults, values)
	}
	for v := range ir.Values(l.Func.Blocks) {
		if v.Op == ir.OpBarrier && l.barrierMode >= checkedInPlace {
			counts(v.Aux.(*ir.Site), divergenceWords)
		}
	}
	if !l.reportsDivergence() {
		log.Faults.Words = 0
	}
	for v := range ir.Values(l.Func.Blocks) {
		switch {
		case v.Op == ir.OpPrint:
			needs(&log.Prints, len(v.Args))
		case v.Op == ir.OpPoll:
			needs(&log.Stops, 0)
		case log.Deferred:
		case v.Op == ir.OpFault:
			site := v.Aux.(*ir.Site)
			if _, known := l.siteNumbers[site]; !known && isRace(site) {
				for _, peer := range site.Peers {
					counts(peer, 0)
				}
			}
			counts(site, len(v.Args)-1)
		case v.IsChecked() && isReported(v.Access().Site):
			counts(v.Access().Site, 1)
		}
	}
	log.Faults.Capacity, log.Stops.Capacity = 2*maxLowerFaults+len(log.Sites), maxStops
	end := log.row(tableShards + 1)
	for i, r := range []*Region{&log.Faults, &log.Stops, &log.Prints} {
		r.Counter, r.Start = int64(headerCounts+4*i), end
		end += r.Bytes(r.Capacity)
	}
}

func (l *lowering) header(b *ir.Builder, offset int64, guard *ir.Value) *ir.Value {
	word := load(b, l.log, ir.MemI32, b.Int(ir.I64, offset), ir.Volatile)
	guarded(word.Args[0], guard)
	return word
}

func (l *lowering) setFlag(b *ir.Builder, object *ir.Object, offset int64, guard *ir.Value) {
	guarded(store(b, object, ir.MemI32, b.Int(ir.I64, offset), b.Int(ir.I32, 1), ir.Volatile), guard)
}

// apart builds code that uses the log within a loop that runs once. Where a loop divides, any volatile read or atomic
// makes NVIDIA's compiler take it for one that waits (see relay); but only the innermost loop around.
func (l *lowering) apart(b *ir.Builder, body func()) {
	once, after := build.NewBlock(b), build.NewBlock(b)
	b.Block.JumpTo(once)
	b.Block, once.Unroll = once, 1
	body()
	b.Block.BranchTo(l.never(b), once, after)
	b.Block = after
}

// never is false, which NVIDIA's compiler is not to know.
func (l *lowering) never(b *ir.Builder) *ir.Value {
	if !l.Independent {
		return b.Bool(false)
	}
	return b.Emit(ir.OpNever, ir.Bool)
}

// relay sets a flag of the header if look gives a word that is not zero, and reads it back. NVIDIA's compiler takes a
// loop that a volatile read can end for one that waits, and lets the threads that have left it run on alone, so that
// its warp never reconverges. It does not follow the read through memory.
func (l *lowering) relay(b *ir.Builder, offset int64, look func() *ir.Value) *ir.Value {
	l.apart(b, func() { l.setFlag(b, l.log, offset, build.ArithImm(b, ir.OpNe, look(), 0)) })
	return build.ArithImm(b, ir.OpNe, load(b, l.log, ir.MemI32, b.Int(ir.I64, offset), 0), 0)
}

// newEvent returns the I32 number of an event that has these values.
func (l *lowering) newEvent(event Event, values ...*ir.Value) *ir.Value {
	for _, x := range values {
		event.Types = append(event.Types, x.Type)
	}
	l.Log.Events = append(l.Log.Events, event)
	return l.Unit.Func.Int(ir.I32, int64(len(l.Log.Events)-1))
}

// word gives a value's bits as an I64.
func word(b *ir.Builder, x *ir.Value) *ir.Value {
	if x.Type == ir.Bool {
		x = b.Op(ir.OpSelect, x, b.Int(ir.I32, 1), b.Int(ir.I32, 0))
	}
	return build.Resize(b, ir.I64, build.Bitcast(b, integerLike(x.Type), x))
}

// record adds a record to a region, if there is room.
func (l *lowering) record(b *ir.Builder, r *Region, event *ir.Value, values ...*ir.Value) {
	slot := atomic(b, l.log, ir.AtomicAdd, b.Int(ir.I64, r.Counter), b.Int(ir.I32, 1))
	// The signal spares the host a look at the log after most launches.
	l.setFlag(b, l.signal, 4*SignalLogged, build.ArithImm(b, ir.OpEq, slot, 0))
	fits, start := b.Op(ir.OpLtU, slot, l.capacity(b, r)), build.ArithImm(b, ir.OpMul, word(b, slot), r.Bytes(1))
	head := b.Op(ir.OpOr, build.ArithImm(b, ir.OpShl, word(b, b.Get(l.interval)), 32), word(b, event))
	for i, x := range append([]*ir.Value{head, l.position(b)}, values...) {
		guarded(store(b, l.log, ir.MemI64, build.ArithImm(b, ir.OpAdd, start, r.Start+int64(8*i)), word(b, x), 0), fits)
	}
}

func (l *lowering) capacity(b *ir.Builder, r *Region) *ir.Value {
	if r == &l.Log.Prints {
		return build.Resize(b, ir.I32, l.setting(b, SettingPrints))
	}
	return b.Int(ir.I32, int64(r.Capacity))
}

// giveUp has the launch stop if stops holds. This thread ends at once if leaves holds, where it can.
func (l *lowering) giveUp(b *ir.Builder, stops, leaves *ir.Value) {
	l.setFlag(b, l.log, headerStopped, stops)
	if l.stop != nil {
		staying := b.NewBlock()
		staying.Cold = b.Block.Cold
		b.Block.BranchTo(leaves, l.stop, staying)
		b.Block = staying
	}
}

// print records a call. Not counting on once the region has overflowed keeps its counter from wrapping.
func (l *lowering) print(b *ir.Builder, v *ir.Value) {
	prints := &l.Log.Prints
	build.If(b, b.Op(ir.OpLeU, l.header(b, prints.Counter, nil), l.capacity(b, prints)), false, func() {
		l.record(b, prints, l.newEvent(Event{Format: v.Aux.(*ir.Format)}, v.Args...), v.Args...)
	})
}

// recordStop blames a loop, unless one further out has been blamed, or one as far out by a lower work-item.
func (l *lowering) recordStop(b *ir.Builder, loop source.Pos, depth int) {
	const positionBits, deepest = 27, 30
	position := build.Resize(b, ir.I32, build.ArithImm(b, ir.OpMinU, l.position(b), 1<<positionBits-1))
	key := b.Op(ir.OpNot, build.ArithImm(b, ir.OpOr, position, int64(min(depth, deepest))<<positionBits))
	isLowest := b.Op(ir.OpLtU, atomic(b, l.log, ir.AtomicMaxU, b.Int(ir.I64, headerLowest), key), key)
	build.If(b, isLowest, true, func() { l.record(b, &l.Log.Stops, l.newEvent(Event{Pos: loop, Depth: depth})) })
}
