package cl

import "strconv"

// Status is what a function of the API returns.
type Status int32

// The statuses.
const (
	SUCCESS                                   Status = 0
	DEVICE_NOT_FOUND                          Status = -1
	MEM_OBJECT_ALLOCATION_FAILURE             Status = -4
	OUT_OF_RESOURCES                          Status = -5
	OUT_OF_HOST_MEMORY                        Status = -6
	PROFILING_INFO_NOT_AVAILABLE              Status = -7
	MEM_COPY_OVERLAP                          Status = -8
	IMAGE_FORMAT_MISMATCH                     Status = -9
	IMAGE_FORMAT_NOT_SUPPORTED                Status = -10
	BUILD_PROGRAM_FAILURE                     Status = -11
	MISALIGNED_SUB_BUFFER_OFFSET              Status = -13
	EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST Status = -14
	COMPILE_PROGRAM_FAILURE                   Status = -15
	LINK_PROGRAM_FAILURE                      Status = -17
	KERNEL_ARG_INFO_NOT_AVAILABLE             Status = -19
	INVALID_VALUE                             Status = -30
	INVALID_DEVICE_TYPE                       Status = -31
	INVALID_PLATFORM                          Status = -32
	INVALID_DEVICE                            Status = -33
	INVALID_CONTEXT                           Status = -34
	INVALID_QUEUE_PROPERTIES                  Status = -35
	INVALID_COMMAND_QUEUE                     Status = -36
	INVALID_HOST_PTR                          Status = -37
	INVALID_MEM_OBJECT                        Status = -38
	INVALID_IMAGE_FORMAT_DESCRIPTOR           Status = -39
	INVALID_IMAGE_SIZE                        Status = -40
	INVALID_SAMPLER                           Status = -41
	INVALID_BINARY                            Status = -42
	INVALID_BUILD_OPTIONS                     Status = -43
	INVALID_PROGRAM                           Status = -44
	INVALID_PROGRAM_EXECUTABLE                Status = -45
	INVALID_KERNEL_NAME                       Status = -46
	INVALID_KERNEL                            Status = -48
	INVALID_ARG_INDEX                         Status = -49
	INVALID_ARG_VALUE                         Status = -50
	INVALID_ARG_SIZE                          Status = -51
	INVALID_KERNEL_ARGS                       Status = -52
	INVALID_WORK_DIMENSION                    Status = -53
	INVALID_WORK_GROUP_SIZE                   Status = -54
	INVALID_WORK_ITEM_SIZE                    Status = -55
	INVALID_GLOBAL_OFFSET                     Status = -56
	INVALID_EVENT_WAIT_LIST                   Status = -57
	INVALID_EVENT                             Status = -58
	INVALID_OPERATION                         Status = -59
	INVALID_BUFFER_SIZE                       Status = -61
	INVALID_GLOBAL_WORK_SIZE                  Status = -63
	INVALID_PROPERTY                          Status = -64
	INVALID_IMAGE_DESCRIPTOR                  Status = -65
	INVALID_COMPILER_OPTIONS                  Status = -66
	INVALID_LINKER_OPTIONS                    Status = -67
	INVALID_SPEC_ID                           Status = -71
)

