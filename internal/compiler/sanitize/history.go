package sanitize

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

// A release orders the accesses before it before those after an acquire that sees it. Vector clocks would tell exactly
// which, but a launch has too many work-items for them. So each work-item has one Lamport clock, which goes into its
// tags, and a summary of the accesses that it has acquired. The summary covers all of those and perhaps more, so it can
// hide a race, but never makes one up.

// summary is a set of accesses, as I32 words: those before a time by the work-items of a set, and, in a kernel with
// barriers, those before a time by the groups of a set. The sets are Bloom filters.
type summary []*ir.Value

// The words of a summary.
const (
	itemTime = iota
	itemSet
	groupTime
	groupSet
	summaryWords
)

// joining is how a word takes in another: times are at even places, and sets at odd ones.
func joining(word int) ir.AtomicKind { return [...]ir.AtomicKind{ir.AtomicMaxU, ir.AtomicOr}[word%2] }

// summaryVar is the variables that hold a summary.
type summaryVar []int

func (vars summaryVar) get(b *ir.Builder) summary { return lists.Map(vars, b.Get) }

func (vars summaryVar) join(b *ir.Builder, other summary) {
	for i, variable := range vars {
		b.Set(variable, build.Arith(b, joining(i).Op(), b.Get(variable), other[i]))
	}
}

// history follows the order of one work-item's accesses to one space. OpenCL keeps the spaces' orders apart.
type history struct {
	*tagFormat
	// These are variables. done is above the clock of the work-item's own accesses, and settled above those of its
	// group's before the last barrier.
	clock, done, settled int
	acquired             summaryVar
	// For each scope, fenced is what the last release fence covers, and pending what an acquire fence would acquire.
	// They are nil in a kernel with no such fence.
	fenced, pending     [ir.DeviceScope + 1]summaryVar
	itemBits, groupBits *ir.Value

	// table has what was released to the group, by a hash of the atomic's place, and then two slots that barriers use in
	// turn. It is nil if there is need of neither.
	table         *shadow
	hasGroupScope bool
	barrierSlot   int // a variable
}

// The layout of a history's table.
const (
	slotBytes  = 32
	tableSlots = 32
)

func (r *raceChecker) newHistory(b *ir.Builder, format *tagFormat) *history {
	variable := func(name string) int {
		number := b.NewVar(name, ir.I32)
		b.Set(number, b.Int(ir.I32, 0))
		return number
	}
	words := groupTime
	if r.sync.hasBarriers {
		words = summaryWords
	}
	newSummary := func(name string) summaryVar { return lists.Map(slices.Repeat([]string{name}, words), variable) }
	h := &history{
		tagFormat: format, clock: variable("clock"), done: variable("done"), settled: variable("settled"),
		acquired: newSummary("acquired"), barrierSlot: variable("slot"),
		hasGroupScope: format.space == ir.Local || r.sync.hasGroupScope || r.sync.hasLocalAtomics,
	}
	for scope := ir.GroupScope; scope <= ir.DeviceScope && r.sync.hasFences; scope++ {
		h.fenced[scope], h.pending[scope] = newSummary("fenced"), newSummary("pending")
	}
	if h.hasGroupScope || r.sync.hasBarriers {
		table := &ir.Object{Name: format.space.String(), Space: ir.Local, Size: (tableSlots + 2) * slotBytes}
		h.table = r.newShadow(table, "order", 4, 4, 0)
	}
	h.itemBits, h.groupBits = h.bitsOf(b, build.Arith(b, ir.OpOr, b.Get(format.epoch), format.item))
	return h
}

// bitsOf gives the bits that stand for a tag's work-item and group in a summary. A work-item has one for its place in
// its group, so that a release by the first of each group never seems to cover the others.
func (h *history) bitsOf(b *ir.Builder, tag *ir.Value) (item, group *ir.Value) {
	bit := func(first int64, number *ir.Value, count int64) *ir.Value {
		number = build.ArithImm(b, ir.OpAnd, build.Resize(b, ir.I32, number), count-1)
		return build.Arith(b, ir.OpShl, b.Int(ir.I32, 1<<first), number)
	}
	item, group = field(b, tag, h.itemShift, h.epochShift-1), field(b, tag, h.groupShift, 63)
	return build.Arith(b, ir.OpOr, bit(0, item, 16), bit(16, group, 16)), bit(0, group, 32)
}

// timeIn gives the clock field of a tag.
func (h *history) timeIn(b *ir.Builder, tag *ir.Value) *ir.Value {
	return build.Resize(b, ir.I32, field(b, tag, h.clockShift, h.itemShift))
}

// saturated is a time as a tag can hold it. One that is too early only makes its access seem more ordered.
func (h *history) saturated(b *ir.Builder, time *ir.Value) *ir.Value {
	return build.ArithImm(b, ir.OpMinU, time, 1<<(h.itemShift-h.clockShift)-1)
}

// stamp notes an access, and returns the clock field for its tag.
func (h *history) stamp(b *ir.Builder) *ir.Value {
	time := h.saturated(b, b.Get(h.clock))
	b.Set(h.done, build.ArithImm(b, ir.OpAdd, time, 1))
	return build.ArithImm(b, ir.OpShl, build.Resize(b, h.t, time), h.clockShift)
}

