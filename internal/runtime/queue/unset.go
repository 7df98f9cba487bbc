package queue

// The record of which bytes are unset is a Memory of its own, laid out as launch.Arg.Unset. So it is copied where its
// data is, and moves between the host and a device only when that is needed.

// TrackWrites starts a record of which bytes have been written, so that launches can report reads of the others.
// It is for the creator to call, before any other use.
func (m *Memory) TrackWrites() (err error) {
	if m.unset, err = AllocateLazily(int64(len(m.Bytes))); err != nil {
		return err
	}
	m.AtEnd(m.unset.Release)
	return m.unset.All().fill([]byte{0xff})
}

// MarkUnset says whether some bytes of Reserved memory count as never written.
func (m *Memory) MarkUnset(start, end int64, isUnset bool) {
	if m.unset == nil {
		return
	}
	m.unset.Reset(start, end, false)
	if isUnset {
		repeat(m.unset.Bytes[start:end], []byte{0xff})
	} else {
		clear(m.unset.Bytes[start:end])
	}
	m.unset.Reset(start, end, false) // again, since a launch may have taken the old bytes in the meantime
}

func (v View) record() View { return View{v.Memory.unset, v.Rect} }

func (v View) markWritten() error {
	if v.Memory.unset == nil {
		return nil
	}
	return v.record().fill([]byte{0})
}

func (v View) markCopied(from View) error {
	if v.Memory.unset == nil || from.Memory.unset == nil {
		return v.markWritten()
	}
	return v.record().copy(from.record())
}
