package opt

import (
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/testkit/sample"
)

func TestCheaperOperationsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 1))
	for range 300_000 {
		op, result := sample.Pick(random, sample.BinaryOps...), ir.I64
		if random.IntN(4) == 0 {
			op, result = sample.Pick(random, sample.Comparisons...), ir.Bool
		}
		a, x := randomInterval(random)
		b, y := randomInterval(random)
		want := sample.Eval(op, result, ir.I64, x, y)
		v := &ir.Value{Op: op, Args: []*ir.Value{{Imm: uint64(x)}, {Imm: uint64(y)}}}
		if same := unchangedArg(v, a, b); same != nil && same.Int() != want {
			t.Fatalf("%v of %d in %v and %d in %v is %d, not %d", op, x, a, y, b, want, same.Int())
		}
		if a.Lo >= 0 && b.Lo >= 0 && sample.Eval(onNonNegatives(op), result, ir.I64, x, y) != want {
			t.Fatalf("%v and %v differ on %d and %d", op, onNonNegatives(op), x, y)
		}
		if a.Within(analysis.Narrow) && b.Within(analysis.Narrow) && fitsIn32Bits(op, a, b) &&
			sample.Eval(op, min(result, ir.I32), ir.I32, x, y) != want {
			t.Fatalf("%v of %d and %d differs in 32 bits", op, x, y)
		}
	}
}

// randomInterval returns an interval and a number in it, which is often at one end.
func randomInterval(random *rand.Rand) (analysis.Interval, int64) {
	n := sample.Int(random, ir.I64)
	s := analysis.Exactly(n)
	for range random.IntN(3) {
		end := sample.Int(random, ir.I64)
		s.Lo, s.Hi = min(s.Lo, end), max(s.Hi, end)
	}
	return s, n
}
