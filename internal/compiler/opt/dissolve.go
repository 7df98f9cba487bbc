package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
)

// dissolveGroups frees a kernel from groups of one work-item, which many programs choose for a CPU. Such a group's
// barriers wait for nobody and its local memory is private. Without either, lanes can hold several groups.
//
//	local int t[4]; t[0] = x; barrier(); use(t[0]);
//	=>
//	private int t[4]; t[0] = x; use(t[0]);
func dissolveGroups(u *pass.Unit) (changed bool) {
	for d := range 3 {
		if size, _ := u.Facts.Input(ir.InputLocalSize, d); size != 1 || u.Facts.OnGPU {
			return false
		}
	}
	private := map[*ir.Object]*ir.Object{}
	for _, b := range u.Func.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			changed = changed || v.Op == ir.OpBarrier
			return v.Op == ir.OpBarrier
		})
		for _, v := range b.Values {
			if !v.IsAccess() || v.Access().Object.Space != ir.Local {
				continue
			}
			access := *v.Access()
			if private[access.Object] == nil {
				object := *access.Object
				object.Size, _ = u.Facts.Size(access.Object)
				object.Space, object.IsParam, object.Param = ir.Private, false, 0
				private[access.Object] = &object
			}
			access.Object = private[access.Object]
			v.Aux, v.Flags, changed = &access, v.Flags&^ir.Volatile, true
		}
	}
	return changed
}
