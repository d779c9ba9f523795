package store

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"
)

// Basis is all that the incidents of a whole store follow from.
type Basis struct {
	method string
	// inputs is a hash of their list. The rows are counted too, since those of a
	// stream are read before the list tells of them.
	inputs, records, facts, objects uint64
}

// Basis is asked for before correlating, so that what arrives meanwhile outdates the
// result. The method names the program and the settings that correlate.
func (s *Store) Basis(ctx context.Context, method string) (Basis, error) {
	basis := Basis{method: method}
	err := s.conn.QueryRow(ctx, `SELECT (SELECT sum(cityHash64(toString(tuple(*)))) FROM input_rows FINAL),
		(SELECT count() FROM record_rows), (SELECT count() FROM fact_rows), (SELECT count() FROM object_rows)`).
		Scan(&basis.inputs, &basis.records, &basis.facts, &basis.objects)
	if err != nil {
		return basis, fmt.Errorf("look for changes in the store: %w", err)
	}
	return basis, nil
}

// HoldsIncidentsOf reports whether the cache is just as ReplaceIncidents left it for a basis.
func (s *Store) HoldsIncidentsOf(ctx context.Context, basis Basis) (bool, error) {
	cached, err := s.cachedIncidents(ctx)
	return err == nil && cached.bears(basis.seal(cached.digests)), err
}

// sealID is that of a withdrawn row, which is no incident. Its body ties the
// incidents to their basis, so whoever changes either breaks it, without a lock.
const sealID = "seal"

func (b Basis) seal(incidents digests) []byte {
	var sum uint64
	for _, digest := range incidents {
		sum += digest
	}
	return fmt.Appendf(nil, "%x %x", xxh3.HashString(fmt.Sprint(b)), sum)
}

func (c cache) bears(seal []byte) bool { return c.sealDigest == xxh3.Hash(seal) }
