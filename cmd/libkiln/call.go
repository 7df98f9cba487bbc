//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/cmd/libkiln/internal/cuda"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/workbench/hosted"
)

// call is one call of the API, while it lasts.
type call struct {
	name    string
	context *context // whose callback hears of a refusal: that of the first argument which has one
	isCUDA  bool
}

// refusal ends a call with an error code. It travels as a panic, so that a function reads as its list of checks.
type refusal struct {
	status cl.Status
	reason string
	loud   bool // the fault is not in the call, so standard error hears of it whatever KILN_LOG says

	isReported bool // as a finding
}

// refuse ends the current call. The reason names the argument and says what is wrong with it.
func refuse(status cl.Status, format string, args ...any) {
	panic(refusal{status: status, reason: fmt.Sprintf(format, args...)})
}

func refuseLoudly(status cl.Status, format string, args ...any) {
	panic(refusal{status: status, reason: fmt.Sprintf(format, args...), loud: true})
}

// answer runs the body of a function that returns a status. No panic gets past it.
func answer(name string, body func(*call)) (status int32) {
	c := &call{name: name}
	reserveStack(false)
	debug.SetPanicOnFault(true)
	defer func() {
		if cause := recover(); cause != nil {
			status = int32(c.fail(cause))
		}
	}()
	body(c)
	return 0
}

// create runs the body of a function that returns a handle or pointer, and gives its status through statusOut.
func create[T ~uintptr](name string, statusOut address, body func(*call) T) (result T) {
	status := answer(name, func(c *call) {
		store(statusOut, int32(0)) // so that a bad pointer is refused before anything is made
		result = body(c)
	})
	if status != 0 {
		defer func() { _ = recover() }() // statusOut may be what was wrong
		store(statusOut, status)
	}
	return result
}

// reserveStack grows the goroutine's stack, without touching it. A signal handler that the host has only just
// installed runs on that stack until calls.c finds it.
//
//go:noinline
func reserveStack(never bool) {
	if never {
		var room [100 << 10]byte
		touch(room[0], *index(&room))
	}
}

//go:noinline
func index(room *[100 << 10]byte) *byte { return &room[1] }

// refused has the functions and statuses that have been recorded.
var refused sync.Map

func (c *call) fail(cause any) cl.Status {
	r, deliberate := cause.(refusal)
	if !deliberate {
		err := queue.PanicError(cause)
		if errors.Is(err, queue.ErrBadAddress) {
			r = refusal{status: cl.INVALID_VALUE, reason: "a pointer among the arguments is wrong: " + err.Error()}
		} else {
			r = refusal{status: cl.OUT_OF_HOST_MEMORY, reason: err.Error(), loud: true}
		}
	}
	var name any = r.status
	if r.isReported {
		return r.status
	} else if c.isCUDA {
		r.status = cuda.ErrorFor(r.status)
		name = cudaErrorName(c.name, r.status)
	}
	message := fmt.Sprintf("%s: %s (%s)", c.name, r.reason, name)
	c.context.report(message, r.loud)
	if _, seen := refused.LoadOrStore(fmt.Sprint(c.name, r.status), nil); !seen {
		first, _, _ := strings.Cut(r.reason, "\n")
		record(hosted.Entry{Refusal: fmt.Sprintf("%s: %s (%s)", c.name, first, name)})
	}
	return r.status
}

// remark logs something legal that is probably a mistake.
func (c *call) remark(format string, args ...any) {
	c.context.report(c.name+": "+fmt.Sprintf(format, args...), false)
}

// kilnAbsent answers for the functions of the optional features that kiln does not claim.
//
//export kilnAbsent
func kilnAbsent(name address, first handle) int32 {
	return answer(text(name), func(c *call) {
		c.context = handles.slot(first).context
		refuse(cl.INVALID_OPERATION, "this belongs to an optional feature that the device does not have")
	})
}

// properties reads a list of names and values that ends with a zero name, and returns it whole. An unknown or
// repeated name is refused with status.
func properties(list address, status cl.Status, known map[uint64]*uint64) []uint64 {
	if list == 0 {
		return nil
	}
	var whole []uint64
	for ; load[uint64](list) != 0; list += 16 {
		name, value := load[uint64](list), load[uint64](list+8)
		to, isKnown := known[name]
		if !isKnown {
			refuse(status, "properties has the unknown name %#x", name)
		}
		if to == nil {
			refuse(status, "properties has the name %#x twice", name)
		}
		*to, known[name] = value, nil
		whole = append(whole, name, value)
	}
	return append(whole, 0)
}

// checkCallback makes sure that user data comes with a function to take it.
func checkCallback(function, userData address) {
	if function == 0 && userData != 0 {
		refuse(cl.INVALID_VALUE, "user_data is given, but pfn_notify is NULL")
	}
}

// need refuses a null pointer.
func need(name string, a address) {
	if a == 0 {
		refuse(cl.INVALID_VALUE, "%s is NULL", name)
	}
}

// counted returns a list of handles that may be empty, if its pointer and its count agree on that.
func counted(name string, list address, count uint32, status cl.Status) []handle {
	if list == 0 && count != 0 {
		refuse(status, "%s is NULL, but its length is given as %d", name, count)
	}
	if list != 0 && count == 0 {
		refuse(status, "%s is not NULL, but its length is given as 0", name)
	}
	return array[handle](list, uint64(count))
}

// required is counted for a list that may not be empty.
func required(name string, list address, count uint32) []handle {
	need(name, list)
	return counted(name, list, count, cl.INVALID_VALUE)
}

// storeList gives a list to a caller who has room for some of it, or only asks how long it is.
func storeList[T any](list []T, room uint32, out, countOut address) {
	if out != 0 && room == 0 {
		refuse(cl.INVALID_VALUE, "there is a list to fill, but num_entries is 0")
	}
	if out != 0 {
		copy(array[T](out, min(uint64(room), uint64(len(list)))), list)
	}
	store(countOut, uint32(len(list)))
}
