package check

// The kinds of finding, which are also kinds of ir.Site. Beside each is what a fault's details mean.
const (
	OutOfBounds       = "out-of-bounds" // the offset in Site.Object; with no object, a pointer into none
	NullPointer       = "null-pointer"
	ImageBounds       = "image-bounds" // the 32-bit coordinates; Site.Note is the sampler's name
	ImageType         = "image-type"   // Site.Note is the function that was called
	BarrierDivergence = "barrier-divergence"
	Timeout           = "timeout"

	DivisionByZero = "division-by-zero"
	Misaligned     = "misaligned" // the offset, and the alignment that it lacks
	Access         = "access"     // the offset
	AsyncCopy      = "async-copy"
	// DataRace's details are the offset, then the other access's group plus one (0 for the same group), its
	// work-item and its place in Site.Peers.
	DataRace = "data-race"
	// Uninitialized's detail has a byte that is the place of the value's origin in Site.Peers, plus one.
	Uninitialized = "uninitialized"
)

// The kinds of site that are reported as another kind, or not at all.
const (
	// OutOfField is reported as OutOfBounds. The details are the offset, and the start and end of the field or
	// row, whose name is Site.Note.
	OutOfField = "out-of-field"
	// UnfinishedCopy is reported as DataRace. The detail is the offset, and the async copy is the one peer.
	UnfinishedCopy = "unfinished-copy"
	// Quiet is for the accesses of checks, which leave their object when the kernel's own do.
	Quiet = "quiet"
)

// Site.Note for an Access: what forbids it. It is empty for a write to constant memory.
const (
	ReadOnly  = "read-only"
	WriteOnly = "write-only"
	Mapped    = "mapped"
)

// Site.Note for a DataRace: the sort of access.
const (
	ByRead   = "read"
	ByWrite  = "write"
	ByUpdate = "update"
	ByAtomic = "atomic update"
)

// Site.Note for Uninitialized: what is done with the value.
const (
	UsedInBranch  = "steers a branch"
	UsedAsDivisor = "is a divisor"
	UsedAsIndex   = "forms an address in"
	UsedInGlobal  = "is stored in"
)

// Site.Note for an AsyncCopy, and for a BarrierDivergence at one.
const (
	BadEvent       = "bad event"
	NeverAwaited   = "never awaited"
	OtherArguments = "other arguments"
	AtCopy         = "async copy"
)
