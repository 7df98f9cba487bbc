package simd

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

const (
	// maxBareRounds and maxNarrowStride keep all that a narrow value covers in a bare copy within maxReach.
	maxBareRounds   = 1 << 12
	maxNarrowStride = maxReach / maxBareRounds
	narrowLimit     = 1 << 29
)

// trend is how an integer differs between the lanes and the rounds of a bare copy, if it does so evenly.
type trend struct {
	holds  bool
	step   [3]int64
	stride int64
}

func (t trend) isFixed() bool { return t == trend{holds: true} }

// moving is such an integer, with its value in the first lane and round.
type moving struct {
	trend
	first *ir.Value
}

func (c *interior) moving(v *ir.Value) moving { return moving{c.trendOf(v), c.first(v)} }

func (c *interior) trendOf(v *ir.Value) trend {
	t, known := c.trends[v]
	if !known {
		t = c.findTrend(v)
		for d := range t.step {
			t.step[d] = ir.Signed(v.Type, uint64(t.step[d]))
			t.holds = t.holds && -maxReach/256 < t.step[d] && t.step[d] < maxReach/256
		}
		t.stride = ir.Signed(v.Type, uint64(t.stride))
		t.holds = t.holds && -maxStep < t.stride && t.stride < maxStep
		c.trends[v] = t
	}
	return t
}

func (c *interior) findTrend(v *ir.Value) trend {
	shape := c.of(v)
	switch {
	case !v.Type.IsInt():
		return trend{}
	case !c.holds(v.Block):
		return trend{holds: shape.kind == linear, step: shape.step}
	case c.starts[v] != nil:
		stride := analysis.Step(v, c.loop)
		return trend{holds: shape.kind == linear && stride != 0, step: shape.step, stride: stride}
	case c.sole[v] != nil:
		return c.trendOf(c.sole[v])
	case v.Effect() != ir.Pure || len(v.Args) == 0 || len(v.Args) > 2:
		return trend{}
	}
	x, y := c.trendOf(v.Args[0]), c.trendOf(v.Args[len(v.Args)-1])
	if !x.holds || !y.holds {
		return trend{}
	}
	if step, linear := combineSteps(v, x.step, y.step); linear {
		stride, _ := combineSteps(v, [3]int64{x.stride}, [3]int64{y.stride})
		return trend{true, step, stride[0]}
	}
	switch {
	case x.isFixed() && y.isFixed():
		return x
	case v.IsExtension() && abs(x.stride) <= maxNarrowStride:
		return x
	case isClamp(v) && (x.isFixed() || y.isFixed()):
		return c.trendOf(v.Args[c.unclamped(v)])
	case isDivision(v) && y.isFixed() && c.dividesSeldom(v, x):
		if isRemainder(v) {
			return x
		}
		return y
	}
	return trend{}
}

func isClamp(v *ir.Value) bool {
	return v.Op == ir.OpMinS || v.Op == ir.OpMinU || v.Op == ir.OpMaxS || v.Op == ir.OpMaxU
}

// unclamped is the argument that a clamp usually gives: the one that moves, unless that counts down what is left.
func (c *interior) unclamped(clamp *ir.Value) int {
	side := 0
	if c.trendOf(clamp.Args[0]).isFixed() {
		side = 1
	}
	if t := c.trendOf(clamp.Args[side]); t.step == [3]int64{} && t.stride < 0 && (clamp.Op == ir.OpMinS || clamp.Op == ir.OpMinU) {
		return 1 - side
	}
	return side
}

// isDivision includes the shifts and masks that divide by a power of two.
func isDivision(v *ir.Value) bool {
	switch v.Op {
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return !v.Args[1].IsConst() || constantDivisor(v) >= minDivisor
	case ir.OpShrS, ir.OpShrU, ir.OpAnd:
		return v.Type.IsInt() && v.Args[1].IsConst() && constantDivisor(v) >= minDivisor
	}
	return false
}

// minDivisor is the least that could leave enough rounds of the narrowest batch between two jumps of a quotient.
const minDivisor = 4 * minInteriorRounds

func isRemainder(v *ir.Value) bool { return v.Op == ir.OpRemS || v.Op == ir.OpRemU || v.Op == ir.OpAnd }

// constantDivisor is not positive if there is none.
func constantDivisor(v *ir.Value) int64 {
	switch by := v.Args[1]; {
	case v.Op == ir.OpAnd && bits.OnesCount64(by.Imm+1) != 1:
		return 0
	case v.Op == ir.OpAnd:
		return ir.Signed(v.Type, by.Imm+1)
	case v.Op == ir.OpShrS || v.Op == ir.OpShrU:
		return ir.Signed(v.Type, 1<<(by.Imm%uint64(8*v.Type.Bytes())))
	default:
		return by.Int()
	}
}

