// Package check collects the faults that a launch meets, and words them as findings.
package check

import "fmt"

// Level says which checks are made.
type Level uint8

// The levels. The zero value is the default.
const (
	Safe Level = iota
	Off
	All
)

var levelNames = [...]string{"safe", "off", "all"}

func (l Level) String() string { return levelNames[l] }

// ParseLevel is the reverse of Level.String. An empty name is the default.
func ParseLevel(name string) (Level, error) {
	for level, known := range levelNames {
		if name == known || name == "" {
			return Level(level), nil
		}
	}
	return Safe, fmt.Errorf("there are no checks %q: choose off, safe or all", name)
}
