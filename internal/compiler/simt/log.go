package simt

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

// The log's header: 32-bit words, by their offsets.
const (
	headerStopped  = 0 // not zero once threads are to stop
	headerLowest   = 4 // the inverse of the least key that recordStop has made
	headerCounts   = 8 // of each region's records
	LogHeaderBytes = 32
)

const (
	maxStops      = 1024
	maxPrintWords = 8 << 20
	// recordWords is what a record has before its values: its event's number with the interval above it, and its
	// work-item's position in the range, with x varying fastest.
	recordWords = 2
)

// Log describes the memory in which threads tell the host what happened to them. Each takes its records from a
// counter, so its own are in order.
type Log struct {
	Faults, Prints, Stops Region
	Events                []Event
	Barriers              []*ir.Site // those at which a group may fail to meet
	Bytes                 int64      // zero if the program has no use for a log
}

// Region is the room for one kind of record.
type Region struct {
	Counter  int64 // the offset of the number of records, which may pass Capacity
	Start    int64
	Words    int // in each record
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

type fault struct {
	happens *ir.Value
	site    *ir.Site
	details []*ir.Value
}

func (l *lowering) planLog() {
	log := &l.Log
	needs := func(r *Region, values int) { r.Words = max(r.Words, recordWords+values) }
	eachValue(l.Func, func(v *ir.Value) {
		switch {
		case v.Op == ir.OpFault:
			needs(&log.Faults, len(v.Args)-1)
		case v.Op == ir.OpPrint:
			needs(&log.Prints, len(v.Args))
		case v.Op == ir.OpPoll:
			needs(&log.Stops, 0)
		case v.Flags&ir.Checked != 0:
			needs(&log.Faults, 1)
		}
	})
	if l.reportsDivergence() {
		needs(&log.Faults, divergenceWords)
	}
	log.Faults.Capacity, log.Stops.Capacity = check.MaxFaults, maxStops
	log.Prints.Capacity = maxPrintWords / max(log.Prints.Words, 1)
	end := int64(LogHeaderBytes)
	for i, r := range []*Region{&log.Faults, &log.Prints, &log.Stops} {
		r.Counter, r.Start = int64(headerCounts+4*i), end
		end += 8 * int64(r.Words) * int64(r.Capacity)
	}
	if end > LogHeaderBytes {
		log.Bytes = end
	}
}

func (l *lowering) header(b *ir.Builder, offset int64) *ir.Value {
	return load(b, l.log, ir.MemI32, b.Int(ir.I64, offset), ir.Volatile)
}

// tellHost sets SignalLogged, which spares the host a look at the log after most launches.
func (l *lowering) tellHost(b *ir.Builder, guard *ir.Value) {
	guarded(store(b, l.signal, ir.MemI32, b.Int(ir.I64, 4*SignalLogged), b.Int(ir.I32, 1), ir.Volatile), guard)
}

// whileRoom runs add unless a region is full. Looking first keeps the counter from wrapping.
func (l *lowering) whileRoom(b *ir.Builder, r *Region, add func()) (full *ir.Value) {
	count := l.header(b, r.Counter)
	room := build.ArithImm(b, ir.OpLeU, count, int64(r.Capacity))
	l.tellHost(b, build.ArithImm(b, ir.OpEq, count, 0))
	build.If(b, room, false, add)
	return b.Op(ir.OpNot, room)
}

// record adds a record to a region if happens holds.
func (l *lowering) record(b *ir.Builder, r *Region, happens *ir.Value, event Event, values ...*ir.Value) {
	wide := func(x *ir.Value) *ir.Value { return build.Resize(b, ir.I64, as(b, integerLike(x.Type), x)) }
	words := []*ir.Value{
		build.ArithImm(b, ir.OpOr, build.ArithImm(b, ir.OpShl, wide(b.Get(l.interval)), 32), int64(len(l.Log.Events))),
		l.position(b),
	}
	for _, x := range values {
		if x.Type == ir.Bool {
			x = b.Op(ir.OpSelect, x, b.Int(ir.I32, 1), b.Int(ir.I32, 0))
		}
		words, event.Types = append(words, wide(x)), append(event.Types, x.Type)
	}
	l.Log.Events = append(l.Log.Events, event)
	slot := guarded(atomic(b, l.log, ir.AtomicAdd, b.Int(ir.I64, r.Counter), b.Int(ir.I32, 1)), happens)
	fits := b.Op(ir.OpAnd, happens, build.ArithImm(b, ir.OpLtU, slot, int64(r.Capacity)))
	start := build.ArithImm(b, ir.OpMul, wide(slot), int64(8*r.Words))
	for i, word := range words {
		guarded(store(b, l.log, ir.MemI64, build.ArithImm(b, ir.OpAdd, start, r.Start+int64(8*i)), word, 0), fits)
	}
}

// report records those of some faults that have happened. Past check.MaxFaults, the launch is stopped.
func (l *lowering) report(b *ir.Builder, faults []fault) {
	anyHappens := b.Bool(false)
	for _, f := range faults {
		anyHappens = build.Arith(b, ir.OpOr, f.happens, anyHappens)
	}
	build.If(b, anyHappens, true, func() {
		full := l.whileRoom(b, &l.Log.Faults, func() {
			for _, f := range faults {
				l.record(b, &l.Log.Faults, f.happens, Event{Site: f.site}, f.details...)
			}
		})
		l.giveUp(b, full, full)
	})
}

func (l *lowering) stopLaunch(b *ir.Builder, guard *ir.Value) {
	guarded(store(b, l.log, ir.MemI32, b.Int(ir.I64, headerStopped), b.Int(ir.I32, 1), ir.Volatile), guard)
}

// giveUp has the launch stop if stops holds. This thread ends at once if leaves holds, where it can.
func (l *lowering) giveUp(b *ir.Builder, stops, leaves *ir.Value) {
	l.stopLaunch(b, stops)
	if l.stop != nil {
		staying := b.NewBlock()
		staying.Cold = b.Block.Cold
		b.Block.BranchTo(leaves, l.stop, staying)
		b.Block = staying
	}
}

func (l *lowering) print(b *ir.Builder, v *ir.Value) {
	l.whileRoom(b, &l.Log.Prints, func() {
		l.record(b, &l.Log.Prints, b.Bool(true), Event{Format: v.Aux.(*ir.Format)}, v.Args...)
	})
}

// recordStop blames a loop, unless one further out has been blamed, or one as far out by a lower work-item.
func (l *lowering) recordStop(b *ir.Builder, loop source.Pos, depth int) {
	const positionBits, deepest = 27, 30
	position := build.Resize(b, ir.I32, build.ArithImm(b, ir.OpMinU, l.position(b), 1<<positionBits-1))
	key := b.Op(ir.OpNot, build.ArithImm(b, ir.OpOr, position, int64(min(depth, deepest))<<positionBits))
	isLowest := b.Op(ir.OpLtU, atomic(b, l.log, ir.AtomicMaxU, b.Int(ir.I64, headerLowest), key), key)
	l.tellHost(b, isLowest)
	l.record(b, &l.Log.Stops, isLowest, Event{Pos: loop, Depth: depth})
}
