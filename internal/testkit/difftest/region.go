package difftest

import (
	"bytes"

	"github.com/kiln/kiln/internal/testkit/filetest"
)

const (
	canary      = 0xa5
	canaryBytes = 8 << 10 // the most on each side of a buffer
	vastBytes   = 1 << 30
	spareBytes  = 1 << 20 // that a region may have beyond its need, and still be used again
)

// region is memory between two guard pages, which holds one buffer at a time with canaries round it.
type region struct {
	memory     []byte
	free       func() error
	start, end int // of the buffer's data
}

// place returns a buffer that starts with data, and has just its slack between it and one of the guard pages.
func (r *region) place(data []byte, config Config) ([]byte, error) {
	length := len(data)
	if config.Vast {
		length += vastBytes
	}
	if size := length + 2*config.Slack; size > len(r.memory) || size+spareBytes < len(r.memory) {
		if err := r.resize(size + canaryBytes); err != nil {
			return nil, err
		}
	}
	if r.start = len(r.memory) - config.Slack - length; config.AtStart {
		r.start = config.Slack
	}
	r.end = r.start + len(data)
	for _, side := range r.sides() {
		copy(side, bytes.Repeat([]byte{canary}, len(side)))
	}
	copy(r.data(), data)
	return r.memory[r.start:][:length:length], nil
}

func (r *region) data() []byte { return r.memory[r.start:r.end] }

func (r *region) sides() [2][]byte {
	return [2][]byte{r.memory[max(0, r.start-canaryBytes):r.start], r.memory[r.end:min(len(r.memory), r.end+canaryBytes)]}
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
	for _, side := range r.sides() {
		if bytes.Count(side, []byte{canary}) != len(side) {
			return false
		}
	}
	return true
}
