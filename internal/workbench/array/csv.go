package array

// This file reads tables of numbers as spreadsheets and scripts save them. Where a file could mean two things, it
// is refused.

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kiln/kiln/internal/source"
)

// MaxCSVBytes is the size of the largest CSV file that is read.
const MaxCSVBytes = 32 << 20

const maxDoubts = 3

// Table is the numbers of a CSV file.
type Table struct {
	Cells   []string // row after row, each as strconv.ParseFloat takes it
	Columns int
	Lines   []int32  // of each row
	Header  []string // the last row of it, if any
	Doubts  []string // about rows that may have been meant otherwise
}

// LoadCSV reads the CSV file at path. wantsWhole says that its numbers are known to have no fractions.
func LoadCSV(path string, wantsWhole bool) (*Table, error) {
	return load(path, func(r io.Reader, _ int64) (*Table, error) {
		raw, err := readAtMost(r, MaxCSVBytes)
		if err != nil {
			return nil, fmt.Errorf("%w for a CSV file: use .npy", err)
		}
		return ParseCSV(raw, wantsWhole)
	})
}

// ParseCSV reads a table. Rows with no number that come before the first with one are its header.
func ParseCSV(raw []byte, wantsWhole bool) (*Table, error) {
	text := source.NewFile("", raw).Text
	if strings.ContainsRune(text, 0) {
		return nil, wrongFormat(raw, "text")
	}
	text, separator, isStated := findSeparator(text)
	// Growing these would take several times the memory.
	rows := strings.Count(text, "\n")
	t := &Table{Cells: make([]string, 0, min(rows+strings.Count(text, string(separator)), len(text)/2+1)), Lines: make([]int32, 0, rows)}
	header, err := t.readRows(text, separator)
	switch {
	case err != nil:
		return nil, err
	case len(t.Cells) == 0:
		return nil, errors.New("it holds no numbers")
	case len(header) == t.Columns && header[0] == "":
		return nil, errors.New("its first column has no name, so it looks like row numbers: save it without them (index=False)")
	case len(header) > t.Columns && separator != ' ':
		return nil, fmt.Errorf("its header names %d columns, but its rows have %d: fill or remove the empty ones", len(header), t.Columns)
	case separator == ',' && !isStated && !wantsWhole && len(header) != 2 && t.Columns == 2 && t.looksLikeFractions():
		if len(header) == 1 {
			return ParseCSV([]byte("sep=;\n"+text), false)
		}
		return nil, fmt.Errorf(`line %d, "%s,%s", may be two numbers or one with a decimal comma: add a first line "sep=," for two or "sep=;" for one`,
			t.Lines[0], t.Cells[0], t.Cells[1])
	}
	if t.Header = header; header == nil && t.beginsWithColumnNumbers() {
		t.doubtf("line %d is read as data, but looks like column numbers: if it is, save it without them (header=False)", t.Lines[0])
	}
	if at := strings.Index("\n"+text, "\n\"\"\n"); at >= 0 && t.Columns == 1 {
		t.doubtf("line %d has an empty cell, which is passed over", 1+strings.Count(text[:at], "\n"))
	}
	return t, t.settleCommas(separator == ';')
}

func (t *Table) doubtf(format string, args ...any) {
	if len(t.Doubts) < maxDoubts {
		t.Doubts = append(t.Doubts, fmt.Sprintf(format, args...))
	}
}

// mayBeNumber tells "1.5 V" or "about 2" from a name such as "x1".
func mayBeNumber(cell string) bool {
	return slices.ContainsFunc(strings.Fields(cell), func(word string) bool {
		digit := strings.IndexFunc(word, unicode.IsDigit)
		return digit >= 0 && !strings.ContainsFunc(word[:digit], unicode.IsLetter)
	})
}

