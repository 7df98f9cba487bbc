package filetest

import (
	"bytes"

	"github.com/kiln/kiln/internal/lists"
)

const (
	canary      = 0xa5    // surrounds a buffer, so that stray reads give wrong values and stray writes can be seen
	canaryBytes = 8 << 10 // the most on each side of a buffer
	hugeBytes   = 1 << 30
	spareBytes  = 1 << 20 // that a Guarded may have beyond its need, and still be used again
)

// Placement says how a buffer lies between two guard pages.
type Placement struct {
	Slack   int  // readable bytes around it; a guard page lies beyond them
	Huge    bool // it goes on for a gigabyte past its data, so that the device cannot count on small offsets
	AtStart bool // it is placed against the guard page before it, not the one after
}

// Guarded is memory between two guard pages, which holds one buffer at a time with canaries around it.
type Guarded struct {
	memory     []byte
	free       func() error
	start, end int // of the buffer's data
}

// Place returns a buffer that starts with data.
func (g *Guarded) Place(data []byte, at Placement) (_ []byte, err error) {
	length := len(data)
	if at.Huge {
		length += hugeBytes
	}
	if size := length + 2*at.Slack; size >= len(g.memory) || size+spareBytes < len(g.memory) {
		g.Free()
		if g.memory, g.free, err = AllocateGuarded(size + canaryBytes); err != nil {
			return nil, err
		}
	}
	g.start = len(g.memory) - at.Slack - length
	if at.AtStart {
		g.start = at.Slack
	}
	g.end = g.start + len(data)
	for _, side := range g.sides() {
		copy(side, bytes.Repeat([]byte{canary}, len(side)))
	}
	copy(g.Data(), data)
	return g.memory[g.start:][:length:length], nil
}

// Data is the part of the buffer that Place has filled.
func (g Guarded) Data() []byte { return g.memory[g.start:g.end] }

func (g Guarded) sides() [][]byte {
	return [][]byte{g.memory[max(0, g.start-canaryBytes):g.start], g.memory[g.end:min(len(g.memory), g.end+canaryBytes)]}
}

// IsIntact reports whether the canaries are.
func (g Guarded) IsIntact() bool {
	return lists.All(g.sides(), func(side []byte) bool { return bytes.Count(side, []byte{canary}) == len(side) })
}

// Free gives back the memory, if there is any.
func (g *Guarded) Free() {
	if g.free != nil {
		_ = g.free() // which fails only for memory that was never mapped
	}
}
