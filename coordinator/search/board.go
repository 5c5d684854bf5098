package search

import "slotwise/schema"

func (s *space) board(params *schema.Params) string { return schema.Board(s.boardBy, params) }

// A rule revises the standings of one board's trials.
type rule func(sweep *schema.Sweep, trials []Trial, standings []standing)

// byBoard applies a rule to each board, as if its trials were the whole sweep.
func (s *space) byBoard(trials []Trial, standings []standing, apply rule) {
	if len(s.boardBy) == 0 {
		apply(s.sweep, trials, standings)
		return
	}
	members := map[string][]int{}
	for i := range trials {
		board := s.board(&trials[i].Params)
		members[board] = append(members[board], i)
	}
	for _, numbers := range members {
		own := subset(standings, numbers)
		apply(s.sweep, subset(trials, numbers), own)
		for place, number := range numbers {
			standings[number] = own[place]
		}
	}
}

func subset[T any](all []T, indexes []int) []T {
	some := make([]T, len(indexes))
	for place, i := range indexes {
		some[place] = all[i]
	}
	return some
}

// judge applies the sweep's stopping rule to some trials, from the first on.
func (s *space) judge(trials []Trial) []standing {
	standings := make([]standing, len(trials))
	s.byBoard(trials, standings, judge)
	return standings
}

// onTarget returns the boards on which a known result has reached the sweep's target.
func (s *space) onTarget(trials []Trial, known []standing) map[string]bool {
	metric := s.sweep.Metric
	if metric.Target == nil {
		return nil
	}
	reached := map[string]bool{}
	for i := range known {
		if known[i].loss <= metric.Loss(*metric.Target) {
			reached[s.board(&trials[i].Params)] = true
		}
	}
	return reached
}
