package acc_test

import (
	"bytes"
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
	"github.com/kiln/kiln/internal/device"
	gpu "github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

// simulator is a simulated GPU whose memory starts dirty and can run out, so that what a GPU needs is tested on any
// machine.
type simulator struct {
	gpu.Driver
	id               string
	allocated, limit atomic.Int64
	duringLaunch     func()
}

var simulated simulator

// The simulator takes the place of a sort of GPU that is missing, or else of one that is not asked for.
func init() {
	simulated.id = "cuda"
	if _, err := registry.Open("cuda"); err == nil && os.Getenv("KILN_DEVICE") != "opencl" {
		simulated.id = "opencl"
	}
	found := must(gpusim.Text())
	simulated.Driver, found.Driver = found.Driver, &simulated
	simulated.limit.Store(1 << 40)
	registry.Provide(simulated.id, func() ([]registry.Found, error) { return []registry.Found{found}, nil })
}

func (d *simulator) Allocate(size int64) (launch.Storage, error) {
	if d.allocated.Load()+size > d.limit.Load() {
		return nil, errors.New("the device is out of memory")
	}
	d.allocated.Add(size)
	inner := must(d.Driver.Allocate(size))
	return &storage{inner, size}, inner.Upload(0, bytes.Repeat([]byte{0xab}, int(size)))
}

func (d *simulator) NewStream() (gpu.Stream, error) { return stream{must(d.Driver.NewStream())}, nil }

type storage struct {
	launch.Storage
	size int64
}

func (s *storage) Free() { simulated.allocated.Add(-s.size) }

func (s *storage) Clear(size int64) error { return s.Storage.(gpu.Clearer).Clear(size) }

type stream struct{ gpu.Stream }

func (s stream) Run(code gpu.Code, blocks [3]uint64, buffers []gpu.Place, inputs []uint64, meanwhile func()) error {
	if simulated.duringLaunch != nil {
		simulated.duringLaunch()
	}
	buffers = slices.Clone(buffers)
	for i, place := range buffers {
		if own, ok := place.Storage.(*storage); ok {
			buffers[i].Storage = own.Storage
		}
	}
	return s.Stream.Run(code, blocks, buffers, inputs, meanwhile)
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
		if _, ok := must(registry.Open(d.ID)).(device.Discrete); ok &&
			(wanted == d.ID || wanted == "" && !strings.Contains(d.ID, ":")) {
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
