package interp

// This file counts what a launch does. It adds probes to its own copy of the code, so other launches pay nothing.

import (
	"context"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// opProbe calls the group's probe. It borrows an operation that lowering never makes.
const opProbe = ir.OpPoll

// Counts says how often each work-item of a group entered each block. It is nil for a block that none entered.
type Counts [][]uint32

// Count runs some groups of a launch that has its group size, and yields each one's counts, by the block's place in
// the program. The counts are reused. It ends when ctx does, and does not yield the group that was cut short.
func Count(ctx context.Context, p *lower.Program, kernel *ir.Kernel, l *launch.Launch, groups func(func(uint64) bool),
	yield func(Counts)) {
	c := translate(p)
	for i := range c.blocks {
		c.blocks[i].instructions = slices.Insert(c.blocks[i].instructions, 0, instruction{op: opProbe, object: int32(i)})
	}
	r, done := newRun(ctx, c, kernel, l, check.Off)
	defer done()
	g, counts := newGroup(r), make(Counts, len(c.blocks))
	g.probe = func(w *item, in *instruction) {
		if counts[in.object] == nil {
			counts[in.object] = make([]uint32, l.GroupSize())
		}
		counts[in.object][w.number]++
	}
	for number := range groups {
		if !g.runGroup(number) {
			return
		}
		yield(counts)
		for _, each := range counts {
			clear(each)
		}
	}
}
