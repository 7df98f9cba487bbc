package array

// This file reads tables of numbers as spreadsheets and scripts save them. Where a file could mean two things, it
// is refused.

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// ParseCSV reads a table. Rows with no number that come before the first with one are its headers.
func ParseCSV(raw []byte, wantsWhole bool) (*Table, error) {
	return parseCSV(source.NewFile("", raw).Text, wantsWhole)
}

func parseCSV(text string, wantsWhole bool) (*Table, error) {
	if strings.ContainsRune(text, 0) {
		return nil, wrongFormat([]byte(text), "text in UTF-8, or in UTF-16 with a byte-order mark")
	}
	text, separator, isStated := findSeparator(text)
	t, err := readRows(text, separator)
	if err != nil {
		return nil, err
	}
	titles := t.lastHeader().Titles
	if separator == ',' && !isStated && !wantsWhole && len(titles) != 2 && t.Columns == 2 && t.looksLikeFractions() {
		if len(titles) == 1 {
			return parseCSV("sep=;\n"+text, false)
		}
		return nil, fmt.Errorf(`line %d, "%s,%s", may be two numbers or one with a decimal comma: `+
			`add a first line "sep=," for two or "sep=;" for one`, t.Lines[0], t.Cells[0], t.Cells[1])
	}
	if err := t.checkHeaders(separator); err != nil {
		return nil, err
	}
	return t, t.settleCommas(separator == ';')
}

// findSeparator obeys Excel's "sep=" line, and otherwise goes by the last row of values, which no title can be.
func findSeparator(text string) (rest string, separator rune, isStated bool) {
	if len(text) > 5 && strings.EqualFold(text[:4], "sep=") && text[5] == '\n' {
		return text[5:], rune(text[4]), true
	}
	var last string
	for before := text; before != "" && last == ""; {
		start := strings.LastIndexByte(before[:len(before)-1], '\n') + 1
		if line := strings.TrimSpace(before[start:]); startOfNumber.MatchString(line) && line[0] != '#' {
			last = line
		}
		before = before[:start]
	}
	for _, separator := range ";\t|, " {
		if strings.ContainsRune(last, separator) {
			return text, separator, false
		}
	}
	if strings.Contains(text, ",") { // One column, in which only some numbers have a fraction.
		return text, ';', false
	}
	return text, ',', false
}

func readRows(text string, separator rune) (*Table, error) {
	rows := strings.Count(text, "\n")
	cells := min(rows+strings.Count(text, string(separator)), len(text)/2+1)
	t := &Table{Cells: make([]string, 0, cells), Lines: make([]int32, 0, rows)} // Growing would take more memory.
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace, reader.ReuseRecord = separator != '\t', true
	for {
		row, err := reader.Read()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		if err := t.addRow(row, line); err != nil {
			return nil, err
		}
	}
	if len(t.Cells) == 0 {
		return nil, errNoNumbers
	}
	// This is how pandas writes a missing value that is alone in its row.
	if at := strings.LastIndex("\n"+text, "\n\"\"\n"); at >= 0 && t.Columns == 1 {
		if line := 1 + strings.Count(text[:at], "\n"); line > t.lastHeader().Line {
			return nil, notNumber("", line, 0)
		}
	}
	return t, nil
}

func (t *Table) addRow(row []string, line int) error {
	for i, cell := range row {
		row[i] = tidyCell(cell)
	}
	for len(row) > 0 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	if len(row) == 0 {
		return nil
	}
	isComment := row[0] == "#" || strings.HasPrefix(row[0], "# ")
	if len(t.Cells) == 0 && (isComment || !slices.ContainsFunc(row, isNumber) && !all(row, standsForValue.MatchString)) {
		t.Headers = append(t.Headers, Header{line, slices.Clone(row), isComment})
		return nil
	} else if isComment {
		return nil
	}
	if i := slices.IndexFunc(row, func(cell string) bool { return !isNumber(cell) }); i >= 0 {
		return notNumber(row[i], line, i)
	}
	if len(t.Cells) == 0 {
		t.Columns = len(row)
	} else if len(row) != t.Columns {
		return fmt.Errorf("the rows differ in length: line %d has %d, and line %d has %d",
			t.Lines[0], t.Columns, line, len(row))
	}
	t.Cells, t.Lines = append(t.Cells, row...), append(t.Lines, int32(line))
	return nil
}

func notNumber(cell string, line, column int) error {
	err := fmt.Errorf("line %d has %.40q in column %d, which is not a number", line, cell, column+1)
	if standsForValue.MatchString(cell) {
		return fmt.Errorf("%w: write one, or nan for a float that is missing", err)
	}
	return err
}

