//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/ir"
)

type sampler struct {
	object
	normalized         bool
	addressing, filter uint32
	properties         []uint64
}

func (*sampler) kind() kind { return kind{"a sampler", cl.INVALID_SAMPLER} }

// bits is the sampler as a kernel sees it.
func (s *sampler) bits() uint32 {
	modes := [...]uint32{ir.SamplerAddressNone, ir.SamplerClampToEdge, ir.SamplerClamp, ir.SamplerRepeat,
		ir.SamplerMirroredRepeat}
	bits := modes[s.addressing-cl.ADDRESS_NONE] |
		[...]uint32{ir.SamplerNearest, ir.SamplerLinear}[s.filter-cl.FILTER_NEAREST]
	if s.normalized {
		bits |= ir.SamplerNormalized
	}
	return bits
}

func newSampler(x *context, normalized, addressing, filter uint32, list []uint64) handle {
	switch {
	case normalized > 1:
		refuse(cl.INVALID_VALUE, "normalized_coords is %d, which is neither true nor false", normalized)
	case addressing < cl.ADDRESS_NONE || addressing > cl.ADDRESS_MIRRORED_REPEAT:
		refuse(cl.INVALID_VALUE, "addressing_mode %#x is not one of the CL_ADDRESS_ modes", addressing)
	case filter != cl.FILTER_NEAREST && filter != cl.FILTER_LINEAR:
		refuse(cl.INVALID_VALUE, "filter_mode %#x is neither CL_FILTER_NEAREST nor CL_FILTER_LINEAR", filter)
	}
	return publish(&sampler{normalized: normalized == 1, addressing: addressing, filter: filter, properties: list}, x)
}

//export kilnCreateSampler
func kilnCreateSampler(in handle, normalized, addressing, filter uint32, statusOut address) handle {
	return create("clCreateSampler", statusOut, func(c *call) handle {
		return newSampler(find[*context](c, "context", in), normalized, addressing, filter, nil)
	})
}

//export kilnCreateSamplerWithProperties
func kilnCreateSamplerWithProperties(in handle, list, statusOut address) handle {
	return create("clCreateSamplerWithProperties", statusOut, func(c *call) handle {
		x := find[*context](c, "context", in)
		var normalized, addressing, filter uint64 = 1, cl.ADDRESS_CLAMP, cl.FILTER_NEAREST
		whole := properties(list, cl.INVALID_VALUE, map[uint64]*uint64{
			cl.SAMPLER_NORMALIZED_COORDS: &normalized, cl.SAMPLER_ADDRESSING_MODE: &addressing, cl.SAMPLER_FILTER_MODE: &filter,
		})
		return newSampler(x, uint32(normalized), uint32(addressing), uint32(filter), whole)
	})
}

//export kilnRetainSampler
func kilnRetainSampler(h handle) int32 { return retain[*sampler]("clRetainSampler", "sampler", h) }

//export kilnReleaseSampler
func kilnReleaseSampler(h handle) int32 { return release[*sampler]("clReleaseSampler", "sampler", h) }

//export kilnGetSamplerInfo
func kilnGetSamplerInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetSamplerInfo", func(c *call) {
		s := find[*sampler](c, "sampler", h)
		query{name, room, value, sizeOut}.from(info{
			cl.SAMPLER_REFERENCE_COUNT:   s.referenceCount(),
			cl.SAMPLER_CONTEXT:           s.context.handle,
			cl.SAMPLER_NORMALIZED_COORDS: s.normalized,
			cl.SAMPLER_ADDRESSING_MODE:   s.addressing,
			cl.SAMPLER_FILTER_MODE:       s.filter,
			cl.SAMPLER_PROPERTIES:        s.properties,
		})
	})
}
