package sanitize

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A value's taint says whether it is initialised. In a taint, as in shadow memory, a byte is zero where the value's
// byte is initialised, and otherwise the number of the variable or object that it came from. Most values need no taint.

// precision says how much a value's taint tells.
type precision uint8

const (
	untainted precision = iota // it has none
	whole                      // an I32; unless it is zero, all of the value is uninitialised
	bytewise                   // an integer of the value's size
)

const everyByte = 0x0101010101010101

// findPrecisions works out which values may be uninitialised.
func (u *taintTracker) findPrecisions() {
	u.precisions = make([]precision, u.Func.NumValues())
	for changed := true; changed; {
		changed = false
		for v := range ir.Values(u.Func.Blocks) {
			if d := u.precisionOf(v); d > u.precisions[v.ID] {
				u.precisions[v.ID], changed = d, true
			}
		}
	}
}

func (u *taintTracker) precisionOf(v *ir.Value) precision {
	var d precision
	for _, arg := range v.Args {
		d = max(d, u.precisions[arg.ID])
	}
	switch v.Op {
	case ir.OpUninit:
		d = bytewise
	case ir.OpLoad, ir.OpAtomic:
		if u.memory[v.Access().Object] != nil {
			return bytewise
		} else if !isLibraryTable(v) {
			return untainted
		}
		d = min(d, whole)
	case ir.OpPhi:
		if cond := u.controllingCondition(v); cond != nil {
			d = max(d, u.precisions[cond.ID])
		}
	case ir.OpExtract, ir.OpSelect, ir.OpBitcast:
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpNot, ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl, ir.OpTrunc, ir.OpZExt,
		ir.OpSExt8, ir.OpSExt16:
		if d != untainted {
			d = bytewise
		}
	default:
		if !fillsGap(v) {
			d = min(d, whole)
		}
	}
	if v.Type == ir.Bool {
		return min(d, whole)
	}
	return d
}

// fillsGap reports whether v adds to a word of which a part was cleared, as in (word & ~0xff00) + (c << 8).
// That carries nothing, so the other bytes stay as they were.
func fillsGap(v *ir.Value) bool {
	if v.Op != ir.OpAdd || v.Args[0].Op != ir.OpAnd {
		return false
	}
	mask := v.Args[0].Args[1]
	return mask.Op == ir.OpNot || mask.IsConst() && mask.Imm > 0xffff
}

// controllingCondition returns the condition inside a built-in that chooses a phi's value, or nil. A built-in may
// branch on an uninitialised argument without fault, since only the use of its result is one.
func (u *taintTracker) controllingCondition(phi *ir.Value) *ir.Value {
	if above := u.dominators.Parent(phi.Block); above.Library {
		return above.Cond
	}
	return nil
}

// isLibraryTable reports whether an access is to a table that a built-in declares.
func isLibraryTable(v *ir.Value) bool {
	object := v.Access().Object
	return object.Space == ir.Constant && !object.IsParam && object.Pos.Plain().File != v.Pos.Plain().File
}

func taintType(t ir.Type, d precision) ir.Type {
	if d == bytewise && t.Bytes() == 8 {
		return ir.I64
	}
	return ir.I32
}

// taintOf returns v's taint with the precision that is asked for.
func (u *taintTracker) taintOf(b *ir.Builder, v *ir.Value, d precision) *ir.Value {
	t, have := taintType(v.Type, d), u.precisions[v.ID]
	switch {
	case have == untainted:
		return b.Const(t, 0)
	case have == d:
		return u.taints[v.ID]
	case d == whole:
		return collapse(b, u.taints[v.ID])
	}
	return smear(b, u.taints[v.ID], t)
}

func collapse(b *ir.Builder, taint *ir.Value) *ir.Value {
	if taint.Type == ir.I32 {
		return taint
	}
	return either(b, build.Resize(b, ir.I32, taint), build.Resize(b, ir.I32, build.ArithImm(b, ir.OpShrU, taint, 32)))
}

// smear copies one of the origins in a whole taint to every byte of a taint of type t.
func smear(b *ir.Builder, taint *ir.Value, t ir.Type) *ir.Value {
	for _, half := range [...]int64{16, 8} {
		taint = either(b, build.ArithImm(b, ir.OpAnd, taint, 1<<half-1), build.ArithImm(b, ir.OpShrU, taint, half))
	}
	taint = build.Resize(b, t, build.ArithImm(b, ir.OpMul, taint, everyByte))
	if t == ir.I64 {
		return build.Arith(b, ir.OpOr, taint, build.ArithImm(b, ir.OpShl, taint, 32))
	}
	return taint
}