// beginsWithColumnNumbers recognises the header that pandas gives a table of floats with no names.
func (t *Table) beginsWithColumnNumbers() bool {
	for i, cell := range t.Cells[:t.Columns] {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	rest := t.Cells[t.Columns:]
	return len(rest) > 0 && !slices.ContainsFunc(rest, func(cell string) bool { return strings.Trim(cell, "-0123456789") == "" })
}

func (t *Table) looksLikeFractions() bool {
	for i, cell := range t.Cells {
		if i%2 == 0 {
			cell = strings.TrimPrefix(cell, "-")
		}
		if strings.Trim(cell, "0123456789") != "" {
			return false
		}
	}
	return true
}

// findSeparator obeys Excel's "sep=" line, and otherwise goes by the last row, which no title can be.
func findSeparator(text string) (rest string, separator rune, isStated bool) {
	if len(text) > 5 && strings.EqualFold(text[:4], "sep=") && text[5] == '\n' {
		return text[5:], rune(text[4]), true
	}
	var last string
	for before := text; before != "" && last == ""; {
		start := strings.LastIndexByte(before[:len(before)-1], '\n') + 1
		if line := before[start:]; strings.ContainsAny(line, "0123456789") && line[0] != '#' {
			last = strings.TrimSpace(line)
		}
		before = before[:start]
	}
	if i := slices.IndexFunc([]rune(";\t|, "), func(r rune) bool { return strings.ContainsRune(last, r) }); i >= 0 {
		return text, []rune(";\t|, ")[i], false
	}
	if strings.Contains(text, ",") { // One column, in which only some numbers have a fraction.
		return text, ';', false
	}
	return text, ',', false
}

func (t *Table) readRows(text string, separator rune) (header []string, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace, reader.ReuseRecord = separator != '\t', true
	for {
		row, err := reader.Read()
		if err == io.EOF {
			return header, nil
		} else if err != nil {
			return nil, err
		}
		for i, cell := range row {
			row[i] = strings.ReplaceAll(strings.TrimFunc(cell, unicode.IsSpace), "−", "-")
		}
		for len(row) > 0 && row[len(row)-1] == "" {
			row = row[:len(row)-1]
		}
		if line, _ := reader.FieldPos(0); len(row) == 0 || row[0] == "#" || strings.HasPrefix(row[0], "# ") {
			continue
		} else if len(t.Cells) == 0 && !slices.ContainsFunc(row, isNumber) && !slices.ContainsFunc(row, isFailedCell) {
			if header = slices.Clone(row); slices.ContainsFunc(row, mayBeNumber) {
				t.doubtf("line %d, %.40q, is passed over as a header, since it is not a plain number", line, strings.Join(row, string(separator)))
			}
		} else if err := t.addRow(row, line); err != nil {
			return nil, err
		}
	}
}

// isFailedCell recognises what a spreadsheet writes in place of a number, which is neither a header nor a comment.
func isFailedCell(cell string) bool {
	return slices.Contains([]string{"#N/A", "N/A", "NA", "#NAME?"}, strings.ToUpper(cell)) || strings.HasPrefix(cell, "#") && strings.HasSuffix(cell, "!")
}

func isNumber(cell string) bool {
	if before, after, hasComma := strings.Cut(cell, ","); hasComma { // Further marks may part thousands.
		withoutMarks := func(text string) string { return strings.ReplaceAll(strings.ReplaceAll(text, ",", ""), ".", "") }
		cell = withoutMarks(before) + "." + withoutMarks(after)
	}
	_, err := strconv.ParseFloat(cell, 64)
	return !errors.Is(err, strconv.ErrSyntax)
}

func (t *Table) addRow(row []string, line int) error {
	if len(t.Cells) == 0 {
		t.Columns = len(row)
	}
	if i := slices.IndexFunc(row, func(cell string) bool { return !isNumber(cell) }); i >= 0 {
		return fmt.Errorf("line %d has %.40q in column %d, which is not a number", line, row[i], i+1)
	}
	if len(row) != t.Columns {
		return fmt.Errorf("the rows differ in length: line %d has %d, and line %d has %d", t.Lines[0], t.Columns, line, len(row))
	}
	t.Cells, t.Lines = append(t.Cells, row...), append(t.Lines, int32(line))
	return nil
}

// settleCommas turns decimal commas into points, if something shows that they do not part thousands.
func (t *Table) settleCommas(areDecimal bool) error {
	first := slices.IndexFunc(t.Cells, func(cell string) bool { return strings.Contains(cell, ",") })
	if first < 0 {
		return nil
	}
	example, isMixed := t.Cells[first], false
	for i, cell := range t.Cells {
		whole, fraction, hasComma := strings.Cut(cell, ",")
		whole = strings.TrimPrefix(whole, "-")
		areDecimal = areDecimal || hasComma && (len(fraction) != 3 || len(whole) > 3 || whole == "0")
		isMixed = isMixed || strings.Contains(cell, ".") || strings.Contains(fraction, ",")
		t.Cells[i] = strings.Replace(cell, ",", ".", 1)
	}
	if isMixed || !areDecimal {
		return fmt.Errorf("line %d has %.40q, and a comma or point in this file may part thousands: save it with plain numbers, such as 1234.5",
			t.Lines[first/t.Columns], example)
	}
	return nil
}
