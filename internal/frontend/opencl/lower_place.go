package opencl

// Lowering of the things that can be read and written.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// place is memory at an address, or else adjacent IR variables.
type place struct {
	typ      *ctype // of the whole, before lanes or index narrow it
	pos      source.Pos
	address  *ir.Value
	align    int64
	padding  int64 // as in ir.Access
	firstVar int
	lanes    []uint8   // if not nil, only these components
	index    *ir.Value // if not nil, only this one of those
}

// noLane stands for a component that a vector does not have.
const noLane = 16

func isPlace(e *expr) bool {
	switch e.op {
	case exprVariable, exprLiteral, exprDeref, exprElement, exprMember:
		return true
	case exprSwizzle, exprLane:
		return e.x.lvalue
	}
	return false
}

func (l *lowerer) memory(t *ctype, address *ir.Value, align int64) place {
	return place{typ: t, pos: l.At, address: address, align: align}
}

// place lowers something for which isPlace holds, or any struct.
func (l *lowerer) place(e *expr) (at place) {
	l.At = e.pos
	switch e.op {
	case exprVariable:
		at = l.variable(e.sym)
	case exprLiteral:
		l.declare(e.sym)
		at = l.variable(e.sym)
	case exprDeref:
		at = l.memory(e.typ, l.scalar(e.x), e.typ.alignment())
	case exprElement:
		array, index := l.enterArray(e.x), l.scalar(e.y)
		l.At = e.pos
		at = l.memory(e.typ, l.step(array.address, index, e.typ.size()), min(array.align, e.typ.alignment()))
	case exprMember:
		at = l.part(l.place(e.x), e.typ, int64(e.bits))
	case exprSwizzle:
		at = l.place(e.x)
		at.lanes = composeLanes(at.lanes, e.swizzle)
	case exprLane:
		at = l.place(e.x)
		if at.index = l.scalar(e.y); at.address != nil && at.lanes == nil {
			at = l.memory(e.typ, l.step(at.address, at.index, e.typ.size()), min(at.align, e.typ.size()))
		}
	default:
		at = l.memory(e.typ, l.scalar(e), e.typ.alignment())
	}
	at.pos = e.pos
	return at
}

func composeLanes(outer, inner []uint8) []uint8 {
	if outer == nil {
		return inner
	}
	lanes := make([]uint8, len(inner))
	for i, lane := range inner {
		if lanes[i] = noLane; int(lane) < len(outer) {
			lanes[i] = outer[lane]
		}
	}
	return lanes
}

func (l *lowerer) variable(sym *symbol) place {
	if sym == l.unborn {
		l.unborn = nil
		l.unset(sym)
	}
	var s storage
	switch {
	case sym.automatic:
		s = l.storage[sym.slot]
	case l.linker != nil:
		s.object = l.linker.object(sym)
	default:
		s.address = l.Emit(ir.OpAddress, ir.Ptr)
		s.address.Aux = sym // for foldPointer
	}
	if s.object != nil {
		s.address = l.addressOf(s.object)
	}
	return place{typ: sym.typ, pos: l.At, address: s.address, align: sym.typ.alignment(), firstVar: s.firstVar}
}

// part is the t that lies offset bytes into whole.
func (l *lowerer) part(whole place, t *ctype, offset int64) place {
	align := min(whole.align, t.alignment())
	if offset != 0 {
		align = min(align, offset&-offset)
	}
	t = t.qualified(whole.typ.quals & qualVolatile)
	return place{typ: t, pos: whole.pos, address: l.offset(whole.address, offset), align: align, padding: whole.padding}
}

// enterArray gives an array's place, marking its bounds if it is a field or a row.
func (l *lowerer) enterArray(e *expr) place {
	array := l.place(e)
	if (e.op == exprMember || e.op == exprElement || e.op == exprDeref) && e.typ.size() > 0 && !isOpenEnded(e) {
		array.address = l.EmitImm(ir.OpPtrField, ir.Ptr, uint64(e.typ.size()), array.address)
		array.address.Aux = arrayName(e)
	}
	return array
}

// isOpenEnded reports whether e is an array of one at the end of a struct, which by custom stands for any length.
func isOpenEnded(e *expr) bool {
	if e.op != exprMember || e.typ.length != 1 {
		return false
	}
	fields := e.x.typ.record.fields
	return !e.x.typ.record.isUnion && fields[len(fields)-1].name == e.name
}

// addressed gives the whole of an array of rows for its very first element, since &a[0][0] is how C names all of it.
func addressed(e *expr) *expr {
	for isFirstElement(e) && isFirstElement(e.x) {
		e = e.x
	}
	return e
}

func isFirstElement(e *expr) bool {
	if e.op != exprElement {
		return false
	}
	index := e.y
	for index.op == exprConvert {
		index = index.x
	}
	return index.op == exprConst && index.bits == 0
}

