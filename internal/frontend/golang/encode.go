package golang

// Getting a value out of a kernel, which puts it out as a series of numbers. Each function here emits the code for
// that, and returns the function with which the host rebuilds the value.

import (
	"encoding/binary"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/frontend/golang/realtype"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// maxWords is the most numbers that one operation puts out.
const maxWords = 32

// words is the numbers that the host has not yet taken.
type words []uint64

func (w *words) next() (word uint64) {
	if len(*w) > 0 {
		word, *w = (*w)[0], (*w)[1:]
	}
	return word
}

// decoder fills in a variable.
type decoder func(from *words, to reflect.Value)

// encoder puts out one value. One that has a loop or a branch in it, or is large, goes out in pieces.
type encoder struct {
	*lowerer
	pending  []*ir.Value
	inPieces bool
	open     []types.Type // the pointers and slices that are being followed
	// isLenient leaves zeros for what a kernel does not have, such as a struct's map. Otherwise that is refused.
	isLenient bool
}

func (e *encoder) put(x *ir.Value) {
	if x.Type == ir.Bool {
		x = e.op(ir.OpSelect, x, e.Int(ir.I32, 1), e.Int(ir.I32, 0))
	}
	if len(e.pending) == maxWords {
		e.flush()
	}
	e.pending = append(e.pending, e.bitsOf(x))
}

// flush puts out what is pending as a piece.
func (e *encoder) flush() {
	if e.inPieces = true; len(e.pending) > 0 {
		e.emit(&ir.GoFormat{Use: ir.Continues})
	}
}

func (e *encoder) emit(format *ir.GoFormat) {
	if format.IsPiece = e.inPieces; e.inPieces {
		id := func(d uint64) *ir.Value { return e.EmitImm(ir.OpGlobalID, ir.I64, d) }
		e.pending = slices.Insert(e.pending, 0, id(0), id(1), id(2))
	}
	whole := &ir.Format{Args: []ir.FormatArg{{Values: len(e.pending)}}, Go: format}
	e.Emit(ir.OpPrint, ir.Void, e.pending...).Aux, e.pending = whole, nil
}

// when puts out more only where a condition holds. The host must be able to tell that from what came before.
func (e *encoder) when(holds *ir.Value, more func()) {
	if holds.IsConst() && holds.Imm != 0 {
		more()
		return
	}
	e.flush()
	inside, after := e.newBlock(), e.newBlock()
	e.Block.BranchTo(holds, inside, after)
	e.Block = inside
	more()
	e.flush()
	e.Block.JumpTo(after)
	e.Block = after
}

// dynamic puts out a value, which the host then has in an interface.
func (e *encoder) dynamic(t types.Type, v *value) func(*words) any {
	if f := e.formatOf(t, v); f != nil {
		return e.formatted(f)
	} else if types.IsInterface(t) {
		return e.alternatives(v)
	}
	real, decode := realtype.Of(t), e.value(t, v)
	return func(from *words) any {
		result := reflect.New(real).Elem()
		decode(from, result)
		return result.Interface()
	}
}

func (e *encoder) alternatives(v *value) func(*words) any {
	if v.x.IsConst() && len(v.alternatives) == 1 {
		return e.dynamic(v.alternatives[0].typ, v.alternatives[0].value)
	}
	decoders := map[uint32]func(*words) any{}
	e.put(v.x)
	for _, a := range v.alternatives {
		e.when(e.holds(v, a.typ), func() { decoders[uint32(e.tagOf(a.typ).Imm)] = e.dynamic(a.typ, a.value) })
	}
	return func(from *words) any {
		if decode := decoders[uint32(from.next())]; decode != nil {
			return decode(from)
		}
		return nil
	}
}

func (e *encoder) value(t types.Type, v *value) decoder {
	e.checkSize()
	what, _ := Unusable(t)
	switch {
	case numberOf(t).typ != ir.Void:
		e.put(v.x)
		return func(from *words, to reflect.Value) {
			copy(unsafe.Slice((*byte)(to.Addr().UnsafePointer()), to.Type().Size()),
				binary.LittleEndian.AppendUint64(nil, from.next()))
		}
	case isString(t):
		return e.string(v)
	case isAddress(t):
		return e.reference(t, v)
	case largeArray(t) != nil:
		element := e.elements(e.inMemory(t, v), elementOf(t), e.int(largeArray(t).Len()))
		return func(from *words, to reflect.Value) { fill(from, to, element) }
	case what != "" || isFunction(t) || isAccessor(t):
		if !e.isLenient {
			e.refuse("print its other parts", "a kernel cannot print a value that holds a %s", spellType(t))
		}
		return func(*words, reflect.Value) {}
	}
	var parts []decoder
	values := e.partsOf(t, v)
	for i, m := range members(t) {
		parts = append(parts, e.value(m.typ, values[i]))
	}
	return func(from *words, to reflect.Value) {
		for i, part := range parts {
			part(from, partOf(to, i))
		}
	}
}

// partOf can be set, even if it is not exported.
func partOf(whole reflect.Value, i int) reflect.Value {
	switch whole.Kind() {
	case reflect.Struct:
		return reflect.NewAt(whole.Field(i).Type(), whole.Field(i).Addr().UnsafePointer()).Elem()
	case reflect.Complex64:
		return reflect.ValueOf((*[2]float32)(whole.Addr().UnsafePointer())).Elem().Index(i)
	case reflect.Complex128:
		return reflect.ValueOf((*[2]float64)(whole.Addr().UnsafePointer())).Elem().Index(i)
	}
	return whole.Index(i)
}

func fill(from *words, to reflect.Value, element decoder) {
	for i := range to.Len() {
		element(from, to.Index(i))
	}
}

func (e *encoder) elements(start *value, t types.Type, count *ir.Value) (element decoder) {
	e.flush()
	e.repeat(count, func(i *ir.Value) {
		element = e.value(t, e.view(e.element(start, t, i), t))
		e.flush()
	})
	return element
}

// constantText gives the text of a string that is known now.
func constantText(s *value) (text string, isKnown bool) {
	if !s.length().IsConst() {
		return "", false
	} else if object, ok := s.x.Aux.(*ir.Object); ok && s.length().Imm <= uint64(len(object.Data)) {
		return string(object.Data[:s.length().Imm]), true
	}
	return "", s.length().Imm == 0
}

func (e *encoder) string(s *value) decoder {
	if text, isKnown := constantText(s); isKnown {
		return func(_ *words, to reflect.Value) { to.SetString(text) }
	}
	e.put(s.length())
	element := e.elements(s, types.Typ[types.Uint8], s.length())
	return func(from *words, to reflect.Value) {
		text := make([]byte, from.next())
		fill(from, reflect.ValueOf(text), element)
		to.SetString(string(text))
	}
}

// reference puts out what a pointer or slice refers to, for the host to make a copy of. Since a kernel cannot recurse,
// a type that holds itself is followed only once.
func (e *encoder) reference(t types.Type, v *value) decoder {
	isSet, isSlice := e.Bool(true), is[*types.Slice](t.Underlying())
	if v.target == nil && !v.nonNil {
		isSet = e.imm(ir.OpNe, e.addressBits(v), 0)
	}
	e.put(isSet)
	target := func(*words, reflect.Value) {}
	switch isOpen := slices.ContainsFunc(e.open, identicalTo(t)); {
	case isOpen && isSlice && !e.isLenient:
		e.refuse("print its parts in a loop", "a kernel cannot recurse, so it cannot print a %s", spellType(t))
	case isOpen:
		isSlice = false
	case isSlice:
		e.open = append(e.open, t)
		e.put(v.length())
		target = e.elements(v, elementOf(t), v.length())
		e.open = e.open[:len(e.open)-1]
	default:
		e.open = append(e.open, t)
		e.when(isSet, func() { target = e.value(elementOf(t), e.view(v, elementOf(t))) })
		e.open = e.open[:len(e.open)-1]
	}
	return func(from *words, to reflect.Value) {
		isSet, length := uint32(from.next()) != 0, 0
		if isSlice {
			length = int(from.next())
		}
		switch {
		case to.Kind() == reflect.Slice && (isSet || length > 0):
			to.Set(reflect.MakeSlice(to.Type(), length, length))
			fill(from, to, target)
		case to.Kind() == reflect.Pointer && isSet:
			to.Set(reflect.New(to.Type().Elem()).Convert(to.Type()))
			target(from, to.Elem())
		}
	}
}

// formatted puts out the arguments of a call that the host is to make.
func (e *encoder) formatted(f *formatting) func(*words) any {
	changes := func(write *ir.Value) bool {
		start := write.Args[0]
		for start.Op == ir.OpPtrAdd {
			start = start.Args[0]
		}
		isNewVariable := start.Op == ir.OpAddress && objectOf(start).Space == ir.Private && start.ID >= f.since
		return write.ID >= f.since && !isNewVariable
	}
	if f.readsMemory() && (e.depth > f.depth || slices.ContainsFunc(e.log.writes, changes)) {
		e.refuse("format it where it is printed or given to panic",
			"this text is made of slices or pointers, and memory has been written since it was formatted")
	}
	args := lists.Map(f.args, func(a alternative) func(*words) any { return e.dynamic(a.typ, a.value) })
	format := f.format // so that the compiler's data is not kept
	return func(from *words) any {
		return format(lists.Map(args, func(arg func(*words) any) any { return arg(from) }))
	}
}
