// What the driver's test programs share. Each exits with 0 only if all its expectations held.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;

static int expectations, failures;
static char heard[4096]; // the context callback's last message
static int heard_count;

static inline void expect_at(int holds, const char *text, int line) {
	__atomic_fetch_add(&expectations, 1, __ATOMIC_RELAXED);
	if (holds) return;
	__atomic_fetch_add(&failures, 1, __ATOMIC_RELAXED);
	printf("line %d: failed: %s\n  last message: %s\n", line, text, heard);
}
#define EXPECT(condition) expect_at((condition), #condition, __LINE__)
#define OK(call) EXPECT((call) == CL_SUCCESS)
// MADE is for a call whose last argument is &status.
#define MADE(call) ({ __typeof__(call) made = (call); expect_at(made && status == CL_SUCCESS, #call, __LINE__); made; })

static inline void CL_CALLBACK hear(const char *message, const void *details, size_t size, void *user_data) {
	snprintf(heard, sizeof heard, "%s", message);
	heard_count++;
}

static inline void ignore(int number) {}

static inline void find_device(void) {
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (getenv("WITH_HANDLER")) signal(SIGUSR2, ignore); // so that the driver relays every call
	if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
		puts("there is no OpenCL device");
		exit(1);
	}
}

static inline void start(void) {
	find_device();
	context = MADE(clCreateContext(NULL, 1, &device, hear, NULL, &status));
	queue = MADE(clCreateCommandQueue(context, device, 0, &status));
}

static inline int finish(void) {
	printf("%d expectations, %d failed\n", expectations, failures);
	return failures != 0;
}

static inline cl_program program_of(const char *source) {
	return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &status));
}

// The kernel is called k.
static inline cl_kernel kernel_of(const char *source) {
	cl_program program = program_of(source);
	OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	cl_kernel kernel = MADE(clCreateKernel(program, "k", &status));
	OK(clReleaseProgram(program));
	return kernel;
}

// The buffer is a copy of contents, unless that is NULL.
static inline cl_mem buffer_of(size_t size, void *contents) {
	return MADE(clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, size, contents, &status));
}

#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static inline cl_int run(cl_command_queue on, cl_kernel kernel, size_t items, cl_event *event) {
	return clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, 0, NULL, event);
}

static inline int int_at(cl_mem buffer, size_t index) {
	int value = -1;
	OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, NO_EVENTS));
	return value;
}

static inline cl_int state_of(cl_event event) {
	cl_int state = 1000;
	OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
	return state;
}
