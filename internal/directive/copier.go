package directive

// Copying the user's code into a kernel, as text, so that it keeps its lines.

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/directive/load"
	"github.com/kiln/kiln/internal/frontend/golang"
)

// copier copies code from one function.
type copier struct {
	bundle   *bundle
	pkg      *load.Package
	info     *types.Info
	loop     *loop      // nil, unless the code is the loop's own
	via      *ast.Ident // where the user's code leads here, in the standard library
	replaced map[ast.Node]string
	plain    []ast.Stmt // atomic statements and vector loops that have been dealt with
}

func (u *bundle) newCopier(k *load.Package, l *loop) *copier {
	return &copier{bundle: u, pkg: k, info: k.Info, loop: l, replaced: map[ast.Node]string{}}
}

func (c *copier) markAt(pos token.Pos) string { return c.bundle.markAt(c.pkg, pos) }

func (c *copier) copy(root ast.Node) string {
	var text strings.Builder
	b, at := c.bundle.loop.builder, root.Pos()
	text.WriteString(c.markAt(at))
	if file := b.Fset.File(at); !c.pkg.Standard {
		c.bundle.shown[file] = append(c.bundle.shown[file],
			[2]int{file.PositionFor(at, false).Line, file.PositionFor(root.End(), false).Line})
	}
	ast.Inspect(root, func(n ast.Node) bool {
		replacement := c.replacement(n)
		if replacement == "" {
			return true
		}
		text.WriteString(b.Between(at, n.Pos()) + replacement)
		at = n.End()
		if !is[*ast.Ident](n) || replacement[0] == '(' {
			text.WriteString(c.markAt(at))
		}
		return false
	})
	return text.String() + b.Between(at, root.End())
}

// replacement returns what stands for a node in the kernel, or "" if only its parts may change.
func (c *copier) replacement(n ast.Node) string {
	if text := c.replaced[n]; text != "" {
		return text
	}
	if s, ok := n.(ast.Stmt); ok && !slices.Contains(c.plain, s) {
		if d := c.bundle.loop.mark(s, atomicStep); d != nil && c.bundle.loop.isIndependent() && !c.bundle.loop.isSerial() {
			return c.atomic(d)
		}
		if d := c.bundle.loop.mark(unlabelled(s), innerLoop); d != nil && d.whole == s && d.find("vector") != nil &&
			!d.isSerial() {
			return c.vectorLoop(d)
		}
	}
	switch n := n.(type) {
	case *ast.Ident:
		return c.name(n)
	case *ast.SelectorExpr:
		if objectOf(c.info, n) != nil {
			return c.name(n.Sel)
		} else if selection := c.info.Selections[n]; selection != nil {
			c.bundle.useEmbedded(selection.Recv(), selection.Index())
		}
	case *ast.BranchStmt:
		if c.loop != nil && c.loop.continues[n] {
			return "goto _next"
		}
	case *ast.CallExpr:
		return c.call(n)
	case *ast.BinaryExpr:
		if n.Op == token.EQL || n.Op == token.NEQ {
			c.bundle.useAllFields(c.info.TypeOf(n.X))
		}
	case *ast.SwitchStmt:
		if n.Tag != nil {
			c.bundle.useAllFields(c.info.TypeOf(n.Tag))
		}
	case *ast.CompositeLit:
		if t := c.info.TypeOf(n); len(n.Elts) > 0 && !is[*ast.KeyValueExpr](n.Elts[0]) {
			if pointer, ok := t.Underlying().(*types.Pointer); ok {
				t = pointer.Elem()
			}
			c.bundle.useAllFields(t)
		}
	}
	return ""
}

func (c *copier) call(call *ast.CallExpr) string {
	switch name := builtinOf(c.info, call); {
	case isConversion(c.info, call) && isAggregate(c.info.TypeOf(call)):
		c.bundle.useAllFields(c.info.TypeOf(call))
		c.bundle.useAllFields(c.info.TypeOf(call.Args[0]))
	case among("Sizeof Alignof Offsetof", name) && c.info.Types[call].Value != nil:
		return "_uintptr(" + c.info.Types[call].Value.ExactString() + ")"
	case name == "panic":
		// The message may be built with fmt or errors, which a kernel cannot call. Its source stands for it.
		message := c.bundle.loop.text(call.Args[0])
		if value := c.info.Types[call.Args[0]].Value; value != nil && value.Kind() == constant.String {
			message = constant.StringVal(value)
		}
		return "panic" + c.markAt(call.Pos()) + "(" + strconv.Quote(message) + ")"
	case name == "make" && is[*types.Slice](core(c.info.TypeOf(call))) && len(call.Args) > 1 &&
		c.info.Types[call.Args[len(call.Args)-1]].Value != nil:
		if spelled, ok := call.Args[0].(*ast.ArrayType); ok {
			return "(&[" + c.copy(call.Args[len(call.Args)-1]) + "]" + c.copy(spelled.Elt) + "{})[:" + c.copy(call.Args[1]) + "]"
		}
	}
	return ""
}

