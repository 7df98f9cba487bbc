package queue

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/mirror"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// Lifetime counts the users of something that commands need, so that its owner may let go of it while they wait.
// The zero value has one user, the owner.
type Lifetime struct {
	others atomic.Int64
	atEnd  atomic.Pointer[cleanup]
}

type cleanup struct {
	call func()
	next *cleanup
}

// Retain adds a user. The caller must be one.
func (l *Lifetime) Retain() { l.others.Add(1) }

// Release removes a user. The last one to leave calls what was given to AtEnd, latest first.
func (l *Lifetime) Release() {
	if l.others.Add(-1) != -1 {
		return
	}
	for c := l.atEnd.Swap(nil); c != nil; c = c.next {
		c.call()
	}
}

// AtEnd has call called when the last user has left. The caller must be one.
func (l *Lifetime) AtEnd(call func()) {
	c := &cleanup{call: call, next: l.atEnd.Load()}
	for !l.atEnd.CompareAndSwap(c.next, c) {
		c.next = l.atEnd.Load()
	}
}

// Access is what kernels may do with a Memory.
type Access uint8

// The kinds of access.
const (
	ReadWrite Access = iota
	ReadOnly
	WriteOnly
)

// Memory is the storage of a buffer or an image. Its creator is its first user.
type Memory struct {
	Lifetime
	// Bytes are the host's. Outside a command, View.OnHost must come before using them.
	Bytes []byte
	// Access is set by the creator, before any launch.
	Access Access
	// IsGuarded is set by the creator of memory whose faults only the goroutine that runs a command may take.
	IsGuarded bool

	slack  int
	unset  *Memory        // nil, or the record of which bytes are unset
	whole  *Memory        // what a part lies in; nil for a whole
	offset uint64         // within that
	mirror *mirror.Mirror // of a whole
	stale  staleBytes     // of a whole

	mu        sync.Mutex
	mappings  []*launch.Mapping // of a whole: its own and its parts'
	wasMapped atomic.Bool       // or else a launch need not look at them
}

// Allocate returns size bytes of zeros.
func Allocate(size int64) (*Memory, error) {
	m, err := AllocateLazily(size)
	if err == nil {
		m.clearStale()
	}
	return m, err
}

// AllocateLazily is Allocate for memory whose Bytes only commands will touch, or else those who call View.OnHost first.
// It is cleared at its first use, and not at all if that overwrites it.
func AllocateLazily(size int64) (*Memory, error) {
	block, err := alloc.AllocateStale(size)
	if err != nil {
		return nil, err
	}
	m := Borrow(block.Bytes)
	m.slack = alloc.Slack
	m.stale.bytes = block.Stale
	m.stale.isLeft.Store(len(block.Stale) > 0)
	m.AtEnd(block.Free)
	return m, nil
}

// Borrow uses the caller's bytes in place. Nothing around them is ever read.
func Borrow(bytes []byte) *Memory {
	m := &Memory{Bytes: bytes, mirror: mirror.New(bytes)}
	m.AtEnd(m.mirror.Free)
	return m
}

// Part returns size bytes of m from offset on. It keeps m alive.
func (m *Memory) Part(offset, size uint64) *Memory {
	part := m.part(offset, size)
	m.Retain()
	part.AtEnd(m.Release)
	return part
}

func (m *Memory) part(offset, size uint64) *Memory {
	end := offset + size
	part := &Memory{Bytes: m.Bytes[offset:end:end], Access: m.Access, slack: m.slack}
	part.whole, part.offset = m.Root(), m.offset+offset
	if m.unset != nil {
		part.unset = m.unset.part(offset, size)
	}
	return part
}

// bind makes arg stand for m as it is now.
func (m *Memory) bind(arg *launch.Arg) {
	m.clearStale()
	arg.Bytes, arg.Slack, arg.Unset, arg.UnsetOnDevice = m.Bytes, m.slack, nil, nil
	if m.unset != nil {
		arg.Unset = m.unset.Bytes
	}
	arg.ReadOnly, arg.WriteOnly = m.Access == ReadOnly, m.Access == WriteOnly
	whole, offset := m.Root(), int64(m.offset)
	if !whole.wasMapped.Load() {
		return
	}
	whole.mu.Lock()
	defer whole.mu.Unlock()
	for _, mapping := range whole.mappings {
		if start, end := max(mapping.Start-offset, 0), min(mapping.End-offset, int64(len(m.Bytes))); start < end {
			arg.Mappings = append(arg.Mappings, launch.Mapping{Start: start, End: end, Writable: mapping.Writable})
		}
	}
}

// All is the view of all of m's bytes.
func (m *Memory) All() View { return View{m, Run(0, uint64(len(m.Bytes)))} }

// Root is the memory that m is a part of, or else m.
func (m *Memory) Root() *Memory {
	if m.whole == nil {
		return m
	}
	return m.whole
}

// setMapped adds or removes a mapping, whose place is given within the whole.
func (m *Memory) setMapped(mapping *launch.Mapping, mapped bool) {
	whole := m.Root()
	whole.mu.Lock()
	defer whole.mu.Unlock()
	if mapped {
		whole.mappings = append(whole.mappings, mapping)
		whole.wasMapped.Store(true)
	} else if i := slices.Index(whole.mappings, mapping); i >= 0 {
		whole.mappings = slices.Delete(whole.mappings, i, i+1)
	}
}
