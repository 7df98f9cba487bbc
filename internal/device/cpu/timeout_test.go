package cpu

import (
	"testing"
	"testing/synctest"
	"time"
)

// dawdler makes each pass of the compiler take an hour of a test's own clock.
type dawdler struct{}

func (dawdler) Write(text []byte) (int, error) {
	time.Sleep(time.Hour)
	return len(text), nil
}

func TestATimeoutLeavesOutCompiling(t *testing.T) {
	text := "kernel void k(global uint *data) { while (data[0] < 9) data[0] += data[1]; }"
	withKernel(t, text, func(t *testing.T, e *executable) {
		synctest.Test(t, func(t *testing.T) {
			e.device.passes.Dump = dawdler{}
			l, start := over(1, buffer([]uint32{0, 1})), time.Now()
			l.Timeout = time.Second
			e.expectFaults(t, l, 0)
			if time.Since(start) < time.Hour {
				t.Error("compiling took no time")
			}
		})
	})
}
