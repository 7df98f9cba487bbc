package simt

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// lowerCollectives leaves barriers, ballots and 32-bit shuffles of whole sub-groups, if the language has those.
// Otherwise sub-groups trade values through local memory, between barriers, if all those of a group keep in step.
// Collectives that are not proved to be reached in step get their ranks, for lowerBarriers to emulate them.
//
//	y = shuffle(x, j);
//	=>
//	slots[id] = x; barrier(); y = slots[first + j]; barrier();
func (l *lowering) lowerCollectives() {
	size := opt.SubGroupSize(l.Func)
	if size == 0 {
		return
	}
	s := subGroup{size: int64(size), items: int64(l.blockSize()), block: l.Block}
	inStep := l.Kernel.Fitted || l.keepInStep(s)
	if inStep && !l.Shuffles {
		s.slots = &ir.Object{Name: "collectives", Space: ir.Local, Size: 4 * ((s.items + s.size - 1) &^ (s.size - 1))}
		l.tradingSite = &ir.Site{Kind: check.BarrierDivergence}
		s.site = l.tradingSite
	}
	s.narrow(l.Func)
	l.Invalidate()
	if inStep {
		return
	}
	// A thread that waits at a rendezvous would never come to the hardware's collective.
	l.tradesAtRendezvous = !l.Shuffles || !l.barriersAreConvergent()
	for v, number := range opt.RankCollectives(l.Func) {
		v.Aux, l.ranks = rank(number), l.ranks+1
	}
	l.Invalidate()
}

// narrow leaves only the collectives that the hardware might have, or none if there are slots.
func (s subGroup) narrow(f *ir.Func) {
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		s.Builder = b
		switch {
		case v.Op == ir.OpSubGroupShuffle:
			x := s.shuffle(v.Args[0], v.Args[1])
			if s.items%s.size != 0 {
				x = s.Op(ir.OpSelect, s.Op(ir.OpLtU, s.with(ir.OpAnd, v.Args[1], s.size-1), s.count()), x, s.Const(x.Type, 0))
			}
			v.ReplaceWith(x)
		case v.Op == ir.OpSubGroupBallot:
			v.ReplaceWith(s.ballot(v.Args[0]))
		case v.Op == ir.OpSubGroupPartition:
			v.ReplaceWith(s.partition(v.Args[0], v.Args[1]))
		case v.Op == ir.OpSubGroupBarrier && s.slots != nil:
			s.meet()
			return
		}
		b.Block.Append(v)
	})
	f.Cleanup()
	opt.Tidy(f)
}

// keepInStep reports whether all the threads that must do so reach each collective together.
func (l *lowering) keepInStep(s subGroup) bool {
	box, fits := analysis.SubGroupBox(int(s.size), l.Block)
	if l.blockSize() == l.Block[0] {
		box, fits = [3]int{int(s.size), 1, 1}, true
	}
	if !fits || !l.Shuffles {
		box = l.Block
	}
	if opt.FindConvergence(l.Unit, box) != opt.InStep {
		return false
	}
	if s.items%s.size == 0 {
		opt.AssumeInStep(l.Unit)
	}
	return true
}

// subGroup builds collectives.
type subGroup struct {
	*ir.Builder
	size, items int64 // of a full sub-group, and of the group
	block       [3]int
	slots       *ir.Object // a word for each thread of the block; nil if the hardware has collectives
	site        *ir.Site   // of the barriers around those
}

func (s subGroup) with(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return build.ArithImm(s.Builder, op, x, n)
}

// number is the thread's in its group.
func (s subGroup) number() *ir.Value {
	number := s.Int(ir.I32, 0)
	for d := 2; d >= 0; d-- {
		number = s.Op(ir.OpAdd, s.with(ir.OpMul, number, int64(s.block[d])), s.EmitImm(ir.OpLocalID, ir.I32, uint64(d)))
	}
	return number
}

