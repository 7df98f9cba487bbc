package directive

// "loop vector" on a loop that runs within an iteration. The CPU then runs one iteration at a time, and has its lanes
// for the inner loop. Its reductions of floats are cut into partial results, which take the terms in turn. That
// is written in the kernel's source, so the order is the same on every device, however many lanes it has.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

// partials has the preamble's functions for each operator.
var partials = map[string]struct{ start, join string }{
	"+": {"_startSum", "_joinSum"}, "*": {"_startProduct", "_joinProduct"},
	"min": {"_startExtreme", "_joinLeast"}, "max": {"_startExtreme", "_joinMost"},
}

// vectorLoop spells such a loop, or returns "" if it can stay as it is.
func (c *copier) vectorLoop(d *directive) string {
	c.bundle.hasVectorLoop, c.plain = true, append(c.plain, d.whole)
	body, opening, each, stores, closing := bodyOf(d.target), "", "", "", ""
	for _, listed := range d.clauses {
		for i, it := range listed.items {
			if listed.name != "reduction" || !c.canSplit(d, d.variable(it), listed.operator) {
				continue
			}
			parts, name := fmt.Sprintf("_parts%d_%d", it.pos-d.Pos(), i), c.variable(d.variable(it))
			opening += fmt.Sprintf("%s := %s(%s); ", parts, partials[listed.operator].start, name)
			each += fmt.Sprintf("%s := %s[_part]; ", name, parts)
			stores += fmt.Sprintf("%s[_part] = %s; ", parts, name)
			closing += fmt.Sprintf("; %s = %s(%[1]s, %[3]s)", name, partials[listed.operator].join, parts)
		}
	}
	if opening == "" {
		return ""
	}
	c.bundle.isInexact = true
	next := ""
	eachJump(c.info, d.path[1], body, func(jump *ast.BranchStmt, to ast.Node) {
		if to == d.target {
			next = fmt.Sprintf("_next%d", d.Pos()-d.path[1].Pos())
			c.replaced[jump] = "goto " + next
		}
	})
	if next != "" {
		stores = next + ": " + stores
	}
	c.replaced[body] = fmt.Sprintf("{ _part := _terms & (_partials - 1); _terms++; %s%s; %s}", each, c.copy(body), stores)
	text := c.copy(d.whole)
	if label, ok := d.whole.(*ast.LabeledStmt); ok {
		text = fmt.Sprintf("if 0 != 0 { goto %s }; %s", label.Label.Name, text) // which may have lost its other uses
	}
	return "{ _terms := 0; " + opening + text + closing + " }"
}

func (c *copier) variable(v *types.Var) string {
	if c.isOuter(v) {
		return c.bundle.token(v)
	}
	return v.Name()
}

// canSplit reports whether a loop runs to its end, and does nothing with a float but combine terms into it.
func (c *copier) canSplit(d *directive, v *types.Var, operator string) bool {
	l, body := c.bundle.loop, bodyOf(d.target)
	if partials[operator].start == "" || !mayBeFloat(v.Type()) {
		return false
	} else if own := l.captureOf(v); c.isOuter(v) && (own == nil || own.role <= byPointer ||
		own.role == reduced && among("min max", operator)) { // whose partial results package depend could not follow
		return false
	}
	leaves := false
	eachReturn(body, func(*ast.ReturnStmt) { leaves = true })
	eachJump(c.info, d.path[1], d.path[1], func(jump *ast.BranchStmt, to ast.Node) {
		isNext := jump.Tok == token.CONTINUE && to == d.target
		leaves = leaves || !isNext && (to == d.target || holds(body, jump.Pos()) && !holds(body, to.Pos()))
	})
	all := lists.Filter(l.accessesIn(c.info, d.path[1]), func(a *access) bool { return a.root == v })
	isWithin := func(a *access) bool { return holds(d.target, a.expr.Pos()) }
	return !leaves && slices.ContainsFunc(all, isWithin) && lists.All(all, func(a *access) bool {
		if !isWithin(a) {
			return a.kind != lends && !slices.ContainsFunc(a.stack, func(n ast.Node) bool {
				return is[*ast.FuncLit](n) && !holds(n, d.Pos())
			})
		}
		return holds(body, a.expr.Pos()) && a.onlyCombines(operator)
	})
}

// mayBeFloat reports whether t is a float, or a type parameter that allows floats and only numbers that are real.
func mayBeFloat(t types.Type) bool {
	constraint, ok := t.Underlying().(*types.Interface)
	if !ok {
		return isBasic(t, types.IsFloat)
	}
	allows := func(kind types.BasicKind) bool { return types.Satisfies(types.Typ[kind], constraint) }
	return (allows(types.Float32) || allows(types.Float64)) &&
		!allows(types.Complex64) && !allows(types.Complex128) && !allows(types.String)
}

// onlyCombines reports whether an access to x is in x += e, x = max(x, e), if e > x { x = e }, or their like.
func (a *access) onlyCombines(operator string) bool {
	isOther := func(e ast.Expr) bool { return !uses(a.info, e, a.root) }
	isOwn := func(e ast.Expr) bool { return variableOf(a.info, e) == a.root }
	if u, ok := updateOf(a.statement()); ok {
		return isOwn(u.target) && joins(operator, u.operator, true) && (u.operand == nil || isOther(u.operand))
	}
	assign, ok := a.statement().(*ast.AssignStmt)
	if ok && len(assign.Lhs) == 1 && isOwn(assign.Lhs[0]) {
		if call, ok := assign.Rhs[0].(*ast.CallExpr); ok && builtinOf(a.info, call) == operator && !isOther(call) {
			return lists.All(call.Args, func(e ast.Expr) bool { return isOwn(e) || isOther(e) })
		}
	}
	return among("min max", operator) && slices.ContainsFunc(a.stack, func(n ast.Node) bool {
		s, ok := n.(*ast.IfStmt)
		if !ok || !a.keepsExtreme(operator, s) || s.Init != nil && holds(s.Init, a.expr.Pos()) {
			return false
		}
		value := s.Body.List[0].(*ast.AssignStmt)
		e, ok := s.Cond.(*ast.BinaryExpr)
		return ok && reversed[e.Op] != 0 && value.Tok == token.ASSIGN && isOther(value.Rhs[0]) &&
			(isOwn(e.X) && sameExpr(e.Y, value.Rhs[0]) || isOwn(e.Y) && sameExpr(e.X, value.Rhs[0]))
	})
}
