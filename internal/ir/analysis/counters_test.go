package analysis

import (
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/testkit/sample"
)

// countedLoop is a loop with one counter and one test, whose numbers are constants or lie in short intervals.
type countedLoop struct {
	*ir.Builder
	random  *rand.Rand
	inputs  map[*ir.Value]uint64
	counter *ir.Value
	goesOn  uint64 // what the test gives while the loop goes on
}

func (l *countedLoop) about(t ir.Type, n int64) *ir.Value {
	if l.random.IntN(3) > 0 {
		return l.Int(t, n)
	}
	input := l.Input(t, ir.Input{Kind: ir.InputValue})
	l.inputs[input] = l.random.Uint64() & t.Ones()
	return l.Op(ir.OpAdd, l.Op(ir.OpAnd, input, l.Int(t, sample.Pick[int64](l.random, 1, 3, 63))), l.Int(t, n))
}

func newCountedLoop(random *rand.Rand) *countedLoop {
	f := &ir.Func{Stage: ir.StageCore}
	l := &countedLoop{Builder: ir.NewBuilder(f.NewBlock()), random: random, inputs: map[*ir.Value]uint64{},
		goesOn: random.Uint64N(2)}
	t := sample.Pick(random, sample.IntTypes...)
	first := sample.Int(random, t)
	start, bound := l.about(t, first), l.about(t, sample.Pick(random, sample.Int(random, t), first+random.Int64N(41)-20))
	step, lead := l.about(t, sample.Pick(random, 1, -1, 2, sample.Int(random, t))),
		l.about(t, sample.Pick(random, 1, sample.Int(random, t)))
	wide := t == ir.I32 && random.IntN(4) == 0
	if wide {
		bound = l.Op(ir.OpAdd, l.Emit(ir.OpSExt, ir.I64, bound),
			l.Int(ir.I64, sample.Pick[int64](random, 0, 0, 1<<32, -1<<32)))
	}
	header, latch, exit := f.NewBlock(), f.NewBlock(), f.NewBlock()
	l.Block.JumpTo(header)
	l.Block = header
	l.counter = l.Emit(ir.OpPhi, t, start, start)
	next := l.Op(sample.Pick(random, ir.OpAdd, ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShrS, ir.OpShrU, ir.OpDivS,
		ir.OpDivU), l.counter, step)
	l.counter.Args[1] = next
	tested := sample.Pick(random, l.counter, next, l.Op(ir.OpAdd, l.counter, lead))
	if wide {
		tested = l.Emit(ir.OpSExt, ir.I64, tested)
	}
	if random.IntN(2) == 0 {
		tested, bound = bound, tested
	}
	targets := [2]*ir.Block{exit, latch}
	header.BranchTo(l.Op(sample.Pick(random, sample.Comparisons...), tested, bound), targets[l.goesOn],
		targets[1-l.goesOn])
	latch.JumpTo(header)
	exit.ReturnWith()
	return l
}

func TestCountersStayInTheirIntervals(t *testing.T) {
	const loops, iterations = 20_000, 60
	bounded := 0
	for seed := range uint64(loops) {
		l := newCountedLoop(rand.New(rand.NewPCG(seed, 1)))
		r := WalkRanges(l.Func, build.Normalize(l.Func), &Facts{}, func(*Ranges, *ir.Value) {})
		s, trips := r.At(l.counter), r.trips[0]
		if trips != 0 {
			bounded++
		}
		next := l.counter.Args[0]
		for iteration := range uint64(iterations) {
			l.inputs[l.counter], _ = Evaluate(next, l.inputs, 8)
			if n := ir.Signed(l.counter.Type, l.inputs[l.counter]); !Exactly(n).Within(s) || trips != 0 && iteration >= trips {
				t.Fatalf("seed %d: iteration %d has %d, against %d trips within %v\n%v", seed, iteration, n, trips, s, l.Func)
			}
			if test, _ := Evaluate(l.counter.Block.Cond, l.inputs, 8); test != l.goesOn {
				break
			}
			next = l.counter.Args[1]
		}
	}
	if bounded < loops/20 {
		t.Errorf("only %d of %d loops were bounded", bounded, loops)
	}
}
