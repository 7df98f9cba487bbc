package cl

// Shared virtual memory.
const (
	MEM_SVM_FINE_GRAIN_BUFFER              = 1 << 10
	MEM_SVM_ATOMICS                        = 1 << 11
	KERNEL_EXEC_INFO_SVM_PTRS              = 0x11B6
	KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM = 0x11B7
	COMMAND_SVM_FREE                       = 0x1209
	COMMAND_SVM_MEMCPY                     = 0x120A
	COMMAND_SVM_MEMFILL                    = 0x120B
	COMMAND_SVM_MAP                        = 0x120C
	COMMAND_SVM_UNMAP                      = 0x120D
	COMMAND_SVM_MIGRATE_MEM                = 0x120E
)

// Unified shared memory.
const (
	MEM_ALLOC_WRITE_COMBINED_INTEL                = 1 << 0
	MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL      = 1 << 1
	MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL        = 1 << 2
	MEM_ALLOC_FLAGS_INTEL                         = 0x4195
	MEM_TYPE_UNKNOWN_INTEL                        = 0x4196
	MEM_TYPE_HOST_INTEL                           = 0x4197
	MEM_TYPE_DEVICE_INTEL                         = 0x4198
	MEM_TYPE_SHARED_INTEL                         = 0x4199
	MEM_ALLOC_TYPE_INTEL                          = 0x419A
	MEM_ALLOC_BASE_PTR_INTEL                      = 0x419B
	MEM_ALLOC_SIZE_INTEL                          = 0x419C
	MEM_ALLOC_DEVICE_INTEL                        = 0x419D
	KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL   = 0x4200
	KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL = 0x4201
	KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL = 0x4202
	KERNEL_EXEC_INFO_USM_PTRS_INTEL               = 0x4203
	COMMAND_MEMFILL_INTEL                         = 0x4204
	COMMAND_MEMCPY_INTEL                          = 0x4205
	COMMAND_MIGRATEMEM_INTEL                      = 0x4206
	COMMAND_MEMADVISE_INTEL                       = 0x4207
)
