package audit

// A Go program's queued loops work in its own memory. Here each runs alone, before the host goes on. What it wrote then
// holds poison until the host has waited for it, and all that it touched must stay as it is.

import (
	"bytes"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
)

// maxLoops is how many loops that have not been waited for are checked.
const maxLoops = 32

// Loops checks the loops on some in-order queues, which have numbers. The zero value is ready.
type Loops struct {
	mu       sync.Mutex
	count    uint64
	follows  map[int]map[int]uint64 // for each queue, the latest loop of each queue that its next work follows
	open     []*loop                // oldest first
	findings []LoopFinding
}

// LoopFinding is a mistake in the use of the loop at Place.
type LoopFinding struct{ Kind, Place, Message string }

type loop struct {
	place  string
	queue  int
	serial uint64
	slices []*slice
}

// slice is what a loop does with one of its slices.
type slice struct {
	touch
	memory  []byte
	element uint64
	hidden  []byte // what the poison stands for
	hash    uint64 // of all that the loop touched, with the poison
}

func (s *slice) each(visit func([]byte), kinds ...use) {
	start := spanOf(s.memory).start
	for _, u := range kinds {
		for _, at := range s.spans[u] {
			visit(s.memory[at.start-start : at.end-start])
		}
	}
}

func (s *slice) currentHash() uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	s.each(func(run []byte) { _, _ = h.Write(run) }, reads, updatesAtomically, writes)
	return h.Sum64()
}

// Follow has a queue's next work come after all that some others have so far.
func (l *Loops) Follow(queue int, after []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.join(l.clockOf(queue), after)
}

func (l *Loops) clockOf(queue int) map[int]uint64 {
	if l.follows == nil {
		l.follows = map[int]map[int]uint64{}
	}
	if l.follows[queue] == nil {
		l.follows[queue] = map[int]uint64{}
	}
	return l.follows[queue]
}

func (l *Loops) join(clock map[int]uint64, queues []int) {
	for _, queue := range queues {
		for other, serial := range l.follows[queue] {
			clock[other] = max(clock[other], serial)
		}
	}
}

type loopKey struct{}

// Run does the work of a queue's next loop, whose launch must get the context.
func (l *Loops) Run(queue int, place string, work func(context.Context) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reveal()
	defer l.hide()
	l.count++
	next, clock := &loop{place: place, queue: queue, serial: l.count}, l.clockOf(queue)
	err := work(context.WithValue(context.Background(), loopKey{}, next))
	for _, earlier := range l.open {
		if earlier.serial > clock[earlier.queue] {
			l.checkPair(next, earlier)
		}
	}
	clock[queue] = next.serial
	l.open = append(slices.DeleteFunc(l.open, next.repeats), next)
	l.open = slices.Delete(l.open, 0, max(len(l.open)-maxLoops, 0))
	return err
}

// repeats reports whether checking a loop is as good as checking an earlier one.
func (l *loop) repeats(earlier *loop) bool {
	return l.queue == earlier.queue && slices.EqualFunc(l.slices, earlier.slices, func(a, b *slice) bool {
		return slices.EqualFunc(a.spans[:], b.spans[:], slices.Equal)
	})
}

// Traced returns the launch to run in place of one that has every check.
func Traced(ctx context.Context, original *deepcopy.Launch) *deepcopy.Launch {
	next, isQueued := ctx.Value(loopKey{}).(*loop)
	if !isQueued {
		return original
	}
	traced := *original
	traced.Run = func() error {
		for i := range traced.Roots {
			root := &traced.Roots[i]
			origin, element, isInPlace := root.InPlace()
			if !isInPlace {
				continue
			}
			s := &slice{touch: touch{name: root.Name, origin: uint64(origin)}, memory: root.Arg.Bytes, element: uint64(element)}
			finish, err := record(root.Arg, s.memory, &s.spans)
			if err != nil {
				return err
			}
			defer finish()
			next.slices = append(next.slices, s)
		}
		return original.Run()
	}
	return &traced
}

func (l *Loops) find(kind, place, format string, args ...any) {
	if !slices.ContainsFunc(l.findings, func(f LoopFinding) bool { return f.Kind == kind && f.Place == place }) {
		l.findings = append(l.findings, LoopFinding{kind, place, fmt.Sprintf(format, args...)})
	}
}

func (l *Loops) checkPair(later, earlier *loop) {
	for _, s := range later.slices {
		for _, other := range earlier.slices {
			if common, own, theirs, found := s.conflict(&other.touch); found {
				l.find(check.CommandRace, later.place, "the loop at %s %v %s[%d], which the loop at %s %v, and nothing "+
					"orders queues %d and %d: give it wait(%[8]d)", later.place, own, s.name, (common.start-s.origin)/s.element,
					earlier.place, theirs, later.queue, earlier.queue)
			}
		}
	}
}

// hide gives the memory to the host.
func (l *Loops) hide() {
	for _, each := range l.open {
		for _, s := range each.slices {
			s.hidden = s.hidden[:0]
			s.each(func(run []byte) {
				s.hidden = append(s.hidden, run...)
				for block := range slices.Chunk(run, blockBytes) {
					copy(block, poisonBlock)
				}
			}, updatesAtomically, writes)
		}
	}
	for _, each := range l.open {
		for _, s := range each.slices {
			s.hash = s.currentHash()
		}
	}
}

// reveal undoes hide, and reports what the host has changed since.
func (l *Loops) reveal() {
	for _, each := range l.open {
		for _, s := range each.slices {
			if s.currentHash() != s.hash {
				l.find(check.HostAccess, each.place, "the host changed elements of %s that the loop at %s uses, before it "+
					"had waited for that: put wait(%d) first", s.name, each.place, each.queue)
			}
		}
	}
	for _, each := range slices.Backward(l.open) {
		for _, s := range slices.Backward(each.slices) {
			rest := bytes.NewReader(s.hidden)
			s.each(func(run []byte) { _, _ = rest.Read(run) }, updatesAtomically, writes)
		}
	}
}

// Await is for when the host has waited for some queues. It returns the findings so far.
func (l *Loops) Await(queues []int) (findings []LoopFinding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := map[int]uint64{}
	l.join(known, queues)
	l.reveal()
	l.open = slices.DeleteFunc(l.open, func(each *loop) bool { return each.serial <= known[each.queue] })
	if l.hide(); len(l.open) == 0 {
		l.follows = nil
	}
	findings, l.findings = l.findings, nil
	return findings
}
