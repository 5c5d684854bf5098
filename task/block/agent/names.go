package agent

import (
	"fmt"
	"slices"

	"slotwise/models/env"
)

// Features names the columns that an episode with these options shows, in the order in which features.go writes them.
func (o Options) Features() env.Features {
	pools, cycles := []int{0, 1, 2, 3}, []int{0, 1, 2, 3, 4, 5, 6, 7}
	return env.Features{
		Node: slices.Concat(env.Table(nodeNames), env.Repeat(nodePoolNames, pools...),
			env.Repeat("# From extra_features", o.extraNames()...), env.Table(progressNames)),
		Edge: edgeNames(),
		Candidate: slices.Concat(env.Table(candidateNames), env.Repeat(candidatePoolNames, pools...),
			env.Repeat(victimNames, "earlier", "same", "next", "later"), env.Table(companionNames)),
		Global: slices.Concat(env.Table(globalNames), env.Repeat(globalPoolNames, pools...)),
		Stage: slices.Concat(
			env.Repeat("holds_# The share of the pool that the candidate would hold in cycle # of 8", cycles...),
			env.Repeat("held_# The share that is held in cycle #", cycles...),
			env.Repeat("wanted_# The share that other ops want in cycle #", cycles...),
			env.Table(stageNames)),
	}
}

func edgeNames() (names []env.Feature) {
	for kind := range edgeTypes {
		latency := []string{"0", "1", "2", "3 or more"}[kind%4]
		f := env.Feature{Name: fmt.Sprint("latency_", kind%4), Doc: "A dependence of latency " + latency}
		if kind&4 != 0 {
			f.Name, f.Doc = f.Name+"_height", f.Doc+", tight for heights"
		}
		if kind&8 != 0 {
			f.Name, f.Doc = f.Name+"_lead", f.Doc+", tight for leads"
		}
		names = append(names, f)
	}
	return names
}

const nodeNames = `
latency            squash(the class's latency, 3)
predecessors       squash(their number, 2)
successors         squash(their number, 2)
depth              squash(the first cycle that latencies allow, 6)
height             squash(the longest latency path to the end, 6)
relative_depth     Depth over a lower bound on the schedule's length
relative_height    Height over that bound
critical           near(the critical path less depth and height, 3)
lead_over_height   squash(lead less height, 4)
relative_lead      squash(lead, that bound)
uses               squash(the values read, 2), if registers are counted
defs               squash(the values written, 1), if registers are counted`

const nodePoolNames = `
pool#_work         squash(its cycles of work for pool #, 0.5)
pool#_descendants  squash(its descendants' work for pool #, discounted by distance, 1)
pool#_distance     near(the cycles to the nearest descendant that uses pool #, 3)`

const progressNames = `
issued             0 here; 1 for an issued op when a network encodes the graph at every step
unblocked          0 here; likewise 1 for an op whose predecessors have issued`

const candidateNames = `
wait               1 for moving on a cycle, whose other features are 0
first_listed       1 for candidate 0, which is of the class with the highest op that can go
first_in_order     1 for its class's first ready op in program order
rank               near(its place by height among its class's ready ops, 1)
path_tight         near(the slack of its cycle plus its height, 1)
path_tight_wide    The same, at scale 8
highest            near(its height's distance from the highest ready op's, 1)
highest_wide       The same, at scale 8
highest_in_class   near(its height's distance from its class's highest, 2)
relieves           near(the slack of the tightest resource bound that it works off, 1)
relieves_wide      The same, at scale 8
delays             near(the slack of the tightest resource bound that it holds up, 1)
class_ready        squash(its class's ready ops, 3)
cycles_ahead       squash(its cycle less the present, 2)
oldest             near(its distance in program order from the first unissued op, 12)
near_previous      near(its distance in program order from the last op issued, 4)
successors         squash(their number, 2)
frees              squash(the successors that wait for nothing else, 1)
freed_path_tight   near(the slack of the longest path through one of those, 3)
needed_soon        near(the cycles that it could wait without delaying a successor, 1)
last_blocker       near(the other blockers of the successor on its longest path, 1)
completes          1 if it is all that a partly fed op still waits for
pressure_change    squash(the change in live values, 1), if registers are counted
overdraft          Above 0 if it would take registers that earlier ops need, if they are counted
lead_slack         squash(the slack of its cycle plus its lead, 2)
lead_tight         near(how far that sum is below the greatest among the candidates, 1)
lead_tight_wide    The same, at scale 8
leads_class        near(its lead's distance from its class's greatest, 1)
pending_lead       squash(how far the ops about to be ready pass that sum, 2)
lead_over_height   squash(lead less height, 4)
leads_all          near(its lead's distance from the greatest of any ready op, 1)
leads_all_wide     The same, at scale 8
waited             squash(its cycle less the first that its operands allow, 2)
behind_frontier    squash(the last cycle in which an op has issued, less its own, 4)`

