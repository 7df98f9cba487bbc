package compiled

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
)

func FuzzOpen(f *testing.F) {
	p := &Program{Kind: Object,
		units: []*unit{{text: []byte("x"), options: "-w", headers: []File{{Name: "a.h", Text: []byte("y")}}}}}
	whole := p.Binary()
	f.Add(whole[:len(whole)-4])
	f.Fuzz(func(t *testing.T, body []byte) {
		first, err := Open(binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body)))
		if err != nil {
			return
		}
		if second, err := Open(first.Binary()); err != nil || !bytes.Equal(second.Binary(), first.Binary()) {
			t.Errorf("it does not read back as it was written: %v", err)
		}
	})
}
