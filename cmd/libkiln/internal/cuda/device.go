package cuda

import "encoding/binary"

// Device is what is said of the device, beyond what every GPU of its compute capability has.
type Device struct {
	Name                          string
	Processors                    int
	MemoryBytes, MostSharedMemory uint64
}

// The compute capability. It is that of nvcc's default target, so that programs choose no later features by it.
const Major, Minor = 7, 5

// fact is an attribute, by its number, and its place in a cudaDeviceProp. The size is zero if it has none.
type fact struct {
	attribute, offset, size int
	value                   uint64
}

func (d Device) facts() []fact {
	const registers, kilohertz = 65536, 1_000_000
	return []fact{
		{1, 320, 4, MaxBlockSize}, {2, 324, 4, MaxBlockSize}, {3, 328, 4, MaxBlockSize}, {4, 332, 4, MaxBlockDepth},
		{5, 336, 4, MaxGridWidth}, {6, 340, 4, MaxGridSide}, {7, 344, 4, MaxGridSide}, {8, 296, 8, SharedBytes},
		{9, 352, 8, 64 << 10}, // constant memory
		{10, 308, 4, WarpSize},
		{11, 312, 8, 1<<31 - 1}, // the largest pitch
		{12, 304, 4, registers}, {82, 632, 4, registers}, {13, 0, 0, kilohertz}, {36, 0, 0, kilohertz},
		{14, 368, 8, 512}, // the alignment of textures
		{15, 0, 0, 1},     // copies overlap launches
		{16, 384, 4, uint64(d.Processors)},
		{19, 392, 4, 1},            // it maps host memory
		{31, 560, 4, 1},            // launches overlap
		{37, 592, 4, 64},           // the width of the memory's bus
		{39, 604, 4, MaxBlockSize}, // threads on a processor
		{40, 584, 4, 2},            // copy engines
		{41, 588, 4, 1},            // unified addresses
		{75, 360, 4, Major}, {76, 364, 4, Minor}, {81, 624, 8, d.MostSharedMemory}, {97, 672, 8, d.MostSharedMemory},
		{83, 636, 4, 1},   // managed memory
		{106, 688, 4, 16}, // blocks on a processor
		{115, 720, 4, 1},  // allocations in a stream's order
	}
}

// Attribute is zero for a feature that the device lacks.
func (d Device) Attribute(number int) int32 {
	for _, f := range d.facts() {
		if f.attribute == number {
			return int32(f.value)
		}
	}
	return 0
}

// Properties gives the bytes of a cudaDeviceProp.
func (d Device) Properties() []byte {
	properties := make([]byte, 1008)
	copy(properties[:255], d.Name)
	binary.LittleEndian.PutUint64(properties[288:], d.MemoryBytes)
	for _, f := range d.facts() {
		copy(properties[f.offset:][:f.size], binary.LittleEndian.AppendUint64(nil, f.value))
	}
	return properties
}
