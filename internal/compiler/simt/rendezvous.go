package simt

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A thread's state at a rendezvous is one of these, or one more than its barrier's place in Log.Sites.
const (
	returned = 0
	trading  = 1 << 15 // plus the rank of a collective
	yielding = 1<<16 - 1
)

// A rendezvous's table is 16-bit words of local memory: two flags, then each thread's state.
const (
	tableMixed  = 0 // some thread's state differs from the first's
	tableBusy   = 2 // some thread has only yielded, or is at a collective
	tableStates = 4
)

// divergenceWords is how many values a record of a group that did not meet has.
const divergenceWords = 2

// rendezvous is a barrier in software, at which the threads of a block learn where the others are. It uses two tables
// alternately, so that one can be read while the next is being filled.
type rendezvous struct {
	*lowering
	memory     *ir.Object
	tableBytes int64
	table      int // the variable with the current table's offset

	trade
	subGroupSize int64      // zero if it carries out no collectives
	offers       *ir.Object // a word for each thread
}

func (l *lowering) newRendezvous() *rendezvous {
	t := &rendezvous{lowering: l, tableBytes: tableStates + 2*int64(l.blockSize()), table: l.Func.NewVar("table", ir.I32)}
	t.memory = &ir.Object{Name: "rendezvous", Space: ir.Local, Size: 2 * t.tableBytes}
	return t
}

// stateAt is the state of a thread that waits at a barrier. Copies of one barrier have the same.
func (t *rendezvous) stateAt(barrier *ir.Value) int64 {
	if barrier.Op == ir.OpYield {
		return yielding
	}
	if r, ok := barrier.Aux.(rank); ok {
		if trading+r >= yielding {
			pass.Refuse("it has too many sub-group functions that not all work-items are sure to reach")
		}
		return trading + int64(r)
	}
	state := t.siteNumbers[barrier.Aux.(*ir.Site)] + 1
	if state >= trading {
		pass.Refuse("it has too many barriers that not all work-items are sure to reach")
	}
	return state
}

func (t *rendezvous) read(b *ir.Builder, offset *ir.Value) *ir.Value {
	return load(b, t.memory, ir.MemU16, build.Resize(b, ir.I64, b.Op(ir.OpAdd, b.Get(t.table), offset)), 0)
}

func (t *rendezvous) write(b *ir.Builder, offset, x, guard *ir.Value) {
	guarded(store(b, t.memory, ir.MemU16, build.Resize(b, ir.I64, b.Op(ir.OpAdd, b.Get(t.table), offset)), x, 0), guard)
}

func stateOf(b *ir.Builder, thread *ir.Value) *ir.Value {
	return build.ArithImm(b, ir.OpAdd, build.ArithImm(b, ir.OpMul, thread, 2), tableStates)
}

