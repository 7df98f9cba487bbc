package ir

// MaxOffset bounds the constants that are kept at the outside of sums. It is far inside the promise of Narrow, and
// leaves the large constants of hashes where their authors put them.
const MaxOffset = 1 << 25

// IsAccess reports whether v is an OpLoad, OpStore or OpAtomic.
func (v *Value) IsAccess() bool { return v.Op == OpLoad || v.Op == OpStore || v.Op == OpAtomic }

// Suspends reports whether other work-items of the group run before this one goes on: v is a barrier or a yield.
func (v *Value) Suspends() bool { return v.Op == OpBarrier || v.Op == OpYield }

// IsCollective reports whether the work-items of a sub-group carry v out together.
func (v *Value) IsCollective() bool { return OpSubGroupShuffle <= v.Op && v.Op <= OpSubGroupBarrier }

// IsChecked reports whether v is an access with a bounds check.
func (v *Value) IsChecked() bool { return v.Flags&Checked != 0 }

// IsExtension reports whether v widens an I32.
func (v *Value) IsExtension() bool { return v.Op == OpSExt || v.Op == OpZExt }

// Uncast looks through an OpBitcast.
func (v *Value) Uncast() *Value {
	if v.Op == OpBitcast {
		return v.Args[0]
	}
	return v
}

// IsLoadedFrom reports whether v is the result of reading just the bytes that an access touches.
func (v *Value) IsLoadedFrom(access *Value) bool {
	read := v
	if v.Op == OpExtract {
		read = v.Args[0]
	}
	return (read.Op == OpLoad || read.isAtomicRead()) && read.Args[0] == access.Args[0] &&
		read.Access().Object == access.Access().Object && read.AccessBytes() == access.AccessBytes()
}

// isAtomicRead reports whether v is an atomic that changes nothing, which is how OpenCL C 1.2 spells an atomic load.
func (v *Value) isAtomicRead() bool {
	if v.Op != OpAtomic {
		return false
	}
	switch v.Atomic {
	case AtomicAdd, AtomicOr, AtomicXor:
		return v.Args[1].Is(0)
	default:
		return v.Atomic == AtomicCmpXchg && v.Args[1] == v.Args[2]
	}
}

// IsBitField reports whether v is an I32 of at most 24 bits that a mask or a shift has taken from another.
func (v *Value) IsBitField() bool {
	return v.Type == I32 && (v.Op == OpAnd && v.Args[1].IsConst() && v.Args[1].Imm < 1<<24 ||
		v.Op == OpShrU && v.Args[1].IsConst() && v.Args[1].Imm%32 >= 8)
}

// IsWideProduct reports whether v multiplies two unsigned 32-bit numbers into 64 bits. It is written for the sake of
// its high half, so its low half is best not computed again.
func (v *Value) IsWideProduct() bool {
	return v.Op == OpMul && v.Args[0].Op == OpZExt &&
		(v.Args[1].Op == OpZExt || v.Args[1].IsConst() && v.Args[1].Imm >= MaxOffset && v.Args[1].Imm>>32 == 0)
}

// AddsWideProduct reports whether v is a wide product, or a short sum that has one.
func (v *Value) AddsWideProduct() bool { return v.addsWideProduct(3) }

func (v *Value) addsWideProduct(depth int) bool {
	return v.IsWideProduct() ||
		depth > 0 && v.Op == OpAdd && (v.Args[0].addsWideProduct(depth-1) || v.Args[1].addsWideProduct(depth-1))
}

// Is reports whether v is the constant with these bits, of which those beyond its type are ignored.
func (v *Value) Is(bits uint64) bool { return v.IsConst() && v.Imm == bits&v.Type.Ones() }

// WithConst splits v into x and c if it is op(x, c) for a constant c.
func (v *Value) WithConst(op Op) (x *Value, c int64, ok bool) {
	if v.Op == op && v.Args[1].IsConst() {
		return v.Args[0], v.Args[1].Int(), true
	}
	return v, 0, false
}

// SplitOffset splits a scalar into x + c. Folded sums keep their constant outermost, so that addresses which differ
// by a constant share everything else.
func (v *Value) SplitOffset() (x *Value, c int64) {
	if x, c, ok := v.WithConst(OpAdd); ok && v.Lanes == 0 && c > -MaxOffset && c < MaxOffset {
		return x, c
	}
	return v, 0
}

// Opposite returns the integer comparison that holds when op does not, and whether its arguments change places.
// For any other operation it returns OpInvalid.
func (op Op) Opposite() (other Op, swap bool) {
	switch op {
	case OpEq:
		return OpNe, false
	case OpNe:
		return OpEq, false
	case OpLtS:
		return OpLeS, true
	case OpLeS:
		return OpLtS, true
	case OpLtU:
		return OpLeU, true
	case OpLeU:
		return OpLtU, true
	}
	return OpInvalid, false
}
