package deepcopy

// Where Go memory lies in the heap.

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"
)

// extent is the place of some Go memory. It lasts while any of that is present, or a launch is using it.
type extent struct {
	start unsafe.Pointer
	at    int64
	block *block
	// mirror is what was last sent, once any of that has holes. It shows which links have changed on the host, and
	// which numbers on the device.
	mirror  *[]byte
	sent    uint32 // the operation that last sent all of it
	padding uint8  // bytes before it that belong to no other
	way     way
}

// block is the room of the extents that were placed together.
type block struct {
	stretch
	extents int
}

func (s *Space) offsetOf(address uintptr) int64 {
	e := s.extents.at(address)
	return e.value.at + int64(address-e.from)
}

// place makes sure that each of some sorted, disjoint pieces lies within one extent.
func (s *Space) place(pieces []span) error {
	added := s.missing(pieces)
	if len(added) == 0 {
		return nil
	}
	room, err := s.heap.allocate(arrange(added))
	if err != nil {
		return err
	}
	b := &block{room, len(added)}
	var moves []move
	var absorbed []extent
	for i := range added {
		e := &added[i]
		e.value.at, e.value.block = e.value.at+room.at, b
		for _, old := range s.extents.within(e.from, e.to) {
			moves = append(moves, move{e.value.at + int64(old.from-e.from), old.value.at, int64(old.to - old.from)})
			if absorbed = append(absorbed, old.value); old.value.mirror != nil {
				copy(mirrorOf(e)[old.from-e.from:], *old.value.mirror)
			}
		}
	}
	if err := s.carryOut(moves); err != nil {
		s.heap.release(room)
		return err
	}
	for _, old := range absorbed {
		s.leave(old.block)
		clear(s.settled)
	}
	s.extents.insert(added)
	return nil
}

// missing returns the extents to add. Each takes in the old ones that it overlaps.
func (s *Space) missing(pieces []span) (added []entry[extent]) {
	for i, p := range pieces {
		e := entry[extent]{p.from(), p.to(), extent{start: p.start, way: p.way}}
		if old := s.extents.within(e.from, e.to); len(old) > 0 {
			if old[0].from <= e.from && e.to <= old[0].to {
				continue
			} else if old[0].from < e.from {
				e.from, e.value.start = old[0].from, old[0].value.start
			}
			e.to = max(e.to, old[len(old)-1].to)
		}
		if last := len(added) - 1; last >= 0 && added[last].to > e.from {
			added[last].to, added[last].value.way = e.to, added[last].value.way|p.way
			continue
		} else if last < 0 {
			added = slices.Grow(added, len(pieces)-i)
		}
		added = append(added, e)
	}
	return added
}

// arrange lays extents out from zero, and returns their size. Those that go there lie side by side, and so do those
// that come back, so that one transfer serves each way.
func arrange(extents []entry[extent]) (size int64) {
	for _, way := range [...]way{there, there | back, back, 0} {
		for i := range extents {
			e := &extents[i]
			if e.value.way != way {
				continue
			}
			// Small ones stay as aligned as any number needs, and large ones as a GPU's cache lines do.
			alignment := uintptr(8)
			if e.to-e.from >= 32*blockAlignment {
				alignment = blockAlignment
			}
			e.value.padding = uint8((e.from - uintptr(size)) % alignment)
			e.value.at = size + int64(e.value.padding)
			size = e.value.at + int64(e.to-e.from)
		}
	}
	return size
}

func (s *Space) leave(b *block) {
	if b.extents--; b.extents == 0 {
		s.heap.release(b.stretch)
	}
}

// tidy gives back the room of what is not present, among the extents that some sorted spans touch.
func (s *Space) tidy(spans []span) {
	if len(spans) > 0 {
		s.extents.drop(spans[0].from(), spans[len(spans)-1].to(), func(e entry[extent]) bool {
			unwanted := len(s.claims.within(e.from, e.to)) == 0
			if unwanted {
				s.leave(e.value.block)
			}
			return unwanted
		})
	}
	if s.heap.used().size == 0 && s.heap.size() > maxIdleHeap {
		s.free()
	}
}

func mirrorOf(e *entry[extent]) []byte {
	if e.value.mirror == nil {
		e.value.mirror = new(bytes.Clone(unsafe.Slice((*byte)(e.value.start), e.to-e.from)))
	}
	return *e.value.mirror
}

// relink brings the device's links up to date with the host's, by adding those that differ to a shipment.
func (s *Space) relink(links []link, out *shipment) {
	var holder, changed *entry[extent]
	var bytes [24]byte
	for _, l := range links {
		if at := uintptr(l.at); holder == nil || at < holder.from || at >= holder.to {
			holder = s.extents.at(at)
		}
		offset := uintptr(l.at) - holder.from
		known, wanted := mirrorOf(holder)[offset:][:l.size], bytes[:l.size]
		copy(wanted, unsafe.Slice((*byte)(l.at), l.size))
		word := binary.LittleEndian.Uint64(known)
		switch {
		case l.followed:
			word = uint64(s.offsetOf(l.to))
		case l.to == 0:
			word = 0
		case word == 0: // any other will do, and may be what another kernel needs
			word = nowhere
		}
		if binary.LittleEndian.PutUint64(wanted, word); string(wanted) != string(known) {
			if holder != changed {
				s.settled.forget(holder.from, holder.to)
				changed = holder
			}
			if copy(known, wanted); holder.value.sent != s.operation {
				out.add(holder, span{start: l.at, size: uintptr(l.size)})
			}
		}
	}
}
