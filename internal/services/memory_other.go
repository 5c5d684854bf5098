//go:build !linux && !darwin

package services

// AllottedMemory returns 0, for not known.
func AllottedMemory() int64 { return 0 }
