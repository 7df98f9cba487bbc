package reclaim

import (
	"errors"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
)

// pool is a machine whose memory is only counted.
type pool struct {
	used, peak atomic.Int64
	limit      int64
}

type block struct {
	users atomic.Int64
	atEnd []func()
}

func (b *block) Retain()           { b.users.Add(1) }
func (b *block) AtEnd(call func()) { b.atEnd = append(b.atEnd, call) }

func (b *block) Release() {
	if b.users.Add(-1) < 0 {
		for _, call := range b.atEnd {
			call()
		}
	}
}

func (p *pool) allocate(size int64) (*block, error) {
	if p.used.Load()+size > p.limit {
		return nil, errors.New("out of memory")
	}
	p.peak.Store(max(p.peak.Load(), p.used.Add(size)))
	return &block{atEnd: []func(){func() { p.used.Add(-size) }}}, nil
}

func (p *pool) buffer(t *testing.T, size int64, isBusy func() bool) (*[64]byte, *Handle) {
	t.Helper()
	b, err := Allocate(size, isBusy, func() (*block, error) { return p.allocate(size) })
	if err != nil {
		t.Fatal(err)
	}
	owner := new([64]byte)
	return owner, Track(owner, b, size)
}

func idle() bool { return false }

func TestForgottenMemoryIsFreedLongBeforeTheLimit(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	p := &pool{limit: 1 << 40}
	owner, kept := p.buffer(t, 1<<20, idle)
	if _, err := Allocate(1<<41, idle, func() (*block, error) { return p.allocate(1 << 41) }); err == nil {
		t.Error("more than the limit was allocated")
	}
	for range 30 {
		p.buffer(t, 10<<20, idle)
	}
	if peak := p.peak.Load(); peak > 2*minHeadroom || !kept.Retain() {
		t.Errorf("%d bytes piled up, or what was kept was dropped", peak)
	}
	kept.memory.Release()
	runtime.KeepAlive(owner)
}

func TestAllocationWaitsForTheWorkThatKeepsMemory(t *testing.T) {
	p := &pool{limit: 100}
	owner, h := p.buffer(t, 100, idle)
	h.Retain()
	runtime.KeepAlive(owner)
	finish := sync.OnceFunc(h.memory.Release)
	p.buffer(t, 100, func() bool {
		finish()
		return true
	})
	if h.Retain() {
		t.Error("memory that was dropped can be retained")
	}
	if _, err := Retry(func() (*block, error) { return p.allocate(100) }); err != nil {
		t.Error(err)
	}
}
