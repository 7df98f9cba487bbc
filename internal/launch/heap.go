package launch

// The heap is the one range of addresses from which memory that the host and kernels share by address is allocated.
// Its small allocations lie below its origin, and its large ones above. Its directory has an entry for each granule
// below the origin and then for each page above, so that a kernel finds a pointer's allocation with one load. The page
// at the origin is never allocated.
const (
	GranuleShift = 7
	PageShift    = 16

	// An entry is two addresses: the end of the allocation, or zero unless it is live, and its start.
	EntryBytes = 16
	EntryEnd   = 0
	EntryStart = 8
)

// Heap tells findings about the heap's allocations.
type Heap interface {
	// Locate finds the allocation that a pointer belongs to. It may have been freed.
	Locate(address uint64) (a Allocation, found bool)
}

// Allocation is a part of the heap.
type Allocation struct {
	Address uint64
	Size    int64 // zero if it was freed so long ago that this is forgotten
	Freed   bool
}
