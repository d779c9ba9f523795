package ingest

import (
	"errors"

	"backwake/schema"
)

// Result says what became of everything that an import was given.
type Result struct {
	// Inputs are the files that the store now holds, in order of path.
	Inputs []Held
	// Skipped are the files in folders and archives that hold no text.
	Skipped []Skipped
	// Refusals are the files, or parts of files, that could not be read.
	Refusals []Refusal
}

// Held is what one file held.
type Held struct {
	schema.Input
	// Known is set if the store already had this reading of the content.
	Known bool
}

// Skipped is a file that was passed over, which is no failure.
type Skipped struct {
	Path   string
	Reason string
}

// Refusal is a file, or a part of one, that could not be read.
type Refusal struct {
	Path string
	// Reason completes a sentence about the file, and gives the next step.
	Reason string
}

func (r Refusal) Error() string { return r.Path + " " + r.Reason }

// Err joins the refusals, or is nil if there are none.
func (r Result) Err() error {
	errs := make([]error, len(r.Refusals))
	for i, refusal := range r.Refusals {
		errs[i] = refusal
	}
	return errors.Join(errs...)
}
