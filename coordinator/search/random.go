package search

import "slotwise/schema"

// random draws each parameter from its distribution. Runs are repeatable, so a configuration is
// never worth trying twice: it draws again, and gives up when the space seems used up.
func (s *space) random(trials []Trial, _ []standing) (schema.Params, bool) {
	// Each parameter has its own stream, so that the file's order does not matter.
	streams := make([]*stream, len(s.axes))
	for i, axis := range s.axes {
		streams[i] = newStream(s.seed, len(trials), axis.Name)
	}
	// The last of n equally likely configurations is missed once in e^30.
	for range 1000 + 30*len(trials) {
		params := s.base
		for i, axis := range s.axes {
			params.Set(axis.Name, axis.value(axis.draw(streams[i])))
		}
		if s.wanted(&params) {
			return params, true
		}
	}
	return schema.Params{}, false
}
