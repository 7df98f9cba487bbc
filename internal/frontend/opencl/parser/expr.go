package parser

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/typecheck"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

// expression = assignment {"," assignment}
func (p *parser) expression() *ast.Expr {
	e := p.assignment()
	for p.accept(",") {
		e = p.Exprs.Comma(e, p.assignment())
	}
	return e
}

// assignment = conditional [("=" | "+=" | ...) assignment]
func (p *parser) assignment() *ast.Expr {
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
		return p.Exprs.Assign(x, y)
	}
	return p.Exprs.Update(binaryOperators[t.Text[:len(t.Text)-1]].operator, x, y, t.Pos)
}

// conditional = binary ["?" [expression] ":" conditional]
func (p *parser) conditional() *ast.Expr {
	x := p.binary(1)
	pos := p.pos()
	if !p.accept("?") {
		return x
	}
	p.enter()
	defer p.leave()
	if p.accept(":") {
		return p.Exprs.OrElse(x, p.conditional(), pos)
	}
	y := p.expression()
	p.expect(":")
	return p.Exprs.Conditional(x, y, p.conditional(), pos)
}

// integerConstant parses an integer constant expression. what names it for a message.
func (p *parser) integerConstant(what string) int64 {
	return p.Exprs.IntegerConstant(what, p.pos(), p.conditional())
}

var binaryOperators = map[string]struct {
	operator   ast.Operator
	precedence int
}{
	"||": {ast.LogicalOr, 1}, "&&": {ast.LogicalAnd, 2}, "|": {ast.Or, 3}, "^": {ast.Xor, 4}, "&": {ast.And, 5},
	"==": {ast.Eq, 6}, "!=": {ast.Ne, 6}, "<": {ast.Lt, 7}, "<=": {ast.Le, 7}, ">": {ast.Gt, 7}, ">=": {ast.Ge, 7},
	"<<": {ast.Shl, 8}, ">>": {ast.Shr, 8}, "+": {ast.Add, 9}, "-": {ast.Sub, 9},
	"*": {ast.Mul, 10}, "/": {ast.Div, 10}, "%": {ast.Rem, 10},
}

// binary reads the operators of at least this precedence.
//
//	binary = unary {operator unary}
func (p *parser) binary(least int) *ast.Expr {
	x := p.unary()
	for !p.sees(")") && !p.sees(";") && !p.sees(",") && !p.sees("]") { // most operands end so, which saves the look-up
		next := binaryOperators[p.peek().Text]
		if next.precedence < least {
			break
		}
		pos := p.next().Pos
		x = p.Exprs.Binary(next.operator, x, p.binary(next.precedence+1), pos)
	}
	return x
}

// unary = prefix-operator unary | ("sizeof" | "vec_step" | "_Alignof") measured
// | "(" type-name ")" cast | primary postfix
func (p *parser) unary() (e *ast.Expr) {
	p.enter()
	switch t := p.peek(); t.Text {
	case "+", "-", "!", "~":
		operator := [...]ast.Operator{ast.Add, ast.Negate, ast.Not, ast.Complement}[strings.Index("+-!~", p.next().Text)]
		e = p.Exprs.Unary(operator, p.unary(), t.Pos)
	case "*":
		p.next()
		e = p.Exprs.Dereference(p.unary(), t.Pos)
	case "&":
		p.next()
		e = p.Exprs.AddressOf(p.unary(), t.Pos)
	case "++", "--":
		operator := p.nextName()
		e = p.Exprs.Increment(p.unary(), operator, false)
	case "sizeof", "vec_step", "_Alignof", "__alignof__", "__alignof":
		e = p.Exprs.Measure(p.nextName(), p.measured())
	case "__extension__":
		p.next()
		e = p.unary()
	default:
		if p.seesCast() {
			e = p.cast(p.parenthesizedType(), t.Pos)
		} else {
			e = p.postfix(p.primary(), t.Pos)
		}
	}
	p.leave()
	return e
}

func (p *parser) seesCast() bool { return p.sees("(") && p.startsType(p.ahead(1)) }

func (p *parser) parenthesizedType() *types.Type {
	p.expect("(")
	t := p.typeName()
	p.expect(")")
	return t
}

// cast parses what follows (t): a compound literal, a vector literal, or the operand of a cast.
//
//	cast = braced-list postfix | arguments postfix | unary
func (p *parser) cast(t *types.Type, pos source.Pos) *ast.Expr {
	switch {
	case p.sees("{"):
		return p.postfix(p.Decls.CompoundLiteral(t, pos, p.pos(), p.initializer), pos)
	case t.IsVector() && p.sees("(") && p.ahead(1).Text != "{" && !p.seesCast():
		return p.postfix(p.Exprs.VectorLiteral(t, p.arguments(), pos), pos)
	}
	return p.Exprs.Cast(p.unary(), t, pos)
}

