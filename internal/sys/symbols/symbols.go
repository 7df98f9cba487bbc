// Package symbols finds the source lines of the running process's native code, in its ELF files' debug information.
package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Line is a place in a source file. Its column may be zero.
type Line struct {
	File         string
	Line, Column int
}

// Frame is a call in an executable or a library. The zero Frame is one in no file.
type Frame struct {
	Object string // the file's path
	offset uint64
}

// FrameOf finds the call that returns to an address.
func FrameOf(returnAddress uintptr) Frame {
	return remember(&frames, returnAddress, func() Frame {
		path, offset := locate(uint64(returnAddress) - 1)
		return Frame{path, offset}
	})
}

// Lines returns the place of the call, and then those of the calls that were inlined to get there. It returns nothing
// for code without debug information.
func (f Frame) Lines() []Line {
	return remember(&lines, f, func() []Line {
		if o := remember(&objects, f.Object, func() *object { return openObject(f.Object) }); o != nil {
			return o.lines(f.offset)
		}
		return nil
	})
}

var frames, lines, objects sync.Map

// remember computes the value for a key once.
func remember[V any](values *sync.Map, key any, compute func() V) V {
	value, found := values.Load(key)
	if !found {
		value, _ = values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}

type object struct {
	mu       sync.Mutex
	segments []elf.ProgHeader
	data     *dwarf.Data
}

// locate returns the file that is mapped at an address, and the offset in it.
func locate(address uint64) (path string, offset uint64) {
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var start, end uint64
		var access string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &access, &offset)
		if _, name, isFile := strings.Cut(line, " /"); err == nil && isFile && start <= address && address < end {
			return "/" + strings.TrimSuffix(name, "\n"), offset + address - start
		}
	}
	return "", 0
}

func openObject(path string) *object {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	o := &object{}
	if o.data, err = file.DWARF(); err != nil {
		return nil
	}
	for _, segment := range file.Progs {
		o.segments = append(o.segments, segment.ProgHeader)
	}
	return o
}

func (o *object) lines(offset uint64) []Line {
	o.mu.Lock()
	defer o.mu.Unlock()
	i := slices.IndexFunc(o.segments, func(s elf.ProgHeader) bool {
		return s.Type == elf.PT_LOAD && offset-s.Off < s.Filesz
	})
	if i < 0 {
		return nil
	}
	pc, entries := offset-o.segments[i].Off+o.segments[i].Vaddr, o.data.Reader()
	unit, err := entries.SeekPC(pc)
	if err != nil {
		return nil
	}
	table, err := o.data.LineReader(unit)
	if err != nil || table == nil {
		return nil
	}
	// LineReader.SeekPC takes a unit's sequences to be in order, which those of a function to a section are not.
	var found, row, previous dwarf.LineEntry
	for previous.EndSequence = true; table.Next(&row) == nil; previous = row {
		if !previous.EndSequence && previous.Address <= pc && pc < row.Address {
			found = previous
		}
	}
	if found.File == nil {
		return nil
	}
	all := append([]Line{{found.File.Name, found.Line, found.Column}}, o.inlinedCalls(entries, table.Files(), pc)...)
	for i, line := range all {
		if folder, _ := unit.Val(dwarf.AttrCompDir).(string); !filepath.IsAbs(line.File) && filepath.IsAbs(folder) {
			all[i].File = filepath.Join(folder, line.File) // The package leaves this undone for DWARF 5.
		}
	}
	return all
}

// inlinedCalls reads the entries of a unit, and returns the places of the inlined calls around pc, innermost first.
func (o *object) inlinedCalls(entries *dwarf.Reader, files []*dwarf.LineFile, pc uint64) (calls []Line) {
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			slices.Reverse(calls)
			return calls
		}
		if entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := o.data.Ranges(entry)
		number := func(attribute dwarf.Attr) int {
			n, _ := entry.Val(attribute).(int64)
			return int(n)
		}
		file := number(dwarf.AttrCallFile)
		if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] }) &&
			file >= 0 && file < len(files) && files[file] != nil {
			calls = append(calls, Line{files[file].Name, number(dwarf.AttrCallLine), number(dwarf.AttrCallColumn)})
		}
	}
}
