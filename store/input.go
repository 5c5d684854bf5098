package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"slotwise/schema"
)

// AddBlobs stores the inputs of a sweep's jobs. They last as long as the sweep.
func (tx *Tx) AddBlobs(ctx context.Context, sweep SweepID, blobs map[schema.Hash][]byte) error {
	hashes := slices.Sorted(maps.Keys(blobs))
	return tx.addInputs(ctx, sweep, make([]string, len(hashes)), hashes, blobs)
}

func (tx *Tx) addInputs(
	ctx context.Context, sweep SweepID, names []string, hashes []schema.Hash, blobs map[schema.Hash][]byte,
) error {
	if len(blobs) == 0 {
		return nil
	}
	// In the order of their hashes, so that two submissions cannot each wait for the other.
	missing, err := collect(ctx, tx, whole[schema.Hash], "missing_blobs", slices.Collect(maps.Keys(blobs)))
	if err != nil {
		return err
	}
	for _, hash := range missing {
		blob := blobs[hash]
		if blob == nil {
			blob = []byte{} // not NULL
		}
		tx.exec("add_blob", hash, blob)
		tx.cut()
	}
	tx.exec("add_inputs", sweep, names, hashes)
	return nil
}

// AddSources stores the files and built-ins that a sweep names. If the sweep already has some
// of them with other content, it stores nothing and returns their names.
func (tx *Tx) AddSources(ctx context.Context, sweep SweepID, sources map[string][]byte) (changed []string, err error) {
	stored, err := collect(ctx, tx, func(row *[2]string) []any { return []any{&row[0], &row[1]} },
		"source_hashes", sweep)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(sources))
	hashes := column(names, func(name string) schema.Hash { return schema.HashOf(sources[name]) })
	for _, row := range stored {
		if i, ok := slices.BinarySearch(names, row[0]); ok && hashes[i] != schema.Hash(row[1]) {
			changed = append(changed, row[0])
		}
	}
	if changed != nil {
		return changed, nil
	}
	blobs := map[schema.Hash][]byte{}
	for i, name := range names {
		blobs[hashes[i]] = sources[name]
	}
	return nil, tx.addInputs(ctx, sweep, names, hashes, blobs)
}

// Sources returns what AddSources stored.
func (tx *Tx) Sources(ctx context.Context, sweep SweepID) (map[string][]byte, error) {
	type source struct {
		name string
		data []byte
	}
	rows, err := collect(ctx, tx, func(s *source) []any { return []any{&s.name, &s.data} }, "sources", sweep)
	sources := map[string][]byte{}
	for _, row := range rows {
		sources[row.name] = row.data
	}
	return sources, err
}

// ReadBlob returns up to size bytes of an input or a checkpoint, from an offset.
func (s *Store) ReadBlob(ctx context.Context, hash schema.Hash, offset, size int) (data []byte, found bool, err error) {
	data, err = one(ctx, s.pool, whole[[]byte], "read_blob", hash, offset, size)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, false, nil
	}
	return data, err == nil, err
}

// CountSources returns how many sources a sweep has.
func (tx *Tx) CountSources(ctx context.Context, sweep SweepID) (int, error) {
	return one(ctx, tx, whole[int], "count_sources", sweep)
}
