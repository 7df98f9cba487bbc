package golang

// Showing from a package's source that nothing changes a variable. Most of the source has no types, so this goes by
// syntax and by the variable's own type, and takes whatever it does not understand for a change.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

const partlyEmbedded = "its package is not embedded with *.go, so another file could change it"

// mayChange says why a variable may not keep the value that it is declared with, or returns "".
func (k *checker) mayChange(variable types.Object) string {
	d, name, t := k.declarationOf(variable), variable.Name(), k.tableOf(variable).typ
	if k.isSentinel(variable) {
		t = types.Typ[types.String] // nothing can change such an error, and importers do not replace it
	} else if variable.Exported() && k.mayBeImported(d.pack, name) {
		return "it is exported, so any package could change it"
	}
	s := changeSearch{k, map[followed]bool{}}
	for _, file := range d.pack.files {
		isUse := func(ident *ast.Ident) bool { return ident.Name == name && !isLocal(file, ident) }
		if at := s.find(scope{d.pack, file}, file, t, isUse); at.IsValid() {
			return fmt.Sprintf("it may be changed at %s:%d", k.place(at).File.Name, k.place(at).Line)
		}
	}
	if slices.ContainsFunc(d.pack.declarations, func(d *declaration) bool {
		function, ok := d.node.(*ast.FuncDecl)
		return ok && function.Body == nil
	}) {
		return "its package has assembly, which could change it"
	}
	declaring := path.Base(fset.File(d.file.FileStart).Name())
	if !slices.ContainsFunc(d.pack.folders, func(f folder) bool { return k.isWhole(f, declaring) }) {
		return partlyEmbedded
	}
	return ""
}

// mayBeImported reports whether another package could name something exported. Only its tests can import a command.
func (p *program) mayBeImported(k *pack, name string) bool {
	if k.name() != "main" {
		return !strings.HasSuffix(k.name(), "_test")
	}
	return slices.ContainsFunc(k.folders, func(f folder) bool {
		return slices.ContainsFunc(p.foldersOf(f.Source)[f.name], func(fileName string) bool {
			file := p.parseOnce(f.Source, fileName)
			return file.syntax.Name.Name == "main_test" && strings.Contains(file.text.Text, name)
		})
	})
}

// isWhole reports whether each //go:embed line that takes one of a folder's files takes all its Go files.
func (p *program) isWhole(f folder, fileName string) (found bool) {
	takes := func(patterns []string, name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			for part := path.Join(f.name, name); part != "."; part = path.Dir(part) {
				if matches, _ := path.Match(strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"), part); matches {
					return true
				}
			}
			return false
		})
	}
	embedLine := regexp.MustCompile(`(?m)(^\s*//go:embed .*\n)+`)
	for _, name := range p.foldersOf(f.Source)["."] {
		for _, lines := range embedLine.FindAllString(p.parseOnce(f.Source, name).text.Text, -1) {
			if patterns := strings.Fields(lines); takes(patterns, fileName) {
				// Only a star matches both of these names.
				if found = takes(patterns, "\x00.go") && takes(patterns, "\x01\x01.go"); !found {
					return false
				}
			}
		}
	}
	return found
}

// changeSearch follows a variable, and the slices and pointers that are taken of it.
type changeSearch struct {
	*checker
	seen map[followed]bool
}

// followed is a variable of a function that may refer to the one in question.
type followed struct {
	name *ast.Ident
	typ  string
}

type scope struct {
	pack *pack
	file *ast.File
}

// find returns the first use within root that may change a value of type t, or what that leads to.
func (s changeSearch) find(in scope, root ast.Node, t types.Type, isUse func(*ast.Ident) bool) (at token.Pos) {
	if file, ok := root.(*ast.File); ok { // pruning has taken declarations from it
		root = &ast.File{Name: file.Name, Decls: in.pack.unpruned[file]}
	}
	ast.PreorderStack(root, nil, func(n ast.Node, around []ast.Node) bool {
		if ident, ok := n.(*ast.Ident); ok && !at.IsValid() && isUse(ident) && !s.onlyReads(in, ident, t, around) {
			at = ident.Pos()
		}
		return !at.IsValid()
	})
	return at
}

