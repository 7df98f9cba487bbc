package directive

// Refusing what one iteration hands to the next, and saying how to rewrite it.

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// checkShared looks at the accesses to one variable that all iterations share. What depends on the values of indices
// is left to the race detector.
func (l *loop) checkShared(all []*access) {
	for _, a := range all {
		name := l.text(a.expr)
		switch isFixed := len(a.indices) == 0; {
		case a.isAtomic:
			continue
		case isFixed && a.changes() && !isFlag(a, all):
			l.refuseCarried(a, all)
		case isFixed && a.callee != nil && l.changeThrough(a.callee, a.parameter) != nil:
			l.report(a.expr.Pos(), "give each iteration its own, made inside the loop from the loop's counter; or put //acc:atomic on that assignment",
				"%s is carried from one iteration to the next: %s assigns %s", name, a.callee.Name(), l.text(l.changeThrough(a.callee, a.parameter).expr))
		default:
			continue
		}
		return
	}
	if i := slices.IndexFunc(all, func(a *access) bool { return l.isScratch(a, all) }); i >= 0 {
		l.report(all[i].expr.Pos(), "declare an array inside the loop, or add private("+all[i].root.Name()+")",
			"every iteration writes %s, and they all run at once", l.text(all[i].expr))
	}
}

// isFlag reports whether a place is only ever set to one constant, so that the order does not matter.
func isFlag(a *access, all []*access) bool {
	return !slices.ContainsFunc(all, func(other *access) bool {
		return other.overlaps(a) && (other.constant == nil || a.constant == nil || !constant.Compare(a.constant, token.EQL, other.constant))
	})
}

// isCertain reports whether no condition decides if an access is made.
func (l *loop) isCertain(a *access) bool {
	for jump := range l.continues {
		if jump.Pos() < a.expr.Pos() {
			return false
		}
	}
	return !a.isConditional()
}

// isScratch reports whether every iteration is sure to fill the same element, and then reads it.
func (l *loop) isScratch(a *access, all []*access) bool {
	if a.kind != writes || a.isAtomic || len(a.indices) == 0 || !l.isCertain(a) || uses(l.info, a.value, a.root) {
		return false
	}
	return !slices.ContainsFunc(a.indices, func(e ast.Expr) bool { return !l.startsAlike(e, a.stack) }) &&
		slices.ContainsFunc(all, func(other *access) bool { return other.kind != writes && other.overlaps(a) })
}

// startsAlike reports whether e has the same value in all iterations, the first time that each of them reaches it.
func (l *loop) startsAlike(e ast.Expr, stack []ast.Node) bool {
	return isRepeatable(l.info, e, true) && !mentions(l.info, e, func(v *types.Var) bool {
		for i, n := range stack {
			if ranged, ok := n.(*ast.RangeStmt); ok && variableOf(l.info, ranged.Key) == v {
				return false
			} else if counted, ok := n.(*ast.ForStmt); ok {
				if init, ok := counted.Init.(*ast.AssignStmt); ok && variableOf(l.info, init.Lhs[0]) == v {
					return !l.startsAlike(init.Rhs[0], stack[:i])
				}
			}
		}
		return l.isInner(v) || l.isAssigned(l.whole, v)
	})
}

func (l *loop) refuseCarried(a *access, all []*access) {
	name := l.text(a.expr)
	all = slices.DeleteFunc(slices.Clone(all), func(other *access) bool { return !other.overlaps(a) })
	isRead := slices.ContainsFunc(all, func(other *access) bool { return other.kind != writes })
	operator := l.reductionFor(all)
	switch {
	case operator != "" && a.isWhole:
		l.report(a.expr.Pos(), fmt.Sprintf("add reduction(%s:%s) to the directive, or put //acc:atomic before this statement", operator, name),
			"%s is carried from one iteration to the next", name)
	case operator != "":
		l.report(a.expr.Pos(), fmt.Sprintf("put //acc:atomic before this statement, or gather it in a variable with reduction(%s:total)", operator),
			"%s is carried from one iteration to the next", name)
	case !isRead:
		l.report(a.expr.Pos(), "assign it after the loop, find the last index with reduction(max:last), or put //acc:atomic write before this if any value will do",
			"%s is left with the value of whichever iteration runs last", name)
	case a.isWhole && !l.isExposed(a.root, l.body):
		l.report(a.expr.Pos(), "declare it in the loop, with :=, or add private("+name+")", "%s is used after the loop, where a parallel loop gives it no last value", name)
	default:
		l.report(a.expr.Pos(), l.rewrite(a, all, l.target), "%s is carried from one iteration to the next", name)
	}
}

