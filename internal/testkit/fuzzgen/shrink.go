package fuzzgen

import "slices"

// Shrink makes the program as small as it can while it still fails the test, or until the test says to stop.
func (p *Program) Shrink(test func(*Case) (fails, stop bool)) {
	s := shrinker{Program: p, test: test, progress: true}
	for s.progress {
		s.progress = false
		s.launches()
		s.text(p.body)
		s.text(p.top)
	}
}

type shrinker struct {
	*Program
	test              func(*Case) (fails, stop bool)
	progress, stopped bool
}

// try keeps a change to *field only if the program still fails.
func try[T any](s *shrinker, field *T, changed T) bool {
	if s.stopped {
		return false
	}
	old, fails := *field, false
	*field = changed
	if fails, s.stopped = s.test(s.Case()); fails {
		s.progress = true
		return true
	}
	*field = old
	return false
}

// text goes from the last part to the first, so that uses go before their declarations are tried.
func (s *shrinker) text(n *node) {
	for i := 0; i < len(n.simpler); i++ {
		if simpler := n.simpler[i]; simpler.String() != n.String() && try(s, n, *simpler) {
			i = -1
		}
	}
	for _, part := range slices.Backward(n.parts) {
		if child, ok := part.(*node); ok {
			s.text(child)
		}
	}
}

func (s *shrinker) launches() {
	for i := len(s.plans) - 1; i >= 0 && len(s.plans) > 1; i-- {
		try(s, &s.plans, slices.Delete(slices.Clone(s.plans), i, i+1))
	}
	for i := range s.plans {
		for _, change := range planChanges() {
			for {
				smaller := s.plans[i]
				change(&smaller)
				if smaller == s.plans[i] || !try(s, &s.plans[i], smaller) {
					break
				}
			}
		}
	}
}

// planChanges never make a number greater, since the program may rely on their bounds.
func planChanges() []func(*launchPlan) {
	changes := []func(*launchPlan){
		func(s *launchPlan) { s.aliased = false },
		func(s *launchPlan) { s.shortBuffers = false },
		func(s *launchPlan) { s.blankOutputs = true },
		func(s *launchPlan) { s.padding = 0 },
		func(s *launchPlan) { s.Offset = [3]uint64{} },
		func(s *launchPlan) { s.n = (s.n + 1) / 2 },
	}
	for d := range 3 {
		changes = append(changes, func(s *launchPlan) {
			step := max(s.Local[d], 1)
			s.Global[d] = (s.Global[d]/step + 1) / 2 * step
		}, func(s *launchPlan) {
			if s.HasLocal() {
				groups := s.Global[d] / s.Local[d]
				s.Local[d] = (s.Local[d] + 1) / 2
				s.Global[d] = groups * s.Local[d]
			}
		})
	}
	return changes
}
