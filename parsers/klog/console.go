package klog

import (
	"regexp"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/stamp"
	"backwake/schema"
)

var (
	consoleParsers fastjson.ParserPool
	// loggerName tells a logger from a message's first word once tabs are lost.
	loggerName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:controllers?|setup|webhook|[a-z][\w-]*(?:\.[\w-]+)+)$`)
	})
)

// ParseConsole reads a line of zap's console format as a record in klog's text
// form. Its tabs may have become spaces. If an envelope took its time, the
// record is undated.
//
//	2023-08-09T07:52:34.298Z	INFO	controller.termination	cordoned node	{"node": "ip-10-0-1-7"}
func ParseConsole(line string) (schema.Record, bool) {
	at, rest, dated := stamp.Cut(line)
	if !dated && line != "" && isDigit(line[0]) {
		first, after := cutWord(line)
		if at = stamp.Parse(first); !at.IsZero() {
			rest = after
		}
	}
	name, rest := cutWord(skipBlanks(rest))
	if len(name) > len("WARNING") || name != strings.ToUpper(name) && at.IsZero() {
		return schema.Record{}, false
	}
	record := schema.Record{Time: at.Time, Slack: at.Slack, Format: schema.FormatLog, Level: ParseLevel(name)}
	if record.Level == "" {
		return schema.Record{}, false
	}

	parser := consoleParsers.Get()
	defer consoleParsers.Put(parser)
	rest, fields := cutFields(rest, parser)
	logger, rest := cutLogger(rest)
	if word, after := cutWord(rest); strings.Contains(word, ".go:") && after != "" {
		record.Caller, rest = word[strings.LastIndexByte(word, '/')+1:], after
	}
	if at.IsZero() && logger == "" && fields == nil {
		return schema.Record{}, false
	}
	record.Message = textForm(rest, logger, fields, nil)
	return record, true
}

func cutLogger(text string) (logger, rest string) {
	word, after := cutWord(text)
	if after == "" || strings.Contains(word, ".go:") || text[len(word)] != '\t' && !loggerName().MatchString(word) {
		return "", text
	}
	return word, after
}

// cutFields removes the JSON object that ends a line. The message may hold JSON
// too, so the object is the first from the left that reaches the end.
func cutFields(text string, parser *fastjson.Parser) (string, *fastjson.Value) {
	const maxAttempts = 16
	text = strings.TrimRight(text, " \t")
	for from, attempt := 1, 0; attempt < maxAttempts && from < len(text) && strings.HasSuffix(text, "}"); attempt++ {
		found := strings.Index(text[from:], `{"`)
		if found < 0 {
			break
		}
		start := from + found
		if text[start-1] == ' ' || text[start-1] == '\t' {
			if fields, err := parser.Parse(text[start:]); err == nil {
				return strings.TrimRight(text[:start], " \t"), fields
			}
		}
		from = start + 1
	}
	return text, nil
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexAny(text, " \t")
	if end < 0 {
		return text, ""
	}
	return text[:end], skipBlanks(text[end:])
}
