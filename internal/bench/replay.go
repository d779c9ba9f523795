package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"
)

// A replay repeats a recorded file, each round later than the last and with
// fresh names and ids, so that nothing compresses or merges by being a copy.

// varying finds what changes from round to round, one group for each partKind.
var varying = regexp.MustCompile(`(?m)^[IWEF](\d{4} \d\d:\d\d:\d\d\.\d{6})` +
	`|(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?)` +
	`|([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})` +
	`|-([bcdfghjklmnpqrstvwxz2456789]{5})\b` +
	`|-(2\d{7})\b` +
	`|\.(18[0-9a-f]{14})\b` +
	`|(?i:resourceVersion"?: ?")(\d+)` +
	`|m=([-+]\d+\.\d+)` +
	`|"(1[7-9]\d{8})"`)

type partKind int

const (
	headerTime partKind = iota + 1
	fullTime
	uid
	nameSuffix
	jobMinute
	eventNanos
	resourceVersion
	monotonicClock
	unixSeconds
)

const (
	headerLayout = "0102 15:04:05.000000"
	nameAlphabet = "bcdfghjklmnpqrstvwxz2456789"
	// roundLength keeps the phase of a recording's CronJobs. The rounds of a longer recording overlap.
	roundLength = 20 * time.Minute
)

// part is fixed text, and then a value that varies.
type part struct {
	fixed  []byte
	kind   partKind
	value  string
	layout string
	time   time.Time
}

type replay struct {
	parts []part
	seed  uint64
}

// newReplay splits a recorded file, whose log lines are of the given year.
func newReplay(recorded []byte, year int, seed uint64) replay {
	r := replay{seed: seed}
	done := 0
	for _, match := range varying.FindAllSubmatchIndex(recorded, -1) {
		kind := headerTime
		for match[2*kind] < 0 {
			kind++
		}
		start, end := match[2*kind], match[2*kind+1]
		next := part{fixed: recorded[done:start], kind: kind, value: string(recorded[start:end])}
		switch kind {
		case headerTime:
			next.layout = headerLayout
			next.time, _ = time.Parse("2006"+headerLayout, fmt.Sprint(year)+next.value)
		case fullTime:
			next.layout = ("2006-01-02" + next.value[10:11] + "15:04:05.000000000")[:len(next.value)]
			next.time, _ = time.Parse(next.layout, next.value)
		}
		r.parts, done = append(r.parts, next), end
	}
	r.parts = append(r.parts, part{fixed: recorded[done:]})
	return r
}

// write writes the rounds from first up to, but not including, last. Round 0
// has the recording's own times.
func (r replay) write(w io.Writer, first, last int) error {
	buffered := bufio.NewWriterSize(w, 1<<20)
	for round := first; round < last; round++ {
		salt := xxh3.HashStringSeed(strconv.Itoa(round), r.seed)
		// The odd microseconds give each round its own digits.
		shift := time.Duration(round)*roundLength + time.Duration(salt%500_000)*time.Microsecond
		for _, part := range r.parts {
			_, _ = buffered.Write(part.fixed) // Flush returns the error.
			_, _ = buffered.Write(part.appendValue(buffered.AvailableBuffer(), shift, salt))
		}
	}
	return buffered.Flush()
}

func (p part) appendValue(text []byte, shift time.Duration, salt uint64) []byte {
	switch p.kind {
	case headerTime, fullTime:
		return p.time.Add(shift).AppendFormat(text, p.layout)
	case uid:
		return appendRenamed(text, p.value, "0123456789abcdef", salt)
	case nameSuffix:
		return appendRenamed(text, p.value, nameAlphabet, salt)
	case jobMinute:
		minute, _ := strconv.ParseInt(p.value, 10, 64)
		return strconv.AppendInt(text, minute+int64(shift.Round(time.Minute).Minutes()), 10)
	case unixSeconds:
		seconds, _ := strconv.ParseInt(p.value, 10, 64)
		return strconv.AppendInt(text, seconds+int64(shift.Round(time.Minute).Seconds()), 10)
	case resourceVersion:
		version, _ := strconv.ParseUint(p.value, 10, 64)
		return strconv.AppendUint(text, version+salt%1e7, 10)
	case eventNanos:
		nanos, _ := strconv.ParseInt(p.value, 16, 64)
		return strconv.AppendInt(text, nanos+int64(shift), 16)
	case monotonicClock:
		seconds, _ := strconv.ParseFloat(p.value, 64)
		return fmt.Appendf(text, "%+.9f", seconds+float64(salt%1e9)/1e9)
	}
	return text
}

// appendRenamed gives a name the same new spelling wherever it stands in a round.
func appendRenamed(text []byte, name, alphabet string, salt uint64) []byte {
	random := rand.NewPCG(xxh3.HashString(name), salt)
	for _, char := range []byte(name) {
		if char != '-' {
			char = alphabet[random.Uint64()%uint64(len(alphabet))]
		}
		text = append(text, char)
	}
	return text
}
