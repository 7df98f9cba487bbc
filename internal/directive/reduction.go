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
)

// reductionFor returns the operator that a place's accesses all fit, or "".
func (l *loop) reductionFor(all []*access) string {
	if !slices.ContainsFunc(all, func(a *access) bool { return a.kind != writes || isBasic(l.info.TypeOf(a.expr), types.IsBoolean) }) {
		return ""
	}
	for operator := range strings.FieldsSeq(operators) {
		if takes(operator, l.info.TypeOf(all[0].expr)) && !slices.ContainsFunc(all, func(a *access) bool { return !l.fits(operator, a, false) }) {
			return operator
		}
	}
	return ""
}

// takes reports whether an operator can reduce each number in a t.
func takes(operator string, t types.Type) bool {
	kinds := map[string]types.BasicInfo{
		"+": types.IsNumeric, "*": types.IsNumeric, "max": types.IsInteger | types.IsFloat, "min": types.IsInteger | types.IsFloat,
		"&": types.IsInteger, "|": types.IsInteger, "^": types.IsInteger, "&&": types.IsBoolean, "||": types.IsBoolean,
	}
	if slice, ok := core(t).(*types.Slice); ok {
		t = slice.Elem()
	}
	return allParts(t, func(part types.Type) bool { return isBasic(part, kinds[operator]) })
}

func (l *loop) checkReduction(c *capture, it *item, all []*access) {
	if !takes(c.operator, c.variable.Type()) {
		l.report(it.pos, "reduce numbers or bools, or an array, slice or struct of them", "%s cannot reduce %s, whose type is %s", c.operator, it.text,
			types.TypeString(c.variable.Type(), (*types.Package).Name))
		return
	}
	for _, a := range all {
		if l.fits(c.operator, a, true) {
			continue
		}
		if other := l.reductionFor(all); other != "" {
			l.report(a.expr.Pos(), fmt.Sprintf("write reduction(%s:%s)", other, it.text), "%s is reduced with %s, but this is not how the loop combines it", it.text, c.operator)
		} else {
			how := "with " + c.operator
			if among("min max", c.operator) {
				how = fmt.Sprintf("as in %s = %s(%[1]s, x)", l.text(a.expr), c.operator)
			}
			l.report(a.expr.Pos(), "only combine values into it "+how+", and use it after the loop; a running total needs seq",
				"%s is a reduction, so its value is not known until the loop ends", it.text)
		}
		return
	}
}

// fits reports whether an access only combines a value into its place with an operator. If isTrusted, it is believed
// of calls too.
func (l *loop) fits(operator string, a *access, isTrusted bool) bool {
	isNumber := isBasic(l.info.TypeOf(a.expr), types.IsNumeric|types.IsBoolean)
	if a.kind == lends || !isNumber && (a.kind == reads || isAggregate(l.info.TypeOf(a.expr))) {
		return isTrusted
	}
	switch s := a.statement().(type) {
	case *ast.IncDecStmt:
		return a.changes() && operator == "+"
	case *ast.IfStmt:
		return l.keepsExtreme(operator, s, a.expr)
	case *ast.AssignStmt:
		i := slices.IndexFunc(s.Lhs, func(e ast.Expr) bool { return sameExpr(e, a.expr) })
		if i < 0 || len(s.Lhs) != len(s.Rhs) || a.kind == reads && !holds(s.Rhs[i], a.expr.Pos()) {
			return false
		}
		if u, _ := updateOf(s); s.Tok != token.ASSIGN {
			return a.changes() && joins(operator, u.operator, true)
		}
		if value := l.info.Types[s.Rhs[i]].Value; value != nil && value.Kind() == constant.Bool {
			return operator == map[bool]string{true: "||", false: "&&"}[constant.BoolVal(value)]
		}
		return l.combines(operator, s.Rhs[i], a.expr, isTrusted) || slices.ContainsFunc(a.stack, func(n ast.Node) bool {
			return is[*ast.IfStmt](n) && among("min max", operator) && l.keepsExtreme(operator, n.(*ast.IfStmt), a.expr)
		})
	}
	return false
}

// joins reports whether an operation keeps a reduction, which is its left operand or not.
func joins(operator string, operation token.Token, isLeft bool) bool {
	return operation.String() == operator || isLeft && (operator == "+" && operation == token.SUB || operator == "&" && operation == token.AND_NOT)
}

func contains(n ast.Node, target ast.Expr) bool {
	for n := range ast.Preorder(n) {
		if e, ok := n.(ast.Expr); ok && sameExpr(e, target) {
			return true
		}
	}
	return false
}

// combines reports whether e is target, joined with other values by an operator.
func (l *loop) combines(operator string, e, target ast.Expr, isTrusted bool) bool {
	var operands []ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		if joins(operator, e.Op, contains(e.X, target)) {
			operands = []ast.Expr{e.X, e.Y}
		}
	case *ast.CallExpr:
		name := strings.ToLower(types.ExprString(e.Fun))
		isExtreme := builtinOf(l.info, e) != "" || among("math.min math.max", name)
		if isConversion(l.info, e) || strings.TrimPrefix(name, "math.") == operator || isTrusted && !isExtreme {
			operands = e.Args
		}
	}
	operands = slices.DeleteFunc(slices.Clone(operands), func(e ast.Expr) bool { return !contains(e, target) })
	return sameExpr(e, target) || len(operands) == 1 && l.combines(operator, operands[0], target, isTrusted)
}

// keepsExtreme reports whether s is "if x > target { target = x }", for max, or the like for min, && and ||.
func (l *loop) keepsExtreme(operator string, s *ast.IfStmt, target ast.Expr) bool {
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
			return operator == map[bool]string{true: "max", false: "min"}[isBelow] && l.isCompared(assign.Rhs[0], e)
		}
	}
	return among("&& ||", operator)
}

// isCompared reports whether a value, conversions aside, is on one side of a comparison.
func (l *loop) isCompared(value ast.Expr, comparison *ast.BinaryExpr) bool {
	if call, ok := ast.Unparen(value).(*ast.CallExpr); ok && isConversion(l.info, call) {
		return l.isCompared(call.Args[0], comparison)
	}
	return contains(comparison, ast.Unparen(value))
}
