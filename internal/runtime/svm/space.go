package svm

import (
	"errors"
	"fmt"
	"math"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/sys/pages"
)

const (
	// A heap has a unit of addresses below its origin and four above. Kernels count its granules in 32 bits.
	maxUnit  = 96 << 30
	minUnit  = 4 << 20
	hugePage = 2 << 20
	// preferredAddress is where no system puts anything unasked, and low enough to be told from an object's number.
	preferredAddress = min(1<<45, math.MaxInt/4)
)

// space is a heap's addresses, with the memory that describes them.
type space struct {
	memory           *queue.Memory
	directory, rooms table
	unset            []byte // nil unless writes are tracked
	origin           int64  // its offset in memory
	below, above     int64  // how much is in use on each side of that
}

func (s *space) addressOf(offset int64) uint64 {
	return uint64(alloc.Address(s.memory.Bytes)) + uint64(offset)
}

// table has an entry for each granule or page.
type table struct {
	*queue.Memory
	entryBytes int64
}

func (s *space) tables() [2]table { return [...]table{s.directory, s.rooms} }

// entryAt is where a table has the entry for an offset in the heap.
func (s *space) entryAt(t table, offset int64) int64 {
	return (min(offset, s.origin)/granule + max(offset-s.origin, 0)/page) * t.entryBytes
}

// reserve takes all the addresses that the process's memory could fill. Under a limit on them it takes at most half of
// what is left, since the host and Go need some too.
func (s *space) reserve(options Options) error {
	copies := int64(1)
	if options.TracksUnset {
		copies++
	}
	sizeFor := func(unit int64) int { return int(5*copies*unit + unit/2 + 2*hugePage) }
	unit := roundUp(min(alloc.Capacity(), maxUnit, math.MaxInt/32), hugePage)
	all, err := pages.Reserve(preferredAddress, sizeFor(unit))
	for err != nil && unit > minUnit {
		unit = roundUp(unit/2, hugePage)
		if all, err = pages.Reserve(preferredAddress, sizeFor(unit)); err == nil {
			pages.Release(all)
			unit = roundUp(unit/2, hugePage)
			all, err = pages.Reserve(preferredAddress, sizeFor(unit))
		}
	}
	if err != nil {
		return err
	} else if (uint64(alloc.Address(all))+uint64(len(all)))>>(launch.AddressShift-1) != 0 {
		pages.Release(all)
		return errors.New("the system offers none below 2^47")
	}
	all = all[-alloc.Address(all)%hugePage:]
	bytes := all[: 5*unit : 5*unit]
	alloc.AdviseHugePages(bytes)
	if options.TracksUnset {
		s.unset = all[5*unit : 10*unit]
	}
	s.memory, s.origin = queue.Reserved(bytes, s.unset, options.IsDiscrete), unit
	all = all[5*copies*unit:]
	s.directory = table{queue.Reserved(all[:unit/4], nil, options.IsDiscrete), launch.EntryBytes}
	s.rooms = table{queue.Reserved(all[unit/4:], nil, options.IsDiscrete), launch.RoomBytes}
	return s.grow(page, page)
}

// grow brings at least so many bytes on each side of the origin into use. It leaves room to spare, since a kernel's
// code depends on the heap's size, and a GPU's copy is made anew.
func (s *space) grow(below, above int64) error {
	if below <= s.below && above <= s.above {
		return nil
	}
	const margin = 2 * page // for the last page, and alloc.Slack
	room := [2]int64{s.origin - hugePage, int64(len(s.memory.Bytes)) - s.origin - margin}
	if below > room[0] || above > room[1] {
		return fmt.Errorf("the %d MiB of addresses for shared memory are used up", len(s.memory.Bytes)>>20)
	}
	widened := func(now, needed, most int64) int64 {
		if needed <= now {
			return now
		}
		return min(roundUp(max(needed, now+now/4), page), most)
	}
	below, above = widened(s.below, below, room[0]), widened(s.above, above, room[1])
	start, end := s.origin-below, s.origin+above
	err := pages.Commit(s.memory.Bytes[start-margin : end+margin])
	for _, t := range s.tables() {
		first := max(s.entryAt(t, start)-margin, 0) / page * page
		err = errors.Join(err, pages.Commit(t.Bytes[first:roundUp(s.entryAt(t, end)+margin, page)]))
	}
	if s.unset != nil && err == nil {
		err = pages.Commit(s.unset[start-margin : end+margin])
	}
	if err != nil {
		return err
	}
	s.below, s.above = below, above
	s.memory.Widen(start, end+page)
	for _, t := range s.tables() {
		t.Widen(s.entryAt(t, start), s.entryAt(t, end))
	}
	return nil
}
