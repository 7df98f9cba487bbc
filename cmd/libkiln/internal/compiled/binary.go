package compiled

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/frontend/spirv"
)

// A binary is the magic text, then its format's version, then the fields below, then the CRC-32 (IEEE) of all that in
// four little-endian bytes. Numbers are unsigned varints; a text or a list is its length, then its contents.
//
//	version 1: kind, list of (text, options, list of headers (name, text), list of files read (path, text))
//	version 2: the same, but see opencl.MigrateOptions
//	version 3: the same, but a text may be SPIR-V
//
// Every release must open every earlier version: to change the format, add a version and a fixture for it.
const (
	magic         = "\x7fkiln program\n"
	formatVersion = 3
)

// Binary returns the program in a form that Open takes.
func (p *Program) Binary() []byte {
	b := binary.AppendUvarint([]byte(magic), formatVersion)
	b = binary.AppendUvarint(b, uint64(p.Kind))
	b = binary.AppendUvarint(b, uint64(len(p.units)))
	for _, u := range p.units {
		b = appendText(appendText(b, u.text), []byte(u.options))
		b = appendFiles(appendFiles(b, u.headers), u.read)
	}
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func appendText(b, text []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func appendFiles(b []byte, files []File) []byte {
	b = binary.AppendUvarint(b, uint64(len(files)))
	for _, f := range files {
		b = appendText(appendText(b, []byte(f.Name)), f.Text)
	}
	return b
}

var errDamaged = errors.New("the binary is damaged or cut short")

// Open reads a binary, and keeps no part of it. The program has no Module until it has been through Link.
func Open(data []byte) (*Program, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, errors.New("it is not one of kiln's binaries")
	}
	r := reader{rest: data[len(magic):]}
	version := r.number()
	if !r.failed && (version < 1 || version > formatVersion) {
		return nil, fmt.Errorf("the binary has format version %d, and this release of kiln reads up to %d", version,
			formatVersion)
	}
	kind := r.number()
	p := &Program{Kind: Kind(kind)}
	for n := r.number(); n > 0 && !r.failed; n-- {
		u := &unit{text: r.text(), options: string(r.text()), headers: r.files(), read: r.files()}
		if p.units = append(p.units, u); version == 1 {
			u.options = opencl.MigrateOptions(u.options)
		}
	}
	if r.failed || len(r.rest) != 4 || binary.LittleEndian.Uint32(r.rest) != crc32.ChecksumIEEE(data[:len(data)-4]) ||
		kind < uint64(Object) || kind > uint64(Executable) || len(p.units) == 0 {
		return nil, errDamaged
	}
	for _, u := range p.units {
		if !spirv.Is(u.text) {
			continue
		}
		var err error
		if u.il, err = spirv.Read(sourceName, u.text); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// reader gives zeros once it has failed.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) number() uint64 {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.failed = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return value
}

func (r *reader) text() []byte {
	size := r.number()
	if size > uint64(len(r.rest)) {
		r.rest, r.failed = nil, true
		return nil
	}
	text := bytes.Clone(r.rest[:size])
	r.rest = r.rest[size:]
	return text
}

func (r *reader) files() []File {
	var files []File
	for n := r.number(); n > 0 && !r.failed; n-- {
		files = append(files, File{Name: string(r.text()), Text: r.text()})
	}
	return files
}
