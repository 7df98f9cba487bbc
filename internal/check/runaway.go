package check

// A read outside its object gives zero and the launch runs on, so `while (p[i] != 7) i++` would never end. Each site
// has a weight that says how much its faults suggest such a loop, and each work-item adds up those that it meets.

import "errors"

// FaultBudget is the sum of weights at which a work-item stops its launch.
const FaultBudget = 1 << 26

// The values of ir.Site.Weight, by the loops around the site. Outside any loop that may be endless, it is zero.
const (
	// WeightCounted is for a loop whose counter reaches its bound unless it wraps or has no step, but perhaps only
	// after 2^64 iterations.
	WeightCounted = 1
	// WeightUncounted is for a loop with no such counter.
	WeightUncounted = FaultBudget >> 24
	// WeightSteering is for a read that decides whether a loop with no counter at all goes on. It is also for a loop
	// with barriers and no such counter, where a work-item's every iteration waits for one of each of the others.
	WeightSteering = FaultBudget >> 20
)

// ErrTooManyFaults is the error of a launch that was stopped because a work-item reached FaultBudget.
var ErrTooManyFaults = errors.New("the launch was stopped after a million faults or more in a loop that seems endless")
