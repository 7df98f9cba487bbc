package array

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// This file reads the types of elements in a .npy header.

// dtype is what a .npy header says about the elements.
type dtype struct {
	Type
	isBigEndian bool
	isComplex   bool // each element is two of Type
	fields      []Field
	descr       string
}

// parseDtype reads a code such as '<f4', or a list of fields.
func parseDtype(descr literal) (dtype, error) {
	if descr.opener == '[' {
		return parseFields(descr)
	}
	code := strings.TrimLeft(descr.text, "<>|=")
	if !descr.isString() || code == "" {
		return dtype{}, errBadHeader
	}
	size, _ := strconv.ParseInt(code[1:], 10, 32)
	d := dtype{Type: Type{Kind(code[0]), size}, isBigEndian: descr.text[0] == '>' && size > 1}
	switch code {
	case "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8":
		return d, nil
	case "b1":
		return dtype{Type: Byte}, nil
	case "c8", "c16":
		d.Type, d.isComplex = Type{Float, size / 2}, true
		return d, nil
	}
	if (code[0] == 'V' || code[0] == 'S') && size > 0 {
		return dtype{Type: Type{Record, size}}, nil
	}
	return dtype{}, fmt.Errorf("it holds %s (dtype %q), which no kernel can take: convert it with astype",
		cmp.Or(unusableTypes[code[0]], "an unknown type"), descr.text)
}

// unusableTypes goes by the letter of a code.
var unusableTypes = map[byte]string{
	'O': "Python objects", 'U': "text", 'M': "dates or times", 'm': "dates or times",
	'f': "extended-precision numbers", 'c': "extended-precision numbers",
}

var bigEndianCode = regexp.MustCompile(`>([a-zA-Z]\d+['"])`)

// parseFields reads a record's (name, dtype) or (name, dtype, shape) tuples. Padding is a field with no name.
func parseFields(list literal) (dtype, error) {
	record := dtype{Type: Type{Kind: Record}, descr: bigEndianCode.ReplaceAllString(list.text, "<$1")}
	for _, field := range list.items {
		if len(field.items) < 2 {
			return dtype{}, errBadHeader
		}
		d, err := parseDtype(field.items[1])
		var shape []int64
		if err == nil && len(field.items) > 2 {
			shape, err = field.items[2].shape()
		}
		if err != nil {
			return dtype{}, err
		}
		if d.isComplex {
			shape = append(shape, 2)
		}
		size, err := byteSize(d.Type, shape)
		if err != nil {
			return dtype{}, err
		}
		name := field.items[0]
		if len(name.items) == 2 { // (title, name)
			name = name.items[1]
		}
		if name.text != "" {
			if err := record.addField(name.text, d, size); err != nil {
				return dtype{}, err
			}
		}
		record.Size += size
	}
	if record.Size == 0 {
		return dtype{}, errors.New("its records have no bytes")
	}
	return record, nil
}

// addField lists the numbers of a field that follows those so far, and fills size bytes with elements of a type.
func (record *dtype) addField(name string, element dtype, size int64) error {
	parts := element.fields
	if parts == nil {
		if element.Kind == Record {
			element.Size = 1
		}
		parts = []Field{{Type: element.Type, isBigEndian: element.isBigEndian}}
	}
	count := size / element.Size
	if int64(len(record.fields))+count*int64(len(parts)) > maxFields {
		return fmt.Errorf("its records are over the limit of %d numbers: save their bytes, with view(numpy.uint8)", maxFields)
	}
	for i := range count {
		path := name
		if count > 1 {
			path = fmt.Sprintf("%s[%d]", name, i)
		}
		for _, part := range parts {
			part.Name, part.Offset = strings.TrimSuffix(path+"."+part.Name, "."), record.Size+i*element.Size+part.Offset
			record.fields = append(record.fields, part)
		}
	}
	return nil
}
