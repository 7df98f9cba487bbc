package opencl

// Statements.

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

// bodyState is what the parser knows of the function that it is in.
type bodyState struct {
	function *function
	labels   map[string]*label
	gotos    []jump
	context
}

// context is what encloses a statement.
type context struct {
	canBreak, canContinue bool
	switchStmt            *stmt
	island                *island
}

// island is a statement expression: a goto may leave it but not enter it.
type island struct {
	start, end int // its tokens
}

type label struct {
	number  int
	defined bool
	island  *island
}

type jump struct {
	name *token
	at   int
}

// blockItems parses {...} in the current scope.
func (p *parser) blockItems() *stmt {
	block := &stmt{op: stmtBlock, pos: p.pos()}
	p.expect("{")
	contract, enclosing := p.contract, p.body.context
	for !p.sees("}") {
		if p.atEnd() {
			p.fatalf(block.pos, "this '{' is never closed")
		}
		start := p.at
		if !p.attempt(func() { block.list = p.blockItem(block.list) }) {
			p.body.context = enclosing
			if !p.sees("}") || p.closesOwnBrace(start) {
				p.next()
			}
		}
	}
	p.applyPragmas()
	p.next()
	p.contract = contract
	return block
}

// closesOwnBrace reports whether the '}' here matches a '{' at or after start.
func (p *parser) closesOwnBrace(start int) bool {
	open := 0
	for _, t := range p.tokens[start:p.at] {
		switch t.Text {
		case "{":
			open++
		case "}":
			open--
		}
	}
	return open > 0
}

func (p *parser) blockItem(list []*stmt) []*stmt {
	list = p.labels(list)
	if p.sees("}") {
		return list
	}
	if p.startsDeclaration() {
		p.applyPragmas()
		return p.declaration(list)
	}
	return append(list, p.statement())
}

func (p *parser) startsDeclaration() bool {
	if p.seesAttribute() {
		start := p.at
		defer func() { p.at = start }()
		for p.seesAttribute() {
			p.next()
			p.skipParentheses()
		}
	}
	if p.startsType(p.peek()) || p.sees("_Static_assert") {
		return true
	}
	// Two names in a row can only be a declaration with an unknown type.
	next := p.ahead(1)
	return next.Kind == preprocess.Identifier && next.Pos.Line == p.pos().Line && p.seesName() && !p.sees("__extension__") && !p.seesAssembly()
}

func (p *parser) seesAssembly() bool {
	return isOneOf(p.peek(), "asm", "__asm", "__asm__") && p.scopes.lookup(p.peek().Text) == nil
}

func (p *parser) statement() *stmt {
	p.enter()
	defer p.leave()
	if labels := p.labels(nil); labels != nil {
		return &stmt{op: stmtBlock, list: append(labels, p.statement())}
	}
	a := attributes{unroll: p.applyPragmas()}
	p.attributes(&a)
	s := &stmt{pos: p.pos(), unroll: a.unroll}
	switch {
	case p.sees("{"):
		p.scopes.enter()
		s = p.blockItems()
		p.scopes.leave()
	case p.accept(";"):
	case p.accept("if"):
		s.op, s.x, s.body = stmtIf, p.parenthesized(p.condition), p.statement()
		if p.accept("else") {
			s.other = p.statement()
		}
	case p.accept("while"):
		s.op, s.x, s.body = stmtLoop, p.parenthesized(p.condition), p.loopBody()
	case p.accept("do"):
		s.op, s.body = stmtDo, p.loopBody()
		p.expect("while")
		s.x = p.parenthesized(p.condition)
		p.endStatement()
	case p.accept("for"):
		return p.forStatement(s)
	case p.accept("switch"):
		p.switchStatement(s)
	default:
		if !p.attempt(func() { p.simpleStatement(s); p.endStatement() }, ";") {
			s.op = stmtBlock
			p.accept(";")
		}
	}
	return s
}

func (p *parser) simpleStatement(s *stmt) {
	switch {
	case p.accept("return"):
		p.returnStatement(s)
	case p.accept("goto"):
		name := p.name("a label")
		s.op, s.label = stmtGoto, p.label(name.Text).number
		p.body.gotos = append(p.body.gotos, jump{name, p.at})
	case p.accept("break"):
		if s.op = stmtBreak; !p.body.canBreak {
			p.errorf(s.pos, "break is not inside a loop or switch")
		}
	case p.accept("continue"):
		if s.op = stmtContinue; !p.body.canContinue {
			p.errorf(s.pos, "continue is not inside a loop")
		}
	case p.seesAssembly():
		p.failf(s.pos, "kiln has no inline assembly; write this in OpenCL C")
	case p.sees("else"):
		p.failf(s.pos, "this else has no if; look for a stray ';' or missing braces before it")
	default:
		s.op, s.x = stmtExpr, p.expression()
	}
}

// parenthesized parses (expression), checks it, and goes on after an error in it.
func (p *parser) parenthesized(check func(*expr) *expr) (e *expr) {
	p.expect("(")
	if !p.attempt(func() { e = check(p.expression()) }, ")") {
		e = p.integer(typeInt, 0, p.pos())
	}
	p.expect(")")
	return e
}

func (p *parser) loopBody() *stmt {
	enclosing := p.body.context
	p.body.canBreak, p.body.canContinue = true, true
	body := p.statement()
	p.body.context = enclosing
	return body
}

