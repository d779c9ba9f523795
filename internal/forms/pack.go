package forms

import (
	"archive/tar"
	"archive/zip"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

// The packers write to memory, which cannot fail.

// Gzip compresses a text.
func Gzip(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	writer.Close()
	return packed.String()
}

// Zstd compresses a text.
func Zstd(text string) string {
	writer, _ := zstd.NewWriter(nil)
	return string(writer.EncodeAll([]byte(text), nil))
}

// Tar packs pairs of a name and a content. A content of "->x" is a link to x.
func Tar(members ...string) string {
	var packed strings.Builder
	writer := tar.NewWriter(&packed)
	for i := 0; i < len(members); i += 2 {
		if target, ok := strings.CutPrefix(members[i+1], "->"); ok {
			_ = writer.WriteHeader(&tar.Header{Name: members[i], Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = writer.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1]))})
		_, _ = writer.Write([]byte(members[i+1]))
	}
	writer.Close()
	return packed.String()
}

// Zip packs pairs of a name and a content.
func Zip(members ...string) string {
	var packed strings.Builder
	writer := zip.NewWriter(&packed)
	for i := 0; i < len(members); i += 2 {
		member, _ := writer.Create(members[i])
		_, _ = member.Write([]byte(members[i+1]))
	}
	writer.Close()
	return packed.String()
}

// UTF16 encodes a text as Windows PowerShell does.
func UTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	return encoded
}
