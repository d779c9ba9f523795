package correlate

import (
	"slices"
	"sort"
	"time"

	"backwake/schema"
)

// Between gives the part of a list, which is in order of time, that lies in a span.
func Between[T any](sorted []T, timeOf func(T) time.Time, span schema.Span) []T {
	from := sort.Search(len(sorted), func(i int) bool { return !timeOf(sorted[i]).Before(span.From) })
	to := sort.Search(len(sorted), func(i int) bool { return timeOf(sorted[i]).After(span.To) })
	return sorted[from:max(from, to)]
}

// Distinct gives a list without its repeats, in the same order.
func Distinct[T comparable](all []T) []T {
	seen := make(map[T]bool, len(all))
	kept := make([]T, 0, len(all))
	for _, item := range all {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// GroupBy splits a list, keeping the order in which the keys first appear.
func GroupBy[T any, K comparable](all []T, key func(T) K) [][]T {
	var groups [][]T
	positions := map[K]int{}
	for _, item := range all {
		at, seen := positions[key(item)]
		if !seen {
			at = len(groups)
			positions[key(item)] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// ByFrequency gives each value but the zero one once, the most frequent first. It is never nil.
func ByFrequency[T comparable](all []T) []T {
	var zero T
	groups := GroupBy(all, func(item T) T { return item })
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	ranked := make([]T, 0, len(groups))
	for _, alike := range groups {
		if alike[0] != zero {
			ranked = append(ranked, alike[0])
		}
	}
	return ranked
}

// Median gives the middle of some durations, or zero if there are none. Of two
// it takes the shorter, since a lost record can only make a time longer.
func Median(durations []time.Duration) time.Duration {
	if len(durations) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(durations))[(len(durations)-1)/2]
}

// Runs splits a list wherever an item does not continue from the one before it.
func Runs[T any](all []T, continues func(before, next T) bool) [][]T {
	var runs [][]T
	for i, item := range all {
		if i == 0 || !continues(all[i-1], item) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], item)
	}
	return runs
}

// Earlier gives the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later gives the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
