package opencl

// Lowering of functions and their variables.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// lowerer turns one function's tree into IR.
type lowerer struct {
	*ir.Builder
	linker   *linker // nil while folding constants
	function *function
	storage  []storage // by symbol.slot
	labels   []*ir.Block
	result   *ir.Value // where a struct is returned

	isRare              bool // within an arm that __builtin_expect says is not taken
	breakTo, continueTo *ir.Block
	old, operand        []*ir.Value // what exprOld and exprOperand read
	spare               []*ir.Value
	unborn              *symbol   // whose initialiser is being lowered, until that reads the variable itself
	visible             []*symbol // the variables in scope, if there are marks
}

// storage is where an automatic variable lives: in an object, at an address, or else in IR variables.
type storage struct {
	object   *ir.Object
	address  *ir.Value
	firstVar int
}

func newLowerer(k *linker, f *ir.Func, fn *function) *lowerer {
	return &lowerer{
		Builder: ir.NewBuilder(f.NewBlock()), linker: k, function: fn,
		storage: make([]storage, fn.slots), labels: make([]*ir.Block, fn.labels),
	}
}

// values returns room for n values.
func (l *lowerer) values(n int) []*ir.Value {
	if len(l.spare) < n {
		l.spare = make([]*ir.Value, n+min(16+l.NumValues(), 256))
	}
	values := l.spare[:n:n]
	l.spare = l.spare[n:]
	return values
}

func (l *lowerer) repeat(v *ir.Value, n int) []*ir.Value {
	values := l.values(n)
	for i := range values {
		values[i] = v
	}
	return values
}

func (l *lowerer) one(v *ir.Value) []*ir.Value { return l.repeat(v, 1) }

// appendTypes adds the IR types that carry a t.
func appendTypes(types []ir.Type, t *ctype) []ir.Type {
	for range t.width() {
		types = append(types, t.valueType())
	}
	return types
}

// setSignature gives f its types. A struct is returned through a pointer that comes before the parameters.
func setSignature(f *ir.Func, result *ctype, params []*ctype) {
	if result.isAggregate() {
		f.Params = append(f.Params, ir.Ptr)
	} else {
		f.Results = appendTypes(nil, result)
	}
	for _, t := range params {
		f.Params = appendTypes(f.Params, t)
	}
}

func (l *lowerer) lowerFunction() {
	l.At = l.function.pos
	args := l.values(len(l.Params))
	for i, t := range l.Params {
		args[i] = l.EmitImm(ir.OpParam, t, uint64(i))
	}
	if l.function.typ.elem.isAggregate() {
		l.result, args = args[0], args[1:]
	}
	for _, param := range l.function.typ.params {
		if param.typ.isAggregate() {
			l.storage[param.slot].address = args[0]
		} else {
			l.bind(param, args[:param.typ.width()])
		}
		args = args[param.typ.width():]
	}
	l.lowerBody()
}

func (l *lowerer) bind(param *symbol, values []*ir.Value) {
	l.At = param.pos
	l.allocate(param)
	l.store(l.variable(param), values)
}

func (l *lowerer) lowerBody() {
	l.statement(l.function.body)
	l.At = l.function.pos
	results := l.values(len(l.Results))
	for i, t := range l.Results {
		results[i] = l.uninitialized(t, "the result of "+l.function.name)
	}
	l.returnWith(results)
	l.SortBlocks()
}

func (l *lowerer) uninitialized(t ir.Type, name string) *ir.Value {
	v := l.Emit(ir.OpUninit, t)
	v.Aux = name
	return v
}

func newObject(sym *symbol, space ir.Space) *ir.Object {
	object := &ir.Object{Name: sym.name, Space: space, Size: sym.typ.size(), Align: max(sym.align, sym.typ.alignment()), Pos: sym.pos}
	if sym.typ.kind == kindArray {
		object.ElemSize = sym.typ.innermost().size()
	}
	return object
}

func (l *lowerer) allocate(sym *symbol) {
	if sym.escapes || sym.typ.isAggregate() {
		l.storage[sym.slot].object = newObject(sym, ir.Private)
		return
	}
	l.storage[sym.slot].firstVar = l.newVars(sym.name, sym.typ)
}

// newVars makes adjacent IR variables for the components of a t, and returns the first.
func (l *lowerer) newVars(name string, t *ctype) int {
	first := len(l.Vars)
	for range t.width() {
		l.NewVar(name, t.valueType())
	}
	return first
}

// neverChanges reports whether a variable can only ever hold its first value.
func neverChanges(sym *symbol) bool { return sym.typ.has(qualConst) || !sym.written && !sym.escapes }

// temporary makes private memory for a struct that has no name.
func (l *lowerer) temporary(name string, t *ctype) place {
	return l.memory(t, l.addressOf(newObject(&symbol{name: name, typ: t, pos: l.At}, ir.Private)), t.alignment())
}

func (l *lowerer) addressOf(object *ir.Object) *ir.Value {
	if l.hasMarks() && object.Space == ir.Private {
		object.IsWatched = true // temporaries too, since a struct parameter is one
	}
	v := l.Emit(ir.OpAddress, ir.Ptr)
	v.Aux = object
	return v
}

func (l *lowerer) declare(sym *symbol) {
	l.At = sym.pos
	if sym.data != nil && neverChanges(sym) {
		l.storage[sym.slot].object = l.linker.object(sym)
		return
	}
	l.allocate(sym)
	if here := l.Block; l.function.labels > 0 && here != l.Entry() && l.storage[sym.slot].object == nil {
		l.Block = l.Entry() // A jump may pass over the declaration.
		l.unset(sym)
		l.Block = here
	}
	switch t := sym.typ; {
	case sym.init == nil:
		l.unset(sym)
	case !t.isAggregate():
		l.unborn = sym
		values := l.value(sym.init.entries[0].value)
		l.At, l.unborn = sym.pos, nil
		l.store(l.variable(sym), values)
	case sym.data != nil && len(sym.init.entries) > maxUnrolledLeaves:
		l.copy(l.variable(sym), l.memory(t, l.addressOf(l.linker.object(sym)), t.alignment()))
	default:
		l.initializeAggregate(l.variable(sym), sym.init)
	}
}

// unset says that a variable holds no value, whatever an earlier round or call left in it.
func (l *lowerer) unset(sym *symbol) {
	s := l.storage[sym.slot]
	defer func(at source.Pos) { l.At = at }(l.At)
	if l.At = sym.pos; s.object != nil {
		l.Emit(ir.OpForget, ir.Void).Aux = s.object
		return
	}
	for i := range sym.typ.width() {
		l.Set(s.firstVar+i, l.uninitialized(sym.typ.valueType(), sym.name))
	}
}

func (l *lowerer) initializeAggregate(whole place, init *initializer) {
	set, bytes := int64(0), int64(0)
	for _, entry := range init.entries {
		set, bytes = set+entry.value.typ.leaves(), bytes+entry.value.typ.size()
	}
	if complete := bytes == whole.typ.size() || set == whole.typ.leaves() && set <= maxUnrolledLeaves && !whole.typ.hasUnion(); init.designated || !complete {
		l.zero(whole)
	}
	for _, entry := range init.entries {
		l.At = entry.value.pos
		part := l.part(whole, entry.value.typ, entry.offset)
		switch {
		case entry.value.op == exprZero:
			l.zero(part)
		case part.typ.isAggregate():
			l.copy(part, l.place(entry.value))
		default:
			l.store(part, l.value(entry.value))
		}
	}
}
