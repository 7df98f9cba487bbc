// Chooses kiln, and checks that the driver leaves its host's signals and floating-point mode as they were.
#include "process.h"

#include <fenv.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/time.h>

static sigjmp_buf escape;
static volatile sig_atomic_t alarms;
static char *main_frame;

static void on_fault(int number) { siglongjmp(escape, number); }

static void handlers_stay(void) {
	for (int *number = (int[]){SIGSEGV, SIGFPE, SIGURG, SIGPIPE, SIGCHLD, 0}; *number; number++) signal(*number, on_fault);
	set_limit(RLIMIT_NOFILE, 256);
	struct process before = process_now();
	start();
	launches(20);
	expect_unchanged(&before, 1);

	int caught = sigsetjmp(escape, 1);
	if (!caught) *(volatile int *)(long)caught = 1;
	EXPECT(caught == SIGSEGV);

	// A bad pointer is still refused, and does not come to the host's handler.
	void *bad = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	EXPECT(clEnqueueReadBuffer(queue, buffer_of(4, NULL), CL_TRUE, 0, 4, bad, NO_EVENTS) == CL_INVALID_VALUE);
	EXPECT(clSetKernelArg(kernel_of("kernel void k(int n) {}"), 0, 4, bad) == CL_INVALID_VALUE);
	EXPECT(!clCreateProgramWithSource(context, 1, (const char **)&bad, NULL, &status) && status == CL_INVALID_VALUE);
}

static void a_kernel_survives_protected_memory(void) {
	unsetenv("KILN_EXEC_JOURNAL"); // or "kiln exec" would count the failure
	start();
	void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4096, page, &status));
	cl_kernel kernel = kernel_of("kernel void k(global int *p) { p[get_global_id(0)] = 1; }");
	SET(kernel, 0, buffer);
	OK(run(queue, kernel, 1024, NULL));
	EXPECT(clFinish(queue) == CL_OUT_OF_RESOURCES);
	launches(2);
}

static void the_hosts_own_fault_is_fatal(void) {
	pid_t child = fork();
	if (child == 0) {
		set_limit(RLIMIT_CORE, 0);
		start();
		launches(1);
		*(volatile int *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
	}
	int ending = 0;
	EXPECT(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending) && WTERMSIG(ending) == SIGSEGV);
}

// A signal that the host has blocked must wait for it, and not go to one of the driver's threads.
static void blocked_signals_wait(void) {
	int numbers[] = {SIGUSR1, SIGCHLD, SIGPROF, SIGURG, SIGRTMIN}, caught;
	sigset_t mask;
	sigemptyset(&mask);
	for (int i = 0; i < 5; i++) sigaddset(&mask, numbers[i]);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	for (int i = 0; i < 5; i++) kill(getpid(), numbers[i]);
	struct process before = process_now();
	start();
	launches(200);
	expect_unchanged(&before, 1);
	for (int i = 0; i < 5; i++) EXPECT(sigtimedwait(&mask, NULL, &(struct timespec){0}) > 0);
	kill(getpid(), SIGRTMIN);
	usleep(10000);
	EXPECT(sigwait(&mask, &caught) == 0 && caught == SIGRTMIN);
	EXPECT(setgid(getgid()) == 0); // glibc has every thread do this, by the signal that the driver borrows
}

static void on_alarm(int number) {
	volatile char deep[8000]; // more than a new goroutine's whole stack
	for (size_t i = 0; i < sizeof deep; i++) deep[i] = 0xff;
	if (main_frame && (size_t)(main_frame - deep) > 1 << 20) _exit(2);
	alarms++;
}

static void alarms_during_launches(void) {
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	while (alarms < 500 && !failures) launches(200);
	setitimer(ITIMER_REAL, &(struct itimerval){{0}}, NULL);
}

// Collectors that stop threads by a signal count on this.
static void handlers_run_on_the_threads_own_stack(void) {
	main_frame = __builtin_frame_address(0);
	signal(SIGALRM, on_alarm);
	start();
	alarms_during_launches();
}

static void a_handler_may_come_later(void) {
	start();
	launches(2);
	signal(SIGALRM, on_alarm);
	struct process before = process_now();
	alarms_during_launches();
	expect_unchanged(&before, 1);
}

static void release_and_exit(int number) { _exit(clReleaseContext(context) != CL_SUCCESS); }

static void a_handler_interrupts_an_endless_kernel(int flags) {
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = release_and_exit, .sa_flags = flags}, NULL);
	start();
	cl_kernel kernel = kernel_of("kernel void k(volatile global int *p) { while (!*p) {} }");
	cl_mem zero = buffer_of(4, &(int){0});
	SET(kernel, 0, zero);
	OK(run(queue, kernel, 1, NULL));
	ualarm(50000, 0);
	clFinish(queue);
	exit(1);
}

static void floating_point_mode(void) {
	fesetround(FE_DOWNWARD);
	start();
	cl_kernel kernel = kernel_of("kernel void k(global float *p, float three) { p[0] = 1.0f / 3.0f; p[1] = 1 / three; }");
	cl_mem out = buffer_of(8, NULL);
	SET(kernel, 0, out);
	SET(kernel, 1, (float){3});
	OK(run(queue, kernel, 1, NULL));
	EXPECT(int_at(out, 0) == 0x3eaaaaab && int_at(out, 1) == 0x3eaaaaab);
	volatile float one = 1, three = 3;
	EXPECT(one / three == 0x1.555554p-2f);
}

static void refused_after_fork(void) {
	EXPECT(clFinish(queue) == CL_INVALID_OPERATION);
	EXPECT(!clCreateBuffer(context, 0, 4, NULL, &status) && status == CL_INVALID_OPERATION);
	EXPECT(!clCreateContext(NULL, 1, &device, NULL, NULL, &status) && status == CL_INVALID_OPERATION);
	OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
}

static void *call_once(void *unused) { return (void *)(long)clFinish(queue); }

static void threads_leave_nothing_behind(void) {
	for (int i = 0; i < 200; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, call_once, NULL);
		pthread_join(thread, NULL);
	}
	while (thread_count() > 100 + sysconf(_SC_NPROCESSORS_ONLN)) usleep(1000); // a failure is a hang
}

int main(void) {
	if (getenv("WITH_HANDLER")) signal(SIGUSR2, ignore);
	IN_CHILD(handlers_stay());
	IN_CHILD(a_kernel_survives_protected_memory());
	the_hosts_own_fault_is_fatal();
	IN_CHILD(blocked_signals_wait());
	IN_CHILD(handlers_run_on_the_threads_own_stack());
	IN_CHILD(a_handler_may_come_later());
	IN_CHILD(a_handler_interrupts_an_endless_kernel(0));
	IN_CHILD(a_handler_interrupts_an_endless_kernel(SA_ONSTACK));
	IN_CHILD(floating_point_mode());
	start();
	IN_CHILD(refused_after_fork());
	launches(2);
	threads_leave_nothing_behind();
	return finish();
}
