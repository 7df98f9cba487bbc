// Package link has a function's code emitted, and puts the fragments together with their jumps and constants, for any
// processor.
package link

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// ToThunk as the offset of a reference names the code that serves OpHost. Lower offsets name a Callee.
const ToThunk = -1

// Reference is an instruction, ending at End, whose bytes at At name a place in the pool.
type Reference struct{ At, End, Offset int32 }

// Buffer is what an emitter writes.
type Buffer struct {
	Code        []byte
	Pool        Pool
	Listing     *Listing // nil unless text is wanted
	StackBytes  int32    // from the link down to the stack pointer; the emitter's Enter sets it
	KeepsPlaces bool
	references  []Reference
	places      []backend.Place
}

// Position is how many bytes have been written.
func (b *Buffer) Position() int32 { return int32(len(b.Code)) }

// Refer adds a Reference. They must be added in rising order.
func (b *Buffer) Refer(at, end, offset int32) {
	b.references = append(b.references, Reference{at, end, offset})
}

// Jump ends a fragment.
type Jump struct {
	If      *ir.Block // whose condition it tests; nil if it is always taken
	Negated bool
	Far     bool

	to, size int32 // size is zero if there is no jump
}

// Processor is what linking must be told. A jump's distance is from its first byte.
type Processor interface {
	regalloc.Emitter
	// HostThunk emits the code that serves ir.OpHost, and returns how much more stack that needs.
	HostThunk() (stackBytes int)
	JumpBytes(j Jump) int32
	// Reaches reports whether a jump that is not far will do.
	Reaches(j Jump, distance int32) bool
	AppendJump(out []byte, j Jump, distance int32) []byte
	JumpText(j Jump, label string) string
	AppendNops(out []byte, bytes int) []byte
	// Patch completes a reference, given its bytes and the distance from its end.
	Patch(code []byte, r Reference, distance int32)
}

const loopAlignment = 32

// placed is a fragment with its address and the jumps that it needs.
type placed struct {
	regalloc.Fragment
	address int32
	jumps   [2]Jump
	target  bool
}

// Assemble allocates the program's registers and has p emit it into b. It lays out the fragments, then the host thunk
// if anything calls that, and then the pool.
func (b *Buffer) Assemble(program *regalloc.Program, p Processor) *backend.Code {
	fragments := regalloc.Run(program, p)
	code, thunkStart := &backend.Code{StackBytes: int(b.StackBytes)}, p.Position()
	if slices.ContainsFunc(b.references, func(r Reference) bool { return r.Offset == ToThunk }) {
		code.StackBytes += p.HostThunk()
	}
	fragments = append(fragments, regalloc.Fragment{Start: thunkStart, End: int32(len(b.Code)), Next: -1, Else: -1})
	layout := chooseJumps(p, fragments)
	poolAt := AlignUp(relax(p, layout), poolAlignment)
	out := make([]byte, 0, int(poolAt)+len(b.Pool.bytes))
	for i := range layout {
		fragment := &layout[i]
		out = append(p.AppendNops(out, int(fragment.address)-len(out)), b.Code[fragment.Start:fragment.End]...)
		b.resolve(p, out, fragment, poolAt, layout[len(layout)-1].address)
		for _, j := range fragment.jumps {
			if j.size != 0 {
				out = p.AppendJump(out, j, layout[j.to].address-int32(len(out)))
			}
		}
	}
	code.Bytes, code.Places = append(out[:poolAt], b.Pool.bytes...), b.placesIn(layout)
	if b.Listing != nil {
		code.Listing = b.text(p, layout)
	}
	return code
}

// AlignUp rounds n up to a multiple of a power of two.
func AlignUp(n, unit int32) int32 { return (n + unit - 1) &^ (unit - 1) }

func chooseJumps(p Processor, fragments []regalloc.Fragment) []placed {
	layout := make([]placed, len(fragments))
	set := func(at *Jump, j Jump) {
		j.size = p.JumpBytes(j)
		*at, layout[j.to].target = j, true
	}
	for i, fragment := range fragments {
		layout[i].Fragment = fragment
		following, taken, otherwise := int32(i+1), fragment.Else, fragment.Next
		if fragment.Else >= 0 && fragment.Else != fragment.Next {
			// The conditional jump goes to the side that does not follow, or else to the earlier and so hotter one.
			negated := fragment.Next == following || fragment.Else != following && fragment.Else < fragment.Next
			if !negated {
				taken, otherwise = otherwise, taken
			}
			set(&layout[i].jumps[0], Jump{If: fragment.Block, Negated: negated, to: taken})
		}
		if otherwise >= 0 && otherwise != following {
			set(&layout[i].jumps[1], Jump{to: otherwise})
		}
	}
	return layout
}

// relax gives each fragment its address, lengthening the jumps that do not reach. It returns the size of the code.
func relax(p Processor, layout []placed) int32 {
	const maxSweeps = 8 // after which all jumps are made long, to keep the time linear
	for sweep := 0; ; sweep++ {
		size := int32(0)
		for i := range layout {
			fragment := &layout[i]
			if fragment.InnerLoop {
				size = AlignUp(size, loopAlignment)
			}
			fragment.address = size
			size += fragment.End - fragment.Start + fragment.jumps[0].size + fragment.jumps[1].size
		}
		stable := true
		for i := range layout {
			fragment := &layout[i]
			at := fragment.address + fragment.End - fragment.Start
			for k := range fragment.jumps {
				j := &fragment.jumps[k]
				distance := layout[j.to].address - at
				at += j.size
				if j.size != 0 && !j.Far && (sweep == maxSweeps || !p.Reaches(*j, distance)) {
					j.Far, stable = true, false
					j.size = p.JumpBytes(*j)
				}
			}
		}
		if stable {
			return size
		}
	}
}

// resolve completes the references from a fragment, which is already in out.
func (b *Buffer) resolve(p Processor, out []byte, fragment *placed, poolAt, thunkAt int32) {
	moved := fragment.address - fragment.Start
	i := sort.Search(len(b.references), func(i int) bool { return b.references[i].At >= fragment.Start })
	for ; i < len(b.references) && b.references[i].At < fragment.End; i++ {
		r := b.references[i]
		to := poolAt + r.Offset
		if r.Offset == ToThunk {
			to = thunkAt
		} else if r.Offset < ToThunk {
			to = poolAt + int32(len(b.Pool.bytes)) + firstCallee - r.Offset
		}
		p.Patch(out[r.At+moved:], r, to-(r.End+moved))
	}
}

// text is the whole listing.
func (b *Buffer) text(p Processor, layout []placed) string {
	var out strings.Builder
	out.WriteString(b.Listing.Heading)
	for i, fragment := range layout {
		if fragment.InnerLoop {
			fmt.Fprintf(&out, "\t.balign %d\n", loopAlignment)
		}
		if i == len(layout)-1 && fragment.End > fragment.Start {
			out.WriteString("host:\n")
		}
		if fragment.target && fragment.Block != nil {
			fmt.Fprintf(&out, ".L%d:\t%s b%d at %#x\n", i, b.Listing.Comment, fragment.Block.ID, fragment.address)
		} else if fragment.target {
			fmt.Fprintf(&out, ".L%d:\n", i)
		}
		b.Listing.write(&out, fragment.Start, fragment.End)
		for _, j := range fragment.jumps {
			if j.size != 0 {
				fmt.Fprintf(&out, "\t%s\n", p.JumpText(j, fmt.Sprint(".L", j.to)))
			}
		}
	}
	b.Pool.write(&out, b.Listing.Comment)
	return out.String()
}
