package deepcopy

// Copies between Go memory and the heap. However many parts one has, they cross packed together.

import (
	"cmp"
	"sort"
	"unsafe"

	"github.com/kiln/kiln/internal/sys/alloc"
)

// maxDirect is the most extents of the heap that are copied one by one. For more, a kernel packs or unpacks them.
const maxDirect = 3

// transfer is what crosses to or from the device at once.
type transfer struct {
	segments []segment
	runs     []run
	size     int64  // once packed
	packed   []byte // kept until the next transfer in the same direction
}

// segment is a span within one placement, which stays where it is until the transfer has ended.
type segment struct {
	span
	placement *entry[placement]
}

func (p segment) offset() uintptr { return p.from() - p.placement.from }
func (p segment) at() int64       { return p.placement.value.at + int64(p.offset()) }

// lastSent is the segment's bytes as they were last sent, or nil.
func (p segment) lastSent() []byte {
	if p.placement.value.lastSent == nil {
		return nil
	}
	return (*p.placement.value.lastSent)[p.offset():][:p.size]
}

// run is segments that lie side by side in the heap.
type run struct {
	extent
	packedAt int64
}

func (t *transfer) add(e *entry[placement], s span) { t.segments = append(t.segments, segment{s, e}) }

// plan finds the runs.
func (t *transfer) plan() {
	sortBy(t.segments, func(p *segment) uint64 { return uint64(p.at()) })
	for _, p := range t.segments {
		start, last := p.at(), len(t.runs)-1
		if p.offset() == 0 {
			start -= int64(p.placement.value.padding)
		}
		if last < 0 || t.runs[last].end() < start {
			t.runs, last = append(t.runs, run{extent{p.at(), 0}, t.size + (p.at()-t.size)&7}), last+1
		}
		r := &t.runs[last]
		r.size = max(r.size, p.at()+int64(p.size)-r.at)
		t.size = r.packedAt + r.size
	}
}

// bytesOf is where a segment that lies within the runs is packed.
func (t *transfer) bytesOf(p segment) []byte {
	at, r := p.at(), t.runs[0]
	if at >= r.end() {
		r = t.runs[sort.Search(len(t.runs), func(i int) bool { return t.runs[i].end() > at })]
	}
	return t.packed[r.packedAt+at-r.at:][:p.size]
}

// staging is host memory that is kept from one transfer to the next.
type staging struct{ block *alloc.Block }

func (st *staging) reserve(size int64) (bytes []byte, err error) {
	if st.block == nil || int64(len(st.block.Bytes)) < size {
		st.free()
		if st.block, err = alloc.Allocate(size); err != nil {
			return nil, err
		}
	}
	return st.block.Bytes[:size], nil
}

func (st *staging) free() {
	st.block.Free()
	st.block = nil
}

// load adds a span to what goes to the device. Its links go as the host has them, until relink has seen them, unless
// keepLinks is set.
func (s *Space) load(out *transfer, part span, keepLinks bool) {
	e := s.placements.at(part.from())
	out.add(e, part)
	if part.size == e.to-e.from {
		e.value.sent = s.operation
	}
	if part.layout.holes == nil && e.value.lastSent == nil {
		return
	}
	lastSent := lastSentOf(e)[part.from()-e.from:]
	if keepLinks {
		part.eachNumbers(func(from, to uintptr) { copy(lastSent[from:to], part.bytes()[from:to]) })
	} else {
		copy(lastSent, part.bytes())
	}
}

// send makes the transfer to the device. keep says that what was packed will be needed.
func (s *Space) send(out *transfer, keep bool) (err error) {
	if len(out.segments) == 0 {
		return nil
	}
	if p := out.segments[0]; len(out.segments) == 1 && p.lastSent() == nil && !keep {
		p.probe(false)
		return s.upload(p.at(), p.bytes())
	}
	out.plan()
	listAt, listSize := (out.size+7)&^7, s.listSize(out)
	if out.packed, err = s.outgoing.reserve(listAt + listSize); err != nil {
		return err
	}
	for _, p := range out.segments {
		if lastSent := p.lastSent(); lastSent != nil {
			copy(out.bytesOf(p), lastSent)
		} else {
			copy(out.bytesOf(p), p.bytes())
		}
	}
	if listSize == 0 {
		for _, r := range out.runs {
			err = cmp.Or(err, s.upload(r.at, out.packed[r.packedAt:][:r.size]))
		}
		return err
	}
	return s.withRoom(listAt+listSize, func(room int64) error {
		copy(out.packed[listAt:], listOf(out.moves(room, toDevice)))
		if err := s.upload(room, out.packed); err != nil {
			return err
		}
		return s.heap.moveAll(extent{room + listAt, listSize})
	})
}

// listSize is the size of the list that packs or unpacks a transfer's runs on the device. It is zero if they are few,
// or if the heap is the host's, where no kernel moves anything.
func (s *Space) listSize(t *transfer) (size int64) {
	for i := 0; i < len(t.runs) && len(t.runs) > maxDirect && s.heap.device != nil; i++ {
		size += (t.runs[i].size + moveChunk - 1) / moveChunk * moveBytes
	}
	return size
}

// moves unpacks the runs from room in the heap, or packs them there.
func (t *transfer) moves(room int64, direction direction) []move {
	moves := make([]move, len(t.runs))
	for i, r := range t.runs {
		moves[i] = move{r.at, room + r.packedAt, r.size}
		if direction == toHost {
			moves[i] = move{room + r.packedAt, r.at, r.size}
		}
	}
	return moves
}

func (s *Space) withRoom(size int64, use func(at int64) error) error {
	room, err := s.heap.allocate(size)
	if err != nil {
		return err
	}
	defer s.heap.release(room)
	return use(room.at)
}

// moveOnDevice makes moves on the device.
func (s *Space) moveOnDevice(moves []move) (err error) {
	if len(moves) <= maxDirect {
		for _, m := range moves {
			err = cmp.Or(err, s.heap.move(s.heap.arg(), m))
		}
		return err
	}
	list := listOf(moves)
	return s.withRoom(int64(len(list)), func(room int64) error {
		if err := s.upload(room, list); err != nil {
			return err
		}
		return s.heap.moveAll(extent{room, int64(len(list))})
	})
}

// clear zeroes a transfer's segments on the device.
func (s *Space) clear(t *transfer) error {
	t.plan()
	moves := t.moves(0, toDevice)
	for i := range moves {
		moves[i].from = zeros
	}
	return s.moveOnDevice(moves)
}

// fetch makes the transfer to the host. Where before gives what a segment held, only the numbers that have changed are
// written: the others may be another goroutine's to write. clashed says that one of those that changed has also
// changed on the host.
func (s *Space) fetch(spans []span, before func(segment) []byte) (clashed bool, err error) {
	in := transfer{segments: make([]segment, 0, len(spans))}
	for _, part := range spans {
		if part.layout.numbers != 0 {
			in.add(s.placements.at(part.from()), part)
		}
	}
	if len(in.segments) == 0 {
		return false, nil
	}
	if p := in.segments[0]; len(in.segments) == 1 && p.lastSent() == nil && before(p) == nil {
		p.probe(true)
		return false, s.download(p.bytes(), p.at())
	}
	if err := s.receive(&in); err != nil {
		return false, err
	}
	for _, p := range in.segments {
		host, now, old, lastSent := p.bytes(), in.bytesOf(p), before(p), p.lastSent()
		p.eachNumbers(func(from, to uintptr) {
			if old == nil {
				copy(host[from:to], now[from:to])
			} else if copyChanges(host[from:to], now[from:to], old[from:to], p.layout.numbers) {
				clashed = true
			}
			if lastSent != nil {
				copy(lastSent[from:to], now[from:to])
			}
		})
	}
	return clashed, nil
}

// probe touches each page of a span that a driver is about to be given, since a fault in its code would be fatal.
func (s span) probe(writes bool) {
	const smallestPage = 4096
	for i, bytes := 0, s.bytes(); i < len(bytes)+smallestPage-1; i += smallestPage {
		at := &bytes[min(i, len(bytes)-1)]
		touch(at, *at, writes)
	}
}

// touch hides from the compiler that nothing comes of it.
//
//go:noinline
func touch(at *byte, value byte, writes bool) {
	if writes {
		*at = value
	}
}

func (s *Space) receive(in *transfer) (err error) {
	in.plan()
	if in.packed, err = s.incoming.reserve(in.size); err != nil {
		return err
	}
	if s.listSize(in) == 0 {
		for _, r := range in.runs {
			err = cmp.Or(err, s.download(in.packed[r.packedAt:][:r.size], r.at))
		}
		return err
	}
	return s.withRoom(in.size, func(room int64) error {
		if err := s.moveOnDevice(in.moves(room, toHost)); err != nil {
			return err
		}
		return s.download(in.packed, room)
	})
}

func (s *Space) upload(at int64, from []byte) error {
	s.log(len(from), "to")
	return s.heap.upload(at, from)
}

func (s *Space) download(to []byte, at int64) error {
	s.log(len(to), "from")
	return s.heap.download(to, at)
}

// copyChanges goes in the largest steps that take in no two numbers. It reports whether it has overwritten a change.
func copyChanges(to, now, before []byte, numbers uintptr) (clashed bool) {
	sizes := numbers | uintptr(len(to)) | uintptr(unsafe.Pointer(&to[0])) | 8
	switch {
	case string(now) == string(before):
		return false
	case sizes&3 != 0:
		return copyChangedWords[uint8](to, now, before)
	case sizes&4 != 0:
		return copyChangedWords[uint32](to, now, before)
	}
	return copyChangedWords[uint64](to, now, before)
}

func copyChangedWords[T uint8 | uint32 | uint64](toBytes, nowBytes, beforeBytes []byte) bool {
	words := func(bytes []byte) []T {
		return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(toBytes)/int(unsafe.Sizeof(T(0))))
	}
	to, before, clashes := words(toBytes), words(beforeBytes), T(0)
	for i, word := range words(nowBytes) {
		if word != before[i] {
			to[i], clashes = word, clashes|(to[i]^before[i])
		}
	}
	return clashes != 0
}
