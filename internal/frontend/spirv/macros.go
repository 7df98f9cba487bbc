package spirv

// Specialisation constants as macros, which is how the command, jobs and program binaries give them.

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// SpecPrefix, with a SpecId after it, is the name of a constant's macro.
const SpecPrefix = "SPEC_"

// SpecMacro gives the NAME=VALUE that sets a constant to these bytes.
func SpecMacro(specID uint32, value []byte) string {
	var word [8]byte
	copy(word[:], value)
	return fmt.Sprintf("%s%d=%#x", SpecPrefix, specID, binary.LittleEndian.Uint64(word[:]))
}

// Specialize gives Options.SpecConstants for those of some macros that start with SpecPrefix. A value is a number of
// the constant's type, or its bits in hexadecimal.
func (u *Unit) Specialize(macros []string) (map[uint32][]byte, error) {
	constants := map[uint32][]byte{}
	for _, macro := range macros {
		name, text, hasValue := strings.Cut(macro, "=")
		number, isConstant := strings.CutPrefix(name, SpecPrefix)
		specID, err := strconv.ParseUint(number, 10, 32)
		if !isConstant || err != nil {
			continue
		} else if !hasValue {
			text = "1"
		}
		size, exists := u.SpecConstantSize(uint32(specID))
		if !exists {
			return nil, fmt.Errorf("%s: the module has no specialisation constant %d", macro, specID)
		}
		isFloat := u.definition(u.definition(u.specIDs[uint32(specID)]).word(0)).op == opTypeFloat
		bits, err := parseConstant(text, 8*size, isFloat)
		if err != nil {
			return nil, fmt.Errorf("%s: constant %d is %s of %d bits", macro, specID,
				map[bool]string{false: "an integer", true: "a float"}[isFloat], 8*size)
		}
		constants[uint32(specID)] = binary.LittleEndian.AppendUint64(nil, bits)[:size]
	}
	return constants, nil
}

func parseConstant(text string, width int, isFloat bool) (uint64, error) {
	switch {
	case strings.HasPrefix(text, "0x") || !isFloat && !strings.HasPrefix(text, "-"):
		return strconv.ParseUint(text, 0, width)
	case !isFloat:
		n, err := strconv.ParseInt(text, 0, width)
		return uint64(n), err
	}
	x, err := strconv.ParseFloat(strings.TrimSuffix(text, "f"), width)
	single := uint64(math.Float32bits(float32(x)))
	switch width {
	case 16:
		return ir.Eval(ir.OpFloatToHalf, ir.I32, ir.F32, single, 0, 0), err
	case 32:
		return single, err
	}
	return math.Float64bits(x), err
}
