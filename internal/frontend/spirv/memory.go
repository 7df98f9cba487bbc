package spirv

// Addresses, loads and stores.

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

// maxRun is the most elements that one access of the IR moves.
const maxRun = 16

// access is what the memory operands of an instruction say.
type access struct {
	align int64 // 0 if the type's own holds
	flags ir.Flags
	// These are for the words of a copy that no scalar is known to fill.
	grain        int64
	mayBePadding bool
}

// accessOf reads the memory operands that may start at operand i.
func accessOf(in instruction, i int) (a access) {
	const volatile, aligned = 1, 2
	if in.optional(i)&volatile != 0 {
		a.flags = ir.Volatile
	}
	if in.optional(i)&aligned != 0 {
		given := int64(in.word(i + 1))
		a.align = max(given&-given, 1)
	}
	return a
}

// at is the access to a part, which lies at an offset and needs no more than its own alignment.
func (a access) at(offset, align int64) access {
	a.align = min(cmp.Or(a.align, align), align, cmp.Or(offset&-offset, align))
	return a
}

func (f *function) addressOf(object *ir.Object) *ir.Value {
	v := f.Emit(ir.OpAddress, ir.Ptr)
	v.Aux = object
	return v
}

func (f *function) privateVariable(in instruction, t *typ) []*ir.Value {
	in.require(t.kind == pointerKind && in.word(0) == classFunction, "a pointer type of storage class Function")
	object := f.newObject(f.result, t.pointee())
	object.Name, object.Pos = f.names[f.result], f.At
	address := f.addressOf(object)
	if f.forget(address); len(in.words) > 1 {
		f.store(scalar(t, address), f.operand(in, 1), access{})
	}
	return one(address)
}

// forget says that a private variable holds no value, whatever an earlier iteration or call left in it.
func (f *function) forget(address *ir.Value) {
	if object, isVariable := address.Aux.(*ir.Object); isVariable && object.Space == ir.Private {
		f.Emit(ir.OpForget, ir.Void).Aux = object
	}
}

// splitAddress takes the constant step off a pointer, of which offset leaves at most one.
func splitAddress(v *ir.Value) (base *ir.Value, offset int64) {
	if v.Op == ir.OpPtrAdd && v.Args[1].IsConst() {
		return v.Args[0], v.Args[1].Int()
	}
	return v, 0
}

func (f *function) offset(address *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return address
	}
	base, offset := splitAddress(address)
	if offset+bytes == 0 {
		return base
	}
	return f.Emit(ir.OpPtrAdd, ir.Ptr, base, f.Int(ir.I64, offset+bytes))
}

// step moves a pointer by an I64 number of elements.
func (f *function) step(address, index *ir.Value, size int64) *ir.Value {
	if index = f.opImm(ir.OpMul, index, size); index.IsConst() {
		return f.offset(address, index.Int())
	}
	return f.Emit(ir.OpPtrAdd, ir.Ptr, address, index)
}

// container is the largest type that a pointer is known to point into, and how far.
func (v value) container() field {
	if v.kind != pointerKind {
		return field{}
	} else if own := v.pointee(); v.within.typ == nil || own.size > v.within.size-v.within.offset {
		return field{own, 0}
	}
	return v.within
}

func (f *function) accessChain(in instruction, t *typ) value {
	base := f.scalarOf(pointerKind, in, 0)
	address, whole, next := base.parts[0], base.pointee(), 1
	if in.op == opPtrAccessChain || in.op == opInBoundsPtrAccessChain {
		address, next = f.step(address, f.index(longType, true, in, 1).parts[0], whole.size), 2
	}
	isFirstRow := false // through which C also names all of an array of rows
	for ; next < len(in.words); next++ {
		index := f.index(longType, true, in, next).parts[0]
		if whole.kind == structKind {
			in.require(index.IsConst(), "a constant to choose a member")
			member := whole.member(in, uint32(index.Imm))
			address, whole, isFirstRow = f.offset(address, member.offset), member.typ, false
			continue
		}
		in.require(whole.elem != nil, "a composite to index")
		if whole.kind == arrayKind && whole.length > 1 && !index.IsConst() && !isFirstRow && !isWhole(address, whole) {
			address = f.EmitImm(ir.OpPtrField, ir.Ptr, uint64(whole.size), address)
			address.Aux = ""
		}
		address, whole, isFirstRow = f.step(address, index, whole.elem.size), whole.elem, index.Is(0)
	}
	result := scalar(t, address)
	from, before := splitAddress(base.parts[0])
	to, after := splitAddress(address)
	if within := base.container(); from == to && uint64(within.offset+after-before) < uint64(within.size) {
		result.within = field{within.typ, within.offset + after - before}
	}
	return result
}

