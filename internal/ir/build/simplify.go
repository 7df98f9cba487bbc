package build

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Simplified returns a constant, or one of args, that equals op of args; or nil. Unlike the Folder, which tries these
// rules first, it never builds an operation.
func Simplified(f *ir.Func, op ir.Op, t ir.Type, args []*ir.Value) *ir.Value {
	if op.Info().Class == ir.Special && op != ir.OpSelect {
		return nil
	}
	n := newNode(op, t, args[0].Lanes, args)
	if op.Info().Commutes && n.a.IsConst() {
		n.a, n.b = n.b, n.a
	}
	return simplified(f, &n)
}

func simplified(f *ir.Func, n *node) *ir.Value {
	switch op, x, y := n.op, n.a, n.b; {
	case op == ir.OpSelect && x.IsConst():
		return [...]*ir.Value{n.c, y}[x.Imm]
	case op == ir.OpSelect && y == n.c:
		return y
	case op.Info().Class == ir.Special:
		return nil
	case x.IsConst() && (y == nil || y.IsConst()) && (n.c == nil || n.c.IsConst()):
		return f.Floating(ir.OpConst, n.typ, n.lanes, evaluate(n, 0))
	case y == nil || !y.IsConst():
		return nil
	}
	zero, ones := n.b.Is(0), n.b.Is(n.b.Type.Ones())
	switch op := n.op; {
	case zero && slices.Contains(zeroIsNeutral, op), ones && op == ir.OpAnd, n.b.Is(1) && op == ir.OpMul:
		return n.a
	case zero && (op == ir.OpAnd || op == ir.OpMul), ones && op == ir.OpOr:
		return n.b
	}
	return nil
}

var zeroIsNeutral = []ir.Op{ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpShrU, ir.OpShrS}

// evaluate works out one lane of an arithmetic operation on constants.
func evaluate(n *node, lane int) uint64 {
	return ir.Eval(n.op, n.typ, n.a.Type, laneBits(n.a, lane), laneBits(n.b, lane), laneBits(n.c, lane))
}

// laneBits is one lane of a constant, or 0 for no value.
func laneBits(v *ir.Value, lane int) uint64 {
	switch {
	case v == nil:
		return 0
	case v.Op == ir.OpVector:
		return v.Aux.([]uint64)[lane]
	}
	return v.Imm
}
