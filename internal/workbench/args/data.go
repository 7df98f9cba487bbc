// Package args makes a kernel's arguments from text and files, and turns them back into text and files.
// docs/reference/command.md gives the forms.
package args

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/workbench/array"
)

// Scope finds the data of another argument, which the text of one may refer to.
type Scope func(name string) (*Data, error)

// Data is a buffer or an image.
type Data struct {
	*array.Array
	Name   string // of its variable or parameter
	Param  *ir.Param
	layout layout
	Extent []int64      // in elements or pixels, with the axis that varies fastest first
	Unset  *alloc.Block // nil unless it starts with nothing written

	isDeep     bool         // it came from a picture with 16-bit samples, or is like one that did
	textFormat array.Format // Text or JSON, if it came from such a file
}

// layout is how one element or pixel lies in memory.
type layout struct {
	component array.Type
	channels  int64         // the components that are used
	size      int64         // in bytes, with padding
	format    launch.Format // of an image
}

func bufferLayout(t *ir.DataType) layout {
	l := layout{component: ScalarType(t), channels: 1, size: ElementSize(t)}
	if l.component.Kind != array.Record {
		l.channels = int64(max(t.Length, 1))
	}
	return l
}

// arrayOf gives the type and shape of the array that holds such elements. A struct becomes a row of bytes.
func (l layout) arrayOf(extent []int64) (array.Type, []int64) {
	component, shape := l.component, reversed(extent)
	if component.Kind == array.Record {
		component = array.Byte
	}
	if l.size > component.Size {
		shape = append(shape, l.size/component.Size)
	}
	return component, shape
}

// Arg gives the data as a launch takes it.
func (d *Data) Arg() launch.Arg {
	arg := launch.Arg{Bytes: d.Bytes, Slack: alloc.Slack}
	if d.Unset != nil {
		arg.Unset = d.Unset.Bytes
	}
	if d.Param.Kind == ir.ParamImage {
		arg.Image = launch.NewImage(d.Param.Image, d.layout.format, d.Extent)
	} else if d.Param.Pos.IsGo() {
		e := slices.Concat(d.Extent, []int64{1, 1, 1})
		arg.Image = launch.Image{Width: int(e[0]), Height: int(e[1]), Depth: int(e[2]), Layers: len(d.Extent)}
	}
	return arg
}

func (d *Data) allocate() (err error) {
	component, shape := d.layout.arrayOf(d.Extent)
	d.Array, err = array.New(component, shape...)
	return err
}

// Free gives back the data's memory.
func (d *Data) Free() {
	d.Array.Free()
	d.Unset.Free()
}

// whole is the contents without any part of an element that a raw file left at the end.
func (d *Data) whole() []byte { return d.Bytes[:len(d.Bytes)-len(d.Bytes)%int(d.layout.size)] }

// Property gives the width, height, depth or count.
func (d *Data) Property(name string) (int64, error) {
	axes := []string{"width", "height", "depth"}
	switch axis := slices.Index(axes, name); {
	case name == "count":
		return d.Len(), nil
	case axis < 0:
		return 0, fmt.Errorf("an argument has no size %q (%s)", name, words.Choices(name, "sizes", append(axes, "count")))
	case axis < len(d.Extent):
		return d.Extent[axis], nil
	}
	return 0, fmt.Errorf("%q has %s, so it has no %s", d.Name, words.Counted(len(d.Extent), "dimension"), name)
}

func reversed(sizes []int64) []int64 {
	sizes = slices.Clone(sizes)
	slices.Reverse(sizes)
	return sizes
}

// slots lists the numbers of one element. What has no type is bytes.
func (d *Data) slots() []slot {
	var slots []slot
	if d.Param.Data != nil {
		slots = appendSlots(nil, d.Param.Data, 0)
	} else if component := d.layout.component; component.Kind != array.Record {
		for channel := range d.layout.channels {
			slots = append(slots, slot{channel * component.Size, component})
		}
	}
	if slots == nil {
		return []slot{{0, array.Byte}}
	}
	return slots
}

// View gives the same memory in the elements of another parameter.
func (d *Data) View(param *ir.Param) (*Data, error) {
	view := *d
	view.Param = param
	if l := bufferLayout(param.Data); param.Kind == ir.ParamBuffer && l != view.layout {
		view.layout, view.Extent = l, []int64{int64(len(view.Bytes)) / l.size}
	}
	return &view, view.checkImageExtent()
}

// IsLike reports whether two buffers or images have the same size and type of element.
func (d *Data) IsLike(other *Data) bool {
	return len(d.Bytes) == len(other.Bytes) && d.layout == other.layout
}

// describe names the type of a buffer or the format of an image.
func (d *Data) describe() string {
	if d.Param.Kind == ir.ParamImage {
		return "an image of " + d.layout.format.String()
	}
	return d.Param.TypeName
}

// Len is the number of elements.
func (d *Data) Len() int64 { return int64(len(d.Bytes)) / d.layout.size }

// Describe gives the size and the type.
func (d *Data) Describe() string {
	element := strings.TrimSuffix(d.Param.TypeName, "*")
	if d.Param.Kind == ir.ParamImage {
		element = d.layout.format.String()
	} else if d.Param.Pos.IsGo() {
		element = d.Param.Data.Name
	}
	return words.Join(d.Extent, " x ") + " of " + element
}

// Component is the type of a scalar or vector element's numbers, and how many it has. For a struct it is a Record.
func (d *Data) Component() (t array.Type, channels int, elementSize int64) {
	return d.layout.component, int(d.layout.channels), d.layout.size
}
