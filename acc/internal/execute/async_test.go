package execute

import (
	"errors"
	"slices"
	"testing"
)

// journal records the order in which work is done.
type journal []int

func (j *journal) note(n int, err error) func() error {
	return func() error {
		*j = append(*j, n)
		return err
	}
}

func TestQueuesKeepTheirOrder(t *testing.T) {
	var done journal
	gate := make(chan error)
	Async(1, nil, false, func() error { return <-gate })
	Async(1, nil, false, done.note(1, nil))
	Async(2, []int{1, 7}, false, done.note(2, nil))
	Async(3, nil, false, done.note(0, nil))
	if err := Wait(3, 9); err != nil || !slices.Equal(done, journal{0}) {
		t.Errorf("a queue by itself: %v, %v", done, err)
	}
	close(gate)
	if err := Wait(2); err != nil || !slices.Equal(done, journal{0, 1, 2}) {
		t.Errorf("a queue that follows another: %v, %v", done, err)
	}
	if err := Wait(); err != nil || len(activities.byNumber) != 0 {
		t.Errorf("%d queues are left: %v", len(activities.byNumber), err)
	}
}

func TestFaultSkipsWhatIsBehindIt(t *testing.T) {
	var done journal
	fault := errors.New("it failed")
	Async(1, nil, false, done.note(1, fault))
	Async(1, nil, false, done.note(2, nil))
	Async(1, nil, true, done.note(3, nil))
	Async(2, []int{1}, false, done.note(4, nil))
	if first, second := Wait(), Wait(); !errors.Is(first, fault) || first.Error() != fault.Error() || second != nil {
		t.Errorf("the fault must come once, and came as %v and %v", first, second)
	}
	Async(2, []int{1}, false, done.note(5, nil))
	if err := Wait(); err != nil || !slices.Equal(done, journal{1, 3, 5}) {
		t.Errorf("%v were done: %v", done, err)
	}
}

func TestDrainDoesNotHideAFaultFromItsWait(t *testing.T) {
	fault := errors.New("it failed")
	Async(1, nil, false, func() error { return fault })
	for i, got := range []error{Drain(), Drain(), Wait(1), Wait(1)} {
		if errors.Is(got, fault) != (i%2 == 0) {
			t.Errorf("call %d gave %v", i, got)
		}
	}
}
