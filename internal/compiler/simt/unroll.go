package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	// unrolledWork is the most that the copies of a loop's body may come to.
	unrolledWork = 800
	reportWork   = 60
	// A loop of unknown length is often short, and what is left over runs one iteration at a time.
	copiesIfUnknown = 4
	copiesIfLong    = 16
)

// unrollCounted puts before each small counted loop another that makes several of its iterations at a time. A thread
// waits at the first use of a load, so this is how it comes to have several in flight.
//
//	for (; i < n; i++) s += a[i];
//	=>
//	for (; i+4 <= n; i += 4) s += a[i] ... a[i+3];  for (; i < n; i++) s += a[i];
func (l *lowering) unrollCounted() bool {
	if l.Kernel.Fitted {
		return false
	}
	loops, folder := l.Loops(), build.NewFolder(l.Func.Entry())
	var plans []*unrolling
	for _, loop := range loops.All {
		trips := l.MaxTrips(loop)
		counted, ok := analysis.FindCounted(loop, loops)
		if !ok || !loop.Inner || loop.Header.Unroll == 1 || !leavesOnlyAtTop(loop, loops) || !l.waitsForLoads(loop) {
			continue
		}
		copies := copiesIfUnknown
		if trips > 4*copiesIfLong && trips < 1<<30 {
			copies = copiesIfLong
		}
		for copies*l.sizeOf(loop) > unrolledWork {
			copies /= 2
		}
		if copies > 1 {
			u := &unrolling{Folder: folder, Counted: counted, loops: loops, copies: int64(copies)}
			u.isShort = trips != 0 || !counted.MayWrap()
			plans = append(plans, u)
		}
	}
	for _, u := range plans {
		copier := ir.NewCopier(l.Func, l.Func) // one that knew an earlier loop would take its results from a copy
		if lead := u.chooseLead(); lead != nil {
			u.peel(lead, copier)
		}
		u.countTrips()
		u.findWalks(l)
		u.build(copier)
	}
	return plans != nil
}

// sizeOf is a loop's cost, with the code that will report its faults.
func (l *lowering) sizeOf(loop *ir.Loop) int {
	size := analysis.BlocksCost(loop.Blocks)
	for _, b := range loop.Blocks {
		if !l.Log.Deferred && slices.ContainsFunc(b.Values, mayFault) {
			size += reportWork
		}
	}
	return size
}

// unrolling is a counted loop, and the plan of the one that is put before it.
type unrolling struct {
	*build.Folder
	analysis.Counted
	loops   *ir.Loops
	copies  int64
	trips   *ir.Value // of the new loop
	isShort bool      // the original is left fewer iterations than there are copies, and so needs no poll
	walks   []walk
	aligned *ir.Value // the walk that a loop before has taken to an aligned place, or nil
}

func (u *unrolling) countTrips() {
	u.Block, u.At = u.Preheader(), u.Header.Pos
	tests, trips := u.Trips(u.Folder, u.Start)
	u.trips = u.With(ir.OpDivU, trips, u.copies)
	for _, test := range tests {
		u.require(test)
	}
}

// require leaves every iteration to the original loop unless a test holds.
func (u *unrolling) require(test *ir.Value) {
	u.trips = u.Op(ir.OpSelect, test, u.trips, u.Like(u.trips, 0))
}

