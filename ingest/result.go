package ingest

import (
	"cmp"
	"errors"
	"slices"
	"time"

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
	// Name is the path as it was given.
	Name string
	// Known is set if the store already had this reading of the content.
	Known bool
	// FirstRejects has the first reject for each reason that is not a refusal.
	FirstRejects []schema.Reject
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

// summarize lists the files in an order that the order of the paths leaves alone.
func summarize(found *finder, now time.Time) Result {
	result := Result{Skipped: slices.Clone(found.result.Skipped), Refusals: slices.Clone(found.result.Refusals)}
	for _, source := range found.sources {
		for _, file := range source.files {
			result.add(file, now)
		}
		if source.failure != nil {
			result.Refusals = append(result.Refusals, Refusal{source.name, explain(source.failure)})
		}
	}
	slices.SortFunc(result.Inputs, func(a, b Held) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID, b.ID)) })
	slices.SortFunc(result.Skipped, func(a, b Skipped) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortStableFunc(result.Refusals, func(a, b Refusal) int { return cmp.Compare(a.Path, b.Path) })
	if len(result.Inputs) == 0 && len(result.Refusals) == 0 {
		for _, name := range found.given {
			result.Refusals = append(result.Refusals, Refusal{name, holdsNothing})
		}
	}
	return result
}

func (r *Result) add(file *file, now time.Time) {
	for _, reason := range file.problems() {
		r.Refusals = append(r.Refusals, Refusal{file.name, reason})
	}
	switch {
	case file.reading != nil && file.reading.usable():
		input := file.reading.input()
		input.Path, input.ImportedAt = file.path, now
		r.Inputs = append(r.Inputs, Held{
			Input: input, Name: file.name, Known: file.reading.stored != nil, FirstRejects: file.reading.firstRejects(false),
		})
	case file.skip != nil && file.named:
		r.Refusals = append(r.Refusals, Refusal{file.name, file.skip.refusal})
	case file.skip != nil:
		r.Skipped = append(r.Skipped, Skipped{file.name, file.skip.note})
	}
}
