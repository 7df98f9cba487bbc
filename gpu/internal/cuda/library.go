// Package cuda runs PTX on NVIDIA's GPUs, through the driver's own library.
package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/kiln/kiln/gpu/internal/foreign"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/registry"
)

const (
	// minDriver is CUDA 11.0, the first to read PTX 7.0.
	minDriver = 11000
	// minCapability is that of Volta, from which on each thread makes progress by itself.
	minCapability = 7
)

// Values of CUresult.
const (
	errorOutOfMemory = 2
	errorNoDevice    = 100
	errorInvalidPTX  = 218
)

// Values of CUdevice_attribute.
const (
	attributeMaxThreads       = 1
	attributeMaxBlockX        = 2
	attributeMaxGridX         = 5
	attributeMultiprocessors  = 16
	attributeMajor            = 75
	attributeMinor            = 76
	attributeUnitSharedMemory = 81
	attributeMaxSharedMemory  = 97
)

// library is the functions of the driver API that kiln calls.
type library struct {
	init, getErrorString, deviceGetCount, deviceGet, deviceGetName, deviceGetAttribute, deviceTotalMem foreign.Func
	primaryCtxRetain, ctxPushCurrent, ctxPopCurrent                                                    foreign.Func
	memAlloc, memFree, memGetInfo, memHostAlloc, memHostGetDevicePointer, memFreeHost                  foreign.Func
	memcpyHtoDAsync, memcpyDtoHAsync, memcpyDtoDAsync, streamCreate, streamSynchronize, streamDestroy  foreign.Func
	moduleLoadDataEx, moduleGetFunction, moduleUnload, funcSetAttribute, launchKernel, memsetD32Async  foreign.Func

	version string // of CUDA, the latest that the driver supports
}

func load(name string) (*library, error) {
	shared, err := foreign.Open(name)
	if err != nil {
		return nil, fmt.Errorf("NVIDIA's driver is not installed (%w)", err)
	}
	var version int32
	if get := shared.Find("cuDriverGetVersion"); get == 0 || int32(get.Call(uintptr(unsafe.Pointer(&version)))) != 0 {
		return nil, fmt.Errorf("%s does not give its version, so it is not a working driver", name)
	}
	l := &library{version: fmt.Sprintf("CUDA %d.%d", version/1000, version%1000/10)}
	if version < minDriver {
		return nil, fmt.Errorf("NVIDIA's driver is too old: it supports %s, and kiln needs 11.0 (driver 450) or later",
			l.version)
	}
	for symbol, f := range map[string]*foreign.Func{
		"cuInit": &l.init, "cuGetErrorString": &l.getErrorString, "cuDeviceGetCount": &l.deviceGetCount,
		"cuDeviceGet": &l.deviceGet, "cuDeviceGetName": &l.deviceGetName,
		"cuDeviceGetAttribute": &l.deviceGetAttribute, "cuDeviceTotalMem_v2": &l.deviceTotalMem,
		"cuDevicePrimaryCtxRetain": &l.primaryCtxRetain, "cuCtxPushCurrent_v2": &l.ctxPushCurrent,
		"cuCtxPopCurrent_v2": &l.ctxPopCurrent, "cuMemAlloc_v2": &l.memAlloc, "cuMemFree_v2": &l.memFree,
		"cuMemGetInfo_v2": &l.memGetInfo, "cuMemHostAlloc": &l.memHostAlloc,
		"cuMemHostGetDevicePointer_v2": &l.memHostGetDevicePointer, "cuMemFreeHost": &l.memFreeHost,
		"cuMemcpyHtoDAsync_v2": &l.memcpyHtoDAsync, "cuMemcpyDtoHAsync_v2": &l.memcpyDtoHAsync,
		"cuMemcpyDtoDAsync_v2": &l.memcpyDtoDAsync, "cuStreamCreate": &l.streamCreate,
		"cuStreamSynchronize": &l.streamSynchronize, "cuStreamDestroy_v2": &l.streamDestroy,
		"cuModuleLoadDataEx": &l.moduleLoadDataEx, "cuModuleGetFunction": &l.moduleGetFunction,
		"cuModuleUnload": &l.moduleUnload, "cuFuncSetAttribute": &l.funcSetAttribute,
		"cuLaunchKernel": &l.launchKernel, "cuMemsetD32Async": &l.memsetD32Async,
	} {
		if *f = shared.Find(symbol); *f == 0 {
			return nil, fmt.Errorf("NVIDIA's driver lacks %s: install it again", symbol)
		}
	}
	return l, nil
}