func (p *parser) forStatement(loop *stmt) *stmt {
	block := &stmt{op: stmtBlock}
	p.scopes.enter()
	p.expect("(")
	if !p.attempt(func() { block.list = p.forInitializer() }, ";") {
		p.expect(";")
	}
	if !p.sees(";") {
		p.attempt(func() { loop.x = p.condition(p.expression()) }, ";")
	}
	p.expect(";")
	if !p.sees(")") {
		p.attempt(func() { loop.step = p.expression() }, ")")
	}
	p.expect(")")
	loop.op, loop.body = stmtLoop, p.loopBody()
	p.scopes.leave()
	block.list = append(block.list, loop)
	return block
}

func (p *parser) forInitializer() []*stmt {
	if p.sees(";") || p.startsDeclaration() {
		return p.declaration(nil)
	}
	s := &stmt{op: stmtExpr, pos: p.pos(), x: p.expression()}
	p.expect(";")
	return []*stmt{s}
}

func (p *parser) returnStatement(s *stmt) {
	s.op = stmtReturn
	fn := p.body.function
	result := fn.typ.elem
	if p.sees(";") {
		if result.kind != kindVoid {
			p.errorf(s.pos, "%q must return a value of type %s", fn.name, result)
		}
		return
	}
	s.x = p.expression()
	if result.kind != kindVoid {
		s.x = p.assignable(s.x, result, "the returned value")
	} else if s.x.typ.kind != kindVoid {
		p.errorf(s.pos, "%q is void, so it cannot return a value", fn.name)
	}
}

func (p *parser) switchStatement(s *stmt) {
	s.op, s.label = stmtSwitch, noLabel
	s.x = p.parenthesized(func(e *expr) *expr {
		if e = p.operand(e); !e.typ.isInteger() {
			p.failf(e.pos, "a switch needs an integer, but this is %s", e.typ.plain())
		}
		return p.promote(e)
	})
	enclosing := p.body.context
	p.body.canBreak, p.body.switchStmt = true, s
	s.body = p.statement()
	p.body.context = enclosing

	order := func(bits uint64) uint64 { return orderKey(s.x.typ, bits) }
	s.cases = slices.DeleteFunc(s.cases, func(c switchCase) bool { return order(c.low) > order(c.high) })
	slices.SortStableFunc(s.cases, func(a, b switchCase) int { return cmp.Compare(order(a.low), order(b.low)) })
	for i := 1; i < len(s.cases); i++ {
		if order(s.cases[i].low) <= order(s.cases[i-1].high) {
			p.errorf(s.cases[i].pos, "this case repeats the one on line %d", s.cases[i-1].pos.Line)
		}
	}
}

// orderKey maps the bits of a promoted integer to a number that sorts as the integer does.
func orderKey(t *ctype, bits uint64) uint64 {
	if t.isSigned() {
		return bits ^ t.valueType().SignBit()
	}
	return bits
}

// labels parses the labels and cases that stand here.
func (p *parser) labels(list []*stmt) []*stmt {
	for {
		pos, number := p.pos(), 0
		switch {
		case p.sees("case") || p.sees("default"):
			number = p.caseLabel(pos)
		case p.ahead(1).Text == ":" && p.seesName():
			name := p.next().Text
			l := p.label(name)
			if l.defined {
				p.errorf(pos, "label %q is already defined in this function", name)
			}
			l.defined, l.island, number = true, p.body.island, l.number
		default:
			return list
		}
		p.expect(":")
		list = append(list, &stmt{op: stmtLabel, pos: pos, label: number})
	}
}

func (p *parser) caseLabel(pos source.Pos) int {
	s, word, number := p.body.switchStmt, p.next().Text, p.newLabel()
	switch {
	case s == nil:
		p.failf(pos, "%s is not inside a switch", word)
	case word == "case":
		ones := s.x.typ.valueType().Ones()
		low := uint64(p.integerConstant("a case")) & ones
		high := low
		if p.accept("...") {
			high = uint64(p.integerConstant("a case")) & ones
		}
		s.cases = append(s.cases, switchCase{low, high, number, pos})
	case s.label != noLabel:
		p.errorf(pos, "this switch already has a default")
	default:
		s.label = number
	}
	return number
}

func (p *parser) newLabel() int {
	p.body.function.labels++
	return p.body.function.labels - 1
}

func (p *parser) label(name string) *label {
	if p.body.labels == nil {
		p.body.labels = map[string]*label{}
	}
	if p.body.labels[name] == nil {
		p.body.labels[name] = &label{number: p.newLabel()}
	}
	return p.body.labels[name]
}

func (p *parser) checkGotos() {
	for _, g := range p.body.gotos {
		if target := p.body.labels[g.name.Text]; !target.defined {
			p.errorf(g.name.Pos, "there is no label %q in this function", g.name.Text)
		} else if in := target.island; in != nil && (g.at < in.start || g.at >= in.end) {
			p.errorf(g.name.Pos, "goto cannot jump into a statement expression")
		}
	}
}

// statementExpression parses the {...} of ({...}), whose value is that of its last statement.
func (p *parser) statementExpression(pos source.Pos) *expr {
	if p.body == nil {
		p.failf(pos, "a statement expression can only be used inside a function")
	}
	enclosing := p.body.context
	defer func(body *bodyState) { body.context = enclosing }(p.body)
	p.body.switchStmt, p.body.island = nil, &island{start: p.at, end: len(p.tokens)}
	errors := p.abandoned
	p.scopes.enter()
	e := expr{op: exprBlock, typ: typeVoid, pos: pos, body: p.blockItems()}
	p.scopes.leave()
	p.body.island.end = p.at
	if p.abandoned > errors {
		p.abandon()
	}
	if last := len(e.body.list) - 1; last >= 0 && e.body.list[last].op == stmtExpr {
		e.x = p.operand(e.body.list[last].x)
		e.typ, e.body.list = e.x.typ.plain(), e.body.list[:last]
	}
	return p.node(e)
}