// follow reports whether a function only reads what one of its variables refers to.
func (s changeSearch) follow(in scope, function ast.Node, name *ast.Ident, t types.Type) bool {
	if name.Name == "_" || s.seen[followed{name, t.String()}] {
		return true
	}
	s.seen[followed{name, t.String()}] = true
	return !s.find(in, function, t, func(use *ast.Ident) bool { return use != name && use.Name == name.Name }).IsValid()
}

// isShared reports whether a copy of a t can be used to change the original.
func isShared(t types.Type) bool {
	return anyPart(t, func(part types.Type) bool { return isAddress(part) && !isString(part) || types.IsInterface(part) })
}

// indexed returns the type of an element of a t, or nil.
func indexed(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if isArray(t) || isAddress(t) {
		return elementOf(t)
	}
	return nil
}

// onlyReads judges an expression of type t by the nodes around it, the outermost of which comes first.
func (s changeSearch) onlyReads(in scope, e ast.Expr, t types.Type, around []ast.Node) bool {
	if t == nil {
		return false
	}
	outer := around[:len(around)-1]
	switch parent := around[len(around)-1].(type) {
	case *ast.ParenExpr:
		return s.onlyReads(in, parent, t, outer)
	case *ast.StarExpr:
		return isAddress(t) && s.onlyReads(in, parent, elementOf(t), outer)
	case *ast.UnaryExpr:
		return parent.Op != token.AND || s.onlyReads(in, parent, types.NewPointer(t), outer)
	case *ast.IndexExpr:
		if parent.X == e {
			return s.onlyReads(in, parent, indexed(t), outer)
		}
	case *ast.SliceExpr:
		if isArray(t) || is[*types.Pointer](t.Underlying()) && indexed(t) != nil {
			t = types.NewSlice(indexed(t))
		}
		return parent.X != e || s.onlyReads(in, parent, t, outer)
	case *ast.SelectorExpr:
		return parent.X != e || s.selects(in, parent, t, outer)
	case *ast.CallExpr:
		return !isShared(t) || s.isPassedSafely(in, parent, e, t)
	case *ast.IncDecStmt:
		return false
	case *ast.RangeStmt:
		return parent.X == e && (parent.Value == nil || indexed(t) != nil &&
			s.isKeptSafely(in, parent.Tok, parent.Value, indexed(t), outer))
	case *ast.AssignStmt:
		i := slices.Index(parent.Rhs, e)
		return i >= 0 && s.isKeptSafely(in, parent.Tok, parent.Lhs[i], t, outer)
	case *ast.BinaryExpr, *ast.FuncDecl, *ast.File:
		return true
	case *ast.ValueSpec:
		if !slices.Contains(parent.Values, e) {
			return true
		}
	}
	return !isShared(t)
}

// isKeptSafely judges the assignment of a t.
func (s changeSearch) isKeptSafely(in scope, how token.Token, to ast.Expr, t types.Type, around []ast.Node) bool {
	name, ok := to.(*ast.Ident)
	function := lists.Find(around, func(n ast.Node) bool { return is[*ast.FuncDecl](n) })
	return !isShared(t) || ok && (name.Name == "_" || how == token.DEFINE && function != nil &&
		!hasResultNamed(function, name.Name) && s.follow(in, function, name, t))
}

// hasResultNamed is for :=, which may assign to a named result.
func hasResultNamed(function ast.Node, name string) bool {
	for n := range ast.Preorder(function) {
		if signature, ok := n.(*ast.FuncType); ok && signature.Results != nil &&
			slices.ContainsFunc(namesOf(signature.Results), func(result *ast.Ident) bool { return result.Name == name }) {
			return true
		}
	}
	return false
}

// namesOf gives a blank to each that has no name.
func namesOf(fields *ast.FieldList) (names []*ast.Ident) {
	for _, field := range fields.List {
		if names = append(names, field.Names...); field.Names == nil {
			names = append(names, ast.NewIdent("_"))
		}
	}
	return names
}

// selects judges the selection of a field or method of a t.
func (s changeSearch) selects(in scope, e *ast.SelectorExpr, t types.Type, around []ast.Node) bool {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Name() == e.Sel.Name {
				return s.onlyReads(in, e, field.Type(), around)
			}
		}
	}
	d := s.methodOf(t, e.Sel.Name)
	return d != nil && s.keepsReceiver(d, t)
}

