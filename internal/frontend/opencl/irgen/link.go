// Package irgen links the typed trees of OpenCL C units, and generates IR at ir.StageFront for what their kernels
// reach. A generator walks one function's tree; under it, a builder does arithmetic and memory does accesses.
package irgen

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/globals"
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

// LibraryParser returns the tree of a built-in function's body, or nil after errors.
type LibraryParser func(*ast.LibraryFunction) *ast.Function

// Link matches names across units, and generates their kernels. The module is of no use if errors are reported.
func Link(units []*ast.Unit, parse LibraryParser, r *diag.Reporter) *ir.Module {
	k := newLinker(parse, r)
	r.Guard(func() source.Pos { return k.at }, func() { k.link(units) })
	return k.module
}

// Builtins returns a generator of built-in functions. Its results share the functions that they call.
func Builtins(parse LibraryParser, r *diag.Reporter) func(*ast.LibraryFunction) *ir.Func {
	k := newLinker(parse, r)
	return func(fn *ast.LibraryFunction) *ir.Func {
		f := k.libraryFunc(fn)
		k.generateCallee(f, source.Pos{})
		return f
	}
}

// linker holds what the functions of one module share.
type linker struct {
	*diag.Reporter
	module  *ir.Module
	globals globals.Set
	parse   LibraryParser
	at      source.Pos // of what is being generated, for an internal error

	definitions map[string]*ast.Function
	variables   map[string]*ast.Symbol

	userFuncs    map[*ast.Function]*ir.Func
	libraryFuncs map[libraryKey]*ir.Func
	pending      map[*ir.Func]pendingBody
	objects      map[*ast.Symbol]*ir.Object
	typesOf      map[*ir.Object]*types.Type // of those objects
	fields       map[*types.Record][]ir.Field
	accesses     [16]*ir.Access // by the logarithm of their alignment
	leaps        map[*ir.Func][]build.Leap
	collects     map[*ir.Func]bool // it has a collective, or a function that it calls has
	values       int
	marks        bool
}

// libraryKey names a built-in overload. Each unit has its own ast.LibraryFunction for it.
type libraryKey struct {
	name  string
	index int
}

// pendingBody is the source of a function that is called but not yet generated.
type pendingBody struct {
	user    *ast.Function
	library *ast.LibraryFunction
}

func newLinker(parse LibraryParser, r *diag.Reporter) *linker {
	k := &linker{
		Reporter: r, module: &ir.Module{}, parse: parse,
		definitions: map[string]*ast.Function{}, variables: map[string]*ast.Symbol{},
		typesOf:   map[*ir.Object]*types.Type{},
		userFuncs: map[*ast.Function]*ir.Func{}, libraryFuncs: map[libraryKey]*ir.Func{},
		pending: map[*ir.Func]pendingBody{}, objects: map[*ast.Symbol]*ir.Object{}, fields: map[*types.Record][]ir.Field{},
		leaps: map[*ir.Func][]build.Leap{}, collects: map[*ir.Func]bool{},
	}
	k.globals = globals.Set{Reporter: r, Module: k.module, Describe: k.describeVariable}
	return k
}

func (k *linker) describeVariable(object *ir.Object) globals.Description {
	t := k.typesOf[object].Innermost()
	return globals.Description{Data: k.dataType(t), Const: t.Has(types.Const | types.Constant), HasPointer: t.HasPointer()}
}

func (k *linker) link(units []*ast.Unit) {
	var functions []*ast.Function
	var unportable []*ir.Site
	for _, unit := range units {
		functions, unportable = append(functions, unit.Functions...), append(unportable, unit.Unportable...)
		k.export(unit)
		k.marks = k.marks || unit.Marks
	}
	k.refuseRecursion(functions)
	if k.Log.HasErrors() {
		return
	}
	for _, fn := range functions {
		if fn.Kernel && fn.Body != nil {
			kernel := k.kernel(fn)
			kernel.Unportable = unportable
			kernel.NonUniform = !slices.ContainsFunc(units, func(unit *ast.Unit) bool { return !unit.NonUniform })
			for _, unit := range units {
				kernel.SubGroupSize = cmp.Or(kernel.SubGroupSize, unit.SubGroupSize)
			}
			k.module.Kernels = append(k.module.Kernels, kernel)
			k.finish(kernel.Entry)
		}
	}
	k.globals.Pass()
	k.fitSubGroupsToRows()
}

