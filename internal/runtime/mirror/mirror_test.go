package mirror

import (
	"bytes"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
)

// countingDevice counts the bytes that cross to it and from it.
type countingDevice struct {
	device.Device
	moved int
}

type storage struct {
	*countingDevice
	bytes []byte
}

func (d *countingDevice) Allocate(size int64) (launch.Storage, error) {
	return &storage{d, bytes.Repeat([]byte{0xee}, int(size))}, nil
}

func (s *storage) Upload(offset int64, from []byte) error {
	s.moved += copy(s.bytes[offset:], from)
	return nil
}

func (s *storage) Download(to []byte, offset int64) error {
	s.moved += copy(to, s.bytes[offset:])
	return nil
}

func (s *storage) CopyFrom(offset int64, from launch.Storage, fromOffset, size int64) error {
	copy(s.bytes[offset:][:size], from.(*storage).bytes[fromOffset:])
	return nil
}

func (s *storage) Free() {}

// Each goroutine passes its own byte from device to device, and adds one to it on each.
func TestConcurrentSpans(t *testing.T) {
	const hops = 100
	host, devices := make([]byte, 4), []*countingDevice{{}, {}}
	m := New(host)
	var group sync.WaitGroup
	for i := range int64(len(host)) {
		group.Go(func() {
			for hop := range hops {
				there, err := m.ToDevice(devices[hop%2], Span{i, i + 1})
				if err != nil {
					t.Error(err)
					return
				}
				there.(*storage).bytes[i]++
				m.Wrote(devices[hop%2], Span{i, i + 1})
			}
		})
	}
	group.Wait()
	if err := m.ToHost(m.Whole()); err != nil || !bytes.Equal(host, bytes.Repeat([]byte{hops}, len(host))) {
		t.Errorf("got %v, %v", host, err)
	}
}

func TestEveryPlaceReadsTheLatestWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 24
		host, want, devices := make([]byte, size), make([]byte, size), []*countingDevice{{}, {}}
		m := New(host)
		for step := range byte(40) {
			start := rapid.Int64Range(0, size).Draw(t, "start")
			span := Span{start, rapid.Int64Range(start, size).Draw(t, "end")}
			var place device.Discrete
			if i := rapid.IntRange(-1, 1).Draw(t, "place"); i >= 0 {
				place = devices[i]
			}
			fetch := func() []byte {
				if place == nil {
					_ = m.ToHost(span)
					return host[span.Start:span.End]
				}
				s, _ := m.ToDevice(place, span)
				return s.(*storage).bytes[span.Start:span.End]
			}
			got, moved := fetch(), devices[0].moved+devices[1].moved
			if !bytes.Equal(fetch(), want[span.Start:span.End]) || devices[0].moved+devices[1].moved != moved {
				t.Fatalf("%v holds %v, want %v; or it moved twice", span, got, want[span.Start:span.End])
			}
			if rapid.Bool().Draw(t, "writes") {
				copy(got, bytes.Repeat([]byte{step + 1}, size))
				copy(want[span.Start:], got)
				m.Wrote(place, span)
			}
		}
	})
}

func TestOnlyTheBytesThatAreWantedMove(t *testing.T) {
	d, host, other := &countingDevice{}, make([]byte, 100), make([]byte, 100)
	m, n := New(host), New(other)
	expect := func(err error, moved int) {
		t.Helper()
		if err != nil || d.moved != moved {
			t.Fatalf("%d bytes have moved, want %d: %v", d.moved, moved, err)
		}
	}
	s, err := m.ToDevice(d, m.Whole())
	expect(err, 100)
	s.(*storage).bytes[42] = 7
	m.Wrote(d, m.Whole())
	expect(m.ToHost(Span{0, 4}), 104)
	m.Wrote(nil, Span{0, 2})
	_, err = CopyOn(m.UseAll().NewerOn(), n.UseAll(), m.UseAll())
	expect(err, 106)
	expect(n.ToHost(Span{42, 43}), 107)
	if other[42] != 7 {
		t.Errorf("the copy holds %d", other[42])
	}
}
