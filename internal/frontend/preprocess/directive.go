package preprocess

import (
	"strconv"

	"github.com/kiln/kiln/internal/source"
)

// input is an open file.
type input struct {
	*lexer
	opened *source.File // the lexer's file, before any #line
	groups []group      // its open #if groups
}

type group struct {
	pos      source.Pos
	taken    bool // no later branch may be
	skipping bool
	seenElse bool
}

func (p *preprocessor) input() *input { return p.inputs[len(p.inputs)-1] }

func (in *input) isSkipping() bool { return len(in.groups) > 0 && in.groups[len(in.groups)-1].skipping }

// fromFile returns the next token of the open files, carrying out the directives before it.
func (p *preprocessor) fromFile() token {
	for !p.stopped {
		in := p.input()
		switch t := in.next(); {
		case t.kind == EOF:
			p.checkClosed(in)
			if len(p.inputs) == 1 {
				return t
			}
			p.inputs = p.inputs[:len(p.inputs)-1]
		case t.first && t.is("#"):
			if pragma, ok := p.directive(in, t.pos); ok {
				return pragma
			}
		case !in.isSkipping():
			return t
		case t.first:
			in.skipPlainText()
		}
	}
	return token{}
}

func (p *preprocessor) checkClosed(in *input) {
	if in.openComment.IsKnown() {
		p.errorf(in.openComment, "this comment has no closing */")
	} else if len(in.groups) > 0 {
		p.errorf(in.groups[len(in.groups)-1].pos, "this conditional has no #endif")
	}
	in.groups, in.openComment = nil, source.Pos{}
}

// directive carries out the directive after a '#'. A pragma may give a token.
func (p *preprocessor) directive(in *input, pos source.Pos) (token, bool) {
	line, end := in.restOfLine()
	if len(line) > MaxTokens {
		p.stop(pos, "this directive has more than %d tokens, which is the limit", MaxTokens)
	}
	if len(line) == 0 || p.stopped || p.conditional(in, line[0], line[1:], end) || in.isSkipping() {
		return token{}, false
	}
	switch name, rest := line[0], line[1:]; name.text {
	case "define":
		p.define(rest, end)
	case "undef":
		if name, ok := p.macroName(rest, end); ok {
			p.macros[name] = nil
		}
	case "include":
		p.include(rest, end)
	case "line":
		p.renumber(in, p.expandAll(rest, end), end)
	case "error":
		p.errorf(name.pos, "#%s", spell(line))
	case "warning":
		p.log.Warnf(name.pos, "#%s", spell(line))
	case "pragma":
		return p.pragma(rest, pos)
	default:
		if name.kind == Number { // a line marker, as left by another preprocessor
			p.renumber(in, line, end)
		} else {
			p.errorf(name.pos, "unknown directive #%s", name.text)
		}
	}
	return token{}, false
}

// conditional carries out a directive if it is one that opens, divides or ends a group.
func (p *preprocessor) conditional(in *input, name token, rest []token, end source.Pos) bool {
	switch name.text {
	case "if", "ifdef", "ifndef":
		if len(in.groups) == MaxNesting {
			p.stop(name.pos, "conditionals are nested more than %d deep, which is the limit", MaxNesting)
		}
		in.groups = append(in.groups, group{pos: name.pos, taken: in.isSkipping()})
	case "elif", "else", "endif":
		if len(in.groups) == 0 {
			p.errorf(name.pos, "#%s without #if", name.text)
			return true
		}
	default:
		return false
	}
	if name.text == "endif" {
		in.groups = in.groups[:len(in.groups)-1]
		return true
	}
	g := &in.groups[len(in.groups)-1]
	if g.seenElse {
		p.errorf(name.pos, "#%s after #else", name.text)
	}
	g.seenElse = name.text == "else"
	g.skipping = g.taken || !p.holds(name.text, rest, end)
	g.taken = g.taken || !g.skipping
	return true
}

func (p *preprocessor) holds(directive string, rest []token, end source.Pos) bool {
	switch directive {
	case "else":
		return true
	case "if", "elif":
		return p.condition(rest, end)
	}
	name, ok := p.macroName(rest, end)
	return ok && (p.lookup(name) != nil) == (directive == "ifdef")
}

// renumber carries out: # line number [ string ]
func (p *preprocessor) renumber(in *input, line []token, end source.Pos) {
	if len(line) == 0 || len(line) > 1 && line[1].kind != String {
		p.errorf(end, "#line takes a line number, and perhaps a file name in quotes")
		return
	}
	number, err := strconv.ParseUint(line[0].text, 10, 31)
	if err != nil {
		p.errorf(line[0].pos, "'%s' is not a line number", line[0].text)
		return
	}
	file := *in.file
	file.LineOffset = int32(number) - (in.line + 1)
	if len(line) > 1 {
		file.Name = unquote(line[1].text)
	}
	in.file = &file
}
