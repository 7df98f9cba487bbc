package golang

// Sub-groups, whose primitives are OpenCL C's built-ins.

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// subGroupCall calls a built-in, and gives the first component of any result.
func (l *lowerer) subGroupCall(name string, signature *types.Signature, args []*ir.Value) *value {
	if !l.kernel.subGroupUse.IsKnown() {
		l.kernel.subGroupUse = l.At
	}
	params := make([]string, len(args))
	for i, arg := range args {
		params[i] = builtinTypes[arg.Type]
		if signature.Params().At(i).Type() == types.Typ[types.Uint32] {
			params[i] = "uint"
		}
	}
	call := l.Emit(ir.OpCall, ir.Tuple, args...)
	call.Aux = l.builtinFunction(name, params)
	if results := call.Aux.(*ir.Func).Results; len(results) > 0 {
		return scalar(l.EmitImm(ir.OpExtract, results[0], 0, call))
	}
	return nil
}

// requireSubGroupSize heeds a field of the kernel whose type is one such as work.SubGroupsOf16.
func (l *lowerer) requireSubGroupSize() {
	for field := range l.fields.Fields() {
		digits, found := strings.CutPrefix(fmt.Sprint(types.Unalias(field.Type())), workPath+".SubGroupsOf")
		size, _ := strconv.Atoi(digits)
		if !found {
			continue
		} else if other := l.kernel.SubGroupSize; other != 0 && other != size {
			l.fail(l.place(field.Pos()), "remove one of the fields", "the kernel requires sub-groups of both %d and %d",
				other, size)
		}
		l.kernel.SubGroupSize = size
	}
}

// HasSubGroups reports whether the kernel's work-items know of their sub-groups.
func (k *Kernel) HasSubGroups() bool { return k.subGroupUse.IsKnown() }
