//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"errors"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/runtime/queue"
)

type event struct {
	object
	*queue.Event
	queue       *commandQueue // nil for a user event
	commandType uint32
}

func (*event) kind() kind { return kind{"an event", cl.INVALID_EVENT} }

// executionStatus counts down as states count up, and is negative for a failure.
func executionStatus(state queue.State, err error) int32 {
	if err == nil {
		return int32(queue.Ended) - int32(state)
	}
	status := cl.OUT_OF_RESOURCES
	if errors.Is(err, queue.ErrDependency) {
		status = cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
	} else {
		errors.As(err, &status) // a user event has the status that it was given
	}
	return int32(status)
}

//export kilnCreateUserEvent
func kilnCreateUserEvent(in handle, statusOut address) handle {
	return create("clCreateUserEvent", statusOut, func(c *call) handle {
		x := find[*context](c, "context", in)
		e := x.scheduler.NewUserEvent()
		if x.auditor != nil {
			x.auditor.AddUserEvent(e)
		}
		return publish(&event{Event: e, commandType: cl.COMMAND_USER}, x)
	})
}

//export kilnSetUserEventStatus
func kilnSetUserEventStatus(h handle, status int32) int32 {
	return answer("clSetUserEventStatus", func(c *call) {
		e := find[*event](c, "event", h)
		var failure error
		switch {
		case e.queue != nil:
			refuse(cl.INVALID_EVENT, "event is a command's, not a user event")
		case status > 0:
			refuse(cl.INVALID_VALUE, "execution_status is %d, but must be CL_COMPLETE or negative", status)
		case status < 0:
			failure = cl.Status(status)
		}
		if a := e.context.auditor; a != nil {
			a.SetUserEvent(e.Event)
		}
		if !e.End(failure) {
			refuse(cl.INVALID_OPERATION, "event has had its status set already")
		}
	})
}

//export kilnRetainEvent
func kilnRetainEvent(h handle) int32 { return retain[*event]("clRetainEvent", "event", h) }

//export kilnReleaseEvent
func kilnReleaseEvent(h handle) int32 { return release[*event]("clReleaseEvent", "event", h) }

//export kilnWaitForEvents
func kilnWaitForEvents(count uint32, list address) int32 {
	return answer("clWaitForEvents", func(c *call) {
		failed := -1
		for i, e := range findEvents(c, "event_list", required("event_list", list, count), cl.INVALID_EVENT) {
			if c.context.wait(e) != nil && failed < 0 {
				failed = i
			}
		}
		if failed >= 0 {
			refuse(cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "event_list[%d] failed", failed)
		}
	})
}

//export kilnSetEventCallback
func kilnSetEventCallback(h handle, status int32, notify, userData address) int32 {
	return answer("clSetEventCallback", func(c *call) {
		e := find[*event](c, "event", h)
		need("pfn_notify", notify)
		if status < cl.COMPLETE || status > cl.SUBMITTED {
			refuse(cl.INVALID_VALUE, "command_exec_callback_type is %d, but must be CL_SUBMITTED, CL_RUNNING or CL_COMPLETE",
				status)
		}
		state := queue.Ended - queue.State(status)
		e.count(0, 1)
		e.Notify(state, func(err error) {
			e.context.observe(e.Event, state)
			callBack(notify, address(h), address(executionStatus(state, err)), userData)
			e.count(0, -1)
		})
	})
}

//export kilnGetEventInfo
func kilnGetEventInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetEventInfo", func(c *call) {
		e, q := find[*event](c, "event", h), query{name, room, value, sizeOut}
		if name == cl.EVENT_COMMAND_EXECUTION_STATUS {
			q.give(executionStatus(e.context.poll(e.Event)))
			return
		}
		var owner handle
		if e.queue != nil {
			owner = e.queue.handle
		}
		q.from(info{
			cl.EVENT_COMMAND_QUEUE:   owner,
			cl.EVENT_CONTEXT:         e.context.handle,
			cl.EVENT_COMMAND_TYPE:    e.commandType,
			cl.EVENT_REFERENCE_COUNT: e.referenceCount(),
		})
	})
}

//export kilnGetEventProfilingInfo
func kilnGetEventProfilingInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetEventProfilingInfo", func(c *call) {
		e := find[*event](c, "event", h)
		switch state, err := e.context.poll(e.Event); {
		case e.queue == nil:
			refuse(cl.PROFILING_INFO_NOT_AVAILABLE, "event is a user event")
		case e.queue.features&cl.QUEUE_PROFILING_ENABLE == 0:
			refuse(cl.PROFILING_INFO_NOT_AVAILABLE, "event's queue was made without CL_QUEUE_PROFILING_ENABLE")
		case state != queue.Ended || err != nil:
			refuse(cl.PROFILING_INFO_NOT_AVAILABLE, "event is not complete")
		}
		query{name, room, value, sizeOut}.from(info{
			cl.PROFILING_COMMAND_QUEUED:   int64(e.Time(queue.Queued)),
			cl.PROFILING_COMMAND_SUBMIT:   int64(e.Time(queue.Ready)),
			cl.PROFILING_COMMAND_START:    int64(e.Time(queue.Running)),
			cl.PROFILING_COMMAND_END:      int64(e.Time(queue.Ended)),
			cl.PROFILING_COMMAND_COMPLETE: int64(e.Time(queue.Ended)),
		})
	})
}
