package analysis

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/testkit/sample"
)

// randomExpressions builds integers from two ids, constants and inputs. It returns them, and the inputs' values.
func randomExpressions(random *rand.Rand) (all []*ir.Value, inputs map[*ir.Value]uint64) {
	b := ir.NewBuilder((&ir.Func{Stage: ir.StageCore}).NewBlock())
	inputs = map[*ir.Value]uint64{}
	all = []*ir.Value{b.EmitImm(ir.OpLocalID, ir.I32, 0), b.EmitImm(ir.OpLocalID, ir.I64, 1)}
	operand := func(t ir.Type) *ir.Value {
		if v := sample.Pick(random, all...); v.Type == t && random.IntN(2) == 0 {
			return v
		}
		if random.IntN(6) > 0 {
			return b.Int(t, sample.Int(random, t))
		}
		input := b.Input(t, ir.Input{Kind: ir.InputValue})
		inputs[input] = uint64(sample.Int(random, t)) & t.Ones()
		return input
	}
	for range 8 {
		x := sample.Pick(random, all[max(0, len(all)-3):]...)
		op := sample.Pick(random, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, sample.Pick(random, sample.BinaryOps...))
		switch choice := random.IntN(10); {
		case choice < 2 && x.Type == ir.I64:
			x = b.Emit(ir.OpTrunc, ir.I32, x)
		case choice < 3 && x.Type == ir.I32:
			x = b.Emit(sample.Pick(random, ir.OpSExt, ir.OpZExt), ir.I64, x)
		case choice < 4:
			x = b.Op(sample.Pick(random, sample.UnaryOps...), x)
		case choice < 6:
			x = b.Op(op, operand(x.Type), x)
		default:
			x = b.Op(op, x, operand(x.Type))
		}
		all = append(all, x)
	}
	return all, inputs
}

func TestAffineFormsAgreeWithBruteForce(t *testing.T) {
	var exact, symbolic, narrow int
	for seed := range uint64(8000) {
		random := rand.New(rand.NewPCG(seed, 4))
		all, given := randomExpressions(random)
		domain := Domain{random.Int64N(4), random.Int64N(3)}
		eachPoint := func(v *ir.Value, visit func(x, y, value int64)) {
			for x := range domain[0] + 1 {
				for y := range domain[1] + 1 {
					given[all[0]], given[all[1]] = uint64(x), uint64(y)
					bits, _ := Evaluate(v, given, len(all))
					visit(x, y, ir.Signed(v.Type, bits))
				}
			}
		}
		solver := AffineSolver{Domain: domain, Leaf: func(v *ir.Value) (form Affine, ok bool) {
			if v.Op == ir.OpLocalID {
				form.Steps[v.Imm] = 1
				return form, true
			}
			return Invariant, v.Op == ir.OpInput
		}}
		for _, v := range all[2:] {
			if v.Op == ir.OpSExt {
				v.Flags = ir.Narrow
				eachPoint(v, func(_, _, value int64) {
					if value < -1<<30 || value > 1<<30 {
						v.Flags = 0
					}
				})
			}
			form, ok := solver.Of(v)
			if !ok || form.IsInvariant() && !form.Symbolic {
				continue
			}
			bounds, isExact := domain.NoWrap(form, v.Type)
			base := form.Constant
			eachPoint(v, func(x, y, value int64) {
				if form.Symbolic && x == 0 && y == 0 {
					base = value
				}
				sum := big.NewInt(base)
				sum.Add(sum, new(big.Int).Mul(big.NewInt(form.Steps[0]), big.NewInt(x)))
				sum.Add(sum, new(big.Int).Mul(big.NewInt(form.Steps[1]), big.NewInt(y)))
				wrapped := ir.Signed(v.Type, uint64(base+form.Steps[0]*x+form.Steps[1]*y))
				if wrapped != value || isExact && (sum.Cmp(big.NewInt(value)) != 0 || !Exactly(value).Within(bounds)) {
					t.Fatalf("seed %d: %v is %d at (%d, %d), but its form is %+v, exact: %v, in %v\n%v",
						seed, v, value, x, y, form, isExact, bounds, v.Block.Func)
				}
			})
			switch {
			case form.IsInvariant():
			case isExact:
				exact++
			case form.Symbolic && v.Flags != 0:
				narrow++
			case form.Symbolic:
				symbolic++
			}
		}
	}
	if min(exact, symbolic, narrow) < 50 {
		t.Errorf("too few cases: %d exact, %d symbolic, %d narrow", exact, symbolic, narrow)
	}
}
