package x86

import (
	"github.com/kiln/kiln/internal/backend/link"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// These rows stand for sequences that branch, need particular registers, or depend on which were given.
var (
	copyValue    = &opcode{form: rm(absent, absent), attrs: tied, expand: func(*emitter, *instr, *regalloc.Assignment) {}}
	sum          = &opcode{form: rvm(gpr), attrs: commutes, expand: (*emitter).sum}
	sumImm       = &opcode{form: rm(gpr, gpr), expand: (*emitter).sumImm}
	setBool      = &opcode{form: rm(r32, absent), expand: (*emitter).setBool}
	moveIf       = &opcode{form: rm(full, full), attrs: tied | commutes | registers, expand: (*emitter).moveIf}
	divide       = &opcode{form: rvm(gpr), attrs: registers, expand: (*emitter).divide}
	multiplyHigh = &opcode{form: rvm(gpr), expand: (*emitter).multiplyHigh}
	fence        = &opcode{expand: (*emitter).fence}
	callHost     = &opcode{expand: (*emitter).callHost}
	gather       = &opcode{form: rm(full, absent), expand: (*emitter).gather}
	scatter      = &opcode{form: compares(full, absent), expand: (*emitter).scatter}
	storeEither  = &opcode{form: vmaskstore[0].form, expand: (*emitter).storeEither}
	eachLane     = &opcode{form: form{reg: r32, vvvv: full}, expand: (*emitter).eachLane}
)

func (e *emitter) sum(in *instr, at *regalloc.Assignment) {
	a, b := e.operands[slotVVVV], e.operands[slotRM]
	if b.reg == at.Def || a.reg == noReg {
		a, b = b, a
	}
	switch {
	case a.reg == at.Def:
		e.put(add.reg, in.width, at.Def, b)
	case b.reg == noReg:
		e.put(mov, in.width, at.Def, b)
		e.put(add.reg, in.width, at.Def, a)
	default:
		e.put(lea, in.width, at.Def, memory(a.reg, 0).plus(b.reg, 1))
	}
}

func (e *emitter) sumImm(in *instr, at *regalloc.Assignment) {
	a := e.operands[slotRM]
	if a.reg == noReg {
		e.put(mov, in.width, at.Def, a)
	} else if a.reg != at.Def {
		e.put(lea, in.width, at.Def, memory(a.reg, in.imm))
		return
	}
	e.putImm(add.imm, in.width, direct(at.Def), in.imm)
}

func (e *emitter) setBool(in *instr, at *regalloc.Assignment) {
	e.put(e.conditioned(set, in.cond), 4, noReg, direct(at.Def))
	e.put(movzx8, 4, at.Def, direct(at.Def))
}

// moveIf is cmov for vector and mask registers.
func (e *emitter) moveIf(in *instr, at *regalloc.Assignment) {
	from, skip := at.Uses[slotRM], in.cond.not()
	if at.Tied == slotRM {
		from, skip = at.Uses[slotReg], in.cond
	}
	over := e.jumpAhead(skip, '1')
	e.move(at.Def, from, in.width)
	e.land(over)
}

// divide avoids the divisors that can trap. For 0 and -1 alike, the quotient is a*b and the remainder a&^b.
func (e *emitter) divide(in *instr, at *regalloc.Assignment) {
	op, b, w := in.value.Op, direct(at.Uses[slotRM]), in.width
	e.move(rax, at.Uses[slotVVVV], w)
	var special label
	if op == ir.OpDivS || op == ir.OpRemS {
		e.put(lea, w, rdx, memory(b.reg, 1))
		e.putImm(cmpImm, w, direct(rdx), 1)
		special = e.jumpAhead(belowOrEqual, '1')
		if w == 8 {
			e.raw("cqo", 0x48, 0x99)
		} else {
			e.raw("cdq", 0x99)
		}
		e.put(idiv, w, noReg, b)
	} else {
		e.put(xor.reg, 4, rdx, direct(rdx))
		e.put(test, w, b.reg, b)
		special = e.jumpAhead(equal, '1')
		e.put(div, w, noReg, b)
	}
	done := e.jumpAhead(always, '2')
	e.land(special)
	result := rax
	if op == ir.OpDivS || op == ir.OpDivU {
		e.put(imul, w, rax, b)
	} else {
		result = rdx
		e.put3(andn, w, rdx, b.reg, direct(rax))
	}
	e.land(done)
	e.move(at.Def, result, w)
}

func (e *emitter) multiplyHigh(in *instr, at *regalloc.Assignment) {
	op := mulWide
	if in.value.Op == ir.OpMulHiS {
		op = imulWide
	}
	e.move(rax, at.Uses[slotVVVV], 8)
	e.put(op, 8, noReg, e.operands[slotRM])
	e.move(at.Def, rdx, 8)
}

// fence is a locked change of nothing, which orders ordinary memory as mfence does and costs less.
func (e *emitter) fence(*instr, *regalloc.Assignment) {
	e.encode(&fields{op: or.imm, width: 4, rm: memory(rsp, 0), lock: true})
}

func (e *emitter) callHost(in *instr, _ *regalloc.Assignment) {
	e.raw("push "+hex(int64(in.imm)), 0x68)
	e.int32(in.imm)
	e.raw("call host", 0xe8, 0, 0, 0, 0)
	e.Refer(e.Position()-4, e.Position(), link.ToThunk)
}

// thunkSaveBytes hold 32 vectors, 16 general registers and 8 masks. With the request and the return address
// above them, they keep rsp aligned.
const thunkSaveBytes = 32*64 + 256 - 16

// HostThunk saves every register, leaves with the request that its caller pushed, and restores them when resumed.
func (e *emitter) HostThunk() (stackBytes int) {
	everyRegister := func(restoring bool) {
		at := int32(0)
		for _, class := range [...]regalloc.Class{regalloc.Vector, regalloc.Integer, regalloc.Mask} {
			file := e.Files[class]
			op, store := transfer(class, file.Bytes)
			if !restoring {
				op = store
			}
			for r := range reg(64) {
				if file.Regs.Has(r) || r == rbp && class == regalloc.Integer {
					e.put(op, file.Bytes, r, memory(rsp, at))
					at += int32(file.Bytes)
				}
			}
		}
	}
	e.putImm(sub.imm, 8, direct(rsp), thunkSaveBytes)
	everyRegister(false)
	e.fenceStreams()
	e.put(mov, 4, rax, memory(rsp, thunkSaveBytes+8))
	e.put(lea, 8, rcx, memory(rsp, thunkSaveBytes+16+e.StackBytes))
	e.put(call, 8, noReg, memory(rcx, -returnAddressBytes))
	everyRegister(true)
	e.putImm(add.imm, 8, direct(rsp), thunkSaveBytes)
	e.raw("ret 8", 0xc2, 8, 0)
	return thunkSaveBytes + 3*8
}

// consumableMask copies the mask, since gathers and scatters clear theirs.
func (e *emitter) consumableMask(in *instr, at *regalloc.Assignment) reg {
	if mask := at.Uses[slotMask]; mask != noReg {
		e.move(at.Temps[0], mask, in.width)
	} else {
		e.ones(at.Temps[0], in.width)
	}
	return at.Temps[0]
}

func (e *emitter) gather(in *instr, at *regalloc.Assignment) {
	v, mask := in.value, e.consumableMask(in, at)
	f := fields{width: in.width, reg: at.Def, rm: in.address(at)}
	if indexSize := v.Args[1].Type.Bytes() / 8; e.avx512 {
		f.op, f.mask = vgatherK[indexSize].of(v.Type), number(mask)
	} else {
		f.op, f.vvvv = vgather[indexSize].of(v.Type), mask
	}
	e.zero(at.Def)
	e.encode(&f)
}

func (e *emitter) scatter(in *instr, at *regalloc.Assignment) {
	args, mask := in.value.Args, e.consumableMask(in, at)
	op := vscatterK[args[1].Type.Bytes()/8].of(args[2].Type)
	e.encode(&fields{op: op, width: in.width, reg: at.Uses[slotReg], rm: in.address(at), mask: number(mask)})
}

// storeEither avoids a masked store if the flags say that all lanes are on.
func (e *emitter) storeEither(in *instr, at *regalloc.Assignment) {
	x, to := at.Uses[slotReg], e.operands[slotRM]
	whole := e.jumpAhead(in.cond, '1')
	e.put3(vmaskstore[0], in.width, x, at.Uses[slotVVVV], to)
	done := e.jumpAhead(always, '2')
	e.land(whole)
	e.put(vstore[0], in.width, x, to)
	e.land(done)
}
