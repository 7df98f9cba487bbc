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
	At   unsafe.Pointer // where it is
	Type reflect.Type
	Path *pointsto.Path
	// Word has its address, and takes the 8 bytes that stand for that.
	Word []byte
	// Arg takes its memory, and Word is then an offset into that. It is nil if the root points into Launch.Linked.
	Arg *launch.Arg
}

// Launch is what one launch needs.
type Launch struct {
	Capacity bool // slices reach to their capacity
	Roots    []Root
	Linked   *launch.Arg
	Run      func() error // called once the words and arguments are filled in
	Caller   Caller
}

// InPlace runs a launch on the Go memory itself. Its cost does not depend on the size of the data.
func (l *Launch) InPlace() error {
	l.bindFlat()
	l.Linked.Unbounded = true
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
			linked.add(visit{span: l.target(root), path: root.Path})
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
		_ = launch.CatchBadAddress(func() { g.add(visit{span: l.target(root), path: root.Path}) })
	}
	return name, path
}

func (l *Launch) target(root Root) span {
	return referent(root.At, root.Type.Kind(), elementOf(root.Type), l.Capacity)
}

// bindFlat gives each root that has an argument its Go memory. Those that overlap get the same, so that their
// addresses compare as they do in Go.
func (l *Launch) bindFlat() {
	var spans []span
	for _, root := range l.Roots {
		if s := l.target(root); root.Arg != nil && root.Path.IsUsed() && s.size > 0 {
			spans = append(spans, s)
		}
	}
	pieces := joined(spans)
	for _, root := range l.Roots {
		if root.Arg == nil {
			continue
		}
		s, offset := l.target(root), uintptr(0)
		if s.start != nil {
			root.Arg.Bytes = []byte{}
		}
		for _, piece := range pieces {
			if root.Path.IsUsed() && s.size > 0 && piece.from() <= s.from() && s.from() < piece.to() {
				root.Arg.Bytes, offset = piece.bytes(), s.from()-piece.from()
			}
		}
		binary.LittleEndian.PutUint64(root.Word, uint64(offset))
	}
}
