package args

// This file makes buffers and images from numbers as text: tables in files, and lists in braces.

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

func (d *Data) holdsIntegers() bool {
	return !slices.ContainsFunc(d.slots(), func(s slot) bool { return s.Kind == array.Float })
}

// takeTable allocates the data, and fills it from the table of the file at path.
func (d *Data) takeTable(table *array.Table, path string) error {
	slots, err := d.columnSlots(table)
	if err != nil {
		return err
	}
	each := len(slots)
	d.Extent = []int64{int64(len(table.Cells) / each)}
	if len(table.Shape) > 1 && !table.IsKeyed {
		d.Extent = extentOf(table.Shape, 1, int64(each))
	} else if width := table.Columns / each; width > 1 && len(table.Lines) > 1 {
		d.Extent = []int64{int64(width), int64(len(table.Lines))}
	}
	if err := d.allocate(); err != nil {
		return err
	}
	typeNames := lists.Map(slots, slot.String)
	for i, cell := range table.Cells {
		s := slots[i%each]
		if s.Size == 0 {
			continue
		}
		bits, err := parseRounded(s.Type, typeNames[i%each], asWhole(cell, s.Type))
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, table.Lines[i/table.Columns], err)
		}
		s.PutBits(d.Bytes[int64(i/each)*d.layout.size+s.offset:], bits)
	}
	return nil
}

// columnSlots gives the slots that an element's cells fill, in turn.
func (d *Data) columnSlots(table *array.Table) ([]slot, error) {
	slots, t := d.slots(), d.Param.Data
	switch hasNames := t != nil && len(slots) > 1; {
	case table.IsKeyed && hasNames:
		return slotsByName(t, table.Headers[0].Titles)
	case table.IsKeyed && table.Columns > 1:
		return nil, fmt.Errorf("it has several keys, and %s takes only arrays of numbers", d.describe())
	case hasNames && (table.Columns > 1 || t.Fields != nil):
		if named, err := slotsByHeader(t, table); named != nil || err != nil {
			return named, err
		}
	}
	if table.Columns%len(slots) != 0 && (table.Columns > 1 || len(table.Cells)%len(slots) != 0) {
		return nil, fmt.Errorf("its rows have %s, but an element of %s has %d",
			words.Counted(table.Columns, "number"), d.describe(), len(slots))
	}
	return slots, nil
}

// slotsByHeader returns nil if the columns are to be taken in order. It looks upwards from the numbers for a row that
// names every field. Failing that, no header may disagree with the order, nor a title or comment that names a field.
func slotsByHeader(t *ir.DataType, table *array.Table) (_ []slot, failure error) {
	parts := partsOf(t)
	for _, h := range slices.Backward(table.Headers) {
		titles, isHeader := h.TitlesFor(table.Columns)
		namesAny := slices.ContainsFunc(findParts(parts, titles), func(i int) bool { return i >= 0 })
		var slots []slot
		var err error
		switch {
		case len(titles) == table.Columns && (isHeader && table.Columns > 1 || namesAny):
			if slots, err = slotsByName(t, titles); err == nil {
				return slots, nil
			}
			_, err = slotsByTitle(t, titles)
		case namesAny && !h.IsComment && len(h.Titles) > 1:
			err = fmt.Errorf("it has %s for %d columns", words.Counted(len(titles), "title"), table.Columns)
		}
		if err != nil {
			failure = fmt.Errorf("the header on line %d does not suit: %w: name the columns as the fields, "+
				"or remove the header to take them in order", h.Line, err)
		}
		if isHeader && namesAny { // so that no comment above outranks it
			break
		}
	}
	return nil, failure
}

// asWhole lets 3.0 and 1e3 stand for integers, as numpy.savetxt writes them.
func asWhole(cell string, t array.Type) string {
	if t.Kind != array.Float && strings.ContainsAny(cell, ".eE") {
		if x, err := strconv.ParseFloat(cell, 64); err == nil && x == math.Trunc(x) && math.Abs(x) < 1<<53 {
			return strconv.FormatInt(int64(x), 10)
		}
	}
	return cell
}

// Listed makes a buffer from its elements, {1,2,3}, or one of scalars from its rows, {{1,2},{3,4}}.
func (s Scope) Listed(param *ir.Param, text string) (*Data, error) {
	if param.Kind != ir.ParamBuffer || param.Data == nil {
		return nil, errors.New("only a pointer to a type with a size takes a list of elements")
	}
	items := splitList(text)
	if len(items) == 1 && items[0] == "" {
		return nil, errors.New("the list is empty")
	}
	d := &Data{Param: param, layout: bufferLayout(param.Data), Extent: []int64{int64(len(items))}}
	if d.layout.component.Kind != array.Record && d.layout.channels == 1 && strings.HasPrefix(items[0], "{") {
		rows, width := items, len(splitList(items[0]))
		items, d.Extent = nil, []int64{int64(width), int64(len(rows))}
		for i, row := range rows {
			items = append(items, splitList(row)...)
			if len(items) != (i+1)*width {
				return nil, fmt.Errorf("row %d is not as long as the first", i)
			}
		}
	}
	if err := d.allocate(); err != nil {
		return nil, err
	}
	for i, item := range items {
		if err := s.Value(d.Bytes[int64(i)*d.layout.size:], param.Data, item); err != nil {
			d.Free()
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
	}
	return d, nil
}
