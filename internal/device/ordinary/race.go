//go:build race

package ordinary

import "runtime"

// DetectsRaces says that the program was built with the race detector.
const DetectsRaces = true

// unseen calls f, and hides from the race detector the order that f gives to goroutines.
func unseen(f func()) {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	f()
}
