package queue

import (
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/sys/alloc"
)

// staleBytes is what an earlier buffer left in some memory. It is cleared before anything can see it.
type staleBytes struct {
	isLeft atomic.Bool
	mu     sync.Mutex
	bytes  []byte
}

// clearStale comes before every use of the memory's bytes, but for that of overwrite.
func (m *Memory) clearStale() {
	s := &m.Root().stale
	if !s.isLeft.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isLeft.Load() {
		alloc.Clear(s.bytes)
		s.isLeft.Store(false)
	}
}

// overwrite calls write, which sets all of the view's bytes on the host unless it fails. If those are the whole
// memory, it need not be cleared first.
func (v View) overwrite(write func() error) error {
	whole := v.Memory.Root()
	if v.byteCount() < uint64(len(whole.Bytes)) {
		whole.clearStale()
	}
	s := &whole.stale
	if s.isLeft.Load() {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	if err := v.fetch(false, true); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	s.isLeft.Store(false)
	return nil
}
