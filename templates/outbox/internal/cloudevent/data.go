package cloudevent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"
)

// ErrNotJSON means that an event is well formed, but its data is of another media type.
var ErrNotJSON = errors.New("the event's data must be JSON")

func payload(contentType string, data []byte) ([]byte, error) {
	data = withoutBOM(data)
	switch {
	case len(data) == 0 || string(bytes.TrimSpace(data)) == "null":
		return []byte("{}"), nil
	case contentType != "" && !IsJSON(contentType):
		return nil, fmt.Errorf("%w, not %.80q", ErrNotJSON, contentType)
	}
	return data, checkJSON(data)
}

// withoutBOM drops the mark that Windows tools put before UTF-8, as RFC 8259 allows.
func withoutBOM(text []byte) []byte {
	return bytes.TrimPrefix(text, []byte("\ufeff"))
}

// IsJSON reports whether a content type is JSON or based on it.
func IsJSON(contentType string) bool {
	media, _, _ := mime.ParseMediaType(contentType)
	return strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}

func checkJSON(data []byte) error {
	if !utf8.Valid(data) { // encoding/json would change such text without a word
		return errors.New("the event's data is not UTF-8")
	}
	if err := json.Unmarshal(data, new(anyJSON)); err != nil {
		return fmt.Errorf("the event's data is not JSON: %w", err)
	}
	return nil
}

// anyJSON decodes nothing, which leaves only the syntax to be checked.
type anyJSON struct{}

func (*anyJSON) UnmarshalJSON([]byte) error { return nil }
