package spirv

// The built-in variables, which say where a work-item is.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// The built-in variables by their numbers: ids, what the launch gives, and functions of the library.
var (
	builtInIDs    = map[uint32]ir.Op{26: ir.OpGroupID, 27: ir.OpLocalID, 28: ir.OpGlobalID}
	builtInInputs = map[uint32]ir.InputKind{
		24: ir.InputNumGroups, 25: ir.InputLocalSize, 31: ir.InputGlobalSize, 32: ir.InputEnqueuedSize,
		33: ir.InputGlobalOffset,
	}
	builtInFunctions = map[uint32]string{
		36: "get_sub_group_size", 37: "get_max_sub_group_size", 38: "get_num_sub_groups",
		39: "get_enqueued_num_sub_groups", 40: "get_sub_group_id", 41: "get_sub_group_local_id",
		4416: "get_sub_group_eq_mask", 4417: "get_sub_group_ge_mask", 4418: "get_sub_group_gt_mask",
		4419: "get_sub_group_le_mask", 4420: "get_sub_group_lt_mask",
	}
)

const builtInLocalIndex, builtInWorkDim, builtInGlobalIndex = 29, 30, 34

// builtInVariable gives the address of a private copy, since compilers reach the components through any sort of cast.
// promoteObjects then removes it.
func (f *function) builtInVariable(which uint32, t *typ) *ir.Value {
	parts := f.builtInValues(which)
	if t.kind == arrayKind && t.elem.isScalar() && t.length > 0 && t.length <= 4 {
		t = vectorOf(t.elem, t.length)
	}
	if t.component().kind != intKind || t.count != int64(len(parts)) {
		damaged("built-in variable %d has the wrong type", which)
	}
	for i, x := range parts {
		parts[i] = f.resize(x, numberType(intKind, int(x.Type.Bits())), t.component(), false)
	}
	address := f.addressOf(&ir.Object{Name: "work-item id", Size: t.size, Align: t.align, Pos: f.At})
	f.write(t.component().mem(), parts, address, access{align: 1})
	return address
}

func (f *function) builtInValues(which uint32) (parts []*ir.Value) {
	switch {
	case builtInFunctions[which] != "":
		return f.emitCall(f.overload(builtInFunctions[which], false, nil).Func, nil)
	case which == builtInWorkDim:
		return one(f.Input(ir.I32, ir.Input{Kind: ir.InputWorkDim}))
	case which == builtInLocalIndex:
		return one(build.LinearID(f.Builder, ir.OpLocalID, ir.InputLocalSize))
	case which == builtInGlobalIndex:
		return one(build.LinearID(f.Builder, ir.OpGlobalID, ir.InputGlobalSize))
	}
	for d := range uint16(3) {
		if op, isID := builtInIDs[which]; isID {
			parts = append(parts, f.EmitImm(op, ir.I64, uint64(d)))
		} else if kind, isInput := builtInInputs[which]; isInput {
			parts = append(parts, f.Input(ir.I64, ir.Input{Kind: kind, Index: d}))
		} else {
			unsupported("built-in variable %d", which)
		}
	}
	return parts
}
