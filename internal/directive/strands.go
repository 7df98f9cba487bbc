package directive

// A short sum of floats. The serial loop would wait for each addition in turn, so an unrolled copy runs in its place,
// with several running sums that take the terms in turn. A launch of such a loop has as many work-items, and so gives
// the same result.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/directive/depend"
	"github.com/kiln/kiln/internal/lists"
)

const (
	strands = 4
	// maxStrandWork is where an iteration takes longer than an addition anyway.
	maxStrandWork = 64
)

// summed returns the variables to cut into strands, or nil if the loop is not of that sort.
func (l *loop) summed(t depend.Traits, copied []*types.Var) (sums []*types.Var) {
	if !t.ReducesFloats || t.HasLoops || t.Work > maxStrandWork || l.inOrder != "" || len(l.levels) != 1 ||
		l.lineAt(l.whole.Pos()) == "" {
		return nil
	}
	v := l.levels[0]
	isCounted := v.isUnitStep() || v.over != nil &&
		(is[*types.Slice](core(l.info.TypeOf(v.over))) || isBasic(l.info.TypeOf(v.over), types.IsInteger))
	jumps := anyNode(v.body, func(*ast.BranchStmt) bool { return true }) ||
		anyNode(v.body, func(*ast.LabeledStmt) bool { return true })
	if !isCounted || jumps || l.captureOf(v.counter) != nil || l.captureOf(v.element) != nil {
		return nil
	}
	for _, c := range l.captures {
		t := c.variable.Type()
		switch {
		case c.role < scratch:
		case !isBasic(t, types.IsNumeric|types.IsBoolean):
			return nil
		case !among("+ *", c.operator), isBasic(t, types.IsInteger) && !is[*types.TypeParam](types.Unalias(t)):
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

// inStrands spells the unrolled loop.
func (l *loop) inStrands(sums []*types.Var) string {
	v, text, count := l.levels[0], "", "_kilnSpan0.Count"
	switch {
	case v.over == nil:
		text = fmt.Sprintf("_kilnFirst := %s; ", l.operandOf(v.first))
	case is[*types.Slice](core(l.info.TypeOf(v.over))):
		text, count = fmt.Sprintf("_kilnAll, _kilnFirst := %s, 0; ", l.operandOf(v.over)), "_kiln.Elements(_kilnAll).Count"
	default:
		text = fmt.Sprintf("_kilnFirst := %s; _kilnFirst = 0; ", l.operandOf(v.over))
	}
	names := func(strand int) string {
		return lists.Join(sums, ", ", func(sum *types.Var) string { return fmt.Sprintf("_kiln%d_%s", strand, sum.Name()) })
	}
	own := lists.Join(sums, ", ", (*types.Var).Name)
	iteration := func(strand int) (text string) {
		if v.counter != nil {
			text += fmt.Sprintf("%s := _kiln.Plus(_kilnFirst, _kilnAt+%d); _ = %[1]s; ", v.counter.Name(), strand)
		}
		if v.element != nil {
			text += fmt.Sprintf("%s := _kilnAll[_kilnAt+%d]; _ = %[1]s; ", v.element.Name(), strand)
		}
		return fmt.Sprintf("{ %s := %s; %s%s%s; %[2]s = %[1]s }; ", own, names(strand), text, l.lineAt(v.body.Pos()),
			l.text(v.body))
	}
	var full, rest string
	for strand := range strands {
		if text += fmt.Sprintf("%s := %s; ", names(strand), own); strand > 0 {
			text += fmt.Sprintf("%s = 0%s; ", names(strand), strings.Repeat(", 0", len(sums)-1))
		}
		if full += iteration(strand); strand < strands-1 {
			rest += fmt.Sprintf("if _kilnAt+%d < %s %s", strand, count, iteration(strand))
		}
	}
	text += fmt.Sprintf("_, _kilnAt := _kilnFirst, 0; for ; _kilnAt < %s-%d; _kilnAt += %d { %s}; %s", count, strands-1,
		strands, full, rest)
	for _, sum := range sums {
		text += fmt.Sprintf("%s = _kiln0_%[1]s", sum.Name())
		for strand := 1; strand < strands; strand++ {
			text += fmt.Sprintf(" + _kiln%d_%s", strand, sum.Name())
		}
		text += "; "
	}
	return text + l.lineAt(l.whole.Pos())
}
