package search

import "slotwise/schema"

// grid returns a suggester of each untried combination in turn. The file's last parameter changes fastest.
func (s *space) grid() suggester {
	digits, more := make([]int, len(s.axes)), true
	return func([]Trial, []standing) (schema.Params, bool) {
		for more {
			params := s.base
			for i, axis := range s.axes {
				params.Set(axis.Name, axis.Values[digits[i]])
			}
			more = false
			for i := len(digits) - 1; i >= 0 && !more; i-- {
				digits[i] = (digits[i] + 1) % len(s.axes[i].Values)
				more = digits[i] != 0
			}
			if s.wanted(&params) {
				return params, true
			}
		}
		return schema.Params{}, false
	}
}
