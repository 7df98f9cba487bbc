package source

import (
	"fmt"
	"strings"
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
func (d Diagnostic) String() string {
	var text strings.Builder
	if d.Pos.IsKnown() {
		text.WriteString(d.Pos.String() + ": ")
	}
	text.WriteString(d.Severity.String() + ": " + d.Message + "\n" + Excerpt(d.Pos))
	for _, note := range d.Notes {
		text.WriteString("  " + note + "\n")
	}
	return text.String()
}

// Diagnostics are the messages of one build, in the order found.
type Diagnostics []Diagnostic

// Add appends d, unless it repeats the last message or there are too many of its severity.
func (list *Diagnostics) Add(d Diagnostic) {
	if n := len(*list); n > 0 && (*list)[n-1].Pos == d.Pos && (*list)[n-1].Message == d.Message {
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

// HasErrors reports whether the build failed.
func (list Diagnostics) HasErrors() bool { return list.count(Error) > 0 }

// IsFull reports whether further errors would be dropped, so that the caller may as well stop.
func (list Diagnostics) IsFull() bool { return list.count(Error) > MaxErrors }

// String gives the build log.
func (list Diagnostics) String() string {
	var text strings.Builder
	for _, d := range list {
		text.WriteString(d.String())
	}
	return text.String()
}
