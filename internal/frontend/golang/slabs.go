package golang

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// Whole is what a kernel that is launched on a slab of a range is told of all of it.
type Whole struct {
	Size, Offset [3]uint64
	FirstGroup   [3]uint64 // the id that the slab's first group would have, were all groups of its size
}

// ForSlabs returns the kernel with a Whole as one more parameter, from which its work-items learn of their range. A
// range can then be run as several launches, each with the group size that suits it.
//
// It returns nil if there are no barriers, so that any groups are as fast, or if the kernel relies on their size
// dividing that of the range.
func (k *Kernel) ForSlabs() *ir.Kernel {
	if !ir.Contains(k.Entry.Blocks, ir.OpBarrier) || k.dividesRange == nil || k.dividesRange() {
		return nil
	}
	const sizes, offsets, firstGroups, wholeBytes = 0, 3 * 8, 6 * 8, 9 * 8
	kernel, index := *k.Kernel, len(k.Params)
	object := &ir.Object{Name: "range", Space: ir.Constant, Align: 1, IsParam: true, Param: index, Pos: k.Pos}
	kernel.Params = append(slices.Clip(k.Params), ir.Param{
		Name: object.Name, Kind: ir.ParamValue, Data: &ir.DataType{Size: wholeBytes, Align: 8}, Object: object, Pos: k.Pos,
	})
	field := func(start, dim uint32) ir.Input {
		return ir.Input{Kind: ir.InputValue, Bytes: 8, Index: uint16(index), Offset: start + 8*dim}
	}
	kernel.Entry = k.Entry.Clone()
	build.Rewrite(kernel.Entry, func(b *ir.Builder, v *ir.Value) {
		switch in := ir.UnpackInput(v.Imm); {
		case v.Op == ir.OpGroupID:
			own, first := b.EmitImm(v.Op, v.Type, v.Imm), b.Input(ir.I64, field(firstGroups, uint32(v.Imm)))
			v.Op, v.Imm, v.Args = ir.OpAdd, 0, []*ir.Value{own, first}
		case v.Op == ir.OpInput && in.Kind == ir.InputGlobalSize:
			v.Imm = field(sizes, uint32(in.Index)).Pack()
		case v.Op == ir.OpInput && in.Kind == ir.InputGlobalOffset:
			v.Imm = field(offsets, uint32(in.Index)).Pack()
		}
		b.Block.Append(v)
	})
	return &kernel
}
