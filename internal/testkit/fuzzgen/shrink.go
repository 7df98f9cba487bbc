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
	for i := len(s.shapes) - 1; i >= 0 && len(s.shapes) > 1; i-- {
		try(s, &s.shapes, slices.Delete(slices.Clone(s.shapes), i, i+1))
	}
	for i := range s.shapes {
		for _, change := range shapeChanges() {
			for {
				smaller := s.shapes[i]
				if change(&smaller); smaller == s.shapes[i] || !try(s, &s.shapes[i], smaller) {
					break
				}
			}
		}
	}
}

// shapeChanges never make a number greater, since the program may rely on their bounds.
func shapeChanges() []func(*shape) {
	changes := []func(*shape){
		func(s *shape) { s.aliased = false },
		func(s *shape) { s.skimps = false },
		func(s *shape) { s.blankOutputs = true },
		func(s *shape) { s.padding = 0 },
		func(s *shape) { s.Offset = [3]uint64{} },
		func(s *shape) { s.n = (s.n + 1) / 2 },
	}
	for d := range 3 {
		changes = append(changes, func(s *shape) {
			step := max(s.Local[d], 1)
			s.Global[d] = (s.Global[d]/step + 1) / 2 * step
		}, func(s *shape) {
			if s.HasLocal() {
				groups := s.Global[d] / s.Local[d]
				s.Local[d] = (s.Local[d] + 1) / 2
				s.Global[d] = groups * s.Local[d]
			}
		})
	}
	return changes
}
