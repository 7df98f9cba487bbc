package array

// This file reads JSON: an array of rows, or one row on each line. A row is a number, an array or an object.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

func parseJSON(text string) (*Table, error) {
	text = unwrapped(text)
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	line, counted := 1, 0
	t, err := readJSONRows(decoder, strings.TrimSpace(text)[0] == '[', func() int {
		offset := int(decoder.InputOffset())
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		return line
	})
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("its JSON is cut short")
	case errors.As(err, new(*json.SyntaxError)):
		line += strings.Count(text[counted:decoder.InputOffset()], "\n")
		return nil, fmt.Errorf("it begins as JSON, but is not that from line %d on: %w", line, err)
	}
	return t, err
}

// unwrapped gives the array of an object such as {"data": [1, 2]}, on the same lines. Other text stays as it is.
func unwrapped(text string) string {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) == nil && len(object) == 1 {
		if value := string(slices.Collect(maps.Values(object))[0]); value[0] == '[' {
			return strings.Repeat("\n", strings.Count(text[:strings.Index(text, value)], "\n")) + value
		}
	}
	return text
}

// readJSONRows takes one row at a time, since the whole as a tree would take many times the memory.
func readJSONRows(decoder *json.Decoder, isArray bool, line func() int) (*Table, error) {
	if isArray {
		_, _ = decoder.Token() // It is the bracket.
	}
	t := &Table{}
	for decoder.More() {
		var row any
		if err := decoder.Decode(&row); err != nil {
			return nil, err
		}
		if err := t.addJSONRow(row, line()); err != nil {
			return nil, err
		}
	}
	if _, err := decoder.Token(); err != nil && (isArray || err != io.EOF) {
		return nil, err
	}
	if _, err := decoder.Token(); err != io.EOF {
		return nil, fmt.Errorf("line %d has more after the end of its array: put all the rows in one", line())
	}
	if len(t.Cells) == 0 {
		return nil, errNoNumbers
	}
	if isArray || len(t.Lines) > 1 {
		t.Shape = slices.Insert(t.Shape, 0, int64(len(t.Lines)))
	}
	if !t.IsKeyed {
		t.Headers = nil
	}
	return t, nil
}

func (t *Table) addJSONRow(row any, line int) error {
	titles, err := t.addJSON(row, "", nil)
	switch {
	case err != nil:
		return fmt.Errorf("row %d, on line %d, %w", len(t.Lines)+1, line, err)
	case t.Lines == nil:
		t.Columns, t.Headers = len(titles), []Header{{Line: line, Titles: titles}}
		t.Shape, err = jsonShape(row)
		if t.IsKeyed {
			err = nil // A struct's fields need not be alike.
		}
	case !slices.Equal(titles, t.Headers[0].Titles):
		err = fmt.Errorf("row %d, on line %d, differs from the first in its length or its keys", len(t.Lines)+1, line)
	}
	t.Lines = append(t.Lines, int32(line))
	return err
}

// addJSON adds a value's numbers to the cells, and their paths to titles.
func (t *Table) addJSON(value any, path string, titles []string) (_ []string, err error) {
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			titles, err = t.addJSON(value[i], fmt.Sprintf("%s[%d]", path, i), titles)
		}
		return titles, err
	case map[string]any:
		t.IsKeyed = true
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if titles, err = t.addJSON(value[key], strings.TrimPrefix(path+"."+key, "."), titles); err != nil {
				break
			}
		}
		return titles, err
	case nil:
		return nil, errors.New(`has null, which is not a number: write "nan" for a float that is missing`)
	}
	cell := tidyCell(fmt.Sprint(value))
	if !isNumber(cell) || strings.Contains(cell, ",") {
		return nil, fmt.Errorf("has %.40q, which is not a number", cell)
	}
	t.Cells = append(t.Cells, cell)
	return append(titles, path), nil
}

// jsonShape gives the lengths of nested arrays.
func jsonShape(value any) ([]int64, error) {
	items, isArray := value.([]any)
	if !isArray {
		return nil, nil
	}
	var inner []int64
	for i, item := range items {
		shape, err := jsonShape(item)
		if err != nil || i > 0 && !slices.Equal(shape, inner) {
			return nil, errors.New("its arrays differ in length")
		}
		inner = shape
	}
	return slices.Insert(inner, 0, int64(len(items))), nil
}
