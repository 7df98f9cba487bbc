package array

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxHeapBytes is the most that is read into the Go heap: a PNG file, or a pipe, whose size is known only at its end.
const maxHeapBytes = 256 << 20

// Format is a way to keep an array in a file.
type Format uint8

// The formats.
const (
	Other Format = iota // what the file holds decides
	Raw
	Text
	JSON
	NPY
	PNG
	JPEG
	CSV
	TSV
)

var extensions = map[string]Format{
	".bin": Raw, ".raw": Raw, ".txt": Text, ".json": JSON, ".npy": NPY, ".png": PNG, ".jpg": JPEG, ".jpeg": JPEG,
	".csv": CSV, ".tsv": TSV,
}

// FormatOf tells a file's format by its extension. It refuses the extensions of formats that kiln does not know,
// since taking such a file as raw bytes would be a silent mistake.
func FormatOf(path string) (Format, error) {
	extension := strings.ToLower(filepath.Ext(path))
	switch extension {
	case ".gif", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm":
		return Other, fmt.Errorf("kiln does not know %s pictures: use .png, or .bin for bytes as they are", extension)
	case ".npz", ".xlsx", ".xls", ".mat", ".h5":
		return Other, fmt.Errorf("kiln does not know %s files: use .npy, or .bin for bytes as they are", extension)
	}
	return extensions[extension], nil
}

// signatures are how the files of other formats begin. Each is long enough to be rare at the start of raw numbers.
var signatures = [...]struct{ magic, name string }{
	{npyMagic, "a .npy file"}, {pngMagic, "a PNG picture"}, {"\xff\xd8\xff\xe0", "a JPEG picture"},
	{"\xff\xd8\xff\xe1", "a JPEG picture"}, {"\xff\xd8\xff\xdb", "a JPEG picture"}, {"GIF8", "a GIF picture"},
	{"PK\x03\x04", "a zip archive, such as numpy.savez writes"}, {"\x1f\x8b\x08", "compressed with gzip"},
	{"\x89HDF", "an HDF5 file"}, {"PAR1", "a Parquet file"}, {"RIFF", "a WAV or other RIFF file"},
	{"version ", "text, perhaps a Git LFS pointer"},
}

// Recognise names the format of a file by how it begins, or returns "".
func Recognise(start []byte) string {
	for _, known := range signatures {
		if bytes.HasPrefix(start, []byte(known.magic)) {
			return known.name
		}
	}
	return ""
}

// IsNPY reports whether a file begins as a .npy file does.
func IsNPY(start []byte) bool { return bytes.HasPrefix(start, []byte(npyMagic)) }

// wrongFormat says that a file which begins with start is not what its name promises.
func wrongFormat(start []byte, promised string) error {
	if len(start) == 0 {
		return errors.New("it is empty")
	}
	if name := Recognise(start); name != "" && name != promised {
		return fmt.Errorf("it is not %s but %s", promised, name)
	}
	return fmt.Errorf("it is not %s", promised)
}

// LoadNPY reads the .npy file at path.
func LoadNPY(path string) (*Array, error) { return load(path, maxHeapBytes, ReadNPY) }

// LoadRaw reads the file at path as an array of bytes.
func LoadRaw(path string) (*Array, error) {
	return load(path, maxHeapBytes, func(r io.Reader, size int64) (*Array, error) { return readElements(r, Byte, size) })
}

// LoadPicture reads the PNG or JPEG file at path.
func LoadPicture(path string) (*Picture, error) {
	return load(path, maxHeapBytes, func(r io.Reader, size int64) (*Picture, error) {
		if size > maxHeapBytes {
			return nil, fmt.Errorf("its %d bytes are over the limit of %d MiB for a picture", size, maxHeapBytes>>20)
		}
		file := make([]byte, size)
		if _, err := io.ReadFull(r, file); err != nil {
			return nil, err
		}
		if format, _ := FormatOf(path); format == JPEG {
			return DecodeJPEG(file)
		}
		return DecodePNG(file)
	})
}

// load gives read a file and its size. A pipe is read first, up to limit bytes.
func load[T any](path string, limit int64, read func(r io.Reader, size int64) (T, error)) (result T, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot read %s: %w", path, Cause(err))
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return read(file, info.Size())
	}
	stream, err := readAtMost(file, limit)
	if err != nil {
		return result, err
	}
	return read(bytes.NewReader(stream), int64(len(stream)))
}

// LoadTable reads the file at path as ParseText does.
func LoadTable(path string, wantsWhole bool) (*Table, error) {
	return load(path, MaxTextBytes, func(r io.Reader, _ int64) (*Table, error) {
		raw, err := io.ReadAll(io.LimitReader(r, MaxTextBytes+1))
		if err != nil {
			return nil, err
		}
		return ParseText(raw, wantsWhole)
	})
}

// ReadFile reads a file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	return load(path, limit, func(r io.Reader, _ int64) ([]byte, error) { return readAtMost(r, limit) })
}

// readAtMost reads r to its end, which must come within limit bytes.
func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	all, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(all)) > limit {
		return nil, fmt.Errorf("it goes on past the limit of %d MiB", limit>>20)
	}
	return all, err
}

// Cause strips the operation and path from a file error, for a message that names the file itself.
func Cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
