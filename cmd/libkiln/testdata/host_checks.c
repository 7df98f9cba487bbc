// Hosts that make one mistake if they are "bad". "host_checks NAME good|bad" runs one. The line of its finding has a
// comment that begins with "found".
#include "harness.h"

enum { N = 2048, BYTES = N * sizeof(int) };

static int bad, data[N], result[N];
static cl_command_queue other, loose; // in order, and out of order
static cl_mem buffer;                 // all zeros
static cl_kernel kernel;

static void use_kernel(const char *source, cl_mem memory) {
	kernel = kernel_of(source);
	SET(kernel, 0, memory);
}

#define FILL "kernel void k(global int *p) { p[get_global_id(0)] = 7; }"
#define INCREMENT "kernel void k(global int *p) { p[get_global_id(0)]++; }"

static void two_queues(void) {
	use_kernel(FILL, buffer);
	OK(run(other, kernel, N, NULL));
	OK(bad ? clFlush(other) : clFinish(other));
	OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, result, NO_EVENTS)); // found: command-race
	EXPECT(bad || result[N - 1] == 7);
}

static void polled_event(void) {
	cl_event filled;
	use_kernel(FILL, buffer);
	OK(run(other, kernel, N, &filled));
	if (bad) usleep(200000); // The launch has ended by then, but the host does not know.
	while (!bad && state_of(filled) != CL_COMPLETE) usleep(100);
	OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, result, NO_EVENTS)); // found: command-race
	OK(clReleaseEvent(filled));
}

static void barrier(void) {
	OK(clEnqueueFillBuffer(loose, buffer, &bad, 4, 0, BYTES, NO_EVENTS));
	OK(bad ? clEnqueueMarkerWithWaitList(loose, NO_EVENTS) : clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
	OK(clEnqueueCopyBuffer(loose, buffer, buffer, 0, BYTES / 2, 4, NO_EVENTS)); // found: command-race
}

static void halves_of_a_buffer(void) {
	use_kernel(FILL, buffer);
	OK(run(loose, kernel, N / 2 + bad, NULL));
	OK(clEnqueueNDRangeKernel(loose, kernel, 1, SIZES(N / 2), SIZES(N / 2), NULL, NO_EVENTS)); // found: command-race
}

static void sub_buffer(void) {
	cl_buffer_region second = {BYTES / 2, BYTES / 2};
	cl_mem part = MADE(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &second, &status));
	use_kernel(FILL, part);
	OK(run(other, kernel, N / 2, NULL));
	OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES / 2 + bad, result, NO_EVENTS)); // found: command-race
	OK(clReleaseMemObject(part));
}

static void columns(void) {
	size_t *zero = SIZES(0, 0, 0), *region = SIZES(8, 16, 1), *next = SIZES(8 - bad, 0, 0);
	OK(clEnqueueWriteBufferRect(other, buffer, CL_FALSE, zero, zero, region, 64, 0, 0, 0, data, NO_EVENTS));
	OK(clEnqueueReadBufferRect(queue, buffer, 1, next, zero, region, 64, 0, 0, 0, result, NO_EVENTS)); // found: command-race
}

static void atomics(void) {
	use_kernel("kernel void k(global int *p, int plain) { if (plain) *p = 1; else atomic_inc(p); }", buffer);
	SET(kernel, 1, data[0]);
	OK(run(other, kernel, 1, NULL));
	SET(kernel, 1, bad);
	OK(clEnqueueTask(queue, kernel, NO_EVENTS)); // found: command-race
}

static void user_event(void) {
	cl_event gate = MADE(clCreateUserEvent(context, &status));
	use_kernel(INCREMENT, buffer);
	OK(run(other, kernel, N, NULL));
	OK(clEnqueueTask(queue, kernel, 1, &gate, NULL)); // found: command-race
	if (!bad) OK(clFinish(other));
	OK(clSetUserEventStatus(gate, CL_COMPLETE));
	OK(clReleaseEvent(gate));
}

static void shared_memory(void) {
	int *shared = clSVMAlloc(context, 0, BYTES, 0);
	OK(clEnqueueSVMMemFill(other, shared, &bad, 4, BYTES, NO_EVENTS));
	if (!bad) OK(clFinish(other));
	OK(clEnqueueSVMMemcpy(queue, CL_TRUE, result, shared, BYTES, NO_EVENTS)); // found: command-race
	OK(clFinish(other));
	clSVMFree(context, shared);
}

