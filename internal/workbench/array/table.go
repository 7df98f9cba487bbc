package array

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kiln/kiln/internal/source"
)

const (
	// MaxTextBytes is the size of the largest file of numbers as text that is read.
	MaxTextBytes = 32 << 20
	sampleBytes  = 64 << 10 // how much of a file shows whether it is text
)

var errNoNumbers = errors.New("it holds no numbers")

// Table is the numbers of a text file.
type Table struct {
	Cells   []string // row after row, each a decimal or hexadecimal number
	Columns int
	Lines   []int32  // of each row
	Headers []Header // the rows above the first, any of which may name the columns
	Shape   []int64  // of JSON's arrays; nil for other files
	IsKeyed bool     // the columns are JSON's keys, so their order means nothing
}

// Header is a row with no numbers.
type Header struct {
	Line      int
	Titles    []string
	IsComment bool
}

// lastHeader passes over comments. It is the zero Header if there is no other.
func (t *Table) lastHeader() Header {
	for _, h := range slices.Backward(t.Headers) {
		if !h.IsComment {
			return h
		}
	}
	return Header{}
}

// unit matches a title such as "(m)" or "[kg]".
var unit = regexp.MustCompile(`^(\(.*\)|\[.*\])$`)

// TitlesFor reports whether the row is a header of so many columns. If it is not, it is split at every separator and
// loses its units, since a comment of numpy.savetxt's, or "price (EUR)" among spaces, may name them all the same.
func (h Header) TitlesFor(columns int) (titles []string, isHeader bool) {
	if !h.IsComment && len(h.Titles) == columns {
		return h.Titles, true
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("#%,;| \t", r) }
	titles = slices.DeleteFunc(strings.FieldsFunc(strings.Join(h.Titles, " "), isSeparator), unit.MatchString)
	if len(titles) == columns+1 && strings.HasSuffix(titles[0], ":") { // "# columns: x y"
		titles = titles[1:]
	}
	if len(titles) != columns && len(h.Titles) > 1 {
		return h.Titles, false
	}
	return titles, false
}

// ParseText reads JSON, or else rows as in a CSV file. wantsWhole says that the numbers are known to have no fractions.
func ParseText(raw []byte, wantsWhole bool) (*Table, error) {
	if len(raw) > MaxTextBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB for numbers as text: use .npy", MaxTextBytes>>20)
	}
	text := source.NewFile("", raw).Text
	if startOfJSON.MatchString(text) {
		return parseJSON(text)
	}
	return parseCSV(text, wantsWhole)
}

var (
	startOfJSON      = regexp.MustCompile(`^\s*(\{|\[\s*([^\pL\s]|true|false|null|NaN|Infinity))`) // not [kg]
	controlCharacter = regexp.MustCompile(`[\x00-\x08\x0e-\x19\x1b-\x1f\x7f]`)
	startOfNumber    = regexp.MustCompile(`(?i)(^|\W)(\d|(true|false|null|nan?|inf)\b)`)
	endOfNumber      = regexp.MustCompile(`[\r\n]|[\d\]]([\s,;}]|$)`)
)

// IsBinary reports whether a file holds raw numbers although its name promises text. Text in UTF-16 does not.
func IsBinary(raw []byte) bool {
	text := source.Decode(raw[:min(len(raw), sampleBytes)])
	return controlCharacter.MatchString(text) && (strings.ContainsRune(text, 0) || !utf8.ValidString(text)) &&
		!IsNumericText([]byte(strings.ReplaceAll(text, "\x00", "")))
}

// IsNumericText reports whether a file is text with numbers in it. Raw numbers nearly always have a control character
// among their bytes; the other tests are for files so short that they may not.
func IsNumericText(raw []byte) bool {
	text := source.Decode(raw[:min(len(raw), sampleBytes)])
	if controlCharacter.MatchString(text) || !endOfNumber.MatchString(text) {
		return false
	}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if utf8.ValidString(line) && startOfNumber.MatchString(line) {
			return true
		}
	}
	return false
}
