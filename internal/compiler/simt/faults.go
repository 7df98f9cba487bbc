package simt

// A launch may meet billions of faults, of which a finding needs only the count and the lowest work-item. So each fault
// is counted in the log's table, and is recorded only if it may be the lowest at its site.
//
// The table has a row for each shard of the blocks, which spreads the atomics out, with an entry for each site.
// A last row has, for each site, the inverse of the lowest group that has faulted there.

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	tableShards = 32
	cacheLine   = 128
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

type fault struct {
	happens *ir.Value
	number  *ir.Value // of its site in Log.Sites, an I64
	weight  *ir.Value // an I32
	event   Event
	details []*ir.Value
}

// row is the offset of a row of the table.
func (log *Log) row(shard int64) int64 { return LogHeaderBytes + shard*log.rowBytes() }

func (log *Log) rowBytes() int64 {
	return (entryBytes*int64(len(log.Sites)) + cacheLine - 1) &^ (cacheLine - 1)
}

// report notes those of some faults that have happened.
func (l *lowering) report(b *ir.Builder, faults []fault) {
	anyHappens := b.Bool(false)
	for _, f := range faults {
		anyHappens = build.Arith(b, ir.OpOr, f.happens, anyHappens)
	}
	build.If(b, anyHappens, true, func() {
		l.count(b, faults)
		if first, ranAway := l.spend(b, faults); ranAway != nil {
			// Threads that start after a loop has run away need not wait for their first poll.
			l.giveUp(b, ranAway, b.Op(ir.OpOr, ranAway, build.ArithImm(b, ir.OpNe, l.header(b, headerRanAway, first), 0)))
		}
	})
}

// spend adds up the weights of the faults that have happened. It tells whether they are the thread's first to have any,
// and whether it has reached its budget; both are nil if no fault has a weight.
func (l *lowering) spend(b *ir.Builder, faults []fault) (first, ranAway *ir.Value) {
	before := b.Get(l.spent)
	spent := before
	for _, f := range faults {
		if !f.weight.IsConst() || f.weight.Imm != 0 {
			spent = b.Op(ir.OpAdd, spent, b.Op(ir.OpSelect, f.happens, f.weight, b.Int(ir.I32, 0)))
		}
	}
	if spent == before {
		return nil, nil
	}
	b.Set(l.spent, spent)
	ranAway = b.Op(ir.OpLeU, b.Int(ir.I32, check.FaultBudget), spent)
	l.setFlag(b, l.log, headerRanAway, ranAway)
	return build.ArithImm(b, ir.OpEq, before, 0), ranAway
}

// count adds faults to the table, and records each that is below all of its shard's, in a group that is below or the
// same as all the others'.
func (l *lowering) count(b *ir.Builder, faults []fault) {
	shard := b.Op(ir.OpAdd, b.EmitImm(ir.OpBlockID, ir.I32, 0), b.EmitImm(ir.OpBlockID, ir.I32, 1))
	shard = build.Resize(b, ir.I64, build.ArithImm(b, ir.OpAnd, shard, tableShards-1))
	row := build.ArithImm(b, ir.OpMul, shard, l.Log.rowBytes())
	at := func(row *ir.Value, f fault, offset int64) *ir.Value {
		entry := build.ArithImm(b, ir.OpAdd, build.ArithImm(b, ir.OpMul, f.number, entryBytes), l.Log.row(0)+offset)
		return build.Arith(b, ir.OpAdd, row, entry)
	}
	rank, one := b.Op(ir.OpNot, l.rank(b)), b.Int(ir.I32, 1)
	isLower, anyLower := make([]*ir.Value, len(faults)), b.Bool(false)
	for i, f := range faults {
		low := guarded(atomic(b, l.log, ir.AtomicAdd, at(row, f, entryCount), one), f.happens)
		carries := build.ArithImm(b, ir.OpEq, low, -1)
		guarded(atomic(b, l.log, ir.AtomicAdd, at(row, f, entryCount+4), one), carries)
		known := load(b, l.log, ir.MemI64, at(row, f, entryRank), ir.Volatile)
		guarded(known.Args[0], f.happens)
		isLower[i] = build.Arith(b, ir.OpAnd, f.happens, b.Op(ir.OpLtU, known, rank))
		anyLower = build.Arith(b, ir.OpOr, isLower[i], anyLower)
	}
	build.If(b, anyLower, true, func() {
		group, lastRow := build.Resize(b, ir.I32, build.ArithImm(b, ir.OpShrU, rank, 32)), tableShards*l.Log.rowBytes()
		hasRoom := build.ArithImm(b, ir.OpLtU, l.header(b, l.Log.Faults.Counter, nil), maxLowerFaults)
		for i, f := range faults {
			guarded(store(b, l.log, ir.MemI64, at(row, f, entryRank), rank, ir.Volatile), isLower[i])
			lowest := guarded(atomic(b, l.log, ir.AtomicMaxU, at(b.Int(ir.I64, lastRow), f, 0), group), isLower[i])
			wanted := b.Op(ir.OpAnd, hasRoom, b.Op(ir.OpLeU, lowest, group))
			wanted = b.Op(ir.OpOr, wanted, build.ArithImm(b, ir.OpEq, lowest, 0))
			l.record(b, &l.Log.Faults, b.Op(ir.OpAnd, isLower[i], wanted), f.event, f.details...)
		}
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
