package task

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"sync"

	"slotwise/models"
)

// Loader reads the models that one set of features can serve.
type Loader struct {
	Shipped []byte // a model file, or nil
	Purpose string // what such a model can do, such as "schedule a region"
	// Describe writes this build's features over a network's configuration, and keeps the choices that it can serve.
	Describe func(*models.Config)

	once    sync.Once
	shipped *models.Model
	err     error
}

// Load reads a model file or a checkpoint. For nil it returns the shipped model, which callers share.
func (l *Loader) Load(file []byte) (*models.Model, error) {
	if file != nil {
		return l.read("the model", file)
	}
	if l.Shipped == nil {
		return nil, errors.New("no model is shipped to " + l.Purpose + "; name one")
	}
	l.once.Do(func() { l.shipped, l.err = l.read("the shipped model", l.Shipped) })
	return l.shipped, l.err
}

func (l *Loader) read(name string, file []byte) (*models.Model, error) {
	state, err := models.Unmarshal(name, file)
	if err != nil {
		return nil, err
	}
	has := state.Model.Config
	wants := has
	wants.Metadata = map[string]string{}
	maps.Copy(wants.Metadata, has.Metadata)
	l.Describe(&wants)
	switch {
	case has.ActionSpace != wants.ActionSpace:
		return nil, fmt.Errorf("the model was trained for task %q, and cannot %s", has.Task, l.Purpose)
	case has.FeatureVersion != wants.FeatureVersion:
		const format = "the model has feature version %d, and this slotwise has version %d"
		return nil, fmt.Errorf(format, has.FeatureVersion, wants.FeatureVersion)
	case !reflect.DeepEqual(shapeOf(has), shapeOf(wants)):
		return nil, fmt.Errorf("the model's feature counts are not those of feature version %d", has.FeatureVersion)
	}
	return state.Model, nil
}
