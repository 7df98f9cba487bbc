//go:build !linux

package threadpool

import (
	"sync/atomic"
	"time"
)

// With no futex to sleep on, a helper leaves as soon as it has stopped watching.

func sleep(*atomic.Uint32, uint32, time.Duration) {}

func wake(*atomic.Uint32) {}

func yield() {}
