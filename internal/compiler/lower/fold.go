package lower

import "github.com/kiln/kiln/internal/ir"

// fuse turns a*b+c into one operation where the product and the sum are in one expression, preferring the left
// product, as Clang does. It leaves nothing Fusable.
func fuse(f *ir.Func) {
	isProduct := func(v *ir.Value) bool {
		return v.Op == ir.OpFMul && v.Flags&ir.Fusable != 0 && (!v.Args[0].IsConst() || !v.Args[1].IsConst())
	}
	Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		if v.Flags&ir.Fusable != 0 && (v.Op == ir.OpFAdd || v.Op == ir.OpFSub) {
			signed := func(x *ir.Value) *ir.Value {
				if v.Op == ir.OpFSub {
					return Arith(b, ir.OpFNeg, x)
				}
				return x
			}
			if left, right := v.Args[0], v.Args[1]; isProduct(left) {
				v.SetArgs(left.Args[0], left.Args[1], signed(right))
				v.Op = ir.OpFma
			} else if isProduct(right) {
				v.SetArgs(signed(right.Args[0]), right.Args[1], left)
				v.Op = ir.OpFma
			}
		}
		b.Block.Append(v)
	})
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			v.Flags &^= ir.Fusable
		}
	}
}

func promote(f *ir.Func) {
	ir.PromoteVars(f)
	Fold(f)
}

// Fold works out what is constant, in one walk, and cleans f up. It does just enough for constant indices and
// samplers to be seen as such; the rest is the optimiser's.
func Fold(f *ir.Func) {
	reached := make([]bool, f.NumBlocks())
	reached[f.Entry().ID] = true
	for _, b := range f.Blocks {
		// A block that only a later one leads to cannot be told from a dead one yet, and is merely not folded.
		if !reached[b.ID] {
			continue
		}
		for _, v := range b.Values {
			for i, arg := range v.Args {
				v.Args[i] = arg.Resolve()
			}
			if simpler := folded(f, v); simpler != nil {
				v.ReplaceWith(simpler)
			}
		}
		if b.Cond != nil && b.Cond.Resolve().IsConst() {
			b.TakeOnly(int(1 - b.Cond.Resolve().Imm))
		}
		for _, s := range b.Succs {
			reached[s.ID] = true
		}
	}
	f.Cleanup()
	if ir.RemoveTrivialPhis(f) {
		f.Cleanup()
	}
}

func folded(f *ir.Func, v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpPhi:
		return v.OnlyInput()
	case ir.OpFault:
		if v.Args[0].IsConst() && v.Args[0].Imm == 0 {
			return v.Args[0]
		}
		return nil
	}
	return simplified(f, v.Op, v.Type, v.Args)
}

// simplified returns a value that already is op of args, or nil.
func simplified(f *ir.Func, op ir.Op, t ir.Type, args []*ir.Value) *ir.Value {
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
