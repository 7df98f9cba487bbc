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
			number = b.Op(ir.OpAdd, build.ArithImm(b, ir.OpMul, number, int64(l.Threads[d])), b.EmitImm(ir.OpThreadID, ir.I32, uint64(d)))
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
	id := b.Op(ir.OpAdd, build.Resize(b, t, b.EmitImm(ir.OpBlockID, ir.I32, uint64(d))), build.Resize(b, t, l.setting(b, SettingFirstBlock+8*d)))
	if l.Turns[d] > 1 {
		id = b.Op(ir.OpAdd, build.ArithImm(b, ir.OpMul, id, int64(l.Turns[d])), build.Resize(b, t, b.Get(l.turn)))
	}
	return id
}

// coordinate is the global id without its offset.
func (l *lowering) coordinate(b *ir.Builder, d int) *ir.Value {
	return b.Op(ir.OpAdd, build.ArithImm(b, ir.OpMul, l.blockID(b, d), int64(l.Block[d])), build.Resize(b, l.idType(), l.localID(b, d)))
}

// position is the work-item's linear number in the range, an I64.
func (l *lowering) position(b *ir.Builder) *ir.Value {
	number := b.Int(ir.I64, 0)
	for d := 2; d >= 0; d-- {
		number = b.Op(ir.OpAdd, b.Op(ir.OpMul, number, l.input(b, ir.InputGlobalSize, d)), build.Resize(b, ir.I64, l.coordinate(b, d)))
	}
	return number
}

// lowerIDs works ids out from the hardware's, and sends home the threads that lie past the range.
func (l *lowering) lowerIDs() {
	l.planTurns()
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		switch d := int(v.Imm); {
		case v.Op == ir.OpLocalID:
			v.ReplaceWith(build.Resize(b, v.Type, l.localID(b, d)))
		case v.Op == ir.OpGroupID:
			v.ReplaceWith(build.Resize(b, v.Type, l.blockID(b, d)))
		case v.Op == ir.OpGlobalID:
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
	body, home, inside := b.Block.SplitAt(0), b.NewBlock(), b.Bool(true)
	for d, step := range l.Block {
		if size := l.input(b, ir.InputGlobalSize, d); step > 1 && (!size.IsConst() || size.Imm%uint64(step) != 0) {
			inside = b.Op(ir.OpAnd, inside, b.Op(ir.OpLtU, l.coordinate(b, d), build.Resize(b, l.idType(), size)))
		}
	}
	b.Block.BranchTo(inside, body, home)
	home.ReturnWith()
}

// planTurns has each thread of a large launch of a short kernel serve several blocks. The hardware starts blocks no
// faster than such a kernel ends them, and the loads of all the turns can be in flight together.
func (l *lowering) planTurns() {
	const turns, shortWork = 4, 160
	l.Turns, l.turn = [3]int{1, 1, 1}, l.Func.NewVar("turn", ir.I32)
	if l.Grouped || l.MaxWork > shortWork || !l.Enabled("coarsen") || len(ir.FindLoops(l.Func).All) > 0 {
		return
	}
	items, along := int64(1), -1
	for d, step := range l.Block {
		size, known := l.Facts.Input(ir.InputGlobalSize, d)
		if !known {
			return
		}
		if items *= size; along < 0 && size%int64(turns*step) == 0 {
			along = d
		}
	}
	if along >= 0 && items >= 4*turns*l.FullThreads {
		l.Turns[along] = turns
	}
}

// takeTurns repeats the function's code for each of a thread's turns.
func (l *lowering) takeTurns() bool {
	f := l.Func
	f.Cleanup()
	turns, body, ends := max(l.Turns[0], l.Turns[1], l.Turns[2]), f.Blocks, returns(f)
	if turns == 1 {
		return false
	}
	copier, previous := ir.NewCopier(f, f), ends
	var links []func()
	for turn := 1; turn < turns; turn++ {
		copier.Copy(body)
		start, before := f.NewBlock(), previous
		b := ir.NewBuilder(start)
		b.Set(l.turn, b.Int(ir.I32, int64(turn)))
		start.JumpTo(copier.Block(body[0]))
		previous = nil
		for _, end := range ends {
			previous = append(previous, copier.Block(end))
		}
		links = append(links, func() {
			for _, end := range before {
				end.JumpTo(start)
			}
		})
	}
	for _, link := range links { // only now, so that the original was copied with its returns
		link()
	}
	return true
}
