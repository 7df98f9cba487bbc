package typecheck

// The conversions between types.

import (
	"math"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/source"
)

// Operand readies e for use as a value: an array becomes a pointer, and a known constant becomes its value.
func (ec *ExprChecker) Operand(e *ast.Expr) *ast.Expr {
	ec.tolerateHalf(e.Type, e.Pos)
	switch {
	case e.Type.Kind == types.KindArray:
		markEscaping(e)
		return ec.node(ast.Expr{Op: ast.Decay, Type: types.PointerTo(e.Type.Elem), Pos: e.Pos, X: e})
	case e.Type.Has(types.Atomic):
		ec.Failf(e.Pos, "this is %s, which only the atomic functions can read; use atomic_load", types.Describe(e.Type))
	case e.Op == ast.Variable && e.Sym.Value != nil:
		return ec.constantAt(e.Sym, e.Pos)
	case e.Op == ast.Swizzle && e.X.Op == ast.Variable && e.X.Sym.Value != nil:
		return ec.node(ast.Expr{Op: ast.Swizzle, Type: e.Type.Plain(), Pos: e.Pos, X: ec.Operand(e.X), Swizzle: e.Swizzle})
	case e.Type.Kind == types.KindRecord && !e.Type.IsComplete():
		ec.Failf(e.Pos, "%s is declared but not defined, so it has no value", e.Type.Plain())
	}
	return e
}

// rootVariable returns the variable of which e is a part, or nil.
func rootVariable(e *ast.Expr) *ast.Symbol {
	for e.Op == ast.Member || e.Op == ast.Element || e.Op == ast.Swizzle || e.Op == ast.Lane {
		e = e.X
	}
	return e.Sym
}

func markEscaping(e *ast.Expr) {
	if sym := rootVariable(e); sym != nil {
		sym.Escapes = true
	}
}

// convert makes an operand a t, with no check.
func (ec *ExprChecker) convert(e *ast.Expr, t *types.Type) *ast.Expr {
	if t = t.Plain(); e.Type.Plain() == t {
		return e
	}
	return ec.node(ast.Expr{Op: ast.Convert, Type: t, Pos: e.Pos, X: e})
}

func (ec *ExprChecker) promote(e *ast.Expr) *ast.Expr { return ec.convert(e, types.Promoted(e.Type)) }

func (ec *ExprChecker) isNull(e *ast.Expr) bool {
	if e.Op == ast.Convert && e.Type.IsPointer() && e.Type.Elem.Kind == types.KindVoid &&
		e.Type.Elem.Quals&^types.Generic == 0 {
		e = e.X
	}
	n, ok := ec.constants.Integer(e)
	return ok && n == 0
}

// assignable converts e to t as assignment does. role names e for a message.
func (ec *ExprChecker) assignable(e *ast.Expr, t *types.Type, role string) *ast.Expr {
	e = ec.Operand(e)
	switch from := e.Type; {
	case from.IsNumber() && t.IsNumeric():
		ec.checkConstantFits(e, t.Component())
	case from.IsPointer() && t.Kind == types.KindBool:
	case t.IsPointer() && ec.isNull(e), t.Kind == types.KindEvent && ec.isNull(e):
	case t.Kind == types.KindSampler && from.IsInteger():
	case t.IsPointer() && from.IsPointer():
		ec.checkPointerAssignment(e, t, role)
	case t.Kind == types.KindImage && from.Kind == types.KindImage && t.Image == from.Image && from.Has(types.ReadWrite):
		return e
	case t.Kind != types.KindVoid && types.Same(from, t):
		return e
	default:
		ec.Failf(e.Pos, "%s is %s, but %s is needed%s",
			role, types.Describe(from), types.Describe(t), conversionHint(from, t))
	}
	return ec.convert(e, t)
}

// checkConstantFits warns of a floating constant that is converted to an integer type which cannot hold it.
func (ec *ExprChecker) checkConstantFits(e *ast.Expr, t *types.Type) {
	if !e.Type.IsFloat() || !t.IsInteger() || t.Kind == types.KindBool || !e.IsConstant() {
		return
	}
	if bits := ec.constants.Components(ec.convert(e, types.Double)); bits != nil {
		if x := math.Float64frombits(bits[0]); !types.Holds(t, x) {
			ec.Advisef(e.Pos, check.Overflow,
				"%s does not fit in %s, so the result differs between devices; use an integer constant, or convert_%s_sat()",
				check.SpellFloat(x, int(e.Type.Size())), t.Plain(), t.Plain())
		}
	}
}

func conversionHint(from, to *types.Type) string {
	switch {
	case from.IsVector() && to.IsVector() && from.Length == to.Length:
		return "; use convert_" + to.Plain().String() + "()"
	case from.IsVector() && to.IsNumeric() && from.Width() > to.Width():
		return "; pick components, as in .x or .xy"
	case from.IsPointer() && types.Same(from.Elem, to):
		return "; index it, or write '*' before it"
	case to.IsPointer() && types.Same(to.Elem, from):
		return "; take its address with '&'"
	}
	return ""
}

