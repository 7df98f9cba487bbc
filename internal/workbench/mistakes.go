package workbench

import (
	"fmt"
	"strings"
)

// UsageError lists the mistakes in what a user asked for.
type UsageError struct{ Mistakes []string }

// Usagef returns a UsageError with one mistake.
func Usagef(format string, args ...any) error {
	return &UsageError{Mistakes: []string{fmt.Sprintf(format, args...)}}
}

// usage returns a UsageError with the mistake on each line of err.
func usage(err error) error {
	var m mistakes
	m.add(err)
	return m.err()
}

func (e *UsageError) Error() string {
	if len(e.Mistakes) == 1 {
		return e.Mistakes[0]
	}
	const most = 50
	text := fmt.Sprintf("%d things to fix:\n  %s", len(e.Mistakes),
		strings.Join(e.Mistakes[:min(len(e.Mistakes), most)], "\n  "))
	if len(e.Mistakes) > most {
		text += fmt.Sprintf("\n  and %d more", len(e.Mistakes)-most)
	}
	return text
}

// mistakes gathers what is wrong, so that the user hears all of it at once.
type mistakes []string

func (m *mistakes) addf(format string, args ...any) { *m = append(*m, fmt.Sprintf(format, args...)) }

// add takes an error, which may be nil or have a mistake on each line.
func (m *mistakes) add(err error) {
	if err != nil {
		*m = append(*m, strings.Split(err.Error(), "\n")...)
	}
}

func (m mistakes) err() error {
	if len(m) == 0 {
		return nil
	}
	return &UsageError{Mistakes: m}
}
