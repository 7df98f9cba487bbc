package audit

// A buffer that uses the host's memory has a copy of its own here, as it does on a discrete GPU. The host's is brought
// up to date only by a map or a read, and must not change in between.

import (
	"bytes"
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
	user   *command   // the latest to read it, until the host has observed that
	used   queue.View // by that command
}

func whole(m *queue.Memory) queue.View {
	if m == nil {
		return queue.View{}
	}
	return queue.View{Memory: m, Rect: queue.Run(0, uint64(len(m.Bytes)))}
}

// AddBuffer must come before any use of a new buffer's memory. If the host has lent it some, memory is a copy of that.
func (a *Auditor) AddBuffer(made *Call, memory, lent *queue.Memory) {
	b := &buffer{memory: memory, made: made, host: whole(lent)}
	a.locked(func() {
		if a.buffers[memory] = b; lent != nil {
			b.hashes, a.lent = a.hashesOf(b.host), append(a.lent, b)
		}
	})
	memory.AtEnd(func() {
		a.locked(func() {
			delete(a.buffers, memory)
			b.user = nil
			a.lent = slices.DeleteFunc(a.lent, func(other *buffer) bool { return other == b })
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
	start, end = min(max(start, 0), size)/blockBytes*blockBytes, min((max(end, 0)+blockBytes-1)/blockBytes*blockBytes, size)
	return queue.View{Memory: b.host.Memory, Rect: queue.Run(uint64(start), uint64(max(end-start, 0)))}, int(start / blockBytes)
}

// offsetsIn says where a view starts and ends, counted from the start of some memory.
func offsetsIn(m *queue.Memory, v queue.View) (start, end int64) {
	shift := int64(spanOf(v.Memory.Bytes).start - spanOf(m.Bytes).start)
	return shift + int64(v.Offset), shift + int64(v.End())
}

// acceptChanges lets a part of the host's memory stay as it is now, where that is lent to a buffer.
func (a *Auditor) acceptChanges(b *buffer, part queue.View) {
	if b != nil && b.hashes != nil && b.host.SharesAddresses(part) {
		blocks, first := b.blocksWithin(offsetsIn(b.host.Memory, part))
		copy(b.hashes[first:], a.hashesOf(blocks))
	}
}

// lentOver lists the buffers that use some of the host's memory.
func (a *Auditor) lentOver(v queue.View) (over []*buffer) {
	for _, b := range a.lent {
		if b.host.SharesAddresses(v) {
			over = append(over, b)
		}
	}
	return over
}

// use checks the host's side of a buffer that a command is about to read.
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
	if a.checkLent(c, b, v, true); b.hashes != nil && !isObserved(c) {
		b.user, b.used, c.lent = c, v, append(c.lent, b)
	}
}

// endUses checks the host's side of the buffers that a command has read, since it could have done so until now.
func (a *Auditor) endUses(c *command) {
	for _, b := range c.lent {
		if b.user == c {
			a.checkLent(c, b, b.used, false)
			b.user = nil
		}
	}
	c.lent = nil
}

// checkLent looks for changes to the host's side of a view. If it is the command's turn, the buffer takes them over, so
// that the program goes on with what it meant.
func (a *Auditor) checkLent(c *command, b *buffer, v queue.View, isTurn bool) {
	if b.hashes == nil {
		return
	}
	blocks, first := b.blocksWithin(offsetsIn(b.memory, v))
	changed := -1
	isMapped := a.eachBlock(blocks, func(number, offset int, block []byte) {
		hash, at := maphash.Bytes(seed, block), blocks.Offset+uint64(offset)
		if hash == b.hashes[first+number] || b.isMappedForWriting(block) {
			return
		}
		if changed < 0 {
			changed = int(at)
		}
		if isTurn {
			b.hashes[first+number] = hash
			_ = queue.Copy(queue.View{Memory: b.memory, Rect: queue.Run(at, uint64(len(block)))},
				whole(queue.Borrow(bytes.Clone(block)))).RunNow()
		}
	})
	if !isMapped {
		changed, b.hashes = max(changed, 0), nil
	}
	if changed >= 0 {
		a.find(check.HostAccess, c, "the device may work on a copy: change that memory only between clEnqueueMapBuffer and "+
			"clEnqueueUnmapMemObject, and keep it until the buffer is released",
			"%v uses a CL_MEM_USE_HOST_PTR buffer whose host memory was changed or freed%s while it was not mapped", c,
			near(b.host, changed)).mention("the buffer was made", b.made)
	}
}

func (b *buffer) isMappedForWriting(block []byte) bool {
	return slices.ContainsFunc(b.mappings, func(m *mapping) bool {
		_, overlap := firstCommon([]span{spanOf(m.host.Memory.Bytes)}, []span{spanOf(block)})
		return m.writes && overlap
	})
}
