package awsbatch

import (
	"context"
	"sync/atomic"
)

// An Address is a queue's URL or a topic's ARN, which may have to be looked up once.
type Address struct {
	// Lookup finds the address. Once it has, it is not called again.
	Lookup func(context.Context) (string, error)
	found  atomic.Pointer[string]
}

// Get returns the address. A failed lookup is made again the next time.
func (a *Address) Get(ctx context.Context) (string, error) {
	if found := a.found.Load(); found != nil {
		return *found, nil
	}
	found, err := a.Lookup(ctx)
	if err == nil {
		a.found.Store(&found)
	}
	return found, err
}
