//go:build linux && cgo && (amd64 || arm64)

// Calls from the host to Go and back.
//
// Go code runs on small stacks of its own. A signal handler that interrupted it would overflow one, and a collector
// that stops threads by a signal (Boehm's, Mono's) would take one for the thread's. A handler that has SA_ONSTACK is
// safe, so while the host has no other kind its threads run Go themselves, which is fastest. From then on they never
// do: each relays its calls to a partner thread, and waits in C.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "host.h"

// Looking at every handler takes microseconds, so after each look this many times as long passes without one.
#define SCAN_PAUSE_FACTOR 200
#define LONGEST_SCAN_PAUSE_NS 20000000

bool kiln_host_has_faults;
uint64_t kiln_handled_signals;

static __thread struct {
	bool is_adopted, is_attached, is_in_go;
	int callback_depth;
	const struct kiln_caller *caller;
} thread;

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

void kiln_adopt_thread(void) {
	thread.is_adopted = thread.is_attached = true;
	set_float_mode(DEFAULT_FLOAT_MODE);
}

static bool is_relaying(void) { return LOAD(kiln_handled_signals) != 0; }

static void scan_handlers(void) {
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) != 0) continue;
		switch (number) {
		case SIGSEGV:
		case SIGBUS:
			if (action.sa_handler != kiln_fault_handler || !kiln_fault_handler) STORE(kiln_host_has_faults, true);
			break;
		case SIGILL: // Go's code raises none of these, so their handlers do not interrupt it.
		case SIGTRAP:
		case SIGABRT:
		case SIGFPE:
		case SIGSYS:
			break;
		default:
			if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_flags & SA_ONSTACK) break;
			__atomic_fetch_or(&kiln_handled_signals, SIGNAL_BIT(number), __ATOMIC_RELAXED);
		}
	}
}

int64_t kiln_now(void) {
	struct timespec clock;
	clock_gettime(CLOCK_MONOTONIC, &clock);
	return (int64_t)clock.tv_sec * 1000000000 + clock.tv_nsec;
}

// Follows the handlers that the host installs as it runs.
static void scan_handlers_if_due(void) {
	static int64_t next_scan;
	int64_t start = kiln_now();
	if (start < LOAD(next_scan) && (thread.is_attached || is_relaying())) return;
	scan_handlers();
	int64_t pause = (kiln_now() - start) * SCAN_PAUSE_FACTOR;
	STORE(next_scan, start + (pause < LONGEST_SCAN_PAUSE_NS ? pause : LONGEST_SCAN_PAUSE_NS));
}

typedef kiln_word word;
typedef word any_function(word, word, word, word, word, word, word, word, word, word, word, word, word, word);

void kiln_run(struct kiln_call *call) {
	if (!call->is_callback && !thread.is_attached) {
		kiln_attach_thread(true);
		thread.is_attached = true;
	}
	bool was_in_go = thread.is_in_go;
	int depth = thread.callback_depth;
	const struct kiln_caller *caller = thread.caller;
	uint64_t mode = float_mode();
	thread.caller = call->caller;
	thread.is_in_go = !call->is_callback;
	thread.callback_depth = call->callback_depth;
	set_float_mode(DEFAULT_FLOAT_MODE);
	// On both architectures a function ignores the arguments after its own.
	word *a = call->arguments;
	call->result = ((any_function *)call->function)(
		a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
	set_float_mode(mode);
	thread.caller = caller;
	thread.callback_depth = depth;
	thread.is_in_go = was_in_go;
}

int32_t kiln_call_go(struct kiln_call *call) {
	call->callback_depth = thread.callback_depth;
	scan_handlers_if_due();
	// A thread that is in Go already has come here from a signal handler, such as one that calls exit.
	if (thread.is_adopted || !(is_relaying() || thread.is_in_go)) {
		kiln_run(call);
		return 0;
	}
	int error = kiln_relay(call);
	if (error) fprintf(stderr, "kiln: cannot start a thread: %s (CL_OUT_OF_HOST_MEMORY)\n", strerror(error));
	return error ? CL_OUT_OF_HOST_MEMORY : 0;
}

void kiln_call_back(kiln_word function, kiln_word a, kiln_word b, kiln_word c, kiln_word d) {
	struct kiln_call call = {function, {a, b, c, d}, .is_callback = true, .callback_depth = thread.callback_depth + 1};
	// A callback may register its thread with a collector, so that must not be one that goes on to run Go either.
	if (!thread.is_adopted || !is_relaying() || kiln_relay(&call) != 0) kiln_run(&call);
}

bool kiln_in_callback(void) { return thread.callback_depth > 0; }

const struct kiln_caller *kiln_current_caller(void) { return thread.caller; }
