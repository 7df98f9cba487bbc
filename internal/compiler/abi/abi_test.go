package abi

import (
	"reflect"
	"testing"
)

// A manifest must be fit to store: all of it is exported, and none of it points elsewhere.
func TestManifestIsPlainData(t *testing.T) {
	var check func(path string, typ reflect.Type)
	check = func(path string, typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Struct:
			for i := range typ.NumField() {
				field := typ.Field(i)
				if !field.IsExported() {
					t.Errorf("%s.%s is not exported", path, field.Name)
				}
				check(path+"."+field.Name, field.Type)
			}
		case reflect.Slice, reflect.Array:
			check(path, typ.Elem())
		case reflect.Pointer, reflect.Interface, reflect.Map, reflect.Func, reflect.UnsafePointer:
			t.Errorf("%s is a %v", path, typ)
		}
	}
	check("manifest", reflect.TypeFor[Manifest]())
}
