package svm

import (
	"bytes"
	"encoding/binary"
	"math"
	"sort"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// peekBytes is how much of each argument is searched for a pointer.
const peekBytes = 256

// shortcutFor describes the range in which a launch's pointers are likeliest to lie. A wrong guess only costs time.
func (h *Heap) shortcutFor(kernel *ir.Kernel, args []launch.Arg) []byte {
	shortcut := make([]byte, launch.ShortcutBytes)
	a := h.likelyNode(kernel, args)
	if a == nil || a.Size > launch.MaxRoom {
		return shortcut
	}
	base, length, mask := a.Address, a.Size, uint32(math.MaxUint32)
	if a.slot.Size == granule {
		equals := h.equalsAround(a.slot.At)
		base, length, mask = h.addressOf(equals.At), equals.Size, granule-1
	}
	binary.LittleEndian.PutUint64(shortcut[launch.ShortcutBase:], base)
	binary.LittleEndian.PutUint64(shortcut[launch.ShortcutLength:], uint64(length))
	binary.LittleEndian.PutUint32(shortcut[launch.ShortcutLimit:], uint32(a.Size))
	binary.LittleEndian.PutUint32(shortcut[launch.ShortcutMask:], mask)
	return shortcut
}

// likelyNode returns the first live allocation that a pointer near the start of an argument leads to, or nil.
func (h *Heap) likelyNode(kernel *ir.Kernel, args []launch.Arg) *Allocation {
	for i, arg := range args {
		if arg.Address == 0 || kernel.Params[i].Role == ir.WholeHeap {
			continue
		}
		words := arg.Bytes[min(max(arg.Start, 0), int64(len(arg.Bytes))):]
		for words = words[:min(len(words), peekBytes)]; len(words) >= 8; words = words[8:] {
			if a, _ := h.find(binary.LittleEndian.Uint64(words)); a != nil && !a.freed {
				return a
			}
		}
	}
	return nil
}

// equalsAround returns the granules next to one, and with it, that all have the same room.
func (h *Heap) equalsAround(at int64) alloc.Extent {
	if at >= h.equals.At && at < h.equals.End() {
		return h.equals
	}
	const size = launch.RoomBytes
	own, entries := int(h.entryAt(h.rooms, at)), h.rooms.Bytes
	// reach counts how many entries on one side equal this one. They do if they equal themselves, moved by one.
	reach := func(most int64, areEqual func(count int) bool) int64 {
		return int64(sort.Search(int(most), func(n int) bool { return !areEqual(n + 1) }))
	}
	before := reach((at-h.origin+h.below)/granule, func(count int) bool {
		return bytes.Equal(entries[own-count*size:own], entries[own-count*size+size:own+size])
	})
	after := reach((h.origin-at)/granule-1, func(count int) bool {
		return bytes.Equal(entries[own:own+count*size], entries[own+size:own+size+count*size])
	})
	h.equals = alloc.Extent{At: at - before*granule, Size: (before + 1 + after) * granule}
	return h.equals
}
