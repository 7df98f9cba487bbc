package x86

import (
	"encoding/binary"
	"fmt"
	"sort"
	"strings"

	"github.com/kiln/kiln/internal/back"
	"github.com/kiln/kiln/internal/back/regalloc"
)

const (
	loopAlignment = 32
	poolAlignment = 64
	// toThunk as the offset of a reference names the code that serves OpHost.
	toThunk = -1
)

// jump ends a piece.
type jump struct {
	to   int32
	cond condition
	size uint8 // zero if there is no jump
}

func (j *jump) lengthen() { j.size = 6 - bit(j.cond == always) }

// placed is a piece with its address and the jumps that it needs.
type placed struct {
	regalloc.Piece
	address int32
	jumps   [2]jump
	target  bool
}

// link puts the pieces together, followed by the thunk and the pool.
func (e *emitter) link(pieces []regalloc.Piece) *back.Code {
	if e.callsHost {
		start := e.Position()
		e.hostThunk()
		pieces = append(pieces, regalloc.Piece{Start: start, End: e.Position(), Next: -1, Else: -1})
	}
	layout := e.chooseJumps(pieces)
	size := relax(layout)
	poolAt := alignUp(size, poolAlignment)
	out := make([]byte, 0, int(poolAt)+len(e.pool.bytes))
	for i := range layout {
		p := &layout[i]
		out = append(appendNops(out, int(p.address)-len(out)), e.code[p.Start:p.End]...)
		e.resolve(out, p, poolAt, layout[len(layout)-1].address)
		for _, j := range p.jumps {
			out = appendJump(out, j, layout[j.to].address)
		}
	}
	code := &back.Code{Bytes: append(out[:poolAt], e.pool.bytes...), StackBytes: int(e.stackBytes)}
	if e.callsHost {
		code.StackBytes += thunkStackBytes
	}
	if e.listing != nil {
		code.Listing = e.text(layout)
	}
	return code
}

func alignUp(n, unit int32) int32 { return (n + unit - 1) &^ (unit - 1) }

func (e *emitter) chooseJumps(pieces []regalloc.Piece) []placed {
	layout := make([]placed, len(pieces))
	for i, piece := range pieces {
		p, following, otherwise := &layout[i], int32(i+1), piece.Next
		p.Piece = piece
		if piece.Else >= 0 && piece.Else != piece.Next {
			p.jumps[0], otherwise = jump{piece.Next, e.conditions[piece.Block.ID], 2}, piece.Else
			// The conditional jump goes to the side that does not follow, or else to the earlier and so hotter one.
			if piece.Next == following || piece.Else != following && piece.Else < piece.Next {
				p.jumps[0], otherwise = jump{piece.Else, e.conditions[piece.Block.ID].not(), 2}, piece.Next
			}
			layout[p.jumps[0].to].target = true
		}
		if otherwise >= 0 && otherwise != following {
			p.jumps[1] = jump{otherwise, always, 2}
			layout[otherwise].target = true
		}
	}
	return layout
}

// relax gives each piece its address, lengthening the jumps that do not reach. It returns the size of the code.
func relax(layout []placed) int32 {
	const patience = 8 // after which all jumps are made long, to keep the time linear
	for round := 0; ; round++ {
		at := int32(0)
		for i := range layout {
			p := &layout[i]
			if p.InnerLoop {
				at = alignUp(at, loopAlignment)
			}
			p.address = at
			at += p.End - p.Start + int32(p.jumps[0].size+p.jumps[1].size)
		}
		settled := true
		for i := range layout {
			p := &layout[i]
			end := p.address + p.End - p.Start
			for k := range p.jumps {
				j := &p.jumps[k]
				end += int32(j.size)
				if distance := layout[j.to].address - end; j.size == 2 && (distance != int32(int8(distance)) || round == patience) {
					j.lengthen()
					settled = false
				}
			}
		}
		if settled {
			return at
		}
	}
}

// resolve fills in the references from p, which is already in out.
func (e *emitter) resolve(out []byte, p *placed, poolAt, thunkAt int32) {
	moved := p.address - p.Start
	i := sort.Search(len(e.references), func(i int) bool { return e.references[i].at >= p.Start })
	for ; i < len(e.references) && e.references[i].at < p.End; i++ {
		r := e.references[i]
		to := poolAt + r.offset
		if r.offset == toThunk {
			to = thunkAt
		}
		binary.LittleEndian.PutUint32(out[r.at+moved:], uint32(to-(r.end+moved)))
	}
}

func appendJump(out []byte, j jump, address int32) []byte {
	distance := address - int32(len(out)) - int32(j.size)
	switch {
	case j.size == 0:
		return out
	case j.size == 2:
		return append(out, shortJump(j.cond), byte(distance))
	case j.cond == always:
		out = append(out, 0xe9)
	default:
		out = append(out, 0x0f, 0x80|byte(j.cond))
	}
	return binary.LittleEndian.AppendUint32(out, uint32(distance))
}

// nops are the recommended instructions of each length that do nothing.
var nops = [...]string{
	"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00", "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

func appendNops(out []byte, n int) []byte {
	for ; n > 0; n -= len(nops) - 1 {
		out = append(out, nops[min(n, len(nops)-1)]...)
	}
	return out
}

// text is the whole listing.
func (e *emitter) text(layout []placed) string {
	var out strings.Builder
	out.WriteString("\t.intel_syntax noprefix\n")
	for i, p := range layout {
		if p.InnerLoop {
			fmt.Fprintf(&out, "\t.balign %d\n", loopAlignment)
		}
		if e.callsHost && i == len(layout)-1 {
			out.WriteString("host:\n")
		}
		if p.target && p.Block != nil {
			fmt.Fprintf(&out, ".L%d:\t# b%d at %#x\n", i, p.Block.ID, p.address)
		} else if p.target {
			fmt.Fprintf(&out, ".L%d:\n", i)
		}
		e.listing.write(&out, p.Start, p.End)
		for _, j := range p.jumps {
			if j.size != 0 {
				fmt.Fprintf(&out, "\tj%s .L%d\n", conditionNames[j.cond], j.to)
			}
		}
	}
	e.pool.write(&out)
	return out.String()
}
