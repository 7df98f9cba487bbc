// Package realtype finds the running program's own type for one in a kernel's source. A value that a kernel prints or
// panics with can then be given that type, and so its methods.
//
// The program has each such type, because Go's compiler has compiled the same source.
package realtype

import (
	"go/types"
	"reflect"
	"slices"
	"sort"
	"strings"
	"unsafe"
)

// Of returns the type, or else one like it that has no name. A type that holds itself then holds an empty struct there.
func Of(t types.Type) reflect.Type { return of(t, nil) }

var basics = map[types.BasicKind]any{
	types.Bool: false, types.String: "", types.Int: 0, types.Int8: int8(0), types.Int16: int16(0), types.Int32: int32(0),
	types.Int64: int64(0), types.Uint: uint(0), types.Uint8: uint8(0), types.Uint16: uint16(0), types.Uint32: uint32(0),
	types.Uint64: uint64(0), types.Uintptr: uintptr(0), types.Float32: float32(0), types.Float64: 0.0,
	types.Complex64: complex64(0), types.Complex128: 0i,
}

func of(t types.Type, outer []types.Type) reflect.Type {
	switch t := types.Unalias(types.Default(t)).(type) {
	case *types.Basic:
		if zero, ok := basics[t.Kind()]; ok {
			return reflect.TypeOf(zero)
		}
	case *types.Named:
		if real := find(t); real != nil {
			return real
		} else if slices.ContainsFunc(outer, func(other types.Type) bool { return types.Identical(t, other) }) {
			return reflect.TypeFor[struct{}]()
		}
		return of(t.Underlying(), append(outer, t))
	case *types.Pointer:
		return reflect.PointerTo(of(t.Elem(), outer))
	case *types.Slice:
		return reflect.SliceOf(of(t.Elem(), outer))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), of(t.Elem(), outer))
	case *types.Struct:
		fields := make([]reflect.StructField, t.NumFields())
		for i := range fields {
			field := t.Field(i)
			fields[i] = reflect.StructField{Name: field.Name(), Type: of(field.Type(), outer), Tag: reflect.StructTag(t.Tag(i))}
			if !field.Exported() {
				fields[i].PkgPath = field.Pkg().Path()
			}
		}
		return reflect.StructOf(fields)
	}
	return reflect.TypeFor[any]()
}

// listedTypes gives, for each module of the program, the offsets of its types that have no name, in the order of their
// spellings. A pointer to each named type is among them. The runtime has undertaken to keep it (go.dev/issue/67401).
//
//go:linkname listedTypes reflect.typelinks
func listedTypes() (modules []unsafe.Pointer, offsets [][]int32)

// find returns nil if the program has no such type. Of several with one name, it takes one of the same shape.
func find(t *types.Named) (found reflect.Type) {
	home := t.Obj().Pkg()
	if home == nil {
		return nil
	}
	prefix, spelled := "*"+home.Name()+"."+t.Obj().Name(), strings.TrimPrefix(t.String(), home.Path()+".")
	spelled = strings.NewReplacer(", ", ",", "byte", "uint8", "rune", "int32").Replace(spelled)
	modules, offsets := listedTypes()
	for m, module := range modules {
		at := func(i int) reflect.Type {
			words := [2]unsafe.Pointer{unsafe.Add(module, offsets[m][i])}
			return reflect.TypeOf(*(*any)(unsafe.Pointer(&words)))
		}
		i := sort.Search(len(offsets[m]), func(i int) bool { return at(i).String() >= prefix })
		for ; i < len(offsets[m]) && strings.HasPrefix(at(i).String(), prefix); i++ {
			real := at(i).Elem()
			name, _, _ := strings.Cut(real.Name(), "[")
			if name == t.Obj().Name() && real.PkgPath() == home.Path() && fits(t, real, map[reflect.Type]bool{}) &&
				!strings.Contains(real.Name(), "go.shape.") && (found == nil || real.Name() == spelled) {
				found = real
			}
		}
	}
	return found
}

// fits reports whether two types have the same parts.
func fits(t types.Type, real reflect.Type, seen map[reflect.Type]bool) bool {
	if real.Name() != "" && real.Kind() > reflect.Complex128 && real.Kind() != reflect.String && seen[real] {
		return true
	}
	seen[real] = true
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer || real.Kind() == of(t, nil).Kind()
	case *types.Pointer:
		return real.Kind() == reflect.Pointer && fits(t.Elem(), real.Elem(), seen)
	case *types.Slice:
		return real.Kind() == reflect.Slice && fits(t.Elem(), real.Elem(), seen)
	case *types.Array:
		return real.Kind() == reflect.Array && int64(real.Len()) == t.Len() && fits(t.Elem(), real.Elem(), seen)
	case *types.Struct:
		same := real.Kind() == reflect.Struct && real.NumField() == t.NumFields()
		for i := 0; same && i < t.NumFields(); i++ {
			same = t.Field(i).Name() == real.Field(i).Name && fits(t.Field(i).Type(), real.Field(i).Type, seen)
		}
		return same
	}
	return true // no kernel has a value of it
}
