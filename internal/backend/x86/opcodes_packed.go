package x86

import "github.com/kiln/kiln/internal/ir"

// byElement has a row for each form of memory from ir.MemS8 to ir.MemU16.
type byElement [4]*opcode

func narrowOp(name string, a attrs, code byte) *opcode { return def(name, a|both|p66, code, rvm(full)) }

// Arithmetic on bytes and shorts.
var (
	vpaddw  = narrowOp("vpaddw", m0F|commutes, 0xfd)
	vpsubb  = narrowOp("vpsubb", m0F, 0xf8)
	vpsubw  = narrowOp("vpsubw", m0F, 0xf9)
	vpmullw = narrowOp("vpmullw", m0F|commutes, 0xd5)

	wrapping = map[ir.Op]byElement{
		ir.OpAdd: {vpaddb, vpaddb, vpaddw, vpaddw},
		ir.OpSub: {vpsubb, vpsubb, vpsubw, vpsubw},
		ir.OpMul: {2: vpmullw, 3: vpmullw},
		ir.OpMinS: {
			narrowOp("vpminsb", m0F38|commutes, 0x38), narrowOp("vpminub", m0F|commutes, 0xda),
			narrowOp("vpminsw", m0F|commutes, 0xea), narrowOp("vpminuw", m0F38|commutes, 0x3a),
		},
		ir.OpMaxS: {
			narrowOp("vpmaxsb", m0F38|commutes, 0x3c), narrowOp("vpmaxub", m0F|commutes, 0xde),
			narrowOp("vpmaxsw", m0F|commutes, 0xee), narrowOp("vpmaxuw", m0F38|commutes, 0x3e),
		},
	}
	saturating = map[ir.Op]byElement{
		ir.OpAdd: {
			narrowOp("vpaddsb", m0F|commutes, 0xec), narrowOp("vpaddusb", m0F|commutes, 0xdc),
			narrowOp("vpaddsw", m0F|commutes, 0xed), narrowOp("vpaddusw", m0F|commutes, 0xdd),
		},
		ir.OpSub: {
			narrowOp("vpsubsb", m0F, 0xe8), narrowOp("vpsubusb", m0F, 0xd8), narrowOp("vpsubsw", m0F, 0xe9), vpsubusw,
		},
	}
)

func packedOpcode(p ir.Packed) *opcode {
	if p.Saturates {
		return saturating[p.Op][p.Mem-ir.MemS8]
	}
	return wrapping[p.Op][p.Mem-ir.MemS8]
}
