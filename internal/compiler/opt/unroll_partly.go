package opt

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// UnrollPartly puts before a counted loop of two blocks another that makes factor iterations at a time. The
// original is left as the remainder loop. Only the last copy of the body keeps its poll. Walks are checked at their two
// ends and not in the copies: if any lane would stray, its whole gang leaves the work to the original loop.
// Simplify must follow.
//
//	for (; i < n; i++) f(i);
//	=>
//	for (k = (n-i)/2; k != 0; k--, i += 2) { f(i); f(i+1); }  for (; i < n; i++) f(i);
func UnrollPartly(b *build.Folder, loop analysis.Counted, factor int, loops *ir.Loops, facts *analysis.Facts) {
	header, before := loop.Header, loop.Preheader()
	entry, phis := header.PredIndex(before), header.Phis()
	skipped, body, after := b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Block, b.At, body.Pos = before, header.Pos, header.Pos
	tests, trips := loop.Trips(b, loop.Start)
	trips = b.With(ir.OpDivU, trips, int64(factor))
	enters := b.With(ir.OpNe, trips, 0)
	walker, steps := NewWalker(b, loop, loops, trips, int64(factor)), map[*ir.Value]int64{}
	for _, v := range loop.Latch().Values {
		if step, isWalk := WalkStep(v, loop.Loop, loops); isWalk && v.IsChecked() {
			walker.RequireInside(v, walker.AtStart(v.Args[0]), step, facts)
			steps[v] = step
		}
	}
	if len(steps) > 0 {
		tests = append(tests, b.Emit(ir.OpEvery, ir.Bool, walker.Safe))
	}
	for _, test := range tests {
		enters = b.Op(ir.OpAnd, enters, test)
	}
	before.BranchTo(enters, body, skipped)

	b.Block = body
	left := b.Emit(ir.OpPhi, trips.Type, trips)
	firsts := make([]*ir.Value, len(phis))
	for i, phi := range phis {
		firsts[i] = b.Emit(ir.OpPhi, phi.Type, phi.Args[entry])
	}
	values, copier := firsts, iterationCopier{b, loop, firsts, steps, map[*ir.Value]*ir.Value{}}
	for n := range factor {
		values = copier.copy(values, n, n == factor-1)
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

// iterationCopier appends copies of a loop's body.
type iterationCopier struct {
	b       *build.Folder
	loop    analysis.Counted
	firsts  []*ir.Value             // what the header's phis are in copy 0
	steps   map[*ir.Value]int64     // of the walks that need no check
	offsets map[*ir.Value]*ir.Value // of those in copy 0
}

// copy appends copy number n, in which the header's phis are values. It returns what they are in the next.
func (c iterationCopier) copy(values []*ir.Value, n int, polls bool) []*ir.Value {
	b, loop := c.b, c.loop
	phis, copies := loop.Header.Phis(), map[*ir.Value]*ir.Value{}
	for i, phi := range phis {
		copies[phi] = values[i]
	}
	for _, v := range slices.Concat(loop.Header.Values[len(phis):], loop.Latch().Values) {
		switch {
		case v.Op == ir.OpPoll && !polls:
		case loop.Widens(v) && v.Flags&ir.Narrow == 0: // so that the copies' addresses differ by constants
			first := b.Convert(v.Op, v.Type, c.firsts[slices.Index(phis, v.Args[0])])
			copies[v] = b.With(ir.OpAdd, first, int64(n)*analysis.Step(v.Args[0], loop.Loop))
		default:
			copied := b.CopyValue(v)
			for i, arg := range v.Args {
				copied.Args[i] = cmp.Or(copies[arg], arg)
			}
			if step, isWalk := c.steps[v]; isWalk {
				c.offsets[v] = cmp.Or(c.offsets[v], copied.Args[0])
				copied.Args[0], copied.Flags = b.With(ir.OpAdd, c.offsets[v], int64(n)*step), v.Flags&^ir.Checked
			}
			copies[v] = b.Block.Append(copied)
		}
	}
	next := make([]*ir.Value, len(phis))
	for i, phi := range phis {
		next[i] = cmp.Or(copies[loop.Next(phi)], loop.Next(phi))
	}
	return next
}
