package env

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"

	"slotwise/models"
)

// Protocol changes whenever a client written for the last would misread a reply.
const Protocol = 1

// Limits on a client.
const (
	maxSlots        = 1 << 16
	maxRequestBytes = 4 << 20
)

// skip, in a request's list, leaves a slot as it is.
const skip = -1

// Options says what replies hold.
type Options struct {
	Binary bool // arrays follow a reply's line as bytes, and do not stand in it
	Stages bool // observations have their resource tables
}

type request struct {
	Step  []int `json:"step"`
	Reset []int `json:"reset"`
	Graph *int  `json:"graph"`
}

// A slot plays one episode after another.
type slot struct {
	Episode
	item        int
	observation *models.Observation // nil unless a decision is open
}

type server struct {
	*Environment
	Options
	slots   []slot
	results []map[string]any // of the episodes that this request has finished
	batch   batch
}

// Serve greets a client, and answers each of its lines until they end.
// A mistake in a request is answered and changes nothing. Any other error ends the service.
func (e *Environment) Serve(in io.Reader, out io.Writer, options Options) error {
	s := server{Environment: e, Options: options}
	w := writer{out: bufio.NewWriterSize(out, 1<<16), binary: options.Binary}
	err := w.send(map[string]any{"protocol": Protocol, "items": e.Items, "features": e.Features})
	lines := bufio.NewScanner(in)
	for lines.Buffer(nil, maxRequestBytes); err == nil && lines.Scan(); {
		if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			err = s.answer(&w, lines.Bytes())
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a request is longer than the limit of %d MB", maxRequestBytes>>20)
	}
	return errors.Join(err, lines.Err())
}

func (s *server) answer(w *writer, line []byte) error {
	var r request
	mistake := json.Unmarshal(line, &r, json.RejectUnknownMembers(true))
	if mistake != nil {
		mistake = fmt.Errorf(`expected a JSON object with "step", "reset" or "graph": %w`, mistake)
	} else {
		mistake = s.check(r)
	}
	switch {
	case mistake != nil:
		return w.send(map[string]any{"error": mistake.Error()})
	case r.Graph != nil:
		return w.send(map[string]any{}, graphArrays(s.slots[*r.Graph].Graph(), len(s.Features.Node))...)
	}
	if err := s.play(r); err != nil {
		return err
	}
	return w.send(map[string]any{"results": s.results}, s.batch.arrays(s)...)
}

func (s *server) check(r request) error {
	switch {
	case r.Graph != nil && (r.Step != nil || r.Reset != nil):
		return errors.New(`"graph" needs a request of its own`)
	case r.Graph != nil && (*r.Graph < 0 || *r.Graph >= len(s.slots) || s.slots[*r.Graph].Result == nil):
		return fmt.Errorf("slot %d has no episode; reset it first", *r.Graph)
	case r.Step != nil && len(r.Step) != len(s.slots):
		return fmt.Errorf(`"step" needs an action for each of the %d slots, not %d`, len(s.slots), len(r.Step))
	case len(r.Reset) > maxSlots:
		return fmt.Errorf("%d slots are more than the limit of %d", len(r.Reset), maxSlots)
	case r.Step != nil && r.Reset != nil && len(r.Reset) != len(r.Step):
		return errors.New(`"step" and "reset" must be as long as each other`)
	}
	for i, item := range r.Reset {
		if item < skip || item >= len(s.Items) {
			return fmt.Errorf("slot %d: the items are numbered from 0 to %d, not %d", i, len(s.Items)-1, item)
		}
	}
	for i, action := range r.Step {
		switch o := s.slots[i].observation; {
		case action == skip:
		case o == nil:
			return fmt.Errorf("slot %d has no decision to make, so its action must be %d", i, skip)
		case action < 0 || action >= len(o.Candidates):
			return fmt.Errorf("slot %d: the candidates are numbered from 0 to %d, not %d",
				i, len(o.Candidates)-1, action)
		}
	}
	return nil
}

// play takes a request's steps, and then its resets.
func (s *server) play(r request) error {
	s.results = s.results[:0]
	if err := s.each(r.Step, func(slot *slot, action int) { slot.Step(action) }); err != nil {
		return err
	}
	if r.Reset != nil {
		s.slots = append(s.slots, make([]slot, max(len(r.Reset)-len(s.slots), 0))...)[:len(r.Reset)]
	}
	for i, item := range r.Reset {
		if slot := &s.slots[i]; item != skip && (slot.Result == nil || slot.item != item) {
			episode, err := s.Start(item)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Items[item], err)
			}
			if omitter, ok := episode.Episode.(StageOmitter); ok && !s.Stages {
				omitter.OmitStages()
			}
			slot.Episode, slot.item = episode, item
		}
	}
	return s.each(r.Reset, func(slot *slot, _ int) { slot.Reset() })
}

// each acts on the slots that a list does not skip, on all cores. It finds their next decisions,
// or records their results.
func (s *server) each(list []int, act func(*slot, int)) error {
	const slotsInPart = 32 // enough to be worth waking a core for
	work := func(first int) {
		for i := first; i < min(first+slotsInPart, len(list)); i++ {
			if slot := &s.slots[i]; list[i] != skip {
				act(slot, list[i])
				slot.observation = slot.Observe()
			}
		}
	}
	var parts sync.WaitGroup
	for first := slotsInPart; first < len(list); first += slotsInPart {
		parts.Go(func() { work(first) })
	}
	work(0)
	parts.Wait()
	for i := range list {
		slot := &s.slots[i]
		if list[i] == skip || slot.observation != nil {
			continue
		}
		result, err := slot.Result()
		if err != nil {
			return fmt.Errorf("%s: %w", s.Items[slot.item], err)
		}
		result["slot"], result["name"], result["reward"] = i, s.Items[slot.item], slot.Reward()
		s.results = append(s.results, result)
	}
	return nil
}