// meet waits for the whole block, and tells a thread whether all have returned, and whether it may go on.
func (t *rendezvous) meet(b *ir.Builder, mine *ir.Value) (allReturned, goesOn *ir.Value) {
	number := func(n int64) *ir.Value { return b.Int(ir.I32, n) }
	is := func(x *ir.Value, n int64) *ir.Value { return build.ArithImm(b, ir.OpEq, x, n) }
	barrier := func() { b.Emit(ir.OpBarrier, ir.Void, number(3)) }
	leads, settled := is(t.thread(b), 0), b.Bool(true)
	t.write(b, stateOf(b, t.thread(b)), mine, nil)
	t.write(b, number(tableMixed), number(0), leads)
	t.write(b, number(tableBusy), number(0), leads)
	if t.offers != nil {
		store(b, t.offers, ir.MemI32, t.offerOf(b, t.thread(b)), b.Get(t.offer), 0)
	}
	barrier()
	goesAlone := is(mine, yielding)
	if t.offers != nil {
		goesAlone = b.Op(ir.OpOr, goesAlone, t.takeOffers(b, mine))
	}
	first := t.read(b, number(tableStates))
	t.write(b, number(tableMixed), number(1), b.Op(ir.OpNe, mine, first))
	t.write(b, number(tableBusy), number(1), b.Op(ir.OpLeU, number(trading), mine))
	barrier()
	alike := is(t.read(b, number(tableMixed)), 0)
	if t.barrierMode == scheduled {
		settled = is(t.read(b, number(tableBusy)), 0)
	}
	if t.reportsDivergence() {
		build.If(b, b.Op(ir.OpAnd, b.Op(ir.OpAnd, leads, settled), b.Op(ir.OpNot, alike)), true,
			func() { t.reportDivergence(b) })
	}
	b.Set(t.table, b.Op(ir.OpSub, number(t.tableBytes), b.Get(t.table)))
	endsInterval := settled
	if t.tradingSite != nil {
		endsInterval = b.Op(ir.OpAnd, settled, build.ArithImm(b, ir.OpNe, first, t.siteNumbers[t.tradingSite]+1))
	}
	b.Set(t.interval, b.Op(ir.OpAdd, b.Get(t.interval), b.Op(ir.OpSelect, endsInterval, number(1), number(0))))
	return b.Op(ir.OpAnd, alike, is(first, returned)),
		b.Op(ir.OpOr, goesAlone, b.Op(ir.OpAnd, settled, b.Op(ir.OpNot, is(mine, returned))))
}

// prepareTrades has the rendezvous carry out any collectives that are left.
func (t *rendezvous) prepareTrades() {
	if t.subGroupSize = int64(opt.SubGroupSize(t.Func)); t.subGroupSize != 0 {
		t.trade, t.offers = newTrade(t.Func), &ir.Object{Name: "offers", Space: ir.Local, Size: 4 * int64(t.blockSize())}
	}
}

func (t *rendezvous) offerOf(b *ir.Builder, thread *ir.Value) *ir.Value {
	return build.Resize(b, ir.I64, build.ArithImm(b, ir.OpMul, thread, 4))
}

// takeOffers gives its results to a thread that is at a collective. It gives whether that may go on, which it may once
// no other of its sub-group is still running or is at a lower rank.
func (t *rendezvous) takeOffers(b *ir.Builder, mine *ir.Value) *ir.Value {
	isNext, zero := b.NewVar("", ir.Bool), b.Int(ir.I32, 0)
	isTrading := func(state *ir.Value) *ir.Value {
		return build.ArithImm(b, ir.OpLtU, build.ArithImm(b, ir.OpSub, state, trading), yielding-trading)
	}
	b.Set(isNext, isTrading(mine))
	b.Set(t.ballot, zero)
	b.Set(t.shuffled, zero)
	build.If(b, isTrading(mine), false, func() {
		first := build.ArithImm(b, ir.OpAnd, t.thread(b), -t.subGroupSize)
		count := build.ArithImm(b, ir.OpMinU, b.Op(ir.OpSub, b.Int(ir.I32, int64(t.blockSize())), first), t.subGroupSize)
		build.Loop(b, count, b.Int(ir.I32, 1), func(lane *ir.Value) {
			lane.Block.Unroll = 1
			thread := b.Op(ir.OpAdd, first, lane)
			state := t.read(b, stateOf(b, thread))
			isEarlier := b.Op(ir.OpOr, build.ArithImm(b, ir.OpEq, state, yielding),
				b.Op(ir.OpAnd, isTrading(state), b.Op(ir.OpLtU, state, mine)))
			b.Set(isNext, b.Op(ir.OpAnd, b.Get(isNext), b.Op(ir.OpNot, isEarlier)))
			offer := b.Op(ir.OpSelect, b.Op(ir.OpEq, state, mine), load(b, t.offers, ir.MemI32, t.offerOf(b, thread), 0), zero)
			b.Set(t.ballot, b.Op(ir.OpOr, b.Get(t.ballot), b.Op(ir.OpShl, offer, lane)))
			b.Set(t.shuffled, b.Op(ir.OpSelect, b.Op(ir.OpEq, lane, b.Get(t.source)), offer, b.Get(t.shuffled)))
		})
	})
	return b.Get(isNext)
}

