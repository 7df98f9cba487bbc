package directive

// Vetting the kernels that are written by hand.

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/kiln/kiln/internal/directive/load"
	"github.com/kiln/kiln/internal/frontend/golang"
)

// HasKernels reports whether a package could declare or register one.
func HasKernels(k *types.Package) bool {
	return slices.ContainsFunc(k.Imports(),
		func(other *types.Package) bool { return other.Path() == kilnPath || other.Path() == kilnPath+"/work" })
}

// checkKernels compiles each kernel that a package registers, from the files that it embeds, and then the other kernels
// that it declares, from those in its folder.
func (b *builder) checkKernels(k *load.Package) {
	checked := map[types.Object]bool{}
	for _, file := range k.Syntax {
		for n := range ast.Preorder(file) {
			call, ok := n.(*ast.CallExpr)
			if !ok || !is[*ast.IndexExpr](call.Fun) || len(call.Args) != 1 {
				continue
			}
			index := call.Fun.(*ast.IndexExpr)
			function, _ := objectOf(k.Info, index.X).(*types.Func)
			registered := types.Unalias(k.Info.TypeOf(index.Index))
			if pointer, ok := registered.(*types.Pointer); ok {
				registered = types.Unalias(pointer.Elem())
			}
			kernel, isNamed := registered.(*types.Named)
			if function == nil || function.FullName() != kilnPath+".Register" || !isNamed {
				continue
			}
			checked[kernel.Obj()] = true
			if _, parameters := genericAt(k, file, call.Pos()); parameters.Len() == 0 {
				b.checkKernel(k, kernel, call.Pos(), embedded(k, variableOf(k.Info, call.Args[0])))
			}
		}
	}
	for _, name := range k.Types.Scope().Names() {
		object := k.Types.Scope().Lookup(name)
		if t, ok := object.Type().(*types.Named); ok && t.Obj() == object && !checked[object] && t.TypeParams().Len() == 0 &&
			isKernel(t) {
			b.checkKernel(k, t, object.Pos(), nil)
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

var embedPattern = pattern("\"(\\\\.|[^\"])*\"|`[^`]*`|\\S+")

// embedded returns the files of a variable's //go:embed lines, or nil if it has none.
func embedded(k *load.Package, v *types.Var) (names []string) {
	var patterns []string
	for _, file := range k.Syntax {
		if v == nil || !holds(file, v.Pos()) {
			continue
		}
		nodes := pathTo(file, v.Pos())
		spec, _ := nodes[len(nodes)-2].(*ast.ValueSpec)
		group, _ := nodes[1].(*ast.GenDecl)
		if spec == nil || group == nil || cmp.Or(spec.Doc, group.Doc) == nil {
			return nil
		}
		for _, comment := range cmp.Or(spec.Doc, group.Doc).List {
			if list, ok := strings.CutPrefix(comment.Text, "//go:embed"); ok {
				patterns = append(patterns, embedPattern().FindAllString(list, -1)...)
			}
		}
	}
	for _, pattern := range patterns {
		if unquoted, err := strconv.Unquote(pattern); err == nil {
			pattern = unquoted
		}
		for _, name := range slices.Concat(k.EmbedFiles, k.TestEmbedFiles, k.XTestEmbedFiles) {
			for part := name; part != "."; part = path.Dir(part) {
				if matches, _ := path.Match(strings.TrimPrefix(pattern, "all:"), part); matches {
					names = append(names, filepath.Join(k.Dir, name))
				}
			}
		}
	}
	return names
}

// checkKernel takes the files in and under the package's folder if names is nil.
func (b *builder) checkKernel(k *load.Package, kernel *types.Named, at token.Pos, names []string) {
	if names == nil {
		for _, other := range b.Packages {
			if other == k || other.Dir != k.Dir && other.Types != nil {
				names = append(names, other.Files()...)
			}
		}
	}
	tree, files := fstest.MapFS{}, map[string]*token.File{}
	for _, name := range names {
		relative, _ := filepath.Rel(k.Dir, name)
		if text, err := b.Read(name); err == nil && filepath.IsLocal(relative) {
			tree[filepath.ToSlash(relative)] = &fstest.MapFile{Data: text}
		}
	}
	for file := range b.Fset.Iterate {
		if relative, err := filepath.Rel(k.Dir, file.Name()); err == nil && b.Text(file.Pos(0)) != nil {
			files[filepath.ToSlash(relative)] = file
		}
	}
	home := kernel.Obj().Pkg()
	name := strings.TrimPrefix(strings.ReplaceAll(kernel.String(), ", ", ","), home.Path()+".")
	for _, d := range golang.Check(tree, home.Path(), home.Name(), name) {
		b.addDiagnostic(d, files, at)
	}
}
