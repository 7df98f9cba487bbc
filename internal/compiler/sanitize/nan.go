package sanitize

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

// A value's maker is an I32 that says which operation made the NaN that it is, or whose bits it has. Both its halves
// hold that operation's number, so that shadow memory has one for each 16 bits. It is zero for a number, and for a NaN
// that was read from an argument or written as a constant.

const (
	roleMaker  = "nan"
	maxMakers  = 1<<16 - 1
	bothHalves = 0x10001
)

// makerNames has the operations that can make a NaN from numbers, as findings name them.
var makerNames = map[ir.Op]string{
	ir.OpFAdd: "+", ir.OpFSub: "-", ir.OpFMul: "*", ir.OpFDiv: "/", ir.OpFma: "*+", ir.OpSqrt: "sqrt", ir.OpRsqrt: "rsqrt",
}

type nanTracker struct {
	*sanitizer
	followed []bool // by ID: a NaN that is made may come to this value, and go on to global memory
	memory   map[*ir.Object]*shadow
	makers   []*ir.Value // by ID
	loaded   map[*ir.Value][]*ir.Value
	origins  []*ir.Site // by number, less one
	numbers  map[namedPlace]int64
	sites    []*ir.Site
}

type namedPlace struct {
	name string
	pos  source.Pos
}

// checkNaNs, for a strict launch, computes a maker beside each value that may be a NaN on its way to global memory, and
// tests it there.
//
//	z = x / y; out[i] = z;
//	=>
//	z = x / y; maker_z = !isnan(z) ? 0 : isnan(x) || isnan(y) ? max(maker_x, maker_y) : 1;
//	out[i] = z; if (maker_z) fault(maker_z);
func (s *sanitizer) checkNaNs() {
	if !s.launch.Strict {
		return
	}
	n := &nanTracker{
		sanitizer: s, memory: map[*ir.Object]*shadow{}, makers: make([]*ir.Value, s.Func.NumValues()),
		loaded: map[*ir.Value][]*ir.Value{}, numbers: map[namedPlace]int64{},
	}
	n.findFollowed()
	var phis, returned []*ir.Value
	build.Rewrite(s.Func, func(b *ir.Builder, v *ir.Value) {
		if n.rewrite(b, v); v.Op == ir.OpReturned {
			returned = append(returned, v)
		} else if v.Op == ir.OpPhi && n.followed[v.ID] {
			phis = append(phis, v)
		}
	})
	for _, phi := range phis {
		for _, arg := range phi.Args {
			n.makers[phi.ID].Args = append(n.makers[phi.ID].Args, n.makerOf(arg))
		}
	}
	for _, v := range returned {
		v.ReplaceWith(v.Args[0])
	}
	for _, site := range n.sites {
		site.Peers = n.origins
	}
	finish(s.Func)
}

// carriers returns the arguments from which a NaN, or its bits, may pass to v or to the memory that v writes.
func carriers(v *ir.Value) []*ir.Value {
	switch v.Op {
	case ir.OpReturned, ir.OpSelect, ir.OpFMin, ir.OpFMax, ir.OpStore:
		return v.Args[1:]
	case ir.OpAtomic:
		return v.Args[len(v.Args)-1:]
	case ir.OpPhi, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAdd, ir.OpSub:
		return v.Args
	case ir.OpExtract, ir.OpFConvert, ir.OpBitcast, ir.OpHalfToFloat, ir.OpFloatToHalf, ir.OpTrunc, ir.OpZExt, ir.OpSExt16,
		ir.OpShl, ir.OpShrU, ir.OpSubGroupShuffle:
		return v.Args[:1]
	}
	if v.Op.Info().Class == ir.FloatMath {
		return v.Args
	}
	return nil
}

// nameOf is what findings call an operation that can make a NaN, and empty for any other.
func nameOf(v *ir.Value) string {
	if v.Op == ir.OpReturned {
		return v.Aux.(string)
	}
	return makerNames[v.Op]
}

