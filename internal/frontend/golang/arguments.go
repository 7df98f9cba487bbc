package golang

// The kernel's struct: what it may hold, and whether the embedded type is the real one.

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

// structChecker refuses what a kernel's struct may not hold.
type structChecker struct{ *emitter }

// matching is a pair of types that have been compared.
type matching struct {
	embedded types.Type
	real     reflect.Type
}

func isAccessor(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == kilnPath && named.TypeArgs().Len() == 1
}

// isGenerator reports whether t is rand.Rand, whose kernel side has a pointer in place of an interface. So a kernel
// can use only one that it has made.
func isGenerator(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Rand" && named.Obj().Pkg().Path() == "math/rand/v2"
}

func (e *emitter) refuseSharedGenerator() {
	e.refuse(generatorAdvice, "a kernel cannot use a rand.Rand that it is given: all work-items would share it")
}

// checkFields refuses a struct that cannot be a kernel, or that is not the real one. real may be nil.
func (c *structChecker) checkFields(kernel types.Type, real reflect.Type) {
	seen := map[types.Type]bool{}
	c.eachField(kernel.Underlying().(*types.Struct), func(_ int, field *types.Var) {
		name, element := c.Name+"."+field.Name(), field.Type()
		for depth := 0; depth < maxSlots && (isAddress(element) || isArray(element)); depth++ {
			element = elementOf(element)
		}
		switch what, remedy := Unusable(element); {
		case c.outlined == nil && types.IsInterface(field.Type()):
		case c.outlined == nil && types.IsInterface(element):
			c.refuseStoredInterface()
		case what != "":
			c.refuse(remedy, "%s is %s, which a kernel cannot use", name, what)
		}
		c.demandArgument(field.Type(), name, false, seen)
	})
	if real != nil {
		c.match(kernel, real, c.Name, map[matching]bool{})
	}
}

// checkArgument is checkFields for what reaches a kernel by another way.
func (c *structChecker) checkArgument(t types.Type, real reflect.Type, name string) {
	c.demandArgument(t, name, false, map[types.Type]bool{})
	if real != nil {
		c.match(t, real, name, map[matching]bool{})
	}
}

// demandArgument refuses a type that cannot be part of an argument. A struct may have fields that kernels cannot use,
// as long as they do not. nested says that the type is reached through a pointer or a slice.
func (c *structChecker) demandArgument(t types.Type, name string, nested bool, seen map[types.Type]bool) {
	if nested && seen[t] {
		return
	}
	seen[t] = seen[t] || nested
	switch u := t.Underlying().(type) {
	case *types.Signature:
		if !nested {
			c.refuse("call the function by name, or make it a method, and the field an interface or a type parameter",
				"%s is a function, which a kernel cannot take as an argument", name)
		}
	case *types.Array, *types.Pointer, *types.Slice:
		c.demandArgument(elementOf(t), name, nested || isAddress(t), seen)
	case *types.Struct:
		if isGenerator(t) {
			if c.isGivenGenerator = true; !nested {
				c.refuseSharedGenerator()
			}
		} else if !isAccessor(t) {
			c.eachField(u, func(_ int, field *types.Var) { c.demandArgument(field.Type(), name+"."+field.Name(), nested, seen) })
		} else if nested {
			c.refuse("make the accessor a field of the kernel, or an element of an array that is one",
				"%s holds an accessor behind a pointer or a slice", name)
		}
	}
}

// eachField visits the fields, each at its own place in the source.
func (c *structChecker) eachField(fields *types.Struct, visit func(index int, field *types.Var)) {
	outside := c.At
	for i := range fields.NumFields() {
		if pos := c.place(fields.Field(i).Pos()); pos.IsKnown() {
			c.At = pos
		}
		visit(i, fields.Field(i))
	}
	c.At = outside
}

// match makes sure that a type's source describes the real one.
func (c *structChecker) match(t types.Type, real reflect.Type, name string, seen map[matching]bool) {
	if seen[matching{t, real}] {
		return
	}
	seen[matching{t, real}] = true
	same := false
	switch u := t.Underlying().(type) {
	case *types.Basic:
		same = types.Typ[u.Kind()].Name() == strings.TrimPrefix(real.Kind().String(), "unsafe.") &&
			uintptr(sizes.Sizeof(u)) == real.Size()
	case *types.Array:
		same = real.Kind() == reflect.Array && int64(real.Len()) == u.Len()
	case *types.Struct:
		same = isGenerator(t) || c.matchStruct(t, real, name, seen)
	case *types.Map:
		same = real.Kind() == reflect.Map
	case *types.Chan:
		same = real.Kind() == reflect.Chan
	case *types.Interface:
		same = real.Kind() == reflect.Interface
	case *types.Signature:
		same = real.Kind() == reflect.Func
	case *types.Pointer:
		same = real.Kind() == reflect.Pointer
	case *types.Slice:
		same = real.Kind() == reflect.Slice
	}
	if !same {
		c.refuse("embed the files that the program is built from",
			"%s is %s in the embedded files, but %s in the program",
			name, types.TypeString(t.Underlying(), (*types.Package).Name), describe(real))
	}
	if isAddress(t) && !isString(t) || isArray(t) {
		c.match(elementOf(t), real.Elem(), name, seen)
	}
}

// describe spells a real type without its name.
func describe(real reflect.Type) string {
	if real.Kind() != reflect.Struct {
		return real.String()
	}
	spell := func(field reflect.StructField) string { return field.Name + " " + field.Type.String() }
	return "struct{" + lists.Join(slices.Collect(real.Fields()), "; ", spell) + "}"
}

func (c *structChecker) matchStruct(t types.Type, real reflect.Type, name string, seen map[matching]bool) bool {
	fields := t.Underlying().(*types.Struct)
	if isAccessor(t) {
		if realElement(real) == nil || NameOf(real).generic() != types.Unalias(t).(*types.Named).Obj().Name() {
			return false
		}
		c.match(accessorElement(t), realElement(real), name, seen)
		return true
	}
	isNamesake := func(a *types.Var, b reflect.StructField) bool { return a.Name() == b.Name }
	if real.Kind() != reflect.Struct ||
		!slices.EqualFunc(slices.Collect(fields.Fields()), slices.Collect(real.Fields()), isNamesake) {
		return false
	}
	c.eachField(fields, func(i int, field *types.Var) {
		c.match(field.Type(), real.Field(i).Type, name+"."+field.Name(), seen)
	})
	return true
}

func accessorElement(t types.Type) types.Type {
	return types.Unalias(t).(*types.Named).TypeArgs().At(0)
}

// realElement returns nil unless its argument is an accessor.
func realElement(accessor reflect.Type) reflect.Type {
	if accessor.PkgPath() != kilnPath {
		return nil
	} else if at, found := accessor.MethodByName("At"); found {
		return at.Type.Out(0)
	} else if set, found := accessor.MethodByName("Set"); found {
		return set.Type.In(2)
	}
	return nil
}
