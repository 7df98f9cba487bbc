package irgen

import (
	"math"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// builder adds folding, jumps and the arithmetic of OpenCL C's types to an ir.Builder. It knows no syntax tree.
type builder struct {
	*ir.Builder
	linker *linker     // nil while folding constants
	isCold bool        // within an arm that __builtin_expect says is not taken
	free   []*ir.Value // what values hands out next
}

// checkSize ends the compilation once the program has too many operations.
func (b *builder) checkSize() {
	k := b.linker
	if k == nil {
		return
	}
	if b.At.IsKnown() {
		k.at = b.At
	}
	if k.values+b.NumValues()+b.NumBlocks() > diag.MaxValues {
		k.Fatalf(k.at, "the program is too large: it has more than %d operations; use loops, or split it", diag.MaxValues)
	}
}

// values returns room for n values.
func (b *builder) values(n int) []*ir.Value {
	if len(b.free) < n {
		b.free = make([]*ir.Value, n+min(16+b.NumValues(), 256))
	}
	values := b.free[:n:n]
	b.free = b.free[n:]
	return values
}

func (b *builder) repeat(v *ir.Value, n int) []*ir.Value {
	values := b.values(n)
	for i := range values {
		values[i] = v
	}
	return values
}

func (b *builder) one(v *ir.Value) []*ir.Value { return b.repeat(v, 1) }

func (b *builder) uninitialized(t ir.Type, name string) *ir.Value {
	v := b.Emit(ir.OpUninit, t)
	v.Aux = name
	return v
}

// pick gives the components that lanes lists. One that values lacks is a zero of type t.
func (b *builder) pick(values []*ir.Value, lanes []uint8, t ir.Type) []*ir.Value {
	picked := b.values(len(lanes))
	for i, lane := range lanes {
		if int(lane) < len(values) {
			picked[i] = values[lane]
		} else {
			picked[i] = b.Const(t, 0)
		}
	}
	return picked
}

func (b *builder) pickLane(values []*ir.Value, index *ir.Value) *ir.Value {
	picked := b.Const(values[0].Type, 0)
	for i, v := range values {
		picked = b.selectValue(b.op(ir.OpEq, index, b.Int(ir.I64, int64(i))), v, picked)
	}
	return picked
}

func (b *builder) offset(address *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return address
	}
	return b.Emit(ir.OpPtrAdd, ir.Ptr, address, b.Int(ir.I64, bytes))
}

func (b *builder) step(address, index *ir.Value, size int64) *ir.Value {
	if index.IsConst() {
		return b.offset(address, index.Int()*size)
	}
	if size != 1 {
		index = b.op(ir.OpMul, index, b.Int(ir.I64, size))
	}
	return b.Emit(ir.OpPtrAdd, ir.Ptr, address, index)
}

// NewBlock makes a block, which is cold if the code being generated is.
func (b *builder) NewBlock() *ir.Block {
	block := b.Func.NewBlock()
	block.Cold = b.isCold
	return block
}

func (b *builder) jump(target *ir.Block) {
	b.Block.Pos = b.At
	b.Block.JumpTo(target)
}

func (b *builder) fallInto(target *ir.Block) {
	b.jump(target)
	b.Block = target
}

// jumpAway jumps, and leaves what follows to a block that nothing reaches.
func (b *builder) jumpAway(target *ir.Block) {
	b.jump(target)
	b.Block = b.NewBlock()
}

func (b *builder) branchOn(condition *ir.Value, then, otherwise *ir.Block) {
	switch {
	case !condition.IsConst():
		b.Block.Pos = b.At
		b.Block.BranchTo(condition, then, otherwise)
	case condition.Imm != 0:
		b.jump(then)
	default:
		b.jump(otherwise)
	}
}

func (b *builder) closeLoop(header *ir.Block, pos source.Pos) {
	b.At = pos
	b.jump(header)
	header.Pos = pos
}

// countedLoop runs body for each I64 index below count. It counts in 32 bits where it can, as a kernel's own loop
// would.
func (b *builder) countedLoop(count *ir.Value, body func(index *ir.Value)) {
	pos, t := b.At, types.Ulong
	if count.IsConst() && count.Imm <= math.MaxInt32 {
		t, count = types.Int, b.Const(ir.I32, count.Imm)
	}
	counter, header, inside, done := b.NewVar("", count.Type), b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Set(counter, b.Int(count.Type, 0))
	b.fallInto(header)
	i := b.Get(counter)
	b.branchOn(b.compare(ast.Lt, t, i, count), inside, done)
	b.Block = inside
	body(b.convertNumber(i, t, types.Long))
	b.Set(counter, b.op(ir.OpAdd, i, b.Int(count.Type, 1)))
	b.closeLoop(header, pos)
	b.Block = done
}
