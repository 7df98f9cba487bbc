package ir

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomGraph has cycles of every kind, and only blocks that can be reached.
func randomGraph(random *rand.Rand) *Func {
	f := &Func{}
	for range 2 + random.IntN(14) {
		f.NewBlock()
	}
	target := func() *Block { return f.Blocks[1+random.IntN(len(f.Blocks)-1)] }
	for _, b := range f.Blocks {
		switch random.IntN(8) {
		case 0:
			b.ReturnWith()
		case 1, 2:
			b.JumpTo(target())
		default:
			b.BranchTo(f.Bool(true), target(), target())
		}
	}
	f.SortBlocks()
	return f
}

// reaches reports whether some path leads from one block to another without touching avoided.
func reaches(from, to, avoided *Block) bool {
	seen := map[*Block]bool{avoided: true}
	for work := []*Block{from}; len(work) > 0; work = work[1:] {
		if b := work[0]; !seen[b] {
			if b == to {
				return true
			}
			seen[b], work = true, append(work, b.Succs...)
		}
	}
	return false
}

func TestDominatorsAndLoopsFollowTheirDefinitions(t *testing.T) {
	for seed := range uint64(1000) {
		f := randomGraph(rand.New(rand.NewPCG(seed, 1)))
		loops := FindLoops(f)
		for _, a := range f.Blocks {
			loop := loops.HeadedBy(a)
			for _, b := range f.Blocks {
				dominates := !reaches(f.Entry(), b, a)
				if loops.Dominates(a, b) != dominates {
					t.Fatalf("seed %d: block %d dominating block %d should be %v", seed, a.ID, b.ID, dominates)
				}
				inside := slices.ContainsFunc(a.Preds, func(latch *Block) bool {
					return !reaches(f.Entry(), latch, a) && (b == a || reaches(b, latch, a))
				})
				if inside != (loop != nil && loops.Holds(loop, b)) {
					t.Fatalf("seed %d: block %d being in the loop at block %d should be %v", seed, b.ID, a.ID, inside)
				}
			}
		}
	}
}

func TestLayoutKeepsLoopsWhole(t *testing.T) {
	for seed := range uint64(2000) {
		f := randomGraph(rand.New(rand.NewPCG(seed, 2)))
		loops := FindLoops(f)
		if loops.Irreducible {
			continue
		}
		order := loops.Layout()
		if len(order) != len(f.Blocks) {
			t.Fatalf("seed %d: %d of %d blocks are laid out", seed, len(order), len(f.Blocks))
		}
		for i, b := range order {
			if slices.ContainsFunc(b.Succs,
				func(s *Block) bool { return slices.Index(order, s) < i && !loops.Dominates(s, b) }) {
				t.Fatalf("seed %d: block %d comes after one that it leads to", seed, b.ID)
			}
			if loop := loops.HeadedBy(b); loop != nil &&
				slices.ContainsFunc(order[i:i+len(loop.Blocks)], func(b *Block) bool { return !loops.Holds(loop, b) }) {
				t.Fatalf("seed %d: the loop at block %d is split", seed, b.ID)
			}
		}
	}
}
