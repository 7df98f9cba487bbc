package ir

// The text form is lines of words. Apart from names and operands, a word is an attribute: "key=value" or a bare
// flag. Each record's attributes are listed once, in text_records.go, through a coder that either writes or reads
// them, so the two directions cannot drift apart. An attribute that is zero is left out.

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// coder writes or reads the text form.
type coder struct {
	reading bool
	words   []string // of the current line: those written so far, or those not yet read

	out []byte // when writing

	lines []string // when reading
	next  int      // the index of the line after the current one
	err   error

	files   symbols[source.File]
	objects symbols[Object]
	sites   symbols[Site]
	formats symbols[Format]
	types   symbols[DataType]
	funcs   symbols[Func]
}

func newCoder() *coder {
	c := &coder{}
	c.files = symbols[source.File]{keyword: "file", hint: func(*source.File) string { return "f" }, record: c.file}
	c.objects = symbols[Object]{keyword: "object", hint: func(o *Object) string { return o.Name }, record: c.object}
	c.sites = symbols[Site]{keyword: "site", hint: func(*Site) string { return "s" }, record: c.site}
	c.formats = symbols[Format]{keyword: "format", hint: func(*Format) string { return "fmt" }, record: c.format}
	c.types = symbols[DataType]{keyword: "type", hint: func(t *DataType) string { return t.Name }, record: c.dataType}
	c.funcs = symbols[Func]{keyword: "func", hint: func(f *Func) string { return f.Name }, record: c.signature}
	return c
}

func (c *coder) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("line %d: %s", c.next, fmt.Sprintf(format, args...))
	}
}

// symbols names the records of one type that others point to.
type symbols[T any] struct {
	keyword string
	hint    func(*T) string
	record  func(symbol string, x *T)

	list    []*T // in order of first mention
	names   map[*T]string
	named   map[string]*T
	repeats map[string]int
	written int         // how many of list
	defined map[*T]bool // when reading
}

func (s *symbols[T]) add(name string, x *T) {
	if s.names == nil {
		s.names, s.named, s.repeats, s.defined = map[*T]string{}, map[string]*T{}, map[string]int{}, map[*T]bool{}
	}
	s.list, s.names[x], s.named[name] = append(s.list, x), name, x
}

func (s *symbols[T]) nameOf(x *T) string {
	if s.names[x] == "" {
		base := strings.Map(wordCharacter, s.hint(x))
		if base == "" {
			base = "_"
		}
		name := base
		if s.named[base] != nil {
			s.repeats[base]++
			name += "." + strconv.Itoa(s.repeats[base])
		}
		s.add(name, x)
	}
	return s.names[x]
}

func wordCharacter(r rune) rune {
	if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
		return r
	}
	return '_'
}

func (s *symbols[T]) find(name string) *T {
	if s.named[name] == nil {
		s.add(name, new(T))
	}
	return s.named[name]
}

// attribute writes or reads *field as a word that starts with prefix.
func attribute[T any](c *coder, prefix string, field *T, isZero bool, show func(T) string,
	read func(string) (T, error)) {
	if !c.reading {
		if !isZero {
			c.words = append(c.words, prefix+show(*field))
		}
		return
	}
	if i := slices.IndexFunc(c.words, func(word string) bool { return strings.HasPrefix(word, prefix) }); i >= 0 {
		var err error
		if *field, err = read(c.words[i][len(prefix):]); err != nil {
			c.fail("cannot read %s", c.words[i])
		}
		c.words = slices.Delete(c.words, i, i+1)
	}
}

func (c *coder) flag(word string, field *bool) {
	if !c.reading && *field {
		c.words = append(c.words, word)
	} else if i := slices.Index(c.words, word); c.reading && i >= 0 {
		*field, c.words = true, slices.Delete(c.words, i, i+1)
	}
}

type integer interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~int32 | ~int64 | ~int
}

func showInteger[T integer](n T) string { return strconv.FormatInt(int64(n), 10) }

func readInteger[T integer](text string) (T, error) {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		var bits uint64
		bits, err = strconv.ParseUint(text, 0, 64)
		n = int64(bits)
	}
	if int64(T(n)) != n {
		err = strconv.ErrRange
	}
	return T(n), err
}

func number[T integer](c *coder, prefix string, field *T) {
	attribute(c, prefix, field, *field == 0, showInteger, readInteger)
}

// choice is an attribute that is one of names, which spell the numbers from zero on.
func choice[T integer](c *coder, prefix string, field *T, isZero bool, names []string) {
	attribute(c, prefix, field, isZero, func(n T) string { return nameIn(names, n) }, readNameIn[T](names))
}

func nameIn[T integer](names []string, n T) string {
	if int(n) < len(names) {
		return names[n]
	}
	return showInteger(n)
}

func readNameIn[T integer](names []string) func(string) (T, error) {
	return func(text string) (T, error) {
		if i := slices.Index(names, text); i >= 0 {
			return T(i), nil
		}
		return 0, strconv.ErrSyntax
	}
}

// several is an attribute that is a list in brackets.
func several[T any](c *coder, prefix string, field *[]T, show func(T) string, read func(string) (T, error)) {
	attribute(c, prefix, field, len(*field) == 0, func(list []T) string {
		words := make([]string, len(list))
		for i, x := range list {
			words[i] = show(x)
		}
		return "[" + strings.Join(words, " ") + "]"
	}, func(text string) (list []T, err error) {
		for word := range strings.FieldsSeq(strings.Trim(text, "[]")) {
			x, err := read(word)
			if err != nil {
				return nil, err
			}
			list = append(list, x)
		}
		return list, nil
	})
}

func reference[T any](c *coder, prefix string, field **T, table *symbols[T]) {
	attribute(c, prefix, field, *field == nil, table.nameOf,
		func(name string) (*T, error) { return table.find(name), nil })
}

func (c *coder) text(prefix string, field *string) {
	attribute(c, prefix, field, *field == "", strconv.Quote, strconv.Unquote)
}

// name is left out when it is the record's symbol.
func (c *coder) name(symbol string, field *string) {
	if c.reading {
		*field = symbol
	}
	attribute(c, "name=", field, *field == symbol, strconv.Quote, strconv.Unquote)
}

func (c *coder) bytes(prefix string, field *[]byte) {
	attribute(c, prefix, field, len(*field) == 0, hex.EncodeToString, hex.DecodeString)
}

// position is at=FILE:LINE:COLUMN.
func (c *coder) position(field *source.Pos) {
	attribute(c, "at=", field, !field.IsKnown(), func(p source.Pos) string {
		return c.files.nameOf(p.Plain().File) + ":" + showInteger(p.Line) + ":" + showInteger(p.Column)
	}, func(text string) (p source.Pos, err error) {
		file, place, _ := strings.Cut(text, ":")
		p.File = c.files.find(file)
		_, err = fmt.Sscanf(place, "%d:%d", &p.Line, &p.Column)
		return p, err
	})
}

// parts ends a record's own line, and gives each element of *field a line that starts with keyword.
func parts[T any](c *coder, keyword string, field *[]T, record func(*T)) {
	if !c.reading {
		for i := range *field {
			c.endLine()
			c.words = append(c.words, "  "+keyword)
			record(&(*field)[i])
		}
		return
	}
	for c.acceptLine(keyword) {
		var part T
		record(&part)
		*field = append(*field, part)
	}
}