// fitSubGroupsToRows makes each row of a required group a sub-group, in a program that is written for Intel's functions
// and asks for no size. Intel's runtimes choose so, and such programs, OpenCV among them, count on it.
func (k *linker) fitSubGroupsToRows() {
	if !slices.ContainsFunc(k.module.Funcs, func(f *ir.Func) bool {
		return f.Library && strings.HasPrefix(f.Name, "intel_sub_group_")
	}) {
		return
	}
	for _, kernel := range k.module.Kernels {
		if row := int(kernel.GroupSize[0]); kernel.SubGroupSize == 0 && (row == 8 || row == 16) {
			kernel.SubGroupSize = row
		}
	}
}

func (k *linker) export(unit *ast.Unit) {
	for _, fn := range unit.Functions {
		if fn.Body == nil || fn.Static {
			continue
		}
		switch other := k.definitions[linkName(fn)]; {
		case other == nil || other.Inline && !fn.Inline:
			k.definitions[linkName(fn)] = fn
		case !fn.Inline || fn.Kernel:
			k.Errorf(fn.Pos, "function %q is also defined at %s; make one of them static, or remove it", fn.Name, other.Pos)
		}
	}
	for _, sym := range unit.Variables {
		switch other := k.variables[sym.Name]; {
		case sym.Data == nil && !sym.IsZeroed:
			continue
		case other == nil:
		case sym.Type.Has(types.Global) || other.Type.Has(types.Global):
			k.Errorf(sym.Pos, "variable %q is also defined at %s; make one of them static or extern", sym.Name, other.Pos)
		case !slices.Equal(other.Data.Bytes, sym.Data.Bytes):
			k.Errorf(sym.Pos, "constant %q has another value at %s; make one of them static, or remove it", sym.Name, other.Pos)
		}
		k.variables[sym.Name] = sym
	}
}

func linkName(fn *ast.Function) string {
	if !fn.Overloadable {
		return fn.Name
	}
	var params []string
	for _, param := range fn.Type.Params {
		params = append(params, mangle(param.Type))
	}
	return fn.Name + "(" + strings.Join(params, ",") + ")"
}

// mangle spells a type so that units which agree on it spell it alike.
func mangle(t *types.Type) string {
	switch t.Kind {
	case types.KindPointer:
		return (t.Elem.Quals &^ types.Private).String() + mangle(t.Elem) + "*"
	case types.KindArray:
		return mangle(t.Innermost()) + t.Dimensions()
	case types.KindImage:
		return types.Describe(t.Plain().Qualified(t.Quals))
	}
	return t.Plain().Qualified(t.Quals & types.Atomic).String()
}

// definition finds the body that a declaration stands for. It returns fn itself if there is none.
func (k *linker) definition(fn *ast.Function) *ast.Function {
	if fn.Body == nil && !fn.Static {
		if other := k.definitions[linkName(fn)]; other != nil {
			return other
		}
	}
	return fn
}

// passesAlike reports whether two units pass a value in the same way.
func passesAlike(a, b *types.Type) bool {
	if a.Kind != b.Kind || a.Size() != b.Size() {
		return false
	}
	return a.Kind == types.KindRecord || a.IsPointer() && a.Elem.Space() == b.Elem.Space() || types.Same(a, b)
}

func (k *linker) userFunc(declared *ast.Function) *ir.Func {
	if f := k.userFuncs[declared]; f != nil {
		return f
	}
	fn := k.definition(declared)
	agree := slices.EqualFunc(fn.Type.Params, declared.Type.Params, func(a, b types.Param) bool {
		return passesAlike(a.Type, b.Type)
	})
	if !agree || !passesAlike(fn.Type.Elem, declared.Type.Elem) {
		k.Fatalf(declared.Pos, "%q is defined with other types at %s; make them agree", fn.Name, fn.Pos)
	}
	f := k.userFuncs[fn]
	if f == nil {
		f = &ir.Func{Name: fn.Name, Pos: fn.Pos}
		setSignature(f, fn.Type.Elem, fn.Type.ParamTypes())
		k.pending[f] = pendingBody{user: fn}
	}
	k.userFuncs[fn], k.userFuncs[declared] = f, f
	return f
}

