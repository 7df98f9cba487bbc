package arm64

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// rearrange handles the operations that move values between lanes, or between lanes and scalars.
func (s *selector) rearrange(v *ir.Value) variable {
	t, x := v.Type, v.Args[0]
	switch v.Op {
	case ir.OpSplat:
		return s.splat(x)
	case ir.OpGetLane:
		return s.op([...]*opcode{&umov, &dupLane}[bit(t.IsFloat())].of(t).lane(int(v.Imm)), s.Use(x))
	case ir.OpBuild:
		built := s.splat(x)
		for i, arg := range v.Args[1:] {
			built = s.into([...]*opcode{&ins, &insLane}[bit(t.IsFloat())].of(t).lane(i+1), built, s.Use(arg))
		}
		return built
	case ir.OpHalf:
		if t == ir.Bool {
			return s.op(zip[v.Imm].plain(), s.Use(x), s.Use(x))
		}
		return s.op(dupLane.of(ir.I64).lane(1), s.Use(x))
	case ir.OpConcat:
		return s.concat(x, v.Args[1])
	case ir.OpUnpack:
		return s.direct(&uxtl16[v.Imm], v)
	case ir.OpMaskBits:
		return s.maskBits(x)
	}
	return s.shuffle(v)
}

func (s *selector) splat(x *ir.Value) variable {
	switch {
	case x.Type.IsFloat():
		return s.op(dupLane.of(x.Type).lane(0), s.Use(x))
	case x.Type == ir.Bool:
		return s.op(dup.plain(), s.op(neg.plain(), 0, s.Use(x)))
	}
	return s.op(dup.of(x.Type), s.Use(x))
}

func (s *selector) concat(low, high *ir.Value) variable {
	switch {
	case low.Type == ir.Bool:
		return s.op(uzp[0].plain(), s.Use(low), s.Use(high))
	case low.Op == ir.OpTrunc && high.Op == ir.OpTrunc:
		return s.op(uzp[0].plain(), s.Use(low.Args[0]), s.Use(high.Args[0]))
	}
	return s.op(zip[0].of(ir.I64), s.Use(low), s.Use(high))
}

// maskBits adds up a bit from each lane.
func (s *selector) maskBits(mask *ir.Value) variable {
	weights := s.Table(vectorBytes, vectorBytes/int(mask.Lanes), func(i int) uint64 { return 1 << i })
	return s.op(fmovOut.plain(), s.op(addv.plain(), s.op(vand.plain(), s.Use(mask), weights)))
}

// pattern says where each 32-bit lane of a shuffle comes from. The second source's lanes are 4 to 7.
type pattern [4]int

// permutes are the instructions with a fixed pattern.
var permutes = [...]struct {
	op *opcode
	t  ir.Type
	pattern
}{
	{&zip[0], ir.I32, pattern{0, 4, 1, 5}}, {&zip[1], ir.I32, pattern{2, 6, 3, 7}},
	{&uzp[0], ir.I32, pattern{0, 2, 4, 6}}, {&uzp[1], ir.I32, pattern{1, 3, 5, 7}},
	{&trn[0], ir.I32, pattern{0, 4, 2, 6}}, {&trn[1], ir.I32, pattern{1, 5, 3, 7}},
	{&zip[0], ir.I64, pattern{0, 1, 4, 5}}, {&zip[1], ir.I64, pattern{2, 3, 6, 7}},
}

func (s *selector) shuffle(v *ir.Value) variable {
	var p pattern
	lanes, a, b := v.Aux.([]uint64), v.Args[0], v.Args[1]
	for i, parts := 0, len(p)/len(lanes); i < len(p); i++ {
		p[i] = int(lanes[i/parts])*parts + i%parts
	}
	if p[0] >= 4 {
		a, b, p = b, a, pattern{p[0] ^ 4, p[1] ^ 4, p[2] ^ 4, p[3] ^ 4}
	}
	wrap := 8
	if a == b || b.Op == ir.OpUndef || slices.Max(p[:]) < 4 {
		b, wrap = a, 4
	}
	is := func(q pattern) bool {
		return slices.EqualFunc(p[:], q[:], func(i, j int) bool { return i%wrap == j%wrap })
	}
	x, y, first := s.Use(a), s.Use(b), p[0]
	for _, permute := range permutes {
		if is(permute.pattern) {
			return s.op(permute.op.of(permute.t), x, y)
		}
	}
	switch {
	case is(pattern{0, 1, 2, 3}):
		return x
	case is(pattern{first, first + 1, first + 2, first + 3}):
		return s.op(ext.plain().with(int64(4*first), uint32(4*first)<<11), x, y)
	case is(pattern{first, first, first, first}):
		return s.op(dupLane.plain().lane(first), x)
	case is(pattern{1, 0, 3, 2}):
		return s.op(rev64.plain(), x)
	case wrap == 8 && p[0]%4 == 0 && p[1]%4 == 1 && p[2]%4 == 2 && p[3]%4 == 3:
		return s.blend(s.Table(vectorBytes, 4, func(i int) uint64 { return -uint64(p[i] / 4) }), y, x)
	}
	// A byte index past the table gives zero in tbl, and leaves the byte alone in tbx.
	bytes := func(source int) variable {
		return s.Table(vectorBytes, 1, func(i int) uint64 { return uint64(4*(p[i/4]%wrap^source) + i%4) })
	}
	picked := s.op(tbl.plain(), x, bytes(0))
	if wrap == 4 {
		return picked
	}
	return s.into(tbx.plain(), picked, y, bytes(4))
}
