// Makes each kind of wrong call. Each must give the specified code, and tell the context's callback why.
#include "harness.h"

#include <sys/mman.h>

static void refused_at(cl_int got, cl_int wanted, const char *words, const char *text, int line) {
	if (got != wanted) printf("line %d: got %d, not %d\n", line, got, wanted);
	expect_at(got == wanted && strstr(heard, words), text, line);
}
// The callback's message must contain words. They are "" where the call names no context, or the loader refuses it.
#define REFUSED(code, words, call) (heard[0] = 0, refused_at((call), code, words, #call, __LINE__))
#define NOT_MADE(code, words, call) REFUSED(code, words, (call) ? CL_SUCCESS : status)

static const cl_image_format rgba8 = {CL_RGBA, CL_UNORM_INT8};
static char host[4096];
static cl_mem buffer, image;
static cl_kernel kernel;

static cl_mem image_of(cl_mem_flags flags, const cl_image_format *format, cl_image_desc description, void *contents) {
	return clCreateImage(context, flags, format, &description, contents, &status);
}
#define PLANE(...) \
	((cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8, __VA_ARGS__})

static void handles(void) {
	REFUSED(CL_INVALID_COMMAND_QUEUE, "", clFinish(NULL));
	REFUSED(CL_INVALID_MEM_OBJECT, "buffer is NULL", clEnqueueReadBuffer(queue, NULL, CL_TRUE, 0, 4, host, NO_EVENTS));
	REFUSED(CL_INVALID_KERNEL, "kernel is NULL", run(queue, NULL, 1, NULL));
	REFUSED(CL_INVALID_KERNEL, "kernel is a memory object, not a kernel", run(queue, (cl_kernel)buffer, 1, NULL));
	REFUSED(CL_INVALID_COMMAND_QUEUE, "command_queue is a context", clFinish((cl_command_queue)context));
	REFUSED(CL_INVALID_MEM_OBJECT, "not one of kiln's",
		clEnqueueReadBuffer(queue, (cl_mem)host, CL_TRUE, 0, 4, host, NO_EVENTS));
	REFUSED(CL_INVALID_MEM_OBJECT, "not one of kiln's",
		clEnqueueReadBuffer(queue, (cl_mem)3, CL_TRUE, 0, 4, host, NO_EVENTS));
	REFUSED(CL_INVALID_MEM_OBJECT, "is an image", clEnqueueReadBuffer(queue, image, CL_TRUE, 0, 4, host, NO_EVENTS));
	REFUSED(CL_INVALID_DEVICE, "device is a command queue",
		clCreateCommandQueue(context, (cl_device_id)queue, 0, &status) ? 0 : status);

	cl_mem gone = buffer_of(16, NULL);
	OK(clReleaseMemObject(gone));
	for (int i = 0; i < 1000; i++) OK(clReleaseMemObject(buffer_of(16, NULL)));
	REFUSED(CL_INVALID_MEM_OBJECT, "memobj has been released", clReleaseMemObject(gone));
	REFUSED(CL_INVALID_MEM_OBJECT, "has been released", clRetainMemObject(gone));
	REFUSED(CL_INVALID_MEM_OBJECT, "has been released", clSetKernelArg(kernel, 0, sizeof gone, &gone));

	cl_command_queue old_queue = MADE(clCreateCommandQueue(context, device, 0, &status));
	OK(clReleaseCommandQueue(old_queue));
	REFUSED(CL_INVALID_COMMAND_QUEUE, "has been released", clFlush(old_queue));
	cl_sampler sampler = MADE(clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &status));
	OK(clReleaseSampler(sampler));
	REFUSED(CL_INVALID_SAMPLER, "has been released", clReleaseSampler(sampler));
	cl_program program; // only its kernel keeps it
	OK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
	REFUSED(CL_INVALID_PROGRAM, "released as often", clReleaseProgram(program));

	cl_context other = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
	cl_mem foreign = MADE(clCreateBuffer(other, 0, 16, NULL, &status));
	REFUSED(CL_INVALID_CONTEXT, "another context", clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, host, NO_EVENTS));
	OK(clReleaseMemObject(foreign));
	OK(clReleaseContext(other));
	NOT_MADE(CL_INVALID_CONTEXT, "", clCreateBuffer(other, 0, 16, NULL, &status));
}

