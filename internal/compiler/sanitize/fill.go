package sanitize

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// fillShadows puts the code that gives private and local shadows their first contents before the kernel's own.
//
//	int a[2]; ...
//	=>
//	fill(taints of a, uninitialised); int a[2]; ...
func (s *sanitizer) fillShadows() {
	if len(s.toFill) == 0 {
		return
	}
	body, entry := s.Func.Entry(), len(s.Func.Blocks)
	b := ir.NewBuilder(s.Func.NewBlock())
	anyLocal := false
	for _, sh := range s.toFill {
		fill(b, sh)
		anyLocal = anyLocal || sh.Space == ir.Local
	}
	if anyLocal {
		build.Meet(b, &ir.Site{Kind: check.BarrierDivergence})
	}
	b.Block.JumpTo(body)
	s.Func.Blocks[0], s.Func.Blocks[entry] = s.Func.Blocks[entry], body
}

// refillShadows makes a private array uninitialised again at its declaration, if a work-item may have used it before.
//
//	for (...) { int a[2]; ... }
//	=>
//	for (...) { fill(taints of a, uninitialised); int a[2]; ... }
func (s *sanitizer) refillShadows() {
	shadows, used := map[*ir.Object]*shadow{}, map[*ir.Object]bool{}
	for _, sh := range s.toFill {
		shadows[sh.of] = sh
	}
	loops := ir.FindLoops(s.Func)
	build.Rewrite(s.Func, func(b *ir.Builder, v *ir.Value) {
		if v.Op != ir.OpForget {
			b.Block.Append(v)
			if v.IsAccess() {
				used[v.Access().Object] = true
			}
		} else if sh := shadows[v.Aux.(*ir.Object)]; sh != nil &&
			(used[sh.of] || loops.Irreducible || loops.Of(v.Block) != nil) {
			fill(b, sh)
		}
	})
}

// fill appends a loop over a shadow's words. A group's work-items share out those in local memory.
func fill(b *ir.Builder, sh *shadow) {
	words := b.Int(ir.I64, sh.Size/4)
	if sh.IsParam {
		words = build.ArithImm(b, ir.OpShrU, b.Input(ir.I64, ir.Input{Kind: ir.InputSize, Index: uint16(sh.Param)}), 2)
	}
	words = build.Resize(b, ir.I32, words)
	first, step := b.Int(ir.I32, 0), b.Int(ir.I32, 1)
	if sh.Space == ir.Local {
		first, step = build.LocalNumber(b), groupSize(b)
	}
	build.Loop(b, words, step, func(base *ir.Value) {
		index := build.Arith(b, ir.OpAdd, base, first)
		build.If(b, b.Op(ir.OpLtS, index, words), false, func() {
			wide := b.Emit(ir.OpSExt, ir.I64, index)
			wide.Flags = ir.Narrow
			word := []*ir.Value{b.Const(ir.I32, uint64(sh.fill))}
			if of := sh.of; sh.fill != 0 && (of.IsParam || of.Size%4 != 0) {
				// The bytes of the last word that lie past the object read as zero, so they count as initialised.
				end := build.ArithImm(b, ir.OpAdd, build.ArithImm(b, ir.OpMul, index, 4), 4)
				excess := build.ArithImm(b, ir.OpMaxS, b.Op(ir.OpSub, end, build.Resize(b, ir.I32, lower.Size(b, of))), 0)
				word[0] = b.Op(ir.OpShrU, word[0], build.ArithImm(b, ir.OpMul, excess, 8))
			}
			b.Store(ir.MemI32, build.ArithImm(b, ir.OpMul, wide, 4), word, &ir.Access{Align: 4, Object: sh.Object}, 0)
		})
	})
}

func groupSize(b *ir.Builder) *ir.Value {
	size := b.Int(ir.I64, 1)
	for d := range uint16(3) {
		size = build.Arith(b, ir.OpMul, size, b.Input(ir.I64, ir.Input{Kind: ir.InputLocalSize, Index: d}))
	}
	return build.Resize(b, ir.I32, size)
}
