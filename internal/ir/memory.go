package ir

// What loads and stores do to an object's bytes.

import "encoding/binary"

// maxAccessBytes is the size of the widest access: 16 elements of 64 bits.
const maxAccessBytes = 128

// Grain is the size of the parts of an access that are each made or left out, if it is Checked.
func (v *Value) Grain() int64 {
	if grain := v.Access().Grain; grain != 0 {
		return grain
	}
	return int64(v.Mem.Bytes())
}

// MayStraddle reports whether v is a Checked access of which some parts may be made and others left out.
func (v *Value) MayStraddle() bool { return v.Flags&Checked != 0 && v.Grain() < v.AccessBytes() }

// Read gives the value at the start of bytes.
func (m Mem) Read(bytes []byte) uint64 {
	switch m {
	case MemS8:
		return uint64(uint32(int8(bytes[0])))
	case MemU8:
		return uint64(bytes[0])
	case MemS16:
		return uint64(uint32(int16(binary.LittleEndian.Uint16(bytes))))
	case MemU16:
		return uint64(binary.LittleEndian.Uint16(bytes))
	case MemI32, MemF32:
		return uint64(binary.LittleEndian.Uint32(bytes))
	}
	return binary.LittleEndian.Uint64(bytes)
}

// Write puts a value at the start of bytes.
func (m Mem) Write(bytes []byte, x uint64) {
	switch m.Bytes() {
	case 1:
		bytes[0] = byte(x)
	case 2:
		binary.LittleEndian.PutUint16(bytes, uint16(x))
	case 4:
		binary.LittleEndian.PutUint32(bytes, uint32(x))
	default:
		binary.LittleEndian.PutUint64(bytes, x)
	}
}

// Updated gives what an atomic operation leaves in memory. Only a compare-and-swap has the second operand.
func (v *Value) Updated(old, x, y uint64) uint64 {
	switch {
	case v.Atomic == AtomicXchg:
		return x
	case v.Atomic != AtomicCmpXchg:
		return Eval(v.Atomic.Op(), v.Mem.Type(), v.Mem.Type(), old, x, 0)
	case old == x:
		return y
	}
	return old
}

// LoadInside reads adjacent elements at any offset in an object. Each grain that is not wholly inside reads as zero.
func (m Mem) LoadInside(object []byte, offset, grain int64, elements []uint64) {
	from, to := insidePart(int64(len(object)), offset, int64(len(elements)*m.Bytes()), grain)
	if from >= to {
		clear(elements)
		return
	}
	var bytes [maxAccessBytes]byte
	copy(bytes[from:to], object[offset+from:])
	for i := range elements {
		elements[i] = m.Read(bytes[i*m.Bytes():])
	}
}

// StoreInside writes adjacent elements at any offset in an object. Each grain that is not wholly inside is dropped.
func (m Mem) StoreInside(object []byte, offset, grain int64, elements []uint64) {
	from, to := insidePart(int64(len(object)), offset, int64(len(elements)*m.Bytes()), grain)
	if from >= to {
		return
	}
	var bytes [maxAccessBytes]byte
	for i, x := range elements {
		m.Write(bytes[i*m.Bytes():], x)
	}
	copy(object[offset+from:], bytes[from:to])
}

// insidePart gives the bytes of an access, in whole grains, that lie in an object of some size.
func insidePart(size, offset, bytes, grain int64) (from, to int64) {
	if offset <= -bytes || offset >= size {
		return 0, 0
	}
	return (max(-offset, 0) + grain - 1) / grain * grain, min(bytes, size-offset) / grain * grain
}
