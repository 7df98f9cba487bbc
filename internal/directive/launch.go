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

	"github.com/kiln/kiln/internal/lists"
)

// call puts the launch before the loop, which then runs only if the launch has not.
func (h *hostFile) call(l *loop, name, instance string) {
	var spans, counting, ranges string
	for i, v := range l.levels {
		spans, counting = spans+fmt.Sprintf("_kilnSpan%d, ", i), counting+fmt.Sprintf("var _kilnSpan%d _kiln.Span; ", i)
		if l.passesRange(v) {
			ranges, counting = ranges+fmt.Sprint(", _kilnOver", i), counting+fmt.Sprintf("var _kilnOver%d _kiln.Value; ", i)
		}
		if l.inOrder != "" { // whose bounds may have side effects
			continue
		} else if i > 0 { // an inner loop's bounds may have no value if the outer one is empty
			counting += fmt.Sprintf("if _kilnSpan%d.Count > 0 ", i-1)
		}
		counting += "{ " + l.count(v, i) + " }; "
	}
	at, args := l.whole.Pos(), lists.Join(l.captures, "", (*capture).arguments)
	h.open(at, "{ ")
	if e := l.once(); e != nil {
		h.open(at, "%s_kilnOnce := %s; ", l.fetch(l.levels[0], e, "%s; "), l.inline(e))
		h.replace(e, "_kilnOnce")
	}
	h.open(at, "_kilnRan := 0 != 0; if %s { var _kilnBounds _kiln.Bounds; %s", l.condition(), counting)
	h.open(at, "_kilnRan = %s.Run(%s, %s, []_kiln.Span{%s}, _kilnBounds%s%s) }; ",
		name, h.evaluate(l.directive), instance, spans, ranges, args)
	h.open(at, "if !_kilnRan { _kilnDone := %s.OnHost(%q, %s%s); ", name, h.place(l.Pos()), instance, args)
	h.close(l.whole.End(), "; _kilnDone() } }")
}

// once returns the expression that the loop starts with, if evaluating that twice could matter.
func (l *loop) once() ast.Expr {
	if len(l.levels) == 0 {
		return nil
	}
	e := cmp.Or(l.levels[0].over, l.levels[0].first)
	if l.info.Types[e].Value != nil || isRepeatable(l.info, e, true) {
		return nil
	}
	return e
}

// operandOf spells a part of a level's header.
func (l *loop) operandOf(e ast.Expr) string {
	if e == l.once() {
		return "_kilnOnce"
	}
	return l.inline(e)
}

// arguments spells what fills the fields that writer.receive makes.
func (c *capture) arguments() string {
	value, truth := c.spelling, map[bool]string{true: "0 == 0", false: "0 != 0"}
	if c.role == byPointer || isAggregate(c.variable.Type()) {
		value = "&" + value
	} else if c.isAliased {
		value = "_kiln.Shared{Variable: &" + value + "}"
	}
	own := fmt.Sprintf(", _kiln.Own{Operator: %q, Variable: &%s, IsResliced: %s, IsShared: %s}",
		c.operator, c.spelling, truth[c.isResliced], truth[c.isAliased && c.role == reduced])
	switch {
	case c.role == private, c.role <= byPointer && isGlobal(c.variable):
		return ""
	case c.role == firstScratch:
		return own + ", " + value
	case c.role >= scratch:
		return own
	}
	return ", " + value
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
		return l.fetchBounds(v, v.over) + l.countRange(v, span, i)
	}
	counter, step, sign := v.counter.Name(), "1", 1
	if v.step != nil {
		step = l.inline(v.step)
	}
	if v.isDown {
		sign = -1
	}
	text := fmt.Sprintf("%s := %s; ", counter, l.operandOf(v.first))
	if !l.isInner(v.counter) {
		text = fmt.Sprintf("%s := %[1]s; %[1]s = %s; ", counter, l.operandOf(v.first))
	}
	text = l.fetchBounds(v, v.first, v.step) + text +
		fmt.Sprintf("_kilnStep := %s; _kilnStep = %s; %s = _kiln.From(%[1]s, %[4]d, _kilnStep)", counter, step, span, sign)
	for _, t := range v.tests {
		text += fmt.Sprintf("; if %s.Count > 0 { %s%[1]s = _kiln.While(%[1]s, %[3]s, %q, %s) }", span,
			l.fetchBounds(v, t.from, t.to), l.inline(t.from), t.relation, l.inline(t.to))
	}
	return text
}

// fetchBounds is fetch for the parts of a header. It also notes what the serial loop would read again.
func (l *loop) fetchBounds(v *level, header ...ast.Expr) (text string) {
	for _, e := range header {
		if e != nil && l.isRepeated(v, e) {
			text += l.fetch(v, e, "_kilnBounds.Add(%s); ")
		} else if e != nil && e != l.once() {
			text += l.fetch(v, e, "%s; ")
		}
	}
	return text
}

// fetch spells, each in a format, the calls that bring up to date what the host reads of an expression. Earlier loops
// may have written that on the device, or still be writing it.
func (l *loop) fetch(v *level, e ast.Expr, format string) (text string) {
	for _, a := range slices.Backward(l.accessesIn(l.info, e)) { // an index comes before its element
		isNumber := a.kind == reads && a.isNumber() && a.root != v.counter && (!a.isWhole || l.mayBeAliased(a.root))
		isCopied := a.expr == ast.Unparen(v.over) && l.passesRange(v) && l.copiesRange(v)
		isPlace := l.info.Types[a.expr].Addressable() && isRepeatable(l.info, a.expr, true) && !a.isConditional()
		if (isNumber || isCopied) && isPlace {
			text += fmt.Sprintf(format, fmt.Sprintf("_kiln.Fetch(%q, &%s)", l.place(l.Pos()), l.inline(a.expr)))
		}
	}
	return text
}

func (l *loop) countRange(v *level, span string, i int) string {
	found, over := l.info.Types[v.over], "("+l.operandOf(v.over)+")"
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
