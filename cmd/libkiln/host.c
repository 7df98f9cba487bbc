//go:build linux && cgo && (amd64 || arm64)

// Keeps Go's runtime and the host program out of each other's way: signals, fork and the floating-point mode.
#define _GNU_SOURCE
#include "host.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

// How often, at most, a call looks for signal handlers that the host has installed since.
#define HANDLER_SCAN_NS 100000000

// Go takes these over as it starts, but needs neither. It keeps SIGSEGV and SIGBUS, to turn its own faults into
// panics, and passes on any others; and SIGURG, by which it preempts its own code.
static const int returned_signals[] = {SIGFPE, SIGPIPE};
#define RETURNED_COUNT (sizeof returned_signals / sizeof *returned_signals)

static struct sigaction host_actions[RETURNED_COUNT];
static sigset_t host_mask;
static uint64_t host_float_mode;
static int forked;

// The compiler folds constants, and so must not see a host's flush-to-zero, rounding mode or unmasked exceptions.
#ifdef __x86_64__
#define DEFAULT_FLOAT_MODE 0x1f80
static uint64_t float_mode(void) { return __builtin_ia32_stmxcsr(); }
static void set_float_mode(uint64_t mode) { __builtin_ia32_ldmxcsr((unsigned)mode); }
#else
#define DEFAULT_FLOAT_MODE 0
static uint64_t float_mode(void) {
	uint64_t mode;
	__asm__ volatile("mrs %0, fpcr" : "=r"(mode));
	return mode;
}
static void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

static void note_fork(void) { forked = 1; }

// Go's first thread starts between these two constructors. It and all later ones inherit the mask and mode set here,
// so the host's signals keep going to the host's threads.
__attribute__((constructor(101))) static void before_go_starts(void) {
	for (size_t i = 0; i < RETURNED_COUNT; i++) sigaction(returned_signals[i], NULL, &host_actions[i]);
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &host_mask);
	host_float_mode = float_mode();
	set_float_mode(DEFAULT_FLOAT_MODE);
}

__attribute__((constructor)) static void after_go_starts(void) {
	for (size_t i = 0; i < RETURNED_COUNT; i++) sigaction(returned_signals[i], &host_actions[i], NULL);
	pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
	set_float_mode(host_float_mode);
	pthread_atfork(NULL, NULL, note_fork);
}

// A handler that interrupts Go code must run on the thread's signal stack, since a goroutine's may be nearly full.
// Go sees to that only for the handlers that it finds as it starts.
static void move_handlers_to_signal_stacks(void) {
	static int64_t next_scan;
	struct timespec clock;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
	int64_t now = (int64_t)clock.tv_sec * 1000000000 + clock.tv_nsec;
	if (now < __atomic_load_n(&next_scan, __ATOMIC_RELAXED)) return;
	__atomic_store_n(&next_scan, now + HANDLER_SCAN_NS, __ATOMIC_RELAXED);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) != 0 || action.sa_flags & SA_ONSTACK) continue;
		if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) continue;
		action.sa_flags |= SA_ONSTACK;
		sigaction(number, &action, NULL);
	}
}

uint64_t kiln_enter(void) {
	move_handlers_to_signal_stacks();
	uint64_t saved = float_mode();
	set_float_mode(DEFAULT_FLOAT_MODE);
	return saved;
}

void kiln_leave(uint64_t saved) { set_float_mode(saved); }

int kiln_is_forked(void) {
	if (forked == 1) {
		forked = 2;
		fputs("kiln: OpenCL cannot be used in a process forked after the driver was loaded: "
		      "fork before the first OpenCL call, or start a new program (CL_INVALID_OPERATION)\n", stderr);
	}
	return forked;
}

static __thread int callback_depth;

int kiln_in_callback(void) { return callback_depth; }

void kiln_call_back(kiln_word function, kiln_word a, kiln_word b, kiln_word c, kiln_word d) {
	callback_depth++;
	((void (*)(kiln_word, kiln_word, kiln_word, kiln_word))function)(a, b, c, d);
	callback_depth--;
}

void kiln_tell(kiln_word function, const char *text, kiln_word user_data) {
	kiln_call_back(function, (kiln_word)text, 0, 0, user_data);
}

int kiln_print(int to_error, const void *text, size_t size) {
	FILE *stream = to_error ? stderr : stdout;
	return fwrite(text, 1, size, stream) == size && fflush(stream) == 0 ? 0 : errno;
}
