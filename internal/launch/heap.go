package launch

// The heap is the one range of addresses from which memory that the host and kernels share by address is allocated.
// Its small allocations lie below its origin, and its large ones above. Its directory has an entry for each granule
// below the origin and then for each page above, so that a kernel finds a pointer's allocation with one load. The page
// at the origin is never allocated, and nor is the last, which has no entry.
const (
	GranuleShift = 7
	PageShift    = 16

	// An entry is two addresses: the end of the allocation, or zero unless it is live, and its start.
	EntryBytes = 16
	EntryEnd   = 0
	EntryStart = 8

	// A second table has the same entries in brief, which is all that it takes to follow a list or a tree: how many bytes
	// of a live allocation lie from the start of the granule or page on, up to MaxRoom.
	RoomBytes = 4
	MaxRoom   = 1 << 30
)

// The shortcut describes one range of the heap by a formula: a pool of nodes, or nodes of one size that lie side by
// side. At a distance below its length from its base, there are limit - (distance & mask) bytes of room. These are the
// places of the four numbers in its argument.
const (
	ShortcutBase   = 0
	ShortcutLength = 8
	ShortcutLimit  = 16
	ShortcutMask   = 20
	ShortcutBytes  = 24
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
	Origin  func() string // nil, or names the call that made it
}
