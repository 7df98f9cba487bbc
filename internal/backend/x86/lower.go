package x86

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

type lowering struct {
	isel.Homes
	*target
	instrs     []instr
	conditions []condition // by the ID of each block that branches
	streams    bool        // there is a non-temporal store
	deferred   []deferred
}

// lower turns f into instructions.
func lower(t *target, f *ir.Func) *lowering {
	l := &lowering{target: t}
	l.Files[regalloc.Integer] = regalloc.File{Regs: 0xffff &^ (1<<rsp | 1<<rbp), Bytes: 8}
	l.Files[regalloc.Vector] = regalloc.File{Regs: 0xffff << xmm0, Bytes: 32}
	l.Files[regalloc.Mask].Bytes = 2
	if t.avx512 {
		l.Files[regalloc.Vector] = regalloc.File{Regs: 0xffffffff << xmm0, Bytes: 64}
		l.Files[regalloc.Mask].Regs = 0xfe << k0
	} else {
		rewriteForAVX2(f)
	}
	l.instrs, l.conditions = make([]instr, 0, isel.Room(f)), make([]condition, f.NumBlocks())
	l.Function(f, l)
	return l
}

func (l *lowering) Branch(b *ir.Block) { l.conditions[b.ID] = l.flags(b.Cond) }

func (l *lowering) Copy(v variable) variable { return l.wide(0).op(copyValue, v) }

func (l *lowering) Value(v *ir.Value) variable {
	start := len(l.instrs)
	l.deferred = l.deferred[:0]
	result := l.value(v)
	for i := len(l.instrs) - 1; i > start; i-- {
		l.instrs[i-1].flagsLive = l.instrs[i].flagsLive || l.instrs[i].cond != 0
	}
	return result
}

// value appends the instructions for v, and returns the variable with its result.
func (l *lowering) value(v *ir.Value) variable {
	switch v.Op {
	case ir.OpRead:
		return l.read(v)
	case ir.OpReadSplat:
		return l.readSplat(v)
	case ir.OpWrite:
		return l.write(v)
	case ir.OpGather:
		return l.gather(v)
	case ir.OpScatter:
		return l.scatter(v)
	case ir.OpUpdate:
		return l.laneByLane(v, isel.MaskOf(v), v.Args[len(v.Args)-1])
	case ir.OpPrefetch:
		return l.wide(0).op(prefetch, l.at(l.addressOf(v)))
	case ir.OpFence:
		return l.wide(0).op(fence)
	case ir.OpHost:
		return l.wide(0).opImm(askHost, int32(v.Imm))
	case ir.OpSelect:
		return l.choose(v)
	case ir.OpSplat, ir.OpGetLane, ir.OpBuild, ir.OpHalf, ir.OpConcat, ir.OpUnpack, ir.OpShuffle, ir.OpMaskBits:
		return l.rearrange(v)
	case ir.OpAny, ir.OpAll:
		return l.wide(4).opIf(setBool, l.compare(v))
	}
	switch class := v.Op.Info().Class; {
	case class == ir.Special || v.Lanes != 0 && !l.Supports(v.Op, v.Type, v.Args[0].Type):
		return l.Refuse(v)
	case class == ir.Conversion:
		return l.convert(v)
	case class == ir.FloatMath:
		return l.floatMath(v)
	case v.Lanes == 0:
		return l.scalarMath(v)
	case v.Type == ir.Bool:
		return l.maskMath(v)
	}
	return l.unitOf(v).intMath(v)
}

func (l *lowering) InfoFor(v *ir.Value) regalloc.VarInfo {
	switch {
	case v.Lanes == 0 && !v.Type.IsFloat():
		return regalloc.VarInfo{Class: regalloc.Integer, Bytes: 8}
	case v.Type == ir.Bool && l.avx512:
		return regalloc.VarInfo{Class: regalloc.Mask, Bytes: 2}
	case v.Type == ir.Bool:
		return regalloc.VarInfo{Class: regalloc.Vector, Bytes: 32}
	}
	return regalloc.VarInfo{Class: regalloc.Vector, Bytes: uint8(v.Type.Bytes()) * max(v.Lanes, 1)}
}

// unitOf has the width of the register that v is in.
func (l *lowering) unitOf(v *ir.Value) unit {
	if v.Lanes == 0 && !v.Type.IsFloat() {
		return l.wide(uint8(v.Type.Bytes()))
	}
	return l.wide(max(l.InfoFor(v).Bytes, 16))
}

// SameRegister relies on this: a 32-bit integer may have anything in the upper half of its register, and a mask
// anything past its lanes.
func (l *lowering) SameRegister(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpBitcast && v.Lanes != 0,
		v.Op == ir.OpTrunc && v.Lanes == 0,
		v.Op == ir.OpHalf && v.Imm == 0 && (v.Type != ir.Bool || l.avx512),
		v.Op == ir.OpGetLane && v.Imm == 0 && v.Type.IsFloat():
		return v.Args[0]
	}
	return nil
}

func (l *lowering) foldableRead(v *ir.Value) bool {
	return (v.Op == ir.OpRead && len(v.Args) == 2 || v.Op == ir.OpReadSplat) &&
		(v.Lanes == 0 || v.Mem.Bytes() >= 4) && l.Foldable(v) && l.UnchangedSince(v)
}

// once is use for an operand of a single instruction, which may then read it from memory.
func (l *lowering) once(v *ir.Value) variable {
	if v.Lanes != 0 && l.Is(v, ir.OpBitcast) && l.foldableRead(v.Args[0]) {
		v = v.Args[0]
	}
	if l.foldableRead(v) {
		return l.postpone(deferred{read: v})
	}
	return l.Use(v)
}

// direct is v as one instruction on its arguments.
func (u unit) direct(op *opcode, v *ir.Value) variable {
	if len(v.Args) == 1 {
		return u.op(op, u.once(v.Args[0]))
	}
	return u.op(op, u.once(v.Args[0]), u.once(v.Args[1]))
}
