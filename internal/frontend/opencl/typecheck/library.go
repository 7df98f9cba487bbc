package typecheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
)

// Library reads the signatures of package builtin, as one compilation asks for them.
type Library struct {
	version   int
	functions map[string][]*ast.LibraryFunction
	forms     map[formsKey][]*ast.Callee
}

type formsKey struct {
	name  string
	width int
}

// NewLibrary returns a library that has read nothing yet, for a version of the language.
func NewLibrary(version int) *Library {
	return &Library{version, map[string][]*ast.LibraryFunction{}, map[formsKey][]*ast.Callee{}}
}

// Overloads lists the built-in functions of one name.
func (lib *Library) Overloads(name string) []*ast.LibraryFunction {
	functions, known := lib.functions[name]
	if known {
		return functions
	}
	for i, overload := range builtin.Lookup(name) {
		if overload.Since > lib.version {
			continue
		}
		f := &ast.LibraryFunction{Overload: overload, Name: name, Index: i, Result: spelledType(overload.Result)}
		f.Params = make([]*types.Type, len(overload.Params))
		for j, param := range overload.Params {
			f.Params[j] = spelledType(param)
		}
		functions = append(functions, f)
	}
	lib.functions[name] = functions
	return functions
}

// spelledType reads a type in a library signature: qualifiers, one name and perhaps a '*'.
func spelledType(text string) *types.Type {
	text, isPointer := strings.CutSuffix(text, "*")
	var t *types.Type
	var quals types.Qualifiers
	for word := range strings.FieldsSeq(text) {
		if q := types.QualifierNamed(word); q != 0 {
			quals |= q
		} else {
			t = cmp.Or(types.Predeclared(word), types.ForAtomics(word))
		}
	}
	if !isPointer && quals == 0 {
		return t
	} else if !isPointer {
		return t.Qualified(quals)
	}
	if quals&types.Spaces == 0 {
		quals |= types.AnySpace
	}
	return types.PointerTo(t.Qualified(quals))
}

// candidates returns the forms of a built-in for scalars and for each vector length among the arguments.
func (lib *Library) candidates(name string, args []*ast.Expr) []*ast.Callee {
	forms, seen := lib.formsOfWidth(name, 1), 0
	for _, arg := range args {
		t := arg.Type
		if t.IsPointer() {
			t = t.Elem
		}
		if t.IsVector() && seen&(1<<t.Length) == 0 {
			seen |= 1 << t.Length
			forms = slices.Concat(forms, lib.formsOfWidth(name, t.Width()))
		}
	}
	return forms
}

// formsOfWidth lists the elementwise forms for one length. Forms with fixed types count as of length 1.
func (lib *Library) formsOfWidth(name string, width int) []*ast.Callee {
	key := formsKey{name, width}
	forms, known := lib.forms[key]
	if known {
		return forms
	}
	for _, f := range lib.Overloads(name) {
		isFixed := f.Spread == builtin.Exact || f.Width != 0
		if isFixed && width != 1 {
			continue
		}
		n := max(width, f.Width)
		forms = append(forms, form(f, n, 0))
		if n > 1 && f.Scalars != 0 {
			forms = append(forms, form(f, n, f.Scalars))
		}
	}
	lib.forms[key] = forms
	return forms
}

func form(f *ast.LibraryFunction, width int, scalars uint8) *ast.Callee {
	c := &ast.Callee{Result: f.Result, Params: f.Params, Library: f, Width: width}
	if width == 1 {
		return c
	}
	c.Params = slices.Clone(f.Params)
	for i, t := range f.Params {
		if t.IsPointer() {
			c.Params[i] = types.PointerTo(types.VectorOf(t.Elem, width).Qualified(t.Elem.Quals))
		} else if scalars&(1<<i) == 0 {
			c.Params[i] = types.VectorOf(t, width)
		}
	}
	if f.Spread == builtin.Relational {
		c.Result = types.VectorOf(f.Params[0], width).TruthType()
	} else if f.Result.Kind != types.KindVoid {
		c.Result = types.VectorOf(f.Result, width)
	}
	return c
}
