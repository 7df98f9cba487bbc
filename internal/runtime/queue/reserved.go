package queue

import (
	"slices"

	"github.com/kiln/kiln/internal/runtime/mirror"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// Reserved is memory for a range of addresses that comes into use bit by bit, and is only ever used through its parts.
// Its owner leaves alloc.Slack around those. unset is nil, or has a byte for each to record which have been written.
func Reserved(bytes, unset []byte, forDiscrete bool) *Memory {
	m := &Memory{Bytes: bytes, slack: alloc.Slack, mirror: mirror.New(bytes)}
	if forDiscrete {
		m.mirror = mirror.NewWindowed(bytes)
	}
	if unset != nil {
		m.unset = Reserved(unset, nil, forDiscrete)
	}
	return m
}

// Widen says which bytes of Reserved memory are in use.
func (m *Memory) Widen(start, end int64) {
	for ; m != nil; m = m.unset {
		m.mirror.Widen(mirror.Span{Start: start, End: end})
	}
}

// Reset starts a new life for some bytes of Reserved memory, with the contents that the host has. If they are exposed,
// the host may use them at any time, and otherwise only through commands.
func (m *Memory) Reset(start, end int64, isExposed bool) {
	m.use(uint64(start), uint64(end)).Reset(isExposed)
	if m.unset != nil {
		m.unset.Reset(start, end, false)
	}
}

// inTurn calls work once it is the turn of a transfer or a launch on each of the memories that demands that.
func inTurn(memories []*Memory, isLaunch bool, work func() error) error {
	for i, m := range memories {
		if m == nil || !m.Root().mirror.IsWindowed() {
			continue
		}
		isSame := func(other *Memory) bool { return other != nil && other.Root() == m.Root() }
		rest := slices.DeleteFunc(slices.Clone(memories[i:]), isSame)
		if m.unset != nil {
			rest = append(rest, m.unset)
		}
		next := func() error { return inTurn(rest, isLaunch, work) }
		if isLaunch {
			return m.Root().mirror.WithLaunch(next)
		}
		return m.Root().mirror.WithTransfer(next)
	}
	return work()
}
