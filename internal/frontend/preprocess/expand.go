package preprocess

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// A context is a list of tokens that are read before the rest of the input.
type context struct {
	tokens []token
	macro  *macro // whose result they are, if any
	sealed bool   // its end reads as EOF
	end    source.Pos
}

// raw returns the next token without expanding it, and the macro that it would expand as.
func (p *preprocessor) raw() (token, *macro) {
	t := p.read()
	if t.kind != Identifier || t.painted {
		return t, nil
	}
	m := p.lookup(t.text)
	if m != nil && m.active {
		t.painted = true
		return t, nil
	}
	return t, m
}

func (p *preprocessor) read() token {
	for len(p.contexts) > 0 && !p.stopped {
		c := &p.contexts[len(p.contexts)-1]
		if len(c.tokens) > 0 {
			t := c.tokens[0]
			c.tokens = c.tokens[1:]
			return t
		}
		if c.sealed {
			return token{pos: c.end}
		}
		if c.macro != nil {
			c.macro.active = false
		}
		*c = context{}
		p.contexts = p.contexts[:len(p.contexts)-1]
	}
	return p.fromFile()
}

// accept reads the next token if it is this punctuation.
func (p *preprocessor) accept(punct string) bool {
	t := p.read()
	if t.kind != EOF && !t.is(punct) {
		p.contexts = append(p.contexts, context{tokens: []token{t}})
	}
	return t.is(punct)
}

// next returns the next token after macro expansion.
func (p *preprocessor) next() token {
	spaced := false // by a macro that gave nothing
	for {
		t, m := p.raw()
		t.spaced = t.spaced || spaced
		switch {
		case p.inCondition && t.kind == Identifier && t.text == "defined":
			return p.defined(t)
		case m == nil:
			return t
		case m.isSpecial:
			if result, ok := p.expandSpecial(t); ok {
				return result
			}
		case !m.isFunction:
			p.push(m, t, nil)
		case !p.accept("("):
			return t
		default:
			if args, ok := p.arguments(m, t); ok {
				p.push(m, t, args)
			}
		}
		spaced = t.spaced
	}
}

// expandAll expands a list of tokens as if nothing followed it.
func (p *preprocessor) expandAll(tokens []token, end source.Pos) []token {
	isMacro := func(t token) bool { return t.kind == Identifier && p.lookup(t.text) != nil }
	if !p.inCondition && !slices.ContainsFunc(tokens, isMacro) {
		return tokens
	}
	if p.nesting == MaxNesting {
		p.stop(end, "macro calls are nested more than %d deep, which is the limit", MaxNesting)
		return nil
	}
	p.nesting++
	depth := len(p.contexts)
	p.contexts = append(p.contexts, context{tokens: tokens, sealed: true, end: end})
	result := make([]token, 0, len(tokens))
	for t := p.next(); t.kind != EOF; t = p.next() {
		result = append(result, t)
	}
	p.contexts = p.contexts[:depth]
	p.nesting--
	return result
}

type argument struct {
	tokens   []token
	expanded []token // nil until needed
}

// arguments reads a macro's arguments, after the opening parenthesis.
func (p *preprocessor) arguments(m *macro, use token) ([]argument, bool) {
	args := make([]argument, 0, max(1, m.params))
	tokens := make([]token, 0, 8)
	for depth, start := 0, 0; depth >= 0; {
		t, _ := p.raw()
		switch {
		case t.kind == EOF || !p.spend(use.pos, t):
			p.errorf(use.pos, "the call of macro '%s' has no closing ')'", m.name)
			return nil, false
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
		if depth < 0 || depth == 0 && t.is(",") && (!m.isVariadic || len(args) < m.params-1) {
			args = append(args, argument{tokens: tokens[start:]})
			start = len(tokens)
		} else {
			tokens = append(tokens, t)
		}
	}
	if m.isVariadic && len(args) == m.params-1 {
		args = append(args, argument{})
	}
	if len(args) != m.params && (len(args) > 1 || m.params > 0 || len(tokens) > 0) {
		p.errorf(use.pos, "macro '%s' has %d parameters, but this call gives %d arguments", m.name, m.params, len(args))
		return nil, false
	}
	return args, true
}

// push substitutes args in m's body and makes the result the next input.
func (p *preprocessor) push(m *macro, use token, args []argument) {
	size := len(m.body)
	for i := range args {
		size += len(args[i].tokens)
	}
	result := make([]token, 0, size)
	leftIsEmpty := false // the left operand of a ## has no tokens
	for i := 0; i < len(m.body) && p.spend(use.pos, m.body[i]); i++ {
		pasting := m.body[i].is("##")
		if pasting {
			i++
		}
		spaced := m.body[i].spaced && i > 0
		var operand []token
		operand, i = p.operand(m, i, use, args, pasting)
		switch {
		case pasting && m.isVariadic && int(m.body[i].param) == m.params && m.body[i-2].is(","):
			if len(operand) == 0 && len(result) > 0 { // GNU C's ", ## __VA_ARGS__" drops the comma
				result = result[:len(result)-1]
			}
			result = append(result, operand...)
		case pasting && !leftIsEmpty && len(operand) > 0 && len(result) > 0:
			result = append(p.paste(result, operand[0], use), operand[1:]...)
		case len(operand) > 0:
			result = append(result, operand...)
			result[len(result)-len(operand)].spaced = spaced
		}
		leftIsEmpty = len(operand) == 0 && (leftIsEmpty || !pasting)
	}
	for i := range result {
		if result[i].param == fromBody {
			result[i].pos, result[i].param = use.pos, 0
		}
	}
	m.active = true
	p.contexts = append(p.contexts, context{tokens: result, macro: m})
}

// operand returns what the part of m's body that starts at i stands for, and the index of that part's last token.
func (p *preprocessor) operand(m *macro, i int, use token, args []argument, pasting bool) ([]token, int) {
	var tokens []token
	switch t := m.body[i]; {
	case t.is("#") && m.isFunction:
		i++
		tokens = []token{{kind: String, text: stringize(args[m.body[i].param-1].tokens), pos: use.pos}}
	case t.param == fromBody:
		return m.body[i : i+1], i
	case pasting || i+1 < len(m.body) && m.body[i+1].is("##"):
		tokens = args[t.param-1].tokens
	default:
		arg := &args[t.param-1]
		if arg.expanded == nil {
			arg.expanded = p.expandAll(arg.tokens, use.pos)
		}
		tokens = arg.expanded
	}
	if !p.spend(use.pos, tokens...) {
		return nil, i
	}
	return tokens, i
}

// paste joins right to the last token of result.
func (p *preprocessor) paste(result []token, right, use token) []token {
	left := &result[len(result)-1]
	text := left.text + right.text
	kind, size := scan(text)
	if size != len(text) {
		p.errorf(use.pos, "pasting '%s' and '%s' does not give one token", left.text, right.text)
		return append(result, right)
	}
	*left = token{kind: kind, text: undoDigraph(text), pos: use.pos, spaced: left.spaced}
	p.spend(use.pos, *left)
	return result
}

func stringize(tokens []token) string {
	escaped := make([]token, len(tokens))
	for i, t := range tokens {
		if t.kind == String || t.kind == Char {
			t.text = escape(t.text)
		}
		escaped[i] = t
	}
	text := spell(escaped)
	if kind, size := scan(`"` + text + `"`); kind != String || size != len(text)+2 {
		return quote(strings.TrimSpace(spell(tokens))) // stray quotes or backslashes would end it early
	}
	return `"` + text + `"`
}
