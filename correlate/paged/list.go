package paged

import (
	"iter"
	"sort"
	"time"
)

// List is a list that only grows at its end. A nil one reads as empty.
type List[T any] struct {
	pool *Pool[T]
	// pages hold the first shelved items, and tail the rest.
	pages   []*page[T]
	shelved int
	tail    []T
}

// Append adds an item.
func (l *List[T]) Append(item T) {
	if len(l.tail) == 0 {
		l.pool.filling = append(l.pool.filling, l)
	}
	l.tail = append(l.tail, item)
	if l.pool.inTails++; l.pool.inTails == l.pool.spill.After {
		l.pool.shelveTails()
	}
}

// Len counts the items.
func (l *List[T]) Len() int {
	if l == nil {
		return 0
	}
	return l.shelved + len(l.tail)
}

// At gives an item, which must not be changed.
func (l *List[T]) At(i int) *T { return &l.runFrom(i)[0] }

// runFrom gives the items from an index to the end of its page, or of the tail.
func (l *List[T]) runFrom(i int) []T {
	if i >= l.shelved {
		return l.tail[i-l.shelved:]
	}
	next := sort.Search(len(l.pages), func(p int) bool { return l.pages[p].start > i })
	holder, end := l.pages[next-1], l.shelved
	if next < len(l.pages) {
		end = l.pages[next].start
	}
	return l.pool.fetch(holder, end-holder.start)[i-holder.start:]
}

// FirstAfter gives the index of the first item later than t, or else the length.
func (l *List[T]) FirstAfter(t time.Time) int {
	if l.Len() == 0 {
		return 0
	}
	start := l.shelved
	if len(l.tail) == 0 || l.pool.timeOf(&l.tail[0]).After(t) {
		next := sort.Search(len(l.pages), func(p int) bool { return l.pages[p].first.After(t) })
		if next == 0 {
			return 0
		}
		start = l.pages[next-1].start
	}
	run := l.runFrom(start)
	return start + sort.Search(len(run), func(i int) bool { return l.pool.timeOf(&run[i]).After(t) })
}

// Before goes backward through the items before an index.
func (l *List[T]) Before(end int) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := end - 1; i >= 0; i-- {
			if !yield(l.At(i)) {
				return
			}
		}
	}
}

// Between copies the items of a span of time, both ends included.
func (l *List[T]) Between(from, to time.Time) []T {
	return l.slice(l.FirstAfter(from.Add(-time.Nanosecond)), l.FirstAfter(to))
}

// Latest copies the last items, up to a number.
func (l *List[T]) Latest(most int) []T { return l.slice(max(l.Len()-most, 0), l.Len()) }

func (l *List[T]) slice(from, to int) []T {
	items := make([]T, max(to-from, 0))
	for done := 0; done < len(items); {
		done += copy(items[done:], l.runFrom(from+done))
	}
	return items
}