// methodOf returns nil unless the source declares a method of that name for t itself.
func (s changeSearch) methodOf(t types.Type, name string) *declaration {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || s.homeOfType(t) == nil {
		return nil
	}
	return lists.Find(s.homeOfType(t).methods[name], func(d *declaration) bool { return d.receiver == named.Obj().Name() })
}

// isPrintedSafely judges the methods that package fmt may call on a t, and on all that it leads to.
func (s changeSearch) isPrintedSafely(t types.Type, seen map[types.Type]bool) bool {
	return !anyPart(t, func(part types.Type) bool {
		if seen[part] {
			return false
		}
		seen[part] = true
		changes := func(name string) bool { d := s.methodOf(part, name); return d != nil && !s.keepsReceiver(d, part) }
		return slices.ContainsFunc([]string{"Error", "Format", "GoString", "String"}, changes) ||
			isAddress(part) && !s.isPrintedSafely(elementOf(part), seen)
	})
}

// keepsReceiver reports whether a method of t only reads its receiver.
func (s changeSearch) keepsReceiver(d *declaration, t types.Type) bool {
	method := d.node.(*ast.FuncDecl)
	if is[*ast.StarExpr](ast.Unparen(method.Recv.List[0].Type)) {
		t = types.NewPointer(t)
	}
	return !isShared(t) || method.Body != nil && s.follow(scope{d.pack, d.file}, method, namesOf(method.Recv)[0], t)
}

// isPassedSafely judges an argument that is or holds a slice or pointer.
func (s changeSearch) isPassedSafely(in scope, call *ast.CallExpr, arg ast.Expr, t types.Type) bool {
	index, home := slices.Index(call.Args, arg), in.pack
	callee := ast.Unparen(call.Fun)
	if instance, ok := callee.(*ast.IndexExpr); ok {
		callee = instance.X
	}
	name, _ := callee.(*ast.Ident)
	if selector, ok := callee.(*ast.SelectorExpr); ok {
		name, home = selector.Sel, nil
		if x, ok := selector.X.(*ast.Ident); ok && !isLocal(in.file, x) && s.importedAs(in.file, x.Name) != nil {
			home = s.importedAs(in.file, x.Name)[0]
		}
	}
	var d *declaration
	switch method, _ := s.info.Uses[name].(*types.Func); {
	case index < 0 || name == nil || isLocal(in.file, name):
		return false
	case home == nil && method != nil && is[*ast.SelectorExpr](callee) && s.isMethodValue(callee.(*ast.SelectorExpr)):
		d = s.declarationAt(method.Pos())
	case home == nil:
		return false
	case home.path == "fmt":
		isWriter := index == 0 && strings.HasPrefix(name.Name, "F")
		return (strings.Contains(name.Name, "rint") && !isWriter || name.Name == "Errorf") &&
			s.isPrintedSafely(t, map[types.Type]bool{})
	case name.Name == asString && isLibrary(home.path):
		return true
	case home.named[name.Name] != nil:
		d = home.named[name.Name][0]
	case home == in.pack && (name.Name == "copy" || name.Name == "append"):
		return index == 1 && (name.Name == "copy" || call.Ellipsis.IsValid()) && indexed(t) != nil && !isShared(indexed(t))
	default:
		return home == in.pack && slices.Contains([]string{"len", "cap", "string", "print", "println"}, name.Name)
	}
	if d == nil || !is[*ast.FuncDecl](d.node) || d.node.(*ast.FuncDecl).Body == nil {
		return false
	}
	function := d.node.(*ast.FuncDecl)
	params := function.Type.Params.List
	if len(params) == 0 || is[*ast.Ellipsis](params[len(params)-1].Type) && !call.Ellipsis.IsValid() &&
		index >= function.Type.Params.NumFields()-1 || index >= function.Type.Params.NumFields() {
		return false
	}
	return s.follow(scope{d.pack, d.file}, function, namesOf(function.Type.Params)[index], t)
}

func (s changeSearch) isMethodValue(e *ast.SelectorExpr) bool {
	return s.info.Selections[e] != nil && s.info.Selections[e].Kind() == types.MethodVal
}