// isWhole reports whether a t at this address is all of an object.
func isWhole(address *ir.Value, t *typ) bool {
	object, isStart := address.Aux.(*ir.Object)
	return isStart && object.Size == t.size
}

func (f *function) load(pointer value, t *typ, a access) []*ir.Value {
	parts := make([]*ir.Value, 0, len(f.scalars(t)))
	f.eachRun(t, 0, func(run *typ, offset int64) {
		component, address := run.component(), f.offset(pointer.parts[0], offset)
		if run.hasSpareBytes() {
			parts = append(parts, f.loadOdd(run, address, a.at(offset, run.align)))
			return
		}
		for _, x := range f.read(component.mem(), int(run.count), address, a.at(offset, run.align)) {
			if component.kind == boolKind {
				x = f.opImm(ir.OpNe, x, 0)
			} else if component.kind == intKind && int64(component.bits) < 8*component.size {
				x = f.wrap(x, component)
			}
			parts = append(parts, x)
		}
	})
	return parts
}

// hasSpareBytes reports whether t is an integer, such as one of 56 bits for some bit-fields, that leaves bytes of its
// room to others.
func (t *typ) hasSpareBytes() bool { return t.kind == intKind && int64(t.bits+7)/8 < t.size }

// eachWord cuts the bytes of such an integer into words.
func (t *typ) eachWord(visit func(offset, bytes int64)) {
	for offset, size := int64(0), int64(t.bits+7)/8; offset < size; {
		bytes := powerOfTwoFrom(size-offset+1) / 2
		visit(offset, bytes)
		offset += bytes
	}
}

func (f *function) loadOdd(t *typ, address *ir.Value, a access) *ir.Value {
	x := f.Const(t.carrier(), 0)
	t.eachWord(func(offset, bytes int64) {
		word := f.read(wordOf(bytes), 1, f.offset(address, offset), a.at(offset, bytes))[0]
		x = f.op(ir.OpOr, f.opImm(ir.OpShl, build.Resize(f.Builder, x.Type, word), 8*offset), x)
	})
	return f.wrap(x, t)
}

func (f *function) storeOdd(t *typ, x, address *ir.Value, a access) {
	t.eachWord(func(offset, bytes int64) {
		word := f.resize(f.opImm(ir.OpShrU, x, 8*offset), t, numberType(intKind, int(8*bytes)), false)
		f.write(wordOf(bytes), one(word), f.offset(address, offset), a.at(offset, bytes))
	})
}

// read loads adjacent elements. Those of a constant are known at once, which matters since that is how compilers clear
// and initialise structs.
func (f *function) read(mem ir.Mem, count int, address *ir.Value, a access) (values []*ir.Value) {
	base, offset := splitAddress(address)
	if data, isKnown := constantBytes(base, offset, int64(count*mem.Bytes())); isKnown && offset%a.align == 0 {
		for i := range count {
			if bits := mem.Read(data[i*mem.Bytes():]); mem == ir.MemPtr {
				values = append(values, f.pointerFromBits(f.Const(ir.I64, bits)))
			} else {
				values = append(values, f.Const(mem.Type(), bits))
			}
		}
		return values
	}
	if object, _ := base.Aux.(*ir.Object); object != nil && object.Space == ir.Constant && mem == ir.MemPtr && count == 1 {
		f.spend(len(object.Pointers) / 8)
		if p := lists.Find(object.Pointers, func(p ir.Pointer) bool { return p.At == offset }); p.To != nil {
			return one(f.offset(f.addressOf(p.To), p.Offset))
		}
	}
	for first := 0; first < count; first += maxRun {
		at := int64(first * mem.Bytes())
		access := &ir.Access{Align: a.at(at, a.align).align, Grain: a.grain}
		values = append(values, f.Load(mem, min(count-first, maxRun), f.offset(address, at), access, a.flags)...)
	}
	return values
}

