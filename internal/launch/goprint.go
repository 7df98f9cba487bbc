package launch

// What Go kernels print, and what they panic with.

import (
	"io"
	"os"

	"github.com/kiln/kiln/internal/ir"
)

// panics is the values that one place has panicked with, by global id. A finding speaks of the lowest group, so only
// that one's are kept.
type panics struct {
	group uint64
	words map[[3]uint64][]uint64
}

// goText takes the values of one operation. It returns any text that they complete, and where that goes.
func (p *Printer) goText(format *ir.GoFormat, words []uint64) (io.Writer, []byte) {
	if format.IsPiece {
		words = p.join(format, [3]uint64(words), words[3:])
	}
	switch {
	case p.out == nil:
	case format.Use == ir.PrintsOutput:
		return p.out, []byte(format.Decode(words).(string))
	case format.Use == ir.PrintsError && p.out != io.Discard:
		return os.Stderr, []byte(format.Decode(words).(string))
	}
	return nil, nil
}

// join adds a piece to a work-item's earlier ones, and returns them all.
func (p *Printer) join(format *ir.GoFormat, id [3]uint64, piece []uint64) []uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pieces == nil {
		p.pieces, p.panics = map[[3]uint64][]uint64{}, map[*ir.GoFormat]panics{}
	}
	words := append(p.pieces[id], piece...)
	if format.Use == ir.Continues {
		p.pieces[id] = words
		return words
	}
	delete(p.pieces, id)
	if format.Use == ir.Panics {
		r := p.over
		group, _ := r.NumbersOf([3]uint64{id[0] - r.Offset[0], id[1] - r.Offset[1], id[2] - r.Offset[2]})
		if lowest := p.panics[format]; lowest.words == nil || group < lowest.group {
			p.panics[format] = panics{group, map[[3]uint64][]uint64{id: words}}
		} else if group == lowest.group {
			lowest.words[id] = words
		}
	}
	return words
}

// PanicWords returns what a work-item of the lowest group put out in pieces, before a fault. p may be nil.
func (p *Printer) PanicWords(format *ir.GoFormat, id [3]uint64) (words []uint64, found bool) {
	if p == nil {
		return nil, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	words, found = p.panics[format].words[id]
	return words, found
}
