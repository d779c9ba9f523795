package ingest

import (
	"errors"
	"fmt"
	"io/fs"
)

// The ends of the sentences that refuse a file.
const (
	holdsNothing = "holds no text to read. Give logs, events or manifests, or a folder or archive of them."
	changed      = "changed while it was being read. Copy it, then give the copy."
)

// skip is why a file holds nothing to read. That is a refusal if the user named
// the file, and a note if it was in a folder or an archive.
type skip struct{ note, refusal string }

var (
	skipEmpty  = &skip{"empty", "is empty. Check the command that wrote it, then try again."}
	skipBinary = &skip{"binary", "is not text, gzip, zstd, tar or zip. Export it as text or JSON, then try again."}
)

// limitError is a file past a limit. Nothing of it is kept.
type limitError string

func (e limitError) Error() string { return string(e) }

const (
	errExpands limitError = "expands past the limit of 200 times its size, once over 512 MiB. If it is a real log, decompress it first."
	errNested  limitError = "holds archives nested deeper than the limit of 8. Unpack it first."
	errMembers limitError = "holds more than the limit of 200,000 files. Unpack it, and give the folders that matter."
)

// explain completes a sentence about the file that an error is from.
func explain(err error) string {
	if limit, ok := errors.AsType[limitError](err); ok {
		return string(limit)
	}
	pathError, isPath := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "does not exist. Check the path."
	case errors.Is(err, fs.ErrPermission):
		return "may not be read by this user. Change its permissions, or give a copy."
	case isPath:
		return fmt.Sprintf("cannot be read (%v). Check the path and the disk.", pathError.Err)
	}
	return fmt.Sprintf("is cut short or damaged (%v), and was read only as far as that. Fetch it again.", err)
}
