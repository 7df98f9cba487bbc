package lower

import (
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// needsWholeSubGroup reports whether a built-in function must be called by all of a sub-group or by none.
func needsWholeSubGroup(builtin *ir.Func) bool {
	name, _, _ := strings.Cut(builtin.Name, "(")
	return strings.HasPrefix(name, "sub_group_reduce_") || strings.HasPrefix(name, "sub_group_scan_") ||
		name == "sub_group_barrier" || name == "sub_group_broadcast" || name == "sub_group_all" || name == "sub_group_any"
}

// checkSubGroup appends the check that a work-item's whole sub-group has come to a call.
//
//	present = popcount(ballot(true)); if (present != get_sub_group_size()) fault();
func (in *inliner) checkSubGroup() {
	b, full := in.b, int64(in.kernel.SubGroupLanes())
	group := b.Int(ir.I32, 1)
	for d := range uint16(3) {
		extent := b.Input(ir.I64, ir.Input{Kind: ir.InputLocalSize, Index: d})
		group = build.Arith(b, ir.OpMul, group, build.Resize(b, ir.I32, extent))
	}
	first := build.ArithImm(b, ir.OpAnd, build.LocalNumber(b), -full)
	size := build.ArithImm(b, ir.OpMinU, build.Arith(b, ir.OpSub, group, first), full)
	// These make the size a constant where all sub-groups have the same.
	isMultiple := build.ArithImm(b, ir.OpEq, build.ArithImm(b, ir.OpAnd, group, full-1), 0)
	size = build.Arith(b, ir.OpSelect, isMultiple, b.Int(ir.I32, full), size)
	size = build.Arith(b, ir.OpSelect, build.ArithImm(b, ir.OpLtU, group, full), group, size)

	present := b.Op(ir.OpPopcount, b.EmitImm(ir.OpSubGroupBallot, ir.I32, uint64(full), b.Bool(true)))
	site := &ir.Site{Kind: check.BarrierDivergence, Pos: b.At, Note: check.AtSubGroup}
	build.Fault(b, b.Op(ir.OpNe, present, size), site, present, size)
}
