package args

// This file reads what is passed by value, and sizes: numbers, vectors and structs.

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/workbench/array"
)

// Value stores what text spells, as a t, at the start of to.
func (s Scope) Value(to []byte, t *ir.DataType, text string) error {
	if digits, isBytes := strings.CutPrefix(text, "bytes:"); isBytes {
		bytes, err := hex.DecodeString(digits)
		if err != nil || int64(len(bytes)) != t.Size {
			return fmt.Errorf("%s takes %d hexadecimal digits", t.Name, 2*t.Size)
		}
		copy(to, bytes)
		return nil
	}
	items := splitList(text)
	if len(t.Fields) > 0 {
		return s.parseFields(to, t, items)
	}
	count := max(t.Length, 1)
	if len(items) != count && len(items) != 1 { // One value fills a vector, as in OpenCL C.
		return fmt.Errorf("%s takes %s, not %d", t.Name, words.Counted(count, "value"), len(items))
	}
	component := ScalarType(t)
	for i := range int64(count) {
		item := items[int(i)%len(items)]
		if t.Elem != nil {
			if err := s.Value(to[i*t.Elem.Size:], t.Elem, item); err != nil {
				return err
			}
			continue
		}
		bits, err := s.parseScalar(component, t.Scalar, item)
		if err != nil {
			return err
		}
		component.PutBits(to[i*component.Size:], bits)
	}
	return nil
}

// splitList splits a list at its own commas. It may have one pair of brackets around it.
func splitList(text string) []string {
	items := SplitAtCommas(text)
	if only := items[0]; len(items) == 1 && len(only) >= 2 {
		if ends := only[:1] + only[len(only)-1:]; ends == "{}" || ends == "()" {
			return SplitAtCommas(only[1 : len(only)-1])
		}
	}
	return items
}

// SplitAtCommas splits at the commas that are not in brackets.
func SplitAtCommas(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '{' || c == '(':
			depth++
		case c == '}' || c == ')':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}

// parseFields takes items such as "gain=2". One with no name goes on with the field before it: tint=1,0,0,1.
func (s Scope) parseFields(to []byte, t *ir.DataType, items []string) error {
	names := lists.Map(t.Fields, func(field ir.Field) string { return field.Name })
	values, current := make([][]string, len(names)), -1
	for _, item := range items {
		name, value, isNamed := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		if isNamed && !strings.ContainsAny(name, "{(") {
			current, item = slices.Index(names, name), value
			if current < 0 {
				return fmt.Errorf("%s has no field %q (%s)", t.Name, name, words.Choices(name, "fields", names))
			} else if values[current] != nil {
				return fmt.Errorf("field %q is given twice", name)
			}
		} else if current < 0 {
			return fmt.Errorf("the fields of %s are given by name", t.Name)
		}
		values[current] = append(values[current], item)
	}
	isUnion := t.Fields[len(t.Fields)-1].Offset == 0
	for i, field := range t.Fields {
		if values[i] == nil && !isUnion {
			return fmt.Errorf("field %q is missing", field.Name)
		} else if values[i] == nil {
			continue
		}
		if err := s.Value(to[field.Offset:], field.Type, strings.Join(values[i], ",")); err != nil {
			return fmt.Errorf("field %q: %w", field.Name, err)
		}
	}
	return nil
}

// parseScalar gives the bits of a number, or of another argument's size.
func (s Scope) parseScalar(t array.Type, typeName, text string) (uint64, error) {
	if bit := slices.Index([]string{"false", "true"}, text); bit >= 0 && t.Size == 1 { // as Go's bool has
		return uint64(bit), nil
	}
	if isReference(text) && s != nil {
		count, err := s.Count(text)
		if err != nil {
			return 0, err
		}
		text = strconv.FormatUint(count, 10)
	}
	return ParseNumber(t, typeName, text)
}

// ParseNumber gives the bits of a number that a user has written. One that would become infinite or zero does not fit.
func ParseNumber(t array.Type, typeName, text string) (uint64, error) {
	bits, err := parseRounded(t, typeName, text)
	digits, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(text), "p", "e"), "e")
	if err == nil && t.Kind == array.Float && bits<<(65-8*t.Size) == 0 && strings.ContainsAny(digits, "123456789") {
		return 0, fmt.Errorf("%s is too small for %s, which would make it 0", text, typeName)
	}
	return bits, err
}

// parseRounded lets a float that is too small round to zero, as those in the tail of a table's curve do.
func parseRounded(t array.Type, typeName, text string) (uint64, error) {
	switch t.Kind {
	case array.Record:
		return 0, errors.New("it has a type that cannot be written as text")
	case array.Float:
		return parseFloat(t, typeName, text)
	}
	digits, isNegative := strings.CutPrefix(text, "-")
	magnitude, err := ParseWhole(digits)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%s takes a whole number, not %q", typeName, text)
	}
	below, above := uint64(0), ^uint64(0)>>(64-8*t.Size)
	if t.Kind == array.Int {
		below, above = above/2+1, above/2
	}
	switch {
	case err == nil && isNegative && magnitude <= below:
		return -magnitude, nil
	case err == nil && !isNegative && magnitude <= above:
		return magnitude, nil
	}
	return 0, fmt.Errorf("%s is outside the range of %s, %d to %d", text, typeName, int64(-below), above)
}

// ParseWhole reads a decimal or hexadecimal number. A leading zero does not make it octal.
func ParseWhole(text string) (uint64, error) {
	text = strings.TrimPrefix(text, "+")
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		return strconv.ParseUint(digits, 16, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}

func parseFloat(t array.Type, typeName, text string) (uint64, error) {
	precision := max(32, 8*int(t.Size))
	x, err := strconv.ParseFloat(text, precision)
	if errors.Is(err, strconv.ErrSyntax) {
		x, err = strconv.ParseFloat(strings.TrimSuffix(text, "f"), precision)
	}
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, fmt.Errorf("%s takes a number, not %q", typeName, text)
	}
	var stored [8]byte
	t.PutBits(stored[:], t.FloatBits(x))
	if err != nil || math.IsInf(t.Float(stored[:]), 0) && !math.IsInf(x, 0) {
		return 0, fmt.Errorf("%s is too large for %s", text, typeName)
	}
	return t.FloatBits(x), nil
}

// isReference reports whether text has the form of src.width.
func isReference(text string) bool {
	return strings.IndexByte(text, '.') > 0 && !strings.ContainsRune("0123456789+-@", rune(text[0]))
}

// Count reads a whole number, or another argument's size.
func (s Scope) Count(text string) (uint64, error) {
	if !isReference(text) {
		count, err := ParseWhole(text)
		if err != nil {
			return 0, fmt.Errorf("%q is not a size", text)
		}
		return count, nil
	}
	name, property, _ := strings.Cut(text, ".")
	d, err := s(name)
	if err != nil {
		return 0, err
	}
	count, err := d.Property(property)
	return uint64(count), err
}

// LocalBytes reads local:BYTES.
func (s Scope) LocalBytes(text string) (int64, error) {
	form, size, _ := strings.Cut(text, ":")
	if !strings.EqualFold(form, "local") {
		return 0, errors.New("a local pointer takes only a size in bytes")
	}
	bytes, err := s.Count(size)
	if err == nil && (bytes == 0 || bytes > launch.MaxLocalBytes) {
		err = fmt.Errorf("local memory has from 1 to %d bytes", launch.MaxLocalBytes)
	}
	return int64(bytes), err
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
