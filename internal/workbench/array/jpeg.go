package array

import (
	"bytes"
	"image/jpeg"
)

// Each block of 64 pixels takes at least a bit.
const jpegPixelsPerByte = 64 * 8

// DecodeJPEG reads a JPEG file. Its pixels come as they are stored, whatever way up its metadata says to show them.
func DecodeJPEG(file []byte) (*Picture, error) {
	if !bytes.HasPrefix(file, []byte("\xff\xd8")) {
		return nil, wrongFormat(file, "a JPEG picture")
	}
	config, err := jpeg.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return nil, damagedPicture(err)
	}
	if err := checkPixels(config, jpegPixelsPerByte*int64(len(file))); err != nil {
		return nil, err
	}
	pixels, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, damagedPicture(err)
	}
	return &Picture{8, pixels}, nil
}
