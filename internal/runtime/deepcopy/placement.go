package deepcopy

// Where Go memory lies in the heap.

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"
)

// placement is where some Go memory lies in the heap. It lasts while any of that is present, or a launch is using it.
type placement struct {
	start unsafe.Pointer
	at    int64
	block *block
	// lastSent is what was last sent, once any of that has holes. It shows which links have changed on the host, and
	// which numbers on the device.
	lastSent  *[]byte
	sent      uint32 // the operation that last sent all of it
	padding   uint8  // bytes before it that belong to no other
	direction direction
}

// block is the room of the placements that were placed together.
type block struct {
	extent
	placements int
}

func (s *Space) offsetOf(address uintptr) int64 {
	e := s.placements.at(address)
	return e.value.at + int64(address-e.from)
}

// place makes sure that each of some sorted, disjoint pieces lies within one placement.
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
	var absorbed []placement
	for i := range added {
		e := &added[i]
		e.value.at, e.value.block = e.value.at+room.at, b
		for _, old := range s.placements.within(e.from, e.to) {
			moves = append(moves, move{e.value.at + int64(old.from-e.from), old.value.at, int64(old.to - old.from)})
			absorbed = append(absorbed, old.value)
			if old.value.lastSent != nil {
				copy(lastSentOf(e)[old.from-e.from:], *old.value.lastSent)
			}
		}
	}
	if err := s.moveOnDevice(moves); err != nil {
		s.heap.release(room)
		return err
	}
	for _, old := range absorbed {
		s.leave(old.block)
		clear(s.snapshots)
	}
	s.placements.insert(added)
	return nil
}

// missing returns the placements to add. Each takes in the old ones that it overlaps.
func (s *Space) missing(pieces []span) (added []entry[placement]) {
	for i, p := range pieces {
		e := entry[placement]{p.from(), p.to(), placement{start: p.start, direction: p.direction}}
		if old := s.placements.within(e.from, e.to); len(old) > 0 {
			if old[0].from <= e.from && e.to <= old[0].to {
				continue
			} else if old[0].from < e.from {
				e.from, e.value.start = old[0].from, old[0].value.start
			}
			e.to = max(e.to, old[len(old)-1].to)
		}
		if last := len(added) - 1; last >= 0 && added[last].to > e.from {
			added[last].to, added[last].value.direction = e.to, added[last].value.direction|p.direction
			continue
		} else if last < 0 {
			added = slices.Grow(added, len(pieces)-i)
		}
		added = append(added, e)
	}
	return added
}

// arrange lays placements out from zero, and returns their size. Those that go there lie side by side, and so do those
// that come back, so that one transfer serves each way.
func arrange(placements []entry[placement]) (size int64) {
	for _, direction := range [...]direction{toDevice, toDevice | toHost, toHost, 0} {
		for i := range placements {
			e := &placements[i]
			if e.value.direction != direction {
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
	if b.placements--; b.placements == 0 {
		s.heap.release(b.extent)
	}
}

// evict gives back the room of what is not present, among the placements that some sorted spans touch.
func (s *Space) evict(spans []span) {
	if len(spans) > 0 {
		s.placements.drop(spans[0].from(), spans[len(spans)-1].to(), func(e entry[placement]) bool {
			unwanted := len(s.mappings.within(e.from, e.to)) == 0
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

func lastSentOf(e *entry[placement]) []byte {
	if e.value.lastSent == nil {
		e.value.lastSent = new(bytes.Clone(unsafe.Slice((*byte)(e.value.start), e.to-e.from)))
	}
	return *e.value.lastSent
}

// relink brings the device's links up to date with the host's, by adding those that differ to a transfer.
func (s *Space) relink(links []link, out *transfer) {
	var holder, changed *entry[placement]
	var bytes [24]byte
	for _, l := range links {
		if at := uintptr(l.at); holder == nil || at < holder.from || at >= holder.to {
			holder = s.placements.at(at)
		}
		offset := uintptr(l.at) - holder.from
		known, wanted := lastSentOf(holder)[offset:][:l.size], bytes[:l.size]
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
		binary.LittleEndian.PutUint64(wanted, word)
		if string(wanted) != string(known) {
			if holder != changed {
				s.snapshots.forget(holder.from, holder.to)
				changed = holder
			}
			copy(known, wanted)
			if holder.value.sent != s.operation {
				out.add(holder, span{start: l.at, size: uintptr(l.size)})
			}
		}
	}
}
