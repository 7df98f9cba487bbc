// Package source holds source files, positions in them and the diagnostics that point at them.
package source

import (
	"fmt"
	"strings"
)

// File is a source text, with "\n" line ends. It is UTF-8, but for any stray bytes that the file had.
type File struct {
	Name string
	Text string
	// LineOffset is how much greater a position's Line is than its line in Text. Only #line makes it other than zero.
	LineOffset int32
	// IsLibrary marks code that is not the user's own, such as a header of SYCL. Once it is inlined, it has the position
	// of the user's call.
	IsLibrary bool
	// IsBinary marks a compiled module that does not say where its code came from. A position's Line counts its bytes.
	IsBinary bool

	// These are set in the copies that an Inlining makes.
	original, from *File // from may itself be a copy
	call           *Call
}

// Pos is a place in a File. Line and Column count from 1, Column in characters. The zero Pos is no place.
type Pos struct {
	File         *File
	Line, Column int32
}

// IsKnown reports whether p names a place.
func (p Pos) IsKnown() bool { return p.File != nil }

func (p Pos) String() string {
	if !p.IsKnown() {
		return "?"
	} else if p.File.IsBinary {
		return fmt.Sprintf("%s+%#x", p.File.Name, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File.Name, p.Line, p.Column)
}

// IsGo reports whether p is in a file of Go.
func (p Pos) IsGo() bool { return p.IsKnown() && strings.HasSuffix(p.File.Name, ".go") }
