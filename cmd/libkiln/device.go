//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"cmp"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// The largest images, in pixels.
const (
	maxImageSide   = 1 << 16
	maxImageDepth  = 1 << 12 // any side of a 3D image, and the layers of an array
	maxImageBuffer = 1 << 28
)

const queueFeatures = cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl.QUEUE_PROFILING_ENABLE

const extensions = "cl_khr_icd " + opencl.Extensions

type computeDevice struct {
	object
	device.Device
	checks check.Level

	infoOnce sync.Once
	info     info
}

func (*computeDevice) kind() kind { return kind{"a device", cl.INVALID_DEVICE} }

// deviceOfType returns the device, if types takes it in.
func deviceOfType(types uint64) *computeDevice {
	const defined = cl.DEVICE_TYPE_CUSTOM<<1 - 1
	if types != cl.DEVICE_TYPE_ALL && types != 1<<64-1 && (types == 0 || types&^defined != 0) {
		refuse(cl.INVALID_DEVICE_TYPE, "device_type %#x is not a set of device types", types)
	}
	d := openDevice()
	if d == nil {
		refuse(cl.DEVICE_NOT_FOUND, "the device cannot be opened as the environment asks")
	}
	if types&(d.deviceType()|cl.DEVICE_TYPE_DEFAULT) == 0 {
		refuse(cl.DEVICE_NOT_FOUND, "device_type %#x leaves out kiln's device, which is a %s", types, map[bool]string{false: "CPU", true: "GPU"}[d.Info().IsGPU])
	}
	return d
}

func (d *computeDevice) deviceType() uint64 {
	if d.Info().IsGPU {
		return cl.DEVICE_TYPE_GPU
	}
	return cl.DEVICE_TYPE_CPU
}

// maxGroupSize and maxLocalBytes are those of kiln, or less on a GPU.
func (d *computeDevice) maxGroupSize() uint64 {
	return uint64(cmp.Or(d.Info().MaxGroupSize, launch.MaxGroupSize))
}

func (d *computeDevice) maxLocalBytes() int64 {
	return cmp.Or(d.Info().MaxLocalBytes, launch.MaxLocalBytes)
}

// checkDevices makes sure that a list names nothing but the device.
func checkDevices(c *call, name string, list []handle) {
	for _, h := range list {
		findOr[*computeDevice](c, cl.INVALID_DEVICE, "an entry of "+name, h)
	}
}

//export kilnGetDeviceIDs
func kilnGetDeviceIDs(platform handle, types uint64, room uint32, out, countOut address) int32 {
	return answer("clGetDeviceIDs", func(c *call) {
		checkPlatform(c, platform)
		need("devices, like num_devices,", out|countOut)
		storeList[handle](nil, room, out, countOut)
		storeList([]handle{deviceOfType(types).handle}, room, out, countOut)
	})
}

//export kilnRetainDevice
func kilnRetainDevice(h handle) int32 {
	return answer("clRetainDevice", func(c *call) { find[*computeDevice](c, "device", h) })
}

//export kilnReleaseDevice
func kilnReleaseDevice(h handle) int32 {
	return answer("clReleaseDevice", func(c *call) { find[*computeDevice](c, "device", h) })
}

//export kilnCreateSubDevices
func kilnCreateSubDevices(h handle, properties address, room uint32, out, countOut address) int32 {
	return answer("clCreateSubDevices", func(c *call) {
		find[*computeDevice](c, "in_device", h)
		refuse(cl.INVALID_VALUE, "the device supports no way of being partitioned; KILN_THREADS limits its threads")
	})
}

//export kilnGetDeviceInfo
func kilnGetDeviceInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetDeviceInfo", func(c *call) {
		d := find[*computeDevice](c, "device", h)
		d.infoOnce.Do(d.describe)
		q := query{name, room, value, sizeOut}
		if name == cl.DEVICE_MAX_CLOCK_FREQUENCY {
			q.give(clockMHz())
		} else {
			q.from(d.info)
		}
	})
}

var memoryBytes = sync.OnceValue(func() uint64 {
	var system syscall.Sysinfo_t
	if syscall.Sysinfo(&system) != nil {
		return 1 << 30
	}
	total := system.Totalram * uint64(system.Unit)
	limit, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // a container's share, if there is one
	if share, err := strconv.ParseUint(strings.TrimSpace(string(limit)), 10, 64); err == nil {
		return min(total, share)
	}
	return total
})

func maxAllocation() uint64 { return min(memoryBytes()/2, alloc.MaxSize) &^ (alloc.Alignment - 1) }

// clockMHz is 0 where the system does not say.
var clockMHz = sync.OnceValue(func() int {
	description, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(description)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == "cpu MHz" {
			mhz, _ := strconv.ParseFloat(strings.TrimSpace(value), 64)
			return int(mhz)
		}
	}
	return 0
})

// driverVersion is the module's version as "major.minor" and whatever follows.
func driverVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version[1:]
	}
	return "0.0"
}

