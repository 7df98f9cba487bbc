package opencl

// The bridge to package builtin: signatures are read when a call is checked, bodies when one is lowered.

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

// library remembers the built-in functions that one compilation has asked for.
type library struct {
	functions map[string][]*libraryFunction
	forms     map[libraryKey][]*callee // by name and vector length
}

type libraryKey struct {
	name   string
	number int
}

type libraryFunction struct {
	builtin.Overload
	key    libraryKey // by name and place among the overloads
	result *ctype
	params []*ctype
}

func newLibrary() *library {
	return &library{functions: map[string][]*libraryFunction{}, forms: map[libraryKey][]*callee{}}
}

func (lib *library) overloads(name string) []*libraryFunction {
	functions, known := lib.functions[name]
	if known {
		return functions
	}
	for i, overload := range builtin.Lookup(name) {
		f := &libraryFunction{Overload: overload, key: libraryKey{name, i}, result: spelledType(overload.Result)}
		f.params = make([]*ctype, len(overload.Params))
		for j, param := range overload.Params {
			f.params[j] = spelledType(param)
		}
		functions = append(functions, f)
	}
	lib.functions[name] = functions
	return functions
}

// spelledType reads a type in a library signature: qualifiers, one name and perhaps a '*'.
func spelledType(text string) *ctype {
	text, isPointer := strings.CutSuffix(text, "*")
	var t *ctype
	var quals qualifiers
	for word := range strings.FieldsSeq(text) {
		if q := qualifierNamed(word); q != 0 {
			quals |= q
		} else {
			t = builtinType(word)
		}
	}
	if !isPointer {
		return t
	}
	if quals&qualSpace == 0 {
		quals |= qualAnySpace
	}
	return pointerTo(t.qualified(quals))
}

// candidates returns the forms of a built-in for scalars and for each vector length among the arguments.
func (lib *library) candidates(name string, args []*expr) []*callee {
	forms, seen := lib.formsOfWidth(name, 1), 1<<1
	for _, arg := range args {
		t := arg.typ
		if t.isPointer() {
			t = t.elem
		}
		if t.isVector() && seen&(1<<t.length) == 0 {
			seen |= 1 << t.length
			forms = slices.Concat(forms, lib.formsOfWidth(name, t.width()))
		}
	}
	return forms
}

// formsOfWidth lists the elementwise forms for one length. Forms with fixed types count as of length 1.
func (lib *library) formsOfWidth(name string, width int) []*callee {
	key := libraryKey{name, width}
	forms, known := lib.forms[key]
	if known {
		return forms
	}
	for _, f := range lib.overloads(name) {
		isFixed := f.Spread == builtin.Exact || f.Width != 0
		if isFixed && width != 1 {
			continue
		}
		n := max(width, f.Width)
		forms = append(forms, f.form(n, 0))
		if n > 1 && f.Scalars != 0 {
			forms = append(forms, f.form(n, f.Scalars))
		}
	}
	lib.forms[key] = forms
	return forms
}

func (f *libraryFunction) form(width int, scalars uint8) *callee {
	c := &callee{result: f.result, params: f.params, library: f, width: width}
	if width == 1 {
		return c
	}
	c.params = slices.Clone(f.params)
	for i, t := range f.params {
		if t.isPointer() {
			c.params[i] = pointerTo(vectorOf(t.elem, width).qualified(t.elem.quals))
		} else if scalars&(1<<i) == 0 {
			c.params[i] = vectorOf(t, width)
		}
	}
	if f.Spread == builtin.Relational {
		c.result = vectorOf(f.params[0], width).truthType()
	} else if f.result.kind != kindVoid {
		c.result = vectorOf(f.result, width)
	}
	return c
}

// parse compiles an overload's source, in a scope of its own. It returns nil after errors.
func (lib *library) parse(f *libraryFunction, diagnostics *source.Diagnostics) *function {
	file := &source.File{Name: "built-in " + f.key.name + "(" + strings.Join(f.Params, ", ") + ")", Text: f.Source()}
	p := newParser(preprocess.Split(file), &Options{}, lib, diagnostics)
	p.isLibrary = true
	p.translationUnit()
	if p.errors > 0 {
		return nil
	}
	return p.unit.functions[len(p.unit.functions)-1]
}
