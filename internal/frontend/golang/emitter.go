package golang

import (
	"go/types"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxValues bounds a kernel once its Go functions are inlined.
const maxValues = 1 << 20

// emitter appends operations to a kernel's function. It knows numbers, and nothing of Go's memory or calls.
type emitter struct {
	*compiler
	*ir.Builder
	tagged []types.Type // the types that interface values hold

	isGivenGenerator bool // the arguments lead to a rand.Rand
}

func (e *emitter) refuse(remedy, format string, args ...any) { e.fail(e.At, remedy, format, args...) }

func (e *emitter) checkSize() {
	if e.NumValues()+e.NumBlocks() > maxValues {
		e.refuse("use loops in place of repeated calls, or split the kernel",
			"the kernel has more than %d operations once its calls are inlined", maxValues)
	}
}

func (e *emitter) newBlock() *ir.Block {
	b := e.NewBlock()
	b.Pos = e.At
	return b
}

func (e *emitter) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return build.Arith(e.Builder, op, args...)
}

func (e *emitter) imm(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return build.ArithImm(e.Builder, op, x, n)
}

func (e *emitter) cast(op ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	return build.Convert(e.Builder, op, t, x)
}

func (e *emitter) int(n int64) *ir.Value { return e.Int(ir.I64, n) }

// repeat emits a loop over the I64 values below count.
func (e *emitter) repeat(count *ir.Value, body func(i *ir.Value)) {
	e.stride(e.int(0), count, e.int(1), body)
}

// stride emits the loop for i := first; i < count; i += step.
func (e *emitter) stride(first, count, step *ir.Value, body func(i *ir.Value)) {
	counter, head, inside, after := e.NewVar("", ir.I64), e.newBlock(), e.newBlock(), e.newBlock()
	e.Set(counter, first)
	e.Block.JumpTo(head)
	e.Block = head
	i := e.Get(counter)
	head.BranchTo(e.op(ir.OpLtS, i, count), inside, after)
	e.Block = inside
	body(i)
	e.Set(counter, e.op(ir.OpAdd, i, step))
	e.Block.JumpTo(head)
	e.Block = after
}

// require ends the work-item with a fault unless a condition holds.
func (e *emitter) require(holds *ir.Value, kind, note string, details ...*ir.Value) {
	if holds == e.Bool(true) {
		return
	}
	passed, failed := e.newBlock(), e.newBlock()
	e.Block.BranchTo(holds, passed, failed)
	e.Block = failed
	e.end(kind, note, details...)
	e.Block = passed
}

func (e *emitter) end(kind, note string, details ...*ir.Value) {
	build.Fault(e.Builder, e.Bool(true), &ir.Site{Kind: kind, Pos: e.At, Note: note}, details...)
	e.Block.Cold = e.Block != e.Entry()
	e.Block.ReturnWith()
}

func (e *emitter) requireIndex(index, length *ir.Value, name string) {
	e.require(e.op(ir.OpLtU, index, length), check.IndexRange, name, index, length)
}

func (e *emitter) addressBits(p *value) *ir.Value {
	if p.x.IsConst() {
		return e.int(0)
	}
	return e.Emit(ir.OpPtrToInt, ir.I64, p.x)
}

func (e *emitter) nonNil(p *value) *value {
	if p.target == nil && !p.nonNil {
		e.require(e.imm(ir.OpNe, e.addressBits(p), 0), check.NilPointer, p.name)
	}
	return p
}
