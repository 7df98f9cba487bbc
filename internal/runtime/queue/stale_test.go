package queue

import (
	"bytes"
	"errors"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/pages"
)

// large is enough bytes to be shared among threads, and a multiple of 3.
const large = 3 << 18

// staleMemory is new memory whose bytes are still those of an earlier one.
func staleMemory(t *testing.T) *Memory {
	t.Helper()
	earlier, err := Allocate(large)
	if err != nil {
		t.Fatal(err)
	}
	repeat(earlier.Bytes, []byte{0xee})
	earlier.Release()
	m, err := AllocateLazily(large)
	if err != nil || m.Bytes[large-1] != 0xee {
		t.Fatalf("the memory was not reused; error %v", err)
	}
	t.Cleanup(m.Release)
	return m
}

func TestStaleBytesAreNeverSeen(t *testing.T) {
	ones, all := Borrow(bytes.Repeat([]byte{1}, large)), Run(0, large)
	gapped := Rect{Size: [3]uint64{large/2 - 1, 2, 1}, RowPitch: large/2 + 1}
	for name, c := range map[string]struct {
		use  func(m *Memory) error
		ones int
	}{
		"launch":          {func(m *Memory) error { m.bind(&launch.Arg{}); return nil }, 0},
		"launch on part":  {func(m *Memory) error { p := m.Part(8, 8); p.bind(&launch.Arg{}); p.Release(); return nil }, 0},
		"skipped map":     {func(m *Memory) error { Map(View{m, all}, true); return nil }, 0},
		"copy within":     {func(m *Memory) error { return Copy(View{m, Run(0, 8)}, View{m, Run(8, 8)}).RunNow() }, 0},
		"copy of all":     {func(m *Memory) error { return Copy(View{m, all}, View{ones, all}).RunNow() }, large},
		"copy of some":    {func(m *Memory) error { return Copy(View{m, Run(1, 9)}, View{ones, Run(0, 9)}).RunNow() }, 9},
		"fill of all":     {func(m *Memory) error { return Fill(View{m, all}, []byte{1}).RunNow() }, large},
		"fill with a gap": {func(m *Memory) error { return Fill(View{m, gapped}, []byte{1}).RunNow() }, large - 2},
	} {
		m := staleMemory(t)
		if err := c.use(m); err != nil {
			t.Fatal(name, err)
		}
		check := func(when string) {
			if ones, zeros := bytes.Count(m.Bytes, []byte{1}), bytes.Count(m.Bytes, []byte{0}); ones != c.ones ||
				ones+zeros != large {
				t.Errorf("%s, %s: %d ones and %d zeros", name, when, ones, zeros)
			}
		}
		check("at once")
		m.bind(&launch.Arg{})
		check("at the next use")
	}
}

func TestACopyThatFailsLeavesNoStaleBytes(t *testing.T) {
	host, err := pages.Map(large)
	if err != nil {
		t.Fatal(err)
	}
	defer pages.Unmap(host)
	if err := pages.Protect(host[large/2:], pages.None); err != nil {
		t.Skip(err)
	}
	for _, isGuarded := range []bool{false, true} {
		m, from, all := staleMemory(t), Borrow(host), Run(0, large)
		from.IsGuarded = isGuarded
		if err := Copy(View{m, all}, View{from, all}).RunNow(); !errors.Is(err, ErrBadAddress) {
			t.Errorf("got %v, want a bad address", err)
		}
		if err := (View{m, all}).OnHost(true, false); err != nil || bytes.Count(m.Bytes, []byte{0}) != large {
			t.Errorf("the memory is not zero; error %v", err)
		}
	}
}

func TestTransfersOnSeveralThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	pattern := []byte("abc")
	rapid.Check(t, func(t *rapid.T) {
		rows, slices := rapid.Uint64Range(1, 50).Draw(t, "rows"), rapid.Uint64Range(1, 3).Draw(t, "slices")
		size := [3]uint64{large / 3 / rows / slices * 3, rows, slices}
		tight := Rect{Size: size, RowPitch: size[0], SlicePitch: size[0] * rows}
		loose := Rect{Offset: 5, Size: size, RowPitch: size[0] + 1, SlicePitch: (size[0] + 1) * (rows + 1)}
		from, to := View{Borrow(make([]byte, loose.End())), loose}, View{Borrow(make([]byte, tight.End())), tight}
		err := errors.Join(Fill(from, pattern).RunNow(), Copy(to, from).RunNow())
		untouched := uint64(bytes.Count(from.Memory.Bytes, []byte{0}))
		if err != nil || !bytes.Equal(to.Memory.Bytes, bytes.Repeat(pattern, int(tight.End()/3))) ||
			untouched != loose.End()-tight.End() {
			t.Fatalf("wrong contents, with %d bytes untouched; error %v", untouched, err)
		}
	})
}

func TestACopyMayOverlapItsSource(t *testing.T) {
	for _, rect := range []Rect{Run(0, large), {Size: [3]uint64{1000, large / 1024, 1}, RowPitch: 1024}} {
		for _, at := range []struct{ to, from int }{{64, 0}, {0, 64}} {
			host := make([]byte, large+64)
			for i := range host {
				host[i] = byte(i % 251)
			}
			want := bytes.Clone(host)
			to, from := View{Borrow(host[at.to:]), rect}, View{Borrow(host[at.from:]), rect}
			for n := range rect.rowCount() {
				copy(want[at.to:][rect.row(n):], from.rowOf(n))
			}
			if err := Copy(to, from).RunNow(); err != nil || !bytes.Equal(host, want) {
				t.Errorf("%+v, moved %+v, is wrong; error %v", rect, at, err)
			}
		}
	}
}
