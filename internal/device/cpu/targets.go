package cpu

import "github.com/kiln/kiln/internal/backend"

// target is an instruction set that this machine runs. Each architecture's file lists its own, the best last, so that
// a program carries only its own back end.
type target struct {
	name string
	open func() backend.Target
}

// ISAs names the instruction sets that this machine runs, the best last.
func ISAs() []string {
	var names []string
	for _, t := range targets() {
		names = append(names, t.name)
	}
	return names
}
