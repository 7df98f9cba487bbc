package codebuilder

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/variables.xml")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := sample(t)
	want := []Buffer{
		{Name: "src", Source: "/home/someone/old workspace/filters/bin_src.bin", Line: 3, Count: 65536, ElementSize: 1,
			IsRandom: true},
		{Name: "dst", Line: 16, Count: 65536, ElementSize: 1, IsOutput: true},
	}
	wide, _ := binary.Append(nil, binary.BigEndian,
		utf16.Encode([]rune("\ufeff<?xml version=\"1.0\" encoding=\"utf-16\"?>"+clean)))
	for _, text := range []string{
		clean, "\ufeff" + clean, string(wide), strings.ReplaceAll(clean, "\n", "\r\n"), "<All>" + clean + "</All>",
		strings.NewReplacer("true", " True ", "false", "FALSE", "uchar", "CL_UCHAR").Replace(clean),
	} {
		if v, err := Parse("v.xml", []byte(text)); err != nil || !slices.Equal(v.Buffers, want) {
			t.Errorf("%.20q gives %v, %v", text, v, err)
		}
	}
}

func TestMistakesNameTheirCause(t *testing.T) {
	clean := sample(t)
	for text, want := range map[string]string{
		"<html/>": "not Code Builder's", clean[:200]: "not well-formed", strings.Repeat("<a>", 100): "nested more than",
		strings.Replace(clean, "65536", "65,536", 1):                       `v.xml:3: buffer "src": <BufferSize>`,
		strings.Replace(clean, "<InitByZero>false", "<InitByZero>nein", 1): "<InitByZero> is 0, 1, false or true",
		strings.Repeat(" ", MaxBytes+1):                                    "over the limit",
	} {
		if _, err := Parse("v.xml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample(f)))
	f.Fuzz(func(t *testing.T, raw []byte) {
		v, err := Parse("v.xml", raw)
		if err == nil && slices.ContainsFunc(v.Buffers, func(b Buffer) bool { return b.Name == "" || b.Count < 1 }) {
			t.Fatalf("got %v", v)
		}
	})
}
