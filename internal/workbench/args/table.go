package args

// This file makes buffers and images from numbers in text: CSV files, and lists in braces.

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

func (s Scope) loadCSV(d *Data, path string) error {
	if d.layout.size == 0 {
		return fmt.Errorf("a CSV file does not say its format; write %s=@%s:FORMAT, such as :r32f", d.Param.Name, path)
	}
	slots := d.slots()
	table, err := array.LoadCSV(path, !slices.ContainsFunc(slots, func(s slot) bool { return s.Kind == array.Float }))
	if err != nil {
		return err
	}
	for _, doubt := range table.Doubts {
		s.warnf("%s: %s", path, doubt)
	}
	if table.Columns%len(slots) != 0 && (table.Columns > 1 || len(table.Cells)%len(slots) != 0) {
		return fmt.Errorf("its rows have %s, but an element of %s has %d", words.Counted(table.Columns, "number"), d.describe(), len(slots))
	}
	if table.Columns == len(slots) {
		slots = inHeaderOrder(slots, partNames(d.Param.Data), table.Header)
	}
	d.Extent = []int64{int64(len(table.Cells) / len(slots))}
	if width := table.Columns / len(slots); width > 1 && len(table.Lines) > 1 {
		d.Extent = []int64{int64(width), int64(len(table.Lines))}
	}
	if err := d.allocate(); err != nil {
		return err
	}
	typeNames := make([]string, len(slots))
	for i, s := range slots {
		typeNames[i] = s.String()
	}
	for i, cell := range table.Cells {
		at := slots[i%len(slots)]
		bits, err := s.parseScalar(at.Type, typeNames[i%len(slots)], asWhole(cell, at.Type))
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, table.Lines[i/table.Columns], err)
		}
		at.PutBits(d.Bytes[int64(i/len(slots))*d.layout.size+at.offset:], bits)
	}
	return nil
}

// partNames lists a struct's fields or a short vector's components. t may be nil.
func partNames(t *ir.DataType) (names []string) {
	switch {
	case t == nil:
	case t.Fields != nil:
		for _, field := range t.Fields {
			names = append(names, field.Name)
		}
	case t.Length <= 4:
		names = []string{"x", "y", "z", "w"}[:t.Length]
	}
	return names
}

// inHeaderOrder reorders slots, if a header has just their names.
func inHeaderOrder(slots []slot, names, header []string) []slot {
	if len(names) != len(slots) || len(header) != len(slots) {
		return slots
	}
	ordered, taken := make([]slot, len(slots)), map[int]bool{}
	for column, title := range header {
		i := slices.Index(names, title)
		if i < 0 {
			i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, title) })
		}
		if i < 0 || taken[i] {
			return slots
		}
		ordered[column], taken[i] = slots[i], true
	}
	return ordered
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
			if items = append(items, splitList(row)...); len(items) != (i+1)*width {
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
