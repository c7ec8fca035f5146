// Package outbox carries events from the transaction that emits them to the
// handlers that act on them: at least once, in order per key, with one effect.
//
// Start with the files named *.gen.go, which follow from the YAML file. They have
// Migrate and, as far as the service needs them, an Emit function for each event,
// NewRelay, a handler interface for each consumer, and NewAdmin.
//
// The other files are the same in every service that has them. The first word of
// a name says which part it belongs to:
//
//   - emit checks events, and adds them to the log in the caller's transaction.
//   - relay reads the log, and sends each event to its destinations' sinks.
//   - receive runs a handler in the transaction that records the event as handled.
//   - consume keeps and retries a broker's messages whose handlers have failed.
//   - admin inspects and repairs all of these.
package outbox
