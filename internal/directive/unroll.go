package directive

// An unrolled copy of a light loop, which runs on the host in place of a launch. It makes up for what the choice costs.
// A short sum of floats gains most: the serial loop waits for each addition in turn, while the copy has a running sum,
// or strand, for each of its bodies. A launch of such a loop has as many work-items, and so gives the same result.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/directive/depend"
)

const (
	unrolling = 4
	// maxUnrolledWork is where an iteration takes longer than an addition, and much longer than the loop's own test.
	maxUnrolledWork = 64
)

func (l *loop) canUnroll(t depend.Traits) bool {
	if t.HasLoops || t.Work > maxUnrolledWork || l.inOrder != "" || len(l.levels) != 1 || l.lineAt(l.whole.Pos()) == "" {
		return false
	}
	v := l.levels[0]
	// The copy is counted once, so there must be no way for the body to change its bound.
	isFixed := v.isUnitStep() && isRepeatable(l.info, v.tests[0].to, true) && l.fetch(v, v.tests[0].to, "%s") == ""
	isCounted := isFixed || v.over != nil &&
		(is[*types.Slice](core(l.info.TypeOf(v.over))) || isBasic(l.info.TypeOf(v.over), types.IsInteger))
	jumps := anyNode(v.body, func(*ast.BranchStmt) bool { return true }) ||
		anyNode(v.body, func(*ast.LabeledStmt) bool { return true })
	return isCounted && !jumps && l.captureOf(v.counter) == nil && l.captureOf(v.element) == nil
}

// summed returns the variables to cut into strands. It gives none if any other reduction depends on the order.
func (l *loop) summed(t depend.Traits, copied []*types.Var) (sums []*types.Var) {
	for _, c := range l.captures {
		own := c.variable.Type()
		switch {
		case c.role < scratch:
		case !t.ReducesFloats || !isBasic(own, types.IsNumeric|types.IsBoolean):
			return nil
		case !among("+ *", c.operator), isBasic(own, types.IsInteger) && !is[*types.TypeParam](types.Unalias(own)):
		case c.operator == "+" && slices.Contains(copied, c.variable):
			sums = append(sums, c.variable)
		default:
			return nil
		}
	}
	return sums
}

// isUnitStep reports whether a level is "for i := first; i < end; i++".
func (v *level) isUnitStep() bool {
	return len(v.tests) == 1 && v.step == nil && !v.isDown && v.tests[0].relation == token.LSS &&
		is[*ast.Ident](v.tests[0].from)
}

// lineAt spells the comment that gives the code after it a position, or returns "" if there is none.
func (b *builder) lineAt(pos token.Pos) string {
	if at := b.Fset.Position(pos); at.Column > 0 && !strings.ContainsAny(at.Filename, "*\n") {
		return fmt.Sprintf("/*line %s:%d:%d*/", at.Filename, at.Line, at.Column)
	}
	return ""
}

// unrolled spells the copy.
func (l *loop) unrolled(sums []*types.Var) (text string) {
	v, count := l.levels[0], "_kilnSpan0.Count"
	switch {
	case v.over == nil:
		text = fmt.Sprintf("_kilnFirst := %s; ", l.operandOf(v.first))
	case is[*types.Slice](core(l.info.TypeOf(v.over))):
		text, count = fmt.Sprintf("_kilnAll, _kilnFirst := %s, 0; ", l.operandOf(v.over)), "_kiln.Elements(_kilnAll).Count"
	default:
		text = fmt.Sprintf("_kilnFirst := %s; _kilnFirst = 0; ", l.operandOf(v.over))
	}
	var full, rest, join string
	for n := range unrolling {
		var enter, leave string
		for _, sum := range sums {
			strand := fmt.Sprintf("_kiln%d_%s", n, sum.Name())
			enter, leave = enter+sum.Name()+" := "+strand+"; ", leave+"; "+strand+" = "+sum.Name()
			if text += strand + " := " + sum.Name() + "; "; n == 0 {
				join += sum.Name() + " = " + strand + "; "
			} else {
				text, join = text+strand+" = 0; ", join+sum.Name()+" += "+strand+"; "
			}
		}
		if v.counter != nil {
			enter += fmt.Sprintf("%s := _kiln.Plus(_kilnFirst, _kilnAt+%d); _ = %[1]s; ", v.counter.Name(), n)
		}
		if v.element != nil {
			enter += fmt.Sprintf("%s := _kilnAll[_kilnAt+%d]; _ = %[1]s; ", v.element.Name(), n)
		}
		body := "{ " + enter + l.lineAt(v.body.Pos()) + l.text(v.body) + leave + " }; "
		if full += body; n < unrolling-1 {
			rest += fmt.Sprintf("if _kilnAt+%d < %s %s", n, count, body)
		}
	}
	return text + fmt.Sprintf("_, _kilnAt := _kilnFirst, 0; for ; _kilnAt < %s-%d; _kilnAt += %d { %s}; ", count,
		unrolling-1, unrolling, full) + rest + join + l.lineAt(l.whole.Pos())
}
