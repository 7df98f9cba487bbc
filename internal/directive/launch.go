package directive

// The host's side of a parallel loop: counting its iterations, and passing its variables.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// call puts the launch before the loop, which becomes the other branch.
func (h *hostFile) call(l *loop, name, instance string) {
	var spans, ranges, captured []string
	counting := ""
	for i, v := range l.levels {
		span := fmt.Sprint("_kilnSpan", i)
		spans, counting = append(spans, span), counting+"var "+span+" _kiln.Span; "
		if l.passesRange(v) {
			ranges, counting = append(ranges, fmt.Sprint(", _kilnOver", i)), counting+fmt.Sprintf("var _kilnOver%d _kiln.Value; ", i)
		}
		if i > 0 { // an inner loop's bounds may have no value if the outer one is empty
			counting += fmt.Sprintf("if _kilnSpan%d.Count > 0 ", i-1)
		}
		counting += "{ " + l.count(v, i) + " }; "
	}
	for _, c := range l.captures {
		captured = append(captured, c.arguments()...)
	}
	args := strings.Join(captured, "")
	h.open(l.whole.Pos(), "if %s { %s%s.Run(%s, %s, []_kiln.Span{%s}%s%s) } else { _kilnDone := %[3]s.OnHost(%[9]q, %[5]s%[8]s); ",
		l.condition(), counting, name, h.evaluate(l.directive), instance, strings.Join(spans, ", "), strings.Join(ranges, ""), args, h.place(l.Pos()))
	h.close(l.whole.End(), "; _kilnDone() }")
}

// arguments spells what fills the fields that writer.receive makes.
func (c *capture) arguments() []string {
	value := c.spelling
	if c.role == byPointer || isAggregate(c.variable.Type()) {
		value = "&" + value
	}
	own := fmt.Sprintf(", _kiln.Own{Operator: %q, Variable: &%s, IsResliced: %s}", c.operator, c.spelling, map[bool]string{true: "0 == 0", false: "0 != 0"}[c.isResliced])
	switch {
	case c.role == private, c.role <= byPointer && isGlobal(c.variable):
		return nil
	case c.role == firstScratch:
		return []string{own, ", " + value}
	case c.role >= scratch:
		return []string{own}
	}
	return []string{", " + value}
}

// inline spells an expression on one line.
func (b *builder) inline(e ast.Expr) string {
	text := b.text(e)
	if !strings.Contains(text, "\n") {
		return text
	}
	var words []string
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	for {
		switch _, kind, word := s.Scan(); kind {
		case token.EOF:
			return strings.TrimSuffix(strings.Join(words, " "), " ;")
		case token.STRING:
			unquoted, _ := strconv.Unquote(word)
			words = append(words, strconv.Quote(unquoted))
		case token.SEMICOLON:
			words = append(words, ";")
		default:
			words = append(words, cmp.Or(word, kind.String()))
		}
	}
}

// count spells the statements that set a level's span.
func (l *loop) count(v *level, i int) string {
	span := fmt.Sprint("_kilnSpan", i)
	if v.isRagged {
		return fmt.Sprintf("%s = _kiln.Range(%d)", span, raggedLanes)
	} else if v.over != nil {
		return l.fetch(v, v.over) + l.countRange(v, span, i)
	}
	counter, step, sign := v.counter.Name(), "1", 1
	if v.step != nil {
		step = l.inline(v.step)
	}
	if v.isDown {
		sign = -1
	}
	text := fmt.Sprintf("%s := %s; ", counter, l.inline(v.first))
	if !l.isInner(v.counter) {
		text = fmt.Sprintf("%s := %[1]s; %[1]s = %s; ", counter, l.inline(v.first))
	}
	text = l.fetch(v, v.first, v.step) + text + fmt.Sprintf("_kilnStep := %s; _kilnStep = %s; %s = _kiln.From(%[1]s, %[4]d, _kilnStep)", counter, step, span, sign)
	for _, t := range v.tests {
		text += fmt.Sprintf("; if %s.Count > 0 { %s%[1]s = _kiln.While(%[1]s, %[3]s, %q, %s) }", span, l.fetch(v, t.from, t.to), l.inline(t.from), t.relation, l.inline(t.to))
	}
	return text
}

// fetch spells the statements that bring up to date what the host reads of a level's header, which earlier loops may
// have written on the device or still be writing.
func (l *loop) fetch(v *level, header ...ast.Expr) (text string) {
	for _, e := range header {
		if e == nil {
			continue
		}
		for _, a := range slices.Backward(l.accessesIn(l.info, e)) { // an index comes before its element
			isNumber := !a.isWhole && a.kind == reads && isBasic(l.info.TypeOf(a.expr), types.IsNumeric)
			isCopied := a.expr == ast.Unparen(v.over) && l.passesRange(v) && l.copiesRange(v)
			if (isNumber || isCopied) && l.info.Types[a.expr].Addressable() && !a.isConditional() {
				text += fmt.Sprintf("_kiln.Fetch(%q, &%s); ", l.place(l.Pos()), l.inline(a.expr))
			}
		}
	}
	return text
}

func (l *loop) countRange(v *level, span string, i int) string {
	found, over := l.info.Types[v.over], "("+l.inline(v.over)+")"
	array, isArray := core(found.Type).(*types.Array)
	switch {
	case found.Value != nil:
		return fmt.Sprintf("%s = _kiln.Range(%s)", span, constant.ToInt(found.Value).ExactString())
	case l.passesRange(v) && isArray && found.Addressable() && !l.copiesRange(v):
		return fmt.Sprintf("_kilnOver%d = %s[:]; %s = _kiln.Range(_kilnOver%[1]d)", i, over, span)
	case l.passesRange(v):
		return fmt.Sprintf("_kilnAll := %s; _kilnOver%d = _kilnAll[:]; %s = _kiln.Range(_kilnOver%[2]d)", over, i, span)
	case isArray:
		return fmt.Sprintf("%s = _kiln.Range(%d)", span, array.Len())
	}
	return fmt.Sprintf("%s = _kiln.Range%s", span, over)
}
