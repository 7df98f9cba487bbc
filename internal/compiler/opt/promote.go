package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// maxPromotedAccesses bounds the loops that are searched, since each access is compared with all the others.
const maxPromotedAccesses = 64

// promoteScalars keeps in a variable each element that a loop loads and stores again and again.
//
//	for (...) *c += a[k];
//	=>
//	x = *c; for (...) x += a[k]; if (the loop stored) *c = x;
func promoteScalars(u *pass.Unit) bool {
	f, facts := u.Func, u.Facts
	loops := u.Loops()
	var changes []func()
	busy := make([]bool, len(loops.All)) // a loop inside is about to change
	for _, loop := range slices.Backward(loops.All) {
		if accesses := plainAccesses(loop); !busy[loop.Index] {
			for i, store := range accesses {
				storesThere := func(v *ir.Value) bool { return v.Op == ir.OpStore && placeOf(v) == placeOf(store) }
				if isPromotable(store, accesses, loop, loops, facts) && !slices.ContainsFunc(accesses[:i], storesThere) &&
					u.Ranges().AlwaysInside(store) {
					changes, busy[loop.Index] = append(changes, promotion(store, loop, loops)), true
				}
			}
		}
		if loop.Parent != nil && busy[loop.Index] {
			busy[loop.Parent.Index] = true
		}
	}
	for _, change := range changes {
		change()
	}
	if changes != nil {
		ir.PromoteVars(f)
	}
	return changes != nil
}

// plainAccesses returns a loop's accesses, or nil if they are too many or the loop synchronises with other work-items.
func plainAccesses(loop *ir.Loop) (accesses []*ir.Value) {
	for v := range ir.Values(loop.Blocks) {
		if analysis.Synchronises(v) || len(accesses) > maxPromotedAccesses {
			return nil
		}
		if v.IsAccess() {
			accesses = append(accesses, v)
		}
	}
	return accesses
}

// isPromotable reports whether a store keeps to one place, which the loop also loads, and touches in no other way.
func isPromotable(store *ir.Value, accesses []*ir.Value, loop *ir.Loop, loops *ir.Loops, facts *analysis.Facts) bool {
	if store.Op != ir.OpStore || store.Mem.Bytes() < 4 || loops.Holds(loop, store.Args[0].Block) {
		return false
	}
	loaded := false
	for _, v := range accesses {
		if facts.MayClash(v, store) && (v.Flags != 0 || placeOf(v) != placeOf(store)) {
			return false
		}
		loaded = loaded || v.Op == ir.OpLoad && placeOf(v) == placeOf(store)
	}
	return loaded
}

// promotion returns the change that keeps a store's place in variables throughout a loop.
func promotion(store *ir.Value, loop *ir.Loop, loops *ir.Loops) func() {
	type edge struct {
		from *ir.Block
		side int
	}
	var exits []edge
	for _, b := range loop.Blocks {
		for side, next := range b.Succs {
			if !loops.Holds(loop, next) {
				exits = append(exits, edge{b, side})
			}
		}
	}
	at, access, pos, preheader := placeOf(store), withoutMargin(store), store.Pos, loop.Preheader()
	return func() {
		b := ir.NewBuilder(preheader)
		b.At = pos
		stored, first := b.NewVar("", ir.Bool), len(b.Vars)
		b.Set(stored, b.Bool(false))
		for _, x := range b.Load(at.mem, int(at.count), at.offset, access, 0) {
			b.Set(b.NewVar("", x.Type), x)
		}
		for _, block := range loop.Blocks {
			useVariables(block, at, stored, first)
		}
		for _, exit := range exits {
			test := exit.from.SplitEdge(exit.side)
			rest, write := test.SplitAt(0), b.NewBlock()
			b.Block = test
			test.BranchTo(b.Get(stored), write, rest)
			b.Block = write
			b.Store(at.mem, at.offset, getAll(b, first, int(at.count)), access, 0)
			write.JumpTo(rest)
		}
	}
}

func getAll(b *ir.Builder, first, count int) []*ir.Value {
	values := make([]*ir.Value, count)
	for i := range values {
		values[i] = b.Get(first + i)
	}
	return values
}

// useVariables turns a block's accesses to a place into uses of the variables from first on.
func useVariables(block *ir.Block, at place, stored, first int) {
	b, values, loaded := ir.NewBuilder(block), block.Values, map[*ir.Value][]*ir.Value{}
	block.Values = nil
	for _, v := range values {
		switch {
		case v.Op == ir.OpLoad && placeOf(v) == at:
			loaded[v] = getAll(b, first, int(at.count))
		case v.Op == ir.OpExtract && loaded[v.Args[0]] != nil:
			v.ReplaceWith(loaded[v.Args[0]][v.Imm])
		case v.Op == ir.OpStore && placeOf(v) == at:
			b.Set(stored, b.Bool(true))
			for i, x := range v.Args[1:] {
				b.Set(first+i, x)
			}
		default:
			block.Append(v)
		}
	}
}
