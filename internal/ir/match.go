package ir

// MaxOffset bounds the constants that are kept at the outside of sums. It is far inside the promise of Narrow, and
// leaves the large constants of hashes where their authors put them.
const MaxOffset = 1 << 25

// IsAccess reports whether v is an OpLoad, OpStore or OpAtomic.
func (v *Value) IsAccess() bool { return v.Op == OpLoad || v.Op == OpStore || v.Op == OpAtomic }

// Suspends reports whether other work-items of the group run before this one goes on: v is a barrier or a yield.
func (v *Value) Suspends() bool { return v.Op == OpBarrier || v.Op == OpYield }

// IsChecked reports whether v is an access with a bounds check.
func (v *Value) IsChecked() bool { return v.Flags&Checked != 0 }

// IsExtension reports whether v widens an I32.
func (v *Value) IsExtension() bool { return v.Op == OpSExt || v.Op == OpZExt }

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
