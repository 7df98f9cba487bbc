package filetest

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

const anyValue = "_"

// scalar is the type of the values in a directive.
type scalar struct {
	bytes         int
	signed, float bool
}

func scalarNamed(name string) (scalar, error) {
	if i := slices.Index([]string{"char", "short", "int", "long"}, strings.TrimPrefix(name, "u")); i >= 0 {
		return scalar{bytes: 1 << i, signed: name[0] != 'u'}, nil
	}
	if i := slices.Index([]string{"half", "float", "double"}, name); i >= 0 {
		return scalar{bytes: 2 << i, float: true}, nil
	}
	return scalar{}, fmt.Errorf("there is no scalar type %q", name)
}

// expand spells out "N*V" and "A..B", and repeats the whole to count values unless count is 0.
func expand(text string, count int) ([]string, error) {
	var words []string
	for word := range strings.FieldsSeq(text) {
		if times, value, ok := strings.Cut(word, "*"); ok {
			n, err := strconv.ParseUint(times, 10, 31)
			if err != nil {
				return nil, err
			}
			words = append(words, slices.Repeat([]string{value}, int(n))...)
		} else if strings.Contains(word, "..") {
			var from, to int
			if _, err := fmt.Sscanf(word, "%d..%d", &from, &to); err != nil {
				return nil, fmt.Errorf("%q: %w", word, err)
			}
			for n := from; n <= to; n++ {
				words = append(words, strconv.Itoa(n))
			}
		} else {
			words = append(words, word)
		}
	}
	if count > 0 && len(words) > 0 {
		words = slices.Repeat(words, count/len(words)+1)[:count]
	}
	return words, nil
}

func (s scalar) parse(word string) (uint64, error) {
	if s.float {
		x, err := strconv.ParseFloat(word, max(8*s.bytes, 32))
		switch s.bytes {
		case 2:
			return uint64(float16.Fromfloat32(float32(x)).Bits()), err
		case 4:
			return uint64(math.Float32bits(float32(x))), err
		}
		return math.Float64bits(x), err
	}
	if strings.HasPrefix(word, "-") {
		n, err := strconv.ParseInt(word, 0, 8*s.bytes)
		return uint64(n) & (math.MaxUint64 >> (64 - 8*s.bytes)), err
	}
	return strconv.ParseUint(word, 0, 8*s.bytes)
}

func (s scalar) encode(words []string) ([]byte, error) {
	data := []byte{}
	for _, word := range words {
		bits, err := s.parse(word)
		if err != nil {
			return nil, err
		}
		data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+s.bytes]
	}
	return data, nil
}

func (s scalar) decode(data []byte) []uint64 {
	values := make([]uint64, len(data)/s.bytes)
	for i := range values {
		var word [8]byte
		copy(word[:s.bytes], data[i*s.bytes:])
		values[i] = binary.LittleEndian.Uint64(word[:])
	}
	return values
}

func (s scalar) integer(bits uint64) int64 { return int64(bits<<(64-8*s.bytes)) >> (64 - 8*s.bytes) }

func (s scalar) number(bits uint64) float64 {
	switch {
	case s.signed:
		return float64(s.integer(bits))
	case !s.float:
		return float64(bits)
	case s.bytes == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case s.bytes == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (s scalar) spell(bits uint64) string {
	switch {
	case s.float:
		return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(s.number(bits), 'g', -1, max(8*s.bytes, 32))), "+")
	case s.signed:
		return strconv.FormatInt(s.integer(bits), 10)
	}
	return strconv.FormatUint(bits, 10)
}

// matches compares bits, except that any NaN matches any other.
func (s scalar) matches(got, want uint64, within float64) bool {
	x, y := s.number(got), s.number(want)
	return got == want || math.IsNaN(x) && math.IsNaN(y) ||
		within > 0 && !math.IsInf(y, 0) && math.Abs(x-y) <= within*max(1, math.Abs(y))
}

// spellAll writes values as briefly as expand can read them.
func (s scalar) spellAll(values []uint64) []string {
	var words []string
	for len(values) > 0 {
		same, rising := 1, 1
		for same < len(values) && values[same] == values[0] {
			same++
		}
		for !s.float && rising < len(values) && values[rising] < 1<<(min(8*s.bytes, 32)-1) &&
			values[rising] == values[rising-1]+1 {
			rising++
		}
		word, used := s.spell(values[0]), 1
		if same > 3 {
			word, used = strconv.Itoa(same)+"*"+word, same
		} else if rising > 3 {
			word, used = word+".."+s.spell(values[rising-1]), rising
		}
		words, values = append(words, word), values[used:]
	}
	return words
}
