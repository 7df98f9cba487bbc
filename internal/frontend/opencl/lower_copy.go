package opencl

// Copying and clearing structs and arrays.

import (
	"math"

	"github.com/kiln/kiln/internal/ir"
)

// maxUnrolledLeaves is the most numbers, vectors and pointers that are copied one by one, as opposed to by a loop.
const maxUnrolledLeaves = 64

// maxCopyCost is the most accesses with which a struct is copied field by field, which leaves its padding alone.
// Beyond that it is copied as words.
const maxCopyCost = 1024

func (l *lowerer) copy(to, from place) {
	l.eachLeaf([]place{to, from}, func(leaves []place) { l.store(leaves[0], l.load(leaves[1])) })
}

func (l *lowerer) zero(to place) {
	l.eachLeaf([]place{to}, func(leaves []place) {
		t := leaves[0].typ
		l.store(leaves[0], l.repeat(l.Const(t.valueType(), 0), t.width()))
	})
}

// eachLeaf walks places of one type side by side.
func (l *lowerer) eachLeaf(places []place, visit func([]place)) {
	l.checkSize()
	t := places[0].typ
	word := wordOf(t.plain().alignment())
	switch {
	case t.size() == 0:
	case t.component().kind == kindHalf: // copied as bits, which keeps a NaN's payload
		visit(l.parts(places, vectorOf(typeUshort, t.width()), 0))
	case !t.isAggregate():
		visit(places)
	case t.kind == kindArray && t.leaves() > maxUnrolledLeaves:
		l.eachElement(places, visit)
	case t.kind == kindArray:
		for i := range t.length {
			l.eachLeaf(l.parts(places, t.elem, i*t.elem.size()), visit)
		}
	case t.record.isUnion, t.copyCost() > maxCopyCost:
		words := l.parts(places, arrayOf(word, t.size()/word.size()), 0)
		if t.hasGaps() {
			words[0].padding = 1
		}
		l.eachLeaf(words, visit)
	default:
		for _, f := range t.record.fields {
			l.eachLeaf(l.parts(places, f.typ, f.offset), visit)
		}
	}
}

// copyCost is about how many accesses eachLeaf makes for a t.
func (t *ctype) copyCost() int64 {
	switch {
	case t.leaves() <= maxUnrolledLeaves:
		return t.leaves()
	case t.kind == kindArray:
		return t.innermost().copyCost()
	}
	return min(t.record.copyCost, maxCopyCost+1)
}

func (l *lowerer) parts(places []place, t *ctype, offset int64) []place {
	parts := make([]place, len(places))
	for i, whole := range places {
		parts[i] = l.part(whole, t, offset)
	}
	return parts
}

// eachElement walks arrays in a loop.
func (l *lowerer) eachElement(arrays []place, visit func([]place)) {
	l.At = arrays[0].pos
	elem := arrays[0].typ.innermost()
	l.countedLoop(l.Int(ir.I64, arrays[0].typ.size()/elem.size()), func(index *ir.Value) {
		elements := l.parts(arrays, elem, 0)
		for i := range elements {
			elements[i].address = l.step(elements[i].address, index, elem.size())
		}
		l.eachLeaf(elements, visit)
	})
}

// countedLoop runs body for each I64 index below count. It counts in 32 bits where it can, as a kernel's own loop would.
func (l *lowerer) countedLoop(count *ir.Value, body func(index *ir.Value)) {
	pos, t := l.At, typeUlong
	if count.IsConst() && count.Imm <= math.MaxInt32 {
		t, count = typeInt, l.Const(ir.I32, count.Imm)
	}
	counter, header, inside, done := l.NewVar("", count.Type), l.NewBlock(), l.NewBlock(), l.NewBlock()
	l.Set(counter, l.Int(count.Type, 0))
	l.fallInto(header)
	i := l.Get(counter)
	l.branchOn(l.compare(opLt, t, i, count), inside, done)
	l.Block = inside
	body(l.convertNumber(i, t, typeLong))
	l.Set(counter, l.op(ir.OpAdd, i, l.Int(count.Type, 1)))
	l.closeLoop(header, pos)
	l.Block = done
}
