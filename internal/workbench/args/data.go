// Package args makes a kernel's arguments from text and files, and turns them back into text and files.
// docs/command.md gives the forms.
package args

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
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
		arg.Image = d.image()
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

// markUnset makes the data count as never written. It frees the data if it fails.
func (d *Data) markUnset() (err error) {
	if d.Unset, err = alloc.Allocate(int64(len(d.Bytes))); err != nil {
		d.Free()
		return err
	}
	for i := range d.Unset.Bytes {
		d.Unset.Bytes[i] = 0xff
	}
	return nil
}

// Property gives the width, height, depth or count.
func (d *Data) Property(name string) (int64, error) {
	axes := []string{"width", "height", "depth"}
	switch axis := slices.Index(axes, name); {
	case name == "count":
		return int64(len(d.Bytes)) / d.layout.size, nil
	case axis < 0:
		return 0, fmt.Errorf("an argument has no size %q (%s)", name, words.Choices(name, "sizes", append(axes, "count")))
	case axis < len(d.Extent):
		return d.Extent[axis], nil
	}
	return 0, fmt.Errorf("%q has %s, so it has no %s", d.Name, words.Counted(len(d.Extent), "dimension"), name)
}

// allocateData makes zeros from SIZES[:FORMAT], or from NAME[:FORMAT] if isLike.
func (s Scope) allocateData(param *ir.Param, text string, isLike bool) (d *Data, err error) {
	size, formatName, _ := strings.Cut(text, ":")
	d = &Data{Param: param, layout: bufferLayout(param.Data)}
	var model *Data
	if !isLike {
		d.Extent, err = s.parseExtent(size)
	} else if model, err = s(size); err == nil {
		d.Extent, d.isDeep = model.Extent, model.isDeep
	}
	if err != nil {
		return nil, err
	}
	switch {
	case param.Kind != ir.ParamImage && formatName != "":
		err = errors.New("only an image has a format")
	case param.Kind == ir.ParamImage && formatName == "" && model != nil:
		d.layout, err = model.layout.asImage()
	case param.Kind == ir.ParamImage:
		d.layout, err = parseImageFormat(formatName)
	}
	if err == nil {
		err = d.checkImageExtent()
	}
	if err != nil {
		return nil, err
	}
	return d, d.allocate()
}

// SplitSizes splits 640,480 or 640x480.
func SplitSizes(text string) []string {
	items := splitList(text)
	if _, err := ParseWhole(text); err != nil && len(items) == 1 && strings.IndexAny(items[0], "0123456789") == 0 {
		return strings.Split(strings.ToLower(items[0]), "x")
	}
	return items
}

// parseExtent reads N, WxH or WxHxD.
func (s Scope) parseExtent(text string) ([]int64, error) {
	var extent []int64
	for _, item := range SplitSizes(text) {
		length, err := s.Count(item)
		if err != nil {
			return nil, err
		}
		if length == 0 || length > alloc.MaxSize {
			return nil, fmt.Errorf("a size is from 1 to %d", int64(alloc.MaxSize))
		}
		extent = append(extent, int64(length))
	}
	return extent, nil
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

// fill sets every number of every element, in order, and leaves padding as it is.
func (d *Data) fill(next func(array.Type) uint64) {
	slots := d.slots()
	for element := range slices.Chunk(d.Bytes, int(d.layout.size)) {
		for _, s := range slots {
			s.PutBits(element[s.offset:], next(s.Type))
		}
	}
}

func countingValues() func(array.Type) uint64 {
	count := ^uint64(0)
	return func(t array.Type) uint64 {
		if count++; t.Kind == array.Float {
			return t.FloatBits(float64(count))
		}
		return count
	}
}

// randomValues gives integers of any value and floats from 0 up to 1. The name is the seed, so that runs repeat
// and arguments differ.
func randomValues(name string) func(array.Type) uint64 {
	seed := fnv.New64a()
	_, _ = seed.Write([]byte(name))
	generator := rand.NewPCG(seed.Sum64(), 0)
	return func(t array.Type) uint64 {
		if t.Kind != array.Float {
			return generator.Uint64()
		}
		digits := [...]int{2: 11, 4: 24, 8: 53}[t.Size] // so that none rounds up to 1
		return t.FloatBits(float64(generator.Uint64()>>(64-digits)) / float64(uint64(1)<<digits))
	}
}

// FilledLike makes data like the model, in which every number is the same.
func (s Scope) FilledLike(model *Data, number string) (*Data, error) {
	bits := map[array.Type]uint64{}
	for _, at := range model.slots() {
		var err error
		if bits[at.Type], err = s.parseScalar(at.Type, at.String(), number); err != nil {
			return nil, err
		}
	}
	d := &Data{Param: model.Param, layout: model.layout, Extent: model.Extent}
	if err := d.allocate(); err != nil {
		return nil, err
	}
	d.fill(func(t array.Type) uint64 { return bits[t] })
	return d, nil
}

// IsGenerated reports whether text has one of the forms that Generate takes.
func IsGenerated(text string) bool {
	form, _, _ := strings.Cut(strings.ToLower(text), ":")
	return slices.Contains([]string{"zeros", "random", "iota", "like", "unset"}, form)
}

// Generate makes data from a form such as zeros:640x480 or like:src. name seeds random values, unless text has a seed.
func (s Scope) Generate(param *ir.Param, name, text string) (*Data, error) {
	form, size, _ := strings.Cut(text, ":")
	form = strings.ToLower(form)
	if rest, seed, isSeeded := strings.Cut(size, ":seed="); isSeeded && form == "random" {
		number, err := ParseWhole(seed)
		if err != nil {
			return nil, errors.New("a seed is a whole number, and comes last, as in random:1024:seed=7")
		}
		size, name = rest, fmt.Sprint(number)
	}
	d, err := s.allocateData(param, size, form == "like")
	if err != nil {
		return nil, err
	}
	switch form {
	case "random":
		d.fill(randomValues(name))
	case "iota":
		d.fill(countingValues())
	case "unset":
		if err := d.markUnset(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Zeros makes a buffer of a size in bytes, which may end within an element.
func Zeros(param *ir.Param, size int64, isUnset bool) (d *Data, err error) {
	d = &Data{Name: param.Name, Param: param, layout: bufferLayout(param.Data)}
	d.Extent = []int64{size / d.layout.size}
	component, shape := d.layout.arrayOf(d.Extent)
	if size%d.layout.size != 0 {
		component, shape = array.Byte, []int64{size}
	}
	if d.Array, err = array.New(component, shape...); err == nil && isUnset {
		err = d.markUnset()
	}
	return d, err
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
