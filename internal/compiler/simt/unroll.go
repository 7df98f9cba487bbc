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
	// A loop of unknown length is often short, and what is left over runs one round at a time.
	copiesIfUnknown = 4
	copiesIfLong    = 16
)

// unrollCounted puts before each small counted loop another that makes several of its rounds at a time. A thread
// waits at the first use of a load, so this is how it comes to have several in flight.
func unrollCounted(f *ir.Func, facts *analysis.Facts) {
	loops := build.Normalize(f)
	trips := analysis.Trips(f, loops, facts)
	folder := build.NewFolder(f.Entry())
	for _, loop := range loops.All {
		counted, ok := analysis.FindCounted(loop, loops)
		if !ok || len(loop.Blocks) != 2 || loop.Header.Unroll == 1 || !waitsForLoads(loop.Latches[0]) {
			continue
		}
		copies := copiesIfUnknown
		if rounds := trips[loop.Index]; rounds > 4*copiesIfLong && rounds < 1<<30 {
			copies = copiesIfLong
		}
		for copies*analysis.BlocksCost(loop.Blocks) > unrolledWork {
			copies /= 2
		}
		if copies > 1 {
			unroll(folder, counted, copies)
			// The last few rounds need no poll, unless the counter can wrap round and make them endless.
			if body := loop.Latches[0]; trips[loop.Index] != 0 || !counted.MayWrap() {
				body.Values = slices.DeleteFunc(body.Values, isPoll)
			}
		}
	}
	opt.Tidy(f)
}

func isPoll(v *ir.Value) bool { return v.Op == ir.OpPoll }

func waitsForLoads(body *ir.Block) bool {
	return slices.ContainsFunc(body.Values, func(v *ir.Value) bool { return v.Op == ir.OpLoad }) &&
		!slices.ContainsFunc(body.Values, func(v *ir.Value) bool { return isBarrier(v) || v.Op == ir.OpPrint })
}

// unroll leaves the loop itself for the last few rounds.
func unroll(f *build.Folder, loop analysis.Counted, copies int) {
	header, body, before := loop.Header, loop.Latches[0], loop.Loop.Preheader()
	entering, back, phis := header.PredIndex(before), header.PredIndex(body), header.Phis()
	head, rounds := f.NewBlock(), f.NewBlock()
	head.Pos, head.Unroll, rounds.Pos, header.Unroll = header.Pos, 1, body.Pos, 1
	before.JumpTo(head)
	copied := map[*ir.Value]*ir.Value{}
	latest := func(v *ir.Value) *ir.Value {
		if c := copied[v]; c != nil {
			return c
		}
		return v
	}
	for _, phi := range phis {
		copied[phi] = head.Append(f.NewValue(ir.OpPhi, phi.Type, phi.Args[entering]))
		phi.Args[entering] = copied[phi]
	}
	f.Block = head
	tests, left := loop.Rounds(f, latest)
	head.Kind, head.Cond, head.Succs = ir.Branch, f.Op(ir.OpAnd, tests[0], f.Op(ir.OpLeU, f.Like(left, uint64(copies)), left)), []*ir.Block{rounds, header}
	rounds.Preds, header.Preds[entering] = []*ir.Block{head}, head
	for round := 1; round <= copies; round++ {
		for _, v := range slices.Concat(header.Values[len(phis):], body.Values) {
			if v.Op == ir.OpPoll && round < copies {
				continue
			}
			if loop.Widens(v) { // so that the copies' addresses differ by constants
				f.Block = rounds
				first := f.Convert(v.Op, v.Type, head.Phis()[slices.Index(phis, v.Args[0])])
				copied[v] = f.With(ir.OpAdd, first, int64(round-1)*analysis.Step(v.Args[0], loop.Loop))
				continue
			}
			c := rounds.Append(f.CopyValue(v))
			for i, arg := range c.Args {
				c.Args[i] = latest(arg)
			}
			if copied[v] = c; v.Op == ir.OpPoll {
				c.Imm = min(c.Imm*uint64(copies), RoundsPerPoll)
			}
		}
		next := make([]*ir.Value, len(phis))
		for i, phi := range phis {
			next[i] = latest(phi.Args[back])
		}
		for i, phi := range phis {
			copied[phi] = next[i]
		}
	}
	rounds.JumpTo(head)
	for i, phi := range head.Phis() {
		phi.Args = append(phi.Args, copied[phis[i]])
	}
}

// spreadPolls repeats the body of each tiny loop that polls, with all its ways out, so that counting its rounds is
// a small part of it.
func spreadPolls(f *ir.Func) {
	const copies, tinyWork = 4, 24
	chosen := slices.DeleteFunc(build.Normalize(f).All, func(loop *ir.Loop) bool {
		return !loop.Inner || loop.Header.Unroll == 1 || analysis.BlocksCost(loop.Blocks) > tinyWork || !slices.ContainsFunc(loop.Latches[0].Values, isPoll) ||
			holds(loop, isBarrier)
	})
	if len(chosen) == 0 {
		return
	}
	build.DemoteAll(f)
	copier := ir.NewCopier(f, f)
	for _, loop := range chosen {
		latch := loop.Latches[0]
		var headers, latches []*ir.Block
		for range copies - 1 {
			copier.Copy(loop.Blocks)
			headers, latches = append(headers, copier.Block(loop.Header)), append(latches, copier.Block(latch))
		}
		copier.Forget(loop.Blocks)
		for i, next := range append(headers, loop.Header) {
			if redirect(latch, 0, next); next == loop.Header {
				latch.Values[slices.IndexFunc(latch.Values, isPoll)].Imm *= copies
			} else {
				latch.Values, latch = slices.DeleteFunc(latch.Values, isPoll), latches[i]
			}
		}
		loop.Header.Unroll = 1
	}
	ir.PromoteVars(f)
	opt.Tidy(f)
}
