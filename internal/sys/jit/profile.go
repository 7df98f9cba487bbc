package jit

// Samples of Go's CPU profiler. The runtime can name only code that Go's compiler made, and unwind only its frames. So
// the signal handler shows it a decoy: a stack on which the kernel's own Run method is at the line that the generated
// code came from, and has been called by whatever launched the kernel. The real registers are put back afterwards.
//
// Finding those lines takes milliseconds, so it waits until a profile is being taken.

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/sys/gocode"
)

// ServeProfiles makes runtime/pprof show kernels and their callers from now on. It works on Linux.
var ServeProfiles = sync.OnceFunc(installSampler)

const (
	// maxFrames is how many Go's profiler keeps.
	maxFrames = 64
	// decoyBytes are at the far end of a stack's signalRoom. They are zero between samples, which ends an unwinding.
	decoyBytes = signalRoom / 2
	// hasLinkRegister says that a return address lies at the bottom of its frame, and not above the top.
	hasLinkRegister = runtime.GOARCH == "arm64"
)

// Callers is the calls that led to a launch, for the threads that help with it.
type Callers struct {
	count  int
	frames [maxFrames]gocode.Frame // whose Bytes reach to the next one's stack pointer
}

// Record notes the calls that led to its caller. It only follows frame pointers, so every launch can afford it.
//
//go:nosplit
func (c *Callers) Record() {
	c.count = 0
	c.follow(framePointer())
}

// follow adds the frames that a frame pointer leads to. Their stack must not move meanwhile.
//
//go:nosplit
//go:norace
func (c *Callers) follow(pointer uintptr) {
	for start := pointer; pointer != 0 && c.count < maxFrames; c.count++ {
		next := *wordAt(pointer)
		if next <= pointer || next-start > decoyBytes {
			return
		}
		bytes := next - pointer
		if hasLinkRegister { // the frame pointer is saved below a frame, and the last one's size is of no use
			bytes = max(*wordAt(next), next) - next
		}
		c.frames[c.count], pointer = gocode.Frame{PC: *wordAt(pointer + 8), Bytes: bytes}, next
	}
}

//go:nosplit
//go:norace
//go:nocheckptr
func wordAt(address uintptr) *uintptr { return *(**uintptr)(unsafe.Pointer(&address)) }

// WorkFor makes samples on the stack show some callers in place of its own, unless those are nil.
func (s *Stack) WorkFor(callers *Callers) { s.record.callers = callers }

// lines is what samples need to know of a routine.
type lines struct {
	kernel  string
	places  []backend.Place
	finding sync.Mutex
	state   uint32
	spans   *[]span
}

// The states of lines.
const (
	unwanted = iota
	wanted
	taken
)

// span is the code from an address to the next span's.
type span struct {
	start  uintptr
	frames []gocode.Frame
}

// Describe gives the name of the Go kernel that the code was made from, and where in its source each part belongs.
func (r *Routine) Describe(kernel string, places []backend.Place) {
	r.kernel, r.places = kernel, places
	if isProfiling() {
		r.state = wanted
	}
}

//go:nosplit
func (l *lines) areWanted() bool { return atomic.LoadUint32(&l.state) == wanted }

func (s *Stack) findLines(r *Routine) {
	r.finding.Lock() // the other threads wait, or their samples would have no lines meanwhile
	defer r.finding.Unlock()
	defer atomic.StoreUint32(&r.state, taken)
	if !r.areWanted() || len(r.places) == 0 {
		return
	}
	callers, pcs := s.record.callers, []uintptr(nil)
	if callers == nil {
		callers = new(Callers)
		callers.Record()
	}
	for _, frame := range callers.frames[:callers.count] {
		pcs = append(pcs, frame.PC)
	}
	finder, found := gocode.NewFinder(r.kernel, pcs), map[source.Pos][]gocode.Frame{}
	spans := make([]span, len(r.places))
	for i, place := range r.places {
		if found[place.Pos] == nil {
			found[place.Pos] = finder.Find(place.Pos)
		}
		if spans[i] = (span{r.Address() + uintptr(place.At), found[place.Pos]}); spans[i].frames == nil && i > 0 {
			spans[i].frames = spans[i-1].frames
		}
	}
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(&r.spans)), unsafe.Pointer(&spans))
}
