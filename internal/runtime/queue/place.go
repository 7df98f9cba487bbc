package queue

import (
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/mirror"
)

// use is the bytes of m from start up to end, in the mirror of its whole.
func (m *Memory) use(start, end uint64) mirror.Use {
	span := mirror.Span{Start: int64(m.offset + start), End: int64(m.offset + end)}
	return mirror.Use{Mirror: m.Root().mirror, Span: span}
}

func (m *Memory) useAll() mirror.Use { return m.use(0, uint64(len(m.Bytes))) }

// Place brings all of a whole memory to a device, or to the host if that is nil, for work that the caller launches
// itself. With writes, the copy there is from now on the one that counts.
func (m *Memory) Place(d device.Discrete, writes bool) (storage launch.Storage, err error) {
	m.clearStale()
	all := m.useAll()
	if d == nil {
		err = all.ToHost(all.Span)
	} else {
		storage, err = all.ToDevice(d, all.Span)
	}
	if err == nil && writes {
		all.Wrote(d, all.Span)
	}
	return storage, err
}

// OnHost prepares a view's bytes for the host to read or write in place, since a device may have newer ones.
// A write that follows no read must cover the view.
func (v View) OnHost(reads, writes bool) error {
	v.Memory.clearStale()
	return v.fetch(reads, writes)
}

// fetch is OnHost, except that it leaves stale bytes.
func (v View) fetch(reads, writes bool) error {
	use := v.Memory.use(v.Offset, v.End())
	hasGaps := v.End()-v.Offset > v.byteCount()
	if hasGaps && writes && !reads && v.Memory.slack == 0 {
		// The caller may have put the new rows in its own memory already, so only what lies between them may come.
		for n := range v.rowCount() {
			use.Wrote(nil, v.Memory.use(v.row(n), v.row(n)+v.Size[0]).Span)
		}
	}
	if reads || hasGaps {
		if err := use.ToHost(use.Span); err != nil {
			return err
		}
	}
	if writes {
		use.Wrote(nil, use.Span)
	}
	return nil
}

// copyOnDevice copies a run that a device has written without bringing it to the host, unless it goes to the
// caller's own memory.
func copyOnDevice(to, from View) (done bool, err error) {
	if to.rowCount() > 1 || to.Memory.slack == 0 || to.Overlaps(from) {
		return false, nil
	}
	source := from.Memory.use(from.Offset, from.End())
	newer := source.NewerOn()
	if newer != nil {
		to.Memory.clearStale()
	}
	return mirror.CopyOn(newer, to.Memory.use(to.Offset, to.End()), source)
}