func (k *linker) libraryFunc(fn *ast.LibraryFunction) *ir.Func {
	key := libraryKey{fn.Name, fn.Index}
	f := k.libraryFuncs[key]
	if f == nil {
		f = &ir.Func{Name: fn.Name, Library: true}
		setSignature(f, fn.Result, fn.Params)
		k.libraryFuncs[key], k.pending[f] = f, pendingBody{library: fn}
	}
	return f
}

// finish adds a generated function to the module, after the functions that it calls.
func (k *linker) finish(f *ir.Func) {
	k.values += f.NumValues() + f.NumBlocks()
	for v := range ir.Values(f.Blocks) {
		if v.Op == ir.OpCall {
			k.generateCallee(v.Aux.(*ir.Func), v.Pos)
		}
		if k.isCollective(v) {
			k.collects[f] = true
		}
	}
	if k.collects[f] {
		build.KeepInLoops(f, k.leaps[f], k.isCollective)
	}
	k.module.Funcs = append(k.module.Funcs, f)
}

func (k *linker) isCollective(v *ir.Value) bool {
	return v.IsCollective() || v.Op == ir.OpCall && k.collects[v.Aux.(*ir.Func)]
}

func (k *linker) generateCallee(f *ir.Func, call source.Pos) {
	body, isPending := k.pending[f]
	if !isPending {
		return
	}
	delete(k.pending, f)
	fn := body.user
	if body.library != nil {
		if fn = k.parse(body.library); fn == nil {
			panic("the built-in " + f.Name + " does not compile")
		}
		f.Pos = fn.Pos
	}
	if fn.Body == nil {
		k.Errorf(call, "function %q is declared but never defined; add its body, or link the program that has it", fn.Name)
		return
	}
	newGenerator(k, f, fn).definition()
	k.finish(f)
}

// object returns the memory of a local, global or constant variable, or the constant contents of a private one.
func (k *linker) object(sym *ast.Symbol) *ir.Object {
	if other := k.variables[sym.Name]; sym.External && sym.Data == nil && other != nil {
		if other.Type.Space() != sym.Type.Space() {
			k.Errorf(sym.Pos, "%q is defined as %s at %s; make them agree", sym.Name, other.Type.Space(), other.Pos)
		}
		sym = other
	}
	if object := k.objects[sym]; object != nil {
		return object
	}
	object := newObject(sym, ir.Constant)
	k.objects[sym], k.typesOf[object] = object, sym.Type
	if sym.Type.Space() == ir.Global {
		object.Space = ir.Global
		k.globals.Add(object)
	}
	switch {
	case sym.Type.Space() == ir.Local:
		object.Space = ir.Local
	case sym.IsZeroed:
	case sym.Data == nil && object.Space == ir.Global:
		k.Errorf(sym.Pos, "variable %q is declared but never defined; drop extern, or link the program that has it", sym.Name)
	case sym.Data == nil:
		k.Errorf(sym.Pos, "constant %q is declared but never defined; give it a value, or link the program that has it",
			sym.Name)
	default:
		object.Data = sym.Data.Bytes
		for _, at := range slices.Sorted(maps.Keys(sym.Data.Pointers)) {
			pointer := sym.Data.Pointers[at]
			object.Pointers = append(object.Pointers, ir.Pointer{At: at, To: k.object(pointer.To), Offset: pointer.Offset})
		}
	}
	return object
}

func (k *linker) refuseRecursion(functions []*ast.Function) {
	const visiting, visited = 1, 2
	state := map[*ast.Function]int{}
	var path []*ast.Function
	var visit func(*ast.Function)
	visit = func(fn *ast.Function) {
		state[fn], path = visiting, append(path, fn)
		for _, call := range fn.Calls {
			switch callee := k.definition(call.Callee); state[callee] {
			case visiting:
				k.Errorf(call.Pos, "OpenCL C does not allow recursion: %s; use a loop with a stack of your own",
					cycle(path, callee))
			case visited:
			default:
				visit(callee)
			}
		}
		state[fn], path = visited, path[:len(path)-1]
	}
	for _, fn := range functions {
		if state[fn] == 0 && len(fn.Calls) > 0 {
			visit(fn)
		}
	}
}

func cycle(path []*ast.Function, again *ast.Function) string {
	var names []string
	for _, fn := range path[slices.Index(path, again):] {
		names = append(names, fn.Name)
	}
	return strings.Join(append(names, again.Name), " -> ")
}
