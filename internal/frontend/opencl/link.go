package opencl

// Linking: names are matched across units, and what the kernels reach is lowered.

import (
	"maps"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

type linker struct {
	module      *ir.Module
	diagnostics *source.Diagnostics
	library     *library
	at          source.Pos // of what is being lowered, for an internal error

	definitions map[string]*function
	variables   map[string]*symbol

	userFuncs    map[*function]*ir.Func
	libraryFuncs map[libraryKey]*ir.Func
	pending      map[*ir.Func]pendingBody
	objects      map[*symbol]*ir.Object
	fields       map[*record][]ir.Field
	accesses     [16]*ir.Access // by the logarithm of their alignment
	values       int
	marks        bool
}

// pendingBody is the source of a function that is called but not yet lowered.
type pendingBody struct {
	user    *function
	library *libraryFunction
}

func newLinker(diagnostics *source.Diagnostics) *linker {
	return &linker{
		module: &ir.Module{}, diagnostics: diagnostics, library: newLibrary(),
		definitions: map[string]*function{}, variables: map[string]*symbol{},
		userFuncs: map[*function]*ir.Func{}, libraryFuncs: map[libraryKey]*ir.Func{}, pending: map[*ir.Func]pendingBody{},
		objects: map[*symbol]*ir.Object{}, fields: map[*record][]ir.Field{},
	}
}

func (k *linker) link(units []*Unit) {
	var functions []*function
	for _, unit := range units {
		functions = append(functions, unit.functions...)
		k.export(unit)
		k.marks = k.marks || unit.marks
	}
	if k.refuseRecursion(functions); k.diagnostics.HasErrors() {
		return
	}
	for _, fn := range functions {
		if fn.kernel && fn.body != nil {
			kernel := k.kernel(fn)
			k.module.Kernels = append(k.module.Kernels, kernel)
			k.finish(kernel.Entry)
		}
	}
}

func (k *linker) export(unit *Unit) {
	for _, fn := range unit.functions {
		if fn.body == nil || fn.static {
			continue
		}
		switch other := k.definitions[linkName(fn)]; {
		case other == nil || other.inline && !fn.inline:
			k.definitions[linkName(fn)] = fn
		case !fn.inline || fn.kernel:
			k.diagnostics.Errorf(fn.pos, "function %q is also defined at %s; make one of them static, or remove it", fn.name, other.pos)
		}
	}
	for _, sym := range unit.variables {
		if sym.data == nil {
			continue
		}
		if other := k.variables[sym.name]; other != nil && !slices.Equal(other.data.bytes, sym.data.bytes) {
			k.diagnostics.Errorf(sym.pos, "constant %q has another value at %s; make one of them static, or remove it", sym.name, other.pos)
		}
		k.variables[sym.name] = sym
	}
}

func linkName(fn *function) string {
	if !fn.overloadable {
		return fn.name
	}
	return fn.name + "(" + paramShapes(fn.typ) + ")"
}

func paramShapes(function *ctype) string {
	shapes := make([]string, len(function.params))
	for i, param := range function.params {
		shapes[i] = shape(param.typ)
	}
	return strings.Join(shapes, ",")
}

// shape spells a type so that units which agree on it spell it alike.
func shape(t *ctype) string {
	switch t.kind {
	case kindPointer:
		return (t.elem.quals &^ qualPrivate).String() + shape(t.elem) + "*"
	case kindArray:
		return shape(t.innermost()) + t.dimensions()
	case kindImage:
		return describe(t.plain().qualified(t.quals))
	}
	return t.plain().String()
}

// definition finds the body that a declaration stands for. It returns fn itself if there is none.
func (k *linker) definition(fn *function) *function {
	if fn.body == nil && !fn.static {
		if other := k.definitions[linkName(fn)]; other != nil {
			return other
		}
	}
	return fn
}

// passesAlike reports whether two units pass a value in the same way.
func passesAlike(a, b *ctype) bool {
	if a.kind != b.kind || a.size() != b.size() {
		return false
	}
	return a.kind == kindRecord || a.isPointer() && a.elem.space() == b.elem.space() || sameType(a, b)
}

func (k *linker) userFunc(declared *function) *ir.Func {
	if f := k.userFuncs[declared]; f != nil {
		return f
	}
	fn := k.definition(declared)
	agree := slices.EqualFunc(fn.typ.params, declared.typ.params, func(a, b *symbol) bool { return passesAlike(a.typ, b.typ) })
	if !agree || !passesAlike(fn.typ.elem, declared.typ.elem) {
		k.diagnostics.Errorf(declared.pos, "%q is defined with other types at %s; make them agree", fn.name, fn.pos)
		panic(stop{})
	}
	f := k.userFuncs[fn]
	if f == nil {
		f = &ir.Func{Name: fn.name, Pos: fn.pos}
		setSignature(f, fn.typ.elem, fn.typ.paramTypes())
		k.pending[f] = pendingBody{user: fn}
	}
	k.userFuncs[fn], k.userFuncs[declared] = f, f
	return f
}

func (k *linker) libraryFunc(fn *libraryFunction) *ir.Func {
	f := k.libraryFuncs[fn.key]
	if f == nil {
		f = &ir.Func{Name: fn.key.name, Library: true}
		setSignature(f, fn.result, fn.params)
		k.libraryFuncs[fn.key], k.pending[f] = f, pendingBody{library: fn}
	}
	return f
}

// finish adds a lowered function to the module, after the functions that it calls.
func (k *linker) finish(f *ir.Func) {
	k.values += f.NumValues() + f.NumBlocks()
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op == ir.OpCall {
				k.lowerCallee(v.Aux.(*ir.Func), v.Pos)
			}
		}
	}
	k.module.Funcs = append(k.module.Funcs, f)
}

