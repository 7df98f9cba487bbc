package parser

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/typecheck"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

type token = preprocess.Token

// stream is a position among a file's tokens.
type stream struct {
	*diag.Reporter
	tokens  []token
	at      int
	pragmas []pragma // those not yet carried out
}

// pragma is a pragma that stood before the token numbered at.
type pragma struct {
	token
	at int
}

func newStream(tokens []token, r *diag.Reporter) stream {
	s := stream{Reporter: r, tokens: tokens[:0]}
	for _, t := range tokens {
		if t.Kind == preprocess.Pragma {
			s.pragmas = append(s.pragmas, pragma{t, len(s.tokens)})
		} else {
			s.tokens = append(s.tokens, t)
		}
	}
	return s
}

func (s *stream) peek() *token { return &s.tokens[s.at] }

func (s *stream) ahead(n int) *token { return &s.tokens[min(s.at+n, len(s.tokens)-1)] }

func (s *stream) pos() source.Pos { return s.peek().Pos }

func (s *stream) atEnd() bool { return s.at == len(s.tokens)-1 }

func (s *stream) next() *token {
	t := s.peek()
	if !s.atEnd() {
		s.at++
	}
	return t
}

func (s *stream) sees(text string) bool { return s.peek().Text == text }

func (s *stream) accept(text string) bool {
	if !s.sees(text) {
		return false
	}
	s.at++
	return true
}

func (s *stream) expect(text string) {
	if !s.accept(text) {
		s.unexpected("'" + text + "'")
	}
}

// endStatement takes a semicolon. One that is missing at the end of a line is reported there, and parsing goes on.
func (s *stream) endStatement() {
	if s.accept(";") {
		return
	}
	last := s.tokens[s.at-1]
	if last.Pos.Line == s.pos().Line && !s.sees("}") {
		s.unexpected("';'")
	}
	s.Errorf(last.Pos, "expected ';' after '%s'", last.Text)
}

func (s *stream) unexpected(wanted string) {
	if s.atEnd() {
		s.Fatalf(s.tokens[max(s.at-1, 0)].Pos, "expected %s, but the file ends here", wanted)
	}
	hint := ""
	for _, t := range s.tokens[max(s.at-1, 0) : s.at+1] {
		if isOneOf(&t, "kernel", "local", "global", "constant", "private", "half", "read_only", "write_only",
			"__generic") {
			hint = "; '" + strings.TrimPrefix(t.Text, "__") + "' is a reserved word in OpenCL C, so it cannot be a name"
		}
	}
	s.Failf(s.pos(), "expected %s before '%s'%s", wanted, s.peek().Text, hint)
}

func (s *stream) seesName() bool {
	return s.peek().Kind == preprocess.Identifier && !isKeyword(s.peek().Text)
}

// nextName takes the next token, for the checker.
func (s *stream) nextName() typecheck.Name {
	t := s.next()
	return typecheck.Name{Text: t.Text, Pos: t.Pos}
}

// name takes an identifier. what says what it is for, in a message.
func (s *stream) name(what string) typecheck.Name {
	if !s.seesName() {
		s.unexpected(what)
	}
	return s.nextName()
}

func (s *stream) skipParentheses() {
	if !s.accept("(") {
		return
	}
	for depth := 1; depth > 0; {
		if s.atEnd() {
			s.unexpected("')'")
		}
		switch s.next().Text {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
}

// resynchronize skips a construct with an error, which began at start. It stops at a ';', at the '}' that closes the
// enclosing construct, or at the first of until that is outside brackets.
func (s *stream) resynchronize(start int, until []string) {
	failedAt, braces, brackets := s.at, 0, 0
	for s.at = start; !s.atEnd(); s.at++ {
		text, past := s.peek().Text, s.at >= failedAt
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
			if braces--; past && braces == 0 && len(until) == 0 && !isOneOf(s.ahead(1), ";", ",", ")") {
				return
			}
		}
	}
}

// closesOwnBrace reports whether the '}' here matches a '{' at or after start.
func (s *stream) closesOwnBrace(start int) bool {
	open := 0
	for _, t := range s.tokens[start:s.at] {
		switch t.Text {
		case "{":
			open++
		case "}":
			open--
		}
	}
	return open > 0
}

func isOneOf(t *token, texts ...string) bool { return slices.Contains(texts, t.Text) }

func isKeyword(word string) bool {
	switch word {
	case "break", "case", "continue", "default", "do", "else", "for", "goto", "if", "return", "switch", "while",
		"sizeof", "vec_step", "true", "false", "_Static_assert", "_Alignof", "__alignof__", "__alignof":
		return true
	}
	return isSpecifierKeyword(word)
}

func isSpecifierKeyword(word string) bool {
	switch word {
	case "void", "bool", "_Bool", "char", "short", "int", "long", "half", "float", "double", "signed", "__signed__",
		"unsigned", "struct", "union", "enum", "typeof", "__typeof", "__typeof__", "typedef", "static", "extern",
		"inline", "__inline", "__inline__", "kernel", "__kernel", "register", "auto", "_Noreturn", "_Alignas",
		"__attribute__", "__attribute":
		return true
	}
	return types.QualifierNamed(word) != 0
}
