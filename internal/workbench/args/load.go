package args

// This file makes buffers and images from files.

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

// dataFile is FILE[:SIZES][:FORMAT].
type dataFile struct {
	path   string
	extent []int64 // nil to take the file's
	layout layout  // zero to take the file's
}

func (s Scope) parseDataFile(param *ir.Param, text string) (f dataFile, err error) {
	f.path = text
	if _, err := os.Stat(text); err == nil {
		return f, nil // Its name may have colons.
	}
	lastPart := func() (string, bool) {
		colon := strings.LastIndexByte(f.path, ':')
		part := f.path[colon+1:]
		return part, colon > 0 && part != "" && !strings.ContainsAny(part, `/\.`)
	}
	if part, ok := lastPart(); ok && part[0] > '9' {
		if param.Kind != ir.ParamImage {
			return f, errors.New("only an image has a format")
		}
		if f.layout, err = parseImageFormat(part); err != nil {
			return f, err
		}
		f.path = strings.TrimSuffix(f.path, ":"+part)
	}
	if part, ok := lastPart(); ok {
		f.extent, err = s.parseExtent(part)
		f.path = strings.TrimSuffix(f.path, ":"+part)
	}
	return f, err
}

// Load reads a file. If there is a model, an image has its format and size unless the text says otherwise.
func (s Scope) Load(param *ir.Param, text string, model *Data) (*Data, error) {
	file, err := s.parseDataFile(param, text)
	if err != nil {
		return nil, err
	}
	format, err := array.FormatOf(file.path)
	if err != nil {
		return nil, err
	}
	if model != nil && file.layout.size == 0 && file.extent == nil && format != array.NPY {
		file.layout, file.extent = model.layout, model.Extent
	}
	d := &Data{Param: param, layout: file.layout}
	if param.Kind == ir.ParamBuffer {
		d.layout = bufferLayout(param.Data)
	}
	switch format {
	case array.NPY:
		err = s.loadNPY(d, file.path)
	case array.PNG, array.JPEG:
		err = s.loadPicture(d, file.path)
	case array.CSV:
		err = s.loadCSV(d, file.path)
	default:
		err = loadRaw(d, file)
	}
	if err == nil && file.extent != nil {
		err = d.reshape(file.extent)
	}
	if err == nil {
		err = d.checkImageExtent()
	}
	if err != nil && d.Array != nil {
		d.Free()
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (s Scope) loadNPY(d *Data, path string) (err error) {
	if d.Array, err = array.LoadNPY(path); err != nil {
		return err
	}
	if d.layout.size == 0 {
		return d.adoptImageLayout()
	}
	isVectorAsRecord := d.layout.channels > 1 && d.Type.Kind == array.Record // as PyOpenCL's vector types are
	if wanted := d.layout.component; wanted.Kind != array.Record && !isVectorAsRecord && !wanted.Matches(d.Type) {
		return fmt.Errorf("the array holds %s, but %s needs %s: save it with astype(numpy.%s)",
			d.Type, DeclaredType(d.Param), wanted, wanted)
	}
	d.Extent = d.extentOfShape()
	if axes := len(d.Shape); d.layout.channels == 3 && axes > 1 && d.Shape[axes-1] == 3 {
		s.warnf("%s has rows of 3, but an element of %s takes the room of 4: pad the rows, or use vload3", path, d.Param.TypeName)
	} else if d.Type.Kind == array.Record && d.Param.Data != nil && d.Type.Size != d.layout.size {
		s.warnf("%s has records of %d bytes, but an element of %s has %d: does its dtype need align=True?",
			path, d.Type.Size, d.Param.TypeName, d.layout.size)
	}
	return nil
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

// extentOfShape counts the array's axes in the parameter's elements, which may each take several of the array's.
func (d *Data) extentOfShape() []int64 {
	extent := reversed(d.Shape)
	if len(extent) > 0 {
		switch rowBytes := extent[0] * d.Type.Size; {
		case rowBytes == d.layout.size && extent[0] > 1 && len(extent) > 1:
			return extent[1:]
		case rowBytes%d.layout.size == 0:
			extent[0] = rowBytes / d.layout.size
			return extent
		}
	}
	return []int64{int64(len(d.Bytes)) / d.layout.size}
}

func (s Scope) loadPicture(d *Data, path string) error {
	picture, err := array.LoadPicture(path)
	if err != nil {
		return err
	}
	if d.layout.size == 0 {
		if d.layout, err = parseImageFormat(fmt.Sprint("rgba", picture.Depth)); err != nil {
			return err
		}
	}
	if !d.layout.holdsPicture() {
		return fmt.Errorf("a picture gives grey levels or RGBA as uchar, ushort or float, which does not suit %s: use a .npy file", d.describe())
	}
	if picture.Depth == 16 && d.layout.component.Size == 1 {
		s.warnf("%s has 16-bit samples, which are scaled down to 8 bits for %s", path, d.describe())
	}
	if d.Array, err = picture.Array(d.layout.component, int(d.layout.channels)); err != nil {
		return err
	}
	d.Extent = reversed(d.Shape[:2])
	return nil
}

func (l layout) holdsPicture() bool {
	return l.component.HoldsSamples() && (l.channels == 1 || l.channels == 3 || l.channels == 4)
}

// describe names the type of a buffer or the format of an image.
func (d *Data) describe() string {
	if d.Param.Kind == ir.ParamImage {
		return "an image of " + d.layout.format.String()
	}
	return d.Param.TypeName
}

func loadRaw(d *Data, file dataFile) (err error) {
	if d.Param.Kind == ir.ParamImage && (file.extent == nil || d.layout.size == 0) {
		return fmt.Errorf("a raw file does not say its size or format; write %s=@%s:WxH:FORMAT, such as :640x480:rgba8", d.Param.Name, file.path)
	}
	if d.Array, err = array.LoadRaw(file.path); err != nil {
		return err
	}
	d.Extent = []int64{int64(len(d.Bytes)) / d.layout.size}
	if int64(len(d.Bytes))%d.layout.size == 0 {
		d.Type, d.Shape = d.layout.arrayOf(d.Extent)
	}
	return nil
}

// reshape gives the data another extent with as many elements.
func (d *Data) reshape(extent []int64) error {
	left := int64(len(d.Bytes))
	for _, length := range extent {
		if left%length != 0 {
			left = 0
		}
		left /= length
	}
	if left != d.layout.size {
		return fmt.Errorf("its %d bytes are not %s elements of %s each",
			len(d.Bytes), words.Join(extent, " x "), words.Counted(int(d.layout.size), "byte"))
	}
	d.Extent = extent
	if d.Type.Kind != array.Record {
		d.Type, d.Shape = d.layout.arrayOf(extent)
	}
	return nil
}
