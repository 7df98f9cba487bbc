package opencl

// The typing rules of operators.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

func (p *parser) unary(operator operator, x *expr, pos source.Pos) *expr {
	x = p.operand(x)
	switch {
	case operator == opNot && (x.typ.isScalar() || x.typ.isVector()):
		return p.node(expr{op: exprUnary, operator: opNot, typ: x.typ.truthType(), pos: pos, x: x})
	case !x.typ.isNumeric(), operator == opComplement && !x.typ.component().isInteger():
		p.failf(pos, "'%s' cannot be applied to %s", operator, describe(x.typ))
	case operator == opAdd:
		return p.cast(x, promoted(x.typ), pos)
	}
	x = p.promote(x)
	return p.node(expr{op: exprUnary, operator: operator, typ: x.typ.plain(), pos: pos, x: x})
}

func (o operator) isComparison() bool  { return o >= opEq && o <= opGe }
func (o operator) needsIntegers() bool { return o >= opRem && o <= opShr }

func (p *parser) binary(operator operator, x, y *expr, pos source.Pos) *expr {
	x, y = p.operand(x), p.operand(y)
	e := expr{op: exprBinary, operator: operator, pos: pos, fusable: p.contract && !p.isLibrary}
	isLogical := operator == opAndAlso || operator == opOrElse
	switch {
	case isLogical && x.typ.isScalar() && y.typ.isScalar():
		return p.node(expr{op: exprLogical, operator: operator, typ: typeInt, pos: pos, x: x, y: y})
	case x.typ.isPointer() || y.typ.isPointer():
		return p.pointerBinary(operator, x, y, pos)
	case !x.typ.isNumeric() || !y.typ.isNumeric():
		p.badOperands(operator, x, y, pos, "")
	case operator.needsIntegers() && (x.typ.component().isFloat() || y.typ.component().isFloat()):
		hint := "; it needs integers"
		if operator == opRem {
			hint = "; for floats use fmod()"
		}
		p.badOperands(operator, x, y, pos, hint)
	case operator == opShl || operator == opShr:
		if y.typ.isVector() && y.typ.width() != x.typ.width() {
			p.badOperands(operator, x, y, pos, "; a vector of counts needs a vector of the same length to shift")
		}
		e.typ = promoted(x.typ)
	default:
		e.typ = p.commonType(operator.String(), x, y, pos)
	}
	e.x, e.y = p.widen(x, e.typ), p.widen(y, e.typ)
	if isLogical {
		e.op, e.typ = exprLogical, e.typ.truthType()
	} else if operator.isComparison() {
		e.op, e.typ = exprCompare, e.typ.truthType()
	}
	return p.node(e)
}

// widen converts an operand to the operation's type. Unlike a cast, it takes true as 1 in a vector too.
func (p *parser) widen(e *expr, t *ctype) *expr {
	if e.typ.kind == kindBool {
		e = p.promote(e)
	}
	return p.convert(e, t)
}

func (p *parser) badOperands(operator operator, x, y *expr, pos source.Pos, hint string) {
	p.failf(pos, "'%s' cannot be applied to %s and %s%s", operator, describe(x.typ), describe(y.typ), hint)
}

// commonType is the type in which two numbers or vectors are combined.
func (p *parser) commonType(operator string, x, y *expr, pos source.Pos) *ctype {
	if !x.typ.isVector() {
		x, y = y, x
	}
	vector, other := x.typ.plain(), y.typ.plain()
	switch {
	case !vector.isVector():
		return commonNumber(vector, other)
	case other.isVector() && vector.length != other.length:
		p.failf(pos, "'%s' needs vectors of one length, but these are %s and %s", operator, vector, other)
	case other.isVector() && vector != other:
		p.failf(pos, "'%s' needs vectors of one type, but these are %s and %s; use convert_%s()", operator, vector, other, vector)
	case !other.isVector() && other.kind > vector.elem.kind && !p.isHarmlessConstant(y, vector.elem):
		p.failf(pos, "'%s' would narrow %s to the components of %s; cast it to %s, or convert the vector", operator, other, vector, vector.elem)
	}
	return vector
}

