package ir

import "slices"

// Loop is a natural loop: a header, and the blocks that lead back to it without leaving what it dominates.
type Loop struct {
	Index   int // in Loops.All
	Header  *Block
	Parent  *Loop
	Depth   int      // 1 for an outermost loop
	Inner   bool     // whether it holds no other loop
	Blocks  []*Block // in reverse postorder, those of loops inside it too
	Latches []*Block // the blocks that jump back to the header
}

// Loops is the nest of a function's loops. A change to the edges outdates it.
type Loops struct {
	*DomTree
	All []*Loop // each before the loops inside it
	// Irreducible says that some cycle has several ways in, and so is no Loop.
	Irreducible bool
	innermost   []*Loop
}

// FindLoops finds the loops of a function whose blocks can all be reached.
func FindLoops(f *Func) *Loops {
	l := &Loops{DomTree: Dominators(f), innermost: make([]*Loop, f.NumBlocks())}
	for _, header := range slices.Backward(l.Order) {
		var latches []*Block
		for _, p := range header.Preds {
			if l.Dominates(header, p) {
				latches = append(latches, p)
			} else if l.Rank(p) > l.Rank(header) {
				l.Irreducible = true
			}
		}
		if latches != nil {
			l.collect(&Loop{Header: header, Latches: latches, Inner: true})
		}
	}
	slices.Reverse(l.All)
	for i, loop := range l.All {
		loop.Index, loop.Depth = i, loop.Parent.Nesting()+1
	}
	for _, b := range l.Order {
		for loop := l.innermost[b.ID]; loop != nil; loop = loop.Parent {
			loop.Blocks = append(loop.Blocks, b)
		}
	}
	return l
}

// collect walks back from the latches, stepping over the inner loops, which were found before.
func (l *Loops) collect(loop *Loop) {
	l.All = append(l.All, loop)
	l.innermost[loop.Header.ID] = loop
	work := slices.Clone(loop.Latches)
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		inner := l.innermost[b.ID]
		if inner == nil {
			l.innermost[b.ID] = loop
			work = append(work, b.Preds...)
			continue
		}
		for inner.Parent != nil {
			inner = inner.Parent
		}
		if inner != loop {
			inner.Parent, loop.Inner = loop, false
			work = append(work, inner.Header.Preds...)
		}
	}
}

// Nesting is Depth, or 0 for no loop.
func (loop *Loop) Nesting() int {
	if loop == nil {
		return 0
	}
	return loop.Depth
}

// Of is the innermost loop that holds b. It is nil outside all loops, and for a block made after FindLoops.
func (l *Loops) Of(b *Block) *Loop {
	if b == nil || int(b.ID) >= len(l.innermost) {
		return nil
	}
	return l.innermost[b.ID]
}

// HeadedBy is the loop whose header is b, or nil.
func (l *Loops) HeadedBy(b *Block) *Loop {
	if loop := l.Of(b); loop != nil && loop.Header == b {
		return loop
	}
	return nil
}

// Holds reports whether b is in loop, or in a loop inside it.
func (l *Loops) Holds(loop *Loop, b *Block) bool {
	inner := l.Of(b)
	for inner.Nesting() > loop.Depth {
		inner = inner.Parent
	}
	return inner == loop
}

// Exits returns the blocks outside loop that its blocks lead to.
func (l *Loops) Exits(loop *Loop) []*Block {
	var exits []*Block
	for _, b := range loop.Blocks {
		for _, s := range b.Succs {
			if !l.Holds(loop, s) && !slices.Contains(exits, s) {
				exits = append(exits, s)
			}
		}
	}
	return exits
}

// Left is the outermost loop that holds from but not to, or nil.
func (l *Loops) Left(from, to *Block) *Loop {
	var left *Loop
	for loop := l.Of(from); loop != nil && !l.Holds(loop, to); loop = loop.Parent {
		left = loop
	}
	return left
}

// Layout orders the blocks of a reducible function so that each comes after all that lead to it, except by a back
// edge; a loop's blocks are adjacent; and so are the blocks that one dominates, as far as the loops allow.
func (l *Loops) Layout() []*Block {
	type lists struct{ inside, after, next *Block }
	tree := make([]lists, len(l.innermost))
	for _, b := range slices.Backward(l.Order[1:]) {
		head := &tree[l.Parent(b).ID].inside
		if left := l.Left(l.Parent(b), b); left != nil {
			head = &tree[left.Header.ID].after
		}
		tree[b.ID].next, *head = *head, b
	}
	order := make([]*Block, 0, len(l.Order))
	for stack := []*Block{l.Order[0]}; len(stack) > 0; {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if b != nil {
			order = append(order, b)
			stack = append(stack, tree[b.ID].next, tree[b.ID].after, tree[b.ID].inside)
		}
	}
	return order
}

// Latch is the one block that jumps back to the header of a normalized loop.
func (loop *Loop) Latch() *Block { return loop.Latches[0] }

// Preheader is the one block that leads into a normalized loop.
func (loop *Loop) Preheader() *Block { return loop.Header.Preds[1-loop.Header.PredIndex(loop.Latch())] }

// Start is the value that a phi of a normalized loop's header has in the first iteration.
func (loop *Loop) Start(phi *Value) *Value { return phi.Args[1-loop.Header.PredIndex(loop.Latch())] }

// Next is the value that a phi of a normalized loop's header takes for the next iteration.
func (loop *Loop) Next(phi *Value) *Value { return phi.Args[loop.Header.PredIndex(loop.Latch())] }
