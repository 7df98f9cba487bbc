//go:build !race && !asan && !msan

package jit

const isSanitized = false
