package cpu

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// serve does what generated code has asked for, and reports whether it is to go on.
func (w *worker) serve(number int) bool {
	exit, ranAway := &w.manifest.Exits[number], false
	switch exit.Kind {
	case abi.ExitDivergence:
		ranAway = w.level != check.Off && w.noteDivergence()
	case abi.ExitPrint:
		return w.print(exit)
	case abi.ExitAccess:
		w.access(&exit.Access)
		fallthrough
	case abi.ExitFault:
		ranAway = w.noteFaults(number)
	case abi.ExitCancelled:
		for lane := range w.exitingLanes() {
			group, item := w.workItem(lane)
			w.overtime.Note(w.site(exit.Site).Pos, exit.Depth, group, item)
		}
		if exit.Depth > 0 && w.isLate() && w.overtime.GoesOn() {
			return true
		}
		w.abandon(&w.overtime)
		return false
	}
	if ranAway {
		w.fail(check.ErrTooManyFaults)
	}
	return !ranAway
}

// print reports whether the code is to go on.
func (w *worker) print(exit *abi.Exit) bool {
	var err error
	printer, values := w.output(), make([]uint64, len(exit.Details))
	for lane := range w.exitingLanes() {
		for i, t := range exit.Details {
			values[i] = w.detail(i, t, lane)
		}
		err = printer.Print(w.symbols.Formats[exit.Format], exit.Details, values)
	}
	if w.level == check.Off { // the kernel's next access may end the process
		err = printer.Flush()
	}
	if err != nil {
		w.fail(err)
		return false
	}
	// Printing is slow enough to hold up a stop, if that waited for the next poll.
	if w.stopped.Load() {
		w.abandonSubrange()
		return false
	}
	return true
}

// access makes a load or store that may straddle an end of its object. It leaves in the mask the lanes that fault.
func (w *worker) access(a *abi.Access) {
	object := w.frame[a.At:][:a.Size]
	if a.At == 0 {
		object = w.launch.Args[a.Param].Bytes
	}
	var room [16]uint64
	gang, step, details := w.manifest.Gang, w.manifest.DetailBytes(), w.frame[w.manifest.Frame.Details:]
	elements, held, bytes := room[:a.Count], ir.MemOf(a.Mem.Type()), int64(a.Count*a.Mem.Bytes())
	if !a.Store {
		clear(details[step:][:a.Count*step])
	}
	for part := range gang.Parts() {
		mask := w.get32(abi.FrameMask + 4*part)
		for bit := range gang.PartLanes {
			lane := part*gang.PartLanes + bit
			offset := int64(binary.LittleEndian.Uint64(details[8*lane:]))
			if offset <= -bytes || offset >= int64(len(object)) || a.Store && mask>>bit&1 == 0 {
				continue
			}
			if values := details[step+lane*held.Bytes():]; a.Store {
				for i := range elements {
					elements[i] = held.Read(values[i*step:])
				}
				a.Mem.StoreInside(object, offset, a.Grain, elements)
			} else {
				a.Mem.LoadInside(object, offset, a.Grain, elements)
				for i, x := range elements {
					held.Write(values[i*step:], x)
				}
			}
			if offset >= 0 && offset <= int64(len(object))-bytes {
				mask &^= 1 << bit
			}
		}
		binary.LittleEndian.PutUint32(w.frame[abi.FrameMask+4*part:], mask)
	}
}

// exitingLanes are the lanes in the frame's mask.
func (w *worker) exitingLanes() iter.Seq[int] {
	return lanesOf(w.frame[abi.FrameMask:][:4*w.manifest.Gang.Parts()], w.manifest.Gang.PartLanes)
}

// lanesOf are the lanes in a mask, which has 32 bits for each part of a gang.
func lanesOf(mask []byte, partLanes int) iter.Seq[int] {
	return func(yield func(lane int) bool) {
		for part := range len(mask) / 4 {
			for rest := binary.LittleEndian.Uint32(mask[4*part:]); rest != 0; rest &= rest - 1 {
				if !yield(part*partLanes + bits.TrailingZeros32(rest)) {
					return
				}
			}
		}
	}
}

func (w *worker) detail(i int, t ir.Type, lane int) uint64 {
	return w.get(w.manifest.Frame.Details+i*w.manifest.DetailBytes()+lane*t.Bytes()) & t.Ones()
}

// workItem gives the linear numbers of the work-item in a lane of the current gang, and of its group. A gang may
// begin before the range, to align its stores; such a lane stands for the first work-item of its row.
func (w *worker) workItem(lane int) (group, item uint64) {
	var position [3]uint64
	if w.manifest.Flat {
		for d := range position {
			position[d] = w.get(abi.FramePosition+8*d) * w.launch.Local[d]
		}
		group, _ = w.launch.NumbersOf(position)
		return group, w.get(abi.FrameLocalID) + uint64(lane)
	}
	for d, offset := range w.manifest.Gang.Place(lane) {
		position[d] = w.get(abi.FramePosition + 8*d)
		if w.manifest.Grouped {
			position[d] = position[d]*w.launch.Local[d] + w.get(abi.FrameLocalID+8*d)
		}
		position[d] = uint64(max(0, int64(position[d])+int64(offset)))
	}
	if w.manifest.Refills() {
		position[0] = uint64(w.get32(w.manifest.Frame.Items + 4*lane))
	}
	return w.launch.NumbersOf(position)
}

// abandonSubrange notes that the subrange's first work-item was stopped outside any loop, unless one is already to
// blame.
func (w *worker) abandonSubrange() {
	var position [3]uint64
	for d := range position {
		position[d] = w.get(abi.FrameStart + 8*d)
		if w.manifest.Grouped {
			position[d] *= w.launch.Local[d]
		} else {
			position[d] *= uint64(w.manifest.Gang.Size[d])
		}
	}
	group, item := w.launch.NumbersOf(position)
	w.overtime.Note(source.Pos{}, 0, group, item)
	w.abandon(&w.overtime)
}

// site is what a site's number in the manifest stands for.
func (c *compiled) site(number int) *ir.Site { return c.symbols.Sites[number] }
