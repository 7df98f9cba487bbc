// Package ptx writes a thread's code out as PTX, which NVIDIA's driver compiles for its GPUs.
package ptx

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/ir"
)

// Traits are those of every GPU from compute capability 7.0 on. PTX 7.0 allows 4,352 bytes of parameters, but the
// drivers of its time take only 4,096.
var Traits = simt.Traits{Independent: true, Shuffles: true, MaxParameters: 4096 / 8}

// Entry is the kernel's name in the text.
const Entry = "kiln"

type writer struct {
	*simt.Program
	strings.Builder
	signed []bool // by value: the sign of a zero may matter
}

// Write returns a program's text. Its parameters have 64 bits each, and its local memory is the launch's dynamic
// shared memory.
func Write(p *simt.Program) string {
	w := &writer{Program: p, signed: findSigned(p.Func)}
	w.WriteString(".version 7.0\n.target sm_70\n.address_size 64\n\n")
	if p.LocalBytes > 0 {
		fmt.Fprintf(w, ".extern .shared .align %d .b8 group[];\n\n", simt.MaxAlign)
	}
	w.signature()
	w.WriteString("{\n")
	w.declare()
	for i, b := range p.Func.Blocks {
		var next *ir.Block
		if i+1 < len(p.Func.Blocks) {
			next = p.Func.Blocks[i+1]
		}
		w.block(b, next)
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
		params = append(params, fmt.Sprintf(".param .b64 buffer%d", i))
	}
	for i := range w.Inputs {
		params = append(params, fmt.Sprintf(".param .b64 input%d", i))
	}
	// Knowing the block's size, the driver never uses more registers than a block can have.
	fmt.Fprintf(w, ".visible .entry %s(%s)\n.reqntid %d, %d, %d\n", Entry, strings.Join(params, ", "), w.Threads[0],
		w.Threads[1], w.Threads[2])
	if w.Resident > 0 {
		// Otherwise the driver is sparing with registers, to make room for threads that this launch does not have.
		fmt.Fprintf(w, ".minnctapersm %d\n", w.Resident)
	}
}

// declare names the registers. A value's is its type's letter and its ID; a phi has a second, through which its
// argument comes. Those with an x are scratch, and those with a y take what is loaded but not wanted.
func (w *writer) declare() {
	for _, t := range []ir.Type{ir.Bool, ir.I32, ir.I64, ir.F32, ir.F64} {
		w.line(".reg .%s %%%s<%d>, %%%[2]sin<%[3]d>, %%%[2]sx<3>, %%%[2]sy<4>", registerTypes[t], letters[t],
			w.Func.NumValues())
	}
	w.line(".reg .b16 %%half")
	w.line(".reg .b64 %%buffer<%d>", len(w.Buffers)+1)
	if w.PrivateBytes > 0 {
		w.line(".local .align %d .b8 private[%d]", simt.MaxAlign, w.PrivateBytes)
	}
	if w.LocalBytes > 0 {
		// A zero that the driver does not know keeps it from working the address out anew, slowly, within loops.
		w.line(".reg .b32 %%group")
		w.line("mov.u32 %%group, group")
		w.line("mov.u32 %%rx0, %%dynamic_smem_size")
		w.line("shr.u32 %%rx0, %%rx0, 31")
		w.line("xor.b32 %%group, %%group, %%rx0")
	}
	for i := range w.Buffers {
		w.line("ld.param.b64 %%buffer%d, [buffer%[1]d]", i)
		w.line("cvta.to.global.u64 %%buffer%d, %%buffer%[1]d", i)
	}
}

var (
	letters       = [...]string{ir.Bool: "p", ir.I32: "r", ir.I64: "w", ir.F32: "f", ir.F64: "d"}
	registerTypes = [...]string{ir.Bool: "pred", ir.I32: "b32", ir.I64: "b64", ir.F32: "f32", ir.F64: "f64"}
)

// name spells a value as an operand.
func name(v *ir.Value) string {
	switch {
	case !v.IsConst():
		return fmt.Sprintf("%%%s%d", letters[v.Type], v.ID)
	case v.Type == ir.F32:
		return fmt.Sprintf("0f%08X", v.Imm)
	case v.Type == ir.F64:
		return fmt.Sprintf("0d%016X", v.Imm)
	case v.Int() < -1<<16:
		return fmt.Sprintf("%#x", v.Imm)
	}
	return fmt.Sprint(v.Int())
}

func scratch(t ir.Type, n int) string { return fmt.Sprintf("%%%sx%d", letters[t], n) }

// register is name for where no constant may stand. It may use scratch register n.
func (w *writer) register(v *ir.Value, n int) string {
	if !v.IsConst() {
		return name(v)
	}
	w.move(v.Type, scratch(v.Type, n), name(v))
	return scratch(v.Type, n)
}

func (w *writer) move(t ir.Type, to, from string) {
	w.line("mov.%s %s, %s", registerTypes[t], to, from)
}

func incoming(phi *ir.Value) string { return fmt.Sprintf("%%%sin%d", letters[phi.Type], phi.ID) }

func (w *writer) block(b, next *ir.Block) {
	fmt.Fprintf(w, "b%d:\n", b.ID)
	if b.Unroll == 1 {
		w.line(`.pragma "nounroll"`)
	}
	for i, v := range b.Values {
		switch v.Op {
		case ir.OpLoad:
			w.load(v, b.Values[i+1:])
		case ir.OpExtract:
		default:
			w.value(v)
		}
	}
	for _, s := range b.Succs {
		for _, phi := range s.Phis() {
			w.move(phi.Type, incoming(phi), name(phi.Args[s.PredIndex(b)]))
		}
	}
	switch {
	case b.Kind == ir.Return:
		w.line("ret")
	case b.Kind == ir.Branch && b.Succs[0] == next:
		w.line("@!%s bra b%d", w.register(b.Cond, 0), b.Succs[1].ID)
	case b.Kind == ir.Branch:
		w.line("@%s bra b%d", w.register(b.Cond, 0), b.Succs[0].ID)
		fallthrough
	default:
		if last := b.Succs[len(b.Succs)-1]; last != next {
			w.line("bra b%d", last.ID)
		}
	}
}

func (w *writer) value(v *ir.Value) {
	switch v.Op {
	case ir.OpPhi:
		w.move(v.Type, name(v), incoming(v))
	case ir.OpInput:
		w.line("ld.param.%s %s, [input%d]", registerTypes[v.Type], name(v), w.InputIndex(v))
	case ir.OpThreadID:
		w.line("mov.u32 %s, %%tid.%c", name(v), "xyz"[v.Imm])
	case ir.OpBlockID:
		w.line("mov.u32 %s, %%ctaid.%c", name(v), "xyz"[v.Imm])
	case ir.OpStore:
		w.store(v)
	case ir.OpAtomic:
		w.atomic(v)
	case ir.OpNever:
		w.line("mov.u64 %%wx0, %%clock64")
		w.line("setp.lt.s64 %s, %%wx0, 0", name(v))
	case ir.OpSubGroupShuffle, ir.OpSubGroupBallot, ir.OpSubGroupBarrier:
		w.collective(v)
	case ir.OpFence:
		w.fence(v.Fence())
	case ir.OpBarrier:
		if w.ConvergentBarriers {
			w.line("barrier.sync.aligned 0")
		} else {
			w.line("barrier.sync 0")
		}
	default:
		w.arithmetic(v)
	}
}

// collective names the lanes of the thread's own sub-group, which may be only a part of its warp.
func (w *writer) collective(v *ir.Value) {
	members, first := "-1", "%rx2"
	if v.Imm < simt.Warp {
		members = "%rx1"
		w.line("mov.u32 %s, %%laneid", first)
		w.line("and.b32 %s, %s, %d", first, first, simt.Warp-v.Imm)
		w.line("shl.b32 %s, %d, %s", members, uint64(1)<<v.Imm-1, first)
	}
	switch v.Op {
	case ir.OpSubGroupShuffle:
		segment := (simt.Warp-v.Imm)<<8 | (simt.Warp - 1) // the bits of a lane that are the thread's own, and the last lane
		w.line("shfl.sync.idx.b32 %s, %s, %s, %d, %s", name(v), w.register(v.Args[0], 0), name(v.Args[1]), segment, members)
	case ir.OpSubGroupBallot:
		w.line("vote.sync.ballot.b32 %s, %s, %s", name(v), w.register(v.Args[0], 0), members)
		if v.Imm < simt.Warp {
			w.line("bfe.u32 %s, %s, %s, %d", name(v), name(v), first, v.Imm)
		}
	default:
		w.line("bar.warp.sync %s", members)
	}
}
