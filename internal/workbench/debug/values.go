package debug

// This file gives expressions a work-item's variables and memory, and prints their values.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/array"
	"github.com/kiln/kiln/internal/workbench/expression"
)

const (
	shownOfArray = 32 // unless @N asks for more
	maxShown     = 1 << 16
)

// pointer is a place in an object, whose name is empty for null.
type pointer struct {
	object string
	memory []byte
	offset int64
	to     *ir.DataType
}

// aggregate is a vector, array or struct.
type aggregate struct {
	t     *ir.DataType
	bytes []byte
}

func valueOf(t *ir.DataType, bytes []byte) expression.Value {
	switch scalar := workbench.ScalarType(t); {
	case scalar.Kind == array.Record || t.Length > 1:
		return aggregate{t, bytes}
	case scalar.Kind == array.Float:
		return scalar.Float(bytes)
	case scalar.Kind == array.Uint && scalar.Size == 8:
		return scalar.Bits(bytes)
	default:
		return int64(scalar.Bits(bytes))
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
	case max(i, -i) > launch.MaxBufferBytes/max(t.Size, 1) || at < 0 || at > int64(len(p.memory))-t.Size:
		return nil, fmt.Errorf("element %d is outside %q, which has %d", p.offset/max(t.Size, 1)+i, p.object, int64(len(p.memory))/max(t.Size, 1))
	}
	return valueOf(t, p.memory[at:][:t.Size]), nil
}

func (pointer) Field(name string) (expression.Value, error) {
	return nil, fmt.Errorf("a pointer has no fields: write ->%s", name)
}

func (a aggregate) Index(i int64) (expression.Value, error) {
	element := a.t.Elem
	if element == nil {
		element = &ir.DataType{Scalar: a.t.Scalar, Length: 1, Size: workbench.ScalarType(a.t).Size}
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
	}
	if a.t.Scalar != "" && len(name) == 1 && strings.Contains("xyzw", name) {
		return a.Index(int64(strings.Index("xyzw", name)))
	}
	if i, err := strconv.ParseInt(name[1:], 16, 8); a.t.Scalar != "" && len(name) == 2 && name[0] == 's' && err == nil {
		return a.Index(i)
	}
	return nil, fmt.Errorf("%s has no field %q", a.t.Name, name)
}

func variableOf(w interp.WorkItem, f interp.Frame, v ir.Variable) (expression.Value, error) {
	decode := func(bits uint64, to *ir.DataType) pointer {
		number := (bits + 1<<(launch.AddressShift-1)) >> launch.AddressShift
		if number >= uint64(len(f.Objects)) || f.Objects[number] == nil {
			return pointer{}
		}
		return pointer{f.Objects[number].Name, w.Memory(f.Objects[number]), int64(bits - number<<launch.AddressShift), to}
	}
	first, _ := f.Value(v.First)
	switch {
	case v.IsPointer && v.InMemory:
		home := decode(first, nil)
		return decode(binary.LittleEndian.Uint64(home.memory[home.offset:]), v.Data), nil
	case v.IsPointer:
		return decode(first, v.Data), nil
	case v.InMemory:
		return decode(first, v.Data).Index(0)
	}
	scalar, bytes := workbench.ScalarType(v.Data), make([]byte, v.Data.Size)
	for i := range v.Count {
		bits, t := f.Value(v.First + i)
		if t == ir.F32 && scalar.Size == 2 { // A half is kept as a float.
			bits = scalar.FloatBits(array.Type{Kind: array.Float, Size: 4}.Float(binary.LittleEndian.AppendUint64(nil, bits)))
		}
		scalar.PutBits(bytes[int64(i)*scalar.Size:], bits)
	}
	return valueOf(v.Data, bytes), nil
}

