package array

// The .npy format is read here and not by npyio, which refuses version 3, panics on a damaged header and decodes
// through the Go heap.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

const (
	npyMagic       = "\x93NUMPY"
	maxHeaderBytes = 1 << 20
	maxAxes        = 64 // as in NumPy
)

// dtype is what a .npy header says about the elements.
type dtype struct {
	Type
	isBigEndian bool
	isComplex   bool // each element is two of Type
	fields      string
}

type npyHeader struct {
	dtype
	shape     []int64
	isFortran bool
	length    int64 // of everything before the data
}

// ReadNPY reads a .npy file of the given size, in any version, byte order and axis order.
// Booleans become bytes, and complex numbers gain a last axis of 2.
func ReadNPY(r io.Reader, size int64) (*Array, error) {
	header, err := readNPYHeader(r)
	if err != nil {
		return nil, err
	}
	shape, elementSize := header.shape, header.Size
	if header.isComplex {
		shape, elementSize = append(slices.Clone(shape), 2), 2*header.Size
	}
	wanted, err := byteSize(header.Type, shape)
	if err != nil {
		return nil, err
	}
	if held := size - header.length; held < wanted {
		return nil, fmt.Errorf("it is cut short: %s with shape %s takes %d bytes, and it holds %d",
			header.Type, FormatShape(shape), wanted, held)
	}
	a, err := readElements(r, header.Type, shape...)
	if err != nil {
		return nil, err
	}
	a.fields = header.fields
	if header.isBigEndian {
		for element := range slices.Chunk(a.Bytes, int(a.Type.Size)) {
			slices.Reverse(element)
		}
	}
	if header.isFortran && len(header.shape) > 1 {
		defer a.Free()
		return a.fromFortranOrder(header.shape, elementSize)
	}
	return a, nil
}

func readElements(r io.Reader, t Type, shape ...int64) (*Array, error) {
	a, err := New(t, shape...)
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(r, a.Bytes); err != nil {
		a.Free()
		return nil, err
	}
	return a, nil
}

func readNPYHeader(r io.Reader) (npyHeader, error) {
	start := make([]byte, len(npyMagic)+2)
	if n, _ := io.ReadFull(r, start); n < len(start) || !strings.HasPrefix(string(start), npyMagic) {
		return npyHeader{}, wrongFormat(start[:n], "a .npy file")
	}
	major, lengthBytes := start[len(npyMagic)], 4
	switch major {
	case 1:
		lengthBytes = 2
	case 2, 3:
	default:
		return npyHeader{}, fmt.Errorf("it has version %d of the .npy format; kiln reads versions 1 to 3", major)
	}
	var field [4]byte
	_, err := io.ReadFull(r, field[:lengthBytes])
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxHeaderBytes {
		return npyHeader{}, fmt.Errorf("its header of %d bytes is over the limit of %d", length, maxHeaderBytes)
	}
	text := make([]byte, length)
	if err == nil {
		_, err = io.ReadFull(r, text)
	}
	if err != nil {
		return npyHeader{}, errors.New("it is cut short within its header")
	}
	header, err := parseNPYHeader(string(text))
	header.length = int64(len(start) + lengthBytes + len(text))
	return header, err
}

func parseNPYHeader(text string) (header npyHeader, err error) {
	dictionary, _, err := parseLiteral(text, 0)
	order := dictionary.lookup("fortran_order").text
	if err != nil || dictionary.opener != '{' || order != "True" && order != "False" {
		return header, errBadHeader
	}
	header.isFortran = order == "True"
	if header.shape, err = dictionary.lookup("shape").shape(); err != nil {
		return header, err
	}
	header.dtype, err = parseDtype(dictionary.lookup("descr"))
	return header, err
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
		describeCode(code[0]), descr.text)
}

func describeCode(letter byte) string {
	switch letter {
	case 'O':
		return "Python objects"
	case 'U':
		return "text"
	case 'M', 'm':
		return "dates or times"
	case 'f', 'c':
		return "extended-precision numbers"
	}
	return "an unknown type"
}

// parseFields reads a record's (name, dtype) or (name, dtype, shape) tuples. NumPy lists padding as a field.
func parseFields(list literal) (dtype, error) {
	record := dtype{Type: Type{Kind: Record}, fields: list.text}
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
		if d.isBigEndian {
			return dtype{}, fmt.Errorf("its field %q is big-endian: convert it with a.astype(a.dtype.newbyteorder('<'))",
				field.items[0].text)
		}
		if d.isComplex {
			shape = append(shape, 2)
		}
		size, err := byteSize(d.Type, shape)
		if err != nil {
			return dtype{}, err
		}
		record.Size += size
	}
	if record.Size == 0 {
		return dtype{}, errors.New("its records have no bytes")
	}
	return record, nil
}

// fromFortranOrder copies elements whose first axis varies fastest into a new array.
func (a *Array) fromFortranOrder(shape []int64, elementSize int64) (*Array, error) {
	result, err := New(a.Type, a.Shape...)
	if err != nil {
		return nil, err
	}
	result.fields = a.fields
	strides := make([]int64, len(shape))
	for axis, stride := len(shape)-1, elementSize; axis >= 0; axis-- {
		strides[axis], stride = stride, stride*shape[axis]
	}
	index, to := make([]int64, len(shape)), int64(0)
	for element := range slices.Chunk(a.Bytes, int(elementSize)) {
		copy(result.Bytes[to:], element)
		for axis := range shape {
			index[axis]++
			to += strides[axis]
			if index[axis] < shape[axis] {
				break
			}
			index[axis], to = 0, to-shape[axis]*strides[axis]
		}
	}
	return result, nil
}

// WriteNPY writes the array as a .npy file.
func (a *Array) WriteNPY(w io.Writer) error {
	descr := a.fields
	if descr == "" {
		order := '<'
		if a.Type.Size == 1 || a.Type.Kind == Record {
			order = '|'
		}
		descr = fmt.Sprintf("'%c%c%d'", order, a.Type.Kind, a.Type.Size)
	}
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }", descr, FormatShape(a.Shape))
	major, lengthBytes := byte(1), 2
	if len(text) > 60000 || strings.ContainsFunc(text, func(r rune) bool { return r > 127 }) {
		major, lengthBytes = 3, 4
		text = strings.ToValidUTF8(text, "_") // Earlier versions hold field names in Latin-1.
	}
	header := append([]byte(npyMagic), major, 0)
	text += strings.Repeat(" ", -(len(header)+lengthBytes+len(text)+1)&63) + "\n" // The data starts at a multiple of 64.
	header = append(header, binary.LittleEndian.AppendUint32(nil, uint32(len(text)))[:lengthBytes]...)
	if _, err := w.Write(append(header, text...)); err != nil {
		return err
	}
	_, err := w.Write(a.Bytes)
	return err
}
