// Package inert keeps text from a log from acting on whatever displays it.
// Terminal escapes, bidirectional controls and other invisible characters are
// spelled out, so that they can be read and do nothing.
package inert

import (
	"bytes"
	"encoding/json"
	"fmt"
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

// JSON encodes a value without loss, with every invisible character escaped.
// An empty indent gives one line. There is no final line feed.
func JSON(value any, indent string) (string, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return "", fmt.Errorf("encode JSON: %w", err)
	}
	return spellOut(strings.TrimSuffix(encoded.String(), "\n"), jsonEscape), nil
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
