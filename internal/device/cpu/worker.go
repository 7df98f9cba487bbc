package cpu

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/sys/jit"
	"github.com/kiln/kiln/internal/sys/pages"
)

// longTime is when returning to Go after each subrange has cost as much as it does to leave Go's scheduler altogether.
const longTime = time.Millisecond

// worker is the memory that one thread needs to run generated code.
type worker struct {
	*run
	*compiled
	cursor   cursor
	helped   bool // it has worked, on another thread than the one that launched
	frame    []byte
	stack    *jit.Stack
	copies   []*alloc.Block // all zero between launches
	tables   *abi.Manifest  // whose constant tables the frame holds
	overtime check.Overtime
	counts   faultCounts
}

func (w *worker) bytes() int {
	bytes := len(w.frame)
	for _, block := range w.copies {
		if block != nil {
			bytes += len(block.Bytes)
		}
	}
	return bytes
}

func (w *worker) free() {
	pages.Unmap(w.frame)
	if w.stack != nil {
		w.stack.Free()
	}
	for _, block := range w.copies {
		if block != nil {
			block.Free()
		}
	}
	*w = worker{}
}

// acquireWorkers finds the memory for so many threads.
func (r *run) acquireWorkers(threads int) error {
	count := threads * len(r.entrants)
	for i := range count {
		code := r.entrants[i%len(r.entrants)].compiled
		if i < len(r.workers) && r.workers[i].fits(code) {
			continue
		}
		if err := r.replaceWorker(i, code); err != nil {
			return err
		}
	}
	r.active = count
	return nil
}

func (w *worker) fits(code *compiled) bool {
	return len(w.frame) >= code.manifest.Frame.Bytes && w.stack.Size() >= code.stackBytes
}

// replaceWorker puts a worker that fits some code at an index, or after the last.
func (r *run) replaceWorker(index int, code *compiled) (err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	frameBytes := max(code.manifest.Frame.Bytes, 64<<10)
	if index < len(r.workers) {
		frameBytes = max(frameBytes, len(r.workers[index].frame))
		r.workers[index].free()
		r.workers = slices.Delete(r.workers, index, index+1)
	}
	w := &worker{}
	if w.frame, err = pages.Map(frameBytes); err == nil {
		w.stack, err = jit.NewStack(max(code.stackBytes, 32<<10))
	}
	if err != nil {
		w.free()
		return err
	}
	r.workers = slices.Insert(r.workers, index, w)
	return nil
}

func (r *run) noMemory(err error) error {
	return fmt.Errorf("no memory to run kernel %q: %w", r.kernel.Name, err)
}

// prepare makes the frame ready for a launch. That undoes an earlier stop, which runSubrange looks for.
func (w *worker) prepare(r *run, e *entrant, thread int) error {
	w.run, w.compiled, w.overtime = r, e.compiled, check.Overtime{}
	bounds := (*subrange)(unsafe.Pointer(&w.frame[abi.FrameStart]))
	w.cursor = cursor{division: &e.division, thread: thread, subrange: bounds, cancel: w.cancelWord()}
	clear(w.frame[:abi.FrameMask])
	for _, slot := range w.manifest.Frame.Inputs {
		w.put(slot.At, r.launch.Input(r.kernel, slot.Input))
	}
	for _, slot := range w.manifest.Frame.Buffers {
		w.put(slot.At, uint64(address(r.launch.Args[slot.Param].Bytes)))
	}
	if w.tables != w.manifest {
		w.tables = w.manifest
		for _, slot := range w.manifest.Frame.Tables {
			copy(w.frame[slot.At:], slot.Data)
		}
	}
	if thread == 0 {
		w.stack.WorkFor(nil)
		return nil
	}
	w.stack.WorkFor(&r.callers)
	err := w.privatise()
	w.helped = err == nil
	return err
}

// releaseWorkers ends the launch's use of its workers, once none is running.
func (r *run) releaseWorkers() {
	for _, w := range r.workers[:r.active] {
		if w.helped {
			w.mergeCopies()
		}
		w.run, w.compiled, w.cursor, w.helped = nil, nil, cursor{}, false
		r.isLarge = r.isLarge || w.bytes() > maxIdleBytes
	}
	r.active = 0
}

func (w *worker) put(at int, x uint64) { binary.LittleEndian.PutUint64(w.frame[at:], x) }
func (w *worker) get(at int) uint64    { return binary.LittleEndian.Uint64(w.frame[at:]) }
func (w *worker) get32(at int) uint32  { return binary.LittleEndian.Uint32(w.frame[at:]) }

func (w *worker) cancelWord() *uint32 { return (*uint32)(unsafe.Pointer(&w.frame[abi.FrameCancel])) }

// cancel makes the code give up at its next poll.
func (w *worker) cancel() { atomic.StoreUint32(w.cancelWord(), 1) }

// runSubranges runs subranges until none is left or the launch stops.
func (w *worker) runSubranges() {
	if w.cursor.isWhole {
		for d, end := range &w.launch.Global {
			if w.manifest.Grouped {
				end /= w.launch.Local[d]
			}
			w.cursor.subrange.end[d] = end
		}
		w.cursor.isAtStart = true
		w.runSubrange(nil)
		return
	}
	var start time.Time
	var more jit.Refiller
	for subranges := 0; w.cursor.nextSubrange(); subranges++ {
		if subranges == 1 { // The smallest launches never read the clock.
			start = time.Now()
		} else if subranges > 1 && more == nil && time.Since(start) > longTime {
			more = &w.cursor
		}
		if !w.runSubrange(more) {
			return
		}
	}
}

// runSubrange runs the subrange, and any that more gives. It reports whether the launch goes on.
func (w *worker) runSubrange(more jit.Refiller) bool {
	if w.stopped.Load() {
		// The first subrange runs even if time is already up, so that an endless loop can name itself.
		if !w.cursor.isAtStart || !w.isLate() {
			w.abandonSubrange()
			return false
		}
		w.cancel()
	}
	exit := w.stack.CallAgain(w.routine, unsafe.Pointer(&w.frame[0]), more)
	for ; exit != 0; exit = w.stack.Resume() {
		if !w.serve(int(exit - 1)) {
			return false
		}
	}
	return true
}

func address(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }
