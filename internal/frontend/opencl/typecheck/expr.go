package typecheck

// The making of expression nodes, and constants.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/consteval"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// ExprChecker types operators, conversions and accesses. It knows no names.
type ExprChecker struct {
	*diag.Reporter
	Contract      bool // FP_CONTRACT is on
	Version       int  // of the language, as __OPENCL_C_VERSION__ gives it
	HasHalf       bool // cl_khr_fp16 has been enabled, or its lack reported
	isLibrary     bool
	hasPrimitives bool
	constants     consteval.Evaluator
	nodes         int
	free          []ast.Expr // what node hands out next
}

// node allocates an expression, and works out what follows from its operands.
func (ec *ExprChecker) node(e ast.Expr) *ast.Expr {
	if len(ec.free) == 0 {
		ec.free = make([]ast.Expr, min(8+ec.nodes/4, 128))
		ec.countNodes(len(ec.free), e.Pos)
	}
	n := &ec.free[0]
	*n, ec.free = e, ec.free[1:]
	switch n.Op {
	case ast.Variable:
		n.Foldable = !n.Sym.Automatic
	case ast.Literal, ast.Comma, ast.Assign, ast.Update, ast.Old, ast.Operand, ast.BlockValue, ast.Call:
	default:
		n.Foldable = true
	}
	usesAddress := n.Lvalue && n.Op != ast.Deref || n.Op == ast.Address || n.Op == ast.Decay
	adopt(n, n.X, usesAddress)
	adopt(n, n.Y, false)
	adopt(n, n.Z, false)
	for _, operand := range n.List {
		adopt(n, operand, false)
	}
	if n.Height > diag.MaxExpressionDepth {
		ec.Fatalf(n.Pos, "this expression chains more than %d operators; split it into statements", diag.MaxExpressionDepth)
	}
	return n
}

func (ec *ExprChecker) countNodes(n int, pos source.Pos) {
	if ec.nodes += n; ec.nodes > diag.MaxNodes {
		ec.Fatalf(pos, "the program is too large: it has more than %d operators and operands; "+
			"pass large tables as buffers, or split it", diag.MaxNodes)
	}
}

func adopt(e, operand *ast.Expr, usesAddress bool) {
	if operand != nil {
		e.Height = max(e.Height, operand.Height+1)
		e.Foldable = e.Foldable && operand.Foldable && (usesAddress || !operand.Lvalue)
	}
}

func (ec *ExprChecker) variable(sym *ast.Symbol, pos source.Pos) *ast.Expr {
	return ec.node(ast.Expr{Op: ast.Variable, Type: sym.Type, Pos: pos, Sym: sym, Lvalue: true})
}

func (ec *ExprChecker) constantAt(sym *ast.Symbol, pos source.Pos) *ast.Expr {
	e := *sym.Value
	e.Pos, e.Name = pos, sym.Name
	return ec.node(e)
}

// Integer makes the constant n, wrapped to t. Zero serves any scalar type.
func (ec *ExprChecker) Integer(t *types.Type, n int64, pos source.Pos) *ast.Expr {
	spare := 64 - 8*t.Size()
	bits := uint64(n) << spare >> spare
	if t.IsSigned() {
		bits = uint64(n << spare >> spare)
	}
	return ec.node(ast.Expr{Op: ast.Const, Type: t, Pos: pos, Bits: bits & t.ValueType().Ones()})
}

// Float makes the constant x, rounded to t.
func (ec *ExprChecker) Float(t *types.Type, x float64, pos source.Pos) *ast.Expr {
	if t == types.Half {
		return ec.fold(ec.convert(ec.Float(types.Double, x, pos), t))
	}
	return ec.node(ast.Expr{Op: ast.Const, Type: t, Pos: pos, Bits: ir.FloatBits(t.ValueType(), x)})
}

func (ec *ExprChecker) truthValue(holds bool, pos source.Pos) *ast.Expr {
	if holds {
		return ec.Integer(types.Int, 1, pos)
	}
	return ec.Integer(types.Int, 0, pos)
}

// StringLiteral makes the constant array that holds text.
func (ec *ExprChecker) StringLiteral(text []byte, pos source.Pos) *ast.Expr {
	t := types.ArrayOf(types.Char.Qualified(types.Constant), int64(len(text))+1)
	data := &ast.Data{Bytes: append(text, 0)}
	return ec.variable(&ast.Symbol{Name: "string literal", Type: t, Pos: pos, Data: data}, pos)
}

// fold returns a number, vector or sampler as a constant, or nil if it is not one.
func (ec *ExprChecker) fold(e *ast.Expr) *ast.Expr {
	if e.Op == ast.Const {
		return e
	}
	var parts []*ast.Expr
	for _, bits := range ec.constants.Components(e) {
		parts = append(parts, ec.node(ast.Expr{Op: ast.Const, Type: e.Type.Component(), Pos: e.Pos, Bits: bits}))
	}
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return ec.node(ast.Expr{Op: ast.Vector, Type: e.Type.Plain(), Pos: e.Pos, List: parts})
}

// IntegerConstant returns the value of e, which starts at pos. what names it for a message.
func (ec *ExprChecker) IntegerConstant(what string, pos source.Pos, e *ast.Expr) int64 {
	n, ok := ec.constants.Integer(ec.Operand(e))
	if !ok {
		ec.Failf(pos, "%s must be an integer that is known while compiling", what)
	}
	return n
}

// Measure is sizeof, vec_step or _Alignof.
func (ec *ExprChecker) Measure(word Name, t *types.Type) *ast.Expr {
	switch {
	case word.Text == "vec_step":
		if !t.IsNumeric() {
			ec.Failf(word.Pos, "vec_step needs a number or vector, but this is %s", types.Describe(t))
		}
		return ec.Integer(types.Int, t.Size()/t.Component().Size(), word.Pos)
	case !t.IsComplete() && t.Kind != types.KindVoid:
		ec.Failf(word.Pos, "the size of %s is not known", types.Describe(t))
	case word.Text == "sizeof":
		return ec.Integer(types.Ulong, t.Size(), word.Pos)
	}
	return ec.Integer(types.Ulong, t.Alignment(), word.Pos)
}
