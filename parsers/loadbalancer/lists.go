package loadbalancer

import (
	"slices"
	"strconv"
	"strings"
)

// nameList is a list of members as a log prints it. The zero value is no list.
type nameList struct {
	names []string
	// whole is false if the list was cut short, or is not known.
	whole bool
	// total is the length of the whole list, where it is known.
	total *int32
}

// cutList reads the list that text starts with, and returns what follows it:
//
//	[a b <3 more>]    [a, b, ...]    map[a:{} b:{}]
func cutList(text string) (nameList, string) {
	body, opened := strings.CutPrefix(strings.TrimPrefix(text, "map"), "[")
	body, rest, closed := strings.Cut(body, "]")
	if !opened || !closed {
		return nameList{}, text
	}
	body, more, limited := strings.Cut(body, "<")
	list := nameList{whole: !limited}
	for word := range strings.FieldsSeq(body) {
		switch name := strings.Trim(strings.TrimSuffix(word, ":{}"), `,"`); {
		case strings.HasSuffix(name, "...") || strings.HasSuffix(name, "…"):
			list.whole = false
		case name != "":
			list.names = append(list.names, name)
		}
	}
	slices.Sort(list.names)
	list.names = slices.Compact(list.names)
	unlisted, err := strconv.ParseInt(strings.TrimSuffix(oneLine(more), " more>"), 10, 24)
	if list.whole || err == nil {
		list.total = new(int32(len(list.names)) + int32(unlisted))
	}
	return list, rest
}

func parseList(text string) nameList {
	list, _ := cutList(text)
	return list
}

// counted trusts a stated length over the list, which may have been trimmed by hand.
func (l nameList) counted(total *int32) nameList {
	if total != nil {
		l.total, l.whole = total, l.whole && int(*total) == len(l.names)
	}
	return l
}

// oneLine undoes the folding of a long message.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
