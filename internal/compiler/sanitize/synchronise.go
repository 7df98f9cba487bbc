package sanitize

// How atomics, fences and barriers pass a history on from one work-item to another.

import (
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// synchronisation is what a kernel has that may order its work-items.
type synchronisation struct {
	// isFollowed says that an acquire may meet a release. In OpenCL C 1.2 none does, even with mem_fence.
	isFollowed             bool
	hasBarriers, hasFences bool
	hasSubGroupBarriers    bool
	hasLocalAtomics        bool
	hasGroupScope          bool                // on a fence, or an atomic in global memory
	watches                bool                // it uses the result of an atomic of C11, which may be a lock or a flag
	orders                 [ir.Global + 1]bool // the spaces that some acquire or release is for

	objects  []*ir.Object // of the atomics, in order of first use
	released map[*ir.Object]*shadow
}

func (r *raceChecker) findSynchronisation() {
	s, used, hasScoped := &r.sync, r.Used(), false
	for v := range ir.Values(r.Func.Blocks) {
		switch {
		case v.Op == ir.OpBarrier:
			s.hasBarriers = true
		case v.Op == ir.OpSubGroupBarrier:
			s.hasSubGroupBarriers = true
		case v.Op == ir.OpFence && v.Fence().Order != ir.Relaxed:
			fence := v.Fence()
			s.hasFences, s.isFollowed = true, s.isFollowed || fence.Scope != ir.Unscoped
			s.hasGroupScope = s.hasGroupScope || fence.Scope < ir.DeviceScope
			s.orders[ir.Local] = s.orders[ir.Local] || fence.Flags&ir.FenceLocal != 0
			s.orders[ir.Global] = s.orders[ir.Global] || fence.Flags&ir.FenceGlobal != 0
		case maySynchronise(v):
			access := v.Access()
			hasScoped = hasScoped || access.Scope != ir.Unscoped
			s.watches = s.watches || access.Scope != ir.Unscoped && used[v.ID]
			s.hasLocalAtomics = s.hasLocalAtomics || access.Object.Space == ir.Local
			s.hasGroupScope = s.hasGroupScope || isNarrow(v)
			if max(access.Order, access.Failure) != ir.Relaxed {
				s.isFollowed, s.orders[access.Object.Space] = true, true
			}
			if access.Order == ir.Sequential {
				s.orders[ir.Local], s.orders[ir.Global] = true, true
			}
			if !slices.Contains(s.objects, access.Object) {
				s.objects = append(s.objects, access.Object)
			}
		}
	}
	s.isFollowed = s.objects != nil && (s.isFollowed || s.hasFences && hasScoped)
	s.released = map[*ir.Object]*shadow{}
}

func maySynchronise(v *ir.Value) bool {
	if !v.IsAtomic() {
		return false
	}
	object := v.Access().Object
	return !object.IsShadow && (object.Space == ir.Local || object.Space == ir.Global)
}

// isNarrow reports whether v is in memory that all groups share, but atomic only towards its own.
func isNarrow(v *ir.Value) bool {
	return v.IsAtomic() && v.Access().Scope == ir.GroupScope && v.Access().Object.Space == ir.Global
}

// hint says what a lock or flag most likely lacks, if it was meant to prevent a race in a space.
func (s *synchronisation) hint(space ir.Space) string {
	switch {
	case !s.watches:
		return ""
	case s.isFollowed && !s.orders[space]:
		return check.OtherSpace
	case s.isFollowed && s.hasGroupScope:
		return check.NarrowScope
	}
	return check.RelaxedOrder
}

// perform appends one of the kernel's own operations, with what it does to the histories.
func (r *raceChecker) perform(b *ir.Builder, v *ir.Value) {
	for _, h := range r.histories {
		switch {
		case v.Op == ir.OpBarrier:
			build.If(b, h.isFencedBy(b, v.Args[0]), false, func() { h.reachBarrier(b) })
		case v.Op == ir.OpSubGroupBarrier:
			h.passSubGroupBarrier(b, v)
		case v.Op == ir.OpFence:
			h.passFence(b, v.Fence())
		case maySynchronise(v) && v.Op != ir.OpLoad:
			r.beforeAtomicWrite(b, h, v)
		}
	}
	b.Block.Append(v)
	for _, h := range r.histories {
		if v.Op == ir.OpBarrier {
			build.If(b, h.isFencedBy(b, v.Args[0]), false, func() { h.leaveBarrier(b) })
		} else if maySynchronise(v) && v.Op != ir.OpStore {
			r.afterAtomicRead(b, h, v)
		}
	}
}

// isOrderedBy reports whether an atomic's order is for the history's space.
func (h *history) isOrderedBy(v *ir.Value, order ir.Order) bool {
	return v.Access().Object.Space == h.space || order == ir.Sequential
}

// beforeAtomicWrite publishes first, so that whoever sees the atomic's value sees what it released.
func (r *raceChecker) beforeAtomicWrite(b *ir.Builder, h *history, v *ir.Value) {
	order := v.Access().Order
	releases := order.Releases() && h.isOrderedBy(v, order)
	if !releases && !r.sync.hasFences {
		return
	}
	r.eachChannel(b, h, v, func(scope ir.Scope, c channel) {
		if releases {
			c.publish(b, h.release(b))
			return
		}
		fenced := h.fenced[scope].get(b)
		build.If(b, build.ArithImm(b, ir.OpNe, fenced[itemSet], 0), false, func() { c.publish(b, fenced) })
	})
	b.Fence(ir.Fence{Order: ir.Release})
}

func (r *raceChecker) afterAtomicRead(b *ir.Builder, h *history, v *ir.Value) {
	acquiresWith := func(order ir.Order) *ir.Value { return b.Bool(order.Acquires() && h.isOrderedBy(v, order)) }
	acquires := acquiresWith(v.Access().Order)
	if v.Op == ir.OpAtomic && v.Atomic == ir.AtomicCmpXchg {
		acquires = build.Arith(b, ir.OpSelect, b.Op(ir.OpEq, v, v.Args[1]), acquires, acquiresWith(v.Access().Failure))
	}
	if acquires.Is(0) && !r.sync.hasFences {
		return
	}
	b.Fence(ir.Fence{Order: ir.Acquire})
	r.eachChannel(b, h, v, func(scope ir.Scope, c channel) {
		released := c.read(b, len(h.acquired))
		h.pending[scope].join(b, released)
		build.If(b, acquires, false, func() { h.acquire(b, released) })
	})
}

// eachChannel visits the channels that an atomic's scope reaches: that of its place for its group, and for the device.
func (r *raceChecker) eachChannel(b *ir.Builder, h *history, v *ir.Value, visit func(ir.Scope, channel)) {
	object := v.Access().Object
	if h.hasGroupScope {
		hash := b.Int(ir.I32, 0) // Arguments that overlap have different offsets for one place.
		if !object.IsParam || !r.args[object.Param].isShared {
			word := build.ArithImm(b, ir.OpShrU, build.Resize(b, ir.I32, v.Args[0]), 2)
			hash = build.ArithImm(b, ir.OpAdd, word, int64(11*slices.Index(r.sync.objects, object)))
		}
		visit(ir.GroupScope, h.slot(b, build.ArithImm(b, ir.OpAnd, hash, tableSlots-1)))
	}
	if h.space == ir.Global && object.Space == ir.Global && !isNarrow(v) {
		cell := int64(4 * len(h.acquired))
		if r.sync.released[object] == nil {
			r.sync.released[object] = r.newShadow(object, "released", 4, cell, 0)
		}
		access, flags := r.accessLike(v, r.sync.released[object].Object, 4)
		visit(ir.DeviceScope, channel{access, flags, rescale(b, v.Args[0], 4, cell)})
	}
}
