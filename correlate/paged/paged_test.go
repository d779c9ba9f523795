package paged_test

import (
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"backwake/correlate/paged"
	"backwake/internal/shelf"
)

type item struct {
	Time        time.Time
	Key, Number int
}

func timeOf(i *item) time.Time { return i.Time }

func second(n int) time.Time { return time.Unix(int64(n), 0).UTC() }

// fill gives some keys many items and others few, with times that repeat.
func fill(random *rand.Rand, spill paged.Spill, count int) (*paged.Lists[int, item], []item) {
	lists, now := paged.NewLists[int](spill, timeOf), 0
	var all []item
	for number := range count {
		now += random.IntN(2)
		next := item{second(now), random.IntN(1 + random.IntN(6)), number}
		lists.Append(next.Key, next)
		all = append(all, next)
	}
	return lists, all
}

func TestAPagedListReadsAsASlice(t *testing.T) {
	for _, after := range []int{0, 1, 7, 64, 300} {
		var pages shelf.Shelf
		random := rand.New(rand.NewPCG(1, uint64(after)))
		lists, all := fill(random, paged.Spill{Shelf: &pages, After: after}, 1000)
		same := func(what string, want, got any) {
			t.Helper()
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("%s, spilling after %d (-want +got):\n%s", what, after, diff)
			}
		}
		// The last key has no list.
		for key := range 7 {
			list, want := lists.Of(key), slices.DeleteFunc(slices.Clone(all), func(i item) bool { return i.Key != key })
			same("Latest", want[max(len(want)-70, 0):], list.Latest(70))
			for range 20 {
				from := second(random.IntN(560) - 20)
				to := from.Add(time.Duration(random.IntN(40)-2) * time.Second)
				end := sort.Search(len(want), func(i int) bool { return want[i].Time.After(from) })
				same("FirstAfter", end, list.FirstAfter(from))
				same("Between", slices.DeleteFunc(slices.Clone(want), func(i item) bool { return i.Time.Before(from) || i.Time.After(to) }), list.Between(from, to))
				for got := range list.Before(end) {
					if end--; *got != want[end] {
						t.Fatalf("Before gives %v for %v", *got, want[end])
					}
				}
				same("the items that Before left out", 0, end)
			}
		}
		slices.SortStableFunc(all, func(a, b item) int {
			return 10*a.Time.Compare(b.Time) + slices.Index(lists.Keys, a.Key) - slices.Index(lists.Keys, b.Key)
		})
		same("Merged", all, lists.Merged().Latest(len(all)))
		same("the shelf's error", nil, pages.Err())
	}
}

// tally counts the reads of a shelf.
type tally struct {
	shelf.Shelf
	reads int
}

func (s *tally) Get(place int64, into any) {
	s.reads++
	s.Shelf.Get(place, into)
}

func TestAPoolKeepsOnlyItsLatePagesOpen(t *testing.T) {
	var pages tally
	list := paged.NewPool(paged.Spill{Shelf: &pages, After: 128}, timeOf).NewList()
	for n := range 640 {
		list.Append(item{Time: second(n)})
	}
	for range 2 {
		for n := range list.Len() {
			list.At(n)
		}
	}
	if pages.reads != 20 {
		t.Errorf("two passes over ten pages took %d reads", pages.reads)
	}
}
