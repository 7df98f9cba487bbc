package threadpool

import (
	"sync"
	"testing"
	"time"
)

func TestErrandsRunAmongJobs(t *testing.T) {
	var errands sync.WaitGroup
	for round := range 300 {
		errands.Add(2)
		Go(errands.Done)
		Go(errands.Done)
		if round%3 == 0 {
			errands.Wait()
		}
		meet(t, 2)
	}
	errands.Wait()
}

func TestAnErrandDoesNotWaitForAJob(t *testing.T) {
	for range 100 {
		joined, done := make(chan struct{}), make(chan struct{})
		Run(2, func(index int) {
			if index == 0 {
				<-joined
				Go(func() { close(done) })
			} else {
				close(joined)
			}
			<-done
		})
	}
}

func TestABlockedErrandHoldsUpNothing(t *testing.T) {
	begun, release := make(chan struct{}), make(chan struct{})
	Go(func() {
		close(begun)
		<-release
	})
	<-begun
	time.Sleep(2 * errandTime)
	meet(t, 2)
	Go(func() { close(release) })
	<-release
}
