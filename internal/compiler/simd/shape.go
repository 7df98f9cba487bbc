package simd

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// shapeKind says how much of a value can stay in scalars. Later kinds are more general.
type shapeKind uint8

const (
	unknown shapeKind = iota // not reached yet
	linear                   // one scalar, plus the steps times the lane's place in the batch
	chunked                  // a scalar for each chunk, plus the steps times the lane's place in the chunk
	varying                  // vectors
)

// shape is how a value differs between lanes.
type shape struct {
	kind shapeKind
	step [3]int64
}

// maxReach bounds how far apart the lanes of a narrow value may be for its extension to stay linear, and maxStep
// keeps sums of steps from overflowing.
const (
	maxReach = 1 << 27
	maxStep  = 1 << 40
)

var (
	uniformShape = shape{kind: linear}
	varyingShape = shape{kind: varying}
)

func (s shape) isUniform() bool { return s == uniformShape }

func (a *uniformity) of(v *ir.Value) shape {
	if v.IsFloating() {
		return uniformShape
	}
	return a.shapes[v.ID]
}

// inChunk keeps the steps in the dimensions along which a chunk's lanes differ.
func (a *uniformity) inChunk(step [3]int64) [3]int64 {
	covered := 1
	for d, size := range a.batch.Size {
		if a.batch.Chunk != 0 && covered >= a.batch.Chunk {
			step[d] = 0
		}
		covered *= size
	}
	return step
}

// isFlat reports whether all the lanes of a chunk have one value.
func (a *uniformity) isFlat(s shape) bool {
	return s.kind != varying && a.inChunk(s.step) == [3]int64{}
}

// shaped returns the normal form of a shape for a value of type t.
func (a *uniformity) shaped(kind shapeKind, step [3]int64, t ir.Type) shape {
	for d := range step {
		if step[d] = ir.Signed(t, uint64(step[d])); step[d] > maxStep || step[d] < -maxStep {
			return varyingShape
		}
	}
	switch {
	case kind == varying:
		return varyingShape
	case kind == linear, a.batch.Chunk == 0 || a.batch.Chunks() == 1:
		return shape{linear, step}
	}
	return shape{chunked, a.inChunk(step)}
}

// join is the least general shape that holds both x and y.
func (a *uniformity) join(x, y shape) shape {
	switch {
	case x == y || y.kind == unknown:
		return x
	case x.kind == unknown:
		return y
	case x.kind == varying || y.kind == varying || a.inChunk(x.step) != a.inChunk(y.step):
		return varyingShape
	}
	return a.shaped(chunked, x.step, ir.I64)
}

// reach is the least and the most that steps add within a box of the batch that holds so many lanes.
func (b Batch) reach(step [3]int64, lanes int) (least, most int64) {
	for d, size := range b.Size {
		size = max(1, min(size, lanes))
		lanes /= size
		far := step[d] * int64(size-1)
		least, most = least+min(far, 0), most+max(far, 0)
	}
	return least, most
}

func (a *uniformity) transfer(v *ir.Value) shape {
	switch v.Op {
	case ir.OpPhi:
		return a.phiShape(v)
	case ir.OpLane, ir.OpLocalID, ir.OpGlobalID:
		s := uniformShape
		s.step[v.Imm] = int64(min(a.batch.Size[v.Imm]-1, 1))
		return s
	case ir.OpAny, ir.OpEvery, ir.OpFirst, ir.OpAcross:
		return uniformShape
	case ir.OpAtomic:
		if a.isOneItem {
			return uniformShape
		}
		return varyingShape
	case ir.OpLoad:
		// Between barriers the batches of a group run one after another, so they may see memory differently.
		if object := v.Access().Object; a.writers != nil && (object.Space == ir.Private || v.Flags&ir.Volatile != 0 ||
			a.writers.MayChange(v)) {
			return varyingShape
		}
	}
	kind, flat := linear, true
	for _, arg := range v.Args {
		s := a.of(arg)
		if s.kind == unknown || s.kind == varying {
			return s
		}
		kind, flat = max(kind, s.kind), flat && a.isFlat(s)
	}
	if step, ok := a.linearStep(v); ok {
		return a.shaped(kind, step, v.Type)
	}
	if !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !a.of(arg).isUniform() }) {
		return uniformShape
	}
	if aligned := a.alignedShape(v); aligned.kind == linear || !flat {
		return aligned
	}
	return a.shaped(chunked, [3]int64{}, v.Type)
}

