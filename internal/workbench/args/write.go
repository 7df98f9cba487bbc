package args

// This file writes buffers and images.

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/workbench/array"
)

// Writer returns what writes the data in the format of a file's name, or says why that format cannot hold it.
func (d *Data) Writer(format array.Format, messages io.Writer) (func(io.Writer) error, error) {
	if format == array.Other && d.textFormat != array.Other {
		format = d.textFormat // so that a file that is changed in place stays text
	}
	rows := func(style rowStyle) func(io.Writer) error {
		return func(w io.Writer) error { return d.writeRows(w, style) }
	}
	switch {
	case format == array.NPY:
		return d.WriteNPY, nil
	case format == array.PNG:
		return func(w io.Writer) error { return d.writePNG(w, messages) }, d.checkIsPicture()
	case format == array.JPEG:
		return nil, errors.New("kiln does not write JPEG pictures, which would change the values: use .png")
	case format == array.CSV:
		return rows(rowStyle{cell: ",", row: "\n", end: "\n"}), nil
	case format == array.TSV:
		return rows(rowStyle{cell: "\t", row: "\n", end: "\n"}), nil
	case format == array.Text && !d.holdsBytes():
		return rows(rowStyle{cell: " ", row: "\n", end: "\n"}), nil
	case format == array.JSON && !d.holdsBytes() && len(d.Extent) == 1 && len(d.slots()) == 1:
		return rows(rowStyle{start: "[", row: ", ", end: "]\n", isJSON: true}), nil
	case format == array.JSON && !d.holdsBytes():
		return rows(rowStyle{start: "[[", cell: ", ", row: "],\n [", end: "]]\n", isJSON: true}), nil
	}
	return func(w io.Writer) error {
		_, err := w.Write(d.Bytes)
		return err
	}, nil
}

// rowStyle is what stands before a table, between its cells and its rows, and after it.
type rowStyle struct {
	start, cell, row, end string
	isJSON                bool
}

// writeRows makes a row of each element, unless the data has rows of its own. w keeps its first error.
func (d *Data) writeRows(w io.Writer, style rowStyle) error {
	rowBytes, slots, before := d.layout.size, d.slots(), ""
	if len(d.Extent) > 1 {
		rowBytes *= max(d.Extent[0], 1)
	}
	_, _ = io.WriteString(w, style.start)
	for row := range slices.Chunk(d.whole(), int(rowBytes)) {
		var cells []string
		for element := range slices.Chunk(row, int(d.layout.size)) {
			for _, s := range slots {
				cells = append(cells, style.spell(s.Type, element[s.offset:]))
			}
		}
		_, _ = io.WriteString(w, before+strings.Join(cells, style.cell))
		before = style.row
	}
	_, err := io.WriteString(w, style.end)
	return err
}

func (style rowStyle) spell(t array.Type, from []byte) string {
	switch text := t.Spell(from); {
	case t.Kind == array.Float && strings.Trim(text, "-0123456789") == "":
		return text + ".0" // so that two columns cannot be taken for one with decimal commas
	case style.isJSON && strings.ContainsAny(text, "NI"):
		return `"` + text + `"` // JSON has no NaN or infinity.
	default:
		return text
	}
}
