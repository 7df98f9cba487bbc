package source

import (
	"fmt"

	"github.com/kiln/kiln/internal/lists"
)

// MaxErrors and MaxWarnings are how many of each a Diagnostics keeps, besides one that says the rest were dropped.
const (
	MaxErrors   = 50
	MaxWarnings = 100
)

// Severity says whether a Diagnostic fails the build.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
)

func (s Severity) String() string {
	if s == Warning {
		return "warning"
	}
	return "error"
}

// Diagnostic is one message from the compiler.
type Diagnostic struct {
	Pos      Pos
	Severity Severity
	Message  string
	Notes    []string // lines printed under the excerpt
}

// String gives the message with its excerpt and notes. It ends in a newline.
func (d Diagnostic) String() string { return Explain(d.Pos, d.Severity.String(), d.Message, d.Notes) }

// Explain lays out any message about a place: its label and text, the excerpt, and a line for each call that led there
// and each note.
func Explain(pos Pos, label, message string, notes []string) string {
	text := label + ": " + message + "\n" + Excerpt(pos)
	if pos.IsKnown() {
		text = pos.String() + ": " + text
	}
	notes = append(lists.Map(pos.Calls(), Call.String), notes...)
	return text + lists.Join(notes, "", func(note string) string { return "  " + note + "\n" })
}

// Diagnostics are the messages of one build, in the order found.
type Diagnostics []Diagnostic

// Add appends d, unless it repeats the last message or there are too many of its severity.
func (list *Diagnostics) Add(d Diagnostic) {
	if n := len(*list); n > 0 && (*list)[n-1].Pos.Plain() == d.Pos.Plain() && (*list)[n-1].Message == d.Message {
		return
	}
	limit := MaxErrors
	if d.Severity == Warning {
		limit = MaxWarnings
	}
	switch count := list.count(d.Severity); {
	case count < limit:
		*list = append(*list, d)
	case count == limit:
		message := fmt.Sprintf("more than %d %ss; the rest are not shown", limit, d.Severity)
		*list = append(*list, Diagnostic{Pos: d.Pos, Severity: d.Severity, Message: message})
	}
}

// Errorf adds an error.
func (list *Diagnostics) Errorf(pos Pos, format string, args ...any) {
	list.Add(Diagnostic{Pos: pos, Severity: Error, Message: fmt.Sprintf(format, args...)})
}

// Warnf adds a warning.
func (list *Diagnostics) Warnf(pos Pos, format string, args ...any) {
	list.Add(Diagnostic{Pos: pos, Severity: Warning, Message: fmt.Sprintf(format, args...)})
}

func (list Diagnostics) count(severity Severity) int {
	count := 0
	for i := range list {
		if list[i].Severity == severity {
			count++
		}
	}
	return count
}

// Errors leaves out the warnings.
func (list Diagnostics) Errors() Diagnostics {
	return lists.Filter(list, func(d Diagnostic) bool { return d.Severity == Error })
}

// HasErrors reports whether the build failed.
func (list Diagnostics) HasErrors() bool { return list.count(Error) > 0 }

// IsFull reports whether further errors would be dropped, so that the caller may as well stop.
func (list Diagnostics) IsFull() bool { return list.count(Error) > MaxErrors }

// String gives the build log.
func (list Diagnostics) String() string { return lists.Join(list, "", Diagnostic.String) }
