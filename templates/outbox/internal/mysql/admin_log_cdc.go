package mysql

import "context"

// StreamFaults makes an admin a [store.StreamChecker].
func (a admin) StreamFaults(ctx context.Context, _ string) ([]string, error) {
	setup, err := CheckStream(ctx, a.db)
	return setup.Faults, err
}
