package regalloc

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Fragment is a run of emitted code, without the jumps that end it.
type Fragment struct {
	Start, End int32     // as Emitter.Position gave them
	Block      *ir.Block // nil for the code on an edge and at the function's ends
	// Next is the fragment to go on to, or -1 at the function's end. If Else is not -1, that is only when the
	// block's condition holds.
	Next, Else int32
	InnerLoop  bool // it starts a hot loop that has no loop inside
}

// layOut makes the code on edges and at the function's ends, and orders it among the blocks' fragments.
func (a *allocator) layOut(fragments []Fragment) []Fragment {
	emit := func(next int32, code func()) int32 {
		start := a.out.Position()
		code()
		fragments = append(fragments, Fragment{Start: start, End: a.out.Position(), Next: next, Else: -1})
		return int32(len(fragments) - 1)
	}
	for n := range a.Blocks {
		fragments[n].Next, fragments[n].Else = -1, -1
	}
	for n := range int32(len(a.Blocks)) {
		b := &a.Blocks[n]
		for i, pred := range b.IR.Preds {
			target := n
			if b.joins() {
				target = emit(n, func() { a.mover.connect(n, i) })
			}
			if from := &fragments[a.number[pred.ID]]; pred.Succs[0] == b.IR {
				from.Next = target
			} else {
				from.Else = target
			}
		}
	}
	entry := emit(0, func() { a.out.Enter(int(a.stackBytes)) })
	exit := emit(-1, func() { a.out.Leave(int(a.stackBytes)) })
	for n := range a.Blocks {
		if fragments[n].Next < 0 {
			fragments[n].Next = exit
		}
	}
	a.markInnerLoops(fragments)
	arranged := arrange(fragments, a.order(fragments, entry, exit))
	rotateLoops(arranged)
	return arranged
}

// order puts an edge's code after its block where that costs no extra jump or closes a loop, and otherwise last.
func (a *allocator) order(fragments []Fragment, entry, exit int32) []int32 {
	blocks := int32(len(a.Blocks))
	order := append(make([]int32, 0, len(fragments)), entry)
	var late []int32
	for n := range blocks {
		order = append(order, n)
		onward := int32(-1)
		for _, edge := range [...]int32{fragments[n].Next, fragments[n].Else} {
			switch {
			case edge < blocks || edge == exit:
			case fragments[edge].Next == n+1:
				onward = edge
			case fragments[n].Else < 0 || fragments[edge].Next <= n && a.Blocks[n].cold == a.Blocks[fragments[edge].Next].cold:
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

func (a *allocator) markInnerLoops(fragments []Fragment) {
	nextHeader := int32(len(a.Blocks))
	for n := nextHeader - 1; n >= 0; n-- {
		if b := &a.Blocks[n]; b.loopEnd != 0 {
			fragments[n].InnerLoop = !b.cold && nextHeader >= b.loopEnd
			nextHeader = n
		}
	}
}

// arrange returns the fragments in the given order, without those that would be a lone jump.
func arrange(fragments []Fragment, order []int32) []Fragment {
	// forward leads from a fragment that is left out towards the one that stands for it.
	forward := make([]int32, len(fragments))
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
		if p := &fragments[i]; p.Start == p.End && p.Else < 0 && p.Next >= 0 && resolve(p.Next) != i {
			forward[i] = resolve(p.Next)
			fragments[forward[i]].InnerLoop = fragments[forward[i]].InnerLoop || p.InnerLoop
		}
	}
	arranged, number := make([]Fragment, 0, len(order)), make([]int32, len(fragments))
	for _, i := range order {
		if forward[i] == i {
			number[i] = int32(len(arranged))
			arranged = append(arranged, fragments[i])
		}
	}
	renumber(arranged, func(i int32) int32 { return number[resolve(i)] })
	return arranged
}

// rotateLoops moves the header of an inner loop that tests at the top to its bottom, which saves a jump in each
// iteration.
func rotateLoops(fragments []Fragment) {
	number := make([]int32, len(fragments))
	for i := range number {
		number[i] = int32(i)
	}
	fixed := int32(-1) // fragments up to here stay put: they have been moved already, or the function's end is among them
	for last := range int32(len(fragments)) {
		first := fragments[last].Next
		if first < 0 {
			fixed = last
		}
		if fragments[last].Else >= 0 || first <= fixed || first >= last {
			continue
		}
		header := fragments[first]
		if !header.InnerLoop || min(header.Next, header.Else) != first+1 || max(header.Next, header.Else) != last+1 {
			continue
		}
		copy(fragments[first:last], fragments[first+1:])
		fragments[last] = header
		fragments[first].InnerLoop, fragments[last].InnerLoop = true, false
		for i := first + 1; i <= last; i++ {
			number[i] = i - 1
		}
		number[first], fixed = last, last
	}
	renumber(fragments, func(i int32) int32 { return number[i] })
}

func renumber(fragments []Fragment, number func(old int32) int32) {
	for i := range fragments {
		for _, target := range [...]*int32{&fragments[i].Next, &fragments[i].Else} {
			if *target >= 0 {
				*target = number(*target)
			}
		}
	}
}
