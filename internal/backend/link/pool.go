package link

import (
	"encoding/binary"
	"fmt"
	"strings"
)

const poolAlignment = 64

// Pool holds the constants that follow the code, each once and aligned to its size.
type Pool struct {
	bytes   []byte
	offsets map[string]int32
	gaps    [65]int32 // for each size, where the next may go in a line that was begun for that size
}

// Add returns the offset of data, whose size is a power of two up to 64.
func (p *Pool) Add(data []byte) int32 {
	offset, known := p.offsets[string(data)]
	if !known {
		gap := &p.gaps[len(data)]
		if *gap%poolAlignment == 0 {
			*gap = int32(len(p.bytes))
			p.bytes = append(p.bytes, make([]byte, poolAlignment)...)
		}
		offset = *gap
		*gap += int32(copy(p.bytes[offset:], data))
		if p.offsets == nil {
			p.offsets = map[string]int32{}
		}
		p.offsets[string(data)] = offset
	}
	return offset
}

// Repeat adds size bytes that repeat a pattern.
func (p *Pool) Repeat(pattern uint64, size uint8) int32 {
	var data [64]byte
	for i := uint8(0); i < size; i += 8 {
		binary.LittleEndian.PutUint64(data[i:], pattern)
	}
	return p.Add(data[:size])
}

func (p *Pool) write(out *strings.Builder, comment string) {
	const perLine = 32
	if len(p.bytes) > 0 {
		fmt.Fprintf(out, "\t.data\n\t.balign %d\npool:\n", poolAlignment)
	}
	for at := 0; at < len(p.bytes); at += perLine {
		var words []string
		for i := at; i < at+perLine; i += 4 {
			words = append(words, fmt.Sprintf("%#x", binary.LittleEndian.Uint32(p.bytes[i:])))
		}
		fmt.Fprintf(out, "\t.long %s\t%s +%d\n", strings.Join(words, ", "), comment, at)
	}
}

// Size is the bytes that the pool adds to the code.
func (p *Pool) Size() int { return len(p.bytes) }