static void source_changed(void) {
	OK(clEnqueueWriteBuffer(queue, buffer, !bad, 0, BYTES, data, NO_EVENTS)); // found: host-access
	data[N - 1] = 1;
}

static void source_freed(void) {
	int *source = calloc(N, sizeof *source);
	OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, source, NO_EVENTS)); // found: host-access
	if (!bad) OK(clFinish(queue));
	free(source);
}

static void target_changed(void) {
	OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, result, NO_EVENTS)); // found: host-access
	OK(bad ? clFlush(queue) : clFinish(queue));
	while (bad && ((volatile int *)result)[N - 1] != -1) usleep(100); // It holds poison until the host waits.
	result[0] = 5;
}

static void target_freed_before_the_read(void) {
	int *target = calloc(N, sizeof *target);
	OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, target, NO_EVENTS)); // found: host-access
	EXPECT(target[0] == -1);
	if (!bad) OK(clFinish(queue));
	free(target);
}

// The write is enqueued while the read is under way.
static void large_read_then_written_back(void) {
	enum { LARGE = 8 << 20 };
	char *bytes = calloc(LARGE, 1);
	cl_mem large = buffer_of(LARGE, bytes);
	for (char round = 1; round <= 8; round++) {
		OK(clEnqueueFillBuffer(queue, large, &round, 1, 0, LARGE, NO_EVENTS));
		OK(clFinish(queue));
		OK(clEnqueueReadBuffer(queue, large, CL_FALSE, 0, LARGE, bytes, NO_EVENTS));
		OK(clFlush(queue));
		usleep(300 * round);
		OK(clEnqueueWriteBuffer(queue, large, CL_FALSE, 0, LARGE, bytes, NO_EVENTS));
		EXPECT(int_at(large, LARGE / 4 - 1) == round * 0x01010101 && bytes[0] == round);
	}
	OK(clReleaseMemObject(large));
	free(bytes);
}

// There are more transfers than are watched at once.
static void many_transfers(void) {
	for (int i = 0; i < N; i++) data[i] = i;
	for (int i = 0; i < N; i++) OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 4 * i, 4, &data[i], NO_EVENTS));
	for (int i = 0; i < N; i++) OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 4 * i, 4, &data[N - 1 - i], NO_EVENTS));
	OK(clFinish(queue));
	for (int i = 0; i < N; i++) EXPECT(data[i] == N - 1 - i);
	OK(clEnqueueWriteBuffer(queue, buffer, !bad, 0, BYTES, data, NO_EVENTS)); // found: host-access
	data[1] = 0;
}

static void read_then_written_back(void) {
	use_kernel(FILL, buffer);
	OK(run(queue, kernel, N, NULL));
	OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, data, NO_EVENTS));
	OK(clEnqueueFillBuffer(queue, buffer, &bad, 4, 0, BYTES, NO_EVENTS));
	OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, data, NO_EVENTS));
	EXPECT(int_at(buffer, N - 1) == 7 && data[0] == 7);
}

static void host_pointer(void) {
	cl_mem lent = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, data, &status));
	use_kernel(INCREMENT, lent);
	if (!bad) EXPECT(clEnqueueMapBuffer(queue, lent, CL_TRUE, CL_MAP_WRITE, 0, BYTES, NO_EVENTS, NULL) == data);
	data[3] = 40;
	if (!bad) OK(clEnqueueUnmapMemObject(queue, lent, data, NO_EVENTS));
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(N), NULL, NO_EVENTS)); // found: host-access
	OK(clFinish(queue));
	EXPECT(data[3] == 40); // The device has a copy.
	EXPECT(clEnqueueMapBuffer(queue, lent, CL_TRUE, CL_MAP_READ, 0, BYTES, NO_EVENTS, NULL) == data && data[3] == 41);
	OK(clEnqueueUnmapMemObject(queue, lent, data, NO_EVENTS));
	OK(clReleaseMemObject(lent));
}

static void host_pointer_during_a_copy(void) {
	cl_mem lent = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, data, &status));
	OK(clEnqueueCopyBuffer(queue, lent, buffer, 0, 0, BYTES, NO_EVENTS)); // found: host-access
	OK(bad ? clFlush(queue) : clFinish(queue));
	if (bad) usleep(100000);
	data[3] = 40;
	OK(clFinish(queue));
	OK(clReleaseMemObject(lent));
}

