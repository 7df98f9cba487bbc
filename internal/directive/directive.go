// Package directive is the build-time half of the //acc: directives. docs/guide/directives.md is their manual.
//
// A directive is parsed (parse.go) and tied to its statement (attach.go). For a parallel loop, the nest is measured
// (nest.go) and each variable from outside it gets a role, or is refused (variables.go). The body and all that it
// reaches, in any package, are then copied into one file (bundle.go, kernel.go), which the Go front end must accept.
// Last, calls of package outlined are inserted in the user's file (host.go), on the lines that it already has.
package directive

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/kiln/kiln/internal/directive/load"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

const kilnPath = "github.com/kiln/kiln"

// Problem is a mistake in the user's source.
type Problem struct {
	Pos             token.Pos
	Loop            token.Pos // the directive that led to it, if any
	Message, Remedy string
	IsWarning       bool // the program builds, but is probably not what was meant
	isInLoop        bool
}

// Diagnostic gives the problem its excerpt, in a file that is shown by name.
func (p Problem) Diagnostic(in *load.Program, name string) source.Diagnostic {
	tokens := in.Fset.File(p.Pos)
	line := tokens.PositionFor(p.Pos, false).Line
	column := utf8.RuneCountInString(in.Between(tokens.LineStart(line), p.Pos)) + 1
	d := source.Diagnostic{
		Pos:     source.Pos{File: source.NewFile(name, in.Text(p.Pos)), Line: int32(line), Column: int32(column)},
		Message: p.Message, Notes: []string{p.Remedy},
	}
	if p.IsWarning {
		d.Severity = source.Warning
	}
	if loop := in.Fset.PositionFor(p.Loop, false); p.Loop.IsValid() && !p.isInLoop {
		d.Notes = append(d.Notes,
			fmt.Sprintf("this is reached from the loop at %s:%d", filepath.Base(loop.Filename), loop.Line))
	}
	return d
}

type builder struct {
	*load.Program
	problems []Problem
	files    map[*ast.File][]*directive
	marks    map[ast.Stmt][]*directive
	hosts    map[string]*hostFile // by name, since a test's build has some files in two packages
	changes  map[*types.Var]*access
	routines map[token.Position]bool // the functions that loops reach

	hasDeclare bool // the program has a declare directive
}

func (b *builder) report(pos token.Pos, remedy, format string, args ...any) {
	b.problems = append(b.problems, Problem{Pos: pos, Message: fmt.Sprintf(format, args...), Remedy: remedy})
}

func (b *builder) warn(pos token.Pos, remedy, message string) {
	b.problems = append(b.problems, Problem{Pos: pos, Message: message, Remedy: remedy, IsWarning: true})
}

// refuse reports a problem, and returns false.
func (b *builder) refuse(pos token.Pos, remedy, format string, args ...any) bool {
	b.report(pos, remedy, format, args...)
	return false
}

func (b *builder) text(n ast.Node) string { return b.Between(n.Pos(), n.End()) }

// sorted returns the problems in order, with one of each.
func (b *builder) sorted() []Problem {
	compare := func(p, q Problem) int {
		here, there := b.Fset.PositionFor(p.Pos, false), b.Fset.PositionFor(q.Pos, false)
		return cmp.Or(cmp.Compare(here.Filename, there.Filename), cmp.Compare(here.Offset, there.Offset),
			cmp.Compare(p.Message, q.Message))
	}
	slices.SortFunc(b.problems, compare)
	return slices.CompactFunc(b.problems, func(p, q Problem) bool { return compare(p, q) == 0 })
}

// IsMarked reports whether a comment is a directive, or looks like one.
func IsMarked(comment *ast.Comment) bool {
	return marked().MatchString(comment.Text) || mistyped().MatchString(comment.Text)
}

