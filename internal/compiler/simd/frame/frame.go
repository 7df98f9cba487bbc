// Package frame lays out a kernel's frame and numbers its exits, as the passes ask for them.
package frame

import (
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

const (
	// Padding is how many bytes on both sides of everything in a frame may be read, and written back unchanged.
	Padding  = 4096
	maxBytes = 1 << 30
)

// Symbols is what the site and format numbers in a manifest stand for. Only reports need it.
type Symbols struct {
	Sites   []*ir.Site
	Formats []*ir.Format
}

// Layout is a manifest whose frame and exits are being filled in.
type Layout struct {
	Manifest abi.Manifest
	Symbols  Symbols
	// Header is the fixed fields of the frame, as an object that the IR can store to.
	Header *ir.Object
	places map[*ir.Object]int
	slots  map[*ir.Func]int
}

// New starts with a frame that has only its fixed fields.
func New(manifest abi.Manifest) *Layout {
	header := &ir.Object{Name: "frame", Space: ir.Local, Size: abi.FrameHeaderBytes}
	manifest.Frame.Bytes = abi.FrameHeaderBytes + Padding
	return &Layout{Manifest: manifest, Header: header, places: map[*ir.Object]int{header: 0},
		slots: map[*ir.Func]int{}}
}

// Finish pads the end of the frame and returns the manifest. It refuses a frame that is too large.
func (l *Layout) Finish() (*abi.Manifest, error) {
	manifest := l.Manifest
	manifest.Frame.Bytes += Padding
	if manifest.Frame.Bytes > maxBytes {
		return nil, launch.Refusef("a group needs %d MiB for its private and local memory, and the limit is %d MiB: "+
			"use a smaller group", manifest.Frame.Bytes>>20, maxBytes>>20)
	}
	return &manifest, nil
}

// Allocate returns the place of some new room.
func (l *Layout) Allocate(bytes, align int64) int {
	at := (int64(l.Manifest.Frame.Bytes) + align - 1) / align * align
	l.Manifest.Frame.Bytes = int(at + bytes)
	return int(at)
}

// Holds reports whether an object's memory is part of the frame, where no other thread sees it.
func Holds(object *ir.Object) bool {
	return object.Space == ir.Local || object.Space == ir.Private || object.Space == ir.Constant && !object.IsParam
}

// Place returns where an object of some size lies, if the frame Holds it, or else where its address does.
func (l *Layout) Place(object *ir.Object, size int64) int {
	at, found := l.places[object]
	switch f := &l.Manifest.Frame; {
	case found:
	case Holds(object):
		at = l.Allocate(size, 64)
		if object.Data != nil {
			f.Tables = append(f.Tables, abi.Table{Data: object.Data, At: at})
		}
	default:
		at = l.Allocate(8, 8)
		f.Buffers = append(f.Buffers, abi.BufferSlot{Param: object.Param, At: at})
	}
	l.places[object] = at
	return at
}

// Input returns the place of one of the launch's numbers.
func (l *Layout) Input(in ir.Input) int {
	for _, slot := range l.Manifest.Frame.Inputs {
		if slot.Input == in {
			return slot.At
		}
	}
	at := l.Allocate(8, 8)
	l.Manifest.Frame.Inputs = append(l.Manifest.Frame.Inputs, abi.InputSlot{Input: in, At: at})
	return at
}

// Slot returns the place of a subroutine's argument or result. One more than its parameters is for a mask.
func (l *Layout) Slot(subroutine *ir.Func, number int) int {
	size := l.Manifest.DetailBytes()
	if l.slots[subroutine] == 0 {
		l.slots[subroutine] = l.Allocate(int64(size*max(len(subroutine.Params)+1, len(subroutine.Results))), 64)
	}
	return l.slots[subroutine] + number*size
}

// Exit adds an exit, and returns its code.
func (l *Layout) Exit(exit abi.Exit) uint64 {
	l.Manifest.Exits = append(l.Manifest.Exits, exit)
	return uint64(len(l.Manifest.Exits))
}

// Site returns a new number for a site.
func (l *Layout) Site(site *ir.Site) int {
	l.Symbols.Sites = append(l.Symbols.Sites, site)
	return len(l.Symbols.Sites) - 1
}

// Format returns a new number for a format.
func (l *Layout) Format(format *ir.Format) int {
	l.Symbols.Formats = append(l.Symbols.Formats, format)
	return len(l.Symbols.Formats) - 1
}
