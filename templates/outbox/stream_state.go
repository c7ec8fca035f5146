package outbox

// StreamState is how a relay's change stream stands. Unless it is [Streaming], the relay polls.
type StreamState string

// The states of a change stream.
const (
	// StreamOpening is a stream that has neither opened nor failed yet.
	StreamOpening StreamState = "opening"
	// Streaming is a stream that announces every commit.
	Streaming StreamState = "streaming"
	// StreamDown is a stream that was lost or refused. The relay keeps trying.
	StreamDown StreamState = "down"
)
