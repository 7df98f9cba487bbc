package cpu

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/sys/jit"
	"github.com/kiln/kiln/internal/sys/pages"
)

const (
	// maxIdleBytes is the most memory that a worker keeps for the next launch.
	maxIdleBytes = 16 << 20
	// idlePerThread is how many workers are kept for each thread: a trial needs one for each entrant.
	idlePerThread = 6
	// longTime is when returning to Go after each subrange has cost as much as it does to leave Go's scheduler altogether.
	longTime = time.Millisecond
)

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

// workerPool keeps workers between launches.
type workerPool struct {
	sync.Mutex
	workers []*worker
}

// take returns workers in the order in which they were put back, so that each stays with its thread.
func (pool *workerPool) take(count int) []*worker {
	pool.Lock()
	defer pool.Unlock()
	workers := make([]*worker, count)
	for i := range workers {
		if last := len(pool.workers) - 1; last >= 0 {
			workers[i], pool.workers = pool.workers[last], pool.workers[:last]
		} else {
			workers[i] = &worker{}
		}
	}
	return workers
}

func (pool *workerPool) put(workers []*worker, limit int) {
	pool.Lock()
	defer pool.Unlock()
	for _, w := range slices.Backward(workers) {
		w.run, w.compiled, w.cursor, w.helped = nil, nil, cursor{}, false
		if len(pool.workers) < limit && w.frame != nil && w.bytes() <= maxIdleBytes {
			pool.workers = append(pool.workers, w)
		} else {
			w.free()
		}
	}
}

// free gives back the idle workers' memory.
func (pool *workerPool) free() {
	for _, w := range pool.workers {
		w.free()
	}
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
	workers := r.device.idle.take(threads * len(r.entrants))
	for i, w := range workers {
		code := r.entrants[i%len(r.entrants)].compiled
		if err := w.reserve(code.manifest.Frame.Bytes, code.stackBytes); err != nil {
			w.free()
			r.device.idle.put(workers, idlePerThread*r.device.threads)
			return err
		}
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.workers = workers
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
		return nil
	}
	err := w.privatise()
	w.helped = err == nil
	return err
}

// releaseWorkers ends the launch's use of its workers, once none is running.
func (r *run) releaseWorkers() {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, w := range r.workers {
		if w.helped {
			w.mergeCopies()
		}
	}
	r.device.idle.put(r.workers, idlePerThread*r.device.threads)
	r.workers = nil
}

func (w *worker) reserve(frameBytes, stackBytes int) (err error) {
	if len(w.frame) >= frameBytes && w.stack.Size() >= stackBytes {
		return nil
	}
	frameBytes = max(frameBytes, len(w.frame), 64<<10)
	w.free()
	if w.frame, err = pages.Map(frameBytes); err == nil {
		w.stack, err = jit.NewStack(max(stackBytes, 32<<10))
	}
	return err
}

func (w *worker) put(at int, x uint64) { binary.LittleEndian.PutUint64(w.frame[at:], x) }
func (w *worker) get(at int) uint64    { return binary.LittleEndian.Uint64(w.frame[at:]) }
func (w *worker) get32(at int) uint32  { return binary.LittleEndian.Uint32(w.frame[at:]) }

func (w *worker) cancelWord() *uint32 { return (*uint32)(unsafe.Pointer(&w.frame[abi.FrameCancel])) }

// cancel makes the code give up at its next poll.
func (w *worker) cancel() { atomic.StoreUint32(w.cancelWord(), 1) }

// runSubranges runs subranges until none is left or the launch stops.
func (w *worker) runSubranges() {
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
