package flapping

import "slices"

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
