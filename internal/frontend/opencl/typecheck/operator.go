package typecheck

// The typing rules of operators.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Unary checks +x, -x, !x or ~x.
func (ec *ExprChecker) Unary(operator ast.Operator, x *ast.Expr, pos source.Pos) *ast.Expr {
	x = ec.Operand(x)
	switch {
	case operator == ast.Not && (x.Type.IsScalar() || x.Type.IsVector()):
		return ec.node(ast.Expr{Op: ast.Unary, Operator: ast.Not, Type: x.Type.TruthType(), Pos: pos, X: x})
	case !x.Type.IsNumeric(), operator == ast.Complement && !x.Type.Component().IsInteger():
		ec.Failf(pos, "'%s' cannot be applied to %s", operator, types.Describe(x.Type))
	case operator == ast.Add:
		return ec.Cast(x, types.Promoted(x.Type), pos)
	}
	x = ec.promote(x)
	return ec.node(ast.Expr{Op: ast.Unary, Operator: operator, Type: x.Type.Plain(), Pos: pos, X: x})
}

// Binary checks x operator y.
func (ec *ExprChecker) Binary(operator ast.Operator, x, y *ast.Expr, pos source.Pos) *ast.Expr {
	x, y = ec.Operand(x), ec.Operand(y)
	e := ast.Expr{Op: ast.Binary, Operator: operator, Pos: pos, Fusable: ec.Contract && !ec.isLibrary}
	isLogical := operator == ast.LogicalAnd || operator == ast.LogicalOr
	switch {
	case isLogical && x.Type.IsScalar() && y.Type.IsScalar():
		return ec.node(ast.Expr{Op: ast.Logical, Operator: operator, Type: types.Int, Pos: pos, X: x, Y: y})
	case x.Type.IsPointer() || y.Type.IsPointer():
		return ec.pointerBinary(operator, x, y, pos)
	case !x.Type.IsNumeric() || !y.Type.IsNumeric():
		ec.badOperands(operator, x, y, pos, "")
	case operator.NeedsIntegers() && (x.Type.Component().IsFloat() || y.Type.Component().IsFloat()):
		hint := "; it needs integers"
		if operator == ast.Rem {
			hint = "; for floats use fmod()"
		}
		ec.badOperands(operator, x, y, pos, hint)
	case operator == ast.Shl || operator == ast.Shr:
		if y.Type.IsVector() && y.Type.Width() != x.Type.Width() {
			ec.badOperands(operator, x, y, pos, "; a vector of counts needs a vector of the same length to shift")
		}
		e.Type = types.Promoted(x.Type)
	default:
		e.Type = ec.commonType(operator.String(), x, y, pos)
	}
	e.X, e.Y = ec.widen(x, e.Type), ec.widen(y, e.Type)
	if isLogical {
		e.Op, e.Type = ast.Logical, e.Type.TruthType()
	} else if operator.IsComparison() {
		e.Op, e.Type = ast.Compare, e.Type.TruthType()
	}
	return ec.node(e)
}

// widen converts an operand to the operation's type. Unlike a cast, it takes true as 1 in a vector too.
func (ec *ExprChecker) widen(e *ast.Expr, t *types.Type) *ast.Expr {
	if e.Type.Kind == types.KindBool {
		e = ec.promote(e)
	}
	return ec.convert(e, t)
}

func (ec *ExprChecker) badOperands(operator ast.Operator, x, y *ast.Expr, pos source.Pos, hint string) {
	ec.Failf(pos, "'%s' cannot be applied to %s and %s%s", operator, types.Describe(x.Type), types.Describe(y.Type), hint)
}

// commonType is the type in which two numbers or vectors are combined.
func (ec *ExprChecker) commonType(operator string, x, y *ast.Expr, pos source.Pos) *types.Type {
	if !x.Type.IsVector() {
		x, y = y, x
	}
	vector, other := x.Type.Plain(), y.Type.Plain()
	switch {
	case !vector.IsVector():
		return types.Scalar(max(vector.Kind, other.Kind, types.KindInt)) // C's usual arithmetic conversions
	case other.IsVector() && vector.Length != other.Length:
		ec.Failf(pos, "'%s' needs vectors of one length, but these are %s and %s", operator, vector, other)
	case other.IsVector() && vector != other:
		ec.Failf(pos, "'%s' needs vectors of one type, but these are %s and %s; use convert_%s()",
			operator, vector, other, vector)
	case !other.IsVector() && other.Kind > vector.Elem.Kind && !ec.isHarmlessConstant(y, vector.Elem):
		ec.Failf(pos, "'%s' would narrow %s to the components of %s; cast it to %s, or convert the vector",
			operator, other, vector, vector.Elem)
	case !other.IsVector() && other.Kind > vector.Elem.Kind:
		ec.Toleratef(y.Pos, "cast it to "+vector.Elem.String(), "OpenCL C does not narrow a constant of type %s to suit %s",
			other, vector)
	}
	return vector
}

