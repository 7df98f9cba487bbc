package simd

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

const (
	// minTall is the rows that a batch needs for their elements to fill a piece.
	minTall = 4
	// heavyWork is the work from which one work-item alone is worth a thread.
	heavyWork = 1 << 16
)

// layout is how a batch had best lie in the range.
type layout struct {
	along int  // the dimension along which a chunk's lanes lie
	tall  bool // its chunks gain from being in different rows
}

// chooseLayout looks at how a kernel's accesses move in each dimension of extent. It also decides on tiles.
func (p *plan) chooseLayout(f *ir.Func, extent [3]int, lanes int) (l layout) {
	if extent[1] == 1 && extent[2] == 1 {
		return l
	}
	cube := analyse(f, p.shapes.loops, Batch{Size: [3]int{2, 2, min(extent[2], 2)}}, p.shapes.writers)
	p.tiled = !p.grouped && extent[1] > 1 && cube.crossesRows(f, false)
	strays := cube.strayAccesses(f)
	for d, size := range extent {
		if size >= lanes && strays[d] < strays[l.along] && p.Enabled(passSideways) {
			l.along = d
		}
	}
	l.tall = l.along == 0 && p.Enabled(passTall) && extent[1] >= minTall && (cube.crossesRows(f, true) || cube.sharesColumns())
	return l
}

// strayAccesses weighs, for each dimension, the accesses that lanes along it would each make in a line of their own.
func (a *uniformity) strayAccesses(f *ir.Func) (weights [3]int) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !v.IsAccess() || v.Access().Object.Space == ir.Private {
				continue
			}
			for d, step := range a.of(v.Args[0]).step {
				if abs(step) >= max(cacheLine, 2*v.AccessBytes()) {
					weights[d] += 1 << (4 * min(a.loops.Of(b).Nesting(), 4))
				}
			}
		}
	}
	return weights
}

// sharesColumns reports whether a loop moves a load that differs along a row of the range but is the same in the next
// row, as in a matrix product. A batch of several rows then loads it once for all of them.
func (a *uniformity) sharesColumns() bool {
	for _, loop := range a.loops.All {
		for _, b := range loop.Blocks {
			if loop.Inner && slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
				if v.Op != ir.OpLoad || inFrame(v.Access().Object) {
					return false
				}
				stride, _ := strideIn(v.Args[0], loop, a.loops, 8)
				return stride != 0 && a.of(v.Args[0]).step[0] != 0 && a.of(v.Args[0]).step[1] == 0
			}) {
				return true
			}
		}
	}
	return false
}

// fitBatch shapes a batch of at most so many chunks so that few of its lanes hang over the edge of extent.
func fitBatch(extent [3]int, chunk, chunks int, l layout) Batch {
	var best Batch
	bestScore := 0.0
	for lanes := chunk; lanes <= chunk*chunks; lanes *= 2 {
		for width := lanes; width >= 1; width /= 2 {
			height := min(lanes/width, 1<<bits.Len(uint(extent[1]-1)))
			if l.along == 2 {
				height = 1
			}
			b := Batch{Size: [3]int{width, height, lanes / width / height}, Chunk: chunk}
			// Each doubling of the batch gains a little; rows shorter than a register lose much.
			score := (1 + 0.1*float64(bits.Len(uint(lanes/chunk)))) * (1 + 0.001*float64(bits.Len(uint(width))))
			switch {
			case b.Size[l.along] < chunk, l.along > 0 && width > 1:
				score *= 0.6
			case l.tall:
				score *= 1 + 0.01*float64(bits.Len(uint(min(height, minTall))))
			}
			for d, count := range b.Count(extent) {
				score *= float64(extent[d]) / float64(count*b.Size[d])
			}
			if score > bestScore {
				best, bestScore = b, score
			}
		}
	}
	return best
}
