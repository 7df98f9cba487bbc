//go:build linux && cgo && (amd64 || arm64)

package main

import (
	"encoding/binary"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
)

// query is the last four arguments of every clGet...Info function.
type query struct {
	name           uint32
	room           uint64
	value, sizeOut address
}

// info maps the names that an object answers for to their values. A value's Go type gives its C type: a string, a
// bool for cl_bool, an int for cl_uint, a handle or address, or anything that has a fixed size.
type info map[uint32]any

// from answers with one of a set of values.
func (q query) from(values info) {
	value, known := values[q.name]
	if !known {
		refuse(cl.INVALID_VALUE, "param_name %#x is not something that can be asked here", q.name)
	}
	q.give(value)
}

func (q query) give(value any) {
	bytes := encode(value)
	if q.reserve(uint64(len(bytes))) {
		copy(array[byte](q.value, uint64(len(bytes))), bytes)
	}
}

// reserve tells the caller an answer's size, and reports whether they want the answer itself.
func (q query) reserve(size uint64) bool {
	if q.value != 0 && q.room < size {
		refuse(cl.INVALID_VALUE, "param_value_size is %d, but the answer to %#x takes %d bytes", q.room, q.name, size)
	}
	store(q.sizeOut, size)
	return q.value != 0
}

func encode(value any) []byte {
	switch v := value.(type) {
	case string:
		return append([]byte(v), 0)
	case bool:
		value = uint32(0)
		if v {
			value = uint32(1)
		}
	case int:
		value = uint32(v)
	case handle:
		value = uint64(v)
	case address:
		value = uint64(v)
	}
	bytes, err := binary.Append(nil, binary.NativeEndian, value)
	if err != nil {
		panic(err)
	}
	return bytes
}