// libraries are the packages of which the front end has its own version.
var libraries = map[string]string{kilnPath + "/work": "_work", "math": "_math", "math/bits": "_bits"}

func (c *copier) name(ident *ast.Ident) string {
	u, object := c.bundle, c.info.Uses[ident]
	for t := range c.info.Instances[ident].TypeArgs.Types() {
		u.addArgument(t)
	}
	if object == nil {
		object = c.info.Defs[ident]
	}
	if object == nil || object.Pkg() == nil || object.Name() == "_" || is[*types.Label](object) {
		return ""
	}
	if field, ok := object.(*types.Var); ok && field.IsField() {
		u.fields[field.Pos()] = true
		if named := embeddedName(field); named != nil && c.isOuter(named) {
			return u.token(named)
		} else if field.Embedded() {
			return ""
		}
		return u.member(field)
	}
	if function, ok := object.(*types.Func); ok {
		return c.function(ident, function)
	}
	switch v, isVariable := object.(*types.Var); {
	case !c.isOuter(object):
		u.locals[object.Name()] = true
		return ""
	case u.loop.PackageOf(object) == nil:
		c.refuse(ident, object.Pkg().Name()+"."+object.Name())
	case isVariable && isGlobal(v):
		if table := c.table(v); table != "" {
			return table
		}
		c.global(ident, v)
	}
	if v, ok := object.(*types.Var); ok && slices.Contains(u.pointers, v) {
		return "(*" + u.token(v) + ")"
	}
	return u.token(object)
}

func (c *copier) isOuter(object types.Object) bool {
	return isGlobal(object) || c.loop != nil && !c.loop.isInner(object)
}

// embeddedName returns the declared type that gives a field its name, or nil.
func embeddedName(field *types.Var) *types.TypeName {
	t := field.Origin().Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok && field.Embedded() && named.Obj().Pkg() != nil {
		return named.Obj()
	}
	return nil
}

func (c *copier) function(ident *ast.Ident, function *types.Func) string {
	u, k := c.bundle, c.bundle.loop.PackageOf(function)
	via := c.via
	if via == nil && k != nil && k.Standard {
		via = ident
	}
	switch isMethod := function.Signature().Recv() != nil; {
	case isAbstract(function):
		u.methods[function.Id()] = function
		return u.member(function)
	case k == nil:
		c.refuse(ident, function.FullName())
	case libraries[k.Path()] != "" && !isMethod && golang.Provides(k.Path(), function.Name()):
		return libraries[k.Path()] + "." + function.Name()
	case isMethod:
		u.pick(function, via)
		return u.member(function)
	default:
		u.pick(function, via)
		return u.token(function.Origin())
	}
	return ""
}

func (c *copier) global(ident *ast.Ident, v *types.Var) {
	u := c.bundle
	own := u.loop.captureOf(v)
	switch {
	case own != nil && own.role > byPointer, c.loop != nil && c.loop.closureNamed(v):
	case u.loop.PackageOf(v).Standard && !isEmpty(v.Type()):
		c.refuse(ident, v.Pkg().Name()+"."+v.Name())
	case unusable(v.Type()) != "" && c.loop == nil:
		u.loop.report(ident.Pos(), "use numbers and strings, and slices, arrays and structs of them",
			"a loop cannot use %s, which is %s", v.Name(), unusable(v.Type()))
	default:
		u.global(v, ident.Pos())
	}
}

// isEmpty reports whether a type's values are all alike, as binary.LittleEndian's are.
func isEmpty(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	return ok && fields.NumFields() == 0
}

// refuse reports something that a device cannot have. In the standard library, the user's call is blamed.
func (c *copier) refuse(ident *ast.Ident, name string) {
	const remedy = "do this before or after the loop: " +
		"a device can compute, but has no input, output, allocation, locks or clocks"
	l := c.bundle.loop
	if c.via == nil {
		l.report(ident.Pos(), remedy, "a loop cannot use %s", name)
		return
	}
	for _, k := range l.Packages {
		if k.Info != nil && k.Info.Uses[c.via] != nil {
			function := k.Info.Uses[c.via].(*types.Func)
			l.report(c.via.Pos(), remedy, "a loop cannot call %s",
				strings.ReplaceAll(function.FullName(), function.Pkg().Path(), function.Pkg().Name()))
		}
	}
}
