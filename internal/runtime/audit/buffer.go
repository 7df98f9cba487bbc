package audit

// A buffer that uses the host's memory has a copy of its own here, as it does on a discrete GPU. The host's is brought
// up to date only by a map or a read, and must not change in between.

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/runtime/queue"
)

type buffer struct {
	memory   *queue.Memory
	made     *Call
	mappings []*mapping // that have not ended

	host   queue.View // what the host has lent it, if anything
	hashes []uint64   // of that
	user   *command   // the latest to use it, until the host has observed that
	used   queue.View // by that command

	wasCopied bool // by a map, a read or a copy
}

// change is what the host has changed in the memory that it lent to a buffer, given as the buffer's own addresses.
type change struct {
	*buffer
	spans []span
}

func whole(m *queue.Memory) queue.View {
	if m == nil {
		return queue.View{}
	}
	return m.All()
}

// AddBuffer must come before any use of a new buffer's memory. If the host has lent it some, memory is a copy of that.
func (a *Auditor) AddBuffer(made *Call, memory, lent *queue.Memory) {
	b := &buffer{memory: memory, made: made, host: whole(lent)}
	a.locked(func() {
		if a.buffers[memory] = b; lent != nil {
			b.hashes, a.longestLent = a.hashesOf(b.host), max(a.longestLent, uint64(len(lent.Bytes)))
			a.lent = slices.Insert(a.lent, a.firstLentFrom(boundsOf(b.host).start), b)
		}
	})
	memory.AtEnd(func() {
		a.locked(func() {
			delete(a.buffers, memory)
			if b.user = nil; lent != nil {
				i := a.firstLentFrom(boundsOf(b.host).start)
				i += slices.Index(a.lent[i:], b)
				a.lent = slices.Delete(a.lent, i, i+1)
				a.checkFetched(b)
			}
			for _, m := range slices.Clone(b.mappings) {
				m.isChecked = true // Its end was never asked for.
				a.retire(m)
			}
		})
	})
}

func (a *Auditor) bufferOf(v queue.View) *buffer {
	if v.Memory == nil {
		return nil
	}
	return a.buffers[v.Memory.Root()]
}

// blocksWithin returns the blocks of the lent memory that hold some offsets, and the number of the first.
func (b *buffer) blocksWithin(start, end int64) (blocks queue.View, first int) {
	size := int64(len(b.host.Memory.Bytes))
	start = min(max(start, 0), size) / blockBytes * blockBytes
	end = max(min((end+blockBytes-1)/blockBytes*blockBytes, size), start)
	return queue.View{Memory: b.host.Memory, Rect: queue.Run(uint64(start), uint64(end-start))}, int(start / blockBytes)
}

// offsetsIn says where a view starts and ends, counted from the start of some memory.
func offsetsIn(m *queue.Memory, v queue.View) (start, end int64) {
	shift := int64(spanOf(v.Memory.Bytes).start - spanOf(m.Bytes).start)
	return shift + int64(v.Offset), shift + int64(v.End())
}

// acceptChanges lets a part of the host's memory stay as it is now, where that is lent to a buffer.
func (a *Auditor) acceptChanges(b *buffer, part queue.View) (isLent bool) {
	if isLent = b != nil && b.hashes != nil && b.host.SharesAddresses(part); isLent {
		blocks, first := b.blocksWithin(offsetsIn(b.host.Memory, part))
		copy(b.hashes[first:], a.hashesOf(blocks))
	}
	return isLent
}

func (a *Auditor) firstLentFrom(address uint64) int {
	i, _ := slices.BinarySearchFunc(a.lent, address, func(b *buffer, address uint64) int {
		return cmp.Compare(boundsOf(b.host).start, address)
	})
	return i
}

// lentOver lists the buffers that use some of the host's memory.
func (a *Auditor) lentOver(v queue.View) (over []*buffer) {
	bounds := boundsOf(v)
	for _, b := range a.lent[a.firstLentFrom(bounds.start-min(a.longestLent, bounds.start)):a.firstLentFrom(bounds.end)] {
		if boundsOf(b.host).overlaps(bounds) && b.host.SharesAddresses(v) {
			over = append(over, b)
		}
	}
	return over
}

