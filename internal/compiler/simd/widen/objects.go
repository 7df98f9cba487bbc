package widen

import (
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// objects turns an object and an offset into an address, and builds the scalar tests that bytes lie in an object.
type objects struct {
	*builder
	frame *frame.Layout
	facts *analysis.Facts
}

// input builds one of the launch's numbers.
func (o *objects) input(t ir.Type, in ir.Input) *ir.Value {
	if value, known := o.facts.Inputs[in]; known {
		return o.Const(t, value)
	}
	return o.Make(ir.OpFixed, t, 0, uint64(o.frame.Input(in)))
}

// start is the address of an object's first byte.
func (o *objects) start(object *ir.Object) address {
	size, _ := o.facts.Size(object)
	at := o.frame.Place(object, size)
	if frame.Holds(object) {
		return o.inFrame(at)
	}
	return address{o.Make(ir.OpFixed, ir.I64, 0, uint64(at)), o.Int(ir.I64, 0), 1, 0}
}

// address is the address at a scalar offset in an object.
func (o *objects) address(object *ir.Object, offset *ir.Value) address {
	root, constant := match.PlusConstant(offset)
	a := o.start(object).plus(constant)
	if root == nil {
		return a
	}
	if root.Op == ir.OpAdd {
		// The folder puts the older term first, and that is the likelier to be loop-invariant.
		a.base, root = o.Op(ir.OpAdd, a.base, root.Args[0]), root.Args[1]
	}
	if root.Op == ir.OpSExt && root.Flags&ir.Narrow != 0 {
		if x, scale := splitScale(root.Args[0]); scale > 1 && x.IsBitField() {
			root = o.With(ir.OpMul, o.Widen(x), int64(scale))
		}
	}
	a.index, a.scale = splitScale(root)
	return a
}

// splitScale splits v into x * scale, for a scale that an address can have.
func splitScale(v *ir.Value) (x *ir.Value, scale uint8) {
	if v.Op == ir.OpMul && v.Args[1].IsConst() {
		if factor := v.Args[1].Imm; factor == 2 || factor == 4 || factor == 8 {
			return v.Args[0], uint8(factor)
		}
	}
	return v, 1
}

// limit is the number of offsets at which so many bytes fit in an object. An offset is in bounds if it is below that.
func (o *objects) limit(object *ir.Object, bytes int64) *ir.Value {
	size := o.Int(ir.I64, object.Size)
	if object.IsParam {
		size = o.input(ir.I64, ir.Input{Kind: ir.InputSize, Index: uint16(object.Param)})
	}
	return o.With(ir.OpMaxS, o.With(ir.OpAdd, size, 1-bytes), 0)
}

// padding is how far outside an object it is harmless to read.
func (o *objects) padding(object *ir.Object) int64 {
	if frame.Holds(object) {
		return frame.Padding
	}
	return int64(o.facts.Buffers[object.Param].Slack)
}

// isSmall reports whether an object has under 2^30 bytes, so that its offsets fit in 32 bits.
func (o *objects) isSmall(object *ir.Object) bool {
	return frame.Holds(object) || o.facts.Buffers[object.Param].Small
}

// interval is the integers from root+least to root+most. A nil root is zero.
type interval struct {
	root        *ir.Value
	least, most int64
}

// cover returns intervals that hold first+least to first+most for each of firsts. Neighbours in the list that differ
// only by a constant share one interval.
func cover(firsts []*ir.Value, least, most int64) (all []interval) {
	for _, first := range firsts {
		root, constant := match.PlusConstant(first)
		if last := len(all) - 1; last >= 0 && all[last].root == root {
			all[last].least, all[last].most = min(all[last].least, constant+least), max(all[last].most, constant+most)
		} else {
			all = append(all, interval{root, constant + least, constant + most})
		}
	}
	return all
}

func (i interval) span() int64 { return i.most - i.least }

// lowest builds the interval's first integer.
func (i interval) lowest(b *builder, t ir.Type) *ir.Value {
	if i.root == nil {
		return b.Int(t, i.least)
	}
	return b.With(ir.OpAdd, i.root, i.least)
}

// inBounds returns the tests that intervals of offsets lie in an object.
func (o *objects) inBounds(object *ir.Object, touched []interval) []*ir.Value {
	return tabulate(len(touched), func(i int) *ir.Value {
		lowest, limit := touched[i].lowest(o.builder, ir.I64), o.limit(object, touched[i].span()+1)
		if index, unit, constant := match.ScaledIndex(lowest); index != nil && constant%unit == 0 {
			// Counted in elements, the test needs no multiplication, which the address gets from its scale.
			lowest, limit = o.With(ir.OpAdd, index, constant/unit), o.With(ir.OpDivU, o.With(ir.OpAdd, limit, unit-1), unit)
		}
		return o.Op(ir.OpLtU, lowest, limit)
	})
}

// smallestPage divides the size of a page on every system.
const smallestPage = 4096

// readable returns tests under which intervals of offsets can be read without a crash, given that the valid access of
// an active lane lies in one of them. In memory of no known size, that is if none crosses into another page.
func (o *objects) readable(object *ir.Object, touched []interval) (tests []*ir.Value) {
	if !o.facts.IsUnbounded(object) {
		return o.inBounds(object, touched)
	}
	for _, i := range touched {
		inPage := o.With(ir.OpAnd, i.lowest(o.builder, ir.I64), smallestPage-1)
		tests = append(tests, o.With(ir.OpLtS, inPage, smallestPage-i.span()))
	}
	if len(touched) > 1 {
		tests = append(tests, o.all(o.active))
	}
	return tests
}

// withinPadding reports whether intervals of offsets can be read with no test, given that the valid access of an active
// lane lies in one of them.
func (o *objects) withinPadding(access *ir.Access, touched []interval) bool {
	return len(touched) == 1 && touched[0].span() <= o.padding(access.Object)+access.Margin
}