func (ec *ExprChecker) checkPointerAssignment(e *ast.Expr, t *types.Type, role string) {
	from, to := e.Type.Elem, t.Elem
	switch {
	case types.SpacesOverlap(from, to) && !types.SpaceFits(from, to):
		ec.Failf(e.Pos, "%s is a generic pointer, but a pointer to %s memory is needed; cast it, or call to_%s()",
			role, to.SpaceName(), to.SpaceName())
	case !types.SpaceFits(from, to):
		ec.Failf(e.Pos,
			"%s points to %s memory, but a pointer to %s memory is needed; declare that pointer %q, or copy the data",
			role, from.SpaceName(), to.SpaceName(), pointerInSpaceOf(to, from))
	case ec.Version >= 200 && differInInnerSpace(from, to):
		ec.Failf(e.Pos, "%s is %s, but %s is needed; only the outermost pointer can change its address space",
			role, types.Describe(e.Type), types.Describe(t))
	case differInInnerSpace(from, to):
		ec.Toleratef(e.Pos, "give both the same address spaces", "%s is %s, but OpenCL C needs %s",
			role, types.Describe(e.Type), types.Describe(t))
	case from.Kind != types.KindVoid && to.Kind != types.KindVoid && (!types.Same(from, to) || differAsAtomics(from, to)):
		if !from.IsInteger() || !to.IsInteger() || from.Size() != to.Size() || differAsAtomics(from, to) {
			ec.Warnf(e.Pos, "%s is %s, but %s is needed; add a cast if that is meant",
				role, types.Describe(e.Type), types.Describe(t))
		}
	case from.Has(types.Const) && !to.Has(types.Const|types.Constant):
		ec.Warnf(e.Pos, "%s points to const data, but %s does not; add const to it", role, types.Describe(t))
	}
}

// differInInnerSpace reports whether a and b are pointers that lead, at some depth, to different address spaces.
func differInInnerSpace(a, b *types.Type) bool {
	return a.IsPointer() && b.IsPointer() &&
		(a.Elem.SpaceName() != b.Elem.SpaceName() || differInInnerSpace(a.Elem, b.Elem))
}

// pointerInSpaceOf spells a pointer to t in the address space of another type.
func pointerInSpaceOf(t, other *types.Type) string {
	return types.PointerTo(types.WithoutSpace(t).Qualified(other.Quals & types.Spaces)).String()
}

// Cast checks (t)e.
func (ec *ExprChecker) Cast(e *ast.Expr, t *types.Type, pos source.Pos) *ast.Expr {
	if t.Kind != types.KindVoid {
		e = ec.Operand(e)
	}
	switch from := e.Type; {
	case t.Kind == types.KindVoid:
	case from.IsNumber() && t.IsNumeric():
		ec.checkConstantFits(e, t.Component())
	case from.IsPointer() && t.IsInteger(), from.IsInteger() && (t.IsPointer() || t.Kind == types.KindSampler):
	case t.Kind == types.KindEvent && ec.isNull(e):
	case from.IsPointer() && t.IsPointer():
		if !types.SpacesOverlap(from.Elem, t.Elem) && !ec.isNull(e) && !ec.isLibrary {
			ec.Failf(pos, "a cast cannot turn a pointer to %s memory into a pointer to %s memory; cast to %q",
				from.Elem.SpaceName(), t.Elem.SpaceName(), pointerInSpaceOf(t.Elem, from.Elem))
		}
	case t.Kind == types.KindImage && types.Same(from, t):
		return e
	case !types.Same(from, t):
		ec.Failf(pos, "%s cannot be cast to %s%s", types.Describe(from), types.Describe(t), conversionHint(from, t))
	}
	return ec.node(ast.Expr{Op: ast.Convert, Type: t.Plain(), Pos: pos, X: e})
}

// Reinterpret checks as_TYPE(e).
func (ec *ExprChecker) Reinterpret(e *ast.Expr, t *types.Type, pos source.Pos) *ast.Expr {
	if e.Type.IsPointer() {
		e = ec.convert(e, types.Ulong)
	}
	if !e.Type.IsNumeric() || e.Type.Kind == types.KindBool || !t.IsNumeric() || e.Type.Size() != t.Size() {
		ec.Failf(pos, "as_%s needs a number or vector of %d bytes, but this is %s", t, t.Size(), types.Describe(e.Type))
	}
	return ec.node(ast.Expr{Op: ast.Bitcast, Type: t.Plain(), Pos: pos, X: e})
}

// VectorLiteral checks (t)(parts).
func (ec *ExprChecker) VectorLiteral(t *types.Type, parts []*ast.Expr, pos source.Pos) *ast.Expr {
	if len(parts) == 1 && !parts[0].Type.IsVector() {
		return ec.Cast(ec.assignable(parts[0], t.Elem, "this component"), t, pos)
	}
	width := 0
	for i, part := range parts {
		if !part.Type.IsVector() {
			parts[i] = ec.assignable(part, t.Elem, "this component")
		} else if part.Type.Elem != t.Elem {
			ec.Failf(part.Pos, "%s cannot be part of %s; use convert_%s()",
				types.Describe(part.Type), types.Describe(t), types.VectorOf(t.Elem, part.Type.Width()))
		}
		width += part.Type.Width()
	}
	if width != t.Width() {
		ec.Failf(pos, "%s has %d components, but %d are given", types.Describe(t), t.Width(), width)
	}
	return ec.node(ast.Expr{Op: ast.Vector, Type: t.Plain(), Pos: pos, List: parts})
}

// Condition checks what an if, a loop or a logical operator tests.
func (ec *ExprChecker) Condition(e *ast.Expr) *ast.Expr {
	e = ec.Operand(e)
	if e.Type.IsVector() {
		ec.Failf(e.Pos, "a condition must be a scalar, but this is %s; use any() or all()", types.Describe(e.Type))
	}
	if !e.Type.IsScalar() {
		ec.Failf(e.Pos, "a condition must be a number or pointer, but this is %s", types.Describe(e.Type))
	}
	return e
}
