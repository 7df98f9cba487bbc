package directive

// "loop vector" on a loop that runs within an iteration. The CPU then runs one iteration at a time, and has its lanes
// for the inner loop. Its sums and products of floats are cut into partial results, which take the terms in turn. That
// is written in the kernel's source, so the order is the same on every device, however many lanes it has.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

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
			kind := map[string]string{"+": "Sums", "*": "Products"}[listed.operator]
			opening += fmt.Sprintf("%s := _start%s(%s); ", parts, kind, name)
			each += fmt.Sprintf("%s := %s[_part]; ", name, parts)
			stores += fmt.Sprintf("%s[_part] = %s; ", parts, name)
			closing += fmt.Sprintf("; %s %s= _join%s(&%s)", name, listed.operator, kind, parts)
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
	if !among("+ *", operator) || !isBasic(v.Type(), types.IsFloat) && !is[*types.TypeParam](v.Type()) ||
		isGlobal(v) && (l.captureOf(v) == nil || l.captureOf(v).role <= byPointer) {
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
		u, ok := updateOf(a.statement())
		return ok && holds(body, a.expr.Pos()) && variableOf(c.info, u.target) == v && joins(operator, u.operator, true) &&
			(u.operand == nil || !uses(c.info, u.operand, v))
	})
}
