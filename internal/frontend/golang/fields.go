package golang

// Reading the kernel's struct from the launch.

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch/pointsto"
	"github.com/kiln/kiln/internal/lists"
)

// maxSlots bounds the slices, pointers and accessors in a kernel's struct, arrays of them included.
const maxSlots = 256

// binder makes the kernel's parameters and slots, and reads the receiver from them.
type binder struct {
	*emitter
	kernel      *Kernel
	linkedTypes []types.Type // of the slices and pointers that Linked slots lead to

	hasEmptyInterface bool // what one of the fields holds is not known
}

// part is a place in a parameter's bytes.
type part struct {
	typ    types.Type
	real   reflect.Type // nil if the kernel is only being checked
	name   string
	param  int
	offset uintptr
}

// receive makes the kernel's parameters. It returns the value of its receiver, and the addresses of the variables that
// were offered. real may be nil.
func (b *binder) receive(t types.Type, real reflect.Type) (*value, map[types.Object]*value) {
	if b.isStandalone {
		return b.receiveFields(t), map[types.Object]*value{}
	}
	checker, all := &structChecker{b.emitter}, []types.Type{t}
	checker.checkFields(t, real)
	for _, h := range b.held {
		all = append(all, b.heldType(h))
		checker.checkArgument(b.heldType(h), h.Type, b.Name+"."+h.Field)
	}
	var variables []offeredVariable
	if b.outlined == nil {
		variables = b.checked.offered
	}
	for _, v := range variables {
		p := variablePart(v)
		all = append(all, p.typ)
		checker.checkArgument(p.typ, p.real, p.name)
	}
	fields := part{typ: t, real: real, param: ParamFields}
	b.valueParam("fields", fields.size())
	b.bufferParam("nested data", 0)
	b.findLinkedTypes(all)
	receiver, globals := b.field(fields), map[types.Object]*value{}
	for _, v := range variables {
		globals[v.Object] = b.variable(v)
	}
	return receiver, globals
}

func (p part) size() uintptr {
	if p.real != nil {
		return p.real.Size()
	}
	return uintptr(sizes.Sizeof(p.typ))
}

func (b *binder) addParam(param ir.Param, space ir.Space, elemSize int64) int {
	index := len(b.kernel.Params)
	param.Pos = b.At
	param.Object = &ir.Object{Name: param.Name, Space: space, Align: 1, ElemSize: elemSize, IsParam: true, Param: index,
		Pos: b.At}
	b.kernel.Params = append(b.kernel.Params, param)
	return index
}

func (b *binder) valueParam(name string, size uintptr) int {
	data := &ir.DataType{Size: int64(size), Align: 8}
	return b.addParam(ir.Param{Name: name, Kind: ir.ParamValue, Data: data}, ir.Constant, 0)
}

func (b *binder) bufferParam(name string, elemSize int64) int {
	return b.addParam(ir.Param{Name: name, Kind: ir.ParamBuffer}, ir.Global, elemSize)
}

// isPicture reports whether t points to one of package image's images.
func isPicture(t types.Type) bool {
	pointer, ok := types.Unalias(t).(*types.Pointer)
	return ok && strings.HasPrefix(types.Unalias(pointer.Elem()).String(), "image.") && holdsPointers(pointer.Elem())
}

// references lists the types of the slices and pointers within a t.
func references(t types.Type) (list []types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Pointer, *types.Slice:
		return []types.Type{t}
	case *types.Array:
		return references(u.Elem())
	case *types.Struct:
		for field := range u.Fields() {
			if !isAccessor(t) {
				list = append(list, references(field.Type())...)
			}
		}
	}
	return list
}

// findLinkedTypes decides which of the kernel's fields point into ParamLinked. Since all that could share memory with
// nested data does, a launch need not look at that data to know which of its arguments overlap.
func (b *binder) findLinkedTypes(arguments []types.Type) {
	var add func(reference types.Type)
	add = func(reference types.Type) {
		if !slices.ContainsFunc(b.linkedTypes, func(known types.Type) bool { return types.Identical(known, reference) }) {
			b.linkedTypes = append(b.linkedTypes, reference)
			for _, inner := range references(elementOf(reference)) {
				add(inner)
			}
		}
	}
	for known := -1; known != len(b.linkedTypes); {
		known = len(b.linkedTypes)
		for _, reference := range slices.Concat(lists.Map(arguments, references)...) {
			if b.isLinked(reference) {
				add(reference)
			}
		}
	}
}

func (b *binder) isLinked(reference types.Type) bool {
	if isString(reference) { // nothing writes it, so what it overlaps does not matter
		return false
	} else if isPicture(reference) {
		return b.comparesPictures || b.isLinked(types.NewSlice(types.Typ[types.Uint8]))
	}
	return holdsPointers(elementOf(reference)) || slices.ContainsFunc(b.linkedTypes, func(linked types.Type) bool {
		return couldLieIn(reference, linked) || couldLieIn(linked, reference)
	})
}

// couldLieIn reports whether what one slice or pointer refers to could be part of what another does.
func couldLieIn(inner, outer types.Type) bool {
	if _, isSlice := inner.Underlying().(*types.Slice); !isSlice {
		return couldHold(elementOf(outer), elementOf(inner))
	}
	// Elements of a slice lie in a slice or an array, never in a field by themselves.
	hasThem := func(t types.Type) bool {
		return (isArray(t) || t == outer) &&
			types.IdenticalIgnoreTags(elementOf(t).Underlying(), elementOf(inner).Underlying())
	}
	return hasThem(outer) || anyPart(elementOf(outer), hasThem)
}