func (s subGroup) lane() *ir.Value { return s.with(ir.OpAnd, s.number(), s.size-1) }

// first is the number of the sub-group's first thread.
func (s subGroup) first() *ir.Value { return s.with(ir.OpAnd, s.number(), -s.size) }

// count is how many threads the sub-group has.
func (s subGroup) count() *ir.Value {
	return s.with(ir.OpMinU, s.Op(ir.OpSub, s.Int(ir.I32, s.items), s.first()), s.size)
}

// slot is the offset of a lane's word.
func (s subGroup) slot(lane *ir.Value) *ir.Value {
	thread := s.Op(ir.OpAdd, s.first(), s.with(ir.OpAnd, lane, s.size-1))
	return build.Resize(s.Builder, ir.I64, s.with(ir.OpMul, thread, 4))
}

func (s subGroup) meet() {
	const bothFences = 3
	s.Emit(ir.OpBarrier, ir.Void, s.Int(ir.I32, bothFences)).Aux = s.site
}

func (s subGroup) shuffle(x, lane *ir.Value) *ir.Value {
	switch {
	case x.Type.Bytes() == 8:
		bits := build.Bitcast(s.Builder, ir.I64, x)
		low := func(x *ir.Value) *ir.Value {
			return build.Resize(s.Builder, ir.I64, s.shuffle(build.Resize(s.Builder, ir.I32, x), lane))
		}
		high := s.with(ir.OpShl, low(s.with(ir.OpShrU, bits, 32)), 32)
		return build.Bitcast(s.Builder, x.Type, s.Op(ir.OpOr, low(bits), high))
	case s.slots == nil:
		return s.EmitImm(ir.OpSubGroupShuffle, x.Type, uint64(s.size), x, lane)
	}
	store(s.Builder, s.slots, ir.MemI32, s.slot(s.lane()), build.Bitcast(s.Builder, ir.I32, x), 0)
	return build.Bitcast(s.Builder, x.Type, s.collect(lane))
}

// collect reads a lane's word once all have been written, and waits until all have been read.
func (s subGroup) collect(lane *ir.Value) *ir.Value {
	s.meet()
	word := load(s.Builder, s.slots, ir.MemI32, s.slot(lane), 0)
	s.meet()
	return word
}

func (s subGroup) ballot(holds *ir.Value) *ir.Value {
	if s.slots == nil {
		return s.EmitImm(ir.OpSubGroupBallot, ir.I32, uint64(s.size), holds)
	}
	zero := s.Int(ir.I32, 0)
	store(s.Builder, s.slots, ir.MemI32, s.slot(s.lane()), zero, 0)
	s.meet()
	bit := s.Op(ir.OpSelect, holds, s.Op(ir.OpShl, s.Int(ir.I32, 1), s.lane()), zero)
	atomic(s.Builder, s.slots, ir.AtomicOr, s.slot(zero), bit)
	return s.collect(zero)
}

// partition has each lane search the ballot of its side for its source: the last lane that has no more of that side
// before it than the lane itself has.
func (s subGroup) partition(x, holds *ir.Value) *ir.Value {
	front, source := s.ballot(holds), s.Int(ir.I32, 0)
	count := s.Op(ir.OpPopcount, front)
	inFront := s.Op(ir.OpLtU, s.lane(), count)
	side := s.Op(ir.OpSelect, inFront, front, s.Op(ir.OpNot, front))
	rank := s.Op(ir.OpSelect, inFront, s.lane(), s.Op(ir.OpSub, s.lane(), count))
	for step := s.size / 2; step > 0; step /= 2 {
		next := s.with(ir.OpAdd, source, step)
		before := s.Op(ir.OpPopcount, s.Op(ir.OpShl, side, s.Op(ir.OpSub, s.Int(ir.I32, 32), next)))
		source = s.Op(ir.OpSelect, s.Op(ir.OpLeU, before, rank), next, source)
	}
	return s.shuffle(x, source)
}
