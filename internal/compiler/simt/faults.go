package simt

// A launch may meet billions of faults, of which a finding needs only the count and the lowest work-item. So each fault
// is counted in the log's table, and is recorded only if it may be the lowest at its site.
//
// The table has a row for each shard of the blocks, which spreads the atomics out, with an entry for each site.
// A last row has, for each site, the inverse of the lowest group that has faulted there.

import (
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	tableShards = 32
	cacheLine   = 128
	maxReported = 32 // faults at a time, each with a bit of a word
	// maxLowerFaults is how many records are made before only each site's first is.
	maxLowerFaults = 1 << 18
)

// An entry of the table, by offsets.
const (
	entryCount = 0 // 64 bits, added to in halves, since not every device has wider atomics
	// entryRank is the inverse of a rank that some record of the site has or is below. Threads store it with no atomic:
	// if a higher rank replaces a lower, that only causes needless records.
	entryRank  = 8
	entryBytes = 16
)

// fault is a place where one may have happened.
type fault struct {
	happens *ir.Value
	site    *ir.Site
	details []*ir.Value
}

// row is the offset of a row of the table.
func (log *Log) row(shard int64) int64 { return LogHeaderBytes + shard*log.rowBytes() }

func (log *Log) rowBytes() int64 {
	return (entryBytes*int64(len(log.Sites)) + cacheLine - 1) &^ (cacheLine - 1)
}

// report notes those of some faults that have happened. One loop serves them all, which keeps the code short and
// its registers few: a GPU gives each thread as many as the most demanding path needs.
func (l *lowering) report(b *ir.Builder, faults []fault) {
	anyHappens := b.Bool(false)
	for _, f := range faults {
		anyHappens = build.Arith(b, ir.OpOr, f.happens, anyHappens)
	}
	build.If(b, anyHappens, true, func() {
		left, before := b.NewVar("faults", ir.I32), b.Get(l.spent)
		happened, spent := b.Int(ir.I32, 0), before
		for i, f := range faults {
			ifHappens := func(n int64) *ir.Value { return b.Op(ir.OpSelect, f.happens, b.Int(ir.I32, n), b.Int(ir.I32, 0)) }
			happened = b.Op(ir.OpOr, happened, ifHappens(1<<i))
			if f.site.Weight > 0 {
				spent = b.Op(ir.OpAdd, spent, ifHappens(int64(f.site.Weight)))
			}
		}
		b.Set(left, happened)
		next, done := build.NewBlock(b), build.NewBlock(b)
		b.Block.JumpTo(next)
		b.Block, next.Unroll = next, 1
		bits := b.Get(left)
		rest := b.Op(ir.OpAnd, bits, build.ArithImm(b, ir.OpSub, bits, 1))
		b.Set(left, rest)
		l.countOneOf(b, faults, b.Op(ir.OpXor, bits, rest))
		goesOn := build.ArithImm(b, ir.OpNe, rest, 0)
		if len(faults) == 1 { // it stays a loop, for the reason that apart gives
			goesOn = l.never(b)
		}
		b.Block.BranchTo(goesOn, next, done)
		b.Block = done
		if spent != before {
			// Threads that start after a loop has run away need not wait for their first poll.
			ranAway, isFirst := l.spend(b, spent), build.ArithImm(b, ir.OpEq, before, 0)
			isOver := l.relay(b, headerRanAway, func() *ir.Value { return l.header(b, headerRanAway, isFirst) })
			l.giveUp(b, ranAway, b.Op(ir.OpOr, ranAway, isOver))
		}
	})
}

// spend sets the thread's sum of weights, and tells whether that has reached its budget.
func (l *lowering) spend(b *ir.Builder, spent *ir.Value) (ranAway *ir.Value) {
	b.Set(l.spent, spent)
	ranAway = b.Op(ir.OpLeU, b.Int(ir.I32, check.FaultBudget), spent)
	l.setFlag(b, l.log, headerRanAway, ranAway)
	return ranAway
}

// rivalDetail is the detail of a race that gives the other access's place in Site.Peers.
const rivalDetail = 3

func isRace(site *ir.Site) bool { return site.Kind == check.DataRace && site.Peers != nil }

// CountedAt is the site at which the table counts a fault's record. Either access may see a race, so that is counted at
// the later of the two in Site.Peers, which a finding names.
func (r Record) CountedAt() *ir.Site {
	if peers := r.Site.Peers; isRace(r.Site) {
		return peers[max(slices.Index(peers, r.Site), int(r.Values[rivalDetail]))]
	}
	return r.Site
}

