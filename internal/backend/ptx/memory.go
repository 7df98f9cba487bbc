package ptx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/ir"
)

var memTypes = [...]string{
	ir.MemS8: "s8", ir.MemU8: "u8", ir.MemS16: "s16", ir.MemU16: "u16", ir.MemI32: "b32", ir.MemI64: "b64",
	ir.MemF32: "f32", ir.MemF64: "f64",
}

// address works out where an access goes, and returns its state space and its operand.
func (w *writer) address(v *ir.Value) (space, operand string) {
	object := v.Access().Object
	offset, displacement := simt.SplitConstant(v.Args[0], ir.OpAdd, 0)
	switch displacement += w.Places[object]; object.Space {
	case ir.Local:
		w.line("cvt.u32.u64 %%rx0, %s", w.register(offset, 0))
		w.line("add.s32 %%rx0, %%rx0, %%group")
		return "shared", fmt.Sprintf("[%%rx0+%d]", displacement)
	case ir.Private:
		w.line("mov.u64 %%wx0, private")
		w.line("add.s64 %%wx0, %%wx0, %s", name(offset))
		return "local", fmt.Sprintf("[%%wx0+%d]", displacement)
	}
	w.line("add.s64 %%wx0, %%buffer%d, %s", w.BufferIndex(object), name(offset))
	return "global", fmt.Sprintf("[%%wx0+%d]", displacement)
}

// guard is the prefix of an access's instruction. Its results are zero if it is not made.
func (w *writer) guard(v *ir.Value, results ...string) string {
	guard := simt.Guard(v)
	if guard == nil || guard.IsConst() && guard.Imm != 0 {
		return ""
	}
	for _, result := range results {
		w.move(v.Mem.Type(), result, name(w.Func.Const(v.Mem.Type(), 0)))
	}
	return "@" + w.register(guard, 0) + " "
}

// form is what follows "ld" or "st".
func form(v *ir.Value, space string) string {
	if v.Flags&ir.Volatile != 0 && space != "local" {
		space = "volatile." + space
	}
	if v.Count > 1 {
		space += fmt.Sprintf(".v%d", v.Count)
	}
	return space + "." + memTypes[v.Mem]
}

func list(operands []string) string {
	if len(operands) == 1 {
		return operands[0]
	}
	return "{" + strings.Join(operands, ", ") + "}"
}

// load reads straight into the registers of its extracts, which are among the values after it.
func (w *writer) load(v *ir.Value, after []*ir.Value) {
	space, operand := w.address(v)
	if w.IsInvariant(v) {
		space += ".nc"
	}
	results := make([]string, v.Count)
	for i := range results {
		results[i] = fmt.Sprintf("%%%sy%d", letters[v.Mem.Type()], i)
	}
	end := slices.IndexFunc(after, func(x *ir.Value) bool { return x.Op == ir.OpLoad })
	if end < 0 {
		end = len(after)
	}
	for _, x := range after[:end] {
		if x.Op == ir.OpExtract {
			results[x.Imm] = name(x)
		}
	}
	w.line("%sld.%s %s, %s", w.guard(v, results...), form(v, space), list(results), operand)
}

func (w *writer) store(v *ir.Value) {
	space, operand := w.address(v)
	var values []string
	for _, x := range simt.Operands(v) {
		values = append(values, name(x))
	}
	w.line("%sst.%s %s, %s", w.guard(v), form(v, space), operand, list(values))
}

var atomics = [...]string{
	ir.AtomicAdd: "add.u", ir.AtomicAnd: "and.b", ir.AtomicOr: "or.b", ir.AtomicXor: "xor.b", ir.AtomicMinS: "min.s",
	ir.AtomicMinU: "min.u", ir.AtomicMaxS: "max.s", ir.AtomicMaxU: "max.u", ir.AtomicXchg: "exch.b",
	ir.AtomicCmpXchg: "cas.b",
}

func (w *writer) atomic(v *ir.Value) {
	space, operand := w.address(v)
	for _, x := range simt.Operands(v) {
		operand += ", " + name(x)
	}
	w.line("%satom.%s.%s%d %s, %s", w.guard(v, name(v)), space, atomics[v.Atomic], bits(v.Type), name(v), operand)
}

// fence stays within the block only for local memory, since a group that has none need not be a block.
func (w *writer) fence(f ir.Fence) {
	order, scope := "acq_rel", "gpu"
	if f.IsFull() {
		order = "sc"
	}
	if f.Scope != ir.Unscoped && f.Flags == ir.FenceLocal {
		scope = "cta"
	}
	w.line("fence.%s.%s", order, scope)
}
