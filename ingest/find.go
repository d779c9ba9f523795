package ingest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// stdinName stands for standard input in origins and messages.
const stdinName = "stdin"

// isUnread reports whether a folder is Git's or a store, under whatever name.
func isUnread(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "engine", "engine.lock"))
	return err == nil || filepath.Base(folder) == ".backwake" || filepath.Base(folder) == ".git"
}

// place is where a file is, on disk or inside archives.
type place struct {
	// name is the path as given, and path the absolute one.
	name, path string
	// modified is the file's own time.
	modified time.Time
	// piped is set if there is no such time, and modified is the time of reading.
	piped bool
	// named is set if the user gave the file itself and not what holds it.
	named bool
}

// source is a file on disk, or what was read from a pipe.
type source struct {
	place
	size  int64
	spool *spool
	// files is the text in it, in the order that unpack finds it.
	files []*file
	// failure is what stopped the survey, other than an error in a file.
	failure error
}

func (s *source) open() (*io.SectionReader, func() error, error) {
	if s.spool != nil {
		return s.spool.reader(), func() error { return nil }, nil
	}
	opened, err := os.Open(s.name)
	if err != nil {
		return nil, nil, err
	}
	// A log that is still being written is read as far as it went at first.
	return io.NewSectionReader(opened, 0, s.size), opened.Close, nil
}

// finder turns the user's paths into sources.
type finder struct {
	sources []*source
	given   []string
	// result holds what was skipped or refused on the way.
	result Result
	seen   map[string]bool
}

func find(paths []string, options Options) *finder {
	f := &finder{seen: map[string]bool{}}
	for _, name := range paths {
		var err error
		if name == "-" {
			name = stdinName
			err = f.addStdin(options.Stdin)
		} else {
			err = f.addGiven(name)
		}
		f.given = append(f.given, name)
		f.refuse(name, err)
	}
	return f
}

func (f *finder) refuse(name string, err error) {
	if err != nil {
		f.result.Refusals = append(f.result.Refusals, Refusal{name, explain(err)})
	}
}

func (f *finder) addStdin(stdin io.Reader) error {
	where := place{name: stdinName, path: stdinName, named: true, piped: true}
	if stdin == nil {
		stdin = io.MultiReader()
	}
	if redirected, ok := stdin.(*os.File); ok {
		if info, err := redirected.Stat(); err == nil && info.Mode().IsRegular() {
			where.modified, where.piped = info.ModTime(), false
		}
	}
	return f.addPipe(where, stdin)
}

func (f *finder) addGiven(name string) error {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		f.addFolder(name)
		return nil
	case info.Mode().IsRegular():
		f.addFile(name, info, true)
		return nil
	}
	pipe, err := os.Open(name)
	if err != nil {
		return err
	}
	defer pipe.Close()
	return f.addPipe(place{name: name, path: filepath.ToSlash(name), named: true, piped: true}, pipe)
}

func (f *finder) addPipe(where place, pipe io.Reader) error {
	if !f.isNew(where.path) {
		return nil
	}
	held, err := newSpool(pipe)
	if err != nil {
		return err
	}
	if where.piped {
		where.modified = time.Now()
	}
	f.sources = append(f.sources, &source{place: where, size: held.size, spool: held})
	return nil
}

func (f *finder) addFolder(folder string) {
	entries, err := os.ReadDir(folder)
	f.refuse(folder, err)
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		info, err := os.Stat(name)
		isLink := entry.Type()&fs.ModeSymlink != 0
		switch {
		case err != nil && isLink:
			f.note(name, "broken link")
		case err != nil:
			f.refuse(name, err)
		case info.Mode().IsRegular():
			f.addFile(name, info, false)
		case !info.IsDir():
			f.note(name, "not a file")
		case isLink:
			f.note(name, "link to a folder")
		case !isUnread(name):
			f.addFolder(name)
		}
	}
}

func (f *finder) note(name, reason string) {
	f.result.Skipped = append(f.result.Skipped, Skipped{name, reason})
}

func (f *finder) addFile(name string, info os.FileInfo, named bool) {
	path, err := filepath.Abs(name)
	if f.refuse(name, err); err == nil && f.isNew(path) {
		where := place{name: name, path: filepath.ToSlash(path), modified: info.ModTime(), named: named}
		f.sources = append(f.sources, &source{place: where, size: info.Size()})
	}
}

func (f *finder) isNew(path string) bool {
	seen := f.seen[path]
	f.seen[path] = true
	return !seen
}

func (f *finder) close() {
	for _, source := range f.sources {
		if source.spool != nil {
			source.spool.close()
		}
	}
}
