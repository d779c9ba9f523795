package klog

import "strings"

// CutJoined ends a message where the next line starts, in a paste whose line
// breaks became spaces. A line that the message quotes, or gives as the cause
// after a colon, stays part of it.
func CutJoined(message string) (own, next string) {
	const clockEnd = len("I0505 10:00:00.000000")
	quotes, counted := 0, 0
	for from := 0; ; {
		bracket := strings.IndexByte(message[from:], ']')
		if bracket < 0 {
			return message, ""
		}
		before := message[from : from+bracket]
		start := from
		if from += bracket + 1; !strings.HasSuffix(strings.TrimRight(before, "0123456789"), ".go:") {
			continue
		}
		// Back over the caller and the process ID, to the end of the clock.
		for range 2 {
			before = strings.TrimRight(before[:strings.LastIndexByte(before, ' ')+1], " ")
		}
		if len(before) <= clockEnd || start+len(before) < clockEnd+2 {
			continue
		}
		start += len(before) - clockEnd
		quotes, counted = quotes+strings.Count(message[counted:start], `"`), start
		header, _, ok := ParseHeader(message[start:])
		if ok && header.Level != "" && quotes%2 == 0 && message[start-1] == ' ' && message[start-2] != ':' {
			if strings.Contains(message[:start], "\n") {
				return message, ""
			}
			return message[:start-1], message[start:]
		}
	}
}
