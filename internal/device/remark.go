package device

import (
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// Remark says why the code for a place in the source is slower than it might be.
type Remark struct {
	Pos  source.Pos
	Text string // begins with a verb, to follow "line 12"
}

// Remarker is an Executable that can say how it would compile a launch.
type Remarker interface {
	Remarks(l *launch.Launch) ([]Remark, error)
}
