package lower

import (
	"math"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

// Each pointer becomes an object's number and an offset. Nearly always the number is a constant, and only the
// offset is left. As an integer, a pointer is its number above its offset.

// pointer is the values that stand for a Ptr.
type pointer struct {
	number, offset *ir.Value // I32 and I64
	// start and end bound the field or row that the pointer has entered. They are constants unless every check is on.
	start, end *ir.Value
	field      string
	// Where the field's size is known, within is offset - start, for a cheaper test.
	within *ir.Value
	size   int64
	// A raw pointer began as root, whose allocation runs from first up to last. In any other these are zero.
	root, first, last *ir.Value
	// room, an I32, is how many bytes of that lie from the pointer on. It is right only while the pointer is near.
	room *ir.Value
}

// parts lists the values of a pointer, to be merged one by one.
func (p *pointer) parts() [8]**ir.Value {
	return [...]**ir.Value{&p.number, &p.offset, &p.start, &p.end, &p.root, &p.first, &p.last, &p.room}
}

type pointerRemover struct {
	*lowering
	*pointsTo
	b        *ir.Builder
	pointers []*pointer // by the ID of the Ptr, or of an OpPtrToInt of it
	results  map[*ir.Value][]*ir.Value
	phis     []*ir.Value
	async    *asyncChecker
	replaced [][2]*ir.Value // put off until the end, so that the walk sees the original operations

	heapAccess

	encodesLinks bool // of the access that is being rewritten

	alternatives int // the further objects that accesses may be to
}

// maxAlternatives bounds the objects past the first that accesses may be to, since each is a branch and a copy of its
// access.
const maxAlternatives = 1 << 15

func (r *pointerRemover) refuseExcess() {
	switch {
	case r.Func.NumValues() > 2*MaxValues:
		pass.Refuse("it has more than %d operations once its pointers and images are expanded", 2*MaxValues)
	case r.alternatives > maxAlternatives:
		pass.Refuse("its accesses choose among more than %d arrays in all: "+
			"use one array and indices in place of stored pointers", maxAlternatives)
	}
}

// removePointers takes the function to ir.StageCore, where each access names its object and carries its check.
//
//	(c ? a : b)[i] = x;
//	=>
//	if (c) checked store(a, 4*i, x); else checked store(b, 4*i, x);
func (l *lowering) removePointers() {
	l.bindFields()
	r := &pointerRemover{
		lowering: l, pointsTo: findPointsTo(l.kernel, l.launch, l.Func), results: map[*ir.Value][]*ir.Value{},
		heapAccess: l.newHeapAccess(),
	}
	if len(r.objects) > maxObjects {
		pass.Refuse("it has more than %d arrays and variables in memory", maxObjects)
	}
	r.pointers, r.async = make([]*pointer, l.Func.NumValues()), newAsyncChecker(r)
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		r.b = b
		r.rewrite(v)
		r.lookUpMerged(v)
		r.refuseExcess()
	})
	r.finishPhis()
	if r.async != nil {
		r.async.checkReturns()
	}
	for _, pair := range r.replaced {
		pair[0].ReplaceWith(pair[1])
	}
	l.Func.Stage = ir.StageCore
	promote(l.Func)
}

func (r *pointerRemover) replace(old, with *ir.Value) {
	r.replaced = append(r.replaced, [2]*ir.Value{old, with})
}

func (r *pointerRemover) rewrite(v *ir.Value) {
	switch {
	case v.Type == ir.Ptr:
		r.pointers[v.ID] = r.split(v)
	case v.Op == ir.OpPtrToInt:
		r.replace(v, r.encode(v.Args[0]))
	case v.Op == ir.OpPtrSpace:
		r.replace(v, r.spaceOf(v.Args[0]))
	case v.Op == ir.OpCall:
		r.async.call(v)
	case v.Op == ir.OpExtract:
		r.replace(v, r.results[v.Args[0]][v.Imm])
	case v.IsAccess() || v.Op == ir.OpImageRead || v.Op == ir.OpImageWrite || v.Op == ir.OpImageInfo:
		results := r.access(v)
		if v.Type == ir.Tuple {
			r.results[v] = results
		} else if v.Type != ir.Void {
			r.replace(v, results[0])
		}
	case r.testsLinkedForNil(v):
		v.SetArgs(r.pointerOf(v.Args[0].Args[0]).offset, v.Args[1])
		r.b.Block.Append(v)
	case r.isWithinOneObject(v):
		// Offsets are signed, and a pointer just before its object is below the object.
		switch v.Op {
		case ir.OpLtU:
			v.Op = ir.OpLtS
		case ir.OpLeU:
			v.Op = ir.OpLeS
		}
		v.SetArgs(r.pointerOf(v.Args[0].Args[0]).offset, r.pointerOf(v.Args[1].Args[0]).offset)
		r.b.Block.Append(v)
	default:
		if v.Mark() != nil {
			mark := *v.Mark()
			mark.Objects, v.Aux = r.objects, &mark
		}
		r.encodeAll(v.Args)
		r.b.Block.Append(v)
	}
}

