package x86

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// pool holds the constants that follow the code, each once and aligned to its size.
type pool struct {
	bytes   []byte
	offsets map[string]int32
	gaps    [65]int32 // for each size, where the next may go in a line that was begun for that size
}

func (p *pool) add(data []byte) operand {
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
	return memory(rip, offset)
}

// repeat adds size bytes that repeat a pattern.
func (p *pool) repeat(pattern uint64, size uint8) operand {
	var data [64]byte
	for i := uint8(0); i < size; i += 8 {
		binary.LittleEndian.PutUint64(data[i:], pattern)
	}
	return p.add(data[:size])
}

func (p *pool) write(out *strings.Builder) {
	const perLine = 32
	if len(p.bytes) > 0 {
		fmt.Fprintf(out, "\t.data\n\t.balign %d\npool:\n", poolAlignment)
	}
	for at := 0; at < len(p.bytes); at += perLine {
		var words []string
		for i := at; i < at+perLine; i += 4 {
			words = append(words, fmt.Sprintf("%#x", binary.LittleEndian.Uint32(p.bytes[i:])))
		}
		fmt.Fprintf(out, "\t.long %s\t# +%d\n", strings.Join(words, ", "), at)
	}
}
