package build

import "github.com/kiln/kiln/internal/ir"

// Replace is Rewrite for a pass that replaces single operations. For each value, each either reports false, to keep it,
// or builds what is to stand in its place and returns the results: a load's elements, or none for a store.
func Replace(f *ir.Func, each func(b *ir.Builder, v *ir.Value) (results []*ir.Value, replaced bool)) (changed bool) {
	tuples := map[*ir.Value][]*ir.Value{}
	Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		if v.Op == ir.OpExtract && tuples[v.Args[0]] != nil {
			v.ReplaceWith(tuples[v.Args[0]][v.Imm])
			return
		}
		results, replaced := each(b, v)
		switch {
		case !replaced:
			b.Block.Append(v)
		case v.Type == ir.Tuple:
			tuples[v] = results
		case results != nil:
			v.ReplaceWith(results[0])
		}
		changed = changed || replaced
	})
	return changed
}

// Rematerialise gives b its own copies of the pure values that it uses and that chosen picks, and likewise of their
// arguments. The depth is 0 for a value that b uses itself. What b's phis use is left alone.
func Rematerialise(b *ir.Block, chosen func(v *ir.Value, depth int) bool) {
	copies := map[*ir.Value]*ir.Value{}
	var own func(v *ir.Value, depth int) *ir.Value
	own = func(v *ir.Value, depth int) *ir.Value {
		if v.Block == nil || v.Effect() != ir.Pure || !chosen(v, depth) {
			return v
		}
		if copies[v] == nil {
			clone := b.Func.CopyValue(v)
			for i, arg := range clone.Args {
				clone.Args[i] = own(arg, depth+1)
			}
			copies[v] = b.Append(clone)
		}
		return copies[v]
	}
	values := b.Values
	b.Values = make([]*ir.Value, 0, len(values))
	for _, v := range values {
		for i := 0; i < len(v.Args) && v.Op != ir.OpPhi; i++ {
			v.Args[i] = own(v.Args[i], 0)
		}
		b.Append(v)
	}
	if b.Cond != nil {
		b.Cond = own(b.Cond, 0)
	}
}

// ResizeNarrow gives the type t to an integer that keeps the promise of ir.Narrow.
func ResizeNarrow(b *ir.Builder, t ir.Type, x *ir.Value) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case t == ir.I32:
		return b.Emit(ir.OpTrunc, t, x)
	}
	wide := b.Emit(ir.OpSExt, t, x)
	wide.Flags = ir.Narrow
	return wide
}

// LowElement builds what a load would give, from a word that has the element in its low bits.
func LowElement(b *ir.Builder, mem ir.Mem, word *ir.Value) *ir.Value {
	switch mem {
	case ir.MemS8:
		return Arith(b, ir.OpSExt8, word)
	case ir.MemS16:
		return Arith(b, ir.OpSExt16, word)
	case ir.MemU8, ir.MemU16:
		return ArithImm(b, ir.OpAnd, word, 1<<(8*mem.Bytes())-1)
	}
	return word
}
