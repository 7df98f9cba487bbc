package opt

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
	for _, b := range blocks {
		for _, v := range b.Values {
			w.syncs = w.syncs || synchronises(v)
			if v.Op == ir.OpStore || v.Op == ir.OpAtomic {
				if object := v.Access().Object; !slices.Contains(w.objects, object) {
					w.objects = append(w.objects, object)
				}
			}
		}
	}
	return w
}

// MayChange reports whether the blocks may write any of the memory that a load could read.
func (w *Writers) MayChange(load *ir.Value) bool {
	object := load.Access().Object
	return !load.Access().Steady && slices.ContainsFunc(w.objects, func(written *ir.Object) bool { return w.facts.MayOverlap(written, object) })
}

// Synchronises reports whether the blocks may see what other work-items wrote.
func (w *Writers) Synchronises() bool { return w.syncs }

func synchronises(v *ir.Value) bool {
	return v.Op == ir.OpBarrier || v.Op == ir.OpFence || v.Op == ir.OpAtomic || v.Flags&ir.Volatile != 0
}

// place is what an access touches.
type place struct {
	object *ir.Object
	offset *ir.Value
	mem    ir.Mem
	count  uint8
}

func placeOf(access *ir.Value) place {
	return place{access.Access().Object, access.Args[0], access.Mem, access.Count}
}

// mayClash reports whether two accesses may touch the same byte.
func (facts *Facts) mayClash(a, b *ir.Value) bool {
	if a.Access().Object != b.Access().Object {
		return facts.MayOverlap(a.Access().Object, b.Access().Object)
	}
	baseA, atA := splitAddress(a.Args[0])
	baseB, atB := splitAddress(b.Args[0])
	return baseA != baseB || atA-atB < b.AccessBytes() && atB-atA < a.AccessBytes()
}

// splitAddress splits an offset into a constant and the rest, which is nil if there is none.
func splitAddress(offset *ir.Value) (*ir.Value, int64) {
	if offset.IsConst() && exactly(offset.Int()).within(narrow) {
		return nil, offset.Int()
	}
	return splitOffset(offset)
}

// maxRemembered bounds the accesses to changing memory that reuseLoads keeps in mind.
const maxRemembered = 32

// reuseLoads replaces loads with what an earlier load or store has shown to be there. Checked loads stay,
// since each has faults of its own to count.
func reuseLoads(f *ir.Func, facts *Facts) bool {
	writers, dom := FindWriters(f.Blocks, facts), ir.Dominators(f)
	fixed := map[place]*ir.Value{}
	remembered := make([][]*ir.Value, f.NumBlocks())
	parts := map[*ir.Value][]*ir.Value{} // the values that an access read or wrote
	changed := false
	for _, b := range dom.Order {
		var recent []*ir.Value
		if len(b.Preds) == 1 {
			recent = slices.Clone(remembered[b.Preds[0].ID])
		}
		earlier := map[*ir.Value]*ir.Value{}
		for _, v := range b.Values {
			switch {
			case synchronises(v):
				recent = nil
			case v.Op == ir.OpStore:
				recent = slices.DeleteFunc(recent, func(other *ir.Value) bool { return facts.mayClash(v, other) })
				if v.Flags == 0 && v.Mem.Bytes() >= 4 {
					recent, parts[v] = append(recent, v), v.Args[1:]
				}
			case v.Op == ir.OpLoad && v.Flags == 0 && !writers.MayChange(v):
				if first := fixed[placeOf(v)]; first != nil && dom.Dominates(first.Block, b) {
					earlier[v] = first
				} else {
					fixed[placeOf(v)], parts[v] = v, make([]*ir.Value, v.Count)
				}
			case v.Op == ir.OpLoad && v.Flags == 0:
				if i := slices.IndexFunc(recent, func(other *ir.Value) bool { return placeOf(other) == placeOf(v) }); i >= 0 {
					earlier[v] = recent[i]
				} else {
					recent, parts[v] = append(recent, v), make([]*ir.Value, v.Count)
				}
			case v.Op == ir.OpExtract:
				if own := parts[v.Args[0]]; own != nil {
					own[v.Imm] = v
				} else if known := parts[earlier[v.Args[0]]]; known != nil && known[v.Imm] != nil {
					v.ReplaceWith(known[v.Imm])
					changed = true
				}
			}
			recent = recent[max(0, len(recent)-maxRemembered):]
		}
		remembered[b.ID] = recent
	}
	return changed
}

// hoistLoads moves loads out of the loops that would repeat them with the same result. A load must run in the
// header, or be safe to make whether or not the loop would have.
func hoistLoads(f *ir.Func, facts *Facts) bool {
	loops := Normalize(f)
	if len(loops.All) == 0 {
		return false
	}
	r := walkRanges(f, loops, facts, func(*ranges, *ir.Value) {})
	changed := false
	for _, loop := range slices.Backward(loops.All) {
		writers, preheader := FindWriters(loop.Blocks, facts), Preheader(loop)
		if writers.syncs {
			continue
		}
		for _, b := range loop.Blocks {
			b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
				moves := v.Op == ir.OpExtract && v.Args[0].Block == preheader ||
					v.Op == ir.OpLoad && v.Flags == 0 && !loops.Holds(loop, v.Args[0].Block) &&
						!writers.MayChange(v) && (b == loop.Header || r.alwaysInside(v))
				if moves {
					// The margin may rest on a branch that the load now stands before.
					if preheader.Append(v); v.Op == ir.OpLoad && b != loop.Header {
						v.Aux = withoutMargin(v)
					}
					changed = true
				}
				return moves
			})
		}
	}
	return changed
}

// alwaysInside reports, once the walk is over, whether an access is safe wherever its offset is defined.
func (r *ranges) alwaysInside(access *ir.Value) bool {
	size, known := r.facts.Size(access.Access().Object)
	return known && r.within(access.Args[0], 0).within(span{0, size - access.AccessBytes()})
}
