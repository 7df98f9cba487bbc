package parser

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/typecheck"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/frontend/preprocess"
)

// block parses a block in a scope of its own.
func (p *parser) block() *ast.Stmt {
	p.Scopes.Enter()
	block := p.blockItems()
	p.Scopes.Leave()
	return block
}

// blockItems parses {...} in the current scope.
//
//	block = "{" {block-item} "}"
func (p *parser) blockItems() *ast.Stmt {
	block := &ast.Stmt{Op: ast.BlockStmt, Pos: p.pos()}
	p.expect("{")
	contract := p.Exprs.Contract
	for !p.sees("}") {
		if p.atEnd() {
			p.Fatalf(block.Pos, "this '{' is never closed")
		}
		start := p.at
		if !p.attempt(func() { block.List = p.blockItem(block.List) }) && (!p.sees("}") || p.closesOwnBrace(start)) {
			p.next()
		}
	}
	p.applyPragmas()
	p.next()
	p.Exprs.Contract = contract
	return block
}

// block-item = labels [declaration | statement]
func (p *parser) blockItem(list []*ast.Stmt) []*ast.Stmt {
	before := len(list)
	if list = p.labels(list); len(list) > before && (p.sees("}") || p.startsDeclaration()) {
		p.Toleratef(list[len(list)-1].Pos, "put ';' or a block after it", "OpenCL C needs a statement after a label")
	}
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
	return next.Kind == preprocess.Identifier && next.Pos.Line == p.pos().Line && p.seesName() &&
		!p.sees("__extension__") && !p.seesAssembly()
}

func (p *parser) seesAssembly() bool {
	return isOneOf(p.peek(), "asm", "__asm", "__asm__") && !p.Scopes.IsDeclared(p.peek().Text)
}

// statement = labels attributes (block | ";" | simple-statement ";" | "for" for-statement
// | "if" "(" expression ")" statement ["else" statement] | "switch" "(" expression ")" statement
// | "while" "(" expression ")" statement | "do" statement "while" "(" expression ")" ";")
func (p *parser) statement() *ast.Stmt {
	p.enter()
	defer p.leave()
	if labels := p.labels(nil); labels != nil {
		return &ast.Stmt{Op: ast.BlockStmt, List: append(labels, p.statement())}
	}
	a := typecheck.Attributes{Unroll: p.applyPragmas()}
	p.attributes(&a)
	s := &ast.Stmt{Pos: p.pos(), Unroll: a.Unroll}
	switch {
	case p.sees("{"):
		return p.block()
	case p.accept(";"):
	case p.accept("if"):
		s.Op, s.X, s.Body = ast.IfStmt, p.parenthesized(p.Exprs.Condition), p.statement()
		if p.accept("else") {
			s.Else = p.statement()
		}
	case p.accept("while"):
		s.Op, s.X, s.Body = ast.LoopStmt, p.parenthesized(p.Exprs.Condition), p.Stmts.LoopBody(p.statement)
	case p.accept("do"):
		s.Op, s.Body = ast.DoStmt, p.Stmts.LoopBody(p.statement)
		p.expect("while")
		s.X = p.parenthesized(p.Exprs.Condition)
		p.endStatement()
	case p.accept("for"):
		return p.forStatement(s)
	case p.accept("switch"):
		p.Stmts.Switch(s, p.parenthesized(p.Stmts.SwitchValue), p.statement)
	default:
		if !p.attempt(func() { p.simpleStatement(s); p.endStatement() }, ";") {
			s.Op = ast.BlockStmt
			p.accept(";")
		}
	}
	return s
}

// simple-statement = "return" [expression] | "goto" name | "break" | "continue" | expression
func (p *parser) simpleStatement(s *ast.Stmt) {
	switch {
	case p.accept("return"):
		var value *ast.Expr
		if !p.sees(";") {
			value = p.expression()
		}
		p.Stmts.Return(s, value)
	case p.accept("goto"):
		p.Stmts.Goto(s, p.name("a label"))
	case p.accept("break"):
		p.Stmts.Break(s)
	case p.accept("continue"):
		p.Stmts.Continue(s)
	case p.seesAssembly():
		p.Failf(s.Pos, "kiln has no inline assembly; write this in OpenCL C")
	case p.sees("else"):
		p.Failf(s.Pos, "this else has no if; look for a stray ';' or missing braces before it")
	default:
		s.Op, s.X = ast.ExprStmt, p.expression()
	}
}

// parenthesized parses (expression), checks it, and goes on after an error in it.
func (p *parser) parenthesized(check func(*ast.Expr) *ast.Expr) (e *ast.Expr) {
	p.expect("(")
	if !p.attempt(func() { e = check(p.expression()) }, ")") {
		e = p.Exprs.Integer(types.Int, 0, p.pos())
	}
	p.expect(")")
	return e
}

// for-statement = "(" for-initializer [expression] ";" [expression] ")" statement
func (p *parser) forStatement(loop *ast.Stmt) *ast.Stmt {
	block := &ast.Stmt{Op: ast.BlockStmt}
	p.Scopes.Enter()
	p.expect("(")
	if !p.attempt(func() { block.List = p.forInitializer() }, ";") {
		p.expect(";")
	}
	if !p.sees(";") {
		p.attempt(func() { loop.X = p.Exprs.Condition(p.expression()) }, ";")
	}
	p.expect(";")
	if !p.sees(")") {
		p.attempt(func() { loop.Step = p.expression() }, ")")
	}
	p.expect(")")
	loop.Op, loop.Body = ast.LoopStmt, p.Stmts.LoopBody(p.statement)
	p.Scopes.Leave()
	block.List = append(block.List, loop)
	return block
}

// for-initializer = declaration | expression ";"
func (p *parser) forInitializer() []*ast.Stmt {
	if p.sees(";") || p.startsDeclaration() {
		return p.declaration(nil)
	}
	s := &ast.Stmt{Op: ast.ExprStmt, Pos: p.pos(), X: p.expression()}
	p.expect(";")
	return []*ast.Stmt{s}
}

// labels appends the labels and cases that stand here to list.
//
//	labels = {("case" case-range | "default" | name) ":"}
func (p *parser) labels(list []*ast.Stmt) []*ast.Stmt {
	for {
		pos, number := p.pos(), 0
		switch {
		case p.sees("case") || p.sees("default"):
			number = p.Stmts.Case(p.nextName(), p.caseRange)
		case p.ahead(1).Text == ":" && p.seesName():
			number = p.Stmts.Label(p.nextName())
		default:
			return list
		}
		p.expect(":")
		list = append(list, &ast.Stmt{Op: ast.LabelStmt, Pos: pos, Label: number})
	}
}

// case-range = conditional ["..." conditional]
func (p *parser) caseRange() (low, high int64) {
	low = p.integerConstant("a case")
	if p.accept("...") {
		return low, p.integerConstant("a case")
	}
	return low, low
}
