package filetest

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/array"
)

const anyValue = "_"

// scalar is the type of the values in a directive.
type scalar struct{ array.Type }

func scalarNamed(name string) scalar {
	t := args.ScalarType(&ir.DataType{Scalar: name})
	if t.Kind == array.Record {
		failf("there is no scalar type %q", name)
	}
	return scalar{t}
}

// expand spells out "N*V" and "A..B", and repeats the whole to count values unless count is 0.
func expand(text string, count int) (words []string) {
	for word := range strings.FieldsSeq(text) {
		if times, value, ok := strings.Cut(word, "*"); ok {
			words = append(words, slices.Repeat([]string{value}, int(must(strconv.ParseUint(times, 10, 31))))...)
		} else if from, to, ok := strings.Cut(word, ".."); ok {
			for n := must(strconv.Atoi(from)); n <= must(strconv.Atoi(to)); n++ {
				words = append(words, strconv.Itoa(n))
			}
		} else {
			words = append(words, word)
		}
	}
	if count > 0 && len(words) > 0 {
		words = slices.Repeat(words, count/len(words)+1)[:count]
	}
	return words
}

func (s scalar) parse(word string) (bits uint64) {
	switch size := 8 * int(s.Size); {
	case s.Kind == array.Float:
		return s.FloatBits(must(strconv.ParseFloat(word, max(size, 32))))
	case strings.HasPrefix(word, "-"):
		return uint64(must(strconv.ParseInt(word, 0, size)))
	default:
		return must(strconv.ParseUint(word, 0, size))
	}
}

func (s scalar) encode(words ...string) []byte {
	data := make([]byte, len(words)*int(s.Size))
	for i, word := range words {
		s.PutBits(data[i*int(s.Size):], s.parse(word))
	}
	return data
}

// elements leaves out any part of one at the end.
func (s scalar) elements(data []byte) [][]byte {
	return slices.Collect(slices.Chunk(data[:len(data)-len(data)%int(s.Size)], int(s.Size)))
}

func (s scalar) spell(element []byte) string {
	return strings.TrimPrefix(strings.ToLower(s.Spell(element)), "+")
}

// matches compares bits, except that any NaN matches any other.
func (s scalar) matches(got, want []byte, within float64) bool {
	x, y := s.Number(got), s.Number(want)
	return bytes.Equal(got, want) || math.IsNaN(x) && math.IsNaN(y) ||
		within > 0 && !math.IsInf(y, 0) && math.Abs(x-y) <= within*max(1, math.Abs(y))
}

// spellAll writes values as briefly as expand can read them.
func (s scalar) spellAll(data []byte) (words []string) {
	for values := s.elements(data); len(values) > 0; {
		same, rising := 1, 1
		for same < len(values) && bytes.Equal(values[same], values[0]) {
			same++
		}
		for s.Kind != array.Float && rising < len(values) && s.Bits(values[rising]) < 1<<31 &&
			s.Bits(values[rising]) == s.Bits(values[rising-1])+1 {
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
