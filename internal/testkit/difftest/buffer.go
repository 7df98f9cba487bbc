package difftest

import (
	"bytes"

	"github.com/kiln/kiln/internal/testkit/filetest"
)

const (
	canary      = 0xa5
	canaryBytes = 8 << 10 // the most on each side of a buffer
	hugeBytes   = 1 << 30
	spareBytes  = 1 << 20 // that a guardedBuffer may have beyond its need, and still be used again
)

// guardedBuffer is memory between two guard pages, which holds one buffer at a time with canaries around it.
type guardedBuffer struct {
	memory     []byte
	free       func() error
	start, end int // of the buffer's data
}

// place returns a buffer that starts with data, and has just its slack between it and one of the guard pages.
func (b *guardedBuffer) place(data []byte, config Config) ([]byte, error) {
	length := len(data)
	if config.Huge {
		length += hugeBytes
	}
	if size := length + 2*config.Slack; size > len(b.memory) || size+spareBytes < len(b.memory) {
		if err := b.resize(size + canaryBytes); err != nil {
			return nil, err
		}
	}
	b.start = len(b.memory) - config.Slack - length
	if config.AtStart {
		b.start = config.Slack
	}
	b.end = b.start + len(data)
	for _, side := range b.sides() {
		copy(side, bytes.Repeat([]byte{canary}, len(side)))
	}
	copy(b.data(), data)
	return b.memory[b.start:][:length:length], nil
}

func (b *guardedBuffer) data() []byte { return b.memory[b.start:b.end] }

func (b *guardedBuffer) sides() [2][]byte {
	return [2][]byte{b.memory[max(0, b.start-canaryBytes):b.start], b.memory[b.end:min(len(b.memory), b.end+canaryBytes)]}
}

func (b *guardedBuffer) resize(size int) (err error) {
	if b.free != nil {
		if err := b.free(); err != nil {
			return err
		}
	}
	b.memory, b.free, err = filetest.AllocateGuarded(size)
	return err
}

func (b *guardedBuffer) canariesIntact() bool {
	for _, side := range b.sides() {
		if bytes.Count(side, []byte{canary}) != len(side) {
			return false
		}
	}
	return true
}
