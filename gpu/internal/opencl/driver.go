package opencl

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/gpu/internal/foreign"
	"github.com/kiln/kiln/internal/backend/clc"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// Constants of the OpenCL API.
const (
	contextPlatform = 0x1084
	programBuildLog = 0x1183
	memReadWrite    = 1
	memUseHostPtr   = 8
	memCopyHostPtr  = 32

	allocationFailure    = -4
	outOfResources       = -5
	outOfHostMemory      = -6
	invalidWorkGroupSize = -54
)

// driver is an discrete.Driver.
type driver struct {
	table            *dispatch
	platform, device uintptr

	name            string
	extensions      []string
	roundsCorrectly bool // can divide floats and take their roots exactly
	sharesMemory    bool // with the host

	open       sync.Once
	context    uintptr
	contextErr error
	copiers    foreign.Pool // queues
}

func (d *driver) failure(doing string, status int32) error {
	switch status {
	case 0:
		return nil
	case allocationFailure, outOfHostMemory:
		return device.Failuref("%s: out of memory on %s (OpenCL error %d)", doing, d.name, status)
	case outOfResources, invalidWorkGroupSize:
		return device.Failuref("%s: %s is out of resources (OpenCL error %d): "+
			"try smaller groups, or if checks were off, turn them on", doing, d.name, status)
	}
	return device.Failuref("%s: the driver of %s gives OpenCL error %d", doing, d.name, status)
}

func (d *driver) openContext() error {
	d.open.Do(func() {
		defer keepSignalHandlers()()
		var status int32
		properties := []uintptr{contextPlatform, d.platform, 0}
		d.context = d.table[createContext].Call(uintptr(unsafe.Pointer(&properties[0])), 1,
			uintptr(unsafe.Pointer(&d.device)), 0, 0, uintptr(unsafe.Pointer(&status)))
		d.contextErr = d.failure("cannot make a context", status)
	})
	return d.contextErr
}

func (d *driver) createQueue() (uintptr, error) {
	var status int32
	queue := d.table[createCommandQueue].Call(d.context, d.device, 0, uintptr(unsafe.Pointer(&status)))
	return queue, d.failure("cannot make a queue", status)
}

// await waits for a command that was enqueued with some status.
func (d *driver) await(doing string, queue, status uintptr) error {
	if int32(status) == 0 {
		status = d.table[finish].Call(queue)
	}
	return d.failure(doing, int32(status))
}

// storage is a launch.Storage.
type storage struct {
	*driver
	handle uintptr
}

func (d *driver) Allocate(size int64) (launch.Storage, error) { return d.createBuffer(0, size, nil) }

func (d *driver) createBuffer(flags uintptr, size int64, host *byte) (launch.Storage, error) {
	if err := d.openContext(); err != nil {
		return nil, err
	}
	var status int32
	handle := d.table[createBuffer].Call(d.context, memReadWrite|flags, uintptr(size), uintptr(unsafe.Pointer(host)),
		uintptr(unsafe.Pointer(&status)))
	if status != 0 {
		return nil, d.failure(fmt.Sprintf("cannot allocate %d bytes", size), status)
	}
	return &storage{d, handle}, nil
}

func (s *storage) Free() { s.table[releaseMemObject].Call(s.handle) }

func (s *storage) Upload(offset int64, from []byte) error {
	return s.copy(enqueueWriteBuffer, offset, from)
}

func (s *storage) Download(to []byte, offset int64) error {
	return s.copy(enqueueReadBuffer, offset, to)
}

func (s *storage) CopyFrom(offset int64, from launch.Storage, fromOffset, size int64) error {
	return s.copiers.With(s.createQueue, func(queue uintptr) error {
		status := s.table[enqueueCopyBuffer].Call(queue, from.(*storage).handle, s.handle, uintptr(fromOffset),
			uintptr(offset), uintptr(size), 0, 0, 0)
		return s.await("cannot copy on the device", queue, status)
	})
}

func (s *storage) Clear(size int64) error {
	return s.copiers.With(s.createQueue, func(queue uintptr) error {
		var zero uint32
		status := s.table[enqueueFillBuffer].Call(queue, s.handle, uintptr(unsafe.Pointer(&zero)), unsafe.Sizeof(zero), 0,
			uintptr(size), 0, 0, 0)
		return s.await("cannot clear memory on the device", queue, status)
	})
}

func (s *storage) copy(direction int, offset int64, host []byte) error {
	if len(host) == 0 {
		return nil
	}
	defer runtime.KeepAlive(host)
	return s.copiers.With(s.createQueue, func(queue uintptr) error {
		status := s.table[direction].Call(queue, s.handle, 1, uintptr(offset), uintptr(len(host)),
			uintptr(unsafe.Pointer(&host[0])), 0, 0, 0)
		return s.await("cannot copy between the host and the device", queue, status)
	})
}

// code is an discrete.Code.
type code struct {
	*driver
	program, kernel uintptr
	threads         [3]int
	mu              sync.Mutex // a kernel has one set of arguments
	hasRun          atomic.Bool
}

