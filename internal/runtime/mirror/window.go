package mirror

// A windowed mirror is of a large range of addresses, of which one device holds the part that is in use. Its launches
// may touch any of that, so they take turns with each other and with transfers.
//
// The host uses exposed spans without telling. A twin keeps what the device has of them. A launch uploads where the
// host's memory differs from the twin, and afterwards brings back only the bytes that the device has changed. So the
// host may write other bytes while it runs.

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/sys/pages"
	"github.com/kiln/kiln/internal/sys/threadpool"
)

// transferBytes is how much of an exposed span is compared and moved at a time.
const transferBytes = 4 << 20

type window struct {
	turn sync.RWMutex

	// Guarded by the mirror's lock.
	held, wanted Span
	exposed      spans
	twin         []byte // of held
	scratch      []byte
}

// NewWindowed returns a mirror of host, none of which is in use yet.
func NewWindowed(host []byte) *Mirror { return &Mirror{host: host, window: &window{}} }

// held is the part of the memory that a device's copy has.
func (m *Mirror) held() Span {
	if m.window == nil {
		return m.Whole()
	}
	return m.window.held
}

// Widen says how much is in use. Like the rest of this file, it does nothing unless the mirror is windowed.
func (m *Mirror) Widen(to Span) {
	if m.window != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.window.wanted = to
	}
}

// IsWindowed reports whether the mirror's users must take turns.
func (m *Mirror) IsWindowed() bool { return m.window != nil }

// WithTransfer calls transfer once no launch is using the memory.
func (m *Mirror) WithTransfer(transfer func() error) error {
	if m.window != nil {
		m.window.turn.RLock()
		defer m.window.turn.RUnlock()
	}
	return transfer()
}

// WithLaunch calls launch once nothing else is using the memory, and lets the device hold all that is in use.
func (m *Mirror) WithLaunch(launch func() error) error {
	if m.window != nil {
		m.window.turn.Lock()
		defer m.window.turn.Unlock()
		if err := m.moveWindow(); err != nil {
			return err
		}
	}
	return launch()
}

// moveWindow goes by way of the host, so that the device never needs room for two copies.
func (m *Mirror) moveWindow() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.window
	if w.held == w.wanted {
		return nil
	}
	if err := m.toHost(w.held); err != nil {
		return err
	}
	m.freeCopies()
	pages.Unmap(w.twin)
	w.held, w.twin = w.wanted, nil
	return nil
}

// Reset says that the host has a span's only contents, and whether it is exposed from now on.
func (u Use) Reset(isExposed bool) {
	u.Wrote(nil, u.Span)
	if u.window == nil {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if isExposed {
		u.window.exposed.add(u.Span)
	} else {
		u.window.exposed.remove(u.Span)
	}
}

// IsExposed reports whether any of a span is.
func (u Use) IsExposed() bool {
	if u.window == nil {
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.window.exposed.within(u.Span) != nil
}

// canCopyOnDevice must be asked within WithTransfer.
func (u Use) canCopyOnDevice() bool {
	return u.Start >= u.held().Start && u.End <= u.held().End && !u.IsExposed()
}

// eachExposed visits the pieces of a span that are exposed, with their twins.
func (w *window) eachExposed(span Span, visit func(piece Span, twin []byte) error) (err error) {
	for _, part := range w.exposed.within(span) {
		if w.twin == nil {
			if w.twin, err = pages.Map(int(w.held.End - w.held.Start)); err != nil {
				return err
			}
		}
		for at := part.Start; at < part.End && err == nil; at += transferBytes {
			piece := Span{at, min(at+transferBytes, part.End)}
			err = visit(piece, w.twin[piece.Start-w.held.Start:piece.End-w.held.Start])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) uploadExposed(r *replica, span Span) error {
	return m.window.eachExposed(span, func(piece Span, twin []byte) error {
		host := m.host[piece.Start:piece.End]
		if r.stale.within(piece) == nil && bytes.Equal(host, twin) {
			return nil
		}
		r.stale.add(piece)
		copy(twin, host)
		err := r.storage.Upload(piece.Start-m.window.held.Start, twin)
		if err == nil {
			r.stale.remove(piece)
		}
		return err
	})
}

// wroteInWindow is Wrote for a launch. What has become stale since that began belongs to new allocations.
func (u Use) wroteInWindow(d device.Discrete) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	r, err := u.replicaOn(d)
	if err != nil {
		return err
	}
	for _, part := range r.stale.gapsIn(u.Span) {
		for _, hidden := range u.window.exposed.gapsIn(part) {
			r.newer.add(hidden)
		}
		if err := u.downloadExposed(r, part); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) downloadExposed(r *replica, span Span) error {
	w := m.window
	return w.eachExposed(span, func(piece Span, twin []byte) error {
		if w.scratch == nil {
			w.scratch = make([]byte, transferBytes)
		}
		latest, host := w.scratch[:len(twin)], m.host[piece.Start:piece.End]
		if err := r.storage.Download(latest, piece.Start-w.held.Start); err != nil {
			return err
		}
		threadpool.Split(uint64(len(twin)), alloc.Piece, func(start, end uint64) {
			mergeChanges(host[start:end], twin[start:end], latest[start:end])
		})
		return nil
	})
}

// mergeChanges writes to host and twin the bytes in which latest differs from twin, and no others.
func mergeChanges(host, twin, latest []byte) {
	if bytes.Equal(twin, latest) {
		return
	}
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for at := 0; at < len(twin); at += 8 {
		if at+8 <= len(twin) {
			word := binary.NativeEndian.Uint64(latest[at:])
			if changes := word ^ binary.NativeEndian.Uint64(twin[at:]); changes == 0 {
				continue
			} else if (changes-ones)&^changes&tops == 0 { // every byte has changed
				binary.NativeEndian.PutUint64(host[at:], word)
				continue
			}
		}
		for i := at; i < min(at+8, len(twin)); i++ {
			if latest[i] != twin[i] {
				host[i] = latest[i]
			}
		}
	}
	copy(twin, latest)
}
