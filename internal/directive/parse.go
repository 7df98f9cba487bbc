package directive

// The syntax of a directive. Names and meanings are OpenACC's; the expressions are Go's.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kiln/kiln/internal/lists"
)

const (
	parallelLoop = "parallel loop"
	innerLoop    = "loop"
	atomicStep   = "atomic"
	dataRegion   = "data"
	enterData    = "enter data"
	exitData     = "exit data"
	updateData   = "update"
	waitFor      = "wait"
	routine      = "routine"
	declare      = "declare"

	dataClauses = "copy copyin copyout create present "
	loopClauses = "collapse private reduction seq independent auto gang worker vector tile "
)

// clausesOf lists what each directive takes.
var clausesOf = map[string]string{
	parallelLoop: loopClauses + dataClauses + "firstprivate if async wait default num_gangs num_workers vector_length",
	innerLoop:    loopClauses,
	atomicStep:   "update read write capture",
	dataRegion:   dataClauses + "if async wait default",
	enterData:    "copyin create if async wait",
	exitData:     "copyout delete finalize if async wait",
	updateData:   "self device if if_present async wait",
	waitFor:      "wait async if",
	routine:      "routine seq gang worker vector nohost",
	declare:      dataClauses + "device_resident link",
}

// otherNames are the older spellings of clauses.
var otherNames = map[string]string{
	"host": "self", "pcopy": "copy", "pcopyin": "copyin", "pcopyout": "copyout", "pcreate": "create",
	"present_or_copy": "copy", "present_or_copyin": "copyin", "present_or_copyout": "copyout",
	"present_or_create": "create",
}

const (
	bareClauses     = "seq independent auto finalize if_present update read write capture nohost"
	optionalClauses = "async wait gang worker vector routine"
	// hintClauses tune other compilers, or declare what kiln finds by itself. Their arguments are not read.
	hintClauses   = "gang worker vector tile num_gangs num_workers vector_length routine device_resident link"
	singleClauses = "collapse if async default num_gangs num_workers vector_length"
	motionClauses = dataClauses + "delete self device"
	operators     = "+ * max min & | ^ && ||"
)

func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// directive is one //acc: comment.
type directive struct {
	kind    string
	comment *ast.Comment
	clauses []*clause

	target ast.Stmt   // the statement after it, without labels, if it applies to one
	whole  ast.Stmt   // that with its labels
	path   []ast.Node // the nodes around it, from the file inwards
	info   *types.Info
}

func (d *directive) Pos() token.Pos { return d.comment.Pos() }

type clause struct {
	name     string
	pos      token.Pos
	operator string // of a reduction
	items    []*item
}

// item is one of a clause's arguments.
type item struct {
	text string
	pos  token.Pos
	expr ast.Expr
}

// find returns the first clause of a name, or nil.
func (d *directive) find(name string) *clause {
	return lists.Find(d.clauses, func(c *clause) bool { return c.name == name })
}

func (d *directive) isSerial() bool { return d.find("seq") != nil || d.find("auto") != nil }

// pattern puts off compiling an expression, which would cost every run of the command.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

const knownWords = `(parallel|loop|atomic|data|enter|exit|update|wait|routine|declare|kernels|serial)`

