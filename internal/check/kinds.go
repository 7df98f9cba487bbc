package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kiln/kiln/internal/launch"
)

// The kinds of finding, which are also kinds of ir.Site. Beside each is what a fault's details mean.
const (
	OutOfBounds       = "out-of-bounds" // the offset in Site.Object; with no object, a pointer into none
	NullPointer       = "null-pointer"
	UseAfterFree      = "use-after-free"
	HostPointer       = "host-pointer"
	ImageBounds       = "image-bounds" // the 32-bit coordinates; Site.Note is the sampler's name
	ImageType         = "image-type"   // Site.Note is the function that was called
	BarrierDivergence = "barrier-divergence"
	Timeout           = "timeout"
	Panic             = "panic"     // of a Go kernel; Site.Value gives its value, or else Site.Note is that
	Assertion         = "assertion" // of a C++ kernel; Site.Note is the message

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

// The kinds that only a strict launch reports.
const (
	// Overflow's details are the operands' bits, of Site.Bytes each. Site.Note is the operator or the function, or empty
	// for a conversion, and Site.Hint the type that is too small.
	Overflow = "overflow"
	// NaN's site is a store, and its finding is at the NaN's origin. The detail has 16 bits that are the origin's place in
	// Site.Peers, plus one. That one's Note is the operator or the function.
	NaN = "nan"
	// Portability is met by no work-item. Site.Note is the message, and Site.Hint the remedy.
	Portability = "portability"
)

// The kinds of finding that come from the host's side of a launch, and so have no site.
const (
	WrongOutput = "wrong-output"
	GroupSize   = "group-size"
	DoubleFree  = "double-free"
	CommandRace = "command-race"
	HostAccess  = "host-access"
	Aliasing    = "aliasing"
	Argument    = "argument"
	Leak        = "leak"
	Failure     = "failure"
)

// Summary says in a sentence what a kind of finding is.
func Summary(kind string) string { return cmp.Or(kindSummaries[kind], "The kernel does not compile.") }

// Kinds lists the kinds of finding.
func Kinds() []string { return slices.Sorted(maps.Keys(kindSummaries)) }

var kindSummaries = map[string]string{
	OutOfBounds:       "An access lies outside its buffer, array or field.",
	NullPointer:       "An access goes through a null pointer.",
	ImageBounds:       "A coordinate lies outside its image.",
	ImageType:         "An image function does not suit the image's channel type.",
	BarrierDivergence: "Not all of a group's work-items reach a barrier.",
	WrongOutput:       "A buffer does not hold what its job expects.",
	GroupSize:         "A Go kernel's result depends on a group size that its launch does not give.",
	HostPointer:       "A kernel touches host memory that it was not given, or that is read-only or not there.",
	UseAfterFree:      "A kernel touches memory that has been freed.",
	DoubleFree:        "The host frees memory twice, or frees what it did not allocate.",
	CommandRace:       "Two commands touch the same bytes with nothing to order them.",
	HostAccess:        "The host touches memory that belongs to the driver at the time.",
	Aliasing:          "A launch reaches the same bytes through a restrict argument and another.",
	Argument:          "A kernel is given an argument that was not meant for it.",
	Leak:              "An object is never released.",
	Failure:           "A launch fails.",
	Timeout:           "A launch ran out of time.",
	Panic:             "A Go kernel panicked.",
	Assertion:         "An assertion fails.",
	DivisionByZero:    "An integer is divided by zero.",
	Misaligned:        "A pointer is not aligned for its type.",
	Access:            "A buffer is used against its flags or while it is mapped.",
	AsyncCopy:         "An async copy or its event is misused.",
	DataRace:          "Two work-items touch the same memory with nothing to order them.",
	Uninitialized:     "A value that was never set is used.",
	Overflow:          "A number does not fit the integer type that it is computed in or converted to.",
	NaN:               "An operation makes a NaN from numbers, and it reaches an output.",
	Portability:       "A kernel or launch relies on what other drivers or common GPUs do not allow.",
}

// The kinds of site that are reported as another kind, or not at all.
const (
	// OutOfField is reported as OutOfBounds. The details are the offset, and the start and end of the field or
	// row, whose name is Site.Note.
	OutOfField = "out-of-field"
	// UnfinishedCopy is reported as DataRace. The detail is the offset, and the async copy is the one peer.
	UnfinishedCopy = "unfinished-copy"
	// RawAccess is reported as NullPointer, HostPointer, UseAfterFree or OutOfBounds, by what its first pointer was. The
	// details are the address, the pointer as it began, and the offset or address that it was loaded from. The peers
	// are the places where it may have begun.
	RawAccess = "raw-access"
	// Quiet is for the accesses of checks, which leave their object when the kernel's own do.
	Quiet = "quiet"
)

// Site.Note for a peer of a RawAccess.
const (
	FromMemory  = "loaded"
	FromInteger = "made from an integer"
)

// Strayed marks the second detail of a RawAccess as the start of an allocation that the pointer had left.
const Strayed = -2 << launch.AddressShift

// UnknownPlace is the last detail of a RawAccess whose pointer may come from several places.
const UnknownPlace = -1

// Site.Note for an Access: what forbids it. It is empty for a write to constant memory.
const (
	ReadOnly  = "read-only"
	WriteOnly = "write-only"
	Mapped    = "mapped"
)

// Site.Note for a DataRace: the sort of access.
const (
	ByRead       = "read"
	ByWrite      = "write"
	ByUpdate     = "update"
	ByAtomic     = "atomic update"
	ByAtomicRead = "atomic read"
)

// Site.Hint for a DataRace: what the kernel's locks and flags may lack.
const (
	RelaxedOrder = "order"
	NarrowScope  = "scope"
	OtherSpace   = "space"
)

// Site.Note for Uninitialized: what is done with the value.
const (
	UsedInBranch  = "steers a branch"
	UsedAsDivisor = "is a divisor"
	UsedAsPointer = "is used as a pointer"
	UsedAsIndex   = "forms an address in"
	UsedInGlobal  = "is stored in"
)

// Site.Note for an AsyncCopy, and for a BarrierDivergence at one.
const (
	BadEvent     = "bad event"
	NeverAwaited = "never awaited"
	AtCopy       = "async copy" // for an AsyncCopy, with other arguments than the rest of the group
	AtWait       = "wait"
)

// AtCollective is the Note of a BarrierDivergence within work_group_reduce_add or one of its kind.
const AtCollective = "work-group function"

// AtSubGroup is the Note of a BarrierDivergence that is an OpFault at a sub-group function. Its details are how many
// work-items are there, and how many should be. If the site has a Hint, that names an argument in which they differ.
const AtSubGroup = "sub-group function"

// AbsentLane is the name of what a shuffle takes from a lane that is not at the call.
const AbsentLane = "an absent lane"

// AtBlock is the Note of an ImageBounds or Misaligned at a sub-group's block read or write. The latter's details are
// the bytes past an aligned place, and the alignment.
const AtBlock = "sub-group block"