// scope has a frame's variables, innermost first, and then the ids from global_x to group_z.
func (d *debugger) scope(w interp.WorkItem, frame int) expression.Scope {
	return func(name string) (expression.Value, error) {
		f := w.Frame(frame)
		for _, v := range slices.Backward(f.Variables) {
			if v.Name == name {
				return variableOf(w, f, v)
			}
		}
		kind, axis, _ := strings.Cut(name, "_")
		which, dimension := slices.Index([]string{"global", "local", "group"}, kind), slices.Index([]string{"x", "y", "z"}, axis)
		if group, item := w.Place(); which >= 0 && dimension >= 0 {
			return int64([...][3]uint64{d.launch.GlobalID(group, item), d.launch.LocalID(item), d.launch.GroupID(group)}[which][dimension]), nil
		}
		return d.buffer(name)
	}
}

// buffer is the scope of the kernel's buffers, which can be seen from any frame and after the end.
func (d *debugger) buffer(name string) (expression.Value, error) {
	for i, param := range d.kernel.Params {
		if param.Name == name && (param.Kind == ir.ParamBuffer || param.Kind == ir.ParamImage) {
			return pointer{name, d.launch.Args[i].Bytes, 0, param.Data}, nil
		}
	}
	return nil, fmt.Errorf("there is no variable %q here", name)
}

func (d *debugger) print(text string) error {
	scope := expression.Scope(d.buffer)
	if d.isLive {
		scope = d.scope(d.current, d.frame)
	}
	evaluate := func(text string) (expression.Value, error) {
		e, err := expression.Parse(text)
		if err != nil {
			return nil, err
		}
		return e(scope)
	}
	what, count, isRun := strings.Cut(text, "@")
	x, err := evaluate(what)
	if isRun && err == nil {
		x, err = run(strings.TrimSpace(what), strings.TrimSpace(count), evaluate)
	}
	if err == nil {
		fmt.Fprintf(d.Out, "%s = %s\n", text, spell(x))
	}
	return err
}

// run gives some elements from the start of a pointer or array, or from one of its elements: src@4 or src[i]@4.
func run(what, countText string, evaluate func(string) (expression.Value, error)) (expression.Value, error) {
	count, err := strconv.Atoi(countText)
	if err != nil || count < 1 || count > maxShown {
		return nil, fmt.Errorf("@ takes a count from 1 to %d", maxShown)
	}
	start := "0"
	for i, depth := len(what)-1, 0; i >= 0 && strings.HasSuffix(what, "]"); i-- {
		if depth += strings.Count(what[i:i+1], "]") - strings.Count(what[i:i+1], "["); depth == 0 {
			what, start = what[:i], what[i+1:len(what)-1]
			break
		}
	}
	parts := make([]string, count)
	for i := range parts {
		x, err := evaluate(fmt.Sprintf("(%s)[(%s) + %d]", what, start, i))
		if err != nil {
			return nil, err
		}
		parts[i] = spell(x)
	}
	return "{" + strings.Join(parts, ", ") + "}", nil
}

func (d *debugger) locals() error {
	f := d.current.Frame(d.frame)
	for _, v := range f.Variables {
		x, err := variableOf(d.current, f, v)
		if err != nil {
			return err
		}
		fmt.Fprintf(d.Out, "%s %s = %s\n", v.TypeName, v.Name, spell(x))
	}
	return nil
}

func spell(x expression.Value) string {
	switch x := x.(type) {
	case float64:
		if float64(float32(x)) == x {
			return fmt.Sprint(float32(x))
		}
	case pointer:
		if x.object == "" {
			return "null"
		} else if x.to == nil || x.to.Size == 0 || x.offset%x.to.Size != 0 {
			return fmt.Sprintf("byte %d of %s", x.offset, x.object)
		}
		return fmt.Sprintf("&%s[%d]", x.object, x.offset/x.to.Size)
	case aggregate:
		var parts []string
		for _, field := range x.t.Fields {
			parts = append(parts, field.Name+" = "+spell(valueOf(field.Type, x.bytes[field.Offset:])))
		}
		for i := range int64(min(x.t.Length, shownOfArray)) {
			element, _ := x.Index(i)
			parts = append(parts, spell(element))
		}
		if x.t.Length > shownOfArray {
			parts = append(parts, "...")
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(x)
}
