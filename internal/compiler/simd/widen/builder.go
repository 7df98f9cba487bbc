package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// builder emits the code of ir.StageMachine. Most of its methods take a value as a list of vectors: one for each part
// of the gang, or two for each if the type has 64 bits.
type builder struct {
	*build.Folder
	target  backend.Target
	traits  backend.Traits
	enabled func(name string) bool // whether a switch is on
	lanes   int                    // in a part
	parts   int                    // in the gang
	scalars bool                   // the vectors will be scalarised
	half    mask                   // the gang's lanes, if they are only the low half of a register
	active  mask                   // the lanes that run the code being built
}

// mask has a Bool vector for each part. It is nil when every lane is on.
type mask []*ir.Value

// at is one vector of a mask, or nil if every lane is on.
func (m mask) at(i int) *ir.Value {
	if m == nil {
		return nil
	}
	return m[i]
}

// isOn and isOff report whether one vector of a mask is known to have all its lanes on, or all off.
func isOn(m *ir.Value) bool  { return m == nil || m.Is(1) }
func isOff(m *ir.Value) bool { return m != nil && m.Is(0) }

// vectorsPerPart is the registers that one part takes for a type.
func vectorsPerPart(t ir.Type) int { return t.Bytes() / 4 }

func abs(n int64) int64 { return max(n, -n) }

func repeat(v *ir.Value, count int) []*ir.Value { return slices.Repeat([]*ir.Value{v}, count) }

// tabulate returns the list of at(0) to at(count-1).
func tabulate[T any](count int, at func(i int) T) []T {
	list := make([]T, count)
	for i := range list {
		list[i] = at(i)
	}
	return list
}

func (b *builder) splat(x *ir.Value) *ir.Value {
	return b.Make(ir.OpSplat, x.Type, b.lanes/vectorsPerPart(x.Type), 0, x)
}

func (b *builder) lane(x *ir.Value, lane int) *ir.Value {
	return b.Make(ir.OpGetLane, x.Type, 0, uint64(lane), x)
}

// fromLanes builds a vector from a scalar for each lane.
func (b *builder) fromLanes(scalars []*ir.Value) *ir.Value {
	v := b.Emit(ir.OpBuild, scalars[0].Type, scalars...)
	v.Lanes = uint8(len(scalars))
	return v
}

// constant has these bits in every lane of as many vectors as like has.
func (b *builder) constant(like []*ir.Value, bits uint64) []*ir.Value {
	return repeat(b.Like(like[0], bits), len(like))
}

// halves splits each vector of 32-bit lanes, or of a mask, in two, to match the vectors of a 64-bit value.
func (b *builder) halves(vectors []*ir.Value) []*ir.Value {
	return tabulate(2*len(vectors), func(i int) *ir.Value {
		return b.Make(ir.OpHalf, vectors[0].Type, b.lanes/2, uint64(i%2), vectors[i/2])
	})
}

// wholes is the reverse of halves.
func (b *builder) wholes(vectors []*ir.Value) []*ir.Value {
	return tabulate(len(vectors)/2, func(i int) *ir.Value {
		return b.Make(ir.OpConcat, vectors[0].Type, b.lanes, 0, vectors[2*i], vectors[2*i+1])
	})
}

// each applies an operation to the first vectors of its arguments, then to the second, and so on.
func (b *builder) each(op ir.Op, args ...[]*ir.Value) []*ir.Value {
	return b.eachAs(op, ir.ResultType(op, args[len(args)-1]), args...)
}

// eachAs is each for an operation whose result is of type t.
func (b *builder) eachAs(op ir.Op, t ir.Type, args ...[]*ir.Value) []*ir.Value {
	return tabulate(len(args[0]), func(i int) *ir.Value {
		var vectors [3]*ir.Value
		for j, arg := range args {
			vectors[j] = arg[i]
		}
		return b.operation(op, t, vectors[:len(args)]...)
	})
}

// bitcast gives the vectors' bits a type of the same size, which may be their own.
func (b *builder) bitcast(t ir.Type, vectors []*ir.Value) []*ir.Value {
	if vectors[0].Type == t {
		return vectors
	}
	return b.eachAs(ir.OpBitcast, t, vectors)
}

// operation builds an operation on single vectors, and scalarises it if the target has no such instruction.
func (b *builder) operation(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	lanes := int(args[0].Lanes)
	if lanes == 0 || b.scalars || op == ir.OpSelect || args[0].Type == ir.Bool || b.target.Supports(op, t, args[0].Type) {
		return b.Make(op, t, lanes, 0, args...)
	}
	return b.fromLanes(tabulate(lanes, func(lane int) *ir.Value {
		return b.Make(op, t, 0, 0, tabulate(len(args), func(i int) *ir.Value { return b.lane(args[i], lane) })...)
	}))
}

// combine folds a list of vectors into one, lane by lane, as a balanced tree.
func (b *builder) combine(op ir.Op, vectors []*ir.Value) *ir.Value {
	if len(vectors) == 1 {
		return vectors[0]
	}
	return b.Op(op, b.combine(op, vectors[:len(vectors)/2]), b.combine(op, vectors[len(vectors)/2:]))
}

// firstLanes is a vector of a mask in which only the first few lanes are on.
func (b *builder) firstLanes(count, lanes int) *ir.Value {
	return b.Vector(ir.Bool, append(slices.Repeat([]uint64{1}, count), make([]uint64, lanes-count)...))
}

// explicit turns the nil mask into vectors.
func (b *builder) explicit(m mask) mask {
	if m == nil {
		return repeat(b.Floating(ir.OpConst, ir.Bool, uint8(b.lanes), 1), b.parts)
	}
	return m
}

