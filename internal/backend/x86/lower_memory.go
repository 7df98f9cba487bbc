package x86

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// displace adds n to the address if the sum fits.
func (a *address) displace(n int64) bool {
	sum := int64(a.disp) + n
	if sum != int64(int32(sum)) {
		return false
	}
	a.disp = int32(sum)
	return true
}

// addressOf is the address of an access, without its index if that is a vector.
func (l *lowering) addressOf(v *ir.Value) address {
	a := address{scale: max(v.Scale, 1), disp: int32(v.Imm), pinned: rbp}
	base, index := v.Args[0], v.Args[1]
	if offset, ok := isel.FrameOffset(base); !ok || !a.displace(int64(offset)) {
		a.base = l.Use(l.takeConstant(&a, base, 1))
	}
	if index.Lanes != 0 {
		return a
	}
	if n, ok := isel.Immediate(index); !ok || !a.displace(int64(n)*int64(a.scale)) {
		a.index = l.Use(l.takeConstant(&a, index, a.scale))
	}
	return a
}

// take is the address of a read that its user is about to make.
func (l *lowering) take(read *ir.Value) address {
	l.Take(read)
	return l.addressOf(read)
}

// takeConstant moves a constant term of v into the displacement, and returns the rest.
func (l *lowering) takeConstant(a *address, v *ir.Value, scale uint8) *ir.Value {
	if l.Is(v, ir.OpAdd) {
		rest, term := isel.ConstantLast(v)
		if n, ok := isel.Immediate(term); ok && a.displace(int64(n)*int64(scale)) {
			return rest
		}
	}
	return v
}

// useMask is maskFor, or zero if there is no mask.
func (u unit) useMask(mask *ir.Value) variable {
	if mask == nil {
		return 0
	}
	return u.maskFor(mask)
}

func (l *lowering) read(v *ir.Value) variable {
	u, mask, isNarrow := l.unitOf(v), isel.MaskOf(v), v.Mem.Bytes() < 4
	op := vload.of(v.Type)
	switch {
	case mask != nil && isNarrow && !l.avx512:
		return l.laneByLane(v, mask, nil)
	case mask != nil && !l.avx512:
		return u.op(vmaskload.of(v.Type), u.maskFor(mask), l.at(l.addressOf(v)))
	case v.Lanes == 0 && v.Type.IsFloat():
		op = vloadScalar.of(v.Type)
	case v.Lanes == 0:
		op = scalarLoad[v.Mem]
	case isNarrow:
		op = vextend[v.Mem]
	}
	return u.zeroing(u.op(op, l.at(l.addressOf(v)), u.useMask(mask)))
}

func (l *lowering) readSplat(v *ir.Value) variable {
	u, from := l.unitOf(v), l.at(l.addressOf(v))
	shift := vpsrl[0]
	if v.Mem == ir.MemS8 || v.Mem == ir.MemS16 {
		shift = vpsra[0]
	}
	switch v.Mem.Bytes() {
	case 1:
		return u.opImm(shift, 24, u.op(vpbroadcastb, from))
	case 2:
		return u.opImm(shift, 16, u.op(vpbroadcastw, from))
	}
	return u.op(vbroadcast.of(v.Type), from)
}

func (l *lowering) write(v *ir.Value) variable {
	x, mask, size := v.Args[2], isel.MaskOf(v), v.Mem.Bytes()
	if mask != nil && size < 4 && !l.avx512 {
		return l.laneByLane(v, mask, x)
	}
	u, to := l.unitOf(x), l.addressOf(v)
	switch {
	case x.Lanes == 0:
		l.writeScalar(to, x, uint8(size))
	case size < 4 && l.avx512:
		u.store(narrowing(size), to, l.Use(x), u.useMask(mask))
	case size < 4:
		bytes := uint8(size) * x.Lanes
		_, op := transfer(regalloc.Vector, bytes)
		l.wide(bytes).store(op, to, u.narrow(l.Use(x), size))
	case v.Flags&ir.Streaming != 0:
		l.streams = true
		u.store(vstream, to, l.Use(x))
	case mask == nil || l.avx512:
		u.store(vstore.of(x.Type), to, l.Use(x), u.useMask(mask))
	case l.slowMaskedStore:
		lanes := u.maskFor(mask)
		u.op(vtestps, lanes, u.repeat(allOnes))
		u.store(storeEither, to, l.Use(x), lanes)
		_, in := l.last()
		in.cond = below
	default:
		u.store(vmaskstore.of(x.Type), to, l.Use(x), u.maskFor(mask))
	}
	return 0
}

func (l *lowering) writeScalar(to address, x *ir.Value, size uint8) {
	if x.IsConst() && (size == 4 || size == 8 && x.Imm == uint64(int32(x.Imm))) {
		l.wide(size).store(movImm, to)
		_, in := l.last()
		in.imm = int32(x.Imm)
	} else if x.Type.IsFloat() {
		l.wide(16).store(vstoreScalar.of(x.Type), to, l.Use(x))
	} else {
		l.wide(size).store(scalarStore[size], to, l.Use(x))
	}
}

