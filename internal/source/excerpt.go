package source

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	tabStop      = 4
	excerptWidth = 120 // how many characters of a long line are shown
)

// LineText returns the line that p is in, without its newline, and whether there is such a line.
func (p Pos) LineText() (string, bool) {
	if !p.IsKnown() {
		return "", false
	}
	remaining := p.Line - p.File.LineOffset
	for line := range strings.Lines(p.File.Text) {
		if remaining--; remaining == 0 {
			return strings.TrimSuffix(line, "\n"), true
		}
	}
	return "", false
}

// Excerpt gives two lines, each ending in a newline: the source line at pos, and a caret under its column.
// It gives nothing if there is no such line.
func Excerpt(pos Pos) string {
	line, ok := pos.LineText()
	if !ok {
		return ""
	}
	characters, caret := window([]rune(line), int(pos.Column)-1)
	var shown strings.Builder
	cells, indent := 0, 0
	for i, r := range characters {
		text, size := display(r, cells)
		shown.WriteString(text)
		cells += size
		if i < caret {
			indent = cells
		}
	}
	number := fmt.Sprintf("%5d", pos.Line)
	return fmt.Sprintf("%s | %s\n%*s | %*s^\n", number, shown.String(), len(number), "", indent, "")
}

// window cuts a long line down to the part around the caret.
func window(line []rune, caret int) ([]rune, int) {
	caret = max(0, min(caret, len(line)))
	if len(line) <= excerptWidth {
		return line, caret
	}
	start := max(0, min(caret-excerptWidth/2, len(line)-excerptWidth))
	part := line[start : start+excerptWidth]
	if start > 0 {
		copy(part, []rune("..."))
	}
	if start+excerptWidth < len(line) {
		copy(part[excerptWidth-3:], []rune("..."))
	}
	return part, caret - start
}

// display returns what to print for r after so many cells of a terminal, and how many cells that takes.
func display(r rune, cells int) (string, int) {
	switch {
	case r == '\t':
		size := tabStop - cells%tabStop
		return strings.Repeat(" ", size), size
	case unicode.IsSpace(r):
		return " ", 1
	case !unicode.IsGraphic(r): // a source must not be able to send commands to the terminal
		return string(unicode.ReplacementChar), 1
	case unicode.Is(unicode.Mn, r):
		return string(r), 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return string(r), 2
	}
	return string(r), 1
}
