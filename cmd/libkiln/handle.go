//go:build linux && cgo && (amd64 || arm64)

package main

// #include "host.h"
import "C"

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/runtime/audit"
)

// handle is how the host names an object: the address of a word that points to the dispatch table. The loader reads
// that word before kiln is called, so it stays there for good. All else is in a table, and a handle is only ever
// looked up, never followed.
type handle uintptr

const (
	maxHandles = C.KILN_MAX_HANDLES
	// quarantine is how many other handles are released before one is used again. Until then its use is refused.
	quarantine = 1 << 14
)

// kind is a sort of object.
type kind struct {
	name    string
	invalid cl.Status
}

// object is the part that all objects have.
type object struct {
	handle  handle
	context *context
	owners  []*object   // kept alive by this one, as a kernel keeps its program
	destroy func()      // may be nil
	made    *audit.Call // nil unless leaks are looked for

	// Guarded by the table's lock. The handle is valid until both are zero.
	references int // the host's
	holds      int // those of other objects and of callbacks to come
}

func (o *object) common() *object { return o }

// anyObject is a pointer to a struct that embeds object. Its kind method works on nil.
type anyObject interface {
	common() *object
	kind() kind
}

// slot is what a handle stands for. Once that is gone the slot still has its kind and context, to explain a late use.
type slot struct {
	object  anyObject
	kind    kind
	context *context
	next    uint32 // in the line of released slots
}

type handleTable struct {
	mu          sync.Mutex
	slots       []slot
	first, last uint32 // the released slots, oldest first
	released    int
}

var (
	handles                handleTable
	thePlatform, theDevice = &platform{}, &computeDevice{}
)

// publish gives a new object its handle, with one reference. owners live at least as long as it, as does its context.
func publish(o anyObject, in *context, owners ...*object) handle {
	t, common := &handles, o.common()
	if environment().strict {
		common.made = caller()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	index := t.take()
	common.handle, common.context, common.references = firstHandle()+8*handle(index), in, 1
	if &in.object != common {
		owners = append(owners, &in.object)
	}
	common.owners = owners
	for _, owner := range owners {
		owner.holds++
	}
	t.slots[index] = slot{object: o, kind: o.kind(), context: in}
	return common.handle
}

// firstHandle is that of slot 0. Each slot has a word.
func firstHandle() handle { return handle(C.kiln_handle_words) }

func (t *handleTable) take() uint32 {
	if t.released > quarantine {
		index := t.first
		t.first = t.slots[index].next
		t.released--
		return index
	}
	index := len(t.slots)
	if index == maxHandles {
		refuse(cl.OUT_OF_HOST_MEMORY, "%d objects exist already: is the program releasing its events?", maxHandles)
	}
	word := (*address)(unsafe.Add(C.kiln_handle_words, 8*index))
	if page := os.Getpagesize(); 8*index%page == 0 { // a page counts against RLIMIT_DATA only from now on
		err := syscall.Mprotect(unsafe.Slice((*byte)(unsafe.Pointer(word)), page), syscall.PROT_READ|syscall.PROT_WRITE)
		if err != nil {
			refuse(cl.OUT_OF_HOST_MEMORY, "there is no memory for handles: %v", err)
		}
	}
	*word = dispatchTable()
	t.slots = append(t.slots, slot{})
	return uint32(index)
}

// slot returns what h stands for, or the zero slot.
func (t *handleTable) slot(h handle) slot {
	switch h {
	case platformHandle:
		return slot{object: thePlatform, kind: thePlatform.kind()}
	case deviceHandle:
		return slot{object: theDevice, kind: theDevice.kind()}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if offset := h - firstHandle(); offset%8 == 0 && offset/8 < handle(len(t.slots)) {
		return t.slots[offset/8]
	}
	return slot{}
}

// referenced lists the objects that the host has not released.
func (t *handleTable) referenced() []slot {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.slots), func(s slot) bool {
		return s.object == nil || s.object.common().references == 0
	})
}

// find returns the object that the argument called name stands for.
func find[T anyObject](c *call, name string, h handle) T {
	var none T
	return findOr[T](c, none.kind().invalid, name, h)
}

// findOr is find for an argument that has a status of its own for being wrong.
func findOr[T anyObject](c *call, status cl.Status, name string, h handle) T {
	o, problem := lookUp[T](c, h)
	if problem != "" {
		refuse(status, "%s %s", name, problem)
	}
	return o
}

// lookUp returns the object that h stands for, or else the end of a sentence about h.
func lookUp[T anyObject](c *call, h handle) (o T, problem string) {
	s := handles.slot(h)
	if c.context == nil {
		c.context = s.context
	}
	o, ok := s.object.(T)
	switch {
	case ok:
		return o, ""
	case h == 0:
		return o, "is NULL"
	case s.kind == kind{}:
		return o, fmt.Sprintf("(%#x) is not one of kiln's handles", h)
	case s.kind != o.kind():
		return o, fmt.Sprintf("is %s, not %s", s.kind.name, o.kind().name)
	}
	return o, "has been released"
}

// findIn is find for an object that must belong to the call's context.
func findIn[T anyObject](c *call, name string, h handle) T {
	o := find[T](c, name, h)
	c.checkContext(name, o.common())
	return o
}

func (c *call) checkContext(name string, o *object) {
	if o.context != c.context {
		refuse(cl.INVALID_CONTEXT, "%s belongs to another context", name)
	}
}

func retain[T anyObject](function, name string, h handle) int32 {
	return answer(function, func(c *call) { find[T](c, name, h).common().count(1, 0) })
}

func release[T anyObject](function, name string, h handle) int32 {
	return answer(function, func(c *call) {
		if o := find[T](c, name, h); !o.common().count(-1, 0) {
			refuse(o.kind().invalid, "%s has been released as often as it was created and retained", name)
		}
	})
}

func (o *object) referenceCount() int {
	handles.mu.Lock()
	defer handles.mu.Unlock()
	return o.references
}

// count changes an object's counts, and destroys it if that leaves none. It reports false if they cannot be changed.
func (o *object) count(references, holds int) bool {
	t := &handles
	t.mu.Lock()
	possible := o.references+o.holds > 0 && o.references+references >= 0
	if possible {
		o.references += references
		o.holds += holds
	}
	gone := possible && o.references+o.holds == 0
	if gone {
		t.vacate(uint32((o.handle - firstHandle()) / 8))
	}
	t.mu.Unlock()
	if gone {
		if o.destroy != nil {
			o.destroy()
		}
		for _, owner := range o.owners {
			owner.count(0, -1)
		}
	}
	return possible
}

func (t *handleTable) vacate(index uint32) {
	t.slots[index].object = nil
	if t.released == 0 {
		t.first = index
	} else {
		t.slots[t.last].next = index
	}
	t.last = index
	t.released++
}
