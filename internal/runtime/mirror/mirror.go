// Package mirror keeps a piece of the host's memory in step with its copies on devices. Bytes move only when they
// are wanted where they are out of date.
package mirror

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/reclaim"
)

// Mirror is some memory of the host, with its copies. It may be used from many goroutines.
type Mirror struct {
	mu     sync.Mutex
	host   []byte
	copies []*replica
	window *window // nil if a copy has all of the memory
	// wasCopied lets memory that has never been on a device do without the lock.
	wasCopied atomic.Bool
}

// replica is the memory on one device. Where it is newer than the host's, the host's and the other copies are stale.
type replica struct {
	device       device.Discrete
	storage      launch.Storage
	stale, newer spans
}

// New returns a mirror of host, which is up to date.
func New(host []byte) *Mirror { return &Mirror{host: host} }

// Whole is all of the memory.
func (m *Mirror) Whole() Span { return Span{0, int64(len(m.host))} }

// ToHost brings a span of the host's memory up to date.
func (m *Mirror) ToHost(span Span) error {
	if !m.wasCopied.Load() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.toHost(span)
}

func (m *Mirror) toHost(span Span) error {
	for _, r := range m.copies {
		for _, part := range r.newer.within(span) {
			if err := r.storage.Download(m.host[part.Start:part.End], part.Start-m.held().Start); err != nil {
				return err
			}
			r.newer.remove(part)
		}
	}
	return nil
}

// ToDevice brings a span of a device's copy up to date, and returns the whole copy.
func (m *Mirror) ToDevice(d device.Discrete, span Span) (launch.Storage, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r, err := m.replicaOn(d)
	if err != nil {
		return nil, err
	}
	if m.window != nil {
		if err := m.uploadExposed(r, span); err != nil {
			return nil, err
		}
	}
	for _, part := range r.stale.within(span) {
		if err := m.toHost(part); err != nil {
			return nil, err
		}
		if err := r.storage.Upload(part.Start-m.held().Start, m.host[part.Start:part.End]); err != nil {
			return nil, err
		}
		r.stale.remove(part)
	}
	return r.storage, nil
}

func (m *Mirror) replicaOn(d device.Discrete) (*replica, error) {
	if i := slices.IndexFunc(m.copies, func(r *replica) bool { return r.device == d }); i >= 0 {
		return m.copies[i], nil
	}
	held := m.held()
	storage, err := reclaim.Retry(func() (launch.Storage, error) { return d.Allocate(held.End - held.Start) })
	if err != nil {
		return nil, err
	}
	r := &replica{device: d, storage: storage}
	r.stale.add(held)
	m.copies = append(m.copies, r)
	m.wasCopied.Store(true)
	return r, nil
}

// Wrote notes that a span has been written on a device, or by the host if that is nil. The span was up to date there,
// or all of it was written.
func (m *Mirror) Wrote(d device.Discrete, span Span) {
	if !m.wasCopied.Load() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.copies {
		if r.device == d {
			r.newer.add(span)
			r.stale.remove(span)
		} else {
			r.stale.add(span)
			r.newer.remove(span)
		}
	}
}

// Free gives back the copies, with whatever only they hold.
func (m *Mirror) Free() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.freeCopies()
}

func (m *Mirror) freeCopies() {
	for _, r := range m.copies {
		r.storage.Free()
	}
	m.copies = nil
}

// Use is an argument of a launch that lies in a mirror.
type Use struct {
	*Mirror
	Span
}

// UseAll is the use of all of the memory.
func (m *Mirror) UseAll() Use { return Use{m, m.Whole()} }

// onDevice is where the span starts in a device's copy.
func (u Use) onDevice() int64 { return u.Start - u.held().Start }

// NewerOn returns a device that has some of the span's bytes newer than the host's, or nil.
func (u Use) NewerOn() device.Discrete {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, r := range u.copies {
		if r.newer.within(u.Span) != nil {
			return r.device
		}
	}
	return nil
}

// CopyOn copies between spans of one length, which do not overlap, on a device. It does nothing if d is nil or cannot.
func CopyOn(d device.Discrete, to, from Use) (done bool, err error) {
	if d == nil || to.Start == to.End || !to.canCopyOnDevice() || !from.canCopyOnDevice() {
		return false, nil
	}
	target, err := to.ToDevice(d, Span{})
	copier, canCopy := target.(launch.Copier)
	if err != nil || !canCopy {
		return false, nil // what the device has no room for is copied on the host
	}
	source, err := from.ToDevice(d, from.Span)
	if err == nil {
		err = copier.CopyFrom(to.onDevice(), source, from.onDevice(), to.End-to.Start)
	}
	if err == nil {
		to.Wrote(d, to.Span)
	}
	return err == nil, err
}

// Bind brings the memory of a launch's argument to where its executable runs, which is the host if remote is nil.
func (u Use) Bind(remote device.Remote, arg *launch.Arg) (err error) {
	if remote == nil {
		return u.ToHost(u.Span)
	}
	arg.Storage, err = u.ToDevice(remote.Device(), u.Span)
	arg.StorageOffset = u.onDevice()
	return err
}

// BindUnset is Bind for a mirror of the record of which of an argument's bytes are unset.
func (u Use) BindUnset(remote device.Remote, arg *launch.Arg) error {
	if remote != nil {
		arg.UnsetOnDevice = &launch.Arg{Bytes: arg.Unset}
	}
	return u.Bind(remote, arg.UnsetOnDevice)
}

// Unbind notes what a launch that has ended may have written through a parameter.
func (u Use) Unbind(remote device.Remote, param int) error {
	switch {
	case remote == nil:
		u.Wrote(nil, u.Span)
	case !remote.MayWrite(param):
	case u.window != nil:
		return u.wroteInWindow(remote.Device())
	default:
		u.Wrote(remote.Device(), u.Span)
	}
	return nil
}
