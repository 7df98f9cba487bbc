package queue

// What those who check a host's commands need to know of memory.

import (
	"bytes"
	"iter"
	"slices"
)

// IsBorrowed reports whether m's bytes came from Borrow.
func (m *Memory) IsBorrowed() bool { return m.Root().slack == 0 }

// Rows gives the host's bytes of each row.
func (v View) Rows() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for n := uint64(0); n < v.rowCount() && yield(v.rowOf(n)); n++ {
		}
	}
}

// SharesAddresses reports whether two views have a byte of the host's in common, whatever their memories.
func (v View) SharesAddresses(other View) bool {
	x, y := v.absolute(), other.absolute()
	return x.Offset < y.End() && y.Offset < x.End() && x.Overlaps(y)
}

// Unset counts the bytes that nothing has written, and gives the first one's offset in the view's memory. It is for the
// command whose turn it is.
func (v View) Unset() (first uint64, count int) {
	if v.Memory.unset == nil || v.record().OnHost(true, false) != nil { // The command itself reports a lost device.
		return 0, 0
	}
	for n := v.rowCount(); n > 0; n-- {
		row := v.record().rowOf(n - 1)
		if unset := len(row) - bytes.Count(row, []byte{0}); unset > 0 {
			first, count = v.row(n-1)+uint64(slices.IndexFunc(row, func(b byte) bool { return b != 0 })), count+unset
		}
	}
	return first, count
}