var (
	// After a space, only a directive's name marks one, since prose may start "acc: the sum so far".
	marked   = pattern(`^//acc:([^ \t]|[ \t]+` + knownWords + `\b)`)
	mistyped = pattern(`^(//[ \t]+acc:|/\*[ \t]*acc:|//[ \t]*(ACC:|acc |acc :|#pragma acc ))[ \t]*` + knownWords + `\b`)
	kindName = pattern(`^[ \t]*(parallel[ \t]+loop\b|enter[ \t]+data\b|exit[ \t]+data\b|[^ \t(]*)`)
	quoted   = pattern(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|\x60[^\x60]*\x60`)
	wordName = pattern(`^\w+`)
	modifier = pattern(`^\s*(readonly|queues|force)\s*:`)
)

// withoutLiterals blanks out strings and characters, whose contents are no syntax.
func withoutLiterals(text string) string {
	return quoted().ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat("_", len(found)) })
}

// parse returns nil, and reports why, for a comment that is no sound directive.
func (b *builder) parse(comment *ast.Comment) *directive {
	const prefix = len("//acc:")
	code, _, _ := strings.Cut(withoutLiterals(comment.Text[prefix:]), "//")
	text := comment.Text[prefix:][:len(code)]
	name := kindName().FindString(text)
	d := &directive{kind: strings.Join(strings.Fields(name), " "), comment: comment}
	if _, known := clausesOf[d.kind]; !known {
		remedy := "the directives are parallel loop, loop, atomic, data, enter data, exit data, update, wait, " +
			"routine and declare"
		if among("parallel kernels serial", d.kind) {
			remedy = "write //acc:parallel loop before each loop, and //acc:data around those that share data"
		}
		b.report(comment.Pos(), remedy, "unknown directive %q", d.kind)
		return nil
	}
	at := len(name)
	if d.kind == waitFor || d.kind == routine {
		at -= len(d.kind) // it takes a list, as a clause does
	}
	for {
		if at = len(text) - len(strings.TrimLeft(text[at:], " \t,")); at == len(text) {
			return d
		}
		length := b.parseClause(d, text[at:], comment.Pos()+token.Pos(prefix+at))
		if length == 0 {
			return nil
		}
		at += length
	}
}

// parseClause adds the clause that text starts with, and returns its length, or zero after an error.
func (b *builder) parseClause(d *directive, text string, pos token.Pos) int {
	word := wordName().FindString(text)
	c := &clause{name: word, pos: pos}
	if name := otherNames[word]; name != "" {
		c.name = name
	}
	rest := strings.TrimLeft(text[len(word):], " \t")
	parts, length := splitList(rest)
	switch {
	case !among(clausesOf[d.kind], c.name):
		if word == "" {
			word = strings.Fields(text)[0]
		}
		b.report(pos, d.kind+" takes "+strings.Join(strings.Fields(clausesOf[d.kind]), ", "), "unknown clause %q on %s", word,
			d.kind)
	case length < 0:
		b.report(pos, "a directive is one line", "the list of %s has no closing parenthesis", word)
	case length > 0 && among(bareClauses, c.name):
		b.report(pos, "remove the parentheses", "%s takes no arguments", word)
	case length == 0 && !among(bareClauses+" "+optionalClauses, c.name):
		b.report(pos, "write "+word+"(...)", "%s needs arguments", word)
	case among(singleClauses, c.name) && (len(parts) > 1 || d.find(c.name) != nil):
		b.report(pos, "keep one", "%s may be given once, with one argument", word)
	case among(hintClauses, c.name) || b.parseItems(c, parts, pos+token.Pos(len(text)-len(rest)+1)):
		d.clauses = append(d.clauses, c)
		return len(text) - len(rest) + length
	}
	return 0
}

// splitList cuts up the list in parentheses that text starts with. Its length is zero if there is none, and negative
// if it does not end.
func splitList(text string) (parts []string, length int) {
	if !strings.HasPrefix(text, "(") {
		return nil, 0
	}
	depth, start := 0, 1
	for i, r := range withoutLiterals(text) {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			if depth--; depth == 0 {
				return append(parts, text[start:i]), i + 1
			}
		case r == ',' && depth == 1:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return nil, -1
}

func (b *builder) parseItems(c *clause, parts []string, pos token.Pos) bool {
	for i, part := range parts {
		text := part[len(modifier().FindString(part)):]
		if i == 0 && c.name == "reduction" {
			c.operator, text, _ = strings.Cut(text, ":")
			if c.operator = strings.TrimSpace(c.operator); !among(operators, c.operator) {
				b.report(pos, "write reduction(+:sum); the operators are "+operators, "%q is not a reduction's operator",
					c.operator)
				return false
			}
		}
		text = strings.TrimLeft(text, " \t")
		it := &item{text: strings.TrimSpace(text), pos: pos + token.Pos(len(part)-len(text))}
		var err error
		if it.expr, err = parser.ParseExprFrom(b.Fset, "", it.text, parser.SkipObjectResolution); err != nil {
			b.report(it.pos, "write a Go expression, such as a, s.rows or a[lo:hi]", "cannot read %q in %s", it.text, c.name)
			return false
		}
		c.items, pos = append(c.items, it), pos+token.Pos(len(part)+1)
	}
	return true
}