static void platforms_and_queues(void) {
	cl_uint count;
	REFUSED(CL_DEVICE_NOT_FOUND, "", clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &count));
	REFUSED(CL_INVALID_DEVICE_TYPE, "", clGetDeviceIDs(platform, 1 << 20, 0, NULL, &count));
	REFUSED(CL_INVALID_VALUE, "", clGetDeviceInfo(device, 1, sizeof host, host, NULL));
	REFUSED(CL_INVALID_VALUE, "param_value_size is 1", clGetContextInfo(context, CL_CONTEXT_DEVICES, 1, host, NULL));
	NOT_MADE(CL_INVALID_PROPERTY, "unknown name",
		clCreateContext((cl_context_properties[]){7, 7, 0}, 1, &device, hear, NULL, &status));
	NOT_MADE(CL_INVALID_VALUE, "", clCreateContext(NULL, 1, &device, NULL, host, &status));
	NOT_MADE(CL_INVALID_VALUE, "mean nothing", clCreateCommandQueue(context, device, 1 << 20, &status));
	cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
		0};
	NOT_MADE(CL_INVALID_QUEUE_PROPERTIES, "on the device",
		clCreateCommandQueueWithProperties(context, device, on_device, &status));
}

static void absent_features(void) {
	NOT_MADE(CL_INVALID_OPERATION, "clCreatePipe", clCreatePipe(context, 0, 4, 4, NULL, &status));
	REFUSED(CL_INVALID_OPERATION, "optional feature", clSetDefaultDeviceCommandQueue(context, device, queue));
}

static void buffers(void) {
	NOT_MADE(CL_INVALID_BUFFER_SIZE, "size is 0", clCreateBuffer(context, 0, 0, NULL, &status));
	NOT_MADE(CL_INVALID_BUFFER_SIZE, "size is", clCreateBuffer(context, 0, -1, NULL, &status));
	NOT_MADE(CL_INVALID_VALUE, "more than one",
		clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &status));
	NOT_MADE(CL_INVALID_HOST_PTR, "host_ptr is NULL", clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, NULL, &status));
	NOT_MADE(CL_INVALID_HOST_PTR, "host_ptr is given", clCreateBuffer(context, 0, 4, host, &status));
	NOT_MADE(CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin 4",
		clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, SIZES(4, 4), &status));
	NOT_MADE(CL_INVALID_VALUE, "past the end",
		clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, SIZES(128, -64), &status));

	REFUSED(CL_INVALID_VALUE, "past the end of buffer",
		clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1020, 8, host, NO_EVENTS));
	REFUSED(CL_INVALID_VALUE, "past the end", clEnqueueWriteBuffer(queue, buffer, CL_TRUE, -4, 8, host, NO_EVENTS));
	REFUSED(CL_INVALID_VALUE, "ptr is NULL", clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, NULL, NO_EVENTS));
	REFUSED(CL_SUCCESS, "size is 0", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 0, host, NO_EVENTS));
	REFUSED(CL_MEM_COPY_OVERLAP, "overlap", clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, NO_EVENTS));
	REFUSED(CL_INVALID_VALUE, "pattern_size is 3", clEnqueueFillBuffer(queue, buffer, host, 3, 0, 9, NO_EVENTS));
	REFUSED(CL_INVALID_VALUE, "multiples", clEnqueueFillBuffer(queue, buffer, host, 4, 2, 8, NO_EVENTS));
	REFUSED(CL_INVALID_VALUE, "not a mapping", clEnqueueUnmapMemObject(queue, buffer, host, NO_EVENTS));
	NOT_MADE(CL_INVALID_VALUE, "map_flags", clEnqueueMapBuffer(queue, buffer, CL_TRUE, 7, 0, 4, NO_EVENTS, &status));

