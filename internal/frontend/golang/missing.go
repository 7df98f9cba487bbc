package golang

// Wording the type checker's errors. The Go compiler has accepted the source, so nearly all come from names that
// kernels do not have.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

const generatorAdvice = "give each work-item its own, from math/rand/v2: " +
	"rand.New(rand.NewPCG(seed, uint64(it.Global(0))))"

// alternatives says what to use in place of the parts of the standard library that begin with some text.
var alternatives = [][2]string{
	{"rand.", generatorAdvice},
	{"sync.", "use sync/atomic, or work.AtomicAdd and its like"},
	{"crc32.", "make the table before the launch, and pass it as a field"},
	{"slices.Clone", "copy into an array, or into a slice that is made with a constant capacity"},
	{"strings.Split", "range over strings.SplitSeq"},
	{"strings.Fields", "range over strings.FieldsSeq"},
	{"strings.To", "use strings.EqualFold, or unicode.ToLower and unicode.ToUpper on each rune"},
	{"color.Palette.", "pass the palette as a []color.RGBA"},
	{"image.Paletted.", "use ColorIndexAt and SetColorIndex, with the palette as a []color.RGBA; " +
		"or draw the image onto an image.RGBA before the launch"},
}

// remedy says what to do about something that a package's source lacks.
func (k *pack) remedy(name string) string {
	instead := lists.Find(alternatives, func(a [2]string) bool { return strings.HasPrefix(name, a[0]) })[1]
	switch {
	case isLibrary(k.path) || isStandard(k.path):
		return cmp.Or(instead,
			"do this before or after the launch; the guide to Go kernels lists what they have of the standard library")
	case len(k.folders) > 0:
		return "in package " + k.path + ", " + embedAdvice
	case isDownloaded(k.path):
		return "pass what it computes as a field, or use a //acc: loop, which needs no offer; or else " + OfferAdvice(k.path)
	}
	return OfferAdvice(k.path)
}

// OfferAdvice says how a package offers its source.
func OfferAdvice(importPath string) string {
	return fmt.Sprintf("package %s must offer its source; add to one of its files, which imports \"embed\" and %q:\n"+
		"\t//go:embed *.go\n\tvar source embed.FS\n\n\tfunc init() { kiln.Offer(source) }", importPath, kilnPath)
}

// reportErrors stops the compilation if there are errors in what is reached.
func (k *checker) reportErrors() {
	slices.SortStableFunc(k.errors, func(a, b types.Error) int { return int(a.Pos - b.Pos) })
	for _, problem := range k.errors {
		d := k.declarationAt(problem.Pos)
		if d != nil && d.picked && (!problem.Soft || !strings.Contains(problem.Msg, "not used")) {
			message, remedy := k.explain(problem, d)
			k.report(k.place(problem.Pos), remedy, "%s", message)
		}
	}
	if len(k.diagnostics) > 0 {
		panic(stop{})
	}
}

func (k *checker) explain(problem types.Error, d *declaration) (message, remedy string) {
	name, undefined := strings.CutPrefix(problem.Msg, "undefined: ")
	home := d.pack
	if qualifier, selected, ok := strings.Cut(name, "."); ok && undefined && k.importedAs(d.file, qualifier) != nil {
		selected, _, _ = strings.Cut(selected, " ")
		home, name = k.importedAs(d.file, qualifier)[0], qualifier+"."+selected
	}
	selector := selectorAt(d.node, problem)
	switch {
	case undefined && home == d.pack && selector != nil && k.unnamedImport(d.file, name) != nil:
		return "the source of package " + name + " is missing", k.unnamedImport(d.file, name).remedy(name)
	case undefined && home == d.pack:
		return name + " is not declared in the embedded files", embedAdvice
	case undefined:
		return home.lacks(name), home.remedy(name)
	case selector != nil && selector.Sel.Pos() == problem.Pos && k.homeOfType(k.info.TypeOf(selector.X)) != nil:
		return k.lacksMember(k.info.TypeOf(selector.X), selector.Sel.Name)
	case k.outlined != nil && strings.Contains(problem.Msg, " does not implement "): // it has only the methods it calls
		what, remedy := Unusable(types.NewInterfaceType(nil, nil))
		return "a kernel cannot use " + what, remedy
	case strings.Contains(problem.Msg, "(missing method "):
		if t := k.typeAt(d.node, problem); k.homeOfType(t) != nil {
			_, method, _ := strings.Cut(problem.Msg, "(missing method ")
			return k.lacksMember(t, strings.TrimSuffix(method, ")"))
		}
	}
	return problem.Msg, sourceAdvice
}

func (k *checker) lacksMember(t types.Type, member string) (message, remedy string) {
	name, home := strings.TrimPrefix(spellType(t), "*")+"."+member, k.homeOfType(t)
	if home == nil {
		return "a kernel cannot use " + name, "give it a struct, or a pointer to one, whose source is offered"
	}
	return home.lacks(name), home.remedy(name)
}

func (k *pack) lacks(name string) string {
	if isLibrary(k.path) || isStandard(k.path) {
		return "a kernel cannot use " + name
	}
	return "the source of " + name + " is missing"
}

// unnamedImport returns a package without source that a file may know by an unconventional name, or nil.
func (k *checker) unnamedImport(file *ast.File, name string) *pack {
	spec := lists.Find(file.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Name == nil && !isStandard(pathOf(spec)) && strings.Contains(strings.ToLower(pathOf(spec)), name) &&
			len(k.imported(pathOf(spec)).files) == 0
	})
	if spec == nil {
		return nil
	}
	return k.imported(pathOf(spec))
}

// selectorAt returns the selector that has a name at the place of an error, or nil.
func selectorAt(root ast.Node, problem types.Error) (found *ast.SelectorExpr) {
	for n := range ast.Preorder(root) {
		if s, ok := n.(*ast.SelectorExpr); ok && (s.Pos() == problem.Pos || s.Sel.Pos() == problem.Pos) {
			found = s
		}
	}
	return found
}

// typeAt returns the type that an error about a missing method names first, or nil.
func (k *checker) typeAt(root ast.Node, problem types.Error) types.Type {
	for n := range ast.Preorder(root) {
		if e, ok := n.(ast.Expr); ok && e.Pos() == problem.Pos && k.homeOfType(k.info.TypeOf(e)) != nil {
			return k.info.TypeOf(e)
		}
	}
	return nil
}

// homeOfType returns the package that declares a type or what it points to, or nil.
func (k *checker) homeOfType(t types.Type) *pack {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return k.packs[named.Obj().Pkg().Path()]
	}
	return nil
}
