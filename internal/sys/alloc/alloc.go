// Package alloc allocates buffers outside the Go heap, where running out is an error and not a crash, and
// where an address may be handed to C.
//
// A small block is a slot in a shared slab. A large one has a mapping of its own.
package alloc

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/sys/pages"
)

const (
	// Slack is how many bytes before and after every block may be read. What they hold is unspecified.
	Slack = 4096
	// Alignment divides the address of every block. It is the size of OpenCL's largest type, long16.
	Alignment = 128
	// MaxSize is the size of the largest block.
	MaxSize = min(256<<30, math.MaxInt/2+1)
)

const (
	hugePage = 2 << 20
	// Blocks that began at the same place in a huge page would compete for the same cache sets whenever a kernel
	// walks them in step. So successive ones begin a page and nine alignments apart.
	staggerStep  = 4096 + 9*Alignment
	staggerCount = 16
)

// ampleBytes is so little that any process has it, and the system need not be asked.
const ampleBytes = 32 << 20

var (
	largeBlocks atomic.Uint32 // how many have been staggered
	largeBytes  atomic.Int64  // how much those that are not yet freed hold
	capacity    = sync.OnceValue(systemCapacity)
)

// Capacity is the most memory that the process could have, in bytes, or a huge number if that is not known.
func Capacity() int64 { return capacity() }

// Block is an allocation. The garbage collector does not free it.
type Block struct {
	// Bytes is the block's memory. It is not nil until Free, even when it is empty.
	Bytes []byte

	mapping []byte // of a large block
	slab    *slab  // of a small one
	slot    int
}

// Allocate returns a block of size bytes, all zero. It may be called from many goroutines.
func Allocate(size int64) (*Block, error) {
	if size < 0 || size > MaxSize {
		return nil, fmt.Errorf("cannot allocate %d bytes: a buffer holds from 0 bytes to %d GiB", size, MaxSize>>30)
	}
	allocate := allocateLarge
	if size <= largestSlot {
		allocate = allocateSmall
	}
	block, err := allocate(int(size))
	if err != nil {
		return nil, fmt.Errorf("cannot allocate %d bytes: %w", size, err)
	}
	return block, nil
}

// allocateLarge refuses what the machine could never hold. The system might grant it, and kill the process when
// the pages are touched.
func allocateLarge(size int) (*Block, error) {
	if held := largeBytes.Load(); held+int64(size) > ampleBytes && held+int64(size) > capacity() {
		return nil, fmt.Errorf("this process may have %d MiB of memory, and other buffers take %d MiB",
			capacity()>>20, held>>20)
	}
	block, err := mapBlock(size)
	if err == nil {
		largeBytes.Add(int64(len(block.mapping)))
	}
	return block, err
}

func mapBlock(size int) (*Block, error) {
	start := Slack + int(largeBlocks.Add(1)%staggerCount)*staggerStep
	span := start + size + Slack
	if size < hugePage {
		mapping, err := pages.Map(span)
		if err != nil {
			return nil, err
		}
		return &Block{Bytes: mapping[start : start+size : start+size], mapping: mapping}, nil
	}
	span = (span + hugePage - 1) &^ (hugePage - 1)
	mapping, err := pages.Map(span + hugePage)
	if err != nil {
		return nil, err
	}
	boundary := int(-address(mapping) & (hugePage - 1))
	aligned := mapping[boundary : boundary+span]
	adviseHugePages(aligned)
	return &Block{Bytes: aligned[start : start+size : start+size], mapping: mapping}, nil
}

// Touch has the system supply every page of the block now, so that no launch waits for one. It leaves the contents
// as they are, and must not run while anything else uses them.
func (b *Block) Touch() {
	const smallestPage = 4096
	if len(b.Bytes) == 0 {
		return
	}
	// An atomic add of zero is a write that the compiler cannot drop.
	touch := func(offset int) { atomic.AddUint32((*uint32)(unsafe.Pointer(&b.Bytes[offset&^3])), 0) }
	for offset := 0; offset < len(b.Bytes); offset += smallestPage {
		touch(offset)
	}
	touch(len(b.Bytes) - 1)
}

// Free gives the block back. Freeing it again, or freeing nil, does nothing.
func (b *Block) Free() {
	switch {
	case b == nil:
		return
	case b.slab != nil:
		b.slab.release(b.slot)
	case b.mapping != nil:
		largeBytes.Add(-int64(len(b.mapping)))
		pages.Unmap(b.mapping)
	}
	*b = Block{}
}

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }
