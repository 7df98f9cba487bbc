package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
)

// maxDissolvedBytes bounds the local memory of which every lane gets a copy.
const maxDissolvedBytes = 64 << 10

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
	if localBytes(u) > maxDissolvedBytes || mayWaitForGroups(u) {
		return false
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

func localBytes(u *pass.Unit) (bytes int64) {
	seen := map[*ir.Object]bool{}
	for v := range ir.Values(u.Func.Blocks) {
		if v.IsAccess() && v.Access().Object.Space == ir.Local && !seen[v.Access().Object] {
			size, _ := u.Facts.Size(v.Access().Object)
			bytes, seen[v.Access().Object] = bytes+size, true
		}
	}
	return bytes
}

// mayWaitForGroups reports whether a loop may watch for what an earlier group writes. Groups start in order, so that
// wait ends, whereas lanes in lock step might all give up together.
func mayWaitForGroups(u *pass.Unit) bool {
	watches := func(v *ir.Value) bool {
		return v.Op == ir.OpBarrier || v.IsAccess() && v.Access().Object.Space == ir.Global && !v.Access().Object.IsShadow &&
			(v.Op == ir.OpAtomic || v.Flags&ir.Volatile != 0)
	}
	return slices.ContainsFunc(u.Loops().All, func(loop *ir.Loop) bool {
		return ir.ContainsFunc(loop.Blocks, watches) && !u.EndsByItself(loop)
	})
}
