package acc_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kiln/kiln"
	_ "github.com/kiln/kiln/gpu"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// apart is the CPU with memory of its own, so that what a GPU needs is tested on any machine.
type apart struct {
	device.Device
	allocated, limit atomic.Int64
	duringLaunch     func()
}

var simulated = &apart{Device: must(registry.Open("cpu"))}

func init() {
	simulated.limit.Store(1 << 40)
	registry.Add(simulated)
}

func (d *apart) Info() device.Info {
	info := d.Device.Info()
	info.Name = "apart"
	return info
}

func (d *apart) Allocate(size int64) (launch.Storage, error) {
	if d.allocated.Load()+size > d.limit.Load() {
		return nil, errors.New("the device is out of memory")
	}
	d.allocated.Add(size)
	return &storage{d, bytes.Repeat([]byte{0xab}, int(size))}, nil
}

type storage struct {
	owner *apart
	bytes []byte
}

func (s *storage) Upload(offset int64, from []byte) error {
	copy(s.bytes[offset:][:len(from)], from)
	return nil
}

func (s *storage) Download(to []byte, offset int64) error {
	copy(to, s.bytes[offset:][:len(to)])
	return nil
}

func (s *storage) Free() {
	s.owner.allocated.Add(-int64(len(s.bytes)))
	s.bytes = nil
}

type executable struct{ device.Executable }

func (executable) Device() device.Discrete { return simulated }
func (executable) MayWrite(int) bool       { return true }

func (d *apart) Load(kernel *ir.Kernel, level check.Level) (device.Executable, error) {
	e, err := d.Device.Load(kernel, level)
	return executable{e}, err
}

func (e executable) Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error) {
	if simulated.duringLaunch != nil {
		simulated.duringLaunch()
	}
	own := *l
	own.Args = slices.Clone(l.Args)
	for i, arg := range own.Args {
		if arg.Storage != nil {
			own.Args[i] = launch.Arg{Bytes: arg.Storage.(*storage).bytes[arg.StorageOffset:][:len(arg.Bytes)]}
		}
	}
	return e.Executable.Run(ctx, &own)
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func queueOn(id string) *kiln.Queue {
	return must(kiln.NewQueue(kiln.Select(func(d kiln.Device) int {
		if d.ID == id {
			return 1
		}
		return -1
	})))
}

// discrete lists the simulated device and the first of each sort that a driver offers, or else only the one that
// KILN_DEVICE names.
func discrete() (ids []string) {
	for _, d := range must(kiln.Devices()) {
		wanted := os.Getenv("KILN_DEVICE")
		if _, ok := must(registry.Open(d.ID)).(device.Discrete); ok && (wanted == d.ID || wanted == "" && !strings.Contains(d.ID, ":")) {
			ids = append(ids, d.ID)
		}
	}
	return ids
}

func onEach(t *testing.T, ids []string, test func(t *testing.T, q *kiln.Queue)) {
	for _, id := range ids {
		t.Run(id, func(t *testing.T) { test(t, queueOn(id)) })
	}
}

// traffic is the size of each transfer in each direction.
type traffic struct{ to, from []int }

// watch returns the transfers that are logged while run runs.
func watch(t *testing.T, run func()) (seen traffic) {
	t.Setenv("KILN_LOG", "acc")
	log, stderr := must(os.Create(filepath.Join(t.TempDir(), "log"))), os.Stderr
	func() {
		os.Stderr = log
		defer func() { os.Stderr = stderr }()
		run()
	}()
	succeed(t, errors.Join(log.Close(), os.Setenv("KILN_LOG", "")))
	for line := range strings.Lines(string(must(os.ReadFile(log.Name())))) {
		var size int
		var direction string
		if _, err := fmt.Sscanf(line, "acc: copy %d bytes %s", &size, &direction); err != nil {
			t.Fatalf("%q: %v", line, err)
		} else if direction == "to" {
			seen.to = append(seen.to, size)
		} else {
			seen.from = append(seen.from, size)
		}
	}
	return seen
}

func (got traffic) expect(t *testing.T, to, from []int) {
	t.Helper()
	// Each piece of a transfer may be padded to its alignment.
	near := func(got, want int) bool { return want <= got && got <= want+want/32+128 }
	if !slices.EqualFunc(got.to, to, near) || !slices.EqualFunc(got.from, from, near) {
		t.Errorf("the transfers were %v to the device and %v from it; want %v and %v", got.to, got.from, to, from)
	}
}
