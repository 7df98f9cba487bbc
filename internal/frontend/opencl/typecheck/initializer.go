package typecheck

// Initialisers, with designators and elided braces.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/source"
)

// cursor stands at one element, field or component of something being initialised.
type cursor struct {
	typ    *types.Type
	offset int64
	index  int64
}

func (c *cursor) exhausted() bool {
	switch c.typ.Kind {
	case types.KindRecord:
		return c.index >= int64(len(c.typ.Record.Fields))
	case types.KindArray, types.KindVector:
		return c.typ.Length != types.UnknownLength && c.index >= c.typ.Length
	}
	return c.index > 0
}

func (c *cursor) current() cursor {
	switch c.typ.Kind {
	case types.KindRecord:
		f := c.typ.Record.Fields[c.index]
		return cursor{typ: f.Type, offset: c.offset + f.Offset}
	case types.KindArray, types.KindVector:
		return cursor{typ: c.typ.Elem, offset: c.offset + c.index*c.typ.Elem.Size()}
	}
	return cursor{typ: c.typ, offset: c.offset}
}

func (c *cursor) advance() {
	c.index++
	if c.typ.Kind == types.KindRecord && c.typ.Record.IsUnion {
		c.index = int64(len(c.typ.Record.Fields))
	}
}

// InitReader reads an initialiser into a list.
type InitReader func(*InitList)

// initializer checks the initialiser of a t, and returns t with any missing length filled in.
// Anything but an aggregate gets exactly one entry.
func (dc *DeclChecker) initializer(t *types.Type, pos source.Pos, read InitReader) (*ast.Initializer, *types.Type) {
	if !t.Innermost().IsComplete() {
		dc.Failf(pos, "%s cannot be initialised, since its size is not known", t)
	}
	f := &flattening{Reporter: dc.Reporter, exprs: dc.exprs, repeated: &dc.repeated}
	init, l := &f.init, &InitList{flattening: f, path: []cursor{{typ: t}}}
	read(l)
	if !t.IsComplete() {
		t = dc.types.arrayType(t.Elem, l.length, pos)
	}
	if !t.IsAggregate() && !l.isPlain {
		init.Entries = []ast.InitEntry{{Value: dc.joinEntries(t, init.Entries, pos)}}
	}
	return init, t
}

// joinEntries makes one value of the braced list for a scalar or vector.
func (dc *DeclChecker) joinEntries(t *types.Type, entries []ast.InitEntry, pos source.Pos) *ast.Expr {
	var parts []*ast.Expr
	width := 0
	for _, entry := range entries {
		parts = append(parts, entry.Value)
		width += entry.Value.Type.Width()
	}
	for ; width < t.Width(); width++ {
		parts = append(parts, dc.exprs.Integer(t.Component(), 0, pos))
	}
	if !t.IsVector() {
		return parts[0]
	}
	return dc.exprs.node(ast.Expr{Op: ast.Vector, Type: t.Plain(), Pos: pos, List: parts})
}

// flattening is what the nested lists of one initialiser share.
type flattening struct {
	*diag.Reporter
	exprs    *ExprChecker
	repeated *int64
	init     ast.Initializer
	reach    int64 // past the start of each of the first scanned entries
	scanned  int
}

// InitList takes the items of one braced list, or an initialiser with no braces, and finds the part that each sets.
type InitList struct {
	*flattening
	path    []cursor // from the thing that the list is for, down to the part that comes next
	length  int64    // how many elements of that thing have been reached
	first   int      // the first entry of the current item
	repeats int64    // how many more elements the current item's range [a ... b] covers
	isPlain bool     // it is one value with no braces
}

func (l *InitList) top() *cursor { return &l.path[len(l.path)-1] }

func (l *InitList) add(offset int64, value *ast.Expr) {
	l.init.Entries = append(l.init.Entries, ast.InitEntry{Offset: offset, Value: value})
}

// Plain sets the whole thing to a value with no braces.
func (l *InitList) Plain(pos source.Pos, value func() *ast.Expr) {
	t := l.path[0].typ
	if t.Kind == types.KindArray {
		l.Failf(pos, "an array is initialised with a list in braces")
	}
	l.isPlain = true
	l.add(0, l.exprs.assignable(value(), t, "the initial value"))
}

// TakesString reports whether the list is for an array of characters.
func (l *InitList) TakesString() bool { return isCharacterArray(l.path[0].typ) }

func isCharacterArray(t *types.Type) bool {
	return t.Kind == types.KindArray && (t.Elem.Kind == types.KindChar || t.Elem.Kind == types.KindUchar)
}

// SetString sets the whole of an array of characters.
func (l *InitList) SetString(pos source.Pos, text []byte) {
	array := l.path[0]
	if array.typ.Length != types.UnknownLength && int64(len(text)) > array.typ.Length {
		l.Failf(pos, "this string has %d characters, too many for %s", len(text), array.typ)
	}
	for i, b := range text {
		l.add(array.offset+int64(i), l.exprs.Integer(array.typ.Elem.Plain(), int64(b), pos))
	}
	l.length = int64(len(text)) + 1
}

