package interp

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/ir"
)

// bytesAt returns the bytes that an access touches, or nil if they are not all within its object. That is a
// fault if the access is checked.
func (g *group) bytesAt(w *item, in *instruction, offset int64) []byte {
	memory := g.memory[in.object]
	if object := g.objects[in.object]; object.Space == ir.Private {
		memory = w.private[g.places[in.object]:][:object.Size]
	} else if memory == nil && object.IsParam && g.launch.Args[object.Param].Unbounded {
		address := uintptr(offset) // of memory that the launch's caller keeps alive
		return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), in.value.AccessBytes())
	}
	if size := in.value.AccessBytes(); offset >= 0 && offset <= int64(len(memory))-size {
		return memory[offset : offset+size]
	}
	if in.value.Flags&ir.Checked != 0 {
		g.record(w, in.value.Access().Site, [4]int64{offset})
	}
	return nil
}

func (g *group) load(w *item, in *instruction) {
	v := in.value
	w.watching = w.watching || v.Flags&ir.Volatile != 0
	bytes, results := g.bytesAt(w, in, int64(w.registers[in.a])), w.registers[in.to:][:v.Count]
	if bytes == nil {
		clear(results)
		return
	}
	for i := range results {
		results[i] = read(v.Mem, bytes[i*v.Mem.Bytes():])
	}
}

func (g *group) store(w *item, in *instruction) {
	if bytes, mem := g.bytesAt(w, in, int64(w.registers[in.a])), in.value.Mem; bytes != nil {
		for i, arg := range in.args[1:] {
			write(mem, bytes[i*mem.Bytes():], w.registers[arg])
		}
	}
}

func read(mem ir.Mem, bytes []byte) uint64 {
	switch mem {
	case ir.MemS8:
		return uint64(uint32(int8(bytes[0])))
	case ir.MemU8:
		return uint64(bytes[0])
	case ir.MemS16:
		return uint64(uint32(int16(binary.LittleEndian.Uint16(bytes))))
	case ir.MemU16:
		return uint64(binary.LittleEndian.Uint16(bytes))
	case ir.MemI32, ir.MemF32:
		return uint64(binary.LittleEndian.Uint32(bytes))
	}
	return binary.LittleEndian.Uint64(bytes)
}

func write(mem ir.Mem, bytes []byte, x uint64) {
	switch mem.Bytes() {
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

func (g *group) atomic(w *item, in *instruction) {
	r, v := w.registers, in.value
	w.watching = true
	var old uint64
	if bytes := g.bytesAt(w, in, int64(r[in.a])&-int64(v.Mem.Bytes())); bytes != nil {
		old = g.update(v.Mem, bytes, func(old uint64) uint64 { return combine(v, old, r[in.b], r[in.c]) })
	}
	r[in.to] = old
}

// update replaces the integer in bytes as one step, and returns what it was.
func (g *group) update(mem ir.Mem, bytes []byte, next func(old uint64) uint64) uint64 {
	address := unsafe.Pointer(&bytes[0])
	if uintptr(address)%uintptr(len(bytes)) != 0 {
		g.unaligned.Lock()
		defer g.unaligned.Unlock()
		old := read(mem, bytes)
		write(mem, bytes, next(old))
		return old
	}
	for {
		if mem == ir.MemI64 {
			if old := atomic.LoadUint64((*uint64)(address)); atomic.CompareAndSwapUint64((*uint64)(address), old, next(old)) {
				return old
			}
		} else if old := atomic.LoadUint32((*uint32)(address)); atomic.CompareAndSwapUint32((*uint32)(address), old, uint32(next(uint64(old)))) {
			return uint64(old)
		}
	}
}

// combine gives what an atomic leaves in memory.
func combine(v *ir.Value, old, x, y uint64) uint64 {
	switch v.Atomic {
	case ir.AtomicXchg:
		return x
	case ir.AtomicCmpXchg:
		if old == x {
			return y
		}
		return old
	}
	return ir.Eval(v.Atomic.Op(), v.Mem.Type(), v.Mem.Type(), old, x, 0)
}
