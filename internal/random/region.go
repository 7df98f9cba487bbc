package random

import (
	"bytes"

	"github.com/kiln/kiln/internal/filetest"
)

const canary = 0xa5

// region is memory between two guard pages, which holds one buffer at a time with canaries in the rest.
type region struct {
	memory     []byte
	free       func() error
	start, end int // of the buffer
}

// place returns a copy of data that has just slack bytes between it and one of the guard pages.
func (r *region) place(data []byte, slack int, atStart bool) ([]byte, error) {
	if size := len(data) + 2*slack; size > len(r.memory) || size+64<<10 < len(r.memory) {
		if err := r.resize(size); err != nil {
			return nil, err
		}
	}
	if r.start = len(r.memory) - slack - len(data); atStart {
		r.start = slack
	}
	r.end = r.start + len(data)
	r.memory[0] = canary
	for filled := 1; filled < len(r.memory); filled *= 2 {
		copy(r.memory[filled:], r.memory[:filled])
	}
	copy(r.memory[r.start:], data)
	return r.memory[r.start:r.end:r.end], nil
}

func (r *region) resize(size int) (err error) {
	if r.free != nil {
		if err := r.free(); err != nil {
			return err
		}
	}
	r.memory, r.free, err = filetest.AllocateGuarded(size)
	return err
}

func (r *region) canariesLive() bool {
	count := func(b []byte) int { return bytes.Count(b, []byte{canary}) }
	return count(r.memory[:r.start])+count(r.memory[r.end:]) == len(r.memory)-(r.end-r.start)
}
