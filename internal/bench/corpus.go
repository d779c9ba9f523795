package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/zeebo/xxh3"

	"backwake/internal/recordings"
)

const megabyte = 1_000_000

// corpus is one log file to import.
type corpus struct {
	path         string
	bytes, lines int64
	// end is a time just after the last line.
	end time.Time
}

// recording is an unpacked recording to replay.
type recording struct {
	name, dir string
	end       time.Time
}

func unpack(name, work string) (recording, error) {
	r := recording{name: name, dir: filepath.Join(work, name, "input")}
	if err := recordings.Unpack(name, filepath.Dir(r.dir)); err != nil {
		return r, err
	}
	info, err := os.Stat(filepath.Join(r.dir, "audit.log"))
	if err != nil {
		return r, err
	}
	r.end = info.ModTime().UTC()
	return r, nil
}

func (r recording) replay(file string) (replay, error) {
	recorded, err := os.ReadFile(filepath.Join(r.dir, file))
	return newReplay(recorded, r.end.Year(), xxh3.HashString(r.name)), err
}

// rounds replays one of the recording's files into path. The last round has the
// recording's own times, so a longer corpus reaches further back.
func (r recording) rounds(file, path string, rounds int) (corpus, error) {
	return r.roundsBefore(file, path, rounds, 0)
}

// roundsBefore is rounds for those that come before some later ones.
func (r recording) roundsBefore(file, path string, rounds, later int) (corpus, error) {
	replay, err := r.replay(file)
	if err != nil {
		return corpus{}, err
	}
	end := r.end.Add(time.Second - time.Duration(later)*roundLength)
	return writeCorpus(path, end, func(w io.Writer) error { return replay.write(w, 1-later-rounds, 1-later) })
}

// sized replays one of the recording's files until it is about size bytes long.
func (r recording) sized(file, path string, size int64) (corpus, error) {
	info, err := os.Stat(filepath.Join(r.dir, file))
	if err != nil {
		return corpus{}, err
	}
	return r.rounds(file, path, int(max(size/info.Size(), 1)))
}

func writeCorpus(path string, end time.Time, write func(io.Writer) error) (corpus, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return corpus{}, err
	}
	file, err := os.Create(path)
	if err != nil {
		return corpus{}, err
	}
	made := corpus{path: path, end: end}
	// Syncing now keeps the write-back out of the timed runs.
	err = errors.Join(write(io.MultiWriter(file, &made)), file.Sync(), file.Close(), os.Chtimes(path, end, end))
	return made, err
}

// Write counts what is written to the corpus.
func (c *corpus) Write(text []byte) (int, error) {
	c.bytes += int64(len(text))
	c.lines += int64(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

// transform writes a corpus with each line of c rewritten.
func (c corpus) transform(path string, rewrite func(w io.Writer, line []byte) error) (corpus, error) {
	file, err := os.Open(c.path)
	if err != nil {
		return corpus{}, err
	}
	defer file.Close()
	return writeCorpus(path, c.end, func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 1<<20)
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, 16<<20)
		for lines.Scan() {
			if err := rewrite(buffered, lines.Bytes()); err != nil {
				return err
			}
		}
		return errors.Join(lines.Err(), buffered.Flush())
	})
}

// timeOf dates a klog line of the corpus, which spans less than a year.
func (c corpus) timeOf(line []byte) time.Time {
	at, err := time.Parse(headerLayout, string(line[min(1, len(line)):min(1+len(headerLayout), len(line))]))
	if err != nil {
		return c.end
	}
	if at = at.AddDate(c.end.Year(), 0, 0); at.After(c.end) {
		return at.AddDate(-1, 0, 0)
	}
	return at
}

// wrapped puts each klog line in the JSON that VictoriaLogs reads.
func (c corpus) wrapped() (corpus, error) {
	return c.transform(c.path+".jsonl", func(w io.Writer, line []byte) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(struct {
			Time    time.Time `json:"_time"`
			Message string    `json:"_msg"`
		}{c.timeOf(line), string(line)})
	})
}
