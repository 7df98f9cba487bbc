package launch

// Usage is the memory that a kernel's own variables need, in bytes.
type Usage struct {
	Local, Private int64
}
