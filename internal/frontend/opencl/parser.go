package opencl

// The parser reads tokens and calls the checker's methods (check_*.go) to build each typed node, since C cannot be
// parsed without knowing its names. An error abandons the construct that holds it by a panic, which attempt
// catches; so no node is ever ill-typed.

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

type token = preprocess.Token

type parser struct {
	tokens  []token
	at      int
	pragmas []pragma
	nesting int

	diagnostics       *source.Diagnostics
	errors, abandoned int
	abandoning        bool

	options   *Options
	isLibrary bool
	contract  bool // FP_CONTRACT is on
	library   *library
	unit      *Unit
	scopes    scopes
	body      *bodyState // nil outside a function
	folder    *lowerer
	dataBytes int64
	repeated  int64 // values set by ranges in initialisers
	nodes     int
	spare     []expr
}

// stop is the panic that ends a compilation, or with parser.abandoning only a construct, once an error is reported.
type stop struct{}

// abandon unwinds to the nearest attempt.
func (p *parser) abandon() {
	p.abandoning = true
	panic(stop{})
}

func newParser(tokens []token, options *Options, lib *library, diagnostics *source.Diagnostics) *parser {
	p := &parser{options: options, library: lib, diagnostics: diagnostics, contract: true, unit: &Unit{}}
	p.tokens, p.pragmas = separatePragmas(tokens)
	p.scopes.names = map[scopeKey]*symbol{}
	return p
}

func (p *parser) peek() *token { return &p.tokens[p.at] }

func (p *parser) ahead(n int) *token { return &p.tokens[min(p.at+n, len(p.tokens)-1)] }

func (p *parser) pos() source.Pos { return p.peek().Pos }

func (p *parser) atEnd() bool { return p.at == len(p.tokens)-1 }

func (p *parser) next() *token {
	t := p.peek()
	if !p.atEnd() {
		p.at++
	}
	return t
}

func (p *parser) sees(text string) bool { return p.peek().Text == text }

func (p *parser) accept(text string) bool {
	if !p.sees(text) {
		return false
	}
	p.at++
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

// endStatement takes a semicolon. One that is missing at the end of a line is reported there, and parsing goes on.
func (p *parser) endStatement() {
	if p.accept(";") {
		return
	}
	last := p.tokens[p.at-1]
	if last.Pos.Line == p.pos().Line && !p.sees("}") {
		p.unexpected("';'")
	}
	p.errorf(last.Pos, "expected ';' after '%s'", last.Text)
}

func (p *parser) unexpected(wanted string) {
	if p.atEnd() {
		p.fatalf(p.tokens[max(p.at-1, 0)].Pos, "expected %s, but the file ends here", wanted)
	}
	hint := ""
	for _, t := range p.tokens[max(p.at-1, 0) : p.at+1] {
		if isOneOf(&t, "kernel", "local", "global", "constant", "private", "half", "read_only", "write_only") {
			hint = "; '" + t.Text + "' is a reserved word in OpenCL C, so it cannot be a name"
		}
	}
	p.failf(p.pos(), "expected %s before '%s'%s", wanted, p.peek().Text, hint)
}

func (p *parser) seesName() bool {
	return p.peek().Kind == preprocess.Identifier && !isKeyword(p.peek().Text)
}

func (p *parser) name(what string) *token {
	if !p.seesName() {
		p.unexpected(what)
	}
	return p.next()
}

func (p *parser) warnf(pos source.Pos, format string, args ...any) {
	if !p.isLibrary {
		p.diagnostics.Warnf(pos, format, args...)
	}
}

// errorf reports an error and goes on.
func (p *parser) errorf(pos source.Pos, format string, args ...any) {
	p.diagnostics.Errorf(pos, format, args...)
	if p.errors++; p.errors > source.MaxErrors {
		panic(stop{})
	}
}

// failf reports an error and abandons the construct.
func (p *parser) failf(pos source.Pos, format string, args ...any) {
	p.errorf(pos, format, args...)
	p.abandon()
}

// fatalf reports an error and ends the compilation.
func (p *parser) fatalf(pos source.Pos, format string, args ...any) {
	p.diagnostics.Errorf(pos, format, args...)
	panic(stop{})
}

// attempt runs parse. If that is abandoned, it skips from where parse began to the first of the given tokens that
// is outside brackets, or to the bracket that closes the enclosing construct, and reports false.
func (p *parser) attempt(parse func(), until ...string) (ok bool) {
	start, nesting, scope := p.at, p.nesting, len(p.scopes.marks)
	defer func() {
		if !p.abandoning {
			return
		}
		p.abandoning = false
		_ = recover()
		if p.abandoned++; p.abandoned > 4*source.MaxErrors {
			panic(stop{})
		}
		for len(p.scopes.marks) > scope {
			p.scopes.leave()
		}
		p.nesting = nesting
		p.resynchronize(start, until)
	}()
	parse()
	return true
}

func (p *parser) resynchronize(start int, until []string) {
	failedAt, braces, brackets := p.at, 0, 0
	for p.at = start; !p.atEnd(); p.at++ {
		text, past := p.peek().Text, p.at >= failedAt
		if past && braces == 0 && (text == ";" || text == "}" || brackets <= 0 && slices.Contains(until, text)) {
			return
		}
		switch text {
		case "(", "[":
			brackets++
		case ")", "]":
			brackets--
		case "{":
			braces++
		case "}":
			if braces--; past && braces == 0 && len(until) == 0 && !isOneOf(p.ahead(1), ";", ",", ")") {
				return
			}
		}
	}
}

func isOneOf(t *token, texts ...string) bool { return slices.Contains(texts, t.Text) }

// enter counts one more level of nesting, which leave takes back.
func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		p.fatalf(p.pos(), "the code is nested more than %d levels deep; move the inner parts into functions or variables", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

// guard runs one stage of a compilation, and turns a panic into an error.
func guard(diagnostics *source.Diagnostics, where func() source.Pos, stage func()) {
	defer func() {
		if r := recover(); r != nil && r != (stop{}) {
			diagnostics.Errorf(where(), "internal error in the compiler: %s; please report it with this source", fmt.Sprint(r))
		}
	}()
	stage()
}

func isKeyword(word string) bool {
	switch word {
	case "break", "case", "continue", "default", "do", "else", "for", "goto", "if", "return", "switch", "while",
		"sizeof", "vec_step", "true", "false", "_Static_assert", "_Alignof", "__alignof__", "__alignof":
		return true
	}
	return isSpecifierKeyword(word)
}
