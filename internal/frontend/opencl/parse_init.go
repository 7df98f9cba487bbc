package opencl

// Initialisers, with designators and elided braces.

import (
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

// cursor stands at one element, field or component of something being initialised.
type cursor struct {
	typ    *ctype
	offset int64
	index  int64
}

func (c *cursor) exhausted() bool {
	switch c.typ.kind {
	case kindRecord:
		return c.index >= int64(len(c.typ.record.fields))
	case kindArray, kindVector:
		return c.typ.length != unknownLength && c.index >= c.typ.length
	}
	return c.index > 0
}

func (c *cursor) current() cursor {
	switch c.typ.kind {
	case kindRecord:
		f := c.typ.record.fields[c.index]
		return cursor{typ: f.typ, offset: c.offset + f.offset}
	case kindArray, kindVector:
		return cursor{typ: c.typ.elem, offset: c.offset + c.index*c.typ.elem.size()}
	}
	return cursor{typ: c.typ, offset: c.offset}
}

func (c *cursor) advance() {
	if c.index++; c.typ.kind == kindRecord && c.typ.record.isUnion {
		c.index = int64(len(c.typ.record.fields))
	}
}

// initializer parses the initialiser of a t, and returns t with any missing length filled in.
// Anything but an aggregate gets exactly one entry.
func (p *parser) initializer(t *ctype) (*initializer, *ctype) {
	init, pos := &initializer{}, p.pos()
	if !t.innermost().isComplete() {
		p.failf(pos, "%s cannot be initialised, since its size is not known", t)
	}
	var length int64
	switch {
	case p.seesStringFor(t):
		length = p.stringEntries(init, cursor{typ: t})
	case p.sees("{"):
		length = p.bracedList(init, cursor{typ: t})
	case t.kind == kindArray:
		p.failf(pos, "an array is initialised with a list in braces")
	default:
		init.entries = []initEntry{{0, p.assignable(p.assignment(), t, "the initial value")}}
		return init, t
	}
	if !t.isComplete() {
		t = p.arrayType(t.elem, length, pos)
	}
	if !t.isAggregate() {
		init.entries = []initEntry{{0, p.joinEntries(t, init.entries, pos)}}
	}
	return init, t
}

// joinEntries makes one value of the braced list for a scalar or vector.
func (p *parser) joinEntries(t *ctype, entries []initEntry, pos source.Pos) *expr {
	var parts []*expr
	width := 0
	for _, entry := range entries {
		parts = append(parts, entry.value)
		width += entry.value.typ.width()
	}
	for ; width < t.width(); width++ {
		parts = append(parts, p.integer(t.component(), 0, pos))
	}
	if !t.isVector() {
		return parts[0]
	}
	return p.node(expr{op: exprVector, typ: t.plain(), pos: pos, list: parts})
}

func (p *parser) seesStringFor(t *ctype) bool {
	return p.peek().Kind == preprocess.String && isCharacterArray(t) && p.ahead(1).Text != "["
}

func isCharacterArray(t *ctype) bool {
	return t.kind == kindArray && (t.elem.kind == kindChar || t.elem.kind == kindUchar)
}

func (p *parser) stringEntries(init *initializer, c cursor) (length int64) {
	pos := p.pos()
	text := p.stringBytes()
	if c.typ.length != unknownLength && int64(len(text)) > c.typ.length {
		p.failf(pos, "this string has %d characters, too many for %s", len(text), c.typ)
	}
	for i, b := range text {
		init.entries = append(init.entries, initEntry{c.offset + int64(i), p.integer(c.typ.elem.plain(), int64(b), pos)})
	}
	return int64(len(text)) + 1
}

// bracedList parses {...} for the thing at root, and returns how many of its elements were reached.
func (p *parser) bracedList(init *initializer, root cursor) (length int64) {
	p.enter()
	p.expect("{")
	if p.seesStringFor(root.typ) {
		length = p.stringEntries(init, root)
		p.accept(",")
		p.expect("}")
		p.leave()
		return length
	}
	for path := []cursor{root}; !p.sees("}"); {
		repeats := int64(0)
		if p.sees(".") || p.sees("[") {
			init.designated = true
			path, repeats = p.designators(append(path[:0], root))
		}
		first := len(init.entries)
		path = p.listItem(init, path)
		p.repeatEntries(init, first, &path[len(path)-1], repeats)
		length = max(length, path[0].index+1)
		path[len(path)-1].advance()
		if !p.accept(",") {
			break
		}
	}
	p.expect("}")
	p.leave()
	return length
}

// listItem parses one item, and returns the path to what it initialised.
func (p *parser) listItem(init *initializer, path []cursor) []cursor {
	pos := p.pos()
	var value *expr
	for {
		top := &path[len(path)-1]
		if top.exhausted() {
			if len(path) == 1 {
				p.failf(pos, "too many values for %s", top.typ)
			}
			path = path[:len(path)-1]
			path[len(path)-1].advance()
			continue
		}
		at := top.current()
		switch {
		case !at.typ.isComplete():
			p.failf(pos, "an array field with no length cannot be initialised")
		case at.typ.size() == 0 && !p.sees("{"):
			p.failf(pos, "%s is empty, so its initialiser must be {}", at.typ)
		case value == nil && p.sees("{"):
			p.clearOverridden(init, at, top.typ)
			p.bracedList(init, at)
			return path
		case value == nil && p.seesStringFor(at.typ):
			p.clearOverridden(init, at, top.typ)
			p.stringEntries(init, at)
			return path
		case value == nil && p.peek().Kind == preprocess.String && at.typ.isAggregate():
			path = append(path, at)
			continue
		case value == nil:
			value = p.operand(p.assignment())
		}
		switch {
		case top.typ.isVector() && value.typ.isVector():
			if top.index += value.typ.length - 1; value.typ.elem != top.typ.elem || top.exhausted() {
				p.failf(pos, "%s does not fit here in %s", value.typ.plain(), top.typ.plain())
			}
		case at.typ.isAggregate() && !sameType(at.typ, value.typ):
			path = append(path, at)
			continue
		default:
			value = p.assignable(value, at.typ, "the initial value")
		}
		init.entries = append(init.entries, initEntry{at.offset, value})
		return path
	}
}

// clearOverridden drops what earlier designators set in a part that is now initialised as a whole.
func (p *parser) clearOverridden(init *initializer, at cursor, parent *ctype) {
	if parent.isVector() || !parent.isAggregate() {
		p.failf(p.pos(), "too many braces round a value of type %s", at.typ.plain())
	}
	for ; init.scanned < len(init.entries); init.scanned++ {
		init.reach = max(init.reach, init.entries[init.scanned].offset+1)
	}
	if at.offset < init.reach {
		init.entries = append(init.entries, initEntry{at.offset, p.node(expr{op: exprZero, typ: at.typ, pos: p.pos()})})
	}
}

// designators parses .name and [index] up to the '='. repeats is the further elements in a range [a ... b].
func (p *parser) designators(path []cursor) (_ []cursor, repeats int64) {
	for {
		top, pos := &path[len(path)-1], p.pos()
		if p.accept(".") {
			path = p.designateField(path, p.name("a field's name"))
		} else if p.expect("["); top.typ.kind != kindArray {
			p.failf(pos, "[index] picks an element of an array, but this is %s", top.typ)
		} else {
			top.index = p.designatedIndex(top.typ)
			if p.accept("...") {
				repeats = p.designatedIndex(top.typ) - top.index
			}
			p.expect("]")
		}
		if !p.sees(".") && !p.sees("[") || repeats != 0 {
			p.expect("=")
			return path, repeats
		}
		path = append(path, path[len(path)-1].current())
	}
}

func (p *parser) designatedIndex(array *ctype) int64 {
	pos := p.pos()
	index := p.integerConstant("an index in an initialiser")
	if index < 0 || index >= maxTypeBytes/max(array.elem.size(), 1) || array.length != unknownLength && index >= array.length {
		p.failf(pos, "index %d is outside %s", index, array)
	}
	return index
}

func (p *parser) designateField(path []cursor, name *token) []cursor {
	for {
		top := &path[len(path)-1]
		index := p.fieldIndex(top.typ, name)
		top.index = int64(index)
		if top.typ.record.fields[index].name != "" {
			return path
		}
		path = append(path, top.current())
	}
}

// repeatEntries copies the entries from first on to the next elements of an array.
func (p *parser) repeatEntries(init *initializer, first int, c *cursor, repeats int64) {
	if repeats == 0 {
		return
	}
	entries := init.entries[first:]
	if p.repeated += max(repeats, 0) * int64(min(len(entries)+1, maxValues)); repeats < 0 || p.repeated > maxValues || c.typ.kind != kindArray {
		p.failf(p.pos(), "a range in an initialiser must rise, give whole elements, and set at most %d values", maxValues)
	}
	for i := range repeats {
		for _, entry := range entries {
			if !entry.value.isConstant() {
				p.failf(entry.value.pos, "the value for a range of elements must be constant")
			}
			init.entries = append(init.entries, initEntry{entry.offset + (i+1)*c.typ.elem.size(), entry.value})
		}
	}
	c.index += repeats
}
