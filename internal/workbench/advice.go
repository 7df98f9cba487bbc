package workbench

// This file words parameters, and suggests arguments for them that can be pasted as they are.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/workbench/array"
)

// declaredType spells a parameter's type with its address space or access.
func declaredType(param *ir.Param) string {
	switch {
	case param.Kind == ir.ParamImage && param.CanRead && param.CanWrite:
		return "read_write " + param.TypeName
	case param.Kind == ir.ParamImage && param.CanWrite:
		return "write_only " + param.TypeName
	case param.Kind == ir.ParamImage:
		return "read_only " + param.TypeName
	case param.Kind != ir.ParamBuffer && param.Kind != ir.ParamLocal:
		return param.TypeName
	case param.Const && param.Object.Space != ir.Constant:
		return param.Object.Space.String() + " const " + param.TypeName
	}
	return param.Object.Space.String() + " " + param.TypeName
}

// IsInput reports whether a buffer or image is declared to be only read.
func IsInput(param *ir.Param) bool {
	if param.Kind == ir.ParamImage {
		return !param.CanWrite
	}
	return param.Const || param.Object.Space == ir.Constant
}

func isStruct(param *ir.Param) bool { return param.Kind == ir.ParamValue && len(param.Data.Fields) > 0 }

// advice gives the likely ways to supply a parameter.
func (b *binding) advice(param *ir.Param) string {
	if param.Kind != ir.ParamBuffer && param.Kind != ir.ParamImage {
		return b.example(param)
	}
	all := b.data()
	if len(all) > 0 && !IsInput(param) && all[0].param.Kind == param.Kind && all[0].param.Image == param.Image {
		return fmt.Sprintf("%s=like:%s or %s", param.Name, all[0].param.Name, b.example(param))
	}
	return fmt.Sprintf("%s or %s=@FILE", b.example(param), param.Name)
}

// example gives a valid argument for a parameter, sized for the range if that is known.
func (b *binding) example(param *ir.Param) string {
	var value string
	switch param.Kind {
	case ir.ParamValue:
		value = b.exampleNumber(param)
	case ir.ParamSampler:
		value = "sampler:nearest,clamp"
	case ir.ParamLocal:
		items := b.launch.GroupSize()
		if items == 0 {
			items = 256
		}
		value = fmt.Sprint("local:", min(int64(items)*elementSize(param.Data), launch.MaxLocalBytes))
	case ir.ParamBuffer:
		value = "zeros:" + joinSizes(b.exampleExtent(max(b.launch.Dims, 1)), "x")
	case ir.ParamImage:
		value = "zeros:" + joinSizes(b.exampleExtent(param.Image.Coordinates()), "x") + ":rgba8"
	}
	return param.Name + "=" + value
}

func (b *binding) exampleExtent(dims int) []int64 {
	if b.launch.Dims == 0 {
		return slices.Repeat([]int64{[...]int64{1024, 256, 64}[dims-1]}, dims)
	}
	extent := make([]int64, dims)
	for d := range extent {
		extent[d] = int64(b.launch.Global[d] + b.launch.Offset[d])
	}
	return extent
}

// sizeNamed gives the size that a parameter's name suggests that it is, if it is a scalar.
func sizeNamed(param *ir.Param) string {
	if param.Kind != ir.ParamValue || param.Data.Length != 1 {
		return ""
	}
	return map[string]string{"w": "width", "width": "width", "h": "height", "height": "height", "depth": "depth",
		"n": "count", "count": "count"}[strings.ToLower(param.Name)]
}

func (b *binding) exampleNumber(param *ir.Param) string {
	if all, property := b.data(), sizeNamed(param); len(all) > 0 && property != "" {
		if strings.EqualFold(param.Name, "n") && b.launch.Dims > 1 { // the side of a matrix
			property = "width"
		}
		if _, err := all[0].property(property); err == nil {
			return all[0].param.Name + "." + property
		}
	}
	return exampleValue(param.Data)
}

func exampleValue(t *ir.DataType) string {
	if len(t.Fields) > 0 {
		var fields []string
		for i, field := range t.Fields {
			if i == 0 || field.Offset > 0 { // A union takes one.
				fields = append(fields, field.Name+"="+exampleValue(field.Type))
			}
		}
		return "{" + strings.Join(fields, ",") + "}"
	}
	if t.Elem != nil && t.Elem.Elem == nil && t.Elem.Length > 1 {
		return "{{" + exampleValue(t.Elem) + "}}"
	}
	if t.Elem != nil {
		return "{" + exampleValue(t.Elem) + "}"
	}
	number := "64"
	if ScalarType(t).Kind == array.Float {
		number = "0.5"
	}
	return strings.Join(slices.Repeat([]string{number}, max(t.Length, 1)), ",")
}

func joinSizes[N int64 | uint64](sizes []N, separator string) string {
	texts := make([]string, len(sizes))
	for i, size := range sizes {
		texts[i] = fmt.Sprint(size)
	}
	return strings.Join(texts, separator)
}
