// Checks that the driver leaves its host's signals and floating-point mode as they were, and refuses a forked child.
#include "harness.h"

#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

static sigjmp_buf escape;
static volatile sig_atomic_t alarms;

static void on_fault(int number) { siglongjmp(escape, number); }

static void on_alarm(int number) {
	volatile char deep[8000]; // more than a new goroutine's whole stack
	for (size_t i = 0; i < sizeof deep; i++) deep[i] = 0xff;
	alarms++;
}

static void launches(int count) {
	cl_kernel kernel = kernel_of("kernel void k(global int *p) { p[get_global_id(0)]++; }");
	cl_mem buffer = buffer_of(1024, (int[256]){0});
	SET(kernel, 0, buffer);
	for (int i = 0; i < count; i++) {
		if (run(queue, kernel, 256, NULL) || (i % 2 ? clFinish(queue) : clFlush(queue))) break;
	}
	EXPECT(int_at(buffer, 255) == count);
}

static void signals(void) {
	int untouched[] = {SIGINT, SIGTERM, SIGQUIT, SIGABRT, SIGCHLD, SIGPIPE, SIGFPE, SIGUSR1, SIGPROF};
	struct sigaction before[NSIG], after;
	sigset_t mask;
	signal(SIGSEGV, on_fault);
	signal(SIGFPE, on_fault);
	for (size_t i = 0; i < sizeof untouched / sizeof *untouched; i++) sigaction(untouched[i], NULL, &before[i]);
	start();
	launches(1);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	for (size_t i = 0; i < sizeof untouched / sizeof *untouched; i++) {
		sigaction(untouched[i], NULL, &after);
		EXPECT(after.sa_handler == before[i].sa_handler && !sigismember(&mask, untouched[i]));
	}

	int caught = sigsetjmp(escape, 1);
	if (!caught) *(volatile int *)(long)caught = 1;
	EXPECT(caught == SIGSEGV);

	// A signal that the host has blocked must wait for it, not go to one of the driver's threads and end the process.
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	kill(getpid(), SIGUSR1);
	usleep(10000);
	EXPECT(sigwait(&mask, &caught) == 0 && caught == SIGUSR1);

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	while (alarms < 500 && !failures) launches(200);
	setitimer(ITIMER_REAL, &(struct itimerval){{0}}, NULL);
}

static void floating_point_mode(void) {
	fesetround(FE_DOWNWARD);
	cl_kernel kernel = kernel_of("kernel void k(global int *p, float three) { p[0] = as_int(1.0f / 3.0f); p[1] = as_int(1.0f / three); }");
	cl_mem out = buffer_of(8, NULL);
	SET(kernel, 0, out);
	SET(kernel, 1, (float){3});
	OK(run(queue, kernel, 1, NULL));
	EXPECT(int_at(out, 0) == 0x3eaaaaab && int_at(out, 1) == 0x3eaaaaab);
	volatile float one = 1, three = 3;
	EXPECT(one / three == 0x1.555554p-2f);
	fesetround(FE_TONEAREST);
}

static void forking(void) {
	pid_t child = fork();
	if (child == 0) {
		int refused = clFinish(queue) == CL_INVALID_OPERATION;
		refused &= !clCreateBuffer(context, 0, 4, NULL, &status) && status == CL_INVALID_OPERATION;
		exit(!refused);
	}
	int ending = -1;
	EXPECT(waitpid(child, &ending, 0) == child && ending == 0);
	launches(2);
}

int main(void) {
	signals();
	floating_point_mode();
	forking();
	return finish();
}
