package array

// This file refuses a table that could mean two things.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kiln/kiln/internal/lists"
)

// resemblesNumber matches "1.5 V", "$3" and "about 1.5", but not "x1" or "Sensor 2".
var resemblesNumber = regexp.MustCompile(`^\PL*\pN|\s\d+[.,]\d+(\s|$)`)

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

func isWhole(cell string) bool { return isDigits(strings.TrimPrefix(cell, "-")) }

// checkHeaders refuses a header that may be data, and data that may be a header.
func (t *Table) checkHeaders(separator rune) error {
	last, lineAbove := t.lastHeader(), -1
	for _, h := range t.Headers {
		if h.IsComment {
			continue
		}
		if split, _ := h.TitlesFor(t.Columns); len(split) > 0 && lists.All(split, isNumber) {
			return fmt.Errorf("lines %d and %d part their numbers in different ways", h.Line, t.Lines[0])
		} else if len(h.Titles) != t.Columns {
			continue
		}
		if h.Line == lineAbove+1 && !couldBeUnits(h.Titles) || lists.All(h.Titles, resemblesNumber.MatchString) {
			return fmt.Errorf(`line %d has %.40q, which may be a header or a value: write plain numbers there, `+
				`or begin the line with "# "`, h.Line, h.Titles[0])
		}
		if !strings.HasPrefix(h.Titles[0], "#") {
			lineAbove = h.Line
		}
	}
	lacksOneTitle := len(last.Titles) == t.Columns-1 && last.Line+1 == int(t.Lines[0]) && t.Columns > 1
	switch {
	case len(last.Titles) == t.Columns && last.Titles[0] == "", lacksOneTitle && t.beginsWithRowNumbers():
		return errors.New("its first column has no name, so it looks like row numbers: " +
			"save it without them (index=False, row.names=FALSE)")
	case len(last.Titles) > t.Columns && separator != ' ':
		return fmt.Errorf("its header names %d columns, but its rows have %d: fill or remove the empty ones",
			len(last.Titles), t.Columns)
	case last.Titles == nil && t.beginsWithColumnNumbers():
		return fmt.Errorf("line %d may be data, or the column numbers that pandas writes: write its 0 as 0.0, "+
			"or save the table without them (header=False)", t.Lines[0])
	}
	return nil
}

// couldBeUnits tells a second header from a row of missing values. A lone or repeated word is taken for the latter.
func couldBeUnits(titles []string) bool {
	isMissing := func(cell string) bool { // A dash is the unit of a pure number.
		return standsForValue.MatchString(cell) && strings.ContainsFunc(cell, unicode.IsLetter)
	}
	isRepeatedWord := len(titles[0]) > 2 && lists.All(titles, func(title string) bool { return title == titles[0] })
	return lists.All(titles, unit.MatchString) ||
		len(titles) > 1 && !slices.ContainsFunc(titles, isMissing) && !isRepeatedWord
}

// beginsWithRowNumbers reports whether the first column counts from 0, as pandas does, or from 1, as R does.
func (t *Table) beginsWithRowNumbers() bool {
	first, _ := strconv.Atoi(t.Cells[0])
	for row := range t.Lines {
		if t.Cells[row*t.Columns] != strconv.Itoa(first+row) {
			return false
		}
	}
	return len(t.Lines) > 1 && (first == 0 || first == 1)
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

// checkGaps refuses a missing value that is alone in its row. pandas writes one as "". Spreadsheets and R leave the
// line blank, which is taken for one if the column has a header right above it.
func (t *Table) checkGaps(text string) error {
	if t.Columns > 1 {
		return nil
	}
	header, first, last, number := t.lastHeader(), int(t.Lines[0]), int(t.Lines[len(t.Lines)-1]), 0
	isNamed := header.Titles != nil && header.Line+1 == first
	for line := range strings.Lines(text) {
		number++
		if line == "\"\"\n" && number > header.Line || line == "\n" && isNamed && first < number && number < last {
			return fmt.Errorf("line %d is empty, which may be a missing value: remove it, or write nan for a float", number)
		}
	}
	return nil
}

// looksLikeFractions reports whether each row could be one number with a decimal comma.
func (t *Table) looksLikeFractions() bool {
	for row := range slices.Chunk(t.Cells, t.Columns) {
		if len(row) != 2 || !isWhole(row[0]) || !isDigits(row[1]) {
			return false
		}
	}
	return true
}

// looksLikeThousands reports whether each row could be one number such as 1,234,567, and something suggests that it
// is: a group with a leading zero, or one title above them all.
func (t *Table) looksLikeThousands(isSuggested bool) bool {
	for row := range slices.Chunk(t.Cells, t.Columns) {
		if lead := strings.TrimPrefix(row[0], "-"); len(row) == 1 || len(lead) > 3 || !isDigits(lead) || lead[0] == '0' {
			return false
		}
		for i, cell := range row[1:] {
			group, _, hasPoint := strings.Cut(cell, ".")
			if len(group) != 3 || !isDigits(group) || hasPoint && i < len(row)-2 {
				return false
			}
			isSuggested = isSuggested || group[0] == '0'
		}
	}
	return isSuggested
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
