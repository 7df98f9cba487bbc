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

	"github.com/kiln/kiln/internal/lists"
)

// checkShared looks at the accesses to one variable that all iterations share. It refuses only what could never run in
// parallel, and leaves the rest to package depend.
func (l *loop) checkShared(all []*access) {
	for _, a := range all {
		if isCarried(a, all) {
			l.refuseCarried(a, all)
			return
		} else if inner := l.carriedBy(a); inner != nil {
			l.report(a.expr.Pos(), "give each iteration its own, made inside the loop from the loop's counter",
				"%s is carried from one iteration to the next: %s assigns %s", l.text(a.expr), a.callee.Name(), l.text(inner.expr))
			return
		}
	}
	if i := slices.IndexFunc(all, func(a *access) bool { return l.isScratch(a, all) }); i >= 0 {
		l.report(all[i].expr.Pos(), "declare an array inside the loop, or add private("+all[i].root.Name()+")",
			"every iteration writes %s, and they all run at once", l.text(all[i].expr))
	}
}

// within returns the accesses to a's place or its parts, and those that change what holds it.
func (a *access) within(all []*access) []*access {
	return lists.Filter(all, func(other *access) bool {
		return other.overlaps(a) && (other.changes() || strings.HasPrefix(other.path, a.path))
	})
}

// isCarried reports whether an access changes one place in a way that depends on the order of the iterations. A store
// under a condition need not, since only one iteration may make it.
func isCarried(a *access, all []*access) bool {
	if !a.changes() || a.isAtomic || len(a.indices) > 0 {
		return false
	}
	all = a.within(all)
	isRead := slices.ContainsFunc(all, func(other *access) bool { return other.kind != writes })
	return !isFlag(a, all) && reductionFor(all) == "" && (isRead || !a.isConditional())
}

// isFlag reports whether a place is only ever set to one constant, so that the order does not matter.
func isFlag(a *access, all []*access) bool {
	return lists.All(lists.Filter(all, a.overlaps), func(other *access) bool {
		return other.constant != nil && a.constant != nil && constant.Compare(a.constant, token.EQL, other.constant)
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
	if a.isAtomic || len(a.indices) == 0 || !l.isAlwaysWritten(a) || uses(l.info, a.value, a.root) {
		return false
	}
	return !isFlag(a, lists.Filter(all, (*access).changes)) &&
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
	switch all = a.within(all); {
	case lists.All(all, func(other *access) bool { return other.kind == writes }):
		l.report(a.expr.Pos(), "assign it after the loop",
			"%s is left with the value of whichever iteration runs last", name)
	case a.isWhole && !l.isExposed(a.root, l.body):
		l.report(a.expr.Pos(), "declare it in the loop, with :=, and work out its last value after the loop",
			"%s is used after the loop, where a parallel loop gives it no last value", name)
	default:
		l.report(a.expr.Pos(), l.rewrite(a, all, l.target), "%s is carried from one iteration to the next", name)
	}
}

// rewrite says how to do without a carried variable, which a is the first to change in the loop s.
func (l *loop) rewrite(a *access, all []*access, s ast.Stmt) string {
	name, preceding := l.text(a.expr), l.iterationsBefore(s, a)
	u, isUpdate := updateOf(a.statement())
	part, _ := ast.Unparen(a.value).(*ast.SliceExpr)
	switch isStep := isUpdate && (u.operator == token.ADD || u.operator == token.SUB); {
	case isStep && a.isConditional():
		return "if the order does not matter, add independent, and take its next value with //acc:atomic capture"
	case isStep && a.isWhole && l.isFixed(u.operand):
		return fmt.Sprintf("compute it from the counter, at the top of the body: %s := %s %s %s", name, name, u.operator,
			l.times(preceding, u.operand))
	case part != nil && a.isWhole && sameExpr(part.X, a.expr) && part.Low != nil && l.isFixed(part.Low):
		return fmt.Sprintf("slice it from the counter, at the top of the body: %s := %s[%s:]", name, name,
			l.times(preceding, part.Low))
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

// iterationsBefore spells how many iterations of s, and of the loops in it around a, have gone before.
func (l *loop) iterationsBefore(s ast.Stmt, a *access) string {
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
			count = l.text(v.tests[0].to)
			if v.tests[0].relation == token.LEQ {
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

func (l *loop) times(preceding string, step ast.Expr) string {
	if step == nil || l.text(step) == "1" {
		return grouped(preceding)
	}
	return grouped(preceding) + "*" + l.operand(step)
}
