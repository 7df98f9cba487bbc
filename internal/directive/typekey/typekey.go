// Package typekey spells type arguments alike at build time and at run time, which is how a loop in a generic
// function finds its kernel. A key has each type's short name and its structure, since the two sides write import
// paths, local types and type arguments differently.
package typekey

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"
)

// Of returns the key of a list of types.
func Of(list []types.Type) string {
	var key strings.Builder
	seen := map[string]bool{}
	var spell func(t types.Type)
	spell = func(t types.Type) {
		if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
			if !addName(&key, seen, named.Obj().Pkg().Name()+"."+named.Obj().Name()) {
				return
			}
		}
		switch t := t.Underlying().(type) {
		case *types.Basic:
			key.WriteString(types.Typ[t.Kind()].Name() + ";")
		case *types.Pointer:
			key.WriteString("*")
			spell(t.Elem())
		case *types.Slice:
			key.WriteString("[]")
			spell(t.Elem())
		case *types.Array:
			fmt.Fprintf(&key, "[%d]", t.Len())
			spell(t.Elem())
		case *types.Struct:
			fmt.Fprintf(&key, "{%d}", t.NumFields())
			for field := range t.Fields() {
				key.WriteString(field.Name() + " ")
				spell(field.Type())
			}
		default:
			key.WriteString("?")
		}
	}
	for _, t := range list {
		spell(t)
	}
	return key.String()
}

// OfParameters returns the key of a function type's parameters.
func OfParameters(function reflect.Type) string {
	var key strings.Builder
	seen := map[string]bool{}
	var spell func(t reflect.Type)
	spell = func(t reflect.Type) {
		if name, _, _ := strings.Cut(t.String(), "["); t.PkgPath() != "" && name != "unsafe.Pointer" &&
			!addName(&key, seen, name) {
			return
		}
		switch t.Kind() {
		case reflect.Pointer:
			key.WriteString("*")
			spell(t.Elem())
		case reflect.Slice:
			key.WriteString("[]")
			spell(t.Elem())
		case reflect.Array:
			fmt.Fprintf(&key, "[%d]", t.Len())
			spell(t.Elem())
		case reflect.Struct:
			fmt.Fprintf(&key, "{%d}", t.NumField())
			for field := range t.Fields() {
				key.WriteString(field.Name + " ")
				spell(field.Type)
			}
		case reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
			key.WriteString("?")
		default:
			key.WriteString(strings.TrimPrefix(t.Kind().String(), "unsafe.") + ";")
		}
	}
	for t := range function.Ins() {
		spell(t)
	}
	return key.String()
}

// addName writes a type's name, and reports whether its structure is still to be written.
func addName(key *strings.Builder, seen map[string]bool, name string) (isNew bool) {
	key.WriteString(name + "=")
	isNew, seen[name] = !seen[name], true
	return isNew
}