func (r *pointerRemover) encodeAll(args []*ir.Value) {
	for i, arg := range args {
		if arg.Type == ir.Ptr {
			args[i] = r.encode(arg)
		}
	}
}

func (r *pointerRemover) newPointer(number, offset *ir.Value) *pointer {
	zero := r.Func.Int(ir.I64, 0)
	return &pointer{number: number, offset: offset, start: r.Func.Int(ir.I64, math.MinInt64),
		end: r.Func.Int(ir.I64, math.MaxInt64), root: zero, first: zero, last: zero, room: r.Func.Int(ir.I32, 0)}
}

func (r *pointerRemover) startOf(number int32) *pointer {
	return r.newPointer(r.Func.Int(ir.I32, int64(number)), r.Func.Int(ir.I64, 0))
}

func (r *pointerRemover) pointerOf(v *ir.Value) *pointer {
	if v.IsConst() {
		return r.startOf(null)
	}
	return r.pointers[v.ID]
}

// split works out the parts of the pointer that v makes.
func (r *pointerRemover) split(v *ir.Value) *pointer {
	b := r.b
	switch v.Op {
	case ir.OpAddress:
		return r.addressOf(r.of(v)[0])
	case ir.OpUninit:
		p := r.startOf(null)
		p.offset = b.Emit(ir.OpUninit, ir.I64)
		p.offset.Aux = v.Aux
		return p
	case ir.OpIntToPtr:
		return r.decode(v.Args[0])
	case ir.OpExtract:
		load := v.Args[0]
		if load.Op == ir.OpLoad && r.isAllLinked(r.of(load.Args[0])) {
			return r.newPointer(b.Int(ir.I32, int64(r.linked)), r.results[load][v.Imm])
		}
		return r.decode(r.results[load][v.Imm])
	case ir.OpPhi, ir.OpSelect:
		return r.merge(v)
	}
	p := *r.pointerOf(v.Args[0])
	if v.Op == ir.OpPtrAdd {
		p.offset = build.Arith(b, ir.OpAdd, p.offset, v.Args[1])
		if !p.room.IsConst() {
			p.room = build.Arith(b, ir.OpSub, p.room, build.Resize(b, ir.I32, v.Args[1]))
		}
		if p.within != nil {
			p.within = build.Arith(b, ir.OpAdd, p.within, v.Args[1])
		}
	} else if r.level == check.All {
		start, end := p.offset, build.ArithImm(b, ir.OpAdd, p.offset, int64(v.Imm))
		p.within, p.size = b.Int(ir.I64, 0), int64(v.Imm)
		if p.hasField() {
			p.within, start, end = nil, build.Arith(b, ir.OpMaxS, p.start, start), build.Arith(b, ir.OpMinS, p.end, end)
		}
		p.start, p.end = start, end
		p.field, _ = v.Aux.(string)
	}
	return &p
}

func (p *pointer) hasField() bool { return !p.end.IsConst() || p.end.Int() != math.MaxInt64 }

// merge makes a phi or a select for each part that can differ.
func (r *pointerRemover) merge(v *ir.Value) *pointer {
	set, numbers := r.of(v), r.candidates(v)
	p := r.startOf(max(numbers[0], null))
	// One lookup after the merge is cheaper than one on each way there, and keeps fewer values.
	var from provenance
	if r.heap != nil && len(numbers) == 1 && set[0] == anywhere {
		from = r.provenanceOf(v)
	}
	var arms [2]*pointer
	if v.Op == ir.OpSelect {
		arms = [...]*pointer{r.merging(v.Args[1], v), r.merging(v.Args[2], v)}
	}
	for i, part := range p.parts() {
		switch isField, isRaw := part == &p.start || part == &p.end, i >= 4; {
		case part == &p.number && len(numbers) == 1, isField && r.level != check.All,
			isRaw && (set[0] != anywhere || from.isRoot && part != &p.root):
		case part == &p.root && from.isRoot && from.isExact:
			p.root = p.offset
		case v.Op == ir.OpSelect:
			*part = build.Arith(r.b, ir.OpSelect, v.Args[0], *arms[0].parts()[i], *arms[1].parts()[i])
		default:
			*part = r.b.Emit(ir.OpPhi, (*part).Type)
		}
	}
	if v.Op == ir.OpPhi {
		r.phis = append(r.phis, v)
		if first := r.pointerOf(v.Args[0]); first != nil {
			p.field = first.field
		}
	}
	if from.isRoot {
		r.merged(v, p)
	}
	return p
}

