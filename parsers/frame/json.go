package frame

import (
	"slices"
	"strings"
)

const (
	// lookaheadBytes is how far past its start a list is searched for the
	// members that follow it, such as its kind.
	lookaheadBytes = 4 << 20
	// wrapperBytes bounds the members that are repeated around each item.
	wrapperBytes = 4 << 10
)

// otlpKey names a list whose items cannot be told for what they are without it.
const otlpKey = `"resourceLogs"`

// listKeys name the arrays that hold one record in each element.
var listKeys = []string{
	`"items"`, `"Records"`, `"records"`, `"entries"`, `"Events"`, `"events"`,
	`"logEvents"`, `"value"`, `"results"`, otlpKey,
}

// StartsJSON tells an object or an array of them from text in brackets.
func StartsJSON(text string) bool {
	if text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	rest := strings.TrimLeft(text[1:], " \t\r\n")
	switch {
	case rest == "":
		return true
	case text[0] == '{':
		return rest[0] == '"' || rest[0] == '}'
	}
	// Fluent Bit puts a time before its record.
	if record, timed := strings.CutPrefix(strings.TrimLeft(rest, "0123456789."), ","); timed {
		return strings.HasPrefix(strings.TrimLeft(record, " "), `{"`)
	}
	return rest[0] == ']' || rest[0] == '[' || StartsJSON(rest)
}

// document frames the JSON value that the window starts with.
func (f *Framer) document() {
	first, at := f.peek(0)
	f.advance(at)
	if first == '[' {
		f.advance(1)
		f.elements("", "")
		return
	}
	key, open, found := f.findList()
	if !found {
		f.value("", "")
		f.skipComma()
		return
	}
	before, after := f.wrapper(key, open)
	f.advance(open + 1)
	if f.elements(before, after) {
		end, result := f.scanValue(restOfObject(), 0, MaxRecordBytes)
		if result != whole {
			f.abandon(end, result)
			return
		}
		f.advance(end)
	}
}

// wrapper gives what makes each item a list of one, so that it keeps what the list
// says of it. Most lists say nothing.
func (f *Framer) wrapper(key string, open int) (before, after string) {
	before, after = strings.Clone(f.text()[:open+1]), "]"+f.membersAfter(open)
	switch {
	case strings.Contains(before+after, ",") && len(before)+len(after) <= wrapperBytes:
		return before, after
	case key == otlpKey:
		return "{" + key + ":[", "]}"
	}
	return "", ""
}

func restOfObject() *scanner {
	s := &scanner{depth: 1, afterValue: true}
	s.inObject[1] = true
	return s
}

// findList looks among an object's leading members for a list of records, and
// returns its key and the offset of its bracket.
func (f *Framer) findList() (key string, open int, found bool) {
	for offset := 1; ; {
		_, start := f.peek(offset)
		end, result := f.scanValue(&scanner{}, start, wrapperBytes)
		colon, at := f.peek(end)
		if result != whole || colon != ':' {
			return "", 0, false
		}
		first, at := f.peek(at + 1)
		if i := slices.Index(listKeys, f.text()[start:end]); i >= 0 && first == '[' {
			if item, _ := f.peek(at + 1); item == '{' || item == '[' {
				return listKeys[i], at, true
			}
		}
		end, result = f.scanValue(&scanner{}, at, wrapperBytes)
		comma, at := f.peek(end)
		if result != whole || comma != ',' {
			return "", 0, false
		}
		offset = at + 1
	}
}

// membersAfter returns what follows the array at an offset, to the object's end.
func (f *Framer) membersAfter(open int) string {
	if start, result := f.scanValue(&scanner{}, open, lookaheadBytes); result == whole {
		if end, result := f.scanValue(restOfObject(), start, start+wrapperBytes); result == whole {
			return f.text()[start:end]
		}
	}
	return "}"
}

// elements frames the rest of an array, and reports whether it got to its end.
func (f *Framer) elements(before, after string) bool {
	for f.failure == nil {
		f.settle()
		next, at := f.peek(0)
		f.advance(at)
		switch next {
		case ']':
			f.advance(1)
			return true
		case ',':
			f.advance(1)
		case '{', '[', '"':
			if !f.value(before, after) {
				return false
			}
		default:
			f.emit(Reject, BrokenJSON)
			return false
		}
	}
	return false
}

// value frames one value, and reports whether it found the value's end.
func (f *Framer) value(before, after string) bool {
	var s scanner
	end, result := f.scanValue(&s, 0, MaxRecordBytes)
	switch {
	case result == tooLong:
		f.emit(Reject, TooLong)
		return f.skipValue(&s, end)
	case result != whole:
		f.abandon(end, result)
		return false
	case before == "":
		f.emit(JSON, f.text()[:end])
	default:
		f.emitJoined(JSON, before, f.text()[:end], after)
	}
	f.advance(end)
	return true
}

// skipValue drops the rest of a value that has been scanned up to end.
func (f *Framer) skipValue(s *scanner, end int) bool {
	result := tooLong
	for result == tooLong {
		f.advance(end)
		f.settle()
		end, result = f.scanValue(s, 0, windowBytes)
	}
	if f.advance(end); result != whole {
		f.skipLine()
	}
	return result == whole
}

// abandon rejects a value whose scan failed at an offset, and moves to the
// first line that may hold something else.
func (f *Framer) abandon(at int, result verdict) {
	reason := BrokenJSON
	if result == tooDeep {
		reason = TooDeep
	}
	f.emit(Reject, reason)
	scanned := f.text()[:at]
	second := strings.IndexByte(scanned, '\n') + 1
	switch {
	case second == 0 || result == tooDeep || at == len(f.text()):
		if second > 0 && strings.HasPrefix(scanned[second:], `{"`) {
			at = 0
		}
		f.advance(at)
		f.skipLine()
	case strings.HasPrefix(scanned[second:], `{"`):
		// A cut in a file of JSON lines took the next line for a value.
		f.advance(second)
	default:
		f.advance(strings.LastIndexByte(scanned, '\n') + 1)
	}
}

// skipComma drops the comma after an item that was cut out of its list.
func (f *Framer) skipComma() {
	if next, at := f.peek(0); next == ',' {
		f.advance(at + 1)
	}
}
