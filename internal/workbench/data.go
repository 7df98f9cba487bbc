package workbench

// This file makes buffers and images from the forms that need no file.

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

// data is a buffer or an image.
type data struct {
	*array.Array
	name   string // of its variable or parameter
	param  *ir.Param
	layout layout
	extent []int64      // in elements or pixels, with the axis that varies fastest first
	unset  *alloc.Block // nil unless it starts with nothing written
}

// layout is how one element or pixel lies in memory.
type layout struct {
	component array.Type
	channels  int64         // the components that are used
	size      int64         // in bytes, with padding
	format    launch.Format // of an image
}

func bufferLayout(t *ir.DataType) layout {
	l := layout{component: ScalarType(t), channels: 1, size: elementSize(t)}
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

func (d *data) arg() launch.Arg {
	arg := launch.Arg{Bytes: d.Bytes, Slack: alloc.Slack}
	if d.unset != nil {
		arg.Unset = d.unset.Bytes
	}
	if d.param.Kind == ir.ParamImage {
		arg.Image = d.image()
	}
	return arg
}

func (d *data) allocate() (err error) {
	component, shape := d.layout.arrayOf(d.extent)
	d.Array, err = array.New(component, shape...)
	return err
}

func (d *data) free() {
	d.Free()
	d.unset.Free()
}

// whole is the contents without any part of an element that a raw file left at the end.
func (d *data) whole() []byte { return d.Bytes[:len(d.Bytes)-len(d.Bytes)%int(d.layout.size)] }

// markUnset makes the data count as never written. It frees the data if it fails.
func (d *data) markUnset() (err error) {
	if d.unset, err = alloc.Allocate(int64(len(d.Bytes))); err != nil {
		d.Free()
		return err
	}
	for i := range d.unset.Bytes {
		d.unset.Bytes[i] = 0xff
	}
	return nil
}

func (d *data) property(name string) (int64, error) {
	axes := []string{"width", "height", "depth"}
	switch axis := slices.Index(axes, name); {
	case name == "count":
		return int64(len(d.Bytes)) / d.layout.size, nil
	case axis < 0:
		return 0, fmt.Errorf("an argument has no size %q (%s)", name, words.Choices(name, "sizes", append(axes, "count")))
	case axis < len(d.extent):
		return d.extent[axis], nil
	}
	return 0, fmt.Errorf("%q has %s, so it has no %s", d.name, words.Counted(len(d.extent), "dimension"), name)
}

// parseData makes a buffer or image. It returns nil for a null pointer.
func (b *binding) parseData(param *ir.Param, name, text string) (*data, error) {
	if strings.EqualFold(text, "null") && param.Kind == ir.ParamBuffer {
		return nil, nil
	}
	if path, isFile := strings.CutPrefix(text, "@"); isFile && path == "" {
		return nil, errors.New("a file's name follows the @")
	} else if isFile {
		return b.loadData(param, path, nil)
	}
	if strings.HasPrefix(text, "{") {
		return b.listedData(param, text)
	}
	form, size, _ := strings.Cut(text, ":")
	form = strings.ToLower(form)
	if rest, seed, isSeeded := strings.Cut(size, ":seed="); isSeeded && form == "random" {
		number, err := parseWhole(seed)
		if size, name = rest, fmt.Sprint(number); err != nil {
			return nil, errors.New("a seed is a whole number, and comes last, as in random:1024:seed=7")
		}
	}
	if form != "zeros" && form != "random" && form != "iota" && form != "like" && form != "unset" {
		if format, _ := array.FormatOf(text); format != array.Raw || strings.HasSuffix(text, ".bin") {
			return nil, fmt.Errorf("a file's name follows an @; write %s", b.written(param, "@"+text))
		}
		return nil, fmt.Errorf("%s takes a file or a size; write %s", declaredType(param), b.advice(param))
	}
	d, err := b.allocateData(param, size, form == "like")
	if err != nil {
		return nil, fmt.Errorf("%w; write %s", err, b.example(param))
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

// allocateData makes zeros from SIZES[:FORMAT], or from NAME[:FORMAT] if isLike.
func (b *binding) allocateData(param *ir.Param, text string, isLike bool) (d *data, err error) {
	size, formatName, _ := strings.Cut(text, ":")
	d = &data{param: param, layout: bufferLayout(param.Data)}
	var model *data
	if !isLike {
		d.extent, err = b.parseExtent(size)
	} else if model, err = b.dataNamed(size); err == nil {
		d.extent = model.extent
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

// splitSizes splits 640,480 or 640x480.
func splitSizes(text string) []string {
	items := splitList(text)
	if _, err := parseWhole(text); err != nil && len(items) == 1 && strings.IndexAny(items[0], "0123456789") == 0 {
		return strings.Split(strings.ToLower(items[0]), "x")
	}
	return items
}

// parseExtent reads N, WxH or WxHxD.
func (b *binding) parseExtent(text string) ([]int64, error) {
	var extent []int64
	for _, item := range splitSizes(text) {
		length, err := b.parseCount(item)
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

// slot is where an element keeps a number.
type slot struct {
	offset int64
	array.Type
}

// slots lists the numbers of one element. What has no type is bytes.
func (d *data) slots() []slot {
	var slots []slot
	if d.param.Data != nil {
		slots = appendSlots(nil, d.param.Data, 0)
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
func (d *data) fill(next func(array.Type) uint64) {
	slots := d.slots()
	for element := range slices.Chunk(d.Bytes, int(d.layout.size)) {
		for _, s := range slots {
			s.PutBits(element[s.offset:], next(s.Type))
		}
	}
}

func appendSlots(slots []slot, t *ir.DataType, offset int64) []slot {
	for _, field := range t.Fields {
		slots = appendSlots(slots, field.Type, offset+field.Offset)
	}
	component := ScalarType(t)
	for i := range int64(t.Length) {
		if t.Elem != nil {
			slots = appendSlots(slots, t.Elem, offset+i*t.Elem.Size)
		} else if component.Kind != array.Record {
			slots = append(slots, slot{offset + i*component.Size, component})
		}
	}
	return slots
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
