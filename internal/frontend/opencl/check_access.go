package opencl

// The typing rules of addresses, elements, fields and components.

import (
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// inherited are the qualifiers that a field or component takes from the whole.
const inherited = qualConst | qualVolatile | qualSpace | qualAnySpace

func (p *parser) dereference(x *expr, pos source.Pos) *expr {
	if x.typ.kind == kindArray {
		return p.index(x, p.integer(typeLong, 0, pos), pos)
	}
	if x = p.operand(x); !x.typ.isPointer() {
		p.failf(pos, "'*' needs a pointer, but this is %s", describe(x.typ))
	}
	return p.node(expr{op: exprDeref, typ: x.typ.elem, pos: pos, x: x, lvalue: true})
}

func (p *parser) addressOf(x *expr, pos source.Pos) *expr {
	switch {
	case x.op == exprSwizzle || x.op == exprLane:
		p.failf(pos, "a vector's component has no address; copy it to a variable, or cast the vector's address")
	case !x.lvalue:
		p.failf(pos, "this is a value, not a variable, so it has no address")
	case x.typ.kind == kindImage || x.typ.kind == kindSampler:
		p.failf(pos, "%s has no address", describe(x.typ))
	}
	markEscaping(x)
	return p.node(expr{op: exprAddress, typ: pointerTo(x.typ), pos: pos, x: x})
}

func (p *parser) index(x, index *expr, pos source.Pos) *expr {
	if x.typ.isInteger() && (index.typ.isPointer() || index.typ.kind == kindArray) {
		x, index = index, x
	}
	if index = p.operand(index); !index.typ.isInteger() {
		p.failf(index.pos, "an index must be an integer, but this is %s", describe(index.typ))
	}
	switch x.typ.kind {
	case kindArray:
		return p.node(expr{op: exprElement, typ: x.typ.elem, pos: pos, x: x, y: p.convert(index, typeLong), lvalue: true})
	case kindPointer:
		return p.dereference(p.pointerBinary(opAdd, x, index, pos), pos)
	case kindVector:
		return p.lane(x, index, pos)
	case kindImage:
		p.failf(pos, "an image cannot be indexed; use read_imagef() or write_imagef()")
	}
	p.failf(pos, "only an array, pointer or vector can be indexed, but this is %s", describe(x.typ))
	return nil
}

func (p *parser) lane(x, index *expr, pos source.Pos) *expr {
	if n, ok := p.foldInteger(index); ok && n >= 0 && n < x.typ.length {
		return p.swizzle(x, []uint8{uint8(n)}, pos)
	}
	t := x.typ.elem.qualified(x.typ.quals & inherited)
	return p.node(expr{op: exprLane, typ: t, pos: pos, x: x, y: p.convert(index, typeLong), lvalue: x.lvalue})
}

func (p *parser) member(x *expr, name *token, pos source.Pos) *expr {
	if x.typ.isVector() {
		return p.swizzle(x, p.components(x.typ, name), pos)
	}
	for {
		f := x.typ.fieldAt(p.fieldIndex(x.typ, name))
		t := f.typ.qualified(x.typ.quals & inherited)
		x = p.node(expr{op: exprMember, typ: t, pos: pos, x: x, bits: uint64(f.offset), name: f.name, lvalue: x.lvalue})
		if f.name != "" {
			return x
		}
	}
}

func (t *ctype) fieldAt(index int) *field { return &t.record.fields[index] }

func (p *parser) fieldIndex(t *ctype, name *token) int {
	switch {
	case t.isPointer():
		p.failf(name.Pos, "this is a pointer, so write '->%s', not '.%s'", name.Text, name.Text)
	case t.kind != kindRecord:
		p.failf(name.Pos, "%s is not a struct, union or vector, so it has no %q", describe(t), name.Text)
	case !t.isComplete():
		p.failf(name.Pos, "%s is declared but not defined, so it has no fields", describe(t))
	}
	index, ok := t.record.byName[name.Text]
	if !ok {
		p.failf(name.Pos, "%s has no field %q%s", describe(t), name.Text, didYouMean(name.Text, t.record.appendFieldNames(nil)))
	}
	return index
}

// swizzle picks components. A lane past the end, as in the .hi of a 3-vector, reads zero and ignores writes.
func (p *parser) swizzle(x *expr, lanes []uint8, pos source.Pos) *expr {
	seen, distinct := 0, true
	for _, lane := range lanes {
		distinct = distinct && seen&(1<<lane) == 0
		seen |= 1 << lane
	}
	t := vectorOf(x.typ.elem, len(lanes)).qualified(x.typ.quals & inherited)
	return p.node(expr{op: exprSwizzle, typ: t, pos: pos, x: x, swizzle: lanes, lvalue: x.lvalue && distinct})
}

func (p *parser) components(t *ctype, name *token) []uint8 {
	half := (t.width() + 1) / 2
	switch name.Text {
	case "lo":
		return laneRun(0, 1, half)
	case "hi":
		return laneRun(half, 1, half)
	case "even":
		return laneRun(0, 2, half)
	case "odd":
		return laneRun(1, 2, half)
	}
	letters, alphabet := name.Text, "xyzw"
	switch letters[0] {
	case 's', 'S':
		letters, alphabet = strings.ToLower(letters[1:]), "0123456789abcdef"
	case 'r', 'g', 'b', 'a':
		alphabet = "rgba"
	}
	lanes := make([]uint8, len(letters))
	for i := range lanes {
		lane := strings.IndexByte(alphabet, letters[i])
		if lane < 0 || lane >= t.width() {
			p.failf(name.Pos, "%s has no component %q; it has .%s or .s0 to .s%x", describe(t), name.Text, "xyzw"[:min(t.width(), 4)], t.width()-1)
		}
		lanes[i] = uint8(lane)
	}
	if len(lanes) != 1 && !isVectorLength(len(lanes)) {
		p.failf(name.Pos, ".%s picks %d components, but a vector has 2, 3, 4, 8 or 16", name.Text, len(lanes))
	}
	return lanes
}

func laneRun(first, step, count int) []uint8 {
	lanes := make([]uint8, count)
	for i := range lanes {
		lanes[i] = uint8(first + i*step)
	}
	return lanes
}
