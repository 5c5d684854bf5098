package task

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
)

// ShippedName stands for a task's shipped model, wherever a model is asked for.
const ShippedName = "shipped"

// FindStored returns the checkpoint of the stored model that a user means by a name.
type FindStored func(name string) ([]byte, error)

// ReadParents records what each value of a sweep's parameter parent means, and the shape that trials take from it.
// A name that is neither stored nor a file is left for the coordinator to refuse. With no database, find is nil.
func (f *Freezer) ReadParents(sweep *schema.Sweep, find FindStored) error {
	sweep.Parents = nil
	for _, value := range sweep.Parameter("parent").Values {
		name := value.(string)
		if name == "" {
			continue
		}
		var stored []byte
		if find != nil && name != sweep.Name { // a sweep is never its own parent
			stored, _ = find(name)
		}
		for _, taskName := range sweep.Tasks() {
			parent, err := f.readParent(taskName, name, stored)
			if err != nil {
				return sweep.Locate(sweep.Base(), fmt.Errorf("parent: %w", err))
			}
			sweep.Parents = append(sweep.Parents, parent)
		}
	}
	return nil
}

func (f *Freezer) readParent(taskName, name string, stored []byte) (schema.Parent, error) {
	parent := schema.Parent{Task: taskName, Name: name}
	t, err := Named(taskName)
	if err != nil {
		return parent, err
	}
	model := stored
	if stored == nil {
		if !NamesModelFile(f.Path(name)) && !strings.EqualFold(name, ShippedName) {
			return parent, nil
		}
		parent.File = true
		model, err = f.Source(parentSource(taskName, name), func() ([]byte, error) { return t.readModel(f, name) })
		if err != nil {
			return parent, err
		}
	}
	state, err := models.Unmarshal(name, model)
	if err != nil {
		return parent, err
	}
	parent.Shape = t.ShapeParams(state.Model.Config)
	return parent, nil
}

// NamesModelFile reports whether a name that is no stored model's was meant as a file's.
func NamesModelFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() || strings.EqualFold(filepath.Ext(path), ".safetensors")
}

func parentSource(task, name string) string { return "parent:" + task + ":" + name }

// readModel returns the weights in a model file, or the shipped ones.
func (t *Task) readModel(f *Freezer, name string) ([]byte, error) {
	if strings.EqualFold(name, ShippedName) {
		if t.Shipped == nil {
			return nil, fmt.Errorf("task %s ships no model", t.Name)
		}
		return t.Shipped, nil
	}
	state, err := models.ReadFile(f.Path(name))
	if err != nil {
		return nil, err
	}
	return state.Model.Marshal(), nil
}

// ShapeParams returns the parameters that describe a network.
func (t *Task) ShapeParams(c models.Config) map[string]any {
	shape := map[string]any{
		"network": c.Network, "depth": float64(c.Depth), "width": float64(c.Width), "heads": float64(c.Heads),
		"decoder_width": float64(c.DecoderWidth), "resource_embedding": c.ResourceEmbedding,
	}
	if encode := c.Metadata[learn.EncodeKey]; encode != "" {
		shape["encode"] = encode
	}
	if t.Inherit != nil {
		maps.Copy(shape, t.Inherit(c))
	}
	maps.DeleteFunc(shape, func(name string, value any) bool {
		info := t.Param(name)
		return info == nil || !info.Allows(value)
	})
	return shape
}

// freezeParent adds the role "parent", if that is a model file.
func (f *Freezer) freezeParent(params schema.Params, frozen *schema.Frozen) error {
	model, isFile := f.sources[parentSource(params.Task, params.Parent)]
	if !isFile {
		return nil
	}
	NewBlob(model).AddTo(frozen, "parent")
	return f.CheckParent(params, model)
}

// CheckParent says why a configuration cannot start from the checkpoint that its parent names.
func (f *Freezer) CheckParent(params schema.Params, checkpoint []byte) error {
	t, err := Named(params.Task)
	if err != nil {
		return err
	}
	type key struct{ task, parent string }
	parent, err := Once(f, key{params.Task, params.Parent}, func() (*models.Checkpoint, error) {
		return models.Unmarshal(params.Parent, checkpoint)
	})
	if err != nil {
		return err
	}
	return t.checkParent(parent.Model.Config, t.Network(params))
}

func (t *Task) checkParent(parent, child models.Config) error {
	has, wants := shapeOf(parent), shapeOf(child)
	if has.Task != wants.Task && has.Task == t.shippedTask() { // the two tasks share their features
		has.Task = wants.Task
	}
	if !reflect.DeepEqual(has, wants) {
		return fmt.Errorf("the parent's network is %s, and this configuration's is %s", summary(has), summary(wants))
	}
	return nil
}

// shippedTask names the task that trained the shipped model, if there is one.
func (t *Task) shippedTask() string {
	shipped, err := models.Unmarshal("the shipped model", t.Shipped)
	if err != nil {
		return ""
	}
	return shipped.Model.Config.Task
}

// shapeOf leaves out what a run may change from its parent's network.
func shapeOf(c models.Config) models.Config {
	c.ActionSpace, c.Metadata = "", nil
	return c
}

func summary(c models.Config) string {
	const format = "a %s for task %s (feature version %d, %d node features) " +
		"with depth %d, width %d, heads %d, decoder_width %d and resource_embedding %t"
	return fmt.Sprintf(format, c.Network, c.Task, c.FeatureVersion, c.NodeFeatures,
		c.Depth, c.Width, c.Heads, c.DecoderWidth, c.ResourceEmbedding)
}
