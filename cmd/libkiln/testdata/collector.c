// Lists the devices and then runs kernels, on threads that Boehm's collector keeps stopping by a signal.
#include "process.h"

#define GC_THREADS
#include <gc.h>

static int done;

static void *collect(void *unused) {
	while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) {
		for (int i = 0; i < 100; i++) EXPECT(GC_MALLOC(1000) != NULL);
		GC_gcollect();
	}
	return NULL;
}

static void *launch(void *unused) {
	for (int i = 0; i < 5; i++) launches(100);
	return NULL;
}

// The collector cannot finish unless the thread that waits in the driver takes its signal.
static void *collect_and_complete(void *event) {
	for (int i = 0; i < 10; i++) GC_gcollect();
	OK(clSetUserEventStatus(event, CL_COMPLETE));
	return NULL;
}

// Nor can it unless the driver's thread does, once a callback has registered that.
static void register_and_wait(cl_event gate, cl_int state, void *registered) {
	struct GC_stack_base stack;
	GC_get_stack_base(&stack);
	EXPECT(GC_register_my_thread(&stack) == GC_SUCCESS);
	OK(clSetUserEventStatus(registered, CL_COMPLETE));
	while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) usleep(1000);
	GC_unregister_my_thread();
}

int main(void) {
	GC_INIT();
	GC_allow_register_threads();
	pthread_t collector, launcher, completer;
	pthread_create(&collector, NULL, collect, NULL);
	find_device();
	struct process before = process_now();
	start();
	pthread_create(&launcher, NULL, launch, NULL);
	launch(NULL);
	cl_event gate = MADE(clCreateUserEvent(context, &status));
	pthread_create(&completer, NULL, collect_and_complete, gate);
	OK(clWaitForEvents(1, &gate));
	cl_event registered = MADE(clCreateUserEvent(context, &status));
	OK(clSetEventCallback(gate, CL_COMPLETE, register_and_wait, registered));
	OK(clWaitForEvents(1, &registered));
	GC_gcollect();
	__atomic_store_n(&done, 1, __ATOMIC_RELAXED);
	for (pthread_t *each = (pthread_t[]){collector, launcher, completer, 0}; *each; each++) pthread_join(*each, NULL);
	expect_unchanged(&before, 1);
	return finish();
}
