package args

// This file fits the array of a .npy file to a parameter.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/workbench/array"
)

// fitArray checks or converts the array that the data has been given, and sets its extent.
func (d *Data) fitArray() (err error) {
	switch wanted, isRecord := d.layout.component, d.Type.Kind == array.Record; {
	case d.layout.size == 0:
		return d.adoptImageLayout()
	case d.Param.Kind == ir.ParamBuffer && d.Param.Data == nil: // A pointer to void takes anything.
	case isRecord && (wanted.Kind == array.Record || d.layout.channels > 1):
		err = d.fitRecords()
	case d.lacksPadding():
		err = d.padRows()
	case wanted.Kind == array.Record:
		err = d.checkFillsStruct()
	case !wanted.Matches(d.Type):
		return fmt.Errorf("the array holds %s, but %s needs %s: save it with astype(numpy.%s)",
			d.Type, DeclaredType(d.Param), wanted, wanted)
	default:
		err = d.checkSigns([]slot{{0, wanted}}, wanted.Size)
	}
	d.Extent = extentOf(d.Shape, d.Type.Size, d.layout.size)
	return err
}

// adoptImageLayout gives an image the format of its array. An axis more than the image has is the channels.
func (d *Data) adoptImageLayout() (err error) {
	shape, pixel := d.Shape, layout{component: d.Type, channels: 1}
	if last := len(shape) - 1; last == d.Param.Image.Coordinates() {
		shape, pixel.channels = shape[:last], shape[last]
	}
	d.Extent = reversed(shape)
	if d.layout, err = pixel.asImage(); err != nil {
		return fmt.Errorf("%w: convert the array with astype(numpy.float32) or int32, or pad its channels", err)
	}
	return nil
}

// extentOf counts the axes of an array of items in elements, which may each take several items.
func extentOf(shape []int64, itemSize, elementSize int64) []int64 {
	extent, total := reversed(shape), itemSize
	for _, length := range shape {
		total *= length
	}
	if len(extent) > 0 {
		switch rowSize := extent[0] * itemSize; {
		case rowSize == elementSize && extent[0] > 1 && len(extent) > 1:
			return extent[1:]
		case rowSize%elementSize == 0:
			extent[0] = rowSize / elementSize
			return extent
		}
	}
	return []int64{total / elementSize}
}

// checkFillsStruct lets an array's bytes fill structs if it holds bytes, or a type that one of their fields has.
func (d *Data) checkFillsStruct() error {
	slots := d.slots()
	if d.Type.Size == 1 || slices.ContainsFunc(slots, func(s slot) bool { return s.Type == d.Type }) {
		return nil
	}
	slots = slices.DeleteFunc(slots, func(s slot) bool { return !s.Matches(d.Type) })
	if len(slots) == 0 {
		return fmt.Errorf("the array holds %s, which no field of %s has: save records with the fields' names and types",
			d.Type, d.Param.Data.Name)
	}
	return d.checkSigns(slots, d.layout.size)
}

// checkSigns refuses an integer that would change its value in a slot which differs from the array in signedness.
func (d *Data) checkSigns(slots []slot, elementSize int64) error {
	for _, s := range slots {
		for at := s.offset; s.Type != d.Type && at+s.Size <= int64(len(d.Bytes)); at += elementSize {
			if d.Bytes[at+s.Size-1] >= 0x80 {
				return fmt.Errorf("number %d of the array is %s, which does not fit %s: for its bits, use view(numpy.%s)",
					at/s.Size, d.Type.Spell(d.Bytes[at:]), s.Type, s.Type)
			}
		}
	}
	return nil
}

// lacksPadding reports whether each row has just the numbers of an element that takes more room, as float3 does.
func (d *Data) lacksPadding() bool {
	slots, last := d.slots(), len(d.Shape)-1
	return last > 0 && d.Shape[last] == int64(len(slots)) && d.Shape[last]*d.Type.Size < d.layout.size &&
		lists.All(slots, func(s slot) bool { return s.Matches(d.Type) })
}

// padRows makes an element of each row.
func (d *Data) padRows() error {
	slots, last := d.slots(), len(d.Shape)-1
	fields := make([]array.Field, len(slots))
	for i := range fields {
		fields[i] = array.Field{Name: fmt.Sprint("column ", i), Offset: int64(i) * d.Type.Size, Type: d.Type}
	}
	d.Type, d.Shape = array.Type{Kind: array.Record, Size: d.Shape[last] * d.Type.Size}, d.Shape[:last]
	return d.convertRecords(fields, slots)
}

func (d *Data) replace(a *array.Array) {
	d.Array.Free()
	d.Array = a
}

