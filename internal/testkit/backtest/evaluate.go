package backtest

import (
	"github.com/kiln/kiln/internal/ir"
)

type lanes [16]uint64

// machine runs a function of ir.StageMachine in the plainest way. Its only memory is the frame.
type machine struct {
	frame    []byte
	address  uint64 // that the frame seems to be at
	values   []lanes
	requests []uint32
}

func (m *machine) run(f *ir.Func) {
	m.values = make([]lanes, f.NumValues())
	for b := f.Entry(); ; {
		for _, v := range b.Values[len(b.Phis()):] {
			var result lanes
			for i := range int(max(v.Lanes, 1)) {
				result[i] = m.lane(v, i) & v.Type.Ones()
			}
			m.values[v.ID] = result
		}
		if b.Kind == ir.Return {
			return
		}
		next := b.Succs[0]
		if b.Kind == ir.Branch && m.get(b.Cond, 0) == 0 {
			next = b.Succs[1]
		}
		arriving := make([]lanes, len(next.Phis()))
		for k, phi := range next.Phis() {
			for i := range arriving[k] {
				arriving[k][i] = m.get(phi.Args[next.PredIndex(b)], i)
			}
		}
		for k, phi := range next.Phis() {
			m.values[phi.ID] = arriving[k]
		}
		b = next
	}
}

func (m *machine) get(v *ir.Value, i int) uint64 {
	if v.IsFloating() {
		return v.Imm
	}
	if v.Lanes == 0 {
		i = 0
	}
	return m.values[v.ID][i]
}

func (m *machine) lane(v *ir.Value, i int) uint64 {
	var args [3]uint64
	for k, arg := range v.Args[:min(len(v.Args), 3)] {
		args[k] = m.get(arg, i)
	}
	if v.Op.Info().Class != ir.Special {
		return ir.Eval(v.Op, v.Type, v.Args[0].Type, args[0], args[1], args[2])
	}
	switch v.Op {
	case ir.OpSelect:
		return args[2-args[0]]
	case ir.OpFrame:
		return m.address
	case ir.OpFixed:
		return load(m.frame[v.Imm:], ir.MemOf(v.Type))
	case ir.OpVector:
		return v.Aux.([]uint64)[i]
	case ir.OpSplat:
		return args[0]
	case ir.OpGetLane:
		return m.get(v.Args[0], int(v.Imm))
	case ir.OpBuild:
		return m.get(v.Args[i], 0)
	case ir.OpHalf:
		return m.get(v.Args[0], i+int(v.Imm)*int(v.Lanes))
	case ir.OpConcat, ir.OpShuffle:
		if v.Op == ir.OpShuffle {
			i = int(v.Aux.([]uint64)[i])
		}
		n := int(v.Args[0].Lanes)
		return m.get(v.Args[i/n], i%n)
	case ir.OpAny, ir.OpAll, ir.OpMaskBits:
		return m.reduce(v)
	case ir.OpHost:
		m.requests = append(m.requests, uint32(v.Imm))
		return 0
	case ir.OpPermute:
		lane := int(args[2]) % (2 * int(v.Lanes))
		return m.get(v.Args[lane/int(v.Lanes)], lane%int(v.Lanes))
	case ir.OpCompress:
		for lane := range int(v.Lanes) {
			if i -= int(m.get(v.Args[1], lane)); i < 0 {
				return m.get(v.Args[0], lane)
			}
		}
		return 0
	case ir.OpPacked:
		return packed(v.Packed(), args[0], args[1])
	case ir.OpRegroup:
		if v.Type == ir.I64 {
			return m.get(v.Args[0], 2*i) | m.get(v.Args[0], 2*i+1)<<32
		}
		return uint64(uint32(m.get(v.Args[0], i/2) >> (i % 2 * 32)))
	case ir.OpUnpack:
		i += int(v.Imm) * int(v.Lanes)
		return m.get(v.Args[0], i/2) >> (i % 2 * 16) & 0xffff
	case ir.OpFence, ir.OpPrefetch:
		return 0
	}
	return m.access(v, i)
}

func (m *machine) reduce(v *ir.Value) (bits uint64) {
	for i := range int(v.Args[0].Lanes) {
		bits |= m.get(v.Args[0], i) << i
	}
	switch v.Op {
	case ir.OpAny:
		return min(bits, 1)
	case ir.OpAll:
		return (bits + 1) >> v.Args[0].Lanes
	}
	return bits
}

func (m *machine) access(v *ir.Value, i int) uint64 {
	writes, mask := v.Op == ir.OpWrite || v.Op == ir.OpScatter, 2
	if writes {
		mask = 3
	}
	if mask < len(v.Args) && m.get(v.Args[mask], i) == 0 {
		return 0
	}
	index := ir.Signed(v.Args[1].Type, m.get(v.Args[1], i))
	at := int64(m.get(v.Args[0], 0)-m.address) + index*int64(v.Scale) + int64(int32(v.Imm))
	if v.Op == ir.OpRead || v.Op == ir.OpWrite {
		at += int64(i * v.Mem.Bytes())
	}
	old := load(m.frame[at:], v.Mem)
	if writes {
		v.Mem.Write(m.frame[at:], m.get(v.Args[2], i))
	} else if v.Op == ir.OpUpdate {
		v.Mem.Write(m.frame[at:], v.Updated(old, m.get(v.Args[3], i), m.get(v.Args[len(v.Args)-1], i)))
	}
	return old
}

func load(from []byte, mem ir.Mem) uint64 {
	if mem == ir.MemU8Pair {
		return uint64(from[0]) | uint64(from[1])<<16
	}
	return mem.Read(from)
}

// packed does an operation on each of the elements in two words.
func packed(p ir.Packed, x, y uint64) (result uint64) {
	bits := 8 * p.Mem.Bytes()
	least, most := int64(0), int64(1)<<bits-1
	if p.Mem == ir.MemS8 || p.Mem == ir.MemS16 {
		least, most = -1<<(bits-1), most/2
	}
	element := func(word uint64) uint64 { return p.Mem.Read([]byte{byte(word), byte(word >> 8)}) }
	for at := 0; at < 32; at += bits {
		n := ir.Signed(ir.I32, ir.Eval(p.Op, ir.I32, ir.I32, element(x>>at), element(y>>at), 0))
		if p.Saturates {
			n = min(max(n, least), most)
		}
		result |= uint64(n) & (1<<bits - 1) << at
	}
	return result
}
