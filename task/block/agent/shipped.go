package agent

import (
	_ "embed" // for the model file
	"sync"

	"slotwise/models"
)

// shippedFile is what examples/shipped.yaml trains. docs/model-card.md describes it.
//
//go:embed shipped.safetensors
var shippedFile []byte

var shipped = sync.OnceValues(func() (*models.Checkpoint, error) { return models.Unmarshal("the shipped model", shippedFile) })
