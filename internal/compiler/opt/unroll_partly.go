package opt

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// UnrollPartly puts before a counted loop of two blocks another that makes factor iterations at a time. The
// original is left as the remainder loop. Only the last copy of the body keeps its poll.
// The new loop is entered only under the condition that guard builds from its number of trips.
// Simplify must follow.
//
//	for (; i < n; i++) f(i);
//	=>
//	for (k = (n-i)/2; k != 0; k--, i += 2) { f(i); f(i+1); }  for (; i < n; i++) f(i);
func UnrollPartly(b *build.Folder, loop analysis.Counted, factor int, guard func(*ir.Value) *ir.Value) {
	header, before := loop.Header, loop.Preheader()
	entry, phis := header.PredIndex(before), header.Phis()
	skipped, body, after := b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Block, b.At, body.Pos = before, header.Pos, header.Pos
	tests, trips := loop.Trips(b, loop.Start)
	trips = b.With(ir.OpDivU, trips, int64(factor))
	enters := b.With(ir.OpNe, trips, 0)
	for _, test := range append(tests, guard(trips)) {
		enters = b.Op(ir.OpAnd, enters, test)
	}
	before.BranchTo(enters, body, skipped)

	b.Block = body
	left := b.Emit(ir.OpPhi, trips.Type, trips)
	firsts := make([]*ir.Value, len(phis))
	for i, phi := range phis {
		firsts[i] = b.Emit(ir.OpPhi, phi.Type, phi.Args[entry])
	}
	values := firsts
	for n := range factor {
		values = copyIteration(b, loop, firsts, values, n, n == factor-1)
	}
	left.Args = append(left.Args, b.With(ir.OpAdd, left, -1))
	for i, phi := range firsts {
		phi.Args = append(phi.Args, values[i])
	}
	body.BranchTo(b.With(ir.OpNe, left.Args[1], 0), body, after)

	b.Block = b.NewBlock()
	skipped.JumpTo(b.Block)
	after.JumpTo(b.Block)
	for i, phi := range phis {
		phi.Args[entry] = b.Emit(ir.OpPhi, phi.Type, phi.Args[entry], values[i])
	}
	b.Block.Kind, b.Block.Succs, header.Preds[entry] = ir.Jump, []*ir.Block{header}, b.Block
}

// copyIteration appends copy number n of a loop's body. The header's phis are firsts in copy 0, and values in this
// one. It returns what they are in the next.
func copyIteration(b *build.Folder, loop analysis.Counted, firsts, values []*ir.Value, n int, polls bool) []*ir.Value {
	phis, copies := loop.Header.Phis(), map[*ir.Value]*ir.Value{}
	for i, phi := range phis {
		copies[phi] = values[i]
	}
	for _, v := range slices.Concat(loop.Header.Values[len(phis):], loop.Latch().Values) {
		switch {
		case v.Op == ir.OpPoll && !polls:
		case loop.Widens(v) && v.Flags&ir.Narrow == 0: // so that the copies' addresses differ by constants
			first := b.Convert(v.Op, v.Type, firsts[slices.Index(phis, v.Args[0])])
			copies[v] = b.With(ir.OpAdd, first, int64(n)*analysis.Step(v.Args[0], loop.Loop))
		default:
			copies[v] = b.Block.Append(b.CopyValue(v))
			for i, arg := range v.Args {
				copies[v].Args[i] = cmp.Or(copies[arg], arg)
			}
		}
	}
	next := make([]*ir.Value, len(phis))
	for i, phi := range phis {
		next[i] = cmp.Or(copies[loop.Next(phi)], loop.Next(phi))
	}
	return next
}