// findFollowed marks what lies on a way from a maker to global memory, and gives the objects among that a shadow.
// Those are numbered after the values.
func (n *nanTracker) findFollowed() {
	objects, count := n.lowered.Objects, int32(n.Func.NumValues())
	nodes := map[*ir.Object]int32{}
	for i, object := range objects {
		if object.Space == ir.Private || object.Space == ir.Local {
			nodes[object] = count + int32(i)
		}
	}
	next, previous := make([][]int32, int(count)+len(objects)), make([][]int32, int(count)+len(objects))
	link := func(from, to int32) { next[from], previous[to] = append(next[from], to), append(previous[to], from) }
	var starts, ends []int32
	for v := range ir.Values(n.Func.Blocks) {
		for _, arg := range carriers(v) {
			link(arg.ID, v.ID)
		}
		if nameOf(v) != "" {
			starts = append(starts, v.ID)
		} else if v.IsAccess() && v.Mem.Bytes() > 1 {
			node, isOwn := nodes[v.Access().Object]
			if isOwn && v.Op != ir.OpStore {
				link(node, v.ID)
			}
			if isOwn && v.Op != ir.OpLoad {
				link(v.ID, node)
			} else if v.Op != ir.OpLoad {
				ends = append(ends, v.ID)
			}
		}
	}
	n.followed = reached(starts, next)
	for node, leadsOut := range reached(ends, previous) {
		n.followed[node] = n.followed[node] && leadsOut
	}
	for i, object := range objects {
		if n.followed[int(count)+i] {
			n.memory[object] = n.newShadow(object, roleMaker, 1, 1, 0)
		}
	}
}

func reached(work []int32, edges [][]int32) []bool {
	seen := make([]bool, len(edges))
	for ; len(work) > 0; work = work[1:] {
		if node := work[0]; !seen[node] {
			seen[node], work = true, append(work, edges[node]...)
		}
	}
	return seen
}

func (n *nanTracker) makerOf(v *ir.Value) *ir.Value {
	if n.makers[v.ID] == nil {
		return n.Func.Int(ir.I32, 0)
	}
	return n.makers[v.ID]
}

func (n *nanTracker) rewrite(b *ir.Builder, v *ir.Value) {
	isOwn := v.IsAccess() && v.Mem.Bytes() > 1 && n.memory[v.Access().Object] != nil
	if isOwn {
		n.accessShadow(b, v, n.memory[v.Access().Object])
	}
	switch b.Block.Append(v); {
	case isOwn || !n.followed[v.ID]:
	case v.IsAccess():
		n.report(b, v)
	case v.Op == ir.OpPhi:
		n.makers[v.ID] = b.Emit(ir.OpPhi, ir.I32)
	case v.Op == ir.OpExtract && v.Args[0].Op == ir.OpLoad:
		n.makers[v.ID] = ifNaN(b, v, n.loaded[v.Args[0]][v.Imm])
	case v.Op == ir.OpSelect:
		n.makers[v.ID] = build.Arith(b, ir.OpSelect, v.Args[0], n.makerOf(v.Args[1]), n.makerOf(v.Args[2]))
	case v.Op == ir.OpSubGroupShuffle:
		n.makers[v.ID] = b.EmitImm(v.Op, ir.I32, v.Imm, n.makerOf(v.Args[0]), v.Args[1])
	default:
		n.makers[v.ID] = n.propagate(b, v)
	}
}

// propagate appends the maker of an arithmetic operation, a conversion or a built-in's result.
func (n *nanTracker) propagate(b *ir.Builder, v *ir.Value) *ir.Value {
	maker, own, isPassed := b.Int(ir.I32, 0), n.numberOf(v), b.Bool(false)
	for _, arg := range carriers(v) {
		if maker = either(b, maker, n.makerOf(arg)); own != 0 {
			isPassed = build.Arith(b, ir.OpOr, build.Arith(b, ir.OpFNe, arg, arg), isPassed)
		}
	}
	if own != 0 {
		maker = build.Arith(b, ir.OpSelect, isPassed, maker, b.Int(ir.I32, own*bothHalves))
	}
	return ifNaN(b, v, maker)
}