func (d *driver) Build(p *simt.Program, text string) (discrete.Code, error) {
	for _, extension := range clc.Extensions(p) {
		if !slices.Contains(d.extensions, extension) {
			return nil, device.Unsupported(fmt.Sprintf("it needs %s, which %s lacks: use the cpu device", extension, d.name))
		}
	}
	if err := d.openContext(); err != nil {
		return nil, err
	}
	defer keepSignalHandlers()()
	c, source, options := &code{driver: d, threads: p.Threads}, foreign.CString(text), "-w"
	if d.roundsCorrectly {
		options += " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	var status int32
	c.program = d.table[createProgramWithSource].Call(d.context, 1, uintptr(unsafe.Pointer(&source)), 0,
		uintptr(unsafe.Pointer(&status)))
	if status != 0 {
		return nil, d.failure("cannot make a program", status)
	}
	status = int32(d.table[buildProgram].Call(c.program, 1, uintptr(unsafe.Pointer(&d.device)),
		uintptr(unsafe.Pointer(foreign.CString(options))), 0, 0))
	if status == 0 {
		c.kernel = d.table[createKernel].Call(c.program, uintptr(unsafe.Pointer(foreign.CString(clc.Entry))),
			uintptr(unsafe.Pointer(&status)))
	}
	if status != 0 {
		defer d.table[releaseProgram].Call(c.program)
		return nil, fmt.Errorf("%w\n%.2000s", d.failure("cannot compile", status), c.buildLog())
	}
	return c, nil
}

func (c *code) buildLog() string {
	var size uintptr
	c.table[getProgramBuildInfo].Call(c.program, c.device, programBuildLog, 0, 0, uintptr(unsafe.Pointer(&size)))
	log := make([]byte, size+1)
	c.table[getProgramBuildInfo].Call(c.program, c.device, programBuildLog, size, uintptr(unsafe.Pointer(&log[0])), 0)
	return strings.TrimRight(string(log), "\x00\n")
}

func (c *code) Free() {
	c.table[releaseKernel].Call(c.kernel)
	c.table[releaseProgram].Call(c.program)
}

// stream is an discrete.Stream.
type stream struct {
	*driver
	queue  uintptr
	block  *alloc.Block
	signal discrete.Signal
}

// NewStream lends the driver a page for the signal if it shares the host's memory. OpenCL does not promise that a
// running kernel sees changes there, but such drivers use the page in place.
func (d *driver) NewStream() (_ discrete.Stream, err error) {
	const pageBytes = 4096
	s := &stream{driver: d}
	if s.block, err = alloc.Allocate(2 * pageBytes); err != nil {
		return nil, err
	}
	page, flags := &s.block.Bytes[-uintptr(unsafe.Pointer(&s.block.Bytes[0]))%pageBytes], uintptr(memCopyHostPtr)
	s.signal.Words = (*[2]atomic.Uint32)(unsafe.Pointer(page))
	if d.sharesMemory {
		flags = memUseHostPtr
	}
	if s.signal.Storage, err = d.createBuffer(flags, pageBytes, page); err == nil {
		if s.queue, err = d.createQueue(); err == nil {
			return s, nil
		}
		s.signal.Storage.Free()
	}
	s.block.Free()
	return nil, err
}

func (s *stream) Signal() discrete.Signal { return s.signal }

func (s *stream) Free() {
	s.table[releaseCommandQueue].Call(s.queue)
	s.signal.Storage.Free()
	s.block.Free()
}

func (s *stream) Run(
	program discrete.Code, blocks [3]uint64, buffers []discrete.Place, inputs []uint64, meanwhile func(),
) error {
	meanwhile()
	c := program.(*code)
	if !c.hasRun.Swap(true) {
		defer keepSignalHandlers()() // some drivers finish compiling at the first launch
	}
	var args []uint64
	for _, place := range buffers {
		var handle uintptr
		if place.Storage != nil {
			handle = place.Storage.(*storage).handle
		}
		args = append(args, uint64(handle))
	}
	return s.await("the launch failed", s.queue, c.enqueue(s.queue, blocks, append(args, inputs...)))
}

func (c *code) enqueue(queue uintptr, blocks [3]uint64, args []uint64) (status uintptr) {
	var global, local [3]uintptr
	for d, threads := range c.threads {
		global[d], local[d] = uintptr(blocks[d])*uintptr(threads), uintptr(threads)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var refused int32
	for i := range args {
		status = c.table[setKernelArg].Call(c.kernel, uintptr(i), 8, uintptr(unsafe.Pointer(&args[i])))
		refused = cmp.Or(refused, int32(status))
	}
	if refused != 0 {
		return uintptr(refused)
	}
	return c.table[enqueueNDRangeKernel].Call(queue, c.kernel, 3, 0, uintptr(unsafe.Pointer(&global)),
		uintptr(unsafe.Pointer(&local)), 0, 0, 0)
}
