package args

// This file makes buffers and images from the forms that need no file.

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/workbench/array"
)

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
		count++
		if t.Kind == array.Float {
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
