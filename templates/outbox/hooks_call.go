package outbox

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

type hookSet struct {
	emission []EmissionHook
	attempt  []AttemptHook
	receipt  []ReceiptHook
}

var hookRegistry struct {
	mu       sync.Mutex
	added    []*Hooks
	current  atomic.Pointer[hookSet]
	loggedAt atomic.Int64 // when a panic was last logged, in Unix minutes
}

func changeHooks(change func([]*Hooks) []*Hooks) {
	hookRegistry.mu.Lock()
	defer hookRegistry.mu.Unlock()
	hookRegistry.added = change(hookRegistry.added)
	var set hookSet
	for _, h := range hookRegistry.added {
		if h.Emission != nil {
			set.emission = append(set.emission, h.Emission)
		}
		if h.Attempt != nil {
			set.attempt = append(set.attempt, h.Attempt)
		}
		if h.Receipt != nil {
			set.receipt = append(set.receipt, h.Receipt)
		}
	}
	hookRegistry.current.Store(&set)
}

var noHooks hookSet

func installedHooks() *hookSet {
	if set := hookRegistry.current.Load(); set != nil {
		return set
	}
	return &noHooks
}

// callHook logs a panic at most once a minute, since a broken hook panics for every event.
func callHook(call func()) {
	if err := contain(func() error { call(); return nil }); err != nil {
		if minute := time.Now().Unix() / 60; hookRegistry.loggedAt.Swap(minute) != minute {
			slog.Error("outbox: a hook panicked", slog.Any("error", err))
		}
	}
}

// endings are the functions that hooks have returned.
type endings[R any] []func(R)

func (e endings[R]) call(result R) {
	for _, end := range slices.Backward(e) {
		if end != nil {
			callHook(func() { end(result) })
		}
	}
}

// forHooks keeps what err wraps, and tidies its text.
func forHooks(err error) error {
	if err == nil {
		return nil
	}
	return describedError{err}
}

type describedError struct{ cause error }

func (e describedError) Error() string { return describe(e.cause) }

func (e describedError) Unwrap() error { return e.cause }