// dividesSeldom reports whether a quotient may stay the same for long enough, as when an id is split into x and y.
func (c *interior) dividesSeldom(v *ir.Value, x trend) bool {
	least, most := c.batch.reach(x.step, c.batch.Lanes())
	return !v.Args[1].IsConst() || constantDivisor(v) >= minInteriorRounds*max(abs(x.stride), most-least)
}

// straighten has the copy go without the clamps, divisions and doubtful extensions in an offset, even if other parts
// of it follow no trend.
func (c *interior) straighten(v *ir.Value, depth int) {
	switch {
	case !c.holds(v.Block) || c.of(v).kind == linear || depth == 0:
	case c.trendOf(v).holds:
		c.first(v)
	case v.Op == ir.OpAdd || v.Op == ir.OpSub || v.Op == ir.OpMul || v.IsExtension():
		for _, arg := range v.Args {
			c.straighten(arg, depth-1)
		}
	}
}

// first builds a value with a trend for the first lane and round, and demands what the trend rests on.
func (c *interior) first(v *ir.Value) *ir.Value {
	if c.firsts[v] == nil {
		c.firsts[v] = c.buildFirst(v)
	}
	return c.firsts[v]
}

func (c *interior) buildFirst(v *ir.Value) *ir.Value {
	switch {
	case v.IsFloating():
		return v
	case !c.holds(v.Block):
		return c.Make(ir.OpFirst, v.Type, 0, 0, v)
	case c.starts[v] != nil:
		return c.Make(ir.OpFirst, v.Type, 0, 0, c.starts[v])
	case c.sole[v] != nil:
		return c.first(c.sole[v])
	}
	x, y := c.moving(v.Args[0]), c.moving(v.Args[len(v.Args)-1])
	switch {
	case x.isFixed() && y.isFixed():
	case v.IsExtension() && v.Flags&ir.Narrow == 0:
		c.demandNarrow(v, x)
	case isClamp(v):
		return c.demandUnclamped(v)
	case isDivision(v):
		return c.demandOneQuotient(v, x, y.first)
	}
	return c.Make(v.Op, v.Type, 0, 0, []*ir.Value{x.first, y.first}[:len(v.Args)]...)
}

func (c *interior) demandNarrow(extension *ir.Value, x moving) {
	limit := int64(narrowLimit)
	if extension.Op == ir.OpSExt {
		x.first, limit = c.With(ir.OpAdd, x.first, narrowLimit), 2*narrowLimit
	}
	c.demandOrder(ir.OpLtU, x, moving{first: c.Int(ir.I32, limit)})
	c.edit(savedByScalar, extension, func(copied *ir.Value) { copied.Op, copied.Flags = ir.OpSExt, ir.Narrow })
}

func (c *interior) demandUnclamped(clamp *ir.Value) *ir.Value {
	side, order := c.unclamped(clamp), ir.OpLeS
	if clamp.Op == ir.OpMinU || clamp.Op == ir.OpMaxU {
		order = ir.OpLeU
	}
	given, other := c.moving(clamp.Args[side]), c.moving(clamp.Args[1-side])
	if clamp.Op == ir.OpMinS || clamp.Op == ir.OpMinU {
		c.demandOrder(order, given, other)
	} else {
		c.demandOrder(order, other, given)
	}
	c.edit(c.savedOn(clamp, savedByClamp), clamp, func(copied *ir.Value) { copied.ReplaceWith(copied.Args[side]) })
	return given.first
}

func (c *interior) demandOneQuotient(v *ir.Value, x moving, divisor *ir.Value) *ir.Value {
	if v.Args[1].IsConst() {
		divisor = c.Int(v.Type, constantDivisor(v))
	}
	c.test(c.Op(ir.OpLtS, c.Int(v.Type, 0), divisor))
	c.demandOrder(ir.OpLeS, moving{first: c.Int(v.Type, 0)}, x)
	quotient := c.Op(ir.OpDivU, x.first, divisor)
	multiple := c.Op(ir.OpMul, quotient, divisor)
	x.first = c.Op(ir.OpSub, x.first, multiple)
	c.demandOrder(ir.OpLtU, x, moving{first: divisor})
	saving := c.savedOn(v, savedByDivision)
	if isRemainder(v) {
		c.edit(saving, v, func(copied *ir.Value) { copied.Op, copied.Args[1] = ir.OpSub, multiple })
		return x.first
	}
	c.edit(saving, v, func(copied *ir.Value) { copied.ReplaceWith(quotient) })
	return quotient
}

func (c *interior) savedOn(v *ir.Value, inVectors int) int {
	if c.of(v).isUniform() {
		return savedByScalar
	}
	return inVectors
}