func arrayName(e *expr) string {
	for e.op != exprMember && e.sym == nil && e.x != nil {
		e = e.x
	}
	if e.sym != nil {
		return e.sym.name
	}
	return e.name
}

func (l *lowerer) offset(address *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return address
	}
	return l.Emit(ir.OpPtrAdd, ir.Ptr, address, l.Int(ir.I64, bytes))
}

func (l *lowerer) step(address, index *ir.Value, size int64) *ir.Value {
	if index.IsConst() {
		return l.offset(address, index.Int()*size)
	}
	if size != 1 {
		index = l.op(ir.OpMul, index, l.Int(ir.I64, size))
	}
	return l.Emit(ir.OpPtrAdd, ir.Ptr, address, index)
}

func (l *lowerer) access(align int64) *ir.Access {
	shared := &l.linker.accesses[log2(align)]
	if *shared == nil {
		*shared = &ir.Access{Align: align}
	}
	return *shared
}

func (at *place) flags() ir.Flags {
	if at.typ.has(qualVolatile) {
		return ir.Volatile
	}
	return 0
}

// runs calls visit for each stretch of adjacent components that the place touches.
func (at *place) runs(visit func(first, count int)) {
	width := at.typ.width()
	wanted := 1<<width - 1
	if at.lanes != nil {
		wanted = 0
		for _, lane := range at.lanes {
			wanted |= 1 << lane
		}
	}
	for first := 0; first < width; first++ {
		count := 0
		for first+count < width && wanted&(1<<(first+count)) != 0 {
			count++
		}
		if count > 0 {
			visit(first, count)
			first += count
		}
	}
}

// run gives the address of some adjacent components, and how to access them.
func (l *lowerer) run(at *place, first, count int) (*ir.Value, *ir.Access) {
	size, align := at.typ.component().size(), at.align
	if count < at.typ.width() {
		align = min(align, size)
	}
	return l.offset(at.address, int64(first)*size), l.access(align)
}

func (l *lowerer) load(at place) []*ir.Value {
	if at.typ.isAggregate() {
		return l.one(at.address)
	}
	l.At = at.pos
	values := l.values(at.typ.width())
	at.runs(func(first, count int) {
		run := values[first : first+count]
		if at.address == nil {
			for i := range run {
				run[i] = l.Get(at.firstVar + first + i)
			}
			return
		}
		address, access := l.run(&at, first, count)
		copy(run, l.Load(at.typ.mem(), count, address, access, at.flags()))
		if at.typ.component().kind == kindHalf {
			for i, v := range run {
				run[i] = l.fromBits(v, typeHalf)
			}
		}
	})
	if at.lanes != nil {
		values = l.pickFrom(values, at.lanes, at.typ.valueType())
	}
	if at.index != nil {
		values = l.one(l.pickLane(values, at.index))
	}
	return values
}

func (l *lowerer) pick(values []*ir.Value, lanes []uint8) []*ir.Value {
	return l.pickFrom(values, lanes, values[0].Type)
}

func (l *lowerer) pickFrom(values []*ir.Value, lanes []uint8, t ir.Type) []*ir.Value {
	picked := l.values(len(lanes))
	for i, lane := range lanes {
		if int(lane) < len(values) {
			picked[i] = values[lane]
		} else {
			picked[i] = l.Const(t, 0)
		}
	}
	return picked
}

func (l *lowerer) pickLane(values []*ir.Value, index *ir.Value) *ir.Value {
	picked := l.Const(values[0].Type, 0)
	for i, v := range values {
		picked = l.choose(l.op(ir.OpEq, index, l.Int(ir.I64, int64(i))), v, picked)
	}
	return picked
}

func (l *lowerer) store(at place, values []*ir.Value) {
	l.At = at.pos
	if index := at.index; index != nil {
		at.index = nil
		x := values[0]
		values = l.load(at)
		for i, old := range values {
			values[i] = l.choose(l.op(ir.OpEq, index, l.Int(ir.I64, int64(i))), x, old)
		}
	}
	if at.lanes != nil {
		spread := l.values(noLane + 1)
		for i, lane := range at.lanes {
			spread[lane] = values[i]
		}
		values = spread
	}
	at.runs(func(first, count int) {
		run := values[first : first+count]
		if at.address == nil {
			for i, v := range run {
				l.Set(at.firstVar+first+i, v)
			}
			return
		}
		if at.typ.component().kind == kindHalf {
			run = l.values(count)
			for i := range run {
				run[i] = l.toBits(values[first+i], typeHalf)
			}
		}
		address, access := l.run(&at, first, count)
		if at.padding != 0 {
			access = &ir.Access{Align: access.Align, Padding: at.padding >> first}
		}
		l.Store(at.typ.mem(), address, run, access, at.flags())
	})
}
