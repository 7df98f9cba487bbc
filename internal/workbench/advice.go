package workbench

// This file words parameters, and suggests arguments for them that can be pasted as they are.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/array"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

func isMemory(param *ir.Param) bool {
	return param.Kind == ir.ParamBuffer || param.Kind == ir.ParamImage
}

func isStruct(param *ir.Param) bool { return param.Kind == ir.ParamValue && len(param.Data.Fields) > 0 }

// models lists the data whose shape a range or another buffer may be meant to have, the largest first. A list of
// numbers is not among them.
func (b *binding) models() (all []*args.Data) {
	for _, a := range b.arguments {
		if a.data != nil && len(a.data.Bytes) > 0 && a.param.Variable == nil && !strings.HasPrefix(a.texts[0], "{") {
			all = append(all, a.data)
		}
	}
	slices.SortStableFunc(all, func(x, y *args.Data) int { return cmp.Compare(y.Len(), x.Len()) })
	return all
}

// advice gives the likely ways to supply a parameter.
func (b *binding) advice(param *ir.Param) string {
	if !isMemory(param) {
		return b.example(param)
	}
	all := b.models()
	if len(all) > 0 && !args.IsInput(param) && all[0].Param.Kind == param.Kind && all[0].Param.Image == param.Image {
		return b.written(param, "like:"+all[0].Name) + " or " + b.example(param)
	}
	return b.example(param) + " or " + b.written(param, "@FILE")
}

// written spells an argument as it would stand where the parameter was given: in the job, or on the command line.
func (b *binding) written(param *ir.Param, value string) string {
	a, err := b.find(param.Name)
	switch {
	case err != nil:
		return param.Name + "=" + value
	case a.line > 0:
		return jobfile.Setting{Name: a.name(), Value: value}.String()
	}
	return a.name() + "=" + value
}

func (b *binding) example(param *ir.Param) string { return b.written(param, b.validValue(param)) }

// validValue gives a value that a parameter takes, sized for the range if that is known.
func (b *binding) validValue(param *ir.Param) (value string) {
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
		value = fmt.Sprint("local:", min(int64(items)*args.ElementSize(param.Data), launch.MaxLocalBytes))
	case ir.ParamBuffer:
		value = "zeros:" + words.Join(b.exampleExtent(max(b.launch.Dims, 1)), "x")
	case ir.ParamImage:
		value = "zeros:" + words.Join(b.exampleExtent(param.Image.Coordinates()), "x") + ":rgba8"
	}
	return value
}

func (b *binding) exampleExtent(dims int) []int64 {
	if b.launch.Dims == 0 {
		return b.inWholeGroups(slices.Repeat([]int64{[...]int64{1024, 256, 64}[dims-1]}, dims))
	}
	extent := make([]int64, dims)
	for d := range extent {
		extent[d] = int64(b.launch.Global[d] + b.launch.Offset[d])
	}
	return extent
}

// inWholeGroups rounds an extent up to the group size that the kernel or the job asks for.
func (b *binding) inWholeGroups(extent []int64) (rounded []int64) {
	given := args.SplitSizes(b.job.Local)
	for d, length := range extent {
		size := b.kernel.GroupSize[d]
		if size == 0 && d < len(given) {
			size, _ = args.ParseWhole(given[d]) // Binding reports what is wrong with it.
		}
		group := int64(min(max(size, 1), math.MaxInt32))
		rounded = append(rounded, (length+group-1)/group*group)
	}
	return rounded
}

// sizeNamed gives the size that a parameter's name suggests that it is, if it is a scalar that can hold one.
func sizeNamed(param *ir.Param) string {
	if param.Kind != ir.ParamValue || param.Data.Length != 1 || param.Data.Size < 4 {
		return ""
	}
	return map[string]string{"w": "width", "width": "width", "h": "height", "height": "height", "depth": "depth",
		"cols": "width", "rows": "height", "n": "count", "count": "count", "size": "count", "len": "count",
		"length": "count"}[strings.ToLower(param.Name)]
}

func (b *binding) exampleNumber(param *ir.Param) string {
	if all, property := b.models(), sizeNamed(param); len(all) > 0 && property != "" {
		if strings.EqualFold(param.Name, "n") && b.launch.Dims > 1 { // the side of a matrix
			property = "width"
		}
		if _, err := all[0].Property(property); err == nil {
			return all[0].Name + "." + property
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
	if args.ScalarType(t).Kind == array.Float {
		number = "0.5"
	}
	return strings.Join(slices.Repeat([]string{number}, max(t.Length, 1)), ",")
}
