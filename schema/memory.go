package schema

import "fmt"

// CheckMemory says why a process with so many bytes cannot train the spec. With 0 there is no limit.
func (s *Spec) CheckMemory(available int64) error {
	if available == 0 || s.Memory <= available {
		return nil
	}
	p := &s.Params
	return fmt.Errorf("a job with samples %d, encode %s, width %d and depth %d needs about %s of memory, "+
		"and there is %s; lower one of those or max_ops, or use a larger machine",
		p.Samples, p.Encode, p.Width, p.Depth, FormatBytes(s.Memory), FormatBytes(available))
}

// FormatBytes writes a size in MB or GB.
func FormatBytes(bytes int64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
