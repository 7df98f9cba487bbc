// Package sample draws operations and numbers for the property tests of the IR's rules.
package sample

import (
	"math/rand/v2"

	"github.com/kiln/kiln/internal/ir"
)

// The integer types, and the operations on them.
var (
	IntTypes    = []ir.Type{ir.I32, ir.I64}
	Comparisons = []ir.Op{ir.OpEq, ir.OpNe, ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU}
	Divisions   = []ir.Op{ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU}
	UnaryOps    = []ir.Op{ir.OpNot, ir.OpAbs, ir.OpClz, ir.OpPopcount}
	BinaryOps   = append([]ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpMulHiS, ir.OpMulHiU, ir.OpAnd, ir.OpOr, ir.OpXor,
		ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl, ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU}, Divisions...)
)

// Pick returns one of the choices.
func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Int returns an integer that is mostly near zero or near a power of two, where rules break.
func Int(random *rand.Rand, t ir.Type) int64 {
	n := random.Int64N(7) - 3
	switch random.IntN(6) {
	case 0:
		n += random.Int64N(70)
	case 1:
		n += int64(t.SignBit())
	case 2:
		n += Pick[int64](random, 1, -1) << random.Int64N(t.Bits())
	case 3:
		n = int64(random.Uint64()) >> random.IntN(64)
	}
	return ir.Signed(t, uint64(n))
}

// Eval is ir.Eval on signed integers.
func Eval(op ir.Op, result, operand ir.Type, a, b int64) int64 {
	return ir.Signed(result, ir.Eval(op, result, operand, uint64(a)&operand.Ones(), uint64(b)&operand.Ones(), 0))
}
