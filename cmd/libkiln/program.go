//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"strings"
	"sync"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/cmd/libkiln/internal/compiled"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/runtime/queue"
)

type origin uint8

const (
	fromSource origin = iota
	fromIL
	fromBinary
	fromLinking
)

type program struct {
	object
	origin origin
	source []byte
	il     *compiled.IL

	mu sync.Mutex
	build
	kernels   int // how many kernel objects there are
	loaded    map[*ir.Kernel]*queue.Kernel
	widened   map[*ir.Kernel]*ir.Kernel    // by lower.WithHeap
	variables map[*ir.Object]*queue.Memory // those that have been used

	specialized map[uint32]string // a macro for each specialisation constant that has been set
}

// build is what the last build, compilation or link came to.
type build struct {
	status       int32
	options, log string
	result       *compiled.Program // nil if there is none
}

func (*program) kind() kind { return kind{"a program", cl.INVALID_PROGRAM} }

func (p *program) publishIn(x *context) handle {
	p.status, p.destroy = cl.BUILD_NONE, p.unload
	return publish(p, x)
}

func (p *program) lastBuild() build {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.build
}

// module returns the code of an executable that has been built.
func (b build) module() *ir.Module {
	if b.status != cl.BUILD_SUCCESS || b.result.Module == nil {
		refuse(cl.INVALID_PROGRAM_EXECUTABLE, "program has not been built into an executable")
	}
	return b.result.Module
}

// load returns a kernel's code on the device, which all its kernel objects share.
func (p *program) load(k *ir.Kernel) *queue.Kernel {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.loaded[k] == nil {
		d := p.context.device
		executable, err := d.Load(k, d.checks)
		if err != nil {
			refuseLoudly(cl.OUT_OF_RESOURCES, "kernel %q cannot be run: %v", k.Name, err)
		}
		if p.loaded == nil {
			p.loaded = map[*ir.Kernel]*queue.Kernel{}
		}
		p.loaded[k] = queue.NewKernel(executable)
	}
	return p.loaded[k]
}

// withHeap returns the form of a kernel that can follow pointers into the heap.
func (p *program) withHeap(k *ir.Kernel) *ir.Kernel {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.widened == nil {
		p.widened = map[*ir.Kernel]*ir.Kernel{}
	}
	if p.widened[k] == nil {
		p.widened[k] = lower.WithHeap(k)
	}
	return p.widened[k]
}

// memoryOf returns the memory of a global variable, which all the program's kernels share.
func (p *program) memoryOf(variable *ir.Object) *queue.Memory {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.variables[variable] == nil {
		memory, err := queue.Allocate(variable.Size)
		if err != nil {
			refuseLoudly(cl.OUT_OF_RESOURCES, "there is no room for variable %q: %v", variable.Name, err)
		}
		copy(memory.Bytes, variable.Data)
		if p.variables == nil {
			p.variables = map[*ir.Object]*queue.Memory{}
		}
		p.variables[variable] = memory
	}
	return p.variables[variable]
}

// unload is called when no kernel object is left.
func (p *program) unload() {
	for _, k := range p.loaded {
		k.Release()
	}
	for _, memory := range p.variables {
		memory.Release()
	}
	p.loaded, p.widened, p.variables = nil, nil, nil
}

//export kilnCreateProgramWithSource
func kilnCreateProgramWithSource(in handle, count uint32, texts, lengths, statusOut address) handle {
	return create("clCreateProgramWithSource", statusOut, func(c *call) handle {
		x, p := find[*context](c, "context", in), &program{}
		for i, piece := range required("strings", texts, count) {
			if piece == 0 {
				refuse(cl.INVALID_VALUE, "strings[%d] is NULL", i)
			}
			var length uint64
			if lengths != 0 {
				length = array[uint64](lengths, uint64(count))[i]
			}
			if length == 0 {
				p.source = append(p.source, text(address(piece))...)
				continue
			}
			// Programs often count the terminator, or the whole of the array that the text is in.
			given, _, _ := strings.Cut(string(hostBytes(cl.INVALID_VALUE, "an entry of strings", address(piece), length)),
				"\x00")
			p.source = append(p.source, given...)
		}
		return p.publishIn(x)
	})
}

