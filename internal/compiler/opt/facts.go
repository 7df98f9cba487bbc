package opt

import (
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
)

// applyFacts replaces the inputs that are known with constants, and tells the rest of the optimiser which ids
// and sizes fit in 32 bits.
//
//	out[get_global_id(0)] = n;
//	=>
//	out[(long)(int)get_global_id(0)] = 7;
func applyFacts(u *pass.Unit) {
	f, facts := u.Func, u.Facts
	MakeReducible(f)
	for v := range ir.Values(f.Blocks) {
		in := ir.UnpackInput(v.Imm)
		isID := v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op == ir.OpGroupID
		if bits, known := facts.Inputs[in]; known && v.Op == ir.OpInput {
			v.ReplaceWith(f.Const(v.Type, bits))
		} else if facts.Narrow && (isID || v.Op == ir.OpInput && in.Kind.DescribesRange()) {
			half := like(f, v, v.Op, ir.I32)
			half.Imm = v.Imm
			v.ReplaceWith(widened(f, half))
		} else if v.IsAccess() && v.Access().Object.Space == ir.Private {
			v.Flags &^= ir.Volatile // Nobody else can see it.
		}
	}
}

// ReadStructArguments turns loads from fixed places in the structs that a kernel takes by value into inputs, so that
// their fields can be specialised on like other arguments.
func ReadStructArguments(f *ir.Func, kernel *ir.Kernel) {
	for v := range ir.Values(f.Blocks) {
		if v.Op != ir.OpExtract {
			continue
		}
		load := v.Args[0]
		object, offset := load.Access().Object, load.Args[0]
		if !object.IsParam || kernel.Params[object.Param].Kind != ir.ParamValue || !offset.IsConst() || offset.Int() < 0 ||
			offset.Int() > kernel.Params[object.Param].Data.Size-load.AccessBytes() || load.Mem.Bytes() < 4 {
			continue
		}
		load.Flags = 0
		v.Op, v.Args = ir.OpInput, nil
		v.Imm = ir.Input{Kind: ir.InputValue, Bytes: uint8(load.Mem.Bytes()), Index: uint16(object.Param),
			Offset: uint32(offset.Imm + v.Imm*uint64(load.Mem.Bytes()))}.Pack()
	}
}
