// Package gotype checks Go types against those of an OpenCL C kernel's parameters.
package gotype

import (
	"fmt"
	"image/color"
	"math"
	"reflect"
	"strings"
	"unsafe"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// scalarType is the Go type that holds one of OpenCL C's. A half is its bits.
func scalarType(name string) reflect.Type {
	return reflect.TypeOf(map[string]any{
		"char": int8(0), "uchar": uint8(0), "short": int16(0), "ushort": uint16(0), "int": int32(0), "uint": uint32(0),
		"long": int64(0), "ulong": uint64(0), "half": uint16(0), "float": float32(0), "double": float64(0),
	}[name])
}

// Value returns the bytes of an argument that is passed by value. The types of untyped constants, int and float64,
// serve for any number that holds them.
func Value(given reflect.Value, c *ir.DataType) ([]byte, error) {
	if t := given.Type(); c.Scalar != "" && c.Scalar != "half" && c.Length == 1 &&
		(t == reflect.TypeFor[int]() || t == reflect.TypeFor[float64]()) {
		converted := given.Convert(scalarType(c.Scalar))
		if !fits(given, converted) {
			return nil, fmt.Errorf("the %s %v does not fit", t, given)
		}
		given = converted
	}
	if err := match(given.Type(), c, ""); err != nil {
		return nil, err
	}
	own := reflect.New(given.Type())
	own.Elem().Set(given)
	return unsafe.Slice((*byte)(own.UnsafePointer()), c.Size), nil
}

func fits(given, converted reflect.Value) bool {
	if given.CanFloat() {
		return converted.CanFloat() && math.IsInf(given.Float(), 0) == math.IsInf(converted.Float(), 0)
	}
	return converted.Convert(given.Type()).Int() == given.Int() && (given.Int() >= 0 || !converted.CanUint())
}

// Elements checks a buffer's elements against what a pointer points to, which is nil for void. A buffer of
// scalars serves for vectors of them.
func Elements(t reflect.Type, c *ir.DataType) error {
	if c == nil || c.Scalar != "" && isScalar(t, c.Scalar) {
		return nil
	}
	return match(t, c, "")
}

func isScalar(t reflect.Type, name string) bool {
	kind := t.Kind()
	if t.Size() == 8 && (kind == reflect.Int || kind == reflect.Uint) {
		kind += reflect.Int64 - reflect.Int
	}
	return kind == scalarType(name).Kind()
}

// components returns the one type of number that an array, a struct or a complex number is made of, or else t.
func components(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Complex64:
		return reflect.TypeFor[float32]()
	case reflect.Complex128:
		return reflect.TypeFor[float64]()
	case reflect.Array:
		return t.Elem()
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Type != t.Field(0).Type {
				return t
			}
		}
		if t.NumField() > 0 {
			return t.Field(0).Type
		}
	}
	return t
}

// match compares two types. path is the fields that lead to them.
func match(t reflect.Type, c *ir.DataType, path string) error {
	where := ""
	if path != "" {
		where = "field " + path[1:] + ": "
	}
	switch {
	case c.Scalar != "":
		if isScalar(components(t), c.Scalar) && int64(t.Size()) == c.Size {
			return nil
		}
		wanted := scalarType(c.Scalar)
		if c.Length > 1 {
			wanted = reflect.ArrayOf(int(c.Size)/int(wanted.Size()), wanted)
		}
		return fmt.Errorf("%s%s is %s in Go, not %s", where, c.Name, wanted, t)
	case c.Elem != nil && t.Kind() == reflect.Array && t.Len() == c.Length:
		return match(t.Elem(), c.Elem, path)
	case c.Elem != nil || t.Kind() != reflect.Struct:
		return fmt.Errorf("%s%s is not laid out as %s is", where, t, c.Name)
	}
	if err := matchFields(t, c, path); err != nil {
		return err
	}
	if size := int64(t.Size()); size < c.Size {
		return fmt.Errorf("%s%s has %d bytes, and %s has %d: add _ [%d]byte at its end", where, t, size, c.Name, c.Size,
			c.Size-size)
	} else if size > c.Size {
		return fmt.Errorf("%s%s has %d bytes, and %s has only %d", where, t, size, c.Name, c.Size)
	}
	return nil
}

func matchFields(t reflect.Type, c *ir.DataType, path string) error {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	rest := c.Fields
	for field := range t.Fields() {
		if field.Name == "_" {
			continue
		}
		if len(rest) == 0 {
			return fmt.Errorf("%s has a field %s, which %s does not have", t, field.Name, c.Name)
		}
		other, here, offset := rest[0], path+"."+field.Name, int64(field.Offset)
		rest = rest[1:]
		if plain(field.Name) != plain(other.Name) {
			return fmt.Errorf("%s has the field %s where %s has %s", t, field.Name, c.Name, other.Name)
		}
		if err := match(field.Type, other.Type, here); err != nil {
			return err
		}
		if offset < other.Offset {
			return fmt.Errorf("field %s is at byte %d in Go and at %d in OpenCL C: add _ [%d]byte before it", here[1:], offset,
				other.Offset, other.Offset-offset)
		} else if offset > other.Offset {
			return fmt.Errorf("field %s is at byte %d in Go and at %d in OpenCL C", here[1:], offset, other.Offset)
		}
	}
	if len(rest) > 0 {
		return fmt.Errorf("%s lacks the field %s of %s", t, rest[0].Name, c.Name)
	}
	return nil
}

// Image describes a buffer with the given sizes as an image of the kind that a kernel takes.
func Image(pixel reflect.Type, sizes []int64, kind ir.ImageKind) (launch.Image, error) {
	format, ok := formatOf(pixel)
	if !ok {
		return launch.Image{}, fmt.Errorf("%s is not a pixel: use color.Gray, color.RGBA, "+
			"or 1, 2 or 4 float32 values or integers of up to 32 bits", pixel)
	}
	if len(sizes) != kind.Coordinates() {
		return launch.Image{}, fmt.Errorf("it has %d dimensions, and the buffer has %d", kind.Coordinates(), len(sizes))
	}
	return launch.NewImage(kind, format, sizes), nil
}

func formatOf(pixel reflect.Type) (format launch.Format, ok bool) {
	channel := components(pixel)
	format.Type, ok = map[reflect.Kind]uint32{
		reflect.Int8: launch.TypeSignedInt8, reflect.Int16: launch.TypeSignedInt16, reflect.Int32: launch.TypeSignedInt32,
		reflect.Uint8: launch.TypeUnsignedInt8, reflect.Uint16: launch.TypeUnsignedInt16,
		reflect.Uint32: launch.TypeUnsignedInt32, reflect.Float32: launch.TypeFloat,
	}[channel.Kind()]
	if !ok {
		return format, false
	}
	if pixel == reflect.TypeFor[color.Gray]() || pixel == reflect.TypeFor[color.RGBA]() {
		format.Type = launch.TypeUNormInt8
	}
	orders := map[uintptr]uint32{1: launch.OrderR, 2: launch.OrderRG, 4: launch.OrderRGBA}
	format.Order, ok = orders[pixel.Size()/channel.Size()]
	return format, ok
}