static void host_pointer_filled_from_another_buffer(void) {
	cl_mem lent = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, data, &status));
	OK(clEnqueueFillBuffer(queue, buffer, (int[]){9}, 4, 0, BYTES, NO_EVENTS));
	OK(clEnqueueCopyBuffer(queue, lent, buffer, 0, 0, 4, NO_EVENTS));
	OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, data, NO_EVENTS));
	if (!bad) OK(clEnqueueWriteBuffer(queue, lent, CL_TRUE, 0, BYTES, data, NO_EVENTS));
	OK(clEnqueueCopyBuffer(queue, lent, buffer, 0, 0, BYTES, NO_EVENTS)); // found: host-access
	EXPECT(int_at(buffer, 1) == 9);
	OK(clReleaseMemObject(lent));
}

// What the host put there makes no difference if all of it is overwritten.
static void host_pointer_overwritten(void) {
	cl_mem lent = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, data, &status));
	memset(data, 1, BYTES);
	OK(clEnqueueCopyBuffer(queue, buffer, lent, 0, 0, BYTES, NO_EVENTS));
	EXPECT(int_at(lent, 5) == 0);
	memset(data, 2, BYTES);
	use_kernel(FILL, lent);
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(N - bad), NULL, NO_EVENTS)); // found: host-access
	EXPECT(int_at(lent, 5) == 7);
	OK(clReleaseMemObject(lent));
}

static void host_pointer_never_fetched(void) {
	cl_mem lent = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, data, &status)); // found: host-access
	use_kernel(FILL, lent);
	OK(run(queue, kernel, N, NULL));
	OK(bad ? clFinish(queue) : clEnqueueReadBuffer(queue, lent, CL_TRUE, 0, BYTES, data, NO_EVENTS));
	EXPECT(data[0] == (bad ? 0 : 7));
	OK(clReleaseMemObject(lent));
}

static void copied_while_mapped(void) {
	int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, bad ? CL_MAP_WRITE : CL_MAP_READ, 0, 8, NO_EVENTS, NULL);
	OK(clEnqueueCopyBuffer(queue, buffer, buffer, 4, 64, 4, NO_EVENTS)); // found: host-access
	OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
}

static void staged_through_a_mapping(void) {
	cl_mem pinned = MADE(clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, &status));
	int *mapped = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, BYTES, NO_EVENTS, NULL);
	mapped[0] = 3;
	OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, mapped, NO_EVENTS));
	OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, mapped + 1, NO_EVENTS));
	OK(clEnqueueUnmapMemObject(queue, pinned, mapped, NO_EVENTS));
	EXPECT(int_at(pinned, 1) == 3);
	OK(clReleaseMemObject(pinned));
}

static void written_after_unmap(void) {
	int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES, NO_EVENTS, NULL);
	mapped[1] = 5;
	OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS)); // found: host-access
	EXPECT(mapped[1] == -1);
	if (bad) mapped[1] = 6;
	EXPECT(int_at(buffer, 1) == 5);
}

static void written_through_a_reading_map(void) {
	int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, bad ? CL_MAP_READ : CL_MAP_WRITE, 4, 8, NO_EVENTS, NULL);
	mapped[1] = 5;
	OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS)); // found: host-access
	EXPECT(int_at(buffer, 2) == (bad ? 0 : 5));
}

static void *set_and_launch(void *launches) {
	SET(kernel, 1, data[1]);
	if (launches) OK(run(queue, kernel, 1, NULL));
	return NULL;
}

static void two_threads(void) {
	pthread_t thread;
	int own = 2;
	use_kernel("kernel void k(global int *p, int v) { *p = v; }", buffer);
	if (bad) SET(kernel, 1, own);
	EXPECT(pthread_create(&thread, NULL, set_and_launch, bad ? NULL : &own) == 0 && pthread_join(thread, NULL) == 0);
	if (!bad) SET(kernel, 1, own);
	OK(clEnqueueTask(queue, kernel, NO_EVENTS)); // found: argument
}

