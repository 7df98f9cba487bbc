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

type selector struct {
	isel.Recipes
	instrs   []instr
	branches []branch // by block ID
}

// selectInstructions turns f into instructions.
func selectInstructions(f *ir.Func) *selector {
	s := &selector{}
	s.Files[regalloc.Integer] = regalloc.File{Regs: freeIntegers, Bytes: 8}
	s.Files[regalloc.Vector] = regalloc.File{Regs: 0xffffffff << v0, Bytes: vectorBytes}
	s.Files[regalloc.Mask].Bytes = 1
	shareAddresses(f)
	s.instrs, s.branches = make([]instr, 0, isel.EstimateInstrs(f)), make([]branch, f.NumBlocks())
	s.Function(f, s)
	return s
}

// add appends an instruction. A result of none gives no variable.
func (s *selector) add(in instr, r result, uses ...variable) *regalloc.Instr {
	needs := regalloc.Instr{Tag: int32(len(s.instrs))}
	copy(needs.Uses[:], uses)
	if r != none {
		needs.Def = s.NewVar(regalloc.VarInfo{Class: r.class(), Bytes: s.Files[r.class()].Bytes})
	}
	in.value = s.Current
	s.instrs, s.Instrs = append(s.instrs, in), append(s.Instrs, needs)
	return &s.Instrs[len(s.Instrs)-1]
}

// op appends an instruction on the variables for its n, m and a fields, and returns its result.
func (s *selector) op(f form, uses ...variable) variable {
	return s.add(instr{form: f}, f.op.result, uses...).Def
}

// into is op for an instruction that changes d.
func (s *selector) into(f form, d variable, uses ...variable) variable {
	needs := s.add(instr{form: f}, f.op.result, uses...)
	needs.Uses[slotD], needs.Tie = d, 1<<slotD
	return needs.Def
}

// direct selects v as one instruction on its arguments.
func (s *selector) direct(op *opcode, v *ir.Value) variable {
	if len(v.Args) == 1 {
		return s.op(op.of(v.Type), s.Use(v.Args[0]))
	}
	return s.op(op.of(v.Type), s.Use(v.Args[0]), s.Use(v.Args[1]))
}

func (s *selector) each(t ir.Type, n uint64) variable { return s.Splat(vectorBytes, t, n) }

func (s *selector) Copy(v variable) variable {
	needs := s.add(instr{expand: func(*emitter, *instr, *regalloc.Assignment) {}}, toVector, v)
	needs.Tie = 1
	return needs.Def
}

func (s *selector) InfoFor(v *ir.Value) regalloc.VarInfo {
	switch {
	case v.Lanes != 0:
		bytes := max(uint8(v.Type.Bytes())*v.Lanes, vectorBytes*bit(v.Type == ir.Bool))
		return regalloc.VarInfo{Class: regalloc.Vector, Bytes: bytes}
	case v.Type.IsFloat():
		return regalloc.VarInfo{Class: regalloc.Vector, Bytes: uint8(v.Type.Bytes())}
	}
	return regalloc.VarInfo{Class: regalloc.Integer, Bytes: 8}
}

// SameRegister relies on this: a register may hold anything beyond the value that is in it.
func (s *selector) SameRegister(v *ir.Value) *ir.Value {
	if v.Op == ir.OpBitcast && v.Lanes != 0 || v.Op == ir.OpRegroup || v.Op == ir.OpTrunc && v.Lanes == 0 ||
		v.Imm == 0 && (v.Op == ir.OpHalf && v.Type != ir.Bool || v.Op == ir.OpGetLane && v.Type.IsFloat()) {
		return v.Args[0]
	}
	return nil
}

func (s *selector) Value(v *ir.Value) variable {
	switch v.Op {
	case ir.OpRead, ir.OpReadSplat, ir.OpWrite, ir.OpGather, ir.OpScatter, ir.OpUpdate, ir.OpPrefetch:
		return s.access(v)
	case ir.OpFence:
		return s.op(dmb.plain())
	case ir.OpCall:
		return s.call(v)
	case ir.OpHost:
		return s.add(instr{expand: (*emitter).callHost}, none).Def
	case ir.OpSelect:
		return s.conditional(v)
	case ir.OpSplat, ir.OpGetLane, ir.OpBuild, ir.OpHalf, ir.OpConcat, ir.OpUnpack, ir.OpShuffle, ir.OpMaskBits:
		return s.rearrange(v)
	case ir.OpAny, ir.OpAll:
		return s.setBool(s.compare(v))
	}
	switch {
	case v.Op.Info().Class == ir.Special || v.Op == ir.OpRsqrtEstimate ||
		v.Lanes != 0 && !New().Supports(v.Op, v.Type, v.Args[0].Type):
		return s.Refuse(v)
	case v.Lanes == 0:
		return s.scalar(v)
	}
	return s.vector(v)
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
