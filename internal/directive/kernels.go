package directive

// Vetting the kernels that are written by hand.

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/kiln/kiln/internal/directive/load"
	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
)

// HasKernels reports whether a package could declare or register one.
func HasKernels(k *types.Package) bool {
	return slices.ContainsFunc(k.Imports(),
		func(other *types.Package) bool { return other.Path() == kilnPath || other.Path() == kilnPath+"/work" })
}

// checkKernels compiles each kernel that a package registers or declares.
func (b *builder) checkKernels(k *load.Package) {
	kernels, places := []*types.Named{}, map[string]token.Pos{}
	add := func(t *types.Named, at token.Pos) {
		if !places[t.String()].IsValid() {
			kernels, places[t.String()] = append(kernels, t), at
		}
	}
	for file, call := range offeringCalls(k) {
		if index, ok := call.Fun.(*ast.IndexExpr); ok {
			registered := types.Unalias(k.Info.TypeOf(index.Index))
			if pointer, ok := registered.(*types.Pointer); ok {
				registered = types.Unalias(pointer.Elem())
			}
			if _, parameters := genericAt(k, file, call.Pos()); parameters.Len() == 0 && is[*types.Named](registered) {
				add(registered.(*types.Named), call.Pos())
			}
		}
	}
	for _, name := range k.Types.Scope().Names() {
		object := k.Types.Scope().Lookup(name)
		if t, ok := object.Type().(*types.Named); ok && t.Obj() == object && t.TypeParams().Len() == 0 && isKernel(t) {
			add(t, object.Pos())
		}
	}
	embedded, nearby, files := b.offers(k)
	for _, kernel := range kernels {
		home, at, offers := kernel.Obj().Pkg(), kernel.Obj().Pos(), embedded
		if places[kernel.String()] == at && !slices.Contains(embeddedFiles(k), filepath.Base(b.Fset.File(at).Name())) ||
			!slices.ContainsFunc(offers, func(o *golang.Offer) bool { return o.ImportPath == k.Path() }) {
			offers = append(slices.Clip(offers), nearby) // another package may embed them
		}
		name := strings.TrimPrefix(strings.ReplaceAll(kernel.String(), ", ", ","), home.Path()+".")
		typeName := golang.TypeName{ImportPath: home.Path(), PackageName: home.Name(), Name: name}
		for _, d := range golang.Check(typeName, offers, b.describe) {
			b.addDiagnostic(d, files, places[kernel.String()])
		}
	}
}

func isKernel(t *types.Named) bool {
	for method := range t.Methods() {
		if s := method.Signature(); method.Name() == "Run" && s.Params().Len() == 1 && s.Results().Len() == 0 {
			return is[*types.Struct](t.Underlying()) && types.Unalias(s.Params().At(0).Type()).String() == kilnPath+"/work.Item"
		}
	}
	return false
}

// offeringCalls yields a package's calls of Offer and Register. Its functions may not have been type-checked.
func offeringCalls(k *load.Package) iter.Seq2[*ast.File, *ast.CallExpr] {
	return func(yield func(*ast.File, *ast.CallExpr) bool) {
		for _, file := range k.Syntax {
			for _, call := range golang.OfferingCalls(file) {
				if !yield(file, call) {
					return
				}
			}
		}
	}
}

func embeddedFiles(k *load.Package) []string {
	return slices.Concat(k.EmbedFiles, k.TestEmbedFiles, k.XTestEmbedFiles)
}

// offers returns what the packages offer, all the files in and under the vetted one's folder, and the files of both by
// their names in diagnostics.
func (b *builder) offers(vetted *load.Package) ([]*golang.Offer, *golang.Offer, map[string]*token.File) {
	var offers []*golang.Offer
	files, parsed := map[string]*token.File{}, map[string]*token.File{}
	for file := range b.Fset.Iterate {
		if b.Text(file.Pos(0)) != nil {
			parsed[file.Name()] = file
		}
	}
	sourceOf := func(k *load.Package, names []string) *golang.Source {
		tree := fstest.MapFS{}
		for _, name := range names {
			name = load.Absolute(k.Dir, name)
			relative, _ := filepath.Rel(k.Dir, name)
			if text, err := b.Read(name); err == nil && filepath.IsLocal(relative) && filepath.Ext(name) == ".go" {
				relative = filepath.ToSlash(relative)
				tree[relative], files[path.Join(k.Path(), relative)] = &fstest.MapFile{Data: text}, parsed[name]
				if k == vetted {
					files[relative] = parsed[name]
				}
			}
		}
		return golang.NewSource(tree)
	}
	var nearby []string
	for _, k := range b.Packages {
		if k.Types == nil || k != vetted && k.Dir == vetted.Dir {
			continue
		}
		nearby = append(nearby, k.Files()...)
		var source *golang.Source
		for _, call := range offeringCalls(k) {
			if source == nil {
				source = sourceOf(k, embeddedFiles(k))
			}
			at := b.Fset.Position(call.Lparen)
			offers = append(offers, &golang.Offer{
				Source: source, ImportPath: k.Path(), File: filepath.ToSlash(at.Filename), Line: at.Line, IsUnbuilt: true,
			})
		}
	}
	return offers, &golang.Offer{Source: sourceOf(vetted, nearby), ImportPath: vetted.Path()}, files
}

// describe is a golang.Describer.
func (b *builder) describe(importPath, name string) string {
	k := lists.Find(b.Packages, func(k *load.Package) bool { return k.Path() == importPath && k.Types != nil })
	if k == nil {
		return ""
	}
	variable, isAddress := strings.CutPrefix(name, "&")
	switch object := k.Types.Scope().Lookup(variable).(type) {
	case *types.Var:
		if isAddress {
			return object.Type().String()
		}
	case *types.TypeName:
		if types.IsInterface(object.Type()) {
			return "interface{}"
		}
		_, parameters, _ := strings.Cut(object.Type().String(), "."+name)
		return parameters + " " + object.Type().Underlying().String()
	}
	return ""
}
