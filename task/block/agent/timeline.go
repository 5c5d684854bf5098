package agent

import "slotwise/sim"

// A timeline holds, for each pool and cycle, a share of the pool's units. It is laid out so that a window is one copy.
// Cycle c has index c + window, since a window may begin before cycle 0.
type timeline [maxPools][]float32

// claim is a share of a pool's units, some cycles after issue.
type claim struct {
	pool, at int32
	share    float32
}

// claims returns what a pattern holds of the problem's pools.
func (p *Problem) claims(pattern *sim.Pattern) []claim {
	var claims []claim
	for _, hold := range pattern.Holds {
		for i := range p.pools {
			if p.pools[i].has(hold.Resource) {
				claims = append(claims, claim{int32(i), hold.At, float32(hold.Units) / float32(p.pools[i].units)})
			}
		}
	}
	return claims
}

func (t *timeline) reset() {
	for pool := range t {
		t[pool] = t[pool][:0]
	}
}

// extend makes room for every cycle before end.
func (t *timeline) extend(end int32) {
	if more := int(end+window) - len(t[0]); more > 0 {
		for pool := range t {
			t[pool] = append(t[pool], make([]float32, more+64)...)
		}
	}
}

func (t *timeline) add(claims []claim, cycle int32) {
	for _, c := range claims {
		t[c.pool][cycle+c.at+window] += c.share
	}
}

// erase zeroes all that add touched.
func (t *timeline) erase(claims []claim, cycle int32) {
	for _, c := range claims {
		t[c.pool][cycle+c.at+window] = 0
	}
}

func (t *timeline) window(pool int, from int32) *[window]float32 {
	return (*[window]float32)(t[pool][from+window:])
}

// ticks returns how long the shares from one cycle until another would fill the pool.
func (t *timeline) ticks(pool int, from, until int32) int32 {
	var sum float32
	for cycle := from; cycle < min(until, int32(len(t[pool]))-window); cycle++ {
		sum += t[pool][cycle+window]
	}
	return int32(float32(sum*tick) + 0.5)
}
