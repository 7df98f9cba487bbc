package execute

import (
	"errors"
	"slices"
	"testing"
)

func TestQueuesKeepTheirOrder(t *testing.T) {
	var order []int
	gate, failure := make(chan struct{}), errors.New("the second failed")
	note := func(n int, err error) func() error {
		return func() error {
			order = append(order, n)
			return err
		}
	}
	Async(1, nil, func() error {
		<-gate
		return note(1, nil)()
	})
	Async(1, nil, note(2, failure))
	Async(2, []int{1, 7}, note(3, nil))
	Async(3, nil, note(0, nil))
	if err := Wait(3, 9); err != nil || !slices.Equal(order, []int{0}) {
		t.Errorf("a queue by itself: %v, %v", order, err)
	}
	close(gate)
	if err := Wait(2); err != nil || !slices.Equal(order, []int{0, 1, 2, 3}) {
		t.Errorf("a queue that follows another: %v, %v", order, err)
	}
	if first, second := Wait(), Wait(); !errors.Is(first, failure) || second != nil || activities.count.Load() != 0 {
		t.Errorf("the error must come once, and came as %v and %v", first, second)
	}
}

func TestDrainLeavesOtherGoroutinesTheirErrors(t *testing.T) {
	failure, other := errors.New("it failed"), make(chan error)
	Async(1, nil, func() error { return failure })
	go func() { other <- Drain() }()
	if theirs, own := <-other, Drain(); theirs != nil || !errors.Is(own, failure) || activities.count.Load() != 0 {
		t.Errorf("another goroutine got %v, and the one that queued the work %v", theirs, own)
	}
}
