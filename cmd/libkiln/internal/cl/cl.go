// Package cl has the numbers of the OpenCL API that the driver needs, under the specification's names less "CL_".
// With them, the driver builds where no OpenCL headers are installed.
package cl

// Contexts and queues.
const (
	QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0
	QUEUE_PROFILING_ENABLE              = 1 << 1
	QUEUE_ON_DEVICE                     = 1 << 2
	QUEUE_ON_DEVICE_DEFAULT             = 1 << 3
	CONTEXT_REFERENCE_COUNT             = 0x1080
	CONTEXT_DEVICES                     = 0x1081
	CONTEXT_PROPERTIES                  = 0x1082
	CONTEXT_NUM_DEVICES                 = 0x1083
	CONTEXT_PLATFORM                    = 0x1084
	CONTEXT_INTEROP_USER_SYNC           = 0x1085
	QUEUE_CONTEXT                       = 0x1090
	QUEUE_DEVICE                        = 0x1091
	QUEUE_REFERENCE_COUNT               = 0x1092
	QUEUE_PROPERTIES                    = 0x1093
	QUEUE_SIZE                          = 0x1094
	QUEUE_DEVICE_DEFAULT                = 0x1095
	QUEUE_PROPERTIES_ARRAY              = 0x1098
)

// Memory objects and samplers.
const (
	MEM_READ_WRITE                       = 1 << 0
	MEM_WRITE_ONLY                       = 1 << 1
	MEM_READ_ONLY                        = 1 << 2
	MEM_USE_HOST_PTR                     = 1 << 3
	MEM_ALLOC_HOST_PTR                   = 1 << 4
	MEM_COPY_HOST_PTR                    = 1 << 5
	MEM_HOST_WRITE_ONLY                  = 1 << 7
	MEM_HOST_READ_ONLY                   = 1 << 8
	MEM_HOST_NO_ACCESS                   = 1 << 9
	MEM_KERNEL_READ_AND_WRITE            = 1 << 12
	MIGRATE_MEM_OBJECT_HOST              = 1 << 0
	MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED = 1 << 1
	DEPTH                                = 0x10BD
	ABGR                                 = 0x10C3
	UNORM_INT24                          = 0x10DF
	UNORM_INT_101010_2                   = 0x10E0
	MEM_OBJECT_BUFFER                    = 0x10F0
	MEM_OBJECT_IMAGE2D                   = 0x10F1
	MEM_OBJECT_IMAGE3D                   = 0x10F2
	MEM_OBJECT_IMAGE2D_ARRAY             = 0x10F3
	MEM_OBJECT_IMAGE1D                   = 0x10F4
	MEM_OBJECT_IMAGE1D_ARRAY             = 0x10F5
	MEM_OBJECT_IMAGE1D_BUFFER            = 0x10F6
	MEM_TYPE                             = 0x1100
	MEM_FLAGS                            = 0x1101
	MEM_SIZE                             = 0x1102
	MEM_HOST_PTR                         = 0x1103
	MEM_MAP_COUNT                        = 0x1104
	MEM_REFERENCE_COUNT                  = 0x1105
	MEM_CONTEXT                          = 0x1106
	MEM_ASSOCIATED_MEMOBJECT             = 0x1107
	MEM_OFFSET                           = 0x1108
	MEM_USES_SVM_POINTER                 = 0x1109
	MEM_PROPERTIES                       = 0x110A
	IMAGE_FORMAT                         = 0x1110
	IMAGE_ELEMENT_SIZE                   = 0x1111
	IMAGE_ROW_PITCH                      = 0x1112
	IMAGE_SLICE_PITCH                    = 0x1113
	IMAGE_WIDTH                          = 0x1114
	IMAGE_HEIGHT                         = 0x1115
	IMAGE_DEPTH                          = 0x1116
	IMAGE_ARRAY_SIZE                     = 0x1117
	IMAGE_BUFFER                         = 0x1118
	IMAGE_NUM_MIP_LEVELS                 = 0x1119
	IMAGE_NUM_SAMPLES                    = 0x111A
	ADDRESS_NONE                         = 0x1130
	ADDRESS_CLAMP                        = 0x1132
	ADDRESS_MIRRORED_REPEAT              = 0x1134
	FILTER_NEAREST                       = 0x1140
	FILTER_LINEAR                        = 0x1141
	SAMPLER_REFERENCE_COUNT              = 0x1150
	SAMPLER_CONTEXT                      = 0x1151
	SAMPLER_NORMALIZED_COORDS            = 0x1152
	SAMPLER_ADDRESSING_MODE              = 0x1153
	SAMPLER_FILTER_MODE                  = 0x1154
	SAMPLER_PROPERTIES                   = 0x1158
	MAP_READ                             = 1 << 0
	MAP_WRITE                            = 1 << 1
	MAP_WRITE_INVALIDATE_REGION          = 1 << 2
	BUFFER_CREATE_TYPE_REGION            = 0x1220
)

