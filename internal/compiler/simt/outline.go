package simt

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// outlineSlowPaths takes the code that polls and reports out of innermost loops. NVIDIA's compiler treats a loop with a
// volatile read anywhere in it as one that may be waiting, and lets the threads that have left it run on alone, so that
// its warp never reconverges. Here a thread that needs such code finishes its iteration in a copy, and enters anew.
//
//	for (...) { a(); if (rare) report(); b(); }
//	=>
//	again: for (...) { a(); if (rare) goto slow; b(); }  ...  slow: report(); b(); goto again;
func (l *lowering) outlineSlowPaths() bool {
	f := l.Func
	if !l.Independent || !l.Log.IsUsed() {
		return false
	}
	f.Cleanup()
	isOwn := func(v *ir.Value) bool {
		return v.IsAccess() && (v.Access().Object == l.log || v.Access().Object == l.signal)
	}
	mayWait := func(v *ir.Value) bool { return (v.Op == ir.OpAtomic || v.Flags&ir.Volatile != 0) && !isOwn(v) }
	loops, isOuter := build.Normalize(f).All, map[*ir.Loop]bool{}
	for _, loop := range loops {
		isOuter[loop.Parent] = isOuter[loop.Parent] || !loop.Header.Cold // a loop that reports does not count
	}
	chosen := slices.DeleteFunc(loops, func(loop *ir.Loop) bool {
		return isOuter[loop] || loop.Header.Cold || holds(loop, (*ir.Value).Suspends) || holds(loop, mayWait) ||
			!holds(loop, isOwn)
	})
	if len(chosen) == 0 {
		return false
	}
	build.DemoteAll(f)
	copier := ir.NewCopier(f, f)
	for _, loop := range chosen {
		outline(loop, copier)
	}
	return true
}

// outline gives the loop a single way out, at which its warp reconverges, and from which each thread goes its way.
func outline(loop *ir.Loop, copier *ir.Copier) {
	f := loop.Header.Func
	again, out, way := loop.Preheader().SplitEdge(0), f.NewBlock(), f.NewVar("way", ir.I32)
	copier.Copy(loop.Blocks)
	defer copier.Forget(loop.Blocks)
	redirect(copier.Block(loop.Latch()), 0, again)
	var targets []*ir.Block
	for _, b := range loop.Blocks {
		copier.Block(b).Cold = true
		for i, next := range b.Succs {
			if b.Cold || copier.Block(next) != nil && !next.Cold {
				continue
			}
			if next = cmp.Or(copier.Block(next), next); !slices.Contains(targets, next) {
				targets = append(targets, next)
			}
			edge := ir.NewBuilder(b.SplitEdge(i))
			edge.Set(way, f.Int(ir.I32, int64(slices.Index(targets, next))))
			redirect(edge.Block, 0, out)
		}
	}
	b := ir.NewBuilder(out)
	build.Dispatch(b, b.Get(way), targets, nil)
}

func holds(loop *ir.Loop, is func(*ir.Value) bool) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, is) })
}

// redirect moves an edge of a function that has no phis.
func redirect(from *ir.Block, side int, to *ir.Block) {
	from.Succs[side].RemovePred(from)
	from.Succs[side], to.Preds = to, append(to.Preds, from)
}
