package prepare

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// minCountedBytes is the size from which a private array is gathered from, and not selected among.
const minCountedBytes = 64

// UpdateInPlace has each lane add to its private array in memory, which takes less than a gather or a scatter alone.
// The load stays for the sake of its faults.
//
//	before:  x = counts[k];  counts[k] = x + 1
//	after:   counts[k];  atomic_add(&counts[k], 1)          with no lock, since it is private
func UpdateInPlace(k *plan.Kernel) (changed bool) {
	for _, b := range k.Func.Blocks {
		var last *ir.Value // of the accesses that write, or read a private array
		for _, v := range b.Values {
			if addend := addendOf(v, last); addend != nil && k.IsVarying(v.Args[0]) {
				v.Op, v.Type, v.Atomic, v.Count, v.Args[1], changed = ir.OpAtomic, addend.Type, ir.AtomicAdd, 0, addend, true
			}
			if v.Effect() == ir.Writes || v.IsAccess() && v.Access().Object.Space == ir.Private {
				last = v
			}
		}
	}
	return changed
}

// addendOf is what a store to a large private array adds to what a load has read there, or nil.
func addendOf(store, load *ir.Value) *ir.Value {
	if store.Op != ir.OpStore || load == nil || load.Op != ir.OpLoad || store.Count != 1 || store.Args[1].Op != ir.OpAdd {
		return nil
	}
	object, sum := store.Access().Object, store.Args[1]
	side := slices.IndexFunc(sum.Args, func(x *ir.Value) bool { return x.Op == ir.OpExtract && x.Args[0] == load })
	if side < 0 || object.Space != ir.Private || object.Size < minCountedBytes || object != load.Access().Object ||
		store.Args[0] != load.Args[0] || store.Mem != load.Mem || store.Mem.Bytes() < 4 || load.Count != 1 ||
		(store.Flags|load.Flags)&^ir.Checked != 0 || !analysis.IsMultiple(store.Args[0], store.AccessBytes()) ||
		object.Size%store.AccessBytes() != 0 {
		return nil
	}
	return sum.Args[1-side]
}
