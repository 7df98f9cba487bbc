package source

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode obeys a byte-order mark of UTF-8 or UTF-16. Without one the bytes stay as they are, valid UTF-8 or not, so
// that a string literal keeps them.
func Decode(raw []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // Bad UTF-16 is replaced, not refused.
	return string(text)
}

// NewFile decodes a source, and gives it "\n" line ends. Text that is not empty always ends in one.
func NewFile(name string, raw []byte) *File {
	text := strings.TrimRight(Decode(raw), "\x00\x1a") // C callers count the terminator; DOS editors add Ctrl-Z.
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return &File{Name: name, Text: text}
}