// either gives one of two taints, which is zero only if both are.
func either(b *ir.Builder, x, y *ir.Value) *ir.Value {
	switch {
	case x == y || isZero(y):
		return x
	case isZero(x):
		return y
	}
	return build.Arith(b, ir.OpMaxU, x, y)
}

func isZero(v *ir.Value) bool { return v.IsConst() && v.Imm == 0 }

// nonzeroBytes gives 0xff for each byte of x that is not zero.
func nonzeroBytes(b *ir.Builder, x *ir.Value) *ir.Value {
	carried := build.ArithImm(b, ir.OpAdd, build.ArithImm(b, ir.OpAnd, x, 0x7f*everyByte), 0x7f*everyByte)
	ones := build.ArithImm(b, ir.OpAnd, build.ArithImm(b, ir.OpShrU, build.Arith(b, ir.OpOr, carried, x), 7), everyByte)
	return build.Arith(b, ir.OpSub, build.ArithImm(b, ir.OpShl, ones, 8), ones)
}

// fullBytes gives the bytes of x that are 0xff.
func fullBytes(x uint64) (full uint64) {
	for mask := uint64(0xff); mask != 0; mask <<= 8 {
		if x&mask == mask {
			full |= mask
		}
	}
	return full
}

// propagate appends the taint of an arithmetic operation or select that may be uninitialised.
func (u *taintTracker) propagate(b *ir.Builder, v *ir.Value) *ir.Value {
	d := u.precisions[v.ID]
	taint := func(i int) *ir.Value { return u.taintOf(b, v.Args[i], d) }
	switch v.Op {
	case ir.OpSelect:
		return either(b, build.Arith(b, ir.OpSelect, v.Args[0], taint(1), taint(2)), u.spread(b, v.Args[0], v))
	case ir.OpSubGroupShuffle:
		moved := taint(0)
		if !isZero(moved) {
			moved = b.EmitImm(v.Op, moved.Type, v.Imm, moved, v.Args[1])
		}
		return either(b, moved, taint(1))
	case ir.OpAnd, ir.OpOr:
		x, y := u.unlessDecided(b, v, taint(0), v.Args[1], taint(1)), u.unlessDecided(b, v, taint(1), v.Args[0], taint(0))
		if v.Op == ir.OpOr && d == bytewise && !isZero(y) { // this is how bytes are put together, so keep each one's taint
			return build.Arith(b, ir.OpOr, x, build.Arith(b, ir.OpAnd, y, build.Arith(b, ir.OpNot, nonzeroBytes(b, x))))
		}
		return either(b, x, y)
	case ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl:
		op := v.Op
		if op == ir.OpShrS {
			op = ir.OpShrU
		}
		return either(b, build.Arith(b, op, taint(0), build.ArithImm(b, ir.OpAnd, v.Args[1], -8)), u.spread(b, v.Args[1], v))
	case ir.OpTrunc, ir.OpZExt:
		return build.Resize(b, v.Type, taint(0))
	case ir.OpSExt8:
		return build.ArithImm(b, ir.OpAnd, taint(0), 0xff)
	case ir.OpSExt16:
		return build.ArithImm(b, ir.OpAnd, taint(0), 0xffff)
	}
	result := taint(0)
	for i := range v.Args[1:] {
		result = either(b, result, taint(i+1))
	}
	return result
}

// spread gives the taint that result has if all of it is uninitialised when any of cause is.
func (u *taintTracker) spread(b *ir.Builder, cause, result *ir.Value) *ir.Value {
	taint := u.taintOf(b, cause, whole)
	if u.precisions[result.ID] == bytewise {
		return smear(b, taint, taintType(result.Type, bytewise))
	}
	return taint
}

// unlessDecided clears taint where the other argument of an OpAnd or OpOr is initialised and alone decides the result.
func (u *taintTracker) unlessDecided(b *ir.Builder, v, taint, other, otherTaint *ir.Value) *ir.Value {
	if isZero(taint) {
		return taint
	}
	if v.Op == ir.OpOr {
		other = build.Arith(b, ir.OpNot, other)
	} else if other.IsConst() && fullBytes(other.Imm) != 0 {
		// A mask that keeps whole bytes makes room for a bit-field in the others, which then count as set.
		return build.Arith(b, ir.OpAnd, taint, b.Const(taint.Type, fullBytes(other.Imm)))
	}
	if v.Type == ir.Bool {
		return build.Arith(b, ir.OpSelect, build.Arith(b, ir.OpOr, other, build.ArithImm(b, ir.OpNe, otherTaint, 0)), taint,
			b.Int(ir.I32, 0))
	}
	return build.Arith(b, ir.OpAnd, taint, nonzeroBytes(b, build.Arith(b, ir.OpOr, other, otherTaint)))
}
