//go:build linux && cgo && (amd64 || arm64)

// Passes calls between two threads that take turns. One runs only the host's code, and the other only Go's.
//
// A thread that waits for its call to return makes the calls that come back meanwhile. So the host's callbacks run on
// the thread that made the call, as they do without a relay.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"

// About what it costs to sleep and be woken.
#define SPIN_NS 20000

enum message { CALL, RETURN, CLOSE };
enum { ASLEEP = 2 }; // a bit of a channel's turn: the side whose turn it is not has to be woken

// Side 0 has made the channel, and side 1 is the thread that it started for it.
struct end {
	struct channel *channel;
	uint32_t side;
	int core; // where its thread last sent from
};

struct channel {
	uint32_t turn;
	enum message message;
	struct kiln_call call; // a copy, since a signal handler may jump out of the caller's frame
	struct end ends[2];
};

// A thread's end. It is null while the thread waits, so a signal handler that calls the driver gets a new channel.
static pthread_key_t own_end;

static void send(struct end *end, enum message message) {
	uint32_t *turn = &end->channel->turn;
	end->channel->message = message;
	STORE(end->core, sched_getcpu());
	if (__atomic_exchange_n(turn, !end->side, __ATOMIC_RELEASE) & ASLEEP) syscall(SYS_futex, turn, FUTEX_WAKE_PRIVATE, 1);
}

static enum message receive(struct end *end) {
	uint32_t *turn = &end->channel->turn, seen;
	// Spinning would only delay a thread that needs this core.
	bool shares_core = LOAD(end->channel->ends[!end->side].core) == sched_getcpu();
	int64_t spin_until = shares_core ? 0 : kiln_now() + SPIN_NS;
	while (((seen = __atomic_load_n(turn, __ATOMIC_ACQUIRE)) & 1) != end->side) {
		if (kiln_now() < spin_until) continue;
		if (__atomic_compare_exchange_n(turn, &seen, seen | ASLEEP, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			syscall(SYS_futex, turn, FUTEX_WAIT_PRIVATE, seen | ASLEEP, NULL);
	}
	return end->channel->message;
}

static void close_end(void *end) {
	if (end && ((struct end *)end)->side == 0) send(end, CLOSE);
}

static void make_key(void) { pthread_key_create(&own_end, close_end); }

static void keep_end(struct end *end) {
	close_end(pthread_getspecific(own_end));
	pthread_setspecific(own_end, end);
}

// Makes calls until another kind of message comes.
static void serve(struct end *end) {
	while (receive(end) == CALL) {
		struct kiln_call call = end->channel->call;
		keep_end(end);
		kiln_run(&call);
		pthread_setspecific(own_end, NULL);
		end->channel->call.result = call.result;
		send(end, RETURN);
	}
}

static void *partner(void *argument) {
	struct channel *channel = argument;
	receive(&channel->ends[1]); // the first message is a call
	if (channel->call.is_callback) {
		kiln_unblock_handled(); // a callback may register this thread with a collector, which stops it by a signal
	} else {
		kiln_attach_thread(false);
		kiln_adopt_thread();
	}
	serve(&channel->ends[1]);
	free(channel);
	return NULL;
}

int kiln_relay(struct kiln_call *call) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, make_key);
	struct end *end = pthread_getspecific(own_end);
	if (!end) {
		struct channel *channel = malloc(sizeof *channel);
		if (!channel) return ENOMEM;
		*channel = (struct channel){.ends = {{channel, 0}, {channel, 1}}};
		int error = kiln_start_thread(partner, channel);
		if (error) {
			free(channel);
			return error;
		}
		end = &channel->ends[0];
	}
	pthread_setspecific(own_end, NULL);
	end->channel->call = *call;
	send(end, CALL);
	serve(end);
	call->result = end->channel->call.result;
	keep_end(end);
	return 0;
}
