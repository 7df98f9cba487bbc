package spirv

// Calls that are known by their function's name, and translated without its body.

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// substitute reports false for an ordinary call. LLVM's translator writes a function for each intrinsic that SPIR-V
// lacks, and its own reader goes by their names too. It has to: one shifts by the whole width, and one is wrong.
func (f *function) substitute(call instruction, t *typ) (results []*ir.Value, isKnown bool) {
	switch name, args := f.names[call.word(0)], call.from(1); {
	case name == "__assert_fail", name == "__devicelib_assert_fail":
		f.failAssertion(f.scalarOf(pointerKind, args, 0).parts[0])
		return nil, true
	case strings.HasPrefix(name, "spirv.llvm_fshl_"), strings.HasPrefix(name, "spirv.llvm_fshr_"):
		return f.funnelShift(args, t, strings.HasPrefix(name, "spirv.llvm_fshl_")), true
	case strings.HasPrefix(name, "spirv.llvm_umul_with_overflow_"):
		args.op = opUMulExtended
		both := f.extended(args)
		for i := len(both) / 2; i < len(both); i++ {
			both[i] = f.opImm(ir.OpNe, both[i], 0)
		}
		return both, true
	}
	return nil, false
}

// failAssertion stands for the call that C's assert makes, whose first argument is the text of its condition.
func (f *function) failAssertion(condition *ir.Value) {
	site := &ir.Site{Kind: check.Assertion, Pos: f.At, Note: "an assertion fails"}
	if object, offset := placeOf(condition); object != nil && uint64(offset) < uint64(len(object.Data)) {
		text, _, _ := strings.Cut(string(object.Data[offset:min(offset+200, object.Size)]), "\x00")
		site.Note = fmt.Sprintf("%q is false", text)
	}
	build.Fault(f.Builder, f.Bool(true), site)
}

// funnelShift shifts two integers as one, and gives the high one if it goes left and otherwise the low one.
func (f *function) funnelShift(in instruction, t *typ, isLeft bool) []*ir.Value {
	operands := []value{f.operandOf(intKind, in, 0), f.operandOf(intKind, in, 1), f.operandOf(intKind, in, 2)}
	for _, v := range operands {
		f.requireType(in, v, t)
	}
	number := operands[0].component()
	return f.each(in, t, func(x ...*ir.Value) *ir.Value {
		high, low, width := x[0], x[1], f.Int(x[0].Type, int64(number.bits))
		count, unmoved := f.op(ir.OpRemU, x[2], width), high
		left, right := count, f.op(ir.OpSub, width, count)
		if !isLeft {
			left, right, unmoved = right, left, low
		}
		if high == low && width.Int() == high.Type.Bits() {
			return f.op(ir.OpRotl, high, left)
		}
		both := f.wrap(f.op(ir.OpOr, f.op(ir.OpShl, high, left), f.op(ir.OpShrU, low, right)), number)
		return f.op(ir.OpSelect, f.opImm(ir.OpEq, count, 0), unmoved, both)
	}, operands...)
}
