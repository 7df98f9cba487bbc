// Package diag reports the errors of one compilation, and unwinds out of the construct that holds one.
//
// The unwinding is a panic that never leaves Guard. It spares each rule of the grammar and of typing from testing
// the results of the others, and it means that no ill-typed node is ever built.
package diag

import "github.com/kiln/kiln/internal/source"

// Reporter adds to a build's log.
type Reporter struct {
	Log        *source.Diagnostics
	NoWarnings bool

	errors, abandoned int
	abandoning        bool // the panic under way ends only a construct, not the compilation
}

// stop is the panic that follows a reported error.
type stop struct{}

// Warnf reports a warning.
func (r *Reporter) Warnf(pos source.Pos, format string, args ...any) {
	if !r.NoWarnings {
		r.Log.Warnf(pos, format, args...)
	}
}

// Errorf reports an error and goes on, unless there are too many.
func (r *Reporter) Errorf(pos source.Pos, format string, args ...any) {
	r.Log.Errorf(pos, format, args...)
	if r.errors++; r.errors > source.MaxErrors {
		panic(stop{})
	}
}

// Annotate gives notes to the latest message.
func (r *Reporter) Annotate(notes ...string) { (*r.Log)[len(*r.Log)-1].Notes = notes }

// Failf reports an error and abandons the construct.
func (r *Reporter) Failf(pos source.Pos, format string, args ...any) {
	r.Errorf(pos, format, args...)
	r.Abandon()
}

// Fatalf reports an error and ends the compilation.
func (r *Reporter) Fatalf(pos source.Pos, format string, args ...any) {
	r.Log.Errorf(pos, format, args...)
	panic(stop{})
}

// Abandon unwinds to the nearest Try.
func (r *Reporter) Abandon() {
	r.abandoning = true
	panic(stop{})
}

// Abandoned counts the constructs that have been abandoned.
func (r *Reporter) Abandoned() int { return r.abandoned }

// Try runs one construct, and reports false if it is abandoned.
func (r *Reporter) Try(construct func()) (ok bool) {
	defer func() {
		if !r.abandoning {
			return
		}
		r.abandoning = false
		_ = recover()
		if r.abandoned++; r.abandoned > 4*source.MaxErrors {
			panic(stop{})
		}
	}()
	construct()
	return true
}

// Guard runs one stage of a compilation to its end or its fatal error. Any other panic becomes an error at where().
func (r *Reporter) Guard(where func() source.Pos, stage func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (stop{}) {
			r.Log.Errorf(where(), "internal error in the compiler: %v; please report it with this source", cause)
		}
	}()
	stage()
}
