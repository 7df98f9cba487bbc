package build

import "github.com/kiln/kiln/internal/ir"

// Simplified returns a value that already is op of args, or nil.
func Simplified(f *ir.Func, op ir.Op, t ir.Type, args []*ir.Value) *ir.Value {
	if op == ir.OpSelect {
		if args[0].IsConst() {
			return args[2-args[0].Imm]
		} else if args[1] == args[2] {
			return args[1]
		}
	}
	if op.Info().Class == ir.Special {
		return nil
	}
	var bits [3]uint64
	constants := 0
	for i, arg := range args {
		if arg.IsConst() {
			bits[i] = arg.Imm
			constants++
		}
	}
	switch {
	case constants == len(args):
		return f.Const(t, ir.Eval(op, t, args[0].Type, bits[0], bits[1], bits[2]))
	case constants == 0 || len(args) != 2:
		return nil
	case args[1].IsConst():
		return withIdentity(op, args[0], args[1])
	case op.Info().Commutes:
		return withIdentity(op, args[1], args[0])
	}
	return nil
}

func withIdentity(op ir.Op, x, constant *ir.Value) *ir.Value {
	zero, ones := constant.Imm == 0, constant.Imm == constant.Type.Ones()
	switch {
	case zero && (op == ir.OpAdd || op == ir.OpSub || op == ir.OpOr || op == ir.OpXor || op == ir.OpShl || op == ir.OpShrU || op == ir.OpShrS),
		ones && op == ir.OpAnd, constant.Imm == 1 && op == ir.OpMul:
		return x
	case zero && (op == ir.OpAnd || op == ir.OpMul), ones && op == ir.OpOr:
		return constant
	}
	return nil
}