// tidyCell makes TRUE and FALSE numbers, as they are in a .npy file.
func tidyCell(cell string) string {
	switch cell = strings.TrimSpace(cell); {
	case strings.EqualFold(cell, "true"):
		return "1"
	case strings.EqualFold(cell, "false"):
		return "0"
	}
	return strings.ReplaceAll(cell, "−", "-")
}

var (
	// standsForValue matches what programs and people write in place of a number, which is therefore no title.
	standsForValue = regexp.MustCompile(`(?i)^([^\pL\pN]*|#.*[!?]|\\N|[-+#<(]?` +
		`(n[./]? ?[ad]\.?|nat|nan|null|none|nil|missing|unknown|undefined|empty|blank|err(or)?|yes|no|on|off)[>)]?)$`)
	// resemblesNumber matches "1.5 V", "$3" and "about 1.5", but not "x1" or "Sensor 2".
	resemblesNumber = regexp.MustCompile(`^\PL*\pN|\s\d+[.,]\d+(\s|$)`)
	// unit matches a title such as "(m)" or "[kg]".
	unit        = regexp.MustCompile(`^(\(.*\)|\[.*\])$`)
	hexadecimal = regexp.MustCompile(`^[-+]?0[xX][[:xdigit:]]+$`)
)

func all(cells []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !holds(cell) })
}

func isNumber(cell string) bool {
	if before, after, hasComma := strings.Cut(cell, ","); hasComma { // Further marks may part thousands.
		withoutMarks := func(text string) string { return strings.ReplaceAll(strings.ReplaceAll(text, ",", ""), ".", "") }
		cell = withoutMarks(before) + "." + withoutMarks(after)
	}
	_, err := strconv.ParseFloat(cell, 64)
	return !errors.Is(err, strconv.ErrSyntax) || hexadecimal.MatchString(cell)
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

func isWhole(cell string) bool { return isDigits(strings.TrimPrefix(cell, "-")) }

// lastHeader passes over comments. It is the zero Header if there is no other.
func (t *Table) lastHeader() Header {
	for _, h := range slices.Backward(t.Headers) {
		if !h.IsComment {
			return h
		}
	}
	return Header{}
}

// checkHeaders refuses a header that may be data, and data that may be a header.
func (t *Table) checkHeaders(separator rune) error {
	last, above := t.lastHeader(), Header{Line: -1}
	for _, h := range t.Headers {
		if h.IsComment || len(h.Titles) != t.Columns {
			continue
		}
		// Names may have a title above them, with a blank row between, or units below them.
		isSecond := h.Line == above.Line+1 && !all(h.Titles, unit.MatchString)
		if isSecond || all(h.Titles, resemblesNumber.MatchString) {
			return fmt.Errorf(`line %d has %.40q, which may be a header or a value: write plain numbers there, `+
				`or begin the line with "# "`, h.Line, h.Titles[0])
		}
		above = h
	}
	switch {
	case len(last.Titles) == t.Columns && last.Titles[0] == "":
		return errors.New("its first column has no name, so it looks like row numbers: save it without them (index=False)")
	case len(last.Titles) > t.Columns && separator != ' ':
		return fmt.Errorf("its header names %d columns, but its rows have %d: fill or remove the empty ones",
			len(last.Titles), t.Columns)
	case last.Titles == nil && t.beginsWithColumnNumbers():
		return fmt.Errorf("line %d may be data, or the column numbers that pandas writes: write its 0 as 0.0, "+
			"or save the table without them (header=False)", t.Lines[0])
	}
	return nil
}

// beginsWithColumnNumbers recognises the header that pandas gives a table of floats with no names.
func (t *Table) beginsWithColumnNumbers() bool {
	for i, cell := range t.Cells[:t.Columns] {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return len(t.Lines) > 1 && !slices.ContainsFunc(t.Cells[t.Columns:], isWhole)
}

// looksLikeFractions reports whether each row of two could be one number with a decimal comma.
func (t *Table) looksLikeFractions() bool {
	for row := range slices.Chunk(t.Cells, 2) {
		if !isWhole(row[0]) || !isDigits(row[1]) {
			return false
		}
	}
	return true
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
		return fmt.Errorf("line %d has %.40q, and a comma or point in this file may part thousands: "+
			"save it with plain numbers, such as 1234.5", t.Lines[first/t.Columns], example)
	}
	return nil
}
