//go:build !unix && !windows

package jit

func mapPages(int) ([]byte, error) { return nil, ErrUnsupported }

func unmapPages([]byte) error { return ErrUnsupported }

func makeExecutable([]byte) error { return ErrUnsupported }

func makeGuard([]byte) error { return ErrUnsupported }
