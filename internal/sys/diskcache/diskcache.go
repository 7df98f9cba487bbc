// Package diskcache keeps compiled code between runs. Its entries are executed, so it uses only a folder that no other
// user can change. Each has a checksum, and many processes may share the folder. Whatever goes wrong is a miss.
package diskcache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/cache"
)

// MaxBytes bounds the folder. Past it, the entries that were used longest ago go.
const MaxBytes = 256 << 20

// Key names an entry. It is a hash of all that decides the contents, apart from the build of kiln.
type Key = [sha256.Size]byte

// Cache is a folder of entries. It may be used from many goroutines.
type Cache struct {
	folder   string
	log      io.Writer
	maxBytes int64

	mu    sync.Mutex
	store *cache.Cache // nil until the folder has been found fit
	build string
}

// New returns the cache in a subfolder of parent. It touches nothing yet. log, if not nil, is told what happens.
func New(parent string, log io.Writer) *Cache {
	return &Cache{folder: filepath.Join(parent, "code"), log: log, maxBytes: MaxBytes}
}

// Logf writes a line to the log.
func (c *Cache) Logf(format string, args ...any) {
	if c.log != nil {
		fmt.Fprintf(c.log, "kiln: cache: %s\n", fmt.Sprintf(format, args...))
	}
}

// Get returns an entry, or nil.
func (c *Cache) Get(key Key) []byte {
	if c.open(false) != nil {
		return nil
	}
	data, _, _ := c.store.GetBytes(c.id(key))
	return data
}

// Put adds an entry.
func (c *Cache) Put(key Key, data []byte) error {
	if err := c.open(true); err != nil {
		return err
	}
	defer c.trim()
	return c.store.PutBytes(c.id(key), data)
}

func (c *Cache) id(key Key) cache.ActionID { return sha256.Sum256(append(key[:], c.build...)) }

func (c *Cache) open(create bool) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store != nil {
		return nil
	}
	if !create {
		if _, err := os.Stat(c.folder); err != nil {
			return err
		}
	}
	if c.build, err = buildID(); err != nil {
		return err
	}
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return err
	}
	folder, err := privateFolder(c.folder)
	if err != nil {
		return err
	}
	c.folder = folder
	c.store, err = cache.Open(folder)
	return err
}

// trim bounds the folder's size. The library trims only by age, but keeps each file's time near that of its last use.
func (c *Cache) trim() {
	type file struct {
		path string
		fs.FileInfo
	}
	var files []file
	total := int64(0)
	paths, _ := fs.Glob(os.DirFS(c.folder), "??/*-[ad]")
	for _, path := range paths {
		path = filepath.Join(c.folder, path)
		if info, err := os.Lstat(path); err == nil {
			files, total = append(files, file{path, info}), total+onDisk(info)
		}
	}
	slices.SortFunc(files, func(a, b file) int { return a.ModTime().Compare(b.ModTime()) })
	for ; total > c.maxBytes; files = files[1:] {
		if err := os.Remove(files[0].path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
		total -= onDisk(files[0])
	}
}

// onDisk counts a small file as large, which also bounds how many files trim must look at.
func onDisk(info fs.FileInfo) int64 { return max(info.Size(), 32<<10) }