// isHarmlessConstant lets through the 1 in "bytes + 1" and the 0.5 in "floats * 0.5", whose meaning is plain.
func (p *parser) isHarmlessConstant(e *expr, component *ctype) bool {
	if component.isFloat() {
		return e.isConstant()
	}
	n, ok := p.foldInteger(e)
	return ok && fitsIn(component, n)
}

func (p *parser) pointerBinary(operator operator, x, y *expr, pos source.Pos) *expr {
	if operator == opAdd && y.typ.isPointer() {
		x, y = y, x
	}
	bothPointers := x.typ.isPointer() && y.typ.isPointer()
	switch {
	case (operator == opAdd || operator == opSub) && y.typ.isInteger():
		p.checkSteppable(x.typ, pos)
		return p.node(expr{op: exprOffset, operator: operator, typ: x.typ.plain(), pos: pos, x: x, y: p.convert(y, typeLong)})
	case bothPointers && !sameSpace(x.typ.elem, y.typ.elem) && !p.isNull(x) && !p.isNull(y):
		p.badOperands(operator, x, y, pos, "; they point to different address spaces")
	case operator == opSub && bothPointers && sameType(x.typ.elem, y.typ.elem):
		p.checkSteppable(x.typ, pos)
		return p.node(expr{op: exprDistance, typ: typeLong, pos: pos, x: x, y: y})
	case operator.isComparison() && (bothPointers || x.typ.isInteger() || y.typ.isInteger()):
		if !bothPointers && !p.isNull(x) && !p.isNull(y) {
			p.warnf(pos, "a pointer is compared with an integer; is a '*' or an index missing?")
		}
		return p.node(expr{op: exprCompare, operator: operator, typ: typeInt, pos: pos, x: p.convert(x, typeUlong), y: p.convert(y, typeUlong)})
	}
	p.badOperands(operator, x, y, pos, "")
	return nil
}

func (p *parser) checkSteppable(pointer *ctype, pos source.Pos) {
	if t := pointer.elem; t.kind != kindVoid && !t.isComplete() {
		p.failf(pos, "a pointer to %s cannot be stepped, since its size is not known", describe(t))
	}
}

func (p *parser) choice(condition, y, z *expr, pos source.Pos) *expr {
	condition, y, z = p.operand(condition), p.operand(y), p.operand(z)
	var t *ctype
	if condition.typ.isVector() {
		t = p.vectorChoiceType(condition.typ, y, z, pos)
	} else {
		condition, t = p.condition(condition), p.choiceType(y, z, pos)
	}
	return p.node(expr{op: exprChoice, typ: t, pos: pos, x: condition, y: p.widen(y, t), z: p.widen(z, t)})
}

func (p *parser) choiceType(y, z *expr, pos source.Pos) *ctype {
	switch a, b := y.typ, z.typ; {
	case a.isNumeric() && b.isNumeric():
		return p.commonType("?:", y, z, pos)
	case a.kind == kindVoid || b.kind == kindVoid:
		return typeVoid
	case a.isPointer() && p.isNull(z):
		return a.plain()
	case b.isPointer() && p.isNull(y):
		return b.plain()
	case a.isPointer() && b.isPointer() && sameSpace(a.elem, b.elem):
		if !sameType(a.elem, b.elem) {
			return pointerTo(typeVoid.qualified(a.elem.quals | b.elem.quals))
		}
		return pointerTo(a.elem.qualified(b.elem.quals))
	case a.kind == kindImage && sameType(a, b):
		return a
	case !sameType(a, b):
		p.failf(pos, "the two results of '?:' are %s and %s, which have no common type", describe(a), describe(b))
	}
	return y.typ.plain()
}