// isHarmlessConstant lets through the 1 in "bytes + 1" and the 0.5 in "floats * 0.5", whose meaning is plain.
func (ec *ExprChecker) isHarmlessConstant(e *ast.Expr, component *types.Type) bool {
	if component.IsFloat() {
		return e.IsConstant()
	}
	n, ok := ec.constants.Integer(e)
	return ok && types.FitsIn(component, n)
}

func (ec *ExprChecker) pointerBinary(operator ast.Operator, x, y *ast.Expr, pos source.Pos) *ast.Expr {
	if operator == ast.Add && y.Type.IsPointer() {
		x, y = y, x
	}
	bothPointers := x.Type.IsPointer() && y.Type.IsPointer()
	switch {
	case (operator == ast.Add || operator == ast.Sub) && y.Type.IsInteger():
		ec.checkSteppable(x.Type, pos)
		y = ec.convert(y, types.Long)
		return ec.node(ast.Expr{Op: ast.Offset, Operator: operator, Type: x.Type.Plain(), Pos: pos, X: x, Y: y})
	case bothPointers && !types.SpacesOverlap(x.Type.Elem, y.Type.Elem) && !ec.isNull(x) && !ec.isNull(y):
		ec.badOperands(operator, x, y, pos, "; they point to different address spaces")
	case operator == ast.Sub && bothPointers && types.Same(x.Type.Elem, y.Type.Elem):
		ec.checkSteppable(x.Type, pos)
		return ec.node(ast.Expr{Op: ast.Distance, Type: types.Long, Pos: pos, X: x, Y: y})
	case operator.IsComparison() && (bothPointers || x.Type.IsInteger() || y.Type.IsInteger()):
		if !bothPointers && !ec.isNull(x) && !ec.isNull(y) {
			ec.Warnf(pos, "a pointer is compared with an integer; is a '*' or an index missing?")
		}
		x, y = ec.convert(x, types.Ulong), ec.convert(y, types.Ulong)
		return ec.node(ast.Expr{Op: ast.Compare, Operator: operator, Type: types.Int, Pos: pos, X: x, Y: y})
	}
	ec.badOperands(operator, x, y, pos, "")
	return nil
}

func (ec *ExprChecker) checkSteppable(pointer *types.Type, pos source.Pos) {
	if t := pointer.Elem; t.Kind != types.KindVoid && !t.IsComplete() {
		ec.Failf(pos, "a pointer to %s cannot be stepped, since its size is not known", types.Describe(t))
	}
}

// Conditional checks condition ? y : z.
func (ec *ExprChecker) Conditional(condition, y, z *ast.Expr, pos source.Pos) *ast.Expr {
	condition, y, z = ec.Operand(condition), ec.Operand(y), ec.Operand(z)
	var t *types.Type
	if condition.Type.IsVector() {
		t = ec.vectorConditionalType(condition.Type, y, z, pos)
	} else {
		condition, t = ec.Condition(condition), ec.conditionalType(y, z, pos)
		ec.tolerateChoice(condition, t, pos)
	}
	return ec.node(ast.Expr{Op: ast.Conditional, Type: t, Pos: pos, X: condition, Y: ec.widen(y, t), Z: ec.widen(z, t)})
}

func (ec *ExprChecker) conditionalType(y, z *ast.Expr, pos source.Pos) *types.Type {
	switch a, b := y.Type, z.Type; {
	case a.IsNumeric() && b.IsNumeric():
		return ec.commonType("?:", y, z, pos)
	case a.Kind == types.KindVoid || b.Kind == types.KindVoid:
		return types.Void
	case a.IsPointer() && ec.isNull(z):
		return a.Plain()
	case b.IsPointer() && ec.isNull(y):
		return b.Plain()
	case a.IsPointer() && b.IsPointer() && types.SpacesOverlap(a.Elem, b.Elem):
		quals := a.Elem.Quals | b.Elem.Quals
		if quals&types.Generic != 0 {
			a, quals = types.PointerTo(types.WithoutSpace(a.Elem)), quals&^types.Spaces|types.Generic
			b = types.PointerTo(types.WithoutSpace(b.Elem))
		}
		if !types.Same(a.Elem, b.Elem) {
			return types.PointerTo(types.Void.Qualified(quals))
		}
		return types.PointerTo(a.Elem.Qualified(quals))
	case a.Kind == types.KindImage && types.Same(a, b):
		return a
	case !types.Same(a, b):
		ec.Failf(pos, "the two results of '?:' are %s and %s, which have no common type",
			types.Describe(a), types.Describe(b))
	}
	return y.Type.Plain()
}

