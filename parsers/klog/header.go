package klog

import (
	"strings"
	"time"

	"backwake/schema"
)

// Header is the start of a klog line, which has no year and no zone:
//
//	I0505 23:00:18.881836       1 scale_up.go:533] Final scale-up plan: …
type Header struct {
	// Level is empty if the line's first letter was lost.
	Level schema.Level
	Month time.Month
	Day   int
	// Clock is the time since midnight, and Slack a second if it has no fraction.
	Clock, Slack time.Duration
	Caller       string
}

var levels = [256]schema.Level{'I': schema.LevelInfo, 'W': schema.LevelWarning, 'E': schema.LevelError, 'F': schema.LevelFatal}

// ParseHeader separates a line's header from its message. It accepts what
// pasting does to one: blanks lost or collapsed, and the first letter, the
// fraction, the process ID or the caller missing.
func ParseHeader(line string) (Header, string, bool) {
	const shortest = len("I050523:00:18")
	if len(line) < shortest {
		return Header{}, line, false
	}
	header, rest := Header{Level: levels[line[0]]}, line
	if header.Level != "" {
		rest = line[1:]
	}
	month, day := twoDigits(rest), twoDigits(rest[2:])
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return Header{}, line, false
	}
	header.Month, header.Day = time.Month(month), day

	rest, ok := header.cutClock(skipBlanks(rest[4:]))
	if !ok {
		return Header{}, line, false
	}
	if header.Caller, rest, ok = CutCaller(rest); !ok && header.Level == "" {
		return Header{}, line, false
	}
	return header, rest, true
}

func (h *Header) cutClock(text string) (string, bool) {
	const width = len("23:00:18")
	if len(text) < width || text[2] != ':' || text[5] != ':' {
		return text, false
	}
	hour, minute, second := twoDigits(text), twoDigits(text[3:]), twoDigits(text[6:])
	if hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60 {
		return text, false
	}
	h.Clock = time.Duration(hour*3600+minute*60+second) * time.Second
	if len(text) == width || text[width] != '.' {
		h.Slack = time.Second
		return text[width:], true
	}
	// klog writes six digits; any more are a process ID whose blanks were lost.
	end := width + 1
	for unit := time.Second / 10; unit >= time.Microsecond && end < len(text) && isDigit(text[end]); unit /= 10 {
		h.Clock += unit * time.Duration(text[end]-'0')
		end++
	}
	return text[end:], true
}

// CutCaller removes the end of a header, "1 scale_up.go:533] ", with or without
// its process ID. If there is none, only leading blanks are removed.
func CutCaller(text string) (caller, message string, ok bool) {
	const longest = 160
	text = skipBlanks(text)
	end := strings.IndexByte(text[:min(len(text), longest)], ']')
	if end < 1 || !isDigit(text[end-1]) {
		return "", text, false
	}
	caller = skipBlanks(skipDigits(text[:end]))
	if strings.IndexByte(caller, ':') < 1 || strings.IndexByte(caller, ' ') >= 0 || strings.IndexByte(caller, '[') >= 0 {
		return "", text, false
	}
	return caller, strings.TrimPrefix(text[end+1:], " "), true
}

// twoDigits reads the number that text starts with, or gives -1.
func twoDigits(text string) int {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return -1
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipDigits(text string) string {
	for text != "" && isDigit(text[0]) {
		text = text[1:]
	}
	return text
}

// skipBlanks also skips the no-break spaces that a copy from a web page holds.
func skipBlanks(text string) string {
	for {
		switch {
		case text != "" && (text[0] == ' ' || text[0] == '\t'):
			text = text[1:]
		case strings.HasPrefix(text, "\u00a0"):
			text = text[len("\u00a0"):]
		default:
			return text
		}
	}
}
