package opt

// Collectives out of local memory, for sub-groups of any shape under any conditions.
//
// A sub-group's work-items meet in turns. Each posts a message with the rank of its collective, and waits for those of
// all the others. Those with the lowest rank go on, and the rest post again. They also meet before a barrier or a
// return, with a rank above all others, so nobody waits for a work-item that is waiting elsewhere. Each has two words
// for its messages, so that one can be read while the next is posted. There is one copy of the code for meeting, which
// a work-item leaves by its resume point.

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A message's low half is a number. Its high half is a rank, under the last two bits of the turn.
const (
	turnShift    = 30
	rankReturned = 1<<turnShift - 1 // this message serves for every later turn
	rankLeaving  = rankReturned - 1
)

// Waiting is what a work-item must do while it waits for another of its group.
type Waiting struct {
	Yields bool // or else the other might never run
	Fences bool // or else it might not see what the other wrote before a sub-group's barrier
}

type emulation struct {
	*ir.Builder
	Waiting
	size, items int64 // of a full sub-group, and of the group
	group       [3]int
	messages    *ir.Access
	resumes     []*ir.Block // the kernel's start, and then what follows each meeting

	turn, rank, number, ballot, resume int // variables
}

// EmulateCollectives replaces the collectives of a kernel whose groups have a known size.
func EmulateCollectives(u *pass.Unit, group [3]int, waiting Waiting) {
	f, items := u.Func, int64(group[0]*group[1]*group[2])
	ranks := RankCollectives(f)
	messages := &ir.Object{Name: "sub-groups", Space: ir.Local, Size: 2 * 8 * items, Align: 8, IsShadow: true}
	e := &emulation{Waiting: waiting, size: int64(SubGroupSize(f)), items: items, group: group,
		messages: &ir.Access{Align: 8, Object: messages}, resumes: []*ir.Block{nil}}
	e.turn, e.rank, e.number = f.NewVar("turn", ir.I32), f.NewVar("rank", ir.I32), f.NewVar("number", ir.I32)
	e.ballot, e.resume = f.NewVar("ballot", ir.I32), f.NewVar("resume", ir.I32)
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		e.Builder = b
		switch rank, zero := int64(ranks[v]), b.Int(ir.I32, 0); v.Op {
		case ir.OpSubGroupShuffle:
			v.ReplaceWith(e.shuffle(rank, v.Args[0], v.Args[1]))
		case ir.OpSubGroupBallot:
			v.ReplaceWith(e.meet(rank, e.Op(ir.OpSelect, v.Args[0], e.Int(ir.I32, 1), zero)))
		case ir.OpSubGroupBarrier:
			e.fence(v.Args[0])
			e.meet(rank, zero)
			e.fence(v.Args[0])
		case ir.OpBarrier:
			e.meet(rankLeaving, zero)
			fallthrough
		default:
			b.Block.Append(v)
		}
	})
	for _, block := range f.Blocks {
		if block.Kind == ir.Return {
			e.finish(block)
			break // Ranking has left only one.
		}
	}
	f.Cleanup()
	build.DemoteAll(f)
	e.connect(f)
	MakeReducible(f)
	ir.PromoteVars(f)
	f.Cleanup()
	Tidy(f)
	u.Invalidate()
}

// connect clears the messages before the kernel's own code, and leads each meeting through the code that they share.
func (e *emulation) connect(f *ir.Func) {
	dispatch, meeting := f.NewBlock(), f.NewBlock()
	for _, rest := range e.resumes[1:] {
		before := rest.Preds[0]
		rest.Preds = nil
		before.JumpTo(meeting)
	}
	e.Builder = ir.NewBuilder(f.Entry())
	e.resumes[0] = e.Block.SplitAt(0)
	e.Set(e.turn, e.Int(ir.I32, 0))
	e.Set(e.resume, e.Int(ir.I32, 0))
	e.postForGood(0)
	e.Emit(ir.OpBarrier, ir.Void, e.Int(ir.I32, ir.FenceLocal)).Aux = &ir.Site{Kind: check.BarrierDivergence}
	e.Block.JumpTo(dispatch)
	e.Block = dispatch
	build.Dispatch(e.Builder, e.Get(e.resume), e.resumes, nil)
	e.Block = meeting
	e.takeTurns()
	e.Block.JumpTo(dispatch)
}

func (e *emulation) finish(exit *ir.Block) {
	e.Builder = ir.NewBuilder(exit)
	e.meet(rankLeaving, e.Int(ir.I32, 0))
	e.postForGood(rankReturned)
	e.Block.ReturnWith()
}

func (e *emulation) with(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return build.ArithImm(e.Builder, op, x, n)
}

func (e *emulation) low(x *ir.Value) *ir.Value  { return build.Resize(e.Builder, ir.I32, x) }
func (e *emulation) high(x *ir.Value) *ir.Value { return e.low(e.with(ir.OpShrU, x, 32)) }

func (e *emulation) join(high, low *ir.Value) *ir.Value {
	high, low = build.Resize(e.Builder, ir.I64, high), build.Resize(e.Builder, ir.I64, low)
	return e.Op(ir.OpOr, e.with(ir.OpShl, high, 32), low)
}

// item is the work-item's number in its group.
func (e *emulation) item() *ir.Value {
	number := e.Int(ir.I32, 0)
	for d := 2; d >= 0; d-- {
		if e.group[d] > 1 {
			id := e.low(e.EmitImm(ir.OpLocalID, ir.I64, uint64(d)))
			number = e.Op(ir.OpAdd, e.with(ir.OpMul, number, int64(e.group[d])), id)
		}
	}
	return number
}

