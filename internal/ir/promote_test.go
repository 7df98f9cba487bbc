package ir

import "testing"

// Each arm of a long chain sets a variable of its own and reads it at once, and one variable is read where they meet.
func TestPromotingMakesNoDeadPhisAtAWideJoin(t *testing.T) {
	const arms = 2 * manyEdges
	f := &Func{}
	b := NewBuilder(f.NewBlock())
	shared, join := f.NewVar("shared", I32), f.NewBlock()
	for i := range int64(arms) {
		own, sets, reads, next := f.NewVar("own", I32), f.NewBlock(), f.NewBlock(), f.NewBlock()
		b.Block.BranchTo(f.Bool(true), sets, next)
		NewBuilder(sets).Set(own, f.Int(I32, 1+i))
		sets.JumpTo(reads)
		b.Block = reads
		b.Set(shared, b.Get(own))
		reads.JumpTo(join)
		b.Block = next
	}
	b.Block.JumpTo(join)
	join.ReturnWith(NewBuilder(join).Get(shared))
	RenameVars(f)
	if count := len(join.Phis()); count != 1 {
		t.Fatalf("the join has %d phis, want 1", count)
	}
	for i, arg := range join.Results[0].Resolve().Args {
		if got, want := arg.Resolve().Int(), int64(i+1)%(arms+1); got != want {
			t.Errorf("edge %d brings %d, want %d", i, got, want)
		}
	}
}
