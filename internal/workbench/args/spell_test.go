package args

import (
	"testing"

	"github.com/kiln/kiln/internal/ir"
)

func TestGapsAreSpelledOnlyOnRequest(t *testing.T) {
	char := &ir.DataType{Name: "char", Size: 1, Align: 1, Scalar: "char", Length: 1}
	pair := &ir.DataType{Name: "pair", Size: 2, Align: 1, Fields: []ir.Field{{Name: "a", Type: char}}}
	full := []byte{1, 2}
	got := [...]string{SpellValue(pair, full), SpellAllBytes(pair, full), SpellAllBytes(pair, []byte{1, 0})}
	if want := [...]string{"{a=1}", "bytes:0102", "{a=1}"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
