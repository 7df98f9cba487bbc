package simt

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// thread is the thread's number in its block.
func (l *lowering) thread(b *ir.Builder) *ir.Value {
	number := b.Int(ir.I32, 0)
	for d := 2; d >= 0; d-- {
		if l.Threads[d] > 1 {
			number = b.Op(ir.OpAdd, build.ArithImm(b, ir.OpMul, number, int64(l.Threads[d])),
				b.EmitImm(ir.OpThreadID, ir.I32, uint64(d)))
		}
	}
	return number
}

func (l *lowering) localID(b *ir.Builder, d int) *ir.Value {
	switch {
	case l.Block[d] == 1:
		return b.Int(ir.I32, 0)
	case !l.Flat:
		return b.EmitImm(ir.OpThreadID, ir.I32, uint64(d))
	}
	id := l.thread(b)
	for _, size := range l.Block[:d] {
		id = build.ArithImm(b, ir.OpDivU, id, int64(size))
	}
	return build.ArithImm(b, ir.OpRemU, id, int64(l.Block[d]))
}

// idType is the type in which ids are worked out.
func (l *lowering) idType() ir.Type {
	if l.Facts.Narrow {
		return ir.I32
	}
	return ir.I64
}

func (l *lowering) blockID(b *ir.Builder, d int) *ir.Value {
	t := l.idType()
	if size, known := l.Facts.Input(ir.InputGlobalSize, d); known && uint64(size) <= uint64(l.Block[d]) {
		return b.Int(t, 0)
	}
	id := b.Op(ir.OpAdd, build.Resize(b, t, b.EmitImm(ir.OpBlockID, ir.I32, uint64(d))),
		build.Resize(b, t, l.setting(b, SettingFirstBlock+8*d)))
	if l.coarsening[d] > 1 {
		id = b.Op(ir.OpAdd, build.ArithImm(b, ir.OpMul, id, int64(l.coarsening[d])), build.Resize(b, t, b.Get(l.copy)))
	}
	return id
}

// coordinate is the global id without its offset.
func (l *lowering) coordinate(b *ir.Builder, d int) *ir.Value {
	return b.Op(ir.OpAdd, build.ArithImm(b, ir.OpMul, l.blockID(b, d), int64(l.Block[d])),
		build.Resize(b, l.idType(), l.localID(b, d)))
}

// groupPart is a work-item's id in its group, or its group's id.
func (l *lowering) groupPart(b *ir.Builder, op ir.Op, d int) *ir.Value {
	size := build.Resize(b, l.idType(), l.input(b, ir.InputLocalSize, d))
	switch isBlock := size.Is(uint64(l.Block[d])); {
	case isBlock && op == ir.OpLocalID:
		return l.localID(b, d)
	case isBlock:
		return l.blockID(b, d)
	case op == ir.OpLocalID:
		return b.Op(ir.OpRemU, l.coordinate(b, d), size)
	}
	return b.Op(ir.OpDivU, l.coordinate(b, d), size)
}

// position is the work-item's linear number in the range, an I64.
func (l *lowering) position(b *ir.Builder) *ir.Value {
	number := b.Int(ir.I64, 0)
	for d := 2; d >= 0; d-- {
		number = b.Op(ir.OpAdd, b.Op(ir.OpMul, number, l.input(b, ir.InputGlobalSize, d)),
			build.Resize(b, ir.I64, l.coordinate(b, d)))
	}
	return number
}

// lowerIDs works ids out from the hardware's, and ends the threads that lie past the range.
//
//	f(get_global_id(0));
//	=>
//	i = block*256 + thread; if (i < n) f(i);
func (l *lowering) lowerIDs() {
	l.planBlocks()
	l.planCoarsening()
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		switch d := int(v.Imm); v.Op {
		case ir.OpLocalID, ir.OpGroupID:
			v.ReplaceWith(build.Resize(b, v.Type, l.groupPart(b, v.Op, d)))
		case ir.OpGlobalID:
			offset := build.Resize(b, l.idType(), l.input(b, ir.InputGlobalOffset, d))
			v.ReplaceWith(build.Resize(b, v.Type, b.Op(ir.OpAdd, l.coordinate(b, d), offset)))
		}
		b.Block.Append(v)
	})
	l.Func.Cleanup()
	if l.Grouped {
		return
	}
	b := ir.NewBuilder(l.Func.Entry())
	body, exit, inside := b.Block.SplitAt(0), b.NewBlock(), b.Bool(true)
	for d, step := range l.Block {
		if size := l.input(b, ir.InputGlobalSize, d); step > 1 && (!size.IsConst() || size.Imm%uint64(step) != 0) {
			inside = b.Op(ir.OpAnd, inside, b.Op(ir.OpLtU, l.coordinate(b, d), build.Resize(b, l.idType(), size)))
		}
	}
	b.Block.BranchTo(inside, body, exit)
	exit.ReturnWith()
}