// fitRecords gives each of a record's numbers to the field or component of its name.
func (d *Data) fitRecords() error {
	t := d.Param.Data
	if d.Fields == nil || t == nil {
		if d.Type.Size == d.layout.size || d.Type.Size == 1 {
			return nil
		}
		return fmt.Errorf("its records have %d bytes, but an element of %s has %d",
			d.Type.Size, d.describe(), d.layout.size)
	}
	fields := d.fieldsInUse()
	slots, err := slotsByName(t, lists.Map(fields, nameOf))
	isAlike := func(s slot, f array.Field) bool { return (s.Kind == array.Float) == (f.Kind == array.Float) }
	if err != nil && slices.EqualFunc(d.slots(), fields, isAlike) {
		slots, err = slotsByTitle(t, lists.Map(fields, nameOf))
	}
	if err != nil {
		return fmt.Errorf("%w: give its fields the same names, or save its bytes with view(numpy.uint8)", err)
	}
	isInPlace := func(s slot, f array.Field) bool { return s.Size == 0 || s == slot{f.Offset, f.Type} }
	if d.Type.Size == d.layout.size && slices.EqualFunc(slots, fields, isInPlace) {
		return nil
	}
	return d.convertRecords(fields, slots)
}

// fieldsInUse leaves out the fields that only fill the padding of an element of the records' own size.
func (d *Data) fieldsInUse() (fields []array.Field) {
	if d.Type.Size != d.layout.size {
		return d.Fields
	}
	isUsed := make([]bool, d.layout.size)
	for _, s := range d.slots() {
		copy(isUsed[s.offset:], slices.Repeat([]bool{true}, int(s.Size)))
	}
	for i, found := range findParts(partsOf(d.Param.Data), lists.Map(d.Fields, nameOf)) {
		if f := d.Fields[i]; found >= 0 || slices.Contains(isUsed[f.Offset:][:f.Size], true) {
			fields = append(fields, f)
		}
	}
	return fields
}

func nameOf(f array.Field) string { return f.Name }

// convertRecords moves each field to its slot.
func (d *Data) convertRecords(fields []array.Field, slots []slot) error {
	converted, err := array.New(array.Type{Kind: array.Record, Size: d.layout.size}, d.Shape...)
	if err != nil {
		return err
	}
	for i := range int64(len(d.Bytes)) / d.Type.Size {
		for n, s := range slots {
			f := &fields[n]
			from := d.Bytes[i*d.Type.Size+f.Offset:]
			if s.Size > 0 && !s.Convert(converted.Bytes[i*d.layout.size+s.offset:], f.Type, from) {
				converted.Free()
				return inexact(i, f, from, s.Type)
			}
		}
	}
	d.replace(converted)
	if d.layout.component.Kind == array.Record {
		d.Descr = descrOf(d.Param.Data)
	} else {
		d.Type, d.Shape = d.layout.arrayOf(reversed(d.Shape))
	}
	return nil
}

func inexact(record int64, f *array.Field, from []byte, wanted array.Type) error {
	if f.Kind == array.Record {
		return fmt.Errorf("its field %q is part of a string, where %s is needed", f.Name, wanted)
	}
	return fmt.Errorf("record %d has %s = %s (%s), which %s cannot hold exactly: convert that field with astype",
		record, f.Name, f.Spell(from), f.Type, wanted)
}

// descrOf lists a struct's fields as a .npy header does. Of a union, it lists the first.
func descrOf(t *ir.DataType) string {
	var items []string
	end := int64(0)
	padTo := func(offset int64) {
		if offset > end {
			items = append(items, fmt.Sprintf("('', '|V%d')", offset-end))
		}
	}
	for _, field := range namedFields(t) {
		if field.Offset < end {
			continue
		}
		padTo(field.Offset)
		var shape []int64
		element := field.Type
		for ; element.Elem != nil; element = element.Elem {
			shape = append(shape, int64(element.Length))
		}
		descr := ScalarType(element).Descr()
		if element.Fields != nil {
			descr = descrOf(element)
		} else if element.Length > 1 {
			shape = append(shape, element.Size/ScalarType(element).Size)
		}
		if shape != nil {
			descr += ", " + array.FormatShape(shape)
		}
		items = append(items, fmt.Sprintf("('%s', %s)", field.Name, descr))
		end = field.Offset + field.Type.Size
	}
	padTo(t.Size)
	return "[" + strings.Join(items, ", ") + "]"
}

// namedFields gives the fields of an unnamed struct or union in its place.
func namedFields(t *ir.DataType) (fields []ir.Field) {
	for _, field := range t.Fields {
		if field.Name != "" {
			fields = append(fields, field)
			continue
		}
		for _, inner := range namedFields(field.Type) {
			inner.Offset += field.Offset
			fields = append(fields, inner)
		}
	}
	return fields
}