static void integer_for_a_float(void) {
	float real = 2;
	int whole = 2;
	use_kernel("kernel void k(global float *p, float v) { *p = v; }", buffer);
	OK(clSetKernelArg(kernel, 1, 4, bad ? (void *)&whole : &real)); // found: argument
}

static void restricted(void) {
	use_kernel("kernel void k(global int *restrict to, global const int *restrict from, int shift) {"
		"to[get_global_id(0) + shift] = from[get_global_id(0)]; }", buffer);
	int shift = bad ? 0 : N / 2;
	SET(kernel, 1, buffer);
	SET(kernel, 2, shift);
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(N / 2), NULL, NO_EVENTS)); // found: aliasing
}

static void never_written(void) {
	cl_mem fresh = buffer_of(BYTES, NULL);
	use_kernel(FILL, fresh);
	OK(run(queue, kernel, N - bad, NULL));
	OK(clEnqueueReadBuffer(queue, fresh, CL_TRUE, 0, BYTES, result, NO_EVENTS)); // found: uninitialized
	OK(clReleaseMemObject(fresh));
}

static void never_released(void) {
	cl_event marker;
	OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker)); // found: leak
	if (!bad) OK(clReleaseEvent(marker));
}

static void never_freed(void) {
	void *shared = clSVMAlloc(context, 0, BYTES, 0); // found: leak
	if (!bad) clSVMFree(context, shared);
	if (bad) OK(clRetainContext(context));
}

// A launch that takes all that the device offers is not unportable.
static void sized_by_the_device(void) {
	size_t items, by_kernel, sides[3];
	cl_ulong local_bytes, constant_bytes;
	use_kernel("kernel void k(global int *p, local int *l, constant int *c) {"
		"l[get_local_id(0) + get_local_id(2)] = *c; }", buffer);
	OK(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof items, &items, NULL));
	OK(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL));
	OK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL));
	OK(clGetDeviceInfo(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof constant_bytes, &constant_bytes, NULL));
	OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof by_kernel, &by_kernel, NULL));
	EXPECT(by_kernel == items);
	cl_mem table = MADE(clCreateBuffer(context, CL_MEM_READ_ONLY, constant_bytes, NULL, &status));
	OK(clEnqueueFillBuffer(queue, table, &bad, 4, 0, constant_bytes, NO_EVENTS));
	OK(clSetKernelArg(kernel, 1, local_bytes, NULL));
	SET(kernel, 2, table);
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, NO_EVENTS));
	OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, SIZES(1, 1, sides[2]), SIZES(1, 1, sides[2]), NO_EVENTS));
	OK(clReleaseMemObject(table));
}

#define CASE(name) {#name, name}
static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(two_queues), CASE(polled_event), CASE(barrier), CASE(halves_of_a_buffer), CASE(sub_buffer), CASE(columns),
	CASE(atomics), CASE(user_event), CASE(shared_memory), CASE(source_changed), CASE(source_freed), CASE(target_changed),
	CASE(read_then_written_back), CASE(host_pointer), CASE(written_after_unmap), CASE(written_through_a_reading_map),
	CASE(two_threads), CASE(integer_for_a_float), CASE(restricted), CASE(never_written), CASE(never_released),
	CASE(never_freed), CASE(target_freed_before_the_read), CASE(large_read_then_written_back), CASE(many_transfers),
	CASE(host_pointer_during_a_copy), CASE(host_pointer_filled_from_another_buffer), CASE(copied_while_mapped),
	CASE(staged_through_a_mapping), CASE(host_pointer_overwritten), CASE(host_pointer_never_fetched),
	CASE(sized_by_the_device),
};

int main(int count, char **arguments) {
	bad = count > 2 && strcmp(arguments[2], "bad") == 0;
	start();
	other = MADE(clCreateCommandQueue(context, device, 0, &status));
	loose = MADE(clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &status));
	buffer = buffer_of(BYTES, data);
	int ran = 0;
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		if (strcmp(cases[i].name, arguments[1]) == 0) ran++, cases[i].run();
	}
	EXPECT(ran == 1);
	for (cl_command_queue *each = (cl_command_queue[]){queue, other, loose, NULL}; *each; each++) {
		OK(clFinish(*each));
		OK(clReleaseCommandQueue(*each));
	}
	if (kernel) OK(clReleaseKernel(kernel));
	OK(clReleaseMemObject(buffer));
	OK(clReleaseContext(context));
	return finish();
}
