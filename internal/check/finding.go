package check

import (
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
