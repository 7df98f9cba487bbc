package cpu

import (
	"math/bits"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/simd"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// serve does what generated code has asked for, and reports whether it is to go on.
func (w *worker) serve(number int) bool {
	request, ranAway := &w.Requests[number], false
	switch request.Kind {
	case simd.RequestDiverged:
		ranAway = w.level != check.Off && w.noteDivergence()
	case simd.RequestPrint:
		return w.print(request)
	case simd.RequestAccess:
		w.access(request.Access)
		fallthrough
	case simd.RequestFault:
		ranAway = w.noteFaults(number)
	case simd.RequestCancel:
		for lane := range w.requestingLanes {
			group, item := w.workItem(lane)
			w.overtime.Note(request.Pos, request.Depth, group, item)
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
func (w *worker) print(request *simd.Request) bool {
	values := make([]uint64, len(request.Types))
	for lane := range w.requestingLanes {
		for i, t := range request.Types {
			values[i] = w.detail(i, t, lane)
		}
		if err := w.output().Print(request.Format, request.Types, values); err != nil {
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
func (w *worker) access(a *simd.Access) {
	object := w.frame[a.At:][:a.Size]
	if a.At == 0 {
		object = w.launch.Args[a.Param].Bytes
	}
	var room [16]uint64
	elements, held := room[:a.Count], ir.MemOf(a.Mem.Type())
	for lane := range w.Batch.Chunks() * w.Batch.Chunk {
		offset, lanes := int64(w.detail(0, ir.I64, lane)), w.frame[w.Details+lane*held.Bytes():]
		at, bit := simd.FrameMask+4*(lane/w.Batch.Chunk), uint32(1)<<(lane%w.Batch.Chunk)
		if !a.Store {
			a.Mem.LoadInside(object, offset, a.Grain, elements)
			for i, x := range elements {
				held.Write(lanes[(1+i)*w.Batch.DetailBytes():], x)
			}
		} else if w.get32(at)&bit != 0 {
			for i := range elements {
				elements[i] = held.Read(lanes[(1+i)*w.Batch.DetailBytes():])
			}
			a.Mem.StoreInside(object, offset, a.Grain, elements)
		}
		if offset >= 0 && offset <= int64(len(object)-a.Count*a.Mem.Bytes()) {
			ir.MemI32.Write(w.frame[at:], uint64(w.get32(at)&^bit))
		}
	}
}

func (w *worker) requestingLanes(yield func(lane int) bool) {
	for chunk := range w.Batch.Chunks() {
		for mask := w.get32(simd.FrameMask + 4*chunk); mask != 0; mask &= mask - 1 {
			if !yield(chunk*w.Batch.Chunk + bits.TrailingZeros32(mask)) {
				return
			}
		}
	}
}

func (w *worker) detail(i int, t ir.Type, lane int) uint64 {
	return w.get(w.Details+i*w.Batch.DetailBytes()+lane*t.Bytes()) & t.Ones()
}

// workItem gives the linear numbers of the work-item in a lane of the current batch, and of its group.
func (w *worker) workItem(lane int) (group, item uint64) {
	var position [3]uint64
	for d, offset := range w.Batch.Place(lane) {
		if position[d] = w.get(simd.FramePlace + 8*d); w.Grouped {
			position[d] = position[d]*w.launch.Local[d] + w.get(simd.FrameBatch+8*d)
		}
		position[d] += uint64(offset)
	}
	return w.launch.NumbersOf(position)
}

// abandonBox notes that the box's first work-item was stopped outside any loop, unless one is already to blame.
func (w *worker) abandonBox() {
	var position [3]uint64
	for d := range position {
		if position[d] = w.get(simd.FrameBoxStart + 8*d); w.Grouped {
			position[d] *= w.launch.Local[d]
		} else {
			position[d] *= uint64(w.Batch.Size[d])
		}
	}
	group, item := w.launch.NumbersOf(position)
	w.overtime.Note(source.Pos{}, 0, group, item)
	w.abandon(&w.overtime)
}
