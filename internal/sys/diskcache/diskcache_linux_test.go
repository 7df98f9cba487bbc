package diskcache

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// newFolder is private whatever the umask.
func newFolder(t *testing.T) string {
	folder := t.TempDir()
	must(t, os.Chmod(folder, 0o700))
	return folder
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filesOf(c *Cache) []string {
	paths, _ := filepath.Glob(filepath.Join(c.folder, "*", "*"))
	return paths
}

func TestEntriesOutliveTheCacheButNotTheBuild(t *testing.T) {
	folder := newFolder(t)
	if data := New(folder, nil).Get(Key{1}); data != nil {
		t.Fatalf("an empty cache gives %q", data)
	} else if made, _ := os.ReadDir(folder); len(made) > 0 {
		t.Fatalf("a miss made %v", made)
	}
	must(t, New(folder, nil).Put(Key{1}, []byte("code")))
	c := New(folder, nil)
	if got, other := c.Get(Key{1}), c.Get(Key{2}); string(got) != "code" || other != nil {
		t.Errorf("got %q, and %q for another key", got, other)
	}
	c.build += "-next"
	if got := c.Get(Key{1}); got != nil {
		t.Errorf("another build gets %q", got)
	}
}

func TestDamageIsAMissAndIsMended(t *testing.T) {
	c, want := New(newFolder(t), nil), bytes.Repeat([]byte("code"), 100)
	must(t, c.Put(Key{1}, want))
	for _, path := range filesOf(c) {
		whole, err := os.ReadFile(path)
		must(t, err)
		flipped := bytes.Clone(whole)
		flipped[len(whole)/2] ^= 1
		for _, damaged := range [][]byte{nil, whole[:len(whole)/2], flipped, append(bytes.Clone(whole), 0)} {
			must(t, os.WriteFile(path, damaged, 0o600))
			if got := c.Get(Key{1}); got != nil {
				t.Errorf("with %d bytes in %s, got %q", len(damaged), path, got)
			}
			must(t, c.Put(Key{1}, want))
			if got := c.Get(Key{1}); !bytes.Equal(got, want) {
				t.Fatalf("after another Put, got %q", got)
			}
		}
	}
}

func TestAFolderThatOthersCanChangeIsRefused(t *testing.T) {
	for _, c := range []struct {
		name, path string
		mode       os.FileMode
		owner      int
		want       string
	}{
		{"open", "code", 0o755, -1, "open to other users"},
		{"open parent", ".", 0o777, -1, "open to other users"},
		{"group's parent", ".", 0o770, -1, "open to other users"},
		{"sticky parent", ".", 0o777 | os.ModeSticky, -1, ""},
		{"another's", "code", 0o700, 12345, "belongs to another user"},
		{"another's parent", ".", 0o755, 12345, "belongs to another user"},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder := newFolder(t)
			inUse := New(folder, nil)
			must(t, inUse.Put(Key{1}, []byte("code")))
			must(t, os.Chmod(filepath.Join(folder, c.path), c.mode))
			if err := os.Chown(filepath.Join(folder, c.path), c.owner, -1); err != nil {
				t.Skipf("needs to give a folder away: %v", err)
			}
			for _, cache := range []*Cache{New(folder, nil), inUse} {
				got, err := cache.Get(Key{1}), cache.Put(Key{2}, nil)
				if c.want == "" && (got == nil || err != nil) ||
					c.want != "" && (got != nil || err == nil || !strings.Contains(err.Error(), c.want)) {
					t.Errorf("Get gives %q, and Put %v; want %q", got, err, c.want)
				}
			}
			if c.path == "." {
				err := New(filepath.Join(folder, ".cache", "kiln"), nil).Put(Key{1}, nil)
				if _, missing := os.Stat(filepath.Join(folder, ".cache")); (missing != nil) != (c.want != "") {
					t.Errorf("a Put further down gives %v, and a look at its first folder %v", err, missing)
				}
			}
		})
	}
}

func TestADeletedFolderIsMadeAgain(t *testing.T) {
	c := New(newFolder(t), nil)
	for range 2 {
		must(t, c.Put(Key{1}, []byte("code")))
		if got := c.Get(Key{1}); string(got) != "code" {
			t.Errorf("got %q", got)
		}
		must(t, os.RemoveAll(c.folder))
		if got := c.Get(Key{1}); got != nil {
			t.Errorf("a deleted folder gives %q", got)
		}
	}
}

// inChild reports whether this is a process of the test's own. If not, it runs the test in one.
func inChild(t *testing.T, environment ...string) bool {
	if os.Getenv("DISKCACHE_TEST_CHILD") != "" {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(append(os.Environ(), "DISKCACHE_TEST_CHILD=1"), environment...)
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func TestNothingIsWrittenPastALimitOnFileSize(t *testing.T) {
	if !inChild(t) {
		return
	}
	var before syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) }()
	for _, c := range []struct {
		limit, size uint64
		isStored    bool
	}{{8192, 8192, true}, {8192, 8193, false}, {100, 4, false}} {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: c.limit, Max: before.Max}))
		cache := New(newFolder(t), nil)
		err := cache.Put(Key{1}, make([]byte, c.size))
		if (err == nil) != c.isStored || errors.Is(err, syscall.EFBIG) {
			t.Errorf("%d bytes under a limit of %d: %v", c.size, c.limit, err)
		}
	}
}

func TestAnEntryMayChangeWhileTheGoCommandVerifiesItsCache(t *testing.T) {
	if inChild(t, "GODEBUG=gocacheverify=1") {
		c := New(newFolder(t), nil)
		must(t, c.Put(Key{1}, []byte("code")))
		must(t, c.Put(Key{1}, []byte("other code")))
	}
}

func TestTheOldestEntriesGo(t *testing.T) {
	c := New(newFolder(t), nil)
	c.maxBytes = 1 << 20
	for i := range byte(8) {
		for _, path := range filesOf(c) {
			info, err := os.Stat(path)
			must(t, err)
			must(t, os.Chtimes(path, time.Time{}, info.ModTime().Add(-time.Minute)))
		}
		must(t, c.Put(Key{i}, bytes.Repeat([]byte{i}, 300<<10)))
	}
	for i := range byte(8) {
		if kept := c.Get(Key{i}) != nil; kept != (i >= 5) {
			t.Errorf("entry %d is kept: %v", i, kept)
		}
	}
}

func TestWritersAndReadersShareAFolder(t *testing.T) {
	folder := newFolder(t)
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			c := New(folder, nil)
			for i := range byte(4) {
				want := bytes.Repeat([]byte{i}, 100<<10)
				if got := c.Get(Key{i}); got != nil && !bytes.Equal(got, want) {
					t.Errorf("entry %d is wrong", i)
				}
				if err := c.Put(Key{i}, want); err != nil {
					t.Error(err)
				}
			}
		})
	}
	users.Wait()
	if New(folder, nil).Get(Key{3}) == nil {
		t.Error("the last entry is missing")
	}
}
