package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	// maxUnpolled is the most work, in the units of analysis.Cost, that a loop may do without counting its iterations.
	maxUnpolled = 1 << 20
	// IterationsPerPoll is how many iterations a thread makes between looks at whether it is to stop.
	IterationsPerPoll = 1 << 13
	// iterationWork is the work that counts as an iteration, so a long one counts as several.
	iterationWork = 32
	// Reads of the host's signal cross the bus one after another, at about a microsecond each. So only one thread in
	// so many blocks makes one at each poll, and the others at one in so many.
	blocksPerSignal, pollsPerSignal = 64, 64
	// overtimePolls is how long a thread that is to stop runs on in an inner loop, to see whether that ends.
	overtimePolls = 8
	// iterationsPerYield is how often a loop that may be waiting for another thread iterates before it lets that run.
	iterationsPerYield = 64
)

// addPolls makes each loop that is not proved short count its iterations. A poll's depth counts only such loops.
// A fitted kernel needs none, since its launches are short.
func (l *lowering) addPolls() {
	if l.Kernel.Fitted {
		return
	}
	polls, work := opt.AddPolls(l.Unit, maxUnpolled)
	depths := map[*ir.Loop]uint64{}
	for _, poll := range slices.Backward(polls) {
		poll.Imm = 1
		for around := poll.Loop; around != nil; around = around.Parent {
			poll.Imm = max(poll.Imm, depths[around]+1)
		}
		depths[poll.Loop] = poll.Imm
		poll.SetArgs(l.Func.Int(ir.I32, 1))
		weigh(poll.Value, 1+poll.Work/iterationWork)
	}
	l.MaxWork = work
	if polls != nil {
		l.MaxWork += IterationsPerPoll * iterationWork
	}
}

// weigh has a poll stand for factor times as many iterations.
func weigh(poll *ir.Value, factor uint64) {
	poll.Args[0] = poll.Block.Func.Const(ir.I32, min(poll.Args[0].Imm*factor, IterationsPerPoll))
}

// addYields lets the others of a group run now and then, in a loop that may be waiting for one of them.
//
//	while (!*flag) {}
//	=>
//	while (!*flag) if (++n % 64 == 0) yield();
func (l *lowering) addYields() {
	if l.Independent && !l.tradesAtRendezvous || !l.Grouped || l.blockSize() == 1 {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(l.Loops().All), func(loop *ir.Loop) bool { return l.WaitsOn(loop) == nil })
	for _, loop := range waiting {
		b := ir.NewBuilder(loop.Latch())
		rest := b.Block.SplitAt(len(b.Block.Values))
		phase := build.ArithImm(b, ir.OpAnd, increment(b, b.NewVar("iterations", ir.I32), 1), iterationsPerYield-1)
		build.If(b, build.ArithImm(b, ir.OpEq, phase, 0), false, func() { b.Emit(ir.OpYield, ir.Void) })
		b.Block.JumpTo(rest)
	}
	if len(waiting) > 0 {
		ir.PromoteVars(l.Func)
	}
}

// pollVars are a thread's variables for polling.
type pollVars struct {
	iterations, polls int // since the last poll, and in all
	blamed            int // the depth of the loop that it last blamed, or zero
	overtime          int // the polls since it first did
}

// declarePollVars may be called only once no pass will promote variables before promote-variables does.
func (l *lowering) declarePollVars() {
	if l.polls == (pollVars{}) {
		counter := func(name string) int { return l.Func.NewVar(name, ir.I32) }
		l.polls = pollVars{counter("iterations"), counter("polls"), counter("blamed"), counter("overtime")}
	}
}

// hoistPolls has an innermost loop only count its iterations, and poll outside. A branch that stays within a loop costs
// each iteration a point of reconvergence, while one more reason to leave costs next to nothing.
//
//	while (c) { f(); poll(); }
//	=>
//	again: for (; c && n < 8192; n++) f();  if (c) { poll(); goto again; }
func (l *lowering) hoistPolls() (changed bool) {
	loops := l.Loops()
	for _, loop := range loops.All {
		header, latch := loop.Header, ir.NewBuilder(loop.Latch())
		at := slices.IndexFunc(latch.Block.Values, isPoll)
		leave := slices.IndexFunc(header.Succs, func(s *ir.Block) bool { return !loops.Holds(loop, s) })
		hasEffect := func(v *ir.Value) bool { return v.Effect() == ir.Writes }
		if at < 0 || !loop.Inner || !l.Independent || ir.ContainsFunc(loop.Blocks, (*ir.Value).Suspends) ||
			!leavesOnlyAtTop(loop, loops) || slices.ContainsFunc(header.Values, hasEffect) {
			continue
		}
		l.declarePollVars()
		poll := latch.Block.Values[at]
		latch.Block.Values = slices.Delete(latch.Block.Values, at, at+1)
		increment(latch, l.polls.iterations, poll.Args[0].Int())
		poll.Args[0] = latch.Int(ir.I32, 0)

		again, slow := loop.Preheader().SplitEdge(0), l.Func.NewBlock()
		slow.Append(poll)
		slow.Cold = true
		slow.JumpTo(again)
		for _, phi := range header.Phis() {
			start := &phi.Args[header.PredIndex(again)]
			*start = ir.NewBuilder(again).Emit(ir.OpPhi, phi.Type, *start, phi)
		}
		b := ir.NewBuilder(header)
		// Even an endless loop has an exit, behind an ir.OpNever, and this loop's is at its top. So leave is not -1.
		ends, out := header.Cond, header.SplitEdge(leave)
		if leave == 1 {
			ends, header.Succs[0], header.Succs[1] = b.Op(ir.OpNot, ends), header.Succs[1], header.Succs[0]
		}
		header.Cond = b.Op(ir.OpOr, ends, b.Op(ir.OpLeU, b.Int(ir.I32, IterationsPerPoll), b.Get(l.polls.iterations)))
		out.Kind, out.Cond, out.Succs, slow.Preds = ir.Branch, ends, append(out.Succs, slow), []*ir.Block{out}
		changed = true
	}
	return changed
}

