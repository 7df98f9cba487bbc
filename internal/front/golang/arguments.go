package golang

// The kernel's struct: checking the embedded type against the real one, and reading its fields from the launch.

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// maxSlots bounds the slices, pointers and accessors in a kernel's struct, arrays of them included.
const maxSlots = 256

// matching is a pair of types that have been compared.
type matching struct {
	embedded types.Type
	real     reflect.Type
}

// receive makes the kernel's parameters, and returns the value of its receiver.
func (l *lowerer) receive(t types.Type, real reflect.Type) *value {
	l.match(t, real, real.Name(), false, map[matching]bool{})
	l.valueParam("fields", real.Size())
	l.bufferParam("nested data", 0)
	return l.field(t, real, "", ParamFields, 0)
}

func (l *lowerer) addParam(param ir.Param, space ir.Space, elemSize int64) int {
	index := len(l.kernel.Params)
	param.Pos = l.At
	param.Object = &ir.Object{Name: param.Name, Space: space, Align: 1, ElemSize: elemSize, IsParam: true, Param: index, Pos: l.At}
	l.kernel.Params = append(l.kernel.Params, param)
	return index
}

func (l *lowerer) valueParam(name string, size uintptr) int {
	return l.addParam(ir.Param{Name: name, Kind: ir.ParamValue, Data: &ir.DataType{Size: int64(size), Align: 8}}, ir.Constant, 0)
}

func (l *lowerer) bufferParam(name string, elemSize int64) int {
	return l.addParam(ir.Param{Name: name, Kind: ir.ParamBuffer}, ir.Global, elemSize)
}

func isAccessor(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == kilnPath && named.TypeArgs().Len() == 1
}

func isPicture(real reflect.Type) bool {
	return real.Kind() == reflect.Pointer && real.Elem().PkgPath() == "image" && (real.Elem().Name() == "Gray" || real.Elem().Name() == "RGBA")
}

// match makes sure that a type can be an argument, and that its source describes the real one. nested says that
// it is reached through a pointer or a slice.
func (l *lowerer) match(t types.Type, real reflect.Type, name string, nested bool, seen map[matching]bool) {
	if nested && seen[matching{t, real}] {
		return
	}
	seen[matching{t, real}] = nested
	if what, remedy := unusable(t); what != "" {
		l.refuse(remedy, "%s is %s, which a kernel cannot use", name, what)
	}
	same := false
	switch u := t.Underlying().(type) {
	case *types.Signature:
		l.refuse("call the function by name, or make it a method of a type parameter", "%s is a function, which a kernel cannot take as an argument", name)
	case *types.Basic:
		same = types.Typ[u.Kind()].Name() == real.Kind().String() && uintptr(sizes.Sizeof(u)) == real.Size()
	case *types.Array:
		same = real.Kind() == reflect.Array && int64(real.Len()) == u.Len()
	case *types.Pointer:
		same, nested = real.Kind() == reflect.Pointer, true
	case *types.Slice:
		same, nested = real.Kind() == reflect.Slice, true
	case *types.Struct:
		if l.matchStruct(t, real, name, nested, seen) {
			return
		}
	}
	if !same {
		l.refuse("embed the files that the program is built from", "%s is %s in the files given to Register, but %s in the program",
			name, types.TypeString(t.Underlying(), (*types.Package).Name), describe(real))
	}
	if _, isBasic := t.Underlying().(*types.Basic); !isBasic {
		l.match(elementOf(t), real.Elem(), name, nested, seen)
	}
}

