package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slotwise/internal/files"
	"slotwise/schedule"
	"slotwise/schema"
	"slotwise/store"
	"slotwise/task"
)

type evaluateCommand struct {
	*settings
	corpus, machine, scheduler, split, task string
	samples                                 int
	wait, asJSON                            bool
}

func newEvaluateCommand(s *settings) *cobra.Command {
	c := &evaluateCommand{settings: s}
	cmd := &cobra.Command{
		Use:   "evaluate [MODEL] [--corpus FILE] [--machine M] [--scheduler S]",
		Short: "Score a stored model or a heuristic on any regions and machine",
		Long: `Score a stored model or a heuristic on any regions and machine, into the evaluations view.
MODEL is a sweep's name for its best, a run_id for that run's best, RUN_ID:ITERATION, or 8 or more digits of a model_sha256.
With no cluster set, it does the work itself. Asking twice does the work once.`,
		Example: "  slotwise evaluate quickstart --corpus kernels.jsonl --machine dsp4 --samples 16\n  slotwise evaluate --scheduler exact --corpus kernels.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE:    c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.corpus, "corpus", "c", "", "a regions `file`, or builtin (default: the model's eval, else builtin)")
	flags.StringVarP(&c.machine, "machine", "m", "", "a built-in machine or a YAML `file` (default: the model's, else dsp4)")
	flags.StringVarP(&c.scheduler, "scheduler", "s", "policy", "for the task block, one of "+strings.Join(schedule.SchedulerNames(), ", "))
	flags.StringVar(&c.task, "task", "block", "with no model: one of "+schema.Param("task").Allowed())
	flags.IntVar(&c.samples, "samples", 0, "policy: draw this many schedules and keep the best (default: one greedy pass)")
	flags.StringVar(&c.split, "split", "requested", "the `label` of the results in evaluations.split")
	flags.BoolVar(&c.wait, "wait", false, "on a cluster, wait for the result")
	flags.BoolVar(&c.asJSON, "json", false, "print one JSON object")
	return cmd
}

func (c *evaluateCommand) check(cmd *cobra.Command, args []string) error {
	c.task = strings.ToLower(c.task)
	names, err := task.Evaluators(c.task)
	if err != nil {
		return err
	}
	i := files.Match(c.scheduler, names)
	if i < 0 {
		return fmt.Errorf("unknown scheduler %q%s", c.scheduler, files.Suggest(c.scheduler, names))
	}
	switch c.scheduler = names[i]; {
	case len(args) == 0 && !cmd.Flags().Changed("scheduler"):
		return withUsage(cmd, errors.New("name a stored model, or a --scheduler"))
	case c.scheduler != "policy" && (len(args) > 0 || c.samples != 0):
		return fmt.Errorf("the scheduler %s takes no model and no --samples", c.scheduler)
	case len(args) > 0 && cmd.Flags().Changed("task"):
		return errors.New("a model has its own task; leave out --task")
	case c.samples < 0 || c.samples > maxSamples:
		return fmt.Errorf("--samples must be from 1 to %d, not %d", maxSamples, c.samples)
	case c.split == "" || strings.EqualFold(c.split, "eval"):
		return errors.New(`--split needs a label, other than "eval": that one marks the evaluations that select models`)
	}
	return nil
}

func (c *evaluateCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.check(cmd, args); err != nil {
		return err
	}
	ctx := cmd.Context()
	st, release, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer release()
	request, training, err := c.request(ctx, st, args)
	if err != nil {
		return err
	}
	sweep, id, err := st.Evaluate(ctx, request)
	if err != nil {
		return err
	}
	outcome := &store.Outcome{}
	if c.wait || c.nats.URL == "" {
		if outcome, err = c.see(ctx, st, sweep, id, training); err != nil {
			return err
		}
	}
	if outcome.Error != "" {
		return fmt.Errorf("evaluation %d failed: %s", id, outcome.Error)
	}
	return c.print(cmd, id, request, outcome)
}

// request reads the inputs. training says that the model's sweep has work of its own left.
func (c *evaluateCommand) request(ctx context.Context, st *store.Store, args []string) (request store.Request, training bool, err error) {
	request.Spec = schema.Spec{Params: schema.DefaultParams(), Numerics: task.Numerics}
	request.Spec.Params.Task = c.task
	if request.Spec.Params.Task == "hexagon" { // it has one machine
		request.Spec.Params.Machine = "hexagon"
	}
	origin := &store.Origin{}
	if len(args) > 0 {
		checkpoint, err := st.FindModel(ctx, args[0])
		if err != nil {
			return request, false, err
		}
		if origin, err = st.Reader().Origin(ctx, checkpoint.Run); err != nil {
			return request, false, err
		}
		if err := json.Unmarshal(origin.Params, &request.Spec.Params); err != nil {
			return request, false, err
		}
		request.Run, request.Iteration = checkpoint.Run, checkpoint.Iteration
	}
	// On a cluster, a model is scored with the LLVM that its sweep has.
	if request.Spec.Params.Task == "hexagon" && (request.Run == 0 || c.nats.URL == "") {
		if request.Spec.Tools = localTools(ctx); request.Spec.Tools == "" {
			return request, false, errors.New("the task hexagon needs llc; `slotwise doctor` says how to get it")
		}
	}
	params, freezer := request.Spec.Params, task.NewFreezer("")
	request.Corpus, request.Machine = cmp.Or(c.corpus, params.Eval), cmp.Or(c.machine, params.Machine)
	// What the user does not name is as it was submitted, wherever its file is now.
	if request.Run != 0 && c.corpus == "" {
		freezer.Recall(params.Eval, origin.Corpus)
	}
	if request.Run != 0 && c.machine == "" {
		freezer.Recall(params.Machine, origin.Machine)
	}
	if request.Run != 0 && c.corpus == "" && c.machine == "" { // built-ins too, which a later release may change
		request.Target = schema.Target{Corpus: schema.HashOf(origin.Corpus), Machine: schema.HashOf(origin.Machine)}
	} else {
		request.Target, request.Blobs, err = freezer.Target(params, request.Corpus, request.Machine)
	}
	request.Target.Split, request.Target.Scheduler, request.Target.Samples = c.split, c.scheduler, c.samples
	return request, origin.Busy, err
}

// see waits for an evaluation. With no cluster it does the sweep's work meanwhile, unless another process does.
func (c *evaluateCommand) see(ctx context.Context, st *store.Store, sweep store.SweepID, id int64, training bool) (*store.Outcome, error) {
	began := time.Now()
	working, stop := context.WithCancel(ctx)
	defer stop()
	var worked chan error // nil unless work is under way
	for {
		if worked == nil && c.nats.URL == "" {
			worked = make(chan error, 1)
			go func(result chan<- error) { result <- c.workHere(working, st, sweep) }(worked)
		}
		outcome, err := st.Reader().Outcome(ctx, id)
		if err != nil || outcome.Ended {
			if training || err != nil { // else let the coordinator record that the sweep is at rest
				stop()
			}
			if worked != nil {
				<-worked
			}
			return outcome, err
		}
		select {
		case err := <-worked:
			if worked = nil; errors.Is(err, store.ErrLocked) {
				time.Sleep(pollInterval)
			} else if err != nil {
				return nil, err
			}
		case <-time.After(nextPoll(began)):
		}
	}
}

func (c *evaluateCommand) print(cmd *cobra.Command, id int64, request store.Request, outcome *store.Outcome) error {
	if c.asJSON {
		line := map[string]any{"evaluation_id": id, "state": "pending", "corpus": request.Corpus, "machine": request.Machine, "scheduler": c.scheduler, "samples": c.samples}
		if request.Run != 0 {
			line["run_id"], line["iteration"] = request.Run, request.Iteration
		}
		if outcome.Ended {
			line["state"], line["regions"] = "finished", outcome.Regions
		}
		for name, value := range outcome.Metrics {
			line[name] = value
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(line)
	}
	who, result, m := c.scheduler, "queued", outcome.Metrics
	if request.Run != 0 {
		who = fmt.Sprintf("run %d at iteration %d", request.Run, request.Iteration)
	}
	if outcome.Ended {
		result = fmt.Sprintf("speedup %.4f over %d regions; shorter in %.0f%%, longer in %.0f%%", m["speedup"], outcome.Regions, 100*m["wins"], 100*m["losses"])
	}
	if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%s, %s on %s: %s\n", who, request.Corpus, request.Machine, result); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "By region:\n  slotwise sql \"select region, cycles, heuristic_cycles, lower_bound from evaluations where evaluation_id = %d\"\n", id)
	return nil
}
