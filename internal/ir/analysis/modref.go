package analysis

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Writers is the objects that some blocks write.
type Writers struct {
	facts   *Facts
	objects []*ir.Object
	syncs   bool
}

// FindWriters looks through blocks for stores and atomics.
func FindWriters(blocks []*ir.Block, facts *Facts) *Writers {
	w := &Writers{facts: facts}
	for v := range ir.Values(blocks) {
		w.syncs = w.syncs || Synchronises(v)
		if v.Op == ir.OpStore || v.Op == ir.OpAtomic {
			if object := v.Access().Object; !slices.Contains(w.objects, object) {
				w.objects = append(w.objects, object)
			}
		}
	}
	return w
}

// MayChange reports whether the blocks may write any of the memory that a load could read.
func (w *Writers) MayChange(load *ir.Value) bool {
	object := load.Access().Object
	return !load.Access().Invariant &&
		slices.ContainsFunc(w.objects, func(written *ir.Object) bool { return w.facts.MayOverlap(written, object) })
}

// Synchronises reports whether the blocks may see what other work-items wrote.
func (w *Writers) Synchronises() bool { return w.syncs }

// Synchronises reports whether v may let a work-item see what others wrote, so that no access moves across it.
func Synchronises(v *ir.Value) bool {
	return v.Suspends() || v.Op == ir.OpFence || v.Op == ir.OpSubGroupBarrier || v.Op == ir.OpAtomic ||
		v.Flags&ir.Volatile != 0
}

// OrderMatters reports whether f could tell in what order its accesses take effect, in the spaces from lowest on. It
// cannot if all that it does to memory which changes is to store plainly, or to add without looking at the sum.
func OrderMatters(f *ir.Func, facts *Facts, lowest ir.Space) bool {
	used, writers := FindUsed(f), FindWriters(f.Blocks, facts)
	return ir.ContainsFunc(f.Blocks, func(v *ir.Value) bool {
		switch {
		case !v.IsAccess() || v.Access().Object.Space < lowest:
			return false
		case v.Op == ir.OpLoad:
			return writers.MayChange(v)
		case v.Op == ir.OpStore:
			return v.IsAtomic()
		}
		return used[v.ID] || v.Atomic != ir.AtomicAdd && v.Atomic != ir.AtomicAddFloat
	})
}

// MayClash reports whether two accesses may touch the same byte.
func (facts *Facts) MayClash(a, b *ir.Value) bool {
	if a.Access().Object != b.Access().Object {
		return facts.MayOverlap(a.Access().Object, b.Access().Object)
	}
	baseA, atA := SplitAddress(a.Args[0])
	baseB, atB := SplitAddress(b.Args[0])
	return baseA != baseB || atA-atB < b.AccessBytes() && atB-atA < a.AccessBytes()
}

// SplitAddress splits an offset into a constant and the rest, which is nil if there is none.
func SplitAddress(offset *ir.Value) (*ir.Value, int64) {
	if offset.IsConst() && Exactly(offset.Int()).Within(Narrow) {
		return nil, offset.Int()
	}
	return offset.SplitOffset()
}
