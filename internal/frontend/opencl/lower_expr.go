package opencl

// Lowering of expressions. A vector's value is its components, and a struct's is its address.

import (
	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/ir"
)

func (l *lowerer) scalar(e *expr) *ir.Value { return l.value(e)[0] }

// value lowers e. Callers may keep the result but not change it.
func (l *lowerer) value(e *expr) []*ir.Value {
	l.checkSize()
	if isPlace(e) {
		return l.load(l.place(e))
	}
	switch e.op {
	case exprConst:
		return l.one(l.Const(e.typ.valueType(), e.bits))
	case exprSwizzle:
		return l.pick(l.value(e.x), e.swizzle)
	case exprLane:
		vector, index := l.value(e.x), l.scalar(e.y)
		return l.one(l.pickLane(vector, index))
	case exprAddress:
		return l.one(l.place(addressed(e.x)).address)
	case exprDecay:
		return l.one(l.enterArray(e.x).address)
	case exprConvert:
		return l.convert(e)
	case exprBitcast:
		values := l.value(e.x)
		l.At = e.pos
		return l.bitcast(values, e.x.typ, e.typ)
	case exprVector:
		return l.flatten(e.list, e.typ.width())
	case exprUnary, exprBinary, exprCompare, exprLogical:
		return l.operation(e)
	case exprOffset, exprDistance:
		return l.one(l.pointerArithmetic(e))
	case exprChoice:
		return l.choice(e)
	case exprComma:
		l.value(e.x)
		return l.value(e.y)
	case exprAssign:
		return l.assign(e)
	case exprUpdate:
		return l.update(e)
	case exprLet:
		l.operand = l.value(e.z)
		return l.value(e.y)
	case exprOld:
		return l.old
	case exprOperand:
		return l.operand
	case exprBlock:
		if l.statement(e.body); e.x == nil {
			return nil
		}
		return l.value(e.x)
	}
	return l.call(e)
}

func (l *lowerer) flatten(list []*expr, width int) []*ir.Value {
	values := l.values(width)[:0]
	for _, e := range list {
		values = append(values, l.value(e)...)
	}
	return values
}

func (l *lowerer) convert(e *expr) []*ir.Value {
	from, to := e.x.typ, e.typ
	if to.kind == kindBool {
		return l.one(l.fromTruth(l.condition(e.x), typeInt))
	}
	values := l.value(e.x)
	l.At = e.pos
	switch {
	case to.kind == kindVoid:
		return nil
	case from.kind == to.kind && !to.isVector():
		return values
	case from.isPointer():
		return l.one(l.convertNumber(l.pointerBits(values[0]), typeUlong, to))
	case to.isPointer():
		return l.one(l.pointerFromBits(l.convertNumber(values[0], from, typeLong)))
	case to.kind == kindSampler:
		return l.one(l.convertNumber(values[0], from, typeUint))
	case to.kind == kindEvent:
		return l.one(l.Int(ir.I64, 0))
	case from.kind == kindBool && to.isVector() && to.elem.isInteger():
		return l.repeat(l.fromTruth(l.truth(values[0]), to), to.width())
	case !from.isVector():
		return l.repeat(l.convertNumber(values[0], from, to.component()), to.width())
	}
	results := l.values(len(values))
	for i, v := range values {
		results[i] = l.convertNumber(v, from.elem, to.elem)
	}
	return results
}

// condition lowers a scalar as a Bool.
func (l *lowerer) condition(e *expr) *ir.Value {
	switch {
	case e.op == exprCompare:
		x, y := l.scalar(e.x), l.scalar(e.y)
		l.At = e.pos
		return l.compare(e.operator, e.x.typ, x, y)
	case e.op == exprUnary && e.operator == opNot:
		return l.op(ir.OpNot, l.condition(e.x))
	case e.op == exprLogical:
		return l.shortCircuit(e)
	}
	return l.truth(l.scalar(e))
}

func (l *lowerer) shortCircuit(e *expr) *ir.Value {
	first, decisive := l.condition(e.x), l.Bool(e.operator == opOrElse)
	if first == decisive {
		return first
	}
	if first.IsConst() {
		return l.condition(e.y)
	}
	l.At = e.pos
	result, second, done := l.NewVar("", ir.Bool), l.NewBlock(), l.NewBlock()
	l.Set(result, decisive)
	if e.operator == opAndAlso {
		l.branchOn(first, second, done)
	} else {
		l.branchOn(first, done, second)
	}
	l.Block = second
	l.Set(result, l.condition(e.y))
	l.fallInto(done)
	return l.Get(result)
}

// operation lowers a unary or binary operator, component by component.
func (l *lowerer) operation(e *expr) []*ir.Value {
	givesTruth := e.op == exprCompare || e.op == exprLogical || e.operator == opNot
	if givesTruth && !e.typ.isVector() {
		return l.one(l.fromTruth(l.condition(e), typeInt))
	}
	x := l.value(e.x)
	y := x
	if e.y != nil {
		y = l.value(e.y)
	}
	l.At = e.pos
	t, results := e.x.typ.component(), l.values(len(x))
	for i := range results {
		switch {
		case givesTruth:
			results[i] = l.fromTruth(l.compare(e.operator, t, x[i], y[i]), e.typ)
		case e.op == exprUnary:
			results[i] = l.negate(e.operator, t, x[i])
		default:
			results[i] = l.arithmetic(e.operator, t, x[i], y[i], e.fusable)
		}
	}
	return results
}