// build makes the new loop. It tests at its top, so that every thread enters it and its warp reconverges at its exit.
func (u *unrolling) build(copier *ir.Copier) (latch *ir.Block) {
	before, head, phis := u.Preheader(), u.NewBlock(), u.Header.Phis()
	entry := u.Header.PredIndex(before)
	u.Block, head.Pos, head.Unroll, u.Header.Unroll = head, u.Header.Pos, 1, 1
	done := u.Emit(ir.OpPhi, u.trips.Type, u.Like(u.trips, 0))
	for _, phi := range phis {
		phi.Args[entry] = u.Emit(ir.OpPhi, phi.Type, phi.Args[entry])
	}
	firsts := head.Phis()[1:]
	values, last := slices.Clone(firsts), u.NewBlock()
	before.Succs[0], head.Preds, last.Preds, u.Header.Preds[entry] = head, []*ir.Block{before}, []*ir.Block{head}, head
	head.Kind, head.Cond, head.Succs = ir.Branch, u.Op(ir.OpNe, done, u.trips), []*ir.Block{last, u.Header}
	for n := range u.copies {
		last.Values = slices.DeleteFunc(last.Values, isPoll)
		copier.Copy(u.Blocks)
		top := copier.Block(u.Header)
		top.TakeOnly(u.Stay)
		last.Kind, last.Succs, top.Preds[0], top.Unroll = ir.Jump, []*ir.Block{top}, last, 0
		last = copier.Block(u.Latch())
		for i, phi := range top.Phis() {
			phi.Args[0], values[i] = values[i], phi.Args[0]
		}
		for v := range ir.Values(u.Blocks) {
			if v.IsExtension() && u.Widens(v) && v.Flags&ir.Narrow == 0 { // so that the copies' addresses differ by constants
				first := u.Convert(v.Op, v.Type, firsts[slices.Index(phis, v.Args[0])])
				copier.Value(v).ReplaceWith(u.With(ir.OpAdd, first, n*analysis.Step(v.Args[0], u.Loop)))
			}
		}
		for _, w := range u.walks {
			access := copier.Value(w.access)
			access.Args[0], access.Flags = w.offsetIn(u, done, n), access.Flags&^ir.Checked
		}
	}
	copier.Forget(u.Blocks)
	last.JumpTo(head)
	done.Args = append(done.Args, u.With(ir.OpAdd, done, 1))
	for i, phi := range firsts {
		phi.Args = append(phi.Args, values[i])
	}
	if i := slices.IndexFunc(last.Values, isPoll); i >= 0 {
		weigh(last.Values[i], uint64(u.copies))
	}
	if u.isShort {
		u.Latch().Values = slices.DeleteFunc(u.Latch().Values, isPoll)
	}
	return last
}

func leavesOnlyAtTop(loop *ir.Loop, loops *ir.Loops) bool {
	return !slices.ContainsFunc(loop.Blocks[1:], func(b *ir.Block) bool { return loops.Leaves(loop, b) })
}

func isPoll(v *ir.Value) bool { return v.Op == ir.OpPoll }

// waitsForLoads reports whether each iteration of a loop makes a load that could start in an earlier one.
func (l *lowering) waitsForLoads(loop *ir.Loop) bool {
	isEarly := func(v *ir.Value) bool {
		return v.Op == ir.OpLoad && (len(loop.Blocks) == 2 || l.IsInvariant(v) && l.Loops().Dominates(v.Block, loop.Latch()))
	}
	return ir.ContainsFunc(loop.Blocks, isEarly) && !ir.Contains(loop.Blocks, ir.OpBarrier, ir.OpYield, ir.OpPrint)
}

// spreadPolls repeats the body of each tiny loop that polls, with all its ways out, so that counting its iterations is
// a small part of it.
//
//	while (c) { f(); poll(1); }
//	=>
//	while (c) { f(); if (!c) break; f(); ... poll(4); }
func (l *lowering) spreadPolls() bool {
	f := l.Func
	const copies, tinyWork = 4, 24
	chosen := slices.DeleteFunc(slices.Clone(l.Loops().All), func(loop *ir.Loop) bool {
		return !loop.Inner || loop.Header.Unroll == 1 || analysis.BlocksCost(loop.Blocks) > tinyWork ||
			!slices.ContainsFunc(loop.Latch().Values, isPoll) ||
			ir.Contains(loop.Blocks, ir.OpBarrier, ir.OpYield)
	})
	if len(chosen) == 0 {
		return false
	}
	build.DemoteAll(f)
	copier := ir.NewCopier(f, f)
	for _, loop := range chosen {
		latch := loop.Latch()
		var headers, latches []*ir.Block
		for range copies - 1 {
			copier.Copy(loop.Blocks)
			headers, latches = append(headers, copier.Block(loop.Header)), append(latches, copier.Block(latch))
		}
		copier.Forget(loop.Blocks)
		for i, next := range append(headers, loop.Header) {
			redirect(latch, 0, next)
			if next == loop.Header {
				weigh(latch.Values[slices.IndexFunc(latch.Values, isPoll)], copies)
			} else {
				latch.Values, latch = slices.DeleteFunc(latch.Values, isPoll), latches[i]
			}
		}
		loop.Header.Unroll = 1
	}
	ir.PromoteVars(f)
	return true
}

// redirect moves an edge of a function that has no phis.
func redirect(from *ir.Block, side int, to *ir.Block) {
	from.Succs[side].RemovePred(from)
	from.Succs[side], to.Preds = to, append(to.Preds, from)
}
