package launch

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// Print formats the values of an OpPrint, which have these types, as OpenCL C's printf does. A conversion that is
// malformed or has no argument is printed as it stands.
func Print(format *ir.Format, types []ir.Type, values []uint64) []byte {
	var out []byte
	text, args := format.Text, format.Args
	for {
		before, rest, found := strings.Cut(text, "%")
		out = append(out, before...)
		if !found {
			return out
		}
		c, after := parseConversion(rest)
		switch {
		case c.verb == '%':
			out = append(out, '%')
		case c.verb == 0 || len(args) == 0 || args[0].Values > len(values):
			out, after = append(out, '%'), rest
		default:
			n := args[0].Values
			out = c.appendArg(out, args[0].Text, types[:n], values[:n])
			args, types, values = args[1:], types[n:], values[n:]
		}
		text = after
	}
}

// Verbs gives the letter of each conversion in a format that takes an argument.
func Verbs(text string) (verbs []byte) {
	for {
		_, rest, found := strings.Cut(text, "%")
		if !found {
			return verbs
		}
		var c conversion
		if c, text = parseConversion(rest); c.verb != 0 && c.verb != '%' {
			verbs = append(verbs, c.verb)
		}
	}
}

// conversion is %[flags][width][.precision][vN][length]verb.
type conversion struct {
	flags            string
	width, precision int // precision is -1 when not given
	length           string
	verb             byte // 0 when malformed
}

func parseConversion(text string) (conversion, string) {
	take := func(set string) string {
		taken := text[:len(text)-len(strings.TrimLeft(text, set))]
		text = text[len(taken):]
		return taken
	}
	number := func() (n int) {
		for _, digit := range take("0123456789") {
			n = min(n*10+int(digit-'0'), ir.MaxField)
		}
		return n
	}
	c := conversion{flags: take("-+ #0"), precision: -1}
	c.width = number()
	if take(".") != "" {
		c.precision = number()
	}
	if take("v") != "" {
		number() // the argument knows its own length
	}
	c.length = take("hlz")
	if text != "" && strings.IndexByte("%diouxXcspfFeEgGaA", text[0]) >= 0 {
		c.verb, text = text[0], text[1:]
	}
	return c, text
}

func (c conversion) has(flag byte) bool { return strings.IndexByte(c.flags, flag) >= 0 }

func (c conversion) appendArg(out []byte, literal string, types []ir.Type, values []uint64) []byte {
	if len(values) == 0 {
		if c.precision >= 0 {
			literal = literal[:min(c.precision, len(literal))]
		}
		return c.pad(out, "", literal, false)
	}
	for i, bits := range values {
		if i > 0 {
			out = append(out, ',')
		}
		switch c.verb {
		case 'c':
			out = c.pad(out, "", string([]byte{byte(bits)}), false)
		case 'p', 's':
			out = c.pad(out, "0x", strconv.FormatUint(bits, 16), false)
		case 'd', 'i', 'o', 'u', 'x', 'X':
			out = c.appendInt(out, types[i], bits)
		default:
			x := float64(ir.Signed(types[i], bits))
			if types[i].IsFloat() {
				x = ir.FloatOf(types[i], bits)
			}
			out = c.appendFloat(out, x)
		}
	}
	return out
}

// pad fills the field: with zeros between prefix and body if they are allowed and asked for, else with spaces.
func (c conversion) pad(out []byte, prefix, body string, zeros bool) []byte {
	gap := max(c.width-len(prefix)-len(body), 0)
	var text string
	switch {
	case c.has('-'):
		text = prefix + body + strings.Repeat(" ", gap)
	case zeros && c.has('0'):
		text = prefix + strings.Repeat("0", gap) + body
	default:
		text = strings.Repeat(" ", gap) + prefix + body
	}
	if c.verb < 'a' {
		return append(out, bytes.ToUpper([]byte(text))...)
	}
	return append(out, text...)
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has('+'):
		return "+"
	case c.has(' '):
		return " "
	}
	return ""
}

func (c conversion) appendInt(out []byte, t ir.Type, bits uint64) []byte {
	unused := 32
	switch c.length {
	case "hh":
		unused = 56
	case "h":
		unused = 48
	case "l", "ll", "z":
		unused = 64 - 8*t.Bytes()
	}
	prefix, base, n := "", 10, bits<<unused>>unused
	switch c.verb {
	case 'd', 'i':
		signed := int64(bits<<unused) >> unused
		prefix, n = c.sign(signed < 0), uint64(max(signed, -signed))
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if c.has('#') && n != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(n, base)
	if n == 0 && c.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if c.verb == 'o' && c.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.pad(out, prefix, digits, c.precision < 0)
}

func (c conversion) appendFloat(out []byte, x float64) []byte {
	prefix := c.sign(math.Signbit(x) && !math.IsNaN(x))
	x = math.Abs(x)
	switch {
	case math.IsNaN(x):
		return c.pad(out, prefix, "nan", false)
	case math.IsInf(x, 0):
		return c.pad(out, prefix, "inf", false)
	}
	verb := c.verb | 0x20
	if verb == 'a' {
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', c.precision, 64)[2:], "p")
		if c.has('#') && !strings.Contains(digits, ".") {
			digits += "."
		}
		power, _ := strconv.Atoi(exponent) // Go gives it two digits, C as few as it needs
		return c.pad(out, prefix+"0x", fmt.Sprintf("%sp%+d", digits, power), true)
	}
	format, precision := "%.*", c.precision
	if c.has('#') {
		format = "%#.*"
	}
	if precision < 0 {
		precision = 6
	}
	return c.pad(out, prefix, fmt.Sprintf(format+string(verb), precision, x), true)
}
