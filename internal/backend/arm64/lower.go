package arm64

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// instr is what the emitter needs beyond the regalloc.Instr whose Tag names it. Its uses are the n, m and a fields,
// and then the d field if that is read.
type instr struct {
	form
	value    *ir.Value // that it was made for
	transfer *transfer
	expand   func(e *emitter, in *instr, at *regalloc.Assignment) // emits it, if it is no plain row
}

const slotD = 3

type lowering struct {
	isel.Homes
	instrs   []instr
	branches []branch // by block ID
}

// lower turns f into instructions.
func lower(f *ir.Func) *lowering {
	l := &lowering{}
	l.Files[regalloc.Integer] = regalloc.File{Regs: freeIntegers, Bytes: 8}
	l.Files[regalloc.Vector] = regalloc.File{Regs: 0xffffffff << v0, Bytes: vectorBytes}
	l.Files[regalloc.Mask].Bytes = 1
	shareAddresses(f)
	l.instrs, l.branches = make([]instr, 0, isel.Room(f)), make([]branch, f.NumBlocks())
	l.Function(f, l)
	return l
}

// add appends an instruction. A result of none gives no variable.
func (l *lowering) add(in instr, r result, uses ...variable) *regalloc.Instr {
	needs := regalloc.Instr{Tag: int32(len(l.instrs))}
	copy(needs.Uses[:], uses)
	if r != none {
		needs.Def = l.NewVar(regalloc.VarInfo{Class: r.class(), Bytes: l.Files[r.class()].Bytes})
	}
	in.value = l.Current
	l.instrs, l.Instrs = append(l.instrs, in), append(l.Instrs, needs)
	return &l.Instrs[len(l.Instrs)-1]
}

// op appends an instruction on the variables for its n, m and a fields, and returns its result.
func (l *lowering) op(f form, uses ...variable) variable {
	return l.add(instr{form: f}, f.op.result, uses...).Def
}

// into is op for an instruction that changes d.
func (l *lowering) into(f form, d variable, uses ...variable) variable {
	needs := l.add(instr{form: f}, f.op.result, uses...)
	needs.Uses[slotD], needs.Tie = d, 1<<slotD
	return needs.Def
}

// direct is v as one instruction on its arguments.
func (l *lowering) direct(op *opcode, v *ir.Value) variable {
	if len(v.Args) == 1 {
		return l.op(op.of(v.Type), l.Use(v.Args[0]))
	}
	return l.op(op.of(v.Type), l.Use(v.Args[0]), l.Use(v.Args[1]))
}

func (l *lowering) each(t ir.Type, n uint64) variable { return l.Each(vectorBytes, t, n) }

func (l *lowering) Copy(v variable) variable {
	needs := l.add(instr{expand: func(*emitter, *instr, *regalloc.Assignment) {}}, toVector, v)
	needs.Tie = 1
	return needs.Def
}

func (l *lowering) InfoFor(v *ir.Value) regalloc.VarInfo {
	switch {
	case v.Lanes != 0:
		return regalloc.VarInfo{Class: regalloc.Vector, Bytes: max(uint8(v.Type.Bytes())*v.Lanes, vectorBytes*bit(v.Type == ir.Bool))}
	case v.Type.IsFloat():
		return regalloc.VarInfo{Class: regalloc.Vector, Bytes: uint8(v.Type.Bytes())}
	}
	return regalloc.VarInfo{Class: regalloc.Integer, Bytes: 8}
}

// SameRegister relies on this: a register may hold anything beyond the value that is in it.
func (l *lowering) SameRegister(v *ir.Value) *ir.Value {
	if v.Op == ir.OpBitcast && v.Lanes != 0 || v.Op == ir.OpTrunc && v.Lanes == 0 ||
		v.Imm == 0 && (v.Op == ir.OpHalf && v.Type != ir.Bool || v.Op == ir.OpGetLane && v.Type.IsFloat()) {
		return v.Args[0]
	}
	return nil
}

func (l *lowering) Value(v *ir.Value) variable {
	switch v.Op {
	case ir.OpRead, ir.OpReadSplat, ir.OpWrite, ir.OpGather, ir.OpScatter, ir.OpUpdate, ir.OpPrefetch:
		return l.access(v)
	case ir.OpFence:
		return l.op(dmb.plain())
	case ir.OpHost:
		return l.add(instr{expand: (*emitter).askHost}, none).Def
	case ir.OpSelect:
		return l.choose(v)
	case ir.OpSplat, ir.OpGetLane, ir.OpBuild, ir.OpHalf, ir.OpConcat, ir.OpUnpack, ir.OpShuffle, ir.OpMaskBits:
		return l.rearrange(v)
	case ir.OpAny, ir.OpAll:
		return l.setBool(l.compare(v))
	}
	switch {
	case v.Op.Info().Class == ir.Special || v.Op == ir.OpRsqrtEstimate || v.Lanes != 0 && !New().Supports(v.Op, v.Type, v.Args[0].Type):
		return l.Refuse(v)
	case v.Lanes == 0:
		return l.scalar(v)
	}
	return l.vector(v)
}

// single is the one instruction for op in a table, or nil.
func single(table []*opcode, op ir.Op) *opcode {
	if int(op) < len(table) {
		return table[op]
	}
	return nil
}

// factors gives the arguments of an OpFma without their negations.
func factors(v *ir.Value) (a, b, addend *ir.Value, negatedProduct, negatedAddend uint8) {
	a, oddA := isel.Strip(v.Args[0], ir.OpFNeg)
	b, oddB := isel.Strip(v.Args[1], ir.OpFNeg)
	addend, odd := isel.Strip(v.Args[2], ir.OpFNeg)
	return a, b, addend, bit(oddA != oddB), bit(odd)
}
