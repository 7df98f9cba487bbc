// Package build makes and reshapes IR: helpers that emit folded arithmetic, branches and loops; the Folder; and the
// normal forms of control flow that passes rely on.
package build

import (
	"github.com/kiln/kiln/internal/ir"
)

// Rewrite rebuilds f's blocks in order, in linear time. It hands each value to each, which appends to the builder
// what is to stand in its place, be that the value itself, and may branch as long as it leaves the builder in an
// open block. The caller cleans up.
func Rewrite(f *ir.Func, each func(b *ir.Builder, v *ir.Value)) {
	b := ir.NewBuilder(f.Entry())
	for _, block := range f.Blocks {
		old := *block
		b.Block, block.Values = block, make([]*ir.Value, 0, len(old.Values))
		block.Library = false
		for _, v := range old.Values {
			b.At = v.Pos
			each(b, v)
		}
		b.Block.Library = old.Library
		if last := b.Block; last != block {
			last.Kind, last.Cond, last.Results, last.Succs, last.Pos = old.Kind, old.Cond, old.Results, old.Succs, old.Pos
			for _, s := range old.Succs {
				s.Preds[s.PredIndex(block)] = last
			}
		}
	}
}

// Arith appends an arithmetic operation, comparison or OpSelect, unless its result is already at hand.
func Arith(b *ir.Builder, op ir.Op, args ...*ir.Value) *ir.Value {
	return Convert(b, op, ir.ResultType(op, args), args...)
}

// Convert is Arith for an operation whose result is of type t.
func Convert(b *ir.Builder, op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	if v := Simplified(b.Func, op, t, args); v != nil {
		return v
	}
	return b.Emit(op, t, args...)
}

// ArithImm is Arith with a constant as the second argument.
func ArithImm(b *ir.Builder, op ir.Op, x *ir.Value, n int64) *ir.Value {
	return Arith(b, op, x, b.Int(x.Type, n))
}

// Resize gives an integer the type t, by dropping high bits or adding zeros.
func Resize(b *ir.Builder, t ir.Type, x *ir.Value) *ir.Value {
	switch x.Type {
	case t:
		return x
	case ir.I32:
		return Convert(b, ir.OpZExt, t, x)
	}
	return Convert(b, ir.OpTrunc, t, x)
}

// Bitcast gives x's bits a type of the same size, which may be their own.
func Bitcast(b *ir.Builder, t ir.Type, x *ir.Value) *ir.Value {
	if x.Type == t {
		return x
	}
	return Convert(b, ir.OpBitcast, t, x)
}

// Fault appends an OpFault, unless its condition is plainly false.
func Fault(b *ir.Builder, cond *ir.Value, site *ir.Site, details ...*ir.Value) {
	if !cond.IsConst() || cond.Imm != 0 {
		b.Emit(ir.OpFault, ir.Void, append([]*ir.Value{cond}, details...)...).Aux = site
	}
}

// If appends code that runs only if cond holds. toReport says that the code deals with a fault, so it is rarely
// run and the branch is not the kernel's own.
func If(b *ir.Builder, cond *ir.Value, toReport bool, then func()) {
	if cond.IsConst() {
		if cond.Imm != 0 {
			then()
		}
		return
	}
	inside, after := NewBlock(b), NewBlock(b)
	inside.Cold, b.Block.Library = inside.Cold || toReport, toReport
	b.Block.BranchTo(cond, inside, after)
	b.Block = inside
	then()
	b.Block.JumpTo(after)
	b.Block = after
}

// NewBlock adds an open block that is as cold as the builder's own, and has its position.
func NewBlock(b *ir.Builder) *ir.Block {
	block := b.NewBlock()
	block.Cold, block.Pos = b.Block.Cold, b.At
	return block
}

// Loop appends a loop that runs body for the I32 values 0, step, 2*step ... below limit.
func Loop(b *ir.Builder, limit, step *ir.Value, body func(i *ir.Value)) {
	before, head, inside, after := b.Block, NewBlock(b), NewBlock(b), NewBlock(b)
	before.JumpTo(head)
	b.Block = head
	i := b.Emit(ir.OpPhi, ir.I32, b.Int(ir.I32, 0))
	head.BranchTo(b.Op(ir.OpLtS, i, limit), inside, after)
	b.Block = inside
	body(i)
	i.Args = append(i.Args, b.Op(ir.OpAdd, i, step))
	b.Block.JumpTo(head)
	b.Block = after
}

// Meet appends a barrier that a check needs. It has no fence, so it hides none of the kernel's races.
func Meet(b *ir.Builder, site *ir.Site) { b.Emit(ir.OpBarrier, ir.Void, b.Int(ir.I32, 0)).Aux = site }

// LocalNumber appends the work-item's linear number in its group, an I32.
func LocalNumber(b *ir.Builder) *ir.Value {
	number := b.Int(ir.I32, 0)
	for d := 2; d >= 0; d-- {
		number = Arith(b, ir.OpMul, number,
			Resize(b, ir.I32, b.Input(ir.I64, ir.Input{Kind: ir.InputLocalSize, Index: uint16(d)})))
		number = Arith(b, ir.OpAdd, number, Resize(b, ir.I32, b.EmitImm(ir.OpLocalID, ir.I64, uint64(d))))
	}
	return number
}

// Dispatch ends b's block with branches to the target whose key equals key, or else to the last.
// Without keys, they count from 0.
func Dispatch(b *ir.Builder, key *ir.Value, targets []*ir.Block, keys []int) {
	last := len(targets) - 1
	for i, target := range targets[:last] {
		if keys != nil {
			i = keys[i]
		}
		rest := b.NewBlock()
		rest.Pos = b.Block.Pos
		b.Block.BranchTo(b.Op(ir.OpEq, key, b.Int(ir.I32, int64(i))), target, rest)
		b.Block = rest
	}
	b.Block.JumpTo(targets[last])
}

// LinearID appends a work-item's number in its group or its launch, from its ids and the matching sizes.
func LinearID(b *ir.Builder, ids ir.Op, size ir.InputKind) *ir.Value {
	linear := b.Int(ir.I64, 0)
	for _, dim := range []uint16{2, 1, 0} {
		id := b.EmitImm(ids, ir.I64, uint64(dim))
		if ids == ir.OpGlobalID {
			id = Arith(b, ir.OpSub, id, b.Input(ir.I64, ir.Input{Kind: ir.InputGlobalOffset, Index: dim}))
		}
		linear = Arith(b, ir.OpAdd, Arith(b, ir.OpMul, linear, b.Input(ir.I64, ir.Input{Kind: size, Index: dim})), id)
	}
	return linear
}