#define READ_RECT(region, row) \
	clEnqueueReadBufferRect(queue, buffer, CL_TRUE, SIZES(0, 0, 0), SIZES(0, 0, 0), region, row, 0, 0, 0, host, NO_EVENTS)
	REFUSED(CL_INVALID_VALUE, "size of 0", READ_RECT(SIZES(4, 4, 0), 0));
	REFUSED(CL_INVALID_VALUE, "buffer_row_pitch is 2", READ_RECT(SIZES(4, 4, 1), 2));
	REFUSED(CL_INVALID_VALUE, "past the end", READ_RECT(SIZES(4, 1UL << 31, 1UL << 33), 0));

	cl_mem hidden = MADE(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 256, NULL, &status));
	REFUSED(CL_INVALID_OPERATION, "from reading", clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, host, NO_EVENTS));
	NOT_MADE(CL_INVALID_VALUE, "allows access",
		clCreateSubBuffer(hidden, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, SIZES(0, 4), &status));
}

static void pointers(void) {
	size_t page = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *closed = pages + page;
	EXPECT(mprotect(closed, page, PROT_NONE) == 0);
	NOT_MADE(CL_INVALID_HOST_PTR, "mapped memory", clCreateBuffer(context, CL_MEM_USE_HOST_PTR, page + 1, pages, &status));
	REFUSED(CL_INVALID_VALUE, "mapped memory", clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 8, closed - 4, NO_EVENTS));
	REFUSED(CL_INVALID_VALUE, "ptr is wrong", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8, pages, NO_EVENTS));
	REFUSED(CL_INVALID_VALUE, "given as a pointer", clSetKernelArg(kernel, 1, sizeof(int), (void *)42));
	REFUSED(CL_INVALID_VALUE, "not mapped", clSetKernelArg(kernel, 1, sizeof(int), closed));
	NOT_MADE(CL_INVALID_VALUE, "not mapped", clCreateProgramWithSource(context, 1, (const char **)&closed, NULL, &status));
	EXPECT(clCreateBuffer(context, 0, 4, NULL, (cl_int *)closed) == NULL);
}

static void images(void) {
	NOT_MADE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "RGB FLOAT",
		image_of(0, &(cl_image_format){CL_RGB, CL_FLOAT}, PLANE(), NULL));
	NOT_MADE(CL_IMAGE_FORMAT_NOT_SUPPORTED, "image_format",
		image_of(0, &(cl_image_format){CL_sRGBA, CL_UNORM_INT8}, PLANE(), NULL));
	NOT_MADE(CL_INVALID_IMAGE_SIZE, "image_width", clCreateImage2D(context, 0, &rgba8, 1UL << 40, 1, 0, NULL, &status));
	NOT_MADE(CL_INVALID_IMAGE_DESCRIPTOR, "image_type", image_of(0, &rgba8, (cl_image_desc){0}, NULL));
	NOT_MADE(CL_INVALID_IMAGE_DESCRIPTOR, "image_row_pitch",
		image_of(CL_MEM_USE_HOST_PTR, &rgba8, PLANE(.image_row_pitch = 33), host));
	NOT_MADE(CL_INVALID_OPERATION, "from a buffer", image_of(0, &rgba8, PLANE(.buffer = buffer), NULL));
	NOT_MADE(CL_INVALID_VALUE, "addressing_mode", clCreateSampler(context, CL_FALSE, 1, CL_FILTER_NEAREST, &status));
	REFUSED(CL_INVALID_VALUE, "outside the image",
		clEnqueueReadImage(queue, image, CL_TRUE, SIZES(1, 0, 0), SIZES(8, 8, 1), 0, 0, host, NO_EVENTS));
	REFUSED(CL_INVALID_VALUE, "outside the image",
		clEnqueueFillImage(queue, image, host, SIZES(0, 0, 0), SIZES(8, 8, 2), NO_EVENTS));
	REFUSED(CL_INVALID_MEM_OBJECT, "is a buffer",
		clEnqueueFillImage(queue, buffer, host, SIZES(0, 0, 0), SIZES(1, 1, 1), NO_EVENTS));
	cl_mem floats = MADE(image_of(0, &(cl_image_format){CL_R, CL_FLOAT}, PLANE(), NULL));
	REFUSED(CL_IMAGE_FORMAT_MISMATCH, "R FLOAT",
		clEnqueueCopyImage(queue, image, floats, SIZES(0, 0, 0), SIZES(0, 0, 0), SIZES(1, 1, 1), NO_EVENTS));
	REFUSED(CL_MEM_COPY_OVERLAP, "overlap",
		clEnqueueCopyImage(queue, image, image, SIZES(0, 0, 0), SIZES(1, 1, 0), SIZES(2, 2, 1), NO_EVENTS));
}

