package learn

import (
	"crypto/sha256"

	"slotwise/models"
)

// Shelf holds a learner's decisions: those of the problem in hand and, while it has room, those that further
// epochs will need, so that their features are not computed again. It never changes a result.
// The zero value has no room. A shelf suits any architecture, so learners that take turns should share one.
type Shelf struct {
	batch models.Batch // of the problem in hand

	label      string
	kept       map[[sha256.Size]byte]*models.Batch // by the hash of a problem's part of the carry
	used, room int                                 // in bytes
}

// Label readies the shelf for a shard, with room for so many bytes. The label must name all that the shard's
// Source and algorithm depend on. What was kept under another label is dropped, and its storage is used again.
func (s *Shelf) Label(label string, room int) {
	if label != s.label {
		for _, kept := range s.kept {
			s.batch.Reclaim(kept)
		}
		s.kept, s.used = nil, 0
	}
	s.label, s.room = label, room
}

// keep sets aside the problem in hand, if it fits.
func (s *Shelf) keep(carried []byte) {
	size := s.batch.Bytes()
	if s.used+size > s.room || s.find(carried) != nil {
		return
	}
	if s.kept == nil {
		s.kept = map[[sha256.Size]byte]*models.Batch{}
	}
	s.kept[sha256.Sum256(carried)] = s.batch.Detach()
	s.used += size
}

// find returns a problem's decisions, or nil.
func (s *Shelf) find(carried []byte) *models.Batch { return s.kept[sha256.Sum256(carried)] }
