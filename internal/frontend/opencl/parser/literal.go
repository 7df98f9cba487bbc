package parser

// Numbers, characters and strings.

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/frontend/preprocess"
)

func (p *parser) number(t *token) *ast.Expr {
	text := strings.ToLower(t.Text)
	isHex := strings.HasPrefix(text, "0x")
	if strings.Contains(text, "_") {
		p.Failf(t.Pos, "%s is not a number", t.Text)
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
		p.Failf(t.Pos, "%s does not fit in 64 bits", t.Text)
	case err != nil && !isHex && strings.HasSuffix(text, "f"):
		p.Failf(t.Pos, "%s is not a number; a float needs a point, as in %s.0f", t.Text, t.Text[:len(text)-1])
	case err != nil, strings.Contains(longs, "u"), len(longs) > 2, strings.HasPrefix(text, "0o"):
		p.Failf(t.Pos, "%s is not a number", t.Text)
	}
	return p.Exprs.Integer(literalType(n, longs != suffix, longs != "", text[0] != '0'), int64(n), t.Pos)
}

func literalType(n uint64, unsigned, long, decimal bool) *types.Type {
	switch {
	case !long && !unsigned && n <= math.MaxInt32:
		return types.Int
	case !long && (unsigned || !decimal) && n <= math.MaxUint32:
		return types.Uint
	case !unsigned && n <= math.MaxInt64:
		return types.Long
	}
	return types.Ulong
}

func (p *parser) floatLiteral(t *token, text string) *ast.Expr {
	typ, digits := types.Double, text[:len(text)-1]
	switch text[len(text)-1] {
	case 'f':
		typ = types.Float
	case 'h':
		typ = types.Half
	case 'l':
	default:
		digits = text
		if p.options.SinglePrecisionConstants {
			typ = types.Float
		}
	}
	bits := 64
	if typ == types.Float {
		bits = 32
	}
	x, err := strconv.ParseFloat(digits, bits)
	if errors.Is(err, strconv.ErrRange) {
		p.Warnf(t.Pos, "%s is too large for %s, and becomes infinity", t.Text, typ)
	} else if err != nil {
		p.Failf(t.Pos, "%s is not a number", t.Text)
	}
	return p.Exprs.Float(typ, x, t.Pos)
}

func (p *parser) character(t *token) *ast.Expr {
	text := p.unescape(nil, t)
	switch {
	case len(text) == 0:
		p.Failf(t.Pos, "a character constant cannot be empty")
	case len(text) == 1:
		return p.Exprs.Integer(types.Int, int64(int8(text[0])), t.Pos)
	}
	n := int64(0)
	for _, b := range text {
		n = n<<8 | int64(b)
	}
	p.Warnf(t.Pos, "%s has more than one character; a string takes double quotes", t.Text)
	return p.Exprs.Integer(types.Int, n, t.Pos)
}

// stringBytes parses adjacent strings.
func (s *stream) stringBytes() (text []byte) {
	for s.peek().Kind == preprocess.String {
		text = s.unescape(text, s.next())
	}
	return text
}

// unescape appends the bytes that a quoted token stands for.
func (s *stream) unescape(text []byte, t *token) []byte {
	if len(t.Text) < 2 || t.Text[0] != t.Text[len(t.Text)-1] {
		s.Failf(t.Pos, "%s is not a plain string or character", t.Text)
	}
	for rest := t.Text[1 : len(t.Text)-1]; rest != ""; {
		if rest[0] != '\\' || len(rest) == 1 {
			text, rest = append(text, rest[0]), rest[1:]
			continue
		}
		letter := rest[1]
		var n uint64
		rest = rest[2:]
		switch {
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
			s.Failf(t.Pos, "an escape in %s does not fit in a byte", t.Text)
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
