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

// call puts the choice and the launch before the loop, which then runs only if the launch has not. Package outlined
// shows the code, at its type Turn.
func (h *hostFile) call(l *loop, name, instance string) {
	at, copied, own := l.whole.Pos(), l.copied(), h.loops[name]
	h.open(at, "{ ")
	h.close(l.whole.End(), " }")
	if e := l.once(); e != nil {
		h.open(at, "%s_kilnOnce := %s; ", l.fetch(l.levels[0], e, l.fetching()), l.inline(e))
		h.replace(e, "_kilnOnce")
	}
	for i := range l.levels {
		h.open(at, "var _kilnSpan%d _kiln.Span; ", i)
	}
	counting, total := l.counting()
	unrolled, tests := "", l.clauseTests()
	if own.strands = 1; l.canUnroll(own.traits()) {
		sums := l.summed(own.traits(), copied)
		if unrolled = l.unrolled(sums); sums != nil {
			own.strands = unrolling
		}
		if guard, ok := l.guard(); ok && l.find("if") == nil {
			h.open(at, "%sif %s.IsShort(%s)%s { %s%s} else { ", counting, name, total, guard, tests, unrolled)
			h.close(l.whole.End(), " }")
			counting = ""
		}
	}
	h.open(at, "var _kilnTurn _kiln.Turn; if %s { %s_kilnTurn.Choose(&%s, %s) }; ", l.condition(), counting, name, total)
	before, enter, leave, after := l.copying(copied)
	pass, ownBytes := h.pass(l, name, instance, copied)
	h.open(at, "%s_kilnPass := %s; ", before, pass)
	h.open(at, "if _kilnTurn.IsChosen || !_kilnTurn.Launch(&%s, %s, _kilnPass) { ", name, ownBytes)
	h.open(at, "if _kilnTurn.IsChosen { %s}; ", tests)
	h.open(at, "func() { defer _kilnTurn.Catch(_kilnPass); %s%s", enter, l.cloning(copied))
	h.close(l.whole.End(), "; %s_kilnTurn.HasEnded = 0 == 0 }(); _kilnTurn.End() }; %s", leave, after)
	if unrolled != "" {
		h.open(at, "if _kilnTurn.IsChosen || _kilnTurn.KeepsStrands { %s} else { ", unrolled)
		h.close(l.whole.End(), " }")
	}
}

// clauseTests spells statements that panic where the evaluation of the data clauses for a launch would.
func (l *loop) clauseTests() (text string) {
	for _, c := range l.clauses {
		for _, it := range c.items {
			if among(motionClauses, c.name) && !is[*ast.Ident](it.expr) {
				if value, _ := l.moved(it); value != "" {
					text += "_ = " + value + "; "
				}
			}
		}
	}
	return text
}

// counting spells the statements that set the spans, and then the number of iterations.
func (l *loop) counting() (text, total string) {
	total = "1"
	for i, v := range l.levels {
		if total = fmt.Sprintf("_kiln.Times(%s, _kilnSpan%d.Count)", total, i); i == 0 {
			total = "_kilnSpan0.Count"
		}
		if l.inOrder != "" { // whose bounds may have side effects
			continue
		} else if i > 0 { // an inner loop's bounds may have no value if the outer one is empty
			text += fmt.Sprintf("if _kilnSpan%d.Count > 0 ", i-1)
		}
		text += "{ " + l.count(v, i) + " }; "
	}
	return text, total
}

var truth = map[bool]string{true: "0 == 0", false: "0 != 0"}

// pass spells the function that fills the fields which writer.writeRun makes, and the size of a work-item's copies.
func (h *hostFile) pass(l *loop, name, instance string, copied []*types.Var) (text, ownBytes string) {
	spans, bounds, ranges, results := "", "", 0, ""
	for i, v := range l.levels {
		spans += fmt.Sprint(", _kilnSpan", i)
		for _, e := range v.header() {
			if !v.isRagged && l.isRepeated(v, e) {
				bounds += l.fetch(v, e, "_kilnCall.Bound(&%s); ")
			}
		}
		if l.passesRange(v) {
			bounds, ranges = bounds+l.passRange(v), ranges+1
		}
	}
	text = "func(_kilnFor _kiln.Purpose) _kiln.Outcome { var _kilnClauses _kiln.Directive; " +
		fmt.Sprintf("if _kilnFor.IsLaunch() { _kilnClauses = %s }; ", h.evaluate(l.directive)) +
		fmt.Sprintf("_kilnCall := %s.Begin(_kilnFor, _kilnClauses, %s%s); ", name, instance, spans) +
		fmt.Sprintf("if _kilnCall.HasIterations() { %s} else { _kilnCall.Skip(%d) }; ", bounds, ranges)
	ownBytes = "0"
	for i, c := range l.captures {
		if c.role == private || c.role <= byPointer && isGlobal(c.variable) {
			continue
		}
		value := c.spelling
		if slices.Contains(copied, c.variable) {
			value = "_kiln_" + value
		}
		address, isPointer := "&"+value, c.role == byPointer || isAggregate(c.variable.Type())
		if (isPointer || c.role >= scratch) && l.hasCell(c) {
			address = fmt.Sprint("_kilnCell", i)
			text += fmt.Sprintf("%s := _kiln.Cell(_kilnCall, &%s); ", address, value)
			if l.mayChange(c.variable) {
				results += fmt.Sprintf("%s = *%s; ", value, address)
			}
		}
		if c.role >= scratch {
			text += fmt.Sprintf("_kilnCall.Own(_kiln.Own{Operator: %q, Variable: %s, IsResliced: %s, IsShared: %s}); ",
				c.operator, address, truth[c.isResliced], truth[c.isAliased && c.role == reduced])
			ownBytes += " + " + c.size(value)
		}
		switch {
		case c.role == scratch || c.role == reduced:
		case isPointer:
			text += fmt.Sprintf("_kiln.Put(_kilnCall, %s); ", address)
		case c.isAliased && !l.isLocal(c.variable):
			text += fmt.Sprintf("_kilnCall.Share(%s); ", address)
		default:
			text += fmt.Sprintf("_kiln.Put(_kilnCall, %s); ", value)
		}
	}
	return text + "_kilnCall.Do(); " + results + "return _kilnCall.End() }", ownBytes
}

