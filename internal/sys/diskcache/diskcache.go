// Package diskcache keeps compiled code between runs. Its entries are executed, so it uses only a folder that no other
// user can change. Each has a checksum, and many processes may share the folder. Whatever goes wrong is a miss.
package diskcache

import (
	"bytes"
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

// indexBytes bounds the file that the library writes beside each entry's contents.
const indexBytes = 1 << 10

// Key names an entry. It is a hash of all that decides the contents, apart from the build of kiln.
type Key = [sha256.Size]byte

// Cache is a folder of entries. It may be used from many goroutines.
type Cache struct {
	folder   string
	log      io.Writer
	maxBytes int64

	mu    sync.Mutex
	last  *store // nil until the folder has been found fit
	build string
}

// store is an open folder.
type store struct {
	*cache.Cache
	path string // without links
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
	store, err := c.open(false)
	if err != nil {
		return nil
	}
	data, _, _ := store.GetBytes(c.id(key))
	return data
}

// Put adds an entry.
func (c *Cache) Put(key Key, data []byte) error {
	if err := checkFileSize(max(len(data), indexBytes)); err != nil {
		return err
	}
	store, err := c.open(true)
	if err != nil {
		return err
	}
	defer store.trim(c.maxBytes)
	// Under GODEBUG=gocacheverify=1, the library's plain Put panics if an entry changes.
	_, _, err = store.PutNoVerify(c.id(key), bytes.NewReader(data))
	return err
}

func (c *Cache) id(key Key) cache.ActionID { return sha256.Sum256(append(key[:], c.build...)) }

// open checks the folder at every use, since it may be deleted or replaced at any time.
func (c *Cache) open(create bool) (*store, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := os.Stat(c.folder)
	if err != nil && !create {
		return nil, err
	}
	if c.build == "" {
		if c.build, err = buildID(); err != nil {
			return nil, err
		}
	}
	if create {
		if err := makeFolder(c.folder); err != nil {
			return nil, err
		}
	}
	path, err := privateFolder(c.folder)
	if err != nil {
		return nil, err
	}
	if create || c.last == nil || c.last.path != path { // Opening makes the subfolders that a write needs.
		entries, err := cache.Open(path)
		if err != nil {
			return nil, err
		}
		c.last = &store{entries, path}
	}
	return c.last, nil
}

// trim bounds the folder's size. The library trims only by age, but keeps each file's time near that of its last use.
func (s *store) trim(maxBytes int64) {
	type file struct {
		path string
		fs.FileInfo
	}
	var files []file
	total := int64(0)
	paths, _ := fs.Glob(os.DirFS(s.path), "??/*-[ad]")
	for _, path := range paths {
		path = filepath.Join(s.path, path)
		if info, err := os.Lstat(path); err == nil {
			files, total = append(files, file{path, info}), total+onDisk(info)
		}
	}
	slices.SortFunc(files, func(a, b file) int { return a.ModTime().Compare(b.ModTime()) })
	for ; total > maxBytes; files = files[1:] {
		if err := os.Remove(files[0].path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
		total -= onDisk(files[0])
	}
}

// onDisk counts a small file as large, which also bounds how many files trim must look at.
func onDisk(info fs.FileInfo) int64 { return max(info.Size(), 32<<10) }