func (l *lowerer) pointerArithmetic(e *expr) *ir.Value {
	x, y, size := l.scalar(e.x), l.scalar(e.y), e.x.typ.elem.size()
	l.At = e.pos
	switch {
	case e.op == exprOffset && e.operator == opSub:
		return l.step(x, y, -size)
	case e.op == exprOffset:
		return l.step(x, y, size)
	}
	bytes := l.op(ir.OpSub, l.pointerBits(x), l.pointerBits(y))
	if size&(size-1) == 0 {
		return l.op(ir.OpShrS, bytes, l.Int(ir.I64, log2(max(size, 1))))
	}
	return l.op(ir.OpDivS, bytes, l.Int(ir.I64, size))
}

func (l *lowerer) choice(e *expr) []*ir.Value {
	if e.x.typ.isVector() {
		return l.vectorChoice(e)
	}
	then, otherwise := l.NewBlock(), l.NewBlock()
	if !e.x.isConstant() {
		l.branch(e.x, then, otherwise)
	} else if condition := l.condition(e.x); !condition.IsConst() {
		l.branchOn(condition, then, otherwise)
	} else if condition.Imm != 0 {
		return l.value(e.y)
	} else {
		return l.value(e.z)
	}
	return l.joinArms(e, then, otherwise)
}

// joinArms lowers the two results of ?: into their blocks, and gives the one that ran.
func (l *lowerer) joinArms(e *expr, then, otherwise *ir.Block) []*ir.Value {
	done := l.NewBlock()
	result := place{typ: e.typ, pos: e.pos}
	var object *ir.Object
	if e.typ.isAggregate() {
		object = newObject(&symbol{name: "result of ?:", typ: e.typ, pos: e.pos}, ir.Private)
	} else {
		result.firstVar = l.newVars("", e.typ)
	}
	for i, arm := range []*expr{e.y, e.z} {
		l.Block = []*ir.Block{then, otherwise}[i]
		if object != nil {
			l.copy(l.memory(e.typ, l.addressOf(object), object.Align), l.place(arm))
		} else {
			l.store(result, l.value(arm))
		}
		l.jump(done)
	}
	if l.Block = done; object != nil {
		return l.one(l.addressOf(object))
	}
	return l.load(result)
}

func (l *lowerer) vectorChoice(e *expr) []*ir.Value {
	conditions, y, z := l.value(e.x), l.value(e.y), l.value(e.z)
	l.At = e.pos
	results := l.values(len(conditions))
	for i, c := range conditions {
		results[i] = l.choose(l.topBit(c, e.x.typ.elem), y[i], z[i])
	}
	return results
}

func (l *lowerer) assign(e *expr) []*ir.Value {
	if e.typ.isAggregate() {
		from := l.place(e.y)
		to := l.place(e.x)
		l.copy(to, from)
		return l.one(to.address)
	}
	values := l.value(e.y)
	l.store(l.place(e.x), values)
	return values
}

func (l *lowerer) update(e *expr) []*ir.Value {
	operand := l.value(e.z)
	target := l.place(e.x)
	l.old, l.operand = l.load(target), operand
	values := l.value(e.y)
	l.store(target, values)
	if e.postfix {
		return l.old
	}
	return values
}

func (l *lowerer) call(e *expr) []*ir.Value {
	c := e.callee
	if c.library != nil {
		return l.libraryCall(e)
	}
	if c.emit != nil {
		args := l.flatten(e.list, len(e.list))
		l.At = e.pos
		return c.emit(l, args)
	}
	var args []*ir.Value
	if l.At = e.pos; e.typ.isAggregate() {
		args = append(args, l.temporary("result of "+c.function.name, e.typ).address)
	}
	for i, arg := range e.list {
		if !arg.typ.isAggregate() {
			args = append(args, l.value(arg)...)
			continue
		}
		from := l.place(arg)
		private := l.temporary(c.function.typ.params[i].name, arg.typ.plain())
		l.copy(private, from)
		args = append(args, private.address)
	}
	l.At = e.pos
	results := l.emitCall(l.linker.userFunc(c.function), args)
	if e.typ.isAggregate() {
		return args[:1]
	}
	return results
}

func (l *lowerer) emitCall(f *ir.Func, args []*ir.Value) []*ir.Value {
	call := l.Emit(ir.OpCall, ir.Tuple, args...)
	call.Aux = f
	results := l.values(len(f.Results))
	for i, t := range f.Results {
		results[i] = l.EmitImm(ir.OpExtract, t, uint64(i), call)
	}
	return results
}

func (l *lowerer) libraryCall(e *expr) []*ir.Value {
	c := e.callee
	f, all := l.linker.libraryFunc(c.library), l.flatten(e.list, len(e.list))
	l.At = e.pos
	if c.width == 1 {
		return l.emitCall(f, all)
	}
	results, args := l.values(e.typ.width())[:0], l.values(len(c.params))
	for lane := range c.width {
		rest := all
		for i, t := range c.params {
			args[i], rest = rest[min(lane, t.width()-1)], rest[t.width():]
			if t.isPointer() {
				args[i] = l.offset(args[i], int64(lane)*t.elem.elem.size())
			}
		}
		results = append(results, l.emitCall(f, args)...)
		if c.library.Spread == builtin.Relational {
			results[lane] = l.fromTruth(l.truth(results[lane]), e.typ)
		}
	}
	return results
}
