// Package clc writes a thread's code out as OpenCL C 1.2, for a vendor's driver to compile. Integers are unsigned
// throughout, so that nothing is undefined, and no name from the user's source appears.
package clc

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/ir"
)

// Traits assume no more than OpenCL promises, which for parameters is 1024 bytes.
var Traits = simt.Traits{Budgeted: true, AddsStarts: true, MaxParameters: 1024 / 8}

// Entry is the kernel's name in the text.
const Entry = "kiln"

type writer struct {
	*simt.Program
	strings.Builder
	hidden map[*ir.Value]bool // see unsignedExits
}

// Extensions lists those that a program needs.
func Extensions(p *simt.Program) (names []string) {
	var doubles, longAtomics, longMinima bool
	for v := range ir.Values(p.Func.Blocks) {
		doubles = doubles || v.Type == ir.F64 || v.Mem == ir.MemF64
		if v.Op == ir.OpAtomic && v.Type == ir.I64 {
			longAtomics, longMinima = true, longMinima || v.Atomic > ir.AtomicAdd && v.Atomic < ir.AtomicXchg
		}
	}
	for i, needed := range []bool{doubles, longAtomics, longMinima} {
		if needed {
			names = append(names, [...]string{"cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}[i])
		}
	}
	return names
}

// Write returns a program's text. Its parameters are the buffers, and then a ulong for each input.
func Write(p *simt.Program) string {
	w := &writer{Program: p, hidden: unsignedExits(p.Func)}
	for _, extension := range Extensions(p) {
		fmt.Fprintf(w, "#pragma OPENCL EXTENSION %s : enable\n", extension)
	}
	w.WriteString("#pragma OPENCL FP_CONTRACT OFF\n")
	w.declareMemoryTypes()
	w.signature()
	w.declare()
	for _, b := range p.Func.Blocks {
		w.block(b)
	}
	w.WriteString("}\n")
	return w.String()
}

func (w *writer) line(format string, args ...any) {
	w.WriteByte('\t')
	fmt.Fprintf(w, format, args...)
	w.WriteString(";\n")
}

func (w *writer) signature() {
	var params []string
	for i := range w.Buffers {
		params = append(params, fmt.Sprintf("global uchar *buffer%d", i))
	}
	for i := range w.Inputs {
		params = append(params, fmt.Sprintf("ulong input%d", i))
	}
	fmt.Fprintf(w, "\n__attribute__((reqd_work_group_size(%d, %d, %d)))\nkernel void %s(%s) {\n",
		w.Threads[0], w.Threads[1], w.Threads[2], Entry, strings.Join(params, ", "))
}

var (
	types       = [...]string{ir.Bool: "int", ir.I32: "uint", ir.I64: "ulong", ir.F32: "float", ir.F64: "double"}
	signedTypes = [...]string{ir.I32: "int", ir.I64: "long"}
)

// declare names every value before the first label. A phi has a second variable, through which its argument comes.
func (w *writer) declare() {
	if w.LocalBytes > 0 {
		w.line("local uchar group[%d] __attribute__((aligned(%d)))", w.LocalBytes, simt.MaxAlign)
	}
	if w.PrivateBytes > 0 {
		w.line("uchar own[%d] __attribute__((aligned(%d)))", w.PrivateBytes, simt.MaxAlign)
	}
	for v := range ir.Values(w.Func.Blocks) {
		switch {
		case v.Op == ir.OpLoad:
			w.line("%s%s %s", types[v.Mem.Type()], length(v), name(v))
		case v.Op == ir.OpPhi:
			w.line("%s %s, to_%[2]s", types[v.Type], name(v))
		case v.Type != ir.Void:
			w.line("%s %s", types[v.Type], name(v))
		}
	}
}

func name(v *ir.Value) string {
	switch {
	case !v.IsConst():
		return fmt.Sprintf("v%d", v.ID)
	case v.Type == ir.F32:
		return fmt.Sprintf("as_float(%#xu)", v.Imm)
	case v.Type == ir.F64:
		return fmt.Sprintf("as_double(%#xul)", v.Imm)
	}
	return fmt.Sprint(v.Imm) + [...]string{ir.I32: "u", ir.I64: "ul"}[v.Type]
}

func (w *writer) block(b *ir.Block) {
	if len(b.Preds) > 0 {
		fmt.Fprintf(w, "b%d:\n", b.ID)
	}
	for _, v := range b.Values {
		w.value(v)
	}
	for _, s := range b.Succs {
		for _, phi := range s.Phis() {
			w.line("to_%s = %s", name(phi), name(phi.Args[s.PredIndex(b)]))
		}
	}
	switch b.Kind {
	case ir.Return:
		w.line("return")
	case ir.Branch:
		w.line("if (%s) goto b%d; else goto b%d", name(b.Cond), b.Succs[0].ID, b.Succs[1].ID)
	default:
		w.line("goto b%d", b.Succs[0].ID)
	}
}

func (w *writer) value(v *ir.Value) {
	switch v.Op {
	case ir.OpPhi:
		w.line("%s = to_%[1]s", name(v))
	case ir.OpInput:
		w.line("%s = as_%s((%s)input%d)", name(v), types[v.Type], types[ir.I32+ir.Type(v.Type.Bytes()/8)], w.InputIndex(v))
	case ir.OpThreadID:
		w.line("%s = get_local_id(%d)", name(v), v.Imm)
	case ir.OpBlockID:
		w.line("%s = get_group_id(%d)", name(v), v.Imm)
	case ir.OpLoad, ir.OpStore, ir.OpAtomic:
		w.access(v)
	case ir.OpExtract:
		w.extract(v)
	case ir.OpFence:
		w.fence(v.Fence())
	case ir.OpBarrier:
		w.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)")
	default:
		w.arithmetic(v)
	}
}
