// For the tests of what the driver does to its host's process.
#include "harness.h"

#include <dirent.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct process {
	struct sigaction actions[NSIG];
	sigset_t mask;
	struct rlimit files;
};

static inline struct process process_now(void) {
	struct process p = {0};
	for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &p.actions[number]);
	pthread_sigmask(SIG_BLOCK, NULL, &p.mask);
	getrlimit(RLIMIT_NOFILE, &p.files);
	return p;
}

// A host that has chosen kiln may have lost the faults that it did not handle.
static inline void expect_unchanged(const struct process *before, int has_chosen) {
	struct process after = process_now();
	for (int number = 1; number < NSIG; number++) {
		const struct sigaction *old = &before->actions[number], *new = &after.actions[number];
		int same = sigismember(&before->mask, number) == sigismember(&after.mask, number);
		if (!has_chosen || old->sa_handler != SIG_DFL || (number != SIGSEGV && number != SIGBUS))
			same &= old->sa_handler == new->sa_handler && old->sa_flags == new->sa_flags;
		if (!same) printf("signal %d has changed\n", number);
		EXPECT(same);
	}
	EXPECT(before->files.rlim_cur == after.files.rlim_cur);
}

static inline int thread_count(void) {
	int count = 0;
	DIR *tasks = opendir("/proc/self/task");
	for (struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
	closedir(tasks);
	return count;
}

static inline void set_limit(int resource, rlim_t value) {
	struct rlimit limit;
	getrlimit(resource, &limit);
	limit.rlim_cur = value;
	EXPECT(setrlimit(resource, &limit) == 0);
}

static inline void launches(int count) {
	cl_kernel kernel = kernel_of("kernel void k(global int *p) { p[get_global_id(0)]++; }");
	cl_mem buffer = buffer_of(1024, (int[256]){0});
	SET(kernel, 0, buffer);
	for (int i = 0; i < count; i++) {
		if (run(queue, kernel, 256, NULL) || (i % 2 ? clFinish(queue) : clFlush(queue))) break;
	}
	EXPECT(int_at(buffer, 255) == count);
}

// Runs a test in a child process, so that it can be the first to create a context.
#define IN_CHILD(call) do { \
	fflush(stdout); \
	pid_t child = fork(); \
	if (child == 0) { \
		failures = 0; \
		call; \
		exit(failures != 0); \
	} \
	int ending = -1; \
	waitpid(child, &ending, 0); \
	if (ending) printf("the child ended with %#x\n", ending); \
	expect_at(ending == 0, #call, __LINE__); \
} while (0)
