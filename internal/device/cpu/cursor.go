package cpu

// Handing a thread one subrange after another. This runs between calls of generated code, as part of the same system
// call, so it keeps to the rules of jit.Refiller.

import (
	"sync/atomic"

	processor "golang.org/x/sys/cpu"
)

// partition is the units that a thread starts on. It gets the same ones in each launch, so a loop of launches finds
// its data in that core's cache. Then it helps with the partitions after it. The thread that launched has the first,
// and so takes all in increasing order: a group that waits for an earlier one cannot wait for ever.
type partition struct {
	next, end uint64
	_         processor.CacheLinePad
}

// cursor is one thread's way through a launch.
type cursor struct {
	*division
	subrange      *subrange
	cancel        *uint32
	thread, tried int    // its own partition, and how many from there on it has emptied
	next, end     uint64 // what is left of its chunk
	isAtStart     bool   // the subrange is the launch's first
}

// subrange is as abi.FrameStart and abi.FrameEnd lie in a frame.
type subrange struct{ start, end [3]uint64 }

// Refill leaves a stop to Go.
//
//go:nosplit
func (c *cursor) Refill() bool { return atomic.LoadUint32(c.cancel) == 0 && c.nextSubrange() }

// nextSubrange reports false when the launch has none left.
//
//go:nosplit
func (c *cursor) nextSubrange() bool {
	if !c.hasChunk() {
		return false
	}
	c.isAtStart = c.next == 0
	c.next += c.setSubrange(c.next, c.end-c.next)
	return true
}

// hasChunk takes another chunk if nothing is left of the last.
//
//go:nosplit
func (c *cursor) hasChunk() bool {
	for c.next == c.end {
		if c.tried == len(c.partitions) {
			return false
		}
		if !c.takeChunk(&c.partitions[uint(c.thread+c.tried)%uint(len(c.partitions))]) {
			c.tried++
		}
	}
	return true
}

// takeChunk takes large chunks at first, and smaller ones as the end nears, so that the threads reach it together.
//
//go:nosplit
func (c *cursor) takeChunk(p *partition) bool {
	for {
		first := atomic.LoadUint64(&p.next)
		if first == p.end {
			return false
		}
		end := first + min(max((p.end-first)/chunksOfRest, c.least), c.most, p.end-first)
		// Whole rows are one subrange, where parts of rows would be three.
		if end < p.end && end-first > c.units[0] {
			end -= end % c.units[0]
		}
		if atomic.CompareAndSwapUint64(&p.next, first, end) {
			c.next, c.end = first, end
			return true
		}
	}
}

// setSubrange chooses the largest subrange that starts at unit first and has at most limit units, and returns how many
// it has: part of a row, some whole rows, or some whole planes.
//
//go:nosplit
func (c *cursor) setSubrange(first, limit uint64) (units uint64) {
	units, grows := 1, !c.isTiled
	for d := range c.units {
		count := c.units[d]
		start, size := first%count, uint64(1)
		first /= count
		if grows {
			size = max(1, min(count-start, limit/units))
			units, grows = units*size, size == count
		}
		c.subrange.start[d], c.subrange.end[d] = start*c.toStart[d], min((start+size)*c.toEnd[d], c.ends[d])
	}
	return units
}
