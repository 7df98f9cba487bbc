package lower

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

var inputsOfWhole = map[ir.InputKind]ir.InputKind{
	ir.InputGlobalSize: ir.InputWholeSize, ir.InputNumGroups: ir.InputWholeGroups,
	ir.InputGlobalOffset: ir.InputWholeOffset,
}

// describeRange makes the work-items of a part of a non-uniform range see the whole. In any other launch, the enqueued
// size is just the local size.
//
//	n = get_global_size(0); g = get_group_id(0);
//	=>
//	n = whole_size(0); g = get_group_id(0) + first_group(0);
func (l *lowering) describeRange() {
	if l.launch != nil && l.launch.IsNonUniform(l.kernel) {
		build.Rewrite(l.Func, seeWhole)
		return
	}
	for v := range ir.Values(l.Func.Blocks) {
		if in := ir.UnpackInput(v.Imm); v.Op == ir.OpInput && in.Kind == ir.InputEnqueuedSize {
			v.Imm = ir.Input{Kind: ir.InputLocalSize, Index: in.Index}.Pack()
		}
	}
}

// seeWhole appends v. If it describes a part of a non-uniform range, it is changed to describe the whole.
func seeWhole(b *ir.Builder, v *ir.Value) {
	in := ir.UnpackInput(v.Imm)
	if v.Op == ir.OpGroupID {
		first := b.Input(ir.I64, ir.Input{Kind: ir.InputFirstGroup, Index: uint16(v.Imm)})
		v.Op, v.Imm, v.Args = ir.OpAdd, 0, []*ir.Value{b.EmitImm(v.Op, v.Type, v.Imm), first}
	} else if kind, differs := inputsOfWhole[in.Kind]; differs && v.Op == ir.OpInput {
		v.Imm = ir.Input{Kind: kind, Index: in.Index}.Pack()
	}
	b.Block.Append(v)
}

// GroupNumber appends the linear number of the work-item's group, in the whole range if this may be a part of it.
func GroupNumber(b *ir.Builder, isNonUniform bool) *ir.Value {
	number, groups := b.Int(ir.I64, 0), ir.InputNumGroups
	if isNonUniform {
		groups = ir.InputWholeGroups
	}
	for _, d := range []uint16{2, 1, 0} {
		number = build.Arith(b, ir.OpMul, number, b.Input(ir.I64, ir.Input{Kind: groups, Index: d}))
		number = build.Arith(b, ir.OpAdd, number, b.EmitImm(ir.OpGroupID, ir.I64, uint64(d)))
		if isNonUniform {
			number = build.Arith(b, ir.OpAdd, number, b.Input(ir.I64, ir.Input{Kind: ir.InputFirstGroup, Index: d}))
		}
	}
	return number
}