func (ec *ExprChecker) vectorConditionalType(condition *types.Type, y, z *ast.Expr, pos source.Pos) *types.Type {
	if !condition.Elem.IsInteger() || !y.Type.IsNumeric() || !z.Type.IsNumeric() {
		ec.Failf(pos, "'?:' on vectors needs an integer condition and numbers as results, but has %s, %s and %s",
			types.Describe(condition), types.Describe(y.Type), types.Describe(z.Type))
	}
	t := ec.commonType("?:", y, z, pos)
	if !t.IsVector() {
		t = types.VectorOf(types.Scalar(max(y.Type.Kind, z.Type.Kind, types.KindChar)), condition.Width())
	}
	if t.Length != condition.Length || t.Size() != condition.Size() {
		ec.Failf(pos, "the condition is %s, but choosing between values of type %s needs %s",
			types.Describe(condition), t, t.TruthType())
	}
	return t
}

// OrElse is the extension x ?: y.
func (ec *ExprChecker) OrElse(x, y *ast.Expr, pos source.Pos) *ast.Expr {
	x = ec.Condition(x)
	e := ec.Conditional(ec.placeholder(x), ec.placeholder(x), y, pos)
	return ec.node(ast.Expr{Op: ast.Let, Type: e.Type, Pos: pos, Z: x, Y: e})
}

// placeholder is a way to read x, which an ast.Let or ast.Update has worked out.
func (ec *ExprChecker) placeholder(x *ast.Expr) *ast.Expr {
	if x.IsConstant() {
		return x
	}
	return ec.node(ast.Expr{Op: ast.Operand, Type: x.Type, Pos: x.Pos})
}

// Assign checks x = y.
func (ec *ExprChecker) Assign(x, y *ast.Expr) *ast.Expr {
	ec.checkWritable(x)
	y = ec.assignable(y, x.Type, "the assigned value")
	return ec.node(ast.Expr{Op: ast.Assign, Type: x.Type.Plain(), Pos: x.Pos, X: x, Y: y})
}

// Update checks a compound assignment such as x += y.
func (ec *ExprChecker) Update(operator ast.Operator, x, y *ast.Expr, pos source.Pos) *ast.Expr {
	ec.checkWritable(x)
	y = ec.Operand(y)
	old := ec.node(ast.Expr{Op: ast.Old, Type: x.Type.Plain(), Pos: x.Pos})
	result := ec.assignable(ec.Binary(operator, old, ec.placeholder(y), pos), x.Type, "the result")
	return ec.node(ast.Expr{Op: ast.Update, Type: x.Type.Plain(), Pos: x.Pos, X: x, Y: result, Z: y})
}

// Increment checks ++ or --.
func (ec *ExprChecker) Increment(x *ast.Expr, t Name, postfix bool) *ast.Expr {
	if !x.Type.IsNumeric() && !x.Type.IsPointer() || x.Type.IsVector() && x.Type.Elem.IsFloat() {
		ec.Failf(t.Pos, "'%s' cannot be applied to %s", t.Text, types.Describe(x.Type))
	}
	operator := ast.Add
	if t.Text == "--" {
		operator = ast.Sub
	}
	step := types.Int
	if x.Type.IsVector() {
		step = x.Type.Elem
	}
	e := ec.Update(operator, x, ec.Integer(step, 1, t.Pos), t.Pos)
	e.Postfix = postfix
	return e
}

func (ec *ExprChecker) checkWritable(x *ast.Expr) {
	sym, what := rootVariable(x), "this"
	if sym != nil {
		sym.Written, what = true, `"`+sym.Name+`"`
	}
	switch {
	case x.Op == ast.Swizzle && !x.Lvalue && x.X.Lvalue:
		ec.Failf(x.Pos, "a component is named twice, so this cannot be assigned")
	case !x.Lvalue:
		ec.Failf(x.Pos, "this is a value, not a variable, so it cannot be assigned")
	case x.Type.Kind == types.KindArray:
		ec.Failf(x.Pos, "an array cannot be assigned; copy its elements in a loop")
	case x.Type.Has(types.Atomic):
		ec.Failf(x.Pos, "%s is %s, which only the atomic functions can change; use atomic_store or atomic_fetch_add",
			what, types.Describe(x.Type))
	case x.Type.Space() == ir.Constant:
		ec.Failf(x.Pos, "%s is in constant memory, so it cannot be changed", what)
	case x.Type.Has(types.Const):
		ec.Failf(x.Pos, "%s is const, so it cannot be changed", what)
	case x.Type.Kind == types.KindImage, !x.Type.IsComplete():
		ec.Failf(x.Pos, "%s cannot be assigned", types.Describe(x.Type))
	case x.Type.Kind == types.KindSampler:
		ec.Toleratef(x.Pos, "declare a second sampler", "OpenCL C does not allow a sampler to be assigned")
	}
	ec.tolerateHalf(x.Type, x.Pos)
}

// Comma checks x, y.
func (ec *ExprChecker) Comma(x, y *ast.Expr) *ast.Expr {
	y = ec.Operand(y)
	return ec.node(ast.Expr{Op: ast.Comma, Type: y.Type.Plain(), Pos: x.Pos, X: x, Y: y})
}
