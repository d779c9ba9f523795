// Package paged holds lists, in order of time, that may be too long for memory.
// All but their latest and their lately read items then lie on a shelf.
package paged

import (
	"slices"
	"time"
)

// pageItems is the most items that are put away, and fetched, together.
const pageItems = 64

// Shelf keeps values out of memory. Only exported fields are kept.
type Shelf interface {
	Put(value any) (place int64)
	// Get leaves into as it is if it fails, which the shelf's owner must report.
	Get(place int64, into any)
}

// Spill says where items go once a pool holds After of them. Under the zero value they stay.
type Spill struct {
	Shelf Shelf
	After int
}

// Pool is the lists that share some memory. One goroutine at a time may use them.
type Pool[T any] struct {
	spill  Spill
	timeOf func(*T) time.Time
	// filling are the lists that have a tail, with inTails items between them.
	filling []*List[T]
	inTails int
	// open are the pages in memory, the oldest first, with inOpen items between them.
	open   []*page[T]
	inOpen int
}

// page is a run of a list's items on the shelf.
type page[T any] struct {
	// start is the index of its first item, and first that item's time.
	start int
	first time.Time
	place int64
	// items is nil unless the page is open.
	items []T
}

// NewPool makes a pool whose items have the times that timeOf gives.
func NewPool[T any](spill Spill, timeOf func(*T) time.Time) *Pool[T] {
	return &Pool[T]{spill: spill, timeOf: timeOf}
}

// NewList makes an empty list.
func (p *Pool[T]) NewList() *List[T] { return &List[T]{pool: p} }

// shelveTails turns every tail into pages.
func (p *Pool[T]) shelveTails() {
	for _, list := range p.filling {
		for items := range slices.Chunk(list.tail, pageItems) {
			list.pages = append(list.pages, &page[T]{start: list.shelved, first: p.timeOf(&items[0]), place: p.spill.Shelf.Put(items)})
			list.shelved += len(items)
		}
		list.tail = nil
	}
	p.filling, p.inTails = nil, 0
}

// fetch opens a page of so many items, and closes others to make room.
func (p *Pool[T]) fetch(wanted *page[T], length int) []T {
	if wanted.items != nil {
		return wanted.items
	}
	for len(p.open) > 0 && p.inOpen >= p.spill.After {
		p.inOpen -= len(p.open[0].items)
		p.open[0].items, p.open = nil, p.open[1:]
	}
	wanted.items = make([]T, length)
	p.spill.Shelf.Get(wanted.place, &wanted.items)
	p.open, p.inOpen = append(p.open, wanted), p.inOpen+length
	return wanted.items
}

// Lists has a list for each key.
type Lists[K comparable, T any] struct {
	pool *Pool[T]
	// Keys are in the order of their first items.
	Keys  []K
	byKey map[K]*List[T]
}

// NewLists makes lists that have a pool to themselves.
func NewLists[K comparable, T any](spill Spill, timeOf func(*T) time.Time) *Lists[K, T] {
	return &Lists[K, T]{pool: NewPool(spill, timeOf), byKey: map[K]*List[T]{}}
}

// Append adds an item to the end of a key's list.
func (l *Lists[K, T]) Append(key K, item T) {
	if l.byKey[key] == nil {
		l.Keys, l.byKey[key] = append(l.Keys, key), l.pool.NewList()
	}
	l.byKey[key].Append(item)
}

// Of gives a key's list, which is nil if it has no item.
func (l *Lists[K, T]) Of(key K) *List[T] { return l.byKey[key] }

// Merged is Merge of all the lists.
func (l *Lists[K, T]) Merged() *List[T] {
	all := make([]*List[T], len(l.Keys))
	for i, key := range l.Keys {
		all[i] = l.byKey[key]
	}
	return Merge(all...)
}
