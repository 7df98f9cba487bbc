package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// polish undoes the sharing that costs more than it saves, once nothing will merge values again.
func polish(f *ir.Func) {
	repeatInColdBlocks(f)
	repeatTests(f)
	extendAsRead(f)
	f.Cleanup()
}

// repeatInColdBlocks gives each cold block its own copy of the values that only cold blocks use. Shared, they would
// sit on the usual path.
func repeatInColdBlocks(f *ir.Func) {
	needed := make([]bool, f.NumValues())
	var work []*ir.Value
	need := func(v *ir.Value) {
		if !needed[v.ID] && (v.Op == ir.OpPhi || v.Block == nil || !v.Block.Cold) {
			needed[v.ID], work = true, append(work, v)
		}
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Effect() != ir.Pure {
				need(v)
			}
		}
		if !b.Cold && b.Cond != nil {
			need(b.Cond)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, arg := range v.Args {
			need(arg)
		}
	}
	for _, b := range f.Blocks {
		if b.Cold {
			repeatIn(b, needed)
		}
	}
}

// maxRepeated bounds how far back a cold block works out again what it needs.
const maxRepeated = 6

func repeatIn(b *ir.Block, needed []bool) {
	var copies map[*ir.Value]*ir.Value
	var own func(v *ir.Value, depth int) *ir.Value
	own = func(v *ir.Value, depth int) *ir.Value {
		if v.Block == nil || v.Block.Cold || needed[v.ID] && !isScalarTest(v) || v.Effect() != ir.Pure || depth == 0 {
			return v
		}
		if copies[v] == nil {
			clone := b.Func.CopyValue(v)
			for i, arg := range clone.Args {
				clone.Args[i] = own(arg, depth-1)
			}
			if copies == nil {
				copies = map[*ir.Value]*ir.Value{}
			}
			copies[v] = b.Append(clone)
		}
		return copies[v]
	}
	values := b.Values
	b.Values = make([]*ir.Value, 0, len(values))
	for _, v := range values {
		for i, arg := range v.Args {
			if v.Op != ir.OpPhi {
				v.Args[i] = own(arg, maxRepeated)
			}
		}
		b.Append(v)
	}
	if b.Cond != nil {
		b.Cond = own(b.Cond, maxRepeated)
	}
}

func isScalarTest(v *ir.Value) bool {
	return v.Op.Info().Class == ir.IntCompare && v.Lanes == 0 && v.Args[1].IsConst()
}

// repeatTests makes each branch do its own test, which is as quick as keeping the answer and testing that.
func repeatTests(f *ir.Func) {
	for _, b := range f.Blocks {
		if cond := b.Cond; cond != nil && cond.Block != b && cond.Block != nil {
			if isScalarTest(cond) || cond.Op == ir.OpAny || cond.Op == ir.OpAll {
				b.Cond = b.Append(f.CopyValue(cond))
			}
		}
	}
}

// extendAsRead leaves the extension of a loaded index as the load's only user, so that one instruction can do both.
// The other users take the low half of that, which is free.
func extendAsRead(f *ir.Func) {
	for _, b := range f.Blocks {
		for i := 0; i+1 < len(b.Values); i++ {
			narrow, wide := b.Values[i], b.Values[i+1]
			if narrow.Op != ir.OpRead || narrow.Lanes != 0 || narrow.Flags != 0 || wide.Op != ir.OpSExt || wide.Args[0] != narrow {
				continue
			}
			read := f.CopyValue(narrow)
			read.Block, wide.Args[0] = b, read
			narrow.Op, narrow.Mem, narrow.Scale, narrow.Imm = ir.OpTrunc, ir.MemNone, 0, 0
			narrow.SetArgs(wide)
			b.Values = slices.Replace(b.Values, i, i+2, read, wide, narrow)
		}
	}
}
