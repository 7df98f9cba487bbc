package typecheck

// The names that the language has elsewhere: in a later version, or in an optional part that kiln lacks.

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
)

const needsLaterVersion = "; it came with OpenCL C 2.0, so build with -cl-std=CL2.0 or -cl-std=CL3.0"

var pipeNames = []string{
	"pipe", "reserve_id_t", "read_pipe", "write_pipe", "reserve_read_pipe", "reserve_write_pipe", "commit_read_pipe",
	"commit_write_pipe", "is_valid_reserve_id", "get_pipe_num_packets", "get_pipe_max_packets", "CLK_NULL_RESERVE_ID",
}

var enqueueNames = []string{
	"queue_t", "ndrange_t", "clk_event_t", "kernel_enqueue_flags_t", "clk_profiling_info", "enqueue_kernel",
	"enqueue_marker", "get_default_queue", "ndrange_1D", "ndrange_2D", "ndrange_3D", "retain_event", "release_event",
	"create_user_event", "is_valid_event", "set_user_event_status", "capture_event_profiling_info",
	"get_kernel_work_group_size", "get_kernel_preferred_work_group_size_multiple",
	"get_kernel_sub_group_count_for_ndrange", "get_kernel_max_sub_group_size_for_ndrange", "CLK_NULL_QUEUE",
	"CLK_NULL_EVENT", "CLK_ENQUEUE_FLAGS_NO_WAIT", "CLK_ENQUEUE_FLAGS_WAIT_KERNEL", "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP",
}

// whyAbsent returns the end of a message about an unknown name, or "" if the language has no such name anywhere.
func (ec *ExprChecker) whyAbsent(name string) string {
	isLater := func(o builtin.Overload) bool { return o.Since > ec.Version }
	switch {
	case slices.Contains(pipeNames, strings.TrimPrefix(strings.TrimPrefix(name, "work_group_"), "sub_group_")):
		return "; kiln has no pipes, which are an optional part of OpenCL C"
	case slices.Contains(enqueueNames, name):
		return "; kiln has no device-side enqueue, which is an optional part of OpenCL C"
	case ec.Version >= 200:
	case name == "generic", isSpaceFunction(name), types.ForAtomics(name) != nil, isMemoryEnumerator(name),
		slices.ContainsFunc(builtin.Lookup(name), isLater):
		return needsLaterVersion
	}
	return ""
}
