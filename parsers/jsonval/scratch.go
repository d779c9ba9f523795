package jsonval

import (
	"sync"

	"github.com/valyala/fastjson"
)

// Scratch is the memory that a reader needs to write a record's stored form
// and read it back.
type Scratch struct {
	Writer
	Parser fastjson.Parser
}

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// Borrow gives a scratch with an empty writer.
func Borrow() *Scratch { return scratches.Get().(*Scratch) }

// Return gives the scratch back. Its bytes and values are no longer valid.
func (s *Scratch) Return() {
	s.Reset()
	scratches.Put(s)
}
