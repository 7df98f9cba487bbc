package debug

// This file gives expressions a work-item's variables and memory.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/array"
	"github.com/kiln/kiln/internal/workbench/expression"
)

// pointer is a place in an object, whose name is empty for null.
type pointer struct {
	object string
	memory []byte
	offset int64
	to     *ir.DataType
	image  string // its size and format, if it is one
}

// sampler is the bits of one.
type sampler uint32

// aggregate is a vector, array or struct.
type aggregate struct {
	t     *ir.DataType
	bytes []byte
}

func valueOf(t *ir.DataType, bytes []byte) expression.Value {
	switch scalar := args.ScalarType(t); {
	case scalar.Kind == array.Record || t.Length > 1:
		return aggregate{t, bytes}
	case scalar.Kind == array.Float && scalar.Size < 8:
		return float32(scalar.Float(bytes))
	case scalar.Kind == array.Float:
		return scalar.Float(bytes)
	case scalar.Kind == array.Uint && scalar.Size == 8:
		return scalar.Bits(bytes)
	case scalar.Size == 8:
		return int64(scalar.Bits(bytes))
	case scalar.Kind == array.Uint && scalar.Size == 4:
		return uint32(scalar.Bits(bytes))
	default:
		return int32(scalar.Bits(bytes))
	}
}

func (p pointer) Index(i int64) (expression.Value, error) {
	t := p.to
	if t == nil {
		t = &ir.DataType{Scalar: "uchar", Size: 1, Length: 1}
	}
	at := p.offset + i*t.Size
	switch {
	case p.object == "":
		return nil, errors.New("the pointer is null, or points to nothing")
	case max(i, -i) > launch.MaxBufferBytes/p.step() || at < 0 || at > int64(len(p.memory))-t.Size:
		return nil, fmt.Errorf("element %d is outside %q, which has %d",
			p.offset/p.step()+i, p.object, int64(len(p.memory))/p.step())
	}
	return valueOf(t, p.memory[at:][:t.Size]), nil
}

func (p pointer) step() int64 { return args.ElementSize(p.to) }

func (p pointer) Add(elements int64) expression.Value {
	p.offset += elements * p.step()
	return p
}

func (p pointer) Place() (object string, index int64) { return p.object, p.offset / p.step() }

func (pointer) Field(name string) (expression.Value, error) {
	return nil, fmt.Errorf("a pointer has no fields: write ->%s", name)
}

func (a aggregate) Index(i int64) (expression.Value, error) {
	element := a.t.Elem
	if element == nil {
		element = &ir.DataType{Scalar: a.t.Scalar, Length: 1, Size: args.ScalarType(a.t).Size}
	}
	if i < 0 || i >= int64(a.t.Length) {
		return nil, fmt.Errorf("%s has no element %d", a.t.Name, i)
	}
	return valueOf(element, a.bytes[i*element.Size:]), nil
}

func (a aggregate) Field(name string) (expression.Value, error) {
	for _, field := range a.t.Fields {
		if field.Name == name {
			return valueOf(field.Type, a.bytes[field.Offset:]), nil
		}
		if field.Name == "" { // Its own fields count as the outer struct's.
			if x, err := (aggregate{field.Type, a.bytes[field.Offset:]}).Field(name); err == nil {
				return x, nil
			}
		}
	}
	missing := fmt.Errorf("%s has no field %q", a.t.Name, name)
	if a.t.Scalar == "" || a.t.Elem != nil {
		return nil, missing
	}
	letters, picks := "xyzw", name
	if len(name) > 1 && (name[0] == 's' || name[0] == 'S') {
		letters, picks = "0123456789abcdef", strings.ToLower(name[1:])
	}
	size := int(args.ScalarType(a.t).Size)
	var bytes []byte
	for _, letter := range picks {
		i := strings.IndexRune(letters, letter)
		if i < 0 || i >= a.t.Length {
			return nil, missing
		}
		bytes = append(bytes, a.bytes[i*size:][:size]...)
	}
	picked := ir.DataType{Name: fmt.Sprint(a.t.Scalar, len(picks)), Scalar: a.t.Scalar, Length: len(picks)}
	picked.Size = int64(len(bytes))
	return valueOf(&picked, bytes), nil
}

