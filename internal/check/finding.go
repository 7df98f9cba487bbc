package check

import (
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// Finding stands for all the faults of one kind at one place.
type Finding struct {
	Kind     string
	Pos      source.Pos
	Calls    []source.Call // that led the lowest work-item there, innermost first
	WorkItem [3]uint64     // the global id of the lowest work-item that met it
	Count    uint64
	Message  string
	Notes    []string   // who met it and how often, then what to do about it
	Value    any        // of a panic
	Related  source.Pos // the other place that the notes speak of, if any
}

// String gives the place, the message, the source line with a caret, the calls and the notes, with no newline at the
// end.
func (f Finding) String() string {
	return strings.TrimSuffix(source.Explain(f.Pos.Within(f.Calls), f.Kind, f.Message, f.Notes), "\n")
}