// hasAcquired reports whether any release has reached the work-item.
func (h *history) hasAcquired(b *ir.Builder) *ir.Value {
	return build.ArithImm(b, ir.OpNe, b.Get(h.acquired[itemSet]), 0)
}

// covers reports whether the work-item may have acquired a tag's access.
func (h *history) covers(b *ir.Builder, tag *ir.Value) *ir.Value {
	acquired, time := h.acquired.get(b), h.timeIn(b, tag)
	has := func(limit, set, bits *ir.Value) *ir.Value {
		isMember := build.Arith(b, ir.OpEq, build.Arith(b, ir.OpAnd, set, bits), bits)
		return build.Arith(b, ir.OpAnd, isMember, build.Arith(b, ir.OpLtU, time, limit))
	}
	item, group := h.bitsOf(b, tag)
	covered := has(acquired[itemTime], acquired[itemSet], item)
	if len(acquired) > groupTime {
		covered = build.Arith(b, ir.OpOr, covered, has(acquired[groupTime], acquired[groupSet], group))
	}
	return covered
}

// release returns all that is ordered before this point, and moves the clock past it.
func (h *history) release(b *ir.Builder) summary {
	past, done, settled := h.acquired.get(b), b.Get(h.done), b.Get(h.settled)
	h.advance(b, done)
	for i, word := range (summary{done, h.itemBits, settled, h.groupBits})[:len(past)] {
		past[i] = build.Arith(b, joining(i).Op(), past[i], word)
	}
	return past
}

func (h *history) acquire(b *ir.Builder, released summary) {
	h.acquired.join(b, released)
	for word := itemTime; word < len(released); word += 2 {
		h.advance(b, released[word])
	}
}

func (h *history) advance(b *ir.Builder, time *ir.Value) {
	b.Set(h.clock, build.Arith(b, ir.OpMaxU, b.Get(h.clock), time))
}

// channel is the shadow memory through which releases reach acquires.
type channel struct {
	access *ir.Access
	flags  ir.Flags
	at     *ir.Value
}

func (c channel) publish(b *ir.Builder, words summary) {
	for i, word := range words {
		atomic(b, joining(i), c.access, c.flags, build.ArithImm(b, ir.OpAdd, c.at, int64(4*i)), word)
	}
}

func (c channel) read(b *ir.Builder, count int) summary {
	words := make(summary, count)
	for i := range words {
		words[i] = b.Load(ir.MemI32, 1, build.ArithImm(b, ir.OpAdd, c.at, int64(4*i)), c.access, c.flags|ir.Volatile)[0]
	}
	return words
}

// slot is the channel at an I32 index in the table.
func (h *history) slot(b *ir.Builder, index *ir.Value) channel {
	at := build.Resize(b, ir.I64, build.ArithImm(b, ir.OpMul, index, slotBytes))
	return channel{access: &ir.Access{Align: 4, Object: h.table.Object}, at: at}
}

// reachBarrier and leaveBarrier share among the group what each work-item has done and acquired.
func (h *history) reachBarrier(b *ir.Builder) {
	shared := h.slot(b, build.ArithImm(b, ir.OpAdd, b.Get(h.barrierSlot), tableSlots))
	shared.publish(b, append(h.acquired.get(b), b.Get(h.done)))
}

func (h *history) leaveBarrier(b *ir.Builder) {
	turn := b.Get(h.barrierSlot)
	words := h.slot(b, build.ArithImm(b, ir.OpAdd, turn, tableSlots)).read(b, summaryWords+1)
	b.Set(h.barrierSlot, build.ArithImm(b, ir.OpXor, turn, 1))
	h.acquire(b, words[:summaryWords])
	b.Set(h.settled, words[summaryWords])
	h.advance(b, words[summaryWords])
}

// passSubGroupBarrier shares among the sub-group what each work-item has done and acquired. Only the first is sure to
// hear of all the others, if the sub-group is not full.
func (h *history) passSubGroupBarrier(b *ir.Builder, barrier *ir.Value) {
	isFenced := h.isFencedBy(b, barrier.Args[0])
	if isFenced.Is(0) {
		return
	}
	shuffle := func(x, lane *ir.Value) *ir.Value {
		return b.EmitImm(ir.OpSubGroupShuffle, ir.I32, barrier.Imm, x, lane)
	}
	words, item, zero := h.release(b), build.LocalNumber(b), b.Int(ir.I32, 0)
	for i, word := range words {
		for distance := int64(barrier.Imm / 2); distance > 0; distance /= 2 {
			word = build.Arith(b, joining(i).Op(), word, shuffle(word, build.ArithImm(b, ir.OpXor, item, distance)))
		}
		words[i] = build.Arith(b, ir.OpSelect, isFenced, shuffle(word, zero), zero)
	}
	h.acquire(b, words)
}

func (h *history) passFence(b *ir.Builder, fence ir.Fence) {
	if int64(fence.Flags)&h.fenceFlags() == 0 {
		return
	}
	widest := max(fence.Scope, ir.GroupScope) // which is that of mem_fence
	for scope := ir.GroupScope; scope <= widest && fence.Order.Acquires(); scope++ {
		h.acquire(b, h.pending[scope].get(b))
	}
	for scope := ir.GroupScope; scope <= widest && fence.Order.Releases(); scope++ {
		h.fenced[scope].join(b, h.release(b))
	}
}