func (r *pointerRemover) finishPhis() {
	for _, v := range r.phis {
		p := r.pointers[v.ID]
		for n, arg := range v.Args {
			r.b = ir.NewBuilder(p.offset.Block.Preds[n])
			incoming := r.merging(arg, v)
			for i, part := range p.parts() {
				if phi := *part; phi.Op == ir.OpPhi && len(phi.Args) == n {
					phi.Args = append(phi.Args, *incoming.parts()[i])
				}
			}
		}
	}
}

// spaceOf carries out an OpPtrSpace. A generic pointer reaches a Constant object only where that stands for a private
// variable that never changes.
func (r *pointerRemover) spaceOf(v *ir.Value) *ir.Value {
	b, number := r.b, r.pointerOf(v).number
	space := b.Int(ir.I32, int64(ir.Global))
	for _, n := range r.candidates(v) {
		if n <= null || r.objects[n].Space == ir.Global {
			continue
		}
		own := ir.Private
		if r.objects[n].Space == ir.Local {
			own = ir.Local
		}
		space = build.Arith(b, ir.OpSelect, build.ArithImm(b, ir.OpEq, number, int64(n)), b.Int(ir.I32, int64(own)), space)
	}
	return space
}

// bufferAddress is the integer for the start of a buffer, which depends on the launch since arguments may be
// null or the same. It is nil for any other object.
func (r *pointerRemover) bufferAddress(number int32) *ir.Value {
	if number <= null || number == r.linked || int(number) > len(r.kernel.Params) ||
		r.kernel.Params[number-1].Kind != ir.ParamBuffer {
		return nil
	}
	return r.b.Input(ir.I64, ir.Input{Kind: ir.InputAddress, Index: uint16(number - 1)})
}

func (r *pointerRemover) encode(v *ir.Value) *ir.Value {
	b, p := r.b, r.pointerOf(v)
	base := build.ArithImm(b, ir.OpShl, build.Resize(b, ir.I64, p.number), launch.AddressShift)
	for _, n := range r.candidates(v) {
		if address := r.bufferAddress(n); address != nil {
			base = build.Arith(b, ir.OpSelect, build.ArithImm(b, ir.OpEq, p.number, int64(n)), address, base)
		}
	}
	bits := build.Arith(b, ir.OpAdd, base, p.offset)
	if r.linked != null && r.mayPointTo(v, r.linked) {
		return r.ifLinked(p.number, r.encodeLinked(p.offset), bits)
	}
	return bits
}

func (r *pointerRemover) decode(bits *ir.Value) *pointer {
	b := r.b
	if len(r.escaped) == 0 && r.linked == null {
		return r.lookUp(r.newPointer(b.Int(ir.I32, null), bits), bits)
	}
	high := build.ArithImm(b, ir.OpShrU, build.ArithImm(b, ir.OpAdd, bits, 1<<(launch.AddressShift-1)),
		launch.AddressShift)
	base, number := build.ArithImm(b, ir.OpShl, high, launch.AddressShift), build.Resize(b, ir.I32, high)
	for _, n := range r.escaped {
		if address := r.bufferAddress(n); address != nil {
			is := build.Arith(b, ir.OpAnd, build.Arith(b, ir.OpEq, base, address), build.ArithImm(b, ir.OpNe, address, 0))
			number = build.Arith(b, ir.OpSelect, is, b.Int(ir.I32, int64(n)), number)
		}
	}
	offset := build.Arith(b, ir.OpSub, bits, base)
	if r.linked != null {
		offset = r.ifLinked(number, build.ArithImm(b, ir.OpAdd, offset, linkedBias), offset)
	}
	return r.lookUp(r.newPointer(number, offset), bits)
}
