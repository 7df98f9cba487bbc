package ir

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Parse reads the text form and returns its first function. It does not verify it.
func Parse(text string) (*Func, error) {
	m, err := ParseModule(text)
	if err != nil {
		return nil, err
	}
	if len(m.Funcs) == 0 {
		return nil, errors.New("the text has no function")
	}
	return m.Funcs[0], nil
}

// ParseModule reads the text form. It does not verify the functions.
func ParseModule(text string) (*Module, error) {
	c, m := newCoder(), &Module{}
	c.reading, c.lines = true, strings.Split(text, "\n")
	for c.nextLine() {
		switch keyword := c.word(); keyword {
		case "kernel":
			m.Kernels = append(m.Kernels, &Kernel{})
			c.kernel(m.Kernels[len(m.Kernels)-1])
		case "func":
			m.Funcs = append(m.Funcs, c.funcs.read(c))
			c.readBody(m.Funcs[len(m.Funcs)-1])
		case "object":
			c.objects.read(c)
		case "site":
			c.sites.read(c)
		case "format":
			c.formats.read(c)
		case "type":
			c.types.read(c)
		case "file":
			c.files.read(c)
		default:
			c.fail("a line here cannot start with %s", keyword)
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	err := errors.Join(c.funcs.undefined(), c.objects.undefined(), c.sites.undefined(), c.formats.undefined(),
		c.types.undefined(), c.files.undefined())
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (s *symbols[T]) read(c *coder) *T {
	name := c.word()
	x := s.find(name)
	if s.defined[x] {
		c.fail("%s %s is defined twice", s.keyword, name)
	}
	s.defined[x] = true
	s.record(name, x)
	return x
}

func (s *symbols[T]) undefined() error {
	for _, x := range s.list {
		if !s.defined[x] {
			return fmt.Errorf("%s %s is not defined", s.keyword, s.names[x])
		}
	}
	return nil
}

// peekLine returns the words of the next line that has any. The current line must have been used up.
func (c *coder) peekLine() []string {
	if len(c.words) > 0 {
		c.fail("unexpected %s", c.words[0])
	}
	for ; c.err == nil && c.next < len(c.lines); c.next++ {
		if words := splitWords(c.lines[c.next]); len(words) > 0 {
			return words
		}
	}
	return nil
}

// takeLine moves to the next line if it is one that wanted accepts.
func (c *coder) takeLine(wanted func(words []string) bool) bool {
	words := c.peekLine()
	if words == nil || !wanted(words) {
		return false
	}
	c.words = words
	c.next++
	return true
}

func (c *coder) nextLine() bool { return c.takeLine(func([]string) bool { return true }) }

// acceptLine moves past the first word of the next line, if it is keyword.
func (c *coder) acceptLine(keyword string) bool {
	return c.takeLine(func(words []string) bool { return words[0] == keyword }) && c.word() == keyword
}

func (c *coder) word() string {
	if len(c.words) == 0 {
		c.fail("the line ends too soon")
		return ""
	}
	word := c.words[0]
	c.words = c.words[1:]
	return word
}

// splitWords cuts at spaces and commas that are outside quotes and brackets, and drops a comment.
func splitWords(line string) []string {
	var words []string
	for {
		if line = strings.TrimLeft(line, " \t\r,"); line == "" || strings.HasPrefix(line, "//") {
			return words
		}
		end, closer := 0, byte(0)
		for ; end < len(line) && (closer != 0 || !strings.Contains(" \t\r,", line[end:end+1])); end++ {
			switch b := line[end]; {
			case closer == 0 && b == '"':
				closer = '"'
			case closer == 0 && b == '[':
				closer = ']'
			case b == closer:
				closer = 0
			case b == '\\' && end+1 < len(line):
				end++
			}
		}
		words, line = append(words, line[:end]), line[end:]
	}
}

// readForm reads a type, with any lanes after an x.
func readForm(text string) (t Type, lanes uint8, err error) {
	name, count, hasLanes := strings.Cut(text, "x")
	if t, err = readNameIn[Type](typeNames[:])(name); err == nil && hasLanes {
		lanes, err = readInteger[uint8](count)
	}
	return t, lanes, err
}

func readConstant(t Type, text string) (uint64, error) {
	switch {
	case t == Bool:
		truth, err := strconv.ParseBool(text)
		return boolBits(truth), err
	case t.IsFloat() && !strings.HasPrefix(text, "0x"):
		x, err := strconv.ParseFloat(text, 8*t.Bytes())
		return FloatBits(t, x), err
	}
	bits, err := readInteger[uint64](text)
	if bits&t.Ones() != bits && uint64(Signed(t, bits)) != bits {
		err = strconv.ErrRange
	}
	return bits, err
}
