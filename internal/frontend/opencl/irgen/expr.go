package irgen

// Expressions. A vector's value is its components, and a struct's is its address.

import (
	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

func (g *generator) scalar(e *ast.Expr) *ir.Value { return g.value(e)[0] }

// value computes e. Callers may keep the result but not change it.
func (g *generator) value(e *ast.Expr) []*ir.Value {
	g.checkSize()
	if isPlace(e) {
		return g.mem.load(g.place(e))
	}
	switch e.Op {
	case ast.Const:
		return g.one(g.Const(e.Type.ValueType(), e.Bits))
	case ast.Swizzle:
		return g.pick(g.value(e.X), e.Swizzle, e.Type.ValueType())
	case ast.Lane:
		vector, index := g.value(e.X), g.scalar(e.Y)
		return g.one(g.pickLane(vector, index))
	case ast.Address:
		return g.one(g.place(addressed(e.X)).address)
	case ast.Decay:
		return g.one(g.enterArray(e.X).address)
	case ast.Convert:
		return g.convert(e)
	case ast.Bitcast:
		values := g.value(e.X)
		g.At = e.Pos
		return g.bitcast(values, e.X.Type, e.Type)
	case ast.Vector:
		return g.flatten(e.List, e.Type.Width())
	case ast.Unary, ast.Binary, ast.Compare, ast.Logical:
		return g.operation(e)
	case ast.Offset, ast.Distance:
		return g.one(g.pointerArithmetic(e))
	case ast.Conditional:
		return g.conditional(e)
	case ast.Comma:
		g.value(e.X)
		return g.value(e.Y)
	case ast.Assign:
		return g.assign(e)
	case ast.Update:
		return g.update(e)
	case ast.Let:
		g.operand = g.value(e.Z)
		return g.value(e.Y)
	case ast.Old:
		return g.old
	case ast.Operand:
		return g.operand
	case ast.BlockValue:
		g.statement(e.Body)
		if e.X == nil {
			return nil
		}
		return g.value(e.X)
	}
	return g.call(e)
}

func (g *generator) flatten(list []*ast.Expr, width int) []*ir.Value {
	values := g.values(width)[:0]
	for _, e := range list {
		values = append(values, g.value(e)...)
	}
	return values
}

// widenAll widens the result of flatten, in place.
func (g *generator) widenAll(values []*ir.Value, list []*ast.Expr) {
	for _, e := range list {
		for i, v := range values[:e.Type.Width()] {
			values[i] = g.widen(v, e.Type.Component())
		}
		values = values[e.Type.Width():]
	}
}

func (g *generator) convert(e *ast.Expr) []*ir.Value {
	from, to := e.X.Type, e.Type
	if to.Kind == types.KindBool {
		return g.one(g.fromTruth(g.condition(e.X), types.Int))
	}
	values := g.value(e.X)
	g.At = e.Pos
	switch {
	case to.Kind == types.KindVoid:
		return nil
	case from.Kind == to.Kind && !to.IsVector():
		return values
	case from.IsPointer():
		return g.one(g.convertNumber(g.pointerBits(values[0]), types.Ulong, to))
	case to.IsPointer():
		return g.one(g.pointerFromBits(g.convertNumber(values[0], from, types.Long)))
	case to.Kind == types.KindSampler:
		return g.one(g.convertNumber(values[0], from, types.Uint))
	case to.Kind == types.KindEvent:
		return g.one(g.Int(ir.I64, 0))
	case from.Kind == types.KindBool && to.IsVector() && to.Elem.IsInteger():
		return g.repeat(g.fromTruth(g.truth(values[0]), to), to.Width())
	case !from.IsVector():
		return g.repeat(g.convertNumber(values[0], from, to.Component()), to.Width())
	}
	results := g.values(len(values))
	for i, v := range values {
		results[i] = g.convertNumber(v, from.Elem, to.Elem)
	}
	return results
}

// condition computes a scalar as a Bool.
func (g *generator) condition(e *ast.Expr) *ir.Value {
	switch {
	case e.Op == ast.Compare:
		x, y := g.scalar(e.X), g.scalar(e.Y)
		g.At = e.Pos
		return g.compare(e.Operator, e.X.Type, x, y)
	case e.Op == ast.Unary && e.Operator == ast.Not:
		return g.op(ir.OpNot, g.condition(e.X))
	case e.Op == ast.Logical:
		return g.shortCircuit(e)
	}
	return g.truth(g.widen(g.scalar(e), e.Type))
}

func (g *generator) shortCircuit(e *ast.Expr) *ir.Value {
	first, decisive := g.condition(e.X), g.Bool(e.Operator == ast.LogicalOr)
	if first == decisive {
		return first
	}
	if first.IsConst() {
		return g.condition(e.Y)
	}
	g.At = e.Pos
	result, second, done := g.NewVar("", ir.Bool), g.NewBlock(), g.NewBlock()
	g.Set(result, decisive)
	if e.Operator == ast.LogicalAnd {
		g.branchOn(first, second, done)
	} else {
		g.branchOn(first, done, second)
	}
	g.Block = second
	g.Set(result, g.condition(e.Y))
	g.fallInto(done)
	return g.Get(result)
}

// operation applies a unary or binary operator, component by component.
func (g *generator) operation(e *ast.Expr) []*ir.Value {
	givesTruth := e.Op == ast.Compare || e.Op == ast.Logical || e.Operator == ast.Not
	if givesTruth && !e.Type.IsVector() {
		return g.one(g.fromTruth(g.condition(e), types.Int))
	}
	x := g.value(e.X)
	y := x
	if e.Y != nil {
		y = g.value(e.Y)
	}
	g.At = e.Pos
	t, results := e.X.Type.Component(), g.values(len(x))
	for i := range results {
		switch {
		case givesTruth:
			results[i] = g.fromTruth(g.compare(e.Operator, t, x[i], y[i]), e.Type)
		case e.Op == ast.Unary:
			results[i] = g.negate(e.Operator, t, x[i])
		default:
			results[i] = g.arithmetic(e.Operator, t, x[i], y[i], e.Fusable)
		}
	}
	return results
}

func (g *generator) pointerArithmetic(e *ast.Expr) *ir.Value {
	x, y, size := g.scalar(e.X), g.scalar(e.Y), e.X.Type.Elem.Size()
	g.At = e.Pos
	switch {
	case e.Op == ast.Offset && e.Operator == ast.Sub:
		return g.step(x, y, -size)
	case e.Op == ast.Offset:
		return g.step(x, y, size)
	}
	bytes := g.op(ir.OpSub, g.pointerBits(x), g.pointerBits(y))
	if size&(size-1) == 0 {
		return g.op(ir.OpShrS, bytes, g.Int(ir.I64, log2(max(size, 1))))
	}
	return g.op(ir.OpDivS, bytes, g.Int(ir.I64, size))
}

func (g *generator) conditional(e *ast.Expr) []*ir.Value {
	if e.X.Type.IsVector() {
		return g.vectorConditional(e)
	}
	then, otherwise := g.NewBlock(), g.NewBlock()
	if !e.X.IsConstant() {
		g.branch(e.X, then, otherwise)
	} else if condition := g.condition(e.X); !condition.IsConst() {
		g.branchOn(condition, then, otherwise)
	} else if condition.Imm != 0 {
		return g.value(e.Y)
	} else {
		return g.value(e.Z)
	}
	return g.joinArms(e, then, otherwise)
}

// joinArms computes the two results of ?: in their blocks, and gives the one that ran.
func (g *generator) joinArms(e *ast.Expr, then, otherwise *ir.Block) []*ir.Value {
	done := g.NewBlock()
	result := place{typ: e.Type, pos: e.Pos}
	var object *ir.Object
	if e.Type.IsAggregate() {
		object = newObject(&ast.Symbol{Name: "result of ?:", Type: e.Type, Pos: e.Pos}, ir.Private)
	} else {
		result.firstVar = g.newVars("", e.Type)
	}
	for i, arm := range []*ast.Expr{e.Y, e.Z} {
		g.Block = []*ir.Block{then, otherwise}[i]
		if object != nil {
			g.mem.copy(g.mem.placeAt(e.Type, g.addressOf(object), object.Align), g.place(arm))
		} else {
			g.mem.store(result, g.value(arm))
		}
		g.jump(done)
	}
	g.Block = done
	if object != nil {
		return g.one(g.addressOf(object))
	}
	return g.mem.load(result)
}

func (g *generator) vectorConditional(e *ast.Expr) []*ir.Value {
	conditions, y, z := g.value(e.X), g.value(e.Y), g.value(e.Z)
	g.At = e.Pos
	results := g.values(len(conditions))
	for i, c := range conditions {
		results[i] = g.selectValue(g.topBit(c, e.X.Type.Elem), y[i], z[i])
	}
	return results
}

func (g *generator) assign(e *ast.Expr) []*ir.Value {
	if e.Type.IsAggregate() {
		from := g.place(e.Y)
		to := g.place(e.X)
		g.mem.copy(to, from)
		return g.one(to.address)
	}
	values := g.value(e.Y)
	g.mem.store(g.place(e.X), values)
	return values
}

func (g *generator) update(e *ast.Expr) []*ir.Value {
	operand := g.value(e.Z)
	target := g.place(e.X)
	g.old, g.operand = g.mem.load(target), operand
	values := g.value(e.Y)
	g.mem.store(target, values)
	if e.Postfix {
		return g.old
	}
	return values
}

func (g *generator) call(e *ast.Expr) []*ir.Value {
	c := e.Callee
	if c.Library != nil {
		return g.libraryCall(e)
	}
	if c.Intrinsic != "" {
		args := g.flatten(e.List, len(e.List))
		g.At = e.Pos
		if c.Intrinsic == "printf" || c.Intrinsic == "write_image" {
			g.widenAll(args, e.List)
		}
		return intrinsics{g.builder, g.mem}.call(c, args)
	}
	var args []*ir.Value
	g.At = e.Pos
	if e.Type.IsAggregate() {
		args = append(args, g.temporary("result of "+c.Function.Name, e.Type).address)
	}
	for i, arg := range e.List {
		if !arg.Type.IsAggregate() {
			args = append(args, g.value(arg)...)
			continue
		}
		from := g.place(arg)
		private := g.temporary(c.Function.Type.Params[i].Name, arg.Type.Plain())
		g.mem.copy(private, from)
		args = append(args, private.address)
	}
	g.At = e.Pos
	results := g.emitCall(g.linker.userFunc(c.Function), args)
	if e.Type.IsAggregate() {
		return args[:1]
	}
	return results
}

func (g *generator) emitCall(f *ir.Func, args []*ir.Value) []*ir.Value {
	call := g.Emit(ir.OpCall, ir.Tuple, args...)
	call.Aux = f
	results := g.values(len(f.Results))
	for i, t := range f.Results {
		results[i] = g.EmitImm(ir.OpExtract, t, uint64(i), call)
	}
	return results
}

func (g *generator) libraryCall(e *ast.Expr) []*ir.Value {
	c := e.Callee
	f, all := g.linker.libraryFunc(c.Library), g.flatten(e.List, len(e.List))
	g.At = e.Pos
	if c.Width == 1 {
		return g.emitCall(f, all)
	}
	results, args := g.values(e.Type.Width())[:0], g.values(len(c.Params))
	for lane := range c.Width {
		rest := all
		for i, t := range c.Params {
			args[i], rest = rest[min(lane, t.Width()-1)], rest[t.Width():]
			if t.IsPointer() {
				args[i] = g.offset(args[i], int64(lane)*t.Elem.Elem.Size())
			}
		}
		results = append(results, g.emitCall(f, args)...)
		if c.Library.Spread == builtin.Relational {
			results[lane] = g.fromTruth(g.truth(results[lane]), e.Type)
		}
	}
	return results
}
