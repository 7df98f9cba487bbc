package args

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source/words"
)

type samplerWord struct {
	word       string
	bits, mask uint32
}

func (w samplerWord) String() string { return w.word }

var samplerWords = []samplerWord{
	{"nearest", ir.SamplerNearest, ir.SamplerNearest | ir.SamplerLinear},
	{"linear", ir.SamplerLinear, ir.SamplerNearest | ir.SamplerLinear},
	{"none", ir.SamplerAddressNone, ir.SamplerAddressMask},
	{"clamp", ir.SamplerClamp, ir.SamplerAddressMask},
	{"clamp_to_edge", ir.SamplerClampToEdge, ir.SamplerAddressMask},
	{"repeat", ir.SamplerRepeat, ir.SamplerAddressMask},
	{"mirrored_repeat", ir.SamplerMirroredRepeat, ir.SamplerAddressMask},
	{"normalized", ir.SamplerNormalized, ir.SamplerNormalized},
}

// ParseSampler reads a form such as sampler:nearest,clamp.
func ParseSampler(text string) (uint32, error) {
	if digits, isBytes := strings.CutPrefix(text, "bytes:"); isBytes {
		if bytes, err := hex.DecodeString(digits); err == nil && len(bytes) == 4 {
			return binary.LittleEndian.Uint32(bytes), nil
		}
	}
	text, isSampler := strings.CutPrefix(strings.ToLower(text), "sampler:")
	if !isSampler {
		return 0, errors.New("this is not a sampler")
	}
	known := lists.Map(samplerWords, samplerWord.String)
	bits, chosen := uint32(ir.SamplerNearest), uint32(0)
	for _, word := range splitList(text) {
		i := slices.Index(known, strings.ReplaceAll(word, "-", "_"))
		if i < 0 {
			return 0, fmt.Errorf("a sampler has no setting %q (%s)", word, words.Choices(word, "settings", known))
		}
		setting := samplerWords[i]
		if chosen&setting.mask != 0 {
			return 0, errors.New("a sampler has one filter and one addressing mode")
		}
		bits, chosen = bits&^setting.mask|setting.bits, chosen|setting.mask
	}
	if bits&ir.SamplerAddressMask >= ir.SamplerRepeat && bits&ir.SamplerNormalized == 0 {
		return 0, errors.New("a sampler repeats only with normalized coordinates (add \",normalized\")")
	}
	return bits, nil
}

// SpellSampler gives the text of a sampler argument.
func SpellSampler(bits uint32) string {
	set := lists.Filter(samplerWords, func(w samplerWord) bool { return bits&w.mask == w.bits })
	text := "sampler:" + lists.Join(set, ",", samplerWord.String)
	if again, err := ParseSampler(text); err != nil || again != bits { // A program may pass one that makes no sense.
		return "bytes:" + hex.EncodeToString(binary.LittleEndian.AppendUint32(nil, bits))
	}
	return text
}