// ifNaN clears the maker of a float that is a number.
func ifNaN(b *ir.Builder, v, maker *ir.Value) *ir.Value {
	if !v.Type.IsFloat() {
		return maker
	}
	return build.Arith(b, ir.OpSelect, b.Op(ir.OpFNe, v, v), maker, b.Int(ir.I32, 0))
}

// numberOf is zero for an operation whose own NaNs are not reported.
func (n *nanTracker) numberOf(v *ir.Value) int64 {
	at := namedPlace{nameOf(v), v.Pos}
	if at.name != "" && n.numbers[at] == 0 && len(n.origins) < maxMakers && !n.allowances.Allows(v.Pos, check.NaN) {
		n.origins = append(n.origins, &ir.Site{Kind: check.NaN, Pos: v.Pos, Note: at.name})
		n.numbers[at] = int64(len(n.origins))
	}
	return n.numbers[at]
}

// accessShadow does to the makers of private or local memory what v does to its values.
func (n *nanTracker) accessShadow(b *ir.Builder, v *ir.Value, sh *shadow) {
	access, flags := n.accessLike(v, sh.Object, v.Access().Align)
	access.Grain, flags = v.Access().Grain, flags|v.Flags&ir.Volatile
	mem := taintMem(v.Mem)
	var cells []*ir.Value
	for _, x := range carriers(v) {
		cell := build.Resize(b, mem.Type(), n.makerOf(x))
		if mem == ir.MemI64 {
			cell = build.Arith(b, ir.OpOr, cell, build.ArithImm(b, ir.OpShl, cell, 32))
		}
		cells = append(cells, cell)
	}
	switch v.Op {
	case ir.OpStore:
		b.Store(mem, v.Args[0], cells, access, flags)
	case ir.OpAtomic: // A maker that stays behind is dropped when the float is found to be a number.
		n.makers[v.ID] = collapse(b, atomic(b, ir.AtomicMaxU, access, flags&^ir.Volatile, v.Args[0], cells[0]))
	default:
		for _, cell := range b.Load(mem, int(v.Count), v.Args[0], access, flags) {
			if mem == ir.MemU16 {
				cell = build.ArithImm(b, ir.OpMul, cell, bothHalves)
			}
			n.loaded[v] = append(n.loaded[v], collapse(b, cell))
		}
	}
}

// report appends a fault for when v writes a NaN that was made.
func (n *nanTracker) report(b *ir.Builder, v *ir.Value) {
	maker := b.Int(ir.I32, 0)
	for i, x := range carriers(v) {
		if own := n.makerOf(x); !isZero(own) && v.Access().Padding>>i&1 == 0 {
			if x.Type.IsInt() {
				own = build.Arith(b, ir.OpSelect, hasBitsOfNaN(b, x, v.Mem.Bytes()), own, b.Int(ir.I32, 0))
			}
			maker = either(b, maker, own)
		}
	}
	site := &ir.Site{Kind: check.NaN, Pos: v.Pos, Object: v.Access().Object, Write: true}
	n.sites = append(n.sites, site)
	build.Fault(b, build.ArithImm(b, ir.OpNe, maker, 0), site, maker)
}

// hasBitsOfNaN appends the test that an integer of some size still spells a NaN. One of 8 bytes may be two floats.
func hasBitsOfNaN(b *ir.Builder, x *ir.Value, bytes int) *ir.Value {
	exceeds := func(infinity, mask uint64) *ir.Value {
		return b.Op(ir.OpLtU, b.Const(x.Type, infinity), b.Op(ir.OpAnd, x, b.Const(x.Type, mask)))
	}
	switch bytes {
	case 2:
		return exceeds(0x7c00, 0x7fff)
	case 4:
		return exceeds(0x7f800000, 0x7fffffff)
	}
	return b.Op(ir.OpOr, exceeds(0x7f800000, 0x7fffffff), exceeds(0x7f800000<<32, 0x7fffffff<<32))
}
