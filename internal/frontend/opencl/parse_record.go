package opencl

// Structs, unions and enums.

import (
	"math"

	"github.com/kiln/kiln/internal/source"
)

// tag parses what follows struct, union or enum up to any brace, and finds the tag's earlier declaration.
func (p *parser) tag(a *attributes) (name string, earlier *symbol) {
	p.attributes(a)
	if p.sees("{") {
		return "", nil
	}
	name = p.name("a name or '{'").Text
	earlier = p.scopes.lookupTag(name)
	if (p.sees("{") || p.sees(";")) && !p.scopes.isInnermost(earlier) {
		earlier = nil
	}
	return name, earlier
}

func (p *parser) recordSpecifier() *ctype {
	keyword := p.next()
	isUnion := keyword.Text == "union"
	var a attributes
	name, sym := p.tag(&a)
	if sym == nil {
		t := &ctype{kind: kindRecord, record: &record{tag: name, isUnion: isUnion}}
		sym = &symbol{kind: symbolTag, name: name, typ: t, pos: keyword.Pos}
		if name != "" {
			p.scopes.add(sym)
		}
	}
	r := sym.typ.record
	if r == nil || r.isUnion != isUnion {
		p.failf(keyword.Pos, "%q was declared as %s on line %d", name, sym.typ, sym.pos.Line)
	}
	if !p.accept("{") {
		return sym.typ
	}
	var members []declarator
	for !p.accept("}") {
		if p.atEnd() {
			p.unexpected("'}'")
		}
		if !p.attempt(func() { members = p.members(members) }, ";") {
			p.accept(";")
		}
	}
	p.attributes(&a)
	if r.complete {
		p.failf(keyword.Pos, "%s is already defined on line %d", r, sym.pos.Line)
	}
	p.layOut(r, members, &a, keyword.Pos)
	return sym.typ
}