// next returns the part that the item at pos sets, after leaving the parts that are full.
func (l *InitList) next(pos source.Pos, isBraced bool) cursor {
	for l.top().exhausted() {
		if len(l.path) == 1 {
			l.Failf(pos, "too many values for %s", l.top().typ)
		}
		l.path = l.path[:len(l.path)-1]
		l.top().advance()
	}
	at := l.top().current()
	switch {
	case !at.typ.IsComplete():
		l.Failf(pos, "an array field with no length cannot be initialised")
	case at.typ.Size() == 0 && !isBraced:
		l.Failf(pos, "%s is empty, so its initialiser must be {}", at.typ)
	}
	return at
}

// Nested returns the list for the next part, which is set as a whole: what earlier designators set in it is dropped.
func (l *InitList) Nested(pos source.Pos) *InitList {
	at := l.next(pos, true)
	if !l.top().typ.IsAggregate() {
		l.Failf(pos, "too many braces around a value of type %s", at.typ.Plain())
	}
	for ; l.scanned < len(l.init.Entries); l.scanned++ {
		l.reach = max(l.reach, l.init.Entries[l.scanned].Offset+1)
	}
	if at.offset < l.reach {
		l.add(at.offset, l.exprs.node(ast.Expr{Op: ast.Zero, Type: at.typ, Pos: pos}))
	}
	return &InitList{flattening: l.flattening, path: []cursor{at}, first: len(l.init.Entries)}
}

// SeekString moves into aggregates for an item that starts with a string. It reports true if it stops at an array
// of characters, which it does only for a string that stands alone.
func (l *InitList) SeekString(pos source.Pos, standsAlone bool) bool {
	for at := l.next(pos, false); at.typ.IsAggregate(); at = l.next(pos, false) {
		if standsAlone && isCharacterArray(at.typ) {
			return true
		}
		l.path = append(l.path, at)
	}
	return false
}

// Value sets the next part that suits the item at pos.
func (l *InitList) Value(pos source.Pos, read func() *ast.Expr) {
	at := l.next(pos, false)
	value := l.exprs.Operand(read())
	for at.typ.IsAggregate() && !types.Same(at.typ, value.Type) {
		l.path = append(l.path, at)
		at = l.next(pos, false)
	}
	if top := l.top(); !top.typ.IsVector() || !value.Type.IsVector() {
		value = l.exprs.assignable(value, at.typ, "the initial value")
	} else if top.index += value.Type.Length - 1; value.Type.Elem != top.typ.Elem || top.exhausted() {
		l.Failf(pos, "%s does not fit here in %s", value.Type.Plain(), top.typ.Plain())
	}
	l.add(at.offset, value)
}

// EndItem moves past the part that the last item set.
func (l *InitList) EndItem(pos source.Pos) {
	if l.repeats != 0 {
		l.repeat(pos)
	}
	l.length = max(l.length, l.path[0].index+1)
	l.top().advance()
	l.first, l.repeats = len(l.init.Entries), 0
}

// End closes a braced list that began at pos.
func (l *InitList) End(pos source.Pos) {
	if whole := l.path[0]; whole.typ.IsVector() && whole.index > 0 && !whole.exhausted() {
		l.Toleratef(pos, "give them all, or write ("+whole.typ.Plain().String()+")(0)",
			"OpenCL C needs a value for each component of %s", whole.typ.Plain())
	}
}

// repeat copies the current item's entries to the further elements of its range.
func (l *InitList) repeat(pos source.Pos) {
	entries, array := l.init.Entries[l.first:], l.top()
	*l.repeated += max(l.repeats, 0) * int64(min(len(entries)+1, diag.MaxValues))
	if l.repeats < 0 || *l.repeated > diag.MaxValues || array.typ.Kind != types.KindArray {
		l.Failf(pos, "a range in an initialiser must rise, give whole elements, and set at most %d values", diag.MaxValues)
	}
	for i := range l.repeats {
		for _, entry := range entries {
			if !entry.Value.IsConstant() {
				l.Failf(entry.Value.Pos, "the value for a range of elements must be constant")
			}
			l.add(entry.Offset+(i+1)*array.typ.Elem.Size(), entry.Value)
		}
	}
	array.index += l.repeats
}

// Designate readies for a designator: the first of an item starts from the whole, and a later one goes further in.
func (l *InitList) Designate(isFirst bool) {
	l.init.Designated = true
	if isFirst {
		l.path = l.path[:1]
	} else {
		l.path = append(l.path, l.top().current())
	}
}

// Field is the designator .name.
func (l *InitList) Field(name Name) {
	for {
		top := l.top()
		top.index = int64(l.exprs.fieldIndex(top.typ, name))
		if top.typ.Record.Fields[top.index].Name != "" {
			return
		}
		l.path = append(l.path, top.current())
	}
}

// Element is the designator [index], whose bracket is at pos.
func (l *InitList) Element(pos source.Pos, index func() (source.Pos, int64)) {
	if t := l.top().typ; t.Kind != types.KindArray {
		l.Failf(pos, "[index] picks an element of an array, but this is %s", t)
	}
	l.top().index = l.checkIndex(index())
}

// Through makes a range of the last Element, and reports whether that has more than one element.
func (l *InitList) Through(pos source.Pos, last int64) bool {
	l.repeats = l.checkIndex(pos, last) - l.top().index
	return l.repeats != 0
}

func (l *InitList) checkIndex(pos source.Pos, index int64) int64 {
	array := l.top().typ
	if index < 0 || index >= diag.MaxTypeBytes/max(array.Elem.Size(), 1) ||
		array.Length != types.UnknownLength && index >= array.Length {
		l.Failf(pos, "index %d is outside %s", index, array)
	}
	return index
}