// input reads a number from a parameter's bytes.
func (e *emitter) input(n number, param int, offset uintptr) *ir.Value {
	in := ir.Input{Kind: ir.InputValue, Bytes: uint8(n.mem.Bytes()), Index: uint16(param), Offset: uint32(offset)}
	if n.typ == ir.Bool {
		return e.imm(ir.OpNe, e.Input(ir.I32, in), 0)
	}
	return e.wrap(n, e.Input(n.typ, in))
}

func (e *emitter) word(param int, offset uintptr) *ir.Value {
	return e.input(numbers[types.Int], param, offset)
}

// field reads a part of the struct in a parameter.
func (b *binder) field(p part) *value {
	v := b.readField(p)
	v.from = kernelField
	return v
}

func (b *binder) readField(p part) *value {
	switch n := numberOf(p.typ); {
	case n.typ != ir.Void:
		return scalar(b.input(n, p.param, p.offset))
	case isAccessor(p.typ):
		return b.accessor(p)
	case isPicture(p.typ) && !b.isLinked(p.typ):
		return &value{target: b.copyOf(p, elementOf(p.typ))}
	case types.IsInterface(p.typ) && p.param == ParamFields && !strings.ContainsAny(p.name, ".["):
		return b.interfaceField(p)
	case isAddress(p.typ):
		return b.reference(p)
	case isArray(p.typ) && !holdsPointers(p.typ):
		start := b.address(b.kernel.Params[p.param].Object, origin{space: flatSpace, name: p.name, copyOf: kernelField})
		return b.offset(start, b.int(int64(p.offset)))
	}
	v := &value{}
	for i, m := range members(p.typ) {
		v.parts = append(v.parts, b.field(p.member(i, m)))
	}
	return v
}

// copyOf reads a t from a copy that each launch makes. p is a pointer to the original.
func (b *binder) copyOf(p part, t types.Type) *value {
	copied := part{typ: t, name: p.name}
	if p.real != nil {
		copied.real = p.real.Elem()
	}
	copied.param = b.valueParam(p.name, copied.size())
	b.addSlot(Copied, p, copied.param)
	return b.field(copied)
}

// member goes by the real type where there is one, since the library's accessors have another size.
func (p part) member(index int, m member) part {
	inner := part{typ: m.typ, param: p.param, offset: p.offset + uintptr(m.offset)}
	switch t := p.typ.Underlying().(type) {
	case *types.Array:
		inner.name = fmt.Sprintf("%s[%d]", p.name, index)
		if p.real != nil {
			inner.real, inner.offset = p.real.Elem(), p.offset+uintptr(index)*p.real.Elem().Size()
		}
	case *types.Struct:
		inner.name = strings.TrimPrefix(p.name+"."+t.Field(index).Name(), ".")
		if p.real != nil {
			inner.real, inner.offset = p.real.Field(index).Type, p.offset+p.real.Field(index).Offset
		}
	}
	return inner
}

func (b *binder) addSlot(kind SlotKind, p part, param int) {
	if len(b.kernel.Slots) == maxSlots {
		b.refuse("use a slice of slices in place of an array of them",
			"a kernel's struct may hold %d slices, pointers and accessors, and this has more", maxSlots)
	}
	b.kernel.Slots = append(b.kernel.Slots,
		Slot{Kind: kind, Name: p.name, Holder: p.param, Offset: p.offset, Type: p.real, Param: param, Path: pointsto.New()})
}

// startOfSlot is the address of the latest slot's parameter.
func (b *binder) startOfSlot(space space, name string) *value {
	slot := b.kernel.Slots[len(b.kernel.Slots)-1]
	return b.address(b.kernel.Params[slot.Param].Object, origin{space: space, name: name, path: slot.Path})
}

// reference reads a pointer, a slice or a string.
func (b *binder) reference(p part) *value {
	var start *value
	if b.isLinked(p.typ) {
		b.addSlot(Linked, p, ParamLinked)
		b.kernel.Params[ParamLinked].Linked = true
		// Devices specialise on integers, and an address is not worth it.
		offset := b.reinterpret(b.input(numbers[types.Float64], p.param, p.offset))
		start = b.offset(b.startOfSlot(linkedSpace, p.name), offset)
	} else {
		b.addSlot(Flat, p, b.bufferParam(p.name, sizes.Sizeof(elementOf(p.typ))))
		start = b.offset(b.startOfSlot(flatSpace, p.name), b.word(p.param, p.offset))
	}
	start.nonNil = false
	if _, isPointer := p.typ.Underlying().(*types.Pointer); isPointer {
		return start
	} else if isString(p.typ) {
		return stringAt(start, b.word(p.param, p.offset+8))
	}
	return sliceAt(start, b.word(p.param, p.offset+8), b.word(p.param, p.offset+16))
}

// accessor makes the value that library/kiln.txt describes.
func (b *binder) accessor(p part) *value {
	b.addSlot(Accessor, p, b.bufferParam(p.name, sizes.Sizeof(accessorElement(p.typ))))
	shape := b.valueParam(p.name, reflect.TypeFor[Shape]().Size())
	v := &value{parts: []*value{nil}}
	for i := range uintptr(len(Shape{})) {
		v.parts = append(v.parts, scalar(b.word(shape, 8*i)))
	}
	count := b.op(ir.OpMul, b.op(ir.OpMul, v.parts[1].x, v.parts[2].x), v.parts[3].x)
	v.parts[0] = sliceAt(b.startOfSlot(flatSpace, p.name), count, count)
	return &value{parts: []*value{v}}
}
