package opencl

// Expressions.

import (
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

func (p *parser) expression() *expr {
	e := p.assignment()
	for p.accept(",") {
		y := p.operand(p.assignment())
		e = p.node(expr{op: exprComma, typ: y.typ.plain(), pos: e.pos, x: e, y: y})
	}
	return e
}

func (p *parser) assignment() *expr {
	x := p.conditional()
	t := p.peek()
	if t.Kind != preprocess.Punct || t.Text[len(t.Text)-1] != '=' {
		return x
	}
	p.next()
	p.enter()
	y := p.assignment()
	p.leave()
	if t.Text == "=" {
		return p.assign(x, y)
	}
	operator, _ := binaryOperator(t.Text[:len(t.Text)-1])
	return p.update(operator, x, y, t.Pos)
}

func (p *parser) conditional() *expr {
	x := p.binaryExpression(1)
	pos := p.pos()
	if !p.accept("?") {
		return x
	}
	p.enter()
	defer p.leave()
	if p.accept(":") {
		return p.orElse(x, p.conditional(), pos)
	}
	y := p.expression()
	p.expect(":")
	return p.choice(x, y, p.conditional(), pos)
}

func binaryOperator(text string) (_ operator, precedence int) {
	switch text {
	case "||":
		return opOrElse, 1
	case "&&":
		return opAndAlso, 2
	case "|":
		return opOr, 3
	case "^":
		return opXor, 4
	case "&":
		return opAnd, 5
	case "==":
		return opEq, 6
	case "!=":
		return opNe, 6
	case "<":
		return opLt, 7
	case "<=":
		return opLe, 7
	case ">":
		return opGt, 7
	case ">=":
		return opGe, 7
	case "<<":
		return opShl, 8
	case ">>":
		return opShr, 8
	case "+":
		return opAdd, 9
	case "-":
		return opSub, 9
	case "*":
		return opMul, 10
	case "/":
		return opDiv, 10
	case "%":
		return opRem, 10
	}
	return opNone, 0
}

func (p *parser) binaryExpression(least int) *expr {
	x := p.unaryExpression()
	for {
		operator, precedence := binaryOperator(p.peek().Text)
		if precedence < least {
			return x
		}
		pos := p.next().Pos
		x = p.binary(operator, x, p.binaryExpression(precedence+1), pos)
	}
}

func (p *parser) unaryExpression() *expr {
	p.enter()
	e := p.prefixed()
	p.leave()
	return e
}

func (p *parser) prefixed() *expr {
	t := p.next()
	switch t.Text {
	case "+":
		return p.unary(opAdd, p.unaryExpression(), t.Pos)
	case "-":
		return p.unary(opNegate, p.unaryExpression(), t.Pos)
	case "!":
		return p.unary(opNot, p.unaryExpression(), t.Pos)
	case "~":
		return p.unary(opComplement, p.unaryExpression(), t.Pos)
	case "*":
		return p.dereference(p.unaryExpression(), t.Pos)
	case "&":
		return p.addressOf(p.unaryExpression(), t.Pos)
	case "++", "--":
		return p.increment(p.unaryExpression(), t, false)
	case "sizeof", "vec_step", "_Alignof", "__alignof__", "__alignof":
		return p.measure(t, p.measuredType())
	case "__extension__":
		return p.unaryExpression()
	case "(":
		if p.startsType(p.peek()) {
			target := p.typeName()
			p.expect(")")
			return p.afterType(target, t.Pos)
		}
	}
	if t.Kind != preprocess.EOF {
		p.at--
	}
	return p.postfix(p.primary(), t.Pos)
}

// afterType parses what follows (type): a compound literal, a vector literal, or the operand of a cast.
func (p *parser) afterType(t *ctype, pos source.Pos) *expr {
	switch {
	case p.sees("{"):
		return p.postfix(p.compoundLiteral(t, pos), pos)
	case t.isVector() && p.sees("(") && p.ahead(1).Text != "{" && !p.seesCast():
		return p.postfix(p.vectorLiteral(t, p.arguments(), pos), pos)
	}
	return p.cast(p.unaryExpression(), t, pos)
}

func (p *parser) seesCast() bool { return p.sees("(") && p.startsType(p.ahead(1)) }

func (p *parser) measuredType() *ctype {
	if !p.seesCast() {
		return p.unevaluated(p.unaryExpression).typ
	}
	pos := p.next().Pos
	t := p.typeName()
	p.expect(")")
	if p.sees("{") || t.isVector() && p.sees("(") {
		return p.afterType(t, pos).typ
	}
	return t
}

// unevaluated parses an expression that is there only for its type, so its calls do not count.
func (p *parser) unevaluated(parse func() *expr) *expr {
	if p.body == nil {
		return parse()
	}
	fn := p.body.function
	calls := len(fn.calls)
	e := parse()
	fn.calls = fn.calls[:calls]
	return e
}

func (p *parser) compoundLiteral(t *ctype, pos source.Pos) *expr {
	if !t.isAggregate() && (p.body == nil || t.isVector()) {
		init, _ := p.initializer(t)
		return p.cast(init.entries[0].value, t, pos)
	}
	sym := &symbol{name: "compound literal", typ: t, pos: pos}
	if p.body == nil || t.space() == ir.Constant {
		if !t.has(qualSpace) {
			sym.typ = t.qualified(qualConstant)
		}
		p.initialize(sym)
		return p.variable(sym, pos)
	}
	if t.space() != ir.Private {
		p.failf(pos, "a compound literal cannot be in %s memory", t.space())
	}
	p.makeAutomatic(sym)
	p.initialize(sym)
	return p.node(expr{op: exprLiteral, typ: sym.typ, pos: pos, sym: sym, lvalue: true})
}

func (p *parser) arguments() (args []*expr) {
	p.expect("(")
	for more := !p.sees(")"); more; more = p.accept(",") {
		args = append(args, p.operand(p.assignment()))
	}
	p.expect(")")
	return args
}

// postfix applies the operators that follow e, which began at start.
func (p *parser) postfix(e *expr, start source.Pos) *expr {
	for {
		switch t := p.peek(); {
		case t.Kind != preprocess.Punct:
			return e
		case p.accept("["):
			index := p.expression()
			p.expect("]")
			e = p.index(e, index, start)
		case p.accept("."):
			e = p.member(e, p.name("a field's name"), start)
		case p.accept("->"):
			if e = p.operand(e); !e.typ.isPointer() {
				p.failf(t.Pos, "'->' needs a pointer, but this is %s; use '.'", e.typ.plain())
			}
			e = p.member(p.dereference(e, start), p.name("a field's name"), start)
		case p.accept("++"), p.accept("--"):
			e = p.increment(e, t, true)
		case p.sees("("):
			p.failf(t.Pos, "this is %s, not a function, so it cannot be called", e.typ.plain())
		default:
			return e
		}
	}
}

func (p *parser) primary() *expr {
	switch t := p.peek(); {
	case t.Kind == preprocess.Number:
		return p.number(p.next())
	case t.Kind == preprocess.Char:
		return p.character(p.next())
	case t.Kind == preprocess.String:
		return p.stringLiteral(p.stringBytes(), t.Pos)
	case p.accept("true"):
		return p.integer(typeBool, 1, t.Pos)
	case p.accept("false"):
		return p.integer(typeBool, 0, t.Pos)
	case p.seesParenthesizedFunction():
		name := p.ahead(1)
		p.at += 3
		return p.call(name)
	case p.accept("("):
		var e *expr
		if p.sees("{") {
			e = p.statementExpression(t.Pos)
		} else {
			e = p.expression()
		}
		p.expect(")")
		return e
	}
	return p.identifier(p.name("an expression"))
}

// seesParenthesizedFunction finds (name)(, which is how C calls a function that a macro hides.
func (p *parser) seesParenthesizedFunction() bool {
	if !p.sees("(") || p.ahead(1).Kind != preprocess.Identifier || p.ahead(2).Text != ")" || p.ahead(3).Text != "(" {
		return false
	}
	sym := p.scopes.lookup(p.ahead(1).Text)
	return sym == nil || sym.kind == symbolFunction
}

func (p *parser) identifier(name *token) *expr {
	sym := p.scopes.lookup(name.Text)
	switch {
	case sym != nil && sym.kind == symbolBroken:
		p.abandon()
	case p.namedType(name.Text) != nil:
		p.failf(name.Pos, "%q is a type, but a value is needed here; a cast or vector is written (%s)(...)", name.Text, name.Text)
	case (sym == nil || sym.kind == symbolFunction) && p.sees("("):
		return p.call(name)
	case sym == nil && p.body != nil && (name.Text == "__func__" || name.Text == "__FUNCTION__"):
		return p.stringLiteral([]byte(p.body.function.name), name.Pos)
	case sym == nil:
		hint := p.similarName(name.Text, symbolVariable)
		p.scopes.add(&symbol{kind: symbolBroken, name: name.Text})
		p.failf(name.Pos, "%q is not declared%s", name.Text, hint)
	case sym.kind == symbolFunction:
		p.failf(name.Pos, "function %q can only be called: OpenCL C has no pointers to functions", name.Text)
	case sym.kind == symbolEnumerator:
		return p.constantAt(sym, name.Pos)
	}
	return p.variable(sym, name.Pos)
}

// integerConstant parses an integer constant expression. what names it for a message.
func (p *parser) integerConstant(what string) int64 {
	pos := p.pos()
	n, ok := p.foldInteger(p.operand(p.conditional()))
	if !ok {
		p.failf(pos, "%s must be an integer that is known while compiling", what)
	}
	return n
}
