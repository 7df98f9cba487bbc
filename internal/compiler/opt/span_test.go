package opt

import (
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/ir"
)

var (
	intTypes    = []ir.Type{ir.I32, ir.I64}
	comparisons = []ir.Op{ir.OpEq, ir.OpNe, ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU}
	divisions   = []ir.Op{ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU}
	unaryOps    = []ir.Op{ir.OpNot, ir.OpAbs, ir.OpClz, ir.OpPopcount}
	binaryOps   = append([]ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpMulHiS, ir.OpMulHiU, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl,
		ir.OpShrS, ir.OpShrU, ir.OpRotl, ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU}, divisions...)
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// edgyInt is mostly near zero or near a power of two, where rules break.
func edgyInt(random *rand.Rand, t ir.Type) int64 {
	n := random.Int64N(7) - 3
	switch random.IntN(6) {
	case 0:
		n += random.Int64N(70)
	case 1:
		n += int64(t.SignBit())
	case 2:
		n += pick[int64](random, 1, -1) << random.Int64N(width(t))
	case 3:
		n = int64(random.Uint64()) >> random.IntN(64)
	}
	return ir.Signed(t, uint64(n))
}

// randomSpan returns a span and a number in it, which is often at one end.
func randomSpan(random *rand.Rand, t ir.Type) (span, int64) {
	if t == ir.Bool {
		n := random.Int64N(2)
		return pick(random, exactly(n), anyOf(t)), n
	}
	n := edgyInt(random, t)
	s := exactly(n)
	for range random.IntN(3) {
		s = s.union(exactly(edgyInt(random, t)))
	}
	return s, n
}

func evalInts(op ir.Op, result, operand ir.Type, a, b int64) int64 {
	return ir.Signed(result, ir.Eval(op, result, operand, uint64(a)&operand.Ones(), uint64(b)&operand.Ones(), 0))
}

func TestSpansHoldEveryResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	try := func(result, operand ir.Type, ops ...ir.Op) {
		for _, op := range ops {
			for range 10_000 {
				a, x := randomSpan(random, operand)
				b, y := randomSpan(random, operand)
				if op.Info().Args == 1 {
					b, y = exactly(0), 0
				}
				if s, got := spanOf(op, result, a, b), evalInts(op, result, operand, x, y); !exactly(got).within(s) {
					t.Fatalf("%v %v of %d in %v and %d in %v is %d, outside %v", operand, op, x, a, y, b, got, s)
				}
			}
		}
	}
	for _, typ := range intTypes {
		try(typ, typ, binaryOps...)
		try(typ, typ, unaryOps...)
		try(ir.Bool, typ, comparisons...)
	}
	try(ir.I32, ir.I32, ir.OpSExt8, ir.OpSExt16)
	try(ir.I64, ir.I32, ir.OpSExt, ir.OpZExt)
	try(ir.I32, ir.I64, ir.OpTrunc)
	try(ir.Bool, ir.Bool, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpNot, ir.OpEq, ir.OpNe)
}

func TestNarrowingKeepsWhatPassesTheTest(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	for range 300_000 {
		typ, op := pick(random, intTypes...), pick(random, comparisons...)
		a, x := randomSpan(random, typ)
		b, y := randomSpan(random, typ)
		if c, d := given(op, a, b); evalInts(op, ir.Bool, typ, x, y) == 1 && (!exactly(x).within(c) || !exactly(y).within(d)) {
			t.Fatalf("%v %v holds for %d in %v and %d in %v, but leaves %v and %v", typ, op, x, a, y, b, c, d)
		}
		if zeros := uint8(random.IntN(40)); x&(1<<zeros-1) == 0 && !exactly(x).within(a.aligned(zeros)) {
			t.Fatalf("%v aligned to %d bits loses %d", a, zeros, x)
		}
	}
}

func TestCheaperOperationsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 1))
	for range 300_000 {
		op, result := pick(random, binaryOps...), ir.I64
		if random.IntN(4) == 0 {
			op, result = pick(random, comparisons...), ir.Bool
		}
		a, x := randomSpan(random, ir.I64)
		b, y := randomSpan(random, ir.I64)
		want := evalInts(op, result, ir.I64, x, y)
		v := &ir.Value{Op: op, Args: []*ir.Value{{Imm: uint64(x)}, {Imm: uint64(y)}}}
		if same := unchangedArg(v, a, b); same != nil && same.Int() != want {
			t.Fatalf("%v of %d in %v and %d in %v is %d, not %d", op, x, a, y, b, want, same.Int())
		}
		if a.lo >= 0 && b.lo >= 0 && evalInts(onNaturals(op), result, ir.I64, x, y) != want {
			t.Fatalf("%v and %v differ on %d and %d", op, onNaturals(op), x, y)
		}
		if a.within(narrow) && b.within(narrow) && worksOnHalves(op, a, b) && evalInts(op, min(result, ir.I32), ir.I32, x, y) != want {
			t.Fatalf("%v of %d and %d differs in 32 bits", op, x, y)
		}
	}
}
