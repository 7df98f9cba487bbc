package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	// unrolledWork is the most that the copies of a loop's body may come to.
	unrolledWork = 400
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
func (l *lowering) unrollCounted() (changed bool) {
	loops, folder := l.Loops(), build.NewFolder(l.Func.Entry())
	for _, loop := range loops.All {
		trips := l.MaxTrips(loop)
		counted, ok := analysis.FindCounted(loop, loops)
		if !ok || len(loop.Blocks) != 2 || loop.Header.Unroll == 1 || !waitsForLoads(loop.Latch()) {
			continue
		}
		copies := copiesIfUnknown
		if trips > 4*copiesIfLong && trips < 1<<30 {
			copies = copiesIfLong
		}
		for copies*analysis.BlocksCost(loop.Blocks) > unrolledWork {
			copies /= 2
		}
		if copies < 2 {
			continue
		}
		head, unrolled := opt.UnrollPartly(folder, counted, copies, opt.AtTop)
		head.Unroll, loop.Header.Unroll, changed = 1, 1, true
		if i := slices.IndexFunc(unrolled.Values, isPoll); i >= 0 {
			weigh(unrolled.Values[i], uint64(copies))
		}
		// The remainder needs no poll, unless the counter can wrap and make it endless.
		if trips != 0 || !counted.MayWrap() {
			loop.Latch().Values = slices.DeleteFunc(loop.Latch().Values, isPoll)
		}
	}
	return changed
}

func isPoll(v *ir.Value) bool { return v.Op == ir.OpPoll }

func waitsForLoads(body *ir.Block) bool {
	return slices.ContainsFunc(body.Values, func(v *ir.Value) bool { return v.Op == ir.OpLoad }) &&
		!slices.ContainsFunc(body.Values, func(v *ir.Value) bool { return v.Suspends() || v.Op == ir.OpPrint })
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
