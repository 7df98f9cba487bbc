// Package check adds checks to a kernel, collects the faults that they meet, and words them as findings.
package check

// Level says which checks are made.
type Level uint8

// The levels. The zero value is the default.
const (
	Safe Level = iota
	Off
	All
)
