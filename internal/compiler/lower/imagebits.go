package lower

import (
	"math/bits"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A sub-group's block reads and writes take a 2D image as rows of bytes. Outside the image, a read repeats the edge's
// pixel and a write is dropped. Beside a row, the specification promises that only for pixels of four bytes.

// accessBits expands a read or write of unconverted bits, whose x is in bytes.
func (e *imageExpander) accessBits() []*ir.Value {
	b, isWrite, bytes := e.b, e.v.Op == ir.OpImageWrite, e.texel.Bytes()
	at := e.v.Args[len(e.v.Args)-2:]
	if isWrite {
		at = e.v.Args[1:3]
	}
	x, y, pixelBytes := at[0], at[1], int64(e.format.PixelBytes())
	room := build.ArithImm(b, ir.OpMaxS, build.ArithImm(b, ir.OpSub, e.rowBytes(), bytes-1), 0)
	fits := build.Arith(b, ir.OpLtU, x, room)
	if pixelBytes != 4 {
		last := build.ArithImm(b, ir.OpAdd, x, bytes-1)
		outside := build.Arith(b, ir.OpSelect, build.ArithImm(b, ir.OpLtS, x, 0), x, last)
		pixel := build.ArithImm(b, ir.OpShrS, outside, int64(bits.TrailingZeros64(uint64(pixelBytes))))
		e.fault(check.ImageBounds, build.Arith(b, ir.OpNot, fits), check.AtBlock, pixel, y)
	}
	selector := build.Arith(b, ir.OpSelect, fits, b.Int(ir.I32, 1), b.Int(ir.I32, 0))
	if isWrite {
		build.If(b, build.Arith(b, ir.OpLtU, y, e.size(1)), false, func() { e.writeBits(selector, x, y, e.v.Args[3]) })
		return nil
	}
	result := zeros(e.Func, ir.I32, 4)
	result[0] = e.readBits(selector, x, e.tap(y, e.size(1), ir.SamplerClampToEdge).index)
	return result
}

func (e *imageExpander) rowBytes() *ir.Value {
	return build.ArithImm(e.b, ir.OpMul, e.size(0), int64(e.format.PixelBytes()))
}

// byteOffset gives the place of a byte within the image.
func (e *imageExpander) byteOffset(x, y *ir.Value) *ir.Value {
	wide := e.b.Emit(ir.OpSExt, ir.I64, x)
	wide.Flags = ir.Narrow
	return build.Arith(e.b, ir.OpAdd, e.offset([]*ir.Value{e.b.Int(ir.I32, 0), y}), wide)
}

func (e *imageExpander) bitsAccess() (ir.Mem, *ir.Access) {
	mem := [...]ir.Mem{1: ir.MemU8, 2: ir.MemU16, 4: ir.MemI32}[e.texel.Bytes()]
	return mem, &ir.Access{Align: 1, Object: e.object}
}

// readBits makes one access if fits is 1, and otherwise goes byte by byte.
func (e *imageExpander) readBits(fits, x, y *ir.Value) *ir.Value {
	b, pixelBytes := e.b, int64(e.format.PixelBytes())
	mem, access := e.bitsAccess()
	return choose(b, fits, []int32{1, 0}, func(fits int32) []*ir.Value {
		if fits == 1 {
			return b.Load(mem, 1, e.byteOffset(x, y), access, 0)
		}
		word, lastPixel := b.Int(ir.I32, 0), build.ArithImm(b, ir.OpSub, e.rowBytes(), pixelBytes)
		for i := range e.texel.Bytes() {
			at := build.ArithImm(b, ir.OpAdd, x, i)
			pixel := build.ArithImm(b, ir.OpMaxS, build.ArithImm(b, ir.OpAnd, at, -pixelBytes), 0)
			at = build.Arith(b, ir.OpAdd, build.Arith(b, ir.OpMinS, pixel, lastPixel),
				build.ArithImm(b, ir.OpAnd, at, pixelBytes-1))
			part := b.Load(ir.MemU8, 1, e.byteOffset(at, y), access, 0)[0]
			word = build.Arith(b, ir.OpOr, word, build.ArithImm(b, ir.OpShl, part, 8*i))
		}
		return []*ir.Value{word}
	})[0]
}

// writeBits is like readBits.
func (e *imageExpander) writeBits(fits, x, y, word *ir.Value) {
	b := e.b
	mem, access := e.bitsAccess()
	choose(b, fits, []int32{1, 0}, func(fits int32) []*ir.Value {
		if fits == 1 {
			b.Store(mem, e.byteOffset(x, y), []*ir.Value{word}, access, 0)
			return nil
		}
		for i := range e.texel.Bytes() {
			at := build.ArithImm(b, ir.OpAdd, x, i)
			build.If(b, build.Arith(b, ir.OpLtU, at, e.rowBytes()), true, func() {
				b.Store(ir.MemU8, e.byteOffset(at, y), []*ir.Value{build.ArithImm(b, ir.OpShrU, word, 8*i)}, access, 0)
			})
		}
		return nil
	})
}