var statusNames = [...]string{
	-SUCCESS:                                   "SUCCESS",
	-DEVICE_NOT_FOUND:                          "DEVICE_NOT_FOUND",
	-MEM_OBJECT_ALLOCATION_FAILURE:             "MEM_OBJECT_ALLOCATION_FAILURE",
	-OUT_OF_RESOURCES:                          "OUT_OF_RESOURCES",
	-OUT_OF_HOST_MEMORY:                        "OUT_OF_HOST_MEMORY",
	-PROFILING_INFO_NOT_AVAILABLE:              "PROFILING_INFO_NOT_AVAILABLE",
	-MEM_COPY_OVERLAP:                          "MEM_COPY_OVERLAP",
	-IMAGE_FORMAT_MISMATCH:                     "IMAGE_FORMAT_MISMATCH",
	-IMAGE_FORMAT_NOT_SUPPORTED:                "IMAGE_FORMAT_NOT_SUPPORTED",
	-BUILD_PROGRAM_FAILURE:                     "BUILD_PROGRAM_FAILURE",
	-MISALIGNED_SUB_BUFFER_OFFSET:              "MISALIGNED_SUB_BUFFER_OFFSET",
	-EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	-COMPILE_PROGRAM_FAILURE:                   "COMPILE_PROGRAM_FAILURE",
	-LINK_PROGRAM_FAILURE:                      "LINK_PROGRAM_FAILURE",
	-KERNEL_ARG_INFO_NOT_AVAILABLE:             "KERNEL_ARG_INFO_NOT_AVAILABLE",
	-INVALID_VALUE:                             "INVALID_VALUE",
	-INVALID_DEVICE_TYPE:                       "INVALID_DEVICE_TYPE",
	-INVALID_PLATFORM:                          "INVALID_PLATFORM",
	-INVALID_DEVICE:                            "INVALID_DEVICE",
	-INVALID_CONTEXT:                           "INVALID_CONTEXT",
	-INVALID_QUEUE_PROPERTIES:                  "INVALID_QUEUE_PROPERTIES",
	-INVALID_COMMAND_QUEUE:                     "INVALID_COMMAND_QUEUE",
	-INVALID_HOST_PTR:                          "INVALID_HOST_PTR",
	-INVALID_MEM_OBJECT:                        "INVALID_MEM_OBJECT",
	-INVALID_IMAGE_FORMAT_DESCRIPTOR:           "INVALID_IMAGE_FORMAT_DESCRIPTOR",
	-INVALID_IMAGE_SIZE:                        "INVALID_IMAGE_SIZE",
	-INVALID_SAMPLER:                           "INVALID_SAMPLER",
	-INVALID_BINARY:                            "INVALID_BINARY",
	-INVALID_BUILD_OPTIONS:                     "INVALID_BUILD_OPTIONS",
	-INVALID_PROGRAM:                           "INVALID_PROGRAM",
	-INVALID_PROGRAM_EXECUTABLE:                "INVALID_PROGRAM_EXECUTABLE",
	-INVALID_KERNEL_NAME:                       "INVALID_KERNEL_NAME",
	-INVALID_KERNEL:                            "INVALID_KERNEL",
	-INVALID_ARG_INDEX:                         "INVALID_ARG_INDEX",
	-INVALID_ARG_VALUE:                         "INVALID_ARG_VALUE",
	-INVALID_ARG_SIZE:                          "INVALID_ARG_SIZE",
	-INVALID_KERNEL_ARGS:                       "INVALID_KERNEL_ARGS",
	-INVALID_WORK_DIMENSION:                    "INVALID_WORK_DIMENSION",
	-INVALID_WORK_GROUP_SIZE:                   "INVALID_WORK_GROUP_SIZE",
	-INVALID_WORK_ITEM_SIZE:                    "INVALID_WORK_ITEM_SIZE",
	-INVALID_GLOBAL_OFFSET:                     "INVALID_GLOBAL_OFFSET",
	-INVALID_EVENT_WAIT_LIST:                   "INVALID_EVENT_WAIT_LIST",
	-INVALID_EVENT:                             "INVALID_EVENT",
	-INVALID_OPERATION:                         "INVALID_OPERATION",
	-INVALID_BUFFER_SIZE:                       "INVALID_BUFFER_SIZE",
	-INVALID_GLOBAL_WORK_SIZE:                  "INVALID_GLOBAL_WORK_SIZE",
	-INVALID_PROPERTY:                          "INVALID_PROPERTY",
	-INVALID_IMAGE_DESCRIPTOR:                  "INVALID_IMAGE_DESCRIPTOR",
	-INVALID_COMPILER_OPTIONS:                  "INVALID_COMPILER_OPTIONS",
	-INVALID_LINKER_OPTIONS:                    "INVALID_LINKER_OPTIONS",
	-INVALID_SPEC_ID:                           "INVALID_SPEC_ID",
}

// Error makes a Status the error of a failed event. It spells the status as C does.
func (s Status) Error() string {
	if s <= 0 && s > -Status(len(statusNames)) && statusNames[-s] != "" {
		return "CL_" + statusNames[-s]
	}
	return strconv.Itoa(int(s))
}