// measured = unary | "(" type-name ")"
func (p *parser) measured() *types.Type {
	if !p.seesCast() {
		return p.Calls.Unevaluated(p.unary)
	}
	pos, t := p.pos(), p.parenthesizedType()
	if p.sees("{") || t.IsVector() && p.sees("(") {
		return p.cast(t, pos).Type
	}
	return t
}

// arguments = "(" [assignment {"," assignment}] ")"
func (p *parser) arguments() (args []*ast.Expr) {
	p.expect("(")
	for more := !p.sees(")"); more; more = p.accept(",") {
		args = append(args, p.Exprs.Operand(p.assignment()))
	}
	p.expect(")")
	return args
}

// postfix applies the operators that follow e, which began at start.
//
//	postfix = {"[" expression "]" | "." name | "->" name | "++" | "--"}
func (p *parser) postfix(e *ast.Expr, start source.Pos) *ast.Expr {
	for {
		switch t := p.peek(); {
		case t.Kind != preprocess.Punct:
			return e
		case p.accept("["):
			index := p.expression()
			p.expect("]")
			e = p.Exprs.Index(e, index, start)
		case p.accept("."):
			e = p.Exprs.Member(e, p.name("a field's name"), start)
		case p.accept("->"):
			e = p.Exprs.Member(p.Exprs.Arrow(e, t.Pos, start), p.name("a field's name"), start)
		case p.sees("++"), p.sees("--"):
			e = p.Exprs.Increment(e, p.nextName(), true)
		case p.sees("("):
			p.Failf(t.Pos, "this is %s, not a function, so it cannot be called", e.Type.Plain())
		default:
			return e
		}
	}
}

// primary = literal | name [call] | "(" name ")" call | "(" expression ")" | "(" block ")"
func (p *parser) primary() *ast.Expr {
	switch t := p.peek(); {
	case t.Kind == preprocess.Number:
		return p.number(p.next())
	case t.Kind == preprocess.Char:
		return p.character(p.next())
	case t.Kind == preprocess.String:
		return p.Exprs.StringLiteral(p.stringBytes(), t.Pos)
	case p.sees("^"):
		p.Failf(t.Pos, noBlocks)
	case p.accept("true"):
		return p.Exprs.Integer(types.Bool, 1, t.Pos)
	case p.accept("false"):
		return p.Exprs.Integer(types.Bool, 0, t.Pos)
	case p.sees("(") && p.ahead(2).Text == ")" && p.isCall(p.ahead(1), p.ahead(3)): // a call that no macro hides
		p.next()
		name := p.nextName()
		p.next()
		return p.call(name)
	case p.accept("("):
		var e *ast.Expr
		if p.sees("{") {
			e = p.Stmts.BlockValue(t.Pos, p.block)
		} else {
			e = p.expression()
		}
		p.expect(")")
		return e
	}
	t, name := p.peek(), p.name("an expression")
	if p.isCall(t, p.peek()) {
		return p.call(name)
	}
	return p.Decls.Identifier(name)
}

func (p *parser) isCall(name, next *token) bool {
	return next.Text == "(" && name.Kind == preprocess.Identifier && p.Scopes.MayBeCalled(name.Text)
}

// call parses the arguments after a function's name. A few of Clang's built-ins have arguments that are not all values.
func (p *parser) call(name typecheck.Name) (e *ast.Expr) {
	stem, isClang := strings.CutPrefix(name.Text, "__builtin_")
	special := []string{"offsetof", "types_compatible_p", "choose_expr", "astype", "convertvector"}
	if !isClang || !slices.Contains(special, stem) || p.Scopes.IsDeclared(name.Text) {
		return p.Calls.Call(name, p.arguments())
	}
	p.expect("(")
	switch stem {
	case "offsetof": // type-name "," name postfix
		e = p.Calls.OffsetOf(name, p.typeName(), func(whole *ast.Expr) *ast.Expr {
			p.expect(",")
			return p.postfix(p.Exprs.Member(whole, p.name("a field's name"), name.Pos), name.Pos)
		})
	case "types_compatible_p": // type-name "," type-name
		t := p.typeName()
		p.expect(",")
		e = p.Calls.TypesCompatible(name, t, p.typeName())
	case "choose_expr": // conditional "," assignment "," assignment
		holds := p.integerConstant("the first argument of __builtin_choose_expr") != 0
		p.expect(",")
		e = p.assignment()
		p.expect(",")
		if otherwise := p.assignment(); !holds {
			e = otherwise
		}
	default: // assignment "," type-name
		x := p.Exprs.Operand(p.assignment())
		p.expect(",")
		if t := p.typeName(); stem == "astype" {
			e = p.Exprs.Reinterpret(x, t, name.Pos)
		} else {
			e = p.Calls.ConvertVector(name, x, t)
		}
	}
	p.expect(")")
	return e
}