static void programs(void) {
	cl_program broken = program_of("kernel void k() { nonsense; }"), fine = program_of("kernel void k() {}");
	NOT_MADE(CL_INVALID_PROGRAM_EXECUTABLE, "not been built", clCreateKernel(fine, "k", &status));
	REFUSED(CL_BUILD_PROGRAM_FAILURE, "nonsense", clBuildProgram(broken, 0, NULL, NULL, NULL, NULL));
	REFUSED(CL_INVALID_BUILD_OPTIONS, "-frobnicate", clBuildProgram(fine, 0, NULL, "-frobnicate", NULL, NULL));
	REFUSED(CL_INVALID_VALUE, "device_list is NULL", clBuildProgram(fine, 1, NULL, NULL, NULL, NULL));
	NOT_MADE(CL_INVALID_OPERATION, "input_programs[0]",
		clLinkProgram(context, 0, NULL, NULL, 1, &broken, NULL, NULL, &status));
	OK(clBuildProgram(fine, 0, NULL, NULL, NULL, NULL));
	NOT_MADE(CL_INVALID_KERNEL_NAME, "kernels are [\"k\"]", clCreateKernel(fine, "K", &status));
	MADE(clCreateKernel(fine, "k", &status));
	REFUSED(CL_INVALID_OPERATION, "has kernel objects", clBuildProgram(fine, 0, NULL, NULL, NULL, NULL));
	const unsigned char *junk = (const unsigned char *)"junk";
	NOT_MADE(CL_INVALID_BINARY, "binaries[0]",
		clCreateProgramWithBinary(context, 1, &device, SIZES(4), &junk, NULL, &status));
}

static void arguments(void) {
	int n = 1;
	REFUSED(CL_INVALID_KERNEL_ARGS, "0 (out), 1 (n), 2 (scratch)", run(queue, kernel, 1, NULL));
	REFUSED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "-cl-kernel-arg-info",
		clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof host, host, NULL));
	REFUSED(CL_INVALID_ARG_INDEX, "has 3 arguments", clSetKernelArg(kernel, 3, sizeof n, &n));
	REFUSED(CL_INVALID_ARG_SIZE, "(int n)", clSetKernelArg(kernel, 1, 8, host));
	REFUSED(CL_INVALID_ARG_VALUE, "needs a value", clSetKernelArg(kernel, 1, sizeof n, NULL));
	REFUSED(CL_INVALID_ARG_VALUE, "local memory", clSetKernelArg(kernel, 2, sizeof n, &n));
	REFUSED(CL_INVALID_ARG_SIZE, "local memory", clSetKernelArg(kernel, 2, 0, NULL));
	REFUSED(CL_INVALID_MEM_OBJECT, "given an image", clSetKernelArg(kernel, 0, sizeof image, &image));
	REFUSED(CL_INVALID_MEM_OBJECT, "is a command queue", clSetKernelArg(kernel, 0, sizeof queue, &queue));

	cl_mem brief = buffer_of(16, NULL);
	SET(kernel, 0, brief);
	SET(kernel, 1, n);
	OK(clSetKernelArg(kernel, 2, -1, NULL));
	REFUSED(CL_OUT_OF_RESOURCES, "local memory", run(queue, kernel, 1, NULL));
	OK(clSetKernelArg(kernel, 2, 16, NULL));
	OK(clReleaseMemObject(brief));
	REFUSED(CL_INVALID_KERNEL_ARGS, "has been released", run(queue, kernel, 1, NULL));
	SET(kernel, 0, buffer);
}