// countOneOf counts faults[i], where bit is 1 << i.
func (l *lowering) countOneOf(b *ir.Builder, faults []fault, bit *ir.Value) {
	choose := func(of func(f fault) *ir.Value) *ir.Value {
		chosen := of(faults[0])
		for i, f := range faults[1:] {
			chosen = build.Arith(b, ir.OpSelect, build.ArithImm(b, ir.OpEq, bit, 2<<i), of(f), chosen)
		}
		return chosen
	}
	site := choose(func(f fault) *ir.Value {
		number := b.Int(ir.I32, l.siteNumbers[f.site])
		if !isRace(f.site) {
			return number
		}
		rival := build.ArithImm(b, ir.OpAdd, build.Resize(b, ir.I32, f.details[rivalDetail]), l.siteNumbers[f.site.Peers[0]])
		return b.Op(ir.OpMaxU, rival, number)
	})
	l.count(b, site, func() (event *ir.Value, values []*ir.Value) {
		event = choose(func(f fault) *ir.Value { return l.newEvent(Event{Site: f.site}, f.details...) })
		for i := 0; slices.ContainsFunc(faults, func(f fault) bool { return i < len(f.details) }); i++ {
			values = append(values, choose(func(f fault) *ir.Value {
				if i < len(f.details) {
					return word(b, f.details[i])
				}
				return b.Int(ir.I64, 0)
			}))
		}
		return event, values
	})
}

// count adds a fault to the table, at its site's I32 number. It records the fault if that is below all of its shard's,
// and in a group that is not above any other's.
func (l *lowering) count(b *ir.Builder, site *ir.Value, describe func() (event *ir.Value, values []*ir.Value)) {
	shard := b.Op(ir.OpAdd, b.EmitImm(ir.OpBlockID, ir.I32, 0), b.EmitImm(ir.OpBlockID, ir.I32, 1))
	shard = build.ArithImm(b, ir.OpAnd, shard, tableShards-1)
	at := func(shard *ir.Value, field int64) *ir.Value {
		row, column := build.ArithImm(b, ir.OpMul, shard, l.Log.rowBytes()), build.ArithImm(b, ir.OpMul, site, entryBytes)
		return build.ArithImm(b, ir.OpAdd, build.Resize(b, ir.I64, b.Op(ir.OpAdd, row, column)), l.Log.row(0)+field)
	}
	one := b.Int(ir.I32, 1)
	carries := build.ArithImm(b, ir.OpEq, atomic(b, l.log, ir.AtomicAdd, at(shard, entryCount), one), -1)
	guarded(atomic(b, l.log, ir.AtomicAdd, at(shard, entryCount+4), one), carries)
	rank := b.Op(ir.OpNot, l.rank(b))
	build.If(b, b.Op(ir.OpLtU, load(b, l.log, ir.MemI64, at(shard, entryRank), ir.Volatile), rank), true, func() {
		store(b, l.log, ir.MemI64, at(shard, entryRank), rank, ir.Volatile)
		group := build.Resize(b, ir.I32, build.ArithImm(b, ir.OpShrU, rank, 32))
		lowest := atomic(b, l.log, ir.AtomicMaxU, at(b.Int(ir.I32, tableShards), 0), group)
		hasRoom := build.ArithImm(b, ir.OpLtU, l.header(b, l.Log.Faults.Counter, nil), maxLowerFaults)
		isLowest := b.Op(ir.OpAnd, hasRoom, b.Op(ir.OpLeU, lowest, group))
		build.If(b, b.Op(ir.OpOr, isLowest, build.ArithImm(b, ir.OpEq, lowest, 0)), true, func() {
			event, values := describe()
			l.record(b, &l.Log.Faults, event, values...)
		})
	})
}

// rank puts the thread's group, barrier interval and work-item in one I64, in the order of check.Fault.Compare.
func (l *lowering) rank(b *ir.Builder) *ir.Value {
	const itemBits, maxInterval, maxGroup = 12, 1<<20 - 1, 1<<32 - 2
	t := l.idType()
	group, item, isLine := b.Int(ir.I64, 0), b.Int(t, 0), true
	for d := 2; d >= 0; d-- {
		size := l.input(b, ir.InputGlobalSize, d)
		if size.IsConst() && size.Imm == 1 {
			continue
		}
		side, groups := b.Int(t, int64(l.Block[d])), size
		if isLine = isLine && d == 0; !l.Grouped && !isLine { // along a line, any size of group gives the same order
			side = build.Resize(b, t, l.input(b, ir.InputLocalSize, d))
		}
		groups = build.Resize(b, ir.I64, build.Arith(b, ir.OpDivU, build.Resize(b, t, groups), side))
		id := l.coordinate(b, d)
		group = b.Op(ir.OpAdd, b.Op(ir.OpMul, group, groups), build.Resize(b, ir.I64, b.Op(ir.OpDivU, id, side)))
		item = b.Op(ir.OpAdd, b.Op(ir.OpMul, item, side), b.Op(ir.OpRemU, id, side))
	}
	interval := build.ArithImm(b, ir.OpShl, build.ArithImm(b, ir.OpMinU, b.Get(l.interval), maxInterval), itemBits)
	within := build.Resize(b, ir.I64, b.Op(ir.OpOr, interval, build.Resize(b, ir.I32, item)))
	return b.Op(ir.OpOr, build.ArithImm(b, ir.OpShl, build.ArithImm(b, ir.OpMinU, group, maxGroup), 32), within)
}