func (a *uniformity) phiShape(phi *ir.Value) shape {
	if a.flows[phi.Block.ID].merges {
		return varyingShape
	}
	var s shape
	for i, arg := range phi.Args {
		if pred := phi.Block.Preds[i]; arg.Op != ir.OpUndef && !isNeverTaken(pred, phi.Block) {
			s = a.join(s, a.of(arg))
		}
	}
	if s.kind == unknown {
		return uniformShape
	}
	return s
}

// linearStep gives v's steps if its operation keeps lanes evenly spaced.
func (a *uniformity) linearStep(v *ir.Value) (step [3]int64, ok bool) {
	if !v.Type.IsInt() || len(v.Args) == 0 {
		return step, false
	}
	x, y := a.of(v.Args[0]), a.of(v.Args[len(v.Args)-1])
	switch v.Op {
	case ir.OpSExt:
		least, most := a.batch.reach(x.step, a.batch.Lanes())
		return x.step, v.Flags&ir.Narrow != 0 && most-least < maxReach
	case ir.OpSelect:
		return y.step, x.isUniform() && a.of(v.Args[1]).step == y.step
	}
	return combineSteps(v, x.step, y.step)
}

// combineSteps gives the steps of a sum, difference or constant multiple, from those of its first and last argument.
func combineSteps(v *ir.Value, x, y [3]int64) (step [3]int64, ok bool) {
	for d := range step {
		switch {
		case v.Op == ir.OpAdd:
			step[d] = x[d] + y[d]
		case v.Op == ir.OpSub:
			step[d] = x[d] - y[d]
		case v.Op == ir.OpMul && v.Args[1].IsConst():
			step[d] = x[d] * v.Args[1].Int()
		case v.Op == ir.OpNot:
			step[d] = -x[d]
		case v.Op == ir.OpTrunc:
			step[d] = x[d]
		default:
			return step, false
		}
	}
	return step, true
}

// alignedShape finds what keeps its shape because the lanes of the batch, or else of each chunk, differ only in low
// bits that are zero in the first.
func (a *uniformity) alignedShape(v *ir.Value) shape {
	if a.alignment == nil || len(v.Args) != 2 {
		return varyingShape
	}
	x, y := a.of(v.Args[0]), a.of(v.Args[1])
	if x.kind == linear && y.isUniform() {
		if step, ok := a.alignedStep(v, a.batchAlignment, a.batch.Lanes()); ok {
			return a.shaped(linear, step, v.Type)
		}
	}
	if step, ok := a.alignedStep(v, a.alignment, a.batch.Chunk); ok && a.isFlat(y) {
		return a.shaped(chunked, a.inChunk(step), v.Type)
	}
	return varyingShape
}

func (a *uniformity) alignedStep(v *ir.Value, alignment analysis.Alignment, lanes int) (step [3]int64, ok bool) {
	x, y := v.Args[0], v.Args[1]
	least, most := a.batch.reach(a.of(x).step, lanes)
	low := uint8(bits.Len64(uint64(most)))
	if least < 0 || low > 30 || alignment.Of(x) < low {
		return step, false
	}
	lowBits, above := uint64(1)<<low-1, alignment.Of(y) >= low
	switch v.Op {
	case ir.OpDivU, ir.OpLtS, ir.OpLtU:
		return step, above
	case ir.OpShrS, ir.OpShrU:
		return step, y.IsConst() && y.Imm >= uint64(low) && y.Imm < 32
	case ir.OpRemU, ir.OpXor, ir.OpOr:
		return a.of(x).step, above
	case ir.OpAnd:
		if above {
			return step, true
		}
		return a.of(x).step, y.IsConst() && y.Imm&lowBits == lowBits
	}
	return step, false
}

// followsIDs reports whether a condition comes from evenly spaced values, and so changes seldom along a row.
func (a *uniformity) followsIDs(v *ir.Value, depth int) bool {
	if a.of(v).kind != varying {
		return true
	}
	if depth == 0 || v.Type != ir.Bool || v.Effect() != ir.Pure || v.Op == ir.OpSelect {
		return false
	}
	return a.followsIDs(v.Args[0], depth-1) && a.followsIDs(v.Args[len(v.Args)-1], depth-1)
}
