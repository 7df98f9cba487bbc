package workbench

import (
	"bytes"
	"slices"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/runtime/mirror"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// Snapshot is what a session's buffers and images held at one time.
type Snapshot struct {
	copies   []snapshotCopy
	isSifted bool
}

type snapshotCopy struct {
	of         Buffer
	live       []byte // the contents, or the record of which are unset
	kept       *alloc.Block
	to, from   mirror.Use // of live and kept
	isOnlyRead bool
}

// Snapshot copies the session's data. The caller frees the copy.
func (s *Session) Snapshot() (*Snapshot, error) {
	snapshot := &Snapshot{}
	for _, b := range s.Buffers() {
		parts := [][]byte{b.Bytes}
		if b.Unset != nil {
			parts = append(parts, b.Unset.Bytes)
		}
		for _, live := range parts {
			kept, err := alloc.Allocate(int64(len(live)))
			if err != nil {
				snapshot.Free()
				return nil, err
			}
			copy(kept.Bytes, live)
			snapshot.copies = append(snapshot.copies,
				snapshotCopy{of: b, live: live, kept: kept, to: s.mirrorOf(live).UseAll(), from: mirror.New(kept.Bytes).UseAll()})
		}
	}
	return snapshot, nil
}

// Restore undoes the launches since the snapshot. An input that the first of them left alone is not copied again;
// its declaration is not enough, since a kernel can cast const away.
func (s *Snapshot) Restore() { s.restoreOn(nil) }

// restoreOn is Restore within a device's own memory, if it has any.
func (s *Snapshot) restoreOn(d device.Device) {
	discrete, _ := d.(device.Discrete)
	for i := range s.copies {
		c := &s.copies[i]
		if !s.isSifted {
			c.isOnlyRead = c.of.IsInput && c.to.NewerOn() == nil && bytes.Equal(c.live, c.kept.Bytes)
		}
		if c.isOnlyRead {
			continue
		}
		// A device with no room for the snapshot gets it from the host each time.
		if done, _ := mirror.CopyOn(discrete, c.to, c.from); !done {
			copy(c.live, c.kept.Bytes)
			c.to.Wrote(nil, c.to.Span)
		}
	}
	s.isSifted = true
}

// RestoreAll is Restore for when the first launch may have been stopped part of the way through.
func (s *Snapshot) RestoreAll() {
	s.isSifted = false
	s.Restore()
}

// Contents returns what one of the session's buffers held.
func (s *Snapshot) Contents(b Buffer) []byte {
	return s.copies[slices.IndexFunc(s.copies, func(c snapshotCopy) bool { return c.of.Data == b.Data })].kept.Bytes
}

// Free gives back the snapshot's memory. s may be nil.
func (s *Snapshot) Free() {
	if s == nil {
		return
	}
	for _, c := range s.copies {
		c.from.Free()
		c.kept.Free()
	}
	s.copies = nil
}
