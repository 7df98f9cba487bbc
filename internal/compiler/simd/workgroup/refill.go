package workgroup

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// Lane refilling, for loops that work-items leave at very different times. Each lane takes work-items from its row
// one after another. Once half of the lanes have left an uneven loop, the others suspend it, so that those can finish
// their work-items, start new ones, and join the loop again.
//
//	before:  for each gang { A;  while (c) { B };  C }
//	after:   for { if (!suspended) { x = next++;  if (x >= end) break;  A }
//	               while (c) { B;  if (few lanes are left) { suspended = true;  continue the outer loop } };  C }
//
// An uneven loop in one of the kernel's own loops is suspended in the same way, for the lanes that can go round that.

// maxFlattened bounds the loops that are made to suspend, for the sake of compile time.
const maxFlattened = 3

// refill builds the code for one row of a subrange.
type refill struct {
	gang  ir.Gang
	items *ir.Block // the header of the loop over a lane's work-items
}

func (r *refill) run(c *copier) {
	counter := &ir.Access{Align: 4, Object: &ir.Object{Name: "next", Space: ir.Local, Size: 4}}
	start := c.with(ir.OpMul, c.EmitImm(ir.OpFixed, ir.I32, abi.FrameStart), int64(c.gang.Size[0]))
	c.Store(ir.MemI32, c.Int(ir.I64, 0), []*ir.Value{start}, counter, 0)
	c.Set(c.gangStart, c.Int(ir.I32, 0))
	r.gang, r.items = c.gang, c.NewBlock()
	body, after := c.NewBlock(), c.NewBlock()
	c.Block.JumpTo(r.items)

	c.Block = r.items
	x := c.Emit(ir.OpAtomic, ir.I32, c.Int(ir.I64, 0), c.Int(ir.I32, 1))
	x.Mem, x.Aux, x.Atomic, c.position[0] = ir.MemI32, counter, ir.AtomicAdd, x
	c.Block.BranchTo(c.Op(ir.OpLtS, x, c.subrangeEnd(0)), body, after)

	c.Block = body
	items := &ir.Object{Name: "items", Space: ir.Local, Size: 4 * int64(c.gang.Lanes())}
	c.frame.Manifest.Frame.Items = c.frame.Place(items, items.Size)
	if c.plan.Reports {
		access := &ir.Access{Align: 4, Object: items}
		c.Store(ir.MemI32, c.element(access), []*ir.Value{x}, access, 0)
	}
	if c.plan.PollsGangs {
		c.Emit(ir.OpPoll, ir.Void)
	}
	c.copyRegion(c.kernel.Func.Blocks, func(*suspendPoint) {})
	c.Block.JumpTo(r.items)
	c.Block = after
}

// flatten makes the costliest uneven loop suspend, and then each loop around it.
func (r *refill) flatten(f *ir.Func) {
	loops := build.Normalize(f)
	build.CloseLoops(f, loops)
	items, u := loops.HeadedBy(r.items), analysis.GangUniformity(f, loops, r.gang)
	var chosen *ir.Loop
	weight := func(loop *ir.Loop) int { return analysis.BlocksCost(loop.Blocks) }
	for _, loop := range loops.All {
		if items != nil && loop != items && loops.Holds(items, loop.Header) && loop.Depth <= items.Depth+maxFlattened &&
			u.IsUneven(loop) && (chosen == nil || 2*weight(loop) > weight(chosen)) {
			chosen = loop
		}
	}
	if chosen != nil {
		for header := chosen.Header; loops.Of(header).Depth > items.Depth; loops = build.Normalize(f) {
			header = suspendInto(f, loops.HeadedBy(header))
		}
	}
	opt.Tidy(f)
}

// suspendInto makes a loop suspend to the loop around it, and returns the new header of that.
func suspendInto(f *ir.Func, loop *ir.Loop) *ir.Block {
	outer := loop.Parent
	preheader, latch, outerPreheader, outerLatch := loop.Preheader(), loop.Latch(), outer.Preheader(), outer.Latch()
	build.DemoteAll(f)
	suspended, b := f.NewVar("suspended", ir.Bool), ir.NewBuilder(outerLatch)
	forgetIteration(b, outer)

	top, suspend := f.NewBlock(), f.NewBlock()
	top.Pos, outer.Header.Preds = outer.Header.Pos, nil
	for _, from := range []*ir.Block{outerPreheader, outerLatch, suspend} {
		b.Block = from
		b.Set(suspended, b.Bool(from == suspend))
		from.JumpTo(top)
	}
	entry := preheader.SplitEdge(0)
	b.Block = top
	top.BranchTo(b.Get(suspended), entry, outer.Header)

	b.Block = entry
	few := b.Op(ir.OpShrU, b.Emit(ir.OpActive, ir.I32), b.Int(ir.I32, 1))
	b.Block = latch
	loop.Header.RemovePred(latch)
	latch.BranchTo(b.Op(ir.OpLtU, few, b.Emit(ir.OpActive, ir.I32)), loop.Header, suspend)
	ir.PromoteVars(f)
	return top
}

// forgetIteration clears the variables that only a loop sets. Suspended lanes carry them round that loop, and the
// others need not.
func forgetIteration(b *ir.Builder, loop *ir.Loop) {
	outside := make([]bool, len(b.Vars))
	for _, block := range b.Blocks {
		for _, v := range block.Values {
			if v.Op == ir.OpVarSet && !slices.Contains(loop.Blocks, block) {
				outside[v.Imm] = true
			}
		}
	}
	for variable, isKept := range outside {
		if !isKept {
			b.Set(variable, b.Floating(ir.OpUndef, b.Vars[variable].Type, 0, 0))
		}
	}
}
