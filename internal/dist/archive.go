package main

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"
)

// file is one member of the archive: a copy of source, or else text.
type file struct {
	name       string
	source     string
	text       string
	executable bool
}

// writeRelease writes dir/name.tar.gz, which unpacks into name/, and beside it a
// checksums.txt for `sha256sum -c`. It returns the archive's path.
func writeRelease(dir, name string, files []file) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	archive, err := os.Create(filepath.Join(dir, name+".tar.gz"))
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	if err := errors.Join(writeArchive(io.MultiWriter(archive, hash), name, files), archive.Close()); err != nil {
		return "", errors.Join(err, os.Remove(archive.Name()))
	}
	checksum := fmt.Appendf(nil, "%x  %s\n", hash.Sum(nil), filepath.Base(archive.Name()))
	return archive.Name(), os.WriteFile(filepath.Join(dir, "checksums.txt"), checksum, 0o644)
}

func writeArchive(w io.Writer, root string, files []file) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, f := range files {
		if err := f.addTo(archive, root); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// addTo leaves out the builder's user and clock, so one commit gives one archive.
func (f file) addTo(archive *tar.Writer, root string) (err error) {
	content := []byte(f.text)
	if f.source != "" {
		if content, err = os.ReadFile(f.source); err != nil {
			return err
		}
	}
	header := &tar.Header{
		Name:    path.Join(root, f.name),
		Size:    int64(len(content)),
		Mode:    0o644,
		ModTime: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC),
	}
	if f.executable {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