// Marked returns the packages that have such comments.
func Marked(p *load.Program) []*load.Package {
	hasMarks := func(name string) bool {
		text, _ := p.Read(name) // the go command reports a file that cannot be read
		if !slices.ContainsFunc([]string{"acc:", "acc ", "ACC:"},
			func(s string) bool { return bytes.Contains(text, []byte(s)) }) {
			return false
		}
		file, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
		return slices.ContainsFunc(file.Comments,
			func(group *ast.CommentGroup) bool { return slices.ContainsFunc(group.List, IsMarked) })
	}
	return lists.Filter(p.Packages, func(k *load.Package) bool {
		return !k.Standard && slices.ContainsFunc(k.Files(), hasMarks)
	})
}

// Rewrite returns the new contents of the files of packages that have directives. It leaves out a package that does
// not compile, whose Errors then say why.
func Rewrite(p *load.Program, packages []*load.Package) (map[string][]byte, []Problem) {
	b := newBuilder(p, packages)
	for _, k := range packages {
		b.outline(k)
	}
	if slices.ContainsFunc(p.Packages, func(k *load.Package) bool { return k.Name == "main" }) {
		b.findOrphans(packages...)
	}
	return b.rewritten(), b.sorted()
}

// Vet returns the mistakes in one package's directives, and in its kernels.
func Vet(p *load.Program, k *load.Package) []Problem {
	k.IsWhole = true
	b := newBuilder(p, append(Marked(p), k))
	b.problems = slices.DeleteFunc(b.problems, func(found Problem) bool { // the others are found when they are vetted
		return !slices.Contains(k.Files(), p.Fset.File(found.Pos).Name())
	})
	b.outline(k)
	if k.Name == "main" { // loops in other packages may call a library's functions
		b.findOrphans(k)
	}
	if len(k.Errors) == 0 {
		b.checkKernels(k)
	}
	return b.sorted()
}

func newBuilder(p *load.Program, packages []*load.Package) *builder {
	b := &builder{
		Program: p, files: map[*ast.File][]*directive{}, marks: map[ast.Stmt][]*directive{},
		hosts: map[string]*hostFile{}, changes: map[*types.Var]*access{}, routines: map[token.Position]bool{},
	}
	for _, k := range packages {
		k.IsWhole = true
		for _, importer := range p.Importers(k) { // which may make instances of its generic functions
			importer.IsWhole = true
		}
	}
	for _, k := range packages { // all, before any is outlined: a loop may call a function that has an atomic
		k.Check()
		for _, file := range k.Syntax {
			if _, isRead := b.files[file]; !isRead && len(k.Errors) == 0 {
				b.files[file] = b.read(k, file)
			}
		}
	}
	return b
}

func (b *builder) outline(k *load.Package) {
	for _, file := range k.Syntax {
		var h *hostFile
		for _, d := range b.files[file] {
			if d.kind == atomicStep {
				b.checkAtomic(k.Info, d)
			} else if d.kind != innerLoop {
				if h == nil {
					h = b.newHostFile(k, file)
				}
				before := len(b.problems)
				h.add(d)
				for i := before; i < len(b.problems); i++ {
					b.problems[i].Loop, b.problems[i].isInLoop = d.Pos(), d.target == nil || holds(d.path[1], b.problems[i].Pos)
				}
			}
		}
	}
}

// findOrphans warns of loops that lack the word parallel. It knows what loops reach only if none was refused.
func (b *builder) findOrphans(packages ...*load.Package) {
	if slices.ContainsFunc(b.problems, func(p Problem) bool { return !p.IsWarning }) {
		return
	}
	for _, k := range packages {
		for _, file := range k.Syntax {
			var outer ast.Node // the latest parallel loop or orphan
			for _, d := range b.files[file] {
				isInner := outer != nil && d.Pos() < outer.End()
				if isInner || !is[*ast.FuncDecl](d.path[1]) || d.kind != parallelLoop && (d.kind != innerLoop || d.isSerial()) {
					continue
				}
				isInClosure := slices.ContainsFunc(d.path, func(n ast.Node) bool { return is[*ast.FuncLit](n) })
				outer = d.target
				if d.kind == innerLoop && !isInClosure && !b.routines[b.Fset.PositionFor(d.path[1].Pos(), false)] {
					b.warn(d.Pos(), "write //acc:parallel loop",
						"this loop stays serial, since no parallel loop holds it or calls its function")
				}
			}
		}
	}
}
