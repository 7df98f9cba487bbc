package opencl

// Lowering of statements and conditions.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

func (l *lowerer) statement(s *stmt) {
	if l.hasMarks() {
		l.markedStatement(s)
	} else {
		l.plainStatement(s)
	}
}

func (l *lowerer) plainStatement(s *stmt) {
	l.At = s.pos
	l.checkSize()
	switch s.op {
	case stmtBlock:
		for _, item := range s.list {
			l.statement(item)
		}
	case stmtExpr:
		l.value(s.x)
	case stmtDeclare:
		l.declare(s.sym)
	case stmtIf:
		l.ifStatement(s)
	case stmtLoop, stmtDo:
		l.loop(s)
	case stmtSwitch:
		l.switchStatement(s)
	case stmtLabel:
		l.fallInto(l.label(s.label))
		l.Block.Cold = l.isRare
	case stmtGoto:
		l.jumpAway(l.label(s.label))
	case stmtBreak:
		l.jumpAway(l.breakTo)
	case stmtContinue:
		l.jumpAway(l.continueTo)
	case stmtReturn:
		l.returnStatement(s)
	}
}

func (l *lowerer) label(number int) *ir.Block {
	if l.labels[number] == nil {
		l.labels[number] = l.Func.NewBlock()
	}
	return l.labels[number]
}

func (l *lowerer) jump(target *ir.Block) {
	l.Block.Pos = l.At
	l.Block.JumpTo(target)
}

func (l *lowerer) fallInto(target *ir.Block) {
	l.jump(target)
	l.Block = target
}

// jumpAway jumps, and leaves what follows to a block that nothing reaches.
func (l *lowerer) jumpAway(target *ir.Block) {
	l.jump(target)
	l.Block = l.NewBlock()
}

func (l *lowerer) branchOn(condition *ir.Value, then, otherwise *ir.Block) {
	switch {
	case !condition.IsConst():
		l.Block.Pos = l.At
		l.Block.BranchTo(condition, then, otherwise)
	case condition.Imm != 0:
		l.jump(then)
	default:
		l.jump(otherwise)
	}
}

// branch goes to one of two blocks as the scalar e holds or not.
func (l *lowerer) branch(e *expr, then, otherwise *ir.Block) {
	switch {
	case e.op == exprUnary && e.operator == opNot:
		l.branch(e.x, otherwise, then)
	case e.odds != 0:
		l.branch(e.x, then, otherwise)
	case e.op == exprLogical:
		second := l.NewBlock()
		if e.operator == opAndAlso {
			l.branch(e.x, second, otherwise)
		} else {
			l.branch(e.x, then, second)
		}
		l.Block = second
		l.branch(e.y, then, otherwise)
	default:
		condition := l.condition(e)
		l.At = e.pos
		l.branchOn(condition, then, otherwise)
	}
}

func (l *lowerer) ifStatement(s *stmt) {
	then, done := l.NewBlock(), l.NewBlock()
	otherwise := done
	if s.other != nil {
		otherwise = l.NewBlock()
	}
	l.branch(s.x, then, otherwise)
	l.arm(then, s.body, oddsOf(s.x) == unlikely)
	if s.other != nil {
		l.jump(done)
		l.arm(otherwise, s.other, oddsOf(s.x) == likely)
	}
	l.fallInto(done)
}

func oddsOf(condition *expr) odds {
	if condition.op == exprUnary && condition.operator == opNot {
		return -oddsOf(condition.x)
	}
	return condition.odds
}

// arm lowers one side of an if, starting in the block first.
func (l *lowerer) arm(first *ir.Block, body *stmt, isRare bool) {
	wasRare := l.isRare
	l.isRare = wasRare || isRare
	l.Block, first.Cold = first, l.isRare
	l.statement(body)
	l.isRare = wasRare
}

// NewBlock makes a block, which is cold if the code being lowered is.
func (l *lowerer) NewBlock() *ir.Block {
	b := l.Func.NewBlock()
	b.Cold = l.isRare
	return b
}

// loop gives every loop one jump back to its header.
func (l *lowerer) loop(s *stmt) {
	header, latch, done := l.NewBlock(), l.NewBlock(), l.NewBlock()
	l.fallInto(header)
	l.mark(s.pos)
	if s.op == stmtLoop && s.x != nil {
		l.leaveUnless(s.x, done)
	}
	breakTo, continueTo := l.breakTo, l.continueTo
	l.breakTo, l.continueTo = done, latch
	l.statement(s.body)
	l.breakTo, l.continueTo = breakTo, continueTo
	l.fallInto(latch)
	if s.op == stmtDo {
		l.leaveUnless(s.x, done)
	} else if s.step != nil {
		l.value(s.step)
	}
	l.closeLoop(header, s.pos)
	header.Unroll, l.Block = s.unroll, done
}

func (l *lowerer) leaveUnless(condition *expr, done *ir.Block) {
	next := l.NewBlock()
	l.branch(condition, next, done)
	l.Block = next
}

func (l *lowerer) closeLoop(header *ir.Block, pos source.Pos) {
	l.At = pos
	l.jump(header)
	header.Pos = pos
}

func (l *lowerer) switchStatement(s *stmt) {
	x, done := l.scalar(s.x), l.NewBlock()
	otherwise := done
	if s.label != noLabel {
		otherwise = l.label(s.label)
	}
	l.At = s.pos
	l.dispatch(x, s.x.typ, s.cases, otherwise)
	breakTo := l.breakTo
	l.Block, l.breakTo = l.NewBlock(), done
	l.statement(s.body)
	l.breakTo = breakTo
	l.fallInto(done)
}

// linearCases is the most cases that are tested one after another, as opposed to by halves.
const linearCases = 4

func (l *lowerer) dispatch(x *ir.Value, t *ctype, cases []switchCase, otherwise *ir.Block) {
	if half := len(cases) / 2; len(cases) > linearCases {
		low, high := l.NewBlock(), l.NewBlock()
		l.branchOn(l.compare(opLt, t, x, l.Const(x.Type, cases[half].low)), low, high)
		l.Block = low
		l.dispatch(x, t, cases[:half], otherwise)
		l.Block = high
		l.dispatch(x, t, cases[half:], otherwise)
		return
	}
	for _, c := range cases {
		next, low := l.NewBlock(), l.Const(x.Type, c.low)
		if c.low == c.high {
			l.branchOn(l.op(ir.OpEq, x, low), l.label(c.label), next)
		} else {
			l.branchOn(l.op(ir.OpLeU, l.op(ir.OpSub, x, low), l.Const(x.Type, c.high-c.low)), l.label(c.label), next)
		}
		l.Block = next
	}
	l.jump(otherwise)
}

func (l *lowerer) returnStatement(s *stmt) {
	var results []*ir.Value
	switch {
	case l.result != nil:
		l.copy(l.memory(s.x.typ, l.result, s.x.typ.plain().alignment()), l.place(s.x))
	case s.x != nil:
		results = append(results, l.value(s.x)...)
	}
	l.At = s.pos
	l.returnWith(results)
	l.Block = l.NewBlock()
}

func (l *lowerer) returnWith(results []*ir.Value) {
	l.markReturn()
	l.Block.Pos = l.At
	l.Block.ReturnWith(results...)
}
