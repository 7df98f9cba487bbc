package array

// This file reads tables of numbers as spreadsheets and scripts save them.

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

// parseCSV reads a table. Rows with no number that come before the first with one are its headers.
func parseCSV(text string, wantsWhole bool) (*Table, error) {
	if strings.ContainsRune(text, 0) {
		return nil, wrongFormat([]byte(text), "text in UTF-8, or in UTF-16 with a byte-order mark")
	}
	text, separator, isStated := findSeparator(text)
	hasSemicolons := separator == ';' && (isStated || strings.Contains(text, ";"))
	if separator == ' ' {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	if strings.Contains(text, `"`) { // A quote in a comment would run on into the rows below.
		text = comment.ReplaceAllStringFunc(text, func(line string) string { return strings.ReplaceAll(line, `"`, "") })
	}
	t, err := readRows(text, separator)
	if err != nil {
		return nil, err
	}
	if titles := len(t.lastHeader().Titles); !isStated && titles < 2 {
		switch mayBeFractions := separator == ',' && !wantsWhole && t.looksLikeFractions(); {
		case mayBeFractions && titles == 1:
			t, err = readRows(text, ';')
		case mayBeFractions:
			err = fmt.Errorf(`line %d, "%s,%s", may be two numbers or one with a decimal comma: `+
				`add a first line "sep=," for two or "sep=;" for one`, t.Lines[0], t.Cells[0], t.Cells[1])
		case (separator == ',' || separator == ' ') && t.looksLikeThousands(titles == 1):
			err = fmt.Errorf(`line %d may be %d numbers, or one whose thousands are parted: `+
				`save plain numbers, or add a first line "sep=%c"`, t.Lines[0], t.Columns, separator)
		}
	}
	if err == nil {
		err = cmp.Or(t.checkHeaders(separator), t.checkGaps(text), t.settleCommas(hasSemicolons))
	}
	return t, err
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
	if len(t.Cells) == 0 && (isComment || areTitles(row)) {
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

func areTitles(row []string) bool {
	return !slices.ContainsFunc(row, isNumber) && !lists.All(row, standsForValue.MatchString)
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
		`(n[./]? ?[ad]\.?|nat|nan|null|none|nil|missing|unknown|undefined|empty|blank|(?-i:ERR(OR)?)|yes|no|on|off)[>)]?)$`)
	comment     = regexp.MustCompile(`(?m)^[ \t]*#[ \t].*`)
	hexadecimal = regexp.MustCompile(`^[-+]?0[xX][[:xdigit:]]+$`)
)

func isNumber(cell string) bool {
	if before, after, hasComma := strings.Cut(cell, ","); hasComma { // Further marks may part thousands.
		withoutMarks := func(text string) string { return strings.ReplaceAll(strings.ReplaceAll(text, ",", ""), ".", "") }
		cell = withoutMarks(before) + "." + withoutMarks(after)
	}
	_, err := strconv.ParseFloat(cell, 64)
	return !errors.Is(err, strconv.ErrSyntax) || hexadecimal.MatchString(cell)
}