func (d *computeDevice) describe() {
	// A kernel can choose a rounding mode only in a conversion, and there it has them all.
	const floats = cl.FP_DENORM | cl.FP_INF_NAN | cl.FP_FMA | cl.FP_ROUND_TO_NEAREST | cl.FP_ROUND_TO_ZERO | cl.FP_ROUND_TO_INF
	about := d.Info()
	d.info = info{
		cl.DEVICE_TYPE:              d.deviceType(),
		cl.DEVICE_PLATFORM:          thePlatform(),
		cl.DEVICE_NAME:              productName + " (" + about.Description + ")",
		cl.DEVICE_VENDOR:            productName,
		cl.DEVICE_VENDOR_ID:         0,
		cl.DEVICE_PROFILE:           profile,
		cl.DRIVER_VERSION:           driverVersion(),
		cl.DEVICE_VERSION:           apiVersion,
		cl.DEVICE_NUMERIC_VERSION:   version(3, 0),
		cl.DEVICE_OPENCL_C_VERSION:  "OpenCL C 1.2 kiln",
		cl.DEVICE_OPENCL_C_FEATURES: versioned(version(3, 0), "__opencl_c_int64", "__opencl_c_fp64", "__opencl_c_images", "__opencl_c_3d_image_writes"),
		cl.DEVICE_OPENCL_C_ALL_VERSIONS: slices.Concat(versioned(version(1, 0), "OpenCL C"), versioned(version(1, 1), "OpenCL C"),
			versioned(version(1, 2), "OpenCL C"), versioned(version(3, 0), "OpenCL C")),
		cl.DEVICE_EXTENSIONS:                        extensions,
		cl.DEVICE_EXTENSIONS_WITH_VERSION:           versioned(version(1, 0), strings.Fields(extensions)...),
		cl.DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: "v0000-01-01-00",

		cl.DEVICE_AVAILABLE:                   true,
		cl.DEVICE_COMPILER_AVAILABLE:          true,
		cl.DEVICE_LINKER_AVAILABLE:            true,
		cl.DEVICE_ENDIAN_LITTLE:               true,
		cl.DEVICE_HOST_UNIFIED_MEMORY:         true,
		cl.DEVICE_PREFERRED_INTEROP_USER_SYNC: true,
		cl.DEVICE_ADDRESS_BITS:                64,
		cl.DEVICE_REFERENCE_COUNT:             1,
		cl.DEVICE_EXECUTION_CAPABILITIES:      uint64(cl.EXEC_KERNEL),
		cl.DEVICE_QUEUE_ON_HOST_PROPERTIES:    uint64(queueFeatures),
		cl.DEVICE_PROFILING_TIMER_RESOLUTION:  uint64(1),
		cl.DEVICE_HALF_FP_CONFIG:              uint64(floats),
		cl.DEVICE_SINGLE_FP_CONFIG:            uint64(floats | cl.FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
		cl.DEVICE_DOUBLE_FP_CONFIG:            uint64(floats),
		cl.DEVICE_ATOMIC_MEMORY_CAPABILITIES:  uint64(cl.DEVICE_ATOMIC_ORDER_RELAXED | cl.DEVICE_ATOMIC_SCOPE_WORK_GROUP),
		cl.DEVICE_ATOMIC_FENCE_CAPABILITIES:   uint64(cl.DEVICE_ATOMIC_ORDER_RELAXED | cl.DEVICE_ATOMIC_ORDER_ACQ_REL | cl.DEVICE_ATOMIC_SCOPE_WORK_GROUP),

		cl.DEVICE_MAX_COMPUTE_UNITS:                  about.Threads,
		cl.DEVICE_MAX_WORK_ITEM_DIMENSIONS:           3,
		cl.DEVICE_MAX_WORK_GROUP_SIZE:                d.maxGroupSize(),
		cl.DEVICE_MAX_WORK_ITEM_SIZES:                [3]uint64{d.maxGroupSize(), d.maxGroupSize(), d.maxGroupSize()},
		cl.DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: d.groupMultiple(),
		cl.DEVICE_MAX_PARAMETER_SIZE:                 uint64(4096),
		cl.DEVICE_MAX_CONSTANT_ARGS:                  512,
		cl.DEVICE_PRINTF_BUFFER_SIZE:                 uint64(8 << 20), // nothing is dropped past it

		cl.DEVICE_GLOBAL_MEM_SIZE:           memoryBytes(),
		cl.DEVICE_MAX_MEM_ALLOC_SIZE:        maxAllocation(),
		cl.DEVICE_MAX_CONSTANT_BUFFER_SIZE:  min(maxAllocation(), 64<<20),
		cl.DEVICE_MEM_BASE_ADDR_ALIGN:       8 * alloc.Alignment,
		cl.DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:  alloc.Alignment,
		cl.DEVICE_GLOBAL_MEM_CACHE_TYPE:     cl.READ_WRITE_CACHE,
		cl.DEVICE_GLOBAL_MEM_CACHELINE_SIZE: 64,
		cl.DEVICE_GLOBAL_MEM_CACHE_SIZE:     cacheBytes(),
		cl.DEVICE_LOCAL_MEM_TYPE:            cl.GLOBAL,
		cl.DEVICE_LOCAL_MEM_SIZE:            uint64(d.maxLocalBytes()),

		cl.DEVICE_IMAGE_SUPPORT:         true,
		cl.DEVICE_MAX_READ_IMAGE_ARGS:   128,
		cl.DEVICE_MAX_WRITE_IMAGE_ARGS:  128,
		cl.DEVICE_MAX_SAMPLERS:          128,
		cl.DEVICE_IMAGE2D_MAX_WIDTH:     uint64(maxImageSide),
		cl.DEVICE_IMAGE2D_MAX_HEIGHT:    uint64(maxImageSide),
		cl.DEVICE_IMAGE3D_MAX_WIDTH:     uint64(maxImageDepth),
		cl.DEVICE_IMAGE3D_MAX_HEIGHT:    uint64(maxImageDepth),
		cl.DEVICE_IMAGE3D_MAX_DEPTH:     uint64(maxImageDepth),
		cl.DEVICE_IMAGE_MAX_ARRAY_SIZE:  uint64(maxImageDepth),
		cl.DEVICE_IMAGE_MAX_BUFFER_SIZE: uint64(maxImageBuffer),
	}
	if _, isDiscrete := d.Device.(device.Discrete); isDiscrete {
		d.info[cl.DEVICE_HOST_UNIFIED_MEMORY], d.info[cl.DEVICE_LOCAL_MEM_TYPE] = false, cl.LOCAL
		d.info[cl.DEVICE_GLOBAL_MEM_SIZE] = uint64(about.MemoryBytes)
		d.info[cl.DEVICE_MAX_MEM_ALLOC_SIZE] = min(maxAllocation(), uint64(about.MaxBufferBytes))
	}
	d.describeVectors(about.Lanes)
	d.describeAbsences()
}

// cacheBytes is the size of the largest cache, or of a small one where the system does not say.
func cacheBytes() uint64 {
	largest := uint64(32 << 10)
	for index := range 5 {
		size, _ := os.ReadFile("/sys/devices/system/cpu/cpu0/cache/index" + strconv.Itoa(index) + "/size")
		kib, _ := strconv.ParseUint(strings.TrimSuffix(string(size), "K\n"), 10, 64)
		largest = max(largest, kib<<10)
	}
	return largest
}

func (d *computeDevice) groupMultiple() uint64 { return uint64(max(d.Info().Lanes, 1)) }

// describeVectors prefers scalars, since it is work-items that fill the lanes.
func (d *computeDevice) describeVectors(lanes int) {
	for _, t := range []struct {
		preferred, native uint32
		words             int
	}{
		{cl.DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, cl.DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 1},
		{cl.DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, cl.DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 1},
		{cl.DEVICE_PREFERRED_VECTOR_WIDTH_INT, cl.DEVICE_NATIVE_VECTOR_WIDTH_INT, 1},
		{cl.DEVICE_PREFERRED_VECTOR_WIDTH_LONG, cl.DEVICE_NATIVE_VECTOR_WIDTH_LONG, 2},
		{cl.DEVICE_PREFERRED_VECTOR_WIDTH_HALF, cl.DEVICE_NATIVE_VECTOR_WIDTH_HALF, 1},
		{cl.DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, cl.DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 1},
		{cl.DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, cl.DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 2},
	} {
		d.info[t.preferred], d.info[t.native] = 1, min(max(lanes/t.words, 1), 16)
	}
}

// describeAbsences gives the zeros and empty lists that stand for optional features which kiln does not have.
func (d *computeDevice) describeAbsences() {
	set := func(value any, names ...uint32) {
		for _, name := range names {
			d.info[name] = value
		}
	}
	set(uint32(0), cl.DEVICE_ERROR_CORRECTION_SUPPORT, cl.DEVICE_PARTITION_MAX_SUB_DEVICES, cl.DEVICE_IMAGE_PITCH_ALIGNMENT,
		cl.DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl.DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl.DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
		cl.DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl.DEVICE_MAX_ON_DEVICE_QUEUES, cl.DEVICE_MAX_ON_DEVICE_EVENTS, cl.DEVICE_MAX_PIPE_ARGS,
		cl.DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl.DEVICE_PIPE_MAX_PACKET_SIZE, cl.DEVICE_PIPE_SUPPORT,
		cl.DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl.DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
		cl.DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl.DEVICE_MAX_NUM_SUB_GROUPS, cl.DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS,
		cl.DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl.DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT,
		cl.DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)
	set(uint64(0), cl.DEVICE_PARENT_DEVICE, cl.DEVICE_PARTITION_PROPERTIES, cl.DEVICE_PARTITION_AFFINITY_DOMAIN,
		cl.DEVICE_PARTITION_TYPE, cl.DEVICE_MAX_GLOBAL_VARIABLE_SIZE, cl.DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
		cl.DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl.DEVICE_SVM_CAPABILITIES, cl.DEVICE_DEVICE_ENQUEUE_CAPABILITIES)
	set("", cl.DEVICE_BUILT_IN_KERNELS, cl.DEVICE_IL_VERSION)
	set([]byte{}, cl.DEVICE_BUILT_IN_KERNELS_WITH_VERSION, cl.DEVICE_ILS_WITH_VERSION)
}