// failure words a CUresult that is not success.
func (l *library) failure(doing string, result uintptr) error {
	if int32(result) == 0 {
		return nil
	}
	var text *byte
	l.getErrorString.Call(result, uintptr(unsafe.Pointer(&text)))
	var cause strings.Builder
	for ; text != nil && *text != 0; text = (*byte)(unsafe.Add(unsafe.Pointer(text), 1)) {
		cause.WriteByte(*text)
	}
	return device.Failuref("%s: %s (CUDA error %d)", doing, cause.String(), int32(result))
}

// Find lists the GPUs. It opens no context on any.
func Find() ([]registry.Found, error) {
	switch runtime.GOOS {
	case "windows":
		return find("nvcuda.dll")
	case "darwin":
		return nil, errors.New("NVIDIA has no driver for macOS")
	}
	return find("libcuda.so.1")
}

func find(name string) (found []registry.Found, err error) {
	l, err := load(name)
	if err != nil {
		return nil, err
	}
	var count int32
	result := l.init.Call(0)
	if int32(result) == 0 {
		result = l.deviceGetCount.Call(uintptr(unsafe.Pointer(&count)))
	}
	if int32(result) == errorNoDevice || int32(result) == 0 && count == 0 {
		return nil, errors.New("NVIDIA's driver sees no GPU: look at nvidia-smi and CUDA_VISIBLE_DEVICES")
	}
	if err := l.failure("NVIDIA's driver does not start", result); err != nil {
		return nil, err
	}
	for ordinal := range count {
		g := &gpu{library: l}
		hardware, err := g.describe(ordinal)
		found = append(found, registry.Found{Driver: g, Hardware: hardware, Err: err})
	}
	return found, nil
}

func (g *gpu) describe(ordinal int32) (h discrete.Hardware, err error) {
	note := func(result uintptr) { err = errors.Join(err, g.failure("cannot ask about the GPU", result)) }
	attribute := func(which int) int {
		var value int32
		note(g.deviceGetAttribute.Call(uintptr(unsafe.Pointer(&value)), uintptr(which), uintptr(g.device)))
		return int(value)
	}
	var name [256]byte
	note(g.deviceGet.Call(uintptr(unsafe.Pointer(&g.device)), uintptr(ordinal)))
	note(g.deviceGetName.Call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(g.device)))
	note(g.deviceTotalMem.Call(uintptr(unsafe.Pointer(&h.MemoryBytes)), uintptr(g.device)))
	g.name, _, _ = strings.Cut(string(name[:]), "\x00")
	if major := attribute(attributeMajor); err == nil && major < minCapability {
		return h, fmt.Errorf("%s has compute capability %d.%d, and the cuda device needs 7.0 or more: use the opencl device",
			g.name, major, attribute(attributeMinor))
	}
	h.Description, h.Vendor, h.Driver, h.IsGPU = g.name+", "+g.version+" driver", "NVIDIA", g.version, true
	h.Threads, h.Lanes = attribute(attributeMultiprocessors), 32
	h.MaxGroupSize, h.MaxBufferBytes = attribute(attributeMaxThreads), h.MemoryBytes
	h.MaxLocalBytes = int64(attribute(attributeMaxSharedMemory))
	g.sharedBytes = int64(attribute(attributeUnitSharedMemory))
	h.SpareLocalBytes = h.MaxLocalBytes * 3 / 4 // the rest serves as cache
	for d := range h.MaxBlock {
		h.MaxBlock[d], h.MaxGrid[d] = attribute(attributeMaxBlockX+d), uint64(attribute(attributeMaxGridX+d))
	}
	h.Language, h.GridWork = discrete.PTX, uint64(h.Threads)<<36
	h.MaxPrivateBytes, h.MaxBlockPrivateBytes = maxPrivateBytes, maxPrivateBytes*int64(h.MaxGroupSize)
	return h, err
}

// maxPrivateBytes is well under the hardware's 512 KiB, since the driver sets that much aside for each of the
// hundreds of thousands of threads that a GPU can hold.
const maxPrivateBytes = 128 << 10
