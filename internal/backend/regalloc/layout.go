package regalloc

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Piece is a run of emitted code, without the jumps that end it.
type Piece struct {
	Start, End int32     // as Emitter.Position gave them
	Block      *ir.Block // nil for the code on an edge and at the function's ends
	// Next is the piece to go on to, or -1 at the function's end. If Else is not -1, that is only when the
	// block's condition holds.
	Next, Else int32
	InnerLoop  bool // it starts a hot loop that has no loop inside
}

// layOut makes the code on edges and at the function's ends, and orders it among the blocks' pieces.
func (a *allocator) layOut(pieces []Piece) []Piece {
	emit := func(next int32, code func()) int32 {
		start := a.out.Position()
		code()
		pieces = append(pieces, Piece{Start: start, End: a.out.Position(), Next: next, Else: -1})
		return int32(len(pieces) - 1)
	}
	for n := range a.Blocks {
		pieces[n].Next, pieces[n].Else = -1, -1
	}
	for n := range int32(len(a.Blocks)) {
		b := &a.Blocks[n]
		for i, pred := range b.IR.Preds {
			target := n
			if b.joins() {
				target = emit(n, func() { a.mover.connect(n, i) })
			}
			if from := &pieces[a.number[pred.ID]]; pred.Succs[0] == b.IR {
				from.Next = target
			} else {
				from.Else = target
			}
		}
	}
	entry := emit(0, func() { a.out.Enter(int(a.stackBytes)) })
	exit := emit(-1, func() { a.out.Leave(int(a.stackBytes)) })
	for n := range a.Blocks {
		if pieces[n].Next < 0 {
			pieces[n].Next = exit
		}
	}
	a.markInnerLoops(pieces)
	arranged := arrange(pieces, a.order(pieces, entry, exit))
	rotateLoops(arranged)
	return arranged
}

// order puts an edge's code after its block where that costs no extra jump or closes a loop, and otherwise last.
func (a *allocator) order(pieces []Piece, entry, exit int32) []int32 {
	blocks := int32(len(a.Blocks))
	order := append(make([]int32, 0, len(pieces)), entry)
	var late []int32
	for n := range blocks {
		order = append(order, n)
		onward := int32(-1)
		for _, edge := range [...]int32{pieces[n].Next, pieces[n].Else} {
			switch {
			case edge < blocks || edge == exit:
			case pieces[edge].Next == n+1:
				onward = edge
			case pieces[n].Else < 0 || pieces[edge].Next <= n && a.Blocks[n].cold == a.Blocks[pieces[edge].Next].cold:
				order = append(order, edge)
			default:
				late = append(late, edge)
			}
		}
		if onward >= 0 {
			order = append(order, onward)
		}
		if !a.Blocks[n].cold && (n+1 == blocks || a.Blocks[n+1].cold) {
			order = append(order, exit)
		}
	}
	return append(order, late...)
}

func (a *allocator) markInnerLoops(pieces []Piece) {
	nextHeader := int32(len(a.Blocks))
	for n := nextHeader - 1; n >= 0; n-- {
		if b := &a.Blocks[n]; b.loopEnd != 0 {
			pieces[n].InnerLoop = !b.cold && nextHeader >= b.loopEnd
			nextHeader = n
		}
	}
}

// arrange returns the pieces in the given order, without those that would be a lone jump.
func arrange(pieces []Piece, order []int32) []Piece {
	// forward leads from a piece that is left out towards the one that stands for it.
	forward := make([]int32, len(pieces))
	for i := range forward {
		forward[i] = int32(i)
	}
	resolve := func(i int32) int32 {
		for forward[i] != i {
			forward[i] = forward[forward[i]]
			i = forward[i]
		}
		return i
	}
	for _, i := range slices.Backward(order[1:]) {
		if p := &pieces[i]; p.Start == p.End && p.Else < 0 && p.Next >= 0 && resolve(p.Next) != i {
			forward[i] = resolve(p.Next)
			pieces[forward[i]].InnerLoop = pieces[forward[i]].InnerLoop || p.InnerLoop
		}
	}
	arranged, number := make([]Piece, 0, len(order)), make([]int32, len(pieces))
	for _, i := range order {
		if forward[i] == i {
			number[i] = int32(len(arranged))
			arranged = append(arranged, pieces[i])
		}
	}
	renumber(arranged, func(i int32) int32 { return number[resolve(i)] })
	return arranged
}

// rotateLoops moves the header of an inner loop that tests at the top to its bottom, which saves a jump each turn.
func rotateLoops(pieces []Piece) {
	number := make([]int32, len(pieces))
	for i := range number {
		number[i] = int32(i)
	}
	fixed := int32(-1) // pieces up to here stay put: they have been moved already, or the function's end is among them
	for last := range int32(len(pieces)) {
		first := pieces[last].Next
		if first < 0 {
			fixed = last
		}
		if pieces[last].Else >= 0 || first <= fixed || first >= last {
			continue
		}
		header := pieces[first]
		if !header.InnerLoop || min(header.Next, header.Else) != first+1 || max(header.Next, header.Else) != last+1 {
			continue
		}
		copy(pieces[first:last], pieces[first+1:])
		pieces[last] = header
		pieces[first].InnerLoop, pieces[last].InnerLoop = true, false
		for i := first + 1; i <= last; i++ {
			number[i] = i - 1
		}
		number[first], fixed = last, last
	}
	renumber(pieces, func(i int32) int32 { return number[i] })
}

func renumber(pieces []Piece, number func(old int32) int32) {
	for i := range pieces {
		for _, target := range [...]*int32{&pieces[i].Next, &pieces[i].Else} {
			if *target >= 0 {
				*target = number(*target)
			}
		}
	}
}
