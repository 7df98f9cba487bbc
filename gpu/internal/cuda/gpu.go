package cuda

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/gpu/internal/foreign"
	"github.com/kiln/kiln/internal/backend/ptx"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/launch"
)

// Constants of the driver API.
const (
	streamNonBlocking     = 1
	hostAllocDeviceMap    = 2
	jitErrorLog           = 5
	jitErrorLogSize       = 6
	maxDynamicSharedBytes = 8
	sharedCarveout        = 9
	launchParamBuffer     = 1
	launchParamBufferSize = 2
)

// reservedSharedBytes is what the driver keeps for itself in each block.
const reservedSharedBytes = 1024

// gpu is an discrete.Driver.
type gpu struct {
	*library
	device      int32
	name        string
	sharedBytes int64 // of a compute unit

	retain     sync.Once
	context    uintptr // the primary one, which other users of CUDA in the process share
	contextErr error
	copiers    foreign.Pool // streams
}

// inContext runs work with the GPU's context current, and leaves the thread with the one that it had.
func (g *gpu) inContext(work func() error) error {
	g.retain.Do(func() {
		g.contextErr = g.failure("cannot open "+g.name,
			g.primaryCtxRetain.Call(uintptr(unsafe.Pointer(&g.context)), uintptr(g.device)))
	})
	if g.contextErr != nil {
		return g.contextErr
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := g.failure("cannot use the GPU", g.ctxPushCurrent.Call(g.context)); err != nil {
		return err
	}
	defer g.ctxPopCurrent.Call(0)
	return work()
}

// release calls a function that frees something. If it fails, the context is lost with all that it held.
func (g *gpu) release(f foreign.Func, handle uintptr) {
	_ = g.inContext(func() error { f.Call(handle); return nil })
}

// storage is a launch.Storage.
type storage struct {
	*gpu
	address uintptr
	host    *byte // if it is memory of the host that the GPU shares
}

func (g *gpu) Allocate(size int64) (launch.Storage, error) {
	s := &storage{gpu: g}
	err := g.inContext(func() error {
		result := g.memAlloc.Call(uintptr(unsafe.Pointer(&s.address)), uintptr(size))
		if int32(result) != errorOutOfMemory {
			return g.failure("cannot allocate on the GPU", result)
		}
		var free, total uint64
		g.memGetInfo.Call(uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
		return device.Failuref("out of memory on %s: %d MiB are needed, and %d of its %d MiB are free", g.name,
			(size-1)>>20+1, free>>20, total>>20)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (g *gpu) AllocateShared(size int64) (launch.Storage, error) {
	s := &storage{gpu: g}
	err := g.inContext(func() error {
		result := g.memHostAlloc.Call(uintptr(unsafe.Pointer(&s.host)), uintptr(size), hostAllocDeviceMap)
		if int32(result) == 0 {
			result = g.memHostGetDevicePointer.Call(uintptr(unsafe.Pointer(&s.address)), uintptr(unsafe.Pointer(s.host)), 0)
		}
		return g.failure("cannot share memory with the GPU", result)
	})
	if err != nil {
		s.Free()
		return nil, err
	}
	return s, nil
}

func (s *storage) Free() {
	if s.host != nil {
		s.release(s.memFreeHost, uintptr(unsafe.Pointer(s.host)))
	} else {
		s.release(s.memFree, s.address)
	}
}

func (s *storage) Upload(offset int64, from []byte) error {
	defer runtime.KeepAlive(from)
	return s.copy(func(stream uintptr) uintptr {
		return s.memcpyHtoDAsync.Call(s.address+uintptr(offset), uintptr(unsafe.Pointer(unsafe.SliceData(from))),
			uintptr(len(from)), stream)
	})
}

func (s *storage) Download(to []byte, offset int64) error {
	if s.host != nil {
		copy(to, unsafe.Slice(s.host, offset+int64(len(to)))[offset:])
		return nil
	}
	defer runtime.KeepAlive(to)
	return s.copy(func(stream uintptr) uintptr {
		return s.memcpyDtoHAsync.Call(uintptr(unsafe.Pointer(unsafe.SliceData(to))), s.address+uintptr(offset),
			uintptr(len(to)), stream)
	})
}

func (s *storage) CopyFrom(offset int64, from launch.Storage, fromOffset, size int64) error {
	return s.copy(func(stream uintptr) uintptr {
		return s.memcpyDtoDAsync.Call(s.address+uintptr(offset), from.(*storage).address+uintptr(fromOffset), uintptr(size),
			stream)
	})
}

func (s *storage) Clear(size int64) error {
	return s.copy(func(stream uintptr) uintptr { return s.memsetD32Async.Call(s.address, 0, uintptr(size/4), stream) })
}

// copy makes a transfer on a stream of its own, so that it need not wait for any launch.
func (g *gpu) copy(start func(stream uintptr) uintptr) error {
	return g.inContext(func() error {
		return g.copiers.With(g.createStream, func(stream uintptr) error {
			result := start(stream)
			if int32(result) == 0 {
				result = g.streamSynchronize.Call(stream)
			}
			return g.failure("cannot copy to or from the GPU", result)
		})
	})
}

func (g *gpu) createStream() (handle uintptr, err error) {
	err = g.failure("cannot make a stream", g.streamCreate.Call(uintptr(unsafe.Pointer(&handle)), streamNonBlocking))
	return handle, err
}

// code is an discrete.Code.
type code struct {
	*gpu
	module, function uintptr
	threads          [3]int
	sharedBytes      uintptr
}

// jitOptions holds the address of its own log, so it must not be on a stack.
type jitOptions struct {
	names  [2]int32
	values [2]uintptr
	log    [2048]byte
}

func (g *gpu) Build(p *simt.Program, text string) (discrete.Code, error) {
	c := &code{gpu: g, threads: p.Threads, sharedBytes: uintptr(p.LocalBytes)}
	err := g.inContext(func() error {
		o := &jitOptions{names: [2]int32{jitErrorLog, jitErrorLogSize}}
		o.values = [2]uintptr{uintptr(unsafe.Pointer(&o.log)), uintptr(len(o.log))}
		result := g.moduleLoadDataEx.Call(uintptr(unsafe.Pointer(&c.module)), uintptr(unsafe.Pointer(foreign.CString(text))),
			uintptr(len(o.names)), uintptr(unsafe.Pointer(&o.names)), uintptr(unsafe.Pointer(&o.values)))
		if log, _, _ := strings.Cut(string(o.log[:]), "\x00"); int32(result) == errorInvalidPTX {
			return fmt.Errorf("internal error: the driver refuses kiln's PTX: "+
				"%s\nplease report this with the kernel's source and its launch", log)
		} else if int32(result) != 0 {
			return g.failure("cannot load the code", result)
		}
		result = g.moduleGetFunction.Call(uintptr(unsafe.Pointer(&c.function)), c.module,
			uintptr(unsafe.Pointer(foreign.CString(ptx.Entry))))
		if int32(result) == 0 {
			result = g.funcSetAttribute.Call(c.function, maxDynamicSharedBytes, c.sharedBytes)
		}
		if int32(result) == 0 && p.Resident > 0 && p.LocalBytes > 0 {
			// Otherwise the driver takes from the cache for as many blocks as a unit could hold.
			percent := (p.LocalBytes+reservedSharedBytes)*int64(p.Resident)*100/g.sharedBytes + 1
			result = g.funcSetAttribute.Call(c.function, sharedCarveout, uintptr(min(percent, 100)))
		}
		if int32(result) != 0 {
			g.moduleUnload.Call(c.module)
		}
		return g.failure("cannot load the code", result)
	})
	return c, err
}

func (c *code) Free() { c.release(c.moduleUnload, c.module) }

// stream is an discrete.Stream.
type stream struct {
	*gpu
	handle uintptr
	signal discrete.Signal
	// What cuLaunchKernel is given by address.
	params     []uint64
	paramBytes uintptr
	extra      [5]uintptr
}

func (g *gpu) NewStream() (discrete.Stream, error) {
	s := &stream{gpu: g, signal: discrete.Signal{Live: true}}
	shared, err := g.AllocateShared(int64(unsafe.Sizeof(*s.signal.Words)))
	if err != nil {
		return nil, err
	}
	s.signal.Storage, s.signal.Words = shared, (*[2]atomic.Uint32)(unsafe.Pointer(shared.(*storage).host))
	*s.signal.Words = [2]atomic.Uint32{}
	err = g.inContext(func() (err error) {
		s.handle, err = g.createStream()
		return err
	})
	if err != nil {
		shared.Free()
	}
	return s, err
}

func (s *stream) Signal() discrete.Signal { return s.signal }

func (s *stream) Free() {
	s.release(s.streamDestroy, s.handle)
	s.signal.Storage.Free()
}

func (s *stream) Run(
	program discrete.Code, blocks [3]uint64, buffers []discrete.Place, inputs []uint64, meanwhile func(),
) error {
	return s.inContext(func() error {
		if err := s.start(program.(*code), blocks, buffers, inputs); err != nil {
			return err
		}
		meanwhile()
		return s.wait()
	})
}

func (s *stream) Start(program discrete.Code, blocks [3]uint64, buffers []discrete.Place, inputs []uint64) error {
	return s.inContext(func() error { return s.start(program.(*code), blocks, buffers, inputs) })
}

func (s *stream) Wait() error { return s.inContext(s.wait) }

func (s *stream) start(c *code, blocks [3]uint64, buffers []discrete.Place, inputs []uint64) error {
	s.params = s.params[:0]
	for _, place := range buffers {
		var address uintptr
		if place.Storage != nil {
			address = place.Storage.(*storage).address + uintptr(place.Offset)
		}
		s.params = append(s.params, uint64(address))
	}
	s.params = append(s.params, inputs...)
	s.paramBytes, s.extra = uintptr(8*len(s.params)), [5]uintptr{}
	if len(s.params) > 0 {
		s.extra = [5]uintptr{launchParamBuffer, uintptr(unsafe.Pointer(&s.params[0])), launchParamBufferSize,
			uintptr(unsafe.Pointer(&s.paramBytes))}
	}
	result := s.launchKernel.Call(c.function, uintptr(blocks[0]), uintptr(blocks[1]), uintptr(blocks[2]),
		uintptr(c.threads[0]), uintptr(c.threads[1]), uintptr(c.threads[2]), c.sharedBytes, s.handle, 0,
		uintptr(unsafe.Pointer(&s.extra)))
	if int32(result) == errorOutOfMemory {
		return device.Failuref("out of memory on %s for the kernel's private arrays: make them smaller", s.name)
	}
	return s.failure("cannot launch", result)
}

func (s *stream) wait() error {
	if err := s.failure("the GPU ended the launch", s.streamSynchronize.Call(s.handle)); err != nil {
		return fmt.Errorf("%w; this process cannot use it again. If checks were off, turn them on to find the cause", err)
	}
	return nil
}
