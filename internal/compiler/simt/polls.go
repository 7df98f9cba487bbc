package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	// maxUnpolled is the most work, in the units of analysis.Cost, that a loop may do without counting its rounds.
	maxUnpolled = 1 << 20
	// RoundsPerPoll is how many rounds a thread makes between looks at whether it is to stop.
	RoundsPerPoll = 1 << 13
	// roundWork is the work that counts as a round, so a long one counts as several.
	roundWork = 32
	// pollsPerSignal is how seldom any but a block's first thread looks at the host's signal, which crosses the bus.
	pollsPerSignal = 16
	// overtimePolls is how long a thread that is to stop runs on in an inner loop, to see whether that ends.
	overtimePolls = 8
	// roundsPerYield is how often a loop that may be waiting for another thread goes round before it lets that run.
	roundsPerYield = 64
)

// yieldSite marks a barrier that waits for nobody: the thread steps aside until the others have had a turn.
var yieldSite = &ir.Site{Kind: "yield"}

// nesting is a poll's place among the loops that have one.
type nesting struct {
	depth     int // 1 for the outermost
	hasInside bool
}

// markPolls puts an OpPoll, whose Imm is the rounds to count and whose Aux is a *nesting, into
// each loop that is not proved short.
func (l *lowering) markPolls() {
	f := l.Func
	loops := build.Normalize(f)
	trips := analysis.Trips(f, loops, l.Facts)
	work := map[*ir.Loop]uint64{} // of one round; under nil, of the function
	for _, b := range f.Blocks {
		work[loops.Of(b)]++
		for _, v := range b.Values {
			work[loops.Of(b)] += uint64(analysis.Cost(v))
		}
	}
	polled := map[*ir.Loop]*nesting{}
	for _, loop := range slices.Backward(loops.All) {
		round, b := work[loop], ir.NewBuilder(loop.Latches[0])
		if b.At = b.Block.Pos; !b.At.IsKnown() {
			b.At = loop.Header.Pos
		}
		if rounds := min(trips[loop.Index], 1<<30); rounds != 0 && rounds*round <= maxUnpolled {
			round *= rounds
		} else {
			polled[loop] = &nesting{depth: 1}
			b.EmitImm(ir.OpPoll, ir.Void, min(1+round/roundWork, RoundsPerPoll)).Aux = polled[loop]
		}
		work[loop.Parent] += round
	}
	for loop, n := range polled {
		for around := loop.Parent; around != nil; around = around.Parent {
			if polled[around] != nil {
				n.depth, polled[around].hasInside = n.depth+1, true
			}
		}
	}
	if l.Work = work[nil]; len(polled) > 0 {
		l.Work += RoundsPerPoll * roundWork
	}
	if !l.Independent && l.Grouped && l.blockSize() > 1 {
		addYields(f, loops, trips)
	}
}

// addYields has the loops that may wait for another work-item step aside now and then.
func addYields(f *ir.Func, loops *ir.Loops, trips []uint64) {
	used := analysis.FindUsed(f)
	var latches []*ir.Block
	for _, loop := range loops.All {
		if trips[loop.Index] == 0 && used.Watches(loop) != nil {
			latches = append(latches, loop.Latches[0])
		}
	}
	for _, latch := range latches {
		b, rest, rounds := ir.NewBuilder(latch), latch.SplitAt(len(latch.Values)), f.NewVar("rounds", ir.I32)
		count := increment(b, rounds, 1)
		build.If(b, build.ArithImm(b, ir.OpEq, build.ArithImm(b, ir.OpAnd, count, roundsPerYield-1), 0), false, func() { build.Meet(b, yieldSite) })
		b.Block.JumpTo(rest)
	}
	if latches != nil {
		ir.PromoteVars(f)
	}
}

// pollVars are a thread's variables for polling.
type pollVars struct {
	rounds, polls int // since the last poll, and in all
	blamed        int // the depth of the loop that it last blamed, or zero
	overtime      int // the polls since it first did
}

func newPollVars(f *ir.Func) pollVars {
	return pollVars{f.NewVar("rounds", ir.I32), f.NewVar("polls", ir.I32), f.NewVar("blamed", ir.I32), f.NewVar("overtime", ir.I32)}
}

func increment(b *ir.Builder, variable int, by int64) *ir.Value {
	sum := build.ArithImm(b, ir.OpAdd, b.Get(variable), by)
	b.Set(variable, sum)
	return sum
}

// poll counts a round. An endless loop spends most of its time in the loops inside it, which do end, so a thread that
// is to stop runs on for a moment, and blames each loop that goes round.
func (l *lowering) poll(b *ir.Builder, v *ir.Value, vars pollVars) {
	n := v.Aux.(*nesting)
	depth, ranOn := b.Int(ir.I32, int64(n.depth)), b.Bool(false)
	if n.hasInside {
		ranOn = b.Op(ir.OpLtU, depth, b.Get(vars.blamed))
	}
	due := b.Op(ir.OpLeU, b.Int(ir.I32, RoundsPerPoll), increment(b, vars.rounds, int64(v.Imm)))
	build.If(b, build.Arith(b, ir.OpOr, due, ranOn), true, func() {
		b.Set(vars.rounds, b.Int(ir.I32, 0))
		build.If(b, b.Op(ir.OpOr, ranOn, l.isToStop(b, increment(b, vars.polls, 1))), true, func() {
			l.recordStop(b, v.Pos, n.depth)
			leaves := b.Bool(true)
			if n.depth > 1 {
				b.Set(vars.blamed, depth)
				leaves = b.Op(ir.OpLtU, b.Int(ir.I32, overtimePolls), increment(b, vars.overtime, 1))
			}
			l.giveUp(b, b.Bool(true), leaves)
		})
	})
}

func (l *lowering) isToStop(b *ir.Builder, polls *ir.Value) *ir.Value {
	looks := b.Op(ir.OpOr, build.ArithImm(b, ir.OpEq, l.thread(b), 0), build.ArithImm(b, ir.OpEq, build.ArithImm(b, ir.OpAnd, polls, pollsPerSignal-1), 0))
	signal := load(b, l.signal, ir.MemI32, b.Int(ir.I64, 4*SignalStop), ir.Volatile)
	guarded(signal.Args[0], looks)
	stops := build.ArithImm(b, ir.OpNe, b.Op(ir.OpOr, signal, l.header(b, headerStopped)), 0)
	if l.Budgeted {
		stops = b.Op(ir.OpOr, stops, b.Op(ir.OpLtU, l.setting(b, SettingBudget), build.Resize(b, ir.I64, polls)))
	}
	return stops
}
