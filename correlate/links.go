package correlate

import (
	"cmp"
	"fmt"
	"time"

	"backwake/schema"
)

// CompareLinks orders links by time, the undated first.
func CompareLinks(a, b schema.Link) int {
	return cmp.Or(a.Time, &time.Time{}).Compare(*cmp.Or(b.Time, &time.Time{}))
}

// Extent gives the earliest and latest time in a chain, or nil if it has none.
func Extent(chain []schema.Link) (start, end *time.Time) {
	for _, link := range chain {
		if link.Time == nil {
			continue
		}
		if start == nil || link.Time.Before(*start) {
			start = link.Time
		}
		if end == nil || link.Time.After(*end) {
			end = link.Time
		}
	}
	return start, end
}

// Size gives a count, or "?" if it is not known.
func Size(n *int32) string {
	if n == nil {
		return "?"
	}
	return fmt.Sprint(*n)
}

// Times gives "once", "twice" or "3 times".
func Times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return Count(n, "time")
}

// SameNamespace allows for records that name none, such as the rows of a table.
func SameNamespace(a, b string) bool { return a == b || a == "" || b == "" }

// Kubectl starts a command in a namespace, if that is known.
func Kubectl(namespace string) string {
	if namespace == "" {
		return "kubectl"
	}
	return "kubectl -n " + Shell(namespace)
}
