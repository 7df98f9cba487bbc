package x86

import (
	"encoding/binary"

	"github.com/kiln/kiln/internal/backend/link"
)

func (e *emitter) conditionOf(j link.Jump) condition {
	if j.If == nil {
		return always
	}
	return e.conditions[j.If.ID] ^ condition(bit(j.Negated))
}

const shortJumpBytes = 2

func (*emitter) JumpBytes(j link.Jump) int32 {
	if j.Far {
		return 5 + int32(bit(j.If != nil))
	}
	return shortJumpBytes
}

func (*emitter) Reaches(_ link.Jump, distance int32) bool {
	return distance-shortJumpBytes == int32(int8(distance-shortJumpBytes))
}

func (e *emitter) AppendJump(out []byte, j link.Jump, distance int32) []byte {
	distance -= e.JumpBytes(j)
	switch c := e.conditionOf(j); {
	case !j.Far:
		return append(out, shortJump(c), byte(distance))
	case c == always:
		out = append(out, 0xe9)
	default:
		out = append(out, 0x0f, 0x80|byte(c))
	}
	return binary.LittleEndian.AppendUint32(out, uint32(distance))
}

func (e *emitter) JumpText(j link.Jump, label string) string {
	return "j" + conditionNames[e.conditionOf(j)] + " " + label
}

func (*emitter) Patch(code []byte, _ link.Reference, distance int32) {
	binary.LittleEndian.PutUint32(code, uint32(distance))
}

// nops are the recommended instructions of each length that do nothing.
var nops = [...]string{
	"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00", "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

func (*emitter) AppendNops(out []byte, n int) []byte {
	for ; n > 0; n -= len(nops) - 1 {
		out = append(out, nops[min(n, len(nops)-1)]...)
	}
	return out
}
