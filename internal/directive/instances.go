package directive

// Finding the type arguments that a program gives to a generic function.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/directive/load"
)

// instance is a list of type arguments.
type instance struct {
	arguments []types.Type
	// isCalled is false for a method of a type that the program has, when no call of it is seen. It may still be
	// called through an interface.
	isCalled bool
}

// genericAt returns the function or type that is declared around a position, with its type parameters, or nil.
func genericAt(k *load.Package, file *ast.File, pos token.Pos) (types.Object, *types.TypeParamList) {
	for _, n := range pathTo(file, pos) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			function, ok := k.Info.Defs[n.Name].(*types.Func)
			if !ok {
				return nil, nil
			} else if n.Recv != nil {
				return function, function.Signature().RecvTypeParams()
			}
			return function, function.Signature().TypeParams()
		case *ast.TypeSpec:
			if generic, ok := k.Info.TypeOf(n.Name).(interface{ TypeParams() *types.TypeParamList }); ok {
				return k.Info.Defs[n.Name], generic.TypeParams()
			}
		}
	}
	return nil, nil
}

func bind(parameters *types.TypeParamList, arguments []types.Type) bindings {
	env := bindings{}
	for i, t := range arguments {
		env[parameters.At(i)] = t
	}
	return env
}

func receiverOf(object types.Object) *types.Named {
	method, ok := object.(*types.Func)
	if !ok || method.Signature().Recv() == nil {
		return nil
	}
	t := types.Unalias(method.Signature().Recv().Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	named, _ := t.(*types.Named)
	return named
}

// instancesOf returns those of a function or a type. One that is not generic has one, with no arguments.
func (b *builder) instancesOf(object types.Object, parameters *types.TypeParamList,
	visiting []types.Object) []instance {
	if parameters.Len() == 0 {
		return []instance{{isCalled: true}}
	} else if slices.Contains(visiting, object) {
		return nil
	}
	var all []instance
	add := func(found instance) {
		i := slices.IndexFunc(all,
			func(known instance) bool { return slices.EqualFunc(known.arguments, found.arguments, types.Identical) })
		if i < 0 {
			all = append(all, found)
		} else if found.isCalled {
			all[i].isCalled = true
		}
	}
	visiting = append(slices.Clone(visiting), object)
	if receiver := receiverOf(object); receiver != nil {
		for _, found := range b.instancesOf(receiver.Obj(), parameters, visiting) {
			add(instance{arguments: found.arguments})
		}
	}
	home := b.PackageOf(object)
	for _, k := range append([]*load.Package{home}, b.Importers(home)...) {
		k.Check()
		for _, file := range k.Syntax {
			for n := range ast.Preorder(file) {
				arguments := argumentsAt(k.Info, n, object)
				if arguments == nil {
					continue
				}
				outer, own := genericAt(k, file, n.Pos())
				if receiver := receiverOf(outer); receiver != nil && receiver.Obj() == object && n.Pos() < outer.Pos() {
					continue // a method's receiver makes no instance
				}
				for _, found := range b.instancesOf(outer, own, visiting) {
					add(instance{bind(own, found.arguments).applyAll(arguments), found.isCalled})
				}
			}
		}
	}
	return all
}

// argumentsAt returns the type arguments with which n names an object, or nil.
func argumentsAt(info *types.Info, n ast.Node, object types.Object) *types.TypeList {
	ident, ok := n.(*ast.Ident)
	if !ok {
		return nil
	}
	used := info.Uses[ident]
	if receiver := receiverOf(used); receiver != nil && used.(*types.Func).Origin() == object {
		return receiver.TypeArgs()
	} else if used == object {
		return info.Instances[ident].TypeArgs
	}
	return nil
}
