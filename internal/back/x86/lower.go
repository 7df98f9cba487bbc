package x86

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/back/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// valueInfo is what lowering knows of a value.
type valueInfo struct {
	v     variable // zero until something needs it in a register
	uses  int32
	place int32 // among all the function's values
	epoch int32 // changes at each write and each block
	taken bool  // it is a read that its user has made
}

type lowering struct {
	lowered
	f        *ir.Func
	values   []valueInfo
	remades  map[home]variable
	tableOf  map[string]int
	deferred []deferred
	err      error

	current *ir.Value // nil at a block's end
	block   *ir.Block
	now     valueInfo // the place and epoch of current
	// repeating is set while a value is worked out again for one of several users, when it must not read memory.
	repeating bool
}

func newLowering(t *target, f *ir.Func) *lowering {
	l := &lowering{f: f, remades: map[home]variable{}, tableOf: map[string]int{}}
	l.target = t
	l.Files[regalloc.Integer] = regalloc.File{Regs: 0xffff &^ (1<<rsp | 1<<rbp), Bytes: 8}
	l.Files[regalloc.Vector] = regalloc.File{Regs: 0xffff << xmm0, Bytes: 32}
	l.Files[regalloc.Mask].Bytes = 2
	if t.avx512 {
		l.Files[regalloc.Vector] = regalloc.File{Regs: 0xffffffff << xmm0, Bytes: 64}
		l.Files[regalloc.Mask].Regs = 0xfe << k0
	}
	return l
}

// function lowers the blocks and their values last to first, so that all of a value's users come before it.
func (l *lowering) function() {
	if !l.avx512 {
		rewriteForAVX2(l.f)
	}
	l.SetBlocks(l.f)
	ends := l.survey()
	room := int(ends[len(ends)-1].place)*5/4 + 16
	l.Instrs, l.instrs = make([]regalloc.Instr, 0, room), make([]instr, 0, room)
	l.Vars = make([]regalloc.VarInfo, 1, 2*room)
	l.conditions = make([]condition, l.f.NumBlocks())
	for n := range l.Blocks {
		l.phis(&l.Blocks[n])
	}
	for n := len(l.Blocks) - 1; n >= 0; n-- {
		l.lowerBlock(&l.Blocks[n], ends[n])
	}
	slices.Reverse(l.Instrs)
	for n := range l.Blocks {
		b := &l.Blocks[n]
		b.Start, b.End = int32(len(l.Instrs))-b.Start, int32(len(l.Instrs))-b.End
	}
}

// survey counts uses and numbers the values. It returns the place and epoch of each block's end.
func (l *lowering) survey() []valueInfo {
	l.values = make([]valueInfo, l.f.NumValues())
	ends := make([]valueInfo, len(l.Blocks))
	var now valueInfo
	for n := range l.Blocks {
		b := l.Blocks[n].IR
		now.epoch++
		for _, v := range b.Values {
			l.values[v.ID].place, l.values[v.ID].epoch = now.place, now.epoch
			now.place++
			if v.Effect() == ir.Writes && v.Op != ir.OpPrefetch {
				now.epoch++
			}
			for _, arg := range v.Args {
				l.values[arg.ID].uses++
			}
		}
		if b.Kind == ir.Branch {
			l.values[b.Cond.ID].uses++
		}
		ends[n] = now
	}
	return ends
}

func (l *lowering) phis(b *regalloc.Block) {
	phis, preds := b.IR.Phis(), len(b.IR.Preds)
	if len(phis) == 0 {
		return
	}
	b.Phis = make([]regalloc.Phi, len(phis))
	args := make([]variable, len(phis)*preds)
	for i, phi := range phis {
		b.Phis[i] = regalloc.Phi{Def: l.use(phi), Args: args[i*preds:][:preds]}
		for k, arg := range phi.Args {
			// Stray bits would be neither true nor false.
			if arg.Op != ir.OpUndef || arg.Type == ir.Bool {
				b.Phis[i].Args[k] = l.use(arg)
			}
		}
	}
}

