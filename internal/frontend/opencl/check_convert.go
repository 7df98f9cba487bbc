package opencl

// Nodes, and the conversions between types.

import (
	"github.com/kiln/kiln/internal/source"
)

// node allocates an expression, and works out what follows from its operands.
func (p *parser) node(e expr) *expr {
	if len(p.spare) == 0 {
		p.spare = make([]expr, min(8+p.nodes/4, 128))
		p.countNodes(len(p.spare), e.pos)
	}
	n := &p.spare[0]
	*n, p.spare = e, p.spare[1:]
	switch n.op {
	case exprVariable:
		n.foldable = !n.sym.automatic
	case exprLiteral, exprComma, exprAssign, exprUpdate, exprOld, exprOperand, exprBlock, exprCall:
	default:
		n.foldable = true
	}
	usesAddress := n.lvalue && n.op != exprDeref || n.op == exprAddress || n.op == exprDecay
	n.adopt(n.x, usesAddress)
	n.adopt(n.y, false)
	n.adopt(n.z, false)
	for _, operand := range n.list {
		n.adopt(operand, false)
	}
	if n.height > maxExpressionDepth {
		p.fatalf(n.pos, "this expression chains more than %d operators; split it into statements", maxExpressionDepth)
	}
	return n
}

func (p *parser) countNodes(n int, pos source.Pos) {
	if p.nodes += n; p.nodes > maxNodes {
		p.fatalf(pos, "the program is too large: it has more than %d operators and operands; pass large tables as buffers, or split it", maxNodes)
	}
}

func (e *expr) adopt(operand *expr, usesAddress bool) {
	if operand != nil {
		e.height = max(e.height, operand.height+1)
		e.foldable = e.foldable && operand.foldable && (usesAddress || !operand.lvalue)
	}
}

func (p *parser) variable(sym *symbol, pos source.Pos) *expr {
	return p.node(expr{op: exprVariable, typ: sym.typ, pos: pos, sym: sym, lvalue: true})
}

func (p *parser) constantAt(sym *symbol, pos source.Pos) *expr {
	e := *sym.value
	e.pos, e.name = pos, sym.name
	return p.node(e)
}

// operand readies e for use as a value: an array becomes a pointer, and a known constant becomes its value.
func (p *parser) operand(e *expr) *expr {
	switch {
	case e.typ.kind == kindArray:
		markEscaping(e)
		return p.node(expr{op: exprDecay, typ: pointerTo(e.typ.elem), pos: e.pos, x: e})
	case e.op == exprVariable && e.sym.value != nil:
		return p.constantAt(e.sym, e.pos)
	case e.op == exprSwizzle && e.x.op == exprVariable && e.x.sym.value != nil:
		return p.node(expr{op: exprSwizzle, typ: e.typ.plain(), pos: e.pos, x: p.operand(e.x), swizzle: e.swizzle})
	case e.typ.kind == kindRecord && !e.typ.isComplete():
		p.failf(e.pos, "%s is declared but not defined, so it has no value", e.typ.plain())
	}
	return e
}

// rootVariable returns the variable of which e is a part, or nil.
func rootVariable(e *expr) *symbol {
	for e.op == exprMember || e.op == exprElement || e.op == exprSwizzle || e.op == exprLane {
		e = e.x
	}
	return e.sym
}

func markEscaping(e *expr) {
	if sym := rootVariable(e); sym != nil {
		sym.escapes = true
	}
}

// convert makes an operand a t, with no check.
func (p *parser) convert(e *expr, t *ctype) *expr {
	if t = t.plain(); e.typ.plain() == t {
		return e
	}
	return p.node(expr{op: exprConvert, typ: t, pos: e.pos, x: e})
}

func promoted(t *ctype) *ctype {
	if t.isInteger() && t.kind < kindInt {
		return typeInt
	}
	return t.plain()
}

func (p *parser) promote(e *expr) *expr { return p.convert(e, promoted(e.typ)) }

// commonNumber is the result of C's usual arithmetic conversions.
func commonNumber(a, b *ctype) *ctype { return &scalarTypes[max(a.kind, b.kind, kindInt)] }

func (p *parser) isNull(e *expr) bool {
	if e.op == exprConvert && e.typ.isPointer() && e.typ.elem.kind == kindVoid && e.typ.elem.quals == 0 {
		e = e.x
	}
	n, ok := p.foldInteger(e)
	return ok && n == 0
}

func sameSpace(a, b *ctype) bool {
	return a.space() == b.space() || a.has(qualAnySpace) || b.has(qualAnySpace)
}

// assignable converts e to t as assignment does. role names e for a message.
func (p *parser) assignable(e *expr, t *ctype, role string) *expr {
	e = p.operand(e)
	switch from := e.typ; {
	case from.isNumber() && t.isNumeric(), from.isPointer() && t.kind == kindBool:
	case t.isPointer() && p.isNull(e), t.kind == kindEvent && p.isNull(e):
	case t.kind == kindSampler && from.isInteger():
	case t.isPointer() && from.isPointer():
		p.checkPointerAssignment(e, t, role)
	case t.kind == kindImage && from.kind == kindImage && t.image == from.image && from.has(qualReadWrite):
		return e
	case t.kind != kindVoid && sameType(from, t):
		return e
	default:
		p.failf(e.pos, "%s is %s, but %s is needed%s", role, describe(from), describe(t), conversionHint(from, t))
	}
	return p.convert(e, t)
}

