package directive

// Whether a loop uses a variable as a reduction's operator allows.

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/directive/depend"
	"github.com/kiln/kiln/internal/lists"
)

// reductionFor returns the operator that a place's accesses all fit, or "".
func reductionFor(all []*access) string {
	mayCombine := func(a *access) bool { return a.kind != writes || isBasic(a.info.TypeOf(a.expr), types.IsBoolean) }
	if !slices.ContainsFunc(all, mayCombine) {
		return ""
	}
	return lists.Find(strings.Fields(operators), func(operator string) bool {
		return takes(operator, all[0].info.TypeOf(all[0].expr)) &&
			lists.All(all, func(a *access) bool { return fits(operator, a) })
	})
}

// takes reports whether an operator can reduce each number in a t.
func takes(operator string, t types.Type) bool {
	if slice, ok := core(t).(*types.Slice); ok {
		t = slice.Elem()
	}
	return allParts(t, func(part types.Type) bool { return isBasic(part, depend.Operators[operator]) })
}

// checkReductions deals with those that the loop is not proved to combine by their operators alone. It refuses one
// that the loop's own text misuses. Any other may be right, in a way that only the serial loop is sure of.
func (l *loop) checkReductions(found *depend.Analysis) {
	for _, c := range l.captures {
		name, all := c.variable.Name(), l.accessesOf(c.variable)
		if c.role != reduced || !slices.Contains(found.Misused, name) {
			continue
		}
		first := slices.IndexFunc(all, func(a *access) bool { return isMisuse(c.operator, a) })
		a, how := all[max(first, 0)], "with "+c.operator
		if other := reductionFor(all); other != "" && other != c.operator {
			l.report(a.expr.Pos(), fmt.Sprintf("write reduction(%s:%s)", other, name),
				"%s is reduced with %s, but this is not how the loop combines it", name, c.operator)
			continue
		} else if among("min max", c.operator) {
			how = fmt.Sprintf("as in x = %s(x, y)", c.operator)
		}
		remedy := "only combine values into it " + how + ", in its own type, and use it after the loop; " +
			"give each operator a variable of its own; a running total needs seq"
		if first < 0 {
			l.runInOrder(a.expr.Pos(), remedy, name+" is reduced with "+c.operator+", but may change in another way")
		} else {
			l.report(a.expr.Pos(), remedy, "%s is reduced with %s, but the loop reads it or changes it in another way",
				name, c.operator)
		}
	}
}

// isMisuse reports whether an access to a number does not fit an operator, whatever the functions around it do.
func isMisuse(operator string, a *access) bool {
	if a.kind == lends || !a.isNumber() || fits(operator, a) {
		return false
	}
	s, ok := a.statement().(*ast.AssignStmt)
	if !ok || !slices.ContainsFunc(s.Lhs, func(e ast.Expr) bool { return sameExpr(e, a.expr) }) {
		return true
	}
	return !anyNode(s, func(call *ast.CallExpr) bool { return !isConversion(a.info, call) && contains(call, a.expr) })
}

// fits reports whether an access looks as if it only combines a value into its place with an operator. That serves for
// guesses and remedies: package depend decides.
func fits(operator string, a *access) bool {
	if a.kind == lends || !a.isNumber() {
		return false
	}
	switch s := a.statement().(type) {
	case *ast.IncDecStmt:
		return a.changes() && operator == "+"
	case *ast.IfStmt:
		return a.keepsExtreme(operator, s)
	case *ast.AssignStmt:
		i := slices.IndexFunc(s.Lhs, func(e ast.Expr) bool { return sameExpr(e, a.expr) })
		if i < 0 || len(s.Lhs) != len(s.Rhs) || a.kind == reads && !holds(s.Rhs[i], a.expr.Pos()) {
			return false
		}
		if u, _ := updateOf(s); s.Tok != token.ASSIGN {
			return a.changes() && joins(operator, u.operator, true)
		}
		if value := a.info.Types[s.Rhs[i]].Value; value != nil && value.Kind() == constant.Bool {
			return operator == map[bool]string{true: "||", false: "&&"}[constant.BoolVal(value)]
		}
		return a.combines(operator, s.Rhs[i]) || slices.ContainsFunc(a.stack, func(n ast.Node) bool {
			return is[*ast.IfStmt](n) && among("min max", operator) && a.keepsExtreme(operator, n.(*ast.IfStmt))
		})
	}
	return false
}

// joins reports whether an operation keeps a reduction, which is its left operand or not.
func joins(operator string, operation token.Token, isLeft bool) bool {
	return operation.String() == operator ||
		isLeft && (operator == "+" && operation == token.SUB || operator == "&" && operation == token.AND_NOT)
}

func contains(n ast.Node, target ast.Expr) bool {
	return anyNode(n, func(e ast.Expr) bool { return sameExpr(e, target) })
}

// combines reports whether e is target, joined with other values by an operator.
func (a *access) combines(operator string, e ast.Expr) bool {
	target := a.expr
	var operands []ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		if joins(operator, e.Op, contains(e.X, target)) {
			operands = []ast.Expr{e.X, e.Y}
		}
	case *ast.CallExpr:
		name := strings.ToLower(types.ExprString(e.Fun))
		if isConversion(a.info, e) || strings.TrimPrefix(name, "math.") == operator {
			operands = e.Args
		}
	}
	operands = lists.Filter(operands, func(e ast.Expr) bool { return contains(e, target) })
	return sameExpr(e, target) || len(operands) == 1 && a.combines(operator, operands[0])
}

// keepsExtreme reports whether s is "if x > target { target = x }", for max, or the like for min, && and ||.
func (a *access) keepsExtreme(operator string, s *ast.IfStmt) bool {
	target := a.expr
	if len(s.Body.List) != 1 || !is[*ast.AssignStmt](s.Body.List[0]) || s.Else != nil {
		return false
	}
	assign := s.Body.List[0].(*ast.AssignStmt)
	if len(assign.Lhs) != 1 || !sameExpr(assign.Lhs[0], target) {
		return false
	}
	for n := range ast.Preorder(s.Cond) {
		if e, ok := n.(*ast.BinaryExpr); ok && e.Op != token.NEQ && reversed[e.Op] != 0 && contains(e, target) {
			isBelow := (e.Op == token.LSS || e.Op == token.LEQ) == contains(e.X, target)
			return operator == map[bool]string{true: "max", false: "min"}[isBelow] && a.isCompared(assign.Rhs[0], e)
		}
	}
	return among("&& ||", operator)
}

// isCompared reports whether a value, conversions aside, is on one side of a comparison.
func (a *access) isCompared(value ast.Expr, comparison *ast.BinaryExpr) bool {
	if call, ok := ast.Unparen(value).(*ast.CallExpr); ok && isConversion(a.info, call) {
		return a.isCompared(call.Args[0], comparison)
	}
	return contains(comparison, ast.Unparen(value))
}
