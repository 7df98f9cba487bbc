// Package codebuilder imports the variables file of Intel's Code Builder.
package codebuilder

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/kiln/kiln/internal/source"
)

// The limits on a variables file.
const (
	MaxBytes = 4 << 20
	maxDepth = 64
)

// Variables is what a file describes.
type Variables struct {
	Buffers []Buffer
	Skipped []string // the entries that are not buffers, such as `image "plane"`
}

// Buffer is one BufferDetails entry. Its AccessQualifier is not kept, since it says READ_ONLY even of outputs.
type Buffer struct {
	Name, Source               string
	Line                       int
	Count, ElementSize         int64 // ElementSize is 0 for a type that only the kernel knows
	IsOutput, IsZero, IsRandom bool
}

// element is any XML element. Its name and those of its children are matched in any letter case.
type element struct {
	name, text string
	line       int
	children   []*element
}

func (e *element) field(name string) string {
	for _, c := range e.children {
		if strings.EqualFold(c.name, name) {
			return strings.TrimSpace(c.text)
		}
	}
	return ""
}

// Parse reads a variables file, which has several top-level elements.
func Parse(name string, raw []byte) (*Variables, error) {
	if len(raw) > MaxBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a variables file", name, MaxBytes>>20)
	}
	root, err := parseElements(source.NewFile(name, raw).Text)
	if syntaxError, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: this is not well-formed XML: %s", name, syntaxError.Line, syntaxError.Msg)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	v := &Variables{}
	isKnown, err := v.collect(root)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	} else if !isKnown {
		return nil, fmt.Errorf("%s is not Code Builder's variables file: it has no <KernelBuilderBuffers>", name)
	}
	return v, nil
}

func parseElements(text string) (*element, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = readCharset
	open := []*element{{}}
	var characters []byte
	for {
		token, err := decoder.Token()
		if err == io.EOF {
			return open[0], nil
		} else if err != nil {
			return nil, err
		}
		switch top := open[len(open)-1]; t := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth {
				return nil, fmt.Errorf("its elements are nested more than %d deep", maxDepth)
			}
			e := &element{name: t.Name.Local}
			e.line, _ = decoder.InputPos()
			top.children, open, characters = append(top.children, e), append(open, e), characters[:0]
		case xml.CharData:
			characters = append(characters, t...)
		case xml.EndElement:
			top.text, open, characters = string(characters), open[:len(open)-1], characters[:0]
		}
	}
}

// readCharset obeys the encoding that a file declares. A byte-order mark has been obeyed already.
func readCharset(name string, r io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(name), "utf") {
		return r, nil
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(r), nil
}

// collect finds the lists of variables at any depth, since people wrap them in one element to please other tools.
func (v *Variables) collect(e *element) (isKnown bool, err error) {
	kind, isList := strings.CutPrefix(strings.ToLower(e.name), "kernelbuilder")
	isList = isList && slices.Contains([]string{"buffers", "images", "samplers"}, kind)
	for _, c := range e.children {
		switch {
		case !isList:
			var found bool
			found, err = v.collect(c)
			isKnown = isKnown || found
		case kind == "buffers":
			err = v.addBuffer(c)
		default:
			v.Skipped = append(v.Skipped, fmt.Sprintf("%s %q (line %d)", strings.TrimSuffix(kind, "s"), c.field("Name"), c.line))
		}
		if err != nil {
			return false, err
		}
	}
	return isKnown || isList, nil
}

func (v *Variables) addBuffer(e *element) (err error) {
	b := Buffer{Name: e.field("Name"), Source: e.field("Source"), Line: e.line, ElementSize: sizeOf(e.field("DataType"))}
	if b.Name == "" {
		return fmt.Errorf("%d: this buffer has no <Name>", e.line)
	}
	size := e.field("BufferSize")
	if b.Count, err = strconv.ParseInt(size, 10, 40); err != nil || b.Count < 1 {
		return fmt.Errorf("%d: buffer %q: <BufferSize> is a count of elements in plain digits, not %q", e.line, b.Name, size)
	}
	for i, name := range [...]string{"I_O_Mode", "InitByZero", "InitByRandom"} {
		switch value := e.field(name); strings.ToLower(value) {
		case "1", "true":
			*[...]*bool{&b.IsOutput, &b.IsZero, &b.IsRandom}[i] = true
		case "", "0", "false":
		default:
			return fmt.Errorf("%d: buffer %q: <%s> is 0, 1, false or true, not %q", e.line, b.Name, name, value)
		}
	}
	v.Buffers = append(v.Buffers, b)
	return nil
}

// sizeOf gives the bytes in a scalar or vector type, or 0 for any other name.
func sizeOf(typeName string) int64 {
	typeName = strings.TrimPrefix(strings.ToLower(typeName), "cl_")
	scalar := strings.TrimRight(typeName, "0123456789")
	width := map[string]int64{"": 1, "2": 2, "3": 4, "4": 4, "8": 8, "16": 16}[typeName[len(scalar):]]
	scalar = strings.TrimPrefix(strings.TrimPrefix(scalar, "unsigned "), "u")
	return width * map[string]int64{"char": 1, "short": 2, "half": 2, "int": 4, "float": 4, "long": 8, "double": 8}[scalar]
}
