package flapping

import (
	"slices"

	"backwake/correlate"
)

// byFrequency gives each value but the zero one once, the most frequent first.
func byFrequency[T comparable](all []T) []T {
	var zero T
	groups := correlate.GroupBy(slices.DeleteFunc(all, func(item T) bool { return item == zero }), func(item T) T { return item })
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	return each(groups, func(alike []T) T { return alike[0] })
}

func each[T, U any](all []T, convert func(T) U) []U {
	converted := make([]U, len(all))
	for i, item := range all {
		converted[i] = convert(item)
	}
	return converted
}

func count[T any](all []T, counts func(T) bool) int {
	n := 0
	for _, item := range all {
		if counts(item) {
			n++
		}
	}
	return n
}

// sorted gives names in order, each once.
func sorted(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// first gives the first item, or the zero value if there is none.
func first[T any](all []T) (item T) {
	if len(all) > 0 {
		item = all[0]
	}
	return item
}
