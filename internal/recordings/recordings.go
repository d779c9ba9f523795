// Package recordings holds the logs of real controllers that tests and
// benchmarks read. README.md says how they were made.
package recordings

import (
	"archive/tar"
	"embed"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
)

//go:embed *.tar.zst
var archives embed.FS

// Unpack writes a recording into dir. Its files keep the time at which the
// recording ended.
func Unpack(name, dir string) error {
	archive, err := archives.Open(name + ".tar.zst")
	if err != nil {
		return err
	}
	defer archive.Close()
	plain, err := zstd.NewReader(archive)
	if err != nil {
		return err
	}
	defer plain.Close()
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = writeMember(filepath.Join(dir, header.Name), header, members)
		}
		if err != nil {
			return err
		}
	}
}

func writeMember(path string, header *tar.Header, member io.Reader) error {
	content, err := io.ReadAll(member)
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(filepath.Dir(path), 0o700),
		os.WriteFile(path, content, 0o600),
		os.Chtimes(path, header.ModTime, header.ModTime),
	)
}
