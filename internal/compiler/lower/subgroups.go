package lower

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// checkSubGroupCall appends the checks of what a built-in function demands of a sub-group, if anything.
func (in *inliner) checkSubGroupCall(builtin *ir.Func, args []*ir.Value) {
	name, ok := strings.CutPrefix(strings.TrimPrefix(builtin.Name, "intel_"), "sub_group_")
	if !ok {
		return
	}
	_, params, _ := strings.Cut(builtin.Pos.File.Name, "(") // A built-in's file is named for its signature.
	family, _, _ := strings.Cut(name, "_")
	if slices.Contains([]string{"reduce", "scan", "barrier", "all", "any", "block"}, family) || name == "broadcast" {
		in.checkSubGroup()
	}
	switch isWrite := strings.HasPrefix(name, "block_write"); {
	case in.level != check.All:
	case name == "broadcast", name == "non_uniform_broadcast":
		in.checkSame("lane", args[len(args)-1])
	case family == "block" && strings.Contains(params, "image2d_t"):
		in.checkSame("coordinate", args[1:3]...)
		if isWrite {
			in.checkBlockStart(args[1], 4, true)
		}
	case family == "block":
		address, align := in.b.Emit(ir.OpPtrToInt, ir.I64, args[0]), int64(4)
		if isWrite || strings.Contains(params, "local") {
			align = 16
		}
		in.checkSame("pointer", address)
		in.checkBlockStart(address, align, isWrite)
	}
}

// checkSame appends the check that the work-items at a call agree on the components of an argument.
func (in *inliner) checkSame(argument string, components ...*ir.Value) {
	b, full := in.b, uint64(in.kernel.SubGroupLanes())
	present := b.EmitImm(ir.OpSubGroupBallot, ir.I32, full, b.Bool(true))
	first := b.Op(ir.OpPopcount, b.Op(ir.OpAnd, b.Op(ir.OpNot, present), build.ArithImm(b, ir.OpSub, present, 1)))
	differs := b.Bool(false)
	for _, x := range components {
		differs = build.Arith(b, ir.OpOr, differs, b.Op(ir.OpNe, x, b.EmitImm(ir.OpSubGroupShuffle, x.Type, full, x, first)))
	}
	build.Fault(b, differs, &ir.Site{Kind: check.BarrierDivergence, Pos: b.At, Note: check.AtSubGroup, Hint: argument})
}

// unsetIfAbsent gives what a shuffle took from a lane, which is not set if that lane is not at the call.
func (in *inliner) unsetIfAbsent(x, lane *ir.Value) *ir.Value {
	b, full := in.b, in.kernel.SubGroupLanes()
	present := b.EmitImm(ir.OpSubGroupBallot, ir.I32, uint64(full), b.Bool(true))
	bit := build.ArithImm(b, ir.OpAnd, b.Op(ir.OpShrU, present, build.ArithImm(b, ir.OpAnd, lane, int64(full)-1)), 1)
	unset := b.Emit(ir.OpUninit, x.Type)
	unset.Aux = check.AbsentLane
	return b.Op(ir.OpSelect, build.ArithImm(b, ir.OpNe, bit, 0), x, unset)
}

func (in *inliner) checkBlockStart(start *ir.Value, align int64, isWrite bool) {
	b := in.b
	excess := build.ArithImm(b, ir.OpAnd, build.Resize(b, ir.I32, start), align-1)
	site := &ir.Site{Kind: check.Misaligned, Pos: b.At, Note: check.AtBlock, Write: isWrite}
	build.Fault(b, build.ArithImm(b, ir.OpNe, excess, 0), site, excess, b.Int(ir.I32, align))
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
