package args

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

// Writer returns what writes the data in a format, or says why the format cannot hold it.
func (d *Data) Writer(format array.Format) (func(io.Writer) error, error) {
	switch {
	case format == array.NPY:
		return d.WriteNPY, nil
	case format == array.CSV:
		return d.writeCSV, nil
	case format == array.JPEG:
		return nil, errors.New("kiln does not write JPEG pictures, which would change the values: use .png")
	case format == array.Raw:
		return func(w io.Writer) error {
			_, err := w.Write(d.Bytes)
			return err
		}, nil
	case !d.layout.holdsPicture():
		return nil, fmt.Errorf("a PNG holds grey levels or RGBA from uchar, ushort or float, not %s: save it as .npy", d.describe())
	case len(d.Extent) != 2 || len(d.Bytes) == 0:
		return nil, fmt.Errorf("a picture needs a width and a height, and %q has the size %s: give it as WxH, as in %s=zeros:640x480",
			d.Name, words.Join(d.Extent, "x"), d.Name)
	}
	return array.Raster{
		Bytes: d.Bytes, Type: d.layout.component,
		Width: int(d.Extent[0]), Height: int(d.Extent[1]), Channels: int(d.layout.channels),
	}.WritePNG, nil
}

// writeCSV puts a row of a two-dimensional buffer on each line, or an element of any other.
func (d *Data) writeCSV(w io.Writer) error {
	rowBytes, slots := d.layout.size, d.slots()
	if len(d.Extent) > 1 {
		rowBytes *= d.Extent[0]
	}
	for row := range slices.Chunk(d.whole(), int(rowBytes)) {
		var cells []string
		for element := range slices.Chunk(row, int(d.layout.size)) {
			for _, s := range slots {
				cell := s.Spell(element[s.offset:])
				if s.Kind == array.Float && strings.Trim(cell, "-0123456789") == "" {
					cell += ".0" // so that two columns cannot be taken for one with decimal commas
				}
				cells = append(cells, cell)
			}
		}
		if _, err := fmt.Fprintln(w, strings.Join(cells, ",")); err != nil {
			return err
		}
	}
	return nil
}
