package builtin

// This file turns a template into plain OpenCL C. Besides the header's variables, a template may use:
//
//	$name                 the name that was looked up
//	$I, $U, $max, ...     facts about the type T; see scalar.go
//	$by(A; B)             A if T is float, and otherwise B
//	$rare(condition)      a condition that seldom holds, so that what it guards stays behind a branch
//	$poly(x, c0, c1, ...) the polynomial c0 + c1*x + ..., by Horner's rule
//	$each(text)           text for each of the N components, with $i as its digit; $rest leaves out the first,
//	                      and $list puts commas between them
//
// Where T is float, so are floating literals. Comments are dropped, and calls of the functions in primitive
// become the operations themselves, so that a build has less to parse and inline.

import (
	"strconv"
	"strings"
)

// scope holds the values of a template's variables.
type scope struct {
	name    string
	count   int
	letters [6]byte
	values  [6]string
}

func (s scope) with(letter byte, value string) scope {
	s.letters[s.count], s.values[s.count] = letter, value
	s.count++
	return s
}

func (s *scope) value(letter byte) (string, bool) {
	for i, l := range s.letters[:s.count] {
		if l == letter {
			return s.values[i], true
		}
	}
	return "", false
}

func (s *scope) isFloat() bool {
	t, _ := s.value('T')
	return t == "float"
}

func (s scope) expand(text string) string {
	var out strings.Builder
	out.Grow(len(text) + len(text)/2)
	s.write(&out, text)
	return out.String()
}

func (s *scope) write(out *strings.Builder, text string) {
	for text != "" {
		switch c := text[0]; {
		case c == '$':
			text = s.writePlaceholder(out, text[1:])
		case strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
		case isDigit(c):
			text = s.writeNumber(out, text)
		case isWordPart(c):
			word := leading(text, isWordPart)
			out.WriteString(primitive(word))
			text = text[len(word):]
		default:
			out.WriteByte(c)
			text = text[1:]
		}
	}
}

// primitive returns the operation that does all of a function's work on scalars, or else the word itself.
func primitive(word string) string {
	switch word {
	case "fma", "fabs", "sqrt", "rsqrt", "floor", "ceil", "rint":
		return "__ir_" + word
	case "trunc":
		return "__ir_ftrunc"
	}
	return word
}

// writeNumber copies the literal at the start of text and returns what follows it.
func (s *scope) writeNumber(out *strings.Builder, text string) string {
	exponent := byte('e')
	if strings.HasPrefix(text, "0x") {
		exponent = 'p'
	}
	n, floating := 0, false
	for ; n < len(text); n++ {
		c := text[n]
		if c == '.' || c == exponent {
			floating = true
		} else if !isWordPart(c) && (c != '-' && c != '+' || text[n-1] != exponent) {
			break
		}
	}
	out.WriteString(text[:n])
	if floating && s.isFloat() {
		out.WriteByte('f')
	}
	return text[n:]
}

// writePlaceholder expands the placeholder whose name starts text and returns what follows it.
func (s *scope) writePlaceholder(out *strings.Builder, text string) string {
	word := leading(text, isLetter)
	if word[0] <= 'Z' { // a capital is a whole name, so that letters may follow it
		word = word[:1]
	}
	text = text[len(word):]
	var args []string
	switch word {
	case "name":
		out.WriteString(s.name)
	case "by":
		args, text = arguments(text, ';')
		if !s.isFloat() {
			args = args[1:]
		}
		s.write(out, args[0])
	case "rare":
		args, text = arguments(text, 0)
		s.write(out, "__builtin_expect("+args[0]+", 0)")
	case "poly":
		args, text = arguments(text, ',')
		s.writePolynomial(out, args[0], args[1:])
	case "each", "rest", "list":
		args, text = arguments(text, 0)
		s.writeComponents(out, word, args[0])
	default:
		value, ok := s.value(word[0])
		if !ok || len(word) > 1 {
			value = s.fact(word)
		}
		out.WriteString(value)
	}
	return text
}

func (s *scope) writePolynomial(out *strings.Builder, x string, coefficients []string) {
	last := len(coefficients) - 1
	out.WriteString(strings.Repeat("__ir_fma(", last))
	s.write(out, coefficients[last])
	for i := last - 1; i >= 0; i-- {
		out.WriteString("," + x + ",")
		s.write(out, coefficients[i])
		out.WriteByte(')')
	}
}

func (s *scope) writeComponents(out *strings.Builder, kind, text string) {
	width, _ := s.value('N')
	count, _ := strconv.Atoi(width)
	for i := range count {
		if i == 0 && kind == "rest" {
			continue
		}
		if i > 0 && kind == "list" {
			out.WriteByte(',')
		}
		component := s.with('i', strconv.FormatInt(int64(i), 16))
		component.write(out, text)
	}
}

// arguments splits the parenthesised list at the start of text, and returns what follows it too.
func arguments(text string, separator byte) (args []string, rest string) {
	depth, start := 0, 1
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 || depth == 1 && text[i] == separator {
			args = append(args, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
		if depth == 0 {
			break
		}
	}
	return args, text[start:]
}

func leading(text string, belongs func(byte) bool) string {
	n := 0
	for n < len(text) && belongs(text[n]) {
		n++
	}
	return text[:n]
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isWordPart(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }
