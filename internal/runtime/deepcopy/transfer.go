package deepcopy

// Copies between Go memory and the heap. However many parts one has, they cross packed together.

import (
	"cmp"
	"sort"
	"unsafe"

	"github.com/kiln/kiln/internal/sys/alloc"
)

// maxDirect is the most stretches of the heap that are copied one by one. For more, a kernel packs or unpacks them.
const maxDirect = 3

// shipment is what one transfer carries.
type shipment struct {
	parcels []parcel
	runs    []run
	size    int64  // once packed
	packed  []byte // kept until the next shipment in the same direction
}

// parcel is a span within one extent, which stays where it is until the transfer has ended.
type parcel struct {
	span
	extent *entry[extent]
}

func (p parcel) offset() uintptr { return p.from() - p.extent.from }
func (p parcel) at() int64       { return p.extent.value.at + int64(p.offset()) }

// mirrored is the parcel's bytes in its extent's mirror, or nil.
func (p parcel) mirrored() []byte {
	if p.extent.value.mirror == nil {
		return nil
	}
	return (*p.extent.value.mirror)[p.offset():][:p.size]
}

// run is parcels that lie side by side in the heap.
type run struct {
	stretch
	packedAt int64
}

func (sh *shipment) add(e *entry[extent], s span) { sh.parcels = append(sh.parcels, parcel{s, e}) }

// plan finds the runs.
func (sh *shipment) plan() {
	sortBy(sh.parcels, func(p *parcel) uint64 { return uint64(p.at()) })
	for _, p := range sh.parcels {
		start, last := p.at(), len(sh.runs)-1
		if p.offset() == 0 {
			start -= int64(p.extent.value.padding)
		}
		if last < 0 || sh.runs[last].end() < start {
			sh.runs, last = append(sh.runs, run{stretch{p.at(), 0}, sh.size + (p.at()-sh.size)&7}), last+1
		}
		r := &sh.runs[last]
		r.size = max(r.size, p.at()+int64(p.size)-r.at)
		sh.size = r.packedAt + r.size
	}
}

// bytesOf is where a parcel that lies within the runs is packed.
func (sh *shipment) bytesOf(p parcel) []byte {
	at, r := p.at(), sh.runs[0]
	if at >= r.end() {
		r = sh.runs[sort.Search(len(sh.runs), func(i int) bool { return sh.runs[i].end() > at })]
	}
	return sh.packed[r.packedAt+at-r.at:][:p.size]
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
func (s *Space) load(out *shipment, part span, keepLinks bool) {
	e := s.extents.at(part.from())
	if out.add(e, part); part.size == e.to-e.from {
		e.value.sent = s.operation
	}
	if part.shape.holes == nil && e.value.mirror == nil {
		return
	}
	mirror := mirrorOf(e)[part.from()-e.from:]
	if keepLinks {
		part.eachNumbers(func(from, to uintptr) { copy(mirror[from:to], part.bytes()[from:to]) })
	} else {
		copy(mirror, part.bytes())
	}
}

// send makes the transfer to the device. keep says that what was packed will be needed.
func (s *Space) send(out *shipment, keep bool) (err error) {
	if len(out.parcels) == 0 {
		return nil
	}
	if p := out.parcels[0]; len(out.parcels) == 1 && p.mirrored() == nil && !keep {
		p.probe(false)
		return s.upload(p.at(), p.bytes())
	}
	out.plan()
	listAt, listSize := (out.size+7)&^7, out.listSize()
	if out.packed, err = s.outgoing.reserve(listAt + listSize); err != nil {
		return err
	}
	for _, p := range out.parcels {
		if mirrored := p.mirrored(); mirrored != nil {
			copy(out.bytesOf(p), mirrored)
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
		copy(out.packed[listAt:], listOf(out.moves(room, there)))
		if err := s.upload(room, out.packed); err != nil {
			return err
		}
		return s.heap.moveAll(stretch{room + listAt, listSize})
	})
}

// listSize is the size of the list that packs or unpacks the runs on the device, or zero if they need none.
func (sh *shipment) listSize() (size int64) {
	for i := 0; i < len(sh.runs) && len(sh.runs) > maxDirect; i++ {
		size += (sh.runs[i].size + moveChunk - 1) / moveChunk * moveBytes
	}
	return size
}

// moves unpacks the runs from room in the heap, or packs them there.
func (sh *shipment) moves(room int64, way way) []move {
	moves := make([]move, len(sh.runs))
	for i, r := range sh.runs {
		if moves[i] = (move{r.at, room + r.packedAt, r.size}); way == back {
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

// carryOut makes moves on the device.
func (s *Space) carryOut(moves []move) (err error) {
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
		return s.heap.moveAll(stretch{room, int64(len(list))})
	})
}

// clear zeroes a shipment's parcels on the device.
func (s *Space) clear(sh *shipment) error {
	sh.plan()
	moves := sh.moves(0, there)
	for i := range moves {
		moves[i].from = zeros
	}
	return s.carryOut(moves)
}

// fetch makes the transfer to the host. Where before gives what a parcel held, only the numbers that have changed are
// written: the others may be another goroutine's to write. clashed says that one of those that changed has also
// changed on the host.
func (s *Space) fetch(spans []span, before func(parcel) []byte) (clashed bool, err error) {
	in := shipment{parcels: make([]parcel, 0, len(spans))}
	for _, part := range spans {
		if part.shape.numbers != 0 {
			in.add(s.extents.at(part.from()), part)
		}
	}
	if len(in.parcels) == 0 {
		return false, nil
	}
	if p := in.parcels[0]; len(in.parcels) == 1 && p.mirrored() == nil && before(p) == nil {
		p.probe(true)
		return false, s.download(p.bytes(), p.at())
	}
	if err := s.receive(&in); err != nil {
		return false, err
	}
	for _, p := range in.parcels {
		host, now, old, mirrored := p.bytes(), in.bytesOf(p), before(p), p.mirrored()
		p.eachNumbers(func(from, to uintptr) {
			if old == nil {
				copy(host[from:to], now[from:to])
			} else if copyChanges(host[from:to], now[from:to], old[from:to], p.shape.numbers) {
				clashed = true
			}
			if mirrored != nil {
				copy(mirrored[from:to], now[from:to])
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

func (s *Space) receive(in *shipment) (err error) {
	in.plan()
	if in.packed, err = s.incoming.reserve(in.size); err != nil {
		return err
	}
	if in.listSize() == 0 {
		for _, r := range in.runs {
			err = cmp.Or(err, s.download(in.packed[r.packedAt:][:r.size], r.at))
		}
		return err
	}
	return s.withRoom(in.size, func(room int64) error {
		if err := s.carryOut(in.moves(room, back)); err != nil {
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
