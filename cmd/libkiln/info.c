//go:build linux && cgo && (amd64 || arm64)

// The answers of clGetPlatformInfo and clGetDeviceInfo. Names are the specification's, less "CL_".
#define _GNU_SOURCE
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "constants.h"
#include "host.h"

#define PROFILE "FULL_PROFILE"
#define API_VERSION "OpenCL 3.0 kiln"
// The extensions that kernels have no part in.
#define HOST_EXTENSIONS "cl_khr_icd cl_khr_il_program cl_khr_expect_assume cl_khr_spirv_linkonce_odr " \
	"cl_khr_spirv_no_integer_wrap_decoration cl_intel_unified_shared_memory cl_intel_global_variable_access"
#define VERSION(major, minor) (major << 22 | minor << 12)

enum { EXEC_KERNEL = 1, LOCAL = 1, GLOBAL = 2, READ_WRITE_CACHE = 2 };
enum { ALL_ORDERS = 1 | 2 | 4, SCOPE_WORK_ITEM = 8, GROUP_AND_WIDER_SCOPES = 16 | 32 | 64 };
enum { GLOBAL_FP_ATOMICS = 1 | 2 | 4, LOCAL_FP_ATOMICS = GLOBAL_FP_ATOMICS << 16 }; // load and store, add, min and max
enum { SVM_BUFFERS = 1 | 2, SVM_ATOMICS = 8 }; // coarse and fine-grained
enum { USM_ACCESS = 1 | 2 | 4, USM_CONCURRENT_ATOMICS = 8 }; // plain, atomic and concurrent
// FLOATS is denormals, infinities and NaNs, fused multiply-add and every rounding mode. A kernel can choose a mode only
// in a conversion, and there it has them all.
enum { FLOATS = 0x3f, CORRECTLY_ROUNDED_DIVIDE_SQRT = 0x80 };

static void give(struct kiln_value *value, const void *bytes, size_t size) {
	if (value->size + size > sizeof value->data) return;
	memcpy(value->data + value->size, bytes, size);
	value->size += size;
}

// Gives a cl_name_version.
static void give_name(struct kiln_value *value, uint32_t version, const char *name, int length) {
	char padded[64] = "";
	snprintf(padded, sizeof padded, "%.*s", length, name);
	give(value, &version, sizeof version);
	give(value, padded, sizeof padded);
}

// The names have spaces between them.
static void give_names(struct kiln_value *value, uint32_t version, const char *names) {
	for (int length; (length = strcspn(names, " ")) > 0; names += length + (names[length] == ' '))
		give_name(value, version, names, length);
}

static void give_language_versions(struct kiln_value *value) {
	uint32_t versions[] = {VERSION(1, 0), VERSION(1, 1), VERSION(1, 2), VERSION(3, 0)};
	for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) give_name(value, versions[i], "OpenCL C", 8);
}

// The module's version is in the library's data, in a line of the build information that "go version -m" prints.
static void give_driver_version(struct kiln_value *value) {
	extern const Elf64_Ehdr __ehdr_start KILN_HIDDEN;
	const char *base = (const char *)&__ehdr_start;
	const Elf64_Phdr *segment = (const Elf64_Phdr *)(base + __ehdr_start.e_phoff);
	char version[128] = "0.0";
	for (int i = 0; i < __ehdr_start.e_phnum; i++, segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
		const char *line = memmem(base + segment->p_vaddr, segment->p_filesz, "\nmod\t", 5);
		if (line) sscanf(line, " mod %*s v%127s", version);
	}
	give(value, version, strlen(version) + 1);
}

// It is 0 where the system does not say.
static uint32_t clock_mhz(void) {
	char mhz[16] = "0";
	kiln_processor_field("cpu MHz", mhz, sizeof mhz);
	return atoi(mhz);
}

#define CASE(name, number, ...) case number: __VA_ARGS__; return true;
#define UINT(name, number, x) CASE(name, number, give(value, &(uint32_t){x}, 4))
#define ULONG(name, number, ...) CASE(name, number, { uint64_t x[] = {__VA_ARGS__}; give(value, x, sizeof x); })
#define TEXT(name, number, ...) \
	CASE(name, number, value->size = snprintf(value->data, sizeof value->data, __VA_ARGS__) + 1)
