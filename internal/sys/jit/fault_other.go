//go:build !linux || !(amd64 || arm64)

package jit

func installHandler() {}
