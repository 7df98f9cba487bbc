package specialize

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"time"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/sys/diskcache"
)

// Disk says where a device keeps the code that was slow to compile, and what counts as slow.
type Disk struct {
	Cache *diskcache.Cache
	// MinSize is the lower.FrontSize below which a kernel is not even looked for, so that quick compiles pay nothing.
	MinSize int
	MinTime time.Duration // a quicker compile is not kept
}

// NewDisk returns a disk with the usual limits.
func NewDisk(cache *diskcache.Cache) *Disk {
	return &Disk{Cache: cache, MinSize: 2000, MinTime: 50 * time.Millisecond}
}

// Shelf is the place on disk of one record that was compiled from a kernel: a family's traits, or a variant's code.
type Shelf struct {
	disk   *Disk
	kernel *ir.Kernel
	digest *digest
	key    diskcache.Key
	family *family   // of a variant
	since  time.Time // when compiling would have begun, had it all been done for this variant
}

// under returns the shelf for what is compiled from this one's record, given all else that decides it.
func (s *Shelf) under(details ...any) *Shelf {
	inner, hash := *s, sha256.New()
	hash.Write(s.key[:])
	for _, detail := range details { // one by one, since a pointer within a list would be written as an address
		fmt.Fprintf(hash, "%#v;", detail)
	}
	hash.Sum(inner.key[:0])
	return &inner
}

// Load fills in a record, and reports whether the shelf had one. A nil shelf has none.
func (s *Shelf) Load(record any) bool {
	if s == nil {
		return false
	}
	data := s.disk.Cache.Get(s.key)
	found := data != nil && gob.NewDecoder(bytes.NewReader(data)).Decode(record) == nil
	if found && s.family != nil {
		s.disk.Cache.Logf("kernel %q: loaded", s.kernel.Name)
	}
	return found
}

// Wants reports whether compiling a variant has taken long enough to Store it.
func (s *Shelf) Wants() bool { return s != nil && time.Since(s.since) >= s.disk.MinTime }

// Store keeps a variant's record, with the traits that a later process needs to find it.
func (s *Shelf) Store(record any) {
	err := s.put(record)
	if err == nil {
		err = s.family.shelf.put(s.family.traits)
	}
	if err != nil {
		s.disk.Cache.Logf("kernel %q: not stored: %v", s.kernel.Name, err)
	} else {
		s.disk.Cache.Logf("kernel %q: stored", s.kernel.Name)
	}
}

func (s *Shelf) put(record any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(record); err != nil {
		return err
	}
	return s.disk.Cache.Put(s.key, data.Bytes())
}
