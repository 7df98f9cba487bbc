package analysis

import (
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/testkit/sample"
)

// randomInterval returns an interval and a number in it, which is often at one end.
func randomInterval(random *rand.Rand, t ir.Type) (Interval, int64) {
	if t == ir.Bool {
		n := random.Int64N(2)
		return sample.Pick(random, Exactly(n), anyOf(t)), n
	}
	n := sample.Int(random, t)
	s := Exactly(n)
	for range random.IntN(3) {
		s = s.union(Exactly(sample.Int(random, t)))
	}
	return s, n
}

func TestIntervalsHoldEveryResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	try := func(result, operand ir.Type, ops ...ir.Op) {
		for _, op := range ops {
			for range 10_000 {
				a, x := randomInterval(random, operand)
				b, y := randomInterval(random, operand)
				if op.Info().Args == 1 {
					b, y = Exactly(0), 0
				}
				if s, got := intervalOf(op, result, a, b), sample.Eval(op, result, operand, x, y); !Exactly(got).Within(s) {
					t.Fatalf("%v %v of %d in %v and %d in %v is %d, outside %v", operand, op, x, a, y, b, got, s)
				}
			}
		}
	}
	for _, typ := range sample.IntTypes {
		try(typ, typ, sample.BinaryOps...)
		try(typ, typ, sample.UnaryOps...)
		try(ir.Bool, typ, sample.Comparisons...)
	}
	try(ir.I32, ir.I32, ir.OpSExt8, ir.OpSExt16)
	try(ir.I64, ir.I32, ir.OpSExt, ir.OpZExt)
	try(ir.I32, ir.I64, ir.OpTrunc)
	try(ir.Bool, ir.Bool, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpNot, ir.OpEq, ir.OpNe)
}

func TestNarrowingKeepsWhatPassesTheTest(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	for range 300_000 {
		typ, op := sample.Pick(random, sample.IntTypes...), sample.Pick(random, sample.Comparisons...)
		a, x := randomInterval(random, typ)
		b, y := randomInterval(random, typ)
		if c, d := given(op, a, b); sample.Eval(op, ir.Bool, typ, x, y) == 1 &&
			(!Exactly(x).Within(c) || !Exactly(y).Within(d)) {
			t.Fatalf("%v %v holds for %d in %v and %d in %v, but leaves %v and %v", typ, op, x, a, y, b, c, d)
		}
		if zeros := uint8(random.IntN(40)); x&(1<<zeros-1) == 0 && !Exactly(x).Within(a.aligned(zeros)) {
			t.Fatalf("%v aligned to %d bits loses %d", a, zeros, x)
		}
	}
}
