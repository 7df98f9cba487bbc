// Orders commands, and relies on enqueue being asynchronous. A failure here is often a hang.
#include "harness.h"

#include <sys/mman.h>

static const char append_digit[] = "kernel void k(global int *p, int digit) { *p = *p * 10 + digit; }";

static void out_of_order(void) {
	cl_command_queue loose = MADE(clCreateCommandQueue(context, device,
		CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, &status));
	cl_kernel kernel = kernel_of(append_digit);
	cl_mem number = buffer_of(4, &(int){0});
	cl_event gate = MADE(clCreateUserEvent(context, &status)), held, free;
	SET(kernel, 0, number);
	SET(kernel, 1, (int){2});
	OK(clEnqueueTask(loose, kernel, 1, &gate, &held));
	SET(kernel, 1, (int){1});
	OK(run(loose, kernel, 1, &free));
	OK(clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
	SET(kernel, 1, (int){3});
	OK(run(loose, kernel, 1, NULL));
	OK(clWaitForEvents(1, &free));
	EXPECT(state_of(held) == CL_QUEUED && state_of(gate) == CL_SUBMITTED);
	OK(clSetUserEventStatus(gate, CL_COMPLETE));
	OK(clFinish(loose));
	EXPECT(int_at(number, 0) == 123);

	cl_ulong times[5] = {0};
	for (int i = 1; i < 5; i++) {
		OK(clGetEventProfilingInfo(held, CL_PROFILING_COMMAND_QUEUED + i - 1, sizeof *times, &times[i], NULL));
		EXPECT(times[i] > 0 && times[i] >= times[i - 1]);
	}
}

static void a_failed_user_event_spreads_only_by_wait_lists(void) {
	cl_kernel kernel = kernel_of(append_digit);
	cl_mem number = buffer_of(4, &(int){0});
	cl_event gate = MADE(clCreateUserEvent(context, &status)), held;
	SET(kernel, 0, number);
	SET(kernel, 1, (int){7});
	OK(clEnqueueTask(queue, kernel, 1, &gate, &held));
	OK(clEnqueueTask(queue, kernel, NO_EVENTS));
	OK(clSetUserEventStatus(gate, -5));
	EXPECT(clWaitForEvents(1, &held) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
	EXPECT(state_of(gate) == -5 && state_of(held) < 0 && int_at(number, 0) == 7);
}

static void a_failed_command_fails_the_next_blocking_call(void) {
	cl_kernel kernel = kernel_of(append_digit);
	SET(kernel, 1, (int){7});
	for (int way = 0; way < 5; way++) {
		cl_mem number = buffer_of(4, &(int){0});
		cl_event gate = MADE(clCreateUserEvent(context, &status)), skipped;
		int value = -1, *doomed = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		SET(kernel, 0, number);
		OK(clEnqueueReadBuffer(queue, number, CL_FALSE, 0, 4, doomed, 1, &gate, NULL));
		OK(run(queue, kernel, 1, &skipped));
		mprotect(doomed, 4096, PROT_NONE);
		OK(clSetUserEventStatus(gate, CL_COMPLETE));
		if (way == 0) status = clFinish(queue);
		if (way == 1) status = clWaitForEvents(1, &skipped);
		if (way == 2) status = clEnqueueReadBuffer(queue, number, CL_TRUE, 0, 4, &value, NO_EVENTS);
		if (way == 3) status = clEnqueueWriteBuffer(queue, number, CL_TRUE, 0, 4, &value, NO_EVENTS);
		if (way == 4) EXPECT(!clEnqueueMapBuffer(queue, number, CL_TRUE, CL_MAP_READ, 0, 4, NO_EVENTS, &status));
		EXPECT(status == (way == 1 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_OUT_OF_RESOURCES));
		EXPECT(state_of(skipped) == CL_OUT_OF_RESOURCES && value == -1);
		OK(run(queue, kernel, 1, NULL));
		EXPECT(int_at(number, 0) == 7);
	}
}

static void CL_CALLBACK complete(cl_event event, cl_int state, void *next) {
	OK(clSetUserEventStatus(next, CL_COMPLETE));
}

static void CL_CALLBACK complete_and_wait(cl_event event, cl_int state, void *chain) {
	OK(clSetUserEventStatus(((cl_event *)chain)[1], CL_COMPLETE));
	OK(clWaitForEvents(1, (cl_event *)chain + 2));
	OK(clSetUserEventStatus(((cl_event *)chain)[3], CL_COMPLETE));
}

// The first callback waits for an event that only the second one ends.
static void callbacks_may_call_the_driver(void) {
	static cl_event chain[4];
	for (int i = 0; i < 4; i++) chain[i] = MADE(clCreateUserEvent(context, &status));
	OK(clSetEventCallback(chain[0], CL_COMPLETE, complete_and_wait, chain));
	OK(clSetEventCallback(chain[1], CL_COMPLETE, complete, chain[2]));
	OK(clSetUserEventStatus(chain[0], CL_COMPLETE));
	OK(clWaitForEvents(1, &chain[3]));
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int calls[3];

static void CL_CALLBACK note(cl_event event, cl_int state, void *wanted) {
	EXPECT(state == (long)wanted && state_of(event) <= state);
	pthread_mutex_lock(&lock);
	__atomic_fetch_add(&calls[state], 1, __ATOMIC_SEQ_CST);
	pthread_mutex_unlock(&lock);
}

static void callbacks_may_need_the_callers_lock(void) {
	cl_event event;
	pthread_mutex_lock(&lock);
	OK(run(queue, kernel_of("kernel void k() {}"), 1, &event));
	for (long state = CL_SUBMITTED; state >= CL_COMPLETE; state--) OK(clSetEventCallback(event, state, note,
		(void *)state));
	OK(clReleaseEvent(event));
	OK(clFinish(queue));
	pthread_mutex_unlock(&lock);
	while (!__atomic_load_n(&calls[CL_COMPLETE], __ATOMIC_SEQ_CST)) usleep(100);
	EXPECT(calls[CL_SUBMITTED] == 1 && calls[CL_RUNNING] == 1 && calls[CL_COMPLETE] == 1);
}

static void kernels_run_beside_the_host_and_each_other(void) {
	static volatile int flags[3];
	cl_mem shared = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof flags, (void *)flags, &status));
	cl_kernel waiter = kernel_of("kernel void k(volatile global int *f) { atomic_xchg(f, 1);"
		"while (!atomic_or(f + 1, 0) || !atomic_or(f + 2, 0)) {} }");
	cl_kernel releaser = kernel_of("kernel void k(volatile global int *f) { atomic_xchg(f + 2, 1); }");
	SET(waiter, 0, shared);
	SET(releaser, 0, shared);
	OK(run(queue, waiter, 1, NULL));
	while (!flags[0]) usleep(100); // with no flush
	flags[1] = 1;
	OK(run(MADE(clCreateCommandQueue(context, device, 0, &status)), releaser, 1, NULL));
	OK(clFinish(queue));
	EXPECT(flags[2] == 1);
}

enum { THREADS = 8, ROUNDS = 200 };
static cl_program shared_program;
static cl_mem total;

static void *add_ones(void *own_queue) {
	cl_command_queue on = own_queue ? clCreateCommandQueue(context, device, 0, NULL) : queue;
	for (int i = 0; i < ROUNDS; i++) {
		cl_kernel kernel = clCreateKernel(shared_program, "k", NULL);
		cl_event event;
		SET(kernel, 0, total);
		OK(run(on, kernel, 4, &event));
		OK(clReleaseKernel(kernel));
		if (i % 3 == 0) OK(clWaitForEvents(1, &event));
		OK(clReleaseEvent(event));
	}
	OK(clFinish(on));
	return NULL;
}

static void threads(void) {
	pthread_t all[THREADS];
	shared_program = program_of("kernel void k(global int *total) { atomic_inc(total); }");
	OK(clBuildProgram(shared_program, 0, NULL, NULL, NULL, NULL));
	total = buffer_of(4, &(int){0});
	for (long i = 0; i < THREADS; i++) pthread_create(&all[i], NULL, add_ones, (void *)(i % 2));
	for (int i = 0; i < THREADS; i++) pthread_join(all[i], NULL);
	EXPECT(int_at(total, 0) == THREADS * ROUNDS * 4);
}

int main(void) {
	start();
	out_of_order();
	a_failed_user_event_spreads_only_by_wait_lists();
	a_failed_command_fails_the_next_blocking_call();
	callbacks_may_call_the_driver();
	callbacks_may_need_the_callers_lock();
	kernels_run_beside_the_host_and_each_other();
	threads();
	return finish();
}
