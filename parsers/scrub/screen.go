package scrub

import (
	"strings"
	"sync"
)

// A message is sampled four bytes at every third, which finds any trigger of six
// bytes or more at a third of the cost of reading it.
const (
	sampleBytes = 4
	stride      = 3
	tableBits   = 14
	// fold makes letters lower case. It also merges some signs, such as [ and {.
	fold = 0x20
)

// triggers lists text that everything Message removes comes with.
func triggers() []string {
	all := []string{
		"applied-c", "bearer ", "basic ", "private key", "eyjhbg", "valuefrom:", "password", "passwd", "_secret",
		"command=", "token=", "token:", `token"`, `token\`, "token'", "--token ",
	}
	for _, name := range secretNames {
		if name[0] != "" {
			all = append(all, name[0]+name[1], name[0]+"_"+name[1], name[0]+"-"+name[1])
		}
	}
	values := []string{`":[`, `":{`, `":m`, `": `, `\":`, `\\\`, "': ", ":[]", ":map", "=map", ": [", ": {", ": map", ":\n ", ":\n\t", ":\n-", `:\n`}
	for _, key := range []string{"env", "cmd", "data", "args", "command"} {
		for _, value := range values {
			all = append(all, key+value)
		}
		for _, open := range []string{":[", "=["} {
			if len(key+open) >= sampleBytes+stride-1 {
				all = append(all, key+open)
			} else {
				all = append(all, key+open+"{", key+open+"m", key+open+`"`, " "+key+open)
			}
		}
	}
	return all
}

// placement is a trigger, and where in it a sample lies.
type placement struct {
	trigger string
	offset  int
}

type screen struct {
	// slots holds one more than an index into placements, or zero.
	slots      [1 << tableBits]uint8
	placements [][]placement
}

var theScreen = sync.OnceValue(func() *screen {
	s := &screen{}
	for _, trigger := range triggers() {
		for offset := range stride {
			slot := &s.slots[slotOf(trigger[offset:])]
			if *slot == 0 {
				s.placements = append(s.placements, nil)
				*slot = uint8(len(s.placements))
			}
			s.placements[*slot-1] = append(s.placements[*slot-1], placement{trigger, offset})
		}
	}
	return s
})

func slotOf(text string) uint32 {
	_ = text[3]
	sample := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return (sample | fold*0x01010101) * 0x9e3779b1 >> (32 - tableBits)
}

// suspicious reports whether text holds a trigger, or may hold a URL with a login.
func suspicious(text string) bool {
	if strings.IndexByte(text, '@') >= 0 && strings.Contains(text, "://") {
		return true
	}
	s := theScreen()
	for i := 0; i+sampleBytes <= len(text); i += stride {
		if slot := s.slots[slotOf(text[i:i+sampleBytes])]; slot != 0 {
			for _, p := range s.placements[slot-1] {
				if i >= p.offset && hasFoldedPrefix(text[i-p.offset:], p.trigger) {
					return true
				}
			}
		}
	}
	return false
}

func hasFoldedPrefix(text, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if text[i]|fold != prefix[i]|fold {
			return false
		}
	}
	return true
}
