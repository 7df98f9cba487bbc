package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// addFences gives ordered atomics their order, since a GPU's own order nothing but themselves. Fences are slow, and
// are left out where no thread could tell.
//
//	data[i] = x; atomic_add(done, 1); if (atomic_or(done, 0) == n) use(data);
//	=>
//	data[i] = x; fence(); atomic_add(done, 1); fence(); seen = atomic_or(done, 0); fence(); if (seen == n) use(data);
func (l *lowering) addFences() {
	l.fenceUnscoped()
	l.fenceScoped()
}

// fenceScoped is for the atomics of C11, which say on which sides they need a fence.
func (l *lowering) fenceScoped() {
	isOrdered := func(v *ir.Value) bool {
		return v.IsAtomic() && v.Access().Scope != ir.Unscoped && max(v.Access().Order, v.Access().Failure) != ir.Relaxed &&
			v.Access().Object.Space != ir.Private
	}
	if !ir.ContainsFunc(l.Func.Blocks, isOrdered) || !analysis.OrderMatters(l.Func, l.Facts, ir.Local) {
		return
	}
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if !isOrdered(v) {
			b.Block.Append(v)
			return
		}
		access := v.Access()
		fence := ir.Fence{Order: access.Order, Scope: access.Scope, Flags: ir.FenceGlobal}
		if access.Object.Space == ir.Local {
			fence.Flags = ir.FenceLocal
		}
		if access.Order.Releases() {
			b.Fence(fence)
		}
		b.Block.Append(v)
		if fence.Order = ir.Acquire; v.Op != ir.OpStore && (access.Order.Acquires() || access.Failure.Acquires()) {
			b.Fence(fence)
		}
	})
}

// fenceUnscoped is for the atomics of Go. There are no fences around counters whose values no atomic's result shows,
// nor in a kernel whose threads touch nothing that changes before their atomics.
func (l *lowering) fenceUnscoped() {
	isOrdered := func(v *ir.Value) bool {
		return v.Op == ir.OpAtomic && v.Access().Order != ir.Relaxed && v.Access().Scope == ir.Unscoped && l.touchesShared(v)
	}
	var observed []*ir.Object
	for v := range ir.Values(l.Func.Blocks) {
		if isOrdered(v) && l.Used()[v.ID] && !slices.Contains(observed, v.Access().Object) {
			observed = append(observed, v.Access().Object)
		}
	}
	synchronises := func(v *ir.Value) bool {
		return isOrdered(v) && slices.ContainsFunc(observed, func(object *ir.Object) bool {
			return object == v.Access().Object || l.Facts.MayOverlap(object, v.Access().Object)
		})
	}
	if observed == nil || !mayFollow(l.Func, l.touchesShared, synchronises) {
		return
	}
	used := l.Used()
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		isFenced := synchronises(v)
		if isFenced {
			b.Emit(ir.OpFence, ir.Void)
		}
		b.Block.Append(v)
		if isFenced && used[v.ID] {
			b.Emit(ir.OpFence, ir.Void)
		}
	})
}

// touchesShared reports whether v accesses memory that another thread may change.
func (l *lowering) touchesShared(v *ir.Value) bool {
	return v.IsAccess() && v.Access().Object.Space != ir.Private && !l.IsInvariant(v)
}

// mayFollow reports whether some path through f has a value that isLater after one that isEarlier.
func mayFollow(f *ir.Func, isEarlier, isLater func(*ir.Value) bool) bool {
	var work []*ir.Block
	for _, b := range f.Blocks {
		if first := slices.IndexFunc(b.Values, isEarlier); first >= 0 {
			if slices.ContainsFunc(b.Values[first+1:], isLater) {
				return true
			}
			work = append(work, b.Succs...)
		}
	}
	for seen := map[*ir.Block]bool{}; len(work) > 0; work = work[1:] {
		if b := work[0]; !seen[b] {
			if slices.ContainsFunc(b.Values, isLater) {
				return true
			}
			seen[b], work = true, append(work, b.Succs...)
		}
	}
	return false
}