// describe spells a value's type without the qualifiers that do not matter to a conversion.
func describe(t *ctype) string {
	bare := *t
	if bare.quals &= qualAccess; t.kind == kindImage && bare.quals == 0 {
		bare.quals = qualReadOnly
	}
	return bare.String()
}

func conversionHint(from, to *ctype) string {
	switch {
	case from.isVector() && to.isVector() && from.length == to.length:
		return "; use convert_" + to.plain().String() + "()"
	case from.isVector() && to.isNumeric() && from.width() > to.width():
		return "; pick components, as in .x or .xy"
	case from.isPointer() && sameType(from.elem, to):
		return "; index it, or write '*' before it"
	case to.isPointer() && sameType(to.elem, from):
		return "; take its address with '&'"
	}
	return ""
}

func (p *parser) checkPointerAssignment(e *expr, t *ctype, role string) {
	from, to := e.typ.elem, t.elem
	switch {
	case !sameSpace(from, to):
		p.failf(e.pos, "%s points to %s memory, but a pointer to %s memory is needed; declare that pointer %q, or copy the data",
			role, from.space(), to.space(), pointerTo(withoutSpace(to).qualified(from.quals&qualSpace)).String())
	case from.kind != kindVoid && to.kind != kindVoid && !sameType(from, to):
		if !from.isInteger() || !to.isInteger() || from.size() != to.size() {
			p.warnf(e.pos, "%s is %s, but %s is needed; add a cast if that is meant", role, describe(e.typ), describe(t))
		}
	case from.has(qualConst) && !to.has(qualConst|qualConstant):
		p.warnf(e.pos, "%s points to const data, but %s does not; add const to it", role, describe(t))
	}
}

func (p *parser) cast(e *expr, t *ctype, pos source.Pos) *expr {
	if t.kind != kindVoid {
		e = p.operand(e)
	}
	switch from := e.typ; {
	case t.kind == kindVoid, from.isNumber() && t.isNumeric():
	case from.isPointer() && t.isInteger(), from.isInteger() && (t.isPointer() || t.kind == kindSampler):
	case t.kind == kindEvent && p.isNull(e):
	case from.isPointer() && t.isPointer():
		if !sameSpace(from.elem, t.elem) && !p.isNull(e) && !p.isLibrary {
			p.failf(pos, "a cast cannot turn a pointer to %s memory into a pointer to %s memory; cast to %q", from.elem.space(), t.elem.space(),
				pointerTo(withoutSpace(t.elem).qualified(from.elem.quals&qualSpace)).String())
		}
	case t.kind == kindImage && sameType(from, t):
		return e
	case !sameType(from, t):
		p.failf(pos, "%s cannot be cast to %s%s", describe(from), describe(t), conversionHint(from, t))
	}
	return p.node(expr{op: exprConvert, typ: t.plain(), pos: pos, x: e})
}

func (p *parser) reinterpret(e *expr, t *ctype, pos source.Pos) *expr {
	if e.typ.isPointer() {
		e = p.convert(e, typeUlong)
	}
	if !e.typ.isNumeric() || e.typ.kind == kindBool || !t.isNumeric() || e.typ.size() != t.size() {
		p.failf(pos, "as_%s needs a number or vector of %d bytes, but this is %s", t, t.size(), describe(e.typ))
	}
	return p.node(expr{op: exprBitcast, typ: t.plain(), pos: pos, x: e})
}

func (p *parser) vectorLiteral(t *ctype, parts []*expr, pos source.Pos) *expr {
	if len(parts) == 1 && !parts[0].typ.isVector() {
		return p.cast(p.assignable(parts[0], t.elem, "this component"), t, pos)
	}
	width := 0
	for i, part := range parts {
		if !part.typ.isVector() {
			parts[i] = p.assignable(part, t.elem, "this component")
		} else if part.typ.elem != t.elem {
			p.failf(part.pos, "%s cannot be part of %s; use convert_%s()", describe(part.typ), describe(t), vectorOf(t.elem, part.typ.width()))
		}
		width += part.typ.width()
	}
	if width != t.width() {
		p.failf(pos, "%s has %d components, but %d are given", describe(t), t.width(), width)
	}
	return p.node(expr{op: exprVector, typ: t.plain(), pos: pos, list: parts})
}

// condition checks what an if, a loop or a logical operator tests.
func (p *parser) condition(e *expr) *expr {
	e = p.operand(e)
	if e.typ.isVector() {
		p.failf(e.pos, "a condition must be a scalar, but this is %s; use any() or all()", describe(e.typ))
	}
	if !e.typ.isScalar() {
		p.failf(e.pos, "a condition must be a number or pointer, but this is %s", describe(e.typ))
	}
	return e
}
