package preprocess

import (
	"strconv"

	"github.com/kiln/kiln/internal/source"
)

// isSpecial reports whether name is a macro that the preprocessor computes.
func isSpecial(name string) bool {
	switch name {
	case "__LINE__", "__FILE__", "__COUNTER__", "__DATE__", "__TIME__", "_Pragma",
		"__has_include", "__has_feature", "__has_extension", "__has_builtin", "__has_attribute", "__has_warning":
		return true
	}
	return false
}

// expandSpecial returns the token that a special macro gives, if it gives one.
func (p *preprocessor) expandSpecial(t token) (token, bool) {
	switch t.text {
	case "__LINE__":
		return t.as(Number, strconv.Itoa(int(t.pos.Line))), true
	case "__FILE__":
		t = t.as(String, quote(t.pos.File.Name))
		return t, p.spend(t.pos, t)
	case "__COUNTER__":
		p.counter++
		return t.as(Number, strconv.Itoa(p.counter-1)), true
	case "__DATE__": // fixed, so that one source always gives one program
		return t.as(String, `"Jan  1 1970"`), true
	case "__TIME__":
		return t.as(String, `"00:00:00"`), true
	}
	operand, ok := p.specialOperand(t)
	switch {
	case !ok:
		return t, false
	case t.text == "_Pragma":
		return p.pragmaOperator(t, p.expandAll(operand, t.pos))
	case t.text == "__has_include":
		name, ok := p.headerName(operand, t.pos)
		return t.asTruth(ok && p.findHeader(name, t.pos) != nil), true
	}
	return t.asTruth(false), true // a source that asks about another compiler's extras can do without them
}

func (p *preprocessor) specialOperand(t token) ([]token, bool) {
	if !p.accept("(") {
		p.errorf(t.pos, "expected '(' after %s", t.text)
		return nil, false
	}
	args, ok := p.arguments(&macro{name: t.text, params: 1}, t)
	if !ok {
		return nil, false
	}
	return args[0].tokens, true
}

func (t token) as(kind Kind, text string) token {
	t.kind, t.text = kind, text
	return t
}

func (t token) asTruth(truth bool) token {
	if truth {
		return t.as(Number, "1")
	}
	return t.as(Number, "0")
}

// defined reads the operand in: defined name | defined "(" name ")"
func (p *preprocessor) defined(t token) token {
	parenthesised := p.accept("(")
	name := p.read()
	if name.kind != Identifier {
		p.errorf(name.pos, "expected a macro's name after 'defined'")
		return t.asTruth(false)
	}
	if parenthesised && !p.accept(")") {
		p.errorf(name.pos, "expected ')' after 'defined(%s'", name.text)
	}
	return t.asTruth(p.lookup(name.text) != nil)
}

func (p *preprocessor) pragmaOperator(t token, operand []token) (token, bool) {
	if len(operand) != 1 || operand[0].kind != String {
		p.errorf(t.pos, "_Pragma takes one string")
		return t, false
	}
	line := splitLine(t.pos.File.Name, unquote(operand[0].text))
	for i := range line {
		line[i].pos = t.pos
	}
	if !p.spend(t.pos, line...) {
		return t, false
	}
	return p.pragma(line, t.pos)
}

// pragma carries out a pragma or returns it as a token for the parser.
func (p *preprocessor) pragma(line []token, pos source.Pos) (token, bool) {
	if len(line) == 0 {
		return token{}, false
	}
	switch line[0].text {
	case "once":
		if p.once == nil {
			p.once = map[string]bool{}
		}
		p.once[p.identity(p.input().opened)] = true
		return token{}, false
	case "push_macro", "pop_macro":
		p.pushOrPop(line, pos)
		return token{}, false
	case "OPENCL", "STDC": // never expanded: an extension's name is also a macro
	default:
		line = append(line[:1:1], p.expandAll(line[1:], pos)...)
	}
	return token{kind: Pragma, text: spell(line), pos: pos}, true
}

// pushOrPop carries out push_macro("NAME") or pop_macro("NAME").
func (p *preprocessor) pushOrPop(line []token, pos source.Pos) {
	if len(line) != 4 || line[2].kind != String {
		p.errorf(pos, "#pragma %s takes a macro's name, as a string in parentheses", line[0].text)
		return
	}
	if p.pushed == nil {
		p.pushed = map[string][]*macro{}
	}
	name := unquote(line[2].text)
	if stack := p.pushed[name]; line[0].text == "push_macro" {
		p.pushed[name] = append(stack, p.lookup(name))
	} else if last := len(stack) - 1; last >= 0 {
		p.macros[name], p.pushed[name] = stack[last], stack[:last]
	}
}
