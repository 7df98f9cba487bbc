// Package gpu adds GPUs to kiln's devices. Import it for its effect:
//
//	import _ "github.com/kiln/kiln/gpu"
//
// The device "cuda" is an NVIDIA GPU, and "opencl" is any vendor's, through its OpenCL driver. Further ones are
// "cuda:1", "opencl:1" and so on. Choose one with KILN_DEVICE, or with a selector such as kiln.GPU.
//
// No toolkit or cgo is needed. A driver is loaded only when its devices are asked for, but a program that imports
// this package is linked dynamically. The build tag nogpu empties the package, which gives a static program.
package gpu
