package golang

// Type-checking what was picked, and building its SSA form.

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/lists"
)

// sizes is Go's layout on every processor that kiln supports.
var sizes = types.SizesFor("gc", "amd64")

const sourceAdvice = "a kernel sees only the files given to Register, " +
	"and only the kernel side of the packages that they import"

type checker struct {
	*program
	info     *types.Info
	packages map[string]*types.Package
	order    []*types.Package
	errors   []types.Error
}

func (c *compiler) check(p *program) *checker {
	k := &checker{program: p, packages: map[string]*types.Package{}, info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{},
		Scopes:     map[ast.Node]*types.Scope{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}}
	p.prune()
	_, _ = k.Import(p.root.path) // it notes its errors
	if len(k.errors) > 0 {
		k.narrow()
		k.reportErrors()
		p.prune()
	}
	return k
}

// entry builds the function whose parameters are the kernel and the work-item.
func (k *checker) entry() *ssa.Function {
	built := ssa.NewProgram(k.fset, ssa.InstantiateGenerics|ssa.BuildSerially|ssa.BareInits)
	for _, checked := range k.order {
		var files []*ast.File
		if source := k.packs[checked.Path()]; source != nil {
			files = source.files
		}
		built.CreatePackage(checked, files, k.info, true)
	}
	built.Build()
	return built.Package(k.packages[k.root.path]).Func(entryName)
}

// Import checks a package. One of which nothing was picked is empty.
func (k *checker) Import(importPath string) (*types.Package, error) {
	if checked := k.packages[importPath]; checked != nil {
		return checked, nil
	}
	checked := types.NewPackage(importPath, guessName(importPath))
	k.packages[importPath] = checked
	if source := k.packs[importPath]; source != nil && len(source.files) > 0 {
		checked.SetName(source.files[0].Name.Name)
		config := &types.Config{Importer: k, Sizes: sizes, DisableUnusedImportCheck: true, Error: k.note}
		_ = types.NewChecker(config, k.fset, checked, k.info).Files(source.files) // note has seen each error
	}
	checked.MarkComplete()
	k.order = append(k.order, checked)
	return checked, nil
}

func (k *checker) note(err error) {
	// The library's intrinsics have no bodies.
	if problem := (types.Error{}); errors.As(err, &problem) && !strings.HasSuffix(problem.Msg, "missing function body") {
		k.errors = append(k.errors, problem)
	}
}

func (k *checker) declarationAt(pos token.Pos) *declaration {
	return lists.Find(k.picked, func(d *declaration) bool { return d.node.Pos() <= pos && pos < d.node.End() })
}

// narrow unpicks the user's declarations that the entry does not really reach.
func (k *checker) narrow() {
	var reached []*declaration
	reach := func(d *declaration) {
		if d != nil && !d.picked {
			d.picked, reached = true, append(reached, d)
		}
	}
	for _, d := range k.picked {
		d.picked = isLibrary(d.pack.path)
	}
	for reach(k.start); len(reached) > 0; reached = reached[1:] {
		for n := range ast.Preorder(reached[0].node) {
			ident, _ := n.(*ast.Ident)
			object := k.info.Uses[ident]
			if object == nil {
				continue
			}
			reach(k.declarationAt(object.Pos()))
			f, ok := object.(*types.Func)
			if !ok || f.Signature().Recv() == nil ||
				!types.IsInterface(f.Signature().Recv().Type()) {
				continue
			}
			for _, d := range k.picked { // a constraint's method may be any type's
				if d.receiver != "" && d.node.(*ast.FuncDecl).Name.Name == object.Name() {
					reach(d)
				}
			}
		}
	}
}

// reportErrors stops the compilation if there are errors in what is reached. The Go compiler has accepted the
// source, so nearly all come from names that kernels do not have.
func (k *checker) reportErrors() {
	slices.SortStableFunc(k.errors, func(a, b types.Error) int { return int(a.Pos - b.Pos) })
	for _, problem := range k.errors {
		d := k.declarationAt(problem.Pos)
		if d == nil || !d.picked || problem.Soft && strings.Contains(problem.Msg, "not used") {
			continue
		}
		pos := k.place(problem.Pos)
		name, undefined := strings.CutPrefix(problem.Msg, "undefined: ")
		switch {
		case undefined && d.pack.globals[name]:
			k.report(pos, "make it a constant, a field of the kernel, or a variable of the function",
				"a kernel cannot use the package-level variable %s", name)
		case undefined && strings.Contains(name, "."):
			k.report(pos, "do this before or after the launch; kernels can call packages work, math and math/bits, "+
				"and embedded functions", "a kernel cannot use %s", name)
		case undefined:
			k.report(pos, embedAdvice, "%s is not declared in the files given to Register", name)
		case strings.Contains(problem.Msg, " does not implement "): // since only the methods that are called are picked
			what, remedy := Unusable(types.NewInterfaceType(nil, nil))
			k.report(pos, remedy, "a kernel cannot use %s", what)
		default:
			k.report(pos, sourceAdvice, "%s", problem.Msg)
		}
	}
	if len(k.diagnostics) > 0 {
		panic(stop{})
	}
}
