//go:build !race

package ordinary

// DetectsRaces says that the program was built with the race detector.
const DetectsRaces = false

func unseen(f func()) { f() }