// reportDivergence sums the states up for Log.Divergence. Threads that were stopped have not diverged.
func (t *rendezvous) reportDivergence(b *ir.Builder) {
	const none = 1<<32 - 1
	waiter, arrived, other := b.NewVar("", ir.I32), b.NewVar("", ir.I32), b.NewVar("", ir.I32)
	// lowest keeps the first thread for which found holds, with its state below it.
	lowest := func(variable int, found, thread, state *ir.Value) {
		both := b.Op(ir.OpOr, build.ArithImm(b, ir.OpShl, thread, 16), state)
		b.Set(variable, b.Op(ir.OpMinU, b.Get(variable), b.Op(ir.OpSelect, found, both, b.Int(ir.I32, none))))
	}
	eachState := func(visit func(thread, state *ir.Value)) {
		build.Loop(b, b.Int(ir.I32, int64(t.blockSize())), b.Int(ir.I32, 1), func(thread *ir.Value) {
			thread.Block.Unroll = 1
			visit(thread, t.read(b, stateOf(b, thread)))
		})
	}
	b.Set(waiter, b.Int(ir.I32, none))
	b.Set(other, b.Int(ir.I32, none))
	b.Set(arrived, b.Int(ir.I32, 0))
	eachState(func(thread, state *ir.Value) {
		lowest(waiter, build.ArithImm(b, ir.OpNe, state, returned), thread, state)
	})
	eachState(func(thread, state *ir.Value) {
		same := b.Op(ir.OpEq, state, build.ArithImm(b, ir.OpAnd, b.Get(waiter), 1<<16-1))
		b.Set(arrived, b.Op(ir.OpAdd, b.Get(arrived), b.Op(ir.OpSelect, same, b.Int(ir.I32, 1), b.Int(ir.I32, 0))))
		lowest(other, b.Op(ir.OpNot, same), thread, state)
	})
	threads := b.Op(ir.OpOr, build.ArithImm(b, ir.OpShl, build.Resize(b, ir.I64, b.Get(other)), 32),
		build.Resize(b, ir.I64, b.Get(waiter)))
	build.If(b, build.ArithImm(b, ir.OpEq, t.header(b, headerStopped, nil), 0), true, func() {
		number := build.ArithImm(b, ir.OpSub, build.ArithImm(b, ir.OpAnd, b.Get(waiter), 1<<16-1), 1)
		t.count(b, number, func() (*ir.Value, []*ir.Value) {
			return t.newEvent(Event{}, threads, b.Get(arrived)), []*ir.Value{threads, b.Get(arrived)}
		})
		weight := b.Int(ir.I32, 0)
		for i, site := range t.Log.Sites {
			if site.Kind == check.BarrierDivergence && site.Weight > 0 && !t.Silenced(site) {
				isThere := build.ArithImm(b, ir.OpEq, number, int64(i))
				weight = b.Op(ir.OpSelect, isThere, b.Int(ir.I32, int64(site.Weight)), weight)
			}
		}
		if !weight.IsConst() {
			t.setFlag(b, t.log, headerStopped, t.spend(b, b.Op(ir.OpAdd, b.Get(t.spent), weight)))
		}
	})
}

// Divergence reads the values of a fault's record that has no site.
func (log *Log) Divergence(values []uint64) (d check.Divergence, ok bool) {
	site := func(state uint16) *ir.Site {
		if state == returned || int(state) > len(log.Sites) {
			return nil
		}
		return log.Sites[state-1]
	}
	if len(values) != divergenceWords {
		return d, false
	}
	threads := values[0]
	d = check.Divergence{
		Item: uint64(uint16(threads >> 16)), Site: site(uint16(threads)), Arrived: int(values[1]),
		Other: threads >> 48, OtherSite: site(uint16(threads >> 32)),
	}
	return d, d.Site != nil
}
