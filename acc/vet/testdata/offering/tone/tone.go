// Package tone offers its source.
package tone

import (
	"embed"
	"image/color"

	"github.com/kiln/kiln"
)

//go:embed *.go
var source embed.FS

var Floor = 3

func init() { kiln.Offer(source) }

func Curve(c color.Color) int { return int(color.GrayModel.Convert(c).(color.Gray).Y) }