// constantBytes gives bytes that lie within a constant which holds no pointer.
func constantBytes(base *ir.Value, offset, size int64) (data []byte, isKnown bool) {
	object, isObject := base.Aux.(*ir.Object)
	switch {
	case !isObject || object.Space != ir.Constant || object.IsParam || len(object.Pointers) > 0 || offset < 0 ||
		offset > object.Size-size:
		return nil, false
	case object.Data == nil:
		return make([]byte, size), true
	}
	return object.Data[offset:][:size], true
}

func (f *function) store(pointer, v value, a access) {
	f.noteStore(pointer, v)
	f.eachRun(v.typ, 0, func(run *typ, offset int64) {
		values, address := v.parts[:run.count], f.offset(pointer.parts[0], offset)
		if v.parts = v.parts[run.count:]; run.component().kind == boolKind {
			values = lists.Map(values, f.fromBool)
		}
		if run.hasSpareBytes() {
			f.storeOdd(run, values[0], address, a.at(offset, run.align))
		} else {
			f.write(run.component().mem(), values, address, a.at(offset, run.align))
		}
	})
}

func (f *function) write(mem ir.Mem, values []*ir.Value, address *ir.Value, a access) {
	at := int64(0)
	for run := range slices.Chunk(values, maxRun) {
		access := &ir.Access{Align: a.at(at, a.align).align, Grain: a.grain}
		if a.mayBePadding {
			access.Padding = 1<<len(run) - 1
		}
		f.Store(mem, f.offset(address, at), run, access, a.flags)
		at += int64(len(run) * mem.Bytes())
	}
}

func (f *function) pointerBits(pointer *ir.Value) *ir.Value {
	if base, offset := splitAddress(pointer); base.IsConst() {
		return f.Int(ir.I64, offset)
	}
	return f.Emit(ir.OpPtrToInt, ir.I64, pointer)
}

func (f *function) pointerFromBits(bits *ir.Value) *ir.Value {
	if bits.Is(0) {
		return f.Const(ir.Ptr, 0)
	}
	return f.Emit(ir.OpIntToPtr, ir.Ptr, bits)
}

func (f *function) pointsInto(pointer *ir.Value, space ir.Space) *ir.Value {
	return f.opImm(ir.OpEq, f.Emit(ir.OpPtrSpace, ir.I32, pointer), int64(space))
}

// askAboutPointer translates the instructions that compare pointers, or ask what one points to.
func (f *function) askAboutPointer(in instruction, t *typ) []*ir.Value {
	v := f.scalarOf(pointerKind, in, 0)
	pointer := v.parts[0]
	switch in.op {
	case opGenericCastToPtrExplicit:
		return one(f.op(ir.OpSelect, f.pointsInto(pointer, spaceOf(in.word(1))), pointer, f.Const(ir.Ptr, 0)))
	case opGenericPtrMemSemantics:
		global := f.op(ir.OpSelect, f.pointsInto(pointer, ir.Global), f.Int(ir.I32, semanticsGlobal), f.Int(ir.I32, 0))
		return one(f.op(ir.OpSelect, f.pointsInto(pointer, ir.Local), f.Int(ir.I32, semanticsLocal), global))
	case opSizeOf:
		return one(f.Int(ir.I32, v.pointee().size))
	}
	x, y := f.pointerBits(pointer), f.pointerBits(f.scalarOf(pointerKind, in, 1).parts[0])
	switch in.op {
	case opPtrEqual:
		return one(f.op(ir.OpEq, x, y))
	case opPtrNotEqual:
		return one(f.op(ir.OpNe, x, y))
	}
	in.require(t.kind == intKind, "an integer result")
	distance := f.opImm(ir.OpDivS, f.op(ir.OpSub, x, y), max(v.pointee().size, 1))
	// Objects lie 2^48 bytes apart, so cutting the distance short would make pointers into two of them seem equal.
	return f.builtin(in, "convert_"+t.spell(true)+"_sat", true, t, scalar(longType, distance))
}
