// Package vet has the analyser behind "kiln go vet", for other drivers of go/analysis.
package vet

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/kiln/kiln/internal/directive"
	"github.com/kiln/kiln/internal/directive/load"
)

// Analyzer reports what "kiln go build" would refuse, comments that look like directives but are not, and code that
// kernels written in Go cannot have.
//
// A loop brings along functions from other packages, so for a package with directives or kernels it runs "go list" and
// reads their source. Build tags reach that command through GOFLAGS.
var Analyzer = &analysis.Analyzer{
	Name: "acc",
	Doc:  "report mistakes in //acc: directives and in kiln's Go kernels",
	URL:  "https://pkg.go.dev/github.com/kiln/kiln/acc/vet",
	Run:  run,
}

func run(pass *analysis.Pass) (any, error) {
	files, isMarked := map[string]*token.File{}, false
	var names []string
	for _, file := range pass.Files {
		// The files that cgo makes lead back to their sources by line comments.
		tokens := pass.Fset.File(file.Pos())
		if name := pass.Fset.Position(file.Package).Filename; filepath.Ext(name) == ".go" &&
			!strings.HasPrefix(filepath.Base(name), "_cgo") {
			files[tokens.Name()], names = tokens, append(names, name)
		}
		isMarked = isMarked || slices.ContainsFunc(file.Comments,
			func(g *ast.CommentGroup) bool { return slices.ContainsFunc(g.List, directive.IsMarked) })
	}
	if len(names) == 0 || !isMarked && !directive.HasKernels(pass.Pkg) {
		return nil, nil
	}
	p, k, err := find(names)
	if err != nil {
		return nil, err
	}
	for _, problem := range directive.Vet(p, k) {
		at, message := p.Fset.PositionFor(problem.Pos, false), problem.Message+": "+problem.Remedy
		if file := files[at.Filename]; file != nil && at.Offset <= file.Size() {
			pass.Reportf(file.Pos(at.Offset), "%s", message)
			continue
		}
		loop := p.Fset.PositionFor(cmp.Or(problem.Loop, problem.Pos), false)
		if file := files[loop.Filename]; file != nil && loop.Offset <= file.Size() {
			pass.Reportf(file.Pos(loop.Offset), "%s: %s", at, message)
		} else {
			pass.Reportf(pass.Files[0].Package, "%s: %s", at, message)
		}
	}
	if len(k.Errors) > 0 {
		return nil, k.Errors[0]
	}
	return nil, nil
}

// find returns the package that has just these files. If their folder's has others, as under other build tags, they are
// listed by name.
func find(names []string) (*load.Program, *load.Package, error) {
	slices.Sort(names)
	var failure error
	for _, patterns := range [][]string{{"."}, names} {
		p, err := load.List(filepath.Dir(names[0]), append([]string{"-test"}, patterns...)...)
		failure = err
		if err != nil {
			continue
		}
		for _, k := range p.Packages {
			if slices.Equal(slices.Sorted(slices.Values(k.Files())), names) {
				return p, k, nil
			}
		}
	}
	return nil, nil, cmp.Or(failure, fmt.Errorf("go list finds no package with the files %s", strings.Join(names, ", ")))
}
