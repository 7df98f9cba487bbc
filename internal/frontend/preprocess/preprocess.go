package preprocess

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// The limits of one run. Passing one is an error that ends the run.
const (
	MaxSourceBytes  = 32 << 20 // of the source and of every inclusion of a header, together
	MaxTokens       = 2 << 20  // in the output, or in one directive
	MaxExpansion    = 8 << 20  // tokens copied while expanding macros; a long token counts as several
	MaxNesting      = 256      // of macro calls in arguments, of #if groups, and of operators in a condition
	MaxIncludeDepth = 200
)

// preprocessor is the state of one run. Tokens are pulled through three layers: fromFile carries out directives,
// raw puts the results of macros in front of the file, and next expands macros.
type preprocessor struct {
	options Options
	log     *source.Diagnostics
	stopped bool // by a limit or a missing header; only EOF is read from then on

	inputs      []*input // the stack of open files
	headers     map[string]*source.File
	once        map[string]bool // the files that said #pragma once
	sourceBytes int

	macros      map[string]*macro   // nil for a name known not to be a macro
	pushed      map[string][]*macro // by #pragma push_macro
	contexts    []context
	nesting     int
	expansion   int
	counter     int
	inCondition bool
}

// Run preprocesses file and returns its tokens, ending in EOF. If it has to give up, as for a missing header or past
// a limit, it returns only EOF, since errors in the part read so far would mislead.
func Run(file *source.File, options Options, log *source.Diagnostics) []Token {
	p := &preprocessor{options: options, log: log, macros: make(map[string]*macro, 64)}
	for _, definition := range options.Defines {
		p.defineOption(definition)
	}
	start := source.Pos{File: file, Line: 1, Column: 1}
	p.open(file, start)
	tokens := make([]Token, 0, min(len(file.Text)/3+1, 1<<13))
	for !p.stopped {
		t := p.next()
		if t.kind == stray && !p.reportStray(&t) {
			continue
		}
		if len(tokens) == MaxTokens {
			p.stop(t.pos, "the program has more than %d tokens after preprocessing, which is the limit", MaxTokens)
		}
		if len(tokens) == cap(tokens) {
			tokens = slices.Grow(tokens, len(tokens)) // append would grow it in many small steps
		}
		tokens = append(tokens, Token{t.kind, t.text, t.pos})
		if t.kind == EOF && !p.stopped {
			return tokens
		}
	}
	return []Token{{Kind: EOF, Pos: start}}
}

// reportStray reports stray text, and turns it into the token that was meant if that is plain.
func (p *preprocessor) reportStray(t *token) (repaired bool) {
	message, meant := explainStray(t.text)
	p.errorf(t.pos, "%s", message)
	t.kind, t.text = Punct, meant
	return meant != ""
}

func (p *preprocessor) errorf(pos source.Pos, format string, args ...any) {
	if !p.stopped {
		p.log.Errorf(pos, format, args...)
		p.stopped = p.log.IsFull()
	}
}

func (p *preprocessor) stop(pos source.Pos, format string, args ...any) {
	p.errorf(pos, format, args...)
	p.stopped = true
}

// spend counts the copying of tokens against MaxExpansion, and reports whether the run may go on.
func (p *preprocessor) spend(pos source.Pos, tokens ...token) bool {
	for i := range tokens {
		p.expansion += 1 + len(tokens[i].text)/16
	}
	if p.expansion > MaxExpansion {
		p.stop(pos, "macro expansion takes more than %d tokens, which is the limit", MaxExpansion)
	}
	return !p.stopped
}

// spell returns the text of tokens, with one space wherever the source had any.
func spell(tokens []token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && t.spaced {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
	}
	return text.String()
}

func quote(text string) string { return `"` + escape(text) + `"` }

func escape(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`)
}

// unquote undoes quote.
func unquote(literal string) string { return unescaper.Replace(literal[1 : len(literal)-1]) }

var unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
