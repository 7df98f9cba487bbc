package irgen

// Functions and their variables.

import (
	"slices"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// generator turns one function's tree into IR.
type generator struct {
	*builder
	mem      memory
	function *ast.Function
	storage  []storage // by Symbol.Slot
	labels   []*ir.Block
	result   *ir.Value // where a struct is returned

	breakTo, continueTo *ir.Block
	loopEnd             *ir.Block     // what follows the innermost loop
	old, operand        []*ir.Value   // what ast.Old and ast.Operand read
	initializing        *ast.Symbol   // whose initialiser is being generated, until that reads the variable itself
	visible             []*ast.Symbol // the variables in scope, if there are marks
}

// storage is where an automatic variable lives: in an object, at an address, or else in IR variables.
type storage struct {
	object   *ir.Object
	address  *ir.Value
	firstVar int
}

func newGenerator(k *linker, f *ir.Func, fn *ast.Function) *generator {
	b := &builder{Builder: ir.NewBuilder(f.NewBlock()), linker: k}
	return &generator{
		builder: b, mem: memory{b}, function: fn,
		storage: make([]storage, fn.Slots), labels: make([]*ir.Block, fn.Labels),
	}
}

func (g *generator) definition() {
	g.At = g.function.Pos
	args := g.values(len(g.Params))
	for i, t := range g.Params {
		args[i] = g.EmitImm(ir.OpParam, t, uint64(i))
	}
	if g.function.Type.Elem.IsAggregate() {
		g.result, args = args[0], args[1:]
	}
	for _, param := range g.function.Params {
		if param.Type.IsAggregate() {
			g.storage[param.Slot].address = args[0]
		} else {
			g.bind(param, args[:param.Type.Width()])
		}
		args = args[param.Type.Width():]
	}
	g.body()
}

func (g *generator) bind(param *ast.Symbol, values []*ir.Value) {
	g.At = param.Pos
	g.allocate(param)
	g.mem.store(g.variable(param), values)
}

func (g *generator) body() {
	g.statement(g.function.Body)
	g.At = g.function.Pos
	results := g.values(len(g.Results))
	for i, t := range g.Results {
		results[i] = g.uninitialized(t, "the result of "+g.function.Name)
	}
	g.returnWith(results)
	g.SortBlocks()
}

func newObject(sym *ast.Symbol, space ir.Space) *ir.Object {
	object := &ir.Object{
		Name: sym.Name, Space: space, Size: sym.Type.Size(), Align: max(sym.Align, sym.Type.Alignment()), Pos: sym.Pos,
	}
	if sym.Type.Kind == types.KindArray {
		object.ElemSize = sym.Type.Innermost().Size()
	}
	return object
}

func (g *generator) allocate(sym *ast.Symbol) {
	if sym.Escapes || sym.Type.IsAggregate() {
		g.storage[sym.Slot].object = newObject(sym, ir.Private)
		return
	}
	g.storage[sym.Slot].firstVar = g.newVars(sym.Name, sym.Type)
}

// newVars makes adjacent IR variables for the components of a t, and returns the first.
func (g *generator) newVars(name string, t *types.Type) int {
	first := len(g.Vars)
	for range t.Width() {
		g.NewVar(name, t.ValueType())
	}
	return first
}

// neverChanges reports whether a variable can only ever hold its first value.
func neverChanges(sym *ast.Symbol) bool {
	return sym.Type.Has(types.Const) || !sym.Written && !sym.Escapes
}

// temporary makes private memory for a struct that has no name.
func (g *generator) temporary(name string, t *types.Type) place {
	return g.mem.placeAt(t, g.addressOf(newObject(&ast.Symbol{Name: name, Type: t, Pos: g.At}, ir.Private)), t.Alignment())
}

func (g *generator) addressOf(object *ir.Object) *ir.Value {
	if g.hasMarks() && object.Space == ir.Private {
		object.IsWatched = true // temporaries too, since a struct parameter is one
	}
	v := g.Emit(ir.OpAddress, ir.Ptr)
	v.Aux = object
	return v
}

func (g *generator) declare(sym *ast.Symbol) {
	g.At = sym.Pos
	if sym.Data != nil && neverChanges(sym) {
		g.storage[sym.Slot].object = g.linker.object(sym)
		return
	}
	g.allocate(sym)
	if here := g.Block; g.function.Labels > 0 && here != g.Entry() && g.storage[sym.Slot].object == nil {
		g.Block = g.Entry() // A jump may pass over the declaration.
		g.unset(sym)
		g.Block = here
	}
	switch t := sym.Type; {
	case sym.Init == nil:
		g.unset(sym)
	case !t.IsAggregate():
		g.initializing = sym
		values := g.value(sym.Init.Entries[0].Value)
		g.At, g.initializing = sym.Pos, nil
		g.mem.store(g.variable(sym), values)
	case sym.Data != nil && len(sym.Init.Entries) > types.MaxUnrolledLeaves:
		g.mem.copy(g.variable(sym), g.mem.placeAt(t, g.addressOf(g.linker.object(sym)), t.Alignment()))
	default:
		g.initializeAggregate(g.variable(sym), sym.Init)
	}
}

// unset says that a variable holds no value, whatever an earlier iteration or call left in it.
func (g *generator) unset(sym *ast.Symbol) {
	s := g.storage[sym.Slot]
	defer func(at source.Pos) { g.At = at }(g.At)
	g.At = sym.Pos
	if s.object != nil {
		g.Emit(ir.OpForget, ir.Void).Aux = s.object
		return
	}
	for i := range sym.Type.Width() {
		g.Set(s.firstVar+i, g.uninitialized(sym.Type.ValueType(), sym.Name))
	}
}

func (g *generator) initializeAggregate(whole place, init *ast.Initializer) {
	set, bytes := int64(0), int64(0)
	for _, entry := range init.Entries {
		set, bytes = set+entry.Value.Type.Leaves(), bytes+entry.Value.Type.Size()
	}
	t := whole.typ
	complete := bytes == t.Size() || set == t.Leaves() && set <= types.MaxUnrolledLeaves && !t.HasUnion()
	if init.Designated || !complete {
		g.mem.zero(whole)
	}
	for _, entry := range init.Entries {
		g.At = entry.Value.Pos
		part := g.mem.part(whole, entry.Value.Type, entry.Offset)
		switch {
		case entry.Value.Op == ast.Zero:
			g.mem.zero(part)
		case part.typ.IsAggregate():
			g.mem.copy(part, g.place(entry.Value))
		default:
			g.mem.store(part, g.value(entry.Value))
		}
	}
}

// setSignature gives f its types. A struct is returned through a pointer that comes before the parameters.
func setSignature(f *ir.Func, result *types.Type, params []*types.Type) {
	carriers := func(t *types.Type) []ir.Type { return slices.Repeat([]ir.Type{t.ValueType()}, t.Width()) }
	if result.IsAggregate() {
		f.Params = append(f.Params, ir.Ptr)
	} else {
		f.Results = carriers(result)
	}
	for _, t := range params {
		f.Params = append(f.Params, carriers(t)...)
	}
}
