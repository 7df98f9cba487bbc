package array

import (
	"bytes"
	"fmt"
	"image/jpeg"
)

// DecodeJPEG reads a JPEG file. Its pixels come as they are stored, whatever way up its metadata says to show them.
func DecodeJPEG(file []byte) (*Picture, error) {
	if !bytes.HasPrefix(file, []byte("\xff\xd8")) {
		return nil, wrongFormat(file, "a JPEG picture")
	}
	config, err := jpeg.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return nil, damagedPicture(err)
	}
	if int64(config.Width)*int64(config.Height) > MaxPixels {
		return nil, fmt.Errorf("its %d x %d pixels are over the limit of %d", config.Width, config.Height, MaxPixels)
	}
	pixels, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, damagedPicture(err)
	}
	return &Picture{8, pixels}, nil
}
