package simd

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// A loop in which each work-item walks along a row of its own would gather in every round. Several rounds at once
// read a record for each lane instead. They run in a new loop before the old one, which finishes what is left over.

// maxRowsCost bounds the work of the rounds that are taken together.
const maxRowsCost = 300

// unrollRows reports whether it changed f.
func (p *plan) unrollRows(f *ir.Func, lanes int) bool {
	var folder *build.Folder
	walks := map[*ir.Access]bool{}
	for _, loop := range p.shapes.loops.All {
		counted, ok := analysis.FindCounted(loop, p.shapes.loops)
		if !ok || len(loop.Blocks) != 2 || !p.shapes.goesRoundEvenly(counted) {
			continue
		}
		if factor := p.chooseRounds(loop, lanes, walks); factor > 1 {
			if folder == nil {
				folder = build.NewFolder(f.Entry())
			}
			unrollBefore(folder, counted, factor)
		}
	}
	if folder == nil {
		return false
	}
	opt.Tidy(f)
	opt.CombineChosen(f, p.Facts, walks)
	opt.Tidy(f)
	prepare(f)
	return true
}

// goesRoundEvenly reports whether a loop's bound is as far from its start in every lane.
func (a *uniformity) goesRoundEvenly(loop analysis.Counted) bool {
	test := loop.Header.Cond
	return a.of(test.Args[0]).kind == linear && a.of(test.Args[0]) == a.of(test.Args[1])
}

// chooseRounds returns how many rounds of a loop to take together, and adds the accesses that gain to walks.
func (p *plan) chooseRounds(loop *ir.Loop, lanes int, walks map[*ir.Access]bool) int {
	body := loop.Latches[0].Values
	if slices.ContainsFunc(body, func(v *ir.Value) bool { return v.Op == ir.OpBarrier }) {
		return 1
	}
	factor, most := 1, maxRowsCost/analysis.BlocksCost(loop.Blocks)
	for _, v := range body {
		if v.Op != ir.OpLoad && v.Op != ir.OpStore || v.Flags != 0 || v.Access().Object.Space == ir.Private ||
			p.walkStride(v, loop) != v.AccessBytes() {
			continue
		}
		if s := p.shapes.of(v.Args[0]); s.kind != varying && abs(s.step[0]) <= v.AccessBytes() {
			continue
		}
		// A register's worth of bytes for each lane leaves room for no more, and an access has at most 16 elements.
		rounds := min(4*lanes/int(v.AccessBytes()), 16/int(v.Count))
		for rounds > most {
			rounds /= 2
		}
		if bytes := rounds * int(v.AccessBytes()); rounds > 1 && (bytes >= pieceBytes || v.Mem.Bytes() < 4 && bytes%4 == 0) {
			own := *v.Access()
			v.Aux, walks[&own], factor = &own, true, max(factor, rounds)
		}
	}
	return factor
}

func unrollBefore(b *build.Folder, loop analysis.Counted, factor int) {
	header, before := loop.Header, loop.Loop.Preheader()
	entry, phis := header.PredIndex(before), header.Phis()
	skipped, body, after := b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Block, b.At, body.Pos = before, header.Pos, header.Pos
	tests, rounds := loop.Rounds(b, func(phi *ir.Value) *ir.Value { return phi.Args[entry] })
	turns := b.With(ir.OpDivU, rounds, int64(factor))
	enters := b.With(ir.OpNe, turns, 0)
	for _, test := range tests {
		enters = b.Op(ir.OpAnd, enters, test)
	}
	before.BranchTo(enters, body, skipped)

	b.Block = body
	left := b.Emit(ir.OpPhi, turns.Type, turns)
	carried := make([]*ir.Value, len(phis))
	for i, phi := range phis {
		carried[i] = b.Emit(ir.OpPhi, phi.Type, phi.Args[entry])
	}
	values := carried
	for round := range factor {
		values = copyRound(&b.Builder, loop.Loop, values, round == factor-1)
	}
	left.Args = append(left.Args, b.With(ir.OpAdd, left, -1))
	body.BranchTo(b.With(ir.OpNe, left.Args[1], 0), body, after)

	b.Block = b.NewBlock()
	skipped.JumpTo(b.Block)
	after.JumpTo(b.Block)
	for i, phi := range phis {
		carried[i].Args = append(carried[i].Args, values[i])
		phi.Args[entry] = b.Emit(ir.OpPhi, phi.Type, phi.Args[entry], values[i])
	}
	b.Block.Kind, b.Block.Succs, header.Preds[entry] = ir.Jump, []*ir.Block{header}, b.Block
}

// copyRound appends one round of a loop without branches. It takes and returns the values of the header's phis.
func copyRound(b *ir.Builder, loop *ir.Loop, values []*ir.Value, polls bool) []*ir.Value {
	phis, copies := loop.Header.Phis(), map[*ir.Value]*ir.Value{}
	for i, phi := range phis {
		copies[phi] = values[i]
	}
	for _, v := range slices.Concat(loop.Header.Values[len(phis):], loop.Latches[0].Values) {
		if v.Op != ir.OpPoll || polls {
			copies[v] = b.Block.Append(b.CopyValue(v))
			for i, arg := range v.Args {
				copies[v].Args[i] = cmp.Or(copies[arg], arg)
			}
		}
	}
	next := make([]*ir.Value, len(phis))
	for i, phi := range phis {
		arg := phi.Args[loop.Header.PredIndex(loop.Latches[0])]
		next[i] = cmp.Or(copies[arg], arg)
	}
	return next
}
