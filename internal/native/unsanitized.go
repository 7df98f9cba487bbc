//go:build !race && !asan && !msan

package native

const isSanitized = false