func (l *lowering) lowerBlock(b *regalloc.Block, end valueInfo) {
	b.End = int32(len(l.Instrs))
	l.block, l.current, l.now = b.IR, nil, end
	if b.IR.Kind == ir.Branch {
		l.current = b.IR.Cond
		l.conditions[b.IR.ID] = l.flags(b.IR.Cond)
		slices.Reverse(l.Instrs[b.End:])
	}
	for _, v := range slices.Backward(b.IR.Values[len(b.Phis):]) {
		info := l.values[v.ID]
		if info.taken || v.Effect() != ir.Writes && (info.v == 0 || l.Vars[info.v].Remade || l.sameRegister(v) != nil) {
			continue
		}
		start := len(l.Instrs)
		l.current, l.now, l.deferred = v, info, l.deferred[:0]
		if result := l.value(v); info.v != 0 {
			l.deliver(result, info.v, start)
		}
		l.protectFlags(start)
		slices.Reverse(l.Instrs[start:])
	}
	b.Start = int32(len(l.Instrs))
}

// protectFlags marks the instructions from start on after which another of them may still read the flags.
func (l *lowering) protectFlags(start int) {
	for i := len(l.instrs) - 1; i > start; i-- {
		l.instrs[i-1].flagsLive = l.instrs[i].flagsLive || l.instrs[i].cond != 0
	}
}

// deliver makes the instructions from start on leave their result in v.
func (l *lowering) deliver(result, v variable, start int) {
	if len(l.Instrs) == start || l.Instrs[len(l.Instrs)-1].Def != result {
		result = l.wide(0).op(copyValue, result)
	}
	l.Instrs[len(l.Instrs)-1].Def = v
	if int(result) == len(l.Vars)-1 {
		l.Vars = l.Vars[:result]
	}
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
		return l.laneByLane(v, optional(v, 2), v.Args[len(v.Args)-1])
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
		return l.refuse(v)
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

func (l *lowering) refuse(v *ir.Value) variable {
	l.err = fmt.Errorf("cannot compile %v of type %v with %d lanes (v%d)", v.Op, v.Type, v.Lanes, v.ID)
	return l.integer(0)
}

// infoFor describes the variable for a value.
func (l *lowering) infoFor(v *ir.Value) regalloc.VarInfo {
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
	return l.wide(max(l.infoFor(v).Bytes, 16))
}

// sameRegister returns the value that v is a part or another view of, or nil. A 32-bit integer may have anything
// in the upper half of its register, and a mask anything past its lanes.
func (l *lowering) sameRegister(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpBitcast && v.Lanes != 0,
		v.Op == ir.OpTrunc && v.Lanes == 0,
		v.Op == ir.OpHalf && v.Imm == 0 && (v.Type != ir.Bool || l.avx512),
		v.Op == ir.OpGetLane && v.Imm == 0 && v.Type.IsFloat():
		return v.Args[0]
	}
	return nil
}

// use returns the variable that holds v, which will now have to be worked out.
func (l *lowering) use(v *ir.Value) variable {
	info := &l.values[v.ID]
	if info.v == 0 {
		if whole := l.sameRegister(v); whole != nil {
			info.v = l.use(whole)
		} else if info.v = l.remake(v); info.v == 0 {
			info.v = l.NewVar(l.infoFor(v))
		}
	}
	return info.v
}

// remake returns the variable for v if v can be made anywhere, or else zero.
func (l *lowering) remake(v *ir.Value) variable {
	info, scalar := l.infoFor(v), v
	if v.Op == ir.OpSplat {
		scalar = v.Args[0]
	}
	switch {
	case scalar.IsFloating():
		return l.constant(v, scalar.Imm)
	case v.Op == ir.OpVector:
		return l.constantVector(v)
	case scalar.Op == ir.OpFixed:
		return l.remade(home{kind: inFrame, class: info.Class, size: info.Bytes, bytes: uint8(v.Type.Bytes()), bits: scalar.Imm})
	}
	if offset, ok := frameOffset(v); ok {
		return l.remade(home{kind: frameAddress, size: 8, bits: uint64(offset)})
	}
	return 0
}

// frameOffset recognises an address at a constant distance from the frame.
func frameOffset(v *ir.Value) (int32, bool) {
	if v.Op == ir.OpAdd {
		if a, b := constantLast(v); a.Op == ir.OpFrame {
			return immediate(b)
		}
	}
	return 0, v.Op == ir.OpFrame
}

