package preprocess

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

type macro struct {
	name       string
	isFunction bool
	isVariadic bool // its last parameter takes the remaining arguments
	params     int
	body       []token
	pos        source.Pos // unknown for the language's own
	isSpecial  bool       // expandSpecial computes it
	active     bool       // its result is being read, so its name is not expanded
}

// lookup returns the macro with this name, or nil.
func (p *preprocessor) lookup(name string) *macro {
	m, known := p.macros[name]
	if known {
		return m
	}
	if isSpecial(name) {
		m = &macro{name: name, isSpecial: true}
	} else if p.options.Predefined != nil {
		if definition, ok := p.options.Predefined(name); ok {
			m = p.predefine(name, definition)
		}
	}
	p.macros[name] = m
	return m
}

func (p *preprocessor) predefine(name, definition string) *macro {
	m := &macro{name: name, body: splitLine("<built-in>", definition)}
	if strings.HasPrefix(definition, name+"(") {
		m.body = m.body[1:]
		p.parameters(m, source.Pos{})
	} else {
		m.markParameters(nil)
	}
	return m
}

func splitLine(name, text string) []token {
	tokens, _ := newLexer(&source.File{Name: name, Text: text}).restOfLine()
	return tokens
}

// defineOption carries out a -D option.
func (p *preprocessor) defineOption(option string) {
	name, value, hasValue := strings.Cut(option, "=")
	if !hasValue {
		value = "1"
	}
	l := newLexer(source.NewFile("<command line>", []byte(name+" "+value)))
	p.define(l.restOfLine())
}

// macroName checks that a directive's line starts with a name.
func (p *preprocessor) macroName(line []token, end source.Pos) (string, bool) {
	switch {
	case len(line) == 0:
		p.errorf(end, "expected a macro's name")
	case line[0].kind != Identifier || line[0].text == "defined":
		p.errorf(line[0].pos, "'%s' cannot be a macro's name", line[0].text)
	default:
		return line[0].text, true
	}
	return "", false
}

// define carries out: # define name [ "(" parameters ")" ] body
func (p *preprocessor) define(line []token, end source.Pos) {
	name, ok := p.macroName(line, end)
	if !ok || !p.spend(end, line...) {
		return
	}
	m := &macro{name: name, pos: line[0].pos, body: line[1:]}
	if len(m.body) == 0 || !m.body[0].is("(") || m.body[0].spaced {
		m.markParameters(nil)
	} else if !p.parameters(m, end) {
		return
	}
	if !p.checkOperators(m) {
		return
	}
	if old := p.macros[name]; old != nil && old.pos.IsKnown() && !old.equals(m) {
		p.log.Warnf(m.pos, "macro '%s' is redefined; it was defined at %s", name, old.pos)
	}
	p.macros[name] = m
}

// parameters takes the parameter list off the front of m.body, and marks the parameters' uses in the rest.
func (p *preprocessor) parameters(m *macro, end source.Pos) bool {
	rest := m.body[1:]
	take := func() token {
		if len(rest) == 0 {
			return token{pos: end}
		}
		t := rest[0]
		rest = rest[1:]
		return t
	}
	numbers := map[string]int32{}
	for t := take(); !t.is(")") || len(numbers) > 0; t = take() {
		name := t
		if t.is("...") {
			name.kind, name.text = Identifier, "__VA_ARGS__"
		} else {
			t = take()
		}
		if name.kind != Identifier || numbers[name.text] != 0 {
			p.errorf(name.pos, "expected a new parameter name in macro '%s'", m.name)
			return false
		}
		numbers[name.text] = int32(len(numbers) + 1)
		if m.isVariadic = t.is("..."); m.isVariadic {
			t = take()
		}
		if t.is(")") {
			break
		}
		if !t.is(",") || m.isVariadic {
			p.errorf(t.pos, "expected ')' to end the parameters of macro '%s'", m.name)
			return false
		}
	}
	m.isFunction, m.params, m.body = true, len(numbers), rest
	m.markParameters(numbers)
	return true
}

// fromBody is the param of a token in a macro's body that names no parameter.
const fromBody = -1

func (m *macro) markParameters(numbers map[string]int32) {
	for i := range m.body {
		m.body[i].param = cmp.Or(numbers[m.body[i].text], fromBody)
	}
}

// checkOperators checks that each # and ## in m's body has its operands.
func (p *preprocessor) checkOperators(m *macro) bool {
	for i, t := range m.body {
		isLast := i == len(m.body)-1
		if t.is("##") && (i == 0 || isLast) {
			p.errorf(t.pos, "'##' cannot be at either end of a macro")
			return false
		}
		if t.is("#") && m.isFunction && (isLast || m.body[i+1].param == fromBody) {
			p.errorf(t.pos, "'#' must be followed by a parameter of macro '%s'", m.name)
			return false
		}
	}
	return true
}

func (m *macro) equals(other *macro) bool {
	return m.isFunction == other.isFunction && m.isVariadic == other.isVariadic && m.params == other.params &&
		slices.EqualFunc(m.body, other.body, func(a, b token) bool { return a.text == b.text && a.param == b.param })
}