// outerPolls finds the polls whose loops have others inside.
func outerPolls(f *ir.Func) map[*ir.Value]bool {
	loops, holdsPolled := ir.FindLoops(f), map[*ir.Loop]bool{}
	polls := slices.DeleteFunc(slices.Collect(ir.Values(f.Blocks)), func(v *ir.Value) bool { return !isPoll(v) })
	for _, poll := range polls {
		for loop := loops.Of(poll.Block); loop != nil; loop = loop.Parent {
			holdsPolled[loop.Parent] = true
		}
	}
	outer := map[*ir.Value]bool{}
	for _, poll := range polls {
		outer[poll] = holdsPolled[loops.Of(poll.Block)]
	}
	return outer
}

func increment(b *ir.Builder, variable int, by int64) *ir.Value {
	sum := build.ArithImm(b, ir.OpAdd, b.Get(variable), by)
	b.Set(variable, sum)
	return sum
}

// poll counts an iteration. An endless loop spends most of its time in the loops inside it, which do end, so a thread
// that is to stop runs on for a moment, and blames each loop that it sees iterate.
func (l *lowering) poll(b *ir.Builder, v *ir.Value, isOuter bool) {
	vars := l.polls
	depth, ranOn := b.Int(ir.I32, int64(v.Imm)), b.Bool(false)
	if isOuter {
		ranOn = b.Op(ir.OpLtU, depth, b.Get(vars.blamed))
	}
	due := b.Op(ir.OpLeU, b.Int(ir.I32, IterationsPerPoll), increment(b, vars.iterations, v.Args[0].Int()))
	build.If(b, build.Arith(b, ir.OpOr, due, ranOn), true, func() {
		b.Set(vars.iterations, b.Int(ir.I32, 0))
		if l.Log.Deferred { // the loop may be running away
			l.askForReplay(b)
		}
		build.If(b, b.Op(ir.OpOr, ranOn, l.isToStop(b, increment(b, vars.polls, 1))), true, func() {
			leaves := b.Bool(true)
			if v.Imm == 1 && l.stop != nil { // this is on the way out of the loop
				l.recordStop(b, v.Pos, 1)
			} else {
				l.apart(b, func() { l.recordStop(b, v.Pos, int(v.Imm)) })
			}
			if v.Imm > 1 {
				b.Set(vars.blamed, depth)
				leaves = b.Op(ir.OpLtU, b.Int(ir.I32, overtimePolls), increment(b, vars.overtime, 1))
			}
			l.giveUp(b, b.Bool(true), leaves)
		})
	})
}

func (l *lowering) isToStop(b *ir.Builder, polls *ir.Value) *ir.Value {
	stops := l.relay(b, headerStopped, func() *ir.Value {
		block := build.ArithImm(b, ir.OpAnd, b.EmitImm(ir.OpBlockID, ir.I32, 0), blocksPerSignal-1)
		for d := range uint64(2) {
			block = b.Op(ir.OpOr, block, b.EmitImm(ir.OpBlockID, ir.I32, 1+d))
		}
		looks := b.Op(ir.OpOr, build.ArithImm(b, ir.OpEq, b.Op(ir.OpOr, block, l.thread(b)), 0),
			build.ArithImm(b, ir.OpEq, build.ArithImm(b, ir.OpAnd, polls, pollsPerSignal-1), 0))
		signal := load(b, l.signal, ir.MemI32, b.Int(ir.I64, 4*SignalStop), ir.Volatile)
		guarded(signal.Args[0], looks)
		return b.Op(ir.OpOr, signal, l.header(b, headerStopped, nil))
	})
	if l.Budgeted {
		stops = b.Op(ir.OpOr, stops, b.Op(ir.OpLtU, l.setting(b, SettingBudget), build.Resize(b, ir.I64, polls)))
	}
	return stops
}