// first is the number of the sub-group's first work-item.
func (e *emulation) first() *ir.Value { return e.with(ir.OpAnd, e.item(), -e.size) }

// count is how many work-items the sub-group has.
func (e *emulation) count() *ir.Value {
	return e.with(ir.OpMinU, e.Op(ir.OpSub, e.Int(ir.I32, e.items), e.first()), e.size)
}

func (e *emulation) offset(turn, item *ir.Value) *ir.Value {
	index := e.Op(ir.OpAdd, e.with(ir.OpMul, e.with(ir.OpAnd, turn, 1), e.items), item)
	return build.Resize(e.Builder, ir.I64, e.with(ir.OpMul, index, 8))
}

func (e *emulation) post(turn, message *ir.Value) {
	e.Store(ir.MemI64, e.offset(turn, e.item()), []*ir.Value{message}, e.messages, ir.Volatile)
}

// postForGood puts a rank in both words.
func (e *emulation) postForGood(rank int64) {
	for turn := range int64(2) {
		e.post(e.Int(ir.I32, turn), e.Int(ir.I64, rank<<32))
	}
}

// read gives a lane's message in the word of this turn.
func (e *emulation) read(lane *ir.Value) (message, rank *ir.Value) {
	item := e.with(ir.OpMinU, e.Op(ir.OpAdd, e.first(), lane), e.items-1)
	message = e.Load(ir.MemI64, 1, e.offset(e.Get(e.turn), item), e.messages, ir.Volatile)[0]
	return message, e.with(ir.OpAnd, e.high(message), rankReturned)
}

func (e *emulation) fence(flags *ir.Value) {
	if e.Fences && !flags.Is(0) {
		e.Fence(ir.Fence{Order: ir.AcquireRelease, Scope: ir.GroupScope, Flags: ir.FenceLocal | ir.FenceGlobal})
	}
}

// meet posts an I32 until its rank is the lowest. It returns a ballot of the lanes that posted 1 with the same rank.
func (e *emulation) meet(rank int64, x *ir.Value) *ir.Value {
	e.Set(e.rank, e.Int(ir.I32, rank))
	e.Set(e.number, x)
	e.Set(e.resume, e.Int(ir.I32, int64(len(e.resumes))))
	rest := build.NewBlock(e.Builder)
	e.Block.JumpTo(rest) // until connect changes it
	e.Block, e.resumes = rest, append(e.resumes, rest)
	return e.Get(e.ballot)
}

// takeTurns appends the code that meetings share.
func (e *emulation) takeTurns() {
	lane, isEarly, zero := e.NewVar("lane", ir.I32), e.NewVar("early", ir.Bool), e.Int(ir.I32, 0)
	e.repeat(func() *ir.Value {
		turn, rank := e.with(ir.OpAdd, e.Get(e.turn), 1), e.Get(e.rank)
		e.Set(e.turn, turn)
		e.Set(lane, zero)
		e.Set(e.ballot, zero)
		e.Set(isEarly, e.Bool(false))
		e.post(turn, e.join(e.Op(ir.OpOr, e.with(ir.OpShl, turn, turnShift), rank), e.Get(e.number)))
		e.repeat(func() *ir.Value {
			message, other := e.read(e.Get(lane))
			isFresh := e.Op(ir.OpEq, e.with(ir.OpShrU, e.high(message), turnShift), e.with(ir.OpAnd, turn, 3))
			isFresh = e.Op(ir.OpOr, isFresh, e.with(ir.OpEq, other, rankReturned))
			e.Set(isEarly, e.Op(ir.OpOr, e.Get(isEarly), e.Op(ir.OpAnd, isFresh, e.Op(ir.OpLtU, other, rank))))
			vote := e.Op(ir.OpSelect, e.Op(ir.OpAnd, isFresh, e.Op(ir.OpEq, other, rank)), e.low(message), zero)
			e.Set(e.ballot, e.Op(ir.OpOr, e.Get(e.ballot), e.Op(ir.OpShl, vote, e.Get(lane))))
			e.Set(lane, e.Op(ir.OpSelect, isFresh, e.with(ir.OpAdd, e.Get(lane), 1), e.Get(lane)))
			if e.Yields {
				build.If(e.Builder, e.Op(ir.OpNot, isFresh), false, func() { e.Emit(ir.OpYield, ir.Void) })
			}
			return e.Op(ir.OpLtU, e.Get(lane), e.count())
		})
		return e.Get(isEarly)
	})
}

// repeat appends a loop that runs a body until it gives false.
func (e *emulation) repeat(body func() *ir.Value) {
	head, done := build.NewBlock(e.Builder), build.NewBlock(e.Builder)
	e.Block.JumpTo(head)
	e.Block = head
	again := body()
	e.Block.BranchTo(again, head, done)
	e.Block = done
}

func (e *emulation) shuffle(rank int64, x, lane *ir.Value) *ir.Value {
	b := e.Builder
	if x.Type.Bytes() == 8 {
		bits := build.Bitcast(b, ir.I64, x)
		return build.Bitcast(b, x.Type, e.join(e.shuffle(rank, e.high(bits), lane), e.shuffle(rank, e.low(bits), lane)))
	}
	e.meet(rank, build.Bitcast(b, ir.I32, x))
	lane = e.with(ir.OpAnd, lane, e.size-1)
	message, other := e.read(lane)
	isPresent := e.Op(ir.OpAnd, e.with(ir.OpEq, other, rank), e.Op(ir.OpLtU, lane, e.count()))
	return build.Bitcast(b, x.Type, e.Op(ir.OpSelect, isPresent, e.low(message), e.Int(ir.I32, 0)))
}