// maskFor gives a mask as many vectors as a value of type t has.
func (b *builder) maskFor(m mask, t ir.Type) mask {
	if m == nil || t.Bytes() == 4 {
		return m
	}
	halves := b.halves(m)
	if b.half != nil {
		halves[1] = b.Like(halves[1], 0)
	}
	return halves
}

// where keeps the lanes of m in which cond is as wanted.
func (b *builder) where(m, cond mask, wanted bool) mask {
	if !wanted {
		cond = b.each(ir.OpNot, cond)
	}
	if m == nil {
		return cond
	}
	return b.each(ir.OpAnd, m, cond)
}

func (b *builder) any(m mask) *ir.Value {
	return b.Make(ir.OpAny, ir.Bool, 0, 0, b.combine(ir.OpOr, b.explicit(m)))
}

func (b *builder) all(m mask) *ir.Value {
	return b.Make(ir.OpAll, ir.Bool, 0, 0, b.combine(ir.OpAnd, b.explicit(m)))
}

// isWhole builds the test that a mask has all the lanes of the gang.
func (b *builder) isWhole(m mask) *ir.Value {
	if b.half != nil {
		m = b.each(ir.OpOr, m, b.each(ir.OpNot, b.half))
	}
	return b.all(m)
}

// newBlock makes a block that is as cold as the current one.
func (b *builder) newBlock() *ir.Block { return build.NewBlock(&b.Builder) }

// require goes on in a new block if all of the scalar tests hold, and branches to failed if one does not.
func (b *builder) require(tests []*ir.Value, failed *ir.Block) {
	for i, test := range tests {
		if !slices.Contains(tests[:i], test) {
			next := b.newBlock()
			b.Block.BranchTo(test, next, failed)
			b.Block = next
		}
	}
}

// The likelihood of the second arm of ifElse or choose, which is kept out of line if it is rare.
const rare, common = true, false

// ifElse builds code that runs then if all of the scalar tests hold, and otherwise if one does not.
func (b *builder) ifElse(tests []*ir.Value, isRare bool, then, otherwise func()) {
	tests = slices.DeleteFunc(slices.Clone(tests), func(test *ir.Value) bool { return test == b.Bool(true) })
	switch {
	case len(tests) == 0:
		then()
	case slices.Contains(tests, b.Bool(false)):
		otherwise()
	default:
		failed, join := b.newBlock(), b.newBlock()
		failed.Cold = failed.Cold || isRare
		b.require(tests, failed)
		then()
		b.Block.JumpTo(join)
		b.Block = failed
		otherwise()
		b.Block.JumpTo(join)
		b.Block = join
	}
}

// choose is ifElse for arms that give values. Its second arm is rare.
func (b *builder) choose(tests []*ir.Value, then, otherwise func() []*ir.Value) []*ir.Value {
	return b.chooseBetween(tests, rare, then, otherwise)
}

// chooseBetween is choose for a second arm that may be common.
func (b *builder) chooseBetween(tests []*ir.Value, isRare bool, then, otherwise func() []*ir.Value) []*ir.Value {
	var arms [][]*ir.Value
	b.ifElse(tests, isRare, func() { arms = append(arms, then()) }, func() { arms = append(arms, otherwise()) })
	if len(arms) == 1 {
		return arms[0]
	}
	return tabulate(len(arms[0]), func(i int) *ir.Value {
		phi := b.Emit(ir.OpPhi, arms[0][i].Type, arms[0][i], arms[1][i])
		phi.Lanes = arms[0][i].Lanes
		return phi
	})
}

// ifRarely builds code, out of line, that runs if a scalar condition holds.
func (b *builder) ifRarely(cond *ir.Value, then func()) {
	b.ifElse([]*ir.Value{b.Op(ir.OpNot, cond)}, rare, func() {}, then)
}

// address is base + index*scale + displacement. The index may be a vector.
type address struct {
	base, index  *ir.Value
	scale        uint8
	displacement int64
}

func (a address) plus(bytes int64) address {
	a.displacement += bytes
	return a
}

func (b *builder) inFrame(at int) address {
	return address{b.Make(ir.OpFrame, ir.I64, 0, 0), b.Int(ir.I64, 0), 1, int64(at)}
}

// access emits a memory operation.
func (b *builder) access(op ir.Op, t ir.Type, at address, mem ir.Mem, lanes int, args ...*ir.Value) *ir.Value {
	v := b.Emit(op, t, at.base, at.index)
	v.Args = append(v.Args, args...)
	v.Mem, v.Lanes, v.Scale, v.Imm = mem, uint8(lanes), at.scale, uint64(at.displacement)
	return v
}

// read emits a load of so many lanes, or of a scalar for 0. It is a gather if the index is a vector.
func (b *builder) read(at address, mem ir.Mem, lanes int, m *ir.Value, flags ir.Flags) *ir.Value {
	v := b.access(ir.OpRead, mem.Type(), at, mem, lanes)
	if at.index.Lanes != 0 {
		v.Op = ir.OpGather
	}
	if !isOn(m) {
		v.Args = append(v.Args, m)
	}
	v.Flags = flags
	return v
}

// write emits a store, which is a scatter if the index is a vector.
func (b *builder) write(at address, mem ir.Mem, x, m *ir.Value, flags ir.Flags) {
	if isOff(m) {
		return
	}
	v := b.access(ir.OpWrite, ir.Void, at, mem, int(x.Lanes), x)
	if at.index.Lanes != 0 {
		v.Op = ir.OpScatter
	}
	if !isOn(m) {
		v.Args = append(v.Args, m)
	}
	v.Flags = flags
}

func (b *builder) prefetch(at address) { b.access(ir.OpPrefetch, ir.Void, at, ir.MemNone, 0) }
