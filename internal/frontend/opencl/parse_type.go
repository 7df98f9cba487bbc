package opencl

// Declaration specifiers and declarators.

import (
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

type specifiers struct {
	attributes
	typ                                     *ctype
	typedef, static, extern, inline, kernel bool
	broken                                  bool // the type's name is unknown
}

// declarator is one declared name with its whole type.
type declarator struct {
	attributes
	name string
	typ  *ctype
	pos  source.Pos
}

func qualifierNamed(word string) qualifiers {
	switch word {
	case "const", "__const", "__const__":
		return qualConst
	case "volatile", "__volatile", "__volatile__":
		return qualVolatile
	case "restrict", "__restrict", "__restrict__":
		return qualRestrict
	case "read_only", "__read_only":
		return qualReadOnly
	case "write_only", "__write_only":
		return qualWriteOnly
	case "read_write", "__read_write":
		return qualReadWrite
	case "private", "__private":
		return qualPrivate
	case "local", "__local":
		return qualLocal
	case "global", "__global":
		return qualGlobal
	case "constant", "__constant":
		return qualConstant
	}
	return 0
}

func isSpecifierKeyword(word string) bool {
	switch word {
	case "void", "bool", "_Bool", "char", "short", "int", "long", "half", "float", "double", "signed", "__signed__",
		"unsigned", "struct", "union", "enum", "typeof", "__typeof", "__typeof__", "typedef", "static", "extern",
		"inline", "__inline", "__inline__", "kernel", "__kernel", "register", "auto", "_Noreturn", "_Alignas",
		"__attribute__", "__attribute":
		return true
	}
	return qualifierNamed(word) != 0
}

// namedType returns the type that a typedef or the language gives this name, or nil.
func (p *parser) namedType(name string) *ctype {
	sym := p.scopes.lookup(name)
	if sym == nil {
		return builtinType(name)
	}
	if sym.kind == symbolTypedef {
		return sym.typ
	}
	return nil
}

func (p *parser) startsType(t *token) bool {
	return t.Kind == preprocess.Identifier && (isSpecifierKeyword(t.Text) || p.namedType(t.Text) != nil)
}

// typeWords counts the words that make up one of C's own types.
type typeWords struct {
	signed, unsigned, short, long int
}

func (p *parser) specifiers() (s specifiers) {
	p.enter()
	var words typeWords
	var quals qualifiers
	pos := p.pos()
	for p.peek().Kind == preprocess.Identifier {
		if q := qualifierNamed(p.peek().Text); q != 0 {
			quals |= q
			p.next()
		} else if !p.storageSpecifier(&s) && !p.typeSpecifier(&s, &words) {
			break
		}
	}
	if words != (typeWords{}) {
		s.typ = p.modifiedType(s.typ, words, pos)
	}
	if s.typ == nil {
		p.unknownType()
		s.typ, s.broken = typeInt, true
	}
	s.typ = p.qualify(p.vectorType(s.typ, &s.attributes, pos), quals, pos)
	s.vectorLength, s.vectorBytes = 0, 0
	p.leave()
	return s
}

func (p *parser) unknownType() {
	if !p.seesName() {
		p.unexpected("a type")
	}
	name := p.next()
	if sym := p.scopes.lookup(name.Text); sym != nil && sym.kind == symbolBroken {
		return
	}
	if tag := p.scopes.lookupTag(name.Text); tag != nil {
		p.errorf(name.Pos, "%q is not a type by itself; write %q", name.Text, tag.typ.String())
		return
	}
	if !p.seesName() && !p.sees("*") && !isSpecifierKeyword(p.peek().Text) {
		p.failf(name.Pos, "expected a type before %q", name.Text)
	}
	hint := p.similarName(name.Text, symbolTypedef, "float", "double", "int", "uint", "uchar", "float4", "kernel", "global", "__kernel", "__global", "size_t", "image2d_t")
	if isOneOf(name, "generic", "__generic", "pipe", "queue_t", "atomic_int", "atomic_uint", "atomic_float", "atomic_flag") {
		hint = "; it is part of OpenCL C 2.0, and kiln compiles OpenCL C 1.2"
	}
	p.errorf(name.Pos, "unknown type %q%s", name.Text, hint)
	if p.startsType(p.peek()) {
		p.specifiers()
	}
}

func (p *parser) qualify(t *ctype, quals qualifiers, pos source.Pos) *ctype {
	all := t.quals | quals
	if spaces := all & qualSpace; spaces&(spaces-1) != 0 {
		p.failf(pos, "a type has one address space, but this has two: %s", spaces.String()[:len(spaces.String())-1])
	}
	if access := all & qualAccess; access != 0 && t.kind != kindImage {
		p.failf(pos, "%sis only for images; for a buffer that is only read, write const", access)
	} else if access&(access-1) != 0 {
		p.failf(pos, "an image has one access qualifier: read_only or write_only")
	}
	return t.qualified(quals)
}

func (p *parser) storageSpecifier(s *specifiers) bool {
	switch p.peek().Text {
	case "typedef":
		s.typedef = true
	case "static":
		s.static = true
	case "extern":
		s.extern = true
	case "inline", "__inline", "__inline__":
		s.inline = true
	case "kernel", "__kernel":
		s.kernel = true
	case "register", "auto", "_Noreturn":
	case "kernel_exec", "__kernel_exec":
		return p.kernelExec(s)
	case "_Alignas":
		p.next()
		s.align = max(s.align, p.alignmentArgument())
		return true
	case "__attribute__", "__attribute":
		p.attributes(&s.attributes)
		return true
	default:
		return false
	}
	p.next()
	return true
}

func (p *parser) typeSpecifier(s *specifiers, words *typeWords) bool {
	t := p.peek()
	switch t.Text {
	case "signed", "__signed__":
		words.signed++
	case "unsigned":
		words.unsigned++
	case "short":
		words.short++
	case "long":
		words.long++
	default:
		if s.typ == nil && (*words == typeWords{} || isSpecifierKeyword(t.Text)) {
			s.typ = p.baseType()
			return s.typ != nil
		}
		if isSpecifierKeyword(t.Text) {
			p.failf(t.Pos, "%q follows the type %s; is a ';' missing before it, or is it a reserved word used as a name?", t.Text, s.typ)
		}
		return false
	}
	p.next()
	return true
}

func (p *parser) baseType() *ctype {
	switch p.peek().Text {
	case "struct", "union":
		return p.recordSpecifier()
	case "enum":
		return p.enumSpecifier()
	case "typeof", "__typeof", "__typeof__":
		p.next()
		p.expect("(")
		var t *ctype
		if p.startsType(p.peek()) {
			t = p.typeName()
		} else {
			t = withoutSpace(p.unevaluated(p.expression).typ)
		}
		p.expect(")")
		return t
	case "_Bool":
		p.next()
		return typeBool
	}
	t := p.namedType(p.peek().Text)
	if t != nil {
		p.next()
	}
	return t
}

// withoutSpace lets typeof(p[0]) declare a private variable.
func withoutSpace(t *ctype) *ctype {
	if t.kind == kindArray {
		return arrayOf(withoutSpace(t.elem), t.length)
	}
	return t.plain().qualified(t.quals &^ qualSpace)
}

func (p *parser) modifiedType(base *ctype, w typeWords, pos source.Pos) *ctype {
	bytes := int64(4)
	switch {
	case w.signed+w.unsigned > 1, w.short > 1, w.long > 2, w.short > 0 && w.long > 0:
		p.failf(pos, "these words do not make a type")
	case base == typeChar && w.short+w.long == 0:
		bytes = 1
	case base == typeDouble && w.long > 0:
		p.failf(pos, "OpenCL C has no long double; use double")
	case base != nil && base != typeInt:
		p.failf(pos, "%s cannot be signed, unsigned, short or long", base)
	case w.short > 0:
		bytes = 2
	case w.long > 0:
		bytes = 8
	}
	return integerOfSize(bytes, w.unsigned == 0)
}

// typeName parses a type that declares nothing, as in a cast.
func (p *parser) typeName() *ctype {
	s := p.specifiers()
	if s.broken {
		p.abandon()
	}
	d := p.declarator(&s)
	if d.name != "" {
		p.failf(d.pos, "expected ')' before %q", d.name)
	}
	return d.typ
}

// derivation is one step from a declaration's base type towards the declared one.
type derivation struct {
	kind   kind
	quals  qualifiers
	length int64
	params []*symbol
	pos    source.Pos
}

// declarator parses a declarator, whose name may be absent.
func (p *parser) declarator(s *specifiers) declarator {
	d := declarator{attributes: s.attributes, pos: p.pos()}
	steps := p.derivations(&d)
	p.attributes(&d.attributes)
	d.typ = p.vectorType(s.typ, &d.attributes, d.pos)
	for i := len(steps) - 1; i >= 0; i-- {
		d.typ = p.derive(d.typ, steps[i])
	}
	return d
}

// derivations returns the steps nearest to the name first.
func (p *parser) derivations(d *declarator) (steps []derivation) {
	p.enter()
	defer p.leave()
	if pos := p.pos(); p.accept("*") {
		quals := p.pointerQualifiers(d)
		return append(p.derivations(d), derivation{kind: kindPointer, quals: quals, pos: pos})
	}
	switch {
	case p.seesName():
		name := p.next()
		d.name, d.pos = name.Text, name.Pos
	case p.sees("(") && p.ahead(1).Text != ")" && !p.startsType(p.ahead(1)):
		p.next()
		steps = p.derivations(d)
		p.expect(")")
	case p.sees("&"):
		p.failf(p.pos(), "OpenCL C has no references; use a pointer")
	}
	for {
		switch pos := p.pos(); {
		case p.accept("["):
			quals := p.pointerQualifiers(d)
			steps = append(steps, derivation{kind: kindArray, quals: quals, length: p.arrayLength(), pos: pos})
		case p.accept("("):
			steps = append(steps, derivation{kind: kindFunction, params: p.parameters(), pos: pos})
		default:
			return steps
		}
	}
}

func (p *parser) pointerQualifiers(d *declarator) (quals qualifiers) {
	for {
		p.attributes(&d.attributes)
		q := qualifierNamed(p.peek().Text)
		if q == 0 {
			return quals
		}
		quals |= q
		p.next()
	}
}

func (p *parser) arrayLength() int64 {
	p.accept("static")
	if p.accept("]") {
		return unknownLength
	}
	pos := p.pos()
	length, ok := p.foldInteger(p.operand(p.assignment()))
	if !ok {
		p.failf(pos, "an array's length must be an integer constant; for a length chosen at launch, take a local pointer argument or use -D")
	}
	if length < 0 {
		p.failf(pos, "an array's length cannot be negative, but this is %d", length)
	}
	p.expect("]")
	return length
}

func (p *parser) derive(t *ctype, step derivation) *ctype {
	p.checkTypeDepth(t, step.pos)
	switch {
	case t.kind == kindFunction:
		p.failf(step.pos, "OpenCL C has no pointers to functions; choose among calls with a switch")
	case t.kind == kindImage, t.kind == kindSampler && step.kind != kindFunction:
		p.failf(step.pos, "%s can only be passed to functions: it cannot be returned, pointed to or put in an array", t.plain())
	}
	switch step.kind {
	case kindPointer:
		if p.isLibrary && !t.has(qualSpace) {
			t = t.qualified(qualAnySpace)
		}
		return p.qualify(pointerTo(t), step.quals, step.pos)
	case kindArray:
		return p.arrayType(t, step.length, step.pos)
	}
	if t.kind == kindArray {
		p.failf(step.pos, "a function cannot return an array; wrap it in a struct")
	}
	return &ctype{kind: kindFunction, elem: t.plain(), params: step.params}
}

func (p *parser) arrayType(elem *ctype, length int64, pos source.Pos) *ctype {
	if !elem.isComplete() {
		p.failf(pos, "an array cannot be made of %s, whose size is not known", elem)
	}
	if length > maxTypeBytes/max(elem.size(), 1) {
		p.failf(pos, "an array of %d %s is larger than the limit of %d bytes for a type", length, elem.plain(), int64(maxTypeBytes))
	}
	return arrayOf(elem, length)
}

// checkTypeDepth returns how many types lie within each other in t, which must leave room for one more.
func (p *parser) checkTypeDepth(t *ctype, pos source.Pos) (depth int) {
	for ; t.elem != nil; t = t.elem {
		depth++
	}
	if t.record != nil {
		depth += t.record.depth
	}
	if depth >= maxTypeDepth {
		p.fatalf(pos, "this type is nested more than %d levels deep", maxTypeDepth)
	}
	return depth
}

func (p *parser) parameters() (params []*symbol) {
	if p.sees("void") && p.ahead(1).Text == ")" {
		p.next()
	}
	if p.accept(")") {
		return nil
	}
	p.scopes.enter()
	for more := true; more; more = p.accept(",") {
		if len(params) == maxParameters {
			p.failf(p.pos(), "a function can have at most %d parameters", maxParameters)
		}
		params = append(params, p.parameter())
	}
	p.scopes.leave()
	p.expect(")")
	return params
}

func (p *parser) parameter() *symbol {
	if p.sees("...") {
		p.failf(p.pos(), "OpenCL C has no functions with a variable number of arguments, apart from printf")
	}
	s := p.specifiers()
	d := p.declarator(&s)
	sym := &symbol{name: d.name, typ: d.typ, pos: d.pos, automatic: true}
	switch t := d.typ; {
	case s.broken:
		sym.kind = symbolBroken
	case t.kind == kindArray:
		sym.typ = pointerTo(t.elem)
	case t.kind == kindFunction:
		p.failf(d.pos, "OpenCL C has no pointers to functions; choose among calls with a switch")
	case t.kind == kindVoid:
		p.failf(d.pos, "a parameter cannot be void")
	case t.space() != ir.Private && t.kind != kindImage:
		p.errorf(d.pos, "parameter %q is passed by value, so it cannot be %s; drop that word, or make it a pointer", d.name, t.space())
	}
	if d.name != "" {
		p.declare(&symbol{kind: sym.kind, name: d.name, typ: sym.typ, pos: d.pos, automatic: true})
	}
	return sym
}
