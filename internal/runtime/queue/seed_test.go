package queue

import "flag"

// The property tests are the same on every run, unless -rapid.seed says otherwise.
var _ = flag.Set("rapid.seed", "1")
