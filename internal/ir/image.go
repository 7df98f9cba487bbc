package ir

// ImageKind is the shape of an image.
type ImageKind uint8

// The shapes. An array's layer is its last coordinate.
const (
	NoImage ImageKind = iota
	Image1D
	Image1DBuffer
	Image1DArray
	Image2D
	Image2DArray
	Image3D
)

// Coordinates is how many numbers name a pixel.
func (k ImageKind) Coordinates() int { return [...]int{0, 1, 1, 2, 2, 3, 3}[k] }

// Texel is the type in which a kernel reads or writes pixels.
type Texel uint8

// The types of pixels in a kernel. Halves are read and written as floats.
const (
	TexelFloat Texel = iota
	TexelInt
	TexelUint
	// These are bits as they lie in memory, in the first component. The coordinate x counts bytes.
	TexelBits8
	TexelBits16
	TexelBits32
)

// Bytes is the size of a texel of plain bits, and zero for any other.
func (t Texel) Bytes() int64 { return [...]int64{TexelBits8: 1, TexelBits16: 2, TexelBits32: 4}[t] }

// ImageAccess describes an OpImageRead or OpImageWrite.
type ImageAccess struct {
	Kind    ImageKind
	Texel   Texel
	Sampler string // the sampler's name in the source; empty for a read without one, which passes sampler 0
}

// The bits of a sampler, which are the values of OpenCL C's CLK_ constants.
const (
	SamplerNormalized     = 1
	SamplerAddressMask    = 0xe
	SamplerAddressNone    = 0
	SamplerClampToEdge    = 2
	SamplerClamp          = 4
	SamplerRepeat         = 6
	SamplerMirroredRepeat = 8
	SamplerNearest        = 0x10
	SamplerLinear         = 0x20
)
