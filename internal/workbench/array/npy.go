package array

// The .npy format is read here and not by npyio, which refuses version 3, panics on a damaged header and decodes
// through the Go heap.

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	npyMagic       = "\x93NUMPY"
	maxHeaderBytes = 1 << 20
	maxAxes        = 64 // as in NumPy
	maxFields      = 1 << 20
)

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
	a.Fields, a.Descr = header.fields, header.descr
	for _, f := range append(header.fields, Field{Type: header.Type, isBigEndian: header.isBigEndian}) {
		for at := f.Offset; f.isBigEndian && at < wanted; at += header.Size {
			slices.Reverse(a.Bytes[at:][:f.Size])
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

// fromFortranOrder copies elements whose first axis varies fastest into a new array.
func (a *Array) fromFortranOrder(shape []int64, elementSize int64) (*Array, error) {
	result, err := New(a.Type, a.Shape...)
	if err != nil {
		return nil, err
	}
	result.Fields, result.Descr = a.Fields, a.Descr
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

// Descr spells the type as a .npy header does.
func (t Type) Descr() string {
	order := '<'
	if t.Size == 1 || t.Kind == Record {
		order = '|'
	}
	return fmt.Sprintf("'%c%c%d'", order, t.Kind, t.Size)
}

// WriteNPY writes the array as a .npy file.
func (a *Array) WriteNPY(w io.Writer) error {
	descr := cmp.Or(a.Descr, a.Type.Descr())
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
