// Package inert keeps text from a log from acting on whatever displays it.
// Terminal escapes, bidirectional controls and other invisible characters are
// spelled out, so that they can be read and do nothing.
package inert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line makes text safe to show on one line.
func Line(text string) string {
	return Block(strings.ReplaceAll(strings.ReplaceAll(text, "\t", " "), "\n", `\n`))
}

// Block makes text safe to show, and keeps its line feeds and tabs.
func Block(text string) string {
	return spellOut(text, func(r rune) string {
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	})
}

// JSON is WriteJSON to one line.
func JSON(value any) (string, error) {
	var encoded strings.Builder
	err := WriteJSON(&encoded, value, "", "")
	return encoded.String(), err
}

// WriteJSON encodes a value without loss, with every invisible character escaped.
// The prefix and the indent are as in json.MarshalIndent.
func WriteJSON(w io.Writer, value any, prefix, indent string) error {
	encoder := json.NewEncoder(escaper{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	return encoder.Encode(value)
}

// escaper passes on whole JSON values, without the encoder's line feed.
type escaper struct{ out io.Writer }

func (e escaper) Write(encoded []byte) (int, error) {
	value := bytes.TrimSuffix(encoded, []byte("\n"))
	if !isPlain(value) {
		value = []byte(spellOut(string(value), jsonEscape))
	}
	_, err := e.out.Write(value)
	return len(encoded), err
}

// isPlain reports whether JSON needs no more escapes. Most is ASCII, which has its controls escaped.
func isPlain(encoded []byte) bool {
	first := slices.IndexFunc(encoded, func(b byte) bool { return b >= unicode.MaxASCII })
	return first < 0 || utf8.Valid(encoded[first:]) && !bytes.ContainsFunc(encoded[first:], invisible)
}

func jsonEscape(r rune) string {
	var escaped strings.Builder
	for _, unit := range utf16.AppendRune(nil, r) {
		fmt.Fprintf(&escaped, `\u%04x`, unit)
	}
	return escaped.String()
}

func spellOut(text string, spell func(rune) string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, invisible) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if invisible(r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func invisible(r rune) bool {
	return r != '\n' && r != '\t' && !unicode.IsGraphic(r)
}
