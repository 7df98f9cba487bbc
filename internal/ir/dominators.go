package ir

// DomTree tells which blocks lie on every path from the entry to another. A change to the edges outdates it.
type DomTree struct {
	Order []*Block // the blocks that can be reached, in reverse postorder
	nodes []domNode
}

type domNode struct {
	parent, child, sibling *Block
	rank                   int32 // place in Order
	first, size            int32 // the subtree's span in preorder
	depth                  int32
	search                 int32 // the latest search for a parent that walked through it
}

// Dominators builds the tree by the iterative method of Cooper, Harvey and Kennedy.
func Dominators(f *Func) *DomTree {
	order, _ := f.ReversePostorder()
	t := &DomTree{Order: order, nodes: make([]domNode, f.NumBlocks())}
	for i, b := range order {
		t.nodes[b.ID].rank = int32(i)
	}
	search := int32(0)
	for changed := true; changed; {
		changed = false
		for _, b := range order[1:] {
			var parent *Block
			search++
			for _, p := range b.Preds {
				switch {
				case p != order[0] && t.nodes[p.ID].parent == nil:
				case parent == nil:
					parent = p
				default:
					parent = t.widen(parent, p, search)
				}
			}
			if t.nodes[b.ID].parent != parent {
				t.nodes[b.ID].parent, changed = parent, true
			}
		}
	}
	for i := len(order) - 1; i >= 0; i-- {
		node := &t.nodes[order[i].ID]
		node.size++
		if node.parent != nil {
			parent := &t.nodes[node.parent.ID]
			parent.size += node.size
			node.sibling, parent.child = parent.child, order[i]
		}
	}
	for _, b := range order {
		node := &t.nodes[b.ID]
		next := node.first + 1
		for c := node.child; c != nil; c = t.nodes[c.ID].sibling {
			t.nodes[c.ID].first, t.nodes[c.ID].depth = next, node.depth+1
			next += t.nodes[c.ID].size
		}
	}
	return t
}

// widen is Common for a search that has got as far as found. It stops where the search has been before, so that
// many edges into one block cost one walk up the tree, not one each.
func (t *DomTree) widen(found, b *Block, search int32) *Block {
	for found != b && t.nodes[b.ID].search != search {
		if above, node := &t.nodes[found.ID], &t.nodes[b.ID]; above.rank > node.rank {
			above.search, found = search, above.parent
		} else {
			node.search, b = search, node.parent
		}
	}
	return found
}

// Parent is b's immediate dominator, or nil for the entry.
func (t *DomTree) Parent(b *Block) *Block { return t.nodes[b.ID].parent }

// Depth is the number of blocks that strictly dominate b.
func (t *DomTree) Depth(b *Block) int { return int(t.nodes[b.ID].depth) }

// Rank is b's place in Order.
func (t *DomTree) Rank(b *Block) int { return int(t.nodes[b.ID].rank) }

// Dominates reports whether every path to b goes through a. A block dominates itself.
func (t *DomTree) Dominates(a, b *Block) bool {
	return uint32(t.nodes[b.ID].first-t.nodes[a.ID].first) < uint32(t.nodes[a.ID].size)
}

// Common is the last block that dominates both a and b.
func (t *DomTree) Common(a, b *Block) *Block {
	for a != b {
		if t.nodes[a.ID].rank > t.nodes[b.ID].rank {
			a = t.nodes[a.ID].parent
		} else {
			b = t.nodes[b.ID].parent
		}
	}
	return a
}

// Walk calls enter on each block before the blocks that it dominates, and leave after them. A block is entered
// after all that lead to it, except by a back edge.
func (t *DomTree) Walk(enter, leave func(*Block)) {
	for b := t.Order[0]; b != nil; {
		enter(b)
		next := t.nodes[b.ID].child
		for next == nil && b != nil {
			leave(b)
			next, b = t.nodes[b.ID].sibling, t.nodes[b.ID].parent
		}
		b = next
	}
}
