// Package deepcopy gives a launch the Go memory that a kernel's slices and pointers reach.
//
// A device that shares the host's memory uses it in place. For any other, a Space keeps copies in one heap, where
// pointers are offsets. Memory that overlaps stays together there, so aliases remain aliases.
//
// Numbers are either present, which means that the device's copy counts until a region ends or an update is asked
// for, or they are copied for each launch. Pointers always belong to the host: no kernel can store one, so each launch
// follows them as they are by then, and copying back passes over them.
package deepcopy

import (
	"context"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/launch/pointsto"
)

// Root is a slice, string or pointer that the kernel holds directly.
type Root struct {
	Name string
	Type reflect.Type
	Path *pointsto.Path
	// Word has its address, and takes the 8 bytes that stand for that. Without one, Arg takes just the root's memory.
	Word []byte
	// Arg takes its memory, and Word is then an offset into that. It is nil if the root points into Launch.Linked.
	Arg *launch.Arg

	element *typeLayout
	target  span
}

// Launch is what one launch needs.
type Launch struct {
	Capacity bool // slices reach to their capacity
	Roots    []Root
	Linked   *launch.Arg  // nil if the kernel has no such parameter
	Run      func() error // called once the words and arguments are filled in
	Caller   Caller
	// IsShadowed says that each byte of Linked costs several of shadow memory, so it is to leave out the spare room.
	IsShadowed bool

	pieces []span // bindFlat's, kept for their room
}

// Point gives a root the value of the slice, string or pointer at an address.
func (l *Launch) Point(root *Root, at unsafe.Pointer) {
	if root.element == nil {
		root.element = elementOf(root.Type)
	}
	root.target = referent(at, root.Type.Kind(), root.element, l.Capacity)
}

// Forget lets go of the Go memory. The roots may then be pointed at more, for another launch.
func (l *Launch) Forget() {
	for i := range l.Roots {
		l.Roots[i].target = span{}
	}
	clear(l.pieces)
}

// RootsOverlap reports whether any two roots share memory.
func (l *Launch) RootsOverlap() bool {
	for i := range l.Roots {
		for j := range i {
			if l.Roots[i].target.overlaps(l.Roots[j].target) {
				return true
			}
		}
	}
	return false
}

// InPlace runs a launch on the Go memory itself. Its cost does not depend on the size of the data.
func (l *Launch) InPlace() error {
	l.bindFlat()
	if l.Linked != nil {
		l.Linked.Unbounded = true
	}
	return l.Run()
}

// hostSpace takes one launch at a time, as a GPU's space does, so that atomics on what it copies stay atomic.
var hostSpace = newSpace(nil)

// Bounded runs a launch on a device that shares the host's memory, but must know the size of each argument, as
// checks that keep a shadow do. Only linked memory is copied, and whatever overlaps that.
func (l *Launch) Bounded(ctx context.Context) error {
	l.bindFlat()
	linked := graph{capacity: l.Capacity}
	for _, root := range l.Roots {
		if root.Arg == nil {
			linked.add(visit{span: root.target, path: root.Path})
		}
	}
	copied := *l
	copied.Roots = slices.DeleteFunc(slices.Clone(l.Roots), func(root Root) bool {
		return root.Arg != nil && !slices.ContainsFunc(linked.spans, spanOf(root.Arg.Bytes).overlaps)
	})
	if len(copied.Roots) == 0 {
		return l.Run()
	}
	return hostSpace.do(ctx, Caller{}, func() error {
		defer hostSpace.free()
		return hostSpace.run(&copied)
	})
}

// Locate returns the name of a root that leads to an address, and what the kernel does with the memory there. It
// prefers memory that the kernel writes. path is nil if there is no such root.
func (l *Launch) Locate(address uintptr) (name string, path *pointsto.Path) {
	for _, root := range l.Roots {
		g := graph{capacity: l.Capacity, observe: func(v visit) {
			if v.from() <= address && address < v.to() && (path == nil || !path.IsWritten() && v.path.IsWritten()) {
				name, path = root.Name, v.path
			}
		}}
		// The pointers may themselves lie at that address.
		_ = launch.CatchBadAddress(func() { g.add(visit{span: root.target, path: root.Path}) })
	}
	return name, path
}

// bindFlat gives each root that has an argument its Go memory. Those that overlap get the same, so that their
// addresses compare as they do in Go.
func (l *Launch) bindFlat() {
	l.pieces = l.pieces[:0]
	for i := range l.Roots {
		if root := &l.Roots[i]; root.Arg != nil && root.isUsed() {
			l.pieces = append(l.pieces, root.target)
		}
	}
	pieces := joinedInto(l.pieces[:0], l.pieces)
	for i := range l.Roots {
		root, offset := &l.Roots[i], uintptr(0)
		if root.Arg == nil {
			continue
		}
		if from := root.target.from(); root.isUsed() && root.Word == nil {
			root.Arg.Bytes = root.target.bytes()
		} else if root.isUsed() {
			piece := pieces[slices.IndexFunc(pieces, func(piece span) bool { return from < piece.to() })]
			root.Arg.Bytes, offset = piece.bytes(), from-piece.from()
		} else if from != 0 {
			root.Arg.Bytes = []byte{}
		}
		if root.Word != nil {
			binary.LittleEndian.PutUint64(root.Word, uint64(offset))
		}
	}
}

// InPlace reports whether a running launch has the root's own memory as its argument, and if so gives where the root
// points and the size of its elements.
func (root *Root) InPlace() (address, element uintptr, is bool) {
	if root.Arg == nil || !root.isUsed() || !spanOf(root.Arg.Bytes).overlaps(root.target) {
		return 0, 0, false
	}
	return root.target.from(), root.element.size, true
}

func (root *Root) isUsed() bool { return root.target.size > 0 && root.Path.IsUsed() }