func (d *debugger) variableOf(w interp.WorkItem, f interp.Frame, v ir.Variable) (expression.Value, error) {
	decode := func(bits uint64, to *ir.DataType) pointer {
		number := (bits + 1<<(launch.AddressShift-1)) >> launch.AddressShift
		offset := int64(bits - number<<launch.AddressShift)
		for i, param := range d.kernel.Params {
			if param.Variable != nil && param.Variable.Address == bits-uint64(offset) {
				number = uint64(i + 1)
			}
		}
		if number >= uint64(len(f.Objects)) || f.Objects[number] == nil {
			return pointer{}
		}
		object := f.Objects[number]
		p := pointer{object: object.Name, memory: w.Memory(object), offset: offset, to: to}
		if object.IsParam {
			p.image = d.describeImage(object.Param)
		}
		return p
	}
	first, _ := f.Value(v.First)
	switch {
	case v.TypeName == "sampler_t" && !v.InMemory:
		return sampler(first), nil
	case v.IsPointer && v.InMemory:
		home := decode(first, nil)
		return decode(binary.LittleEndian.Uint64(home.memory[home.offset:]), v.Data), nil
	case v.IsPointer:
		return decode(first, v.Data), nil
	case v.InMemory:
		return decode(first, v.Data).Index(0)
	}
	scalar, bytes := args.ScalarType(v.Data), make([]byte, v.Data.Size)
	for i := range v.Count {
		bits, _ := f.Value(v.First + i)
		scalar.PutBits(bytes[int64(i)*scalar.Size:], bits)
	}
	return valueOf(v.Data, bytes), nil
}

func (d *debugger) describeImage(param int) string {
	if d.kernel.Params[param].Kind != ir.ParamImage {
		return ""
	}
	m := &d.launch.Args[param].Image
	return fmt.Sprintf("image %q (%s, %v)", d.kernel.Params[param].Name, words.Join(m.Extent(), " x "), m.Format())
}

// scope has a frame's variables, innermost first, then the work-item's ids and sizes, and then the buffers.
func (d *debugger) scope(w interp.WorkItem, frame int) expression.Scope {
	return func(name string) (expression.Value, error) {
		f := w.Frame(frame)
		for _, v := range slices.Backward(f.Variables) {
			if v.Name == name {
				return d.variableOf(w, f, v)
			}
		}
		if x, ok := d.id(placeOf(w), name); ok && strings.HasPrefix(name, "get_") {
			return x, nil // a size_t
		} else if ok {
			return int64(x), nil
		}
		return d.buffer(name)
	}
}

// id takes a name such as "local_y", or a call such as "get_local_size(1)".
func (d *debugger) id(p place, name string) (uint64, bool) {
	l, own := d.launch, d.launch.OfGroup(p.group)
	for _, entry := range [...]struct {
		short, function string
		values          [3]uint64
	}{
		{"global", "global_id", l.GlobalID(p.group, p.item)}, {"local", "local_id", own.LocalID(p.item)},
		{"group", "group_id", l.GroupID(p.group)}, {"", "global_size", l.Global}, {"", "local_size", own.Local},
		{"", "num_groups", l.Groups()}, {"", "global_offset", l.Offset}, {"", "enqueued_local_size", l.Local},
	} {
		axis, isShort := strings.CutPrefix(name, entry.short+"_")
		dimension := slices.Index([]string{"x", "y", "z"}, axis)
		if !isShort || entry.short == "" {
			dimension = slices.Index([]string{"(0)", "(1)", "(2)"}, strings.TrimPrefix(name, "get_"+entry.function))
		}
		if dimension >= 0 {
			return entry.values[dimension], true
		}
	}
	return 0, false
}

// buffer is the scope of the kernel's buffers, which can be seen from any frame and after the end.
func (d *debugger) buffer(name string) (expression.Value, error) {
	for i, param := range d.kernel.Params {
		if param.Name == name && (param.Kind == ir.ParamBuffer || param.Kind == ir.ParamImage) {
			p := pointer{object: name, memory: d.launch.Args[i].Bytes, to: param.Data, image: d.describeImage(i)}
			if param.Variable != nil && param.Variable.ElemSize == 0 { // it is no array
				return p.Index(0)
			}
			return p, nil
		}
	}
	if strings.Contains(name, "(") {
		return nil, errors.New("only a work-item's functions, such as get_global_id(0), can be called")
	}
	return nil, fmt.Errorf("there is no variable %q here", name)
}
