package args

// This file makes buffers and images from files.

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

// SplitFile takes FILE[:SIZES][:FORMAT] apart.
func SplitFile(text string) (path, sizes, format string) {
	if _, err := os.Stat(text); err == nil {
		return text, "", "" // Its name may have colons.
	}
	cutLast := func(isWanted func(first byte) bool) string {
		colon := strings.LastIndexByte(text, ':')
		part := text[colon+1:]
		if colon <= 0 || part == "" || strings.ContainsAny(part, `/\.`) || !isWanted(part[0]) {
			return ""
		}
		text = text[:colon]
		return part
	}
	format = cutLast(func(first byte) bool { return first > '9' })
	sizes = cutLast(func(byte) bool { return true })
	return text, sizes, format
}

// Load reads FILE[:SIZES][:FORMAT]. If there is a model, an image has its format and size unless the text has others.
func (s Scope) Load(param *ir.Param, text string, model *Data) (_ *Data, err error) {
	path, sizes, imageFormat := SplitFile(text)
	format, err := array.FormatOf(path)
	if err != nil {
		return nil, err
	}
	d := &Data{Param: param}
	var extent []int64
	switch {
	case param.Kind != ir.ParamImage && imageFormat != "":
		err = errors.New("only an image has a format")
	case param.Kind != ir.ParamImage:
		d.layout = bufferLayout(param.Data)
	case imageFormat != "":
		d.layout, err = parseImageFormat(imageFormat)
	case model != nil && sizes == "" && format != array.NPY:
		d.layout, extent = model.layout, model.Extent
	}
	if err == nil && sizes != "" {
		extent, err = s.parseExtent(sizes)
	}
	if err == nil {
		err = d.load(path, format, extent != nil)
	}
	if err == nil && extent != nil {
		err = d.reshape(extent)
	}
	if err == nil {
		err = d.checkImageExtent()
	}
	if err == nil {
		return d, nil
	} else if d.Array != nil {
		d.Free()
	}
	return nil, err
}

func (d *Data) load(path string, format array.Format, hasExtent bool) (err error) {
	switch format {
	case array.NPY:
		if d.Array, err = array.LoadNPY(path); err != nil {
			return err
		}
		return d.fitArray()
	case array.PNG, array.JPEG:
		return d.loadPicture(path)
	case array.CSV, array.TSV:
		if d.layout.size == 0 {
			return fmt.Errorf("a CSV file does not say its format; write %s=@%s:FORMAT, such as :r32f", d.Param.Name, path)
		}
		table, err := array.LoadTable(path, d.holdsIntegers())
		if err != nil {
			return err
		}
		return d.takeTable(table, path)
	}
	if d.Array, err = array.LoadRaw(path); err != nil {
		return err
	}
	if format != array.Raw && d.layout.size > 0 && !d.holdsBytes() {
		if isEncoded, err := d.decode(path, format != array.Other && !array.IsBinary(d.Bytes)); isEncoded {
			return err
		}
	}
	if d.Param.Kind == ir.ParamImage && (!hasExtent || d.layout.size == 0) {
		return fmt.Errorf("a raw file does not say its size or format; write %s=@%s:WxH:FORMAT, such as :640x480:rgba8",
			d.Param.Name, path)
	}
	d.Extent = []int64{d.Len()}
	if len(d.whole()) == len(d.Bytes) {
		d.Type, d.Shape = d.layout.arrayOf(d.Extent)
	}
	return nil
}

// holdsBytes reports whether an element is made of single bytes, so that any file could be meant as it is.
func (d *Data) holdsBytes() bool {
	return !slices.ContainsFunc(d.slots(), func(s slot) bool { return s.Size > 1 })
}

// decode replaces the bytes of a file with its numbers, unless it has them raw.
func (d *Data) decode(path string, isText bool) (isEncoded bool, err error) {
	switch name := array.Recognise(d.Bytes); {
	case array.IsNPY(d.Bytes):
		var a *array.Array
		if a, err = array.ReadNPY(bytes.NewReader(d.Bytes), int64(len(d.Bytes))); err == nil {
			d.replace(a)
			return true, d.fitArray()
		}
	case isText || array.IsNumericText(d.Bytes):
		var table *array.Table
		if table, err = array.ParseText(d.Bytes, d.holdsIntegers()); err == nil {
			d.replace(nil)
			d.textFormat = array.Text
			if table.Shape != nil {
				d.textFormat = array.JSON
			}
			return true, d.takeTable(table, path)
		}
	case name != "":
		err = fmt.Errorf("it is %s", name)
	default:
		return false, nil
	}
	return true, fmt.Errorf("cannot read %s: %w (a file named .bin gives its bytes as they are)", path, err)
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
