package store

import "context"

func (s *Store) rebuild(context.Context) error { return nil }
