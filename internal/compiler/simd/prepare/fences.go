package prepare

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// AddFences gives the atomics on global memory their orders; local memory belongs to one thread. An update acquires and
// releases by itself. But x86 leaves out the write of one that changes nothing, unless it is an addition or an
// exchange. The fences that are not full cost x86 nothing.
//
//	before:  atomic_store(p, x);  y = atomic_load(q)
//	after:   fence;  *p = x;  full fence;  fence;  y = *q;  fence
func AddFences(f *ir.Func, facts *analysis.Facts) {
	isOrdered := func(v *ir.Value) bool {
		return v.IsAtomic() && v.Access().Scope != ir.Unscoped && v.Access().Order != ir.Relaxed &&
			v.Access().Object.Space == ir.Global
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
	case order.Releases() && v.Atomic != ir.AtomicAdd && v.Atomic != ir.AtomicXchg:
		return ir.Sequential, ir.Relaxed
	}
	return ir.Relaxed, ir.Relaxed
}
