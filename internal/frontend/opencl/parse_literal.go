package opencl

// Numbers, characters and strings.

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

func (p *parser) number(t *token) *expr {
	text := strings.ToLower(t.Text)
	isHex := strings.HasPrefix(text, "0x")
	if strings.Contains(text, "_") {
		p.failf(t.Pos, "%s is not a number", t.Text)
	}
	if strings.ContainsAny(text, ".p") || !isHex && strings.Contains(text, "e") {
		return p.floatLiteral(t, text)
	}
	digits := strings.TrimRight(text, "ul")
	suffix := text[len(digits):]
	longs := strings.TrimSuffix(suffix, "u")
	if longs == suffix {
		longs = strings.TrimPrefix(suffix, "u")
	}
	n, err := strconv.ParseUint(digits, 0, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		p.failf(t.Pos, "%s does not fit in 64 bits", t.Text)
	case err != nil && !isHex && strings.HasSuffix(text, "f"):
		p.failf(t.Pos, "%s is not a number; a float needs a point, as in %s.0f", t.Text, t.Text[:len(text)-1])
	case err != nil, strings.Contains(longs, "u"), len(longs) > 2, strings.HasPrefix(text, "0o"):
		p.failf(t.Pos, "%s is not a number", t.Text)
	}
	return p.integer(literalType(n, longs != suffix, longs != "", text[0] != '0'), int64(n), t.Pos)
}

func literalType(n uint64, unsigned, long, decimal bool) *ctype {
	switch {
	case !long && !unsigned && n <= math.MaxInt32:
		return typeInt
	case !long && (unsigned || !decimal) && n <= math.MaxUint32:
		return typeUint
	case !unsigned && n <= math.MaxInt64:
		return typeLong
	}
	return typeUlong
}

func (p *parser) floatLiteral(t *token, text string) *expr {
	typ, digits := typeDouble, text[:len(text)-1]
	switch text[len(text)-1] {
	case 'f':
		typ = typeFloat
	case 'h':
		typ = typeHalf
	case 'l':
	default:
		if digits = text; p.options.SinglePrecisionConstants {
			typ = typeFloat
		}
	}
	bits := 64
	if typ == typeFloat {
		bits = 32
	}
	x, err := strconv.ParseFloat(digits, bits)
	if errors.Is(err, strconv.ErrRange) {
		p.warnf(t.Pos, "%s is too large for %s, and becomes infinity", t.Text, typ)
	} else if err != nil {
		p.failf(t.Pos, "%s is not a number", t.Text)
	}
	if typ == typeHalf {
		return p.fold(p.convert(p.float(typeDouble, x, t.Pos), typeHalf))
	}
	return p.float(typ, x, t.Pos)
}

func (p *parser) float(t *ctype, x float64, pos source.Pos) *expr {
	return p.node(expr{op: exprConst, typ: t, pos: pos, bits: ir.FloatBits(t.valueType(), x)})
}

// integer makes the constant n, wrapped to t. Zero serves any scalar type.
func (p *parser) integer(t *ctype, n int64, pos source.Pos) *expr {
	spare := 64 - 8*t.size()
	bits := uint64(n) << spare >> spare
	if t.isSigned() {
		bits = uint64(n << spare >> spare)
	}
	return p.node(expr{op: exprConst, typ: t, pos: pos, bits: bits & t.valueType().Ones()})
}

func (p *parser) character(t *token) *expr {
	text := p.unescape(nil, t)
	switch {
	case len(text) == 0:
		p.failf(t.Pos, "a character constant cannot be empty")
	case len(text) == 1:
		return p.integer(typeInt, int64(int8(text[0])), t.Pos)
	}
	n := int64(0)
	for _, b := range text {
		n = n<<8 | int64(b)
	}
	p.warnf(t.Pos, "%s has more than one character; a string takes double quotes", t.Text)
	return p.integer(typeInt, n, t.Pos)
}

// stringBytes parses adjacent strings.
func (p *parser) stringBytes() (text []byte) {
	for p.peek().Kind == preprocess.String {
		text = p.unescape(text, p.next())
	}
	return text
}

func (p *parser) stringLiteral(text []byte, pos source.Pos) *expr {
	t := arrayOf(typeChar.qualified(qualConstant), int64(len(text))+1)
	return p.variable(&symbol{name: "string literal", typ: t, pos: pos, data: &data{bytes: append(text, 0)}}, pos)
}

// unescape appends the bytes that a quoted token stands for.
func (p *parser) unescape(text []byte, t *token) []byte {
	if len(t.Text) < 2 || t.Text[0] != t.Text[len(t.Text)-1] {
		p.failf(t.Pos, "%s is not a plain string or character", t.Text)
	}
	for rest := t.Text[1 : len(t.Text)-1]; rest != ""; {
		if rest[0] != '\\' || len(rest) == 1 {
			text, rest = append(text, rest[0]), rest[1:]
			continue
		}
		letter := rest[1]
		var n uint64
		switch rest = rest[2:]; {
		case letter >= '0' && letter <= '7':
			n, rest = leadingDigits(uint64(letter-'0'), rest, 8, 2)
		case letter == 'x':
			n, rest = leadingDigits(0, rest, 16, 15)
		case letter == 'u' || letter == 'U':
			n, rest = leadingDigits(0, rest, 16, 4+4*strings.IndexByte("uU", letter))
			text = utf8.AppendRune(text, rune(n))
			continue
		default:
			n = uint64(letter)
			if i := strings.IndexByte("abefnrtv", letter); i >= 0 {
				n = uint64("\a\b\x1b\f\n\r\t\v"[i])
			}
		}
		if n > math.MaxUint8 {
			p.failf(t.Pos, "an escape in %s does not fit in a byte", t.Text)
		}
		text = append(text, byte(n))
	}
	return text
}

// leadingDigits adds up to most digits from the start of text to n.
func leadingDigits(n uint64, text string, base, most int) (_ uint64, rest string) {
	for ; most > 0 && text != ""; most-- {
		digit, err := strconv.ParseUint(text[:1], base, 8)
		if err != nil {
			break
		}
		n, text = n*uint64(base)+digit, text[1:]
	}
	return n, text
}
