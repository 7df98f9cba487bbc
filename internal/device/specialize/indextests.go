package specialize

// A failed index test ends its work-item, so the barriers after it may not be uniform, and they then cost many times as
// much. Code for one size has no such test. For code that reads its sizes at run time, each launch tries the tests on
// the bounds of its ids, and gets a variant without those that must pass.

import (
	"math"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

const (
	maxIndexTests = 64 // each has a bit in a launch's description
	maxTermDepth  = 8
)

// term is an expression in ids, inputs and constants.
type term struct {
	Op   ir.Op
	Type ir.Type
	Imm  uint64
	Args []term
}

// indexTests returns the blocks that end in such a comparison of terms, with the comparisons.
func indexTests(f *ir.Func) (blocks []*ir.Block, tests []term) {
	if !ir.Contains(f.Blocks, ir.OpBarrier, ir.OpSubGroupBarrier) {
		return nil, nil
	}
	for _, b := range f.Blocks {
		if b.Kind != ir.Branch || !b.Succs[1].Cold || b.Cond.Op != ir.OpLtU && b.Cond.Op != ir.OpLeU {
			continue
		}
		if operands, ok := termsOf(b.Cond.Args, maxTermDepth); ok && len(tests) < maxIndexTests {
			blocks, tests = append(blocks, b), append(tests, term{Op: b.Cond.Op, Args: operands})
		}
	}
	return blocks, tests
}

func termsOf(values []*ir.Value, depth int) (terms []term, ok bool) {
	for _, v := range values {
		t := term{Op: v.Op, Type: v.Type, Imm: v.Imm}
		switch v.Op {
		case ir.OpConst, ir.OpInput, ir.OpGlobalID, ir.OpLocalID, ir.OpGroupID:
			ok = true
		case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpSExt, ir.OpTrunc:
			if ok = depth > 0; ok {
				t.Args, ok = termsOf(v.Args, depth-1)
			}
		default:
			ok = false
		}
		if !ok {
			return nil, false
		}
		terms = append(terms, t)
	}
	return terms, true
}

// passedTests has a bit for each of the family's index tests that every work-item of a launch must pass.
func (f *family) passedTests(l *launch.Launch) (passed uint64) {
	for i := range f.IndexTests {
		test := &f.IndexTests[i]
		least, index, ok := test.Args[0].bounds(f.kernel, l)
		if !ok || least < 0 {
			continue
		}
		if limit, _, ok := test.Args[1].bounds(f.kernel, l); ok && (index < limit || index == limit && test.Op == ir.OpLeU) {
			passed |= 1 << i
		}
	}
	return passed
}

// bounds gives a term's least and greatest values in a launch, provided that it and all its parts fit in 32 bits.
// Nothing in it can wrap then, whatever its type.
func (t *term) bounds(kernel *ir.Kernel, l *launch.Launch) (lo, hi int64, ok bool) {
	var los, his [2]int64
	for i := range t.Args {
		if los[i], his[i], ok = t.Args[i].bounds(kernel, l); !ok {
			return 0, 0, false
		}
	}
	switch t.Op {
	case ir.OpConst:
		lo = ir.Signed(t.Type, t.Imm)
		hi = lo
	case ir.OpInput:
		lo = ir.Signed(t.Type, l.Input(kernel, ir.UnpackInput(t.Imm)))
		hi = lo
	case ir.OpGlobalID:
		lo = int64(l.Offset[t.Imm])
		hi = lo + int64(l.Global[t.Imm]) - 1
	case ir.OpLocalID:
		hi = int64(l.Local[t.Imm]) - 1
	case ir.OpGroupID:
		hi = int64(l.Global[t.Imm]/l.Local[t.Imm]) - 1
	case ir.OpAdd:
		lo, hi = los[0]+los[1], his[0]+his[1]
	case ir.OpSub:
		lo, hi = los[0]-his[1], his[0]-los[1]
	case ir.OpMul:
		a, b, c, d := los[0]*los[1], los[0]*his[1], his[0]*los[1], his[0]*his[1]
		lo, hi = min(a, b, c, d), max(a, b, c, d)
	default: // a conversion
		lo, hi = los[0], his[0]
	}
	return lo, hi, math.MinInt32 <= lo && lo <= hi && hi <= math.MaxInt32
}

// removeIndexTests takes the tests that have a bit in passed out of a copy of the family's function.
func removeIndexTests(f *ir.Func, passed uint64) {
	if passed == 0 {
		return
	}
	blocks, _ := indexTests(f)
	for i, b := range blocks {
		if passed>>i&1 != 0 {
			b.Cond = f.Const(ir.Bool, 1)
		}
	}
}
