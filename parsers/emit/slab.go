package emit

import (
	"strings"

	"backwake/parsers/jsonval"
)

// pageBytes is the size of a slab's pages. A longer text gets memory of its own.
const pageBytes = 256 << 10

// Slab holds the strings of a batch's rows in memory that the next batch uses
// again, which spares the collector. A nil Slab leaves them to the collector.
type Slab struct {
	pages [][]byte
	// used counts the pages that hold strings.
	used int
}

// Keep copies a string. The copy is valid until Reset.
func (s *Slab) Keep(text string) string {
	if s == nil || text == "" || len(text) > pageBytes/4 {
		return strings.Clone(text)
	}
	if s.used == 0 || len(s.pages[s.used-1])+len(text) > pageBytes {
		if s.used++; s.used > len(s.pages) {
			s.pages = append(s.pages, make([]byte, 0, pageBytes))
		}
		s.pages[s.used-1] = s.pages[s.used-1][:0]
	}
	page := &s.pages[s.used-1]
	*page = append(*page, text...)
	return jsonval.Alias((*page)[len(*page)-len(text):])
}

// Reset frees the slab's memory for other strings.
func (s *Slab) Reset() { s.used = 0 }
