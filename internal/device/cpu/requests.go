package cpu

import (
	"math/bits"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// serve does what generated code has asked for, and reports whether it is to go on.
func (w *worker) serve(number int) bool {
	request, ranAway := &w.manifest.Exits[number], false
	switch request.Kind {
	case abi.ExitDivergence:
		ranAway = w.level != check.Off && w.noteDivergence()
	case abi.ExitPrint:
		return w.print(request)
	case abi.ExitAccess:
		w.access(&request.Access)
		fallthrough
	case abi.ExitFault:
		ranAway = w.noteFaults(number)
	case abi.ExitCancelled:
		for lane := range w.requestingLanes {
			group, item := w.workItem(lane)
			w.overtime.Note(w.site(request.Site).Pos, request.Depth, group, item)
		}
		if request.Depth > 0 && w.isLate() && w.overtime.GoesOn() {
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
func (w *worker) print(request *abi.Exit) bool {
	values := make([]uint64, len(request.Details))
	for lane := range w.requestingLanes {
		for i, t := range request.Details {
			values[i] = w.detail(i, t, lane)
		}
		if err := w.output().Print(w.code.symbols.Formats[request.Format], request.Details, values); err != nil {
			w.fail(err)
			return false
		}
	}
	// Printing is slow enough to hold up a stop, if that waited for the next poll.
	if w.stopped.Load() {
		w.abandonBox()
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
	elements, held := room[:a.Count], ir.MemOf(a.Mem.Type())
	for lane := range w.manifest.Gang.Parts() * w.manifest.Gang.PartLanes {
		offset, lanes := int64(w.detail(0, ir.I64, lane)), w.frame[w.manifest.Frame.Details+lane*held.Bytes():]
		at, bit := abi.FrameMask+4*(lane/w.manifest.Gang.PartLanes), uint32(1)<<(lane%w.manifest.Gang.PartLanes)
		if !a.Store {
			a.Mem.LoadInside(object, offset, a.Grain, elements)
			for i, x := range elements {
				held.Write(lanes[(1+i)*w.manifest.DetailBytes():], x)
			}
		} else if w.get32(at)&bit != 0 {
			for i := range elements {
				elements[i] = held.Read(lanes[(1+i)*w.manifest.DetailBytes():])
			}
			a.Mem.StoreInside(object, offset, a.Grain, elements)
		}
		if offset >= 0 && offset <= int64(len(object)-a.Count*a.Mem.Bytes()) {
			ir.MemI32.Write(w.frame[at:], uint64(w.get32(at)&^bit))
		}
	}
}

func (w *worker) requestingLanes(yield func(lane int) bool) {
	for part := range w.manifest.Gang.Parts() {
		for mask := w.get32(abi.FrameMask + 4*part); mask != 0; mask &= mask - 1 {
			if !yield(part*w.manifest.Gang.PartLanes + bits.TrailingZeros32(mask)) {
				return
			}
		}
	}
}

func (w *worker) detail(i int, t ir.Type, lane int) uint64 {
	return w.get(w.manifest.Frame.Details+i*w.manifest.DetailBytes()+lane*t.Bytes()) & t.Ones()
}

// workItem gives the linear numbers of the work-item in a lane of the current batch, and of its group.
func (w *worker) workItem(lane int) (group, item uint64) {
	var position [3]uint64
	for d, offset := range w.manifest.Gang.Place(lane) {
		if position[d] = w.get(abi.FramePosition + 8*d); w.manifest.Grouped {
			position[d] = position[d]*w.launch.Local[d] + w.get(abi.FrameLocalID+8*d)
		}
		position[d] += uint64(offset)
	}
	return w.launch.NumbersOf(position)
}

// abandonBox notes that the box's first work-item was stopped outside any loop, unless one is already to blame.
func (w *worker) abandonBox() {
	var position [3]uint64
	for d := range position {
		if position[d] = w.get(abi.FrameStart + 8*d); w.manifest.Grouped {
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
func (r *run) site(number int) *ir.Site { return r.code.symbols.Sites[number] }
