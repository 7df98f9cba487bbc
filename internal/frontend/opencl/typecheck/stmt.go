package typecheck

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/source"
)

// StmtChecker checks the statements of a function, and matches jumps with their targets.
type StmtChecker struct {
	*diag.Reporter
	exprs    *ExprChecker
	function *ast.Function // nil outside a function
	labels   map[string]*label
	gotos    []Name
	context
}

// context is what encloses a statement.
type context struct {
	canBreak, canContinue bool
	switchStmt            *ast.Stmt
	stmtExpr              *stmtExpr // the innermost one, if any
}

// stmtExpr is a statement expression, which a goto may leave but not enter. The gotos within it are gotos[first:end].
type stmtExpr struct{ first, end int }

type label struct {
	number   int
	defined  bool
	stmtExpr *stmtExpr
}

// body checks the body of fn.
func (sc *StmtChecker) body(fn *ast.Function, block func() *ast.Stmt) {
	fn.Body = block()
	for i, name := range sc.gotos {
		if target := sc.labels[name.Text]; !target.defined {
			sc.Errorf(name.Pos, "there is no label %q in this function", name.Text)
		} else if in := target.stmtExpr; in != nil && (i < in.first || i >= in.end) {
			sc.Errorf(name.Pos, "goto cannot jump into a statement expression")
		}
	}
}

// within checks a statement in another context.
func (sc *StmtChecker) within(inner context, statement func() *ast.Stmt) *ast.Stmt {
	defer func(outer context) { sc.context = outer }(sc.context)
	sc.context = inner
	return statement()
}

// LoopBody checks a statement in which break and continue may stand.
func (sc *StmtChecker) LoopBody(statement func() *ast.Stmt) *ast.Stmt {
	return sc.within(context{true, true, sc.switchStmt, sc.stmtExpr}, statement)
}

// Break checks a break statement.
func (sc *StmtChecker) Break(s *ast.Stmt) {
	s.Op = ast.BreakStmt
	if !sc.canBreak {
		sc.Errorf(s.Pos, "break is not inside a loop or switch")
	}
}

// Continue checks a continue statement.
func (sc *StmtChecker) Continue(s *ast.Stmt) {
	s.Op = ast.ContinueStmt
	if !sc.canContinue {
		sc.Errorf(s.Pos, "continue is not inside a loop")
	}
}

// Return checks a return statement. value is nil if it has none.
func (sc *StmtChecker) Return(s *ast.Stmt, value *ast.Expr) {
	s.Op, s.X = ast.ReturnStmt, value
	switch result := sc.function.Type.Elem; {
	case result.Kind != types.KindVoid && value == nil:
		sc.Errorf(s.Pos, "%q must return a value of type %s", sc.function.Name, result)
	case result.Kind != types.KindVoid:
		s.X = sc.exprs.assignable(value, result, "the returned value")
	case value != nil && value.Type.Kind != types.KindVoid:
		sc.Errorf(s.Pos, "%q is void, so it cannot return a value", sc.function.Name)
	}
}

// SwitchValue checks what a switch tests.
func (sc *StmtChecker) SwitchValue(e *ast.Expr) *ast.Expr {
	if e = sc.exprs.Operand(e); !e.Type.IsInteger() {
		sc.Failf(e.Pos, "a switch needs an integer, but this is %s", e.Type.Plain())
	}
	return sc.exprs.promote(e)
}

// Switch checks the body of a switch on value, and puts its cases in order.
func (sc *StmtChecker) Switch(s *ast.Stmt, value *ast.Expr, statement func() *ast.Stmt) {
	s.Op, s.X, s.Label = ast.SwitchStmt, value, ast.NoLabel
	s.Body = sc.within(context{true, sc.canContinue, s, sc.stmtExpr}, statement)
	order := func(bits uint64) uint64 { return orderKey(s.X.Type, bits) }
	s.Cases = slices.DeleteFunc(s.Cases, func(c ast.SwitchCase) bool { return order(c.Low) > order(c.High) })
	slices.SortStableFunc(s.Cases, func(a, b ast.SwitchCase) int { return cmp.Compare(order(a.Low), order(b.Low)) })
	for i := 1; i < len(s.Cases); i++ {
		if order(s.Cases[i].Low) <= order(s.Cases[i-1].High) {
			sc.Errorf(s.Cases[i].Pos, "this case repeats the one on line %d", s.Cases[i-1].Pos.Line)
		}
	}
}

// orderKey maps the bits of a promoted integer to a number that sorts as the integer does.
func orderKey(t *types.Type, bits uint64) uint64 {
	if t.IsSigned() {
		return bits ^ t.ValueType().SignBit()
	}
	return bits
}

// Case checks "case" or "default", and returns the number of its label. values reads the range of a case.
func (sc *StmtChecker) Case(keyword Name, values func() (low, high int64)) int {
	s, number := sc.switchStmt, sc.newLabel()
	switch {
	case s == nil:
		sc.Failf(keyword.Pos, "%s is not inside a switch", keyword.Text)
	case keyword.Text == "case":
		low, high := values()
		ones := s.X.Type.ValueType().Ones()
		s.Cases = append(s.Cases, ast.SwitchCase{
			Low: uint64(low) & ones, High: uint64(high) & ones, Label: number, Pos: keyword.Pos,
		})
	case s.Label != ast.NoLabel:
		sc.Errorf(keyword.Pos, "this switch already has a default")
	default:
		s.Label = number
	}
	return number
}

// Label defines a label, and returns its number.
func (sc *StmtChecker) Label(name Name) int {
	l := sc.label(name.Text)
	if l.defined {
		sc.Errorf(name.Pos, "label %q is already defined in this function", name.Text)
	}
	l.defined, l.stmtExpr = true, sc.stmtExpr
	return l.number
}

// Goto notes a jump, whose label may come later.
func (sc *StmtChecker) Goto(s *ast.Stmt, name Name) {
	s.Op, s.Label = ast.GotoStmt, sc.label(name.Text).number
	sc.gotos = append(sc.gotos, name)
}

func (sc *StmtChecker) newLabel() int {
	sc.function.Labels++
	return sc.function.Labels - 1
}

func (sc *StmtChecker) label(name string) *label {
	if sc.labels == nil {
		sc.labels = map[string]*label{}
	}
	if sc.labels[name] == nil {
		sc.labels[name] = &label{number: sc.newLabel()}
	}
	return sc.labels[name]
}

// BlockValue checks the statement expression ({...}), whose value is that of its last statement.
func (sc *StmtChecker) BlockValue(pos source.Pos, block func() *ast.Stmt) *ast.Expr {
	if sc.function == nil {
		sc.Failf(pos, "a statement expression can only be used inside a function")
	}
	abandoned, extent := sc.Abandoned(), &stmtExpr{first: len(sc.gotos)}
	e := ast.Expr{Op: ast.BlockValue, Type: types.Void, Pos: pos}
	e.Body = sc.within(context{sc.canBreak, sc.canContinue, nil, extent}, block)
	extent.end = len(sc.gotos)
	if sc.Abandoned() > abandoned {
		sc.Abandon()
	}
	if last := len(e.Body.List) - 1; last >= 0 && e.Body.List[last].Op == ast.ExprStmt {
		e.X = sc.exprs.Operand(e.Body.List[last].X)
		e.Type, e.Body.List = e.X.Type.Plain(), e.Body.List[:last]
	}
	return sc.exprs.node(e)
}
