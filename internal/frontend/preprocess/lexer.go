package preprocess

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kiln/kiln/internal/source"
)

// stray is text that is no token. It is an error only if it reaches the output.
const stray = Pragma + 1

// token is a Token with what macro expansion must know about it.
type token struct {
	text    string
	pos     source.Pos
	kind    Kind
	spaced  bool  // white space comes before it
	first   bool  // it starts a line
	painted bool  // it names a macro, but was met inside that macro and so is never expanded
	param   int32 // in a macro's body, one more than the index of the parameter that it names
}

func (t token) is(punct string) bool { return t.kind == Punct && t.text == punct }

// Split returns the tokens of a file that has no directives or macros, ending in EOF.
// Text that is no token comes back as Punct.
func Split(file *source.File) []Token {
	l := newLexer(file)
	tokens := make([]Token, 0, len(l.text)/3+1)
	for {
		t := l.next()
		if t.kind == stray {
			t.kind = Punct
		}
		tokens = append(tokens, Token{t.kind, t.text, t.pos})
		if t.kind == EOF {
			return tokens
		}
	}
}

// lexer cuts one file into tokens.
type lexer struct {
	file   *source.File
	text   string // after splicing
	offset int
	jumps  []jump // those not yet passed

	counted      int // line and column are those of this offset
	line, column int32

	atLineStart bool
	inDirective bool       // a newline reads as EOF
	openComment source.Pos // where a comment starts that never ends
}

func newLexer(file *source.File) *lexer {
	text, jumps := splice(file.Text)
	return &lexer{file: file, text: text, jumps: jumps, line: 1, column: 1, atLineStart: true}
}

// pos returns the position of the next character.
func (l *lexer) pos() source.Pos {
	for len(l.jumps) > 0 && l.jumps[0].offset <= l.offset {
		l.countTo(l.jumps[0].offset)
		if l.jumps[0].columns < 0 {
			l.line, l.column = l.line+1, 1
		} else {
			l.column += l.jumps[0].columns
		}
		l.jumps = l.jumps[1:]
	}
	l.countTo(l.offset)
	return source.Pos{File: l.file, Line: l.line + l.file.LineOffset, Column: l.column}
}

func (l *lexer) countTo(offset int) {
	for ; l.counted < offset; l.counted++ {
		if c := l.text[l.counted]; c == '\n' {
			l.line, l.column = l.line+1, 1
		} else if utf8.RuneStart(c) {
			l.column++
		}
	}
}

func (l *lexer) next() token {
	start := l.offset
	l.skipSpace()
	t := token{pos: l.pos(), spaced: l.offset > start, first: l.atLineStart}
	if l.offset == len(l.text) || l.text[l.offset] == '\n' {
		return t
	}
	var size int
	t.kind, size = scan(l.text[l.offset:])
	t.text = l.text[l.offset : l.offset+size]
	if t.kind == Punct && size > 1 {
		t.text = undoDigraph(t.text)
	}
	l.offset += size
	l.atLineStart = false
	return t
}

// restOfLine returns the tokens up to the end of a directive, and the position of that end.
func (l *lexer) restOfLine() ([]token, source.Pos) {
	l.inDirective = true
	var line []token
	for {
		t := l.next()
		if t.kind == EOF || len(line) > MaxTokens {
			l.inDirective = false
			return line, t.pos
		}
		line = append(line, t)
	}
}

// skipPlainText passes over the rest of a line that is not wanted, unless a comment may go on from there.
func (l *lexer) skipPlainText() {
	if rest := l.text[l.offset:]; !strings.Contains(rest[:lineLength(rest)], "/*") {
		l.offset += lineLength(rest)
	}
}

func (l *lexer) skipSpace() {
	for l.offset < len(l.text) {
		switch rest := l.text[l.offset:]; rest[0] {
		case ' ', '\t', '\v', '\f', '\r':
			l.offset++
		case '\n':
			if l.inDirective {
				return
			}
			l.offset++
			l.atLineStart = true
		case '/':
			if !l.skipComment(rest) {
				return
			}
		default:
			if rest[0] < utf8.RuneSelf {
				return
			}
			r, size := utf8.DecodeRuneInString(rest)
			if !unicode.IsSpace(r) && r != '\ufeff' && r != '\u200b' {
				return
			}
			l.offset += size
		}
	}
}

func (l *lexer) skipComment(rest string) bool {
	switch {
	case strings.HasPrefix(rest, "//"):
		l.offset += lineLength(rest)
	case strings.HasPrefix(rest, "/*"):
		if end := strings.Index(rest[2:], "*/"); end >= 0 {
			l.offset += end + 4
		} else {
			l.openComment = l.pos()
			l.offset = len(l.text)
		}
	default:
		return false
	}
	return true
}

func lineLength(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end
	}
	return len(text)
}