func (p *parser) vectorChoiceType(condition *ctype, y, z *expr, pos source.Pos) *ctype {
	if !condition.elem.isInteger() || !y.typ.isNumeric() || !z.typ.isNumeric() {
		p.failf(pos, "'?:' on vectors needs an integer condition and numbers as results, but has %s, %s and %s", describe(condition), describe(y.typ), describe(z.typ))
	}
	t := p.commonType("?:", y, z, pos)
	if !t.isVector() {
		t = vectorOf(&scalarTypes[max(y.typ.kind, z.typ.kind, kindChar)], condition.width())
	}
	if t.length != condition.length || t.size() != condition.size() {
		p.failf(pos, "the condition is %s, but choosing between values of type %s needs %s", describe(condition), t, t.truthType())
	}
	return t
}

// orElse is the extension x ?: y.
func (p *parser) orElse(x, y *expr, pos source.Pos) *expr {
	x = p.condition(x)
	e := p.choice(p.standIn(x), p.standIn(x), y, pos)
	return p.node(expr{op: exprLet, typ: e.typ, pos: pos, z: x, y: e})
}

// standIn is a way to read x, which an exprLet or exprUpdate has worked out.
func (p *parser) standIn(x *expr) *expr {
	if x.isConstant() {
		return x
	}
	return p.node(expr{op: exprOperand, typ: x.typ, pos: x.pos})
}

func (p *parser) assign(x, y *expr) *expr {
	p.checkWritable(x)
	return p.node(expr{op: exprAssign, typ: x.typ.plain(), pos: x.pos, x: x, y: p.assignable(y, x.typ, "the assigned value")})
}

func (p *parser) update(operator operator, x, y *expr, pos source.Pos) *expr {
	p.checkWritable(x)
	y = p.operand(y)
	old := p.node(expr{op: exprOld, typ: x.typ.plain(), pos: x.pos})
	result := p.assignable(p.binary(operator, old, p.standIn(y), pos), x.typ, "the result")
	return p.node(expr{op: exprUpdate, typ: x.typ.plain(), pos: x.pos, x: x, y: result, z: y})
}

func (p *parser) increment(x *expr, t *token, postfix bool) *expr {
	if !x.typ.isNumeric() && !x.typ.isPointer() || x.typ.isVector() && x.typ.elem.isFloat() {
		p.failf(t.Pos, "'%s' cannot be applied to %s", t.Text, describe(x.typ))
	}
	operator, _ := binaryOperator(t.Text[:1])
	e := p.update(operator, x, p.integer(typeInt, 1, t.Pos), t.Pos)
	e.postfix = postfix
	return e
}

func (p *parser) checkWritable(x *expr) {
	sym, what := rootVariable(x), "this"
	if sym != nil {
		sym.written, what = true, `"`+sym.name+`"`
	}
	switch {
	case x.op == exprSwizzle && !x.lvalue && x.x.lvalue:
		p.failf(x.pos, "a component is named twice, so this cannot be assigned")
	case !x.lvalue:
		p.failf(x.pos, "this is a value, not a variable, so it cannot be assigned")
	case x.typ.kind == kindArray:
		p.failf(x.pos, "an array cannot be assigned; copy its elements in a loop")
	case x.typ.space() == ir.Constant:
		p.failf(x.pos, "%s is in constant memory, so it cannot be changed", what)
	case x.typ.has(qualConst):
		p.failf(x.pos, "%s is const, so it cannot be changed", what)
	case x.typ.kind == kindImage, !x.typ.isComplete():
		p.failf(x.pos, "%s cannot be assigned", describe(x.typ))
	}
}

// measure is sizeof, vec_step or _Alignof.
func (p *parser) measure(word *token, t *ctype) *expr {
	switch {
	case word.Text == "vec_step":
		if !t.isNumeric() {
			p.failf(word.Pos, "vec_step needs a number or vector, but this is %s", describe(t))
		}
		return p.integer(typeInt, t.size()/t.component().size(), word.Pos)
	case !t.isComplete() && t.kind != kindVoid:
		p.failf(word.Pos, "the size of %s is not known", describe(t))
	case word.Text == "sizeof":
		return p.integer(typeUlong, t.size(), word.Pos)
	}
	return p.integer(typeUlong, t.alignment(), word.Pos)
}
