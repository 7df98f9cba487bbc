// Package arena gives a launch the Go memory that a kernel's slices and pointers reach.
//
// Memory without pointers, which the kernel's struct refers to directly, is used in place. All that is linked
// through further pointers is copied into one block, in which they are offsets, and the bytes that the kernel has
// changed are copied back. A device may read anywhere within an argument, so one that spanned the Go heap, with its
// unmapped holes, would not be safe. Pointers never change, so the collector has nothing to miss.
//
// Pieces that overlap stay together, so aliases remain aliases.
package arena

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/memory"
)

// alignment is kept by every piece that is copied.
const alignment = 16

// Root is a slice or pointer that the kernel holds directly.
type Root struct {
	At   unsafe.Pointer // where it is
	Type reflect.Type
	// Word takes the 8 bytes that stand for its address.
	Word []byte
	// Arg takes its memory, and Word is then an offset into that. It is nil if what it points to holds pointers.
	Arg *launch.Arg
}

// Arena is the linked memory of one launch.
type Arena struct {
	// Arg is the block. Its Bytes are nil if there is no linked memory.
	Arg launch.Arg

	options       Options
	pieces        []piece
	links         []link
	seen          map[run]bool
	offsets       map[reflect.Type][]field
	block, before *memory.Block
}

// Options describe the kernel.
type Options struct {
	Base     uint64 // what is added to an offset in the block to make a pointer
	Capacity bool   // slices reach to their capacity
	Writes   bool   // the kernel may write through a linked pointer
}

// piece is a run of Go memory.
type piece struct {
	start  unsafe.Pointer
	size   uintptr
	linked bool
	offset uintptr // in the block
}

func (p piece) end() uintptr  { return uintptr(p.start) + p.size }
func (p piece) bytes() []byte { return unsafe.Slice((*byte)(p.start), p.size) }

// run is what a slice or pointer refers to.
type run struct {
	start   unsafe.Pointer
	count   uintptr
	element reflect.Type
}

func (r run) size() uintptr { return r.count * r.element.Size() }

// link is a slice or pointer in linked memory.
type link struct {
	at unsafe.Pointer
	to run
}

// field is a slice or pointer within a type.
type field struct {
	offset uintptr
	typ    reflect.Type
}

// New gathers what roots reach, and fills in their words and arguments. The caller must call Finish.
func New(roots []Root, options Options) (*Arena, error) {
	a := &Arena{options: options}
	runs, anyLinked := make([]run, len(roots)), false
	for i, root := range roots {
		runs[i], anyLinked = a.target(root.At, root.Type), anyLinked || root.Arg == nil
		a.add(runs[i], root.Arg == nil)
	}
	for next := 0; next < len(a.links); next++ {
		a.add(a.links[next].to, true)
	}
	if size := a.merge(); anyLinked {
		if err := a.fill(size); err != nil {
			return nil, err
		}
	}
	for i, root := range roots {
		binary.LittleEndian.PutUint64(root.Word, a.bind(root.Arg, runs[i]))
	}
	if anyLinked && a.options.Writes {
		var err error
		if a.before, err = memory.Allocate(int64(len(a.block.Bytes))); err != nil {
			a.block.Free()
			return nil, err
		}
		copy(a.before.Bytes, a.block.Bytes)
	}
	return a, nil
}

func (a *Arena) target(at unsafe.Pointer, t reflect.Type) run {
	r := run{start: *(*unsafe.Pointer)(at), count: 1, element: t.Elem()}
	switch {
	case r.start == nil:
		r.count = 0
	case t.Kind() == reflect.Slice && a.options.Capacity:
		r.count = uintptr(cap(*(*[]struct{})(at)))
	case t.Kind() == reflect.Slice:
		r.count = uintptr(len(*(*[]struct{})(at)))
	}
	return r
}

func (a *Arena) add(r run, linked bool) {
	if r.size() == 0 || linked && a.seen[r] {
		return
	}
	a.pieces = append(a.pieces, piece{start: r.start, size: r.size(), linked: linked})
	if !linked {
		return
	}
	if a.seen == nil {
		a.seen, a.offsets = map[run]bool{}, map[reflect.Type][]field{}
	}
	fields := a.fieldsOf(r.element)
	if len(fields) == 0 {
		return
	}
	a.seen[r] = true
	for i := range r.count {
		for _, f := range fields {
			at := unsafe.Add(r.start, i*r.element.Size()+f.offset)
			a.links = append(a.links, link{at, a.target(at, f.typ)})
		}
	}
}

