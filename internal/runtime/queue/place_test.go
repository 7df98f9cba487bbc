package queue

import (
	"errors"
	"testing"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
)

// smallDevice has room for 8 bytes in a buffer.
type smallDevice struct {
	device.Device
	fetched int
	failure error // of downloads
}

type smallStorage struct {
	*smallDevice
	bytes []byte
}

func (d *smallDevice) Allocate(size int64) (launch.Storage, error) {
	if size > 8 {
		return nil, errors.New("out of memory")
	}
	return &smallStorage{d, make([]byte, size)}, nil
}

func (s *smallStorage) Upload(offset int64, from []byte) error {
	copy(s.bytes[offset:], from)
	return nil
}

func (s *smallStorage) Download(to []byte, offset int64) error {
	if s.failure == nil {
		s.fetched += copy(to, s.bytes[offset:])
	}
	return s.failure
}

func (s *smallStorage) Free() {}

// write does what a launch would.
func (d *smallDevice) write(t *testing.T, m *Memory, text string) {
	t.Helper()
	storage, err := m.mirror.ToDevice(d, m.mirror.Whole())
	if err != nil {
		t.Fatal(err)
	}
	copy(storage.(*smallStorage).bytes, text)
	m.mirror.Wrote(d, m.mirror.Whole())
}

func allOf(m *Memory) View { return View{m, Run(0, uint64(len(m.Bytes)))} }

func allocated(t *testing.T, size int64) *Memory {
	t.Helper()
	m, err := Allocate(size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Release)
	return m
}

func expectAfter(t *testing.T, command Command, m *Memory, want string) {
	t.Helper()
	if err := errors.Join(command.RunNow(), allOf(m).OnHost(true, false)); err != nil || string(m.Bytes) != want {
		t.Errorf("got %q, %v; want %q", m.Bytes, err, want)
	}
}

// OpenCL lets a program write a rectangle from the very memory that it lent with CL_MEM_USE_HOST_PTR.
func TestRowsWrittenInPlaceOutliveTheDevicesCopy(t *testing.T) {
	for pitch, want := range map[uint64]string{2: "aBCDEfgh", 4: "aBCdeFGh"} {
		host, rows := make([]byte, 8), Rect{Offset: 1, Size: [3]uint64{2, 2, 1}, RowPitch: pitch}
		m := Borrow(host)
		new(smallDevice).write(t, m, "abcdefgh")
		copy(host, "ABCDEFGH")
		expectAfter(t, Copy(View{m, rows}, View{Borrow(host), rows}), m, want)
	}
}

func TestAnImageThatIsWrittenWholeIsNotFetchedFirst(t *testing.T) {
	d, m := &smallDevice{}, allocated(t, 8)
	d.write(t, m, "abcdefgh")
	expectAfter(t, Fill(View{m, Rect{Size: [3]uint64{4, 2, 1}, RowPitch: 4}}, []byte("x")), m, "xxxxxxxx")
	if d.fetched != 0 {
		t.Errorf("%d bytes were fetched", d.fetched)
	}
}

func TestACopyNeedsNoRoomOnTheDevice(t *testing.T) {
	from, to := allocated(t, 8), allocated(t, 9)
	new(smallDevice).write(t, from, "abcdefgh")
	expectAfter(t, Copy(View{to, Run(1, 8)}, allOf(from)), to, "\x00abcdefgh")
}

func TestACopyWhoseSourceIsLostLeavesItsTargetAlone(t *testing.T) {
	from, to, lost := allocated(t, 8), allocated(t, 8), errors.New("lost")
	(&smallDevice{failure: lost}).write(t, from, "abcdefgh")
	new(smallDevice).write(t, to, "ABCDEFGH")
	expectAfter(t, Command{Run: func() error {
		if err := Copy(allOf(to), allOf(from)).RunNow(); !errors.Is(err, lost) {
			t.Errorf("the copy gave %v", err)
		}
		return nil
	}}, to, "ABCDEFGH")
}
