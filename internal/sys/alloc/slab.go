package alloc

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/sys/pages"
)

const (
	sizeClasses = 10
	largestSlot = Alignment << (sizeClasses - 1)
	slabBytes   = 1 << 20
)

// classes holds the slabs for slots of Alignment bytes, twice that, and so on.
var classes [sizeClasses]class

// class is the slabs of one slot size.
type class struct {
	mutex sync.Mutex
	open  []*slab // those with a free slot
}

// slab is a mapping cut into equal slots, with Slack at each end. The slack of a slot is its neighbours.
type slab struct {
	class    *class
	mapping  []byte
	slotSize int
	issued   int   // slots from this one on have never been used
	freed    []int // slots to use again
}

func allocateSmall(size int) (*Block, error) {
	index := bits.Len(uint(max(size, 1)-1) / Alignment)
	c := &classes[index]
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.open) == 0 {
		mapping, err := pages.Map(Slack + slabBytes + Slack)
		if err != nil {
			return nil, err
		}
		c.open = append(c.open, &slab{class: c, mapping: mapping, slotSize: Alignment << index})
	}
	s := c.open[len(c.open)-1]
	block := s.take(size)
	if s.isFull() {
		c.open = slices.Delete(c.open, len(c.open)-1, len(c.open))
	}
	return block, nil
}

func (s *slab) isFull() bool { return len(s.freed) == 0 && s.issued == slabBytes/s.slotSize }

func (s *slab) take(size int) *Block {
	slot := s.issued
	if len(s.freed) > 0 {
		slot, s.freed = s.freed[len(s.freed)-1], s.freed[:len(s.freed)-1]
	} else {
		s.issued++
	}
	start := Slack + slot*s.slotSize
	limit := start + max(size, 1) // Go does not keep the address of a slice with no capacity.
	block := &Block{Bytes: s.mapping[start : start+size : limit], slab: s, slot: slot}
	clear(block.Bytes) // even in a new slot, which a kernel with checks off may have reached from its neighbour
	return block
}

// release frees a slot. An empty slab is unmapped unless it is the only open one, which the next block would need.
func (s *slab) release(slot int) {
	c := s.class
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if s.isFull() {
		c.open = append(c.open, s)
	}
	s.freed = append(s.freed, slot)
	if len(s.freed) == s.issued && len(c.open) > 1 {
		c.open = slices.DeleteFunc(c.open, func(other *slab) bool { return other == s })
		pages.Unmap(s.mapping)
	}
}