#define NAMES(name, number, version, names) CASE(name, number, give_names(value, version, names))

bool kiln_platform_value(uint32_t name, struct kiln_value *value) {
	switch (name) {
		TEXT(PLATFORM_PROFILE, 0x0900, PROFILE)
		TEXT(PLATFORM_VERSION, 0x0901, API_VERSION)
		UINT(PLATFORM_NUMERIC_VERSION, 0x0906, VERSION(3, 0))
		TEXT(PLATFORM_NAME, 0x0902, "kiln")
		TEXT(PLATFORM_VENDOR, 0x0903, "kiln")
		TEXT(PLATFORM_EXTENSIONS, 0x0904, HOST_EXTENSIONS)
		NAMES(PLATFORM_EXTENSIONS_WITH_VERSION, 0x0907, VERSION(1, 0), HOST_EXTENSIONS)
		ULONG(PLATFORM_HOST_TIMER_RESOLUTION, 0x0905, 1)
		TEXT(PLATFORM_ICD_SUFFIX_KHR, 0x0920, "KILN")
	}
	return false;
}

bool kiln_device_value(uint32_t name, struct kiln_value *value) {
	const struct kiln_device *d = &kiln_device;
	uint64_t unified = USM_ACCESS | (d->is_discrete ? 0 : USM_CONCURRENT_ATOMICS);
	switch (name) {
		ULONG(DEVICE_TYPE, 0x1000, d->is_gpu ? TYPE_GPU : TYPE_CPU)
		ULONG(DEVICE_PLATFORM, 0x1031, KILN_PLATFORM)
		TEXT(DEVICE_NAME, 0x102B, "kiln (%s)", d->description)
		TEXT(DEVICE_VENDOR, 0x102C, "kiln")
		UINT(DEVICE_VENDOR_ID, 0x1001, 0)
		TEXT(DEVICE_PROFILE, 0x102E, PROFILE)
		CASE(DRIVER_VERSION, 0x102D, give_driver_version(value))
		TEXT(DEVICE_VERSION, 0x102F, API_VERSION)
		UINT(DEVICE_NUMERIC_VERSION, 0x105E, VERSION(3, 0))
		TEXT(DEVICE_OPENCL_C_VERSION, 0x103D, "OpenCL C 1.2 kiln")
		NAMES(DEVICE_OPENCL_C_FEATURES, 0x106F, VERSION(3, 0), KILN_FEATURES)
		CASE(DEVICE_OPENCL_C_ALL_VERSIONS, 0x1066, give_language_versions(value))
		TEXT(DEVICE_IL_VERSION, 0x105B, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4")
		CASE(DEVICE_ILS_WITH_VERSION, 0x1061, for (int i = 0; i <= 4; i++) give_name(value, VERSION(1, i), "SPIR-V", 6))
		TEXT(DEVICE_EXTENSIONS, 0x1030, HOST_EXTENSIONS " " KILN_EXTENSIONS)
		NAMES(DEVICE_EXTENSIONS_WITH_VERSION, 0x1060, VERSION(1, 0), HOST_EXTENSIONS " " KILN_EXTENSIONS)
		TEXT(DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, 0x1072, "v0000-01-01-00")

		UINT(DEVICE_AVAILABLE, 0x1027, true)
		UINT(DEVICE_COMPILER_AVAILABLE, 0x1028, true)
		UINT(DEVICE_LINKER_AVAILABLE, 0x103E, true)
		UINT(DEVICE_ENDIAN_LITTLE, 0x1026, true)
		UINT(DEVICE_HOST_UNIFIED_MEMORY, 0x1035, !d->is_discrete)
		UINT(DEVICE_PREFERRED_INTEROP_USER_SYNC, 0x1048, true)
		UINT(DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, 0x1069, true)
		UINT(DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, 0x1068, true)
		UINT(DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, 0x1065, true)
		UINT(DEVICE_MAX_NUM_SUB_GROUPS, 0x105C, (d->told.group_size + 7) / 8)
		UINT(DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, 0x105D, true)
		ULONG(DEVICE_SUB_GROUP_SIZES_INTEL, 0x4108, 8, 16, 32)
		UINT(DEVICE_ADDRESS_BITS, 0x100D, 64)
		UINT(DEVICE_REFERENCE_COUNT, 0x1047, 1)
		ULONG(DEVICE_EXECUTION_CAPABILITIES, 0x1029, EXEC_KERNEL)
		ULONG(DEVICE_QUEUE_ON_HOST_PROPERTIES, 0x102A, KILN_QUEUE_FEATURES)
		ULONG(DEVICE_PROFILING_TIMER_RESOLUTION, 0x1025, 1)
		ULONG(DEVICE_HALF_FP_CONFIG, 0x1033, FLOATS)
		ULONG(DEVICE_SINGLE_FP_CONFIG, 0x101B, FLOATS | CORRECTLY_ROUNDED_DIVIDE_SQRT)
		ULONG(DEVICE_DOUBLE_FP_CONFIG, 0x1032, FLOATS)
		ULONG(DEVICE_ATOMIC_MEMORY_CAPABILITIES, 0x1063, ALL_ORDERS | GROUP_AND_WIDER_SCOPES)
		ULONG(DEVICE_ATOMIC_FENCE_CAPABILITIES, 0x1064, ALL_ORDERS | SCOPE_WORK_ITEM | GROUP_AND_WIDER_SCOPES)
		ULONG(DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, 0x4231, GLOBAL_FP_ATOMICS | LOCAL_FP_ATOMICS)
		ULONG(DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, 0x4232, GLOBAL_FP_ATOMICS | LOCAL_FP_ATOMICS)
		ULONG(DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, 0x4233, 0)

		UINT(DEVICE_MAX_COMPUTE_UNITS, 0x1002, d->threads)
		UINT(DEVICE_MAX_CLOCK_FREQUENCY, 0x100C, clock_mhz())
		UINT(DEVICE_MAX_WORK_ITEM_DIMENSIONS, 0x1003, 3)
		ULONG(DEVICE_MAX_WORK_GROUP_SIZE, 0x1004, d->told.group_size)
		ULONG(DEVICE_MAX_WORK_ITEM_SIZES, 0x1005, d->told.group_size, d->told.group_size, d->told.group_depth)
		ULONG(DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 0x1067, d->lanes)
		ULONG(DEVICE_MAX_PARAMETER_SIZE, 0x1017, 4096)
		UINT(DEVICE_MAX_CONSTANT_ARGS, 0x1021, 512)
		ULONG(DEVICE_PRINTF_BUFFER_SIZE, 0x1049, 8 << 20)

		ULONG(DEVICE_GLOBAL_MEM_SIZE, 0x101F, d->memory_bytes)
		ULONG(DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010, d->max_allocation)
		ULONG(DEVICE_MAX_CONSTANT_BUFFER_SIZE, 0x1020, d->told.constant_bytes)
		ULONG(DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 0x104D, KILN_MAX_VARIABLE_BYTES)
		ULONG(DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 0x1054, d->max_allocation)
		UINT(DEVICE_MEM_BASE_ADDR_ALIGN, 0x1019, 8 * KILN_ALIGNMENT)
		UINT(DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, 0x101A, KILN_ALIGNMENT)
		UINT(DEVICE_GLOBAL_MEM_CACHE_TYPE, 0x101C, READ_WRITE_CACHE)
		UINT(DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 0x101D, 64)
		ULONG(DEVICE_GLOBAL_MEM_CACHE_SIZE, 0x101E, kiln_cache_bytes())
		UINT(DEVICE_LOCAL_MEM_TYPE, 0x1022, d->is_discrete ? LOCAL : GLOBAL)
		ULONG(DEVICE_LOCAL_MEM_SIZE, 0x1023, d->told.local_bytes)
		ULONG(DEVICE_SVM_CAPABILITIES, 0x1053, SVM_BUFFERS | (d->is_discrete ? 0 : SVM_ATOMICS))
		ULONG(DEVICE_HOST_MEM_CAPABILITIES_INTEL, 0x4190, unified)
		ULONG(DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, 0x4191, unified)
		ULONG(DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0x4192, unified)
		ULONG(DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0x4193, unified)

		UINT(DEVICE_IMAGE_SUPPORT, 0x1016, true)
		UINT(DEVICE_MAX_READ_IMAGE_ARGS, 0x100E, 128)
		UINT(DEVICE_MAX_WRITE_IMAGE_ARGS, 0x100F, 128)
		UINT(DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 0x104C, 128)
		UINT(DEVICE_MAX_SAMPLERS, 0x1018, 128)
		ULONG(DEVICE_IMAGE2D_MAX_WIDTH, 0x1011, KILN_IMAGE_SIDE)
		ULONG(DEVICE_IMAGE2D_MAX_HEIGHT, 0x1012, KILN_IMAGE_SIDE)
		ULONG(DEVICE_IMAGE3D_MAX_WIDTH, 0x1013, KILN_IMAGE_DEPTH)
		ULONG(DEVICE_IMAGE3D_MAX_HEIGHT, 0x1014, KILN_IMAGE_DEPTH)
		ULONG(DEVICE_IMAGE3D_MAX_DEPTH, 0x1015, KILN_IMAGE_DEPTH)
		ULONG(DEVICE_IMAGE_MAX_ARRAY_SIZE, 0x1041, KILN_IMAGE_DEPTH)
		ULONG(DEVICE_IMAGE_MAX_BUFFER_SIZE, 0x1040, KILN_IMAGE_BUFFER)

		// As on a GPU, work-items fill the lanes and each has one. Programs choose their vector types by these numbers.
		UINT(DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, 0x1006, 1)
		UINT(DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, 0x1007, 1)
		UINT(DEVICE_PREFERRED_VECTOR_WIDTH_INT, 0x1008, 1)
		UINT(DEVICE_PREFERRED_VECTOR_WIDTH_LONG, 0x1009, 1)
		UINT(DEVICE_PREFERRED_VECTOR_WIDTH_HALF, 0x1034, 1)
		UINT(DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, 0x100A, 1)
		UINT(DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 0x100B, 1)
		UINT(DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 0x1036, 1)
		UINT(DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 0x1037, 1)
		UINT(DEVICE_NATIVE_VECTOR_WIDTH_INT, 0x1038, 1)
		UINT(DEVICE_NATIVE_VECTOR_WIDTH_LONG, 0x1039, 1)
		UINT(DEVICE_NATIVE_VECTOR_WIDTH_HALF, 0x103C, 1)
		UINT(DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 0x103A, 1)
		UINT(DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 0x103B, 1)

		// Optional features that kiln does not have.
		UINT(DEVICE_ERROR_CORRECTION_SUPPORT, 0x1024, 0)
		UINT(DEVICE_PARTITION_MAX_SUB_DEVICES, 0x1043, 0)
		UINT(DEVICE_IMAGE_PITCH_ALIGNMENT, 0x104A, 0)
		UINT(DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 0x104B, 0)
		UINT(DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 0x104F, 0)
		UINT(DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 0x1050, 0)
		UINT(DEVICE_MAX_ON_DEVICE_QUEUES, 0x1051, 0)
		UINT(DEVICE_MAX_ON_DEVICE_EVENTS, 0x1052, 0)
		UINT(DEVICE_MAX_PIPE_ARGS, 0x1055, 0)
		UINT(DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 0x1056, 0)
		UINT(DEVICE_PIPE_MAX_PACKET_SIZE, 0x1057, 0)
		UINT(DEVICE_PIPE_SUPPORT, 0x1071, 0)
		UINT(DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 0x1058, 0)
		UINT(DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 0x1059, 0)
		UINT(DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 0x105A, 0)
		ULONG(DEVICE_PARENT_DEVICE, 0x1042, 0)
		ULONG(DEVICE_PARTITION_PROPERTIES, 0x1044, 0)
		ULONG(DEVICE_PARTITION_AFFINITY_DOMAIN, 0x1045, 0)
		ULONG(DEVICE_PARTITION_TYPE, 0x1046, 0)
		ULONG(DEVICE_QUEUE_ON_DEVICE_PROPERTIES, 0x104E, 0)
		ULONG(DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, 0x4194, 0)
		ULONG(DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 0x1070, 0)
		TEXT(DEVICE_BUILT_IN_KERNELS, 0x103F, "%s", "")
		NAMES(DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0x1062, 0, "")
	}
	return false;
}
