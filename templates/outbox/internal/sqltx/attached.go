package sqltx

import (
	"runtime"
	"sync"
	"weak"
)

// Attached keeps a value for each pool or transaction, for as long as that is in use.
// The value must not refer to its owner.
type Attached[Owner, Value any] struct{ values sync.Map }

// To returns the value of owner. The first call for an owner keeps fresh as that.
func (a *Attached[Owner, Value]) To(owner *Owner, fresh func() *Value) *Value {
	key := weak.Make(owner)
	found, known := a.values.Load(key)
	if !known {
		if found, known = a.values.LoadOrStore(key, fresh()); !known {
			runtime.AddCleanup(owner, func(key weak.Pointer[Owner]) { a.values.Delete(key) }, key)
		}
	}
	return found.(*Value) //nolint:errcheck // values holds nothing else
}
