// Package kubectl reads the text that kubectl prints for people, and turns it
// into the JSON of Events and objects.
package kubectl

import "time"

// Document is an Event or an object, and the line that it started on.
type Document struct {
	Line uint64
	JSON string
}

// Reader follows the tables and descriptions of one input.
type Reader struct {
	// CapturedAt is the time that ages count back from.
	CapturedAt time.Time
	// Guessed says that CapturedAt is only the file's time.
	Guessed bool
	// UsedCaptureTime is set once an age has been resolved against CapturedAt.
	UsedCaptureTime bool
}

// Line offers the next line, and reports whether it was kubectl's.
func (r *Reader) Line(_ uint64, _ string, _ func(Document)) bool { return false }

// Flush ends the table or description that is open.
func (r *Reader) Flush(_ func(Document)) {}
