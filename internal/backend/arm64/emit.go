package arm64

import (
	"encoding/binary"
	"math"

	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/link"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// emitter writes instructions once the allocator has placed their operands.
type emitter struct {
	assembler
	*selector
}

func newEmitter(s *selector, withListing bool) *emitter {
	e := &emitter{selector: s}
	e.Code = make([]byte, 0, 6*len(s.Instrs)+256)
	if withListing {
		e.Listing = &link.Listing{Comment: "//"}
	}
	return e
}

// Position is asked for between fragments, across which no transfers may pair.
func (e *emitter) Position() int32 {
	e.last.op = nil
	return e.Buffer.Position()
}

func (e *emitter) Instr(needs *regalloc.Instr, at *regalloc.Assignment) {
	in := &e.instrs[needs.Tag]
	e.Note(in.value)
	if in.expand != nil {
		in.expand(e, in, at)
	} else {
		e.encode(in.form, operands{at.Def, at.Uses[0], at.Uses[1], at.Uses[2]})
	}
}

func (e *emitter) Move(to, from reg, _ variable) {
	if to >= v0 {
		e.put(vorr.plain(), to, from, from)
	} else {
		e.put(mov.of(ir.I64), to, noReg, from)
	}
}

// transfers chooses the instructions that load and store size bytes of register r.
func transfers(r reg, size uint8) (load, store *transfer) {
	log := log2(int(size))
	if r >= v0 {
		return &loadVector[log], &storeVector[log]
	}
	return &loadInteger[ir.MemI32+ir.Mem(size/8)], &storeInteger[log]
}

func (e *emitter) Store(from reg, v variable, slot int32) {
	_, store := transfers(from, e.Vars[v].Bytes)
	e.transfer(store, from, sp, slot)
}

func (e *emitter) Load(to reg, v variable, slot int32) {
	info := e.Vars[v]
	load, _ := transfers(to, info.Bytes)
	if !info.Rematerialized {
		e.transfer(load, to, sp, slot)
		return
	}
	switch recipe := e.Recipe(v); {
	case recipe.Kind == isel.FrameAddress:
		e.offset(to, frame, int64(int32(recipe.Bits)))
	case recipe.Kind == isel.InTable:
		e.transfer(load, to, pool, e.Pool.Add(e.Tables[recipe.Bits]))
	case recipe.Kind == isel.InFrame:
		load, _ = transfers(to, recipe.Bytes)
		e.transfer(load, to, frame, int32(recipe.Bits))
		if to >= v0 && info.Bytes > recipe.Bytes {
			e.put(dupLane.of(ir.I32+ir.Type(recipe.Bytes/8)).lane(0), to, to)
		}
	case to < v0:
		e.moveImmediate(to, recipe.Bits)
	case recipe.Bits == 0:
		e.put(movi0.plain(), to)
	case recipe.Bits == math.MaxUint64:
		e.put(movi1.plain(), to)
	default:
		e.transfer(load, to, pool, e.Pool.Repeat(recipe.Bits, info.Bytes))
	}
}

// linkExit is where in the link the code keeps its return address.
const linkExit = 56

func (e *emitter) Enter(stackBytes int) {
	e.StackBytes = link.AlignUp(int32(stackBytes), 64)
	e.transfer(&storeInteger[3], lr, sp, linkExit)
	e.offset(sp, sp, -int64(e.StackBytes))
	// The pool may be out of adr's reach, so Patch puts its distance into the two moves.
	start := e.Position()
	e.raw("adr x26, pool // in four instructions", 0x10000000|uint32(pool))
	e.word(movz.word | uint32(x16))
	e.word(movk.word | 1<<21 | uint32(x16))
	e.word(add.of(ir.I64).word | uint32(x16)<<16 | uint32(pool)<<5 | uint32(pool))
	e.Refer(start+4, start, 0)
}

func (e *emitter) Leave(int) {
	e.offset(sp, sp, int64(e.StackBytes))
	e.transfer(&loadInteger[ir.MemI64], lr, sp, linkExit)
	e.offset(1, sp, 0)
	e.moveImmediate(0, 0)
	e.put(ret.plain())
}

func (e *emitter) callHost(in *instr, _ *regalloc.Assignment) {
	e.moveImmediate(x17, in.value.Imm)
	e.Refer(e.Position(), e.Position(), link.ToThunk)
	e.raw("bl host", wordBL)
}

// thunkBytes hold all the registers.
const thunkBytes = 32*vectorBytes + 32*8

// HostThunk saves every register, leaves with the request in x17, and restores them when resumed.
func (e *emitter) HostThunk() (stackBytes int) {
	everyRegister := func(restoring bool) {
		for r := range reg(64) {
			size, at := uint8(8), 32*vectorBytes+8*int32(r)
			if r >= v0 {
				size, at = vectorBytes, vectorBytes*int32(r-v0)
			} else if !freeIntegers.Has(r) && r != pool && r != frame && r != lr {
				continue
			}
			op, store := transfers(r, size)
			if !restoring {
				op = store
			}
			e.transfer(op, r, sp, at)
		}
	}
	e.offset(sp, sp, -thunkBytes)
	everyRegister(false)
	e.Move(0, x17, 0)
	e.offset(1, sp, thunkBytes+int64(e.StackBytes))
	e.transfer(&loadInteger[ir.MemI64], x16, 1, linkExit)
	e.put(blr.plain(), noReg, x16)
	everyRegister(true)
	e.offset(sp, sp, thunkBytes)
	e.put(ret.plain())
	return thunkBytes
}

func (*emitter) Patch(code []byte, r link.Reference, distance int32) {
	or := func(at int, bits uint32) {
		binary.LittleEndian.PutUint32(code[at:], binary.LittleEndian.Uint32(code[at:])|bits)
	}
	if r.Offset <= link.ToThunk {
		or(0, always.at(distance))
		return
	}
	or(0, uint32(distance)&0xffff<<5)
	or(4, uint32(distance)>>16<<5)
}

// branch is how a block's condition is tested: by the flags, or by whether a register is zero.
type branch struct {
	cond         condition
	onZero, wide bool
	tested       reg
}

// noteZeroTest emits nothing, since the jump itself will look at the register.
func (e *emitter) noteZeroTest(in *instr, at *regalloc.Assignment) {
	e.branches[in.i].tested = at.Uses[0]
}

// jumpFor is the conditional part of j. A far one is the opposite, over an unconditional jump.
func (e *emitter) jumpFor(j link.Jump) jump {
	b := e.branches[j.If.ID]
	c := b.cond ^ condition(bit(j.Negated != j.Far))
	if b.onZero {
		return e.jumpOnZero(c, b.tested, b.wide)
	}
	return e.jumpIf(c)
}

func (*emitter) JumpBytes(j link.Jump) int32 { return 4 << bit(j.Far && j.If != nil) }

func (*emitter) Reaches(j link.Jump, distance int32) bool {
	return j.If == nil || distance >= -1<<20 && distance < 1<<20
}

func (e *emitter) AppendJump(out []byte, j link.Jump, distance int32) []byte {
	if j.If != nil && !j.Far {
		return binary.LittleEndian.AppendUint32(out, e.jumpFor(j).at(distance))
	}
	if j.If != nil {
		out, distance = binary.LittleEndian.AppendUint32(out, e.jumpFor(j).at(8)), distance-4
	}
	return binary.LittleEndian.AppendUint32(out, always.at(distance))
}

func (e *emitter) JumpText(j link.Jump, label string) string {
	switch {
	case j.If == nil:
		return always.text + label
	case j.Far:
		return e.jumpFor(j).text + ".+8\n\t" + always.text + label
	}
	return e.jumpFor(j).text + label
}

func (*emitter) AppendNops(out []byte, bytes int) []byte {
	for ; bytes > 0; bytes -= 4 {
		out = binary.LittleEndian.AppendUint32(out, 0xd503201f)
	}
	return out
}

// blend takes the form that overwrites whichever of the mask and the two choices is tied.
func (e *emitter) blend(_ *instr, at *regalloc.Assignment) {
	otherwise, then, mask := at.Uses[0], at.Uses[1], at.Uses[2]
	switch at.Tied {
	case 0:
		e.put(bitIf.plain(), at.Def, then, mask)
	case 1:
		e.put(bitElse.plain(), at.Def, otherwise, mask)
	default:
		e.put(bsl.plain(), at.Def, then, otherwise)
	}
}