func (p *parser) members(members []declarator) []declarator {
	if p.accept(";") || p.staticAssertion() {
		return members
	}
	pos := p.pos()
	s := p.specifiers()
	if p.accept(";") {
		if s.typ.kind == kindRecord && s.typ.record.tag == "" && s.typ.alias == "" {
			members = append(members, declarator{typ: s.typ, pos: pos})
		}
		return members
	}
	for more := true; more; more = p.accept(",") {
		d := p.declarator(&s)
		switch t := d.typ.innermost(); {
		case p.sees(":"):
			p.failf(p.pos(), "OpenCL C has no bit-fields; use shifts and masks")
		case d.name == "":
			p.unexpected("a field's name")
		case !t.isComplete():
			p.failf(d.pos, "field %q has the type %s, whose size is not known", d.name, d.typ)
		case t.kind == kindImage, t.kind == kindSampler, t.kind == kindEvent:
			p.failf(d.pos, "%s cannot be a field; pass it as an argument of its own", t.plain())
		case t.has(qualSpace):
			p.failf(d.pos, "field %q cannot have an address space: it lies wherever its struct does", d.name)
		}
		members = append(members, d)
	}
	p.endStatement()
	return members
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

func (p *parser) layOut(r *record, members []declarator, a *attributes, pos source.Pos) {
	r.align, r.byName = max(a.align, 1), make(map[string]int, len(members))
	for i, m := range members {
		if !m.typ.isComplete() && i != len(members)-1 {
			p.errorf(m.pos, "array %q needs a length, since it is not the last field", m.name)
		}
		align := m.typ.alignment()
		if a.packed || m.packed {
			align = 1
		}
		align = max(align, m.align)
		f := field{name: m.name, typ: m.typ}
		if !r.isUnion {
			f.offset = roundUp(r.size, align)
		}
		r.size, r.align = max(r.size, f.offset+m.typ.size()), max(r.align, align)
		if r.size > maxTypeBytes {
			p.fatalf(pos, "%s is larger than the limit of %d bytes for a type", r, int64(maxTypeBytes))
		}
		r.leaves, r.copyCost = min(r.leaves+max(m.typ.leaves(), 1), 1<<40), r.copyCost+m.typ.copyCost()
		r.hasPointer, r.hasUnion = r.hasPointer || m.typ.hasPointer(), r.hasUnion || m.typ.hasUnion()
		if !m.typ.innermost().isPointer() {
			r.depth = max(r.depth, p.checkTypeDepth(m.typ, m.pos)+1)
		}
		p.nameField(r, m)
		r.fields = append(r.fields, f)
	}
	r.size, r.complete = roundUp(r.size, r.align), true
	if r.hasGaps = !r.isFilled(); r.isUnion {
		r.leaves, r.copyCost = r.size/wordOf(r.align).size(), 1
	}
}

// isFilled reports whether the fields of a struct together, or each of those of a union, cover all its bytes.
func (r *record) isFilled() bool {
	total := int64(0)
	for _, f := range r.fields {
		if total += f.typ.size(); f.typ.hasGaps() || r.isUnion && f.typ.size() < r.size {
			return false
		}
	}
	return total >= r.size
}

// wordOf is the unit in which memory of this alignment is copied when its types are not known.
func wordOf(align int64) *ctype { return integerOfSize(min(align, 4), false) }

func (p *parser) nameField(r *record, m declarator) {
	names := []string{m.name}
	if m.name == "" {
		names = m.typ.record.appendFieldNames(nil)
		p.countNodes(len(names), m.pos)
	}
	for _, name := range names {
		if _, taken := r.byName[name]; taken {
			p.errorf(m.pos, "%s already has a field called %q", r, name)
		}
		r.byName[name] = len(r.fields)
	}
}

func (r *record) appendFieldNames(names []string) []string {
	for _, f := range r.fields {
		if f.name == "" {
			names = f.typ.record.appendFieldNames(names)
		} else {
			names = append(names, f.name)
		}
	}
	return names
}

// enumSpecifier gives an enum the type that Clang does: unsigned unless a value is negative, and 32 bits if they fit.
func (p *parser) enumSpecifier() *ctype {
	pos := p.next().Pos
	var a attributes
	name, earlier := p.tag(&a)
	if !p.accept("{") {
		if earlier == nil || earlier.typ.record != nil {
			p.failf(pos, "enum %s is not defined", name)
		}
		return earlier.typ
	}
	low, high := p.enumerators()
	p.attributes(&a)
	bytes := int64(4)
	if a.packed {
		bytes = 1
	}
	t := integerOfSize(bytes, low < 0)
	for ; bytes < 8 && (!fitsIn(t, low) || !fitsIn(t, high)); bytes *= 2 {
		t = integerOfSize(2*bytes, low < 0)
	}
	if name != "" {
		t = t.named("enum " + name)
		p.declare(&symbol{kind: symbolTag, name: name, typ: t, pos: pos})
	}
	return t
}

func (p *parser) enumerators() (low, high int64) {
	for value := int64(0); ; value++ {
		name := p.name("a name")
		p.attributes(&attributes{})
		if p.accept("=") {
			value = p.integerConstant("an enum's value")
		}
		t := typeLong
		if fitsIn(typeInt, value) {
			t = typeInt
		} else if value > 0 && value <= math.MaxUint32 {
			t = typeUint
		}
		p.declare(&symbol{kind: symbolEnumerator, name: name.Text, typ: t, pos: name.Pos, value: p.integer(t, value, name.Pos)})
		low, high = min(low, value), max(high, value)
		if !p.accept(",") || p.sees("}") {
			p.expect("}")
			return low, high
		}
	}
}

// fitsIn reports whether the integer type t can hold n.
func fitsIn(t *ctype, n int64) bool {
	bits := 8 * t.size()
	if t.isSigned() {
		return n>>(bits-1) == n>>63
	}
	return n >= 0 && n>>bits == 0
}
