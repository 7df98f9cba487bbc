package sanitize

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

const roleReads, roleWrites = "reads", "writes"

// markTouches fills in the records of the arguments that have launch.Arg.Reads and Writes.
//
//	x = a[i];
//	=>
//	reads[i] = touched; x = a[i];
func (s *sanitizer) markTouches() {
	if !slices.ContainsFunc(s.launch.Args, func(arg launch.Arg) bool { return arg.Reads != nil }) {
		return
	}
	type record struct {
		of   *ir.Object
		role string
	}
	shadows := map[record]*shadow{}
	build.Rewrite(s.Func, func(b *ir.Builder, v *ir.Value) {
		defer b.Block.Append(v)
		if !v.IsAccess() || v.Op == ir.OpLoad && v.IsAtomic() {
			return
		}
		r, mark := record{v.Access().Object, roleWrites}, uint64(launch.Touched)
		if !r.of.IsParam || r.of.IsShadow || s.launch.Args[r.of.Param].Reads == nil {
			return
		} else if v.Op == ir.OpLoad {
			r.role = roleReads
		} else if v.IsAtomic() {
			mark = launch.TouchedAtomically
		}
		if shadows[r] == nil {
			shadows[r] = s.newShadow(r.of, r.role, 1, 1, 0)
		}
		mem := taintMem(v.Mem)
		access, flags := s.accessLike(v, shadows[r].Object, v.Access().Align)
		access.Grain = v.Access().Grain
		b.Store(mem, v.Args[0], slices.Repeat([]*ir.Value{b.Const(mem.Type(), mark*everyByte)}, int(max(v.Count, 1))), access,
			flags)
	})
}