// indexed appends a gather or scatter instruction, which needs a mask register to use up.
func (l *lowering) indexed(op *opcode, v, data, mask *ir.Value) variable {
	index := v.Args[1]
	u, lanes := l.wide(max(l.unitOf(data).width, l.unitOf(index).width)), l.unitOf(data).useMask(mask)
	var result variable
	if op == gather {
		result = u.op(op, lanes)
	} else {
		u.op(op, l.Use(data), lanes)
	}
	at := l.addressOf(v)
	at.index = l.Use(index)
	l.setAddress(-1, at)
	needs, _ := l.last()
	needs.Early = true
	needs.Temps[regalloc.Vector], needs.Temps[regalloc.Mask] = bit(!l.avx512), bit(l.avx512)
	return result
}

func (l *lowering) gather(v *ir.Value) variable {
	index, mask, isNarrow := v.Args[1], isel.MaskOf(v), v.Mem.Bytes() < 4
	switch {
	case (isNarrow || l.slowGather) && mask == nil:
		return l.gatherByLoads(v, l.Use(index))
	case (isNarrow || l.slowGather) && v.Flags&ir.BaseReadable != 0:
		u, ui := l.unitOf(v), l.unitOf(index)
		lanes := l.gatherByLoads(v, ui.keep(index.Type, ui.maskFor(mask), l.Use(index)))
		return u.keep(v.Type, u.maskFor(mask), lanes)
	case isNarrow:
		return l.laneByLane(v, mask, nil)
	}
	return l.indexed(gather, v, v, mask)
}

func scratch(at int32) address { return address{pinned: rsp, disp: at} }

// setAside copies x, the variable for a value like v, to the scratch area.
func (l *lowering) setAside(at int32, v *ir.Value, x variable) {
	u := l.unitOf(v)
	l.Reserved = int(scratchBytes)
	l.wide(min(u.width, 32)).store(vstore[0], scratch(at), x)
	// Intel's cores stall on a scalar load from the upper half of a 64-byte store.
	if u.width == 64 {
		u.store(vextract256, scratch(at+32), x)
		_, in := l.last()
		in.imm = 1
	}
}

// element is the address of lane i of a gather or scatter whose indices are in the scratch area.
func (l *lowering) element(v *ir.Value, i int) address {
	a, t := l.addressOf(v), v.Args[1].Type
	a.index = l.wide(8).op(indexLoad.of(t), l.at(scratch(scratchIndex+int32(i*t.Bytes()))))
	return a
}

func (l *lowering) gatherByLoads(v *ir.Value, index variable) variable {
	l.setAside(scratchIndex, v.Args[1], index)
	size, x := v.Mem.Bytes(), l.wide(16)
	insert := [...]*opcode{1: vpinsrb, 2: vpinsrw, 4: vpinsr[0], 8: vpinsr[1]}[size]
	lanes := l.pack(0, int(v.Lanes), size, func(chunk variable, i int, at int32) variable {
		from := l.at(l.element(v, i))
		if at == 0 && size >= 4 {
			return x.op(vmovIn.of(v.Type), from)
		} else if at == 0 {
			chunk = x.repeat(0)
		}
		return x.opImm(insert, at, chunk, from)
	})
	if size < 4 {
		return l.unitOf(v).op(vextend[v.Mem], lanes)
	}
	return lanes
}

func (l *lowering) scatter(v *ir.Value) variable {
	x, mask := v.Args[2], isel.MaskOf(v)
	if l.avx512 && v.Mem.Bytes() >= 4 && !l.slowScatter {
		return l.indexed(scatter, v, x, mask)
	}
	return l.laneByLane(v, mask, x)
}

// laneByLane lowers an access as one scalar access for each lane of its mask, which may be nil. x is what it
// writes, if anything.
func (l *lowering) laneByLane(v, mask, x *ir.Value) variable {
	at, wanted := l.addressOf(v), l.Wanted(v) || x == nil
	if !isel.IsContiguous(v) {
		l.setAside(scratchIndex, v.Args[1], l.Use(v.Args[1]))
	} else if at.index != 0 {
		at = address{base: l.wide(8).op(lea, l.at(at))}
	}
	if _, known := writtenConstant(v); x != nil && !known {
		l.setAside(scratchValue, x, l.Use(x))
	}
	if v.Op == ir.OpUpdate && v.Atomic == ir.AtomicCmpXchg {
		l.setAside(scratchExpected, x, l.Use(v.Args[3]))
	}
	var bits, packed variable
	if mask != nil {
		bits = l.maskBits(mask)
	}
	if wanted && mask != nil {
		l.setAside(scratchResult, v, l.Constant(l.InfoFor(v), v.Type, 0))
	}
	if v.Op == ir.OpWrite {
		packed = l.unitOf(x).narrow(l.Use(x), v.Mem.Bytes())
	}
	l.wide(4).opImm(eachLane, int32(bit(wanted)), bits, packed)
	l.setAddress(-1, at)
	needs, _ := l.last()
	needs.Temps[regalloc.Integer], needs.Temps[regalloc.Vector] = laneTemps, bit(v.Op == ir.OpRead)
	if v.Op == ir.OpUpdate && v.Atomic == ir.AtomicAddFloat {
		needs.Temps[regalloc.Vector] = 2
	}
	if v.Op == ir.OpUpdate && retries(v, wanted) {
		needs.Clobbers = 1 << rax
	} else if v.Op == ir.OpUpdate && singleUpdate(v, wanted) == nil {
		needs.Temps[regalloc.Integer]++
	}
	if l.Reserved = int(scratchBytes); !wanted {
		return 0
	}
	return l.unitOf(v).op(vload[0], l.at(scratch(scratchResult)))
}
