package spirv

// Copies of memory. They go scalar by scalar where the type can be told, so that a struct in private memory can be
// taken apart later, and the pointers in it stay pointers.

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxUnrolledBytes is the size from which a copy is a loop.
const maxUnrolledBytes = 1024

// piece is adjacent elements of a copy.
type piece struct {
	offset  int64
	mem     ir.Mem
	count   int
	isVague bool // it may be padding, or hold parts of several fields or of a union's other members
}

func (p piece) end() int64 { return p.offset + int64(p.count*p.mem.Bytes()) }

func (f *function) copyMemory(in instruction) {
	to, from := f.scalarOf(pointerKind, in, 0), f.scalarOf(pointerKind, in, 1)
	size, next := f.Int(ir.I64, to.pointee().size), 2
	if in.op == opCopyMemorySized {
		size, next = f.index(longType, false, in, 2).parts[0], 3
	}
	a := accessOf(in, next)
	if a.align != 0 && in.word(next) < 4 && len(in.words) > next+2 { // the source has operands of its own
		source := accessOf(in, next+2)
		a.align, a.flags = min(a.align, cmp.Or(source.align, a.align)), a.flags|source.flags
	}
	a.align = cmp.Or(a.align, min(to.pointee().align, from.pointee().align))
	f.copy(to, from, size, a)
}

func (f *function) copyWhole(to, from value) {
	f.copy(to, from, f.Int(ir.I64, to.pointee().size), access{align: 1})
}

func (f *function) copy(to, from value, size *ir.Value, a access) {
	if !size.IsConst() {
		f.copyInLoop(to.parts[0], from.parts[0], size, 1, a)
		return
	}
	within := to.container()
	if other := from.container(); worth(other, size.Int()) > worth(within, size.Int()) {
		within = other
	}
	if size.Imm > maxUnrolledBytes {
		unit := min(size.Int()&-size.Int(), 4)
		if within.hasPointer && size.Imm%8 == 0 {
			unit = 8
		}
		f.copyInLoop(to.parts[0], from.parts[0], f.opImm(ir.OpDivU, size, unit), max(unit, 1), a)
		return
	}
	for _, p := range f.piecesOf(within, size.Int(), a.align) {
		a := a.at(p.offset, int64(p.mem.Bytes()))
		if a.mayBePadding = p.isVague; a.mayBePadding && p.mem != ir.MemPtr {
			a.grain = 1
		}
		f.write(p.mem, f.read(p.mem, p.count, f.offset(from.parts[0], p.offset), a), f.offset(to.parts[0], p.offset), a)
	}
}

// mayCopyPadding reports whether a store may be a piece of a struct's copy, which optimisers cut into integers, that
// has padding in it.
func (f *function) mayCopyPadding(pointer, v value) bool {
	within := pointer.container()
	if v.kind != intKind || within.kind != structKind || v.size == 1 && v.parts[0].Op != ir.OpLoad {
		return false
	}
	return slices.ContainsFunc(f.piecesOf(within, v.size, 1), func(p piece) bool { return p.isVague })
}

// worth says how well a type describes the bytes of a copy.
func worth(within field, size int64) (score int) {
	for _, holds := range []bool{within.size-within.offset >= size, within.innermost().size > 1, within.hasPointer} {
		if !holds {
			break
		}
		score++
	}
	return score
}

// piecesOf covers the bytes of a copy with the scalars that lie wholly inside them, and the rest with words.
func (f *function) piecesOf(within field, size, align int64) (pieces []piece) {
	done := int64(0)
	add := func(p piece) {
		if n := len(pieces) - 1; n >= 0 && pieces[n].mem == p.mem && pieces[n].isVague == p.isVague && p.mem != ir.MemPtr {
			pieces[n].count++
		} else {
			pieces = append(pieces, p)
		}
		done = p.end()
	}
	fill := func(end int64) {
		widest := int64(4)
		if align >= 8 && worth(within, size) < 2 { // it may be a pointer
			widest = 8
		}
		for done < end {
			bytes := min(widest, cmp.Or(done&-done, widest), powerOfTwoFrom(end-done+1)/2)
			add(piece{done, wordOf(bytes), 1, true})
		}
	}
	var walk func(t *typ, offset int64, inUnion bool)
	walk = func(t *typ, offset int64, inUnion bool) {
		switch f.spend(1); {
		case t.count == 0 || offset >= size || offset+t.size <= 0:
		case t.elem != nil:
			for i := max(-offset/t.elem.size, 0); i < t.length && offset+i*t.elem.size < size; i++ {
				walk(t.elem, offset+i*t.elem.size, inUnion)
			}
		case t.kind == structKind:
			for _, member := range t.fields {
				walk(member.typ, offset+member.offset, inUnion || strings.HasPrefix(t.name, "union."))
			}
		case offset >= 0 && offset+t.size <= size && t.size > 1: // Compilers spell padding as bytes.
			fill(offset)
			add(piece{offset, t.mem(), 1, inUnion})
		}
	}
	for offset := -within.offset; offset < size && within.size > 1; offset += within.size { // as one of an array
		walk(within.typ, offset, false)
	}
	fill(size)
	return pieces
}

func (f *function) copyInLoop(to, from, count *ir.Value, unit int64, a access) {
	base, offset := splitAddress(from)
	object, isObject := base.Aux.(*ir.Object)
	clears := isObject && object.Space == ir.Constant && !object.IsParam && object.Data == nil && offset == 0 &&
		count.IsConst() && count.Imm <= uint64(object.Size/unit)
	if count.IsConst() && count.Imm <= math.MaxInt32 {
		count = f.Const(ir.I32, count.Imm)
	}
	mem, a := wordOf(unit), a.at(0, unit)
	a.grain, a.mayBePadding = 1, true
	f.countedLoop(count, func(i *ir.Value) {
		if i.Type == ir.I32 {
			i = build.Convert(f.Builder, ir.OpSExt, ir.I64, i)
		}
		values := one(f.Const(mem.Type(), 0))
		if !clears {
			values = f.read(mem, 1, f.step(from, i, unit), a)
		}
		f.write(mem, values, f.step(to, i, unit), a)
	})
}
