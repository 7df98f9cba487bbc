package parser

// Specifiers and declarators.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/typecheck"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/frontend/preprocess"
)

const noBlocks = "kiln has no blocks, which are an optional part of OpenCL C; write a function"

func (p *parser) startsType(t *token) bool {
	return t.Kind == preprocess.Identifier && (isSpecifierKeyword(t.Text) || p.Scopes.Type(t.Text) != nil)
}

// specifiers = {qualifier | storage-specifier | type-specifier}
func (p *parser) specifiers() (s typecheck.Specifiers) {
	p.enter()
	pos := p.pos()
	for p.peek().Kind == preprocess.Identifier {
		if q := types.QualifierNamed(p.peek().Text); q != 0 {
			s.Quals |= q
			p.next()
		} else if !p.storageSpecifier(&s) && !p.typeSpecifier(&s) {
			break
		}
	}
	if s.Type == nil && s.Words == (typecheck.TypeWords{}) {
		s.Broken = true
		name := p.name("a type")
		declaratorFollows := p.seesName() || p.sees("*") || isSpecifierKeyword(p.peek().Text)
		if p.Types.UnknownType(name, declaratorFollows) && p.startsType(p.peek()) {
			p.specifiers()
		}
	}
	p.Types.Specify(&s, pos)
	p.leave()
	return s
}

// storage-specifier = "typedef" | "static" | "kernel" | ... | kernel-exec | "_Alignas" alignment | attributes
func (p *parser) storageSpecifier(s *typecheck.Specifiers) bool {
	switch p.peek().Text {
	case "typedef":
		s.Typedef = true
	case "static":
		s.Static = true
	case "extern":
		s.Extern = true
	case "inline", "__inline", "__inline__":
		s.Inline = true
	case "kernel", "__kernel":
		s.Kernel = true
	case "register", "auto":
		p.Toleratef(p.pos(), "leave it out", "OpenCL C has no storage class %s", p.peek().Text)
	case "_Noreturn":
	case "kernel_exec", "__kernel_exec":
		return p.kernelExec(s)
	case "_Alignas":
		p.next()
		s.Align = max(s.Align, p.alignmentArgument())
		return true
	case "__attribute__", "__attribute":
		p.attributes(&s.Attributes)
		return true
	default:
		return false
	}
	p.next()
	return true
}

// type-specifier = "signed" | "unsigned" | "short" | "long" | base-type
func (p *parser) typeSpecifier(s *typecheck.Specifiers) bool {
	t := p.peek()
	switch t.Text {
	case "signed", "__signed__":
		s.Words.Signed++
	case "unsigned":
		s.Words.Unsigned++
	case "short":
		s.Words.Short++
	case "long":
		s.Words.Long++
	default:
		if s.Type == nil && (s.Words == typecheck.TypeWords{} || isSpecifierKeyword(t.Text)) {
			s.Type = p.baseType()
			return s.Type != nil
		}
		if isSpecifierKeyword(t.Text) {
			p.Failf(t.Pos, "%q follows the type %s; is a ';' missing before it, or is it a reserved word used as a name?",
				t.Text, s.Type)
		}
		return false
	}
	p.next()
	return true
}

// base-type = record-specifier | enum-specifier | "typeof" "(" (type-name | expression) ")" | name
func (p *parser) baseType() *types.Type {
	switch p.peek().Text {
	case "struct", "union":
		return p.recordSpecifier()
	case "enum":
		return p.enumSpecifier()
	case "typeof", "__typeof", "__typeof__":
		p.next()
		p.expect("(")
		var t *types.Type
		if p.startsType(p.peek()) {
			t = p.typeName()
		} else {
			t = types.WithoutSpace(p.Calls.Unevaluated(p.expression))
		}
		p.expect(")")
		return t
	case "_Bool":
		p.next()
		return types.Bool
	}
	t := p.Scopes.Type(p.peek().Text)
	if t != nil {
		p.next()
	}
	return t
}

// typeName parses a type that declares nothing, as in a cast.
//
//	type-name = specifiers declarator
func (p *parser) typeName() *types.Type {
	s := p.specifiers()
	if s.Broken {
		p.Abandon()
	}
	d := p.declarator(&s)
	if d.Name != "" {
		p.Failf(d.Pos, "expected ')' before %q", d.Name)
	}
	return d.Type
}

// declarator parses a declarator, whose name may be absent.
//
//	declarator = derivations attributes
func (p *parser) declarator(s *typecheck.Specifiers) typecheck.Declarator {
	d := typecheck.Declarator{Attributes: s.Attributes, Pos: p.pos()}
	steps := p.derivations(&d)
	p.attributes(&d.Attributes)
	p.Types.Derive(&d, s, steps)
	return d
}

