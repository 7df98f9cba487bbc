//go:build race || asan || msan

package jit

// isSanitized says that Go code calls the runtime at each access, which it cannot do inside a system call.
const isSanitized = true
