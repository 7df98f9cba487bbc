package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

// A gang of scalar lanes is widened like any other, to short vectors that only gather and scatter. Then each vector is
// taken apart. A table look-up then costs one load, and one lane's arithmetic runs while another waits for its load.
//
//	before:  v = gather t[i] under m;  w = v + u
//	after:   if m0 { v0 = t[i0] };  w0 = v0 + u0
//	         if m1 { v1 = t[i1] };  w1 = v1 + u1

// laneRun is how many operations one lane takes before the next has its turn. Longer runs need fewer registers, and
// shorter ones let the processor see more lanes at once.
const laneRun = 64

type scalariser struct {
	*builder
	lanes   [][]*ir.Value // by a vector's ID
	pending []*ir.Value   // vectors whose lanes are independent, and are still to be built
	phis    []*ir.Value
}

// scalarise replaces every vector of a function that has no atomics. opt.Simplify must follow.
func scalarise(f *ir.Func) {
	opt.Simplify(f)
	s := &scalariser{builder: &builder{Folder: build.NewFolder(f.Entry())}, lanes: make([][]*ir.Value, f.NumValues())}
	ends := map[*ir.Value]bool{}
	for _, b := range f.Blocks {
		if len(b.Values) > 0 {
			ends[b.Values[len(b.Values)-1]] = true
		}
	}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		s.Block = b.Block
		s.visit(v)
		if ends[v] || len(s.pending) == laneRun {
			s.flush()
		}
		b.Block = s.Block
	})
	for _, phi := range s.phis {
		for lane, own := range s.lanes[phi.ID] {
			own.SetArgs(s.arguments(phi, lane)...)
		}
	}
	f.Cleanup()
}

// at is one lane of a vector, or a scalar itself.
func (s *scalariser) at(v *ir.Value, lane int) *ir.Value {
	switch {
	case v.Lanes == 0:
		return v.Resolve()
	case v.IsFloating():
		return s.Floating(v.Op, v.Type, 0, v.Imm)
	}
	return s.lanes[v.ID][lane]
}

func (s *scalariser) arguments(v *ir.Value, lane int) []*ir.Value {
	return lists.Map(v.Args, func(arg *ir.Value) *ir.Value { return s.at(arg, lane) })
}

func (s *scalariser) every(vectors ...*ir.Value) (all []*ir.Value) {
	s.flush()
	for _, v := range vectors {
		all = append(all, tabulate(int(v.Lanes), func(lane int) *ir.Value { return s.at(v, lane) })...)
	}
	return all
}

func (s *scalariser) visit(v *ir.Value) {
	count := int(v.Lanes)
	switch v.Op {
	case ir.OpGetLane:
		v.ReplaceWith(s.every(v.Args[0])[v.Imm])
	case ir.OpAny:
		v.ReplaceWith(s.combine(ir.OpOr, s.every(v.Args[0])))
	case ir.OpAll:
		v.ReplaceWith(s.combine(ir.OpAnd, s.every(v.Args[0])))
	case ir.OpMaskBits:
		bits := s.every(v.Args[0])
		v.ReplaceWith(s.combine(ir.OpOr, tabulate(len(bits), func(lane int) *ir.Value {
			return s.Op(ir.OpSelect, bits[lane], s.Int(ir.I32, 1<<lane), s.Int(ir.I32, 0))
		})))
	case ir.OpHalf:
		s.lanes[v.ID] = s.every(v.Args[0])[int(v.Imm)*count:][:count]
	case ir.OpConcat:
		s.lanes[v.ID] = s.every(v.Args...)
	case ir.OpShuffle:
		from := s.every(v.Args...)
		s.lanes[v.ID] = lists.Map(v.Aux.([]uint64), func(pick uint64) *ir.Value { return from[pick] })
	default:
		s.visitLanewise(v)
	}
}

func (s *scalariser) visitLanewise(v *ir.Value) {
	switch {
	case v.Lanes != 0 && v.Op == ir.OpPhi:
		s.lanes[v.ID] = tabulate(int(v.Lanes), func(int) *ir.Value { return s.Emit(ir.OpPhi, v.Type) })
		s.phis = append(s.phis, v)
	case v.Lanes != 0 && v.Effect() != ir.Writes:
		s.pending = append(s.pending, v)
	case v.Effect() != ir.Writes:
		s.Block.Append(v)
	case v.Lanes == 0:
		s.flush()
		s.Block.Append(v)
	default:
		s.flush() // Lanes that have passed a barrier may write what others have read.
		s.pending = append(s.pending, v)
		s.flush()
	}
}

// flush builds the pending vectors, lane by lane. Those of 64 bits have half as many lanes as the others.
func (s *scalariser) flush() {
	for lane := 0; len(s.pending) > 0; lane++ {
		for _, v := range s.pending {
			s.At = v.Pos
			s.lanes[v.ID] = append(s.lanes[v.ID], s.inLane(v, lane))
		}
		s.pending = slices.DeleteFunc(s.pending, func(v *ir.Value) bool { return int(v.Lanes) == lane+1 })
	}
}

func (s *scalariser) inLane(v *ir.Value, lane int) *ir.Value {
	args := s.arguments(v, lane)
	switch v.Op {
	case ir.OpVector:
		return s.Const(v.Type, v.Aux.([]uint64)[lane])
	case ir.OpSplat:
		return args[0]
	case ir.OpBuild:
		return args[lane]
	case ir.OpRead, ir.OpGather:
		read := func() []*ir.Value { return []*ir.Value{s.read(s.address(v, lane), v.Mem, 0, nil, v.Flags&ir.Volatile)} }
		return s.chooseBetween(args[2:], common, read, func() []*ir.Value { return []*ir.Value{s.Const(v.Type, 0)} })[0]
	case ir.OpWrite, ir.OpScatter:
		s.ifElse(args[3:], common, func() { s.write(s.address(v, lane), v.Mem, args[2], nil, 0) }, func() {})
		return nil
	}
	if v.Op == ir.OpSExt && v.Flags&ir.Narrow != 0 {
		return s.Widen(args[0])
	}
	return s.Make(v.Op, v.Type, 0, 0, args...)
}

// address is where one lane of an access is.
func (s *scalariser) address(v *ir.Value, lane int) address {
	a := address{v.Args[0].Resolve(), s.at(v.Args[1], lane), v.Scale, int64(int32(v.Imm))}
	if v.Args[1].Lanes == 0 {
		return a.plus(int64(lane * v.Mem.Bytes()))
	} else if a.index.Type == ir.I64 {
		return a
	}
	// An index of 32 bits is into a small object, so it does not wrap without its constant.
	root, constant := match.PlusConstant(a.index)
	a, a.index = a.plus(constant*int64(a.scale)), s.Int(ir.I64, 0)
	if root == nil {
		return a
	}
	if x, scale := splitScale(root); a.scale == 1 && x.IsBitField() {
		a.index, a.scale = s.Widen(x), scale
	} else {
		a.index = s.Convert(ir.OpSExt, ir.I64, root)
	}
	return a
}
