package clc

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/ir"
)

var memTypes = [...]string{
	ir.MemS8: "char", ir.MemU8: "uchar", ir.MemS16: "short", ir.MemU16: "ushort", ir.MemI32: "uint", ir.MemI64: "ulong",
	ir.MemF32: "float", ir.MemF64: "double",
}

// length is what makes a type's name that of the vector which an access moves.
func length(v *ir.Value) string {
	if v.Count > 1 {
		return fmt.Sprint(v.Count)
	}
	return ""
}

// declareMemoryTypes names types through which the same bytes may be read as one thing and written as another.
func (w *writer) declareMemoryTypes() {
	declared := map[string]bool{}
	w.WriteString("typedef ushort __attribute__((may_alias)) any_half;\n")
	for v := range ir.Values(w.Func.Blocks) {
		if t := memTypes[v.Mem] + length(v); (v.Op == ir.OpLoad || v.Op == ir.OpStore) && !declared[t] {
			declared[t] = true
			fmt.Fprintf(w, "typedef %s __attribute__((may_alias)) any_%[1]s;\n", t)
		}
	}
}

func (w *writer) pointer(v *ir.Value, to string) string {
	object, offset := v.Access().Object, name(v.Args[0])
	if v.Flags&ir.Volatile != 0 || v.Op == ir.OpAtomic {
		to = "volatile " + to
	}
	switch object.Space {
	case ir.Local:
		return fmt.Sprintf("(local %s *)(group + (long)(%d + %s))", to, w.Places[object], offset)
	case ir.Private:
		return fmt.Sprintf("(private %s *)(own + (long)(%d + %s))", to, w.Places[object], offset)
	}
	return fmt.Sprintf("(global %s *)(buffer%d + (long)%s)", to, w.BufferIndex(object), offset)
}

func (w *writer) access(v *ir.Value) {
	stored, held := memTypes[v.Mem]+length(v), types[v.Mem.Type()]+length(v)
	var operands []string
	for _, x := range simt.Operands(v) {
		operands = append(operands, fmt.Sprintf("(%s)%s", memTypes[v.Mem], name(x)))
	}
	guard := ""
	if cond := simt.Guard(v); cond != nil {
		guard = "if (" + name(cond) + ") "
		if v.Op != ir.OpStore {
			w.line("%s = (%s)(0)", name(v), held)
		}
	}
	switch v.Op {
	case ir.OpLoad:
		w.line("%s%s = convert_%s(*%s)", guard, name(v), held, w.pointer(v, "any_"+stored))
	case ir.OpStore:
		w.line("%s*%s = (%s)(%s)", guard, w.pointer(v, "any_"+stored), stored, strings.Join(operands, ", "))
	default:
		if v.Atomic == ir.AtomicMinS || v.Atomic == ir.AtomicMaxS {
			stored = signedTypes[v.Type]
			operands[0] = "(" + stored + ")" + operands[0]
		}
		family := map[ir.Type]string{ir.I32: "atomic", ir.I64: "atom"}[v.Type]
		w.line("%s%s = %s_%s(%s, %s)", guard, name(v), family, atomics[v.Atomic], w.pointer(v, stored),
			strings.Join(operands, ", "))
	}
}

var atomics = [...]string{
	ir.AtomicAdd: "add", ir.AtomicAnd: "and", ir.AtomicOr: "or", ir.AtomicXor: "xor", ir.AtomicMinS: "min",
	ir.AtomicMinU: "min", ir.AtomicMaxS: "max", ir.AtomicMaxU: "max", ir.AtomicXchg: "xchg", ir.AtomicCmpXchg: "cmpxchg",
}

func (w *writer) extract(v *ir.Value) {
	if load := v.Args[0]; load.Count > 1 {
		w.line("%s = %s.s%d", name(v), name(load), v.Imm)
	} else {
		w.line("%s = %s", name(v), name(load))
	}
}

// fence also orders accesses between groups on NVIDIA's driver, whose mem_fence holds only within one.
func (w *writer) fence(f ir.Fence) {
	w.line("mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)")
	if f.Scope == ir.Unscoped || f.Flags != ir.FenceLocal {
		w.WriteString("#if defined __NV_CL_C_VERSION || defined cl_nv_pragma_unroll\n")
		w.line(`asm volatile("membar.gl;" ::: "memory")`)
		w.WriteString("#endif\n")
	}
}
