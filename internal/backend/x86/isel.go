package x86

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

type selector struct {
	isel.Recipes
	*target
	instrs     []instr
	conditions []condition // by the ID of each block that branches
	streams    bool        // there is a non-temporal store
	deferred   []deferred
}

// selectInstructions turns f into instructions.
func selectInstructions(t *target, f *ir.Func) *selector {
	s := &selector{target: t}
	s.Files[regalloc.Integer] = regalloc.File{Regs: 0xffff &^ (1<<rsp | 1<<rbp), Bytes: 8}
	s.Files[regalloc.Vector] = regalloc.File{Regs: 0xffff << xmm0, Bytes: 32}
	s.Files[regalloc.Mask].Bytes = 2
	if t.avx512 {
		s.Files[regalloc.Vector] = regalloc.File{Regs: 0xffffffff << xmm0, Bytes: 64}
		s.Files[regalloc.Mask].Regs = 0xfe << k0
	} else {
		rewriteForAVX2(f)
	}
	s.instrs, s.conditions = make([]instr, 0, isel.EstimateInstrs(f)), make([]condition, f.NumBlocks())
	s.Function(f, s)
	return s
}

func (s *selector) Branch(b *ir.Block) { s.conditions[b.ID] = s.flags(b.Cond) }

func (s *selector) Copy(v variable) variable { return s.wide(0).op(copyValue, v) }

func (s *selector) Value(v *ir.Value) variable {
	start := len(s.instrs)
	s.deferred = s.deferred[:0]
	result := s.value(v)
	for i := len(s.instrs) - 1; i > start; i-- {
		s.instrs[i-1].flagsLive = s.instrs[i].flagsLive || s.instrs[i].cond != 0
	}
	return result
}

// value appends the instructions for v, and returns the variable with its result.
func (s *selector) value(v *ir.Value) variable {
	switch v.Op {
	case ir.OpRead:
		return selectRead(s, v)
	case ir.OpReadSplat:
		return selectReadSplat(s, v)
	case ir.OpWrite:
		return selectWrite(s, v)
	case ir.OpGather:
		return selectGather(s, v)
	case ir.OpScatter:
		return selectScatter(s, v)
	case ir.OpUpdate:
		return selectLaneByLane(s, v, isel.MaskOf(v), v.Args[len(v.Args)-1])
	case ir.OpPrefetch:
		return s.wide(0).op(prefetch, s.at(s.addressOf(v)))
	case ir.OpFence:
		if !v.Fence().IsFull() {
			return 0 // The processor reorders nothing but a store and a later load.
		}
		return s.wide(0).op(fence)
	case ir.OpCall:
		return selectCall(s, v)
	case ir.OpHost:
		return s.wide(0).opImm(callHost, int32(v.Imm))
	case ir.OpSelect:
		return selectChoice(s, v)
	case ir.OpSplat, ir.OpGetLane, ir.OpBuild, ir.OpHalf, ir.OpConcat, ir.OpUnpack, ir.OpShuffle, ir.OpMaskBits:
		return selectRearrangement(s, v)
	case ir.OpPermute:
		return selectPermute(s.unitOf(v), v)
	case ir.OpCompress:
		u := s.unitOf(v)
		return u.zeroing(u.op(vpcompressd, s.Use(v.Args[0]), s.Use(v.Args[1])))
	case ir.OpPacked:
		return s.unitOf(v).direct(packedOpcode(v.Packed()), v)
	case ir.OpAny, ir.OpAll:
		return s.wide(4).opIf(setBool, s.compare(v))
	}
	switch class := v.Op.Info().Class; {
	case class == ir.Special || v.Lanes != 0 && !s.Supports(v.Op, v.Type, v.Args[0].Type):
		return s.Refuse(v)
	case class == ir.Conversion:
		return selectConversion(s, v)
	case class == ir.FloatMath:
		return selectFloatMath(s, v)
	case v.Lanes == 0:
		return selectScalarMath(s, v)
	case v.Type == ir.Bool:
		return selectMaskMath(s, v)
	}
	return selectIntMath(s.unitOf(v), v)
}

func (s *selector) InfoFor(v *ir.Value) regalloc.VarInfo {
	switch {
	case v.Lanes == 0 && !v.Type.IsFloat():
		return regalloc.VarInfo{Class: regalloc.Integer, Bytes: 8}
	case v.Type == ir.Bool && s.avx512:
		return regalloc.VarInfo{Class: regalloc.Mask, Bytes: 2}
	case v.Type == ir.Bool:
		return regalloc.VarInfo{Class: regalloc.Vector, Bytes: 32}
	}
	return regalloc.VarInfo{Class: regalloc.Vector, Bytes: uint8(v.Type.Bytes()) * max(v.Lanes, 1)}
}

// unitOf has the width of the register that v is in.
func (s *selector) unitOf(v *ir.Value) unit {
	if v.Lanes == 0 && !v.Type.IsFloat() {
		return s.wide(uint8(v.Type.Bytes()))
	}
	return s.wide(max(s.InfoFor(v).Bytes, 16))
}

// SameRegister relies on this: a 32-bit integer may have anything in the upper half of its register, and a mask
// anything past its lanes.
func (s *selector) SameRegister(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpBitcast && v.Lanes != 0, v.Op == ir.OpRegroup,
		v.Op == ir.OpTrunc && v.Lanes == 0,
		// The instructions for these clear the upper half.
		v.IsExtension() && v.Lanes == 0 && (v.Args[0].IsBitField() || isUnsignedNarrowRead(v.Args[0])),
		v.Op == ir.OpHalf && v.Imm == 0 && (v.Type != ir.Bool || s.avx512),
		v.Op == ir.OpGetLane && v.Imm == 0 && v.Type.IsFloat():
		return v.Args[0]
	}
	return nil
}

func (s *selector) foldableRead(v *ir.Value) bool {
	return (v.Op == ir.OpRead && len(v.Args) == 2 || v.Op == ir.OpReadSplat) &&
		(v.Lanes == 0 || v.Mem.Bytes() >= 4) && s.Foldable(v) && s.UnchangedSince(v)
}

// useOnce is Use for an operand of a single instruction, which may then read it from memory.
func (s *selector) useOnce(v *ir.Value) variable {
	if v.Lanes != 0 && s.Is(v, ir.OpBitcast) && s.foldableRead(v.Args[0]) {
		v = v.Args[0]
	}
	if s.foldableRead(v) {
		return s.deferOperand(deferred{read: v})
	}
	return s.Use(v)
}

// direct selects v as one instruction on its arguments.
func (u unit) direct(op *opcode, v *ir.Value) variable {
	if len(v.Args) == 1 {
		return u.op(op, u.useOnce(v.Args[0]))
	}
	return u.op(op, u.useOnce(v.Args[0]), u.useOnce(v.Args[1]))
}

func isUnsignedNarrowRead(v *ir.Value) bool {
	return v.Op == ir.OpRead && len(v.Args) == 2 && (v.Mem == ir.MemU8 || v.Mem == ir.MemU16)
}