func (a *Arena) fieldsOf(t reflect.Type) []field {
	fields, known := a.offsets[t]
	if known {
		return fields
	}
	within := func(offset uintptr, inner []field) {
		for _, f := range inner {
			fields = append(fields, field{offset + f.offset, f.typ})
		}
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		fields = []field{{0, t}}
	case reflect.Struct:
		for f := range t.Fields() {
			within(f.Offset, a.fieldsOf(f.Type))
		}
	case reflect.Array:
		for i, inner := 0, a.fieldsOf(t.Elem()); i < t.Len() && len(inner) > 0; i++ {
			within(uintptr(i)*t.Elem().Size(), inner)
		}
	}
	a.offsets[t] = fields
	return fields
}

// merge joins the pieces that overlap, which lie in one allocation, and returns the size of the block.
func (a *Arena) merge() uintptr {
	slices.SortFunc(a.pieces, func(p, q piece) int { return cmp.Compare(uintptr(p.start), uintptr(q.start)) })
	merged := a.pieces[:0]
	for _, p := range a.pieces {
		if len(merged) == 0 || merged[len(merged)-1].end() <= uintptr(p.start) {
			merged = append(merged, p)
			continue
		}
		last := &merged[len(merged)-1]
		last.size, last.linked = max(last.end(), p.end())-uintptr(last.start), last.linked || p.linked
	}
	a.pieces = merged
	size := uintptr(alignment) // empty slices point here
	for i, p := range a.pieces {
		if p.linked {
			a.pieces[i].offset = size + (uintptr(p.start)-size)%alignment
			size = a.pieces[i].offset + p.size
		}
	}
	return size
}

// find returns the piece that holds an address, and how far into it that is.
func (a *Arena) find(address unsafe.Pointer) (piece, uintptr) {
	i, _ := slices.BinarySearchFunc(a.pieces, uintptr(address)+1, func(p piece, after uintptr) int { return cmp.Compare(p.end(), after) })
	return a.pieces[i], uintptr(address) - uintptr(a.pieces[i].start)
}

func (a *Arena) fill(size uintptr) (err error) {
	if a.block, err = memory.Allocate(int64(size)); err != nil {
		return err
	}
	a.Arg = launch.Arg{Bytes: a.block.Bytes, Slack: memory.Slack}
	for _, p := range a.pieces {
		if p.linked {
			copy(a.block.Bytes[p.offset:], p.bytes())
		}
	}
	for _, l := range a.links {
		p, within := a.find(l.at)
		binary.LittleEndian.PutUint64(a.block.Bytes[p.offset+within:], a.bind(nil, l.to))
	}
	return nil
}

// bind returns the word for a reference: an offset into arg, which it sets, or a pointer into the block if arg is nil.
func (a *Arena) bind(arg *launch.Arg, r run) uint64 {
	switch {
	case r.start == nil:
		return 0
	case r.size() == 0 && arg == nil:
		return a.options.Base
	case r.size() == 0:
		arg.Bytes = []byte{}
		return 0
	}
	p, within := a.find(r.start)
	switch {
	case arg == nil:
		return a.options.Base + uint64(p.offset+within)
	case p.linked:
		*arg, a.options.Writes = a.Arg, true
		return uint64(p.offset + within)
	}
	arg.Bytes = p.bytes()
	return uint64(within)
}

// Finish copies back what the kernel has changed, and frees the block. Other bytes are left alone: they may be
// pointers, or another goroutine's to write.
func (a *Arena) Finish() {
	if a.before != nil {
		for _, p := range a.pieces {
			if p.linked {
				copyChanges(p.bytes(), a.block.Bytes[p.offset:], a.before.Bytes[p.offset:])
			}
		}
		a.before.Free()
	}
	if a.block != nil {
		a.block.Free()
	}
}

func copyChanges(to, now, before []byte) {
	const step = 256
	for start := 0; start < len(to); start += step {
		end := min(start+step, len(to))
		if bytes.Equal(now[start:end], before[start:end]) {
			continue
		}
		for i := start; i < end; i++ {
			if now[i] != before[i] {
				to[i] = now[i]
			}
		}
	}
}
