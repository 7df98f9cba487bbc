package arm64

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// rearrange lowers the operations that move values between lanes, or between lanes and scalars.
func (l *lowering) rearrange(v *ir.Value) variable {
	t, x := v.Type, v.Args[0]
	switch v.Op {
	case ir.OpSplat:
		return l.splat(x)
	case ir.OpGetLane:
		return l.op([...]*opcode{&umov, &dupLane}[bit(t.IsFloat())].of(t).lane(int(v.Imm)), l.Use(x))
	case ir.OpBuild:
		built := l.splat(x)
		for i, arg := range v.Args[1:] {
			built = l.into([...]*opcode{&ins, &insLane}[bit(t.IsFloat())].of(t).lane(i+1), built, l.Use(arg))
		}
		return built
	case ir.OpHalf:
		if t == ir.Bool {
			return l.op(zip[v.Imm].plain(), l.Use(x), l.Use(x))
		}
		return l.op(dupLane.of(ir.I64).lane(1), l.Use(x))
	case ir.OpConcat:
		return l.concat(x, v.Args[1])
	case ir.OpUnpack:
		return l.direct(&uxtl16[v.Imm], v)
	case ir.OpMaskBits:
		return l.maskBits(x)
	}
	return l.shuffle(v)
}

func (l *lowering) splat(x *ir.Value) variable {
	switch {
	case x.Type.IsFloat():
		return l.op(dupLane.of(x.Type).lane(0), l.Use(x))
	case x.Type == ir.Bool:
		return l.op(dup.plain(), l.op(neg.plain(), 0, l.Use(x)))
	}
	return l.op(dup.of(x.Type), l.Use(x))
}

func (l *lowering) concat(low, high *ir.Value) variable {
	switch {
	case low.Type == ir.Bool:
		return l.op(uzp[0].plain(), l.Use(low), l.Use(high))
	case low.Op == ir.OpTrunc && high.Op == ir.OpTrunc:
		return l.op(uzp[0].plain(), l.Use(low.Args[0]), l.Use(high.Args[0]))
	}
	return l.op(zip[0].of(ir.I64), l.Use(low), l.Use(high))
}

// maskBits adds up a bit from each lane.
func (l *lowering) maskBits(mask *ir.Value) variable {
	weights := l.Table(vectorBytes, vectorBytes/int(mask.Lanes), func(i int) uint64 { return 1 << i })
	return l.op(fmovOut.plain(), l.op(addv.plain(), l.op(vand.plain(), l.Use(mask), weights)))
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

func (l *lowering) shuffle(v *ir.Value) variable {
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
	x, y, first := l.Use(a), l.Use(b), p[0]
	for _, permute := range permutes {
		if is(permute.pattern) {
			return l.op(permute.op.of(permute.t), x, y)
		}
	}
	switch {
	case is(pattern{0, 1, 2, 3}):
		return x
	case is(pattern{first, first + 1, first + 2, first + 3}):
		return l.op(ext.plain().with(int64(4*first), uint32(4*first)<<11), x, y)
	case is(pattern{first, first, first, first}):
		return l.op(dupLane.plain().lane(first), x)
	case is(pattern{1, 0, 3, 2}):
		return l.op(rev64.plain(), x)
	case wrap == 8 && p[0]%4 == 0 && p[1]%4 == 1 && p[2]%4 == 2 && p[3]%4 == 3:
		return l.blend(l.Table(vectorBytes, 4, func(i int) uint64 { return -uint64(p[i] / 4) }), y, x)
	}
	// A byte index past the table gives zero in tbl, and leaves the byte alone in tbx.
	bytes := func(source int) variable {
		return l.Table(vectorBytes, 1, func(i int) uint64 { return uint64(4*(p[i/4]%wrap^source) + i%4) })
	}
	picked := l.op(tbl.plain(), x, bytes(0))
	if wrap == 4 {
		return picked
	}
	return l.into(tbx.plain(), picked, y, bytes(4))
}