const candidatePoolNames = `
pool#_work         squash(its cycles of work for pool #, 0.5)
pool#_tight        near(the slack of pool #'s bound, 2), if it uses the pool
pool#_distance     near(the cycles to the nearest descendant that uses pool #, 3)
pool#_descendants  squash(the work for pool # that it brings nearer, discounted by distance, 1)
pool#_freed        squash(the work for pool # of the ops that it frees, 1)
pool#_downstream   squash(its share of all its descendants' work for pool #, 3)`

const victimNames = `
blocks_#_tight     near(the least path slack of the ops that it would keep out of their cycle (#), 2); 0 for none
blocks_#_path      1 + squash(how much longer their path is than its own, 2); 0 for none
blocks_#_lead      1 + squash(how much greater their lead is, 2); 0 for none
blocks_#_work      squash(the most work that one has for pool 0, 0.5)`

const companionNames = `
companions         squash(the classes that could still share its cycle, 1)
companion_pool0    squash(the most work that one of them has for pool 0, 0.5)
companion_pool1    The same for pool 1
companion_pool2    The same for pool 2`

const globalNames = `
ops_left           squash(the unissued ops, 8)
ops_left_wide      The same, at scale 64
cycles_left        squash(the cycles from the present to the estimate, 6)
cycles_left_wide   The same, at scale 48
path_tight         near(the slack of the bound that latencies give, 2)
path_slack_share   That slack over the cycles left
issued_tight       near(the slack of the longest path through an issued op, 2)
pending_tight      near(the slack of the longest path through an op about to be ready, 2)
first_tight        near(the slack of the path through candidate 0, 2)
first_is_highest   1 if candidate 0 is the highest ready op
cycles_lost        squash(the estimate less the lower bound, 4)
now                squash(the present cycle, 4)
estimate_fraction  The estimate's fraction of a cycle
ready              squash(the ready ops, 6)
pending            squash(the ops that wait only for a latency, 3)
candidates         squash(their number, 6)
bottom_up          1 if the graph is reversed
issue_width        squash(the machine's, 3)
free_registers     squash(those of the fullest file, 3), if registers are counted
free_ahead         squash(the fewest that the next ops leave, 2), if registers are counted
lead_slack         squash(the slack of the greatest lead of a ready or pending op, 2)
listed_lead_slack  squash(the slack of the candidates' greatest cycle plus lead, 2)
listed_lead_wide   The same, at scale 12
pending_lead       squash(how far the ops about to be ready pass that sum, 2)
ready_lead         squash(how far the ready ops pass it, 2)
frontier           squash(the last cycle in which an op has issued, less the present, 4)`

const globalPoolNames = `
pool#_tight        near(the slack of pool #'s bound, 1)
pool#_tight_wide   The same, at scale 8
pool#_load         The work left for pool #, over the cycles left
pool#_full         near(the cycles left less that work, 6)
pool#_ready        squash(the ready ops' work for pool #, 2)
pool#_soon         squash(the work for pool # that can start within two cycles, 1)
pool#_later        squash(the work for pool # that is further on its way, 1)`

const stageNames = `
unit_share         1 over the pool's units
tight              near(the slack of its bound, 1)
tight_wide         The same, at scale 8
load               Its work left, over the cycles left
ready              squash(the ready ops' work for it, 2)
soon               squash(the work that can start within two cycles, 1)`
