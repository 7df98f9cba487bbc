//go:build linux && cgo && (amd64 || arm64)

// The library as libcuda.so.1 and libcudart.so.13: the names that they export, and the state that each thread has.
#include <string.h>

#include "_cgo_export.h"
#include "host.h"

enum { NO_DEVICE = 100, NOT_READY = 600, MAX_NESTED_LAUNCHES = 16 };

static const struct error {
	int32_t number;
	const char *runtime_name, *driver_name, *text;
} errors[] = {
	{0, "cudaSuccess", "CUDA_SUCCESS", "no error"},
	{1, "cudaErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
	{2, "cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
	{9, "cudaErrorInvalidConfiguration", NULL, "invalid configuration argument"},
	{12, "cudaErrorInvalidPitchValue", NULL, "invalid pitch argument"},
	{13, "cudaErrorInvalidSymbol", NULL, "invalid device symbol"},
	{21, "cudaErrorInvalidMemcpyDirection", NULL, "invalid copy direction for memcpy"},
	{52, "cudaErrorMissingConfiguration", NULL, "the launch has no configuration"},
	{98, "cudaErrorInvalidDeviceFunction", NULL, "invalid device function"},
	{100, "cudaErrorNoDevice", "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
	{101, "cudaErrorInvalidDevice", "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
	{200, "cudaErrorInvalidKernelImage", "CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"},
	{209, "cudaErrorNoKernelImageForDevice", "CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image is available"},
	{218, "cudaErrorInvalidPtx", "CUDA_ERROR_INVALID_PTX", "the PTX cannot be compiled"},
	{301, "cudaErrorFileNotFound", "CUDA_ERROR_FILE_NOT_FOUND", "file not found"},
	{400, "cudaErrorInvalidResourceHandle", "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
	{500, "cudaErrorSymbolNotFound", "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
	{600, "cudaErrorNotReady", "CUDA_ERROR_NOT_READY", "device not ready"},
	{710, "cudaErrorAssert", "CUDA_ERROR_ASSERT", "device-side assert triggered"},
	{719, "cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
	{800, "cudaErrorNotPermitted", "CUDA_ERROR_NOT_PERMITTED", "operation not permitted"},
	{999, "cudaErrorUnknown", "CUDA_ERROR_UNKNOWN", "unknown error"},
};

static const struct error *error_of(int32_t number) {
	static const struct error other = {-1, "unrecognized error code", NULL, "unrecognized error code"};
	for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
		if (errors[i].number == number) return &errors[i];
	}
	return &other;
}

const char *kiln_cuda_error_name(int32_t number, bool is_runtime) {
	return (is_runtime ? NULL : error_of(number)->driver_name) ?: error_of(number)->runtime_name;
}

const char *cudaGetErrorName(int32_t number) { return error_of(number)->runtime_name; }
const char *cudaGetErrorString(int32_t number) { return error_of(number)->text; }
int32_t cuGetErrorName(int32_t number, const char **out) { return !(*out = error_of(number)->driver_name); }
int32_t cuGetErrorString(int32_t number, const char **out) {
	return !(*out = error_of(number)->driver_name ? error_of(number)->text : NULL);
}

struct dim3 {
	uint32_t x, y, z;
};

static __thread struct {
	int32_t last_error;
	int depth; // A launch's arguments may themselves launch.
	struct configuration {
		struct dim3 grid, block;
		size_t shared;
		void *stream;
	} pushed[MAX_NESTED_LAUNCHES];
} thread;

int32_t cudaPeekAtLastError(void) { return thread.last_error; }

int32_t cudaGetLastError(void) {
	int32_t last = thread.last_error;
	thread.last_error = 0;
	return last;
}

uint32_t __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block, size_t shared, void *stream) {
	if (thread.depth == MAX_NESTED_LAUNCHES) return thread.last_error = 9;
	thread.pushed[thread.depth++] = (struct configuration){grid, block, shared, stream};
	return 0;
}

int32_t __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *shared, void **stream) {
	if (thread.depth == 0) return thread.last_error = 52;
	struct configuration c = thread.pushed[--thread.depth];
	*grid = c.grid, *block = c.block, *shared = c.shared, *stream = c.stream;
	return 0;
}

// A fat binary is known by its own address, and a kernel by that of its stub in the host.
void *__cudaRegisterFatBinary(void *wrapper) { return wrapper; }
void __cudaRegisterFatBinaryEnd(void *wrapper) {}
int32_t __cudaGetKernel(const void **kernel, const void *stub) { return *kernel = stub, 0; }

static int32_t start(const char *name) {
	return !kiln_is_running() && (kiln_check_device_type(name, TYPE_DEFAULT) || kiln_start()) ? NO_DEVICE : 0;
}

static int32_t finish(const char *name, int32_t status) {
	if (status < 0) status = 999;
	if (status && status != NOT_READY && strncmp(name, "cuda", 4) == 0) thread.last_error = status;
	return status;
}

// Every argument is an integer or a pointer, or a dim3 in two words. Those past a function's own are not used.
typedef kiln_word word;
#define DEFINE(symbol, name, is_noted) \
	int32_t symbol(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k) { \
		word arguments[KILN_CUDA_ARGUMENTS] = {a, b, c, d, e, f, g, h, i, j, k}; \
		struct kiln_call call = {(word)kilnCUDA, {(word) #name, (word)arguments}}; \
		return finish(#name, \
			start(#name) ?: (is_noted ? kiln_call_go_noted(&call, #name) : kiln_call_go(&call)) ?: (int32_t)call.result); \
	}
#define DRIVER(name) DEFINE(name, name, true)
#define TWICE(name) DRIVER(name) DEFINE(name##_v2, name, true)
#define RUNTIME DRIVER
#define FREQUENT(symbol, name) DEFINE(symbol, name, kiln_notes_callers)
#include "cuda_functions.h"

char __cudaInitModule(word wrapper) {
	struct kiln_call call = {(word)kilnCUDA, {(word) "__cudaInitModule", (word)(word[KILN_CUDA_ARGUMENTS]){wrapper}}};
	return !start("__cudaInitModule") && !kiln_call_go(&call) && !(int32_t)call.result;
}
