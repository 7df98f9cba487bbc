package plan

import (
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The work-items of a launch are a loop nest over z, y and x whose iterations are independent. So the classic
// transforms of a nest need no code motion here, only a choice of how gangs and subranges lie in the range:
//
//	interchange      the lanes of a part lie along y or z, if memory runs that way
//	unroll-and-jam   the parts lie in successive rows, if those share loads or are transposed together
//	tiling           the range is taken in squares, if one access runs along x and another along y

// minJammedRows is the rows that a gang needs for a column of 32-bit elements to fill a quad.
const minJammedRows = QuadBytes / 4

// orientation is how gangs had best lie in the range.
type orientation struct {
	dimension     int // along which the lanes of a part lie
	jammed, tiled bool
}

func chooseOrientation(k *Kernel, extent [3]int) (o orientation) {
	if extent[1] == 1 && extent[2] == 1 {
		return o
	}
	// A small cube of work-items shows each offset's stride in every dimension.
	cube := analysis.GroupUniformity(k.Func, k.Loops, [3]int{2, 2, min(extent[2], 2)}, k.Writers.MayChange)
	var gathers [3]int // for lanes along each dimension: the accesses with a cache line for each lane, weighted by depth
	transposes, sharesLoads := false, false
	for v := range ir.Values(k.Func.Blocks) {
		if !isShared(v) {
			continue
		}
		stride, loop, isBuffer := cube.Of(v.Args[0]).Stride, k.Loops.Of(v.Block), !frame.Holds(v.Access().Object)
		for d := range stride {
			if abs(stride[d]) >= max(CacheLine, 2*v.AccessBytes()) {
				gathers[d] += 1 << (4 * min(loop.Nesting(), 4))
			}
		}
		// An access that goes down a column as x rises, and along a row as y does, uses one element of each cache line
		// in a row of work-items.
		if abs(stride[0]) >= CacheLine && stride[1] != 0 && abs(stride[1]) < CacheLine {
			transposes, o.tiled = true, o.tiled || isBuffer && extent[1] > 1
		}
		// A load that a loop moves, and that is the same in the next row of work-items, is as in a matrix product.
		if v.Op == ir.OpLoad && isBuffer && loop != nil && loop.Inner && stride[0] != 0 && stride[1] == 0 {
			step, _ := analysis.IterationStep(v.Args[0], loop, k.Loops)
			sharesLoads = sharesLoads || step != 0
		}
	}
	for d, size := range extent {
		if k.Enabled(Interchange) && size >= k.Target.Lanes && gathers[d] < gathers[o.dimension] {
			o.dimension = d
		}
	}
	o.jammed = k.Enabled(UnrollAndJam) && o.dimension == 0 && extent[1] >= minJammedRows && (transposes || sharesLoads)
	return o
}
