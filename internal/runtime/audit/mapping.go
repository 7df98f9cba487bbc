package audit

// A mapping is a copy here, as it is on a discrete GPU. Once it has ended it holds poison, and is kept for a while to
// see whether the host still writes to it.

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// So many mappings that have ended are kept, if they have no more bytes than this. The latest always is.
const (
	maxRetired      = 64
	maxRetiredBytes = 256 << 20
)

type mapping struct {
	buffer        *buffer
	view, host    queue.View    // in the buffer, and where the host sees it
	withdrawn     *queue.Memory // what the host's view held when the unmap was enqueued, if it has held poison since
	block         *alloc.Block  // nil if the host has lent the memory
	writes        bool
	hashes        []uint64 // of one that is only to be read
	mapped, ended *Call

	wasLookedAt, isChecked bool // since it ended: once, and for good
}

// Mapped is the address of a mapping's first byte, and the commands between which the host may use it.
type Mapped struct {
	Address    uintptr
	Begin, End Work
}

// Map is queue.Map. The host does not want the contents of a view that it invalidates.
func (a *Auditor) Map(v queue.View, writes, invalidates bool) (_ Mapped, err error) {
	var begin, end Work
	begin.Command, end.Command = queue.Map(v, writes)
	m, size := &mapping{view: v, writes: writes}, int64(v.End()-v.Offset)
	a.locked(func() { m.buffer = a.bufferOf(v) })
	own := v.Memory.Bytes[v.Offset:]
	if m.buffer == nil {
		return Mapped{alloc.Address(own), begin, end}, nil
	}
	m.host.Rect = v.Rect
	if m.host.Offset = 0; m.buffer.host.Memory != nil {
		start, _ := offsetsIn(m.buffer.memory, v)
		m.host.Memory = m.buffer.host.Memory.Part(uint64(start), uint64(size))
	} else if m.block, err = alloc.Allocate(size + alloc.Alignment); err == nil {
		m.host.Memory = queue.Borrow(m.block.Bytes[alloc.Address(own)%alloc.Alignment:][:size])
	} else {
		return Mapped{}, err
	}
	begin.mapping, end.mapping, end.unmaps = m, m, true
	if !invalidates {
		fetch := begin.Run
		begin.From, begin.To, begin.Run = v, m.host, func() error { return cmp.Or(fetch(), copyChanges(m.host, v)) }
	}
	if writes {
		finish := end.Run
		end.From, end.To, end.Run = m.host, v, func() error {
			if m.mapped == nil { // The map was skipped, so there is nothing to store.
				return finish()
			}
			from := queue.View{Memory: cmp.Or(m.withdrawn, m.host.Memory), Rect: m.host.Rect}
			return cmp.Or(finish(), queue.Copy(v, from).Run())
		}
	}
	return Mapped{alloc.Address(m.host.Memory.Bytes), begin, end}, nil
}

// copyChanges leaves alone what is the same, since memory that the host has lent may be read-only.
func copyChanges(to, from queue.View) error {
	targets := slices.Collect(to.Rows())
	for row := range from.Rows() {
		if !bytes.Equal(targets[0], row) {
			copy(targets[0], row)
		}
		targets = targets[1:]
	}
	return nil
}

// finishMapping follows the command that begins or ends a mapping.
func (a *Auditor) finishMapping(c *command) {
	m := c.mapping
	if !c.unmaps {
		if m.mapped, m.buffer.mappings = c.call, append(m.buffer.mappings, m); !m.writes && m.block != nil {
			m.hashes = a.hashesOf(m.host)
		}
		return
	}
	if m.ended = c.call; m.block != nil && m.withdrawn == nil {
		a.beforeHostWrite(m.host)
		a.takeBack(c)
	}
	m.withdrawn = nil
	a.retire(m)
}

// withdraw takes a mapping from the host as soon as its unmap is enqueued, unless earlier commands still need it.
func (a *Auditor) withdraw(c *command) bool {
	m := c.mapping
	if m.block == nil || m.mapped == nil || c.isGated || !a.isUnused(m.host) {
		return false
	}
	if m.withdrawn = m.host.Memory; m.writes {
		m.withdrawn = queue.Borrow(bytes.Clone(m.host.Memory.Bytes))
	}
	a.takeBack(c)
	return true
}

func (a *Auditor) takeBack(unmap *command) {
	m := unmap.mapping
	if m.hashes != nil && a.firstChange(m.host, m.hashes) >= 0 {
		a.find(check.HostAccess, unmap, "such writes may be lost: map it with CL_MAP_WRITE",
			"the host wrote to a mapping that was made with CL_MAP_READ alone").
			mention("it was mapped", m.mapped).mention("the buffer was made", m.buffer.made)
	}
	a.poison(m.host)
}

// checkUnmapped reports a transfer that uses a part of a buffer which the host has mapped. A launch finds its own.
func (a *Auditor) checkUnmapped(c *command, v queue.View, u use) {
	b := a.bufferOf(v)
	if b == nil || c.mapping != nil {
		return
	}
	for _, m := range b.mappings {
		if (m.writes || u == writes) && m.view.Overlaps(v) {
			purpose := map[bool]string{true: "writing", false: "reading"}[m.writes]
			a.find(check.HostAccess, c, "the mapping may be a copy: enqueue clEnqueueUnmapMemObject first",
				"%v %v a part of a buffer that is mapped for %s", c, u, purpose).
				mention("it was mapped", m.mapped).mention("the buffer was made", b.made)
			return
		}
	}
}

func (a *Auditor) retire(m *mapping) {
	m.buffer.mappings = slices.DeleteFunc(m.buffer.mappings, func(other *mapping) bool { return other == m })
	if m.block == nil {
		return
	}
	a.retired = append(a.retired, m)
	total := 0
	for _, old := range a.retired {
		total += len(old.block.Bytes)
	}
	for len(a.retired) > maxRetired || total > maxRetiredBytes && len(a.retired) > 1 {
		total -= len(a.retired[0].block.Bytes)
		a.freeOldestRetired()
	}
}

func (a *Auditor) freeOldestRetired() {
	old := a.retired[0]
	a.checkRetired(old)
	for _, w := range a.watchesOver(old.host) {
		a.endWatch(w)
	}
	a.retired = slices.Delete(a.retired, 0, 1)
	old.block.Free()
}

func (a *Auditor) checkRetired(m *mapping) {
	if m.wasLookedAt = true; !m.isChecked {
		if at := a.firstWrite(m.host); at >= 0 {
			a.usedAfterUnmap(m, at)
		}
	}
}

func (a *Auditor) usedAfterUnmap(m *mapping, at int) {
	if m.isChecked {
		return
	}
	m.isChecked = true
	a.find(check.HostAccess, &command{call: m.ended}, "the pointer is good only until then: map the buffer again",
		"the host wrote to a mapping%s after this %s", near(m.host, at), m.ended.Function).
		mention("it was mapped", m.mapped).mention("the buffer was made", m.buffer.made)
}