// describe spells a real type without its name.
func describe(real reflect.Type) string {
	if real.Kind() != reflect.Struct {
		return real.String()
	}
	var fields []string
	for field := range real.Fields() {
		fields = append(fields, field.Name+" "+field.Type.String())
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

func (l *lowerer) matchStruct(t types.Type, real reflect.Type, name string, nested bool, seen map[matching]bool) bool {
	fields := t.Underlying().(*types.Struct)
	if isAccessor(t) {
		if nested {
			l.refuse("make the accessor a field of the kernel, or an element of an array that is one", "%s holds an accessor behind a pointer or a slice", name)
		}
		at, found := real.MethodByName("At")
		set, _ := real.MethodByName("Set")
		if real.PkgPath() != kilnPath || !strings.HasPrefix(real.Name(), types.Unalias(t).(*types.Named).Obj().Name()+"[") {
			return false
		} else if found {
			l.match(accessorElement(t), at.Type.Out(0), name, true, seen)
		} else {
			l.match(accessorElement(t), set.Type.In(2), name, true, seen)
		}
		return true
	}
	if real.Kind() != reflect.Struct || real.NumField() != fields.NumFields() {
		return false
	}
	for i := range fields.NumFields() {
		if fields.Field(i).Name() != real.Field(i).Name {
			return false
		}
	}
	outside := l.At
	for i := range fields.NumFields() {
		if pos := l.place(fields.Field(i).Pos()); pos.IsKnown() {
			l.At = pos
		}
		l.match(fields.Field(i).Type(), real.Field(i).Type, name+"."+real.Field(i).Name, nested, seen)
	}
	l.At = outside
	return true
}

func accessorElement(t types.Type) types.Type {
	return types.Unalias(t).(*types.Named).TypeArgs().At(0)
}

// input reads a number from a parameter's bytes.
func (l *lowerer) input(n number, param int, offset uintptr) *ir.Value {
	in := ir.Input{Kind: ir.InputValue, Bytes: uint8(n.mem.Bytes()), Index: uint16(param), Offset: uint32(offset)}
	if n.typ == ir.Bool {
		return l.imm(ir.OpNe, l.Input(ir.I32, in), 0)
	}
	return l.wrap(n, l.Input(n.typ, in))
}

func (l *lowerer) word(param int, offset uintptr) *ir.Value {
	return l.input(numbers[types.Int], param, offset)
}

// field reads a part of the struct in a parameter.
func (l *lowerer) field(t types.Type, real reflect.Type, name string, param int, offset uintptr) *value {
	_, isArray := t.Underlying().(*types.Array)
	switch n := numberOf(t); {
	case n.typ != ir.Void:
		return scalar(l.input(n, param, offset))
	case isAccessor(t):
		return l.accessor(t, real, name, offset)
	case isPicture(real):
		l.addSlot(Slot{Picture, name, offset, real, l.bufferParam(name+".Pix", 1)})
		return &value{target: l.field(elementOf(t), real.Elem(), name, l.valueParam(name, real.Elem().Size()), 0)}
	case isAddress(t):
		return l.reference(t, real, name, param, offset)
	case isArray && !holdsPointers(t):
		return l.offset(l.addressOf(l.kernel.Params[param].Object, origin{space: flatSpace, name: name}), l.int(int64(offset)))
	}
	v := &value{}
	for i, m := range members(t) {
		var part *value
		switch {
		case isArray:
			part = l.field(m.typ, real.Elem(), fmt.Sprintf("%s[%d]", name, i), param, offset+uintptr(i)*real.Elem().Size())
		case isComplex(t):
			part = scalar(l.input(numberOf(m.typ), param, offset+uintptr(m.offset)))
		default:
			part = l.field(m.typ, real.Field(i).Type, strings.TrimPrefix(name+"."+real.Field(i).Name, "."), param, offset+real.Field(i).Offset)
		}
		v.parts = append(v.parts, part)
	}
	return v
}

func (l *lowerer) addSlot(slot Slot) {
	if len(l.kernel.Slots) == maxSlots {
		l.refuse("use a slice of slices in place of an array of them", "a kernel's struct may hold %d slices, pointers and accessors, and this has more", maxSlots)
	}
	l.kernel.Slots = append(l.kernel.Slots, slot)
}

// reference reads a pointer or a slice.
func (l *lowerer) reference(t types.Type, real reflect.Type, name string, param int, offset uintptr) *value {
	var start *value
	if holdsPointers(elementOf(t)) {
		l.addSlot(Slot{Linked, name, offset, real, ParamLinked})
		l.kernel.Params[ParamLinked].Linked = true
		start = l.linked(l.word(param, offset), name)
	} else {
		buffer := param - 1 // a picture's pixels
		if param == ParamFields {
			buffer = l.bufferParam(name, sizes.Sizeof(elementOf(t)))
			l.addSlot(Slot{Flat, name, offset, real, buffer})
		}
		start = l.offset(l.addressOf(l.kernel.Params[buffer].Object, origin{space: flatSpace, name: name}), l.word(param, offset))
		start.nonNil = false
	}
	if real.Kind() == reflect.Pointer {
		return start
	}
	return sliceAt(start, l.word(param, offset+8), l.word(param, offset+16))
}

// accessor makes the value that library/kiln.txt describes.
func (l *lowerer) accessor(t types.Type, real reflect.Type, name string, offset uintptr) *value {
	buffer := l.bufferParam(name, sizes.Sizeof(accessorElement(t)))
	l.addSlot(Slot{Accessor, name, offset, real, buffer})
	shape := l.valueParam(name, reflect.TypeFor[Shape]().Size())
	v := &value{parts: []*value{nil}}
	for i := range uintptr(len(Shape{})) {
		v.parts = append(v.parts, scalar(l.word(shape, 8*i)))
	}
	count := l.op(ir.OpMul, l.op(ir.OpMul, v.parts[1].x, v.parts[2].x), v.parts[3].x)
	v.parts[0] = sliceAt(l.addressOf(l.kernel.Params[buffer].Object, origin{space: flatSpace, name: name}), count, count)
	return &value{parts: []*value{v}}
}