// constant has these bits in each lane of a value like v.
func (l *lowering) constant(v *ir.Value, bits uint64) variable {
	switch info := l.infoFor(v); {
	case info.Class == regalloc.Integer:
		return l.integer(bits)
	case info.Class == regalloc.Mask:
		return l.maskOfBits(bits * 0xffff)
	case v.Type == ir.Bool:
		return l.wide(info.Bytes).repeat(-bits)
	default:
		return l.wide(info.Bytes).each(v.Type, bits)
	}
}

func (l *lowering) constantVector(v *ir.Value) variable {
	lanes, u := v.Aux.([]uint64), l.unitOf(v)
	size := int(u.width) / len(lanes)
	if v.Type != ir.Bool {
		return u.tableOfLanes(size, func(i int) uint64 { return lanes[i] })
	}
	if !l.avx512 {
		return u.tableOfLanes(size, func(i int) uint64 { return -lanes[i] })
	}
	bits := uint64(0)
	for i, lane := range lanes {
		bits |= lane << i
	}
	return l.maskOfBits(bits)
}

// reach is how far a value may be moved to be folded into its user. Further, its operands would crowd the registers.
const reach = 32

// foldable reports whether v may be worked out by its user, here, and so nowhere else.
func (l *lowering) foldable(v *ir.Value) bool {
	info := &l.values[v.ID]
	return info.uses == 1 && info.v == 0 && v.Block == l.block && l.now.place-info.place <= reach && !l.repeating
}

// is reports whether v is a foldable op.
func (l *lowering) is(v *ir.Value, op ir.Op) bool { return v.Op == op && l.foldable(v) }

func (l *lowering) foldableRead(v *ir.Value) bool {
	return (v.Op == ir.OpRead && len(v.Args) == 2 || v.Op == ir.OpReadSplat) &&
		(v.Lanes == 0 || v.Mem.Bytes() >= 4) && l.foldable(v) && l.unchangedSince(v)
}

// unchangedSince reports whether a read may be made here. A volatile one, which starts an epoch itself, goes
// only into the next value.
func (l *lowering) unchangedSince(read *ir.Value) bool {
	info := &l.values[read.ID]
	if read.Flags&ir.Volatile != 0 {
		return info.epoch+1 == l.now.epoch && l.values[l.current.ID].place == info.place+1 && l.now.place <= info.place+2
	}
	return info.epoch == l.now.epoch
}

// once is use for an operand of a single instruction, which may then read it from memory.
func (l *lowering) once(v *ir.Value) variable {
	if v.Lanes != 0 && l.is(v, ir.OpBitcast) && l.foldableRead(v.Args[0]) {
		v = v.Args[0]
	}
	if l.foldableRead(v) {
		return l.postpone(deferred{read: v})
	}
	return l.use(v)
}

// direct is v as one instruction on its arguments.
func (u unit) direct(op *opcode, v *ir.Value) variable {
	if len(v.Args) == 1 {
		return u.op(op, u.once(v.Args[0]))
	}
	return u.op(op, u.once(v.Args[0]), u.once(v.Args[1]))
}

// constantOf returns the bits in every lane of v, if they are known.
func constantOf(v *ir.Value) (uint64, bool) {
	if v.Op == ir.OpSplat {
		v = v.Args[0]
	}
	return v.Imm, v.IsConst()
}

func isZero(v *ir.Value) bool {
	bits, known := constantOf(v)
	return known && bits == 0
}

// immediate returns a scalar constant that an instruction can hold.
func immediate(v *ir.Value) (int32, bool) {
	return int32(v.Imm), v.IsConst() && v.Lanes == 0 && v.Int() == int64(int32(v.Imm))
}

// constantLast returns the arguments of v, with a constant second if the order is free.
func constantLast(v *ir.Value) (a, b *ir.Value) {
	if _, known := constantOf(v.Args[0]); known && v.Op.Info().Commutes {
		return v.Args[1], v.Args[0]
	}
	return v.Args[0], v.Args[1]
}

// strip takes off any number of op, which undoes itself.
func strip(v *ir.Value, op ir.Op) (inner *ir.Value, odd bool) {
	for range reach {
		if v.Op != op {
			break
		}
		v, odd = v.Args[0], !odd
	}
	return v, odd
}