func (k *linker) lowerCallee(f *ir.Func, call source.Pos) {
	body, isPending := k.pending[f]
	if !isPending {
		return
	}
	delete(k.pending, f)
	fn := body.user
	if body.library != nil {
		if fn = k.library.parse(body.library, k.diagnostics); fn == nil {
			panic("the built-in " + f.Name + " does not compile")
		}
		f.Pos = fn.pos
	}
	if fn.body == nil {
		k.diagnostics.Errorf(call, "function %q is declared but never defined; add its body, or link the program that has it", fn.name)
		return
	}
	newLowerer(k, f, fn).lowerFunction()
	k.finish(f)
}

func (l *lowerer) checkSize() {
	k := l.linker
	if k == nil {
		return
	}
	if l.At.IsKnown() {
		k.at = l.At
	}
	if k.values+l.NumValues()+l.NumBlocks() > maxValues {
		k.diagnostics.Errorf(k.at, "the program is too large: it has more than %d operations; use loops, or split it", maxValues)
		panic(stop{})
	}
}

// object returns the memory of a local or constant variable, or the constant contents of a private one.
func (k *linker) object(sym *symbol) *ir.Object {
	if other := k.variables[sym.name]; sym.external && sym.data == nil && other != nil {
		sym = other
	}
	if object := k.objects[sym]; object != nil {
		return object
	}
	object := newObject(sym, ir.Constant)
	k.objects[sym] = object
	switch {
	case sym.typ.space() == ir.Local:
		object.Space = ir.Local
	case sym.data == nil:
		k.diagnostics.Errorf(sym.pos, "constant %q is declared but never defined; give it a value, or link the program that has it", sym.name)
	default:
		object.Data = sym.data.bytes
		for _, at := range slices.Sorted(maps.Keys(sym.data.pointers)) {
			pointer := sym.data.pointers[at]
			object.Pointers = append(object.Pointers, ir.Pointer{At: at, To: k.object(pointer.to), Offset: pointer.offset})
		}
	}
	return object
}

func (k *linker) refuseRecursion(functions []*function) {
	const visiting, visited = 1, 2
	state := map[*function]int{}
	var path []*function
	var visit func(*function)
	visit = func(fn *function) {
		state[fn], path = visiting, append(path, fn)
		for _, call := range fn.calls {
			switch callee := k.definition(call.callee); state[callee] {
			case visiting:
				k.diagnostics.Errorf(call.pos, "OpenCL C does not allow recursion: %s; use a loop with a stack of your own", cycle(path, callee))
			case visited:
			default:
				visit(callee)
			}
			if len(*k.diagnostics) > source.MaxErrors {
				panic(stop{})
			}
		}
		state[fn], path = visited, path[:len(path)-1]
	}
	for _, fn := range functions {
		if state[fn] == 0 && len(fn.calls) > 0 {
			visit(fn)
		}
	}
}

func cycle(path []*function, again *function) string {
	var names []string
	for _, fn := range path[slices.Index(path, again):] {
		names = append(names, fn.name)
	}
	return strings.Join(append(names, again.name), " -> ")
}
