package models

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Checkpoint is all that training needs to go on as if it had never stopped.
type Checkpoint struct {
	Model       *Model
	Live        []float32 // the weights being trained, where Model holds their moving average; else nil
	Adam        Adam
	Normalisers map[string][]float64 // a learner's own running statistics, all finite
}

const (
	formatVersion = "1"
	// maxFileSize holds a checkpoint of the largest network that Config allows.
	maxFileSize = 512 << 20

	formatKey, configKey, hashKey, stepsKey = "slotwise_format", "config", "model_sha256", "adam_steps"
	firstMoment, secondMoment               = "adam.first", "adam.second"
	liveWeights, normaliserPrefix           = "live", "normaliser."
)

var errTooLarge = fmt.Errorf("larger than %d MB, the limit for a model", maxFileSize>>20)

// Marshal returns the model as a safetensors file.
func (m *Model) Marshal() []byte { return (&Checkpoint{Model: m}).Marshal() }

// Marshal returns the checkpoint as a safetensors file, which also serves as a model's.
// Equal checkpoints give equal bytes.
func (c *Checkpoint) Marshal() []byte {
	config, _ := json.Marshal(c.Model.Config) // strings and integers always marshal
	a := &archive{
		metadata: map[string]string{formatKey: formatVersion, configKey: string(config), hashKey: c.Model.Hash()},
		tensors:  map[string]tensor{},
	}
	params := newNetwork(c.Model.Config).params
	params.Bind(c.Model.Weights, nil)
	for _, p := range params {
		put(a, p.Name, p.Value.Data, p.Rows, p.Cols)
	}
	if len(c.Live) > 0 {
		put(a, liveWeights, c.Live, len(c.Live))
	}
	if c.Adam.Steps > 0 {
		a.metadata[stepsKey] = strconv.Itoa(c.Adam.Steps)
		put(a, firstMoment, c.Adam.First, len(c.Adam.First))
		put(a, secondMoment, c.Adam.Second, len(c.Adam.Second))
	}
	for name, values := range c.Normalisers {
		put(a, normaliserPrefix+name, values, len(values))
	}
	return a.marshal()
}

// ReadFile reads a checkpoint's file, or a model's.
func ReadFile(path string) (*Checkpoint, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	return Unmarshal(path, data)
}

// Unmarshal reads a checkpoint, or a model, which has a fresh optimiser. Errors begin with name.
func Unmarshal(name string, data []byte) (*Checkpoint, error) {
	c, err := unmarshal(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

func unmarshal(data []byte) (*Checkpoint, error) {
	if len(data) > maxFileSize {
		return nil, errTooLarge
	}
	a, err := parseArchive(data)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{Normalisers: map[string][]float64{}}
	if c.Model, err = takeModel(a); err != nil {
		return nil, err
	}
	if _, ok := a.tensors[liveWeights]; ok {
		if c.Live, err = take[float32](a, liveWeights, len(c.Model.Weights)); err != nil {
			return nil, err
		}
	}
	if c.Adam, err = takeAdam(a, len(c.Model.Weights)); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(a.tensors)) {
		key, ok := strings.CutPrefix(name, normaliserPrefix)
		if !ok {
			return nil, fmt.Errorf("tensor %q is no part of the network that the file describes", name)
		}
		if c.Normalisers[key], err = take[float64](a, name, len(a.tensors[name].data)/8); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func takeModel(a *archive) (*Model, error) {
	switch version := a.metadata[formatKey]; version {
	case formatVersion:
	case "":
		return nil, errors.New("a safetensors file, but not a slotwise model; `slotwise export` writes one")
	default:
		return nil, fmt.Errorf("the model has format %q, and this slotwise reads format %s; upgrade slotwise",
			version, formatVersion)
	}
	m := &Model{}
	config := json.NewDecoder(strings.NewReader(a.metadata[configKey]))
	config.DisallowUnknownFields()
	if err := config.Decode(&m.Config); err != nil {
		return nil, fmt.Errorf("cannot read the model's config: %w", err)
	}
	if err := m.Config.Validate(); err != nil {
		return nil, err
	}
	var tensors [][]float32
	for _, p := range newNetwork(m.Config).params {
		values, err := take[float32](a, p.Name, p.Rows, p.Cols)
		if err != nil {
			return nil, err
		}
		tensors = append(tensors, values)
	}
	m.Weights = slices.Concat(tensors...)
	if hash, ok := a.metadata[hashKey]; ok && hash != m.Hash() {
		return nil, fmt.Errorf("the weights do not match the file's %s: it is damaged, "+
			"or was edited without removing that key", hashKey)
	}
	return m, nil
}

func takeAdam(a *archive, size int) (adam Adam, err error) {
	steps, ok := a.metadata[stepsKey]
	if !ok {
		return Adam{}, nil
	}
	if adam.Steps, err = strconv.Atoi(steps); err != nil || adam.Steps < 1 {
		return Adam{}, fmt.Errorf("%s is %q; it must be a positive integer", stepsKey, steps)
	}
	if adam.First, err = take[float32](a, firstMoment, size); err != nil {
		return Adam{}, err
	}
	if adam.Second, err = take[float32](a, secondMoment, size); err != nil {
		return Adam{}, err
	}
	if slices.ContainsFunc(adam.Second, func(x float32) bool { return x < 0 }) {
		return Adam{}, fmt.Errorf("tensor %q holds a negative variance", secondMoment)
	}
	return adam, nil
}