#define LAUNCH(dims, offset, global, local) \
	clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, local, NO_EVENTS)

static void ranges(void) {
	size_t stray = (size_t)&stray; // what lies past the end of a short vector is often an address
	REFUSED(CL_INVALID_WORK_DIMENSION, "work_dim is 4", LAUNCH(4, NULL, SIZES(1, 1, 1, 1), NULL));
	REFUSED(CL_INVALID_WORK_DIMENSION, "work_dim is 0", LAUNCH(0, NULL, SIZES(1), NULL));
	REFUSED(CL_INVALID_GLOBAL_WORK_SIZE, "read past its end", LAUNCH(3, NULL, SIZES(8, stray, 1), NULL));
	REFUSED(CL_INVALID_GLOBAL_WORK_SIZE, "read past its end", LAUNCH(3, NULL, SIZES(8, 0, stray), NULL));
	REFUSED(CL_INVALID_WORK_ITEM_SIZE, "read past its end", LAUNCH(2, NULL, SIZES(8, 8), SIZES(8, stray)));
	REFUSED(CL_INVALID_GLOBAL_OFFSET, "does not fit", LAUNCH(1, SIZES(-2), SIZES(8), NULL));
	REFUSED(CL_INVALID_WORK_GROUP_SIZE, "does not divide", LAUNCH(1, NULL, SIZES(10), SIZES(4)));
	REFUSED(CL_INVALID_WORK_GROUP_SIZE, "size of 0", LAUNCH(1, NULL, SIZES(10), SIZES(0)));
	REFUSED(CL_INVALID_WORK_GROUP_SIZE, "more than", LAUNCH(2, NULL, SIZES(1024, 1024), SIZES(1024, 1024)));
	REFUSED(CL_SUCCESS, "does not run", LAUNCH(2, NULL, SIZES(8, 0), NULL));
	EXPECT(int_at(buffer, 0) == 0);
	OK(LAUNCH(1, NULL, SIZES(1), NULL));
	EXPECT(int_at(buffer, 0) == 1);
}

static void events(void) {
	cl_event user = MADE(clCreateUserEvent(context, &status)), marker;
	cl_ulong time;
	REFUSED(CL_INVALID_EVENT_WAIT_LIST, "event_wait_list is NULL", clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL));
	REFUSED(CL_INVALID_EVENT_WAIT_LIST, "given as 0", clEnqueueMarkerWithWaitList(queue, 0, &user, NULL));
	REFUSED(CL_INVALID_EVENT_WAIT_LIST, "event_wait_list[1] is a kernel",
		clEnqueueMarkerWithWaitList(queue, 2, (cl_event[]){user, (cl_event)kernel}, NULL));
	OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
	REFUSED(CL_INVALID_EVENT, "not a user event", clSetUserEventStatus(marker, CL_COMPLETE));
	REFUSED(CL_PROFILING_INFO_NOT_AVAILABLE, "PROFILING_ENABLE",
		clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
	REFUSED(CL_INVALID_VALUE, "execution_status", clSetUserEventStatus(user, CL_RUNNING));
	OK(clSetUserEventStatus(user, -77));
	REFUSED(CL_INVALID_OPERATION, "already", clSetUserEventStatus(user, CL_COMPLETE));
	REFUSED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "failed",
		clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 1, &user, NULL));
	OK(clReleaseEvent(marker));
	REFUSED(CL_INVALID_EVENT, "event_list[0] has been released", clWaitForEvents(1, &marker));
}

int main(void) {
	start();
	buffer = buffer_of(1024, host);
	image = MADE(image_of(0, &rgba8, PLANE(), NULL));
	kernel = kernel_of("kernel void k(global int *out, int n, local int *scratch) { *out = n; }");
	handles();
	platforms_and_queues();
	absent_features();
	buffers();
	pointers();
	images();
	programs();
	arguments();
	ranges();
	events();
	return finish();
}
