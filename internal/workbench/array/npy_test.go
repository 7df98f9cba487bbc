package array

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func addFixtures(f *testing.F, pattern string) {
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, path := range paths {
		f.Add(fixture(f, filepath.Base(path)))
	}
}

func littleEndian(t *testing.T, values any) []byte {
	t.Helper()
	encoded, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func readBytes(file []byte) (*Array, error) { return ReadNPY(bytes.NewReader(file), int64(len(file))) }

func withHeader(text, data string) []byte {
	return []byte(npyMagic + "\x01\x00" + string([]byte{byte(len(text)), byte(len(text) >> 8)}) + text + data)
}

func TestNPYIsReadHoweverItWasSaved(t *testing.T) {
	counting := make([]int16, 24)
	for i := range counting {
		counting[i] = int16(i)
	}
	type contents struct {
		typeName, shape string
		values          any
	}
	cube := contents{"int16", "(2, 3, 4)", counting}
	for name, want := range map[string]contents{
		"plain": cube, "version2": cube, "version3": cube, "big-endian": cube, "fortran": cube, "fortran-big-endian": cube,
		"complex": {"float32", "(2, 2, 2)", []float32{1, 2, 3, 4, 5, 6, 7, 8}},
		"bool":    {"uint8", "(2,)", []byte{1, 0}},
		"scalar":  {"uint8", "()", []byte{7}},
		"empty":   {"float32", "(0, 3)", []byte{}},
	} {
		a, err := LoadNPY(filepath.Join("testdata", name+".npy"))
		if err != nil {
			t.Fatal(err)
		}
		if a.Type.String() != want.typeName || FormatShape(a.Shape) != want.shape ||
			!bytes.Equal(a.Bytes, littleEndian(t, want.values)) {
			t.Errorf("%s is %v %v %v, want %v", name, a.Type, a.Shape, a.Bytes, want)
		}
		a.Free()
	}
}

func TestNPYIsWrittenAsNumPyWritesIt(t *testing.T) {
	for _, name := range []string{"plain.npy", "scalar.npy", "empty.npy", "record.npy"} {
		want := fixture(t, name)
		a, err := readBytes(want)
		if err != nil {
			t.Fatal(err)
		}
		var got bytes.Buffer
		// NumPy may pad the header further, so its length and its spaces are left out.
		squeeze := func(file []byte) string { return strings.ReplaceAll(string(file[:8])+string(file[10:]), " ", "") }
		if err := a.WriteNPY(&got); err != nil || squeeze(got.Bytes()) != squeeze(want) || (got.Len()-len(a.Bytes))%64 != 0 {
			t.Errorf("%s is written as %q (%v), want %q", name, &got, err, want)
		}
		a.Free()
	}
}

func TestNPYHeadersFromOtherWriters(t *testing.T) {
	a, err := readBytes(withHeader(`{"shape":(2L,),"fortran_order":False,"descr":"u1"}`, "ab"))
	if err != nil {
		t.Fatal(err)
	}
	defer a.Free()
	if string(a.Bytes) != "ab" {
		t.Errorf("got %q, want \"ab\"", a.Bytes)
	}
}

func TestBadNPYIsRefusedWithTheCause(t *testing.T) {
	plain := fixture(t, "plain.npy")
	shaped := func(shape string) []byte {
		return withHeader("{'descr': '<f4', 'fortran_order': False, 'shape': "+shape+"}", "")
	}
	for cause, file := range map[string][]byte{
		"it is empty":                     nil,
		"but a PNG picture":               fixture(t, "grey.png"),
		"numpy.savez":                     []byte("PK\x03\x04...."),
		"version 4":                       []byte(npyMagic + "\x04\x00...."),
		"within its header":               plain[:20],
		"takes 48 bytes, and it holds 47": plain[:len(plain)-1],
		"takes 4000000000 bytes":          shaped("(1000000000,)"),
		"over the limit of 256 GiB":       shaped("(4294967296, 4294967296)"),
		"header is damaged":               shaped("(-1,)"),
		"not the Python dictionary":       shaped(strings.Repeat("(", 1000)),
		"header of 4294967295 bytes":      []byte(npyMagic + "\x02\x00\xff\xff\xff\xff"),
		"holds text":                      fixture(t, "text.npy"),
	} {
		if _, err := readBytes(file); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

// FuzzNPY checks that no file panics, and that whatever is read can be written and read again.
func FuzzNPY(f *testing.F) {
	addFixtures(f, "*.npy")
	f.Fuzz(func(t *testing.T, file []byte) {
		first, err := readBytes(file)
		if err != nil {
			return
		}
		defer first.Free()
		var written bytes.Buffer
		if err := first.WriteNPY(&written); err != nil {
			t.Fatal(err)
		}
		second, err := readBytes(written.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		defer second.Free()
		if second.Type != first.Type || !slices.Equal(second.Shape, first.Shape) || !bytes.Equal(second.Bytes, first.Bytes) {
			t.Errorf("%v %v came back as %v %v, or with other bytes", first.Type, first.Shape, second.Type, second.Shape)
		}
	})
}
