package golang

// Strings, which kernels can read but not make. One is kept as a slice of bytes is, without a capacity.

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/ir"
)

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

func stringAt(start *value, length *ir.Value) *value {
	return &value{x: start.x, origin: start.origin, parts: []*value{scalar(length)}}
}

func (l *lowerer) stringConstant(text string) *value {
	if text == "" {
		return l.zero(types.Typ[types.String])
	}
	if l.strings[text] == nil {
		l.strings[text] = &ir.Object{Space: ir.Constant, Size: int64(len(text)), Align: 1, ElemSize: 1, Data: []byte(text),
			Pos: l.At}
	}
	return stringAt(l.address(l.strings[text], origin{space: flatSpace, nonNil: true}), l.int(int64(len(text))))
}

func (e *emitter) refuseNewString() {
	e.refuse("index, slice, compare or range over the strings that there are; package bytes reads bytes as they are; "+
		"write new text to a []byte",
		"a kernel cannot allocate, so it cannot make or copy a string")
}

// stringBinary has the operators other than == and !=.
func (l *lowerer) stringBinary(op token.Token, a, b *value) *value {
	if op == token.ADD {
		l.refuseNewString()
	}
	return scalar(l.numberBinary(op, numbers[types.Int], l.callHelper(compareStrings, a, b).x, l.int(0)))
}

// extremeString is the built-in min or max.
func (l *lowerer) extremeString(greatest bool, args []*value) *value {
	best, op := args[0], token.LSS
	if greatest {
		op = token.GTR
	}
	for _, s := range args[1:] {
		best = l.choose(types.Typ[types.String], l.stringBinary(op, s, best).x, func() *value { return s }, best)
	}
	return best
}

// convertString goes from or to bytes, where it cannot show that they are not copied.
func (f *frame) convertString(in *ssa.Convert) *value {
	v := f.operand(in.X)
	switch {
	case isBytes(in.Type()) && f.ssa.isOnlyRead(in):
		return sliceAt(v, v.length(), v.length())
	case isBytes(in.Type()) && v.length().IsConst() && f.outlined == nil:
		copied := f.newSlice(in.Type(), v.length(), v.length())
		f.copyElements(copied, v, elementOf(in.Type()), v.length(), nil)
		return copied
	case !isBytes(in.X.Type()) || !isComparedAtOnce(in):
		f.refuseNewString()
	}
	return stringAt(v, v.length())
}

func isBytes(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && numberOf(slice.Elem()) == numbers[types.Uint8]
}

// isComparedAtOnce reports whether a value's only use is by an operator, before anything can be written.
func isComparedAtOnce(in *ssa.Convert) bool {
	instructions, uses := in.Block().Instrs, *in.Referrers()
	for _, next := range instructions[slices.Index(instructions, ssa.Instruction(in)):] {
		switch next.(type) {
		case *ssa.Store, *ssa.Call:
			return false
		case *ssa.BinOp:
			if len(uses) == 1 && next == uses[0] {
				return true
			}
		}
	}
	return false
}

// startRange makes the iterator of a range loop: the string, and the address of a position in it.
func (l *lowerer) startRange(s *value) *value {
	position := l.variable("", types.Typ[types.Int])
	l.store(position, types.Typ[types.Int], scalar(l.int(0)))
	return &value{parts: []*value{s, position}}
}

// nextRune gives whether there is one, its position, and the rune.
func (l *lowerer) nextRune(iterator *value) *value {
	s, position := iterator.parts[0], iterator.parts[1]
	at := l.load(position, types.Typ[types.Int])
	decoded := l.callHelper(decodeRune, s, at)
	l.store(position, types.Typ[types.Int], scalar(l.op(ir.OpAdd, at.x, decoded.parts[1].x)))
	return &value{parts: []*value{scalar(l.op(ir.OpLtS, at.x, s.length())), at, decoded.parts[0]}}
}
