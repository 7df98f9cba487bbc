package irgen

// Statements and conditions.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

func (g *generator) statement(s *ast.Stmt) {
	if g.hasMarks() {
		g.markedStatement(s)
	} else {
		g.plainStatement(s)
	}
}

func (g *generator) plainStatement(s *ast.Stmt) {
	g.At = s.Pos
	g.checkSize()
	switch s.Op {
	case ast.BlockStmt:
		for _, item := range s.List {
			g.statement(item)
		}
	case ast.ExprStmt:
		g.value(s.X)
	case ast.DeclStmt:
		g.declare(s.Sym)
	case ast.IfStmt:
		g.ifStatement(s)
	case ast.LoopStmt, ast.DoStmt:
		g.loop(s)
	case ast.SwitchStmt:
		g.switchStatement(s)
	case ast.LabelStmt:
		g.fallInto(g.label(s.Label))
		g.Block.Cold = g.isCold
	case ast.GotoStmt:
		g.noteLeap()
		g.jumpAway(g.label(s.Label))
	case ast.BreakStmt:
		if g.breakTo == g.loopEnd {
			g.noteLeap()
		}
		g.jumpAway(g.breakTo)
	case ast.ContinueStmt:
		g.jumpAway(g.continueTo)
	case ast.ReturnStmt:
		g.returnStatement(s)
	}
}

// noteLeap says that the current block is about to leave the innermost loop, if there is one.
func (g *generator) noteLeap() {
	if g.continueTo != nil {
		g.linker.leaps[g.Func] = append(g.linker.leaps[g.Func], build.Leap{From: g.Block, Latch: g.continueTo})
	}
}

func (g *generator) label(number int) *ir.Block {
	if g.labels[number] == nil {
		g.labels[number] = g.Func.NewBlock()
	}
	return g.labels[number]
}

// branch goes to one of two blocks as the scalar e holds or not.
func (g *generator) branch(e *ast.Expr, then, otherwise *ir.Block) {
	switch {
	case e.Op == ast.Unary && e.Operator == ast.Not:
		g.branch(e.X, otherwise, then)
	case e.Odds != 0:
		g.branch(e.X, then, otherwise)
	case e.Op == ast.Logical:
		second := g.NewBlock()
		if e.Operator == ast.LogicalAnd {
			g.branch(e.X, second, otherwise)
		} else {
			g.branch(e.X, then, second)
		}
		g.Block = second
		g.branch(e.Y, then, otherwise)
	default:
		condition := g.condition(e)
		g.At = e.Pos
		g.branchOn(condition, then, otherwise)
	}
}

func (g *generator) ifStatement(s *ast.Stmt) {
	then, done := g.NewBlock(), g.NewBlock()
	otherwise := done
	if s.Else != nil {
		otherwise = g.NewBlock()
	}
	g.branch(s.X, then, otherwise)
	g.arm(then, s.Body, oddsOf(s.X) == ast.Unlikely)
	if s.Else != nil {
		g.jump(done)
		g.arm(otherwise, s.Else, oddsOf(s.X) == ast.Likely)
	}
	g.fallInto(done)
}

func oddsOf(condition *ast.Expr) ast.Odds {
	if condition.Op == ast.Unary && condition.Operator == ast.Not {
		return -oddsOf(condition.X)
	}
	return condition.Odds
}

// arm generates one side of an if, starting in the block first.
func (g *generator) arm(first *ir.Block, body *ast.Stmt, isCold bool) {
	wasCold := g.isCold
	g.isCold = wasCold || isCold
	g.Block, first.Cold = first, g.isCold
	g.statement(body)
	g.isCold = wasCold
}

// loop gives every loop one jump back to its header.
func (g *generator) loop(s *ast.Stmt) {
	header, latch, done := g.NewBlock(), g.NewBlock(), g.NewBlock()
	g.fallInto(header)
	g.mark(s.Pos)
	if s.Op == ast.LoopStmt && s.X != nil {
		g.leaveUnless(s.X, done)
	}
	breakTo, continueTo, loopEnd := g.breakTo, g.continueTo, g.loopEnd
	g.breakTo, g.continueTo, g.loopEnd = done, latch, done
	g.statement(s.Body)
	g.breakTo, g.continueTo, g.loopEnd = breakTo, continueTo, loopEnd
	g.fallInto(latch)
	if s.Op == ast.DoStmt {
		g.leaveUnless(s.X, done)
	} else if s.Step != nil {
		g.value(s.Step)
	}
	g.closeLoop(header, s.Pos)
	header.Unroll, g.Block = s.Unroll, done
}

func (g *generator) leaveUnless(condition *ast.Expr, done *ir.Block) {
	next := g.NewBlock()
	g.branch(condition, next, done)
	g.Block = next
}

func (g *generator) switchStatement(s *ast.Stmt) {
	x, done := g.scalar(s.X), g.NewBlock()
	otherwise := done
	if s.Label != ast.NoLabel {
		otherwise = g.label(s.Label)
	}
	g.At = s.Pos
	g.dispatch(x, s.X.Type, s.Cases, otherwise)
	breakTo := g.breakTo
	g.Block, g.breakTo = g.NewBlock(), done
	g.statement(s.Body)
	g.breakTo = breakTo
	g.fallInto(done)
}

// linearCases is the most cases that are tested one after another, as opposed to by halves.
const linearCases = 4

func (g *generator) dispatch(x *ir.Value, t *types.Type, cases []ast.SwitchCase, otherwise *ir.Block) {
	if half := len(cases) / 2; len(cases) > linearCases {
		low, high := g.NewBlock(), g.NewBlock()
		g.branchOn(g.compare(ast.Lt, t, x, g.Const(x.Type, cases[half].Low)), low, high)
		g.Block = low
		g.dispatch(x, t, cases[:half], otherwise)
		g.Block = high
		g.dispatch(x, t, cases[half:], otherwise)
		return
	}
	for _, c := range cases {
		next, low := g.NewBlock(), g.Const(x.Type, c.Low)
		if c.Low == c.High {
			g.branchOn(g.op(ir.OpEq, x, low), g.label(c.Label), next)
		} else {
			g.branchOn(g.op(ir.OpLeU, g.op(ir.OpSub, x, low), g.Const(x.Type, c.High-c.Low)), g.label(c.Label), next)
		}
		g.Block = next
	}
	g.jump(otherwise)
}

func (g *generator) returnStatement(s *ast.Stmt) {
	var results []*ir.Value
	switch {
	case g.result != nil:
		g.mem.copy(g.mem.placeAt(s.X.Type, g.result, s.X.Type.Plain().Alignment()), g.place(s.X))
	case s.X != nil:
		results = append(results, g.value(s.X)...)
	}
	g.At = s.Pos
	g.returnWith(results)
	g.noteLeap()
	g.Block = g.NewBlock()
}

func (g *generator) returnWith(results []*ir.Value) {
	g.markReturn()
	g.Block.Pos = g.At
	g.Block.ReturnWith(results...)
}