// derivations returns the steps nearest to the name first.
//
//	derivations = "*" pointer-qualifiers derivations
//		| [name | "(" derivations ")"] {"[" pointer-qualifiers array-length | "(" parameters}
func (p *parser) derivations(d *typecheck.Declarator) (steps []typecheck.Derivation) {
	p.enter()
	defer p.leave()
	if pos := p.pos(); p.accept("*") {
		quals := p.pointerQualifiers(d)
		return append(p.derivations(d), typecheck.Derivation{Kind: types.KindPointer, Quals: quals, Pos: pos})
	}
	switch {
	case p.seesName():
		name := p.next()
		d.Name, d.Pos = name.Text, name.Pos
	case p.sees("(") && p.ahead(1).Text != ")" && !p.startsType(p.ahead(1)):
		p.next()
		steps = p.derivations(d)
		p.expect(")")
	case p.sees("^"):
		p.Failf(p.pos(), noBlocks)
	case p.sees("&"):
		p.Failf(p.pos(), "OpenCL C has no references; use a pointer")
	}
	for {
		switch pos := p.pos(); {
		case p.accept("["):
			quals := p.pointerQualifiers(d)
			steps = append(steps, typecheck.Derivation{Kind: types.KindArray, Quals: quals, Length: p.arrayLength(), Pos: pos})
		case p.accept("("):
			steps = append(steps, typecheck.Derivation{Kind: types.KindFunction, Params: p.parameters(), Pos: pos})
		default:
			return steps
		}
	}
}

// pointer-qualifiers = {qualifier | attributes}
func (p *parser) pointerQualifiers(d *typecheck.Declarator) (quals types.Qualifiers) {
	for {
		p.attributes(&d.Attributes)
		q := types.QualifierNamed(p.peek().Text)
		if q == 0 {
			return quals
		}
		quals |= q
		p.next()
	}
}

// array-length = ["static"] [assignment] "]"
func (p *parser) arrayLength() int64 {
	p.accept("static")
	if p.accept("]") {
		return types.UnknownLength
	}
	length := p.Types.ArrayLength(p.pos(), p.assignment())
	p.expect("]")
	return length
}

// parameters = ["void" | specifiers declarator {"," specifiers declarator}] ")"
func (p *parser) parameters() (params []types.Param) {
	if p.sees("void") && p.ahead(1).Text == ")" {
		p.next()
	}
	if p.accept(")") {
		return nil
	}
	p.Scopes.Enter()
	for more := true; more; more = p.accept(",") {
		if len(params) == diag.MaxParameters {
			p.Failf(p.pos(), "a function can have at most %d parameters", diag.MaxParameters)
		}
		if p.sees("...") {
			p.Failf(p.pos(), "OpenCL C has no functions with a variable number of arguments, apart from printf")
		}
		s := p.specifiers()
		d := p.declarator(&s)
		params = append(params, p.Types.Parameter(&s, &d))
	}
	p.Scopes.Leave()
	p.expect(")")
	return params
}

// tag = attributes [name]
func (p *parser) tag(a *typecheck.Attributes) string {
	p.attributes(a)
	if p.sees("{") {
		return ""
	}
	return p.name("a name or '{'").Text
}

// record-specifier = ("struct" | "union") tag ["{" {fields} "}" attributes]
func (p *parser) recordSpecifier() *types.Type {
	p.applyPragmas()
	a := typecheck.Attributes{MaxFieldAlign: p.packs[len(p.packs)-1]}
	keyword, tag := p.nextName(), p.tag(&a)
	sym := p.Types.Record(keyword, tag, p.sees("{") || p.sees(";"))
	if !p.accept("{") {
		return sym.Type
	}
	var fields []typecheck.Declarator
	for !p.accept("}") {
		if p.atEnd() {
			p.unexpected("'}'")
		}
		if !p.attempt(func() { fields = p.fields(fields) }, ";") {
			p.accept(";")
		}
	}
	p.attributes(&a)
	p.Types.DefineRecord(sym, fields, &a, keyword.Pos)
	return sym.Type
}

// fields = static-assertion | [specifiers [declarator {"," declarator}]] ";"
func (p *parser) fields(fields []typecheck.Declarator) []typecheck.Declarator {
	if p.accept(";") || p.staticAssertion() {
		return fields
	}
	pos, s := p.pos(), p.specifiers()
	if p.accept(";") {
		return p.Types.AnonymousField(fields, &s, pos)
	}
	for more := true; more; more = p.accept(",") {
		d := p.declarator(&s)
		if p.sees(":") {
			p.Failf(p.pos(), "OpenCL C has no bit-fields; use shifts and masks")
		} else if d.Name == "" {
			p.unexpected("a field's name")
		}
		fields = p.Types.Field(fields, d)
	}
	p.endStatement()
	return fields
}

// enum-specifier = "enum" tag ["{" enumerator {"," enumerator} [","] "}" attributes]
// enumerator = name attributes ["=" conditional]
func (p *parser) enumSpecifier() *types.Type {
	var a typecheck.Attributes
	pos, tag := p.next().Pos, p.tag(&a)
	if !p.accept("{") {
		return p.Types.Enum(tag, p.sees(";"), pos)
	}
	var values []int64
	for value := int64(0); values == nil || p.accept(",") && !p.sees("}"); value++ {
		name := p.name("a name")
		p.attributes(&typecheck.Attributes{})
		if p.accept("=") {
			value = p.integerConstant("an enum's value")
		}
		p.Types.Enumerator(name, value)
		values = append(values, value)
	}
	p.expect("}")
	p.attributes(&a)
	return p.Types.DefineEnum(tag, values, &a, pos)
}
