package prepare

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// AddFences gives the atomics on global memory their orders; local memory belongs to one thread. An update acquires and
// releases by itself, unless its write is left out. The fences that are not full cost x86 nothing.
//
//	before:  atomic_store(p, x);  y = atomic_load(q)
//	after:   fence;  *p = x;  full fence;  fence;  y = *q;  fence
func AddFences(f *ir.Func, facts *analysis.Facts) {
	strengthenReleases(f)
	isOrdered := func(v *ir.Value) bool {
		return isGlobalAtomic(v) && v.Access().Scope != ir.Unscoped && v.Access().Order != ir.Relaxed
	}
	if !ir.ContainsFunc(f.Blocks, isOrdered) || !analysis.OrderMatters(f, facts, ir.Global) {
		return
	}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		var before, after ir.Order
		if isOrdered(v) {
			before, after = fencesAround(v)
		}
		fence := func(order ir.Order) {
			if order != ir.Relaxed {
				b.Fence(ir.Fence{Order: order})
			}
		}
		fence(before)
		b.Block.Append(v)
		fence(after)
	})
}

func isGlobalAtomic(v *ir.Value) bool { return v.IsAtomic() && v.Access().Object.Space == ir.Global }

// mayOnlyRead reports whether v is an update whose write x86 leaves out if it would change nothing. It could then come
// before an earlier store, as a load can.
func mayOnlyRead(v *ir.Value) bool {
	return v.Op == ir.OpAtomic && isGlobalAtomic(v) && v.Atomic != ir.AtomicAdd && v.Atomic != ir.AtomicXchg
}

// strengthenReleases makes the kernel's own release fences full, if they may release through such an update.
func strengthenReleases(f *ir.Func) {
	if !ir.ContainsFunc(f.Blocks, (*ir.Value).IsScopedFence) || !ir.ContainsFunc(f.Blocks, mayOnlyRead) {
		return
	}
	for v := range ir.Values(f.Blocks) {
		if fence := v.Fence(); v.IsScopedFence() && fence.Order.Releases() {
			fence.Order = ir.Sequential
			v.Imm = fence.Pack()
		}
	}
}

func fencesAround(v *ir.Value) (before, after ir.Order) {
	switch order := v.Access().Order; {
	case v.Op == ir.OpLoad && order == ir.Sequential:
		return ir.AcquireRelease, ir.Acquire
	case v.Op == ir.OpLoad:
		return ir.Relaxed, ir.Acquire
	case v.Op == ir.OpStore && order == ir.Sequential:
		return ir.Release, ir.Sequential
	case v.Op == ir.OpStore:
		return ir.Release, ir.Relaxed
	case order.Releases() && mayOnlyRead(v):
		return ir.Sequential, ir.Relaxed
	}
	return ir.Relaxed, ir.Relaxed
}
