package simt

import (
	"math"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// span is the bytes that a block's checked accesses reach from one base.
type span struct {
	object   *ir.Object
	base     *ir.Value
	from, to int64
	isJudged bool      // a fault there is the block's own, not one of a load that was moved to it
	start    *ir.Value // the clamped offset of from, once it is built
}

// clampIndices checks all that a block reaches from one base at once, and clamps that base, which takes less time than
// guards do. It is for threads that may stray: once one has faulted it stores nothing, whatever it has loaded.
//
//	checked a[i] + checked a[i+1]
//	=>
//	faulted |= i > n-2; j = min(i, n-2); a[j] + a[j+1]
func (l *lowering) clampIndices() bool {
	if !l.mayStray {
		return false
	}
	e := l.newBounds()
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if v.IsChecked() {
			v.Args[0] = e.narrowed(b, v)
		}
		b.Block.Append(v)
	})
	opt.Simplify(l.Func)
	l.Invalidate()
	e = l.newBounds()
	spans := l.findSpans()
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if s := spans[v]; s != nil && s.start == nil {
			e.clamp(b, s, v.Access().Site)
		}
		if s := spans[v]; s != nil && s.start != nil {
			_, at := SplitConstant(v.Args[0], ir.OpAdd, 0)
			v.Args[0], v.Flags = displaced(b, s.start, at-s.from), v.Flags&^ir.Checked
		}
		b.Block.Append(v)
	})
	return true
}

func (l *lowering) findSpans() map[*ir.Value]*span {
	spans := map[*ir.Value]*span{}
	for _, block := range l.Func.Blocks {
		open := map[span]*span{}
		for _, v := range block.Values {
			if !v.IsChecked() {
				continue
			}
			base, at := SplitConstant(v.Args[0], ir.OpAdd, 0)
			key := span{object: v.Access().Object, base: base}
			if v.Access().Site == speculative { // It may be outside with no fault, so it shares no check or clamp.
				spans[v] = &span{object: key.object, base: base, from: at, to: at + v.AccessBytes()}
				continue
			}
			s := open[key]
			if s == nil {
				s = &span{object: key.object, base: base, from: at, to: at}
			} else {
				s.isJudged = true // clamping for one access would move the other
			}
			s.from, s.to = min(s.from, at), max(s.to, at+v.AccessBytes())
			s.isJudged = s.isJudged || isReported(v.Access().Site)
			open[key], spans[v] = s, s
		}
	}
	return spans
}

// clamp builds a span's check and its start, unless its object's size is unknown or the span can never be inside.
func (e bounds) clamp(b *ir.Builder, s *span, site *ir.Site) {
	offset, bytes := displaced(b, s.base, s.from), s.to-s.from
	x, ok := e.indexingOf(b, s.object, offset, bytes)
	if size, known := e.Facts.Size(s.object); !ok && known && size <= math.MaxUint32 {
		// The base keeps its alignment.
		low := int64(1)<<min(e.alignment.Of(s.base), 4) - 1
		first := s.from & low
		x = indexing{build.Resize(b, ir.I32, displaced(b, offset, -first)), first, 1, (size - bytes - first) &^ low}
		ok = x.last >= 0
	}
	if !ok {
		return
	}
	if s.isJudged {
		build.Fault(b, b.Op(ir.OpNot, e.inside(b, s.object, offset, bytes)), site, offset)
	}
	position := build.Resize(b, ir.I64, build.ArithImm(b, ir.OpMinU, x.position, x.last))
	s.start = displaced(b, build.ArithImm(b, ir.OpMul, position, x.step), x.first)
}
