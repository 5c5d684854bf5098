package task

import (
	"fmt"
	"runtime"
	"slices"
	"sync"

	"slotwise/models"
	"slotwise/models/learn"
)

// learners serves all of a process's slots. A learner's buffers grow with its network and its
// regions, so one for each architecture in each slot could take gigabytes.
var learners learnerPool

// learnerPool keeps the learners that were used last: three for every two threads, so that two
// slots can take turns on three networks without building any again. It never changes a result.
type learnerPool struct {
	mutex sync.Mutex
	idle  []idleLearner // the latest last
}

type idleLearner struct {
	architecture string
	learner      *learn.Learner
}

func idleLearners() int { return 3 * runtime.GOMAXPROCS(0) / 2 }

// take returns a learner that nobody else is using.
func (p *learnerPool) take(architecture models.Config) (*learn.Learner, error) {
	key := fmt.Sprint(architecture)
	p.mutex.Lock()
	for i, each := range slices.Backward(p.idle) {
		if each.architecture == key {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.mutex.Unlock()
			return each.learner, nil
		}
	}
	p.mutex.Unlock()
	return learn.New(architecture)
}

func (p *learnerPool) put(architecture models.Config, learner *learn.Learner) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, idleLearner{fmt.Sprint(architecture), learner})
	p.idle = slices.Delete(p.idle, 0, max(0, len(p.idle)-idleLearners()))
}
