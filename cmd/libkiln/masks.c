//go:build linux && cgo && (amd64 || arm64)

// Keeps signals blocked that Go would unblock.
//
// When a thread first runs Go, the runtime unblocks SIGCHLD, SIGPROF and SIGRTMIN on it, by a system call that cannot
// be intercepted. The thread would then take signals that the host waits for, or run the host's handlers on Go's
// stack. But the same call unblocks glibc's internal SIGSETXID. So the thread first sends itself that signal, which
// arrives before any other can, and whose handler blocks them again.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "host.h"

// glibc's own functions refuse to touch SIGSETXID, so no host has a handler for it.
enum { SIGSETXID = 33, MASK_BYTES = 8 };

struct kernel_action {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

static struct kernel_action glibc_action;

// A fault ends the process if its signal is blocked.
static const uint64_t driver_mask = ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |
	SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGSETXID));

static uint64_t host_mask;

static uint64_t current_mask(void) {
	uint64_t mask;
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, NULL, &mask, MASK_BYTES);
	return mask;
}

static void set_mask(uint64_t mask) { syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, MASK_BYTES); }

void kiln_note_host_mask(void) { host_mask = current_mask(); }

void kiln_unblock_handled(void) { set_mask(driver_mask & (host_mask | ~LOAD(kiln_handled_signals))); }

static void on_signal(int number, siginfo_t *info, void *context) {
	if (info->si_code != SI_QUEUE) return glibc_action.handler(number, info, context);
	memcpy(&((ucontext_t *)context)->uc_sigmask, &driver_mask, MASK_BYTES);
}

// glibc has installed its handler by the time that there is a second thread.
static void install_handler(void) {
	syscall(SYS_rt_sigaction, SIGSETXID, NULL, &glibc_action, MASK_BYTES);
	struct kernel_action action = {on_signal, glibc_action.flags | SA_ONSTACK, glibc_action.restorer, UINT64_MAX};
	if (glibc_action.flags & SA_SIGINFO) syscall(SYS_rt_sigaction, SIGSETXID, &action, NULL, MASK_BYTES);
}

void kiln_keep_signals_blocked(void) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, install_handler);
	set_mask(UINT64_MAX);
	siginfo_t info = {.si_signo = SIGSETXID, .si_code = SI_QUEUE};
	if (glibc_action.flags & SA_SIGINFO) syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGSETXID, &info);
}

// Go changes a thread's mask only in the first call that the thread makes.
void kiln_attach_thread(bool keep_mask) {
	uint64_t mask = current_mask();
	kiln_keep_signals_blocked();
	kilnAttach();
	if (!keep_mask) return;
	if (mask & (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))) STORE(kiln_host_has_faults, true);
	set_mask(mask);
}
