package paged

import (
	"cmp"
	"container/heap"
	"slices"
	"time"
)

// Merge gives the items of some lists in order of time; those of one time keep
// the order of their lists. The result may be one of the lists.
func Merge[T any](lists ...*List[T]) *List[T] {
	lists = slices.DeleteFunc(slices.Clone(lists), func(list *List[T]) bool { return list.Len() == 0 })
	switch len(lists) {
	case 0:
		return nil
	case 1:
		return lists[0]
	}
	queue := make(cursors[T], len(lists))
	for i, list := range lists {
		queue[i] = &cursor[T]{list: list, rank: i, due: list.firstTime()}
	}
	heap.Init(&queue)
	merged := lists[0].pool.NewList()
	for len(queue) > 0 {
		c := queue[0]
		merged.Append(*c.item())
		if c.run, c.next = c.run[1:], c.next+1; c.next == c.list.Len() {
			heap.Pop(&queue)
			continue
		}
		c.due = c.list.pool.timeOf(c.item())
		heap.Fix(&queue, 0)
	}
	return merged
}

// firstTime opens no page, so a list takes no memory until its turn comes.
func (l *List[T]) firstTime() time.Time {
	if len(l.pages) > 0 {
		return l.pages[0].first
	}
	return l.pool.timeOf(&l.tail[0])
}

// cursor is the place of a list's next item, which is due at some time.
type cursor[T any] struct {
	list       *List[T]
	rank, next int
	due        time.Time
	// run holds on to the next items, whose page the other lists' may push out.
	run []T
}

func (c *cursor[T]) item() *T {
	if len(c.run) == 0 {
		c.run = c.list.runFrom(c.next)
	}
	return &c.run[0]
}

// cursors is a heap, with the earliest on top.
type cursors[T any] []*cursor[T]

func (q cursors[T]) Len() int { return len(q) }

func (q cursors[T]) Less(i, j int) bool {
	return cmp.Or(q[i].due.Compare(q[j].due), q[i].rank-q[j].rank) < 0
}

func (q cursors[T]) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q *cursors[T]) Push(c any) { *q = append(*q, c.(*cursor[T])) }

func (q *cursors[T]) Pop() any {
	last := (*q)[len(*q)-1]
	*q = slices.Delete(*q, len(*q)-1, len(*q))
	return last
}
