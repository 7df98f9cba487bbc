package check

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// Finding stands for all the faults of one kind at one place.
type Finding struct {
	Kind     string
	Pos      source.Pos
	WorkItem [3]uint64 // the global id of the lowest work-item that met it
	Count    uint64
	Message  string
	Notes    []string   // who met it and how often, then what to do about it
	Related  source.Pos // the other place that the notes speak of, if any
}

// String gives the place, the message, the source line with a caret and the notes, with no newline at the end.
func (f Finding) String() string {
	var text strings.Builder
	if f.Pos.IsKnown() {
		text.WriteString(f.Pos.String() + ": ")
	}
	text.WriteString(f.Kind + ": " + f.Message)
	if excerpt := strings.TrimSuffix(source.Excerpt(f.Pos), "\n"); excerpt != "" {
		text.WriteString("\n" + excerpt)
	}
	for _, note := range f.Notes {
		text.WriteString("\n  " + note)
	}
	return text.String()
}

// counted spells a number of things: "1 read", "3,968 reads".
func counted[N int | int64 | uint64](n N, thing string) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n == 1 {
		return digits + " " + thing
	}
	if strings.HasSuffix(thing, "s") {
		thing += "e"
	}
	return digits + " " + thing + "s"
}