// rewrite says how to do without a carried variable, which a is the first to change in the loop s.
func (l *loop) rewrite(a *access, all []*access, s ast.Stmt) string {
	name, turns := l.text(a.expr), l.turns(s, a)
	u, isUpdate := updateOf(a.statement())
	part, _ := ast.Unparen(a.value).(*ast.SliceExpr)
	switch isStep := isUpdate && (u.operator == token.ADD || u.operator == token.SUB); {
	case isStep && a.isConditional():
		return "take its next value with //acc:atomic capture, if the order does not matter"
	case isStep && a.isWhole && l.isFixed(u.operand):
		return fmt.Sprintf("compute it from the counter, at the top of the body: %s := %s %s %s", name, name, u.operator, l.times(turns, u.operand))
	case part != nil && a.isWhole && sameExpr(part.X, a.expr) && part.Low != nil && l.isFixed(part.Low):
		return fmt.Sprintf("slice it from the counter, at the top of the body: %s := %s[%s:]", name, name, l.times(turns, part.Low))
	case is[*ast.CallExpr](a.value) && builtinOf(l.info, a.value.(*ast.CallExpr)) == "append":
		return "give it its length before the loop, and assign its elements"
	case !a.isWhole && all[0].kind == writes && isAggregate(a.root.Type()):
		return "declare " + a.root.Name() + " inside the loop, or add private(" + a.root.Name() + ")"
	}
	return "declare it inside the loop and compute it from the counter, or run the loop in order with seq"
}

func (l *loop) isFixed(e ast.Expr) bool {
	return e == nil || !mentions(l.info, e, func(v *types.Var) bool { return l.isInner(v) })
}

// turns spells how many iterations of s, and of the loops in it round a, have gone before.
func (l *loop) turns(s ast.Stmt, a *access) string {
	spelled := ""
	for _, n := range pathTo(s, a.expr.Pos()) {
		if !isLoop(n) {
			continue
		}
		v, problem := l.readLevel(n.(ast.Stmt))
		if problem != nil || v.counter == nil || v.isDown || v.step != nil || len(v.tests) > 1 {
			return "iterationsBefore"
		}
		own, count := v.counter.Name(), ""
		if v.over == nil {
			if count = l.text(v.tests[0].to); v.tests[0].relation == token.LEQ {
				count += "+1"
			}
			if first := l.operand(v.first); first != "0" {
				own, count = own+"-"+first, count+"-"+first
			}
		} else if count = l.text(v.over); !isBasic(l.info.TypeOf(v.over), types.IsInteger) {
			count = "len(" + count + ")"
		}
		if spelled != "" {
			own = grouped(spelled) + "*" + grouped(count) + "+" + own
		}
		spelled = own
	}
	return spelled
}

func grouped(text string) string {
	if strings.ContainsAny(text, "+-*/%&|^<>") {
		return "(" + text + ")"
	}
	return text
}

func (l *loop) operand(e ast.Expr) string { return grouped(l.text(e)) }

func (l *loop) times(turns string, step ast.Expr) string {
	if step == nil || l.text(step) == "1" {
		return grouped(turns)
	}
	return grouped(turns) + "*" + l.operand(step)
}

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
			l.report(a.expr.Pos(), "only combine values into it with "+c.operator+", and use it after the loop; a running total needs seq",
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
	if assign := s.Body.List[0].(*ast.AssignStmt); len(assign.Lhs) != 1 || !sameExpr(assign.Lhs[0], target) {
		return false
	}
	for n := range ast.Preorder(s.Cond) {
		if e, ok := n.(*ast.BinaryExpr); ok && e.Op != token.NEQ && reversed[e.Op] != 0 && contains(e, target) {
			isBelow := (e.Op == token.LSS || e.Op == token.LEQ) == contains(e.X, target)
			return operator == map[bool]string{true: "max", false: "min"}[isBelow]
		}
	}
	return among("&& ||", operator)
}
