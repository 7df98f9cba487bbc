package parser

// Declarations and initialisers.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/typecheck"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

// declaration parses one declaration or function definition, and appends what must run to list.
//
//	declaration = ";" | static-assertion | specifiers declarator block
//		| specifiers [declarator ["=" initializer] {"," declarator ["=" initializer]}] ";"
func (p *parser) declaration(list []*ast.Stmt) []*ast.Stmt {
	p.accept("__extension__")
	if p.accept(";") || p.staticAssertion() {
		return list
	}
	s := p.specifiers()
	if p.accept(";") {
		return list
	}
	for first := true; first || p.accept(","); first = false {
		switch d := p.declarator(&s); {
		case d.Name == "":
			p.unexpected("a name")
		case d.Type.Kind == types.KindFunction && !s.Typedef:
			if fn := p.Decls.Function(&s, &d); first && p.sees("{") {
				p.Decls.Define(fn, &d, p.blockItems)
				return list
			}
		default:
			var initializer func(*ast.Symbol) bool
			if p.sees("=") {
				initializer = p.variableInitializer
			}
			if stmt := p.Decls.Declare(&s, &d, initializer); stmt != nil {
				list = append(list, stmt)
			}
		}
	}
	p.endStatement()
	return list
}

// static-assertion = "_Static_assert" "(" conditional ["," string] ")" ";"
func (p *parser) staticAssertion() bool {
	pos := p.pos()
	if !p.accept("_Static_assert") {
		return false
	}
	p.expect("(")
	holds, message := p.integerConstant("a static assertion") != 0, ""
	if p.accept(",") {
		if p.peek().Kind != preprocess.String {
			p.unexpected("a string")
		}
		message = ": " + string(p.stringBytes())
	}
	p.expect(")")
	p.endStatement()
	if !holds {
		p.Errorf(pos, "static assertion failed%s", message)
	}
	return true
}

func (p *parser) variableInitializer(sym *ast.Symbol) bool {
	p.expect("=")
	return p.attempt(func() { p.Decls.Initialize(sym, p.pos(), p.initializer) }, ",")
}

// initializer = string | braced-list | assignment
func (p *parser) initializer(l *typecheck.InitList) {
	switch {
	case p.seesStringFor(l):
		l.SetString(p.pos(), p.stringBytes())
	case p.sees("{"):
		p.bracedList(l)
	default:
		l.Plain(p.pos(), p.assignment)
	}
}

func (p *parser) seesStringFor(l *typecheck.InitList) bool {
	return p.peek().Kind == preprocess.String && p.ahead(1).Text != "[" && l.TakesString()
}

// braced-list = "{" [list-item {"," list-item} [","]] "}"
func (p *parser) bracedList(l *typecheck.InitList) {
	p.enter()
	pos := p.pos()
	p.expect("{")
	if p.seesStringFor(l) {
		l.SetString(p.pos(), p.stringBytes())
		p.accept(",")
	} else {
		for more := true; more && !p.sees("}"); more = p.accept(",") {
			p.listItem(l)
		}
	}
	p.expect("}")
	l.End(pos)
	p.leave()
}

// list-item = [designators "="] initializer
func (p *parser) listItem(l *typecheck.InitList) {
	if p.sees(".") || p.sees("[") {
		p.designators(l)
		p.expect("=")
	}
	switch pos := p.pos(); {
	case p.sees("{"):
		p.bracedList(l.Nested(pos))
	case p.peek().Kind == preprocess.String && l.SeekString(pos, p.ahead(1).Text != "["):
		l.Nested(pos).SetString(pos, p.stringBytes())
	default:
		l.Value(pos, p.assignment)
	}
	l.EndItem(p.pos())
}

// designators = {"." name | "[" conditional ["..." conditional] "]"}
func (p *parser) designators(l *typecheck.InitList) {
	index := func() (source.Pos, int64) { return p.pos(), p.integerConstant("an index in an initialiser") }
	for first, isRange := true, false; !isRange && (p.sees(".") || p.sees("[")); first = false {
		l.Designate(first)
		if t := p.next(); t.Text == "." {
			l.Field(p.name("a field's name"))
		} else {
			l.Element(t.Pos, index)
			isRange = p.accept("...") && l.Through(index())
			p.expect("]")
		}
	}
}