//export kilnCreateProgramWithBinary
func kilnCreateProgramWithBinary(in handle, count uint32, devices, lengths, binaries, statuses,
	statusOut address) handle {
	return create("clCreateProgramWithBinary", statusOut, func(c *call) handle {
		x, p := find[*context](c, "context", in), &program{origin: fromBinary}
		checkDevices(c, "device_list", required("device_list", devices, count))
		need("lengths", lengths)
		for i, binary := range required("binaries", binaries, count) {
			setStatus := func(status cl.Status) {
				if statuses != 0 {
					array[cl.Status](statuses, uint64(count))[i] = status
				}
			}
			length := array[uint64](lengths, uint64(count))[i]
			if length == 0 || binary == 0 {
				setStatus(cl.INVALID_VALUE)
				refuse(cl.INVALID_VALUE, "binaries[%d] is NULL or has length 0", i)
			}
			var err error
			data := hostBytes(cl.INVALID_VALUE, "an entry of binaries", address(binary), length)
			if p.result, err = compiled.Open(data); err != nil {
				setStatus(cl.INVALID_BINARY)
				refuse(cl.INVALID_BINARY, "binaries[%d] cannot be used: %v", i, err)
			}
			setStatus(cl.SUCCESS)
		}
		return p.publishIn(x)
	})
}

//export kilnCreateProgramWithBuiltInKernels
func kilnCreateProgramWithBuiltInKernels(in handle, count uint32, devices, names, statusOut address) handle {
	return create("clCreateProgramWithBuiltInKernels", statusOut, func(c *call) handle {
		find[*context](c, "context", in)
		checkDevices(c, "device_list", required("device_list", devices, count))
		refuse(cl.INVALID_VALUE, "kernel_names is %q, but the device has no built-in kernels", text(names))
		return 0
	})
}

//export kilnRetainProgram
func kilnRetainProgram(h handle) int32 { return retain[*program]("clRetainProgram", "program", h) }

//export kilnReleaseProgram
func kilnReleaseProgram(h handle) int32 { return release[*program]("clReleaseProgram", "program", h) }

func (b build) variableBytes() (total uint64) {
	if b.result != nil && b.result.Module != nil {
		for _, variable := range b.result.Module.Variables {
			total += uint64(variable.Size)
		}
	}
	return total
}

func (b build) binary() []byte {
	if b.result == nil {
		return nil
	}
	return b.result.Binary()
}

//export kilnGetProgramInfo
func kilnGetProgramInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetProgramInfo", func(c *call) {
		p, q := find[*program](c, "program", h), query{name, room, value, sizeOut}
		switch b := p.lastBuild(); name {
		case cl.PROGRAM_SOURCE:
			q.give(string(p.source))
		case cl.PROGRAM_BINARY_SIZES:
			q.give(uint64(len(b.binary())))
		case cl.PROGRAM_BINARIES:
			if binary := b.binary(); q.reserve(8) && load[address](value) != 0 {
				copy(array[byte](load[address](value), uint64(len(binary))), binary)
			}
		case cl.PROGRAM_NUM_KERNELS:
			q.give(uint64(len(b.module().Kernels)))
		case cl.PROGRAM_KERNEL_NAMES:
			q.give(strings.Join(kernelNames(b.module()), ";"))
		default:
			q.from(info{
				cl.PROGRAM_REFERENCE_COUNT:            p.referenceCount(),
				cl.PROGRAM_CONTEXT:                    p.context.handle,
				cl.PROGRAM_NUM_DEVICES:                1,
				cl.PROGRAM_DEVICES:                    deviceHandle,
				cl.PROGRAM_IL:                         p.ilBytes(),
				cl.PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: false,
				cl.PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: false,
			})
		}
	})
}

func kernelNames(module *ir.Module) []string {
	names := make([]string, len(module.Kernels))
	for i, k := range module.Kernels {
		names[i] = k.Name
	}
	return names
}

//export kilnGetProgramBuildInfo
func kilnGetProgramBuildInfo(h, device handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetProgramBuildInfo", func(c *call) {
		b := find[*program](c, "program", h).lastBuild()
		find[*computeDevice](c, "device", device)
		binaryType := uint32(cl.PROGRAM_BINARY_TYPE_NONE)
		if b.result != nil {
			binaryType = [...]uint32{
				compiled.Object:     cl.PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
				compiled.Library:    cl.PROGRAM_BINARY_TYPE_LIBRARY,
				compiled.Executable: cl.PROGRAM_BINARY_TYPE_EXECUTABLE,
			}[b.result.Kind]
		}
		query{name, room, value, sizeOut}.from(info{
			cl.PROGRAM_BUILD_STATUS:                     b.status,
			cl.PROGRAM_BUILD_OPTIONS:                    b.options,
			cl.PROGRAM_BUILD_LOG:                        b.log,
			cl.PROGRAM_BINARY_TYPE:                      binaryType,
			cl.PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: b.variableBytes(),
		})
	})
}