// Programs and kernels.
const (
	PROGRAM_REFERENCE_COUNT                   = 0x1160
	PROGRAM_CONTEXT                           = 0x1161
	PROGRAM_NUM_DEVICES                       = 0x1162
	PROGRAM_DEVICES                           = 0x1163
	PROGRAM_SOURCE                            = 0x1164
	PROGRAM_BINARY_SIZES                      = 0x1165
	PROGRAM_BINARIES                          = 0x1166
	PROGRAM_NUM_KERNELS                       = 0x1167
	PROGRAM_KERNEL_NAMES                      = 0x1168
	PROGRAM_IL                                = 0x1169
	PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT        = 0x116A
	PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT        = 0x116B
	PROGRAM_BUILD_STATUS                      = 0x1181
	PROGRAM_BUILD_OPTIONS                     = 0x1182
	PROGRAM_BUILD_LOG                         = 0x1183
	PROGRAM_BINARY_TYPE                       = 0x1184
	PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE  = 0x1185
	PROGRAM_BINARY_TYPE_NONE                  = 0x0
	PROGRAM_BINARY_TYPE_COMPILED_OBJECT       = 0x1
	PROGRAM_BINARY_TYPE_LIBRARY               = 0x2
	PROGRAM_BINARY_TYPE_EXECUTABLE            = 0x4
	BUILD_SUCCESS                             = 0
	BUILD_NONE                                = -1
	BUILD_ERROR                               = -2
	BUILD_IN_PROGRESS                         = -3
	KERNEL_FUNCTION_NAME                      = 0x1190
	KERNEL_NUM_ARGS                           = 0x1191
	KERNEL_REFERENCE_COUNT                    = 0x1192
	KERNEL_CONTEXT                            = 0x1193
	KERNEL_PROGRAM                            = 0x1194
	KERNEL_ATTRIBUTES                         = 0x1195
	KERNEL_ARG_ADDRESS_QUALIFIER              = 0x1196
	KERNEL_ARG_ACCESS_QUALIFIER               = 0x1197
	KERNEL_ARG_TYPE_NAME                      = 0x1198
	KERNEL_ARG_TYPE_QUALIFIER                 = 0x1199
	KERNEL_ARG_NAME                           = 0x119A
	KERNEL_ARG_ADDRESS_GLOBAL                 = 0x119B
	KERNEL_ARG_ADDRESS_LOCAL                  = 0x119C
	KERNEL_ARG_ADDRESS_CONSTANT               = 0x119D
	KERNEL_ARG_ADDRESS_PRIVATE                = 0x119E
	KERNEL_ARG_ACCESS_READ_ONLY               = 0x11A0
	KERNEL_ARG_ACCESS_WRITE_ONLY              = 0x11A1
	KERNEL_ARG_ACCESS_READ_WRITE              = 0x11A2
	KERNEL_ARG_ACCESS_NONE                    = 0x11A3
	KERNEL_ARG_TYPE_CONST                     = 1 << 0
	KERNEL_ARG_TYPE_RESTRICT                  = 1 << 1
	KERNEL_ARG_TYPE_VOLATILE                  = 1 << 2
	KERNEL_WORK_GROUP_SIZE                    = 0x11B0
	KERNEL_COMPILE_WORK_GROUP_SIZE            = 0x11B1
	KERNEL_LOCAL_MEM_SIZE                     = 0x11B2
	KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x11B3
	KERNEL_PRIVATE_MEM_SIZE                   = 0x11B4
	KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT     = 0x11B8
	KERNEL_MAX_NUM_SUB_GROUPS                 = 0x11B9
	KERNEL_COMPILE_NUM_SUB_GROUPS             = 0x11BA
	KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE     = 0x2033
	KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE        = 0x2034
	KERNEL_SPILL_MEM_SIZE_INTEL               = 0x4109
	KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL       = 0x410A
)

// Events.
const (
	EVENT_COMMAND_QUEUE            = 0x11D0
	EVENT_COMMAND_TYPE             = 0x11D1
	EVENT_REFERENCE_COUNT          = 0x11D2
	EVENT_COMMAND_EXECUTION_STATUS = 0x11D3
	EVENT_CONTEXT                  = 0x11D4
	COMMAND_NDRANGE_KERNEL         = 0x11F0
	COMMAND_TASK                   = 0x11F1
	COMMAND_READ_BUFFER            = 0x11F3
	COMMAND_WRITE_BUFFER           = 0x11F4
	COMMAND_COPY_BUFFER            = 0x11F5
	COMMAND_READ_IMAGE             = 0x11F6
	COMMAND_WRITE_IMAGE            = 0x11F7
	COMMAND_COPY_IMAGE             = 0x11F8
	COMMAND_COPY_IMAGE_TO_BUFFER   = 0x11F9
	COMMAND_COPY_BUFFER_TO_IMAGE   = 0x11FA
	COMMAND_MAP_BUFFER             = 0x11FB
	COMMAND_MAP_IMAGE              = 0x11FC
	COMMAND_UNMAP_MEM_OBJECT       = 0x11FD
	COMMAND_MARKER                 = 0x11FE
	COMMAND_READ_BUFFER_RECT       = 0x1201
	COMMAND_WRITE_BUFFER_RECT      = 0x1202
	COMMAND_COPY_BUFFER_RECT       = 0x1203
	COMMAND_USER                   = 0x1204
	COMMAND_BARRIER                = 0x1205
	COMMAND_MIGRATE_MEM_OBJECTS    = 0x1206
	COMMAND_FILL_BUFFER            = 0x1207
	COMMAND_FILL_IMAGE             = 0x1208
	COMPLETE                       = 0x0
	SUBMITTED                      = 0x2
	PROFILING_COMMAND_QUEUED       = 0x1280
	PROFILING_COMMAND_SUBMIT       = 0x1281
	PROFILING_COMMAND_START        = 0x1282
	PROFILING_COMMAND_END          = 0x1283
	PROFILING_COMMAND_COMPLETE     = 0x1284
)

// The commands of cl_intel_global_variable_access.
const (
	COMMAND_READ_GLOBAL_VARIABLE_INTEL  = 0x418E
	COMMAND_WRITE_GLOBAL_VARIABLE_INTEL = 0x418F
)
