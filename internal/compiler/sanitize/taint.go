package sanitize

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A value's mark says whether it is set. In a mark, as in shadow memory, a byte is zero where the value's byte is
// set, and otherwise the number of the variable or object that it came from. Most values need no mark at all.

// detail says how much a value's mark tells.
type detail uint8

const (
	alwaysSet detail = iota // it has none
	whole                   // an I32; unless it is zero, all of the value is unset
	bytewise                // an integer of the value's size
)

const everyByte = 0x0101010101010101

// findDetails works out which values may be unset.
func (u *unsetChecker) findDetails() {
	u.details = make([]detail, u.Func.NumValues())
	for changed := true; changed; {
		changed = false
		for _, b := range u.Func.Blocks {
			for _, v := range b.Values {
				if d := u.detailOf(v); d > u.details[v.ID] {
					u.details[v.ID], changed = d, true
				}
			}
		}
	}
}

func (u *unsetChecker) detailOf(v *ir.Value) detail {
	var d detail
	for _, arg := range v.Args {
		d = max(d, u.details[arg.ID])
	}
	switch v.Op {
	case ir.OpUninit:
		d = bytewise
	case ir.OpLoad, ir.OpAtomic:
		if u.memory[v.Access().Object] != nil {
			return bytewise
		} else if !isLibraryTable(v) {
			return alwaysSet
		}
		d = min(d, whole)
	case ir.OpPhi:
		if cond := u.steering(v); cond != nil {
			d = max(d, u.details[cond.ID])
		}
	case ir.OpExtract, ir.OpSelect, ir.OpBitcast:
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpNot, ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl, ir.OpTrunc, ir.OpZExt, ir.OpSExt8, ir.OpSExt16:
		if d != alwaysSet {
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

// steering returns the condition inside a built-in that chooses a phi's value, or nil. A built-in may branch on
// an unset argument without fault, since only the use of its result is one.
func (u *unsetChecker) steering(phi *ir.Value) *ir.Value {
	if above := u.dominators.Parent(phi.Block); above.Library {
		return above.Cond
	}
	return nil
}

// isLibraryTable reports whether an access is to a table that a built-in declares.
func isLibraryTable(v *ir.Value) bool {
	object := v.Access().Object
	return object.Space == ir.Constant && !object.IsParam && object.Pos.File != v.Pos.File
}

func markType(t ir.Type, d detail) ir.Type {
	if d == bytewise && t.Bytes() == 8 {
		return ir.I64
	}
	return ir.I32
}

// markOf returns v's mark with the detail that is asked for.
func (u *unsetChecker) markOf(b *ir.Builder, v *ir.Value, d detail) *ir.Value {
	t, have := markType(v.Type, d), u.details[v.ID]
	switch {
	case have == alwaysSet:
		return b.Const(t, 0)
	case have == d:
		return u.marks[v.ID]
	case d == whole:
		return collapse(b, u.marks[v.ID])
	}
	return smear(b, u.marks[v.ID], t)
}

func collapse(b *ir.Builder, mark *ir.Value) *ir.Value {
	if mark.Type == ir.I32 {
		return mark
	}
	return either(b, build.Resize(b, ir.I32, mark), build.Resize(b, ir.I32, build.ArithImm(b, ir.OpShrU, mark, 32)))
}

// smear copies one of the origins in a whole mark to every byte of a mark of type t.
func smear(b *ir.Builder, mark *ir.Value, t ir.Type) *ir.Value {
	for _, half := range [...]int64{16, 8} {
		mark = either(b, build.ArithImm(b, ir.OpAnd, mark, 1<<half-1), build.ArithImm(b, ir.OpShrU, mark, half))
	}
	mark = build.Resize(b, t, build.ArithImm(b, ir.OpMul, mark, everyByte))
	if t == ir.I64 {
		return build.Arith(b, ir.OpOr, mark, build.ArithImm(b, ir.OpShl, mark, 32))
	}
	return mark
}

// either gives one of two marks, which is zero only if both are.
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

// propagate appends the mark of an arithmetic operation or select that may be unset.
func (u *unsetChecker) propagate(b *ir.Builder, v *ir.Value) *ir.Value {
	d := u.details[v.ID]
	mark := func(i int) *ir.Value { return u.markOf(b, v.Args[i], d) }
	switch v.Op {
	case ir.OpSelect:
		return either(b, build.Arith(b, ir.OpSelect, v.Args[0], mark(1), mark(2)), u.spread(b, v.Args[0], v))
	case ir.OpAnd, ir.OpOr:
		x, y := u.unlessDecided(b, v, mark(0), v.Args[1], mark(1)), u.unlessDecided(b, v, mark(1), v.Args[0], mark(0))
		if v.Op == ir.OpOr && d == bytewise && !isZero(y) { // this is how bytes are put together, so keep each one's mark
			return build.Arith(b, ir.OpOr, x, build.Arith(b, ir.OpAnd, y, build.Arith(b, ir.OpNot, nonzeroBytes(b, x))))
		}
		return either(b, x, y)
	case ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl:
		op := v.Op
		if op == ir.OpShrS {
			op = ir.OpShrU
		}
		return either(b, build.Arith(b, op, mark(0), build.ArithImm(b, ir.OpAnd, v.Args[1], -8)), u.spread(b, v.Args[1], v))
	case ir.OpTrunc, ir.OpZExt:
		return build.Resize(b, v.Type, mark(0))
	case ir.OpSExt8:
		return build.ArithImm(b, ir.OpAnd, mark(0), 0xff)
	case ir.OpSExt16:
		return build.ArithImm(b, ir.OpAnd, mark(0), 0xffff)
	}
	result := mark(0)
	for i := range v.Args[1:] {
		result = either(b, result, mark(i+1))
	}
	return result
}

// spread gives the mark that result has if all of it is unset when any of cause is.
func (u *unsetChecker) spread(b *ir.Builder, cause, result *ir.Value) *ir.Value {
	mark := u.markOf(b, cause, whole)
	if u.details[result.ID] == bytewise {
		return smear(b, mark, markType(result.Type, bytewise))
	}
	return mark
}

// unlessDecided clears mark where the other argument of an OpAnd or OpOr is set and alone decides the result.
func (u *unsetChecker) unlessDecided(b *ir.Builder, v, mark, other, otherMark *ir.Value) *ir.Value {
	if isZero(mark) {
		return mark
	}
	if v.Op == ir.OpOr {
		other = build.Arith(b, ir.OpNot, other)
	}
	if v.Type == ir.Bool {
		return build.Arith(b, ir.OpSelect, build.Arith(b, ir.OpOr, other, build.ArithImm(b, ir.OpNe, otherMark, 0)), mark, b.Int(ir.I32, 0))
	}
	return build.Arith(b, ir.OpAnd, mark, nonzeroBytes(b, build.Arith(b, ir.OpOr, other, otherMark)))
}