// use checks the host's side of a buffer that a command is about to read or write.
func (a *Auditor) use(c *command, v queue.View) {
	b := a.bufferOf(v)
	if b == nil {
		return
	}
	for _, m := range a.retired {
		if m.buffer == b && !m.wasLookedAt {
			a.checkRetired(m)
		}
	}
	if changed := a.findChanges(c, b, v, true); changed != nil {
		c.changes = append(c.changes, change{b, changed})
	}
	if b.hashes != nil && !isObserved(c) {
		b.user, b.used, c.lent = c, v, append(c.lent, b)
	}
}

// endUses checks the host's side of the buffers that a command has used, since it could have done so until now.
func (a *Auditor) endUses(c *command) {
	for _, b := range c.lent {
		if b.user == c {
			if changed := a.findChanges(c, b, b.used, false); changed != nil {
				a.reportChange(c, b, changed[0])
			}
			b.user = nil
		}
	}
	c.lent = nil
}

// findChanges looks at the host's side of a view. If it is the command's turn, the buffer takes the changes over, so
// that the program goes on with what it meant.
func (a *Auditor) findChanges(c *command, b *buffer, v queue.View, isTurn bool) (changed []span) {
	if b.hashes == nil {
		return nil
	}
	blocks, first := b.blocksWithin(offsetsIn(b.memory, v))
	isMapped := a.eachBlock(blocks, func(number, offset int, block []byte) {
		hash := maphash.Bytes(seed, block)
		if hash == b.hashes[first+number] || b.isMappedForWriting(block) {
			return
		}
		own := queue.View{Memory: b.memory, Rect: queue.Run(blocks.Offset+uint64(offset), uint64(len(block)))}
		if changed = append(changed, boundsOf(own)); isTurn {
			b.hashes[first+number] = hash
			_ = queue.Copy(own, whole(queue.Borrow(bytes.Clone(block)))).RunNow()
		}
	})
	if !isMapped {
		b.hashes = nil
		a.reportChange(c, b, boundsOf(v))
		return nil
	}
	return changed
}

// checkChanges follows a command. The changes that it overwrote unread make no difference on any device.
func (a *Auditor) checkChanges(c *command) {
	for _, change := range c.changes {
		for _, changed := range change.spans {
			if !c.overwrites(changed) {
				a.reportChange(c, change.buffer, changed)
				break
			}
		}
	}
	c.changes = nil
}

func (c *command) overwrites(s span) (isWritten bool) {
	for _, t := range c.touches {
		if len(within(t.spans[reads], s))+len(within(t.spans[updatesAtomically], s)) > 0 {
			return false
		}
		next := s.start
		for _, written := range within(t.spans[writes], s) {
			if written.start <= next {
				next = written.end
			}
		}
		isWritten = isWritten || next >= s.end
	}
	return isWritten
}

func (a *Auditor) reportChange(c *command, b *buffer, changed span) {
	a.find(check.HostAccess, c, "the device may work on a copy: change that memory only between clEnqueueMapBuffer and "+
		"clEnqueueUnmapMemObject, and keep it until the buffer is released",
		"%v uses a CL_MEM_USE_HOST_PTR buffer whose host memory was changed or freed%s while it was not mapped", c,
		near(b.host, int(changed.start-spanOf(b.memory.Bytes).start))).mention("the buffer was made", b.made)
}

// checkFetched is for a buffer that ends. The host's reads cannot be seen, but it may have looked for results in vain.
func (a *Auditor) checkFetched(b *buffer) {
	if !a.Strict || b.wasCopied || b.hashes == nil || a.IsRuntimes != nil && a.IsRuntimes(b.made) {
		return
	}
	if own := whole(b.memory); own.OnHost(true, false) == nil && a.firstChange(own, b.hashes) >= 0 {
		a.find(check.HostAccess, &command{call: b.made}, "the device may work on a copy: map the buffer before reading that "+
			"memory, or leave out CL_MEM_USE_HOST_PTR if the host has no use for the results",
			"what was written to this CL_MEM_USE_HOST_PTR buffer never reached the host, which did not map or read it")
	}
}

func (b *buffer) isMappedForWriting(block []byte) bool {
	return slices.ContainsFunc(b.mappings, func(m *mapping) bool {
		return m.writes && boundsOf(m.host).overlaps(spanOf(block))
	})
}