// size spells that of a work-item's copy.
func (c *capture) size(value string) string {
	if is[*types.Slice](core(c.variable.Type())) {
		return fmt.Sprintf("_kiln.SizeOfElements(%s, %s)", value, truth[c.isResliced])
	}
	return fmt.Sprintf("_kiln.Size(&%s)", value)
}

// passRange spells the statements that pass what a level ranges over.
func (l *loop) passRange(v *level) string {
	over := "(" + l.operandOf(v.over) + ")"
	if found := l.info.Types[v.over]; is[*types.Array](core(found.Type)) && found.Addressable() && !l.copiesRange(v) {
		return fmt.Sprintf("_kiln.Put(_kilnCall, %s[:]); ", over)
	}
	return fmt.Sprintf("{ _kilnAll := %s; _kiln.Put(_kilnCall, _kilnAll[:]) }; ", over)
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
		return l.fetchBounds(v, v.over) + span + " = " + l.countRange(v)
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
	text = l.fetchBounds(v, v.first, v.step) + text
	if t := v.tests[0]; v.isUnitStep() {
		return text + l.fetchBounds(v, t.to) + fmt.Sprintf("%s = _kiln.Until(%s, %s)", span, counter, l.inline(t.to))
	}
	text += fmt.Sprintf("_kilnStep := %s; _kilnStep = %s; %s = _kiln.From(%[1]s, %[4]d, _kilnStep)", counter, step,
		span, sign)
	for _, t := range v.tests {
		text += fmt.Sprintf("; if %s.Count > 0 { %s%[1]s = _kiln.While(%[1]s, %[3]s, %q, %s) }", span,
			l.fetchBounds(v, t.from, t.to), l.inline(t.from), t.relation, l.inline(t.to))
	}
	return text
}

// fetching is the format of a call that brings a place up to date. Earlier loops may have written that on the device,
// or still be writing it.
func (l *loop) fetching() string {
	return "_kiln.Fetch(" + strings.ReplaceAll(strconv.Quote(l.place(l.Pos())), "%", "%%") + ", &%s); "
}

func (l *loop) fetchBounds(v *level, header ...ast.Expr) (text string) {
	for _, e := range header {
		if e != nil && e != l.once() {
			text += l.fetch(v, e, l.fetching())
		}
	}
	return text
}

// fetch spells, each in a format, the places that the host reads of an expression, and that a loop could write.
func (l *loop) fetch(v *level, e ast.Expr, format string) (text string) {
	for _, a := range slices.Backward(l.accessesIn(l.info, e)) { // an index comes before its element
		isNumber := a.kind == reads && a.isNumber() && a.root != v.counter && (!a.isWhole || l.mayBeAliased(a.root))
		isCopied := a.expr == ast.Unparen(v.over) && l.passesRange(v) && l.copiesRange(v)
		isPlace := l.info.Types[a.expr].Addressable() && isRepeatable(l.info, a.expr, true) && !a.isConditional()
		if (isNumber || isCopied) && isPlace && (!a.isDirect() || !l.isLocal(a.root) || l.mayChange(a.root)) {
			text += fmt.Sprintf(format, l.inline(a.expr))
		}
	}
	return text
}

func (l *loop) countRange(v *level) string {
	found, over := l.info.Types[v.over], "("+l.operandOf(v.over)+")"
	t := core(found.Type)
	if pointer, ok := t.(*types.Pointer); ok {
		t = core(pointer.Elem())
	}
	switch array, isArray := t.(*types.Array); {
	case found.Value != nil:
		return fmt.Sprintf("_kiln.Range(%s)", constant.ToInt(found.Value).ExactString())
	case isArray:
		return fmt.Sprintf("_kiln.Range(%d)", array.Len())
	case is[*types.Slice](t):
		return "_kiln.Elements" + over
	}
	return "_kiln.Range" + over
}
