package source

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// NewFile decodes a source as an editor may have saved it: in UTF-8, UTF-16 or Latin-1, with or without a
// byte-order mark, and with any kind of line end. Text that is not empty always ends in a newline.
func NewFile(name string, raw []byte) *File {
	text := strings.TrimRight(decode(raw), "\x00\x1a") // C callers count the terminator; DOS editors add Ctrl-Z
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return &File{Name: name, Text: text}
}

func decode(raw []byte) string {
	switch {
	case bytes.HasPrefix(raw, []byte("\xef\xbb\xbf")):
		return decodeBytes(raw[3:])
	case bytes.HasPrefix(raw, []byte("\xff\xfe")):
		return decodeUTF16(raw[2:], binary.LittleEndian)
	case bytes.HasPrefix(raw, []byte("\xfe\xff")):
		return decodeUTF16(raw[2:], binary.BigEndian)
	// Without a mark, UTF-16 shows by the zero halves of its first two characters, which in C are ASCII.
	case len(raw) >= 4 && raw[0] != 0 && raw[1] == 0 && raw[2] != 0 && raw[3] == 0:
		return decodeUTF16(raw, binary.LittleEndian)
	case len(raw) >= 4 && raw[0] == 0 && raw[1] != 0 && raw[2] == 0 && raw[3] != 0:
		return decodeUTF16(raw, binary.BigEndian)
	}
	return decodeBytes(raw)
}

func decodeUTF16(raw []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = order.Uint16(raw[2*i:])
	}
	return string(utf16.Decode(units))
}

// decodeBytes keeps what is valid UTF-8 and reads any other byte as Latin-1, since edited files often mix the two.
func decodeBytes(raw []byte) string {
	if utf8.Valid(raw) {
		return string(raw)
	}
	var text strings.Builder
	text.Grow(len(raw) + len(raw)/8)
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			r = latin1(raw[0])
		}
		text.WriteRune(r)
		raw = raw[size:]
	}
	return text.String()
}

// latin1 decodes a byte of Latin-1, with the curly quotes and dashes that Windows puts among its control codes.
func latin1(b byte) rune {
	if b >= 0x91 && b <= 0x97 {
		return [...]rune{'‘', '’', '“', '”', '•', '–', '—'}[b-0x91]
	}
	return rune(b)
}
