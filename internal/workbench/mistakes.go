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
	return fmt.Sprintf("%d things to fix:\n  %s", len(e.Mistakes), strings.Join(e.Mistakes, "\n  "))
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

// choices says what an unknown name could have been: the one that it is a slip for, or else all of them.
func choices(unknown, plural string, known []string) string {
	if len(known) == 0 {
		return "there are no " + plural
	}
	best, least := "", min(len(unknown)/2, 2)+1
	for _, name := range known {
		if distance := editDistance(strings.ToLower(unknown), strings.ToLower(name)); distance < least {
			best, least = name, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "the " + plural + " are " + strings.Join(known, ", ")
}

// editDistance counts the letters to add, drop, change or swap.
func editDistance(a, b string) int {
	twoBack, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoBack, previous, row = previous, row, twoBack
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(row[j], previous[j], previous[j+1]) + 1
			if a[i] == b[j] {
				row[j+1] = previous[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoBack[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
