package directive

// Questions about types and expressions.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
)

// core is the underlying type, or for a type parameter that of the first type in its constraint.
func core(t types.Type) types.Type {
	switch u := t.Underlying().(type) {
	case *types.Union:
		return core(u.Term(0).Type())
	case *types.Interface:
		if !is[*types.TypeParam](types.Unalias(t)) && u.IsMethodSet() {
			return u
		}
		for embedded := range u.EmbeddedTypes() {
			if inner := core(embedded); !is[*types.Interface](inner) {
				return inner
			}
		}
	}
	return t.Underlying()
}

func isBasic(t types.Type, kinds types.BasicInfo) bool {
	basic, ok := core(t).(*types.Basic)
	return ok && basic.Info()&kinds != 0
}

func isAggregate(t types.Type) bool { return is[*types.Struct](core(t)) || is[*types.Array](core(t)) }

func isReference(t types.Type) bool { return is[*types.Slice](core(t)) || is[*types.Pointer](core(t)) }

// unusable names the sort of thing that t is, if a device cannot have one.
func unusable(t types.Type) (what string) {
	if is[*types.Signature](t.Underlying()) {
		return "a function"
	} else if !is[*types.TypeParam](types.Unalias(t)) {
		what, _ = golang.Unusable(t)
	}
	return what
}

// allParts reports whether test holds for each part of a t that is no struct or array.
func allParts(t types.Type, test func(types.Type) bool) bool {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return allParts(u.Elem(), test)
	case *types.Struct:
		return lists.All(slices.Collect(u.Fields()), func(f *types.Var) bool { return allParts(f.Type(), test) })
	}
	return test(t)
}

func holdsArray(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	return is[*types.Array](t.Underlying()) ||
		ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return holdsArray(f.Type()) })
}

// holdsPointers takes a type parameter to hold none.
func holdsPointers(t types.Type) bool {
	return !allParts(t, func(part types.Type) bool {
		return is[*types.TypeParam](types.Unalias(part)) || isBasic(part, types.IsNumeric|types.IsBoolean)
	})
}

// bindings gives type parameters their arguments.
type bindings map[*types.TypeParam]types.Type

// apply substitutes wherever a loop could see the difference: not in maps, channels, functions and interfaces.
func (env bindings) apply(t types.Type) types.Type {
	if len(env) == 0 {
		return t
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if bound := env[t]; bound != nil {
			return bound
		}
	case *types.Pointer:
		return types.NewPointer(env.apply(t.Elem()))
	case *types.Slice:
		return types.NewSlice(env.apply(t.Elem()))
	case *types.Array:
		return types.NewArray(env.apply(t.Elem()), t.Len())
	case *types.Struct:
		var fields []*types.Var
		for f := range t.Fields() {
			fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), env.apply(f.Type()), f.Embedded()))
		}
		return types.NewStruct(fields, nil)
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			instance, _ := types.Instantiate(nil, t.Origin(), env.applyAll(t.TypeArgs()), false) // it fails only to validate
			return instance
		}
	}
	return t
}

func (env bindings) applyAll(list *types.TypeList) []types.Type {
	return lists.Map(slices.Collect(list.Types()), env.apply)
}

// objectOf returns what a name, which may be qualified, refers to; or nil.
func objectOf(info *types.Info, e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return info.ObjectOf(e)
	case *ast.SelectorExpr:
		if is[*types.PkgName](objectOf(info, e.X)) {
			return info.Uses[e.Sel]
		}
	}
	return nil
}

func variableOf(info *types.Info, e ast.Expr) *types.Var {
	if v, ok := objectOf(info, e).(*types.Var); ok && !v.IsField() && v.Name() != "_" {
		return v
	}
	return nil
}

func isGlobal(object types.Object) bool {
	return object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
}

// anyNode reports whether a test holds for some N within root, which may be nil.
func anyNode[N ast.Node](root ast.Node, test func(N) bool) bool {
	if root == nil {
		return false
	}
	for n := range ast.Preorder(root) {
		if n, ok := n.(N); ok && test(n) {
			return true
		}
	}
	return false
}

// mentions reports whether n names a variable for which test holds.
func mentions(info *types.Info, n ast.Node, test func(*types.Var) bool) bool {
	return anyNode(n, func(ident *ast.Ident) bool {
		v := variableOf(info, ident)
		return v != nil && test(v)
	})
}

func uses(info *types.Info, n ast.Node, v *types.Var) bool {
	return mentions(info, n, func(other *types.Var) bool { return other == v })
}

// builtinOf returns the name of the built-in function that is called, or "".
func builtinOf(info *types.Info, call *ast.CallExpr) string {
	if builtin, ok := objectOf(info, call.Fun).(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

func isConversion(info *types.Info, call *ast.CallExpr) bool { return info.Types[call.Fun].IsType() }

// isRepeatable reports whether an expression does nothing but give a value. If mayReadElements is false, no iteration
// can change that value either: it reads no number from a slice or an array.
func isRepeatable(info *types.Info, e ast.Expr, mayReadElements bool) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.FuncLit, *ast.CompositeLit:
			return false
		case *ast.CallExpr:
			isCheap := isConversion(info, n) && !isBasic(info.TypeOf(n.Args[0]), types.IsString)
			if !isCheap && !among("len cap min max real imag", builtinOf(info, n)) {
				return false
			}
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.IndexExpr, *ast.SelectorExpr, *ast.StarExpr:
			found := info.Types[n.(ast.Expr)]
			if !mayReadElements && found.IsValue() && found.Value == nil && !isReference(found.Type) &&
				!isAggregate(found.Type) && !isFixedPlace(info, n.(ast.Expr)) {
				return false
			}
		}
	}
	return true
}

// isFixedPlace reports whether e is a part of a package variable or a parameter, reached with no index.
func isFixedPlace(info *types.Info, e ast.Expr) bool {
	p := placeOf(info, e)
	return p.root != nil && len(p.indices) == 0
}

// place is a variable, or what is reached from one by fields, indices and pointers.
type place struct {
	root    *types.Var // nil if the expression is none of those
	path    string     // the fields, with "[]" for each index
	indices []ast.Expr
	isWhole bool
}

func placeOf(info *types.Info, e ast.Expr) place {
	if v := variableOf(info, e); v != nil {
		return place{root: v, isWhole: true}
	}
	var p place
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if field, ok := info.Uses[e.Sel].(*types.Var); ok && field.IsField() {
			p = placeOf(info, e.X)
			p.path += "." + field.Name() + "."
		}
	case *ast.IndexExpr:
		p = placeOf(info, e.X)
		p.path, p.indices = p.path+"[]", append(p.indices, e.Index)
	case *ast.StarExpr:
		p = placeOf(info, e.X)
	}
	p.isWhole = false
	return p
}
